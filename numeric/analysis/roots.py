"""A real number known as the one sign change of a continuous function within a bracket.

The bracket narrows by interval Newton steps where the function is smooth, and by bisection elsewhere.
"""

from contextlib import suppress
from fractions import Fraction
from math import floor, inf
from typing import Any, Self

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core import limits
from certeq.core.balls import ends, join, rational
from certeq.core.errors import UndecidedError
from certeq.core.sign import Point
from certeq.numeric.analysis.taylor import coefficients, sign_of
from certeq.numeric.number import DIGITS, Number, bits, boundary, certify, enclosed


def simplest(low: Fraction | None, high: Fraction | None) -> Fraction:
    """The fraction with the least denominator strictly between the two. None is an infinite end."""
    if high is not None and high <= 0:
        return -simplest(-high, None if low is None else -low)
    if low is None or low < 0:
        return Fraction(0)
    top, bottom, last_top, last_bottom = 1, 0, 0, 1  # two convergents of the continued fraction
    while high is not None and (whole := floor(low)) + 1 >= high:
        top, bottom, last_top, last_bottom = whole * top + last_top, whole * bottom + last_bottom, top, bottom
        low, high = 1 / (high - whole), 1 / (low - whole) if low > whole else None
    whole = floor(low) + 1
    return Fraction(whole * top + last_top, whole * bottom + last_bottom)


def between(low: Any, high: Any) -> Fraction:
    """A simple fraction well inside an interval, whose ends may be infinite or of very different sizes."""
    if low < 0 < high:
        return Fraction(0)
    if high <= 0:
        return -between(-high, -low)
    if high == inf:
        return Fraction(max(floor(low), 1) ** 2 * 2 if low >= 1 else 1)
    if low == 0:
        return min(Fraction(1), Fraction(2) ** (2 * _magnitude(high) - 3))
    if high > 64 * low:
        return Fraction(2) ** ((_magnitude(low) + _magnitude(high)) // 2)
    return simplest(low + (high - low) / 3, high - (high - low) / 3)


class Root:
    """In [low, high]. The two are equal for a rational number, and for an infinite end."""

    def __init__(self, expr: Expr, x: sp.Symbol, low: Any, high: Any, exact: Expr | None = None) -> None:
        """`expr` must be continuous on the bracket, and change sign there just once."""
        self.expr, self.x, self.low, self.high, self.exact = expr, x, low, high, exact
        self._guard, self._before = 64, 0  # spare bits of precision; the sign to the left of the root

    @classmethod
    def at(cls, value: Any) -> Self:
        """A known number."""
        value, x = sp.Rational(value) if isinstance(value, Fraction) else sp.S(value), sp.Dummy()
        if value.is_Rational or value in (sp.oo, -sp.oo):
            end = Fraction(value.p, value.q) if value.is_Rational else float(value)
            return cls(x - value, x, end, end, value)
        number = certify(value, 20)
        return cls(x - value, x, number.lower, number.upper, number.form)

    @property
    def finite(self) -> bool:
        return isinstance(self.low, Fraction)

    @property
    def accuracy(self) -> float:
        """In bits, relative to its size."""
        if self.low == self.high:
            return inf
        return 0 if self.low <= 0 <= self.high else _magnitude(self.low) - _magnitude(self.high - self.low)

    def ball(self) -> arb:
        return join(rational(self.low), rational(self.high))

    def narrow(self, accuracy: float) -> None:
        while self.accuracy < accuracy:
            if self._guard > limits.PRECISION or self.low > self.high:  # the second: it held no root
                raise UndecidedError("could not close in on a root")
            if not self._newton(int(min(2 * max(self.accuracy, 0), accuracy + 8)) + self._guard):
                self.cut(between(self.low, self.high))

    def cut(self, at: Fraction) -> None:
        """Keep the side of this point that holds the root."""
        if not self._before:
            self._before = self._sign(self.low)
            if not self._before:
                at = self.low
        if (side := self._sign(at)) == 0:
            self.low, self.high, self.exact = at, at, sp.Rational(at)
        else:
            self.low, self.high = (at, self.high) if side == self._before else (self.low, at)

    def recognise(self) -> None:
        """See whether it is a simple fraction."""
        self.narrow(100)
        if self.low < self.high and (guess := simplest(self.low, self.high)).denominator < 10**12:
            with suppress(UndecidedError):  # it may be that fraction, in a form that does not show it
                self.cut(guess)

    def number(self, digits: int = DIGITS) -> Number:
        self.recognise()
        accuracy = bits(digits)
        while self.exact is None:
            self.narrow(accuracy)
            if self.exact is None and (number := enclosed(self.low, self.high, digits)):
                return number
            if self.low <= (edge := boundary(self.low, self.high, digits)) <= self.high:
                self.cut(edge)
            accuracy *= 2
        return certify(self.exact, digits)

    def _sign(self, at: Fraction) -> int:
        if (side := sign_at(self.expr, self.x, sp.Rational(at))) is None:
            raise UndecidedError("could not close in on a root")
        return side

    def _newton(self, precision: int) -> bool:
        """Whether a step at least halved the bracket."""
        with ctx.workprec(precision):
            middle = (span := self.ball()).mid()
            if not sign_of(slope := coefficients(self.expr, self.x, span, 1)[1]):
                return False
            value = coefficients(self.expr, self.x, middle, 0)[0]
            if not (value / slope).rad() < span.rad() * 2**64:
                return False
            low, high = ends(middle - value / slope)
        low, high = max(low, self.low), min(high, self.high)
        if 2 * (high - low) > self.high - self.low:
            self._guard *= 1 if sign_of(value) else 2
            return False
        self.low, self.high = low, high
        if low == high:
            self.exact = sp.Rational(low)
        return True


def sign_at(expr: Expr, x: sp.Symbol, value: Expr) -> int | None:
    return Point({x: value}).sign(expr)


def _magnitude(number: Fraction) -> int:
    """Within 1 of the binary logarithm of its size."""
    return number.numerator.bit_length() - number.denominator.bit_length()
