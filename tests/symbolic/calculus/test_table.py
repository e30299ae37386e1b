"""The table's integrals, the recurrences and the series, against mpmath."""

import mpmath as mp
import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from certeq.core.functions import KNOWN
from certeq.core.nodes import If, Less, to_sympy
from certeq.numeric.calculus import truth
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.calculus.recurrences import reductions
from certeq.symbolic.calculus.table import tabled
from certeq.symbolic.notation.inputs import as_formula

x, k = sp.symbols("x k")
NOTHING = Assumptions(lambda _: False)


def read(text):
    return {"oo": sp.oo, "-oo": -sp.oo}.get(text) or as_formula(text).expr


def numeric(expr, *symbols):
    return sp.lambdify(symbols, to_sympy(expr), "mpmath")


def from_table(body, low, high):
    return tabled(read(body), x, read(low), read(high), NOTHING)


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        ("x^(3/2)*exp(-2*x)", "0", "oo"),  # Gamma
        ("x^2*3^(1 - x^3)", "0", "oo"),
        ("x^(-4)*exp(-3/x^2)", "0", "oo"),
        ("x^(1/3)*exp(-2*x - 5/x)", "0", "oo"),  # Bessel
        ("x^(-3)*exp(-x^2/3 - 2/x^2)", "0", "oo"),
        ("x^(1/2)*(2 + 3*x^2)^(-7/4)", "0", "oo"),  # Beta, of the second kind
        ("x^(-2)*(1 + 2/x)^(-7/2)", "0", "oo"),
        ("(-1 - x)^(-3)", "0", "oo"),
        ("x^(1/2)*(1 - x^3)^(4/3)", "0", "1"),  # Beta
        ("(x - 2)^(1/2)*(5 - x)^(3/2)", "2", "5"),
        ("(x - 1)^3*x^(1/2)", "0", "1"),
        ("x^3*exp(-2*x^2 + 3*x + 1)", "-oo", "oo"),  # normal moments
        ("(x - 1)^4*exp(-(x + 2)^2/8)", "-oo", "oo"),
        ("x*exp(-log(x)^2)", "0", "oo"),  # other ranges
        ("log(x)^2*x^(1/2)", "0", "1"),
        ("log(x)/x^3", "2", "oo"),
        ("x^2*exp(2*x)", "-oo", "1"),
        ("x*exp(-x)", "-3", "oo"),
    ],
)
def test_each_rule_agrees_with_quadrature(body, low, high):
    ends = [mp.mpf(end.replace("oo", "inf")) for end in (low, high)]
    expected = mp.quad(numeric(read(body), x), sorted({*ends, *(t for t in (0, 1) if ends[0] < t < ends[1])}))
    assert mp.almosteq(numeric(from_table(body, low, high))(), expected, 1e-9)


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        ("exp(-x)/x", "0", "oo"),
        ("x^(-3/2)*exp(-x)", "0", "oo"),
        ("exp(-1/x)", "0", "oo"),
        ("x*exp(x)", "0", "oo"),
        ("exp(-x + 1/x)", "0", "oo"),
        ("x*(1 + x)^(-39/29)", "0", "oo"),
        ("(1 - x)^(-2)", "0", "oo"),
        ("(1 - x)^(-3/2)", "0", "1"),
        ("x^(-3/2)", "0", "1"),
        ("exp(x^2)", "-oo", "oo"),
        ("exp(-x^2)/x^2", "-oo", "oo"),
        ("x^k*exp(-x)", "0", "oo"),
    ],
)
def test_no_rule_applies_where_the_integral_may_diverge(body, low, high):
    with pytest.raises(StuckError):
        from_table(body, low, high)


def test_the_conditions_relied_on_are_recorded():
    assumptions = Assumptions(lambda _: True)
    assert tabled(x**k * sp.exp(-x), x, sp.S.Zero, sp.oo, assumptions) == sp.gamma(k + 1)
    assert assumptions.used == [Less(0, k + 1)]


@settings(max_examples=25)
@given(st.integers(-12, 12), st.integers(-12, 12))
def test_a_beta_integral_exists_just_where_its_exponents_allow(a, b):
    result = calculate(read(f"integral(x^({a}/4)*(1 + x)^({b}/4), x, 0, oo)"), Assumptions(truth))
    assert result.exists == (a > -4 and a + b < -4)
    if result.exists:
        assert mp.almosteq(numeric(result.value)(), mp.beta(a / 4 + 1, -(a + b) / 4 - 1), 1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "Gamma(k + 3) + Gamma(k) + Gamma(k - 1)",
        "Gamma(8/3) + Gamma(3/4) + Gamma(11/6) + Gamma(12/5)",
        "besselk(k - 3, x) + 2*besselk(k, x) + 3*besselk(k + 2, x) + 4*besselk(1 - k, x)",
        "besselk(7/2, x) + besselk(1/2, x) + besselk(3, x) + besselk(0, x)",
    ],
)
def test_each_recurrence_keeps_the_value(text):
    changes = reductions(read(text), lambda *_: False)
    assert len(changes) >= 2
    for old, new in changes.items():
        assert mp.almosteq(numeric(old, k, x)(1.3, 0.7), numeric(new, k, x)(1.3, 0.7), 1e-10)


def test_a_call_within_a_branch_is_no_base_for_a_recurrence():
    assert reductions(If(Less(1, k), sp.gamma(k - 1), 0) * sp.gamma(k), lambda *_: False) == {}


@pytest.mark.parametrize(
    ("body", "at", "near"),
    [
        ("(tanh(x) - x)/x^3", "0", "1e-12"),
        ("(erf(x) - erf(1))/(x - 1)", "1", "1.000000000001"),
        ("x^3*((1 - erf(x))*exp(x^2)*sqrt(pi) - 1/x)", "oo", "1e6"),
        ("x*Gamma(x)", "0", "1e-12"),
        ("(x + 2)*Gamma(x)", "-2", "-1.999999999999"),
        ("x*(log(Gamma(x)) - (x - 1/2)*log(x) + x - log(2*pi)/2)", "oo", "1e12"),
        ("x^(4/3)*besselk(4/3, 2*x)", "0", "1e-12"),
        ("x*(besselk(2, x)*exp(x)*sqrt(2*x/pi) - 1)", "oo", "1e12"),
        ("x*((1 + 1/x)^x - e)", "oo", "1e12"),
        ("(2^x + 3^x)^(1/x)", "oo", "1e4"),
        ("x + sqrt(x^2 + 3*x)", "-oo", "-1e12"),
    ],
)
def test_a_limit_is_the_value_nearby(body, at, near):
    found = calculate(read(f"limit({body}, x, {at})"), NOTHING).value
    with mp.workdps(80):
        nearby = numeric(read(body.replace("1 - erf(x)", "k")), x, k)(mp.mpf(near), mp.erfc(mp.mpf(near)))
        assert mp.almosteq(numeric(found)(), nearby, 1e-9)


@pytest.mark.parametrize(("order", "at"), [(4, 312), (6, 30), (-4, 1), (0, 2), (101, 2000)])
def test_a_bessel_ball_is_tight_where_arbs_series_cancels(order, at):
    with ctx.workprec(300), mp.workdps(110):
        ball = KNOWN[sp.besselk].ball(arb(1) / 3 * order, arb(at) / 7 * 7)
        assert ball.rel_accuracy_bits() > 270
        assert ball.overlaps(arb(mp.nstr(mp.besselk(mp.mpf(order) / 3, at), 105)))
