"""Every known function goes through every back end, and is compared with mpmath."""

from fractions import Fraction
from itertools import pairwise

import mpmath as mp
import pytest
import sympy as sp
from flint import arb, ctx

from certeq.core.balls import Box, rational
from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.sign import Point
from certeq.numeric.analysis.factors import sign_factors
from certeq.numeric.analysis.intervals import Enclosures
from certeq.numeric.analysis.taylor import coefficients
from certeq.numeric.calculus import quadrature
from certeq.numeric.cycles.kernel import vectorised
from certeq.numeric.equivalents.compiled import compiled
from certeq.proofs.prover import decide
from certeq.proofs.trusted.rules.signs import Signs
from certeq.symbolic.notation.reader import read
from certeq.symbolic.notation.typesetting import typeset
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories.lambdified import lambdified

x = sp.Symbol("x")
POINTS = [Fraction(n) for n in ("1/8", "3/4", "5/4", "3")]
pytestmark = pytest.mark.parametrize("known", KNOWN.values(), ids=lambda known: known.name)


def call(known, argument="x"):
    return f"{known.name}({'2, ' * (known.arity - 1)}{argument})"


def formula(known):
    return read(call(known), "number")


def reference(known):
    return lambda at: getattr(mp, known.head.__name__)(*[2] * (known.arity - 1), at)


def verdict(claim):
    return decide(read(claim, "claim"), effort=1).verdict


def test_it_prints_as_it_is_read(known):
    assert text(formula(known).expr) == call(known)
    assert "x" in typeset(call(known))


def test_balls_floats_and_derivatives(known):
    f, written = reference(known), formula(known)
    for point in POINTS:
        at, ball = float(point), rational(point)
        assert float(Box({x: ball}).enclose(written.expr)) == pytest.approx(f(at))
        assert lambdified(written, [x])(at) == pytest.approx(f(at))
        assert lambdified(written, [x], "mpmath")(at) == pytest.approx(f(at))
        source = f"def sign(x): return {written.expr}"
        assert vectorised(source)(at) == pytest.approx(f(at))
        assert list(map(float, coefficients(written.expr, x, ball, 3))) == pytest.approx(mp.taylor(f, at, 3))
        if known.arity == 1:
            both = compiled(written, x, (), ctx.prec)().slope(ball)
            assert list(map(float, both)) == pytest.approx(mp.taylor(f, at, 1))


def test_its_stated_trend_bounds_and_zero(known):
    points = [*([] if known.half_line else [-3, -0.5]), *map(float, POINTS)]
    values = list(map(reference(known), points))
    assert all(known.bounds[0] < value < known.bounds[1] for value in values)
    steps = {mp.sign(b - a) for a, b in pairwise(values)}
    assert steps == ({known.trend} if known.trend else {-1, 1})
    assert known.zero is None or reference(known)(known.zero) == 0
    assert not known.is_sigmoid or all(mp.diff(reference(known), at) < 2 for at in (0, *points))


def test_signs_and_intervals(known):
    f, term = reference(known), formula(known).expr
    for low, high in (POINTS[:2], POINTS[2:]):
        inside = (low + high) / 2
        value = f(float(inside))
        facts = [read(fact, "claim").expr for fact in (f"x > {low}", f"x < {high}")]
        assert Signs(facts).of(term) == {mp.sign(value)}
        signs = [Point({x: sp.Rational(inside)}).sign(factor) ** k for factor, k in sign_factors(term, x)]
        assert sp.prod(signs) == mp.sign(value)
        interval = Enclosures(x, {x: (low, high)}).of(term)
        assert -100 < interval.low < arb(float(value)) < interval.high < 1000


def test_its_other_forms(known):
    for point in map(sp.Rational, POINTS):
        value = formula(known).expr.subs(x, point)
        if known.in_exponentials:
            assert float(known.in_exponentials(apply, point)) == pytest.approx(reference(known)(point))
        if known.inverse:
            (found,) = preimages(formula(known).expr - value, x)
            assert float(Point().ball(found.value, 64)) == pytest.approx(float(point))


def test_quadrature(known):
    ball = Point().ball(quadrature(read(f"integral({call(known, '1 + x^3')}, x, 0, 1)", "number").expr), 64)
    assert float(ball) == pytest.approx(mp.quad(lambda t: reference(known)(1 + t**3), [0, 1]))


def test_claims(known):
    assert verdict(f"limit({call(known)}, x, 2) = {call(known, 2)}") == "proved"
    assert verdict(f"{call(known, -1)} < 100") == ("undefined" if known.half_line else "proved")
    assert verdict(f"{call(known, 'x^2 + 2')} > 0") == "proved"
    assert verdict(f"{call(known, 'x^2 + 2')} < 0") == "refuted"
    if known.head in MONOTONE:
        assert verdict(f"{known.trend}*({call(known, 'x^2 + 2')} - {call(known, 'x^2 + 1')}) > 0") == "proved"
