"""The sign of an analytic function of one positive variable, cell by cell.

On a bounded cell a Taylor model gives the sign or, where the function is monotone, a Newton step that
closes in on its one threshold. On the last cell, which reaches to infinity, each term b^t or
exp(-c b^t) lies between its first value and its limit.
"""

from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp
from flint import arb, arb_poly, arb_series, ctx
from sympy import Expr

from certeq.core.balls import NAN, Box, join
from certeq.core.sign import Point
from certeq.numeric.spans import INFINITY
from certeq.numeric.taylor import ORDER, Expansion, NotAnalyticError, sign_of


class Cell(NamedTuple):
    low: arb  # the ends are exact
    high: arb
    sign: int | None = None  # of the function between them, if known


def _constants(expr: Expr, variable: sp.Symbol, point: Point) -> dict[Expr, arb]:
    """Balls for the largest parts that do not depend on the variable."""
    if variable not in expr.free_symbols:
        return {expr: point.ball(expr, ctx.prec)}
    return {part: ball for arg in expr.args for part, ball in _constants(arg, variable, point).items()}


def expansion(variable: sp.Symbol, at: arb, order: int, constants: Mapping[Expr, arb]) -> Expansion:
    series = {part: [ball] for part, ball in constants.items()} | {variable: [at, 1]}
    return Expansion({part: arb_series(terms, prec=order + 1) for part, terms in series.items()}, order)


def terms(expansion: Expansion, expr: Expr) -> list[arb]:
    try:
        series = expansion.of(expr)
    except NotAnalyticError:
        return [NAN] * expansion.length
    return [series[i] for i in range(expansion.length)]


class Curve:
    """A function of `variable`, its other symbols fixed by a point, at FLINT's current precision."""

    def __init__(self, expr: Expr, variable: sp.Symbol, point: Point) -> None:
        self.expr, self.variable, self.point = expr, variable, point
        self.constants = _constants(expr, variable, point)

    def divide(self, cell: Cell) -> list[Cell]:
        """Cells that make up this one, and say more. None at all if the precision is exhausted."""
        low, high, _ = cell
        if high == INFINITY:
            if sign := sign_of(self._beyond(low)):
                return [Cell(low, high, sign)]
            return [Cell(low, cut := (2 * low + 1).mid()), Cell(cut, high)]
        middle = ((low + high) / 2).mid()
        span = join(low, high)
        model = arb_poly([*self._taylor(middle)[:-1], self._taylor(span)[-1]])
        if sign := sign_of(model(span - middle)):
            return [Cell(low, high, sign)]
        if rising := sign_of(slope := model.derivative()(span - middle)):
            if low == 0 and Point(self.point.values | {self.variable: sp.S.Zero}).sign(self.expr) == 0:
                return [Cell(low, high, rising)]
            threshold = middle - model[0] / slope
            left, right = (min(max(end, low), high) for end in (threshold.lower(), threshold.upper()))
            if 2 * (right - left) < high - low:
                parts = Cell(low, left, -rising), Cell(left, right), Cell(right, high, rising)
                return [part for part in parts if part.low < part.high]
        if model[0].contains(0) and high - low < high * arb(2) ** (-ctx.prec // 2):
            return []
        return [Cell(low, middle), Cell(middle, high)] if low < middle < high else []

    def _taylor(self, at: arb) -> list[arb]:
        return terms(expansion(self.variable, at, ORDER, self.constants), self.expr)

    def _beyond(self, low: arb) -> arb:
        """Encloses the function from `low` to infinity."""
        first, vanishing = Box(self.constants | {self.variable: low}), {}
        for node in self.expr.atoms(sp.Pow, sp.exp):
            factor, term = (
                node.exp.as_independent(self.variable) if isinstance(node, sp.exp) else (None, node)
            )
            if term.is_Pow and term.exp == self.variable and term.base in self.constants:
                base = self.constants[term.base]
                if (0 < base < 1) if factor is None else (base > 1 and first.enclose(factor) < 0):
                    vanishing[node] = join(arb(0), first.enclose(node))
        return Box(self.constants | vanishing).enclose(self.expr) if low > 0 else NAN
