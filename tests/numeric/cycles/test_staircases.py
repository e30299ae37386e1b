"""The shorter search, against all pairs and against fractions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq as cq
from certeq.numeric.cycles import exhaustive, loops, preferences, shortcut, staircases
from certeq.numeric.cycles.dominance import DominanceOrder
from certeq.numeric.cycles.exhaustive import search, stages
from certeq.numeric.cycles.kernel import OPEN, Kernel
from certeq.numeric.cycles.pool import Pool
from certeq.proofs.monotonicity import prover
from tests.numeric.cycles.test_search import branches, check, pairwise, rps, sign, signs_of


@pytest.fixture
def small(monkeypatch):
    """Small pools take the way of large ones, in many tiles and stages."""
    monkeypatch.setattr(shortcut, "FEWEST", 0)
    monkeypatch.setattr(shortcut, "_SHORTEST", 1)
    monkeypatch.setattr(staircases, "_CHAINS", 7)
    monkeypatch.setattr(exhaustive, "_FIRST_STAGE", 40)


def shortened(theory, pool, seconds=30):
    *_, census = stages(cq.theory(theory), pool, 3, prove=prover(seconds))
    return census


def table(seed, size, width):
    random = np.random.default_rng(seed)
    lotteries = []
    for n in random.integers(1, width + 1, size):
        chances = np.diff([0, *sorted(random.choice(np.arange(1, 6), n - 1, replace=False)), 6])
        lotteries.append(cq.lottery([(int(random.integers(6)), f"{k}/6") for k in chances]))
    return Pool.of(lotteries)


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.sampled_from([loops.WALK, loops.BISECTION]))
def test_each_loop_claims_only_what_is_certain(seed, loop):
    """Any monotone table of signs, with long runs of ties, and with some signs hidden."""
    random = np.random.default_rng(seed)
    rows, columns = (np.r_[0, random.integers(1, 12, random.integers(1, 12)).cumsum()] for _ in range(2))
    signs = np.zeros((rows[-1], columns[-1]))
    for r, c in product(range(len(rows) - 1), range(len(columns) - 1)):
        block = signs[rows[r] : rows[r + 1], columns[c] : columns[c + 1]]
        up, across = (random.integers(0, 3, n).cumsum() for n in block.shape)
        block[:] = np.sign((up[:, None] - across + random.integers(-5, 6)) // 3)
    seen = np.where(random.random(signs.shape) < random.choice([0, 0.2]), OPEN, signs)
    first, second = np.arange(len(signs)) * float(columns[-1]), np.arange(float(columns[-1]))
    kernel = Kernel.of(["return t0[index(a0 + b0)]"], {"a0": first, "b0": second, "t0": seen.ravel()})
    wins, unsure = (np.empty((len(columns) - 1, len(signs)), kind) for kind in (np.int16, bool))
    kernel._compiled(loop)(first, second, kernel.tables, rows, columns, wins, unsure)
    for c, i in np.ndindex(wins.shape):
        won, rest = np.split(signs[i, columns[c] : columns[c + 1]], [wins[c, i]])
        assert all(won == 1) and (unsure[c, i] or all(rest == -1))
        assert (seen == OPEN).any() or (all(rest != 1) and unsure[c, i] == any(rest == 0))


@pytest.mark.parametrize(
    ("theory", "margin"),
    [("rps", rps), ("regret(q=if(d > 1, 1, if(d < -1, -1, 0)))", pairwise(lambda d: sign(d) * (abs(d) > 1)))],
)
def test_compiled_staircases_give_the_counts_of_fractions(small, monkeypatch, theory, margin):
    monkeypatch.setattr(preferences, "COMPILED_PAIRS", 0)
    pool = cq.grid([0, 1, 2, 4, 7, 9, 11], 5).pool()
    census = shortened(theory, pool)
    assert census.method.name == "staircases"
    check(census, signs_of(margin, pool), pool, 3)


@pytest.mark.parametrize(
    "theory", ["regret(q=d^3)", "regret(q=if(d > 0, 1, if(d < 0, -1, 0)))", "regret(u=min(x, 2), q=d^3)"]
)
def test_grids_and_tables_give_the_result_of_all_pairs(small, theory):
    for pool in (cq.grid("-2..3", 4, 3).pool(), table(0, 150, 3), table(1, 100, 2)):
        census = shortened(theory, pool)
        assert census.method.name == "staircases" and census.ties
        assert census == search(cq.theory(theory), pool, 3)


def test_acts_with_a_state_that_cannot_happen(small):
    pool = Pool.of(
        cq.lottery(f"act({a}, 1/2; 9, 0; {b}, 1/3; {c})") for a, b, c in product(range(4), repeat=3)
    )
    census = shortened("regret(q=d^3)", pool)
    assert census.method.name == "staircases" and census == search(cq.theory("regret(q=d^3)"), pool, 3)


class Extremes(cq.Theory):
    """It reads branches, so each pair of shapes has a proof of its own."""

    def margin(self, a, b):
        return (a.payoffs[0] - b.payoffs[-1]) ** 3 - (b.payoffs[0] - a.payoffs[-1]) ** 3


def test_a_class_that_reads_branches(small):
    pool = cq.grid("-3..4", 3).pool()
    census = shortened(Extremes, pool)
    assert census.method.name == "staircases"
    check(census, signs_of(lambda a, b: (a[0][0] - b[-1][0]) ** 3 - (b[0][0] - a[-1][0]) ** 3, pool), pool, 3)


@pytest.mark.parametrize(("top", "method"), [(5, "staircases"), (6, "all pairs")])
def test_the_proof_is_for_the_payoffs_at_hand(small, top, method):
    """d - d^3/100 rises up to d = 5.77."""
    pool = cq.grid(range(top + 1), 4).pool()
    census = shortened("regret(q=d - d^3/100)", pool)
    assert census.method.name == method and f"from 0 to {top}" in census.method.reason
    check(census, signs_of(pairwise(lambda d: d - d**3 / 100), pool), pool, 3)


@pytest.mark.parametrize("theory", ["rps(u=1 - exp(-x/20))", "rps(u=sqrt(x), phi=s^2)", "regret(q=tanh(d))"])
def test_other_margins_are_proved_monotone(theory):
    dominance = DominanceOrder(preferences.preferences_for(cq.theory(theory), cq.grid("0..30").pool()))
    assert all(map(prover(60), dominance.claims()))


def test_a_margin_that_rises_only_with_the_best_payoff_takes_all_pairs(small):
    theory, pool = "theory(margin=3*(best(X) - best(Y)) - (worst(X) - worst(Y)))", cq.grid("0..5", 3).pool()
    census = shortened(theory, pool, 2)
    assert census.method.name == "all pairs" and "not proved" in census.method.reason


def test_a_pair_that_is_undefined_is_not_skipped(small):
    with pytest.raises(cq.UndefinedError):
        shortened("theory(margin=E[X] - E[Y] + 0/(E[X] + E[Y] - 13/2))", cq.grid("0..5", 4).pool(), 2)


@pytest.mark.parametrize("pool", [cq.grid("0..2", 400).pool(), table(2, 3000, 3)], ids=["steps", "table"])
def test_each_lottery_is_in_one_chain_and_dominates_the_one_before(pool):
    work = DominanceOrder(preferences.preferences_for(cq.theory("rps"), pool)).chains(len(pool))
    with pytest.raises(StopIteration) as end:
        while True:
            next(work)
    members, starts = end.value.value
    assert sorted(members) == list(range(len(pool))) and len(starts) < len(pool) / 10
    tails = np.array([[sum(p for x, p in branches(pool[i]) if x > z) for z in range(5)] for i in members])
    assert set(1 + np.flatnonzero((tails[1:] < tails[:-1]).any(1))) <= set(starts)


def test_a_grid_falls_into_as_few_chains_as_it_can():
    """(11, p; 0), (10, p; 1), … (6, p; 5) are unordered, at each of three probabilities."""
    pool = cq.grid("0..11", 4).pool()
    with pytest.raises(StopIteration) as end:
        work = DominanceOrder(preferences.preferences_for(cq.theory("rps"), pool)).chains(len(pool))
        while True:
            next(work)
    assert len(end.value.value.lengths) == 3 * 6 + 2  # and sure 0, and the other sure amounts
