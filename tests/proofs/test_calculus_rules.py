"""Each rule for integrals and limits proves a true goal, and refuses a false twin."""

import sympy as sp

from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules import calculus
from certeq.symbolic.terms.binders import Exists, Throughout
from tests.proofs.twins import claim, goal, term, twins

x, ZERO, ONE = sp.Symbol("x"), sp.S.Zero, sp.S.One
LOW, HIGH = (term(f"integral(x^{n}, x, 0, 1)") for n in (3, 2))


def throughout(text):
    return Goal((), Throughout(x, claim(text), ZERO, ONE))


def compared(first, second):
    return goal(f"{first} < {second}").given(Exists(LOW), Exists(HIGH))


test_twins = twins(
    (
        calculus.by_calculation,
        ["limit(x/(1 + 2*x), x, oo) = 1/2", term("limit(x/(1 + 2*x), x, oo)"), [], None],
        ["limit(x/(1 + 2*x), x, oo) = 1", term("limit(x/(1 + 2*x), x, oo)"), [], None],
    ),
    (
        calculus.by_quadrature,
        ["integral(x^2, x, 0, 1) < 0.3334", HIGH, 8],
        ["integral(x^2, x, 0, 1) < 0.3333", HIGH, 8],
    ),
    (calculus.throughout, [throughout("x^2 < x")], [throughout("x^2 < x/2")]),
    (
        calculus.pointwise,
        [compared("integral(x^3, x, 0, 1)", "integral(x^2, x, 0, 1)"), [LOW, HIGH]],
        [compared("integral(x^2, x, 0, 1)", "integral(x^3, x, 0, 1)"), [LOW, HIGH]],
    ),
    (
        calculus.by_recurrences,
        ["x > 0 | Gamma(x + 1) = x*Gamma(x)", []],
        ["x > 0 | Gamma(x + 1) = (x + 1)*Gamma(x)", []],
    ),
)
