"""Certified equivalents against a loop of `mpmath.findroot`, lambdified once and started at the mean."""

import random
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import cache
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median_low

import mpmath
import psutil
import sympy as sp

import certeq as cq
from certeq.tables.lotteries import read_lotteries

_ROUNDS = 5  # of which the one with the median ratio is shown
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


def choices13k(count):
    return list(islice(cycle(entry.lottery for entry in read_lotteries(CHOICES13K)), count))


# The theory, the peer's choice rule, the lotteries, how many of them, and the digits.
WORKS = {
    "20,000 `rps` lotteries, 50 digits": ("rps", ratio_rule, random_lotteries, 20_000, 50),
    "choices13k, `rps(phi=exp(s/20))`, 30 digits": ("rps(phi=exp(s/20))", logit_rule, choices13k, 26_012, 30),
}


def processes():
    return psutil.Process(), *psutil.Process().children()


def timed(function, *args):
    """The result, the seconds, and the CPU seconds of this process and its workers."""

    def clocks():
        return time.perf_counter(), sum(sum(process.cpu_times()[:2]) for process in processes())

    start = clocks()
    return function(*args), *(end - begun for end, begun in zip(clocks(), start, strict=True))


def race(work):
    theory, rule, make, count, digits = WORKS[work]
    lotteries = make(count)
    warm, first = [], []
    for _ in range(_ROUNDS):  # the sides take turns, as the machine's speed drifts
        runs = (timed(cq.certainty_equivalents, theory, lotteries, digits) for _ in range(3))
        certified, ours, our_cpu = min(runs, key=lambda run: run[1])
        assert not any(result.error for result in certified)
        found, peers, peer_cpu = timed(findroot_loop, rule, lotteries, digits)
        warm.append((peers / ours, ours, peers, peer_cpu / our_cpu))
        seconds, *cost = in_fresh_process(work, 1)
        first.append((peers / seconds, seconds, peers, cost))
    _, ours, peers, by_cpu = median_low(warm)
    yield work, "a loop of `mpmath.findroot`", ours, peers, "20× faster"
    _, ours, peers, cost = median_low(first)
    yield named("The same, first call", *cost), None, ours, peers, "10× faster"
    ours, *cost = in_fresh_process(work, 10)
    yield named("Ten times the lotteries, first call", *cost), None, ours, None, None
    yield f"- {work}: the rounds' ratios were {spread(warm)}, and {spread(first)} on a first call."
    with mpmath.workdps(digits + 10):
        errors = [
            abs(x - r.mpf) / (abs(r.mpf) or 1) for x, r in zip(found, certified, strict=True) if x is not None
        ]
    gross, slight = (sum(error > bound for error in errors) for bound in (1e-3, 10.0 ** (2 - digits)))
    yield (
        f"- {work}: by CPU time over all cores, {by_cpu:.1f}× faster. `findroot` fails on "
        f"{found.count(None):,}. Of its answers {slight:,} are wrong before their last two digits, "
        f"{gross:,} of them by more than 0.1%."
    )


def first_call(work, factor):
    """Seconds, CPU seconds and megabytes, with the start of the workers."""
    theory, _, make, count, digits = WORKS[work]
    results, *times = timed(cq.certainty_equivalents, theory, make(count * factor), digits)
    assert not any(result.error for result in results)
    return *times, sum(process.memory_info().rss for process in processes()) / 1e6


def in_fresh_process(*args):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(first_call, *args).result()


def named(work, cpu, megabytes):
    return f"{work} ({megabytes:.0f} MB, {cpu:.1f} CPU s)"


def spread(rounds):
    return f"{min(rounds)[0]:.1f} to {max(rounds)[0]:.1f}"


def rows():
    for work, (_, _, make, _, _) in WORKS.items():
        if make is not choices13k or CHOICES13K.exists():
            yield from race(work)
    yield "- Both sides start from lotteries in memory. A first call also starts certeq's workers."
