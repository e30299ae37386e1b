"""`compare` and `ce` as a user meets them: from Python and on the command line."""

import csv
import json
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import pandas as pd
import pytest
import sympy as sp
from openpyxl import load_workbook

import certeq as cq
from certeq.core.sign import holds
from certeq.jobs.symbolic_cases import symbolic_equivalent
from certeq.symbolic.terms.algebra import substitute

G, WORTH = "(200, 1/2; 0)", "91.0044687187393839145481993977"
TABLE = "lottery,outcome,probability\ncoin,200,.5\ncoin,0,.5\nloss,-5,1\nshort,3,.9\n=1+1,7,1\n"


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "lotteries.csv").write_text(TABLE)
    return path


def test_ce_gives_the_value_and_the_cubic(run):
    found = run("ce", "rps", G, "--digits", 30, "--json").json
    assert (found["ce"]["decimal"], found["ce"]["exact"], found["unique"]) == (WORTH, None, True)
    assert found["polynomial"] == [1, 200, -10000, -1500000]
    below, above = (
        c**3 + 200 * c**2 - 10000 * c for c in map(Fraction, map(found["ce"].get, ("lower", "upper")))
    )
    assert below < 1500000 < above


def test_compare_gives_the_exact_share(run):
    found = run("compare", "rps", 100, G, "--json").json
    assert (found["prefers"], found["share"]["exact"]) == ("A", "9/17")
    assert run("compare", "eu", -5, "(-10, 1/2; 0)", "--json").json["prefers"] == "neither"


def test_a_tie_that_cannot_be_shown_is_undecided(run):
    halves = "mix(uniform(0, 1), 1/2, uniform(1, 2))"
    result = run("compare", "eu(u=erf(x))", "uniform(0, 2)", halves, "--json")
    assert (result.status, result.json["prefers"]) == (3, "undecided")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ce", "rps", "(5, .5; 3, .4)"), "sum to 0.9"),
        (("ce", "nosuch", 5), "unknown theory"),
        (("ce", "eu(u=log(x))", "(5, .5; -1)"), "log"),
        (("ce", "eu(u=__import__('os'))", 5), "column 6"),
        (("ce", "rps", -5), "phi"),
        (("ce", "rps", 5, "--digits", 0), "digits"),
        (("ce", "rps", 5, "--digits", 10**6), "at most"),
        (("ce", "rps", 5, "--timeout", 0), "time limit"),
        (("ce", "rps", 5, "--out", "result.pdf"), "format"),
        (("ce", "rps"), "either one lottery"),
        (("ce", "rps", "--file", "absent.csv"), "absent.csv"),
        (("ce", "eu", "uniform(1, 0)"), "a < b"),
        (("ce", "magnitude(gamma=normal(0.65, 0.2))", "(x, 1/2; 5)"), "value for x"),
        (("compare", "rps", -1, -2), "phi"),
        (("compare", "rps", "(x, p; 0)", 1), "value for p, x"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    result = run(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_failed_row_spares_the_others(run, table):
    result = run("ce", "rps", "--file", table, "--digits", 30, "--json")
    coin, loss, short, sure = result.json
    assert result.status == 2 and "2 of 4" in result.err
    assert coin["ce"]["decimal"] == WORTH and Fraction(sure["ce"]["decimal"]) == 7
    assert "phi" in loss["error"] and "0.9" in short["error"]


@pytest.mark.parametrize(
    ("ending", "first"),
    [
        ("csv", lambda path: list(csv.reader(path.read_text().splitlines()))[1][1]),
        ("tsv", lambda path: path.read_text().splitlines()[1].split("\t")[1]),
        ("xlsx", lambda path: load_workbook(path).active["B2"].value),
        ("json", lambda path: json.loads(path.read_text())[0]["ce"]["decimal"]),
        ("tex", lambda path: path.read_text().split("$")[1]),
    ],
)
def test_out_keeps_every_digit(run, table, ending, first):
    out = table.with_name(f"out.{ending}")
    run("ce", "rps", "--file", table, "--digits", 30, "--out", out)
    assert first(out) == WORTH


def test_out_never_overwrites_the_input(run, table):
    assert run("ce", "eu", "--file", table, "--out", table).status == 2
    assert table.read_text() == TABLE


def test_many_lotteries_in_any_container():
    frame = pd.DataFrame({"lottery": ["a", "a"], "outcome": [200, 0], "probability": [0.5, 0.5]})
    for given in ([G], [[(200, 0.5), (0, 0.5)]], {"a": {200: 0.5, 0: 0.5}}, frame):
        assert [found.decimal for found in cq.certainty_equivalents("rps", given, 30)] == [WORTH]


def test_a_list_keeps_its_order_whichever_solver_each_lottery_needs():
    lotteries = ["uniform(0, 4)", "(x, 1/2; 0)", "(pi, 1/2; 8 - pi)", "(", 1]
    counts = []
    found = cq.certainty_equivalents("eu", lotteries, progress=lambda *count: counts.append(count))
    assert [None if each.error else float(each) for each in found] == [2, None, 4, None, 1]
    assert counts[-1] == (5, 5)


def test_exact_forms_of_many_come_on_request():
    (found,) = cq.certainty_equivalents("rps", [G], exact=True)
    assert found.unique and str(found.exact.evalf(30)) == WORTH
    assert found.row().endswith("a root of c^3 + 200*c^2 - 10000*c - 1500000")


def test_a_row_says_when_another_equivalent_turned_up():
    (found,) = cq.certainty_equivalents("eu(u=x^2)", ["(7, 1/2; 1)"], 3)
    assert found.row() == "5 (one of several)"


def test_a_users_class():
    @dataclass(frozen=True)
    class Disappointment(cq.ValueTheory):
        def value(self, lottery):
            mean = lottery.expect()
            return mean - lottery.expect(lambda x: sp.Max(mean - x, 0)) / 2

    assert cq.certainty_equivalent(Disappointment, G).exact == 75
    assert cq.certainty_equivalent(Disappointment, "exponential(1)").exact == 1 - 1 / (2 * sp.E)
    assert float(cq.certainty_equivalents(Disappointment, [G])[0]) == 75
    assert cq.compare(Disappointment, 75, G).prefers == "neither"


def test_results_are_typeset():
    assert r"\frac{9}{17}" in cq.compare("rps", 100, G)._repr_html_()
    assert "c^{3}" in cq.certainty_equivalent("rps", G)._repr_html_()


def test_a_symbolic_lottery_gives_a_closed_form_or_an_equation():
    x, p, c = sp.symbols("x p c")
    assert cq.certainty_equivalent("eu", "(x, p; 0)").exact == p * x
    (case,) = cq.certainty_equivalent("rps", "(x, p; 0)").cases
    cubic = sp.Poly(case.left.subs({x: 200, p: sp.S.Half}), c).monic()
    assert cubic.all_coeffs() == [1, 200, -10000, -1500000]


@pytest.mark.parametrize(
    ("theory", "lottery", "provided"),
    [
        ("eu", "uniform(a, b)", "a < b"),
        ("eu", "mix(normal(0, s), t, 5)", "s > 0 and t >= 0 and t <= 1"),
        ("cpt", "(x, p; 0)", "p > 0 and 1 - p > 0"),
    ],
)
def test_a_symbolic_result_states_what_it_needs(theory, lottery, provided):
    found = symbolic_equivalent(cq.theory(theory), cq.lottery(lottery)).to_json()["provided"]
    assert set(found.split(" and ")) == set(provided.split(" and "))


def test_just_one_symbolic_case_applies_to_each_lottery_and_gives_its_equivalent():
    theory = cq.theory("cpt(u=if(x >= 0, x, 2x), w=p^2, w_loss=p^3)")
    found = symbolic_equivalent(theory, cq.lottery("(x, p; y)"))
    for x, y, p in product((-3, 0, 2), (-4, -1, 1, 5), (Fraction(1, 10), Fraction(2, 3))):
        (best, q), (worst, r) = sorted([(x, p), (y, 1 - p)], reverse=True)
        gains = q**2 * max(best, 0) + (1 - q**2) * max(worst, 0)
        losses = r**3 * min(worst, 0) + (1 - r**3) * min(best, 0)
        value = gains + 2 * losses
        point = dict(zip(sp.symbols("x y p"), map(sp.S, (x, y, p)), strict=True))
        (case,) = (case for case in found.cases if holds(case.condition & found.provided, point))
        assert substitute(case.right, point) == max(value, value / 2)


def test_a_preference_that_choices_ignore_gets_a_note():
    assert "rule of choice" in cq.compare("magnitude(epsilon=1)", 2, 3).note
    assert cq.compare("magnitude(epsilon=0.999)", 2, 3, digits=1).note is None


def test_a_theory_shows_as_it_is_written():
    assert repr(cq.theory("rps(u=sqrt(x), k=3)")) == "rps(u=sqrt(x), phi=s, k=3)"
