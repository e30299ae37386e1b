from random import Random

import pytest
import sympy as sp

import certeq as cq
from certeq.core.nodes import to_sympy
from certeq.symbolic.terms.families import FAMILIES
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.library.catalogue import THEORIES
from tests import theory_oracle as oracle
from tests.theory_oracle import mp, powered, prelec, real, same, tk


def cara(x):
    return 10 * (1 - mp.exp(-x / 10))


LIBRARY = {
    "eu(u=cara(0.1))": oracle.eu(cara),
    "rdu(u=cara(0.1), w=tk(0.6))": oracle.rdu(cara, tk("0.6")),
    "dual(w=prelec(0.65))": oracle.rdu(same, prelec("0.65")),
    "cpt": oracle.cpt(),
    "cpt(w=p^2)": oracle.cpt(w=powered(2)),
    "swu(u=cara(0.1), w=tk(0.6))": oracle.swu(cara, tk("0.6")),
    "swau(u=cara(0.1), w=p^0.4)": oracle.swau(cara, powered("0.4")),
    "prt(u=cara(0.1), gamma=0.676)": oracle.prt(cara, "0.676"),
    "ram(u=cara(0.1), w=p^0.6)": oracle.ram(cara, powered("0.6")),
    "tax(u=cara(0.1), w=p^0.7, delta=-1)": oracle.tax(cara, powered("0.7"), -1),
    "tax(w=p^0.7, delta=0.5)": oracle.tax(same, powered("0.7"), "0.5"),
    "gdu(u=cara(0.1), w=prelec(0.542, 1.382))": oracle.gdu(cara, prelec("0.542", "1.382")),
    "weighted(u=cara(0.1), weight=1/(1+x^2))": oracle.weighted(cara, lambda x: 1 / (1 + x**2)),
    "regret(u=cara(0.1), q=d^3)": oracle.regret(cara, lambda d: d**3),
    "rps(phi=exp(s/20))": oracle.rps(lambda s: mp.exp(s / 20)),
    "theory(value=E[X] - E[(X-E[X])^2]/100)": oracle.mean_risk(lambda d: d**2 / 100),
    "theory(margin=E[(X-Y)^3])": oracle.regret(same, lambda d: d**3),
}
NEUTRAL = sorted({*THEORIES} - {"rps", "magnitude", "cpt", "prospect", "kr", "salience"})


def margin(theory, a, b):
    formula = margins.margin(cq.theory(theory), cq.lottery(a), cq.lottery(b))
    return mp.mpf(str(to_sympy(formula.expr).evalf(50)))


@pytest.mark.parametrize("theory", LIBRARY)
def test_a_margin_is_that_of_the_definition(theory):
    random = Random(theory)
    for low, high in ((0, 30), (-20, 20), (-20, 20), (-30, -1), (-2, 0), (-2, 0)):
        a, b = (oracle.draw(random, low, high) for _ in "ab")
        assert abs(margin(theory, a, b) - LIBRARY[theory](a, b)) < 1e-35, (a, b)


@pytest.mark.parametrize("name", NEUTRAL)
def test_with_no_arguments_a_theory_maximises_the_mean(name):
    expected = real("26/3" if name == "ram" else "46/3")  # ram still weighs the ranks by 1, 2 and 3
    assert abs(margin(name, "(30, 1/3; 16, 1/3; -10)", "-10/3") - expected) < 1e-40


def test_of_equal_payoffs_the_likelier_ranks_first():
    for split in ("(12, 1/4; 12, 1/2; 0)", "(0, 1/4; 12, 1/2; 12, 1/4)"):
        assert abs(margin("ram", split, 0) - real("48/7")) < 1e-40  # 12 (1/2 + 2/4) / (1/2 + 2/4 + 3/4)


@pytest.mark.parametrize(
    ("lottery", "decimal"),
    [
        ("(100, 1/4; 100, 1/4; 0)", "37.3787598935"),
        ("(100, 1/4; 50, 1/4; -20, 1/4; -80)", "-8.94701960300"),
        ("(30, .33; 20, .56; 10, .11)", "20.1310376416"),
    ],
)
def test_bare_cpt_has_the_medians_of_1992(lottery, decimal):
    assert float(cq.certainty_equivalent("cpt", lottery).ce) == pytest.approx(float(decimal), abs=1e-10)


@pytest.mark.parametrize(
    ("theory", "lottery", "worth"),
    [
        ("tax(w=p^0.7, delta=-1)", "(-100, 1/2; 0)", -100 / 3),
        ("tax(w=p^0.7, delta=-1)", "(-4000, .8)", -1933.86780086),
        ("ram(w=p^0.7)", "(-100, 1/2; -10)", -40),
        ("ram", "(-12, 1/4; -12, 1/2; 0)", -48 / 7),
        ("cpt(u=x, w=p)", "(-100, 1/4; -20)", -40),
        ("cpt(u=x, w=p, w_loss=p^2)", "(-100, 1/2; 0)", -25),
    ],
)
def test_losses_have_their_known_equivalents(theory, lottery, worth):
    assert float(cq.certainty_equivalent(theory, lottery).ce) == pytest.approx(worth, abs=1e-8)


@pytest.mark.parametrize(
    ("u", "x", "expected"),
    [
        ("power(0.5)", 9, 3),
        ("power(0.5, 2)", 9, 3),
        ("power(0.5, 2)", -9, -6),
        ("power(0.5, 2, 3)", -2, -16),
        ("power(0.5, b=2)", -3, -9),
        ("crra(0.5)", 9, 6),
        ("crra(3)", 2, sp.Rational(-1, 8)),
        ("crra(1)", 5, sp.log(5)),
        ("log", 5, sp.log(5)),
        ("cara(2)", 3, (1 - sp.exp(-6)) / 2),
        ("cara(-1)", 3, sp.exp(3) - 1),
        ("cara(0)", 3, 3),
        ("pareto(1)", 3, sp.Rational(3, 4)),
        ("pareto(0.5, 2, 1)", 5, sp.Rational(3, 4)),
        ("pareto(0.5, 2, 1)", 0, 0),
        ("pareto(0, 2)", 6, 1 - sp.exp(-3)),
    ],
)
def test_a_utility_family_has_its_known_values(u, x, expected):
    assert to_sympy(cq.theory(f"eu(u={u})").u(sp.Integer(x))) == expected


@pytest.mark.parametrize(
    ("w", "expected"),
    [
        ("tk(0.5)", 15 / mp.mpf(49)),  # (3/5) / (3/5 + 4/5)^2
        ("prelec(0.65)", prelec("0.65")("9/25")),
        ("prelec(1, 2)", real("81/625")),
        ("log_odds(0.5)", real("3/7")),
        ("log_odds(0.5, 2)", real("3/5")),
        ("power(0.5)", real("3/5")),
    ],
)
def test_a_weighting_family_has_its_known_values_and_ends(w, expected):
    weighting = cq.theory(f"rdu(w={w})").w
    assert abs(mp.mpf(str(to_sympy(weighting(sp.Rational(9, 25))).evalf(50))) - expected) < 1e-45
    assert (weighting(sp.S.Zero), weighting(sp.S.One)) == (0, 1)


@pytest.mark.parametrize(
    ("theory", "complaint"),
    [
        ("rdu(w=tk(0))", "g > 0"),
        ("rdu(w=prelec(1, -1))", "b > 0"),
        ("rdu(w=log_odds(1, 0))", "delta > 0"),
        ("eu(u=power(0.5, -2))", "positive"),
        ("eu(u=pareto(-1))", "shape >= 0"),
        ("tax(delta=oo)", "finite"),
        ("prt(gamma=uniform(0, 1))", "finite"),
        ("regret(q=d^2)", r"margin\(A, B\) = -margin\(B, A\)"),
        ("theory(value=E[X - Y])", "X alone"),
        ("theory(value=X)", "inside E"),
    ],
)
def test_a_theory_that_makes_no_sense_is_refused(theory, complaint):
    with pytest.raises(cq.InputError, match=complaint):
        cq.theory(theory)


def test_the_listing_has_every_theory_and_family_with_its_formula(run):
    entries = {entry["name"]: entry for entry in run("theories", "--json").json}
    assert [*entries] == [*THEORIES, *FAMILIES]
    assert entries["regret"]["formula"] == "E[q(u(X) - u(Y))]"
    assert entries["swu"]["formula"] == "u(x1)*w(p1) + u(x2)*w(p2) + u(x3)*w(p3)"
    assert "Quiggin (1982)" in run("theories").out


def test_the_listed_defaults_can_be_typed_back():
    for entry in cq.theories().entries[: len(THEORIES)]:
        given = ", ".join(f"{name}={value}" for name, value in entry.parameters.items() if value)
        assert str(cq.theory(f"{entry.name}({given})")) == str(cq.theory(entry.name))


@pytest.mark.parametrize("name", THEORIES)
def test_a_bare_name_is_the_theory_that_the_reader_gives(name):
    """With a space before it, the name goes through the grammar."""
    assert cq.theory(name) == cq.theory(f" {name}")
