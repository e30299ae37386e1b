"""The rules on infinite sums, each against a false twin."""

import sympy as sp

from certeq.core.nodes import Less
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.calculus import by_calculation, by_quadrature
from certeq.symbolic.terms.binders import Exists
from certeq.symbolic.terms.sums import Sum
from tests.proofs.twins import twins

n = sp.Symbol("n")
HARMONIC, CUBES, POLE = (Sum(n, body, sp.S.One, sp.oo) for body in (1 / n, 1 / n**3, 1 / (n - 30) ** 2))


def calculated(claim, node):
    return [Goal((), claim), node, [], None]


def below(node, bound):
    return [Goal((), Less(node, sp.Rational(bound))), node, 8]


test_twins = twins(
    (by_calculation, calculated(Exists(CUBES), CUBES), calculated(Exists(HARMONIC), HARMONIC)),
    (by_calculation, calculated(~Exists(HARMONIC), HARMONIC), calculated(~Exists(CUBES), CUBES)),
    (by_quadrature, below(CUBES, "1.20206"), below(CUBES, "1.20205")),  # Apery's constant is 1.2020569…
    (by_quadrature, below(CUBES, "2"), below(POLE, "100")),
)
