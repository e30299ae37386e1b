"""A weighting function as a formula, with its two ends kept apart."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal, If, Kink
from certeq.core.sign import decided
from certeq.core.zero import is_zero
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.limits import one_sided
from certeq.symbolic.lotteries.lottery import Curve
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Integral, Throughout
from certeq.symbolic.terms.formula import quantified, record, require_defined

PLACE = sp.Symbol("_r")  # a payoff or a probability


class Weights(NamedTuple):
    """A weighting function: its formula in `PLACE`, strictly between 0 and 1, and its values at the two."""

    inside: Expr
    first: Expr
    last: Expr

    @classmethod
    def of(cls, w: Curve) -> "Weights":
        inside = quantified(Integral, Throughout, sp.Symbol("p"), w, sp.S.Zero, sp.S.One)  # for its domain
        return cls(substitute(inside.body, {inside.variable: PLACE}), sp.S(w(sp.S.Zero)), sp.S(w(sp.S.One)))

    @classmethod
    def combined(cls, multiples: Sequence[tuple[Expr, "Weights"]]) -> "Weights":
        return cls(*(sp.Add(*(k * w[part] for k, w in multiples)) for part in range(3)))

    @property
    def total(self) -> Expr:
        return self.last - self.first

    @property
    def dual(self) -> "Weights":
        """The same weights, counted from the other end."""
        return Weights(1 - self.within(1 - PLACE), 1 - self.last, 1 - self.first)

    def within(self, chance: Expr) -> Expr:
        return substitute(self.inside, {PLACE: chance})

    def at(self, chance: Expr) -> Expr:
        if chance in (0, 1):
            return self.last if chance else self.first
        return If(Equal(chance, 0), self.first, If(Equal(chance, 1), self.last, self.within(chance)))


def is_continuous_at(weights: Weights, end: Expr, value: Expr) -> bool:
    """Whether the formula has no switch, and tends to this value at the end."""
    if weights.inside.has(If, Kink):
        return False
    there = record(lambda: require_defined(weights.inside)).at({PLACE: end})
    if decided(there.domain) is sp.true:
        return is_zero(there.expr - value)
    try:
        return is_zero(
            one_sided(weights.inside, PLACE, end, -1 if end else 1, Assumptions(lambda _: False)) - value
        )
    except StuckError:
        return False
