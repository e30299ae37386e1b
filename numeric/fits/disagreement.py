"""The pairs of a grid on which two theories disagree most, estimated in floats.

All pairs of a coarse grid of round numbers are compared. In the best of them, each lottery is then exchanged
in turn for the best one of a finer grid.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from certeq.numeric.chains.bounds import Floats, as_float
from certeq.numeric.cycles.pool import Grid, Pool
from certeq.numeric.fits.likelihood import log_odds
from certeq.numeric.fits.power import to_tell_apart
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch, Indices
from certeq.numeric.floats.equivalents import equivalents
from certeq.numeric.solvers import solver
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_COARSE, _FINE = 2_000, 100_000  # lotteries, and far fewer for a theory with no closed formula
_FINEST = 101  # payoffs
_BLOCK = 1 << 16  # pairs
_STARTS, _ROUNDS, _RUNNERS_UP = 6, 8, 60
OnPairs = Callable[[Indices, Indices], Floats]


class Chooser(NamedTuple):
    """A theory, with the rule that turns its preferences into shares, if it has any."""

    theory: Theory
    rule: str | None
    sensitivity: float = 1
    tremble: float = 0

    def gaps(self, batch: Batch) -> OnPairs:
        """Differences of equivalents where each lottery has a value, and otherwise margins."""
        if not margins.has_value(self.theory):
            return self._margins(batch)
        signs, sizes = self._margins(batch), self._equivalents(batch)
        return lambda a, b: np.sign(signs(a, b)) * abs(sizes(a, b))

    def shares(self, batch: Batch) -> OnPairs:
        def own(a: Indices, b: Indices) -> Floats:
            share = solver(self.theory).float_shares(batch.rows(a), batch.rows(b))()
            return np.log(share) - np.log1p(-share)

        index = own if self.rule == "share" else self._margins(batch)
        if self.rule == "ce":
            index = self._equivalents(batch)
        return lambda a, b: expit(
            log_odds(str(self.rule), self.sensitivity * index(a, b), self.tremble or None)
        )

    def shares_of(self, ring: Sequence[Finite]) -> list[float]:
        """Of each lottery against the next, and of the last against the first."""
        rows = np.arange(len(ring))
        with np.errstate(all="ignore"):
            return self.shares(Batch.rounded(ring))(rows, np.roll(rows, -1)).tolist()

    def _equivalents(self, batch: Batch) -> OnPairs:
        return _differences(equivalents(self.theory, solver(self.theory).float_margins, batch)()[0])

    def _margins(self, batch: Batch) -> OnPairs:
        if margins.has_value(self.theory):
            return _differences(floats.values(self.theory, batch)())
        return lambda a, b: solver(self.theory).float_margins(batch.rows(a), batch.rows(b), rough=True)()


def candidates(choosers: Sequence[Chooser], grid: Grid) -> Iterator[list[tuple[Finite, Finite]] | None]:
    """None now and then, and last the pairs that seem to divide the theories, best first."""
    slower = 1 if all(each.theory.closed for each in choosers) else 12
    coarse = _round_part(grid, _COARSE // slower)
    batch = as_batch(coarse, grid.branches)
    score = _scoring(choosers, batch, batch)
    tops: list[tuple[float, int, int]] = []  # for each lottery, minus its best score, and that pair
    for rows in np.array_split(
        np.arange(len(coarse)), min(len(coarse), 1 + len(coarse) ** 2 * slower // _BLOCK)
    ):
        scores = score(np.repeat(rows, len(coarse)), np.tile(np.arange(len(coarse)), len(rows)))
        scores = scores.reshape(len(rows), -1)
        tops += zip(-scores.max(axis=1), rows, scores.argmax(axis=1), strict=True)
        yield None
    fine = _round_part(grid, _FINE // slower**2)
    both = Batch(*map(np.vstack, zip(batch, as_batch(fine, grid.branches), strict=True)))
    score, everyone, found = _scoring(choosers, both, batch), np.arange(len(both.x)), []
    for _, a, b in sorted(tops)[:_STARTS]:
        pair, best = [a, b], -np.inf
        for turn in range(2 * _ROUNDS):
            other = np.full(len(everyone), pair[1 - turn % 2])
            scores = score(other, everyone) if turn % 2 else score(everyone, other)
            if turn > 1 and scores.max() <= best:
                break
            pair[turn % 2], best = _first_best(scores), scores.max()
            yield None
        found.append((-round(best, 12), pair[0], pair[1]))
    found += [(round(loss, 12), a, b) for loss, a, b in sorted(tops)[:_RUNNERS_UP]]

    def lottery(i: int) -> Finite:
        return coarse[i] if i < len(coarse) else fine[i - len(coarse)]

    pairs = [(a, b) for loss, a, b in sorted(set(found)) if loss < 0]
    if pairs and all(each.rule for each in choosers):  # the exact test has the last word
        shares = np.transpose([each.shares(both)(*np.transpose(pairs)) for each in choosers])
        sizes = [to_tell_apart(*each) or np.inf for each in shares]
        pairs = [pairs[i] for i in np.argsort(sizes, kind="stable")]
    yield [(lottery(a), lottery(b)) for a, b in pairs]


def as_batch(pool: Pool, width: int = 0) -> Batch:
    numbers = np.array([as_float(number) for number in pool.numbers])
    more = [(0, 0), (0, max(width - pool.payoffs.shape[1], 0))]
    return Batch(np.pad(numbers[pool.payoffs], more, "edge"), np.pad(numbers[pool.chances], more))


def _first_best(scores: Floats) -> int:
    """Among equals, the simplest."""
    return int((scores >= scores.max() - 1e-12 * abs(scores.max())).argmax())


def _scoring(choosers: Sequence[Chooser], batch: Batch, sample: Batch) -> OnPairs:
    """Positive where the first theory prefers a and the second b. Shares count as a test would see them."""
    gaps, units = [each.gaps(batch) for each in choosers], [1.0, 1.0]
    if not all(margins.has_value(each.theory) for each in choosers):  # a margin is no amount of money
        pairs = np.random.default_rng(0).integers(len(sample.x), size=(2, 300))
        units = [float(np.nanmean(abs(gap(*pairs)))) or 1.0 for gap in gaps]
    shares = [each.shares(batch) for each in choosers] if all(each.rule for each in choosers) else []

    def score(a: Indices, b: Indices) -> Floats:
        found = np.minimum(gaps[0](a, b) / units[0], -gaps[1](a, b) / units[1])
        if shares and (apart := found > 0).any():
            first, second = (np.arcsin(np.sqrt(share(a[apart], b[apart]))) for share in shares)
            found[apart] = abs(first - second) + 1e-9 * np.tanh(found[apart]) + 1e-11
        return np.nan_to_num(found, nan=-np.inf)

    return score


def _differences(numbers: Floats) -> OnPairs:
    def difference(a: Indices, b: Indices) -> Floats:
        found = numbers[a] - numbers[b]
        return found * (abs(found) > 1e-13 * abs(numbers[a]))

    return difference


def _round_part(grid: Grid, most: int) -> Pool:
    """About so many of the grid's lotteries."""
    steps = next((d for d in (20, 10) if len(grid) > most and grid.steps % d == 0), grid.steps)
    for places in _ever_fewer(np.array([*map(as_float, grid.payoffs)])):
        part = Grid(tuple(grid.payoffs[i] for i in places), steps, grid.branches)
        if (len(part) <= most and len(places) <= _FINEST) or len(places) <= 2 * grid.branches + 1:
            break
    pool = part.pool()
    return pool if len(pool) <= 2 * most else Pool.of(pool[i] for i in range(0, len(pool), len(pool) // most))


def _ever_fewer(amounts: Floats) -> Iterator[list[int]]:
    """The places of the ends and of the multiples of 1, 2, 5, 10, …; once those give out, every other one."""
    yield (places := list(range(len(amounts))))
    for unit in (digit * 10.0**power for power in range(-6, 16) for digit in (1, 2, 5)):
        multiples = np.flatnonzero(abs(amounts / unit - np.round(amounts / unit)) < 1e-6).tolist()
        if len(multiples) < len(places) / 4:
            break
        yield (places := sorted({0, *multiples, len(amounts) - 1}))
    while True:
        yield (places := sorted({*places[::2], len(amounts) - 1}))
