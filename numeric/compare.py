"""Which of two lotteries a theory prefers, and by how much, decided exactly.

A theory has a closed margin, or describes a chain, or a population. The last two load their solvers on use.
"""

from importlib import import_module
from types import ModuleType
from typing import TypeGuard

from flint import arb, ctx
from sympy import Expr

from certeq.core.sign import Point
from certeq.numeric.forms import exactly
from certeq.numeric.integration.integrals import integrated
from certeq.numeric.number import DIGITS, Number
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.lotteries.shapes import ranked, values
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.classes import replay
from certeq.symbolic.theories.population import Population
from certeq.symbolic.theories.theory import Theory


def preference(theory: Theory, a: Lottery, b: Lottery) -> int | None:
    """1 if `a` is preferred, -1 if `b` is, 0 for a tie, None if undecided. Raises `UndefinedError`."""
    if solver := _solver(theory):
        return solver.preference(theory, a, b)
    expr, point = _closed(theory, a, b, DIGITS, share=False)
    return point.sign(expr)


def margin_ball(theory: Theory, a: Lottery, b: Lottery) -> arb:
    """A ball with the sign of the preference, at FLINT's current precision, for a root finder."""
    if solver := _solver(theory):
        return solver.margin_ball(theory, a, b)
    expr, point = _closed(theory, a, b, ctx.prec // 3, share=False)
    return point.ball(expr, ctx.prec)


def share(theory: Theory, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number | None:
    """How often `a` is chosen, if the theory says."""
    if solver := _solver(theory):
        return solver.share(theory, a, b, digits)
    if not margins.has_share(theory):
        return None
    expr, point = _closed(theory, a, b, digits, share=True)
    return exactly(expr, digits, point)


def margin(theory: Theory, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number | None:
    """None for a theory that has no closed margin."""
    if _solver(theory):
        return None
    expr, point = _closed(theory, a, b, digits, share=False)
    return exactly(expr, digits, point)


def is_short(lottery: Lottery, most: int = Theory.most_branches_by_shape) -> TypeGuard[Finite]:
    """Whether to use its shape's formula. With a symbol for each number, a long one grows as the square."""
    return isinstance(lottery, Finite) and len(lottery.items) <= most


def _solver(theory: Theory) -> ModuleType | None:
    if isinstance(theory, ChainTheory):
        return import_module("certeq.numeric.chains.shares")
    return import_module("certeq.numeric.populations.population") if isinstance(theory, Population) else None


def _closed(theory: Theory, a: Lottery, b: Lottery, digits: int, *, share: bool) -> tuple[Expr, Point]:
    most = theory.most_branches_by_shape
    if not (is_short(a, most) and is_short(b, most)) or Pair(a, b).shared:
        return integrated((margins.share if share else margins.margin)(theory, a, b), digits).expr, Point()
    first, second = ranked(a), ranked(b)
    formula = (margins.shape_share if share else margins.shape_margin)(theory, first.shape, second.shape)
    point = Point(values(first, "a") | values(second, "b"))
    if formula.expr.has(Binder):
        return integrated(formula.at(point.values), digits).expr, Point()
    replay(theory, first, second)
    formula.check(point)
    return formula.expr, point
