"""`derive`, against the papers' equations written out by hand."""

import mpmath as mp
import pytest
import sympy as sp

import certeq as cq
from certeq.symbolic.theories.library.catalogue import THEORIES

G = "(200, 1/2; 0)"


def step(derivation, title):
    return next(each for each in derivation.steps if title in each.title)


def test_rps_arrives_at_equations_9_5_and_6(run):
    steps = run("derive", "rps", "--json").json["steps"]
    assert {
        each["title"][:12]: each["formula"] for each in steps if each["title"].startswith("Equation")
    } == {
        "Equation (9)": "E[(Y + U_b)/(Y + U_a + U_b)] < E[(X + U_a)/(X + U_a + U_b)]",
        "Equation (5)": "E[U_b/(X + U_a + U_b)] < E[U_a/(Y + U_a + U_b)]",
        "Equation (6)": "E[phi(U_b)/(phi(U_b) + phi(U_a + u(X)))] < E[phi(U_a)/(phi(U_a) + phi(U_b + u(Y)))]",
    }
    assert all(each["latex"] for each in steps)


def test_rps_for_two_lotteries():
    derivation = cq.derive("rps", 100, G)
    assert step(derivation, "Transition").formula == "T = [[2/3, 3/8], [1/3, 5/8]]"
    assert step(derivation, "Stationary").exprs == (sp.Rational(9, 17), sp.Rational(8, 17))
    assert derivation.steps[-1].title == "A is preferred"
    assert "false here" in step(cq.derive("rps", G, 100), "Equation (5)").title


def test_a_users_symbol_does_not_clash_with_a_steps_name():
    assert step(cq.derive("rps", "c", "(x, p; 0)"), "Stationary").lines[0].startswith("p' =")


def test_the_matrix_for_a_longer_memory_has_the_known_share():
    (matrix,) = step(cq.derive("rps(k=2)", 100, G), "Transition").exprs
    (law,) = (sp.Matrix(matrix) - sp.eye(6)).nullspace()
    assert sum(law[::2]) / sum(law) == sp.Rational(1383, 2596)


def test_latex_is_balanced_and_keeps_names_as_text(run):
    out = run("derive", "rps(u=x^a_1)", "--latex").out
    assert r"\mathbb{E}" in out
    assert r"x\^{}a\_1" in out
    assert out.count("{") == out.count("}")
    assert out.count(r"\begin") == out.count(r"\end")


NEEDED = {"tax": "(delta=-1)", "prt": "(gamma=1/2)", "weighted": "(weight=1/(1+x))", "regret": "(q=d^3)"}


@pytest.mark.parametrize("name", sorted(THEORIES.keys() - {"magnitude"}))
def test_every_theory_is_derived_in_general_and_for_a_pair(name):
    theory = name + NEEDED.get(name, "")
    assert any(line.startswith("margin = ") for each in cq.derive(theory).steps for line in each.lines)
    assert cq.derive(theory, 150, G).steps[-1].title == "A is preferred"
    assert any("z" in each.formula for each in cq.derive(theory, "z", G).steps)


def test_cpt_weights_gains_from_the_best_and_losses_from_the_worst():
    u, w, w_loss = sp.symbols("u w w_loss", cls=sp.Function)
    x1, x2, x3, p1, p2, p3 = sp.symbols("x_1:4 p_1:4")
    expected = w(p1) * u(x1) + (w(p1 + p2) - w(p1)) * u(x2) + w_loss(p3) * u(x3)
    assert sp.expand(step(cq.derive("cpt"), "0 > x_3").exprs[0] - expected) == 0


def test_a_symbolic_lottery_is_valued_case_by_case():
    derivation = cq.derive("dual(w=p^2)", "(z, 1/2; 1)", 0)
    values = {sp.expand(each.exprs[0]) for each in derivation.steps if "value of A" in each.title}
    z = sp.Symbol("z")
    assert values == {z / 4 + sp.Rational(3, 4), 3 * z / 4 + sp.Rational(1, 4)}


def test_a_users_own_theory():
    derivation = cq.derive("theory(value=E[X] - E[(X - E[X])^2]/100)", 10, G)
    assert step(derivation, "value of B").exprs == (0,)
    assert step(cq.derive("theory(margin=E[(X - Y)^3])"), "independently").formula == "margin = E[(X - Y)^3]"


def test_a_users_own_class():
    class Hurwicz(cq.ValueTheory):
        def value(self, lottery):
            return (lottery.payoffs[0] + 2 * lottery.payoffs[-1]) / 3

    x1, x3 = sp.symbols("x_1 x_3")
    assert step(cq.derive(Hurwicz), "x_3 >= 0").exprs == (x1 / 3 + 2 * x3 / 3,)
    assert cq.derive(Hurwicz, 66, G).steps[-1].title == "B is preferred"


def test_a_derived_law_serves_as_psi():
    def psi(m):
        return 1 - m / 50 * mp.besselk(2, mp.sqrt(m) / 5)

    found = cq.certainty_equivalent("magnitude(psi=labels_scale(2, 0.01), gamma=1)", G, timeout=300)
    assert mp.almosteq(mp.mpf(found.decimal), mp.findroot(lambda c: psi(c) - psi(mp.mpf(200)) / 2, 50), 1e-12)


def test_magnitude_gives_each_reading_of_the_mixture():
    derivation = cq.derive("magnitude", timeout=600)
    steps = [each for each in derivation.steps if each.verdict]
    assert [each.verdict for each in steps] == ["proved"] * 12
    m, k, rate = mp.mpf(1.5), mp.mpf(2), mp.mpf(0.75)  # at a whole k, SymPy's own integral is zoo

    def bessel(rate):
        return lambda t: 1 - 2 * (rate * t) ** (k / 2) * mp.besselk(k, 2 * mp.sqrt(rate * t)) / mp.gamma(k)

    laws = [
        lambda t: (t / (t + rate)) ** k,
        bessel(rate),
        bessel(k * rate),
        lambda t: 1 - (1 + t / rate) ** -k,
    ]
    for i, law in enumerate(laws):
        cdf, density, slope = mp.diffs(law, m, 2)
        for each, expected in zip(steps[3 * i :], (density, cdf, -m * slope / density), strict=False):
            found = sp.lambdify(sp.symbols("m k L a b"), each.exprs[-1], "mpmath")(m, k, rate, k, rate)
            assert mp.almosteq(found, expected, 1e-10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rps", "100"), "two lotteries"),
        (("rps", "1", "(-5, 1/2; 3)"), "phi"),
        (("eu(u=log(x))", "c", "0"), "log"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    result = run("derive", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_a_ranked_theory_has_plain_cases_and_conditions():
    steps = cq.derive("cpt(u=power(1/2, 2), w=p^2, w_loss=p)", "(x, p; 0)", "c").steps
    x, p = sp.symbols("x p")
    assert {each.title: each.exprs[0] for each in steps if "value of A" in each.title} == {
        "The value of A, if x < 0": -2 * p * sp.sqrt(-x),
        "The value of A, if x > 0": p**2 * sp.sqrt(x),
    }
    assert steps[-1].lines == ("p > 0", "1 - p > 0")
    assert "x >= 0" in cq.derive("rdu(u=sqrt(x))", "(x, p; 0)", 1).steps[-1].lines
