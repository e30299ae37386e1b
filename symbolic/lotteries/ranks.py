"""Rank-dependent values of lotteries that have no branches to rank.

The value is the integral of u against -w(S), where S is the survival function.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.symbolic.lotteries.dominance import dominates
from certeq.symbolic.lotteries.draws import is_abstract
from certeq.symbolic.lotteries.lottery import Branch, Curve, Finite, Lottery
from certeq.symbolic.lotteries.ranked_integrals import of_continuous
from certeq.symbolic.lotteries.ranked_sums import as_countable, of_countable
from certeq.symbolic.lotteries.survival import above
from certeq.symbolic.lotteries.weights import PLACE, Weights
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Exists, RandomVariable
from certeq.symbolic.terms.formula import record, require
from certeq.symbolic.terms.laws import Dominance, RankMean, components


@dataclass(frozen=True, repr=False)
class Ranking(Lottery):
    """What a theory that ranks payoffs is given in place of a lottery without branches."""

    lottery: Lottery

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.lottery.free_symbols

    def expect(self, f: Curve = lambda x: x) -> Expr:
        return self.lottery.expect(f)

    def surely(self, condition: Curve) -> Boolean:
        return self.lottery.surely(condition)

    @property
    def joint_states(self) -> set[RandomVariable]:
        return self.lottery.joint_states

    def given(self, state: RandomVariable, value: Expr) -> Lottery:
        return self.lottery.given(state, value)

    def rank_expect(self, u: Curve, w: Curve, w_loss: Curve | None = None) -> Expr:
        utility = record(lambda: sp.S(u(PLACE)))
        for need in utility.requirements:
            require(self.surely(lambda x, c=need.condition: substitute(c, {PLACE: x})), need.reason)  # type: ignore[misc]
        gains, losses = Weights.of(w), w_loss and Weights.of(w_loss)
        if is_abstract(self.lottery):
            if losses is None:
                return self._node(utility.expr, gains)
            gained, lost = If(AtMost(0, PLACE), utility.expr, 0), If(AtMost(0, PLACE), 0, utility.expr)
            return self._node(gained, gains) + self._node(lost, losses.dual)
        if countable := as_countable(self.lottery):
            return of_countable(countable, utility.expr, gains, losses)
        return of_continuous(self.lottery, utility, gains, losses)

    def _node(self, utility: Expr, weights: Weights) -> Expr:
        def scoped(t: sp.Symbol) -> tuple[Expr, ...]:
            return above(self.lottery, t), substitute(utility, {PLACE: t}), weights.within(t)

        return rank_mean(scoped, weights.first, weights.last)

    def __str__(self) -> str:
        return str(self.lottery)


def rank_mean(scoped: Callable[[sp.Symbol], Any], first: Expr, last: Expr) -> Expr:
    """With a written lottery of infinitely many payoffs it may never be finite, even if it then cancels."""
    mean = RankMean.bind(sp.Symbol("t"), scoped, first, last)
    if components(mean.body, mean.variable) is None:
        require(Exists(mean), "a rank-dependent value is not finite")
    return mean


def written_out(node: Dominance | RankMean) -> Any:
    """The same without the node, once its lotteries are finite. None if they are not."""
    lotteries = []
    for survival in node.inner[: 2 if isinstance(node, Dominance) else 1]:
        found = components(survival, node.variable)
        if found is None or any(part.variables for part in found):
            return None
        lotteries.append(Finite(tuple(Branch(part.payoff, part.chance) for part in found)))
    if isinstance(node, Dominance):
        return dominates(lotteries[0], lotteries[1], node.order)
    t, _, u, w, *ends = node.args
    weights, branches, terms = Weights(substitute(w, {t: PLACE}), *ends), lotteries[0].items, []
    for i, (payoff, probability) in enumerate(branches):
        ahead = ((AtMost if j < i else Less)(payoff, x) for j, (x, _) in enumerate(branches))
        before = sp.Add(*(If(test, p, 0) for test, (_, p) in zip(ahead, branches, strict=True)))
        weight = weights.at(before + probability) - weights.at(before)
        terms.append(If(Equal(probability, 0), 0, weight * substitute(u, {t: payoff})))
    return sp.Add(*terms)
