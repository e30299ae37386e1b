"""Sample points of a goal. They steer the search and prune it, and prove nothing."""

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.sign import Point
from certeq.core.sign_sets import SignSet
from certeq.proofs.sampling.points import Glance, points
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.signs import comparison, essential
from certeq.symbolic.terms.binders import Binder, LawPredicate

_TRIES, _FEW_TRIES = 20, 10


@lru_cache(maxsize=1 << 14)
def is_concrete(term: Expr | Boolean) -> bool:
    """Whether numbers for its symbols give it a value."""
    return not term.has(AppliedUndef, Binder, LawPredicate)


def samples(goal: Goal, briefly: bool = False) -> list[Point]:
    """Points at which no fact is seen to fail."""
    facts = essential(tuple(filter(is_concrete, goal.facts)))
    symbols = frozenset(goal.claim.free_symbols).union(*(fact.free_symbols for fact in facts))
    return _samples(facts, symbols, _FEW_TRIES if briefly else _TRIES + 8 * len(symbols))


@lru_cache(maxsize=512)
def _samples(facts: tuple[Boolean, ...], symbols: frozenset[Expr], tries: int) -> list[Point]:
    found = map(Glance, points(facts, symbols, tries, seed=-1))
    return [point for point in found if all(point.holds(fact) is not False for fact in facts)]


def signs_at(term: Expr, where: Iterable[Point]) -> SignSet:
    return frozenset(sign for point in where if (sign := point.sign(term)) is not None)


def seems_false(goal: Goal, briefly: bool = False) -> bool:
    """At a sample that meets every fact."""
    if not (goal.claim is sp.false or comparison(goal.claim)) or not all(
        map(is_concrete, (goal.claim, *goal.facts))
    ):
        return False
    return any(
        point.holds(goal.claim) is False and all(map(point.holds, goal.facts))
        for point in samples(goal, briefly)
    )
