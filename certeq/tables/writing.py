"""Results as CSV, xlsx, JSON or LaTeX. No digit is lost, text stays text, and no file is half written."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from certeq.core.errors import InputError
from certeq.core.text import LATEX_ESCAPES
from certeq.files import check_destination, replacing

Rows = Sequence[Mapping[str, Any]]
_NAMES = {
    "lottery",
    "name",
    "problem",
    "group",
    "subject",
}  # columns of users' text, even when it looks like a number
_FORMULAS = {"exact", "A", "B", "holds", "undecided"}  # columns that certeq writes in its notation
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+]?[0-9]+)?")
_EXCEL_DIGITS, _EXCEL_CELL = 15, 32_767
_LATEX = LATEX_ESCAPES | {
    "[": "{[}",  # after a row's \\ these two would be read as its options
    "*": "{*}",
    "-": "{-}",
    "−": "$-$",
    "\n": " ",
}


class _Mathematics(str):
    """A number or a lottery in the notation, such as -1/3, which a program may want to read again."""


def check_table_destination(path: str | os.PathLike[str], inputs: Iterable[Any] = ()) -> None:
    check_destination(path, inputs)
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"cannot tell the format of {path}: end it with one of {', '.join(_WRITERS)}")


def write_table(path: str | os.PathLike[str], rows: Rows, inputs: Iterable[Any] = ()) -> None:
    check_table_destination(path, inputs)
    with replacing(path) as draft:
        _WRITERS[draft.suffix.lower()](draft, rows)


def beside(
    results: Mapping[str, Any], others: Mapping[str, str], taken: Iterable[str] = ()
) -> dict[str, Any]:
    """A row of results, and then the input's other columns, renamed where a name is taken."""
    taken = {*_FORMULAS, *results, *taken}
    return {**results, **{f"{name} (input)" if name in taken else name: c for name, c in others.items()}}


def _grid(rows: Rows, number: Callable[[str], Any], text: Callable[[str], Any]) -> Iterator[list[Any]]:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    yield [text(column) for column in columns]
    for row in rows:
        cells = {column: "" if row.get(column) is None else str(row[column]) for column in columns}
        cells |= {column: _Mathematics(cells[column]) for column in _FORMULAS & cells.keys()}
        yield [(number if c not in _NAMES and _NUMBER.fullmatch(v) else text)(v) for c, v in cells.items()]


def _delimited(delimiter: str, path: Path, rows: Rows) -> None:
    def text(cell: str) -> str:
        # A spreadsheet would run it as a formula. The apostrophe is its mark for text.
        plain = isinstance(cell, _Mathematics) or _NUMBER.fullmatch(cell)
        return "'" + cell if cell.lstrip().startswith(tuple("=+-@")) and not plain else cell

    grid = list(_grid(rows, str, text))
    # Excel needs the byte-order mark to see UTF-8, and other readers are spared it where they can be.
    encoding = "utf-8" if all(cell.isascii() for row in grid for cell in row) else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(grid)


def _workbook(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("certeq")

    def text(value: str) -> Any:
        if len(value) > _EXCEL_CELL:
            raise InputError(
                f"a spreadsheet cell holds at most {_EXCEL_CELL:,} characters; write CSV or JSON"
            )
        unsafe = f"{ILLEGAL_CHARACTERS_RE.pattern}|_(?=x[0-9A-Fa-f]{{4}}_)"  # or it would read as an escape
        cell = WriteOnlyCell(sheet, re.sub(unsafe, lambda m: f"_x{ord(m[0]):04X}_", value))
        cell.data_type = "s"
        return cell if value else None

    def number(value: str) -> Any:
        mantissa, _, exponent = value.partition("e")
        fits = (
            len(re.sub("[^0-9]", "", mantissa).lstrip("0")) <= _EXCEL_DIGITS and abs(int(exponent or 0)) < 290
        )
        return float(value) if fits else text(value)

    for row in list(_grid(rows, number, text)):
        sheet.append(row)
    book.save(path)


def _latex(path: Path, rows: Rows) -> None:
    def number(value: str) -> str:
        mantissa, _, exponent = value.partition("e")
        return f"${mantissa}" + (rf" \times 10^{{{int(exponent)}}}$" if exponent else "$")

    header, *body = _grid(rows, number, lambda cell: cell.translate(str.maketrans(_LATEX)))
    first, *others = (" & ".join(row) + r" \\" for row in (header, *body))
    lines = [rf"\begin{{tabular}}{{{'l' * len(header)}}}", first, r"\hline", *others, r"\end{tabular}", ""]
    path.write_text("\n".join(lines), encoding="utf-8")


def _json(path: Path, rows: Rows) -> None:
    path.write_text(json.dumps(rows, indent=2, default=str) + "\n", encoding="utf-8")


_WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".xlsx": _workbook,
    ".json": _json,
    ".tex": _latex,
}
