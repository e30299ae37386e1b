"""An infinite limit is read as that of a reciprocal, and is shown as it was typed."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, If, Less
from certeq.symbolic.terms.binders import Exists, Limit


def unbounded(limit: sp.Basic) -> tuple[Expr, int] | None:
    """If it is such a reciprocal's limit: that of the term itself, and the sign of its infinity."""
    if isinstance(limit, Limit) and (found := _inverted(limit.body)):
        return Limit(limit.variable, found[0], *limit.outer), found[1]
    return None


def _inverted(body: Expr) -> tuple[Expr, int] | None:
    if not isinstance(body, If):
        return None
    test, then, otherwise = body.args
    if otherwise is sp.nan:  # it is from one side
        found = _inverted(then)
        return found and (If(test, found[0], sp.nan), found[1])
    if not (otherwise == 1 and isinstance(test, Less) and test.lhs == 0):
        return None
    return next(((sign * test.rhs, sign) for sign in (1, -1) if then == 1 / (sign * test.rhs)), None)


def is_infinite(claim: sp.Basic) -> bool:
    return isinstance(claim, Equal) and claim.rhs == 0 and unbounded(claim.lhs) is not None


def is_said_by(claim: Boolean, other: Boolean) -> bool:
    """That a limit exists, beside the claim that it is infinite."""
    return isinstance(claim, Exists) and is_infinite(other) and claim.args[0] == other.lhs
