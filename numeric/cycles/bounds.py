"""Floating-point code that carries a forward bound on its own error.

A term is code for a value v and a size s, with a number of roundings k, such that

    |v - exact value| <= k u s   and   |v| <= s,   where u = 2^-53,

wherever the exact value is defined. This is the semi-static filter of Burnikel, Funke and Seel (2001),
"Exact geometric computation using cascading", with rules for the elementary functions. A factor of 2 in
`error` covers the terms of higher order, and the rounding of the sizes themselves.

Where nothing cancels and the data rule out overflow and underflow, s is |v| and costs nothing. Elsewhere
TINY stands for underflow, and whatever voids the bound makes s infinite or NaN, which fails every test.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import inf, lcm
from typing import NamedTuple

UNIT = 2.0**-53
TINY = 2.0**-960
LARGE = 2.0**900  # magnitudes between its inverse and itself are far from overflow and underflow
LIBRARY = 64  # roundings allowed to one call of exp, log, pow, tanh or erf
ANY_SIGN = frozenset({-1, 0, 1})
_STEADY = 2.0**-12  # the largest relative error that a first-order bound is applied to
_MOST_ROUNDINGS = 2.0**36
_LARGEST_LOG = 745  # of a finite, nonzero double


@dataclass(frozen=True)
class BoundedValue:
    value: str
    size: str
    roundings: float
    signs: frozenset[int] = ANY_SIGN  # that the exact value may have
    extent: tuple[float, float] | None = None  # if s is |v|: the least and greatest magnitude, 0 aside
    denominator: int | None = None  # the exact value is a multiple of its inverse
    quotient: "tuple[BoundedValue, BoundedValue] | None" = (
        None  # that it equals, by a divisor that cannot cancel
    )

    @property
    def numerator(self) -> "BoundedValue":
        """A term of the same sign, that may save a division."""
        return self.quotient[0] if self.quotient and -1 not in self.quotient[1].signs else self


class Test(NamedTuple):
    """Code for when a condition is known to hold, and known to fail."""

    yes: str
    no: str


UNKNOWN = BoundedValue("nan", "nan", 0)
ONE = BoundedValue("1.0", "1.0", 0, frozenset({1}), (1, 1), 1)
TRUE, FALSE, OPEN = Test("True", "False"), Test("False", "True"), Test("False", "False")


class Code:
    """Straight-line code, with each expression computed once."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}

    def let(self, expression: str) -> str:
        if expression.isidentifier():
            return expression
        return self.names.setdefault(expression, f"v{len(self.names)}")

    def lines(self, result: str) -> list[str]:
        """Those that the result needs."""
        lines, needed = [f"return {result}"], set(re.findall(r"\w+", result))
        for expression, name in reversed(self.names.items()):
            if name in needed:
                lines.append(f"{name} = {expression}")
                needed.update(re.findall(r"\w+", expression))
        return lines[::-1]

    def term(
        self,
        value: str,
        size: Callable[[str], str],
        roundings: float,
        signs: Iterable[int],
        extent: tuple[float, float] | None = None,
        denominator: int | None = None,
    ) -> BoundedValue:
        """`size` gives its code from the value's name. It is not used if the extent is a safe one."""
        if roundings > _MOST_ROUNDINGS:
            return UNKNOWN
        value, signs = self.let(value), frozenset(signs)
        extent = extent if extent and extent[0] > 1 / LARGE and extent[1] < LARGE else None
        bound = size(value) if extent is None else f"abs({value})" if -1 in signs else value
        denominator = denominator if denominator and denominator < 1 / UNIT else None
        return BoundedValue(value, self.let(bound), roundings, signs, extent, denominator)

    def sum(self, terms: list[BoundedValue]) -> BoundedValue:
        """Terms of one sign are added first, since they do not cancel."""
        groups: dict[frozenset[int], list[BoundedValue]] = {}
        for term in terms:
            groups.setdefault(term.signs - {0}, []).append(term)
        return reduce(self.add, (reduce(self.add, group) for group in groups.values()))

    def add(self, a: BoundedValue, b: BoundedValue) -> BoundedValue:
        if a.quotient and b.quotient:  # a division costs as much as ten products
            (top, bottom), (other_top, other_bottom) = a.quotient, b.quotient
            parts = (
                self.times(top, other_bottom),
                self.times(other_top, bottom),
                self.times(bottom, other_bottom),
            )
            if all(part.extent for part in parts):
                return self.times(self.add(*parts[:2]), self.whole_power(parts[2], -1))
        cancels = {-1, 1} <= a.signs | b.signs
        signs = ANY_SIGN if cancels else {x or y for x, y in product(a.signs, b.signs)}
        extent = (
            (min(a.extent[0], b.extent[0]), a.extent[1] + b.extent[1])
            if a.extent and b.extent and not cancels
            else None
        )
        size, roundings = f"{a.size} + {b.size}", max(a.roundings, b.roundings) + 1
        return self.term(f"{a.value} + {b.value}", lambda _: size, roundings, signs, extent, _common(a, b))

    def times(self, a: BoundedValue, b: BoundedValue) -> BoundedValue:
        term = self.term(
            f"{a.value} * {b.value}",
            lambda _: f"{a.size} * {b.size} + {TINY}",
            a.roundings + b.roundings + 1,
            (x * y for x, y in product(a.signs, b.signs)),
            (a.extent[0] * b.extent[0], a.extent[1] * b.extent[1]) if a.extent and b.extent else None,
            a.denominator and b.denominator and a.denominator * b.denominator,
        )
        for fraction, factor in ((a, b), (b, a)):
            if fraction.quotient and not factor.quotient:
                top, bottom = fraction.quotient
                return replace(term, quotient=(factor if top is ONE else self.times(top, factor), bottom))
        return term

    def whole_power(self, a: BoundedValue, n: int) -> BoundedValue:
        if n < 0:
            a = self.whole_power(a, -n)
            extent = a.extent and (1 / a.extent[1], 1 / a.extent[0])
            term = self._smooth(f"1.0 / {a.value}", a, 2 * a.roundings + 1, a.signs - {0} or ANY_SIGN, extent)
            return replace(term, quotient=(ONE, replace(a, quotient=None))) if term.extent else term
        if n == 1:
            return a
        root = self.whole_power(a, n // 2)
        square = replace(self.times(root, root), signs=frozenset(map(abs, root.signs)))
        return self.times(square, a) if n % 2 else square

    def power(self, a: BoundedValue, exponent: float) -> BoundedValue:
        """For an exponent that is not whole, and that is itself rounded."""
        if exponent == 0.5:
            value, roundings = f"sqrt({a.value})", a.roundings + 1
        else:
            value = f"power({a.value}, {exponent!r})"
            roundings = 2 * abs(exponent) * (a.roundings + _LARGEST_LOG) + LIBRARY
        try:
            ends = a.extent and sorted(end**exponent for end in a.extent)
        except OverflowError:
            ends = None
        signs = {1} | (a.signs & {0} if exponent > 0 else set())
        return self._smooth(value, a, roundings, signs, (ends[0], ends[1]) if ends else None)

    def exp(self, a: BoundedValue, form: str = "exp({})") -> BoundedValue:
        """Or another positive function whose logarithm has a slope of at most 1."""
        roundings = 2 * a.roundings + LIBRARY + 2
        growth = self._steady(f"1.0 + {a.size}", roundings)
        return self.term(form.format(a.value), lambda v: f"({v} + {TINY}) * {growth}", roundings, {1})

    def log(self, a: BoundedValue) -> BoundedValue:
        roundings = 2 * a.roundings + LIBRARY
        condition = self._condition(a, roundings)
        return self.term(f"log({a.value})", lambda v: f"abs({v}) + {condition}", roundings, ANY_SIGN)

    def sigmoid(self, name: str, a: BoundedValue) -> BoundedValue:
        """tanh or erf: odd, with a slope below 2."""
        return self.term(
            f"{name}({a.value})", lambda _: f"2.0 * {a.size} + {TINY}", a.roundings + LIBRARY, a.signs
        )

    def absolute(self, a: BoundedValue) -> BoundedValue:
        return replace(
            a, value=self.let(f"abs({a.value})"), signs=frozenset(map(abs, a.signs)), quotient=None
        )

    def extreme(self, order: str, a: BoundedValue, b: BoundedValue) -> BoundedValue:
        """The minimum for "<", and the maximum for ">"."""
        value, roundings = (
            f"where({a.value} {order} {b.value}, {a.value}, {b.value})",
            max(a.roundings, b.roundings),
        )
        pick = min if order == "<" else max
        signs = (pick(x, y) for x, y in product(a.signs, b.signs))
        return self.term(value, lambda _: f"{a.size} + {b.size}", roundings, signs, None, _common(a, b))

    def choice(self, test: Test, a: BoundedValue, b: BoundedValue) -> BoundedValue:
        if test in (TRUE, FALSE):
            return a if test == TRUE else b
        return self.term(
            f"where({test.yes}, {a.value}, {b.value})",
            lambda _: f"where({test.yes}, {a.size}, where({test.no}, {b.size}, inf))",
            max(a.roundings, b.roundings),
            a.signs | b.signs,
            denominator=_common(a, b),
        )

    def error(self, a: BoundedValue) -> str:
        return self.let(f"{2 * max(a.roundings, 1) * UNIT!r} * {a.size}")

    def has_sign(self, a: BoundedValue, signs: frozenset[int]) -> Test:
        return Test(self._among(a, signs), self._among(a, ANY_SIGN - signs))

    def all(self, parts: Iterable[str]) -> str:
        return self._joined(parts, "&", "True", "False")

    def any(self, parts: Iterable[str]) -> str:
        return self._joined(parts, "|", "False", "True")

    def _joined(self, parts: Iterable[str], sign: str, neutral: str, absorbing: str) -> str:
        kept = [part for part in dict.fromkeys(parts) if part != neutral] or [neutral]
        return absorbing if absorbing in kept else reduce(lambda a, b: self.let(f"{a} {sign} {b}"), kept)

    def _among(self, a: BoundedValue, signs: frozenset[int]) -> str:
        if a.signs <= signs:
            return "True"
        if a.extent:
            tests = {1: f"{a.value} > 0.0", -1: f"{a.value} < 0.0", 0: f"{a.value} == 0.0"}
        else:
            error = self.error(a)
            # Nothing but 0 is both a multiple of 1/d and smaller than 1/d.
            zero = (
                f"abs({a.value}) + {error} <= {0.5 / a.denominator!r}"
                if a.denominator
                else f"{a.size} == 0.0"
            )
            tests = {1: f"{a.value} > {error}", -1: f"{a.value} < -{error}", 0: zero}
        return self.any(self.let(tests[sign]) for sign in sorted(signs & a.signs))

    def _smooth(
        self,
        value: str,
        a: BoundedValue,
        roundings: float,
        signs: Iterable[int],
        extent: tuple[float, float] | None,
    ) -> BoundedValue:
        """A power of `a`, which scales its relative error."""
        condition = self._condition(a, roundings)
        return self.term(value, lambda v: f"(abs({v}) + {TINY}) * {condition}", roundings, signs, extent)

    def _condition(self, a: BoundedValue, roundings: float) -> str:
        """By how much cancellation has magnified the relative error."""
        return "1.0" if a.extent else self._steady(f"{a.size} / abs({a.value})", roundings)

    def _steady(self, factor: str, roundings: float) -> str:
        factor = self.let(factor)
        return self.let(f"where({factor} < {_STEADY / (roundings * UNIT)!r}, {factor}, {inf})")


def _common(a: BoundedValue, b: BoundedValue) -> int | None:
    return a.denominator and b.denominator and lcm(a.denominator, b.denominator)
