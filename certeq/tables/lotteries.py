"""Tables of lotteries: a branch a row, a lottery a row in the notation, or lotteries built from columns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from sympy import Expr

from certeq.core.aliases import TableLike
from certeq.core.errors import CerteqError, InputError
from certeq.symbolic.lotteries.acts import act
from certeq.symbolic.lotteries.lottery import Lottery, finite, sure
from certeq.tables.cells import ColumnLayout, Row, blank, listed, naming, spelling
from certeq.tables.columns import NOTATION, TableReader, table

_NEEDS = (
    "it needs the columns lottery, outcome and probability, or a lottery column such as (200, 1/2; 0). "
    'To build lotteries from other columns, write --lottery "(x, p; y)", or --A "(o1, p1; o2, p2)" '
    '--B "(o3, p3; o4, p4)"'
)
_LAYOUT = ColumnLayout(
    {
        "lottery": "lottery lotteries gamble prospect lotteryid lotteryname act",
        "name": "name id label",
        "outcome": "outcome outcomes payoff payoffs payout amount prize value x",
        "probability": "probability probabilities prob probs chance pr p",
    },
    [{"lottery"}, {"name", "outcome"}],
    _NEEDS,
)
_BUILT = ColumnLayout({"name": "name"}, [set()], _NEEDS)


@dataclass(frozen=True)
class Entry:
    """A lottery, or why it could not be read."""

    name: str
    lottery: Lottery | None
    error: str | None = None
    others: dict[str, str] = field(default_factory=dict)  # the cells that have no other use


def read_lotteries(source: TableLike) -> list[Entry]:
    built: list[str] = [option for option in ("lottery", "A", "B") if option in table(source).formulas]
    if built:
        return _from_columns(TableReader(source, _BUILT, ()), built)
    reader = TableReader(source, _LAYOUT, ("outcome", "probability"))
    if reader.has("outcome"):
        groups = _grouped(reader.rows, "lottery" if reader.has("lottery") else "name")
        if build := _builder(reader, groups):
            return [
                _entry(name, partial(build, rows), _others(reader, rows)) for name, rows in groups.items()
            ]
    found = reader.table
    alone = not found.others and found.columns <= {"lottery", "name"}
    if not (alone or any(NOTATION.match(row.cells.get("lottery", "")) for row in found.rows)):
        # The cells may be names, such as 1 and 2, which must not pass for sure amounts.
        raise InputError(
            f"the table, with {listed(found.header)}, lacks a column that certeq knows: {_NEEDS}"
        )
    reader.learn_numerals(["lottery"])
    return [
        _entry(
            row.cells.get("name") or row.cells["lottery"],
            partial(reader.lottery, row, "lottery"),
            reader.others(row),
        )
        for row in reader.rows
    ]


def _builder(reader: TableReader, groups: dict[str, list[Row]]) -> Callable[[list[Row]], Lottery] | None:
    """A column `state` makes acts, unless it never varies within a lottery and so is some other state."""
    probability = reader.fractions("probability") if reader.has("probability") else None
    for column in (name for name in reader.table.others if spelling(name) == "state"):
        labels = [[_label(row, column) for row in rows] for rows in groups.values()]
        if varying := [each for each in labels if len(set(each)) > 1]:
            states = list(dict.fromkeys(label for each in varying for label in each if label))
            return partial(_from_states, reader, probability, column, states)
    return partial(_from_branches, reader, probability) if probability else None


def _label(row: Row, column: str) -> str:
    return row.all.get(column, "").casefold()


def _from_states(
    reader: TableReader,
    probability: Callable[[Row], Expr] | None,
    column: str,
    states: list[str],
    rows: list[Row],
) -> Lottery:
    """The states keep the order of the table. A lone row in none of them is a sure amount."""
    found: dict[str, tuple[Expr, Expr | None]] = {}
    for row in rows:
        with naming(row, "outcome"):
            payoff = reader.numerals.read(row.cells["outcome"])
        with naming(row, "probability" if probability else "outcome"):
            chance = probability(row) if probability and not blank(row.cells["probability"]) else None
        if (label := _label(row, column)) in found or (len(rows) > 1 and not label):
            raise InputError(
                f"row {row.number}: an act names each state once, but this is {label or 'unnamed'}"
            )
        found[label] = payoff, chance
    if len(rows) == 1 and label not in states and chance in (None, 1):
        return sure(payoff)
    if missing := [state for state in states if state not in found]:
        raise InputError(
            f"row {rows[0].number}: acts share their states, but this one has no row for {missing[0]}"
        )
    return act([found[state] for state in states])


def _from_columns(reader: TableReader, options: list[str]) -> list[Entry]:
    entries = []
    for row in reader.rows:
        for option in options:
            side = {"option": option} if len(options) > 1 else {}
            name = " ".join([row.cells["name"], *side.values()]) if row.cells.get("name") else ""
            entry = _entry(name, partial(reader.lottery, row, option), side | reader.others(row))
            entries.append(replace(entry, name=name or str(entry.lottery or f"row {row.number}")))
    return entries


def _others(reader: TableReader, rows: list[Row]) -> dict[str, str]:
    """Cells that differ between a lottery's rows are joined."""
    cells = {name: dict.fromkeys(row.all.get(name, "") for row in rows) for name in reader.table.others}
    return {name: "; ".join(filter(None, each)) for name, each in cells.items()}


def _grouped(rows: list[Row], key: str) -> dict[str, list[Row]]:
    """A row with no name continues the lottery above, as under a merged cell. A wrong guess fails the sum."""
    groups: dict[str, list[Row]] = {}
    name = ""
    for row in rows:
        if row.cells[key] or not (blank(row.cells["outcome"]) and blank(row.cells.get("probability", ""))):
            name = str(row.cells[key]) or name or f"row {row.number}"
            groups.setdefault(name, []).append(row)
    return groups


def _from_branches(reader: TableReader, probability: Callable[[Row], Expr], rows: list[Row]) -> Lottery:
    branches = []
    for row in rows:
        with naming(row, "outcome"):
            payoff = reader.numerals.read(row.cells["outcome"])
        with naming(row, "probability"):
            branches.append((payoff, probability(row)))
    try:
        return finite(branches)
    except InputError as error:
        where = f"row {rows[0].number}" if len(rows) == 1 else f"rows {rows[0].number} to {rows[-1].number}"
        hint = "; write percentages with a % sign" if sum(p for _, p in branches) == 100 else ""
        raise InputError(f"{where}: {error}{hint}") from None


def _entry(name: str, read: Callable[[], Lottery], others: dict[str, str]) -> Entry:
    try:
        return Entry(str(name), read(), None, others)
    except CerteqError as error:
        return Entry(str(name), None, str(error), others)
