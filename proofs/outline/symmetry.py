"""A statement may be an earlier one with two variables exchanged."""

from collections.abc import Collection
from itertools import combinations

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.proofs.outline.routine import goes_without_saying
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import RandomVariable


def exchange(earlier: Goal, claim: Boolean, facts: Collection[Boolean]) -> tuple[sp.Symbol, sp.Symbol] | None:
    """Two variables whose exchange turns that goal into this claim, from some of these facts."""
    if earlier.claim.func is not claim.func or earlier.claim == claim:
        return None
    needed = [fact for fact in earlier.facts if not goes_without_saying(fact, [earlier.claim])]
    signs = signs_from(tuple(facts))
    laws = {x.law for each in (earlier.claim, claim) for x in each.atoms(RandomVariable)}
    numbers = {x for x in earlier.claim.free_symbols | claim.free_symbols if type(x) is sp.Symbol}
    for a, b in (pair for kind in (laws, numbers) for pair in combinations(sorted(kind, key=str), 2)):
        swapped = (_swapped(fact, a, b) for fact in needed)
        if _swapped(earlier.claim, a, b) == claim and all(f in facts or signs.holds(f) for f in swapped):
            return a, b
    return None


def _swapped(term: sp.Basic, a: sp.Symbol, b: sp.Symbol) -> sp.Basic:
    """Bound variables too, and their primed copies, since a law is known by its variable's name."""
    if isinstance(term, sp.Symbol):
        name = term.name.rstrip("'")
        other = {a.name: b.name, b.name: a.name}.get(name)
        return type(term)(other + term.name.removeprefix(name)) if other and type(term) is type(a) else term
    return term.func(*(_swapped(arg, a, b) for arg in term.args)) if term.has(type(a)) else term
