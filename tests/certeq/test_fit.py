import csv

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from scipy.special import expit, ndtr

import certeq as cq

RNG = np.random.default_rng(0)
HIGH, CHANCE = RNG.integers(20, 100, 40), RNG.integers(1, 10, 40) / 10
SURE = np.round(HIGH * CHANCE * RNG.uniform(0.4, 1.2, 40)) + 1


def table(shares, scale=1, n=100):
    gambles = [f"({high * scale}, {chance}; 0)" for high, chance in zip(HIGH, CHANCE, strict=True)]
    return pd.DataFrame({"A": gambles, "B": SURE * scale, "share_A": shares, "n": n})


def power_shares(a=0.6, sensitivity=0.8):
    return expit(sensitivity * (CHANCE * HIGH**a - SURE**a))


@pytest.mark.parametrize("scale", [1, 10**7, 2.0**-10])
def test_fit_recovers_parameters_at_any_scale_of_payoffs(scale):
    found = cq.fit("eu(u=x^a)", table(power_shares(), scale), folds=3)
    assert found.parameters == pytest.approx({"a": 0.6, "sensitivity": 0.8 / scale**0.6}, rel=1e-4)
    assert found.held_out_mse < 1e-10 and not found.warnings


def test_fit_finds_a_tiny_parameter_with_no_range():
    shares = expit(6 * (CHANCE * -np.expm1(-HIGH / 50) + np.expm1(-SURE / 50)))
    found = cq.fit("eu(u=1-exp(-r*x))", table(shares, 10**5), folds=0)
    assert found.parameters == pytest.approx({"r": 2e-7, "sensitivity": 6}, rel=1e-4)


def test_standard_errors_are_those_of_the_fisher_information():
    p = power_shares()
    slopes = [0.8 * (CHANCE * HIGH**0.6 * np.log(HIGH) - SURE**0.6 * np.log(SURE)), np.log(p / (1 - p)) / 0.8]
    errors = np.sqrt(np.diag(np.linalg.inv(slopes * (100 * p * (1 - p)) @ np.transpose(slopes))))
    found = cq.fit("eu(u=x^a)", table(p), folds=0)
    assert [*found.standard_errors.values()] == pytest.approx(errors, rel=1e-4)
    assert found.log_likelihood == pytest.approx(100 * np.sum(p * np.log(p) + (1 - p) * np.log(1 - p)))


def test_a_held_out_prediction_never_sees_its_own_problem():
    shares = power_shares()
    shares[0] = 0.99
    first = cq.fit("eu(u=x^a)", table(shares), folds=4).predictions[0]
    assert first.held_out == pytest.approx(power_shares()[0], rel=1e-4)
    assert first.predicted > first.held_out


def test_fit_by_the_theorys_own_share():
    def leaving(own, payoff, other):
        return expit((other - own - payoff) / 25)

    mean = CHANCE * HIGH
    alpha = CHANCE * leaving(mean, HIGH, SURE) + (1 - CHANCE) * leaving(mean, 0, SURE)
    beta = leaving(SURE, SURE, mean)
    found = cq.fit("rps(phi=exp(s/d))", table(beta / (alpha + beta)), rule="share", folds=0)
    assert found.parameters == pytest.approx({"d": 25}, rel=1e-5)
    assert str(found.fitted) == "rps(u=x, phi=exp(s/25))"


def test_fit_solves_the_chain_of_a_longer_memory():
    choices = pd.DataFrame({"A": [100, 0], "B": "(200, 1/2; 0)", "share_A": ["1383/2596", 0], "n": 1000})
    found = cq.fit("rps(k=2, u=x^a)", choices, "a=0.5..2", rule="share", folds=0)
    assert found.parameters["a"] == pytest.approx(1, rel=1e-5)


def test_a_parameter_at_its_bound_is_reported():
    found = cq.fit("eu(u=x^a)", table(power_shares()), {"a": (0.8, 2)}, folds=0)
    assert found.parameters["a"] == pytest.approx(0.8) and found.standard_errors["a"] is None
    assert "a is at its bound 0.8" in found.warnings[0]


@pytest.mark.parametrize(
    ("u", "loose"), [("power(a, l)", "l"), ("x^a + b", "b"), ("b*x^a", "b, sensitivity")]
)
def test_a_parameter_that_the_choices_do_not_identify_is_reported(u, loose):
    found = cq.fit(f"eu(u={u})", table(power_shares()), folds=0)
    assert found.parameters["a"] == pytest.approx(0.6, rel=1e-4) and found.standard_errors["a"]
    assert any(warning.startswith(f"not identified: {loose};") for warning in found.warnings)


def test_rounding_noise_in_tied_margins_explains_nothing():
    choices = pd.DataFrame({"A": ["(3, .1; 0)", "(3, .1; -1/3)"], "B": [0.3, 0], "share_A": 0.9, "n": 50})
    assert [row.predicted for row in cq.fit("eu", choices).predictions] == [0.5, 0.5]


def test_perfect_separation_is_reported():
    found = cq.fit("eu", table(1.0 * (CHANCE * HIGH > SURE))[CHANCE * HIGH != SURE], folds=0)
    assert "no finite best value" in found.warnings[0]


def test_fit_writes_json_and_predictions(run, tmp_path):
    table(power_shares()).to_csv(source := tmp_path / "in.csv", index=False)
    found = run("fit", "eu(u=x^a)", "--file", source, "--out", tmp_path / "out.csv", "--json").json
    assert {"parameters", "mse", "held_out_mse", "log_likelihood"} <= found.keys()
    with (tmp_path / "out.csv").open() as file:
        assert [float(row["predicted"]) for row in csv.DictReader(file)] == pytest.approx(power_shares())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eu", "--free", "a=0..1"], "no free parameter a"),
        (["eu(u=x^a)", "--free", "a=2..1"], "lower number"),
        (["eu(u=x^a)", "--free", "a=2"], "two ends"),
        (["eu", "--rule", "share"], "no share"),
        (["eu", "--rule", "luce"], "logit, probit, ce or share"),
        (["eu", "--folds", "1"], "2 folds"),
        (["eu(u=log(x))"], "at the payoff 0 of ("),
        (["rps", "--free", "k=1..5"], "whole number"),
        (["theory(margin=E[X] - b*E[Y])"], "margin(A, B) = -margin(B, A)"),
    ],
)
def test_fit_refuses_bad_input_in_one_line(run, tmp_path, arguments, words):
    table(power_shares()).to_csv(source := tmp_path / "in.csv", index=False)
    result = run("fit", *arguments, "--file", source)
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert words in result.err


def test_the_published_fit_of_prospect_theory_is_reproduced(shared):
    theory = "cpt(u=if(x>=0, x^a, -l*(-x)^a), w=tk(g), w_loss=tk(g))"
    found = cq.fit(theory, shared / "data/choices13k/choices.csv", folds=0)
    assert found.parameters == pytest.approx(
        {"a": 0.753, "l": 0.918, "g": 0.718, "sensitivity": 0.283}, abs=6e-4
    )
    assert round(found.mse, 4) == 0.0164


def test_the_published_fit_of_expected_value_is_reproduced(shared):
    assert round(cq.fit("eu", shared / "data/choices13k/choices.csv", folds=0).mse, 4) == 0.0270


def test_errors_are_robust_where_shares_scatter_and_clustered_by_subject():
    people = [power_shares(a) for a in (0.4, 0.5, 0.6, 0.7, 0.8, 0.9)]
    frames = [table(shares).assign(subject=i) for i, shares in enumerate(people)]
    noisy = (power_shares() + np.random.default_rng(1).normal(0, 0.15, 40)).clip(0.01, 0.99)
    for frame, shares in ((pd.concat(frames), np.array(people)), (table(noisy), noisy[np.newaxis])):
        found = cq.fit("eu(u=x^a)", frame, folds=0)
        a, s = found.parameters.values()
        p = power_shares(a, s)
        slopes = np.array(
            [s * (CHANCE * HIGH**a * np.log(HIGH) - SURE**a * np.log(SURE)), np.log(p / (1 - p)) / s]
        )
        bread = np.linalg.inv(slopes * (100 * len(shares) * p * (1 - p)) @ slopes.T)
        scores = 100 * (shares - p) @ slopes.T if len(shares) > 1 else (100 * (shares - p) * slopes).T
        sandwich = np.diag(bread @ scores.T @ scores @ bread) * len(scores) / (len(scores) - 1)
        assert sandwich[0] > 4 * bread[0, 0]
        assert found.standard_errors["a"] == pytest.approx(sandwich[0] ** 0.5, rel=1e-4)


def test_a_problem_and_its_mirror_image_share_a_fold():
    shares = power_shares()
    shares[0] = 0.99
    mirrored = table(1 - shares).rename(columns={"A": "B", "B": "A"})
    found = cq.fit("eu(u=x^a)", pd.concat([table(shares), mirrored]), folds=4)
    assert len(found.predictions) == 40 and found.predictions[0].n == 200
    assert found.predictions[0].held_out == pytest.approx(power_shares()[0], rel=1e-4)


def test_a_fold_owes_nothing_to_the_responses_that_it_holds_out():
    rough = table((np.random.default_rng(2).random(40) < power_shares()) * 1.0, n=1)[:12]
    other = rough.assign(share_A=[1 - rough.share_A[0], *rough.share_A[1:]])
    first, second = (cq.fit("rdu(u=x^a, w=tk(g))", each, folds=2).predictions[0] for each in (rough, other))
    assert first.held_out == second.held_out and first.predicted != second.predicted


def test_responses_that_a_coin_explains_identify_nothing():
    amounts = [
        (f"({x}, {p}; 0)", x * p + gap) for x in (5, 15, 30) for p in (0.2, 0.5) for gap in (-0.05, 0.05)
    ]
    frame = pd.DataFrame(amounts, columns=["A", "B"]).assign(choice=["A", "B", "B", "A"] * 3)
    found = cq.fit("eu(u=x^a)", frame, folds=3)
    assert found.standard_errors["a"] is None and "not identified: a" in found.warnings[-1]


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        ({"rule": "probit"}, ndtr(0.8 * (CHANCE * HIGH**0.6 - SURE**0.6))),
        ({"rule": "ce"}, expit(0.8 * (CHANCE ** (1 / 0.6) * HIGH - SURE))),
        ({"tremble": True}, 0.1 + 0.8 * power_shares()),
    ],
)
def test_other_choice_rules(options, shares):
    expected = {"a": 0.6, "sensitivity": 0.8} | ({"tremble": 0.2} if "tremble" in options else {})
    found = cq.fit("eu(u=x^a)", table(shares), folds=0, **options)
    assert found.parameters == pytest.approx(expected, rel=1e-4)


def test_stated_equivalents_are_fitted_by_least_squares():
    stated = np.where(HIGH % 2, 1, -1) * CHANCE ** (1 / 0.6) * HIGH + np.random.default_rng(3).normal(
        0, 1, 40
    )
    signed = np.where(HIGH % 2, HIGH, -HIGH)
    frame = pd.DataFrame({"x": signed, "p": CHANCE, "ce": stated})
    found = cq.fit("eu(u=power(a, 2))", cq.table(frame, lottery="(x, p; 0)"), folds=2)
    best = least_squares(lambda a: CHANCE ** (1 / a) * signed - stated, 1.0, xtol=1e-14)
    assert found.parameters["a"] == pytest.approx(best.x[0], rel=1e-5)
    assert found.log_likelihood == pytest.approx(-20 * (1 + np.log(2 * np.pi * 2 * best.cost / 40)))
    assert found.aic == pytest.approx(4 - 2 * found.log_likelihood)


def test_stated_equivalents_under_a_theory_with_no_value():
    # Under regret with q = d^3, (x, p; 0) is worth c where p (u(x) - u(c))^3 = (1 - p) u(c)^3.
    stated = HIGH / (1 + ((1 - CHANCE) / CHANCE) ** (1 / 3)) ** (1 / 0.7)
    frame = pd.DataFrame({"lottery": table(0).A, "ce": stated})
    assert cq.fit("regret(u=x^a, q=d^3)", frame, folds=0).parameters == pytest.approx({"a": 0.7})


def test_each_person_has_a_fit_and_a_bad_one_stops_no_other(run, tmp_path):
    frames = [table(power_shares(a)).assign(who=f"p{a}", age=30) for a in (0.5, 0.6, 0.9)]
    frames.append(table(0.5).assign(who="bad", age=40, B=-1.5))
    pd.concat(frames).to_csv(source := tmp_path / "in.csv", index=False)
    out = tmp_path / "out.csv"
    found = run(
        "fit", "eu(u=x^a)", "--file", source, "--by", "who", "--free", "a=0.1..0.99", "--out", out, "--json"
    ).json
    *good, bad = found["groups"]
    assert [group["parameters"]["a"] for group in good] == pytest.approx([0.5, 0.6, 0.9], rel=1e-4)
    assert found["medians"]["a"] == pytest.approx(0.6, rel=1e-4) and "payoff -1.5" in bad["error"]
    assert pd.read_csv(out).age.tolist() == [30, 30, 30, 40]


def test_several_theories_in_one_table(run, tmp_path):
    table(power_shares()).assign(note="=x").to_csv(source := tmp_path / "in.csv", index=False)
    outputs = "--out", tmp_path / "out.csv", "--plot", tmp_path / "fit.svg"
    plain, power = run("fit", "eu", "eu(u=x^a)", "--file", source, "--folds", "2", *outputs, "--json").json
    assert power["bic"] == pytest.approx(2 * np.log(4000) - 2 * power["log_likelihood"])
    assert plain["aic"] == pytest.approx(2 - 2 * plain["log_likelihood"]) and plain["aic"] > power["aic"]
    assert pd.read_csv(outputs[1]).note.tolist() == ["'=x"] * 80 and outputs[3].exists()


def test_the_reference_fit_with_clustered_errors_is_reproduced(shared):
    columns = {"A": "(o1, p1; o2, p2)", "B": "(o3, p3; o4, p4)", "choice": "decision = 1"}
    source = cq.table(shared / "data/gloeckner-pachur-2012.csv", **columns)
    cpt, eu = cq.fit(["cpt(u=power(a, l), w=tk(g), w_loss=tk(h))", "eu(u=power(a, l))"], source, folds=0)
    assert [*cpt.parameters.values()] == pytest.approx([0.7543, 0.5935, 0.9166, 1.2152, 0.05974], abs=6e-5)
    assert [*cpt.standard_errors.values()] == pytest.approx(
        [0.0198, 0.0198, 0.0458, 0.0533, 0.0081], abs=6e-5
    )
    assert [cpt.log_likelihood, eu.log_likelihood] == pytest.approx([-4729.67, -4975.74], abs=0.006)


def test_a_theory_with_nothing_to_fit_is_still_scored():
    found = cq.fit("eu", pd.DataFrame({"lottery": ["(100, 1/2; 0)", "(10, 1/2; 0)"], "ce": [47, 4]}))
    assert found.parameters == {} and found.mse == found.held_out_mse == pytest.approx(5)


@pytest.mark.parametrize("theory", ["rps(k=2)", "magnitude(gamma=normal(0.65, 0.2))"])
def test_predicted_equivalents_are_the_certified_ones(theory):
    lotteries = ["(100, 1/2; 0)", "(50, 0.9; 10)", "7"]
    found = cq.fit(theory, pd.DataFrame({"lottery": lotteries, "ce": [40, 43, 7]}), folds=0)
    certified = [float(cq.certainty_equivalent(theory, each, 6).ce) for each in lotteries]
    assert [row.predicted for row in found.predictions] == pytest.approx(certified, rel=1e-3)
