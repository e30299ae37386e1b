"""Preferences, margins and shares of a theory with a closed margin, decided exactly."""

from functools import lru_cache
from typing import TypeGuard

from flint import arb, ctx, fmpq
from sympy import Expr

from certeq.core.balls import ends
from certeq.core.sign import Point
from certeq.numeric import expectations
from certeq.numeric.forms import exactly
from certeq.numeric.integration.integrals import integrated
from certeq.numeric.number import DIGITS, Number, bits, enclosed, rational_number, writable
from certeq.numeric.operations import BITS, Real, side
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.lotteries.shapes import Shape, ranked, values
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.classes import replay
from certeq.symbolic.theories.theory import Theory

_LOOPED_PAIRS = 600  # of branches; with fewer, the formula is quick to write out, and may give a closed form


def preference(theory: Theory, a: Lottery, b: Lottery) -> int | None:
    if (found := _looped(theory, a, b, DIGITS, False)) is not None and (sign := side(found)) is not None:
        return sign
    expr, point = _formula(theory, a, b, DIGITS, share=False)
    return point.sign(expr)


def margin_ball(theory: Theory, a: Lottery, b: Lottery) -> arb:
    """At FLINT's current precision, for a root finder."""
    expr, point = _formula(theory, a, b, ctx.prec // 3, share=False)
    return point.ball(expr, ctx.prec)


def margin(theory: Theory, a: Lottery, b: Lottery, digits: int) -> Number:
    return _number(theory, a, b, digits, share=False)


def share(theory: Theory, a: Lottery, b: Lottery, digits: int) -> Number | None:
    return _number(theory, a, b, digits, share=True) if margins.has_share(theory) else None


@lru_cache(maxsize=64)
def has_plain_formula(theory: Theory) -> bool:
    """One that floats evaluate directly, unlike a chain's, a population's or an integral."""
    return theory.closed and not margins.shape_margin(theory, Shape(2, 0), Shape(2, 0)).expr.has(Binder)


def is_short(lottery: Lottery, most: int = Theory.most_branches_by_shape) -> TypeGuard[Finite]:
    """Whether to use its shape's formula. With a symbol for each number, a long one grows as the square."""
    return isinstance(lottery, Finite) and len(lottery.items) <= most


def _number(theory: Theory, a: Lottery, b: Lottery, digits: int, *, share: bool) -> Number:
    found = _looped(theory, a, b, digits, share)
    if isinstance(found, fmpq):
        return rational_number(found, digits)
    if found is not None and writable(found) and (number := enclosed(*ends(found), digits)):
        return number
    expr, point = _formula(theory, a, b, digits, share=share)
    return exactly(expr, digits, point)


def _looped(theory: Theory, a: Lottery, b: Lottery, digits: int, share: bool) -> Real | None:
    """The margin or the share of long lotteries, by a loop for each expectation, if that gives it."""
    if not (isinstance(a, Finite) and isinstance(b, Finite) and len(a.items) * len(b.items) > _LOOPED_PAIRS):
        return None
    if Pair(a, b).shared or not expectations.applies(theory, a, b):
        return None
    return expectations.between(theory, a, b, bits(digits) + BITS, share)


@lru_cache(maxsize=2)  # a comparison asks for the sign, and then for the digits
def _in_numbers(theory: Theory, a: Lottery, b: Lottery, digits: int, share: bool) -> Expr:
    expr: Expr = integrated((margins.share if share else margins.margin)(theory, a, b), digits).expr
    return expr


def _formula(theory: Theory, a: Lottery, b: Lottery, digits: int, *, share: bool) -> tuple[Expr, Point]:
    most = theory.most_branches_by_shape
    if not (is_short(a, most) and is_short(b, most)) or Pair(a, b).shared:
        return _in_numbers(theory, a, b, digits, share), Point()
    first, second = ranked(a), ranked(b)
    formula = (margins.shape_share if share else margins.shape_margin)(theory, first.shape, second.shape)
    point = Point(values(first, "a") | values(second, "b"))
    if formula.expr.has(Binder):
        return integrated(formula.at(point.values), digits).expr, Point()
    replay(theory, first, second)
    formula.check(point)
    return formula.expr, point
