"""gul, kr, prospect and salience, and the words that let a user write such theories in one line."""

from fractions import Fraction as F
from random import Random

import numpy as np
import pytest

import certeq as cq
from certeq.core.sign import Point
from certeq.numeric import compare
from certeq.symbolic.lotteries.shapes import Shape
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.theories import margins
from tests import theory_oracle as oracle
from tests.theory_oracle import loss_averse, mp, real, same, tk

GUL = "theory(value=root(E[X] - 2*E[max(v - X, 0)] - v, v))"
KR = "theory(value=E[X] - (3 - 1)/2*E[abs(X - X')])"
ORACLES = {
    "gul(beta=2)": oracle.gul(same, 2),
    "gul(u=power(0.88, 2.25), beta=-0.5)": oracle.gul(loss_averse, "-0.5"),
    GUL: oracle.gul(same, 2),
    "theory(value=root(E[if(X < v, 3*(v - X), v - X)], v))": oracle.gul(same, 2),
    "kr(loss_aversion=3)": oracle.kr(same, 3),
    "kr(u=power(0.88, 2.25), loss_aversion=1.5, eta=0.5)": oracle.kr(loss_averse, "1.5", "0.5"),
    KR: oracle.kr(same, 3),
    "prospect(u=power(0.88, 2.25), w=tk(0.6))": oracle.prospect(loss_averse, tk("0.6")),
    "prospect(u=x + 1, w=p^2)": oracle.prospect(lambda x: x + 1, oracle.powered(2)),
    "salience": oracle.salience(same, "0.7", "0.1"),
    "salience(u=power(0.88, 2.25), delta=0.4, theta=2)": oracle.salience(loss_averse, "0.4", 2),
}


@pytest.mark.parametrize("text", ORACLES)
def test_a_margin_is_that_of_the_definition(text):
    random, theory = Random(text), cq.theory(text)
    for low, high in [(0, 3), (-2, 2), (-2, 2), (-20, 20), (-2, 0)] * 2:
        a, b = (oracle.draw(random, low, high) for _ in "ab")
        expected, lotteries = ORACLES[text](a, b), (cq.lottery(a), cq.lottery(b))
        direct = margins.margin(theory, *lotteries)
        if mp.isnan(expected):
            assert Point().holds(direct.domain) is False
            with pytest.raises(cq.UndefinedError, match="at most two"):
                compare.preference(theory, *lotteries)
            continue
        assert compare.preference(theory, *lotteries) == oracle.sign(expected), (a, b)
        assert abs(mp.mpf(compare.margin(theory, *lotteries, 40).decimal) - expected) < 1e-35, (a, b)
        assert float(Point().ball(direct.expr, 100)) == pytest.approx(float(expected)), (a, b)


@pytest.mark.parametrize(
    ("theory", "lottery", "worth"),
    [
        ("gul(beta=1)", "(100, 1/2; 0)", F(100, 3)),
        ("gul(beta=2)", "(100, 1/4; 40, 1/2; 0)", 30),
        (GUL, "(100, 1/4; 40, 1/2; 0)", 30),
        ("gul(u=sqrt, beta=1)", "(100, 1/4; 36, 1/2; 0)", F("19.36")),
        ("kr", "(100, 1/2; 0)", 25),
        ("kr(loss_aversion=3)", "(100, 1/4; 0)", F(-25, 2)),
        (KR, "(100, 1/4; 0)", F(-25, 2)),
        ("prospect(w=sqrt(p))", "(100, 1/4; 20)", 60),
        ("prospect(w=sqrt(p))", "(100, 1/4; 20, 1/4; 0)", 60),
        ("salience", "(100, 1/2; 0)", F(700, 17)),  # 0 is the more salient: c = 0.7 (100 - c)
    ],
)
def test_an_equivalent_has_its_known_value(theory, lottery, worth):
    assert cq.certainty_equivalent(theory, lottery).ce == worth
    assert float(cq.certainty_equivalents(theory, [lottery])[0].ce) == pytest.approx(float(worth))


def test_salience_explains_the_allais_paradox_below_a_threshold():
    risky = "(2500, .33; 2400, .66; 0)"
    assert cq.compare("salience", 2400, risky).margin == F(2250, 1411)
    holds = cq.solve(f"prefers(salience(delta=d), 2400, {risky})", "d=0.1..1").to_json()["holds"]
    assert [end["exact"] for end in holds[0]] == ["1/10", "8/11"]


def test_gul_in_one_line_is_the_same_formula():
    by_hand, built_in = (margins.shape_value(cq.theory(text), Shape(3, 0)) for text in (GUL, "gul(beta=2)"))
    assert by_hand.expr == built_in.expr
    assert not by_hand.expr.has(Binder)
    assert cq.theory(str(cq.theory(GUL))) == cq.theory(GUL)


@pytest.mark.parametrize(
    ("theory", "lottery", "worth"),
    [
        ("gul(beta=1)", "uniform(0, 1)", mp.sqrt(2) - 1),  # v = 1/2 - v^2/2
        ("theory(value=root(E[(X - v)^3], v))", "(3, 1/4; 0)", 3 / (1 + mp.cbrt(3))),
        ("theory(value=root(E[exp(X - v)] - 1, v))", "(3, 1/4; 0)", mp.log((mp.exp(3) + 3) / 4)),
        ("theory(value=root(E[(1 + X^2)*(X - v)], v))", "(3, 1/4; 0)", real("30/13")),
    ],
)
def test_other_roots_have_certified_digits(theory, lottery, worth):
    assert abs(mp.mpf(cq.certainty_equivalent(theory, lottery, 20).decimal) - worth) < 1e-19
    if "uniform" not in lottery:
        for backend in ("numpy", "mpmath"):
            found = cq.theory(theory).evaluator(lottery, backend=backend)()
            assert float(found) == pytest.approx(float(worth), rel=1e-13)


def test_a_root_is_defined_just_where_there_is_one():
    theory = "theory(value=root(E[X] - b*E[max(v - X, 0)] - v, v))"
    values = cq.theory(theory).evaluator("(4, 1/2; 0)")(np.array([1, -0.5, -3]))
    assert values == pytest.approx([4 / 3, 8 / 3, np.nan], nan_ok=True)
    assert cq.compare(theory.replace("b", "(-3)"), 2, 1).prefers == "A"  # each formula only touches 0
    for bad in (theory.replace("b", "(-3)"), "theory(value=root(E[(X - v)^2] - 9, v))"):
        with pytest.raises(cq.UndefinedError, match="exactly one"):
            cq.compare(bad, 1, "(4, 1/2; 0)")


@pytest.mark.parametrize(
    ("claim", "assume", "verdict"),
    [
        ("root(v^3 - 8, v) = 2 and root(v + max(v, 1) - 4, v) = 2", None, "proved"),
        ("root(v^2 - 4, v) = 2", None, "undefined"),
        ("root(a*v - 1, v)*a = 1", "a > 0", "proved"),
        ("root(a*v - 1, v)*a = 1", "a < 0", "proved"),
        ("root(a*v - 1, v)*a = 1", "a <= 0", "undefined"),
        ("value(gul(beta=b), (x, p; 0)) = p*x/(1 + b*(1 - p))", "b > -1, x > 0, 0 < p < 1", "proved"),
        ("value(kr(loss_aversion=l), (x, 1/2; 0)) = (3 - l)*x/4", "x > 0", "proved"),
        ("value(gul(beta=b), (1, 1/2; 0)) < 1/2", "b > -1", "refuted"),
    ],
)
def test_claims_about_roots_and_values(claim, assume, verdict):
    assert cq.prove(claim, assume=assume or ()).verdict == verdict


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("value(regret, 1) = 1", "no(ne)? a value"),
        ("root(x - 1, v) = 1", "does not depend on v"),
        ("prefers(gul(beta=-1), 2, 1)", "beta > -1"),
        ("prefers(salience(delta=0), 2, 1)", "delta > 0"),
        ("prefers(kr(eta=oo), 2, 1)", "finite"),
    ],
)
def test_what_makes_no_sense_is_refused(text, complaint):
    with pytest.raises(cq.InputError, match=complaint):
        cq.prove(text)
