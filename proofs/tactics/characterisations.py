"""Goals with `satisfies(…)`: the audit's arguments show it, and violations say where it cannot hold."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import permutations

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Less
from certeq.core.sign import Point
from certeq.numeric.analysis.roots import simplest
from certeq.proofs.sampling.points import points
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search, final, first
from certeq.proofs.trusted.kernel import Goal, Proof, negation
from certeq.proofs.trusted.rules.axioms.claims import at_case, by_audit
from certeq.proofs.trusted.rules.logic import alternatives, cases, contradiction, eliminate, suppose
from certeq.proofs.trusted.rules.quantifiers import detach
from certeq.proofs.trusted.rules.signs import comparison, essential, signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.theories.satisfaction import Complies

Values = Mapping[Expr, Expr]
_MOST_CUTS = 2  # one within another, of the parameters' range
_SAMPLES, _STARTS = 10, 3  # points of the range, and those of them at which a violation is sought


def characterised(goal: Goal, search: Search) -> Proof | None:
    return final(first(_attempts(goal, search))) if goal.has(Complies) else None


def _attempts(goal: Goal, search: Search) -> Iterator[Proof | None]:
    claim, plain = goal.claim, goal.keeping(lambda fact: not fact.has(Complies))
    if isinstance(claim, sp.Or) and claim.has(Complies):
        parts = sorted((part for part in claim.args if part.has(Complies)), key=sp.default_sort_key)
        yield search.apply(suppose, goal, parts[0])
        return
    if isinstance(claim, sp.Not) and isinstance(claim.args[0], Complies):
        yield search.apply(contradiction, goal)
    if claim.has(Complies) and not isinstance(claim, Complies):
        return
    yield _by_audit(goal, search) if goal == plain else search.prove(plain)
    for fact in (fact for fact in goal.facts if fact.has(Complies)):
        if isinstance(fact, Complies):
            yield _by_violations(goal, fact, search)
        elif isinstance(fact, sp.Or):
            yield search.apply(alternatives, goal, fact)
        elif isinstance(fact, sp.Not) and isinstance(fact.args[0], Complies):
            yield search.apply(contradiction, plain.given(fact), fact)
        elif isinstance(fact, sp.Implies) and negation(fact.args[0]) not in goal.facts:
            yield search.apply(cases, goal, fact.args[0], by=[partial(_detached, fact, search), search.prove])


def _detached(fact: Boolean, search: Search, goal: Goal) -> Proof | None:
    return search.apply(detach, goal, fact)


def _by_audit(goal: Goal, search: Search) -> Proof | None:
    from certeq.proofs.counterexamples.axioms.families import violation  # NumPy is slow to load
    from certeq.proofs.tactics.axioms import prove

    claim = goal.claim
    for fact in goal.facts:
        for x, value in permutations(fact.args) if isinstance(fact, Equal) else ():
            if x.is_Symbol and x in claim.free_symbols and x not in value.free_symbols:
                return search.apply(eliminate, goal, x, value, [f for f in goal.facts if f.has(x)])
    search.trying("the audit's arguments for all lotteries")
    samples = [] if claim.has(AppliedUndef) else _samples(goal.facts, claim.free_symbols)[:2]
    if any(violation(substitute(claim, each), 0) for each in samples):
        return None
    deeper = search.at(max(search.effort, 1))  # as the audit begins
    return first(
        search.apply(by_audit, goal, by=[search.prove, partial(prove, search=each)])
        for each in (search, deeper)
    )


def _samples(facts: tuple[Boolean, ...], symbols: set[sp.Symbol]) -> list[Values]:
    known = tuple(filter(is_concrete, facts))
    every = symbols.union(*(fact.free_symbols for fact in known))
    found = (each for seed in (-1, 1) for each in points(known, every, _SAMPLES, seed))
    rational = (each for each in found if all(value.is_Rational for value in each.values()))
    return [each for each in rational if all(map(Point(each).holds, known))]


def _by_violations(goal: Goal, fact: Complies, search: Search, cuts: int = _MOST_CUTS) -> Proof | None:
    """Wherever the claim would fail, a case breaks the axiom. Each part of that range may need its own."""
    from certeq.proofs.counterexamples.axioms.families import violation, widest

    onwards = partial(_by_violations, fact=fact, search=search, cuts=cuts)
    if fact.has(AppliedUndef):
        return None
    if goal.claim is not sp.false:
        return search.apply(contradiction, goal, by=onwards)
    search.trying("cases against the axiom")
    plain = goal.keeping(lambda each: not each.has(Complies))
    if not (samples := _samples(plain.facts, fact.free_symbols)):
        return search.prove(plain)
    for each in (each for each in essential(plain.facts) if each.free_symbols & fact.free_symbols):
        if isinstance(each, sp.Or) and all(map(comparison, each.args)):
            return search.apply(alternatives, goal, each, by=onwards)
    hunted = ((at, violation(substitute(fact, at), min(search.effort, 2))) for at in samples[:_STARTS])
    families = []
    for at, found in hunted:
        families += [widest(fact, found, at, samples)] if found else []
        if not found or len(families[-1].reached) == len(samples):
            break
    if not families:
        return None
    entries, signs, reached = max(families, key=lambda family: len(family.reached))
    if len(reached) == len(samples):
        return search.apply(at_case, goal, fact, entries, signs, by=search.at(max(search.effort, 1)).prove)
    missed = [each for each in samples if each not in reached]
    if not cuts or not any(violation(substitute(fact, each), 1) for each in missed[:3]):
        return None
    test = _divide(goal, reached, missed)
    return search.apply(cases, goal, test, by=partial(onwards, cuts=cuts - 1))


def _divide(goal: Goal, reached: list[Values], missed: list[Values]) -> Boolean:
    """A comparison that may part the two: at a value that the facts exclude, or else at a simple fraction."""
    for fact in goal.facts:
        denied = fact.args[0] if isinstance(fact, sp.Not) else None
        if isinstance(denied, Equal) and signs_from(goal.facts).holds(test := Less(*denied.args)) is None:
            return test
    pairs = (
        (x, *sorted((a[x], b[x])))
        for x in by_name(reached[0])
        for a in reached
        for b in missed
        if a[x] != b[x]
    )
    x, low, high = min(pairs, key=lambda pair: pair[2] - pair[1])
    return Less(x, sp.Rational(simplest(Fraction(low.p, low.q), Fraction(high.p, high.q))))
