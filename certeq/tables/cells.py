"""A CSV, TSV or Excel file, or a DataFrame, as rows of text under a known header."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from certeq.core.errors import InputError
from certeq.files import read_bytes, read_text

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_MISSING = {"NA", "N/A", "#N/A", "NaN", "nan", "None", "<NA>"}
_HEADER_WITHIN = 50  # rows of title and notes
_NO_PART_OF_A_NAME = re.compile(r"[\s_.-]|[(\[](?:[$€£¥₹%]|usd|eur|gbp|chf)[)\]]")
_DIGIT = re.compile("[0-9]")


class Stored(str):
    """A cell that was stored as a number, so that its point is a decimal point."""


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # by the column's standard name
    flaw: str  # why its cells cannot be trusted, if they cannot


@dataclass(frozen=True)
class Table:
    columns: frozenset[str]
    rows: list[Row]
    delimiter: str  # "" unless it came from text
    has_others: bool  # columns that the layout does not know


@dataclass(frozen=True)
class Layout:
    """The columns that a kind of table may have, and which of them suffice."""

    synonyms: dict[str, str]  # standard name: its spellings, the preferred first
    sufficient: Sequence[set[str]]
    description: str

    def columns(self, header: Sequence[str]) -> dict[str, list[int]]:
        words = [_NO_PART_OF_A_NAME.sub("", cell.casefold()) for cell in header]
        found = {}
        for name, spellings in self.synonyms.items():
            # The standard name settles it; among other spellings, two columns are ambiguous.
            first, *others = spellings.split()
            wanted = [first] if first in words else others
            if places := [i for i, word in enumerate(words) if word in wanted]:
                found[name] = places
        return found


def is_table(source: Any) -> bool:
    """A DataFrame, a path, or text that names a table's file."""
    if isinstance(source, str):
        return source.lower().endswith((".csv", ".tsv", ".txt", *_WORKBOOKS))
    return isinstance(source, os.PathLike) or hasattr(source, "itertuples")


def blank(cell: str) -> bool:
    return not cell or cell in _MISSING


def read_table(source: Any, layout: Layout) -> Table:
    name = "the DataFrame" if hasattr(source, "itertuples") else str(source)
    found = [table for reading in _readings(source) if (table := _under_header(*reading, layout))]
    if not found:
        raise InputError(f"{name} has no header that certeq knows: {layout.description}")
    if len(found) > 1 and not found[0].delimiter:
        raise InputError(f"{name} has such a table on {len(found)} sheets; save the one you want by itself")
    table = max(found, key=lambda t: (len(t.columns), t.has_others, -sum(bool(r.flaw) for r in t.rows)))
    if not table.rows:
        raise InputError(f"{name} has no rows below its header")
    return table


def _readings(source: Any) -> Iterator[tuple[list[list[str]], str]]:
    """Each way to see the source as a grid: its sheets, or its text cut at each delimiter."""
    if hasattr(source, "itertuples"):
        levels = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(levels) if levels else source
        columns = [_column(frame.iloc[:, i]) for i in range(frame.shape[1])]
        yield [list(map(_text, frame.columns)), *map(list, zip(*columns, strict=True))], ""
    elif Path(source).suffix.lower() in _WORKBOOKS:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(source)))
            sheets = [book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in book.sheet_names]
        except CalamineError as error:
            raise InputError(f"{source} is not a workbook that can be read: {error}") from None
        yield from (([[_text(cell) for cell in row] for row in sheet], "") for sheet in sheets)
    else:
        text = read_text(source)
        for delimiter in ",;\t|":
            rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
            try:
                yield [[_text(cell) for cell in row] for row in rows], delimiter
            except csv.Error as error:
                raise InputError(f"{source}, row {rows.line_num}: {error}") from None


def _column(series: Any) -> list[str]:
    """A float32 keeps its own digits, and an integer does not become a float for a gap's sake."""
    cells = series.to_numpy(object if series.dtype.kind in "iu" else None)
    return ["" if missing else _text(cell) for cell, missing in zip(cells, series.isna(), strict=True)]


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())  # an é is one name, however it was typed
    if hasattr(cell, "isoformat"):
        return f"the date {cell}"  # what a spreadsheet makes of a typed 1/2
    return Stored(str(cell).removesuffix(".0"))


def _under_header(grid: list[list[str]], delimiter: str, layout: Layout) -> Table | None:
    """The rows below the best header, since a title may happen to look like a poor one."""
    headers = [(layout.columns(row), -i) for i, row in enumerate(grid[:_HEADER_WITHIN])]
    headers = [
        (found, i) for found, i in headers if any(needed <= found.keys() for needed in layout.sufficient)
    ]
    if not headers:
        return None
    found, place = max(headers, key=lambda header: (len(header[0]), header[1]))
    header, body = grid[-place], [(n, row) for n, row in enumerate(grid, 1) if n > 1 - place and any(row)]
    for name, places in found.items():
        if len(places) > 1:
            both = " and ".join(repr(header[i]) for i in places)
            raise InputError(f"row {1 - place}: the columns {both} could each be the {name}; rename one")
    # R's write.table numbers each row in a first column that has no header.
    numbered = all(len(row) == len(header) + 1 and row[0] == str(i) for i, (_, row) in enumerate(body, 1))
    shift = int(numbered and delimiter == "\t")
    width = max(i for i, cell in enumerate(header, 1) if cell) if delimiter == "," else len(header)
    rows, places = [], [i for (i,) in found.values()]
    for n, row in body:
        line = "".join(row)
        again = {} if _DIGIT.search(line) and row != header else layout.columns(row)
        if again.keys() == found.keys() and all(len(each) == 1 for each in again.values()):
            places = [i for (i,) in again.values()]  # a repeated header may have another order
            continue
        flaw = ""
        if any(row[width + shift :]):
            flaw = "has more cells than the header; quote a cell that holds the delimiter"
        elif delimiter and "\n" in line and any(_swallows(cell, delimiter, places) for cell in row):
            flaw = "has a quotation mark that takes the rows below it into one cell"
        cells = [*row[shift:], *[""] * (max(places) + 1)]
        rows.append(Row(n, {name: cells[i] for name, i in zip(found, places, strict=True)}, flaw))
    return Table(frozenset(found), rows, delimiter, sum(map(bool, header)) > len(found))


def _swallows(cell: str, delimiter: str, places: list[int]) -> bool:
    """Whether a later line of the cell looks like a row of the table."""
    rows = (line.split(delimiter) for line in cell.split("\n")[1:])
    return any(len(row) > max(places) and any(_DIGIT.search(row[i]) for i in places) for row in rows)
