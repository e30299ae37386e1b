"""Claims with derivatives, limits and integrals."""

import mpmath as mp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from certeq.core.sign import Point
from certeq.numeric.calculus import quadrature
from certeq.proofs.prover import decide, new_search
from certeq.proofs.trusted.kernel import Goal, infer
from certeq.proofs.trusted.rules.calculus import by_calculation
from certeq.symbolic.calculus.assumptions import Assumptions
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.notation.inputs import as_formula


def verdict(claim):
    return decide(as_formula(claim, "claim"), seconds=120).verdict


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("integral(log(1 - x)*(3/2)*sqrt(1 - x), x, 0, 1) = -2/3", "proved"),  # sympy.stats gives 0
        ("integral(log(1 - x)*(3/2)*sqrt(1 - x), x, 0, 1) = 0", "refuted"),
        ("integral(x*(10/29)*(1 + x)^(-39/29), x, 0, oo) = -29/19", "undefined"),  # SymPy's value
        ("integral(x*(21/20)*(1 + x)^(-41/20), x, 0, oo) = 20", "proved"),  # mpmath gives 17.68
        ("integral(1/(x - 1/3), x, 0, 1) = log(2)", "undefined"),  # across a pole
        ("integral(1/x^2, x, -1, 1) = -2", "undefined"),
        ("integral(sqrt(x), x, 1, 4) = 14/3", "proved"),  # Arb gives 4.7434, unless told of the branch
        ("integral(log(x), x, -1, 1) < 0", "undefined"),
        (
            "k > 0 and L > 0 and m > 0 => integral(k*L*t^(k-1)/(t + L)^(k+1), t, 0, m) = (m/(m + L))^k",
            "proved",
        ),
        ("integral(exp(-1/c - c)/c^2, c, 0, oo) = 2*besselk(1, 2)", "proved"),  # SymPy gives zoo
    ],
)
def test_integrals_that_libraries_get_wrong(claim, expected):
    assert verdict(claim) == expected


@pytest.mark.parametrize(
    "claim",
    [
        "a > -1 => integral(x^a, x, 0, 1) = 1/(a + 1)",
        "integral(1/(1 + x^2), x, 1, 0) = -pi/4",
        "integral(abs(x - 1), x, 0, 3) = 5/2",
        "integral(integral(x*y, y, 0, x), x, 0, 1) = 1/8",
        "1.46265 < integral(exp(x^2), x, 0, 1) < 1.46266",
        "t > 0 => integral(exp(-x^3), x, 0, t) < t",
        "s > 0 => integral(exp(-(log(x) - mu)^2/(2*s^2))/(s*sqrt(2*pi)), x, 0, oo) = exp(mu + s^2/2)",
        "limit((1 + a/n)^n, n, oo) = exp(a)",
        "c > 0 => limit((c^(1 - r) - 1)/(1 - r), r, 1) = log(c)",
        "a > 0 and b > 0 => limit(((a^r + b^r)/2)^(1/r), r, 0) = sqrt(a*b)",
        "limit(abs(x)/x, x, 0, left) = -1",
        "limit(x^x, x, 0) = 1",
        "limit(x^2, x, x + 1) = (x + 1)^2",
        "x > 0 => diff(x^x, x) = x^x*(log(x) + 1)",
        "diff(integral(exp(t^2), t, -x, x^2), x) = 2*x*exp(x^4) + exp(x^2)",
        "diff(x*integral(x^2, x, 0, x), x, 2) = 4*x^2",
        "x > 0 => Gamma(x + 1) = x*Gamma(x)",
        "x > 0 => diff(x^k*besselk(k, x), x) = -x^k*besselk(k - 1, x)",
    ],
)
def test_true_claims_are_proved(claim):
    assert verdict(claim) == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "integral(x^a, x, 0, 1) = 1/(a + 1)",
        "integral(x, x, -oo, oo) = 0",
        "integral(1/(x*log(x)), x, 2, oo) > 0",
        "integral(x/x, x, -1, 1) = 2",
        "limit(abs(x)/x, x, 0) = 1",
        "limit(x^a, x, oo) = 0",
        "limit(sqrt(x)^2, x, -1) = -1",
        "diff(abs(x), x) >= -1",
        "diff(integral(if(t < 1, 0, 1), t, 0, x), x) >= 0",
        "x >= 0 => diff(integral(0^t, t, 0, x), x) >= 0",
        "diff(sqrt(x^2), x)^2 = 1",
    ],
)
def test_existence_is_an_obligation(claim):
    assert verdict(claim) == "undefined"


@pytest.mark.parametrize(
    "claim",
    [
        "integral(exp(x^2), x, 0, 1) < 1.46265",
        "limit(sqrt(x^2 + x) - x, x, oo) = 0",
        "t > 0 => integral(x^2*exp(-x^3), x, 0, t) = -exp(-t^3)/3",  # an antiderivative, but not the value
        "t > 0 => integral(1/x^2, x, t, oo) = 1/t + 1",
    ],
)
def test_false_claims_are_refuted(claim):
    assert verdict(claim) == "refuted"


def test_a_condition_that_is_only_assumed_proves_nothing():
    claim = as_formula("integral(x^a*exp(-x), x, 0, oo) = Gamma(a + 1)", "claim").expr

    calculate(claim.lhs, credulous := Assumptions(lambda _: True))
    assumed = credulous.used

    def attempt(assumption):
        goal = Goal((), claim).given(as_formula(assumption, "claim").expr)
        return infer(by_calculation, goal, claim.lhs, assumed, None, by=new_search(120).prove)

    assert attempt("a > -1")
    assert not attempt("a > -2")


BODIES = {
    "abs(x - 1)*x": lambda x: abs(x - 1) * x,
    "min(x, 1)*exp(-x)": lambda x: min(x, 1) * mp.exp(-x),
    "1/(x + 4)": lambda x: 1 / (x + 4),
    "if(x < 0, x^2, 1 - x)": lambda x: x**2 if x < 0 else 1 - x,
    "x*2^x": lambda x: x * 2**x,
}


@settings(max_examples=8)
@given(
    st.sampled_from(sorted(BODIES)),
    st.integers(-3, 3),
    st.integers(-3, 3),
)
def test_bounds_on_an_integral_agree_with_quadrature(body, low, high):
    way = 1 if low < high else -1
    value = float(mp.quad(BODIES[body], range(low, high + way, way))) if low != high else 0
    integral = f"integral({body}, x, {low}, {high})"
    assert verdict(f"{integral} < {value + 1e-6:.9f}") == "proved"
    assert verdict(f"{integral} < {value - 1e-6:.9f}") == "refuted"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("n >= 1 and x >= 0 => diff(x^n, x) = n*x^(n - 1)", "proved"),
        ("n > 0 and x >= 0 => diff(x^n, x) = n*x^(n - 1)", "undefined"),
        ("x = 0 => diff((x^2)^(3/2), x) = 0", "proved"),
        ("n >= 1 and x >= 0 => diff(integral(exp(t^2), t, 0, x^n), x) >= 0", "proved"),
        ("n > 1 => limit(diff(x^n, x), x, 0) = 0", "proved"),
        ("x < 0 => 0^(-x) = 0", "proved"),
    ],
)
def test_powers_at_a_base_of_zero(claim, expected):
    assert verdict(claim) == expected


@pytest.mark.parametrize(("low", "high"), [(1, 0), (1, -2), (1, 1)])
def test_quadrature_minds_the_order_of_the_ends(low, high):
    node = as_formula(f"integral(abs(x)*exp(x^3), x, {low}, {high})").expr
    expected = mp.quad(lambda x: abs(x) * mp.exp(x**3), [low, 0, high])
    assert float(Point().ball(quadrature(node), 60)) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("x = 0 => diff(x + sqrt(-x^2) - sqrt(-x^2), x) = 1", "undefined"),
        ("x = 0 => diff(x^(3/2) + (-x)^(3/2), x) = 0", "undefined"),
        ("x = 0 => diff((-x^4)^(3/2), x) = 0", "undefined"),
        ("x = 0 => diff(integral(sqrt(-t^2), t, 0, x), x) = 0", "undefined"),
        ("x = 1 => diff(x + (-2)^x - (-2)^x, x) = 1", "undefined"),
        ("x = 0 => diff(x + log(if(x = 0, 1, -1)) - log(if(x = 0, 1, -1)), x) = 1", "undefined"),
        ("x = 0 => diff((-x^3)^(3/2), x) = 0", "proved"),
        ("0 <= x <= 1 => diff(x^(5/2) + (1 - x)^(5/2), x, 2) > 0", "proved"),
        ("a >= 0 and x >= 0 => diff((a*(exp(x) - 1))^(3/2), x) >= 0", "proved"),
    ],
)
def test_no_derivative_at_an_isolated_point_of_the_domain(claim, expected):
    assert verdict(claim) == expected
