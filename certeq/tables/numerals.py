"""Numbers as people type them in cells: 25%, 1/3, $1,000, 0,25 or −5.

Whether 1,000 is a thousand or one depends on the table. Its other cells decide, or else we ask.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache

from sympy import Expr, Integer

from certeq.core.errors import InputError, NotationError
from certeq.symbolic.notation.inputs import as_number
from certeq.symbolic.terms.algebra import exact
from certeq.tables.cells import blank
from certeq.tables.sheets import Stored, Unusable

_CURRENCY = r"[$€£¥₹]|US\$|USD|EUR|GBP|CHF"
_MONEY = f"(?:{_CURRENCY})?"
_NUMERAL = re.compile(
    rf"{_MONEY}\s*(?P<sign>[-+−–]?)\s*{_MONEY}\s*(?P<digits>[0-9.,](?:[0-9.,'’\s]*[0-9.,])?)"
    rf"(?P<exponent>[eE][-+]?[0-9]{{1,4}})?\s*(?P<percent>%?)\s*{_MONEY}"
)
_WHOLE = re.compile("-?[0-9]{1,30}")  # the commonest cell, and no mark can change it
# What the notation would read as arithmetic, though a cell seldom means it so.
_DOUBTFUL = {
    r"^[-+−–]?[0-9.%]+\s*[-−–—]\s*[-−]?[0-9.]|^[0-9]+/[0-9]+/[0-9]+$": "looks like a date or a range",
    r"[0-9]\s*\(|[0-9]\s*e$": "looks like a number with a note; for a product, write *",
    r"/.*%": "mixes a fraction with a percentage",
}


class Numerals:
    """Reads the numeric cells of one table."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        typed = {cell for cell in cells if not (isinstance(cell, Stored) or _WHOLE.fullmatch(cell))}
        digits = (match["digits"] for match in map(_numeral, typed) if match)
        shown = {mark for readings in map(_readings, digits) if len(readings) == 1 for mark in readings}
        # Commas between cells go with decimal points, unless a cell shows otherwise.
        self.marks = shown or ({"."} if delimiter == "," else set())
        self._typed = cache(self._read)

    def read(self, cell: str, *, fraction: bool = False) -> Expr:
        """`fraction`: it lies between 0 and 1, so that 1.000 can only be 1."""
        if isinstance(cell, Unusable):
            raise InputError(f"the cell {cell.cause}")
        if blank(cell):
            raise InputError(f"the cell holds {cell}, a missing value" if cell else "the cell is empty")
        return self._typed(str(cell), fraction or isinstance(cell, Stored))

    def count(self, cell: str) -> Expr:
        """A number that is known to be whole, so that 1,200 can only be 1200."""
        whole = {value for value in _readings(cell).values() if value == value.to_integral_value()}
        return exact(whole.pop()) if len(whole) == 1 and not isinstance(cell, Stored) else self.read(cell)

    def pass_one(self, cells: Iterable[str]) -> bool:
        """Whether any of them is a plain number above 1."""
        for cell in cells:
            with suppress(InputError):  # its own row reports a bad cell
                if "%" not in cell and _numeral(cell) and self.read(cell, fraction=True) > 1:
                    return True
        return False

    def _read(self, cell: str, ungrouped: bool) -> Expr:
        if _WHOLE.fullmatch(cell):
            return Integer(int(cell))
        if cell.startswith(("#", "Err:")):
            raise InputError(f"the cell holds {cell}, a spreadsheet's error")
        if re.fullmatch(r"\(.*\)", cell) and (inner := _numeral(cell[1:-1].strip())):
            return self._read(inner[0], ungrouped) * (1 if inner["sign"] else -1)  # an accountant's loss
        if not (match := _numeral(cell)):
            for pattern, doubt in _DOUBTFUL.items():
                if re.search(pattern, cell):
                    raise InputError(f"{cell!r} {doubt}")
            with suppress(NotationError):
                if not (value := as_number(cell)).free_symbols:
                    return value
            raise InputError(f"{cell!r} is not a number")
        readings = _readings(match["digits"])
        if len(set(readings.values())) > 1:
            # Money seldom has three decimals, whatever mark the other cells use.
            odd = re.search(_CURRENCY, cell) and any(mark in cell for mark in self.marks)
            if ungrouped:
                readings = {mark: readings[mark] for mark in readings if mark in match["digits"]}
            elif len(self.marks) == 1 and not odd:
                readings = {mark: readings[mark] for mark in self.marks}
            elif not self.marks and re.search(r"[$£][^.]*,", cell):  # written as in English, so a thousand
                readings = {".": readings["."]}
            else:
                either = " or ".join(f"{value.normalize():f}" for value in readings.values())
                raise InputError(f"{cell!r} could be {either}; write it without a thousands mark or padding")
        if not readings:
            raise InputError(f"{cell!r} is not a number")
        value = exact(Decimal(f"{next(iter(readings.values())):f}{match['exponent'] or ''}"))
        return value * (-1 if match["sign"] not in "+" else 1) / (100 if match["percent"] else 1)


def _numeral(cell: str) -> re.Match[str] | None:
    return _NUMERAL.fullmatch(cell) if len(cell) < 20_000 else None


def _readings(digits: str) -> dict[str, Decimal]:
    """The value under each decimal mark with which the digits are well formed."""
    readings = {}
    for mark, other in (".,", ",."):
        whole, _, decimals = digits.partition(mark)
        grouped = re.fullmatch(rf"[0-9]*|[1-9][0-9]{{0,2}}([{other}'’\s])[0-9]{{3}}(\1[0-9]{{3}})*", whole)
        if grouped and re.fullmatch("[0-9]*", decimals) and whole + decimals:
            readings[mark] = Decimal(f"{re.sub('[^0-9]', '', whole) or 0}.{decimals}")
    return readings
