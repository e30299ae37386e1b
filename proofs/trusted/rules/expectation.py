"""Rules for E[…]. Each asks that the expectations which it uses be finite."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Abs, AtMost, Equal, Less, Relation
from certeq.core.text import only_if
from certeq.proofs.trusted.kernel import Goal, Integrand, Step, need, rule
from certeq.proofs.trusted.rules.algebra import Bound, Range
from certeq.proofs.trusted.rules.conditioning import Noise, summed
from certeq.proofs.trusted.rules.domain import domain, instance, unreal
from certeq.proofs.trusted.rules.draws import Draws, finite, fresh, integrand
from certeq.proofs.trusted.rules.functions import LAWS
from certeq.proofs.trusted.rules.mean_value import regular, slope
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Constant, Expectation, Integrable, RandomVariable


class Term(NamedTuple):
    """A number times a product of expectations: the expectation of a product over independent draws."""

    coefficient: Expr
    factors: tuple[Expr, ...] = ()


def total(terms: Sequence[Term]) -> Expr:
    return sp.Add(*(sp.Mul(term.coefficient, *term.factors) for term in terms))


def drawn(
    draws: Draws, terms: Sequence[Term], swapped: Collection[RandomVariable] = ()
) -> tuple[Expr, Boolean]:
    """A function of the draws whose expectation is the terms' total, and its domain."""
    parts = [(term.coefficient, *draws.bodies(term.factors, swapped)) for term in terms]
    defined = sp.And(*(domain(factor) for part in parts for factor in part))
    return sp.Add(*(sp.Mul(*part) for part in parts)), defined


def _sound(terms: Sequence[Term]) -> Boolean:
    need(not any(isinstance(s, RandomVariable) for c, es in terms for e in (c, *es) for s in e.free_symbols))
    return sp.And(
        *(finite(e) for term in terms for e in term.factors), *(domain(t.coefficient) for t in terms)
    )


def _parts(terms: Sequence[Term]) -> list[Expr]:
    return [part for term in terms for part in (term.coefficient, *term.factors)]


@dataclass(frozen=True)
class Manner:
    """How to draw, and a fact, with any point that it needs, that gives an event of positive probability."""

    coupled: bool = False
    swapped: tuple[RandomVariable, ...] = ()  # add the same with these laws' first two draws exchanged
    evidence: Boolean | None = None
    point: Expr | None = None
    noise: tuple[Noise, ...] = ()  # add these, whose conditional means are 0, to the lower side


@rule("expectation")
def take_expectations(goal: Goal, left: Sequence[Term], right: Sequence[Term], manner: Manner) -> Step:
    """Linearity, monotonicity and independence: a comparison that holds of the draws holds of their means."""
    claim, terms = goal.claim, [*left, *right]
    need(isinstance(claim, Relation) and not unreal(claim))
    same = claim.args == (total(left), total(right)) or Equal(
        claim.lhs - claim.rhs, total(left) - total(right)
    )
    draws = Draws(goal, manner.coupled, [*_parts(terms), manner.point or sp.S.Zero, *chain(*manner.noise)])
    turns = [(), manner.swapped] if manner.swapped else [()]
    sides = [[drawn(draws, side, turn) for turn in turns] for side in (left, right)]
    lower, upper = (sp.Add(*(value for value, _ in side)) for side in sides)
    noise, noise_defined, noise_finite = summed(manner.noise, draws)
    lower, defined = lower + noise, sp.And(noise_defined, *(each for side in sides for _, each in side))
    says = "{} Take expectations of both sides" + (", which doubles each." if manner.swapped else ".")
    if manner.noise:
        says += " Deviations from conditional means average out."
    if manner.evidence is None:
        event, claims = None, [claim.func(lower, upper)]
    else:
        need(isinstance(claim, Less))
        event = draws.event(manner.evidence, manner.point)
        claims = [AtMost(lower, upper), sp.Implies(event, Less(lower, upper))]
        says += " It is strict when {}, which has positive probability since {}."
    premises = [goal.asking(_sound(terms) & same & noise_finite), draws.asking(defined)]
    return Step(
        [*premises, *(draws.asking(each).given(defined) for each in claims)],
        says,
        draws,
        event,
        manner.evidence,
    )


@rule("comparison test")
def dominated(goal: Goal, terms: Sequence[Term], exactly: bool) -> Step:
    """An integrand is integrable if it is a sum of such, or at most the sum of their sizes."""
    need(isinstance(goal.claim, Integrable))
    draws = Draws(goal, taken=_parts(terms))
    (body,) = draws.bodies([Expectation(*goal.claim.args)])
    parts = [drawn(draws, [term]) for term in terms]
    twice = [law for law, k in draws.made if k == 1]
    parts += [drawn(draws, [term], twice) for term in terms if twice and term.factors and not exactly]
    if exactly:
        claim = Equal(body, sp.Add(*(value for value, _ in parts)))
    else:
        bound = sp.Add(*(Abs(value) for value, _ in parts))
        claim = AtMost(-bound, body) & AtMost(body, bound)
    defined = sp.And(domain(body), *(condition for _, condition in parts))
    premises = [goal.asking(_sound(terms)), draws.asking(defined), draws.asking(claim).given(defined)]
    return Step(premises, "{} The integrand is bounded by others whose expectations are finite.", draws)


def own_factor(joint: Expr, variable: RandomVariable) -> Expr:
    """The mean of the integrand's factors that hold the variable. They may hold no other."""
    variables, body = integrand(joint)
    own = [factor for factor in sp.Mul.make_args(body) if variable in factor.free_symbols]
    need(variable in variables and all(factor.free_symbols & {*variables} == {variable} for factor in own))
    return Expectation(variable, sp.Mul(*own))


@rule("Fubini's theorem")
def vanishing(goal: Goal, joint: Expr, variable: RandomVariable) -> Step:
    """An independent factor with mean 0 gives the product mean 0, though the others may have none."""
    need(goal.claim == Equal(joint, 0))
    mean = own_factor(joint, variable)
    premises = map(goal.asking, (finite(joint) & finite(mean), Equal(mean, 0)))
    return Step(premises, "Average over {} first.", variable)


class Convexity(NamedTuple):
    """The integrand of `outer` is f(t) at t = the integrand of `mean`, and t stays in a range.

    f may hold the variables that `outer` has and `mean` has not. Side 1 is for a convex f, -1 for a concave.
    """

    outer: Expr
    mean: Expr
    f: Integrand
    range: Range
    side: int

    @property
    def others(self) -> list[RandomVariable]:
        return [v for v in integrand(self.outer)[0] if v not in integrand(self.mean)[0]]

    @property
    def at_the_mean(self) -> Expr:
        def over(variables: list[RandomVariable], draws: dict[Expr, Expr]) -> Expr:
            if not variables:
                return substitute(self.f, {self.range.variable: self.mean, **draws})
            return Expectation.bind(variables[0], lambda v: over(variables[1:], {**draws, variables[0]: v}))

        return over(self.others, {})

    def claim(self, strict: bool) -> Boolean:
        return (Less if strict else AtMost)(*(self.at_the_mean, self.outer)[:: self.side])


@rule("Jensen's inequality")
def jensen(goal: Goal, curve: Convexity, strict: bool, by_chords: bool) -> Step:
    """Curvature is shown by the second derivative, or else by the chords that define it."""
    outer, mean, f, span, side = curve
    (variables, body), (inner, g), t = integrand(outer), integrand(mean), span.variable
    ends = [bound.at for bound in span[1:] if bound]
    need(side in (1, -1) and goal.claim == curve.claim(strict) and inner and set(inner) <= set(variables))
    need(
        type(t) is sp.Symbol
        and not any(part.has(t) for part in (goal.claim, *goal.facts, outer, mean, *ends))
    )
    need(f.free_symbols.isdisjoint(inner) and not any(end.free_symbols & {*variables} for end in ends))

    draws, rest = (Draws(goal, taken=[t, f, outer, mean, *ends]) for _ in range(2))
    places = {v: [w.law for w in variables[:i]].count(v.law) for i, v in enumerate(variables)}
    values = {v: draws.of(v.law, places[v]) for v in variables}
    value, defined = instance(f.xreplace(values), {t: g.xreplace(values)})
    placed = span.condition.xreplace({t: g.xreplace(values)})
    finiteness = sp.And(finite(outer), finite(mean), finite(curve.at_the_mean), *map(domain, ends))
    premises = [
        goal.asking(finiteness),
        draws.asking(sp.And(defined, placed, Equal(body.xreplace(values), value))),
    ]

    shape = f.xreplace({v: rest.of(v.law, places[v]) for v in curve.others})
    word = only_if(strict, "strictly ") + ("convex" if side > 0 else "concave")
    premises += _curvature(rest.asking(sp.true), shape, span, word, by_chords)
    if strict:
        need(len(inner) == 1)
        two = Draws(goal, taken=[mean])
        differ = ~Equal(*two.bodies([mean, mean]))
        premises.append(two.asking(differ).given(two.event(~Constant(inner[0].law), None)))
    where = "" if span.condition is sp.true else " where {3}"
    return Step(premises, f"{{0}} is {word} in {{1}} = {{2}}{where}.", f, t, g, span.condition)


def _curvature(goal: Goal, f: Expr, span: Range, word: str, by_chords: bool) -> list[Goal]:
    t = span.variable
    if by_chords:
        points = [t, (s := fresh(goal, "s", [f, span.condition])), fresh(goal, "r", [f, span.condition, s])][
            ::-1
        ]
        within = goal.given(*(span.condition.xreplace({t: point}) for point in points))
        chord = LAWS[word](lambda point: f.xreplace({t: point}), *points)
        return [goal.given(span.condition).asking(domain(f)), within.asking(chord)]
    inside = Range(t, *(bound and Bound(bound.at, True) for bound in span[1:]))
    rise = slope(f, t)
    bend = slope(rise, t) if rise.has(t) else sp.S.Zero
    smooth = sp.And(regular(f, t, True), regular(rise, t, True), domain(bend))
    sign = (Less if "strictly" in word else AtMost)(*(sp.S.Zero, bend)[:: 1 if "convex" in word else -1])
    interior = goal.given(inside.condition)
    return [
        interior.given(smooth).asking(sign),
        interior.asking(smooth),
        goal.given(span.condition).asking(regular(f, t, False)),
    ]
