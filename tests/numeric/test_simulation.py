import pytest

import certeq as cq
from certeq.numeric.chains import simulation

G = "(200, 1/2; 0)"


def estimate(theory, a, b, rounds, seed=0):
    *_, last = simulation.simulate(cq.theory(theory), cq.lottery(a), cq.lottery(b), rounds, seed)
    return last


@pytest.mark.parametrize(
    ("theory", "exact"),
    [("rps", 9 / 17), ("rps(k=2)", 1383 / 2596), ("rps(k=6)", 0.523084844074), ("rps(k=12)", 0.5104059452)],
)
def test_simulation_agrees_with_the_exact_share(theory, exact):
    low, high = estimate(theory, 100, G, 4_000_000, seed=1).interval
    assert low < exact < high < low + 0.003


def test_the_interval_covers_the_share_when_rounds_are_strongly_correlated():
    # The chances of leaving are 1/102 and 1/202, so an interval for independent rounds is 11 times too short.
    exact = 102 / (102 + 202)
    intervals = [estimate("rps(prior=1)", 100, 200, 100_000, seed).interval for seed in range(150)]
    assert sum(low < exact < high for low, high in intervals) >= 144
    assert max(high - low for low, high in intervals) < 0.15


def test_a_long_memory_approaches_the_limit_for_a_constant_prior():
    assert estimate("rps(k=10000, prior=10)", 91, G, 4_000_000).share == pytest.approx(101 / 211, abs=0.002)


@pytest.mark.parametrize(
    ("theory", "a", "b", "words"),
    [
        ("rps(phi=exp(s))", 30, 31, "seldom switched"),
        ("rps(k=50000)", 100, G, "short for this memory"),
        ("rps(k=100, prior=1)", 1, "(1e9, 1e-7; 1)", "seldom if ever drawn"),
    ],
)
def test_a_run_that_cannot_show_the_long_run_claims_no_interval(theory, a, b, words):
    found = estimate(theory, a, b, 200_000)
    assert found.interval == (0, 1)
    assert words in found.warning


def test_a_habit_that_the_run_never_fell_into_is_noticed():
    # With both lotteries remembered they alternate for ages, yet with only the first remembered it stays.
    theory = "rps(k=200, prior=0, phi=if(s = 0, 1, if(s > 0, 1e12, 1e12 - s)))"
    process = simulation._Process(cq.theory(theory), cq.lottery(1), cq.lottery(2), 0)
    with pytest.raises(StopIteration) as end:
        reports = process.escapes(10_000, 0)
        while True:
            next(reports)
    assert end.value.value is False


@pytest.mark.parametrize("theory", ["rps(phi=exp(s), prior=1e20)", "rps(phi=if(s > 0.3, 3, 1), prior=0.1)"])
def test_a_rule_that_rounding_changes_is_refused(theory):
    # In floats, 1e20 + 0.2 is 1e20, and 0.1 + 0.2 is above 0.3.
    with pytest.raises(cq.InputError, match="rounding"):
        estimate(theory, 0.2, 0.1, 1000)


def test_simulate_is_seeded_and_labelled(run):
    command = ("simulate", "rps(k=3)", 100, G, "--rounds", "1e5", "--json", "--seed")
    first, again, other = (run(*command, seed).json for seed in (1, 1, 2))
    assert first == again != other
    assert first["estimate"] and first["interval"][0] < first["share"] < first["interval"][1]


@pytest.mark.parametrize(
    "arguments",
    [
        ("cpt", 1, 2),
        ("rps", "x", 2),
        ("rps", -1, 2),
        ("rps(k=0)", 1, 2),
        ("rps(k=1e9)", 1, 2),
        ("rps", 1, 2, "--rounds", 0),
        ("rps", 1, 2, "--rounds", "nan"),
        ("rps", 1, 2, "--rounds", "1e30"),
        ("rps", 1, 2, "--seed", -1),
    ],
)
def test_simulate_refuses_bad_input_in_one_line(run, arguments):
    result = run("simulate", *arguments)
    assert (result.status, len(result.err.splitlines())) == (2, 1)
