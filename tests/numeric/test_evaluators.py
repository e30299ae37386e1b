"""NumPy, mpmath and both Arb evaluators come from one formula, and must agree with it written by hand."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mpf

import certeq as cq
from certeq.core.balls import ends, rational
from certeq.core.sign import Point
from certeq.numeric.equivalents.compiled import Compiled, compiled
from certeq.symbolic.notation.inputs import as_formula
from certeq.symbolic.theories.lambdified import lambdified

X, Y = sp.symbols("x y")
LEAVES = {
    "x": lambda x, y: x,
    "y": lambda x, y: y,
    "(1/5)": lambda x, y: mpf(1) / 5,
    "pi": lambda x, y: +mpmath.pi,
}
OPERATIONS = {
    "({} + {})": lambda a, b: a + b,
    "({} - 2*{})": lambda a, b: a - 2 * b,
    "({} * {})": lambda a, b: a * b,
    "({} / (1 + {}^2))": lambda a, b: a / (1 + b**2),
    "((1 + {}^2)^tanh({}))": lambda a, b: (1 + a**2) ** mpmath.tanh(b),
    "(log(2 + abs({})) * erf({}))": lambda a, b: mpmath.log(2 + abs(a)) * mpmath.erf(b),
    "(exp(-{}^2) + (3 + {}^2)^0.88)": lambda a, b: mpmath.exp(-(a**2)) + (3 + b**2) ** (mpf(22) / 25),
    "(Gamma(2 + tanh({})) + {})": lambda a, b: mpmath.gamma(2 + mpmath.tanh(a)) + b,
    "max({}, {} + 1/101)": lambda a, b: max(a, b + mpf(1) / 101),
    "if({0} < 1/103, {1}, {0}^3)": lambda a, b: b if a < mpf(1) / 103 else a**3,
}


def combined(operation, first, second):
    text = operation.format(first[0], second[0])
    return text, lambda x, y: OPERATIONS[operation](first[1](x, y), second[1](x, y))


formulas = st.recursive(
    st.sampled_from(list(LEAVES.items())),
    lambda parts: st.builds(combined, st.sampled_from(list(OPERATIONS)), parts, parts),
    max_leaves=6,
)
places = st.integers(-20, 20).map(lambda n: Fraction(2 * n + 1, 14))


def real(fraction):
    return mpf(fraction.numerator) / fraction.denominator


def encloses(ball, value, slack):
    lower, upper = map(real, ends(ball))
    return lower - slack <= value <= upper + slack and upper - lower < 1e-20 * (1 + abs(value))


@settings(max_examples=80)
@given(formulas, places, places)
def test_the_back_ends_agree_and_the_balls_enclose(written, x, y):
    formula, truth = as_formula(written[0]), written[1]
    with mpmath.workdps(90), ctx.workprec(128):
        value = truth(real(x), real(y))
        assert lambdified(formula, (X, Y))(float(x), float(y)) == pytest.approx(float(value), 1e-9, 1e-9)
        assert mpmath.almosteq(lambdified(formula, (X, Y), "mpmath")(x, y), value, 1e-70, 1e-70)
        point = Point({X: sp.Rational(x), Y: sp.Rational(y)})
        assert encloses(point.ball(formula.expr, 128), value, 1e-70)
        ball, slope = compiled(formula, X, (Y,), 128)(rational(y)).slope(rational(x))
        if ball.is_finite():  # it need not be at a kink, such as that of abs(x - y)
            assert encloses(ball, value, 1e-70)
            assert encloses(slope, mpmath.diff(lambda t: truth(t, real(y)), real(x)), 1e-60)
        else:
            assert "abs" in written[0]


@pytest.mark.parametrize("text", ["log(x)", "sqrt(x)^2", "(x + 1)/(x + 1)", "0*x^0.88", "Gamma(x)"])
def test_no_back_end_gives_a_value_outside_the_domain(text):
    formula = as_formula(text)
    assert np.isnan(lambdified(formula, (X,))([-1, 2])).tolist() == [True, False]
    assert mpmath.isnan(lambdified(formula, (X,), "mpmath")(-1))
    curve = compiled(formula, X, (), 64)()
    assert not curve.slope(rational(-1))[0].is_finite() and curve.slope(rational(2))[0].is_finite()


def test_a_parameter_outside_the_domain_gives_the_reason():
    bind = compiled(as_formula("x + log(y)"), X, (Y,), 64)
    assert "log" in bind(rational(-1))
    assert isinstance(bind(rational(1)), Compiled)


def test_a_ball_across_a_switch_has_no_slope():
    curve = compiled(as_formula("if(x < 1, x, x + 1)"), X, (), 64)()
    assert not curve.slope(rational(0).union(rational(2)))[1].is_finite()


def test_a_theory_hands_out_its_evaluators():
    rps = cq.theory("rps")
    shares = rps.evaluator("c", "(200, p; 0)", share=True)(c=np.array([100, 95, -1]), p=0.5)
    assert shares == pytest.approx([9 / 17, 32509 / 63319, np.nan], nan_ok=True)
    with mpmath.workdps(50):
        share = rps.evaluator("c", "(200, 1/2; 0)", backend="mpmath", share=True)(100)
        assert mpmath.almosteq(share, mpf(9) / 17)
    with pytest.raises(cq.InputError, match="takes c"):
        rps.evaluator("c", 1)(d=1)


def test_floats_do_not_overflow_at_large_stimuli():
    share = cq.theory("rps(phi=exp(s/0.2))").evaluator("a", "b", share=True)(20, 19)
    assert share == pytest.approx(1 / (1 + np.exp(-15)))
