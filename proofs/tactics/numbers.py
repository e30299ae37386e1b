"""Handing a goal to the prover for real numbers: expectations and unknown functions become variables."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.proofs.sampling.samples import seems_false
from certeq.proofs.search import Search, first
from certeq.proofs.tactics import real
from certeq.proofs.tactics.arithmetic import by_z3
from certeq.proofs.tactics.instances import instances
from certeq.proofs.tactics.matching import asserted, choices
from certeq.proofs.trusted.kernel import Goal, Proof, conjuncts, key
from certeq.proofs.trusted.rules.algebra import identity
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.draws import ABOUT_LAWS, as_numbers, fresh
from certeq.proofs.trusted.rules.functions import declared
from certeq.proofs.trusted.rules.quantifiers import Choice, instantiate
from certeq.proofs.trusted.rules.signs import essential
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Exists,
    Expectation,
    ForAll,
    Integrable,
    LawPredicate,
    Quantifier,
)
from certeq.symbolic.terms.laws import Conditional, Dominance, RankMean
from certeq.symbolic.terms.unknowns import base, name_of

_MOST_ROUNDS = 3  # in which instances of a `forall` bring terms for further ones


def outermost(term: Any, *kinds: Any) -> list[Any]:
    """The nodes of these kinds that are within no binder, and no other such node."""
    return list(_outermost(term, kinds))


@lru_cache(maxsize=1 << 15)
def _outermost(term: sp.Basic, kinds: tuple[Any, ...]) -> tuple[Any, ...]:
    if isinstance(term, kinds):
        return (term,)
    inner = () if isinstance(term, Binder) else (node for arg in term.args for node in _outermost(arg, kinds))
    return tuple(dict.fromkeys(inner))


def recalled(goal: Goal, search: Search) -> Proof | None:
    """A proof of the same claim from fewer facts."""
    return covering(goal, search) if goal.claim.has(*ABOUT_LAWS, Equivalent) else None


def covering(goal: Goal, search: Search) -> Proof | None:
    return next((proof for proof in search.proofs.values() if proof.goal.covers(goal)), None)


def as_real(goal: Goal, search: Search, focus: bool = True) -> Proof | None:
    """With `focus`, facts that are not linked to the claim are left out."""
    if not is_real(goal.claim):
        return None
    prove = partial(_with_properties, search=search, focus=focus)
    general = [fact for fact in goal.facts if asserted(fact) and not fact.has(*ABOUT_LAWS, Equivalent)]
    parts = [goal.claim, *filter(is_real, goal.facts)]

    def attempts() -> Iterator[Proof | None]:
        yield prove(goal)
        tried: list[Choice] = []
        for rounds in range(1, 2 + min(search.effort, _MOST_ROUNDS)) if general else ():
            if tried != (tried := choices(general, parts, rounds)):
                yield search.apply(instantiate, goal, tried, by=prove)

    return first(attempts())


def _with_properties(goal: Goal, search: Search, focus: bool) -> Proof | None:
    facts = [fact for fact in goal.facts if is_real(fact)]
    parts = [goal.claim, *(linked(goal.claim, facts) if focus else facts)]
    named = partial(_named, search=search, focus=focus)
    return first(
        search.apply(declared, goal, some, by=named) if some else named(goal)
        for some in instances(goal, calls([goal.claim]), calls(parts))
    )


def is_real(condition: Boolean) -> bool:
    opaque = outermost(condition, Quantifier, Integrable, LawPredicate, Dominance, Exists)
    return not any(node.has(*ABOUT_LAWS, Equivalent, ForAll) for node in opaque)


def _named(goal: Goal, search: Search, focus: bool) -> Proof | None:
    every = essential(tuple(filter(is_real, goal.facts)))
    facts = linked(goal.claim, every) if focus else every
    names: dict[Expr, sp.Symbol] = {}
    for term in (term for part in (goal.claim, *facts) for term in outermost(part, *_OPAQUE)):
        letter = base(name_of(term)) if isinstance(term, AppliedUndef) else "m"
        if term not in names:
            names[term] = fresh(goal, f"{letter}{len(names) + 1}", names.values())
    return search.apply(as_numbers, goal, names, facts, by=lambda rest: _real(rest, search))


def cited(proof: Proof, facts: Sequence[Boolean]) -> list[Boolean] | None:
    """Those of the facts that z3 needed in a proof by `as_real`. None if it is not by z3."""
    while proof.key in (key(declared), key(instantiate)):
        proof = proof.premises[-1]
    if proof.key != key(as_numbers) or (step := proof.premises[0]).key != key(by_arithmetic):
        return None
    (names, _), (_, told, _) = proof.arguments, step.arguments
    needed = {step.goal.facts[each] for each in told if isinstance(each, int)}
    return [fact for fact in facts if not needed.isdisjoint(conjuncts(substitute(fact, names)))]


def _real(goal: Goal, search: Search) -> Proof | None:
    """At effort 0, straight to the methods that decide: small lotteries have already served as samples."""
    if proof := search.proofs.get(goal) or real.evident(goal, search):
        return proof
    if goal not in search.failures:
        search.failures[goal] = -1  # below any effort
        if proof := search.apply(identity, goal) or _arithmetic(goal, search.quick):
            return search.proofs.setdefault(goal, proof)
    return search.prove(goal) if search.effort else None


def _arithmetic(goal: Goal, search: Search) -> Proof | None:
    """Integrands mostly compare by monotonicity, which shows best before their exponentials are split."""
    search.trying("z3 with lemmas")
    curved = goal.claim.has(sp.exp, sp.log) or any(not n.exp.is_Integer for n in goal.claim.atoms(sp.Pow))
    if curved and seems_false(goal, briefly=True):  # z3 would take many rounds to give up
        return None
    variants = (False, True)[: 1 + curved]
    return first(by_z3(goal, search, laws) for laws in variants)


_OPAQUE = (Expectation, Equivalent, RankMean, Conditional, AppliedUndef)


def _subjects(term: Any) -> set[Any]:
    """Its variables, counting each expectation and each unknown function as one."""
    functions = (base(name_of(call)) for call in calls([term]))
    return {*outermost(term, Expectation, Equivalent, RankMean, Conditional, sp.Symbol), *functions} | {
        symbol
        for node in outermost(term, Binder)
        if not isinstance(node, _OPAQUE)
        for symbol in node.free_symbols
    }


def linked(claim: Boolean, facts: Sequence[Boolean]) -> Sequence[Boolean]:
    """The facts that share a subject with the claim, or with another such fact."""
    subjects = {fact: _subjects(fact) for fact in facts}
    reached = _subjects(claim)
    if not reached:
        return facts
    while more := {s for own in subjects.values() if own & reached for s in own} - reached:
        reached |= more
    return [fact for fact in facts if subjects[fact] & reached]


def calls(terms: Iterable[Any]) -> list[AppliedUndef]:
    found = [call for term in terms for call in outermost(term, AppliedUndef)]
    return list(
        dict.fromkeys([*found, *(calls(arg for call in found for arg in call.args) if found else ())])
    )
