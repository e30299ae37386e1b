import mpmath
import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from certeq.core.balls import Box, ends
from certeq.core.nodes import AtMost, If
from certeq.core.sign import sign
from certeq.core.zero import is_zero
from certeq.symbolic.notation.reader import read

x = sp.Symbol("x")


@pytest.mark.parametrize(
    ("formula", "at"),
    [
        ("tanh(log(6x) - log(2) - log(3x))", "1"),
        ("1/(1 + exp(x)) + 1/(1 + exp(-x)) - 1", "27/20"),
        ("(x^0.88)^(1/0.88) - x", "26"),
        ("x^0.61*3^0.61 - (3x)^0.61", "2/7"),
        ("sqrt(3 + 2sqrt(x)) - 1 - sqrt(x)", "2"),
        ("exp(log(1 + sqrt(x))/2)^2 - 1 - sqrt(x)", "3"),
        ("x^pi - exp(pi*log(x))", "5"),
        ("Gamma(x)^2 - pi", "1/2"),
    ],
)
def test_exact_zeros_and_their_near_misses(formula, at):
    expr, values, tiny = read(formula).expr, {x: sp.Rational(at)}, sp.Rational(1, 10**400)
    assert [sign(expr + shift, values) for shift in (-tiny, 0, tiny)] == [-1, 0, 1]


@pytest.mark.parametrize(
    "formula", ["sqrt(x^2) - x", "(x^2)^(3/2) - x^3", "log(x^2) - log(x^4)", "abs(x) - x"]
)
def test_what_is_not_an_identity_is_not_zero(formula):
    assert not is_zero(read(formula).expr)
    assert sign(read(formula).expr, {x: sp.S(-2)}) != 0


def test_a_branch_is_chosen_exactly_at_its_threshold():
    assert sign(If(AtMost(sp.Rational(1, 3), x), 1, -1), {x: sp.Rational(1, 3)}) == 1


def test_an_undefined_constant_has_no_sign():
    assert sign(1 / (3 * x - 1), {x: sp.Rational(1, 3)}) is None


ORACLES = {
    "x + 1/5": lambda v: v + mpmath.mpf(1) / 5,
    "pi*x^2": lambda v: mpmath.pi * v**2,
    "max(0, x) - abs(x)^3": lambda v: max(0, v) - abs(v) ** 3,
    "if(x < 1/3, exp(x), -tanh(x))": lambda v: mpmath.exp(v) if 3 * v < 1 else -mpmath.tanh(v),
    "abs(x)^0.88": lambda v: abs(v) ** (mpmath.mpf(22) / 25),
}


@given(st.sampled_from(list(ORACLES)), st.integers(-16, 16), st.integers(0, 16), st.integers(-8, 8))
def test_balls_enclose(formula, middle, radius, place):
    with ctx.workprec(40), mpmath.workdps(60):
        low, high = ends(Box({x: arb(middle / 8, radius / 8)}).enclose(read(formula).expr))
        truth = ORACLES[formula](mpmath.mpf(middle) / 8 + mpmath.mpf(radius * place) / 64)
        assert (
            mpmath.mpf(low.numerator) / low.denominator
            <= truth
            <= mpmath.mpf(high.numerator) / high.denominator
        )
