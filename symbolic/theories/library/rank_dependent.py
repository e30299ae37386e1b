"""Theories that weight cumulative probabilities: the value is Σ (w(P_i) - w(P_(i-1))) u(x_i)."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.families import power, tk
from certeq.symbolic.terms.function import LINEAR, UNWEIGHTED, Function, Weighting, p, x
from certeq.symbolic.theories.theory import ValueTheory

_MEDIAN_GAINS = Weighting.of(p, lambda p: tk(p, sp.Rational("0.61")))
_MEDIAN_LOSSES = Weighting.of(p, lambda p: tk(p, sp.Rational("0.69")))


@dataclass(frozen=True)
class RankDependentUtility(ValueTheory):
    """Quiggin (1982): rank-dependent utility."""

    name = "rdu"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED

    def value(self, lottery: Lottery) -> Expr:
        return lottery.rank_expect(self.u, self.w)


@dataclass(frozen=True)
class Dual(ValueTheory):
    """Yaari (1987): rank-dependent weights on the payoffs themselves."""

    name = "dual"
    w: Weighting = UNWEIGHTED

    def value(self, lottery: Lottery) -> Expr:
        return lottery.rank_expect(LINEAR, self.w)


@dataclass(frozen=True)
class CumulativeProspectTheory(ValueTheory):
    """Tversky and Kahneman (1992): cumulative prospect theory, by default with their median estimates."""

    name = "cpt"
    u: Function = Function.of(x, lambda x: power(x, sp.Rational("0.88"), sp.Rational("2.25")))
    w: Weighting = _MEDIAN_GAINS
    w_loss: Weighting = _MEDIAN_LOSSES

    def __post_init__(self) -> None:
        if self.w_loss is _MEDIAN_LOSSES and self.w is not _MEDIAN_GAINS:  # w was given alone
            object.__setattr__(self, "w_loss", self.w)
        super().__post_init__()

    def value(self, lottery: Lottery) -> Expr:
        return lottery.rank_expect(self.u, self.w, self.w_loss)
