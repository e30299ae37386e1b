"""Tables of lotteries: a branch a row, or a lottery a row in the notation."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from certeq.core.errors import CerteqError, InputError
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.lottery import Lottery, finite, sure
from certeq.symbolic.notation.inputs import as_lottery
from certeq.tables.cells import Layout, Row, blank, read_table
from certeq.tables.numerals import Numerals

_LAYOUT = Layout(
    {
        "lottery": "lottery lotteries gamble prospect lotteryid lotteryname",
        "name": "name id label",
        "outcome": "outcome outcomes payoff payoffs payout amount prize value x",
        "probability": "probability probabilities prob probs chance pr p",
    },
    [{"lottery"}, {"name", "outcome", "probability"}],
    "it needs the columns lottery, outcome and probability, or a lottery column such as (200, 1/2; 0)",
)
_NOTATION = re.compile(rf"(\$(\\left)?)?\(.*[,;]|(mix|{'|'.join(DISTRIBUTIONS)})\s*\(")


@dataclass(frozen=True)
class Entry:
    """A lottery, or why it could not be read."""

    name: str
    lottery: Lottery | None
    error: str | None = None


def read_lotteries(source: Any) -> list[Entry]:
    table = read_table(source, _LAYOUT)
    if {"outcome", "probability"} <= table.columns:
        numerals = Numerals(
            (r.cells[c] for r in table.rows for c in ("outcome", "probability")), table.delimiter
        )
        groups = _grouped(table.rows, "lottery" if "lottery" in table.columns else "name")
        return [_entry(name, partial(_from_branches, rows, numerals)) for name, rows in groups.items()]
    cells = [row.cells["lottery"] for row in table.rows]
    if not any(map(_NOTATION.match, cells)) and (table.columns - {"lottery", "name"} or table.has_others):
        # The cells may be names, such as 1 and 2, which must not pass for sure amounts.
        raise InputError(f"the table lacks a column that certeq knows: {_LAYOUT.description}")
    numerals = Numerals(cells, table.delimiter)
    return [
        _entry(row.cells.get("name") or row.cells["lottery"], partial(lottery_in, row, "lottery", numerals))
        for row in table.rows
    ]


def lottery_in(row: Row, column: str, numerals: Numerals) -> Lottery:
    """A cell that holds a lottery in the notation, or a sure amount."""
    cell = row.cells[column]
    with naming(row, column):
        if re.fullmatch(r"\([0-9.\s]+\)", cell):
            raise InputError(f"{cell!r} could be a gain or a loss; write it without brackets")
        return as_lottery(cell) if _NOTATION.match(cell) else sure(numerals.read(cell))


@contextmanager
def naming(row: Row, column: str) -> Iterator[None]:
    """Say where an error arose."""
    if row.flaw:
        raise InputError(f"row {row.number} {row.flaw}")
    try:
        yield
    except CerteqError as error:
        raise InputError(f"row {row.number}, {column}: {error}") from None


def _grouped(rows: list[Row], key: str) -> dict[str, list[Row]]:
    """A row with no name continues the lottery above, as under a merged cell. A wrong guess fails the sum."""
    groups: dict[str, list[Row]] = {}
    name = ""
    for row in rows:
        if row.cells[key] or not (blank(row.cells["outcome"]) and blank(row.cells["probability"])):
            name = str(row.cells[key]) or name or f"row {row.number}"
            groups.setdefault(name, []).append(row)
    return groups


def _from_branches(rows: list[Row], numerals: Numerals) -> Lottery:
    branches = []
    for row in rows:
        with naming(row, "outcome"):
            payoff = numerals.read(row.cells["outcome"])
        with naming(row, "probability"):
            branches.append((payoff, numerals.read(row.cells["probability"], fraction=True)))
    try:
        return finite(branches)
    except InputError as error:
        where = f"row {rows[0].number}" if len(rows) == 1 else f"rows {rows[0].number} to {rows[-1].number}"
        hint = "; write percentages with a % sign" if sum(p for _, p in branches) == 100 else ""
        raise InputError(f"{where}: {error}{hint}") from None


def _entry(name: str, read: Callable[[], Lottery]) -> Entry:
    try:
        return Entry(str(name), read())
    except CerteqError as error:
        return Entry(str(name), None, str(error))
