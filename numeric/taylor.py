"""Taylor coefficients over a ball, at FLINT's current precision.

Coefficient k encloses f^(k)(x)/k! at every x in the ball. All are finite only if f is analytic there.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from math import comb, factorial
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, arb_poly, arb_series, ctx
from sympy import Expr

from certeq.core.balls import NAN, PREDICATES, logic
from certeq.core.nodes import If, Kink
from certeq.core.sign import Point

ORDER = 8  # of a Taylor model; a high one copes with terms that nearly cancel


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
        if not expr.free_symbols:
            return arb_series([Point().ball(expr, ctx.prec)], prec=self.length)
        if isinstance(expr, If | Kink):
            test, then, otherwise = expr.args if isinstance(expr, If) else expr.branches(*expr.args)
            if (truth := logic(test, self._stays)) is None:
                raise NotAnalyticError
            return self.of(then if truth else otherwise)
        if expr.func in IMPLICIT:
            return IMPLICIT[expr.func](expr, self)
        if expr.is_Add or expr.is_Mul:
            return reduce(add if expr.is_Add else mul, map(self.of, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            base = self.of(expr.base)
            return _whole_power(base if expr.exp > 0 else _inverse(base), abs(int(expr.exp)))
        if expr.is_Pow:
            return (self.of(expr.exp) * _log(self.of(expr.base))).exp()
        if isinstance(expr, sp.besselk) and not expr.args[0].free_symbols:
            return _besselk(self.of(expr.args[0])[0], self.of(expr.args[1]))
        if expr.func not in _FUNCTIONS:
            raise NotAnalyticError
        return _FUNCTIONS[expr.func](self.of(expr.args[0]))

    def _stays(self, atom: Any) -> bool | None:
        """The truth of a comparison, if it cannot turn within the ball or at its edge."""
        if not atom.free_symbols:
            return Point().holds(atom)
        if atom.func not in PREDICATES or len(atom.args) != 2:
            return None
        side = sign_of(self.of(atom.lhs - atom.rhs)[0])
        return side in atom.signs if side else None


def coefficients(expr: Expr, x: sp.Symbol, at: arb, order: int = ORDER) -> list[arb]:
    try:
        series = Expansion({x: arb_series([at, 1], prec=order + 1)}, order).of(expr)
    except NotAnalyticError:
        return [NAN] * (order + 1)
    return [series[k] for k in range(order + 1)]


def derivatives(expr: Expr, x: sp.Symbol, span: arb) -> list[arb]:
    """The function and its derivatives over a ball, by a Taylor model about its middle."""
    over = coefficients(expr, x, span)
    if not over[0].is_finite():
        return over
    model, offset, found = arb_poly([*coefficients(expr, x, span.mid())[:-1], over[-1]]), span - span.mid(), []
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


def _besselk(order: arb, series: Any) -> Any:
    """From K' = -(K_(n-1) + K_(n+1))/2."""
    if not series[0] > 0:
        raise NotAnalyticError
    step, total = arb_series([0, *series.coeffs()[1:]], prec=series.prec), 0 * series
    for k in reversed(range(series.prec)):
        terms = (comb(k, j) * series[0].bessel_k(order - k + 2 * j) for j in range(k + 1))
        total = total * step + sum(terms) / ((-2) ** k * factorial(k))
    return total


_FUNCTIONS: dict[type, Callable[[Any], Any]] = {
    sp.exp: lambda s: s.exp(),
    sp.log: _log,
    sp.tanh: lambda s: 1 - 2 * _inverse((2 * s).exp() + 1),
    sp.erf: lambda s: s.erf(),
    sp.gamma: lambda s: s.gamma(),
}
IMPLICIT: dict[type, Callable[[Any, Expansion], Any]] = {}
