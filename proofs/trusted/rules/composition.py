"""The shape of one function of another."""

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.curves import CurveClaim, Rising, respects
from certeq.proofs.trusted.rules.domain import instance


@rule("composition")
def by_composition(goal: Goal, outer: Expr, inner: Expr) -> Step:
    """A nondecreasing function of a nondecreasing one is so too, and likewise if both are concave."""
    claim = goal.claim
    need(isinstance(claim, CurveClaim) and not any(fact.has(claim.args[0]) for fact in goal.facts))
    x, f, region = claim.args
    value, defined = instance(outer, {x: inner})
    premises = [
        goal.given(region).asking(defined & Equal(f, value)),
        *respects(goal, 1 if isinstance(claim, Rising) else 2, x, outer, sp.true),
        goal.asking(claim.func(x, inner, region)),
    ]
    return Step(premises, "It is {} at {}.", outer, inner)
