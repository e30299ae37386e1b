"""Cycles among acts, against loops in fractions."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import certeq as cq
from certeq.numeric.cycles.exhaustive import search
from certeq.numeric.cycles.pool import Pool
from tests.numeric.cycles.test_search import rank_dependent, rps, sign, triangles
from tests.numeric.cycles.test_staircases import shortened, small  # noqa: F401


def states(act):
    return [(Fraction(str(x)), Fraction(str(p))) for x, p in act.states]


def law(act):
    payoffs = sorted({x for x, _ in act}, reverse=True)
    return [(z, total) for z in payoffs if (total := sum(p for x, p in act if x == z))]


def regret(a, b):
    return sum(p * (x - y) ** 3 for (x, p), (y, _) in zip(a, b, strict=True))


def salience(a, b):
    """Bordalo, Gennaioli and Shleifer (2012), without the positive divisor."""
    rows = [
        (abs(x - y) / (abs(x) + abs(y) + Fraction(1, 10)), p * (x - y))
        for (x, p), (y, _) in zip(a, b, strict=True)
        if p
    ]
    levels = sorted({level for level, _ in rows}, reverse=True)
    return sum(Fraction(7, 10) ** levels.index(level) * gain for level, gain in rows)


MARGINS = {
    "salience": salience,
    "regret(q=d^3)": regret,
    "theory(margin=E[if(X > Y, 1, 0) - if(X < Y, 1, 0)])": lambda a, b: sum(
        p * sign(x - y) for (x, p), (y, _) in zip(a, b, strict=True)
    ),
    "rps": lambda a, b: rps(law(a), law(b)),
    "rdu(u=x, w=p^2)": lambda a, b: rank_dependent(law(a)) - rank_dependent(law(b)),
}


def check(census, acts, margin):
    signs = np.zeros((len(acts),) * 2, int)
    for i, j in combinations(range(len(acts)), 2):
        signs[i, j] = sign(margin(acts[i], acts[j]))
    ties = np.count_nonzero(signs[np.triu_indices(len(acts), 1)] == 0)
    assert (census.lotteries, census.cycles, census.ties) == (
        len(acts),
        len(triangles(signs - signs.T)),
        ties,
    )
    for ring in census.examples:
        assert all(margin(states(ring[i - 1]), states(ring[i])) > 0 for i in range(len(ring)))


@pytest.mark.parametrize("theory", MARGINS)
def test_a_grid_of_acts(theory, small):  # noqa: F811
    pool = cq.grid([0, 1, 3, 7], states=3).pool()
    acts = [[(Fraction(x), Fraction(1, 3)) for x in row] for row in product([0, 1, 3, 7], repeat=3)]
    check(census := search(cq.theory(theory), pool, 3), acts, MARGINS[theory])
    if theory != "salience":
        assert (other := shortened(theory, pool)) == census and other.method.name != "all pairs"


@pytest.mark.parametrize("theory", MARGINS)
def test_listed_acts_on_unequal_states(theory):
    rows = product([1, 2, 6], [1, 4], [0, 5], [2, 3, 5])
    acts = [cq.lottery("act({}, 1/2; {}, 1/6; {}, 0; {})".format(*row)) for row in rows]
    check(search(cq.theory(theory), Pool.of(acts), 3), [*map(states, acts)], MARGINS[theory])


def test_the_classic_test_of_regret(run):
    found = run("cycles", "regret(q=d^3)", "--states", 3, "--payoffs", "0..4", "--json").json
    assert (found["lotteries"], found["cycles"], found["undecided"]) == (125, 1082, 0)
    assert all(each.startswith("act(") for each in found["examples"][0])


def test_an_act_and_a_lottery_are_independent():
    """Under regret the acts form a cycle. Their common law is tied with each, as nothing tells them apart."""
    listed = {"A": "act(0; 1; 2)", "B": "act(1; 2; 0)", "C": "act(2; 0; 1)", "L": "(0, 1/3; 1, 1/3; 2)"}
    found = cq.find_cycles("regret(q=d^3)", listed)
    assert (found.cycles, found.ties, sorted(found.names.values())) == (1, 3, [*"ABCL"])


def test_the_strongest_cycle_of_acts_is_as_strong_as_any_of_a_grid():
    acts = [[(x, Fraction(1, 3)) for x in row] for row in product(range(4), repeat=3)]
    margins = np.array([[float(regret(a, b)) for b in acts] for a in acts])
    best = np.minimum(np.minimum(margins[:, :, None], margins[None]), margins.T[:, None]).max()
    listed = ["act({}; {}; {})".format(*row) for row in [*product(range(4), repeat=3)]]
    among = cq.find_cycles("regret(q=d^3)", listed, strongest=True).examples[0]
    within = cq.strongest_cycle("regret(q=d^3)", "0..3", states=3).examples[0]
    for ring, share in ((among, 1), (within, 0.98)):
        assert (
            min(regret(states(a), states(b)) for a, b in zip(ring, [*ring[1:], ring[0]], strict=True))
            >= share * best - 1e-9
        )


def test_acts_on_other_states_are_refused(run):
    with pytest.raises(cq.InputError, match="share their states"):
        cq.find_cycles("eu", ["act(1; 2)", "act(1; 2; 3)"])
    assert "neither --steps" in run("cycles", "rps", "--states", 3, "--steps", 4).err
    assert "10,000,000" in run("cycles", "rps", "--states", 30).err
