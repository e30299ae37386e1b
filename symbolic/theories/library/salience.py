"""Bordalo, Gennaioli and Shleifer (2012), "Salience theory of choice under risk"."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Abs, AtMost, Equal, If, Less
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import operate, require
from certeq.symbolic.terms.function import LINEAR, Function
from certeq.symbolic.theories.library.checked import Checked


@dataclass(frozen=True)
class Salience(Checked):
    """Bordalo, Gennaioli and Shleifer (2012): a state is discounted by delta for each rank of salience."""

    name = "salience"
    symmetric_by_construction = True
    any_order = True
    most_branches_by_shape = 3  # the formula grows as the fourth power
    u: Function = LINEAR
    delta: Expr = sp.Rational("0.7")
    theta: Expr = sp.Rational("0.1")

    def require_parameters(self) -> None:
        super().require_parameters()
        require(Less(0, self.delta) & AtMost(0, self.theta), "salience needs delta > 0 and theta >= 0")

    def salience(self, x: Expr, y: Expr) -> Expr:
        return Abs(x - y) * operate(sp.Pow, Abs(x) + Abs(y) + self.theta, sp.S.NegativeOne)

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        states = Pair(a, b).states
        discounts = self._discounts([self.salience(x, y) for x, y, _ in states])
        weights = [p * discounts[self.salience(x, y)] for x, y, p in states]
        gains = [self.u(x) - self.u(y) for x, y, _ in states]
        return sp.Add(*(weight * gain for weight, gain in zip(weights, gains, strict=True))) / sp.Add(
            *weights
        )

    def _discounts(self, saliences: list[Expr]) -> dict[Expr, Expr]:
        """For each, delta to the number of distinct saliences above it."""
        levels = list(dict.fromkeys(saliences))
        if all(level.is_Rational for level in levels):
            return {level: self.delta**rank for rank, level in enumerate(sorted(levels, reverse=True))}
        factors = [  # of equal saliences, only the first counts
            If(sp.Or(*(Equal(level, earlier) for earlier in levels[:i])), 1, self.delta)
            for i, level in enumerate(levels)
        ]
        return {
            own: sp.Mul(
                *(If(Less(own, level), factor, 1) for level, factor in zip(levels, factors, strict=True))
            )
            for own in levels
        }
