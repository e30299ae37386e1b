"""One operation of a formula, on numbers that are fractions while they can be, and balls after that."""

import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from sympy import Expr
from sympy.logic.boolalg import BooleanFunction

from certeq.core import balls
from certeq.core.balls import NAN, Truth
from certeq.core.nodes import Held, If, Kink, Max, Min, Relation
from certeq.core.sign import Point

Real = Any  # an fmpq, or an arb that encloses the value wherever it is defined
BITS = 128
_SMALL_POWER = 64


def side(value: Real) -> int | None:
    """The sign, unless a ball leaves it open."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def operation(node: sp.Basic) -> Callable[..., Any] | None:
    """What the node makes of the values of its arguments, unless it is no plain operation."""
    if node.is_Add or node.is_Mul:
        step = operator.add if node.is_Add else operator.mul
        return lambda *operands: reduce(step, operands)
    if isinstance(node, BooleanFunction):
        return partial(_connective, node.func)
    if isinstance(node, If):
        return _choice
    if isinstance(node, Kink):
        return partial(_kink, node.func)
    if isinstance(node, Held):
        return lambda x: x
    if node.is_Pow and node.exp.is_Integer and abs(node.exp) <= _SMALL_POWER:
        return partial(_whole_power, int(node.exp))
    if node.is_Pow or node.func in balls.FUNCTIONS:
        return partial(_function, node.func)
    if isinstance(node, Relation):
        return partial(_relation, node.signs)
    return (lambda x: balls.whole(arb(x))) if node.func in balls.PREDICATES else None


def constant(number: Expr) -> Real:
    return fmpq(number.p, number.q) if number.is_Rational else Point().ball(number, max(ctx.prec, BITS))


def _function(head: Any, *args: Real) -> Real:
    if head is sp.Pow and isinstance(args[0], fmpq) and isinstance(args[1], fmpq):
        base, exponent = args
        if exponent.q == 1 and abs(exponent) <= _SMALL_POWER:
            return NAN if base == 0 and exponent < 0 else base ** int(exponent.p)
    operands = [arb(x) for x in args]
    if not all(x.is_finite() for x in operands):
        return NAN
    ball = balls.power(*operands) if head is sp.Pow else balls.FUNCTIONS[head](*operands)
    return fmpq(ball.unique_fmpz()) if ball.is_exact() and ball.is_integer() and abs(ball) < 1e18 else ball


def _whole_power(n: int, base: Real, exponent: Real) -> Real:
    """The commonest case, without the tests that others need."""
    return base**n if base > 0 or base < 0 else _function(sp.Pow, base, exponent)


def _kink(head: Any, *args: Real) -> Real:
    x, y = args if head in (Min, Max) else (args[0], -args[0])
    if (order := side(x - y)) is None:
        return _function(head, *args)
    return x if (order < 0) == (head is Min) else y


def _relation(signs: frozenset[int], lhs: Real, rhs: Real) -> Truth:
    return None if (order := side(lhs - rhs)) is None else order in signs


@cache
def _connective(head: Any, *truths: Truth) -> Truth:
    names = sp.symbols(f"t:{len(truths)}")
    return balls.logic(head(*names), dict(zip(names, truths, strict=True)).get)


def _choice(truth: Truth, then: Real, otherwise: Real) -> Real:
    return NAN if truth is None else then if truth else otherwise
