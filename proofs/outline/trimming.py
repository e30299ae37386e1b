"""The same proof with only the facts and lemmas that it needs. The kernel checks each smaller step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import combinations
from typing import Any, TypeVar

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.functions import MONOTONE
from certeq.core.nodes import AtMost, Equal, Kink, Less, Relation
from certeq.proofs.trusted.kernel import Goal, Proof, infer
from certeq.proofs.trusted.recheck import all_rules
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.lemmas import Citation, about
from certeq.proofs.trusted.rules.logic import cut
from certeq.proofs.trusted.rules.signs import by_signs
from certeq.proofs.trusted.rules.trends import by_parts
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.unknowns import Declared

T = TypeVar("T")
Arguments = tuple[Any, ...]
_LISTS = {"functions.declared": 0, "quantifiers.instantiate": 0, "arithmetic.by_arithmetic": 1}  # the place
_DETOURS = ("mean_value.from_anchor", "logic.eliminate", "reshaping.by_logarithms")
_MOST_TERMS = 5  # among which every pair gets its lemmas
_MOST_WORK = 60_000  # for z3, which may labour long at a step that has lost a fact


def fewest(items: Sequence[T], suffice: Callable[[tuple[T, ...]], Any], kept: Sequence[T] = ()) -> list[T]:
    """Some of the items that suffice beside those kept, with none to spare. The earlier are preferred."""
    if suffice(tuple(kept)):
        return []
    if len(items) <= 1:
        return list(items)
    early, late = items[: len(items) // 2], items[len(items) // 2 :]
    later = fewest(late, suffice, (*kept, *early))
    return fewest(early, suffice, (*kept, *later)) + later


def steps(proof: Proof) -> list[Proof]:
    found = {proof: None}
    for premise in proof.premises:
        found |= dict.fromkeys(steps(premise))
    return list(found)


def trimmed(proof: Proof) -> Proof:
    @cache
    def visit(node: Proof) -> Proof:
        node = _without_detour(node) if node.key in _DETOURS else node
        node = _by_monotonicity(node) or node
        if node.key == "functions.established" and (
            rest := _with_functions(node.premises[1], node.goal.functions)
        ):
            return visit(rest)
        premises = [visit(premise) for premise in node.premises]
        direct = (premise for premise in premises if premise.goal.covers(node.goal))
        least = next(direct, None) or _with_least(node, premises)
        return visit(shorter) if (shorter := _without_restatement(least)) else least

    return visit(proof)


def plain_lemmas(claim: Boolean) -> list[Citation]:
    """On the signs and the trends of its known functions and powers, if it has few."""
    terms = [
        node
        for node in sp.ordered(claim.atoms(sp.Pow, *MONOTONE))
        if not (node.is_Pow and node.exp.is_Integer)
    ]
    pairs = [*((term, None) for term in terms), *combinations(terms, 2)] if len(terms) <= _MOST_TERMS else []
    return [Citation(a, b, 0, i) for a, b in pairs for i in range(len(about(a, b, 0)))]


@lru_cache(maxsize=1024)
def never_equal(test: Boolean, facts: tuple[Boolean, ...]) -> bool:
    """Whether the kernel finds that the trends of the known functions rule the equation out."""
    return bool(_by_trends(Goal(facts, ~test), test))


def _by_trends(goal: Goal, relation: Boolean) -> Proof | None:
    if not isinstance(relation, Relation) or relation.has(Binder) or not (lemmas := plain_lemmas(relation)):
        return None
    told = [i for i, fact in enumerate(goal.facts) if isinstance(fact, Relation) and not fact.has(Binder)]
    return infer(by_arithmetic, goal, False, [*told, *lemmas], _MOST_WORK // 3, by=())


def _with_functions(proof: Proof, functions: Declared) -> Proof | None:
    """The same steps, if they hold with only these properties of the functions."""
    lost = proof.goal.functions - functions

    @cache
    def again(node: Proof) -> Proof | None:
        def premise(asked: Goal) -> Proof | None:
            same = (each for each in node.premises if each.goal.claim == asked.claim)
            return next((again(each) for each in same if {*each.goal.facts} <= {*asked.facts}), None)

        goal = replace(node.goal, functions=node.goal.functions - lost)
        return infer(all_rules()[node.key], goal, *node.arguments, by=premise)

    try:
        return again(proof)
    except (CerteqError, ValueError):
        return None


def _without_detour(proof: Proof) -> Proof:
    """One step of arithmetic in its place, if the kernel finds that the trends of the functions suffice."""
    return _by_trends(proof.goal, proof.goal.claim) or proof


def _by_monotonicity(proof: Proof) -> Proof | None:
    """In place of the cases of a `min` or a `max`, where the claim compares one term at two points."""
    claim = proof.goal.claim
    if not (isinstance(claim, Less | AtMost) and claim.has(Kink)) or proof.key == "trends.by_parts":
        return None
    left, right = (side.free_symbols for side in claim.args)
    if not len(left - right) == len(right - left) == 1:
        return None
    return infer(
        by_parts, proof.goal, *(left - right), *(right - left), {}, by=partial(infer, by_signs, by=())
    )


def _without_restatement(proof: Proof) -> Proof | None:
    """Straight from the lemmas of its one lemma, if only equations lead from that to the claim."""
    if (
        proof.key != "logic.cut"
        or len(proof.premises) != 2
        or (lemma := proof.premises[0]).key != "logic.cut"
    ):
        return None
    ends = proof.premises[-1], lemma.premises[-1]
    if not all(steps(end)[-1].key == "arithmetic.by_arithmetic" and len(steps(end)) <= 2 for end in ends):
        return None
    if not all(isinstance(fact, Equal) or fact == lemma.goal.claim for fact in ends[0].goal.facts):
        return None

    def prove(asked: Goal) -> Proof | None:
        told = [i for i, fact in enumerate(asked.facts) if isinstance(fact, Relation)]
        shown = next((each for each in lemma.premises if each.goal.covers(asked)), None)
        return shown or infer(by_arithmetic, asked, False, told, _MOST_WORK, by=())

    return infer(cut, proof.goal, *lemma.arguments, by=prove)


def _with_least(proof: Proof, premises: list[Proof]) -> Proof:
    if proof.key == "variables.by_elimination":  # slow to run again, and on a wider range very slow to fail
        return proof
    facts, rule = proof.goal.facts, all_rules()[proof.key]

    def premise(asked: Goal) -> Proof | None:
        return next((each for each in premises if each.goal.covers(asked)), None)

    def again(kept: Sequence[Boolean], arguments: Arguments) -> Proof | None:
        goal = replace(proof.goal, facts=tuple(fact for fact in facts if fact in kept))
        try:
            return infer(rule, goal, *_restricted(proof, goal, arguments), by=premise)
        except (CerteqError, ValueError):  # arguments that were found for more facts may not fit fewer
            return None

    arguments = _shortened(proof, lambda shorter: again(facts, shorter))
    attempt = cache(lambda kept: again(kept, arguments))
    if len(arguments) < len(proof.arguments):  # some lemmas have gone, and their premises with them
        premises = list((again(facts, arguments) or proof).premises)
    wanted = {fact for each in premises for fact in each.goal.facts}
    passed = [fact for fact in facts if fact in wanted]
    own = fewest(
        [fact for fact in facts if fact not in wanted], lambda kept: attempt(frozenset(kept)), passed
    )
    return attempt(frozenset((*passed, *own))) or proof


def _shortened(proof: Proof, works: Callable[[Arguments], Proof | None]) -> Arguments:
    """The arguments, without the lemmas and instances that nothing uses."""
    arguments = proof.arguments
    if proof.key == "logic.cut":
        lemmas = list(arguments)
        for lemma in reversed(arguments):
            if works(rest := tuple(each for each in lemmas if each != lemma)):
                lemmas = list(rest)
        return tuple(lemmas)
    if (place := _LISTS.get(proof.key)) is None:
        return arguments

    def with_only(kept: Sequence[Any]) -> Arguments:
        listed = tuple(each for each in arguments[place] if each in kept or isinstance(each, int))
        return (*arguments[:place], listed, *arguments[place + 1 :])

    optional = [each for each in arguments[place] if not isinstance(each, int)]
    return with_only(fewest(optional, cache(lambda kept: works(with_only(kept))))) if optional else arguments


def _restricted(proof: Proof, goal: Goal, arguments: Arguments) -> Arguments:
    """Some arguments point at facts, which may have moved or gone."""
    if proof.key == "arithmetic.by_arithmetic":
        laws, told, work = arguments
        places = {proof.goal.facts.index(fact): i for i, fact in enumerate(goal.facts)}
        moved = [places.get(each) if isinstance(each, int) else each for each in told]
        return laws, [each for each in moved if each is not None], min(work, _MOST_WORK)
    return arguments
