import json
from fractions import Fraction
from itertools import combinations, count, product
from math import comb

import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import certeq as cq
from certeq.numeric.fits.power import to_see_cycle, to_tell_apart

HOLT_LAURY = ["--A", "(2, p; 1.6)", "--B", "(3.85, p; 0.1)", "--choice", "pick = safe"]


def switch(p):
    return brentq(lambda r: p * (2**r - 3.85**r) + (1 - p) * (1.6**r - 0.1**r), 0.05, 3, xtol=1e-14)


def test_a_price_list_gives_each_person_an_interval(run, tmp_path):
    picks = {"ann": "s" * 6 + "r" * 4, "same": "s" * 6 + "r" * 4, "back": "sr" * 5}
    rows = [
        {"subject": who, "p": (i + 1) / 10, "pick": "safe" if pick == "s" else "risky", "age": len(who)}
        for who in picks
        for i, pick in enumerate(picks[who])
    ]
    pd.DataFrame(rows).to_csv(source := tmp_path / "in.csv", index=False)
    options = "--file", source, *HOLT_LAURY, "--for", "r=-3..3", "--out", tmp_path / "out.csv", "--json"
    first, second, third = run("solve", "eu(u=crra(r))", *options).json["groups"]
    ((low, high),) = first["holds"]
    assert [float(low["decimal"]), float(high["decimal"])] == pytest.approx(
        [1 - switch(0.6), 1 - switch(0.7)]
    )
    assert not (low["closed"] or high["closed"]) and second["holds"] == first["holds"]
    assert third["holds"] == third["undecided"] == []
    assert pd.read_csv(tmp_path / "out.csv").age.tolist() == [3, 4, 4]


def test_observed_cycles_and_triangles(run, tmp_path):
    text = "subject,A,B,share_A,n\nx,1,2,0.9,10\nx,2,3,0.8,10\nx,1,3,0.3,10\nx,1,4,1,10\n"
    (source := tmp_path / "in.csv").write_text(text + "y,1,2,0.6,10\ny,3,2,0.4,10\ny,3,1,0.5,10\nz,1,2,1,1\n")
    x, y, z = run("cycles", "--choices", source, "--json").json["groups"]
    assert (x["cycles"], x["examples"], x["largest_triangle"]) == (1, [["1", "2", "3"]], 1.4)
    assert (y["cycles"], y["largest_triangle"], z["largest_triangle"]) == (0, 0.7, None)


def test_the_cycles_in_tverskys_data(shared):
    found = cq.observed_cycles(shared / "data/tversky-1969.csv")
    assert [each.cycles for each in found.groups.values()] == [5, 3, 4, 2, 4, 3, 1, 0]


def power(n, null, true):
    def tail(k, p):
        p = p if true > null else 1 - p
        return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k, n + 1))

    return tail(next(k for k in count() if tail(k, null) <= 0.05), true)


@pytest.mark.parametrize("shares", [(0.323, 0.783), (0.4, 0.6), (0.9, 0.45), (0.0, 0.7)])
def test_the_sample_size_is_the_least_with_enough_power(shares):
    least = next(n for n in count(1) if min(power(n, *shares), power(n, *shares[::-1])) >= 0.8)
    assert to_tell_apart(*shares) == least


def test_a_cycle_is_seen_only_if_all_its_links_are():
    least = next(n for n in count(1) if power(n, 0.5, 0.7) ** 2 * power(n, 0.5, 0.8) >= 0.8)
    assert to_see_cycle([0.7, 0.8, 0.7]) == least


def test_separate_finds_the_widest_disagreement_in_a_small_grid():
    grid = [(x, 1, 0) for x in range(7)]
    grid += [(x, k / 4, y) for y, x in combinations(range(7), 2) for k in (1, 2, 3)]
    worth = [[(p * x**a + (1 - p) * y**a) ** (1 / a) for a in (0.5, 2)] for x, p, y in grid]
    widest = max(min(a[0] - b[0], b[1] - a[1]) for a, b in product(worth, repeat=2))
    found = cq.separate("eu(u=sqrt(x))", "eu(u=x^2)", "0..6", 4)
    assert min(float(found.gaps[0]), -float(found.gaps[1])) == pytest.approx(widest)
    assert found.sample_size is None


@pytest.mark.parametrize(
    ("first", "second", "disagree"),
    [
        ("eu(u=sqrt(x))", "eu(u=2*sqrt(x) + 1)", False),
        ("eu", "regret", False),
        ("eu", "regret(q=d^3)", True),
        ("eu(u=x + x^2/10^20)", "eu(u=x - x^2/10^20)", True),  # floats see no difference
    ],
)
def test_separate_decides_exactly_whether_theories_disagree(first, second, disagree):
    found = cq.separate(first, second, "0..4", 4)
    assert found.disagree == disagree
    if disagree:
        assert [cq.compare(each, found.a, found.b).prefers for each in (first, second)] == ["A", "B"]


def test_a_saved_fit_stands_for_a_theory_and_gives_shares(run, tmp_path):
    for name, a in (("low", 0.5), ("high", 2)):
        saved = {"theory": "eu(u=x^a)", "rule": "logit", "parameters": {"a": a, "sensitivity": 1 / a}}
        (tmp_path / f"{name}.json").write_text(json.dumps(saved))
    low, high = tmp_path / "low.json", tmp_path / "high.json"
    assert cq.certainty_equivalent(low, "(100, 1/2; 0)").ce == 25
    found = run("separate", low, high, "--payoffs", "0..4", "--steps", "2", "--json").json
    a, b = (cq.lottery(found[side]).branches for side in "AB")
    margins = [sum(float(p * x**e) for x, p in a) - sum(float(p * x**e) for x, p in b) for e in (0.5, 2)]
    assert found["shares"] == pytest.approx([expit(2 * margins[0]), expit(margins[1] / 2)])
    assert found["sample_size"] == to_tell_apart(*found["shares"])
    low.write_text("[1]")
    assert "is not one pooled fit" in run("ce", low, "5").err


def test_ce_keeps_the_other_columns_and_names_a_payoff_with_no_value(run, tmp_path):
    (source := tmp_path / "in.csv").write_text("x,p,y,ce\n2,0.5,1,said\n4,0.5,0,\n")
    out = tmp_path / "out.csv"
    result = run("ce", "eu(u=crra(2))", "--file", source, "--lottery", "(x, p; y)", "--out", out)
    written = pd.read_csv(out)
    assert written.ce[0] == pytest.approx(Fraction(4, 3)) and written["ce (input)"][0] == "said"
    assert "at the payoff 0 of (4, 1/2; 0, 1/2)" in result.err


def test_the_sample_size_for_a_fitted_theorys_cycle(run, tmp_path):
    saved = {"theory": "regret(q=d^3)", "rule": "logit", "parameters": {"sensitivity": 0.5}}
    (fit := tmp_path / "fit.json").write_text(json.dumps(saved))
    (source := tmp_path / "in.csv").write_text(
        "x,p,y\n2,1,0\n3,0.75,0\n4,0.5,0\n4,0.25,1\n2,1,0\n3,0.5,1\n4,0.25,2\n"
    )
    found = run("cycles", fit, "--file", source, "--lottery", "(x, p; y)", "--strongest", "--json").json
    shares = [expit(float(link["margin"]["decimal"]) / 2) for link in found["links"][0]]
    assert (found["lotteries"], found["sample_size"]) == (6, to_see_cycle(shares))


@pytest.mark.parametrize("theory", ["rps(k=2)", "magnitude(gamma=normal(0.65, 0.2))"])
def test_separate_takes_chains_and_populations(theory):
    found = cq.separate("rps(u=x^2)", theory, "0..3", 4)
    assert [cq.compare(each, found.a, found.b).prefers for each in ("rps(u=x^2)", theory)] == ["A", "B"]
    assert found.shares[1] == pytest.approx(float(cq.compare(theory, found.a, found.b).share), abs=1e-3)
