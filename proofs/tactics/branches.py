"""Getting to a smooth formula: equations are used up, and each `if`, `abs`, `min` or `max` is resolved."""

from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, If, Kink, Less, Relation
from certeq.core.sign_sets import NEGATIVE, POSITIVE
from certeq.proofs.sampling.ranges import by_name, zeros
from certeq.proofs.sampling.samples import is_concrete, samples, signs_at
from certeq.proofs.search import Search, first
from certeq.proofs.trusted.kernel import Goal, Proof, negation
from certeq.proofs.trusted.rules.algebra import compared
from certeq.proofs.trusted.rules.logic import alternatives, cases, cut, eliminate, suppose
from certeq.proofs.trusted.rules.pruning import forks, prune
from certeq.proofs.trusted.rules.signs import comparison, signs_from, stating
from certeq.symbolic.terms.binders import Binder


def settle_branches(goal: Goal, search: Search) -> Proof | None:
    """Take the branches that the facts decide."""
    if not goal.has(If, Kink):
        return None
    forked = [fact for fact in goal.facts if comparison(fact) and fact.has(If, Kink)]
    if proof := search.apply(prune, goal, forked, by=[search.quick.prove, search.prove]):
        return proof
    plain = goal.keeping(lambda fact: not fact.has(If, Kink))
    tests = (side for test in open_tests(goal, [goal.claim, *forked]) for side in (test, negation(test)))
    likely = (test for test in tests if all(point.holds(test) is not False for point in samples(goal)))
    known = [test for test in likely if search.quick.prove(plain.asking(test))]
    return search.apply(cut, goal, *known) if known else None


def split_branches(goal: Goal, search: Search) -> Proof | None:
    test = next(open_tests(goal, [goal.claim, *filter(comparison, goal.facts)]), None)
    return None if test is None else search.apply(cases, goal, test)


def open_tests(goal: Goal, terms: list[Any]) -> Iterator[Boolean]:
    """The undecided comparisons that choose the outermost branches, or those within such comparisons."""
    signs = signs_from(goal.facts)
    atoms = (atom for term in terms for fork in forks(term) for atom in _atoms(fork.test))
    for atom in dict.fromkeys(atoms):
        if signs.holds(atom) is None and is_concrete(atom):
            yield from open_tests(goal, [atom]) if atom.has(If, Kink) else [atom]


def _atoms(condition: Boolean) -> Iterator[Boolean]:
    if isinstance(condition, Relation):
        yield condition
    elif isinstance(condition, sp.logic.boolalg.BooleanFunction):
        for part in condition.args:
            yield from _atoms(part)


def use_equation(goal: Goal, search: Search) -> Proof | None:
    """Solve a fact for one variable, and put the solution in."""
    for x, value in _solutions(goal):
        facts = [fact for fact in goal.facts if fact.has(x)]
        if all(map(is_concrete, (goal.claim, *facts))) and search.quick.prove(goal.asking(Equal(x, value))):
            quick = search.quick.prove
            sure = [fact for fact in facts if not isinstance(fact, sp.Or)]
            return search.apply(eliminate, goal, x, value, sure, by=[quick, quick, search.prove])
    return None


def _solutions(goal: Goal) -> Iterator[tuple[Expr, Expr]]:
    signs = signs_from(goal.facts)
    terms = [term for term, _ in filter(None, map(comparison, goal.facts))]
    found = (
        (x, value)
        for term in terms
        if signs.of(term) == {0}
        for x in by_name(term.free_symbols & goal.claim.free_symbols)
        for value in zeros(term, x)
        if goal.claim not in (Equal(x, value), Equal(value, x))
    )
    yield from sorted(found, key=lambda pair: sp.count_ops(pair[1]))


def choose_alternative(goal: Goal, search: Search) -> Proof | None:
    """Of a claim with `or`, a part that holds at every sample, or else any part where the others fail."""
    if not isinstance(goal.claim, sp.Or):
        return None
    parts = [part for part in goal.claim.args if part.atoms(Relation)]
    parts.sort(key=lambda part: -sum(point.holds(part) is not False for point in samples(goal)))
    return first(search.apply(suppose, goal, part) for part in parts[:2])


def choose_side(goal: Goal, search: Search) -> Proof | None:
    """Of a claim with `!=`, the side that the samples are on."""
    term, allowed = compared(goal)
    seen = signs_at(term, samples(goal))
    return (
        search.apply(cut, goal, stating(term, seen))
        if seen in (POSITIVE, NEGATIVE) and seen < allowed
        else None
    )


def split_fact(goal: Goal, search: Search) -> Proof | None:
    """A fact with `or` or `!=` about the claim's symbols."""
    signs = signs_from(goal.facts)
    for fact in goal.facts:
        if fact.free_symbols & goal.claim.free_symbols and is_concrete(fact):
            if (stated := comparison(fact)) and signs.of(stated[0]) == {1, -1}:
                return search.apply(cases, goal, Less(0, stated[0]))
            parts = fact.args if isinstance(fact, sp.Or) else ()
            if parts and all(part.atoms(Relation) and not signs.holds(part) for part in parts):
                return search.apply(alternatives, goal, fact)
    return None


def positive_bases(goal: Goal, search: Search) -> Proof | None:
    """The laws of powers and logs need positive bases: show that one is, or else set its zero apart."""
    signs = signs_from(goal.facts)
    bases = [base for base in dict.fromkeys(_bases(goal.claim)) if not signs.positive(base)]
    for base in bases:
        likely = all(point.sign(base) in (1, None) for point in samples(goal))
        if likely and search.shallower.prove(goal.asking(Less(0, base))):
            return search.apply(cut, goal, Less(0, base))
    zero = next((base for base in bases if signs.of(base) == {0, 1} and _is_solvable(base)), None)
    return None if zero is None else search.apply(cases, goal, Less(0, zero))


def _is_solvable(base: Expr) -> bool:
    return any(not root.has(sp.Pow) for x in base.free_symbols for root in zeros(base, x))


def _bases(term: sp.Basic) -> Iterator[Expr]:
    """Innermost first."""
    if not isinstance(term, Binder | If):
        for arg in term.args:
            yield from _bases(arg)
        if isinstance(term, sp.log) or (term.is_Pow and not term.exp.is_Integer):
            yield term.args[0]
