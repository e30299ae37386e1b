"""Equivalents of finite lotteries, by the complete search and by the batch, against separate formulas."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate, pairwise

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import exp, mpf

import certeq as cq
from certeq.numeric.compare import equivalent, equivalents, preference
from certeq.numeric.equivalents import newton
from certeq.numeric.equivalents.plain import number, plain

G = "(200, 1/2; 0)"


def ce(theory, lottery, digits=15):
    return equivalent(cq.theory(theory), cq.lottery(lottery), digits)


def batch(theory, lottery, digits=15):
    return equivalents(cq.theory(theory), [cq.lottery(lottery)], digits)[0]


def real(x):
    return mpf(x.numerator) / x.denominator


def mean(lottery, f=lambda x: x):
    return sum(p * f(x) for x, p in lottery)


def rps(phi, u=lambda x: x):
    def leaving(played, other):
        own, rival = mean(played, u), phi(mean(other, u))
        return mean(played, lambda x: rival / (rival + phi(own + u(x))))

    return lambda a, b: leaving(b, a) - leaving(a, b)


def prospect_value(lottery):
    total = 0
    for side, g, scale in ((1, mpf("0.61"), 1), (-1, mpf("0.69"), mpf("-2.25"))):
        part = sorted(((side * x, p) for x, p in lottery if side * x > 0), reverse=True)
        reached = [1 if mpmath.almosteq(p, 1) else p for p in accumulate((p for _, p in part), initial=0)]
        steps = pairwise(p**g / (p**g + (1 - p) ** g) ** (1 / g) for p in reached)
        total += sum(scale * x ** mpf("0.88") * (b - a) for (x, _), (a, b) in zip(part, steps, strict=True))
    return total


def by_value(value):
    return lambda a, b: value(a) - value(b)


# Each theory's least payoff, and its margin.
THEORIES = {
    "rps": (1, rps(lambda s: s)),
    "rps(phi=exp(s/20))": (-100, rps(lambda s: exp(s / 20))),
    "rps(u=sqrt(x), phi=1+s^2)": (1, rps(lambda s: 1 + s**2, mpmath.sqrt)),
    "cpt": (-100, by_value(prospect_value)),
    "eu(u=x+log(x))": (1, by_value(lambda a: mean(a, lambda x: x + mpmath.log(x)))),
    "theory(value=E[X] - E[abs(X-E[X])]/3)": (
        -100,
        by_value(lambda a: mean(a) - mean(a, lambda x: abs(x - mean(a))) / 3),
    ),
    "theory(margin=E[tanh((X-Y)/50)])": (
        -100,
        lambda a, b: mean(a, lambda x: mean(b, lambda y: mpmath.tanh((x - y) / 50))),
    ),
}


def assert_right(theory, lottery, found, digits):
    """The margin changes sign within the enclosure, and both its ends round to the decimal."""
    with mpmath.workdps(3 * digits + 100):
        branches = [(real(x), real(p)) for x, p in lottery.items]
        slack = mpf(10) ** (-2 * digits - 50)
        ends = real(found.lower) - slack, real(found.upper) + slack
        below, above = (THEORIES[theory][1]([(c, mpf(1))], branches) for c in ends)
    assert below < 0 < above
    for end in (found.lower, found.upper):
        assert Context(digits).divide(end.numerator, end.denominator) == Decimal(found.decimal)


@pytest.mark.parametrize("theory", THEORIES)
@settings(max_examples=10)
@given(st.data(), st.sampled_from([2, 15, 30, 60]))
def test_enclosures_hold_the_zero_of_the_margin(theory, data, digits):
    branch = st.tuples(st.integers(THEORIES[theory][0], 200), st.integers(1, 9))
    weights = data.draw(st.lists(branch, min_size=2, max_size=3))
    lottery = cq.lottery([(x, Fraction(w, sum(w for _, w in weights))) for x, w in weights])
    assert_right(theory, lottery, ce(theory, lottery, digits).ce, digits)
    assert_right(theory, lottery, batch(theory, lottery, digits), digits)


@pytest.mark.parametrize(("theory", "branches"), [("rps", 200), ("rps(phi=exp(s/20))", 20), ("cpt", 30)])
def test_a_lottery_with_many_branches(theory, branches):
    lottery = cq.lottery([(i * i % 211, Fraction(1, branches)) for i in range(branches)])
    found = ce(theory, lottery)
    assert_right(theory, lottery, found.ce, 15)
    sides = (preference(cq.theory(theory), cq.lottery(c), lottery) for c in (found.ce.lower, found.ce.upper))
    assert found.unique and list(sides) == [-1, 1]


def test_a_users_branch_is_not_left_to_sympys_floats():
    @dataclass(frozen=True)
    class Bonus(cq.ValueTheory):
        def value(self, lottery):
            return lottery.expect(lambda x: sp.Piecewise((x, sp.tanh(x) >= 0), (x - 1, True)))

    assert ce(Bonus, "(2, 1/2; log(6) - log(2) - log(3))").ce == 1


def test_a_thousand_digits_of_the_cubics_root():
    found = ce("rps", G, 1000)
    assert found.polynomial == [1, 200, -10000, -1500000] and found.unique
    half = Fraction(1, 2 * 10**998)
    below, above = (
        c**3 + 200 * c**2 - 10000 * c - 1500000
        for c in (Fraction(found.ce.decimal) + side * half for side in (-1, 1))
    )
    assert len(found.ce.decimal) == 1001 and below < 0 < above


@pytest.mark.parametrize(
    ("theory", "lottery", "digits", "decimal"),
    [
        ("rps", G, 30, "91.0044687187393839145481993977"),
        ("rps(phi=exp(s/0.2))", G, 30, "66.7128764787039963539611488081"),  # findroot goes wrong
        ("eu(u=-exp(-x/10))", "(1000, 1/2; 500)", 15, "506.931471805599"),  # and here
        ("eu(u=x^(-99)/(-99))", "(1, 1/2; 0.0001)", 11, "0.00010070260544"),  # floats overflow
        ("cpt", "(30, .33; 20, .56; 10, .11)", 12, "20.1310376416"),  # in floats these sum to over 1
        ("cpt", "(100, 1/4; 100, 1/4; 0)", 12, "37.3787598935"),
        ("cpt", "(100, 1/4; 50, 1/4; -20, 1/4; -80)", 11, "-8.9470196030"),
        ("rps(u=(1+x)^0.2-1)", "(1, 1/4; 0)", 20, "0.16416425169417167660"),
        ("rps(u=log(1+0.4x)/log(1.4), phi=exp(s/0.2))", "(-1, 3/4; 0)", 20, "-0.62998986147250735379"),
        ("rps", "(0, 23/28; 21, 5/126; 30, 5/36)", 15, "4"),
        ("rps(phi=exp(s/20))", "(27, 1/2; -27)", 30, "0"),  # no ball gives its digits
        ("rps", "0", 15, "0"),
        ("eu(u=log(x))", "(3/8, 1/2; 1/24)", 2, "0.12"),  # 1/8, on a rounding boundary
        ("regret(q=tanh(d))", "(3/4, 1/2; 0)", 2, "0.38"),  # 3/8, by symmetry
        ("theory(value=E[X] - E[(X-E[X])^2]/100)", "(1000, 1/2; 0)", 15, "-2000"),  # below every payoff
    ],
)
def test_known_equivalents(theory, lottery, digits, decimal):
    assert ce(theory, lottery, digits).ce.decimal == decimal
    assert Decimal(batch(theory, lottery, digits).decimal) == Decimal(decimal)


@pytest.mark.parametrize(
    ("theory", "lottery", "polynomial", "exact"),
    [
        ("eu(u=sqrt(x))", "(9, 1/3; 0)", [1, -1], "1"),
        ("eu(u=log(x))", "(2, 1/2; 1)", [1, 0, -2], "sqrt(2)"),
        ("eu(u=sqrt(x))", "(2, 1/2; 1)", [16, -24, 1], None),
        ("regret(q=d^3)", "(3, 1/3; 0)", [1, -3, 9, -9], None),
        ("eu(u=exp(x))", "(1, 1/2; 0)", None, None),
    ],
)
def test_exact_forms(theory, lottery, polynomial, exact):
    found = ce(theory, lottery)
    assert found.polynomial == polynomial
    assert exact is None or str(found.ce.exact) == exact


def test_of_several_equivalents_the_one_among_the_payoffs_is_given():
    found = ce("eu(u=x^2)", "(-1, 1/2; -7)")
    assert (found.ce.decimal, found.unique, found.others) == ("-5", False, ("5",))
    found = ce("eu(u=x^3-3x)", "(2, 1/2; -2)", 5)
    assert (found.ce.decimal, set(found.others)) == ("0", {"1.7321", "-1.7321"})
    assert batch("eu(u=x^3-3x)", "(2, 1/2; -2)").decimal == "0"


def test_an_equivalent_at_which_the_margin_only_touches_zero():
    found = ce("eu(u=2x-x^2)", 1)
    assert found.ce == 1 and found.unique
    assert batch("eu(u=x^3-3x)", 1) == 1  # the margin changes sign only at -2


@pytest.mark.parametrize(
    ("theory", "lottery", "reason"),
    [
        ("eu(u=if(x<1, x, x+1))", "(2, 1/2; 0)", "jumps at the sure amount 1,"),
        ("rps(u=if(x<1, x, x+1))", "(2, 1/2; 0)", "jumps at the sure amount 1,"),
        ("eu(u=min(x, 1))", "(2, 1/2; 3)", "every sure amount above 1 is as good"),
        ("eu(u=min(x, 1) + max(x, 3))", "(4, 1/2; 0)", "between 1 and 3"),
        ("eu(u=1/x)", "(1, 1/2; -1)", "no certainty equivalent"),
        ("theory(value=E[sqrt(X)] - E[(X-E[X])^2])", "(100, 1/2; 0)", "is better than the lottery"),
    ],
)
def test_no_equivalent_is_made_up(theory, lottery, reason):
    with pytest.raises(cq.NoEquivalentError, match=reason):
        ce(theory, lottery)
    assert isinstance(batch(theory, lottery), cq.NoEquivalentError)


def test_the_peer_packages_equivalents(shared):
    with (shared / "data/peer-certainty-equivalents.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 396
    for row in rows:
        found = equivalent(cq.theory(row["theory"]), cq.lottery(row["lottery"]), 8, exact=False)
        assert float(found.ce) == pytest.approx(float(row["ce"]), rel=6e-4), row


@pytest.mark.parametrize("theory", ["rps(phi=exp(s/20))", "cpt"])
def test_the_batch_alone_settles_real_lotteries_and_their_exact_zeros(shared, theory):
    table = defaultdict(list)
    with (shared / "data/choices13k/lotteries.csv").open() as file:
        for name, *branch in list(csv.reader(file))[1:]:
            table[name].append(branch)
    even = [rows for rows in table.values() if [p for _, p in rows] == ["0.5", "0.5"]]
    balanced = [rows for rows in even if sum(float(x) for x, _ in rows) == 0]
    sample = [rows for rows in list(table.values())[::200] if any(float(x) for x, _ in rows)]
    lotteries = [cq.lottery(rows) for rows in [*balanced, *sample]]
    blocks = newton.solve(cq.theory(theory), list(map(plain, lotteries)), 30)
    found = {i: number(each) for block in blocks for i, each in block.items()}
    assert len(balanced) >= 10 and (theory == "cpt" or all(found[i] == 0 for i in range(len(balanced))))
    for i, lottery in enumerate(lotteries):
        assert_right(theory, lottery, found[i], 30)
