"""The work of a search along chains, where the margin is proved monotone.

A lottery then beats a first stretch of any chain, ties with the next, and loses to the rest. For the members
of another chain these stretches form a staircase, and only the pairs along it are compared.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from certeq.core.limits import TIED_PAIRS
from certeq.numeric.compilation import compiled
from certeq.numeric.cycles.dominance import DominanceChains
from certeq.numeric.cycles.pool import Indices
from certeq.numeric.cycles.preferences import FormulaPreferences
from certeq.numeric.cycles.tiles import Tally

_SIDE, _CHAINS = 1 << 16, 256  # lotteries and chains along a tile, at most
_CELLS = 1 << 24  # lotteries with ties, times chains, that one task holds


class Staircase(NamedTuple):
    wins: Indices  # [c, i]: how many of chain c lose to row i
    gaps: Indices  # the pairs with no preference, a lottery and itself among them: row, chain, column, sign


def tiles(chains: DominanceChains, kinds: Indices) -> Iterator[tuple[DominanceChains, DominanceChains]]:
    side = min(max(len(chains.members) // 6, 1 << 13), _SIDE)
    return combinations_with_replacement(list(chains.parts(kinds, side, _CHAINS)), 2)


def tally(preferences: FormulaPreferences, rows: DominanceChains, columns: DominanceChains) -> Tally:
    down, across = rows.members, columns.members
    wins, (i, _, j, signs) = _staircase(preferences, rows, columns)
    won, lost = compiled(totals, "(i2[:, ::1], i8[::1])")(wins, columns.starts)
    row_scores = 2 * won + np.bincount(i, minlength=len(down)) - len(across)
    column_scores = len(down) - 2 * lost - np.bincount(j, minlength=len(across))
    gaps = np.column_stack((np.maximum(down[i], across[j]), np.minimum(down[i], across[j]), signs))
    if down[0] != across[0]:
        return Tally(len(down) * len(across), down, across, row_scores, column_scores, gaps)
    pairs = len(down) * (len(down) - 1) // 2  # each was seen from both sides
    return Tally(pairs, down, across[:0], row_scores, column_scores[:0], gaps[down[i] > across[j]])


def neighbourhoods(
    chains: DominanceChains, kinds: Indices, pairs: Indices
) -> list[tuple[list[DominanceChains], Indices, DominanceChains]]:
    """The arguments of `neighbours`, for these tied pairs."""
    if not len(pairs):
        return []
    tied = chains.among(np.bincount(pairs.ravel(), minlength=len(kinds)) > 0)
    places = np.zeros(len(kinds), np.int32)
    places[tied.members] = np.arange(len(tied.members))
    rows, ends = list(tied.parts(kinds, len(kinds), len(kinds))), places[pairs]
    ends = ends[np.argsort(ends[:, 0])]  # so that memory is read in order
    width = min(max(_CELLS // len(tied.members), 16), 4 * _CHAINS)
    return [(rows, ends, others) for others in chains.parts(kinds, 2 * _SIDE, width)]


def neighbours(
    preferences: FormulaPreferences, tied: Sequence[DominanceChains], pairs: Indices, others: DominanceChains
) -> Indices:
    """Over the pairs: how many of the others beat both, and how many lose to one and beat the other."""
    below, not_above = [], []
    for rows in tied:
        wins, (i, c, _, _) = _staircase(preferences, rows, others)
        below.append(np.ascontiguousarray(wins.T))
        not_above.append(below[-1].copy())
        np.add.at(not_above[-1], (i, c), np.int16(1))
    count = compiled(overlaps, "(i2[:, ::1], i2[:, ::1], i4[:, ::1])")
    covered, bridged = count(np.concatenate(below), np.concatenate(not_above), pairs)
    return np.array([len(pairs) * len(others.members) - covered, bridged])


def _staircase(preferences: FormulaPreferences, rows: DominanceChains, columns: DominanceChains) -> Staircase:
    """Floats find the wins that are certain. From there, each row goes on exactly to its first loss."""
    down, across, starts = rows.members, columns.members, columns.starts
    g, h = int(preferences.kinds[down[0]]), int(preferences.kinds[across[0]])
    if not preferences.is_large(g, h):
        signs = preferences.signs(down, across)
        i, j = np.nonzero(signs & 1 == 0)
        wins = np.add.reduceat(signs.T == 1, starts[:-1], dtype=np.int16)
        gaps = np.array([i, np.searchsorted(starts, j, "right") - 1, j, signs[i, j]], np.int32)
        return Staircase(np.ascontiguousarray(wins), gaps)
    seats = preferences.seats
    wins, unsure = preferences.kernel(g, h).wins(seats[down], rows.starts, seats[across], starts)
    c, i = np.divmod(np.flatnonzero(unsure), len(down))
    j, found, count = starts[c] + wins[c, i], [np.zeros((4, 0), np.int32)], 0
    while len(i):
        signs = preferences.paired(g, h, down[i], across[j])
        wins[c, i] += signs == 1
        found.append(np.array([i, c, j, signs], np.int32)[:, signs & 1 == 0])
        count += found[-1].shape[1]
        TIED_PAIRS.check((count - len(down)) // 2)
        onward = (signs != -1) & (j + 1 < starts[c + 1])
        c, i, j = c[onward], i[onward], j[onward] + 1
    return Staircase(wins, np.concatenate(found, axis=1))


def totals(wins: Indices, starts: Indices) -> tuple[Indices, Indices]:
    """Each row's wins, and each column's losses."""
    won, lost = np.zeros(wins.shape[1], np.int64), np.zeros(starts[-1], np.int64)
    for c in range(len(wins)):
        steps = np.zeros((starts[c + 1] - starts[c] + 1, 4), np.int32)  # in four, so that no sum waits
        for i in range(wins.shape[1]):
            won[i] += wins[c, i]
        for i in range(wins.shape[1]):
            steps[np.uint16(wins[c, i]), i & 3] += 1
        beating = wins.shape[1]
        for j in range(len(steps) - 1):
            beating -= steps[j, 0] + steps[j, 1] + steps[j, 2] + steps[j, 3]
            lost[starts[c] + j] = beating
    return won, lost


def overlaps(below: Indices, not_above: Indices, pairs: Indices) -> tuple[int, int]:
    """Of each chain, those that do not beat both of a pair, and those that lie between the two."""
    covered = bridged = 0
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        low_a, low_b, high_a, high_b = below[a], below[b], not_above[a], not_above[b]
        either = between = np.int32(0)
        for c in range(below.shape[1]):
            higher = max(high_a[c], high_b[c])
            gap = np.int16(max(low_a[c], low_b[c]) - min(high_a[c], high_b[c]))
            either, between = np.int32(either + higher), np.int32(between + max(gap, np.int16(0)))
        covered, bridged = covered + int(either), bridged + int(between)
    return covered, bridged
