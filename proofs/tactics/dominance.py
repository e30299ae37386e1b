"""Dominance between laws: as a claim, and as the source of lemmas on their means."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Less, Min, Relation
from certeq.proofs.search import Search, final, first
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.moments import as_terms
from certeq.proofs.tactics.numbers import outermost
from certeq.proofs.tactics.payoffs import by_comparison, by_rule, ends_of, functions_of, region_of
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, conjuncts
from certeq.proofs.trusted.rules.dominance import (
    Utility,
    above_by_dominance,
    by_dominance,
    by_levels,
    by_spread,
    finite_by_dominance,
)
from certeq.proofs.trusted.rules.draws import fresh, integrand
from certeq.proofs.trusted.rules.laws import Law, compared_laws, drawn_in
from certeq.proofs.trusted.rules.logic import alternatives, contradiction, cut, suppose
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import Dominates, Expectation, Integrable, Surely
from certeq.symbolic.terms.laws import Dominance, RankMean, is_joint

_MOST_STEPS = 3  # in which one draw after another is replaced by a better one
ONE = sp.S.One


def dominance(goal: Goal, search: Search) -> Proof | None:
    """Claims of dominance, and those that its definition leads to."""
    claim = goal.claim
    open_cases = [f for f in goal.facts if _is_unless_impossible(f) and {*f.args}.isdisjoint(goal.facts)]
    if open_cases and claim.has(Expectation, Integrable) and not isinstance(claim, Dominance):
        known = [part for part in open_cases[0].args if signs_from(goal.facts).holds(part)]
        return search.apply(cut, goal, *known) if known else search.apply(alternatives, goal, open_cases[0])
    if isinstance(claim, Integrable):
        return final(_finite(goal, search) or by_comparison(goal, search))
    if isinstance(claim, sp.Or) and (outermost(claim, Dominance) or _is_unless_impossible(claim)):
        parts = sorted(claim.args, key=lambda part: (isinstance(part, sp.Not), isinstance(part, Equal)))
        return first(search.apply(suppose, goal, part) for part in parts)
    if isinstance(claim, Dominance) or (isinstance(claim, Dominates) and goal.has(Dominance)):
        search.trying("the definition of dominance")
        goal = goal.keeping(lambda fact: not fact.has(RankMean))  # or their lemmas would ask for it again
        return final(None if seems_false(goal, claim) else search.apply(by_levels, goal))
    if isinstance(claim, sp.Not) and isinstance(claim.args[0], Dominance):
        return final(search.apply(contradiction, goal))
    if isinstance(claim, Surely) and goal.has(Dominance):
        _floors(lemmas := Lemmas(goal, search))
        return lemmas.then(search.prove) if lemmas.found else None
    return None


def _is_unless_impossible(fact: Boolean) -> bool:
    """That a part of a mixture has no chance, or else a finite mean."""
    return isinstance(fact, sp.Or) and {type(part) for part in fact.args} == {Equal, Integrable}


def orders(goal: Goal, *kinds: type) -> Iterator[tuple[Boolean, Law, Law]]:
    """Each fact of these kinds, with its better law and its worse."""
    for fact in goal.facts:
        with suppress(InapplicableError):
            if isinstance(fact, kinds):
                yield fact, *compared_laws(fact)[:2]


def _floors(lemmas: Lemmas) -> None:
    x = fresh(lemmas.goal, "x")
    facts = list(orders(lemmas.goal, Dominance))
    for fact, better, worse in facts * len(facts):
        ends = [end for end in ends_of(lemmas.goal.given(*lemmas.found), worse, x) if end.rhs == x]
        ends += [AtMost(part.payoff, x) for part in worse.parts if not part.variables]
        for end in ends:
            claim = better.surely(partial(end.func, end.lhs))
            by_rule(lemmas, claim, above_by_dominance, fact, end.lhs, isinstance(end, Less))


def _finite(goal: Goal, search: Search) -> Proof | None:
    """The mean of min(…, z) is finite if it is so for a worse law."""
    mean, x = Expectation(*goal.claim.args), fresh(goal, "x")
    body = integrand(mean)[1]
    ceilings = [part for part in body.args if not drawn_in(part)] if isinstance(body, Min) else []
    return first(
        search.apply(finite_by_dominance, goal, fact, Utility(x, ((ONE, f),)), ceiling)
        for ceiling in ceilings
        for fact, better, _ in orders(goal, Dominance, Dominates)
        for f in functions_of(better, mean, x)
    )


def ordering(lemmas: Lemmas, better: Law, worse: Law) -> Iterator[Boolean]:
    """Dominance of the one over the other, of the first order and of the second, as it is given or proved."""
    t, goal = sp.Symbol("t"), lemmas.goal.given(*lemmas.found)
    wanted = [Dominance.bind(t, lambda t: (better.above(t), worse.above(t)), order) for order in (1, 2)]
    x = fresh(goal, "x")
    pair = [law.above(x) for law in (better, worse)]
    given = [f for f, *both in orders(goal, Dominance, Dominates) if [law.above(x) for law in both] == pair]
    if given:
        yield from given
    else:
        yield from (claim for claim in wanted if lemmas.attempt(claim, lemmas.search.prove))


def by_orders(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    """Compare each mean with that of the same function under a better law, or a worse."""
    goal = lemmas.goal
    if not any(orders(goal, Dominance)):
        return
    facts = list(orders(goal, Dominance, Dominates))
    lemmas.search.trying("stochastic dominance")
    _floors(lemmas)
    x, means, tried = fresh(goal, "x", pool), list(pool), set()
    for fact, *pair in facts * _MOST_STEPS:
        for f in [f for law in pair for mean in means for f in functions_of(law, mean, x)]:
            if (fact, f) not in tried:
                tried.add((fact, f))
                means += _compared(lemmas, fact, x, [(ONE, f)], means)
    if any(isinstance(lemma, Relation) for lemma in lemmas.found):
        lemmas.twins(means)
    for fact, better, _ in facts if isinstance(goal.claim, Relation) else ():
        terms = as_terms(goal.claim.rhs - goal.claim.lhs, outermost(goal.claim, Expectation))
        own = [(c, f) for c, es in terms if len(es) == 1 for f in functions_of(better, es[0], x)]
        if len(own) > 1:
            _compared(lemmas, fact, x, own, means)


def by_chains(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    """The means of one function under two laws, between which dominance has first to be shown."""
    goal = lemmas.goal
    if not goal.has(Dominance, Dominates) or goal.claim.has(Min, If):  # which the definition itself compares
        return
    x = fresh(goal, "x", pool)
    for a, b in permutations(pool, 2):
        better, worse = (Law.of(_payoff(integrand(mean)[1])) for mean in (a, b))
        f = next(functions_of(better, a, x), None)
        if f is not None and f in functions_of(worse, b, x):
            for fact in ordering(lemmas, better, worse):
                _compared(lemmas, fact, x, [(ONE, f)], pool)


def _payoff(body: Expr) -> Expr:
    """The least part of the integrand that holds all its draws."""
    inner = [part for part in body.args if drawn_in(part)]
    return (
        _payoff(inner[0]) if len(inner) == 1 and isinstance(inner[0], Expr) and not is_joint(body) else body
    )


def _compared(
    lemmas: Lemmas, fact: Boolean, x: sp.Symbol, terms: list[tuple[Expr, Expr]], known: Sequence[Expr]
) -> list[Expr]:
    """For a sum of functions, or for its negative. Gives the further means that it brings in."""
    *pair, _ = compared_laws(fact)
    with suppress(InapplicableError):
        for side in (1, -1):
            u = Utility(x, tuple((side * c, f) for c, f in terms))
            high, low = map(u.mean, pair)
            if not lemmas.is_likely(claim := AtMost(low.value, high.value)):
                continue
            if not all(
                lemmas.attempt(part, lemmas.search.prove) for part in conjuncts(low.finite & high.finite)
            ):
                return []
            u = u._replace(region=region_of(lemmas, pair, x, *(f for _, f in terms)))
            if by_rule(lemmas, claim, by_dominance, fact, u, ()) or by_rule(
                lemmas, claim, by_spread, fact, u
            ):
                return [mean for mean in outermost(claim, Expectation) if mean not in known]
    return []
