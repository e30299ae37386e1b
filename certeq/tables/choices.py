"""Tables of responses: choices between two lotteries, one by one or as shares, or stated equivalents."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from certeq.core.aliases import TableLike
from certeq.core.errors import InputError
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.lotteries.shapes import ranked
from certeq.tables.cells import ColumnLayout, Row, blank, listed, naming
from certeq.tables.columns import TableReader, table

_LAYOUT = ColumnLayout(
    {
        "name": "problem name id",
        "subject": "subject subjectid participant participantid person",
        "A": "a lotterya optiona gamblea",
        "B": "b lotteryb optionb gambleb",
        "share_A": "sharea proportiona propa",
        "n": "n count subjects",
        "choice": "choice chosen response",
        "lottery": "lottery gamble prospect",
        "ce": "ce certaintyequivalent equivalent",
    },
    [{"A", "B", "share_A"}, {"A", "B", "choice"}, {"lottery", "ce"}],
    "it needs the columns A and B, and either share_A and n, or choice; or else lottery and ce. To build "
    'these from other columns, write --A "(o1, p1; o2, p2)" --B "(o3, p3; o4, p4)" --choice "decision = 1", '
    'or --lottery "(x, p; y)"',
)
NOBODY = "(blank)"  # the subject of a row that names none


@dataclass(frozen=True)
class Response:
    """A row of the table, or several that were pooled."""

    name: str
    lotteries: tuple[Finite, ...]  # A and B, or the one whose equivalent was stated; none if it was missed
    observed: Fraction  # the share that chose A, or the equivalent
    n: int | None
    subject: str | None
    others: dict[str, str]  # the cells that have no other use, and the subject
    label: str = ""  # a name under which the table sets this problem apart from any with the same lotteries

    @property
    def problem(self) -> frozenset[Finite]:
        """Whichever lottery is called A, it is one problem."""
        return frozenset(self.lotteries)

    def facing(self, other: "Response") -> Fraction:
        """What was observed, with the lotteries in the other's order."""
        return self.observed if self.lotteries == other.lotteries else 1 - self.observed


def read_responses(source: TableLike, by: str | None = None) -> list[Response]:
    """`by` names the column that tells people apart, if it is not one such as `subject`."""
    source = table(source, subject=by)
    layout = _LAYOUT
    if source.formulas.keys() & {"choice", "lottery"}:
        unused = {"share_A", "A", "B", "choice"} if "lottery" in source.formulas else {"share_A"}
        layout = replace(layout, synonyms={k: v for k, v in layout.synonyms.items() if k not in unused})
    reader = TableReader(source, layout, ("A", "B", "share_A", "lottery", "ce"))
    answer = next(c for c in ("share_A", "choice", "ce") if reader.has(c, *_lotteries(c)))
    if answer == "choice":
        _refuse_a_third_answer(reader)
    share = reader.fractions("share_A") if answer == "share_A" else None
    spellings: dict[Finite, Finite] = {}

    @cache
    def finite(lottery: Lottery) -> Finite:
        """With its branches in the order in which they were first given."""
        if not isinstance(lottery, Finite) or lottery.free_symbols:
            raise InputError("a table of responses needs finite lotteries with no symbols")
        return lottery if lottery.states else spellings.setdefault(ranked(lottery), lottery)

    def observed(row: Row) -> Fraction:
        if answer == "choice":
            return Fraction(_chose_a(reader, row))
        with naming(row, answer):
            number = share(row) if share else reader.numerals.read(row.cells["ce"])
            if share and not (number.is_Rational and 0 <= number <= 1):
                raise InputError("a share lies between 0 and 1; write a percentage with its % sign")
            return Fraction(number.p, number.q) if number.is_Rational else Fraction(float(number))

    responses = []
    for row in reader.rows:
        if not (row.flaw or any(any(reader.cells(row, c)) for c in (answer, *_lotteries(answer)))):
            continue  # a note below the table
        name, others, subject = str(row.cells.get("name", "")), reader.others(row), None
        if reader.has("subject"):
            subject = re.sub(r"^([0-9]+)\.0$", r"\1", str(reader.cells(row, "subject")[0])) or NOBODY
        if heading := reader.table.headings.get("subject"):
            others = {heading: row.cells["subject"]} | others
        response = Response(name or f"row {row.number}", (), Fraction(), None, subject, others)
        if row.flaw or not any(map(blank, reader.cells(row, answer))):
            given = [reader.lottery(row, column) for column in _lotteries(answer)]
            with naming(row, " and ".join(_lotteries(answer))):
                lotteries = tuple(map(finite, given))
            n = _count(reader, row) or (None if share else 1)
            response = Response(
                response.name, lotteries, observed(row), n, subject, others, name if share else ""
            )
        responses.append(response)
    if not any(response.lotteries for response in responses):
        raise InputError(f"every cell under {answer} is empty, so the table holds no responses")
    return responses


def counted(responses: list[Response]) -> tuple[list[Response], list[str]]:
    """Those that were not missed, each with its n, and notes on how they were read."""
    given = [each for each in responses if each.lotteries]
    least = min((each.n for each in given if each.n), default=1)  # which claims the least
    rescaled = {each.problem for each in given if any(lottery.rescaled for lottery in each.lotteries)}
    counts = {
        "rows with no response are left out: {:,}": len(responses) - len(given),
        f"n is missing for {{:,}} of the problems, and is taken as {least:,}": sum(not r.n for r in given),
        "probabilities were rescaled to sum to 1 in {:,} of the problems": len(rescaled),
        "rows with no subject are taken as one person: {:,}": sum(r.subject == NOBODY for r in given),
    }
    notes = [note.format(count) for note, count in counts.items() if count]
    return [each if each.n else replace(each, n=least) for each in given], notes


def pooled(responses: Iterable[Response], *, labels: bool = False) -> list[Response]:
    """One for each problem. With `labels`, problems that the table names differently stay apart."""
    pools: dict[tuple[str, frozenset[Finite]], list[Response]] = {}
    for each in responses:
        pools.setdefault((each.label if labels else "", each.problem), []).append(each)
    problems = []
    for first, *others in pools.values():
        if others:
            total = sum(each.n or 1 for each in (first, *others))
            mean = sum(each.facing(first) * (each.n or 1) for each in (first, *others)) / Fraction(total)
            first = replace(first, observed=mean, n=total)
        problems.append(first)
    return problems


def by_subject(responses: Iterable[Response]) -> dict[str | None, list[Response]]:
    groups: dict[str | None, list[Response]] = {}
    for each in responses:
        groups.setdefault(each.subject, []).append(each)
    return groups


def constant_columns(responses: Iterable[Response]) -> dict[str | None, dict[str, str]]:
    """For each person, the cells of those other columns that never vary within a person."""
    groups = by_subject(responses)
    varying = {
        name
        for first, *rest in groups.values()
        for each in rest
        for name, _ in each.others.items() - first.others.items()
    }
    return {
        who: {k: v for k, v in rows[0].others.items() if k not in varying} for who, rows in groups.items()
    }


def _lotteries(answer: str) -> tuple[str, ...]:
    return ("lottery",) if answer == "ce" else ("A", "B")


def _count(reader: TableReader, row: Row) -> int | None:
    if blank(row.cells.get("n", "")):
        return None
    with naming(row, "n"):
        if not (n := reader.numerals.count(row.cells["n"])).is_Integer or not 1 <= n <= 10**15:
            raise InputError("the number of choices must be a whole number, 1 or more")
        return int(n)


def _chose_a(reader: TableReader, row: Row) -> bool:
    if "choice" in reader.formulas:
        return bool(reader.holds(row, "choice"))
    with naming(row, "choice"):
        if (choice := (cell := row.cells["choice"]).upper()) not in ("A", "B"):
            heading = reader.table.headings["choice"]
            raise InputError(
                f"the cell {cell.cause}"
                if hasattr(cell, "cause")
                else f'{cell!r} is neither A nor B; say which value means A, as in --choice "{heading} = 1"'
            )
        return choice == "A"


def _refuse_a_third_answer(reader: TableReader) -> None:
    """A code for a missed response, such as -99, must not pass for a choice of B."""
    if test := re.fullmatch(
        r"""(\w+)\s*!?==?\s*(-?[\w.]+|"[^"]*"|'[^']*')""", reader.formulas.get("choice", "")
    ):
        answers = {reader.cells(row, "choice") for row in reader.rows}
        found = {each[0].casefold().removesuffix(".0") for each in answers if not blank(each[0])}
        if len(reader.used["choice"]) == 1 and len(found) > 2:
            raise InputError(
                f"{test[1]} holds more than two answers: {listed(sorted(found))}; "
                f'leave out any that is no choice, as in --where "{test[1]} > 0"'
            )
