"""Points proposed by z3. Its exp and log are only free variables under lemmas, so each must be replayed."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp
import z3
from sympy import Expr

from certeq.proofs.sampling.points import Values, approximate
from certeq.proofs.sampling.z3_models import Models
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal, InapplicableError
from certeq.symbolic.terms.algebra import power


def models(goal: Goal, search: Search) -> Iterator[Values]:
    with suppress(InapplicableError):
        found = Models(goal, search, laws=False)
        if not found.run_out() and found.model is not None:
            yield {g: _number(found.value(g)) for g in found.ring.generators if g.is_Symbol}


def _number(value: Any) -> Expr:
    """In radicals if it is the root of a quadratic or of a binomial; otherwise a rational near it."""
    if not z3.is_algebraic_value(value):
        return sp.Rational(value.as_fraction())
    near, x = value.approx(40).as_fraction(), sp.Dummy()
    polynomial = sp.Poly([sp.Rational(c.as_fraction()) for c in reversed(value.poly())], x, domain=sp.QQ)
    for factor, _ in polynomial.factor_list()[1]:
        n, centre = factor.degree(), -factor.nth(factor.degree() - 1) / factor.LC() / factor.degree()
        shifted = factor.shift(centre).monic()
        radius = power(abs(shifted.TC()), sp.Rational(1, n))
        for root in (centre + radius, centre - radius):
            if (at := approximate(root)) is not None and abs(at - near) < abs(near) / 10**30:
                return root
    return sp.Rational(near)
