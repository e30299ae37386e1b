"""Interval arithmetic with infinite ends, for a stretch that reaches a singular point or infinity.

A span encloses an expression wherever that is defined. Its `sign`, if not 0, is strict throughout.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core.balls import rational
from certeq.core.sign import Point

INFINITY = arb.pos_inf()


class Span(NamedTuple):
    low: arb  # both ends are exact
    high: arb
    sign: int = 0


EVERYTHING = Span(-INFINITY, INFINITY)


def over(expr: Expr, x: sp.Symbol, low: Any, high: Any, known: Callable[[Expr], int]) -> Span:
    """For x strictly between two ends. `known` gives the strict sign of a term there, or 0."""
    start, stop = (arb(end) if isinstance(end, float) else rational(end) for end in (low, high))
    spans = {x: _span([start], [stop], (low >= 0) - (high <= 0) or known(x))}

    def visit(node: Expr) -> Span:
        if node not in spans:
            low, high, sign = evaluate(node)
            spans[node] = _span([low], [high], sign or known(node))
        return spans[node]

    def evaluate(node: Expr) -> Span:
        if not node.free_symbols:
            return _span([ball := Point().ball(node, ctx.prec)], [ball])
        if node.is_Add or node.is_Mul:
            return reduce(_plus if node.is_Add else _times, map(visit, node.args))
        if node.is_Pow and node.exp.is_Integer:
            return _whole_power(visit(node.base), int(node.exp))
        if node.is_Pow:
            return _exp(_times(visit(node.exp), _log(visit(node.base))))
        return _FUNCTIONS[node.func](visit(node.args[0])) if node.func in _FUNCTIONS else EVERYTHING

    return visit(expr)


def _span(lows: list[arb], highs: list[arb], sign: int = 0) -> Span:
    low = min(_end(ball, -1) for ball in lows)
    high = max(_end(ball, 1) for ball in highs)
    sign = sign or int(low > 0) - int(high < 0)
    return Span(max(low, arb(0)) if sign > 0 else low, min(high, arb(0)) if sign < 0 else high, sign)


def _end(ball: arb, side: int) -> arb:
    if ball.is_finite():
        return ball.upper() if side > 0 else ball.lower()
    return ball if ball in (INFINITY, -INFINITY) else INFINITY if side > 0 else -INFINITY


def _plus(a: Span, b: Span) -> Span:
    return _span([a.low + b.low], [a.high + b.high], a.sign if a.sign == b.sign else 0)


def _times(a: Span, b: Span) -> Span:
    corners = [arb(0) if s.is_zero() or t.is_zero() else s * t for s in a[:2] for t in b[:2]]
    return _span(corners, corners, a.sign * b.sign)


def _whole_power(a: Span, n: int) -> Span:
    if a.sign < 0:
        size = _whole_power(Span(-a.high, -a.low, 1), n)
        return Span(-size.high, -size.low, -1) if n % 2 else size
    if a.sign > 0:
        return _exp(_times(Span(arb(n), arb(n)), _log(a)))
    if n < 0:
        return EVERYTHING
    reach = _whole_power(Span(arb(0), max(-a.low, a.high), 1), n).high
    return Span(-reach if n % 2 else arb(0), reach)


def _rising(a: Span, function: Callable[[arb], arb], least: arb, most: arb, sign: int) -> Span:
    low, high = (least if end == -INFINITY else most if end == INFINITY else function(end) for end in a[:2])
    return _span([low], [high], sign)


def _exp(a: Span) -> Span:
    return _rising(a, arb.exp, arb(0), INFINITY, 1)


def _log(a: Span) -> Span:
    if a.sign <= 0:
        return EVERYTHING
    return _rising(Span(a.low if a.low > 0 else -INFINITY, a.high), arb.log, -INFINITY, INFINITY, 0)


_FUNCTIONS: dict[type, Callable[[Span], Span]] = {
    sp.exp: _exp,
    sp.log: _log,
    sp.tanh: lambda a: _rising(a, arb.tanh, arb(-1), arb(1), a.sign),
    sp.erf: lambda a: _rising(a, arb.erf, arb(-1), arb(1), a.sign),
}
