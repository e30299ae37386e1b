"""Interval arithmetic with infinite ends, for a stretch that reaches a singular point or infinity.

An enclosure bounds an expression wherever that is defined, on an open interval of x. It also carries what the
expression's form shows: a strict sign, and a strict trend in x.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core.balls import rational
from certeq.core.functions import KNOWN, KnownFunction
from certeq.numeric.analysis.taylor import constant, symbols

INFINITY = arb.pos_inf()
Trend = int | None  # 1 rises, -1 falls, 0 is constant


class Enclosure(NamedTuple):
    low: arb  # both ends are exact
    high: arb
    sign: int = 0  # 0 if not known
    trend: Trend = None

    def __neg__(self) -> "Enclosure":
        return Enclosure(-self.high, -self.low, -self.sign, self.trend and -self.trend)


class Enclosures:
    """Each symbol lies strictly between its two ends. `known` gives the strict sign of a term, or 0."""

    def __init__(
        self, x: sp.Symbol, ranges: Mapping[Expr, tuple[Any, Any]], known: Callable[[Expr], int] = lambda _: 0
    ) -> None:
        self.x, self.known = x, known
        self.found = {
            symbol: _enclosure([_ball(low)], [_ball(high)], (low >= 0) - (high <= 0), int(symbol == x))
            for symbol, (low, high) in ranges.items()
        }

    def of(self, expr: Expr) -> Enclosure:
        if expr not in self.found:
            enclosure = self._evaluate(expr)
            self.found[expr] = (
                enclosure if self.x in symbols(expr) else self._signed(expr, enclosure._replace(trend=0))
            )
        return self.found[expr]

    def _signed(self, expr: Expr, enclosure: Enclosure | None = None) -> Enclosure:
        low, high, sign, trend = enclosure or self.of(expr)
        return _enclosure([low], [high], sign or self.known(expr), trend)

    def _evaluate(self, expr: Expr) -> Enclosure:
        if not symbols(expr):
            return _enclosure([ball := constant(expr, ctx.prec)], [ball])
        if expr.is_Add:
            return reduce(_plus, map(self.of, expr.args))
        if expr.is_Mul:
            a = reduce(_times, map(self.of, expr.args))
            if a.trend or not (parts := _mobius(expr, self.x)):
                return a
            b = _plus(self.of(parts[0]), _times(*map(self.of, parts[1:])))
            return _enclosure([max(a.low, b.low)], [min(a.high, b.high)], a.sign or b.sign, b.trend)
        if expr.is_Pow and expr.exp.is_Integer:
            return _whole_power(self._signed(expr.base), int(expr.exp))
        if expr.is_Pow:
            return _exp(_times(self.of(expr.exp), _log(self._signed(expr.base))))
        if (known := KNOWN.get(expr.func)) and not any(map(symbols, expr.args[:-1])):
            argument = (self._signed if known.half_line else self.of)(expr.args[-1])
            if expr.func in _SHARPER:
                return _SHARPER[expr.func](argument)
            if known.trend:
                return _monotone(known, [constant(arg, ctx.prec) for arg in expr.args[:-1]], argument)
        return Enclosure(-INFINITY, INFINITY)


@lru_cache(maxsize=1 << 12)
def _mobius(product: Expr, x: sp.Symbol) -> tuple[Expr, Expr, Expr] | None:
    """(k, r, 1/(ct + d)) such that (at + b)/(ct + d) = k + r/(ct + d), in which t occurs but once."""

    def affine(term: Expr) -> tuple[Expr, Expr, Expr]:
        offset, rest = term.as_independent(x, as_Add=True)
        return (*rest.as_independent(x, as_Add=False), offset)

    scale, rest = product.as_independent(x, as_Add=False)
    for above, below in (rest.args, rest.args[::-1]) if rest.is_Mul and len(rest.args) == 2 else ():
        if below.is_Pow and below.exp == -1:
            (a, t, b), (c, s, d) = affine(above), affine(below.base)
            if t == s and c.is_Rational:
                return scale * a / c, scale * (b - a * d / c), below
    return None


def _ball(end: Any) -> arb:
    return arb(end) if isinstance(end, float) else rational(end)


def _enclosure(lows: list[arb], highs: list[arb], sign: int = 0, trend: Trend = None) -> Enclosure:
    low, high = min(_end(ball, -1) for ball in lows), max(_end(ball, 1) for ball in highs)
    sign = sign or (int(low >= 0) - int(high <= 0) if trend else int(low > 0) - int(high < 0))
    return Enclosure(
        max(low, arb(0)) if sign > 0 else low, min(high, arb(0)) if sign < 0 else high, sign, trend
    )


def _end(ball: arb, side: int) -> arb:
    if ball.is_finite():
        return ball.upper() if side > 0 else ball.lower()
    return INFINITY if side > 0 else -INFINITY


def _together(a: Trend, b: Trend) -> Trend:
    return None if a is None or b is None or a * b < 0 else a or b


def _plus(a: Enclosure, b: Enclosure) -> Enclosure:
    sign = a.sign if a.sign == b.sign else 0
    return _enclosure([a.low + b.low], [a.high + b.high], sign, _together(a.trend, b.trend))


def _times(a: Enclosure, b: Enclosure) -> Enclosure:
    def corner(s: arb, t: arb) -> tuple[arb, arb]:
        if s.is_finite() and t.is_finite():
            return s * t, s * t
        side = (int(s > 0) - int(s < 0)) * (int(t > 0) - int(t < 0))  # an infinite end is never reached
        return (arb(0) if side >= 0 else -INFINITY), (arb(0) if side <= 0 else INFINITY)

    lows, highs = zip(*(corner(s, t) for s in a[:2] for t in b[:2]), strict=True)
    if a.sign and b.sign:  # the corner nearest to 0 bounds the size, whatever the others are
        near = corner(a.low if a.sign > 0 else a.high, b.low if b.sign > 0 else b.high)
        lows, highs = (near[:1], highs) if a.sign == b.sign else (lows, near[1:])
    trends = (f.trend and (f.trend * g.sign or None) for f, g in ((a, b), (b, a)))
    return _enclosure(list(lows), list(highs), a.sign * b.sign, _together(*trends))


def _whole_power(a: Enclosure, n: int) -> Enclosure:
    if a.sign < 0:
        return -_whole_power(-a, n) if n % 2 else _whole_power(-a, n)
    if a.sign > 0:
        return _exp(_times(Enclosure(arb(n), arb(n), 1 if n > 0 else -1, 0), _log(a)))
    if n < 0:
        return Enclosure(-INFINITY, INFINITY)
    reach = _whole_power(Enclosure(arb(0), max(-a.low, a.high, arb(2) ** -1024), 1), n).high
    return Enclosure(-reach, reach, 0, a.trend) if n % 2 else Enclosure(arb(0), reach)


def _rising(a: Enclosure, function: Callable[[arb], arb], least: arb, most: arb, sign: int) -> Enclosure:
    low, high = (
        function(a.low) if a.low.is_finite() else least,
        function(a.high) if a.high.is_finite() else most,
    )
    return _enclosure([low], [high], sign, a.trend)


def _exp(a: Enclosure) -> Enclosure:
    far = arb(2) ** 40  # beyond it Arb gives up; a nearer end only widens the enclosure
    return _rising(a._replace(low=min(a.low, far), high=max(a.high, -far)), arb.exp, arb(0), INFINITY, 1)


def _log(a: Enclosure) -> Enclosure:
    return _rising(a, arb.log, -INFINITY, INFINITY, 0) if a.sign > 0 else Enclosure(-INFINITY, INFINITY)


def _monotone(known: KnownFunction, parameters: list[arb], a: Enclosure) -> Enclosure:
    start, end = map(arb, known.bounds[:: known.trend])
    first = known.ball(*parameters, a.low) if a.low.is_finite() else start
    last = known.ball(*parameters, a.high) if a.high.is_finite() else end
    low, high = (first, last)[:: known.trend]
    sign = a.sign if known.zero == 0 else int(known.is_positive)
    return _enclosure([low], [high], sign, a.trend and a.trend * known.trend)


def _gamma(a: Enclosure) -> Enclosure:
    """It is convex on the positive reals, where its least value is 0.8856…, at 1.4616…."""
    if not a.low > 0:
        return Enclosure(-INFINITY, INFINITY)
    if a.low > 1.5:
        return _rising(a._replace(low=min(a.low, arb(2) ** 30)), arb.gamma, arb(0), INFINITY, 1)
    return _enclosure([arb(0.875)], [a.low.gamma(), a.high.gamma()], 1)


_SHARPER: dict[type, Callable[[Enclosure], Enclosure]] = {sp.exp: _exp, sp.log: _log, sp.gamma: _gamma}
