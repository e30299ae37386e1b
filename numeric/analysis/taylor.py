"""Taylor coefficients over a ball, at FLINT's current precision.

Coefficient k encloses f^(k)(x)/k! at every x in the ball. All are finite only if f is analytic there.
"""

from collections.abc import Mapping
from functools import lru_cache, reduce
from math import factorial
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, arb_poly, arb_series, ctx
from sympy import Expr

from certeq.core.balls import NAN, PREDICATES, join, logic, rational
from certeq.core.functions import KNOWN, KnownFunction
from certeq.core.nodes import If, Kink, branches_of
from certeq.core.sign import Point

ORDER = 8  # of a Taylor model; a high one copes with terms that nearly cancel
_ARGUMENT = sp.Dummy()


@lru_cache(maxsize=1 << 16)
def symbols(expr: sp.Basic) -> frozenset[sp.Symbol]:
    return frozenset(expr.free_symbols)


@lru_cache(maxsize=1 << 12)
def constant(expr: Expr, precision: int) -> arb:
    return Point().ball(expr, precision)


class NotAnalyticError(ArithmeticError):
    """Or not known to be."""


class Expansion:
    """Power series of expressions, given those of their symbols."""

    def __init__(self, series: Mapping[Expr, arb_series], order: int) -> None:
        self.given, self.known, self.length = series, dict(series), order + 1

    def of(self, expr: Expr) -> Any:
        if expr not in self.known:
            series = self._expand(expr)
            if not all(c.is_finite() for c in series.coeffs()):
                raise NotAnalyticError
            self.known[expr] = series
        return self.known[expr]

    def _expand(self, expr: Expr) -> Any:
        if not symbols(expr):
            return arb_series([constant(expr, ctx.prec)], prec=self.length)
        if isinstance(expr, If | Kink):
            test, then, otherwise = branches_of(expr)
            if (truth := logic(test, self._stays)) is None:
                raise NotAnalyticError
            return self.of(then if truth else otherwise)
        if hasattr(expr, "expanded"):
            return expr.expanded(self)
        if expr.is_Mul and (series := self._through_gap(expr)) is not None:
            return series
        if expr.is_Add or expr.is_Mul:
            return reduce(add if expr.is_Add else mul, map(self.of, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            base = self.of(expr.base)
            return _whole_power(base if expr.exp > 0 else _inverse(base), abs(int(expr.exp)))
        if expr.is_Pow:
            return (self.of(expr.exp) * _log(self.of(expr.base))).exp()
        if expr.func not in KNOWN or any(map(symbols, expr.args[:-1])):
            raise NotAnalyticError
        return self._call(KNOWN[expr.func], [self.of(arg) for arg in expr.args])

    def _call(self, known: KnownFunction, args: list[Any]) -> Any:
        if known.in_exponentials:
            formula = known.in_exponentials(lambda head, x: head(x), _ARGUMENT)
            return Expansion({_ARGUMENT: args[0]}, self.length - 1).of(formula)
        if known.half_line and known.trend and not args[-1][0] > 0:  # a pole shows itself, but not a cut
            raise NotAnalyticError
        return known.series(*args)

    def _through_gap(self, product: Expr) -> Any:
        """f(x)/(x - a), where f(a) = 0 and the ball holds a: its coefficients are means of the next of f."""
        (x, series), *others = self.given.items()
        if others or self.length > ORDER + 1 or not (series[1] - 1).is_zero():
            return None
        for factor in product.args:
            line = _line(factor.base, x) if factor.is_Pow and factor.exp == -1 else None
            if line and not sign_of(self.of(factor.base)[0]):
                point, ball = Point({x: line[1]}), join(series[0], rational(line[1]))
                for f in (f for f in product.args if f.is_Add and point.sign(f) == 0):
                    quotient = arb_series(_checked(f / line[0], x, ball, self.length)[1:], prec=self.length)
                    return quotient * self.of(product / f / factor)
        return None

    def _stays(self, atom: sp.Basic) -> bool | None:
        """The truth of a comparison, if it cannot turn within the ball or at its edge."""
        if not atom.free_symbols:
            return Point().holds(atom)
        if atom.func not in PREDICATES or len(atom.args) != 2:
            return None
        side = sign_of(self.of(atom.lhs - atom.rhs)[0])
        return side in atom.signs if side else None


def coefficients(expr: Expr, x: sp.Symbol, at: arb, order: int = ORDER) -> list[arb]:
    try:
        return _checked(expr, x, at, order)
    except NotAnalyticError:
        return [NAN] * (order + 1)


def _checked(expr: Expr, x: sp.Symbol, at: arb, order: int) -> list[arb]:
    series = Expansion({x: arb_series([at, 1], prec=order + 1)}, order).of(expr)
    return [series[k] for k in range(order + 1)]


@lru_cache(maxsize=1 << 12)
def _line(expr: Expr, x: sp.Symbol) -> tuple[Expr, Expr] | None:
    """Rational k and a, such that the expression is k (x - a)."""
    offset, rest = expr.as_coeff_Add(rational=True)
    slope, variable = rest.as_coeff_Mul(rational=True)
    return (slope, -offset / slope) if variable == x else None


def derivatives(expr: Expr, x: sp.Symbol, span: arb) -> list[arb]:
    """The function and its derivatives over a ball, by a Taylor model about its middle."""
    over = coefficients(expr, x, span)
    if not over[0].is_finite():
        return over
    model, offset, found = (
        arb_poly([*coefficients(expr, x, span.mid())[:-1], over[-1]]),
        span - span.mid(),
        [],
    )
    for k, direct in enumerate(over):
        centred = model(offset)
        found.append(centred if sign_of(centred) else direct * factorial(k))
        model = model.derivative()
    return found


def sign_of(ball: arb) -> int:
    """0 where the ball does not tell."""
    return int((ball > 0) - (ball < 0)) if ball.is_finite() else 0


def _inverse(series: Any) -> Any:
    if not sign_of(series[0]):
        raise NotAnalyticError
    return series.inv()


def _log(series: Any) -> Any:
    if not series[0] > 0:
        raise NotAnalyticError
    return series.log()


def _whole_power(series: Any, n: int) -> Any:
    if n == 1:
        return series
    half = _whole_power(series, n // 2)
    return half * half * series if n % 2 else half * half
