"""A term in one unknown as simpler terms that decide its sign."""

from functools import lru_cache

import sympy as sp
from flint import fmpq, fmpq_poly
from sympy import Expr

from certeq.core.functions import KNOWN
from certeq.numeric.analysis.taylor import symbols

_MOST_DEGREE = 400


@lru_cache(maxsize=1 << 12)
def sign_factors(term: Expr, x: sp.Symbol) -> list[tuple[Expr, int]]:
    """Terms in a standard form, with exponents 1 or 2, whose product has the sign of this defined term."""
    if not symbols(term):
        return [(term, 1)]
    if quotient := as_quotient(term, x):
        content, factors = (quotient[0] * quotient[1]).factor()
        written = [
            (sp.Add(*(sp.Rational(int(c.p), int(c.q)) * x**i for i, c in enumerate(f.coeffs()))), k)
            for f, k in factors
        ]
        return [(sp.S(int(content > 0) - int(content < 0)), 1), *((f, 2 - k % 2) for f, k in written)]
    if term.is_Mul:
        return [factor for arg in term.args for factor in sign_factors(arg, x)]
    if term.is_Pow:
        even = not term.exp.is_Integer or term.exp.is_even
        return [(core, 2 if even else k) for core, k in sign_factors(term.base, x)]
    if (known := KNOWN.get(term.func)) and known.trend and known.is_positive:
        return []
    if known and known.zero is not None:
        return sign_factors(term.args[0] - known.zero, x)
    divisors = [
        f for part in sp.Add.make_args(term) for f in sp.Mul.make_args(part) if f.is_Pow and f.exp == -1
    ]
    for shared in (f for f in divisors if divisors.count(f) > 1 and symbols(f) and as_quotient(f, x)):
        if not (cleared := sp.Add(*(part / shared for part in term.args))).has(shared):
            return [*sign_factors(shared, x), *sign_factors(cleared, x)]
    core = term.primitive()[1]
    if (gap := _between_arguments(core)) is not None:
        return sign_factors(gap, x)
    return [(sp.S.NegativeOne, 1), (-core, 1)] if core.could_extract_minus_sign() else [(core, 1)]


def _between_arguments(term: Expr) -> Expr | None:
    """For f(a) - f(b), where f is a logarithm or a root, a difference of a and b with the same sign."""
    if not term.is_Add or len(term.args) != 2:
        return None
    first, second = term.args
    for plus, minus in ((first, -second), (second, -first)):
        if isinstance(plus, sp.log) and isinstance(minus, sp.log):
            return plus.args[0] - minus.args[0]
        if plus.is_Pow and minus.is_Pow and plus.exp == minus.exp and plus.exp.is_Rational and plus.exp.q > 1:
            return sp.sign(plus.exp) * (plus.base - minus.base)
    return None


@lru_cache(maxsize=1 << 12)
def as_quotient(term: Expr, x: sp.Symbol) -> tuple[fmpq_poly, fmpq_poly] | None:
    """A rational function with rational coefficients, in lowest terms."""
    top, bottom = fmpq_poly([1]), fmpq_poly([1])
    if term.is_Rational or term == x:
        return fmpq_poly([0, 1] if term == x else [fmpq(term.p, term.q)]), bottom
    if term.is_Pow and term.exp.is_Integer and (base := as_quotient(term.base, x)) and base[0] != 0:
        n = abs(int(term.exp))
        if n * max(part.degree() for part in base) > _MOST_DEGREE:
            return None
        return (base[0] ** n, base[1] ** n) if term.exp > 0 else (base[1] ** n, base[0] ** n)
    if not (term.is_Add or term.is_Mul):
        return None
    top *= int(term.is_Mul)
    for arg in term.args:
        if not (part := as_quotient(arg, x)):
            return None
        top, bottom = top * part[0] if term.is_Mul else top * part[1] + part[0] * bottom, bottom * part[1]
        common = top.gcd(bottom)
        top, bottom = top // common, bottom // common
    return (top, bottom) if max(top.degree(), bottom.degree()) <= _MOST_DEGREE else None
