"""How far an estimate can be trusted: its standard error, or why it has none.

The error is the larger of the Fisher information's and the sandwich estimate over clusters (White, 1982).
Both see only the curvature at the optimum, so each parameter is also moved far off, and the rest refitted.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from certeq.core.text import only_if
from certeq.numeric.chains.bounds import Floats
from certeq.numeric.fits.likelihood import SENSITIVITY, ResponseModel, Shares, typical
from certeq.numeric.fits.optima import Optimum, descend
from certeq.numeric.floats.batches import Flags, Indices

_STEP = 1e-5  # of a finite difference, relative to the parameter
_AS_WELL = 1.92  # of the log likelihood: a test at the 5% level cannot tell such fits apart
_FAR = 6  # standard errors, at which the log likelihood should have fallen by 18


class RawResponses(NamedTuple):
    """The responses before they are pooled."""

    problems: Indices
    observed: Floats
    counts: Floats
    clusters: Indices  # responses in different clusters are independent


class Estimate(NamedTuple):
    value: float
    error: float | None
    edge: str | None  # with neither, the parameter is not identified


def estimates(
    model: ResponseModel, data: Shares, sample: RawResponses, best: Optimum, rivals: list[Optimum]
) -> dict[str, Estimate]:
    scale = typical(model.predict(best.setting[np.newaxis, model.own :])).item() if model.sensitive else 1.0
    plain = replace(model, scale=scale)
    z, sizes = plain(best.setting[np.newaxis])[0], np.maximum(abs(best.setting), best.unit / 100)
    slopes, (precision, information) = _slopes(plain, best.setting, _STEP * sizes), data.weights(z)
    columns = slopes * np.sqrt(data.counts * information)
    alone = 1 / np.linalg.norm(columns, axis=1)
    edges = [_edge(model, data, best, i, alone[i]) for i in range(len(sizes))]
    if model.sensitive and len(sizes) > model.own and data.counts.sum() * np.log(2) < best.loss + _AS_WELL:
        alone[:] = np.inf  # a coin does as well, and with no sensitivity so do any values
        edges[1:] = [None] * (len(edges) - 1)
    inside = np.array([edge is None for edge in edges], bool)
    felt = np.flatnonzero(inside & (sizes / alone > 1e-6))  # any less is the noise of the differences

    fisher, errors = np.full((2, len(sizes)), np.inf)
    residuals = sample.counts * precision * (sample.observed - data.mean(z)[sample.problems])
    clusters = len(np.unique(sample.clusters))
    for i in felt:
        # What is left of its slope when the other parameters stand in for it as well as they can
        others = felt[felt != i]
        parts = np.linalg.lstsq((columns[others] * alone[others, np.newaxis]).T, columns[i], rcond=1e-7)[0]
        own = slopes[i] - (parts * alone[others]) @ slopes[others]
        if (curvature := own**2 @ (data.counts * information)) * alone[i] ** 2 > 1e-12:
            scores = np.bincount(sample.clusters, residuals * own[sample.problems])
            sandwich = scores @ scores / curvature**2 * clusters / max(clusters - 1, 1)
            fisher[i], errors[i] = curvature**-0.5, max(1 / curvature, sandwich) ** 0.5

    errors[(errors > model.high - model.low) | _misleading(model, data, best, rivals, fisher)] = np.inf
    units = np.where([name == SENSITIVITY and model.sensitive for name in model.names], scale, 1)
    found = zip(model.names, (best.setting / units).tolist(), (errors / units).tolist(), edges, strict=True)
    return {name: Estimate(value, e if e < np.inf else None, edge) for name, value, e, edge in found}


def _slopes(model: ResponseModel, setting: Floats, steps: Floats) -> Floats:
    """A row of derivatives for each parameter; one-sided at an edge."""
    points = np.vstack([setting, setting - np.diag(steps), setting + np.diag(steps)])
    found = model(np.clip(points, model.low, model.high))
    changes = np.where(found[1:] == found[0], 0, found[1:] - found[0])
    inside = (model.low <= points[1:]) & (points[1:] <= model.high)
    free = np.asarray(np.isfinite(changes).all(axis=1) & inside.all(axis=1))
    down, up = np.split(np.where(free[:, np.newaxis], changes, 0), 2)
    return (up - down) / (steps * np.maximum(free.reshape(2, -1).sum(axis=0), 1))[:, np.newaxis]


def _edge(model: ResponseModel, data: Shares, best: Optimum, i: int, error: float) -> str | None:
    """An edge within 1% of a standard error counts as reached."""
    value, low, high = best.setting[i], model.low[i], model.high[i]

    def losses(*values: float) -> Floats:
        settings = np.where(np.eye(len(best.setting))[i], np.array(values)[:, np.newaxis], best.setting)
        return data.total(data.losses(model(settings)))

    if model.sensitive and i == 0:
        if (rise := losses(0, 1000 * value) - best.loss)[0] < 1e-6:
            return "is at its bound 0: the margins do no better than a coin"
        if rise[1] < 1e-6:
            return "has no finite best value: the margins separate the choices perfectly"
        return None
    reach = (
        min(error, max(abs(value), 1) / 10, (high - low) / 10) / 100 if error < np.inf else abs(value) / 1e6
    )
    if abs((bound := min(low, high, key=lambda end: abs(end - value))) - value) <= reach:
        return f"is at its bound {bound:g}" + only_if(i >= model.own, "; a wider range may fit better")
    if np.isinf(losses(value - reach, value + reach)).any():
        return "is at the edge of the values for which the theory can be computed"
    return None


def _misleading(
    model: ResponseModel, data: Shares, best: Optimum, rivals: list[Optimum], errors: Floats
) -> Flags:
    """Which parameters fit about as well at values that their standard errors would rule out."""
    theorys = np.arange(len(errors)) >= model.own
    fixed = np.eye(len(errors))[theorys & np.isfinite(errors)]
    moves = 1.001 * _FAR * np.where(fixed, errors, 0)
    starts, fixed = np.vstack([best.setting + moves, best.setting - moves]), np.vstack([fixed, fixed])
    if (inside := ((model.low <= starts) & (starts <= model.high)).all(axis=1)).any():
        units = np.tile(best.unit, (inside.sum(), 1))
        rivals = rivals + descend(model, data, starts[inside], units, fixed[inside], most=15)
    alike = np.array([each.setting for each in rivals if each.loss < best.loss + _AS_WELL])
    found = theorys & (abs(alike - best.setting) > _FAR * errors).any(axis=0)
    if model.sensitive and (found & np.isfinite(errors)).any():
        return found | (np.arange(len(errors)) == 0)  # its unit depends on them
    return found
