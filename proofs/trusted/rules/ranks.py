"""Rank-dependent means. With Q(p) the payoff that is exceeded with chance p, one is ∫ u(Q(p)) dw(p).

So it is linear in u and in w. Where w jumps, u(Q(p)) is taken at its limit, so only weights compare strictly.
"""

from collections.abc import Sequence
from itertools import pairwise, permutations
from math import comb, factorial
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, Relation
from certeq.core.text import only_if
from certeq.proofs.trusted.kernel import Goal, Integrand, Step, need, rule
from certeq.proofs.trusted.rules.curves import Rising, weighs
from certeq.proofs.trusted.rules.domain import domain, instance, unreal
from certeq.proofs.trusted.rules.draws import finite, fresh, integrand
from certeq.proofs.trusted.rules.laws import Law, concludes, drawn_in, need_new, over
from certeq.symbolic.lotteries.weights import PLACE, Weights
from certeq.symbolic.terms.binders import Constant, Exists, Expectation, RandomVariable, Surely
from certeq.symbolic.terms.laws import RankMean

MOST_COPIES = 4
Multiples = Sequence[tuple[Expr, RankMean]]


def law_of(mean: RankMean) -> Law:
    return Law(mean.body, mean.variable)


def utility_of(mean: RankMean, x: sp.Symbol) -> Expr:
    return mean.inner[1].xreplace({mean.variable: x})


def weights_of(mean: RankMean) -> Weights:
    need(not mean.has(PLACE))
    return Weights(mean.inner[2].xreplace({mean.variable: PLACE}), *mean.outer)


def rank_mean(law: Law, x: sp.Symbol, u: Expr, w: Weights) -> tuple[Expr, Boolean]:
    """Of u(x), and the condition under which it was rightly built. A sure amount needs no ranking."""
    need(not drawn_in(u) and not u.has(PLACE))
    if not (law.parts[1:] or law.parts[0].variables):
        value, defined = instance(u, {x: law.parts[0].payoff})
        return value * w.total, defined & domain(w.first) & domain(w.last)

    def scoped(t: sp.Symbol) -> tuple[Expr, ...]:
        return law.above(t), u.xreplace({x: t}), w.inside.xreplace({PLACE: t})

    return RankMean.bind(sp.Symbol("t"), scoped, w.first, w.last), domain(w.first) & domain(w.last)


class Restatement(NamedTuple):
    """A mean as a rank-dependent one of the payoff `core`, which stays where the region holds of x."""

    mean: Expr
    core: Integrand
    x: sp.Symbol
    f: Expr  # in x
    region: Boolean = sp.true

    def checked(self, goal: Goal) -> Law:
        need_new(self.x, goal, self.mean, self.core)
        need(drawn_in(self.core) and not goal.has(PLACE))
        return Law.of(self.core)


def moved(new: Restatement, side: int) -> tuple[Expr, Boolean]:
    """The mean of a payoff f(core), for an f that rises or, with side -1, falls; and what that needs of x."""
    w = weights_of(new.mean)
    u, defined = instance(utility_of(new.mean, new.x), {new.x: new.f})
    return rank_mean(Law.of(new.core), new.x, u, w if side > 0 else w.dual)[0], defined


@rule("the same ranking")
def by_ranking(goal: Goal, new: Restatement, side: int) -> Step:
    """A monotone function of the payoff keeps the ranking, or reverses it."""
    need(isinstance(new.mean, RankMean) and side in (1, -1))
    mean, core, x, f, region = new
    base, (same, defined), own = new.checked(goal), moved(new, side), law_of(mean)
    concludes(goal, Exists(same), Equal(mean, same))
    need(len(own.parts) == 1 and set(drawn_in(core)) == set(own.parts[0].variables))
    value, placed = instance(f, {x: core})
    paid = own.surely(lambda payoff: placed & Equal(payoff, value))
    w = weights_of(mean)
    premises = [
        goal.asking(sp.And(Exists(mean), own.proper, base.within(x, region), paid, *map(domain, mean.outer))),
        goal.given(region).asking(defined),
        goal.asking(Rising(x, side * f, region)),
        goal.given(Less(0, x), Less(x, 1)).asking(domain(w.inside.xreplace({PLACE: x}))),
    ]
    return Step(premises, "The payoff is {}, which is monotone in {} = {}.", f, x, core)


def ordered(new: Restatement, shares: Sequence[Expr]) -> Expr:
    """The mean of the sum of each share times f at the best draw, the second best, and so on."""
    n = len(shares)
    exactly = [comb(n, j) * PLACE**j * (1 - PLACE) ** (n - j) for j in range(1, n + 1)]
    inside = sp.expand(sp.Add(*(share * sp.Add(*exactly[k:]) for k, share in enumerate(shares))))
    return rank_mean(Law.of(new.core), new.x, new.f, Weights(inside, sp.S.Zero, sp.Add(*shares)))[0]


@rule("order statistics")
def by_copies(goal: Goal, new: Restatement, shares: Sequence[Expr]) -> Step:
    """The k-th best of n draws exceeds an amount just when at least k of them do."""
    mean, core, x, f, region = new
    need(isinstance(mean, Expectation) and 0 < len(shares) <= MOST_COPIES)
    need(all(share.is_Rational for share in shares) and any(shares))
    base, same = new.checked(goal), ordered(new, shares)
    concludes(goal, Exists(same), Equal(mean, same))
    (variables, body), own = integrand(mean), drawn_in(core)
    if len(shares) == 1:
        need(set(own) == set(variables))
        cores, bodies = [core], [body]
    else:
        need(len(own) == 1 and len(variables) == len(shares) and {v.law for v in variables} == {own[0].law})
        cores = [core.xreplace({own[0]: v}) for v in variables]
        bodies = [body.xreplace(dict(zip(variables, turn, strict=True))) for turn in permutations(variables)]
    values, placed = zip(*(instance(f, {x: each}) for each in cores), strict=True)
    total = factorial(len(shares)) * sp.Add(*(a * b for a, b in zip(shares, values, strict=True)))
    falling = sp.And(*(AtMost(b, a) for a, b in pairwise(cores)))
    equal = sp.Implies(falling, Equal(sp.Add(*bodies), total))
    premises = [
        goal.asking(sp.And(finite(mean), base.within(x, region))),
        goal.asking(over(Surely, variables, sp.And(*placed, domain(body)))),
        goal.asking(over(Surely, variables, equal)),
        *only_if(len(shares) > 1, [goal.asking(Rising(x, f, region))]),
    ]
    return Step(premises, "Rank the draws of {}, and give their values of {} the shares {}.", core, f, shares)


def _combination(goal: Goal, means: Multiples, constant: Expr, x: sp.Symbol, region: Boolean) -> Goal:
    """The claim compares a sum of multiples of the means, plus the constant, with 0."""
    claim = goal.claim
    need(isinstance(claim, Relation) and not unreal(claim) and means and not goal.has(PLACE))
    need_new(x, goal, constant, *(part for pair in means for part in pair))
    needs = [domain(claim), domain(constant)]
    for c, mean in means:
        needs += [domain(c), Exists(mean), law_of(mean).within(x, region), *map(domain, mean.outer)]
    same = Equal(claim.rhs - claim.lhs, sp.Add(constant, *(c * mean for c, mean in means)))
    return goal.asking(sp.And(*needs, same))


@rule("rank-dependent mean")
def by_utilities(goal: Goal, means: Multiples, level: Expr, x: sp.Symbol, region: Boolean) -> Step:
    """Under one law and one weighting, what holds of the utilities holds of their means."""
    need(
        means and len({(mean.body.xreplace({mean.variable: x}), weights_of(mean)) for _, mean in means}) == 1
    )
    need(not isinstance(goal.claim, Less))
    w, utilities = weights_of(means[0][1]), [utility_of(mean, x) for _, mean in means]
    gap = sp.Add(level, *(c * u for (c, _), u in zip(means, utilities, strict=True)))
    defined = sp.And(domain(level), *map(domain, utilities))
    premises = [
        _combination(goal, means, level * w.total, x, region),
        goal.given(region).asking(defined),
        goal.given(region, defined).asking(goal.claim.func(0, gap)),
    ]
    need(not level.has(x))
    if isinstance(goal.claim, AtMost):
        premises += weighs(goal, 1, x, w.within(x), w.first, w.last)
    return Step(premises, "Compare the utilities at any payoff {}, and take rank-dependent means.", x)


@rule("Choquet's integral")
def by_weights(goal: Goal, means: Multiples, x: sp.Symbol, region: Boolean) -> Step:
    """For one nondecreasing utility, a mean is the integral of the weight of exceeding each level."""
    scaled = [(c, mean, *utility_of(mean, x).as_coeff_Mul(rational=True)) for c, mean in means]
    need(len({u for *_, u in scaled}) == 1)
    chances: dict[tuple[object, Expr], sp.Symbol] = {}
    taken = [x, region, *(part for pair in means for part in pair)]
    for part in (part for _, mean in means for part in law_of(mean).parts):
        chances.setdefault(part[1:], fresh(goal, "p", [*taken, *chances.values()]))
    # One chance matters only strictly between 0 and 1. Of several, any may be at an end while others are not.
    order = Less if len(chances) == 1 else AtMost
    gap, total, ends, defined = sp.S.Zero, sp.S.Zero, sp.true, sp.true
    for c, mean, k, _ in scaled:
        w, chance = weights_of(mean), sp.Add(*(p.chance * chances[p[1:]] for p in law_of(mean).parts))
        weight, placed = instance(w.inside, {PLACE: chance})
        gap, total, defined = gap + c * k * (weight - w.first), total + c * k * w.total, defined & placed
        for end, value in ((0, w.first), (1, w.last)) if order is AtMost else ():
            there, reached = instance(w.inside, {PLACE: sp.Integer(end)})
            ends &= reached & Equal(there, value)
    inside = goal.given(*(order(0, p) & order(p, 1) for p in chances.values()))
    premises = [
        _combination(goal, means, sp.S.Zero, x, region),
        goal.asking(Equal(total, 0) & ends),
        inside.asking(defined),
        inside.given(defined).asking(goal.claim.func(0, gap)),
    ]
    if isinstance(goal.claim, AtMost):
        premises.append(goal.asking(Rising(x, scaled[0][-1], region)))
    if isinstance(goal.claim, Less):  # the utility must vary, so that some level has a chance inside (0, 1)
        (_, payoff), *others = chances
        need(not others and isinstance(payoff, RandomVariable))
        u, y = scaled[0][-1], fresh(goal, "y", [*taken, *chances.values()])
        two = goal.given(region, region.xreplace({x: y}), Less(x, y))
        premises += [goal.asking(~Constant(payoff.law)), two.asking(Less(u, u.xreplace({x: y})))]
    return Step(premises, "Compare the weights at any chances {} of exceeding a level.", [*chances.values()])


@rule("superadditivity")
def by_superadditivity(goal: Goal, whole: RankMean, parts: Multiples, side: int) -> Step:
    """Under convex weights, a sum is worth at least its parts (Schmeidler, 1986). Side -1 is for concave."""
    x = fresh(goal, "x", [whole, *(each for pair in parts for each in pair)])
    means, w = [whole, *(mean for _, mean in parts)], weights_of(whole)
    need(side in (1, -1) and isinstance(goal.claim, AtMost))
    need(all((utility_of(mean, x), weights_of(mean)) == (x, w) for mean in means))
    need(all(len(law_of(mean).parts) == 1 for mean in means))
    total, *payoffs = (law_of(mean).parts[0].payoff for mean in means)
    summed = sp.Add(*(c * payoff for (c, _), payoff in zip(parts, payoffs, strict=True)))
    same = sp.And(*map(domain, (total, *payoffs)), Equal(total, summed))
    multiples = [(side * sp.S.One, whole), *((-side * c, mean) for c, mean in parts)]
    convex = w if side > 0 else w.dual
    premises = [
        _combination(goal, multiples, sp.S.Zero, x, sp.true),
        goal.asking(sp.And(*(AtMost(0, c) for c, _ in parts), over(Surely, drawn_in(total, *payoffs), same))),
        goal.given(Less(0, x), Less(x, 1)).asking(domain(w.inside.xreplace({PLACE: x}))),
        *weighs(goal, 2, x, convex.within(x), convex.first, convex.last),
    ]
    return Step(premises, f"The weights are {'convex' if side > 0 else 'concave'}, and {{}} is a sum.", total)
