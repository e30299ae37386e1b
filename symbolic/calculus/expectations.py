"""Derivatives of expectations."""

from itertools import zip_longest
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.symbolic.terms.binders import Binder, Expectation, Interchangeable, RandomVariable

_MOST_DEGREE = 12  # of an integrand that is multiplied out


def pulled_out(term: sp.Basic, variable: sp.Symbol) -> sp.Basic:
    """The term with E[c0 + c1*a + …] as E[c0] + E[c1]*a + …, for each integrand that is such a polynomial.

    Where the first is finite for every a in an interval, so are the others.
    """
    if variable not in term.free_symbols or not term.has(Expectation):
        return term
    if not isinstance(term, Expectation):
        return term if isinstance(term, Binder) else term.func(*(pulled_out(a, variable) for a in term.args))
    body = pulled_out(term.body, variable)
    if (coefficients := _coefficients(body, variable)) is None:
        return Expectation(term.variable, body)
    return sp.Add(*(_mean(term.variable, c) * variable**k for k, c in enumerate(coefficients)))


def _mean(draw: RandomVariable, body: Expr) -> Expr:
    number, rest = body.as_coeff_Mul(rational=True)
    return number * Expectation.bind(draw, lambda v: rest.xreplace({draw: v}))


def _coefficients(term: Expr, variable: sp.Symbol) -> list[Expr] | None:
    """From the constant term up. They keep their form, which SymPy's `Poly` would multiply out."""
    if variable not in term.free_symbols:
        return [term]
    if term == variable:
        return [sp.S.Zero, sp.S.One]
    if term.is_Pow and term.exp.is_Integer and 0 < term.exp <= _MOST_DEGREE:
        parts = [term.base] * int(term.exp)
    elif term.is_Add or term.is_Mul:
        parts = list(term.args)
    else:
        return None
    total = [sp.S.Zero if term.is_Add else sp.S.One]
    for part in parts:
        if (own := _coefficients(part, variable)) is None or len(total) > _MOST_DEGREE:
            return None
        total = (
            [a + b for a, b in zip_longest(total, own, fillvalue=0)] if term.is_Add else _times(total, own)
        )
    return total


def _times(first: list[Expr], second: list[Expr]) -> list[Expr]:
    product = [sp.S.Zero] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            product[i + j] += a * b
    return product


def interchangeable(mean: Expectation, variable: sp.Symbol) -> Any:
    """The requirement that `diff` may pass through this expectation, at the variable's value."""
    return Interchangeable.bind(sp.Symbol(variable.name), lambda t: mean.xreplace({variable: t}), variable)
