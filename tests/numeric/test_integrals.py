"""Continuous lotteries, against closed forms and mpmath's quadrature of tame integrands."""

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import exp, inf, log, mpf, pi, quad, sqrt

import certeq as cq
from certeq.numeric import compare
from certeq.numeric.compare import equivalent


def ce(theory, lottery, digits=15):
    return equivalent(cq.theory(theory), cq.lottery(lottery), digits)


def expectation(body, lottery, digits=20):
    theory = cq.theory(f"theory(value=E[{body}])")
    return compare.margin(theory, cq.lottery(lottery), cq.lottery(1), digits)


def close(number, truth, digits=20):
    return abs(mpf(number.decimal) - truth) <= abs(truth) * mpf(10) ** (1 - digits) / 2


@pytest.mark.parametrize(
    ("theory", "lottery", "decimal"),
    [
        ("rps", "uniform(0, 1)", "0.485306796163350642237307669087"),
        ("rps", "exponential(1)", "0.939070453106095639772911386215"),
        ("eu", "lomax(1.05, 1)", "20"),  # mp.quad gives 17.68
        ("eu(u=-exp(-x/10))", "normal(50, 20)", "30"),
        ("eu(u=log(x))", "lognormal(0, 2)", "1"),
        ("rps(phi=exp(s/20))", "normal(0, 10)", "0"),
        ("theory(value=E[X] - E[max(0, E[X] - X)]*e/2)", "exponential(1)", "0.5"),
        ("eu", "mix(uniform(0, 2), 1/4, (8, 1/2; 0))", "3.25"),
    ],
)
def test_known_equivalents(theory, lottery, decimal):
    found = ce(theory, lottery, 30)
    assert found.ce.decimal == decimal and found.unique
    assert float(ce(theory, lottery, 3).ce.decimal) == float(f"{float(decimal):.3}")


@pytest.mark.parametrize(
    ("body", "lottery", "truth"),
    [
        ("sqrt(X)", "uniform(1, 4)", lambda: mpf(14) / 9 - 1),
        ("log(X)", "exponential(1)", lambda: -mpmath.euler),  # singular at an end
        ("1/sqrt(X + X^2)", "uniform(0, 1)", lambda: 2 * mpmath.asinh(1) - 1 / sqrt(2)),
        ("log(1 + X)", "lomax(1/10, 1)", lambda: 10 - log(2)),  # a very heavy tail
        ("abs(X)", "normal(0, 1)", lambda: sqrt(2 / pi) - 1),
        ("min(X, 2)", "exponential(1)", lambda: -exp(-2)),
        ("if(X < 1, 0, 1)", "lognormal(1, 1)", lambda: mpmath.ncdf(1) - 1),
        ("erf(X)", "normal(1, 1)", lambda: mpmath.erf(1 / sqrt(3)) - mpmath.erf(1)),
        ("sqrt(1 + X^2)", "normal(1000, 1/100)", lambda: narrow_peak() - sqrt(2)),
    ],
)
def test_expectations_less_the_value_at_one(body, lottery, truth):
    with mpmath.workdps(30):
        assert close(expectation(body, lottery), truth())


def narrow_peak():
    return quad(lambda z: sqrt(1 + (1000 + z / 100) ** 2) * mpmath.npdf(z), [-15, -5, 0, 5, 15])


@settings(max_examples=3)
@given(st.integers(1, 9), st.integers(1, 9))
def test_an_equivalent_under_an_integral_brackets_the_zero(rate, d):
    found = ce(f"regret(q=tanh(d/{d}))", f"exponential({rate})", 10).ce
    with mpmath.workdps(20):
        below, above = (
            quad(lambda x, c=c: mpmath.tanh((c - x) / d) * exp(-rate * x), [0, 1, 10, inf])
            for c in (mpf(found.decimal) * (1 + side * mpf("1e-9")) for side in (-1, 1))
        )
    assert below < 0 < above


@pytest.mark.parametrize(
    ("theory", "lottery", "reason"),
    [
        ("eu", "lomax(10/29, 1)", "diverges"),  # SymPy gives -29/19
        ("eu", "lomax(1, 1)", "diverges"),
        ("rps", "lomax(1, 1)", "diverges"),
        ("eu(u=exp(x))", "lognormal(1, 2)", "diverges"),
        ("eu(u=exp(x))", "exponential(1)", "diverges"),
        ("eu(u=-1/x)", "uniform(0, 1)", "diverges"),
        ("regret(q=d^3)", "lomax(3, 1)", "diverges"),
        ("eu(u=1/x)", "uniform(-1, 2)", "diverges"),  # mp.quad gives a number
        ("eu(u=log(x))", "normal(100, 1)", "log"),
        ("rps", "normal(100, 1)", "phi"),
        ("tax", "uniform(0, 1)", "needs finite lotteries"),
    ],
)
def test_an_expectation_that_does_not_exist_is_reported(theory, lottery, reason):
    with pytest.raises(cq.InputError, match=reason):
        ce(theory, lottery)


def test_integrals_with_rational_values_inside_others():
    theory = cq.theory("rps(u=min(2x, x + 1))")  # its mean on this lottery is 7/4
    found = compare.share(theory, cq.lottery(1), cq.lottery("uniform(0, 2)"), 20)
    with mpmath.workdps(30):
        beta = quad(lambda x: 2 / (2 + 1.75 + min(2 * x, x + 1)) / 2, [0, 1, 2])
        assert close(found, beta / (beta + mpf(7) / 23))


def test_an_equivalent_with_one_quadrature_inside_another():
    found = ce("rps(u=log(1+x))", "uniform(0, 5)", 10)
    with mpmath.workdps(20):
        mean = quad(log, [1, 6]) / 5
        u = mpmath.findroot(
            lambda u: quad(lambda x: u / (u + mean + log(x)), [1, 6]) / 5 - mean / (mean + 2 * u), 1
        )
        assert close(found.ce, exp(u) - 1, 10) and found.unique


def test_a_jump_is_not_taken_for_an_equivalent():
    for theory in ("eu(u=if(x<1, x, x+10))", "rps(u=if(x<1, x, x+10))"):
        with pytest.raises((cq.NoEquivalentError, cq.UndecidedError), match="jump"):
            ce(theory, "uniform(0, 2)", 5)


@pytest.mark.parametrize("value", ["E[X] + E[X^2] - E[X^2]", "E[X + 0*E[X^2]]", "E[X] + 0*E[(X - E[X])^2]"])
def test_an_expectation_that_cancels_must_still_converge(value):
    with pytest.raises(cq.UndefinedError, match="diverges"):
        ce(f"theory(value={value})", "lomax(2, 1)")
    assert ce(f"theory(value={value})", "lomax(3, 1)").ce.decimal == "0.5"


def test_crra_has_one_equivalent_and_refuses_losses():
    found = ce("eu(u=crra(3))", "lognormal(0, 1)")
    assert found.unique and close(found.ce, exp(-1), 14)
    with pytest.raises(cq.UndefinedError, match="losses"):
        ce("eu(u=crra(2))", "(2, 1/2; -1)")


def test_the_textbook_equivalents_in_symbols():
    cara = cq.certainty_equivalent("eu(u=cara(a))", "normal(m, s)")
    assert float(cara.exact.subs({"a": 3, "m": 1, "s": 2})) == pytest.approx(1 - 3 * 2**2 / 2)
    crra = cq.certainty_equivalent("eu(u=crra(r))", "lognormal(m, s)")
    assert float(crra.exact.subs({"r": 3, "m": 1, "s": 2})) == pytest.approx(float(exp(1 - 2**2)))
    assert crra.to_json()["provided"] == "s > 0"


@pytest.mark.parametrize("a", ["lomax(2, 1)", "normal(2, 1)", "uniform(0, 1)"])
def test_a_double_integral_diverges_with_its_inner_one(a):
    with pytest.raises(cq.UndefinedError, match="diverges"):  # there is no third moment
        compare.preference(cq.theory("regret(q=d^3)"), cq.lottery(a), cq.lottery("lomax(2.5, 3)"))
