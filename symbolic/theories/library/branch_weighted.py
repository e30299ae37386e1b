"""Theories that weight each branch as typed, and so react when one is split."""

from dataclasses import dataclass
from itertools import combinations

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import If, Less
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.function import LINEAR, UNWEIGHTED, Function, Weighting
from certeq.symbolic.theories.theory import ValueTheory


def _require_number(name: str, value: Expr | Lottery) -> None:
    if isinstance(value, Lottery) or value in (sp.oo, -sp.oo):
        raise InputError(f"{name} must be a finite number, not {value}")


@dataclass(frozen=True)
class SubjectivelyWeightedUtility(ValueTheory):
    """Edwards (1954): each probability is weighted separately."""

    name = "swu"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED

    def value(self, lottery: Lottery) -> Expr:
        return sp.Add(*(self.w(p) * self.u(x) for x, p in lottery.branches))


@dataclass(frozen=True)
class SubjectivelyWeightedAverageUtility(SubjectivelyWeightedUtility):
    """Karmarkar (1978): separate weights, normalised."""

    name = "swau"

    def value(self, lottery: Lottery) -> Expr:
        return super().value(lottery) / sum(map(self.w, lottery.probabilities))


@dataclass(frozen=True)
class ProspectiveReference(ValueTheory):
    """Viscusi (1989): the stated probabilities, blended with equal ones."""

    name = "prt"
    u: Function = LINEAR
    gamma: Expr = sp.S.One

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_number("gamma", self.gamma)

    def value(self, lottery: Lottery) -> Expr:
        evenly = sum(map(self.u, lottery.payoffs)) / len(lottery.branches)
        return self.gamma * lottery.expect(self.u) + (1 - self.gamma) * evenly


@dataclass(frozen=True)
class RankAffectedMultiplicative(ValueTheory):
    """Birnbaum (1997): each branch's weight is multiplied by its rank."""

    name = "ram"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED

    def value(self, lottery: Lottery) -> Expr:
        weights = [rank * self.w(p) for rank, p in enumerate(lottery.probabilities, 1)]
        return sum(w * self.u(x) for w, x in zip(weights, lottery.payoffs, strict=True)) / sum(weights)


@dataclass(frozen=True)
class TransferOfAttention(ValueTheory):
    """Birnbaum and Chavez (1997): attention moves between branches, to the worse when delta < 0."""

    name = "tax"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED
    delta: Expr = sp.S.Zero

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_number("delta", self.delta)

    def value(self, lottery: Lottery) -> Expr:
        if lottery.gains:
            return self._value([(self.u(x), self.w(p)) for x, p in lottery.branches])
        # Only losses: the value of the mirrored gains, negated.
        return -self._value([(self.u(-x), self.w(p)) for x, p in reversed(lottery.branches)])

    def _value(self, branches: list[tuple[Expr, Expr]]) -> Expr:
        transfers = sum(
            (u_i - u_j) * self.delta * If(Less(self.delta, 0), w_i, w_j) / (len(branches) + 1)
            for (u_i, w_i), (u_j, w_j) in combinations(branches, 2)
        )
        return (sum(u * w for u, w in branches) + transfers) / sum(w for _, w in branches)


@dataclass(frozen=True)
class GainsDecomposition(ValueTheory):
    """Luce (2000), Marley and Luce (2001): the worst branch against the rest, and so on upwards."""

    name = "gdu"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED

    def value(self, lottery: Lottery) -> Expr:
        value, reached = self.u(lottery.payoffs[0]), lottery.cumulative
        for i, payoff in enumerate(lottery.payoffs[1:], 1):
            weight = self.w(reached[i] / reached[i + 1])
            value = weight * value + (1 - weight) * self.u(payoff)
        return value
