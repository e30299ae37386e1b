"""Examples, simplest first: by the most elaborate of their lotteries, then by the next, and so on.

Each function yields None now and then, as a sign of life.
"""

from collections.abc import Iterator
from heapq import nsmallest

import numpy as np

from certeq.numeric.cycles.pool import Indices
from certeq.numeric.cycles.preferences import Preferences
from certeq.numeric.cycles.scores import Scores

Example = tuple[int, ...]  # places in the pool, each lottery preferred to the next and the last to the first
_ROWS = 32
_DENSE = 2_000  # lotteries of a block, among which a cycle of a given length is sought
_STEPS = 200_000  # of that search, in each block


def simplicity(example: Example) -> list[int]:
    return sorted(example, reverse=True)


def triangles(preferences: Preferences, scores: Scores, wanted: int) -> Iterator[Example | None]:
    found: list[Example] = []
    for block in sorted(scores.blocks(), key=lambda block: block[2]):
        if len(found) == wanted:
            block = block[block <= max(found[-1])]
        for example in _triangles(preferences, block, wanted):
            found = found if example is None else nsmallest(wanted, [*found, example], simplicity)
            yield None
    yield from map(_rotated, found)


def _triangles(preferences: Preferences, block: Indices, wanted: int) -> Iterator[Example | None]:
    """Lotteries join in turn. The wins of those that a newcomer beats show how many cycles it closes."""
    wins, gaps = np.zeros(len(block), np.intp), np.zeros((0, 2), np.intp)
    for top in range(0, len(block), _ROWS):
        yield None
        for new, row in enumerate(preferences.signs(block[top : top + _ROWS], block[: top + _ROWS]), top):
            beats = row[:new] == 1
            below, above, level = map(np.flatnonzero, (beats, row[:new] == -1, row[:new] & 1 == 0))
            within = len(below) * (len(below) - 1) // 2 - np.count_nonzero(beats[gaps].all(1))
            if (closed := wins[below].sum() - within) and len(level):
                closed -= np.count_nonzero(preferences.signs(block[level], block[below]) == -1)
            found: list[Example] = []
            for some in (
                np.array_split(below[np.argsort(-wins[below])], len(below) // _ROWS + 1) if closed else ()
            ):
                i, j = np.nonzero(preferences.signs(block[some], block[above]) == 1)
                pairs = block[np.column_stack((some[i], above[j]))]
                simplest = pairs[np.lexsort(np.sort(pairs, axis=1).T)[:wanted]].tolist()
                found += [(int(block[new]), *pair) for pair in simplest]
                yield None
                if not (closed := closed - len(pairs)):
                    break
            yield from nsmallest(wanted, found, simplicity)
            if (wanted := wanted - len(found)) <= 0:
                return
            wins[above] += 1
            wins[new] = len(below)
            gaps = np.r_[gaps, np.column_stack((level, np.full(len(level), new)))] if len(level) else gaps


def any_cycle(preferences: Preferences, core: Indices) -> Iterator[Example | None]:
    """One with no chord. Each lottery of the core is beaten by another, so a walk to such ones must close."""
    path = [int(core[0])]
    while True:
        yield None
        superiors = core[preferences.signs(np.array(path[-1:]), core)[0] == -1]
        if seen := [i for i, lottery in enumerate(path) if lottery in superiors]:
            break
        path.append(int(superiors[0]))
    cycle = np.array(path[seen[-1] :][::-1])
    while len(
        chords := np.argwhere(
            (preferences.signs(cycle, cycle) == 1) & ~np.roll(np.eye(len(cycle), dtype=bool), 1, 1)
        )
    ):
        start, end = chords[0]
        cycle = np.roll(cycle, -end)[: (start - end) % len(cycle) + 1]
    yield _rotated(tuple(cycle.tolist()))


def indifferences(preferences: Preferences, scores: Scores, wanted: int) -> Iterator[Example | None]:
    """Triples A, B, C with A ~ B ~ C and A preferred to C. There must be no undecided pair."""
    for new in np.unique(scores.gaps[:, 0]).tolist():
        yield None
        tied = (partners := scores.partners(new))[partners < new]
        found = []
        for middle in tied.tolist():
            others = (partners := scores.partners(middle))[partners < new]
            found += [(new, middle, end) for end in np.setdiff1d(others, tied)[:wanted].tolist()]
            found += [
                (middle, new, end) for end in np.setdiff1d(tied[tied < middle], others)[:wanted].tolist()
            ]
        for a, b, c in nsmallest(wanted, found, simplicity):
            yield (a, b, c) if preferences.signs(np.array([a]), np.array([c])).item() == 1 else (c, b, a)
        if (wanted := wanted - len(found)) <= 0:
            return


def circuits(preferences: Preferences, scores: Scores, length: int, wanted: int) -> Iterator[Example | None]:
    """Cycles of a given length, by a depth-first search within a budget. It may miss some."""
    from scipy.sparse.csgraph import connected_components

    found: list[Example] = []
    for block in scores.blocks():
        if len(block) < length:
            continue
        yield None
        block = block[:_DENSE]
        beats = preferences.signs(block, block) == 1
        labels = connected_components(beats, connection="strong")[1]
        beats &= labels[:, None] == labels
        for path in _closed_paths(beats, length, wanted):
            found += [] if path is None else [tuple(block[path].tolist())]
            yield None
    yield from map(_rotated, nsmallest(wanted, found, simplicity))


def _closed_paths(beats: Indices, length: int, wanted: int) -> Iterator[list[int] | None]:
    steps = _STEPS
    for new in range(length - 1, len(beats)):
        yield None
        within = beats[:new, :new]
        homing = [beats[:new, new]]  # homing[k]: those with a walk of k + 1 steps to the newcomer
        while len(homing) < length - 1:
            homing.append(np.asarray(within[:, homing[-1]].any(1)))
        paths = [[new]]
        while paths and (steps := steps - 1) > 0:
            if len(path := paths.pop()) < length:
                onward = np.flatnonzero(beats[path[-1], :new] & homing[length - 1 - len(path)]).tolist()
                paths += [[*path, lottery] for lottery in reversed(onward) if lottery not in path]
                continue
            yield path
            if not (wanted := wanted - 1):
                return


def _rotated(cycle: Example) -> Example:
    """Starting from its simplest lottery."""
    start = cycle.index(min(cycle))
    return cycle[start:] + cycle[:start]
