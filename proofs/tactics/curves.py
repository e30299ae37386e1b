"""That a function is nondecreasing, or concave: by its derivatives, or by its values."""

from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import AtMost, Less
from certeq.proofs.search import Search, final
from certeq.proofs.tactics.numbers import is_real, linked
from certeq.proofs.trusted.kernel import Goal, Proof, conjuncts
from certeq.proofs.trusted.rules.curves import CurveClaim, by_derivative, by_points
from certeq.symbolic.terms.binders import ForAll


def curves(goal: Goal, search: Search) -> Proof | None:
    claim = goal.claim
    if not isinstance(claim, CurveClaim):
        return None
    needed = linked(claim, [fact for fact in goal.facts if is_real(fact)])
    goal = goal.keeping(lambda fact: fact in needed or isinstance(fact, ForAll))  # so that it is met again
    smoothly = None if claim.has(AppliedUndef) else search.apply(by_derivative, goal, *_ends(*claim.args))
    return final(smoothly or search.apply(by_points, goal))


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
