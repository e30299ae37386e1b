"""Preferences and shares, against fractions."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import certeq as cq
from certeq.numeric import compare

G = "(200, 1/2; 0)"
weighted = st.lists(st.tuples(st.integers(0, 6), st.integers(1, 3)), min_size=1, max_size=3)
lotteries = weighted.map(lambda rows: [(x, Fraction(w, sum(w for _, w in rows))) for x, w in rows])


def read(theory, a, b):
    return cq.theory(theory), cq.lottery(a), cq.lottery(b)


def leaving(played, other):
    own, rival = (sum(p * x for x, p in lottery) for lottery in (played, other))
    return sum(p * rival / (rival + own + x) for x, p in played)


@given(lotteries, lotteries)
def test_rps_shares_are_exact(a, b):
    paying = any(x for x, _ in a + b)
    share = leaving(b, a) / (leaving(a, b) + leaving(b, a)) if paying else Fraction(1, 2)
    assert compare.share(*read("rps", a, b)) == share
    assert compare.preference(*read("rps", a, b)) == (2 * share > 1) - (2 * share < 1)


@given(lotteries, lotteries)
def test_log_utility_orders_lotteries_as_their_geometric_means(a, b):
    def power_of_mean(lottery):  # 2520 is a multiple of every denominator
        product = 1
        for x, p in lottery:
            product *= (1 + x) ** int(2520 * p)
        return product

    gap = power_of_mean(a) - power_of_mean(b)
    assert compare.preference(*read("eu(u=log(1+x))", a, b)) == (gap > 0) - (gap < 0)


@pytest.mark.parametrize(
    ("theory", "a", "b", "share"),
    [
        ("rps", 100, G, "9/17"),
        ("rps(u=x+100)", 95, G, "91273/183013"),
        ("rps", "mix(92, 1/5, 0)", f"mix({G}, 1/5, 0)", "146211/295211"),
        ("rps(phi=1+s^2)", "1/10", "(1/5, 1/2; 0)", "4223/8465"),
        ("rps(phi=exp(s/20))", 0, "(27, 1/2; -27)", "1/2"),
    ],
)
def test_known_shares(theory, a, b, share):
    assert compare.share(*read(theory, a, b)) == Fraction(share)


@pytest.mark.parametrize(
    ("theory", "a", "b", "sign"),
    [
        ("eu(u=log(x))", 6, "(4, 1/2; 9)", 0),
        ("eu(u=log(x))", "6 + 1e-300", "(4, 1/2; 9)", 1),
        ("eu(u=sqrt(x))", 8, "(18, 1/2; 2)", 0),
        ("cpt", "(100, 1/4; 100, 1/4; 0)", "(100, 1/2; 0)", 0),
        ("rps(u=min(x, 1))", 2, 1, 0),
        ("rps", 4, "(0, 41/50; 15, 2/75; 30, 23/150)", 0),
        ("rps(phi=exp(s/0.2))", 1999999, 2000000, -1),  # in floats both sides of (9) are 1.0
        ("eu(u=-exp(-x))", "1e20", "1e20 + 1", -1),
        ("eu", "uniform(0, 2)", "exponential(1)", 0),
        ("rps", "uniform(0, 1)", "uniform(0, 1)", 0),
        ("regret(q=d^3)", "uniform(0, 1)", "exponential(2)", -1),
    ],
)
def test_ties_and_near_ties(theory, a, b, sign):
    assert compare.preference(*read(theory, a, b)) == sign
    assert compare.preference(*read(theory, b, a)) == -sign
