"""The exhaustive search.

It runs in stages, each over about twice as many of the simplest lotteries as the one before, and compares
each pair once. So after any stage there is a complete and exact result for those lotteries.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from math import comb

import numpy as np

from certeq.core.limits import TIED_PAIRS
from certeq.numeric.cycles import examples as sought
from certeq.numeric.cycles import ranking
from certeq.numeric.cycles.census import Census, Lotteries, Progress
from certeq.numeric.cycles.pool import Pool
from certeq.numeric.cycles.preferences import Preferences, preferences_for
from certeq.numeric.cycles.runners import Runner
from certeq.numeric.cycles.scores import Scores
from certeq.numeric.cycles.tiles import neighbours, tally, tiles
from certeq.symbolic.theories.margins import has_value
from certeq.symbolic.theories.theory import Theory

_FIRST_STAGE = 128  # lotteries, at most
_BITS = 1 << 27  # of preferences, that one task holds for the lotteries with ties
_GAPS = 1 << 20  # that one task is sent


def search(theory: Theory, pool: Pool, examples: int = 1) -> Census:
    return [report for report in stages(theory, pool, examples) if isinstance(report, Census)][-1]


def stages(
    theory: Theory,
    pool: Pool,
    examples: int,
    length: int = 3,
    runner: Callable[[Preferences], Runner] = Runner,
) -> Iterator[Progress | Census]:
    """Progress as it is made, and a census after each stage. `length` is that of the examples."""
    if has_value(theory):
        ties, undecided = yield from ranking.ties(theory, pool)
        yield Census(len(pool), 0, ties, undecided)
    else:
        yield from Search(preferences_for(theory, pool), runner, examples, length).stages()


class Search:
    def __init__(
        self, preferences: Preferences, runner: Callable[[Preferences], Runner], wanted: int, length: int
    ) -> None:
        self.preferences, self.runner, self.wanted, self.length = (
            preferences,
            runner(preferences),
            wanted,
            length,
        )
        self.progress = Progress(0, comb(len(preferences.pool), 2))
        self.scores = Scores(np.zeros(0, np.int64), np.zeros((0, 3), np.int32))
        self.census = Census()

    def stages(self) -> Iterator[Progress | Census]:
        sizes = deque([len(self.preferences.pool)])
        while sizes[0] > _FIRST_STAGE:
            sizes.appendleft(sizes[0] // 2)
        for size in sizes:
            self.scores = yield from self._extended(size)
            self.census = yield from self._counted()
            yield self.census

    def _extended(self, size: int) -> Generator[Progress, None, Scores]:
        old = self.scores
        net, gaps, count = np.pad(old.net, (0, size - len(old))), [old.gaps], len(old.gaps)
        side = min(self.preferences.tile, max(size // 8, 1024))
        for result in self.runner.run(tally, tiles(len(old), size, side)):
            if result is not None:
                rows, columns = result.rows, result.columns
                net[rows.start : rows.stop] += result.row_scores
                net[columns.start : columns.stop] += result.column_scores
                gaps.append(result.gaps)
                TIED_PAIRS.check(count := count + len(result.gaps))
                self._advance(comb(len(rows), 2) if rows == columns else len(rows) * len(columns), 0)
            yield self.progress
        merged = np.concatenate(gaps)
        return Scores(net, merged[np.argsort(merged[:, 0].astype(np.int64) * size + merged[:, 1])])

    def _counted(self) -> Generator[Progress, None, Census]:
        preferences, scores, old = self.preferences, self.scores, self.census
        undecided = scores.undecided
        census = Census(len(scores), 0, len(scores.gaps) - undecided, undecided)
        if undecided:
            census = replace(census, acyclic=None, intransitive_ties=None, indifferences=old.indifferences)
        if scores.is_weak_order:
            return census
        cycles, intransitive = scores.triples(*(yield from self._neighbours()))
        core = scores.core() if not cycles else None
        if core is None or len(core):
            found = old.examples
            if self.length > 3:
                if len(found) < self.wanted:
                    found = yield from self._gathered(
                        sought.circuits(preferences, scores, self.length, self.wanted)
                    )
            elif cycles > old.cycles < self.wanted:
                found = yield from self._gathered(sought.triangles(preferences, scores, self.wanted))
            elif core is not None and self.wanted and not found:
                found = yield from self._gathered(sought.any_cycle(preferences, core))
            census = replace(census, cycles=cycles, acyclic=False, examples=found)
        if not undecided:
            found = old.indifferences
            if len(found) < min(intransitive, self.wanted):
                found = yield from self._gathered(sought.indifferences(preferences, scores, self.wanted))
            census = replace(census, intransitive_ties=intransitive, indifferences=found)
        return census

    def _neighbours(self) -> Generator[Progress, None, tuple[int, int]]:
        """The correction for gaps, which takes a second look at the lotteries that have one."""
        size, pairs = len(self.scores), self.scores.gaps[:, :2]
        tied = int(np.count_nonzero(self.scores.gap_counts))
        width = max(64, min(self.preferences.tile**2, _BITS) // max(tied, 1))
        tasks = [
            (pairs[first : first + _GAPS], range(left, min(left + width, size)))
            for first in range(0, len(pairs), _GAPS)
            for left in range(0, size, width)
        ]
        work = tied * size // max(len(tasks), 1)
        self._advance(0, work * len(tasks))
        beaten = bridged = 0
        for result in self.runner.run(neighbours, tasks):
            if result is not None:
                beaten, bridged = beaten + int(result[0]), bridged + int(result[1])
                self._advance(work, 0)
            yield self.progress
        return beaten, bridged

    def _gathered(
        self, found: Iterator[sought.Example | None]
    ) -> Generator[Progress, None, tuple[Lotteries, ...]]:
        examples = []
        for example in found:
            if example is not None:
                examples.append(tuple(self.preferences.pool[i] for i in example))
            yield self.progress
        return tuple(examples)

    def _advance(self, done: int, more: int) -> None:
        self.progress = Progress(self.progress.done + done, self.progress.total + more)
