"""Building and substituting without SymPy's traps: runaway powers, and the signs of delicate constants."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import log10
from numbers import Rational, Real
from typing import Any

import sympy as sp
from flint import fmpz
from sympy import Expr

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.core.nodes import Equal, Held, If
from certeq.core.sign import SUSPICIOUS, Point
from certeq.core.zero import is_zero
from certeq.symbolic.terms.binders import Binder

_PLAIN_ROOT = 4  # SymPy may simplify roots up to this degree; higher ones make it multiply out huge integers


def exact(number: Real | Decimal | float) -> sp.Rational:
    """A Python number as a rational. A float means the decimal that it prints as."""
    if isinstance(number, Rational):
        return sp.Rational(int(number.numerator), int(number.denominator))
    decimal = Decimal(str(number))
    if not decimal.is_finite():
        raise InputError(f"{number} is not a finite number")
    limits.EXPONENT.check(abs(decimal.adjusted()))
    return sp.Rational(Fraction(decimal))


def power(base: Expr, exponent: Expr) -> Expr:
    coefficient, rest = base.as_coeff_Mul(rational=True)
    if base == 0 and not exponent.is_Rational and exponent.as_coeff_Mul(rational=True)[0] < 0:
        return If(Equal(exponent, 0), 1, 0)  # SymPy writes 0^(-x) as a power of infinity
    if not exponent.is_Rational:
        return settled(sp.Pow(base, exponent))
    limits.EXPONENT.check(abs(exponent) // 1)
    height = max(abs(coefficient.p), coefficient.q)
    limits.NUMBER_LENGTH.check(log10(height) * float(abs(exponent)))
    if exponent.q == 1 or height == 1 or coefficient == 0 or (exponent.q <= _PLAIN_ROOT and height < 10**12):
        result = sp.Pow(base, exponent)
    else:
        result = _root(abs(coefficient), exponent) * sp.Pow(rest if coefficient > 0 else -rest, exponent)
    for factor in sp.Mul.make_args(result):
        if factor.is_Pow and factor.exp.is_Rational:
            limits.EXPONENT.check(abs(factor.exp) // 1)
    return settled(result)


def _root(base: sp.Rational, exponent: sp.Rational) -> Expr:
    if exponent.q <= max(base.p, base.q).bit_length():
        top, bottom = (int(fmpz(n).root(exponent.q)) for n in (base.p, base.q))
        if (top**exponent.q, bottom**exponent.q) == (base.p, base.q):
            return sp.Rational(top, bottom) ** exponent.p
    return sp.Pow(Held(base), exponent)


def apply(head: Any, *args: Any) -> Any:
    """`head(*args)`, for any kind of node."""
    if head is sp.Pow:
        return power(*args)
    if head is sp.exp:  # SymPy turns exp(n log(b)) into b^n
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(args[0])]
        powers = [power(t.args[0], n) for n, t in terms if isinstance(t, sp.log)]
        return settled(
            sp.Mul(sp.exp(sp.Add(*(n * t for n, t in terms if not isinstance(t, sp.log)))), *powers)
        )
    if head in (sp.gamma, sp.besselk) and args[0].is_Rational:
        limits.EXPONENT.check(abs(args[0]) // 1)
    return settled(head(*args))


@lru_cache(maxsize=4096)
def settled(expr: sp.Basic) -> sp.Basic:
    """Replace a constant that is exactly 0, and hold one that SymPy's floats could misjudge or choke on."""
    if not isinstance(expr, Expr) or expr.is_Atom or not expr.is_number or expr.has(sp.I, sp.oo, -sp.oo):
        return expr
    ball = Point().ball(expr, 100)
    if ball.is_finite() and ball.rel_accuracy_bits() > 30 and abs(abs(ball).log()) < 1e6:
        return expr
    return sp.S.Zero if Point().ball(expr, SUSPICIOUS).contains(0) and is_zero(expr) else Held(expr)


def substitute(expr: Any, values: Mapping[Any, Any]) -> Any:
    """Put values for symbols, all at once. Use this, never `subs`, on anything that a user wrote."""
    known = {old: sp.S(new) for old, new in values.items()}
    terms = [*known, *known.values()]

    def visit(node: Any) -> Any:
        if node not in known:
            known[node] = rebuild(node)
        return known[node]

    def rebuild(node: sp.Basic) -> sp.Basic:
        if isinstance(node, Binder):
            return node.mapped(visit, terms) if node.has(*values) else node
        if isinstance(node, sp.Derivative | sp.Subs):
            return node.subs(values, simultaneous=True)
        if isinstance(node, If) and (condition := visit(node.args[0])) in (sp.true, sp.false):
            return visit(node.args[1 if condition else 2])
        args = tuple(visit(arg) for arg in node.args)
        return node if args == node.args else apply(node.func, *args)

    return visit(expr)
