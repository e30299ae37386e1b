"""The work of a search, cut into tiles that do not depend on each other."""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np

from certeq.numeric.cycles.pool import Indices
from certeq.numeric.cycles.preferences import Preferences

_SLAB = 1 << 21  # pairs whose signs are held at once


class Tally(NamedTuple):
    pairs: int
    rows: Indices
    columns: Indices
    row_scores: Indices  # wins less losses
    column_scores: Indices
    gaps: Indices  # the pairs with no preference: a row, a column, and 0 for a tie or else OPEN


def tiles(start: int, stop: int, side: int) -> Iterator[tuple[range, range]]:
    """These cover each pair whose later lottery is in [start, stop) once. A diagonal tile is a triangle."""
    for top in range(start, stop, side):
        rows = range(top, min(top + side, stop))
        yield from ((rows, range(left, min(left + side, top))) for left in range(0, top, side))
        yield rows, rows


def tally(preferences: Preferences, rows: range, columns: range) -> Tally:
    down, across = (_by_kind(preferences, each) for each in (rows, columns))
    row_scores, column_scores, gaps = np.zeros(len(rows), np.int32), np.zeros(len(columns), np.int32), []
    height = max(1, min(_SLAB // len(columns), preferences.tile // 8))
    for top in range(0, len(rows), height):
        some = down[top : top + height]
        others = across[: top + height] if rows == columns else across
        signs = preferences.signs(some, others)
        if rows == columns:
            signs[:, top:][np.triu_indices(len(some))] = 0
        uneven = np.flatnonzero(np.bitwise_and.reduce(signs, axis=1) & 1 == 0)  # most rows have no gap
        i, j = np.divmod(np.flatnonzero(signs[uneven] & 1 == 0), len(others))
        i = uneven[i]
        if rows == columns:
            i, j = i[j < top + i], j[j < top + i]
        gaps.append(
            np.column_stack((np.maximum(some[i], others[j]), np.minimum(some[i], others[j]), signs[i, j]))
        )
        signs[i, j] = 0
        row_scores[some - rows.start] += signs.sum(1, np.int16)
        column_scores[others - columns.start] -= signs.sum(0, np.int16)
    pairs = comb(len(rows), 2) if rows == columns else len(rows) * len(columns)
    return Tally(
        pairs,
        np.array(rows),
        np.array(columns),
        row_scores,
        column_scores,
        np.concatenate(gaps, dtype=np.int32),
    )


def neighbours(preferences: Preferences, pairs: Indices, others: range) -> Indices:
    """Over the pairs: how many of the others beat both, and how many lose to one and beat the other."""
    members, places = np.unique(pairs, return_inverse=True)
    order, across = np.argsort(preferences.kinds[members], kind="stable"), _by_kind(preferences, others)
    wins, losses = np.zeros((2, len(members), -(-len(others) // 64) * 8), np.uint8)
    height = max(1, min(_SLAB // len(others), preferences.tile))
    for top in range(0, len(members), height):
        signs = preferences.signs(members[seats := order[top : top + height]], across)
        for bits, sign in ((wins, 1), (losses, -1)):
            bits[seats, : -(-len(others) // 8)] = np.packbits(signs == sign, axis=1)
    wins, losses, counts = wins.view(np.uint64), losses.view(np.uint64), np.zeros(2, np.int64)
    for a, b in (
        part.T for part in np.array_split(places.reshape(-1, 2), len(pairs) * len(others) // _SLAB + 1)
    ):
        above_a, above_b = losses[a], losses[b]
        for k, common in enumerate((above_a & above_b, wins[a] & above_b | above_a & wins[b])):
            counts[k] += int(np.bitwise_count(common).sum())
    return counts


def _by_kind(preferences: Preferences, lotteries: range) -> Indices:
    return lotteries.start + np.argsort(preferences.kinds[lotteries.start : lotteries.stop], kind="stable")
