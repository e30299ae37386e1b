import random
from fractions import Fraction as F
from itertools import pairwise

import mpmath
import numpy as np
import pytest

import certeq as cq
from certeq.numeric.populations import majorities, population
from certeq.symbolic.theories.population import TRAIT

PANEL = {
    100: ".3140 .3063 .1815 .3210 .1250 .1283 .1250 .1250",
    400: ".6799 .6775 .7373 .7627 .1250 .6007 .1308 .1250",
    2100: ".8147 .8145 .8325 .8344 .1320 .8202 .1477 .1250",
}
LAWS = {  # each with its chance of a trait above t
    "normal(0.65, 0.2)": lambda t: mpmath.ncdf((mpmath.mpf("0.65") - t) * 5),
    "lognormal(-0.5, 0.5)": lambda t: mpmath.ncdf(-2 * mpmath.log(t) - 1) if t else 1,
    "uniform(0.25, 1.5)": lambda t: min(max((1.5 - t) / 1.25, 0), 1),
    "exponential(4)": lambda t: mpmath.exp(-4 * t),
}


def value(branches, gamma, weights):
    """Equation (12) with psi = x/(x + 10), for branches that are listed best first."""
    psi = [mpmath.mpf(x) / (x + 10) for x, _ in branches]

    def w(p):
        return (
            mpmath.exp(-((-mpmath.log(mpmath.mpf(p.numerator) / p.denominator)) ** gamma))
            if 0 < p < 1
            else int(p)
        )

    if weights == "separate":
        return mpmath.fdot(psi, own := [w(p) for _, p in branches]) / sum(own)
    reached = [w(sum(p for _, p in branches[:i])) for i in range(len(branches) + 1)]
    return mpmath.fdot(psi, [high - low for low, high in pairwise(reached)])


def branches(draw):
    payoffs = sorted(draw.sample(range(40), draw.randint(1, 3)), reverse=True)
    cuts = [0, *sorted(draw.sample(range(1, 20), len(payoffs) - 1)), 20]
    return [(x, F(high - low, 20)) for x, (low, high) in zip(payoffs, pairwise(cuts), strict=True)]


def oracle(a, b, weights, above):
    if a == b:
        return 0.5

    def margin(gamma):
        return value(a, gamma, weights) - value(b, gamma, weights)

    scan = [(t, margin(t) > 0) for t in [mpmath.mpf(1e-9), *mpmath.linspace(0.05, 10, 100)]]
    total = scan[0][1] * above(0)
    for (low, before), (high, after) in pairwise(scan):
        if before != after:
            total += (after - before) * above(mpmath.findroot(margin, (low, high), solver="anderson"))
    return float(total / above(0))


@pytest.mark.parametrize("x", PANEL)
def test_the_panel_of_risky_choices(x):
    shares = []
    for p in map(F, (".01", ".2", ".4", ".5")):
        for weights in ("ranked", "separate"):
            theory = cq.theory(f"magnitude(gamma=normal(0.65, 0.2), epsilon=0.25, weights={weights})")
            risky = cq.lottery({x + 20 * (1 - p) / p: p, x - 20: 1 - p})
            shares.append(population.share(theory, risky, cq.lottery(x), 4).decimal[1:].ljust(5, "0"))
    assert shares == PANEL[x].split()


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("weights", ["ranked", "separate"])
def test_shares_agree_with_thresholds_found_by_mpmath(law, weights):
    draw = random.Random(law + weights)
    theory = cq.theory(f"magnitude(psi=x/(x+10), gamma={law}, weights={weights})")
    for _ in range(4):
        a, b = branches(draw), branches(draw)
        expected = oracle(a, b, weights, LAWS[law])
        first, second = cq.lottery(a), cq.lottery(b)
        assert float(population.share(theory, first, second)) == pytest.approx(expected, abs=1e-7)
        assert population.preference(theory, first, second) == np.sign(expected - 0.5)
        lead = majorities.estimated_lead(theory.law, {}, theory.member(TRAIT).evaluator(first, second))
        assert lead == pytest.approx([2 * expected - 1], abs=0.01)


@pytest.mark.parametrize(
    ("weights", "a", "b"),
    [
        ("ranked", "(30, 1/5; 25, 2/5; 10)", "25"),
        ("separate", "(20, 0.1; 5, 0.65; 0)", "(30, 1/5; 20, 1/20; 15, 1/5; 10, 0.1; 5)"),
    ],
)
def test_a_margin_that_fades_as_gamma_grows_still_gets_its_sign(weights, a, b):
    theory = cq.theory(f"magnitude(psi=x/(x+10), gamma=lomax(1, 1), weights={weights})")
    assert population.share(theory, cq.lottery(a), cq.lottery(b)) == 0


def test_a_finite_population_has_an_exact_share():
    # The gamble wins just when w(1/4) > 1/3, which holds at gamma = 1/4 and not at 1.
    theory = "magnitude(psi=x/30, gamma=(1/4, 0.3; 1, 0.5; -1), epsilon=0.2)"
    assert cq.compare(theory, "(30, 1/4; 0)", 10).share == F(1, 10) + F(4, 5) * F(3, 8)


def test_dominance_is_no_shortcut_when_psi_falls():
    # Both pay 1 or 9 with the same chances, but the 9 gets the weight w(0.1) or the larger 1 - w(0.9).
    theory = cq.theory("magnitude(psi=x^2, gamma=uniform(0.3, 0.6))")
    assert population.preference(theory, cq.lottery("(3, 0.1; 1)"), cq.lottery("(1, 0.9; -3)")) == -1


@pytest.mark.parametrize("law", ["normal(0.65, 0.2)", "(0.4, 0.3; 0.7, 0.3; 1.2), weights=separate"])
def test_a_tournament_agrees_with_each_pair(law):
    draw, theory = random.Random(law), cq.theory(f"magnitude(gamma={law})")
    lotteries = [cq.lottery(branches(draw)) for _ in range(10)] + [cq.lottery(0), cq.lottery(1)]
    first, second = np.triu_indices(len(lotteries), 1)
    each = [
        population.preference(theory, lotteries[i], lotteries[j]) for i, j in zip(first, second, strict=True)
    ]
    assert majorities.PopulationTournament(theory, lotteries).preferences(first, second).tolist() == each


@pytest.mark.parametrize(("wealth", "worth"), [(1000, "692.570"), (10000, "1264.59")])
def test_a_wealth_cap_lowers_the_equivalent(wealth, worth):
    found = cq.certainty_equivalent(f"magnitude(gamma=1, wealth={wealth})", "(5000, 1/2; 500)", digits=6)
    assert float(found.ce) == pytest.approx(float(worth), abs=0.005)


def test_a_population_has_the_equivalent_of_its_median_member():
    bet = [(30, F(1, 10)), (5, F(9, 10))]
    worth = value(bet, mpmath.mpf(3) / 4, "ranked")
    found = cq.certainty_equivalent("magnitude(psi=x/(x+10), gamma=uniform(0.5, 1))", bet, digits=10)
    assert float(found.ce) == pytest.approx(float(10 * worth / (1 - worth)), rel=1e-10)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("gamma=0", "gamma must be positive"),
        ("epsilon=1.5", "epsilon must lie between"),
        ("weights=rank", "ranked or separate"),
        ("epsilon=uniform(0, 1)", "only gamma may be random"),
        ("wealth=1", "no label is ever seen"),
        ("gamma=uniform(-2, -1)", "values above 0"),
        ("gamma=(-1, 1/2; 0)", "values above 0"),
        ("psi=log(x), gamma=normal(1, 1)", "in psi"),
    ],
)
def test_bad_parameters_of_magnitude_are_refused(parameters, message):
    with pytest.raises(cq.InputError, match=message):
        cq.compare(f"magnitude({parameters})", "(30, 1/4; 0)", 10)
