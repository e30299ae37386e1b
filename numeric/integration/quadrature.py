"""Rigorous integration of a function that is analytic between two ends, at which it may be singular.

Each half of the range is mapped onto s >= 1, with the end at infinity. Arb integrates in log s up to a cut,
and the function's growth bounds the rest, or shows that the integral diverges.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy as sp
from flint import acb, arb, ctx
from sympy import Expr

from certeq.core.balls import NAN
from certeq.core.functions import KNOWN, SHORTFALLS
from certeq.core.sign import Point
from certeq.numeric.integration.tails import Tail, sigmoid_line
from certeq.symbolic.terms.algebra import substitute

Integrand = Callable[[acb, bool], acb]  # with the flag set, it must not be finite unless analytic on the ball

_S = sp.Symbol("_s")
_CUTS = [round(3 * 1.4**k) for k in range(42)]  # values of log s
_SMALLEST = -1000  # bits: an integral this small is computed only to an absolute error


class Half:
    """The integral of `body` over the range between a point where it is analytic and an end."""

    def __init__(self, body: Expr, t: sp.Symbol, middle: Expr, end: Expr, rightwards: bool) -> None:
        self.body, self.t, self.constants, self.side = body, t, Point(), 1 if rightwards else -1
        self.middle, self.end = middle, end
        infinite = end in (sp.oo, -sp.oo)
        place = middle + self.side * (_S - 1) if infinite else end + (middle - end) / _S
        self.mapped = substitute(body, {t: place}) * (1 if infinite else self.side * (end - middle) / _S**2)

    def converges(self) -> bool | None:
        with ctx.workprec(128):
            if self._regular():
                return True
            for cut in _CUTS[::3]:
                if (tail := self._tail(cut)).diverges() or tail.bound().is_finite():
                    return not tail.diverges()
        return None

    def enclose(self) -> arb:
        if self._regular():
            start, stop = (self.constants.ball(point, ctx.prec) for point in (self.middle, self.end))
            f = self._integrand(self.body, self.t)
            samples = [start + (stop - start) * k / 8 for k in range(9)]
            return self.side * _integral(f, start, stop, _tolerance(f, samples) * abs(stop - start).upper())
        g = self._integrand(self.mapped * _S, _S)

        def in_logs(z: acb, analytic: bool) -> acb:
            return g(z.exp(), analytic)

        tolerance = _tolerance(in_logs, [arb(2) ** (k - 4) for k in range(10)])
        for cut in _CUTS:
            if (rest := self._tail(cut).bound()) < tolerance:
                return _integral(in_logs, arb(0), arb(cut), tolerance) + arb(0, rest)
        return NAN

    def _regular(self) -> bool:
        """Whether the body is analytic at the end too."""
        end = acb(self.constants.ball(self.end, ctx.prec))
        return bool(end.is_finite() and self._integrand(self.body, self.t)(end, True).is_finite())

    def _tail(self, cut: int) -> Tail:
        return Tail(self.mapped, _S, cut, self.constants)

    def _integrand(self, node: Expr, x: sp.Symbol) -> Integrand:
        if node == x:
            return lambda z, _: z
        if not node.free_symbols:
            constant = acb(self.constants.ball(node, ctx.prec))
            return lambda *_: constant
        if node.is_Pow and node.exp == -1 and isinstance(node.base - 1, sp.exp):
            exponent = self._integrand((node.base - 1).exp, x)
            return lambda z, analytic: _logistic(exponent(z, analytic))
        if node.is_Add and isinstance(1 - node, sp.exp):  # which would lose its digits near 0
            exponent = self._integrand((1 - node).exp, x)
            return lambda z, analytic: -exponent(z, analytic).expm1()
        if line := sigmoid_line(node):
            return self._with_sigmoid(*line, x)
        parts = [self._integrand(arg, x) for arg in node.args]
        if node.is_Add or node.is_Mul:
            return reduce(sum_of if node.is_Add else product_of, parts)
        if isinstance(node, sp.log) and node.args[0].is_Add:
            excess = self._integrand(node.args[0] - 1, x)
            return lambda z, analytic: _log(parts[0](z, analytic), excess(z, analytic), analytic)
        return lambda z, analytic: analytic_call(node.func, [part(z, analytic) for part in parts], analytic)

    def _with_sigmoid(self, offset: Expr, slope: Expr, call: Expr, x: sp.Symbol) -> Integrand:
        """offset + slope f(y), by way of the shortfall, which keeps its digits where f is near 1 or -1."""
        argument, scale = self._integrand(call.args[0], x), self.constants.ball(slope, ctx.prec)
        limits = {side: self.constants.ball(offset + side * slope, ctx.prec) for side in (1, -1)}

        def value(z: acb, analytic: bool) -> acb:
            y = argument(z, analytic)
            side = 1 if y.real.mid() > 0 else -1
            return limits[side] - side * scale * SHORTFALLS[call.func].ball(side * y)

        return value


def sum_of(f: Callable[..., Any], g: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: f(a, b) + g(a, b)


def product_of(f: Callable[..., Any], g: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: f(a, b) * g(a, b)


def _log(whole: acb, excess: acb, analytic: bool) -> acb:
    """Of a number, given how far it exceeds 1."""
    return excess.log1p() if abs(excess) < 0.5 else whole.log(analytic=analytic)


def _logistic(w: acb) -> acb:
    """1/(1 + e^w), in the form that stays finite on a wide ball."""
    return (small := (-w).exp()) / (1 + small) if w.real > 0 else 1 / (1 + w.exp())


def _tolerance(f: Integrand, samples: list[arb]) -> arb:
    values = (f(acb(sample), False) for sample in samples)
    size = max([arb(2) ** _SMALLEST, *(value.abs_lower() for value in values if value.is_finite())])
    return size * arb(2) ** -ctx.prec


def _integral(f: Integrand, start: arb, stop: arb, tolerance: arb) -> arb:
    budget = 1000 * ctx.prec + ctx.prec**2
    ball = acb.integral(
        f, start, stop, abs_tol=tolerance, use_heap=True, depth_limit=budget, eval_limit=budget
    )
    return ball.real if ball.is_finite() and ball.imag.contains(0) else NAN


def _power(base: acb, exponent: acb, *, analytic: bool) -> acb:
    if not base.is_finite():
        return base
    if not analytic and base.contains(0) and exponent.imag.is_zero() and exponent.real > 0:
        size = arb(0, (base.abs_upper() ** exponent.real).upper())
        return acb(size, size)
    return base.pow(exponent, analytic=analytic)


def analytic_call(head: type, args: list[acb], analytic: bool) -> acb:
    """A pole shows itself by a ball that is not finite. A branch cut, along the negative axis, does not."""
    if head is sp.Pow:
        return _power(*args, analytic=analytic)
    known, (*parameters, z) = KNOWN.get(head), args
    if known is None:
        return acb(NAN)
    if known.head is sp.log:
        return z.log(analytic=analytic)
    if known.half_line and known.trend and not z.real > 0:
        return acb(NAN)
    return getattr(z, known.method)(*parameters)
