"""Stochastic dominance of the first and the second order: what shows it, and what it gives."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, Min
from certeq.core.text import only_if
from certeq.proofs.trusted.kernel import Goal, Integrand, Step, need, rule
from certeq.proofs.trusted.rules.curves import Concave, respects, weighs
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.draws import Draws, finite, fresh
from certeq.proofs.trusted.rules.laws import Law, compared_laws, concludes, drawn_in, need_new
from certeq.proofs.trusted.rules.ranks import rank_mean
from certeq.symbolic.lotteries.weights import Weights
from certeq.symbolic.terms.binders import Exists
from certeq.symbolic.terms.laws import exceeds


class Mean(NamedTuple):
    """A mean over a law, the condition that it is finite, and that its integrand is defined."""

    value: Expr
    finite: Boolean
    defined: Boolean


class Utility(NamedTuple):
    """A sum of multiples of functions of x, on a region. They may hold further, independent draws."""

    x: sp.Symbol
    terms: tuple[tuple[Expr, Integrand], ...]
    region: Boolean = sp.true

    @property
    def formula(self) -> Expr:
        return sp.Add(*(c * f for c, f in self.terms))

    def mean(self, law: Law) -> Mean:
        """A part of a mixture that has no chance need not have a finite mean."""
        found = [(c, *law.means(self.x, f)) for c, f in self.terms]
        parts = [(c, chance, mean) for c, means, _ in found for chance, mean in means]
        return Mean(
            sp.Add(*(c * chance * mean for c, chance, mean in parts)),
            sp.And(*(Equal(chance, 0) | finite(mean) for _, chance, mean in parts)),
            sp.And(*(domain(c) & defined for c, _, defined in found)),
        )

    def ranked(self, law: Law, weights: Sequence[tuple[Expr, Weights]]) -> Mean:
        """Under a sum of multiples of weighting functions."""
        need(not drawn_in(*(f for _, f in self.terms)))
        parts = [(c, k, *rank_mean(law, self.x, f, w)) for c, f in self.terms for k, w in weights]
        return Mean(
            sp.Add(*(c * k * mean for c, k, mean, _ in parts)),
            sp.And(*(Exists(mean) for _, _, mean, _ in parts if law.parts[1:] or law.parts[0].variables)),
            sp.And(self.mean(law).defined, *(domain(k) & defined for _, k, _, defined in parts)),
        )

    def shaped(self, goal: Goal) -> tuple[Goal, Expr]:
        """What is known, and the function of x, at almost any values of the further draws."""
        functions = [f for _, f in self.terms]
        need_new(self.x, goal, *(c for c, _ in self.terms))
        draws, others = Draws(goal, taken=[self.x, self.formula, self.region]), drawn_in(*functions)
        values = {v: draws.of(v.law, [w.law for w in others[:i]].count(v.law)) for i, v in enumerate(others)}
        return draws.asking(sp.true), self.formula.xreplace(values)

    def covers(self, law: Law) -> Boolean:
        """The law's payoffs lie in the region."""
        need(self.x not in law.survival.free_symbols)
        return law.within(self.x, self.region)


def _means(u: Utility, laws: Sequence[Law], weights: Sequence[tuple[Expr, Weights]] = ()) -> list[Mean]:
    return [u.ranked(law, weights) if weights else u.mean(law) for law in laws]


def _usable(goal: Goal, u: Utility, laws: Sequence[Law], means: Sequence[Mean], *more: Boolean) -> Goal:
    return goal.asking(sp.And(*map(u.covers, laws), *(mean.defined for mean in means), *more))


@rule("stochastic dominance")
def by_dominance(goal: Goal, fact: Boolean, u: Utility, weights: Sequence[tuple[Expr, Weights]]) -> Step:
    """The better law has the greater mean: a plain one, or under weights a rank-dependent one."""
    *laws, order = compared_laws(fact)
    high, low = means = _means(u, laws, weights)
    concludes(goal, AtMost(low.value, high.value))
    known, f = u.shaped(goal)
    premises = [_usable(goal, u, laws, means, fact, high.finite, low.finite)]
    premises += respects(known, order, u.x, f, u.region)
    if weights:
        need_new(u.x, goal, *(part for k, w in weights for part in (k, *w)))
        total, inside = Weights.combined(weights), goal.given(Less(0, u.x), Less(u.x, 1))
        premises += [inside.asking(domain(w.within(u.x))) for _, w in weights]
        premises += weighs(goal, order, u.x, total.within(u.x), total.first, total.last)
    shape = "nondecreasing" + only_if(order == 2, " and concave")
    weighted = ", and the weights are nondecreasing" + only_if(order == 2, " and convex") if weights else ""
    return Step(premises, f"{{}}, while {{}} is {shape}{weighted}.", fact, u.formula)


@rule("stochastic dominance")
def by_spread(goal: Goal, fact: Boolean, u: Utility) -> Step:
    """Rothschild and Stiglitz (1970): with equal means, a concave function need not rise."""
    *laws, _ = compared_laws(fact)
    high, low = means = _means(u, laws)
    concludes(goal, AtMost(low.value, high.value))
    first, second = centres = _means(Utility(u.x, ((sp.S.One, u.x),)), laws)
    known, f = u.shaped(goal)
    same = Equal(first.value, second.value)
    premises = [
        _usable(goal, u, laws, means + centres, fact, same, *(each.finite for each in means + centres)),
        known.asking(Concave(u.x, f, u.region)),
    ]
    return Step(premises, "{} with equal means, while {} is concave.", fact, u.formula)


@rule("stochastic dominance")
def finite_by_dominance(goal: Goal, fact: Boolean, u: Utility, ceiling: Expr) -> Step:
    """The better law's mean lies between the worse law's and a bound."""
    *laws, order = compared_laws(fact)
    high, low = means = _means(u, laws)
    need(len(u.terms) == 1 and u.terms[0][0] == 1 and ceiling.free_symbols <= goal.free_symbols)
    concludes(goal, high.finite)
    known, f = u.shaped(goal)
    premises = [_usable(goal, u, laws, means, fact, low.finite), *respects(known, order, u.x, f, u.region)]
    premises.append(known.given(u.region).asking(AtMost(f, ceiling)))
    return Step(premises, "{}, so the mean lies between a finite one and {}.", fact, ceiling)


@rule("stochastic dominance")
def above_by_dominance(goal: Goal, fact: Boolean, floor: Expr, strict: bool) -> Step:
    """In either order, the better law pays above any amount that the worse one surely exceeds."""
    better, worse, _ = compared_laws(fact)
    above, below = (law.surely(lambda x: (Less if strict else AtMost)(floor, x)) for law in (better, worse))
    concludes(goal, above)
    possible = (Less(0, part.chance) for part in better.parts)
    premise = goal.asking(sp.And(fact, better.proper, worse.proper, *possible, below))
    return Step([premise], "{}, and the second has this bound.", fact)


@rule("definition of dominance")
def by_levels(goal: Goal) -> Step:
    """Where E min(payoff, z) is -oo for the worse law, there is nothing to show."""
    better, worse, order = compared_laws(goal.claim)
    z = fresh(goal, "z")
    x = fresh(goal, "x", [z])
    high, low = _means(Utility(x, ((sp.S.One, exceeds(x, z) if order == 1 else Min(x, z)),)), (better, worse))
    known = goal.given(high.defined, low.defined, low.finite)
    premises = [
        goal.asking(sp.And(better.proper, worse.proper, high.defined, low.defined)),
        *only_if(order == 2, [known.asking(high.finite)]),
        known.given(high.finite).asking(AtMost(low.value, high.value)),
    ]
    return Step(premises, "Compare the two at any level {}.", z)
