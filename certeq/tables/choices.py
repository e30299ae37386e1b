"""Tables of choices between two lotteries: the share who chose A, or one choice a row."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.tables.cells import Layout, Row, blank, read_table
from certeq.tables.lotteries import lottery_in, naming
from certeq.tables.numerals import Numerals

_LAYOUT = Layout(
    {
        "name": "problem name id",
        "A": "a lotterya optiona gamblea",
        "B": "b lotteryb optionb gambleb",
        "share_A": "sharea proportiona propa",
        "n": "n count subjects",
        "choice": "choice chosen response",
    },
    [{"A", "B", "share_A"}, {"A", "B", "choice"}],
    "it needs the columns A and B, and either share_A and n, or choice",
)


@dataclass(frozen=True)
class Problem:
    name: str
    a: Lottery
    b: Lottery
    share: Fraction  # of those who chose A
    n: int | None


def read_choices(source: Any) -> list[Problem]:
    """Single choices between the same two lotteries are pooled into one problem."""
    table = read_table(source, _LAYOUT)
    numeric = table.columns - {"name", "choice"}
    numerals = Numerals((row.cells[column] for row in table.rows for column in numeric), table.delimiter)

    def problem(row: Row, share: Fraction, n: int | None) -> Problem:
        a, b = (lottery_in(row, column, numerals) for column in "AB")
        return Problem(str(row.cells.get("name") or f"row {row.number}"), a, b, share, n)

    if "share_A" in table.columns:
        return [problem(row, _share(row, numerals), _count(row, numerals) or None) for row in table.rows]
    pools: dict[tuple[str, str], list[Row]] = {}
    for row in table.rows:
        pools.setdefault((row.cells["A"], row.cells["B"]), []).append(row)
    problems = []
    for rows in pools.values():
        counts = [(_count(row, numerals) or 1, _chose_a(row)) for row in rows]
        total = sum(n for n, _ in counts)
        problems.append(problem(rows[0], Fraction(sum(n for n, chose_a in counts if chose_a), total), total))
    return problems


def _share(row: Row, numerals: Numerals) -> Fraction:
    with naming(row, "share_A"):
        share = numerals.read(row.cells["share_A"], fraction=True)
        if not (share.is_Rational and 0 <= share <= 1):
            raise InputError("a share lies between 0 and 1; write a percentage with its % sign")
        return Fraction(share.p, share.q)


def _count(row: Row, numerals: Numerals) -> int | None:
    if blank(row.cells.get("n", "")):
        return None
    with naming(row, "n"):
        if not (n := numerals.read(row.cells["n"])).is_Integer or n < 1:
            raise InputError("the number of choices must be a whole number, 1 or more")
        return int(n)


def _chose_a(row: Row) -> bool:
    with naming(row, "choice"):
        if (choice := row.cells["choice"].upper()) not in ("A", "B"):
            raise InputError(f"write A or B, since {row.cells['choice']!r} could mean either")
        return choice == "A"
