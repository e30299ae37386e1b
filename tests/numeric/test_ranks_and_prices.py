"""Continuous and countable lotteries under rank dependence, double integrals, and prices, against mpmath."""

import mpmath
import pytest
from mpmath import exp, inf, log, mpf, nsum, quad, sqrt

import certeq as cq
from certeq.core.errors import InputError
from certeq.core.nodes import Min
from certeq.core.sign import Point
from certeq.jobs.equivalents import _abridged
from certeq.jobs.symbolic_cases import symbolic_equivalent
from certeq.numeric.equivalents.zeros import equivalent
from certeq.numeric.integration.integrals import integrated
from certeq.symbolic.lotteries.survival import capped
from certeq.symbolic.notation.inputs import as_lottery, as_number, as_theory
from certeq.symbolic.terms.formula import record
from certeq.symbolic.theories.prices import Price


def tk(p, g):
    return p**g / (p**g + (1 - p) ** g) ** (1 / g)


def cpt_of_uniform():
    """By quantiles: the gains and the losses of uniform(-1, 2) under u = x, w = p^2 and w_loss = sqrt(p)."""
    gains = quad(lambda p: (2 - 3 * p) * 2 * p, [0, mpf(2) / 3])
    return gains + quad(lambda q: 3 * q**2 - 1, [0, sqrt(mpf(1) / 3)])


def cpt_of_st_petersburg():
    def weight(n):
        return tk(mpf(2) ** (1 - n), mpf("0.61")) - tk(mpf(2) ** -n, mpf("0.61"))

    return exp(mpmath.fsum(n * log(2) * weight(n) for n in range(1, 200)))


@pytest.mark.parametrize(
    ("theory", "lottery", "reference"),
    [
        ("dual(w=tk(0.61))", "uniform(0, 100)", lambda: mpf("43.6056754732250")),
        ("dual(w=p^4)", "normal(0, 1)", lambda: -mpf("1.029375373003964")),  # the least of four draws
        ("dual(w=3*p^2 - p^3)", "normal(1, 2)", lambda: 1 - 3 / (2 * sqrt(mpmath.pi))),
        ("cpt(u=x, w=p^2, w_loss=sqrt(p))", "uniform(-1, 2)", cpt_of_uniform),
        ("rdu(u=log(x), w=p^2)", "lognormal(0, 1)", lambda: exp(-1 / sqrt(mpmath.pi))),
        ("dual(w=p^2)", "-exponential(1)", lambda: mpf(-3) / 2),
        (
            "dual(w=p^2)",
            "mix(uniform(0, 1), 1/2, 2)",
            lambda: quad(lambda t: (1 - t / 2) ** 2, [0, 1]) + 0.25,
        ),
        ("dual(w=if(p < 1/2, 0, 1))", "exponential(1)", lambda: log(2)),  # the median
        ("cpt(u=log(x))", "lottery(2^n, 1/2^n, n, 1, oo)", cpt_of_st_petersburg),
        ("eu", "sqrt(uniform(-1, 1)^2 + uniform(-1, 1)^2)", lambda: (sqrt(2) + mpmath.asinh(1)) / 3),
        ("eu", "sqrt(abs(uniform(0, 1) - uniform(0, 1)))", lambda: mpf(8) / 15),
        ("eu", "max(normal(0, 1), normal(0, 1))", lambda: 1 / sqrt(mpmath.pi)),
        (
            "eu",
            "tanh(exponential(1) - uniform(0, 1))",
            lambda: quad(lambda x: exp(-x) * log(mpmath.cosh(x) / mpmath.cosh(x - 1)), [0, 5, inf]),
        ),
        (
            "eu(u=log(x))",
            "1000 + lottery(2^n, 1/2^n, n, 1, oo)",
            lambda: exp(mpmath.fsum(log(1000 + 2**n) / 2**n for n in range(1, 100))),
        ),
        (
            "eu(u=log(x))",
            "lottery(n, 1/(n*(n + 1)), n, 1, oo)",
            lambda: exp(nsum(lambda n: log(1 + 1 / n) / (n + 1), [1, inf])),  # summed by parts
        ),
    ],
)
def test_equivalents_agree_with_mpmath(theory, lottery, reference):
    found = equivalent(as_theory(theory), as_lottery(lottery), 12).ce
    with mpmath.workdps(25):
        assert abs(mpf(found.decimal) / reference() - 1) < 1e-11


@pytest.mark.parametrize(
    "lottery",
    [
        "uniform(1, 3)",
        "2*exponential(3) + 1",
        "normal(1, 2)",
        "lognormal(1, 1/2)",
        "lomax(1, 2)",
        "lomax(3, 2)",
    ],
)
def test_the_capped_mean_in_closed_form_is_its_integral(lottery):
    law = as_lottery(lottery)
    for z in map(as_number, ("-1", "5/2", "4")):
        integral = integrated(record(lambda z=z: law.expect(lambda x: Min(x, z))), 15).expr
        assert abs(Point().ball(capped(law, z) - integral, 64)) < 1e-14


def test_a_value_that_diverges_is_refused():
    with pytest.raises(InputError, match="diverges"):
        equivalent(as_theory("dual(w=sqrt(p))"), as_lottery("lomax(2, 1)"))


def test_bernoullis_price_for_st_petersburg():
    price = Price(as_theory("eu(u=log(x))"), as_number(1000), buying=True)
    found = equivalent(price, as_lottery("lottery(2^n, 1/2^n, n, 1, oo)"), 10).ce
    expected = mpmath.findroot(lambda b: sum(log(1 + (2**n - b) / 1000) / 2**n for n in range(1, 80)), 10)
    assert abs(float(found) - expected) < 1e-8


def test_a_table_of_prices_counts_the_losses_that_paying_brings():
    """At wealth 10, a buyer of (100, 1/2; 0) at b > 10 has 110 - b, or a loss that counts twice."""
    lotteries = ["(100, 1/2; 0)", "(0, 1/2; 12)"]
    theory = "cpt(u=power(1, 2), w=p)"
    bought = cq.certainty_equivalents(theory, lotteries, 6, wealth=10, buy=True)
    assert [(float(row), row.unique) for row in bought] == [(pytest.approx(110 / 3), True), (6, True)]
    assert [float(row) for row in cq.certainty_equivalents(theory, lotteries, wealth=10)] == [50, 6]


@pytest.mark.parametrize(
    ("theory", "lottery", "form"),
    [
        ("eu(u=cara(a))", "normal(m, s)", "m - a*s^2/2"),
        ("eu(u=log(x))", "(x, p; y)", "x^p*y^(1 - p)"),
        ("eu(u=crra(r))", "lognormal(m, s)", "exp(m - s^2*(r - 1)/2)"),
    ],
)
def test_a_closed_form_reads_as_in_a_textbook(theory, lottery, form):
    found = symbolic_equivalent(as_theory(theory), as_lottery(lottery)).to_json()
    assert found["cases"] == [{"equation": f"c = {form}", "where": None}]


def test_a_long_polynomial_is_abridged():
    assert _abridged([10**30 + 7, 5, 0, -2]).startswith("100000…000007*c^3 + … - 2 (abridged")
