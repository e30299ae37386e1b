"""The search for the most likely setting: Fisher scoring, damped as by Levenberg, from many starts at once.

All the starts take each step together, since one evaluation of many settings costs little more than of one.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.fits.likelihood import TREMBLE, ResponseModel, Shares, typical
from certeq.numeric.floats.batches import Indices

_TRIALS = 64  # random settings for each parameter
_FEW = 400  # problems; a smaller table has a rougher likelihood, and gets more trials and descents
_MANY = 2_000  # responses, which smooth it again
_AGREEING, _DESCENTS = 3, 16  # from the best trials; the first few do if they end at one optimum
_SENSITIVITIES = 2.0 ** np.arange(-8, 7)  # that each trial tries, against its median margin
_SAME = 5e-4  # log likelihoods this close belong to one optimum
_SETTLED = 1e-8  # of the log likelihood, that may be left to gain
_STEP = 1e-7  # of a finite difference
_STRIDE = 1.5  # the longest step, in the logarithm of a parameter
_BATCH = 1 << 16  # predictions at a time


class Optimum(NamedTuple):
    loss: float
    setting: Floats
    unit: Floats  # the size of each parameter at the start, which stands in where it ends near 0
    converged: bool


class Starts:
    """Random settings, with their losses on each problem. No response has a part in choosing them."""

    def __init__(self, model: ResponseModel, data: Shares, seed: int) -> None:
        self.model, self.data = model, data
        self.rough = len(data.observed) < _FEW and data.counts.sum() < _MANY
        random, own = np.random.default_rng(seed), model.own
        each = _TRIALS * int(np.clip(_FEW // len(data.observed), 1, 4))
        theorys = _spread(random, model.low[own:], model.high[own:], each)
        self.trials = np.hstack([np.ones((len(theorys), own)), theorys])
        if TREMBLE in model.names[:own]:
            self.trials[:, own - 1] = random.uniform(0.01, 0.4, len(theorys))

    @cached_property
    def tried(self) -> tuple[Floats, Floats]:
        """The settings and their losses, by trial and then by sensitivity."""
        settings = self.trials[:, np.newaxis]
        if self.model.sensitive:
            settings = settings.repeat(len(_SENSITIVITIES), axis=1)
            margins = abs(self.model.predict(self.trials[:, self.model.own :]))
            middle = np.median(margins, axis=1, keepdims=True) / typical(margins)
            settings[..., 0] = _SENSITIVITIES / np.where(middle > 1e-100, middle, 1)
        flat = settings.reshape(settings.shape[0] * settings.shape[1], -1)
        return settings, self._losses(flat).reshape(*settings.shape[:2], -1)

    def optima(self, kept: Floats) -> Iterator[list[Optimum]]:
        """For the problems that are kept: from the best trials, and then from changes of one parameter."""
        model, data, (settings, losses) = self.model, self.data.among(kept), self.tried
        totals = data.total(losses)
        settings, totals = settings[np.arange(len(totals)), totals.argmin(axis=1)], totals.min(axis=1)
        starts = settings[np.argsort(totals)[: min(_DESCENTS, np.isfinite(totals).sum())]]
        found: list[Optimum] = []
        for part in filter(len, [starts] if self.rough else np.split(starts, [_AGREEING])):
            found += descend(model, data, part, abs(part))
            yield found
            if np.ptp([optimum.loss for optimum in found]) < _SAME:
                break
        for _ in range(_DESCENTS if found and len(model.names) > max(model.own, 1) else 0):
            best = min(found, key=lambda optimum: optimum.loss)
            changed = np.resize(np.eye(len(model.names))[model.own :], settings.shape)
            moved = np.where(changed, settings, best.setting)
            if not (totals := data.total(self._losses(moved))).min() < best.loss - _SAME:
                return
            start = moved[[totals.argmin()]]
            found += descend(model, data, start, np.where(start == best.setting, best.unit, abs(start)))
            yield found

    def _losses(self, settings: Floats) -> Floats:
        size = len(_SENSITIVITIES) * max(8, _BATCH // len(self.data.observed) // len(_SENSITIVITIES))
        parts = np.split(settings, range(size, len(settings), size))
        return np.concatenate([self.data.losses(self.model(part)) for part in parts])


def _spread(random: np.random.Generator, low: Floats, high: Floats, each: int) -> Floats:
    """Over each range, near 1, and over many orders of magnitude."""
    size, bounded = (each * len(low) or 1, len(low)), np.isfinite(high - low)
    signs = random.choice([1, 1, 1, -1], size)
    near_one = signs * random.lognormal(-0.3, 0.7, size)
    even = np.where(bounded, low + random.random(size) * (high - low), near_one)
    top = np.where(bounded, np.maximum(abs(low), abs(high)), 1e9)
    bottom = np.where(low > 0, low, 1e-9 * np.minimum(top, 1))
    any_size = signs * bottom * (top / bottom) ** random.random(size)
    drawn = np.choose(random.choice(3, size, p=[0.4, 0.2, 0.4]), [even, near_one, any_size])
    drawn = np.where((low <= drawn) & (drawn <= high), drawn, -drawn)
    even = np.where(even < low, low + abs(even), even)
    even = np.where(even > high, high - abs(even), even)
    return np.where((low <= drawn) & (drawn <= high), drawn, even)


def descend(
    model: ResponseModel,
    data: Shares,
    starts: Floats,
    units: Floats,
    fixed: Floats | None = None,
    most: int = 100,
) -> list[Optimum]:
    """From each row of `starts`, in at most so many steps, leaving alone the parameters that are `fixed`."""
    count, eye = len(starts), np.eye(starts.shape[1])
    knees = units / 30  # above it the search is in the logarithm, which straightens ridges such as b x^a
    v, low, high = (np.arcsinh(each / knees) for each in (starts, model.low, model.high))
    movable = np.ones(v.shape, bool) if fixed is None else fixed == 0

    def settings(v: Floats, knees: Floats) -> Floats:
        return np.clip(knees * np.sinh(v), model.low, model.high)

    def local(v: Floats, rows: Indices) -> tuple[Floats, Floats, Floats]:
        """The loss, the score and the information. A parameter that presses on its bound has none."""
        steps = np.where(v + _STEP > high[rows], -_STEP, _STEP)
        points = v[:, np.newaxis] + np.vstack([np.zeros(len(eye)), eye]) * steps[:, np.newaxis]
        points = settings(points, knees[rows, np.newaxis]).reshape(len(v) * (1 + len(eye)), -1)
        found = model(points).reshape(len(v), 1 + len(eye), -1)
        z, slopes = found[:, 0], (found[:, 1:] - found[:, :1]) / steps[..., np.newaxis]
        slopes[~np.isfinite(slopes)] = 0
        precision, information = (data.counts * each for each in data.weights(z))
        score = (slopes @ (precision * (data.observed - data.mean(z)))[..., np.newaxis])[..., 0]
        free = movable[rows] & np.where(score < 0, v > low[rows], v < high[rows])
        slopes *= free[..., np.newaxis]
        information = (slopes * information[:, np.newaxis]) @ slopes.transpose(0, 2, 1)
        return data.total(data.losses(z)), np.nan_to_num(score * free), np.nan_to_num(information)

    # `rows` are the starts that have not settled yet.
    def solved(rows: Indices, damping: Floats) -> Floats:
        damped: Floats = information[rows] + damping[:, np.newaxis, np.newaxis] * eye
        return np.linalg.solve(damped, score[rows, :, np.newaxis])[..., 0].astype(float)

    rows: Indices = np.arange(count)
    loss, score, information = local(v, rows)
    damping, rows = 1e-4 * np.trace(information, axis1=1, axis2=2), rows[np.isfinite(loss)]
    for _ in range(most):
        least = 1e-11 * np.trace(information[rows], axis1=1, axis2=2) + 1e-30
        damping[rows] = np.maximum(damping[rows], least)
        gain = (score[rows] * solved(rows, 1e3 * least)).sum(axis=1)
        step = solved(rows, damping[rows])
        longest = abs(step).max(axis=1, initial=0)
        going = (gain > _SETTLED) & (longest > 1e-9)
        rows, step = rows[going], (step / np.maximum(longest / _STRIDE, 1)[:, np.newaxis])[going]
        if not len(rows):
            break
        trial = np.clip(v[rows] + step, low[rows], high[rows])
        curvature = np.einsum("ri,rij,rj->r", step, information[rows], step)
        expected, after = (score[rows] * step).sum(axis=1) - curvature / 2, local(trial, rows)
        success = (loss[rows] - after[0]) / expected
        # After a poor step, the damping is what would have made it a third as long.
        shorter = 2 * (score[rows] * step).sum(axis=1) / (step**2).sum(axis=1) + damping[rows]
        damping[rows] = np.where(success > 0.25, damping[rows] / np.where(success > 0.6, 8, 1), shorter)
        for state, new in zip((v, loss, score, information), (trial, *after), strict=True):
            state[rows[success > 0]] = new[success > 0]
    found = settings(v, knees)
    return [Optimum(float(loss[i]), found[i], units[i], i not in rows) for i in range(count)]
