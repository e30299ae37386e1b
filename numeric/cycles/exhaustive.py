"""The exhaustive search.

It runs in stages, each over about twice as many of the simplest lotteries as the one before. So after any
stage there is a complete and exact result for those lotteries. A stage either compares its newcomers with
all the others, or walks staircases between chains.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from math import comb
from typing import Any, TypeVar

import numpy as np

from certeq.core.limits import TIED_PAIRS
from certeq.numeric.cycles import examples as sought
from certeq.numeric.cycles import ranking, staircases
from certeq.numeric.cycles.census import Census, Lotteries, Method, Progress
from certeq.numeric.cycles.dominance import DominanceChains
from certeq.numeric.cycles.pool import Pool
from certeq.numeric.cycles.preferences import Preferences, preferences_for
from certeq.numeric.cycles.runners import Runner, Task
from certeq.numeric.cycles.scores import Scores
from certeq.numeric.cycles.shortcut import Prover, Shortcut
from certeq.numeric.cycles.tiles import neighbours, tally, tiles
from certeq.symbolic.theories.margins import has_value, sees_states
from certeq.symbolic.theories.theory import Theory

T = TypeVar("T")
_FIRST_STAGE = 128  # lotteries, at most
_BITS = 1 << 27  # of preferences, that one task holds for the lotteries with ties
_GAPS = 1 << 20  # that one task is sent
_NO_SCORES = Scores(np.zeros(0, np.int64), np.zeros((0, 3), np.int32))


def search(theory: Theory, pool: Pool, examples: int = 1) -> Census:
    return [report for report in stages(theory, pool, examples) if isinstance(report, Census)][-1]


def stages(
    theory: Theory,
    pool: Pool,
    examples: int,
    length: int = 3,
    runner: Callable[[Preferences], Runner] = Runner,
    prove: Prover | None = None,
) -> Iterator[Progress | Census]:
    """Progress as it is made, and a census after each stage. `length` is that of the examples."""
    pool = pool if sees_states(theory) else pool.laws()
    if has_value(theory):
        ties, undecided = yield from ranking.ties(theory, pool)
        yield Census(len(pool), 0, ties, undecided, method=Method("sorting", "the theory has a value"))
    else:
        yield from ExhaustiveSearch(preferences_for(theory, pool), runner, examples, length, prove).stages()


class ExhaustiveSearch:
    def __init__(
        self,
        preferences: Preferences,
        runner: Callable[[Preferences], Runner],
        wanted: int,
        length: int,
        prove: Prover | None = None,
    ) -> None:
        self.preferences, self.runner = preferences, runner(preferences)
        self.wanted, self.length = wanted, length
        self.shortcut = Shortcut(preferences, prove)
        self.chains: DominanceChains | None = None  # of this stage, if it walks staircases
        self.progress = Progress(0, comb(len(preferences.pool), 2))
        self.scores, self.census = _NO_SCORES, Census()

    def stages(self) -> Iterator[Progress | Census]:
        sizes = deque([len(self.preferences.pool)])
        while sizes[0] > _FIRST_STAGE:
            sizes.appendleft(sizes[0] // 2)
        while sizes:
            size = sizes.popleft()
            # Staircases start afresh at each stage. Once the examples are found, every other stage will do.
            if len(sizes) % 2 and self.chains and len(self.census.examples) >= self.wanted:
                continue
            self.scores = yield from self._extended(size)
            self.census = yield from self._counted()
            yield self.census

    def _extended(self, size: int) -> Generator[Progress, None, Scores]:
        old, before = self.scores, self.progress
        self.chains = yield from self._waiting(self.shortcut.chains(size))
        if self.chains:
            parts = staircases.tiles(self.chains, self.preferences.kinds)
            scores = yield from self._tallied(staircases.tally, parts, _NO_SCORES, size)
            if not scores.undecided:
                return scores
            self.shortcut.obstacle, self.progress = "some pairs are undecided, and break the chains", before
            return (yield from self._extended(size))
        side = min(self.preferences.tile, max(size // 8, 1024))
        return (yield from self._tallied(tally, tiles(len(old), size, side), old, size))

    def _tallied(
        self, task: Task, parts: Iterable[tuple[Any, ...]], old: Scores, size: int
    ) -> Generator[Progress, None, Scores]:
        """The old scores, with those of these tiles added."""
        net, gaps, count = np.pad(old.net, (0, size - len(old))), [old.gaps], len(old.gaps)
        start, compared = self.progress.done, 0
        new, due = (comb(size, 2) - comb(len(each), 2) for each in (self.scores, old))
        for result in self.runner.run(task, parts):
            if result is not None:
                net[result.rows] += result.row_scores
                net[result.columns] += result.column_scores
                gaps.append(result.gaps)
                TIED_PAIRS.check(count := count + len(result.gaps))
                compared += result.pairs
                self.progress = Progress(start + new * compared // max(due, 1), self.progress.total)
            yield self.progress
        merged = np.concatenate(gaps)
        return Scores(net, merged[np.argsort(merged[:, 0].astype(np.int64) * size + merged[:, 1])])

    def _waiting(self, work: Generator[None, None, T]) -> Generator[Progress, None, T]:
        while True:
            try:
                next(work)
            except StopIteration as end:
                return end.value
            yield self.progress

    def _counted(self) -> Generator[Progress, None, Census]:
        preferences, scores, old = self.preferences, self.scores, self.census
        undecided = scores.undecided
        census = Census(len(scores), 0, len(scores.gaps) - undecided, undecided, method=self.shortcut.method)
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
        task: Task
        tasks: list[Any]
        if self.chains:
            task, tasks = (
                staircases.neighbours,
                staircases.neighbourhoods(self.chains, self.preferences.kinds, pairs),
            )
        else:
            width = max(64, min(self.preferences.tile**2, _BITS) // max(tied, 1))
            others = [range(left, min(left + width, size)) for left in range(0, size, width)]
            firsts = range(0, len(pairs), _GAPS)
            task, tasks = (
                neighbours,
                [(pairs[first : first + _GAPS], some) for first in firsts for some in others],
            )
        work = tied * size // max(len(tasks), 1)
        self._advance(0, work * len(tasks))
        beaten = bridged = 0
        for result in self.runner.run(task, tasks):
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
                examples.append(tuple(self.preferences.pool.shown(i) for i in example))
            yield self.progress
        return tuple(examples)

    def _advance(self, done: int, more: int) -> None:
        self.progress = Progress(self.progress.done + done, self.progress.total + more)
