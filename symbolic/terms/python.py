"""Formulas from Python's numbers and SymPy's expressions."""

from decimal import Decimal
from numbers import Real
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError, UndefinedError
from certeq.core.nodes import adopt
from certeq.core.sign import Point, holds
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.terms.binders import Expectation, RandomVariable
from certeq.symbolic.terms.formula import Formula, record, require_defined

_ROUNDING = 1e-9  # Python's floats round as they meet numbers, but not as they meet symbols


def from_python(value: Any, kind: str = "number") -> Formula:
    """A "number" or a "claim". Symbols lose their assumptions."""
    if isinstance(value, sp.Basic | bool):
        _refuse_calculus(sp.sympify(value))
        expr = adopt(value)
        plain = {s: sp.Symbol(s.name) for s in expr.free_symbols if not isinstance(s, RandomVariable)}
        if isinstance(expr, Expr) == (kind == "number"):
            return record(lambda: require_defined(expr.xreplace(plain)))
    elif kind == "number" and isinstance(value, Real | Decimal):
        return Formula(exact(value))
    raise InputError(f"expected a {kind}, not {value!r}")


def _refuse_calculus(expr: sp.Basic) -> None:
    for node in sp.preorder_traversal(expr):
        if isinstance(node, sp.Integral | sp.Sum | sp.Product | sp.Limit | sp.Derivative | sp.Subs | sp.Set):
            raise InputError(
                f"certeq does not read SymPy's {type(node).__name__}; "
                'give the formula as text, such as "integral(x^2, x, 0, 1) > 0"'
            )


def checked(formula: Formula) -> Formula:
    """Refuse what is undefined whatever its symbols are, and keep the requirements that are still open."""
    undecided = []
    for need in formula.requirements:
        truth = (
            None if need.condition.free_symbols or need.condition.has(Expectation) else holds(need.condition)
        )
        if truth is False:
            raise UndefinedError(need.reason)
        if truth is None:
            undecided.append(need)
    return Formula(formula.expr, tuple(undecided))


def disagree(general: Formula, special: Formula, point: Point) -> bool:
    """Whether the formula that code gave for symbols is plainly not what it gives for their numbers."""
    defined = point.holds(general.domain), point.holds(special.domain)
    if not all(defined):
        return {*defined} == {True, False}
    size = sum(abs(point.ball(term, 128)) for term in sp.Add.make_args(general.expr))
    return bool(abs(point.ball(general.expr, 128) - point.ball(special.expr, 128)) > _ROUNDING * size + 1e-14)
