import random
from fractions import Fraction as F
from itertools import combinations, product

import mpmath
import numpy as np
import pytest
import sympy as sp

import certeq as cq
from certeq.core.errors import LimitError, NoEquivalentError, UndefinedError
from certeq.core.sign import Point
from certeq.numeric.chains import shares as chain
from certeq.numeric.chains.bounds import margin_bounds
from certeq.numeric.chains.equivalent import equivalent
from certeq.symbolic.theories import chain as chains
from certeq.symbolic.theories import margins

G = [(200, F(1, 2)), (0, F(1, 2))]


def oracle(a, b, k, phi=lambda s: s, prior=None):
    """The share from the chain on whole windows of (lottery, payoff), solved densely by mpmath."""
    with mpmath.workdps(60):
        laws = [[(mpmath.mpmathify(x), mpmath.mpmathify(p)) for x, p in each] for each in (a, b)]
        priors = [sum(x * p for x, p in law) if prior is None else prior for law in laws]
        events = [(side, x, p) for side, law in enumerate(laws) for x, p in law]
        windows = list(product(range(len(events)), repeat=k))
        balance = -mpmath.eye(len(windows))
        for i, window in enumerate(windows):
            seen = [[events[e][1] for e in window if events[e][0] == side] for side in (0, 1)]
            pulls = [phi(u + sum(xs) / mpmath.mpf(len(xs) or 1)) for u, xs in zip(priors, seen, strict=True)]
            for e, (side, _, p) in enumerate(events):
                balance[windows.index((*window[1:], e)), i] += p * pulls[side] / sum(pulls)
        balance[0, :] = mpmath.ones(1, len(windows))
        law = mpmath.lu_solve(balance, mpmath.eye(len(windows))[:, 0])
        return sum(law[i] for i, window in enumerate(windows) if events[window[-1]][0] == 0)


def share(theory, a, b, digits=15):
    return chain.share(cq.theory(theory), cq.lottery(a), cq.lottery(b), digits)


def preference(theory, a, b):
    return chain.preference(cq.theory(theory), cq.lottery(a), cq.lottery(b))


def gamble(rng, least=0):
    p = F(rng.randint(1, 9), 10)
    return [(rng.randint(least, 4), p), (rng.randint(5, 20), 1 - p)]


def test_short_memories_have_the_known_rational_shares():
    found = chain.shares(cq.theory("rps"), cq.lottery(100), cq.lottery(G), [1, 2, 3])
    assert [number.exact for number in found] == [F(9, 17), F(1383, 2596), F(3093986365582, 5813522771047)]


@pytest.mark.parametrize(
    ("k", "decimal"),
    [(4, "0.529792068285"), (5, "0.526500580975"), (6, "0.523084844074"), (12, "0.5104059452")],
)
def test_longer_memories_have_the_known_shares(k, decimal):
    found = share(f"rps(k={k})", 100, G, len(decimal) - 2)
    assert found.decimal == decimal
    assert (found.to_json()["exact"] is None) == (k == 12)


def test_sure_91_wins_and_loses_as_the_memory_grows():
    assert [preference(f"rps(k={k})", 91, G) for k in range(1, 7)] == [-1, 1, 1, 1, -1, -1]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("arguments", "phi", "prior", "least"),
    [
        ("", lambda s: s, None, 0),
        (", prior=3", lambda s: s, 3, -2),
        (", phi=exp(s/4)", lambda s: mpmath.exp(s / 4), None, -9),
        (", phi=1+s^2, prior=0", lambda s: 1 + s**2, 0, -9),
    ],
)
def test_shares_agree_with_the_chain_on_whole_windows(seed, arguments, phi, prior, least):
    rng, k = random.Random(seed), 2 + (seed == 0)
    a, b = [(6, 1)] if k == 3 else gamble(rng, least), gamble(rng, least)
    assert abs(share(f"rps(k={k}{arguments})", a, b, 40).mpf - oracle(a, b, k, phi, prior)) < 1e-39


@pytest.mark.parametrize("theory", ["rps(k=3)", "rps(k=3, phi=exp(s))", "rps(k=2, phi=exp(9s), prior=1)"])
def test_float_bounds_enclose_the_exact_margin(theory):
    rng = random.Random(1)
    for _ in range(8):
        built = chains.chain(cq.theory(theory), cq.lottery(gamble(rng)), cq.lottery(gamble(rng)))
        low, high = margin_bounds(built.k, built.first, built.second)
        margin = Point().ball(2 * built.share(solve=False) - 1, 2000)
        assert low <= margin <= high
        assert "exp" in theory or high - low < 1e-12


def test_a_large_chain_gives_only_certain_digits():
    found = share("rps(k=8)", 100, G, 30)
    assert 10 <= len(found.decimal) - 2 <= 15
    assert found.upper - found.lower < F(1, 10**12)


def test_a_chain_that_hardly_ever_switches_is_still_solved():
    with mpmath.workdps(60):
        expected = oracle([(7, 1)], [(20, F(1, 2)), (0, F(1, 2))], 2, lambda s: mpmath.exp(5 * s))
        assert abs(share("rps(k=2, phi=exp(5s))", 7, "(20, 1/2; 0)").mpf / expected - 1) < 1e-14


def test_a_lottery_with_no_pull_dies_out():
    assert [share("rps(k=9)", *pair) for pair in [(0, G), (G, 0), (0, 0)]] == [0, 1, F(1, 2)]


def test_ties_are_exact_whatever_the_size():
    assert preference("rps(k=10, u=sqrt(x))", G, "(200, 1/4; 0, 1/2; 200, 1/4)") == 0
    assert preference("rps(k=19, u=min(x, 1))", 1, 2) == 0


def test_a_tiny_margin_is_no_tie():
    assert preference("rps(k=7)", 1 + sp.Rational(1, 10**40), 1) == 1


@pytest.mark.parametrize("theory", ["rps(phi=max(s-10, 0))", "rps(k=2, phi=max(s-10, 0))"])
def test_a_choice_of_0_against_0_is_undefined_and_no_tie(theory):
    with pytest.raises(UndefinedError):
        margins.share(cq.theory(theory), cq.lottery(6), cq.lottery(1)).check(Point())


@pytest.mark.parametrize(
    ("theory", "lottery", "error", "words"),
    [
        ("rps(k=13)", G, LimitError, "simulate"),
        ("rps(k=1000000)", G, LimitError, "simulate"),
        ("rps(k=2)", "(-1, 1/2; 5)", UndefinedError, "phi"),
        ("rps(k=2, prior=0)", G, UndefinedError, "prior"),
        ("rps(k=2)", "uniform(0, 1)", cq.InputError, "finitely many"),
    ],
)
def test_a_chain_refuses_what_it_cannot_solve(theory, lottery, error, words):
    with pytest.raises(error, match=words):
        share(theory, 100, lottery)


def test_the_long_memory_limit_is_the_ratio_of_expected_stimuli():
    a, b = cq.lottery(91), cq.lottery(G)
    assert chain.limit(cq.theory("rps"), a, b) == F(91, 191)
    assert chain.limit(cq.theory("rps(prior=10)"), a, b) == F(101, 211)


def test_a_tournament_agrees_with_the_oracle():
    rng = random.Random(2)
    laws = [[(5, 1)], [(5, F(1, 2)), (5, F(1, 2))], *(gamble(rng) for _ in range(5))]
    first, second = np.array(list(combinations(range(len(laws)), 2))).T
    found = chain.ChainTournament(cq.theory("rps(k=2)"), [*map(cq.lottery, laws)]).preferences(first, second)
    gaps = [float(2 * oracle(laws[i], laws[j], 2) - 1) for i, j in zip(first, second, strict=True)]
    assert found.tolist() == np.sign(np.round(gaps, 14)).tolist()


def test_a_symbolic_share_agrees_with_the_oracle():
    formula = margins.share(cq.theory("rps(k=2)"), cq.lottery("c"), cq.lottery("(200, p; 0)"))
    c, p = sp.symbols("c p")
    assert formula.at({c: sp.S(100), p: sp.S.Half}).expr == F(1383, 2596)
    assert formula.at({c: sp.S(0), p: sp.S.Half}).expr == 0
    assert formula.at({c: sp.S(1), p: sp.S.Zero}).expr == 1


@pytest.mark.parametrize(
    ("theory", "k", "phi"),
    [("rps(k=2)", 2, lambda s: s), ("rps(k=3, phi=exp(s/50))", 3, lambda s: mpmath.exp(s / 50))],
)
def test_a_chain_equivalent_brackets_the_oracle(theory, k, phi):
    number, polynomial, unique = equivalent(cq.theory(theory), cq.lottery(G), 25)
    c, step = F(number.decimal), F(1, 2 * 10**23)
    assert oracle([(c - step, 1)], G, k, phi) < 0.5 < oracle([(c + step, 1)], G, k, phi)
    assert unique
    assert "exp" in theory or np.polyval(polynomial, c - step) * np.polyval(polynomial, c + step) < 0


def test_an_equivalent_is_not_called_unique_when_its_mirror_image_is_one_too():
    assert not equivalent(cq.theory("rps(k=2, u=x^2)"), cq.lottery(G))[2]


@pytest.mark.parametrize(("u", "lottery"), [("if(x > 50, x + 200, x)", "(90, 1/2; 0)"), ("min(x, 1)", 5)])
def test_a_jump_or_a_flat_stretch_has_no_chain_equivalent(u, lottery):
    with pytest.raises(NoEquivalentError):
        equivalent(cq.theory(f"rps(k=2, u={u})"), cq.lottery(lottery))


def test_a_cycle_under_a_longer_memory_is_one_for_the_oracle_too():
    ring = [[(x, F(p, 10)), (y, 1 - F(p, 10))] for x, p, y in ((3, 9, 1), (18, 2, 0), (5, 6, 0))]
    assert all(oracle(ring[i - 1], ring[i], 2) > 0.5 for i in range(3))
    assert cq.find_cycles("rps(k=2)", [*ring, 30]).cycles == 1


def test_a_constant_prior_is_expected_utility_at_k_1():
    # E[-1/(20 + X)] = -3/110 = -1/(20 + 50/3)
    assert cq.certainty_equivalent("rps(prior=10)", G).ce == F(50, 3)
