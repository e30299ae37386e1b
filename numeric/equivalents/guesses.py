"""Where the margins of a sure amount seem to change sign, for many lotteries at once. Nothing is certified.

Each search gives a guess for each row that has one. If rounding gives several places, any may be taken.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Margins = Callable[[Rows, Floats], Floats]  # for each lottery and sure amount; NaN if undefined

# Where to look, from 0 at the worst payoff to 1 at the best.
_WITHIN = np.linspace(0, 1, 9)
_BEYOND = np.array([1e-9, 1 / 4, 1, 4, 32, 1e3, 1e6])
_WIDELY = np.concatenate([-_BEYOND, np.linspace(0, 1, 17), 1 + _BEYOND])
_HALVINGS, _MOST_SECANTS = 50, 40


class _Brackets(NamedTuple):
    rows: Rows
    ends: Floats  # two for each row
    margins: Floats  # at those ends


def by_secants(margins: Margins, rows: Rows, payoffs: Floats) -> dict[int, float]:
    """By false position, with Anderson and Björck's (1973) damping of an end that stays."""
    rows, (a, b), (at_a, at_b) = _brackets(margins, rows, payoffs)
    guesses: dict[int, float] = {}
    with np.errstate(all="ignore"):
        for _ in range(_MOST_SECANTS):
            c = b - (b - a) * np.nan_to_num(at_b / (at_b - at_a), nan=0.5).clip(0, 1)
            done = np.abs(c - b) <= 1e-15 * np.abs(b)
            if done.all():
                break
            guesses.update(zip(rows[done].tolist(), c[done].tolist(), strict=True))
            rows, a, b, c, at_a, at_b = (each[~done] for each in (rows, a, b, c, at_a, at_b))
            at_c = margins(rows, c)
            stays, damping = (at_c > 0) == (at_b > 0), 1 - at_c / at_b
            a, at_a = np.where(stays, a, b), np.where(stays, at_a * np.where(damping > 0, damping, 0.5), at_b)
            b, at_b = c, at_c
    return guesses | dict(zip(rows.tolist(), b.tolist(), strict=True))


def by_halving(signs: Margins, rows: Rows, payoffs: Floats) -> dict[int, float]:
    """For margins of which only the sign is known."""
    if not len(rows):
        return {}
    rows, (low, high), (_, at_high) = _brackets(signs, rows, payoffs)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        past = (signs(rows, middle) > 0) == (at_high > 0)
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return dict(zip(rows.tolist(), ((low + high) / 2).tolist(), strict=True))


def _brackets(margins: Margins, rows: Rows, payoffs: Floats) -> _Brackets:
    near = _scanned(margins, rows, payoffs, _WITHIN)
    if not (rest := ~np.isin(rows, near.rows)).any():
        return near
    far = _scanned(margins, rows[rest], payoffs[:, rest], _WIDELY)
    return _Brackets(*(np.concatenate(pair, axis=-1) for pair in zip(near, far, strict=True)))


def _scanned(margins: Margins, rows: Rows, payoffs: Floats, places: Floats) -> _Brackets:
    worst, best = payoffs.min(axis=0), payoffs.max(axis=0)
    width = np.where(best > worst, best - worst, np.abs(best) + 1)
    grid = np.sort(np.vstack([worst + width * places[:, None], np.zeros(len(rows))]), axis=0)
    values = margins(rows, grid)
    positive, known = values > 0, ~np.isnan(values)
    step, place = np.nonzero((positive[1:] != positive[:-1]) & known[1:] & known[:-1])
    both = np.array([step, step + 1]), place
    return _Brackets(rows[place], grid[both], values[both])
