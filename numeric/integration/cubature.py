"""Rigorous integration of a bounded function over the unit square, by Gauss's rule on boxes.

On [-1, 1], the rule with n points errs by at most 64 M / (15 (r^2 - 1) r^(2n - 2)), if the function is
analytic and at most M in size within the Bernstein ellipse of parameter r (Trefethen, Approximation Theory
and Approximation Practice, Theorem 19.3). A box is halved until that holds for each variable in turn, or
until it is so small that the function's range will do.
"""

from collections.abc import Callable
from functools import lru_cache, reduce
from math import ceil
from typing import Any

import sympy as sp
from flint import acb, arb, ctx
from sympy import Expr

from certeq.core.balls import NAN, join
from certeq.core.functions import KNOWN
from certeq.core.sign import Point
from certeq.numeric.integration.quadrature import analytic_call, product_of, sum_of

U, V = sp.Symbol("_u"), sp.Symbol("_v")
Function = Callable[[Any, Any], Any]
Side = tuple[arb, arb]  # the middle and half the width, both exact

_BOXES = 40_000
_ELLIPSES = (12, 5, 3)


def over_square(body: Expr, tolerance: arb) -> arb:
    """NaN if it takes too many boxes. The tolerance is for each."""
    real, *continued = (_compiled(body, variable) for variable in (None, U, V))
    half = arb(1) / 2
    boxes: list[tuple[Side, Side]] = [((half, half), (half, half))]
    total, most = arb(0), ctx.prec // 4
    for _ in range(_BOXES):
        if not boxes:
            return total
        box = boxes.pop()
        area, balls = 4 * box[0][1] * box[1][1], [arb(*side) for side in box]
        if (rough := area * real(*balls)).is_finite() and rough.rad() <= tolerance:
            total += rough
            continue
        rules = [_points(continued[i], box, i, tolerance / area) for i in (0, 1)]
        if poor := [i for i in (0, 1) if rules[i] > most]:
            i = max(poor, key=lambda i: box[i][1])
            middle, width = box[i]
            if width < arb(2) ** (8 - ctx.prec):
                return NAN
            halves = ((middle + way * width / 2, width / 2) for way in (-1, 1))
            boxes += [(side, box[1]) if i == 0 else (box[0], side) for side in halves]
        else:
            total += _gauss(real, box, rules) + arb(0, 2 * tolerance)
    return NAN


def _points(f: Function, box: tuple[Side, Side], i: int, tolerance: arb) -> int:
    """How many points in one variable keep the error in the mean over the box below the tolerance."""
    (middle, width), other, least = box[i], arb(*box[1 - i]), 10**6
    for r in map(arb, _ELLIPSES):
        around = acb(
            arb(middle, (width * (r + 1 / r) / 2).upper()), arb(0, (width * (r - 1 / r) / 2).upper())
        )
        if (value := acb(f(*(around, other)[:: 1 - 2 * i]))).is_finite():
            excess = (32 * value.abs_upper() / (15 * (r * r - 1) * tolerance)).upper().max(1)
            if (steps := (excess.log() / (2 * r.log())).upper()) < least:
                least = min(least, ceil(float(steps)) + 2)
    return least


def _gauss(f: Function, box: tuple[Side, Side], sizes: list[int]) -> arb:
    xs, ys = (
        [(middle + width * node, width * weight) for node, weight in _rule(size, ctx.prec)]
        for (middle, width), size in zip(box, sizes, strict=True)
    )
    return sum((p * sum((q * f(x, y) for y, q in ys), arb(0)) for x, p in xs), arb(0))


@lru_cache(maxsize=512)
def _rule(size: int, precision: int) -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(size, k, weight=True) for k in range(size)]


def _compiled(node: Expr, continued: sp.Symbol | None) -> Function:
    """In real balls. What holds the one variable is continued to complex balls, where it is analytic."""
    if node in (U, V):
        return (lambda u, _: u) if node == U else (lambda _, v: v)
    if not node.free_symbols:
        constant = Point().ball(node, ctx.prec)
        return lambda *_: constant
    parts = [_compiled(arg, continued) for arg in node.args]
    if node.is_Add or node.is_Mul:
        return reduce(sum_of if node.is_Add else product_of, parts)
    if node.is_Pow and node.exp.is_Integer:
        base, n = parts[0], int(node.exp)
        return lambda u, v: _whole_power(base(u, v), n)
    if continued in node.free_symbols:
        return lambda u, v: analytic_call(node.func, [acb(part(u, v)) for part in parts], True)
    function = _real_power if node.is_Pow else KNOWN[node.func].ball if node.func in KNOWN else lambda *_: NAN
    return lambda u, v: function(*[part(u, v) for part in parts])


def _whole_power(base: Any, n: int) -> Any:
    if n < 0:
        return 1 / _whole_power(base, -n)
    half = base if n < 4 else _whole_power(base, n // 2)
    return base if n == 1 else half * half * base if n % 2 else half * half


def _real_power(base: arb, exponent: arb) -> arb:
    """The function is known to be defined, so a base under a fractional exponent is not below 0."""
    if base > 0:
        return base**exponent
    if exponent > 0 and not exponent.contains_integer() and base.is_finite() and base.upper() > 0:
        return join(arb(0), base.upper() ** exponent)
    return NAN
