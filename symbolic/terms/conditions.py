"""Conditions in fewer words, for a reader."""

from collections.abc import Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.symbolic.terms.binders import Surely


def essential(conditions: Iterable[Boolean]) -> list[Boolean]:
    """Without those that plainly hold, or follow from one before them."""
    kept: list[Boolean] = []
    for condition in conditions:
        if not any(part in kept or _is_evident(part) for part in sp.Or.make_args(condition)):
            kept.append(condition)
    return kept


def _is_evident(condition: Boolean) -> bool:
    """That a sum of exponentials and positive numbers is not 0."""
    denied = condition.body if isinstance(condition, Surely) else condition
    if not (isinstance(denied, sp.Not) and isinstance(zero := denied.args[0], Equal) and zero.rhs == 0):
        return False
    return all(isinstance(t, sp.exp) or (t.is_Rational and t > 0) for t in sp.Add.make_args(zero.lhs))
