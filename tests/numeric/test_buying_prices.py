from math import log, sqrt

import pytest
from scipy.optimize import brentq

import certeq as cq


def power(x):
    return x**0.8 if x >= 0 else -2 * (-x) ** 0.8


@pytest.mark.parametrize(
    ("theory", "u", "weight"),
    [
        ("gul(u=sqrt(x), beta=1)", sqrt, 1 / 3),
        ("gul(u=power(0.8, 2), beta=1)", power, 1 / 3),
        ("kr(u=log(x))", log, 1 / 4),
    ],
)
def test_a_theory_that_compares_utilities_has_a_buying_price(theory, u, weight):
    """On an even bet, each gives the better payoff a weight of its own."""
    price = brentq(lambda b: weight * u(150 - b) + (1 - weight) * u(100 - b) - u(100), 0, 50)
    found = cq.certainty_equivalent(theory, "(50, 1/2; 0)", wealth=100, buy=True)
    assert float(found) == pytest.approx(price, rel=1e-10)


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("sqrt(x + 1) > sqrt(x)", "0 <= x < oo"),
        ("(2*x)^(-1/3) > (x + 1)^(-1/3)", "0 < x < 1"),
        ("log(3 - x) - log(x) < 0", "1.5 < x < 3"),
    ],
)
def test_two_roots_or_logarithms_compare_as_their_arguments_do(claim, holds):
    found = cq.solve(claim)
    assert [each.describe("x") for each in found.holds] == [holds] and not found.undecided
