"""Algebraic methods: coefficient signs, factors, discriminants, and an order on the variables."""

from collections.abc import Iterator
from itertools import combinations

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost
from certeq.core.sign_sets import ANY, ZERO
from certeq.proofs.sampling.ranges import bounds, by_name, range_of
from certeq.proofs.sampling.samples import samples, signs_at
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, Prover
from certeq.proofs.trusted.rules.algebra import Range, by_coefficients, by_discriminant, by_factors, factored
from certeq.proofs.trusted.rules.logic import cases
from certeq.proofs.trusted.rules.signs import comparison, signs_from

_MOST_ORDERED = 4  # variables, whose orders are all tried


def coefficients(goal: Goal, search: Search) -> Proof | None:
    if not (compared := comparison(goal.claim)) or compared[1] == ZERO:
        return None
    search.trying("the signs of coefficients")
    systems = dict.fromkeys(_range_systems(goal))
    return next(
        filter(None, (search.apply(by_coefficients, goal, c, by=search.quick.prove) for c in systems)), None
    )


def _range_systems(goal: Goal) -> Iterator[tuple[Range, ...]]:
    """Ranges whose ends hold only earlier variables: up from the least, or down from the greatest."""
    wanted = set(goal.claim.free_symbols)
    for fact in goal.facts * 2:
        wanted |= fact.free_symbols if fact.free_symbols & wanted else set()
    for side in (0, 1):
        left, placed, system = by_name(wanted), set[Expr](), []
        while left:
            x = min(
                left, key=lambda x: sum(not b.at.free_symbols <= placed for b in bounds(goal.facts, x)[side])
            )
            system.append(range_of(goal.facts, x, placed))
            left.remove(x)
            placed.add(x)
        yield tuple(each for each in system if each.low or each.high)


def factors(goal: Goal, search: Search, then: Prover) -> Proof | None:
    """Each factor is to have the sign that it has at the samples. One that changes sign gives cases."""
    if not (compared := comparison(goal.claim)):
        return None
    term, allowed = compared
    signs = signs_from(goal.facts)
    try:
        parts = factored(term, signs)
    except InapplicableError:
        return None
    weak = ZERO if 0 in allowed else frozenset[int]()
    claimed = []
    for factor, k in parts:
        seen = (
            signs.of(factor) if len(signs.of(factor)) == 1 else signs_at(factor, samples(goal)) - ZERO | weak
        )
        claimed.append(seen if k % 2 else ANY if weak or k < 0 else seen)
    turning = [factor for (factor, k), seen in zip(parts, claimed, strict=True) if k % 2 and {1, -1} <= seen]
    if turning and len(allowed - ZERO) == 1:
        test = AtMost(0, min(turning, key=sp.count_ops))
        return search.apply(cases, goal, test, by=search.shallower.prove) if len(turning) > 1 else None
    return search.apply(by_factors, goal, claimed, by=then)


def discriminant(goal: Goal, search: Search) -> Proof | None:
    """For a variable that no fact restricts."""
    free = goal.claim.free_symbols.difference(*(fact.free_symbols for fact in goal.facts))
    attempts = (search.apply(by_discriminant, goal, x, by=search.shallower.prove) for x in by_name(free))
    return next(filter(None, attempts), None)


def by_order(goal: Goal, search: Search) -> Proof | None:
    """In each order of the variables, their gaps are new variables that are not negative."""
    variables = by_name(goal.claim.free_symbols)
    if len(variables) > _MOST_ORDERED:
        return None

    def ordered(case: Goal) -> Proof | None:
        signs = signs_from(case.facts)
        for x, y in combinations(variables, 2):
            if {1, -1} <= signs.of(y - x):
                return coefficients(case, search) or search.apply(cases, case, AtMost(x, y), by=ordered)
        return search.quick.prove(case)

    return ordered(goal)
