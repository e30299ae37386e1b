"""Certified numbers. A decimal is given only when both ends of an enclosure round to it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import floor, isfinite, log10
from numbers import Rational
from typing import Any

import mpmath
import sympy as sp
from flint import arb, fmpz
from sympy import Expr

from certeq.core import limits
from certeq.core.aliases import JsonObject
from certeq.core.balls import ends
from certeq.core.errors import InputError, LimitError, UndecidedError
from certeq.core.nodes import to_sympy
from certeq.core.sign import Point, precisions
from certeq.core.text import only_if
from certeq.symbolic.terms.printing import latex, text

DIGITS = 15
_SPARE, _TEN = 5, 10**5
_ONE = arb(1)


@dataclass(frozen=True, eq=False)
class Number:
    """A real number in [lower, upper], whose correct rounding (half to even) is `decimal`."""

    decimal: str
    lower: Fraction
    upper: Fraction
    form: Expr | None = None  # the exact value in certeq's nodes, where one is known

    @property
    def exact(self) -> Expr | None:
        return None if self.form is None else to_sympy(self.form)

    @property
    def mpf(self) -> mpmath.mpf:
        """With all its digits, whatever mpmath's working precision."""
        middle = (self.lower + self.upper) / 2
        with mpmath.workdps(len(self.decimal) + 20):
            return mpmath.mpf(middle.numerator) / middle.denominator

    def to_json(self) -> JsonObject:
        digits = len(self.decimal) + 5
        return {
            "decimal": self.decimal,
            "lower": rounded(self.lower, digits, "down"),
            "upper": rounded(self.upper, digits, "up"),
            "exact": None if self.form is None else text(self.form),
        }

    def __float__(self) -> float:
        return float((self.lower + self.upper) / 2)

    def __eq__(self, other: object) -> bool:
        """A rational number equals its value."""
        if isinstance(other, Number):
            return (self.lower, self.upper) == (other.lower, other.upper)
        return self.lower == self.upper and bool(sp.Rational(self.lower) == _as_printed(other))

    def __lt__(self, other: Any) -> bool:
        return self._side(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._side(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._side(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._side(other) >= 0

    def _side(self, other: Any) -> int:
        """The sign of the difference from a `Number` or a fraction, if the enclosures show it."""
        if not isinstance(other := _as_printed(other), Number | Rational | float):
            raise TypeError(f"a Number cannot be ordered against {type(other).__name__}")
        low, high = (other.lower, other.upper) if isinstance(other, Number) else (other, other)
        if self.lower > high or self.upper < low:
            return 1 if self.lower > high else -1
        if self.lower == self.upper and low == high:
            return 0
        raise UndecidedError(f"{self} is too close to {other} to put them in order; ask for more digits")

    def _mpmath_(self, *_: Any) -> mpmath.mpf:
        return self.mpf

    def __hash__(self) -> int:
        return hash(self.lower)

    def __repr__(self) -> str:
        return text(self.form) if self._short_fraction else self.decimal

    def _repr_latex_(self) -> str:
        mantissa, _, exponent = self.decimal.partition("e")
        shown = mantissa + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")
        if self.form is None or text(self.form) == self.decimal or len(text(self.form)) > 200:
            return f"${shown}$"
        return rf"${latex(self.form)} \approx {shown}$"

    @property
    def _short_fraction(self) -> bool:
        return self.form is not None and self.form.is_Rational and self.form.q < 10**30


def _as_printed(value: Any) -> Any:
    """A float means the decimal that it prints as."""
    return Fraction(str(value)) if isinstance(value, float) and isfinite(value) else value


def check_digits(digits: int) -> None:
    if not isinstance(digits, int) or digits < 1:
        raise InputError("the number of digits must be a whole number, 1 or more")
    limits.DIGITS.check(digits)


def bits(digits: int) -> int:
    """A precision that usually suffices for so many digits."""
    return digits * 10 // 3 + 40


def rational_number(value: Any, digits: int = DIGITS) -> Number:
    value = Fraction(int(value.numerator), int(value.denominator))
    return Number(rounded(value, digits, trim=True), value, value, sp.Rational(value))


def enclosed(lower: Fraction, upper: Fraction, digits: int, form: Expr | None = None) -> Number | None:
    """The number between these ends, if they agree on its digits."""
    decimal = rounded(lower, digits)
    return Number(decimal, lower, upper, form) if decimal == rounded(upper, digits) else None


def boundary(lower: Fraction, upper: Fraction, digits: int) -> Fraction:
    """Where the rounding changes within a narrow enclosure. No ball settles a value that lies just there."""
    if lower <= 0 <= upper:
        return Fraction(0)
    return (_round(lower, digits) + _round(upper, digits)) / 2


def certify(expr: Expr, digits: int = DIGITS, point: Point | None = None, form: Expr | None = None) -> Number:
    """The digits of a constant, or of an expression at a point. `form` is its exact value, for display."""
    form = expr if point is None else form
    if form is not None and form.is_Rational:
        return rational_number(form, digits)
    point = point or Point()
    for precision in precisions(bits(digits)):
        if not (ball := point.ball(expr, precision)).is_finite():
            continue
        if not writable(ball):
            raise LimitError("a result is too large or too small to write out")
        lower, upper = ends(ball)
        if number := enclosed(lower, upper, digits, form):
            return number
        if point.sign(expr - sp.Rational(edge := boundary(lower, upper, digits))) == 0:
            return rational_number(edge, digits)
    raise UndecidedError(f"could not certify {digits} digits")


def rounded(value: Fraction, digits: int, direction: str = "nearest", *, trim: bool = False) -> str:
    """To so many significant digits. With `trim`, a value that needs fewer gets no padding zeros."""
    if not value:
        return "0"
    mantissa, exponent = _mantissa(value, digits, direction)
    return _written(mantissa, exponent, digits, trim and mantissa * Fraction(10) ** exponent == value)


def settled(ball: arb, digits: int) -> tuple[str, int, int, int] | None:
    """The decimal to which all of a finite ball rounds, and ends around it over one denominator.

    It is for use on many balls, and so as a rule works on one integer that has a few digits to spare.
    """
    if 1e-300 < (size := abs(float(ball))) < 1e300 and (scale := _scale(digits, floor(log10(size)))):
        exponent, factor, bottom, least, most = scale
        scaled = ball * factor
        whole = int(scaled.mid().floor().unique_fmpz())
        mantissa, rest = divmod(whole + _TEN // 2, _TEN)
        if scaled.rad() < _ONE and 1 < rest < _TEN - 2 and least < abs(mantissa) < most:
            return _written(mantissa, exponent, digits, False), whole - 1, whole + 2, bottom
    if not (writable(ball) and (number := enclosed(*ends(ball), digits))):
        return None
    bottom = max(number.lower.denominator, number.upper.denominator)
    return number.decimal, int(number.lower * bottom), int(number.upper * bottom), bottom


def writable(ball: arb) -> bool:
    return all(abs(part.man_exp()[1]) <= 40 * limits.NUMBER_LENGTH.most for part in (ball.mid(), ball.rad()))


def _written(mantissa: int, exponent: int, digits: int, trim: bool) -> str:
    figures = str(abs(mantissa) if digits < 600 else fmpz(abs(mantissa)))
    sign = "-" if mantissa < 0 else ""
    point = exponent + digits  # figures before the decimal point
    if trim:
        figures = figures.rstrip("0").ljust(point if point <= digits else 0, "0")
    if 0 < point < len(figures):
        return f"{sign}{figures[:point]}.{figures[point:]}"
    if not -6 < point <= digits:
        return f"{sign}{figures[0]}{only_if(len(figures) > 1, '.')}{figures[1:]}e{point - 1}"
    return f"{sign}0.{'0' * -point}{figures}" if point <= 0 else sign + figures


def _round(value: Fraction, digits: int) -> Fraction:
    mantissa, exponent = _mantissa(value, digits, "nearest")
    return mantissa * Fraction(10) ** exponent


@lru_cache(maxsize=256)
def _ten_to(n: int) -> int:
    return int(10**n)


@lru_cache(maxsize=256)
def _scale(digits: int, magnitude: int) -> tuple[int, arb, int, int, int] | None:
    """The last digit's exponent; the power of 10 that brings the spare digits before the point, as a ball and
    as an integer; and the bounds on a mantissa."""
    if (places := digits + _SPARE - 1 - magnitude) < 0:
        return None
    return _SPARE - places, arb(_ten_to(places)), _ten_to(places), _ten_to(digits - 1), _ten_to(digits)


def _mantissa(value: Fraction, digits: int, direction: str) -> tuple[int, int]:
    """m and e such that m * 10^e is the rounded value, and m has exactly `digits` figures."""
    top, bottom = value.numerator, value.denominator
    exponent = (top.bit_length() - bottom.bit_length() - 1) * 30103 // 100000 - digits  # never too large
    while True:
        a, b = (top, bottom * _ten_to(exponent)) if exponent >= 0 else (top * _ten_to(-exponent), bottom)
        mantissa, rest = divmod(a, b)
        if direction == "up":
            mantissa += rest > 0
        elif direction == "nearest":
            mantissa += 2 * rest > b or (2 * rest == b and mantissa % 2 == 1)
        if abs(mantissa) < _ten_to(digits):
            return mantissa, exponent
        exponent += 1
