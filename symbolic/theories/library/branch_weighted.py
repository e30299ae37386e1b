"""Theories that weight each branch as typed, and so react when one is split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import mul

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.symbolic.lotteries.lottery import Branch, Lottery
from certeq.symbolic.terms.formula import either, operate
from certeq.symbolic.terms.function import LINEAR, UNWEIGHTED, Function, Weighting
from certeq.symbolic.theories.library.checked import Checked
from certeq.symbolic.theories.theory import ValueTheory


def _per(total: Expr, weights: Sequence[Expr]) -> Expr:
    """The total for each unit of weight. For one branch SymPy would cancel a weight that may be 0."""
    return total * operate(sp.Pow, sp.Add(*weights), sp.S.NegativeOne)


def _over_pairs(a: Sequence[Expr], b: Sequence[Expr]) -> Expr:
    """The sum of a[i] * b[j] over i < j. By halving, it has n log n terms."""
    if not (half := len(a) // 2):
        return sp.S.Zero
    across = sp.Add(*a[:half]) * sp.Add(*b[half:])
    return sp.Add(_over_pairs(a[:half], b[:half]), across, _over_pairs(a[half:], b[half:]))


def _mirroring_losses(lottery: Lottery, value: Callable[[Sequence[Branch], bool], Expr]) -> Expr:
    """Losses with no payoff above 0 are mirrored into gains, and their value is negated."""
    if not lottery.losses:
        return value(lottery.branches, False)
    mirrored = [Branch(-x, p) for x, p in reversed(lottery.branches)]
    no_gain = AtMost(lottery.payoffs[0], 0) if lottery.gains else sp.true
    return either(no_gain, lambda: -value(mirrored, True), lambda: value(lottery.branches, False))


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
        return _per(super().value(lottery), [self.w(p) for p in lottery.probabilities])


@dataclass(frozen=True)
class ProspectiveReference(Checked, ValueTheory):
    """Viscusi (1989): the stated probabilities, blended with equal ones."""

    name = "prt"
    u: Function = LINEAR
    gamma: Expr = sp.S.One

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
        return _mirroring_losses(lottery, self._value)

    def _value(self, branches: Sequence[Branch], mirrored: bool) -> Expr:
        ranks = list(range(1, len(branches) + 1))
        if mirrored:  # which also reversed equal payoffs, of which the likelier ranks first
            for i, j in combinations(range(len(branches)), 2):
                tied = If(Equal(branches[i].payoff, branches[j].payoff), 1, 0)
                ranks[i] += tied
                ranks[j] -= tied
        weights = [rank * self.w(p) for rank, (_, p) in zip(ranks, branches, strict=True)]
        return _per(sum(w * self.u(x) for w, (x, _) in zip(weights, branches, strict=True)), weights)


@dataclass(frozen=True)
class TransferOfAttention(Checked, ValueTheory):
    """Birnbaum and Chavez (1997): attention moves between branches, to the worse when delta < 0."""

    name = "tax"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED
    delta: Expr = sp.S.Zero

    def value(self, lottery: Lottery) -> Expr:
        return _mirroring_losses(lottery, lambda branches, _: self._value(branches))

    def _value(self, best_first: Sequence[Branch]) -> Expr:
        branches = [(self.u(x), self.w(p)) for x, p in best_first]
        weighted = [u * w for u, w in branches]
        return _per(sp.Add(*weighted) + self._transfers(branches, weighted), [w for _, w in branches])

    def _transfers(self, branches: Sequence[tuple[Expr, Expr]], weighted: Sequence[Expr]) -> Expr:
        n, to_worse = len(branches), Less(self.delta, 0)
        if n <= self.most_branches_by_shape:
            return sum(
                (u_i - u_j) * self.delta * If(to_worse, w_i, w_j) / (n + 1)
                for (u_i, w_i), (u_j, w_j) in combinations(branches, 2)
            )
        # The same sum, multiplied out so that it has no term for each pair.
        u, w = zip(*branches, strict=True)
        total = either(
            to_worse,
            lambda: sp.Add(*map(mul, reversed(range(n)), weighted)) - _over_pairs(w, u),
            lambda: _over_pairs(u, w) - sp.Add(*map(mul, range(n), weighted)),
        )
        return total * self.delta / (n + 1)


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
