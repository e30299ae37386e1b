"""Lotteries of 1,000 branches, against a plain loop in python-flint for one theory.

Each side is a whole process that reads text. A peer runs as `python long_lotteries.py NAME ARG...`.
"""

import csv
import json
import random
import sys
import tempfile
from itertools import combinations
from math import comb
from pathlib import Path

from flint import arb, ctx

BRANCHES = 1000
REGRET, TAX = "regret(q=d^3)", "tax(u=sqrt(x), w=p^0.7, delta=-1)"


def from_text(lottery):
    return [tuple(map(arb, branch.split(", "))) for branch in lottery[1:-1].split("; ")]


def from_table(path):
    laws = {}
    for name, payoff, probability in csv.reader(Path(path).read_text().splitlines()[1:]):
        laws.setdefault(name, []).append((arb(payoff), arb(probability)))
    return list(laws.values())


def mean(law):
    return sum(x * p for x, p in law)


def regret(a, b):
    a, b = from_text(a), from_text(b)
    return float(sum(p * q * (x - y) ** 3 for x, p in a for y, q in b))


def tax(a, b):
    def value(law):
        branches = [(x.sqrt(), p ** arb("0.7")) for x, p in sorted(law, reverse=True)]
        transfers = sum((u - v) * w for (u, w), (v, _) in combinations(branches, 2))
        return (mean(branches) - transfers / (len(law) + 1)) / sum(w for _, w in branches)

    return float(value(from_text(a)) - value(from_text(b)))


def equivalents(path):
    """Secant steps on equation (5), and a change of sign around the answer. It shows no uniqueness."""

    def solve(law, m):
        def margin(c):
            return sum(p * c / (c + m + x) for x, p in law) - m / (m + 2 * c)

        (a, u), (b, v) = ((c, margin(c)) for c in (m * 0.9, m))
        while abs(b - a) > 1e-16 * m:
            a, u, b = b, v, (b - v * (b - a) / (v - u)).mid()
            v = margin(b)
        assert margin(b - 1e-17 * m) < 0 < margin(b + 1e-17 * m)
        return float(b)

    return [solve(law, mean(law)) for law in from_table(path)]


def cycles(path):
    laws = from_table(path)
    means, wins = [*map(mean, laws)], [0] * len(laws)
    for a, b in combinations(range(len(laws)), 2):
        total = means[a] + means[b]
        alpha = sum(p * means[b] / (total + x) for x, p in laws[a])
        beta = sum(p * means[a] / (total + y) for y, p in laws[b])
        assert alpha < beta or alpha > beta
        wins[a if alpha < beta else b] += 1
    return comb(len(laws), 3) - sum(comb(n, 2) for n in wins)


def rows():
    from cycles import CERTEQ, run  # it loads NumPy, which a peer must not pay for

    def race(work, command, peer, *arguments):
        """The best of three whole processes each."""
        commands = (CERTEQ, *command, *arguments, "--json"), (sys.executable, __file__, peer, *arguments)
        ours, peers = (min(run(*each) for _ in range(3)) for each in commands)
        row = work, "a plain loop in python-flint", ours.wall, peers.wall, "at most 10× its time"
        return ours.found, peers.found, row

    generator = random.Random(0)
    laws = [generator.sample(range(5000), BRANCHES) for _ in range(10)]
    texts = [f"({'; '.join(f'{x}, {1 / BRANCHES}' for x in law)})" for law in laws[:2]]
    for theory, peer in ((REGRET, "regret"), (TAX, "tax")):
        found, margin, row = race(f"`compare {theory}`", ("compare", theory), peer, *texts)
        assert abs(float(found["margin"]["decimal"]) / margin - 1) < 1e-13
        yield row
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"L{k},{x},{1 / BRANCHES}" for k, law in enumerate(laws) for x in law]
        (table := Path(folder, "simulated.csv")).write_text(
            "\n".join(["lottery,outcome,probability", *lines])
        )
        found, roots, row = race(
            "`ce rps --file`, ten of them", ("ce", "rps", "--file"), "equivalents", table
        )
        for each, root in zip(found, roots, strict=True):
            assert each["unique"] and abs(float(each["ce"]["decimal"]) / root - 1) < 1e-13
        yield row
        found, count, row = race(
            "`cycles rps --file`, ten of them", ("cycles", "rps", "--file"), "cycles", table
        )
        assert found["cycles"] == count
        yield row


if __name__ == "__main__":
    ctx.prec = 128
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
