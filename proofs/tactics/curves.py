"""That a function is nondecreasing, or concave: by its derivatives, or by its values."""

from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import AtMost, If, Kink, Less
from certeq.proofs.search import Search, final
from certeq.proofs.tactics.numbers import is_real, linked
from certeq.proofs.trusted.kernel import Goal, Proof, conjuncts
from certeq.proofs.trusted.rules.composition import by_composition
from certeq.proofs.trusted.rules.curves import CurveClaim, by_derivative, by_points
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import ForAll


def curves(goal: Goal, search: Search) -> Proof | None:
    claim = goal.claim
    if not isinstance(claim, CurveClaim):
        return None
    needed = linked(claim, [fact for fact in goal.facts if is_real(fact)])
    goal = goal.keeping(lambda fact: fact in needed or isinstance(fact, ForAll))  # so that it is met again
    if proof := _composed(goal, search):
        return proof
    smoothly = None if claim.has(AppliedUndef) else search.apply(by_derivative, goal, *_ends(*claim.args))
    return final(smoothly or search.apply(by_points, goal))


def _composed(goal: Goal, search: Search) -> Proof | None:
    """A function with kinks may be piecewise linear in a utility."""
    x, f, _ = goal.claim.args
    curved = [node for node in sp.preorder_traversal(f) if (node.is_Pow or node.is_Function) and node.has(x)]
    inner = next((node for node in curved if not node.has(If, Kink)), None)
    if inner is None or not f.has(Kink) or (outer := substitute(f, {inner: (y := sp.Dummy())})).has(x):
        return None
    return search.apply(by_composition, goal, outer.xreplace({y: x}), inner)


def _ends(variable: sp.Symbol, _: Expr, region: Any) -> tuple[Expr, Expr]:
    """The tightest bounds that the region's linear conditions give."""
    low, high = -sp.oo, sp.oo
    for part in conjuncts(region):
        gap = part.rhs - part.lhs if isinstance(part, Less | AtMost) else sp.S.Zero
        offset, rest = gap.as_coeff_Add(rational=True)
        rise, linear = rest.as_coeff_Mul(rational=True)
        if linear == variable:
            low, high = (max(low, -offset / rise), high) if rise > 0 else (low, min(high, -offset / rise))
    return low, high
