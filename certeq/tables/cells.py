"""The header of a table, and the rows below it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from certeq.core.aliases import TableLike
from certeq.core.errors import CerteqError, InputError
from certeq.core.text import only_if
from certeq.tables.sheets import WORKBOOKS, RawTable, sheets

_MISSING = {"NA", "N/A", "n/a", "NULL", "#N/A", "NaN", "nan", "None", "<NA>"}
_HEADER_WITHIN = 50  # rows of title and notes
_NO_PART_OF_A_NAME = re.compile(r"[(\[](?:[$€£¥₹]|(?:in )?%|percent|usd|eur|gbp|chf)[)\]]|[\s_.%-]")
_DIGIT = re.compile("[0-9]")
_LISTED = 40  # columns, in a message


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # by the column's standard name
    flaw: str  # why its cells cannot be trusted, if they cannot
    all: dict[str, str]  # by the column's own name


@dataclass(frozen=True)
class ParsedTable:
    headings: dict[str, str]  # the table's own name for each standard column that it has
    header: list[str]  # with a number after any name that recurs
    rows: list[Row]
    delimiter: str  # "" unless it came from text

    @property
    def columns(self) -> set[str]:
        return set(self.headings)

    @cached_property
    def others(self) -> list[str]:
        """The columns that the layout does not know."""
        return [name for name in self.header if name not in self.headings.values()]


@dataclass(frozen=True)
class ColumnLayout:
    """The columns that a kind of table may have, and which of them suffice."""

    synonyms: dict[str, str]  # standard name: its spellings, the preferred first
    sufficient: Sequence[set[str]]
    description: str
    named: frozenset[str] = frozenset()  # the `spelling` of further columns, which the user's options name
    taken: frozenset[str] = frozenset()  # those of them that lose their usual meaning, as n does as a payoff

    def columns(self, header: Sequence[str]) -> dict[str, list[int]]:
        words = [*map(spelling, header)]
        found = {}
        for name, spellings in self.synonyms.items():
            # The standard name settles it; among other spellings, two columns are ambiguous.
            first, *others = spellings.split()
            wanted = [first] if first in words else others
            if places := [i for i, word in enumerate(words) if word in wanted and word not in self.taken]:
                found[name] = places
        return found

    def recognises(self, header: Sequence[str]) -> int:
        """How many of these names, or 0 if they do not suffice."""
        found = self.columns(header)
        if not any(needed <= found.keys() for needed in self.sufficient):
            return 0
        return len(found) + len(self.named.intersection(map(spelling, header)))


def spelling(name: str) -> str:
    """A column's name without its case, spaces and unit."""
    return _NO_PART_OF_A_NAME.sub("", name[:200].casefold())


def is_table(source: TableLike) -> bool:
    """A DataFrame, a path, text that names a table's file, or any of these with options."""
    if isinstance(source, str):
        return source.lower().endswith((".csv", ".tsv", ".txt", *WORKBOOKS))
    return isinstance(source, os.PathLike) or hasattr(source, "itertuples") or hasattr(source, "formulas")


def blank(cell: str) -> bool:
    return not cell or cell in _MISSING


def listed(header: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in header[:_LISTED]) + only_if(len(header) > _LISTED, ", …")


@contextmanager
def naming(row: Row, column: str) -> Iterator[None]:
    """Say where an error arose."""
    if row.flaw:
        raise InputError(f"row {row.number} {row.flaw}")
    try:
        yield
    except CerteqError as error:
        raise InputError(f"row {row.number}, {column}: {error}") from None


def read_table(source: TableLike, layout: ColumnLayout) -> ParsedTable:
    name = "the DataFrame" if hasattr(source, "itertuples") else str(source)
    found: list[ParsedTable] = []
    widest: list[str] = []
    for sheet in sheets(source):
        if table := _under_header(sheet, layout):
            found.append(table)
        tops = ([*filter(None, row)] for _, row in sheet.rows[:_HEADER_WITHIN])
        widest = max([widest, *tops], key=lambda row: sum(cell[0].isalpha() for cell in row))
    if not found:
        seen = f" (its columns are {listed(widest)})" if widest else ""
        raise InputError(f"{name} has no header that certeq knows{seen}: {layout.description}")
    if len(found) > 1 and not found[0].delimiter:
        raise InputError(f"{name} has such a table on {len(found)} sheets; save the one you want by itself")
    table = max(
        found, key=lambda t: (layout.recognises(t.header), bool(t.others), -sum(bool(r.flaw) for r in t.rows))
    )
    if not table.rows:
        raise InputError(f"{name} has no rows below its header")
    return table


def _under_header(sheet: RawTable, layout: ColumnLayout) -> ParsedTable | None:
    """The rows below the best header, since a title may happen to look like a poor one."""
    scores, delimiter = [layout.recognises(row) for _, row in sheet.rows[:_HEADER_WITHIN]], sheet.delimiter
    if not any(scores):
        return None
    (top, header), *body = sheet.rows[scores.index(max(scores)) :]
    found = layout.columns(header)
    for name, places in found.items():
        if len(places) > 1:
            both = " and ".join(repr(header[i]) for i in places)
            raise InputError(f"row {top}: the columns {both} could each be the {name}; rename one")
    # R's write.table numbers each row in a first column that has no header.
    numbered = all(len(row) == len(header) + 1 and row[0] == str(i) for i, (_, row) in enumerate(body, 1))
    shift = int(numbered and delimiter == "\t")
    width = max(i for i, cell in enumerate(header, 1) if cell) if delimiter == "," else len(header)
    own = _places(header)
    table = ParsedTable({name: header[i] for name, (i,) in found.items()}, list(own), [], delimiter)
    known = {name: i for name, (i,) in found.items()}
    read = [*known.values(), *(i for name, i in own.items() if spelling(name) in layout.named)]
    for n, row in body:
        line = "".join(row)
        if (row == header or not _DIGIT.search(line)) and layout.recognises(row) == max(scores):
            again = layout.columns(row)
            if again.keys() == found.keys() and all(len(each) == 1 for each in again.values()):
                known = {name: i for name, (i,) in again.items()}  # a repeated header may have another order
                own = _places(row)
                read = [*known.values(), *(i for name, i in own.items() if spelling(name) in layout.named)]
                continue
        flaw = ""
        if delimiter and any(row[width + shift :]):
            flaw = "has more cells than the header; quote a cell that holds the delimiter"
        elif delimiter and "\n" in line and any(_swallows(cell, delimiter, read) for cell in row):
            flaw = "has a quotation mark that takes the rows below it into one cell"
        cells = row[shift:] + [""] * (max(own.values()) + 1 + shift - len(row))
        if flaw or any(cells[i] for i in read):  # else it is only a note
            by_name = {name: cells[i] for name, i in own.items()}
            table.rows.append(Row(n, {name: cells[i] for name, i in known.items()}, flaw, by_name))
    return table


def _places(header: list[str]) -> dict[str, int]:
    return {
        f"{name} ({earlier + 1})" if (earlier := header[:i].count(name)) else str(name): i
        for i, name in enumerate(header)
        if name
    }


def _swallows(cell: str, delimiter: str, places: list[int]) -> bool:
    """Whether a later line of the cell looks like a row of the table."""
    rows = (line.split(delimiter) for line in cell.split("\n")[1:])
    return any(len(row) > max(places) and any(_DIGIT.search(row[i]) for i in places) for row in rows)
