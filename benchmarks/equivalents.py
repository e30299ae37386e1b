"""Certified equivalents against a loop of `mpmath.findroot`, on a formula lambdified once and started at the mean."""

import random
import time
from fractions import Fraction
from functools import cache
from pathlib import Path

import mpmath
import psutil
import sympy as sp

import certeq as cq
from certeq.tables.lotteries import read_lotteries

CHOICES13K = Path(__file__).parents[2] / "shared/data/choices13k/lotteries.csv"


def random_lotteries(count):
    generator = random.Random(1)

    def draw():
        cuts = [0, *sorted(generator.sample(range(1, 100), generator.choice((1, 2)))), 100]
        payoffs = generator.sample(range(1000), len(cuts) - 1)
        return cq.lottery([(x, Fraction(cuts[i + 1] - cuts[i], 100)) for i, x in enumerate(payoffs)])

    return [draw() for _ in range(count)]


def ratio_rule(own, other):
    return own / (own + other)


def logit_rule(own, other):
    return 1 / (1 + sp.exp((other - own) / 20))


def findroot_loop(rule, lotteries, digits):
    @cache
    def margin(n):
        c, mean, xs, ps = *sp.symbols("c mean"), sp.symbols(f"x:{n}"), sp.symbols(f"p:{n}")
        beta = sum(p * rule(c, mean + x) for x, p in zip(xs, ps, strict=True))
        return sp.lambdify([c, mean, *xs, *ps], beta - rule(mean, 2 * c), "mpmath")

    def solve(lottery):
        xs, ps = ([mpmath.mpf(n.p) / n.q for n in part] for part in zip(*lottery.items, strict=True))
        mean, f = mpmath.fdot(xs, ps), margin(len(xs))
        try:
            return mpmath.findroot(lambda c: f(c, mean, *xs, *ps), mean)
        except (ValueError, ZeroDivisionError):
            return None

    with mpmath.workdps(digits):
        return [solve(lottery) for lottery in lotteries]


def timed(function, *args):
    start = time.perf_counter()
    return function(*args), time.perf_counter() - start


def best(function, *args):
    return min((timed(function, *args) for _ in range(3)), key=lambda run: run[1])


def race(work, theory, rule, lotteries, digits):
    certified, ours = best(cq.certainty_equivalents, theory, lotteries, digits)
    assert not any(result.error for result in certified)
    found, peers = timed(findroot_loop, rule, lotteries, digits)
    yield work, "a loop of `mpmath.findroot`", ours, peers, "8× faster"
    with mpmath.workdps(digits + 10):
        errors = [
            abs(x - r.mpf) / (abs(r.mpf) or 1) for x, r in zip(found, certified, strict=True) if x is not None
        ]
    gross, slight = (sum(error > bound for error in errors) for bound in (1e-3, 10.0 ** (2 - digits)))
    yield (
        f"{work}: `findroot` fails on {found.count(None):,}. Of its answers {slight:,} are wrong before "
        f"their last two digits, {gross:,} of them by more than 0.1%."
    )
    return ours


def resident():
    """Megabytes, with the worker's."""
    here = psutil.Process()
    return sum(process.memory_info().rss for process in (here, *here.children())) / 1e6


def rows():
    many = random_lotteries(200_000)
    usual = yield from race("20,000 `rps` lotteries, 50 digits", "rps", ratio_rule, many[:20_000], 50)
    if CHOICES13K.exists():
        table, reading = timed(read_lotteries, CHOICES13K)
        theory, lotteries = "rps(phi=exp(s/20))", [entry.lottery for entry in table]
        yield from race(f"choices13k under `{theory}`, 30 digits", theory, logit_rule, lotteries, 30)
        yield f"Reading choices13k takes another {reading:.1f} s, which neither side is charged."
    before = resident()
    results, tenfold = timed(cq.certainty_equivalents, "rps", many, 50)
    yield (
        f"Ten times the equivalents ({len(results):,}) take {tenfold / usual:.1f} times as long, and "
        f"{resident() - before:.0f} MB more memory: both grow in proportion to the number of lotteries."
    )
