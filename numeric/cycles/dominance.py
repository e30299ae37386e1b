"""Chains of lotteries, in which each dominates those before it, and the claims that make them useful.

A lottery's coordinates are the ranks of its payoffs, and its probabilities. Along a chain no coordinate
falls. Only a theory that sees nothing but a lottery's law lets the probabilities change at all.
"""

from collections.abc import Generator, Iterator
from itertools import pairwise, product
from math import isqrt, lcm
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.numeric.compilation import compiled
from certeq.numeric.cycles.pool import Indices, ascending
from certeq.numeric.cycles.preferences import FormulaPreferences
from certeq.symbolic.lotteries.lottery import Branch
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.antisymmetry import doubtful

LONGEST = 1 << 14  # lotteries in a chain, so that a place in it fits 16 bits
_OPEN_CHAINS = 2048  # the latest, which a lottery may join
_CHUNK = 1 << 18  # lotteries


class MonotoneMargin(NamedTuple):
    """Where the facts hold, the margin is defined, and to raise one of these payoffs never lowers it."""

    margin: Formula
    facts: tuple[Boolean, ...]
    payoffs: tuple[sp.Symbol, ...]
    zeros: tuple[sp.Expr, ...]  # are 0 there too: what is left to show that the margin is antisymmetric


class DominanceChains(NamedTuple):
    """Chain c is `members[starts[c] : starts[c + 1]]`, places in the pool from the worst up."""

    members: Indices
    starts: Indices

    @property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    def among(self, wanted: Indices) -> "DominanceChains":
        """Without the lotteries of the pool that are not wanted."""
        kept = wanted[self.members]
        return DominanceChains(self.members[kept], np.unique(np.r_[0, kept.cumsum()][self.starts]))

    def parts(self, kinds: Indices, lotteries: int, chains: int) -> Iterator["DominanceChains"]:
        """Each of one kind, and with about so many lotteries and chains at most."""
        firsts = self.starts[:-1]
        keys = np.c_[kinds[self.members[firsts]], firsts // lotteries]
        cuts = [*np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(1)), len(firsts)]
        for start, stop in pairwise(cuts):
            for first in range(start, stop, chains):
                starts = self.starts[first : min(first + chains, stop) + 1]
                yield DominanceChains(self.members[starts[0] : starts[-1]], starts - starts[0])


class DominanceOrder:
    def __init__(self, preferences: FormulaPreferences) -> None:
        self.preferences, pool = preferences, preferences.pool
        self.amounts = ascending(pool.numbers[place] for place in preferences.amounts)
        rank = {amount: i for i, amount in enumerate(self.amounts)}
        self.ranks = np.array([rank.get(number, 0) for number in pool.numbers], np.int32)
        self.by_law = preferences.padded and not pool.states
        # A rare shape is not worth its proofs, unless one proof serves all shapes.
        self.chained = [self.by_law or len(members) > isqrt(len(pool)) for members in preferences.members]

    def chains(self, size: int) -> Generator[None, None, DominanceChains]:
        """Few chains that hold each of the `size` simplest lotteries once, in the order of their kinds."""
        pool, kinds = self.preferences.pool, self.preferences.kinds[:size]
        payoffs, chances = self.ranks[pool.payoffs[:size]], pool.chances[:size]
        # The worst sure amount stays alone, since a margin may jump there, as that of RPS does at 0.
        alone = ~np.array(self.chained)[kinds] | ~payoffs.any(1)
        groups = np.c_[kinds, np.where(alone, 1 + np.arange(size), 0)]
        found = yield from _partition(np.c_[groups, chances], payoffs)
        if len(found.lengths) > 8 * isqrt(size) and (reached := self._cumulative(chances)) is not None:
            for fixed, free in ((np.c_[groups, payoffs], reached), (groups, np.c_[reached, payoffs])):
                other = yield from _partition(fixed, free)
                found = other if len(other.starts) < len(found.starts) else found
        return found

    def _cumulative(self, chances: Indices) -> Indices | None:
        """The chances of the best branch, of the best two and so on, over a common denominator."""
        used, places = np.unique(chances, return_inverse=True)
        numbers = [self.preferences.pool.numbers[place] for place in used]
        if not self.by_law or not all(p.is_Rational for p in numbers):
            return None
        if (common := lcm(*(p.q for p in numbers))) >> 62:
            return None
        return np.array([common // p.q * p.p for p in numbers])[places.reshape(chances.shape)].cumsum(1)

    def claims(self) -> Iterator[MonotoneMargin]:
        """If these hold, a later member of a chain does at least as well against any lottery of the pool."""
        preferences = self.preferences
        if self.by_law:
            # Two lotteries of n branches can be split into 2n branches with the same probabilities, the
            # best two alike. These rise one at a time.
            n = int(preferences.pool.branches.max())
            a, b = Shape(2 * n, 0), Shape(n, 0)
            first, *others = branches = template(a, "a").items
            facts = (*self._range(a, "a"), *self._range(b, "b"), self._above_worst(branches[1].payoff))
            claim = self._claim(a, b, facts, ())
            unlike = (each.payoff for each in others if not _interchangeable(claim.margin.expr, first, each))
            yield claim._replace(payoffs=(first.payoff, *unlike))
            return
        for (g, a), (h, b) in product(enumerate(preferences.shapes), repeat=2):
            if self.chained[g]:
                payoffs = template(a, "a").payoffs
                best = (
                    self._above_worst(*payoffs) if preferences.pool.states else self._above_worst(payoffs[0])
                )
                facts = (*self._range(a, "a"), *self._order(g, "a"), best)
                yield self._claim(a, b, (*facts, *self._range(b, "b"), *self._order(h, "b")), payoffs)

    def _claim(
        self, a: Shape, b: Shape, facts: tuple[Boolean, ...], payoffs: tuple[sp.Symbol, ...]
    ) -> MonotoneMargin:
        forth, back = self.preferences.both_ways(a, b)
        return MonotoneMargin(forth, facts, payoffs, tuple(doubtful(forth.expr - back.expr, a, b)))

    def _above_worst(self, *payoffs: sp.Symbol) -> Boolean:
        return sp.Or(*(AtMost(self.amounts[:2][-1], x) for x in payoffs))

    def _range(self, shape: Shape, side: str) -> Iterator[Boolean]:
        lottery = template(shape, side)
        for x in lottery.payoffs:
            yield from (AtMost(self.amounts[0], x), AtMost(x, self.amounts[-1]))
        if shape.branches > 1 and not self.preferences.pool.states:
            yield from (Less(0, p) for p in lottery.probabilities)
            yield Equal(sp.Add(*lottery.probabilities), 1)

    def _order(self, kind: int, side: str) -> Iterator[Boolean]:
        """Best first, and gains before losses. Payoffs that rise from the best down keep this order."""
        pool, shape = self.preferences.pool, self.preferences.shapes[kind]
        if pool.states:
            return
        payoffs, rows = template(shape, side).payoffs, pool.payoffs[self.preferences.members[kind]]
        for j, (better, worse) in enumerate(pairwise(payoffs)):
            yield AtMost(worse, better)
            if all(rows[:, j] != rows[:, j + 1]) and all(amount.is_Rational for amount in self.amounts):
                yield Less(worse, better)
        gains = shape.branches - shape.losses
        yield from (AtMost(0, x) if j < gains else Less(x, 0) for j, x in enumerate(payoffs))


def _interchangeable(margin: sp.Expr, a: Branch, b: Branch) -> bool:
    """Then the proof for one branch's payoff serves for the other's."""
    return bool(margin.xreplace(dict(zip((*a, *b), (*b, *a), strict=True))) == margin)


def _partition(fixed: Indices, free: Indices) -> Generator[None, None, DominanceChains]:
    """Within a chain the fixed coordinates are equal, and the free ones never fall."""
    order = np.lexsort(np.c_[fixed, free].T[::-1])
    first: Indices = np.any(np.diff(fixed[order], axis=0, prepend=-1), axis=1)  # of its group
    points, labels = np.ascontiguousarray(free[order], np.int64), np.zeros(len(order), np.int64)
    marks = np.flatnonzero(first)
    cuts = np.unique([*marks[np.searchsorted(marks, range(0, len(order), _CHUNK), "right") - 1], len(order)])
    for start, stop in pairwise(cuts):
        labels[start:stop] = start + compiled(first_fit, "(i8[:, ::1], b1[::1])")(
            points[start:stop], first[start:stop]
        )
        yield None
    rising = np.argsort(labels, kind="stable")
    return DominanceChains(
        order[rising].astype(np.int32), np.flatnonzero(np.diff(labels[rising], prepend=-1, append=-1))
    )


def first_fit(points: Indices, first: Indices) -> Indices:
    """In dictionary order, each point joins the earliest chain that it can. On a grid these are long."""
    labels, lengths, tops = np.zeros(len(points), np.int64), np.zeros(len(points), np.int64), points.copy()
    oldest = count = 0
    for i in range(len(points)):
        oldest = count if first[i] else max(oldest, count - _OPEN_CHAINS)
        chain = oldest
        while chain < count:
            fits = lengths[chain] < LONGEST
            for k in range(points.shape[1]):
                fits &= tops[chain, k] <= points[i, k]
            if fits:
                break
            chain += 1
        count = max(count, chain + 1)
        labels[i], lengths[chain] = chain, lengths[chain] + 1
        for k in range(points.shape[1]):
            tops[chain, k] = points[i, k]
    return labels
