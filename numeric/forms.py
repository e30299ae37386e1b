"""Exact forms of a number that is known by its enclosure: a fraction, or a minimal polynomial."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from math import prod
from typing import Any

import sympy as sp
from flint import arb, arb_poly, ctx, fmpz_mpoly_ctx, fmpz_poly
from sympy import Expr

from certeq.core.balls import Box, ends, join, rational
from certeq.core.errors import LimitError
from certeq.core.nodes import Computed, Held, If, Kink, branches_of
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.numeric.analysis.roots import simplest
from certeq.numeric.number import Number, certify, rational_number, writable
from certeq.symbolic.terms.algebra import power, substitute
from certeq.symbolic.theories.lambdified import uses

_CONJUGATES = 64  # of all the radicals together
_DEGREE = 256
_LEGIBLE = 400  # nodes of a closed form


def exactly(expr: Expr, digits: int, point: Point | None = None) -> Number:
    """The digits of an expression at a point, with its closed form: a fraction, if shown to be one."""
    point, form = point or Point(), None
    with suppress(LimitError):
        form = substitute(expr, point.values)
    if form is not None and not form.is_Rational:
        ball = point.ball(expr, 256) if not expr.has(Computed) else arb("nan")
        if ball.is_finite() and writable(ball) and ball.rel_accuracy_bits() > 200:
            low, high = ends(ball)
            guess = sp.Rational(simplest(low, high) if low < high else low)
            if guess.q < 10**20 and is_zero(expr - guess, point.values, point.holds):
                form = guess
        if form.has(Computed) or len(uses([form])) > _LEGIBLE:
            form = None
    return certify(expr, digits, point, form)


def algebraic(expr: Expr, x: sp.Symbol, root: Number, digits: int) -> tuple[Number, list[int] | None]:
    """A zero of `expr`, in closed form up to degree 2, and its minimal polynomial, highest power first."""
    if root.lower == root.upper:
        return root, [root.lower.denominator, -root.lower.numerator]
    with ctx.workprec(4 * root.lower.denominator.bit_length() + 256):
        ball = join(rational(root.lower), rational(root.upper))
        try:
            factors = [factor for factor, _ in _annihilator(expr, x, Box({x: ball}).holds).factor()[1]]
        except _NotAlgebraicError:
            return root, None
        found = [factor for factor in factors if _range(factor, ball).contains(0)]
        if len(found) != 1 or (slope := _range(found[0].derivative(), ball)).contains(0):
            return root, None
    polynomial = [int(c) for c in reversed(found[0].coeffs())]
    if len(polynomial) == 2:
        root = rational_number(sp.Rational(-polynomial[1], polynomial[0]), digits)
    elif len(polynomial) == 3 and root.form is None:
        a, b, c = map(sp.S, polynomial)
        root = replace(
            root, form=(-b + (1 if slope > 0 else -1) * power(b**2 - 4 * a * c, sp.S.Half)) / (2 * a)
        )
    return root, polynomial


def _range(polynomial: fmpz_poly, ball: arb) -> arb:
    """By Taylor's formula at the midpoint, since Horner's rule on the ball loses all its digits."""
    return arb_poly(polynomial)(arb_poly([ball.mid(), 1]))(ball - ball.mid())


class _NotAlgebraicError(Exception):
    """Or else of too high a degree."""


def _annihilator(expr: Expr, x: sp.Symbol, holds: Callable[[Any], bool | None]) -> fmpz_poly:
    """A polynomial that vanishes where `expr` does: each radical is a variable that a resultant removes."""
    ring = fmpz_mpoly_ctx.get(("y", _CONJUGATES.bit_length()))
    one, (unknown, *spare) = ring.constant(1), ring.gens()
    radicals: dict[tuple[Expr, int], tuple[int, Any]] = {}  # the variable's index, and its equation
    known: dict[Expr, tuple[Any, Any]] = {x: (unknown, one)}

    def radical(base: Expr, degree: int) -> Any:
        if (base, degree) not in radicals:
            top, bottom = fraction(base)
            if degree * prod(q for _, q in radicals) > _CONJUGATES:
                raise _NotAlgebraicError
            radicals[base, degree] = len(radicals), bottom * spare[len(radicals)] ** degree - top
        return spare[radicals[base, degree][0]]

    def lowest(top: Any, bottom: Any) -> tuple[Any, Any]:
        if bottom.is_zero() or max(top.total_degree(), bottom.total_degree()) > _DEGREE:
            raise _NotAlgebraicError
        common = top.gcd(bottom)
        return top / common, bottom / common

    def convert(node: Expr) -> tuple[Any, Any]:
        if node.is_Rational:
            return one * node.p, one * node.q
        if isinstance(node, Held):
            return fraction(node.args[0])
        if isinstance(node, If | Kink):
            condition, then, otherwise = branches_of(node)
            if (truth := holds(condition) if condition.has(x) else Point().holds(condition)) is not None:
                return fraction(then if truth else otherwise)
        elif node.is_Add:
            return reduce(
                lambda a, b: lowest(a[0] * b[1] + a[1] * b[0], a[1] * b[1]), map(fraction, node.args)
            )
        elif node.is_Mul:
            return reduce(lambda a, b: lowest(a[0] * b[0], a[1] * b[1]), map(fraction, node.args))
        elif node.is_Pow and node.exp.is_Rational and abs(node.exp.p) <= _DEGREE:
            base = fraction(node.base) if node.exp.is_Integer else (radical(node.base, node.exp.q), one)
            top, bottom = (part ** abs(node.exp.p) for part in base)
            return lowest(top, bottom) if node.exp > 0 else lowest(bottom, top)
        raise _NotAlgebraicError

    def fraction(node: Expr) -> tuple[Any, Any]:
        if node not in known:
            known[node] = convert(node)
        return known[node]

    result = fraction(expr)[0]
    if result.degrees()[0] * prod(q for _, q in radicals) > 2 * _DEGREE:
        raise _NotAlgebraicError
    for index, equation in reversed(radicals.values()):
        result = result.resultant(equation, index + 1)
    if result.is_zero():
        raise _NotAlgebraicError
    terms = {powers[0]: c for powers, c in result.terms()}
    return fmpz_poly([terms.get(i, 0) for i in range(max(terms) + 1)])
