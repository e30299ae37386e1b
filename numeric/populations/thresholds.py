"""The sign of an analytic function of one positive variable t, cell by cell.

On a bounded cell a Taylor model gives the sign or, where the function is monotone, a Newton step that
closes in on its one threshold. The last cell reaches to infinity, and gets a sign only if the function
is a sum of exponentials such as Prelec's weights.
"""

from contextlib import suppress
from typing import NamedTuple

import sympy as sp
from flint import arb, arb_poly, arb_series, ctx
from sympy import Expr

from certeq.core.balls import NAN, join
from certeq.core.errors import UndecidedError
from certeq.core.sign import sign
from certeq.numeric.analysis.intervals import INFINITY
from certeq.numeric.analysis.taylor import ORDER, Expansion, NotAnalyticError, sign_of
from certeq.numeric.populations.exponential_sums import ExponentialSum


class TraitInterval(NamedTuple):
    low: arb  # the ends are exact
    high: arb
    sign: int | None = None  # of the function between them, if known


def expansion(t: sp.Symbol, at: arb, order: int) -> Expansion:
    return Expansion({t: arb_series([at, 1], prec=order + 1)}, order)


def terms(expansion: Expansion, expr: Expr) -> list[arb]:
    try:
        series = expansion.of(expr)
    except NotAnalyticError:
        return [NAN] * expansion.length
    return [series[i] for i in range(expansion.length)]


class MemberMargin:
    """A function with the sign of `expr`. It is enclosed at FLINT's current precision."""

    def __init__(self, expr: Expr, t: sp.Symbol) -> None:
        self.expr, self.t = expr, t
        self.sum: ExponentialSum | None = None
        with suppress(ValueError, UndecidedError):
            self.sum = ExponentialSum(expr, t)
            self.expr = self.sum.expr

    def divide(self, cell: TraitInterval) -> list[TraitInterval]:
        """Cells that make up this one, and say more. None at all if the precision is exhausted."""
        low, high, _ = cell
        if high == INFINITY:
            if side := self._beyond(low):
                return [TraitInterval(low, high, side)]
            return [TraitInterval(low, cut := (2 * low + 1).mid()), TraitInterval(cut, high)]
        middle = ((low + high) / 2).mid()
        span = join(low, high)
        model = arb_poly([*self._taylor(middle)[:-1], self._taylor(span)[-1]])
        if side := sign_of(model(span - middle)) or self._beyond(low):
            return [TraitInterval(low, high, side)]
        if rising := sign_of(slope := model.derivative()(span - middle)):
            if low == 0 and sign(self.expr, {self.t: sp.S.Zero}) == 0:
                return [TraitInterval(low, high, rising)]
            threshold = middle - model[0] / slope
            left, right = (min(max(end, low), high) for end in (threshold.lower(), threshold.upper()))
            if 2 * (right - left) < high - low:
                parts = (
                    TraitInterval(low, left, -rising),
                    TraitInterval(left, right),
                    TraitInterval(right, high, rising),
                )
                return [part for part in parts if part.low < part.high]
        if model[0].contains(0) and high - low < high * arb(2) ** (-ctx.prec // 2):
            return []
        return [TraitInterval(low, middle), TraitInterval(middle, high)] if low < middle < high else []

    def _taylor(self, at: arb) -> list[arb]:
        return terms(expansion(self.t, at, ORDER), self.expr)

    def _beyond(self, low: arb) -> int:
        return self.sum.sign_beyond(low) if self.sum else 0
