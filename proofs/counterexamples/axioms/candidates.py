"""Cases that might break an axiom, drawn at random from a grid of lotteries.

Most axioms fail only near indifference, so one payoff of B is moved until B is just worse than A. The
two orders are probed by their elementary steps: some probability moves down, or spreads about its mean.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats.batches import Batch
from certeq.proofs.counterexamples.axioms.estimates import against
from certeq.proofs.trusted.axioms import COALESCING, DOMINANCE, ORDERS, TRANSITIVITY, Axiom
from certeq.symbolic.theories.theory import Theory

_TIE = 1e-12
_PARAMETERS = {
    "t": [1 / 2, 1 / 2, 1 / 4, 3 / 4, 1 / 5, 1 / 10, 9 / 10, 1 / 100],
    "k": [2, 2, 3, 10, 1000, 1 / 2, 1 / 10, 1.1],
    "c": [1, 1, 1, 1, 10, 1000, 1 / 10],  # times a gap between the grid's payoffs
}


@dataclass(frozen=True)
class CandidateGrid:
    payoffs: tuple[float, ...]  # rising
    branches: int
    steps: int  # probabilities are multiples of 1/steps
    fineness: int = 1  # a payoff that is moved may take this many places from one of the grid's to the next
    whole: bool = False  # every lottery of up to two branches meets every other


class Sampler:
    def __init__(self, theory: Theory, grid: CandidateGrid, size: int, seed: int) -> None:
        self.theory, self.grid, self.size = theory, grid, size
        self.random = np.random.default_rng(seed)
        self.rows = np.arange(size)
        self.last = (len(grid.payoffs) - 1) * grid.fineness  # of the places

    def cases(self, axiom: Axiom) -> list[Any]:
        """Batches for the axiom's lotteries, and then an array for its parameter."""
        if self.grid.whole:
            return self.cycles()
        a = self.lotteries()
        if axiom in ORDERS:
            first = self.moved(a, up=True, chance=1 / 2)
            return [first, self.moved(a, up=False) if axiom is DOMINANCE else self.spread(a)]
        b = self.just_below(a, above=axiom is not TRANSITIVITY)
        if axiom is TRANSITIVITY:
            return [a, b, self.just_below(b, above=False)]
        if axiom is COALESCING:
            place, part = self.part(a)
            return [a, b, _shifted(a, place, [(a.x[place], part)], merge=False)]
        values = self.random.choice(_PARAMETERS[axiom.parameter], self.size)
        if axiom.parameter == "c":
            values *= abs(np.subtract(*self.random.choice(self.grid.payoffs, (2, self.size))))
        return [a, b, *(self.lotteries() for _ in axiom.letters[2:]), values]

    def cycles(self) -> list[Batch]:
        """Those of the whole grid, low payoffs first. Simple ones can be too rare to be drawn."""
        payoffs, chances = self.grid.payoffs, np.arange(1, self.grid.steps) / self.grid.steps
        gambles = [(high, low, p, 1 - p) for low, high in combinations(payoffs, 2) for p in chances]
        table = np.array(sorted([(x, x, 1, 0) for x in payoffs] + gambles))

        def taken(rows: Any) -> Batch:
            return Batch(table[rows, :2], table[rows, 2:])

        beats = np.zeros((len(table),) * 2, dtype=np.float32)
        for i, j in np.array_split(np.array(np.triu_indices(len(table), 1)), 40, axis=1):
            margins = against(self.theory, taken(i))(taken(j))
            beats[i, j], beats[j, i] = margins > _TIE, margins < -_TIE
        a, c = np.nonzero(np.tril((beats @ beats) * beats.T))
        a, c = a[: self.size], c[: self.size]
        return [taken(rows) for rows in (a, (beats[a] * beats.T[c]).argmax(axis=1), c)]

    def lotteries(self) -> Batch:
        shape, steps = (self.size, self.grid.branches), self.grid.steps
        cuts = self.random.integers(1, steps, shape)
        if steps > 100:  # as many rare branches as common ones
            rare = 10 ** self.random.integers(0, np.log10(steps), shape)
            cuts = np.choose(cuts % 3, [rare, steps - rare, steps // 10 * (1 + cuts % 9)])
        counts = self.random.integers(1, shape[1] + 1, (2, self.size, 1)).max(axis=0)
        cuts = np.sort(np.where(np.arange(1, shape[1] + 1) < counts, cuts, steps))
        return Batch.of(self.random.choice(self.grid.payoffs, shape), np.diff(cuts, prepend=0) / steps)

    def payoff(self, places: Any) -> Floats:
        return np.interp(places / self.grid.fineness, range(len(self.grid.payoffs)), self.grid.payoffs)

    def branch(self, batch: Batch) -> tuple[Any, Any]:
        return self.rows, self.random.integers(batch.branches)

    def part(self, batch: Batch) -> tuple[Any, Floats]:
        """A branch of each lottery, and some of its probability."""
        place = self.branch(batch)
        steps = np.rint(batch.p[place] * self.grid.steps).astype(int)
        return place, np.where(
            steps > 1, self.random.integers(1, np.maximum(steps, 2)), 1 / 2
        ) / self.grid.steps

    def just_below(self, rival: Batch, *, above: bool) -> Batch:
        """Lotteries next to indifference with the rival, by bisection: below it, or also `above`."""
        start, margin = self.lotteries(), against(self.theory, rival)
        place = self.branch(start)

        def at(places: Any) -> Batch:
            x = start.x.copy()
            x[place] = self.payoff(places)
            return Batch.of(x, start.p)

        def worse(places: Any) -> Any:
            return margin(at(places)) > 0

        own = np.rint(np.interp(start.x[place], self.grid.payoffs, range(len(self.grid.payoffs))))
        own = own.astype(int) * self.grid.fineness
        below = worse(own)
        # The better end is mostly the top. Should it not be, the bisection ends harmlessly at an end.
        low, high = np.where(below, own, 0), np.where(below, self.last, own)
        for _ in range(self.last.bit_length()):
            middle = (low + high) // 2
            below = worse(middle)
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        kind = self.random.integers(8, size=self.size)
        return at(np.where(kind == 0, own, np.where(above & (kind > 4), high, low)))

    def near(self, x: Floats, *, up: bool) -> Floats:
        """A payoff beyond each of these: a step away, or anywhere, or this one where the grid ends."""
        place = np.interp(x, self.grid.payoffs, range(len(self.grid.payoffs))) * self.grid.fineness
        step = self.payoff(np.rint(place) + (1 if up else -1))
        far = (np.maximum if up else np.minimum)(x, self.random.choice(self.grid.payoffs, self.size))
        return np.where((self.random.random(self.size) < 1 / 2) | (far == x), step, far)

    def moved(self, batch: Batch, *, up: bool, chance: float = 1) -> Batch:
        """A branch, or part of it, pays more or less."""
        place, part = self.part(batch)
        part = np.where(self.random.random(self.size) < 1 / 3, batch.p[place], part)
        part *= self.random.random(self.size) < chance
        return _shifted(batch, place, [(self.near(batch.x[place], up=up), part)])

    def spread(self, batch: Batch) -> Batch:
        """A branch, or part of it, becomes two with the same mean."""
        place, part = self.part(batch)
        part = np.where(self.random.random(self.size) < 2 / 3, batch.p[place], part)
        x = batch.x[place]
        low, high = self.near(x, up=False), self.near(x, up=True)
        high = np.where((self.rows % 2) & (2 * x - low <= self.grid.payoffs[-1]), 2 * x - low, high)
        upper = part * (x - low) / np.where(high > low, high - low, 1)
        return _shifted(batch, place, [(high, upper), (low, part - upper)])


def _shifted(batch: Batch, place: Any, branches: list[tuple[Floats, Floats]], *, merge: bool = True) -> Batch:
    """With new branches, whose probability is taken from the branch at that place."""
    p = batch.p.copy()
    p[place] -= sum(chance for _, chance in branches)
    x, chances = zip(*branches, strict=True)
    return Batch.of(np.column_stack([batch.x, *x]), np.column_stack([p, *chances]), merge=merge)
