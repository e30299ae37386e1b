"""Limits, read off a formula's asymptotic series on each side of a point."""

from collections.abc import Callable
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.zero import is_zero
from certeq.symbolic.calculus.approach import Approach, NoValueError
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError, check
from certeq.symbolic.calculus.implicit import ApproachWithEquivalents
from certeq.symbolic.calculus.series import ImpreciseError, monomial
from certeq.symbolic.terms.binders import Limit

T = TypeVar("T")
_LENGTHS = (2, 4, 7, 12)


def approaching(
    ask: Callable[[Approach], T], assumptions: Assumptions, x: sp.Symbol, at: Expr, side: int
) -> T:
    """Ask with longer series until they suffice."""
    for length in _LENGTHS:
        try:
            return ask(ApproachWithEquivalents(assumptions, length, x, at, side))
        except ImpreciseError:
            continue
    raise StuckError


def one_sided(expr: Expr, x: sp.Symbol, at: Expr, side: int, assumptions: Assumptions) -> Expr:
    """It may be infinite."""
    value, doubts = _if_defined(expr, x, at, side, assumptions)
    check(not doubts)
    return value


def _if_defined(
    expr: Expr, x: sp.Symbol, at: Expr, side: int, assumptions: Assumptions
) -> tuple[Expr, list[Boolean]]:
    return approaching(lambda near: (near.limit(near.of(expr)), near.doubts), assumptions, x, at, side)


def limit(node: Limit, assumptions: Assumptions) -> Expr | None:
    """None if there is no finite limit."""
    x, body, at = node.args
    values: list[Expr] = []
    doubtful: list[Expr] = []
    for side in (-1,) if at is sp.oo else (1,) if at is -sp.oo else (1, -1):
        try:
            value, doubts = _if_defined(body, x, at, side, assumptions)
        except NoValueError:
            continue
        if not doubts and value in (sp.oo, -sp.oo):
            return None
        (doubtful if doubts else values).append(value)
    check(all(values and is_zero(value - values[0]) for value in doubtful))
    return values[0] if values and assumptions.is_zero(values[0] - values[-1]) else None


def is_integrable(expr: Expr, x: sp.Symbol, at: Expr, side: int, assumptions: Assumptions) -> bool:
    """Near the point. Compare with 1/(t log t (log log t)^k), whose integral is finite just if k > 1."""

    def ask(near: Approach) -> bool:
        def beyond(m: Any, k: int) -> int:
            return near.growth(monomial(*m, (0, -1 if near.finite else 1), (1, 1), (2, k)))

        series = near.of(expr)
        check(not near.doubts)
        try:
            if all(beyond(m, 2) <= 0 for m in series.monomials):
                return True
        except StuckError:
            pass
        if not (lead := near.lead(series)) or beyond(lead[1], 2) <= 0:
            return True
        check(beyond(lead[1], 1) >= 0)
        return False

    return approaching(ask, assumptions, x, at, side)
