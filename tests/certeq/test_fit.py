import csv

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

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
        (["eu", "--rule", "probit"], "logit or share"),
        (["eu", "--folds", "1"], "2 folds"),
        (["eu(u=log(x))"], "problem row 2: in u: the log"),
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
