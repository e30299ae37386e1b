"""Lemmas by Jensen's inequality: one integrand may be a convex or a concave function of another."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Kink, Less
from certeq.proofs.sampling.ranges import bounds, by_name, linear
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import first
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.moments import in_terms_of, laws
from certeq.proofs.trusted.kernel import Goal, Proof, Prover
from certeq.proofs.trusted.rules.algebra import Bound, Range
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.draws import Draws, finite, fresh, integrand
from certeq.proofs.trusted.rules.expectation import (
    Convexity,
    Manner,
    Term,
    dominated,
    jensen,
    take_expectations,
    total,
)
from certeq.proofs.trusted.rules.mean_value import slope
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Constant, Expectation, Surely, expectations


def by_jensen(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    t = fresh(lemmas.goal, "t", pool)
    for outer, mean in permutations(pool, 2):
        (variables, body), (inner, g) = integrand(outer), integrand(mean)
        if set(inner) <= set(variables) and outer not in expectations(mean):
            for f in in_terms_of(body, g, t, set(inner)):
                if not linear(f, t) and (sp.count_ops(g) <= sp.count_ops(body)):
                    _curve(lemmas, outer, mean, f, _range(lemmas, outer, mean, t), pool)


def by_tangents(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    """After Pratt: if g(c) = E[g(X)], a utility f may lie on one side of the a*g + b that touches it at c."""
    goal = lemmas.goal
    utilities = [e for e in pool if is_concrete(e.body)]
    pairs = [
        (outer, mean, c)
        for mean, outer in permutations(utilities, 2)
        if mean.variable == outer.variable and not linear(mean.body, mean.variable)
        for c in by_name(goal.claim.free_symbols - mean.free_symbols)
        if Equal(substitute(mean.body, {mean.variable: c}) - mean, 0) in goal.facts
    ]
    leaf = Lemmas(goal, lemmas.search.at(max(lemmas.search.effort, 1))).leaf  # it takes a derivative
    for _, mean, c in pairs:
        if not signs_from(goal.facts).defined(
            substitute(slope(mean.body, mean.variable), {mean.variable: c})
        ):
            lemmas.signs([mean])
            lemmas.attempt(Less(0, c), leaf)  # a root has no slope at 0
    any(_touching(lemmas, *pair, leaf) for pair in pairs)


def _touching(lemmas: Lemmas, outer: Expr, mean: Expr, c: Expr, leaf: Prover) -> bool:
    x, f, g = mean.variable, outer.body, mean.body
    f_c, g_c, ratio = (substitute(h, {x: c}) for h in (f, g, slope(f, x) / slope(g, x)))
    sides = [Term(sp.S.One, (outer,))], [Term(f_c - ratio * g_c), Term(ratio, (mean,))]
    strict = (varies := ~Constant(x.law)) in lemmas.goal.facts
    relation, manner = (Less, Manner(evidence=varies, point=c)) if strict else (AtMost, Manner())

    def prove(left: list[Term], right: list[Term], goal: Goal) -> Proof | None:
        loose = goal.keeping(lambda fact: not (isinstance(fact, Equal) and fact.has(Expectation)))
        return lemmas.search.apply(take_expectations, loose, left, right, manner, by=leaf)

    return not unreal(ratio) and any(
        lemmas.attempt(relation(total(left), total(right)), partial(prove, left, right))
        for left, right in permutations(sides)
    )


def _range(lemmas: Lemmas, outer: Expr, mean: Expr, t: sp.Symbol) -> Range:
    """Of the mean's integrand."""
    (variable, *others), g = integrand(mean)
    draws = Draws(lemmas.beside(outer), taken=[mean, t])
    (value,) = draws.bodies([mean])
    goal = draws.asking(sp.true)
    own = [b.at for side in bounds(goal.facts, value) for b in side]
    images = (
        []
        if others
        else [substitute(g, {variable: b.at}) for s in lemmas.payoff_bounds(variable.law) for b in s]
    )
    ends = [end for end in dict.fromkeys([*own, *images, sp.S.Zero]) if not unreal(end)]
    fixed = [
        Bound(end, strict)
        for end in ends
        if end.free_symbols.isdisjoint(draws.made.values())
        for strict in (True, False)
    ]

    def holds(side: Callable[[Expr], Boolean]) -> bool:
        likely = bool(others) or lemmas.is_likely(Surely(variable, side(g)))
        return likely and bool(lemmas.leaf(goal.asking(side(value))))

    low = next((b for b in fixed if holds(b.below)), None)
    return Range(t, low, next((b for b in fixed if holds(b.above)), None))


def _curve(lemmas: Lemmas, outer: Expr, mean: Expr, f: Expr, span: Range, pool: Sequence[Expr]) -> None:
    by_chords = any(node.has(span.variable) for node in f.atoms(AppliedUndef, If, Kink))
    varies = ~Constant(laws(mean)[0]) in lemmas.goal.facts and len(laws(mean)) == 1
    for side in (1, -1):
        curve = Convexity(outer, mean, f, span, side)
        if unreal(centre := curve.at_the_mean):
            return
        if curve.others and not lemmas.attempt(
            finite(centre), lambda goal: _equal_to_one(lemmas, goal, pool)
        ):
            return
        for strict in (True, False) if varies else (False,):

            def prove(goal: Goal, curve: Convexity = curve, strict: bool = strict) -> Proof | None:
                return lemmas.search.apply(jensen, goal, curve, strict, by_chords, by=lemmas.leaf)

            if lemmas.attempt(curve.claim(strict), prove):
                for other in pool if curve.others else ():
                    if laws(other) == laws(centre) and other != centre:
                        lemmas.compare(centre, other)
                return


def _equal_to_one(lemmas: Lemmas, goal: Goal, pool: Sequence[Expr]) -> Proof | None:
    same = (e for e in pool if laws(e) == laws(Expectation(*goal.claim.args)))
    proofs = (
        lemmas.search.apply(dominated, goal, [Term(sp.S.One, (e,))], True, by=lemmas.leaf) for e in same
    )
    return first(proofs)
