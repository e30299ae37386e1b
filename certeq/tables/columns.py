"""Tables as experiments store them: formulas in the notation build lotteries and choices from columns."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import logic
from certeq.core.errors import InputError, UndecidedError
from certeq.core.nodes import Equal
from certeq.core.sign import Point
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.lottery import Lottery, sure
from certeq.symbolic.notation.inputs import as_lottery
from certeq.symbolic.notation.reader import read
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.formula import Formula
from certeq.tables.cells import ColumnLayout, Row, blank, listed, naming, read_table, spelling
from certeq.tables.numerals import Numerals

T = TypeVar("T")
_BRACKETED = re.compile(
    r"\([$€£¥₹]?(?:[0-9.\s]|,(?=[0-9]{3}))+[$€£¥₹]?\)"
)  # a sure amount, or an accountant's loss
NOTATION = re.compile(rf"(\$(\\left)?)?\(.*[,;]|(mix|act|{'|'.join(DISTRIBUTIONS)})\s*\(")
_NAME = r"[^\W\d]\w*"
_WORD = re.compile(rf"(?<![\w.]){_NAME}|(?<=\d)(?![eE][-+]?\d){_NAME}")
_TEXT_TEST = re.compile(rf"""(?<![\w.])({_NAME})\s*(==?|!=|≠)\s*("[^"]*"|'[^']*'|{_NAME}(?!\w|\s*\())""")
_BRANCHES = re.compile(r"\(\s*[\w./]+\s*(?:[,;]\s*[\w./]+\s*)+\)")  # with no arithmetic on columns


@dataclass(frozen=True)
class TableSource:
    """A file or a DataFrame, with the formulas that say how to read its columns."""

    data: Any
    formulas: dict[str, str]  # for any of A, B, lottery, choice, where and subject

    def __str__(self) -> str:
        return "a table" if hasattr(self.data, "itertuples") else str(self.data)


def table(
    data: Any,
    *,
    A: str | None = None,
    B: str | None = None,
    lottery: str | None = None,
    choice: str | None = None,
    where: str | None = None,
    subject: str | None = None,
) -> TableSource:
    """A table as an experiment stores it, for any function that takes a table.

    `A`, `B` and `lottery` build each row's lotteries from its columns, as in "(o1, p1; o2, p2)". `choice` is
    the condition under which A was chosen, and `where` that for keeping a row. `subject` names a column.
    """
    given = {"A": A, "B": B, "lottery": lottery, "choice": choice, "where": where, "subject": subject}
    formulas = {name: str(text).strip() for name, text in given.items() if text is not None}
    source = data if isinstance(data, TableSource) else TableSource(data, {})
    if "lottery" in formulas and formulas.keys() & {"A", "B", "choice"}:
        raise InputError("--lottery builds one lottery for each row, so it takes no --A, --B or --choice")
    return TableSource(source.data, source.formulas | formulas)


class TableReader:
    """The rows that are kept, and what a column or a formula in its place makes of each."""

    def __init__(self, data: Any, layout: ColumnLayout, numeric: Iterable[str]) -> None:
        source = table(data)
        self.formulas = formulas = dict(source.formulas)
        for side in {"A", "B"} - formulas.keys() if "choice" in formulas else ():
            # In `pick = A`, the letter is the answer, and not the column of lotteries.
            formulas["choice"] = re.sub(rf"(?i)(?<=[=≠])\s*({side})$", r" '\1'", formulas["choice"])
        words = {word for option, text in formulas.items() for word in _words(option, text)}
        layout = replace(
            layout,
            synonyms={name: each for name, each in layout.synonyms.items() if name not in formulas},
            sufficient=[needed - formulas.keys() for needed in layout.sufficient],
            named=frozenset(map(spelling, words)),
            taken=frozenset(
                spelling(word)
                for option in formulas.keys() - {"where"}
                for word in _words(option, formulas[option])
            ),
        )
        self.table = read_table(source.data, layout)
        self.heading = {word: name for word in words if (name := self._heading(word))}
        self.used = {
            option: [word for word in dict.fromkeys(_words(option, text)) if word in self.heading]
            for option, text in formulas.items()
        }
        for option, used in self.used.items():
            if not used and option in ("choice", "where", "subject"):
                raise self._no_column(formulas[option])
        self.learn_numerals([*numeric, *formulas.keys() & {"A", "B", "lottery"}])
        self._claim = cache(
            lambda text, words: self._meaning(text, "claim", {w: sp.Symbol(w) for w in words})
        )
        self._known: dict[tuple[Any, ...], Any] = {}
        self.rows = [row for row in self.table.rows if "where" not in formulas or self.holds(row, "where")]
        if not self.rows:
            raise InputError(f"no row of {source} meets the condition {formulas['where']}")

    def learn_numerals(self, columns: Iterable[str]) -> None:
        """These columns show which mark is the table's decimal one."""
        present = {column for column in columns if self.has(column)}
        cells = (cell for column in present for row in self.table.rows for cell in self.cells(row, column))
        self.numerals = Numerals(cells, self.table.delimiter)

    def has(self, *columns: str) -> bool:
        return all(column in self.formulas or column in self.table.headings for column in columns)

    def others(self, row: Row) -> dict[str, str]:
        return {name: row.all.get(name, "") for name in self.table.others}

    def cells(self, row: Row, column: str) -> tuple[str, ...]:
        """The row's cell in a column, or those that its formula takes."""
        if column in self.formulas:
            return tuple(row.all.get(self.heading[word], "") for word in self.used[column])
        return (row.cells[column],)

    def fractions(self, column: str) -> Callable[[Row], Expr]:
        """Under a heading such as `probability (%)`, 50 is a half, unless the column never passes 1."""
        heading, cells = self.table.headings[column], {row.cells[column] for row in self.table.rows}
        percent = bool(re.search("%|percent", heading.lower())) and self.numerals.pass_one(cells)

        def fraction(row: Row) -> Expr:
            cell = row.cells[column]
            return self.numerals.read(cell, fraction=True) / (100 if percent and "%" not in cell else 1)

        return fraction

    def lottery(self, row: Row, column: str) -> Lottery:
        return self._once(row, column, self._lottery)

    def holds(self, row: Row, option: str) -> bool | None:
        """An empty cell equals nothing. None where the answer needs its size."""
        return self._once(row, option, self._holds)

    def _once(self, row: Row, column: str, make: Callable[[str, dict[str, str]], T]) -> T:
        cells = self.cells(row, column)
        key = (column, *cells, *map(type, cells))
        if row.flaw or key not in self._known:
            with naming(row, column):
                named = dict(zip(self.used.get(column, [column]), cells, strict=True))
                self._known[key] = make(self.formulas.get(column, column), named)
        made: T = self._known[key]
        return made

    def _lottery(self, formula: str, cells: dict[str, str]) -> Lottery:
        if formula in cells:  # a lottery in the notation, or a sure amount
            if _BRACKETED.fullmatch(cell := cells[formula]):
                raise InputError(f"{cell!r} could be a gain or a loss; write it without brackets")
            return as_lottery(cell) if NOTATION.match(cell) else sure(self.numerals.read(cell))
        if _BRANCHES.fullmatch(formula):
            branches = [[part.strip() for part in each.split(",")] for each in formula[1:-1].split(";")]
            if all(len(each) == 2 and cells.keys() >= set(each) for each in branches) and branches[1:]:
                # A table as wide as its longest lottery leaves the other lotteries' last branches empty.
                kept = [(x, p) for x, p in branches if not (blank(cells[x]) and _nothing(cells[p]))]
                pairs = [(self._number(x, cells), self._number(p, cells, fraction=True)) for x, p in kept]
                return as_lottery(pairs)
        built = self._meaning(formula, "lottery", {n: self._number(n, cells) for n in cells})
        built.check(Point())
        lottery: Lottery = built.expr
        return lottery

    def _holds(self, formula: str, cells: dict[str, str]) -> bool | None:
        def compared(test: re.Match[str]) -> str:
            """A word that is no column is text, as in `condition = gain`."""
            column, relation, word = test.groups()
            if column not in cells or word in cells:
                return test[0]
            wanted, heading = word.strip("\"'").casefold(), self.heading[column]
            if not any(row.all.get(heading, "").casefold() == wanted for row in self.table.rows):
                raise InputError(f"{word} is no column, and the column {heading} never holds it")
            return f"(1 {relation} {int(cells[column].casefold() == wanted)})"

        formula = _TEXT_TEST.sub(compared, formula)
        words = tuple(word for word in _WORD.findall(formula) if word in cells)
        claim = self._claim(formula, words)
        point = Point(
            {sp.Symbol(word): self._number(word, cells) for word in words if not blank(cells[word])}
        )

        def despite_blanks(atom: Boolean) -> bool | None:
            if atom.free_symbols <= point.values.keys():
                return point.holds(atom)
            return False if isinstance(atom, Equal) else None

        if any(blank(cells[word]) for word in words):
            return logic(claim.expr, despite_blanks)
        claim.check(point)
        if (truth := point.holds(claim.expr)) is None:
            raise UndecidedError(f"could not decide whether {formula}")
        return truth

    def _meaning(self, formula: str, kind: str, meanings: dict[str, Expr]) -> Formula:
        scope = Scope()
        for name, meaning in meanings.items():
            scope = scope.bind(name, Formula(meaning))
        found = read(formula, kind, scope)
        if unknown := {symbol.name for symbol in found.free_symbols} - meanings.keys():
            raise self._no_column(min(unknown))
        return found

    def _number(self, name: str, cells: dict[str, str], *, fraction: bool = False) -> Expr:
        try:
            return self.numerals.read(cells[name], fraction=fraction)
        except InputError as error:
            raise InputError(f"in {self.heading[name]}, {error}") from None

    def _heading(self, word: str) -> str | None:
        alike = [name for name in self.table.header if spelling(name) == spelling(word)]
        if f"{word} (2)" in self.table.header or (len(alike) > 1 and word not in alike):
            raise InputError(f"the table has two columns that could each be {word}; rename one")
        return word if word in alike else alike[0] if alike else None

    def _no_column(self, name: str) -> InputError:
        return InputError(f"{name} names no column; the columns are {listed(self.table.header)}")


def _words(option: str, formula: str) -> list[str]:
    return [formula] if option == "subject" else _WORD.findall(re.sub(r"\"[^\"]*\"|'[^']*'", "", formula))


def _nothing(cell: str) -> bool:
    return blank(cell) or not cell.strip("0.,%")
