"""That `diff` may pass through an expectation."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from certeq.proofs.sampling.ranges import bounds
from certeq.proofs.search import Search, final, first
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.interchange import bounded_variables, curved_integrand, drawn_integrand
from certeq.proofs.trusted.rules.logic import suppose
from certeq.proofs.trusted.rules.quantifiers import detach
from certeq.symbolic.terms.binders import Interchangeable


def assumed_derivative(goal: Goal, search: Search) -> Proof | None:
    """An assumption on such a derivative can be used only once that is shown."""
    waiting = (f for f in goal.facts if isinstance(f, sp.Implies) and f.args[0].has(Interchangeable))
    if (fact := next(waiting, None)) is None:
        return None
    without = goal.keeping(lambda other: other != fact)
    if shown := search.prove(without.asking(fact.args[0])):
        return final(search.apply(detach, goal, fact, by=[lambda _: shown, search.prove]))
    return final(search.prove(without))


def interchange(goal: Goal, search: Search) -> Proof | None:
    claim = goal.claim
    if isinstance(claim, sp.Or):
        return first(search.apply(suppose, goal, part) for part in claim.args if part.has(Interchangeable))
    if not isinstance(claim, Interchangeable):
        return None
    search.trying("Leibniz's rule for bounded variables, and an integrand that is concave or convex")
    draws, _, _ = drawn_integrand(goal, [])
    values = list(draws.made.values())
    known = frozenset(goal.free_symbols)
    sides = [bounds(draws.asking(sp.true).facts, x, known) for x in values]
    if all(low and high for low, high in sides):
        ranges = [(low[-1].at, high[-1].at) for low, high in sides]
        if proof := search.apply(bounded_variables, goal, ranges):
            return proof
    return first(search.apply(curved_integrand, goal, *ends) for ends in _intervals(goal, claim.outer[0]))


def _intervals(goal: Goal, at: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Around the point: as far as its own bounds allow, and then close by."""
    lows, highs = bounds(goal.facts, at) if at.is_Symbol else ([], [])
    low, high = (next((bound.at for bound in side if bound.strict), None) for side in (lows, highs))
    yield at - 1 if low is None else low, at + 1 if high is None else high
    yield at - sp.Rational(1, 1000), at + sp.Rational(1, 1000)
