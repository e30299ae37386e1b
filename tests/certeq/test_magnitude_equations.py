import random
from fractions import Fraction as F
from itertools import product

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sympy import stats

import certeq as cq
from certeq import magnitude

BEST = {"ab": {"a": "2/5", "b": "3/5"}, "abd": {"a": 0.7, "b": 0.2, "d": 0.1}}
PRIOR = {"ab": 0.75, "abd": 0.25}
PRICES = {"cheap": {1: 0.5, 2: 0.3, 3: 0.15, 4: 0.05}, "dear": {1: 0.1, 2: 0.3, 3: 0.35, 4: 0.25}}
SHOPS = {"cheap": 0.75, "dear": 0.25}
LABELS = {1: 0.4, 2: 0.3, 3: 0.2, 4: 0.1}


def over(denominator, *numerators):
    return [F(n, denominator) for n in numerators]


@pytest.mark.parametrize("best", [BEST, pd.DataFrame(BEST).T])
def test_desirability_before_and_after_an_observation(best):
    assert magnitude.desirability(best, PRIOR) == {"a": F(19, 40), "b": F(1, 2), "d": F(1, 10)}
    later = magnitude.update(pd.Series(PRIOR), [0.2, 0.8])
    assert magnitude.desirability(best, later) == {"a": F(4, 7), "b": F(13, 35), "d": F(1, 10)}


def test_presence_weights_the_contexts():
    present = {"ab": {"a": 0.5, "b": 1}, "abd": {"a": 1, "b": 1, "d": 0.1}}
    assert magnitude.desirability(BEST, PRIOR, present)["a"] == (F(3, 20) + F(7, 40)) / F(5, 8)


def test_choice_splits_ties_or_is_a_softmax():
    assert magnitude.choice({"a": 0.5, "b": "1/2", "d": 0.1}) == {"a": F(1, 2), "b": F(1, 2), "d": 0}
    soft = magnitude.choice({"a": 0.5, "b": 0.1}, temperature=0.2)
    assert float(soft["a"]) == pytest.approx(1 / (1 + np.exp(-2)))


def test_the_forager_prefers_the_hill():
    prices = np.array([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6], [0.2, 0.6, 0.2]], dtype=np.float32)
    best = [{"H": p, "F": 1 - p} for p in over(10, 8, 2, 5)]
    by_label = [{"H": p, "F": 1 - p} for p in over(4, 3, 2, 1)]
    for offered in (by_label, [by_label] * 3, {"H": over(4, 3, 2, 1), "F": over(4, 1, 2, 3)}):
        worths = magnitude.desirability_over_labels(best, offered, prices, [0.7, 0.2, 0.1])
        assert worths == {"H": F(52, 75), "F": F(71, 175)}


@pytest.mark.parametrize(
    ("offered", "expected"),
    [
        (1, over(10, 4, 3, 2, 1)),
        ([0.1, 0.4, 0.4, 0.1], over(25, 4, 12, 8, 1)),
        ({4: 0.8, 3: 0.2, 2: 0.05, 1: 0.01}, over(139, 4, 15, 40, 80)),
        ("m/4", over(10, 2, 3, 3, 2)),
    ],
)
def test_demand_curves(offered, expected):
    assert list(magnitude.willingness_to_pay(offered, magnitude.labels(PRICES, SHOPS)).values()) == expected


def test_willingness_to_pay_may_count_acceptance():
    assert list(magnitude.willingness_to_pay(1, LABELS, [1, 1, 0.5, 0]).values()) == over(8, 4, 3, 1, 0)


def test_a_giffen_good_gains_when_both_prices_rise():
    goods = {"A": [0.1, 0.6, 0.05, 0.01], "B": [0.3] * 4}
    for offered in (goods, pd.DataFrame(goods, index=[1, 2, 3, 4])):
        shares = [magnitude.demand(offered, LABELS, {"A": m, "B": m})["B"] for m in (2, 3)]
        assert shares == [F(77, 277), F(231, 281)]


def test_anchoring_fades():
    path = magnitude.anchoring(PRICES, SHOPS, np.array([4, 4, 4, 1, 1, 1, 1]))
    assert [law["dear"] for law in path] == list(
        map(F, ["5/8", "25/28", "125/128", "25/28", "5/8", "1/4", "1/16"])
    )


def test_tables_may_hold_symbols():
    t = sp.Symbol("t")
    worth = magnitude.desirability(BEST, {"ab": t, "abd": 1 - t})["a"]
    assert sp.expand(worth) == (7 - 3 * t) / 10


def test_rounded_laws_are_rescaled():
    assert list(magnitude.update([1 / 3] * 3).values()) == [F(1, 3)] * 3


def test_psi_is_the_distribution_function_of_the_labels():
    assert [magnitude.psi(LABELS)(m) for m in (0.5, 1, 2.5, 4)] == over(10, 0, 4, 7, 10)
    assert [magnitude.psi(LABELS, wealth=2)(m) for m in (1, 2, 9)] == over(7, 4, 7, 7)
    psi = magnitude.sampled_psi([5, 25, 15, 25])
    assert [psi(m) for m in (10, 20, 30)] == over(4, 1, 2, 4)
    assert cq.compare(magnitude.theory(psi=psi, gamma=1), 20, "(30, 1/2; 10)").prefers == "B"


def test_densities_are_mixed_updated_and_integrated():
    c, m = sp.symbols("c m")
    lomax = magnitude.labels("c*exp(-c*m)", "exponential(10)")
    assert sp.cancel(lomax - 10 / (m + 10) ** 2) == 0
    assert [magnitude.psi(lomax)(amount) for amount in (-1, 20)] == [0, F(2, 3)]
    assert magnitude.anchoring("c*exp(-c*m)", "exponential(1)", [3]) == [16 * c * sp.exp(-4 * c)]
    assert magnitude.willingness_to_pay("exp(-m)", stats.Exponential("Z", 1)) == 2 * sp.exp(-2 * m)
    assert magnitude.desirability({"a": "exp(-c)"}, "exponential(2)") == {"a": F(2, 3)}


def test_psi_of_a_density_with_jumps():
    psi = magnitude.psi("uniform(2, 6)")
    assert [psi(amount) for amount in (1, 3, 7)] == [0, F(1, 4), 1]


def test_four_draws_of_labels():
    chances = magnitude.sampled_choice("x/(x+10)", 20, "(30, 1/2; 10)", draws=4)
    assert chances == {"A": F(89, 216), "neither": F(2843, 6912), "B": F(407, 2304)}


def test_sampled_choice_agrees_with_listing_every_sample():
    w, tops = mpmath.exp(-(mpmath.log(3) ** 0.65)), [10, 20, 30, 40]
    chances = np.diff([0, *(1 - np.exp(-top / 20) for top in tops[:3]), 1])
    won = 0
    for sample in product(range(4), repeat=3):
        low, sure, high = (sum(i <= j for i in sample) for j in range(3))
        won += np.prod(chances[list(sample)]) * (w * (sure - high) + (1 - w) * (sure - low) > 0)
    found = magnitude.sampled_choice("1 - exp(-x/20)", 20, "(30, 1/3; 10)", 3, gamma=0.65)
    assert float(found["A"]) == pytest.approx(won, abs=1e-13)


def test_counted_tables_give_back_the_observed_frequencies():
    draw = random.Random(1)
    history = [
        {"options": (menu := draw.sample("abcd", 2)), "choice": menu[0], "label": draw.randint(1, 3)}
        for _ in range(60)
    ]
    wins = {
        x: F(sum(o["choice"] == x for o in history), sum(x in o["options"] for o in history)) for x in "abcd"
    }
    for source in (history, pd.DataFrame(history)):
        c = magnitude.count(source)
        assert magnitude.desirability(c.best, c.contexts, c.present) == wins
        assert magnitude.desirability_over_labels(c.best_by_label, c.offered, c.prices, c.contexts) == wins
        assert magnitude.labels(c.prices, c.contexts) == c.labels


def test_a_history_is_read_from_a_file(tmp_path):
    rows = ["Context;Options;Choice;Price", "pub;ale, tea;ale;2,5", "pub;ale, tea;tea;3", "home;tea;tea;3"]
    (path := tmp_path / "history.csv").write_text("\n".join(rows))
    counts = magnitude.count(path)
    assert counts.best == {"pub": {"ale": F(1, 2), "tea": F(1, 2)}, "home": {"tea": 1}}
    assert magnitude.psi(counts.labels)(2.5) == F(1, 3)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("desirability", (BEST, {"ab": 0.7, "abd": 0.2}), "contexts sums to 0.9"),
        ("desirability", (BEST, {"ab": 1.5, "abd": -0.5}), r"contexts\['abd'\] is -0.5"),
        ("desirability", (BEST, {"ab": 0.5, "adb": 0.5}), "best has the context 'abd'"),
        ("desirability", ({"ab": BEST["ab"]}, PRIOR), r"best\['abd'\] is missing"),
        ("desirability", (pd.DataFrame(BEST), PRIOR), "best has the context 'a'"),
        ("desirability", ({"ab": {"a": 40}, "abd": {"a": 1}}, PRIOR), "is 40, but must lie between"),
        ("desirability", (BEST, {"ab": 1, "abd": 0}), "'d' is never present"),
        ("desirability", (BEST, {}), "empty"),
        ("desirability", ([0.5, 0.5], PRIOR), "must have the form {context: {option: chance}}"),
        ("desirability", (BEST, {"ab": None, "abd": 1}), "expected a number"),
        ("desirability", (BEST, [float("nan"), 1]), "not a finite number"),
        ("desirability", (BEST, {"ab": "half", "abd": 0.5}), "not to 1"),
        ("update", (PRIOR, [0, 0]), "no context allows"),
        ("update", (PRIOR, [1, 1, 1]), "3 entries for 2 contexts"),
        ("update", (PRIOR, {"ab": 1}), "is missing"),
        ("labels", ({"cheap": [0.5, 0.5], "dear": [0.5, 0.4]}, SHOPS), "for the context 'dear' sums to 0.9"),
        ("labels", ({"cheap": [1], "dear": 1}, SHOPS), "nested alike"),
        ("anchoring", (PRICES, SHOPS, [5]), "there is no label 5"),
        ("willingness_to_pay", ("m/2", LABELS), "is 1.5"),
        ("willingness_to_pay", (0, LABELS), "bought at no price"),
        ("choice", ({"a": 0.5}, -1), "cannot be negative"),
        ("psi", ([1, 2, 3],), "use sampled_psi"),
        ("psi", ({"low": 0.5, "high": 0.5},), "must be finite numbers"),
        ("psi", (LABELS, 0.5), "no label is ever seen"),
        ("psi", ("normal(0, 1)",), r"over \(0, oo\) to 0.5"),
        ("psi", ("1/(1+m)",), "diverges"),
        ("psi", ("exp(-m)*(2-m)",), "cannot be negative"),
        ("sampled_psi", ([],), "empty"),
        ("sampled_choice", ("x", 20, "(30, 1/2; 10)", 4), "distribution function"),
        ("sampled_choice", ("x/(x+10)", 20, "(30, 1/2; 10)", 1000), "at most"),
        ("count", ([{"options": "a, b", "choice": "c"}],), "not among the options"),
        ("count", ([],), "empty"),
        ("count", ([("a", "b")],), "must be a dict"),
    ],
)
def test_bad_tables_are_refused(function, arguments, message):
    with pytest.raises(cq.InputError, match=message):
        getattr(magnitude, function)(*arguments)
