"""A CSV, TSV or Excel file, or a DataFrame, as numbered rows of text."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from certeq.core.aliases import TableLike
from certeq.core.errors import InputError, LimitError
from certeq.core.limits import SizeLimit
from certeq.files import read_bytes, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
ROWS = SizeLimit(1_000_000, "the number of rows in use in a table")
CELLS = SizeLimit(30_000_000, "the number of cells in a table")
_NO_BREAK = re.compile("[\xa0\u2007\u202f]")


class Stored(str):
    """A cell that was stored as a number, so that its point is a decimal point."""


class Unusable(str):
    """A cell that holds no number, for a reason that its text does not show."""

    cause: str

    def because(self, cause: str) -> "Unusable":
        self.cause = cause
        return self


class RawTable(NamedTuple):
    rows: list[tuple[int, list[str]]]  # those in use, with their numbers as a spreadsheet shows them
    delimiter: str  # "" unless it came from text


def sheets(source: TableLike) -> Iterator[RawTable]:
    """Each way to see the source as a grid: its sheets, or its text cut at each delimiter."""
    if hasattr(source, "itertuples"):
        levels = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(levels) if levels else source
        columns = [_column(frame.iloc[:, i]) for i in range(frame.shape[1])]
        yield _sheet([frame.columns, *zip(*columns, strict=True)])
    elif (suffix := Path(source).suffix.lower()) in WORKBOOKS:
        data = read_bytes(source)
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which we do not read
                yield from list(_xlsx(data) if suffix in WORKBOOKS[:2] else _older(data))
        except LimitError:
            raise
        except Exception as error:  # a damaged archive can fail in any of the layers that unpack it
            raise InputError(f"{source} is not a workbook that can be read: {error}") from None
    else:
        text = read_text(source)
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        for delimiter in ",;\t|":
            rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
            try:
                yield _sheet(rows, delimiter)
            except csv.Error as error:
                raise InputError(f"{source}, row {rows.line_num}: {error}") from None


def _sheet(rows: Iterable[Iterable[Any]], delimiter: str = "") -> RawTable:
    used, size = [], 0
    for number, row in enumerate(rows, 1):
        if any(cells := [*map(_text, row)]):
            used.append((number, cells))
            size += len(cells)
            ROWS.check(len(used))
            CELLS.check(size)
    return RawTable(used, delimiter)


def _xlsx(data: bytes) -> Iterator[RawTable]:
    """Row by row, so that a stray cell far from the table costs little."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def shown(stored: Any, typed: Any) -> Any:
        if stored.value is None and typed.data_type == "f" and stored.data_type != "str":
            cause = "holds a formula with no stored value; open the workbook in a spreadsheet, and save it"
            return Unusable(typed.value if isinstance(typed.value, str) else "=").because(cause)
        return unescape(stored.value) if isinstance(stored.value, str) else _displayed(stored.value)

    books = [load_workbook(io.BytesIO(data), read_only=True, data_only=values) for values in (True, False)]
    for values, formulas in zip(*(book.worksheets for book in books), strict=True):
        values.reset_dimensions()
        formulas.reset_dimensions()
        yield _sheet(map(shown, *rows) for rows in zip(values.rows, formulas.rows, strict=True))


def _older(data: bytes) -> Iterator[RawTable]:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in map(book.get_sheet_by_name, book.sheet_names):
        CELLS.check((sheet.total_height + 1) * (sheet.total_width + 1))
        yield _sheet(map(_displayed, row) for row in sheet.to_python(skip_empty_area=False))


def _displayed(cell: Any) -> Any:
    """A spreadsheet shows 15 digits, so that =1-0.7 is 0.3."""
    return float(f"{cell:.15g}") if isinstance(cell, float) else cell


def _column(series: Any) -> list[Any]:
    """A float32 keeps its own digits, and an integer does not become a float for a gap's sake."""
    cells = series.to_numpy(object if series.dtype.kind in "iu" else None)
    gap = Unusable("").because("is empty, or NaN")
    return [gap if missing else cell for cell, missing in zip(cells, series.isna(), strict=True)]


def _text(cell: Any) -> str:
    if type(cell) is str and cell.isascii():
        return cell.strip()
    if isinstance(cell, Unusable) or cell is None:
        return "" if cell is None else cell
    if isinstance(cell, str):  # an é is one name, however it was typed, and so is a space
        return _NO_BREAK.sub(" ", unicodedata.normalize("NFC", cell.strip()))
    if hasattr(cell, "isoformat"):  # what a spreadsheet makes of a typed 1/2
        return Unusable(cell).because(f"holds the date {cell}; type a fraction as =1/2, or as text")
    return Stored(str(cell).removesuffix(".0"))
