"""Lotteries with hundreds of branches, against plain loops in fractions and mpmath."""

import random
from fractions import Fraction
from itertools import combinations

import mpmath
import pytest

import certeq as cq
from certeq.numeric import compare
from certeq.numeric.equivalents.long_lotteries import only_equivalent


def drawn(seed, size, low=0):
    generator = random.Random(seed)
    weights = [generator.randint(1, 9) for _ in range(size)]
    payoffs = generator.sample(range(low, low + 900), size)
    return [(x, Fraction(weight, sum(weights))) for x, weight in zip(payoffs, weights, strict=True)]


def mean(law, f):
    return sum(f(x) * p.numerator / p.denominator for x, p in law)


def rps_margin(c, law, u=mpmath.mpf):
    m, c = mean(law, u), u(c)
    return mean(law, lambda x: c / (c + m + u(x))) - m / (m + 2 * c)


def test_a_rational_margin_stays_exact():
    a, b = drawn(1, 90, -300), drawn(2, 70, -300)
    theory, first, second = cq.theory("regret(q=d^3)"), cq.lottery(a), cq.lottery(b)
    exact = sum(p * q * (x - y) ** 3 for x, p in a for y, q in b)
    assert compare.margin(theory, first, second) == exact
    assert compare.preference(theory, first, second) == (1 if exact > 0 else -1)
    assert compare.preference(theory, first, cq.lottery(a[::-1])) == 0


@mpmath.workdps(80)
def test_an_irrational_margin_has_its_digits():
    a, b = drawn(3, 40), drawn(4, 40)
    found = compare.margin(cq.theory("regret(u=sqrt(x), q=d^3)"), cq.lottery(a), cq.lottery(b), 50)
    expected = mean(a, lambda x: mean(b, lambda y: (mpmath.sqrt(x) - mpmath.sqrt(y)) ** 3))
    assert found.decimal == mpmath.nstr(expected, 50, strip_zeros=False)


def test_one_payoff_outside_the_domain_is_seen():
    theory, lottery = cq.theory("rps"), cq.lottery([(x - 1, Fraction(1, 30)) for x in range(30)])
    with pytest.raises(cq.UndefinedError):
        compare.preference(theory, lottery, cq.lottery(drawn(5, 30)))
    assert only_equivalent(theory, lottery, 15) is None


@pytest.mark.parametrize("delta", [Fraction(-1), Fraction(1, 2)])
def test_tax_without_a_term_for_each_pair(delta):
    law = sorted(drawn(6, 37), reverse=True)
    pairs = combinations(law, 2)
    transfers = sum((x - y) * delta * (p if delta < 0 else q) ** 2 for (x, p), (y, q) in pairs) / 38
    value = (sum(x * p**2 for x, p in law) + transfers) / sum(p**2 for _, p in law)
    assert compare.margin(cq.theory(f"tax(w=p^2, delta={delta})"), cq.lottery(law), cq.lottery(0)) == value


@pytest.mark.parametrize(
    ("theory", "margin"),
    [
        ("rps", rps_margin),
        ("rps(u=sqrt(x))", lambda c, law: rps_margin(c, law, mpmath.sqrt)),
        ("regret(q=d^3)", lambda c, law: mean(law, lambda x: (c - x) ** 3)),
        (
            "theory(margin=E[tanh((X - Y)/300)])",
            lambda c, law: mean(law, lambda x: mpmath.tanh((c - x) / 300)),
        ),
    ],
)
@mpmath.workdps(60)
def test_equivalents(theory, margin):
    law = drawn(7, 150, 1)
    expected = mpmath.findroot(lambda c: margin(c, law), 400)
    found = only_equivalent(cq.theory(theory), cq.lottery(law), 30)
    assert found.decimal == mpmath.nstr(expected, 30, strip_zeros=False)


@pytest.mark.parametrize(
    "q",
    [
        "d^3 - 90000*d",  # three equivalents
        "if(d > 0, 1, if(d < 0, -1, 0))",  # a flat stretch
        "max(d - 15, 0) + min(d + 15, 0)",  # likewise
    ],
)
def test_no_false_uniqueness(q):
    lottery = cq.lottery([(x, Fraction(1, 30)) for x in range(30)])
    assert only_equivalent(cq.theory(f"regret(q={q})"), lottery, 15) is None
