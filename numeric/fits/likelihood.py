"""Maximum likelihood for binary choices. What comes out is an estimate.

A model gives each problem the log odds z of choosing A, and n people choose independently. Under the
logit rule z = sensitivity * margin. The best sensitivity is found afresh for each setting of the other
parameters, so the scale of the margin never matters. The deviance is a sum of squares, which SciPy
minimises from the best of many starts. Standard errors come from the Fisher information.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.special import expit, log_expit, xlogy

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.fits.predictions import Prediction

_TRIALS = 64  # random settings for each parameter
_FEW = 400  # problems; a smaller table has a rougher likelihood, and gets more trials
_DESCENTS, _AGREEING = 12, 3  # from the best of them; fewer if they all end at one optimum
_STEP = 1e-5  # of a finite difference, relative to the parameter
_SAME = 1e-3  # deviances this close belong to one optimum
_CERTAIN = 40.0  # log odds at which a float's probability is 1
_BATCH = 1 << 16  # predictions at a time


class Optimum(NamedTuple):
    setting: Floats
    unit: Floats  # the size of each parameter at the start, which stands in where it ends near 0
    deviance: float
    converged: bool


@dataclass(frozen=True)
class Likelihood:
    predict: Prediction  # margins if `logit`, and otherwise log odds
    logit: bool
    shares: Floats
    counts: Floats  # 0 for a problem that is held out
    low: Floats
    high: Floats

    def sensitivity(self, margins: Floats) -> float:
        """The root of the score, which decreases; or else 0, or enough to make every choice certain."""
        sizes = abs(margins[(self.counts > 0) & (margins != 0)])
        if not (self.logit and len(sizes)):
            return float(not self.logit)
        margins = margins / sizes.max()

        def score(log: float) -> float:
            z = np.exp(log) * margins
            return float(self.counts * margins @ (self.shares * expit(-z) - (1 - self.shares) * expit(z)))

        least, most = -20.0, min(600, np.log(_CERTAIN * sizes.max() / sizes.min()))
        if not score(least) > 0:
            return 0.0
        return float(np.exp(most if score(most) >= 0 else brentq(score, least, most)) / sizes.max())

    def log_odds(self, settings: Floats) -> Floats:
        rows = self.predict(settings)
        if not self.logit:
            return rows
        return np.array([row * (self.sensitivity(row) if np.isfinite(row).all() else np.nan) for row in rows])

    def surprise(self, z: Floats) -> Floats:
        """Minus the log likelihood of one choice in each problem, on average."""
        parts = ((self.shares, z), (1 - self.shares, -z))
        a, b = (share * log_expit(np.where((share == 0) & ~np.isnan(x), 0, x)) for share, x in parts)
        return -a - b

    def residuals(self, settings: Floats) -> Floats:
        z, y = self.log_odds(settings), self.shares
        excess = np.maximum(self.surprise(z) + xlogy(y, y) + xlogy(1 - y, 1 - y), 0)
        return np.where(y > expit(z), 1, -1) * np.sqrt(2 * self.counts * excess)

    def deviances(self, settings: Floats) -> Floats:
        parts = np.array_split(settings, min(len(settings), 1 + len(settings) * len(self.shares) // _BATCH))
        found = np.concatenate([(self.residuals(part) ** 2).sum(axis=1) for part in parts])
        return np.where(np.isnan(found), np.inf, found)

    def trials(self, seed: int) -> Floats:
        """Spread over each range, near 1, and over many orders of magnitude."""
        each = _TRIALS * int(np.clip(_FEW // len(self.shares), 1, 4))
        random, size = np.random.default_rng(seed), (each * len(self.low) or 1, len(self.low))
        bounded = np.isfinite(self.high - self.low)
        signs = random.choice([1, 1, 1, -1], size)
        near_one = signs * random.lognormal(-0.3, 0.7, size)
        even = np.where(bounded, self.low + random.random(size) * (self.high - self.low), near_one)
        top = np.where(bounded, np.maximum(abs(self.low), abs(self.high)), 1e9)
        bottom = np.where(self.low > 0, self.low, 1e-9 * np.minimum(top, 1))
        drawn = np.choose(
            random.choice(3, size, p=[0.4, 0.2, 0.4]),
            [even, near_one, signs * bottom * (top / bottom) ** random.random(size)],
        )
        drawn = np.where((self.low <= drawn) & (drawn <= self.high), drawn, -drawn)
        even = np.where(even < self.low, self.low + abs(even), even)
        even = np.where(even > self.high, self.high - abs(even), even)
        return np.where((self.low <= drawn) & (drawn <= self.high), drawn, even)

    def optima(self, trials: Floats) -> Iterator[Optimum]:
        """From the best trials, and then from any change of one parameter that beats the best optimum."""
        deviances, found = self.deviances(trials), []
        for place in np.argsort(deviances)[:_DESCENTS]:
            if np.isfinite(deviances[place]):
                found.append(self.descend(trials[place], abs(trials[place])))
                yield found[-1]
                if len(found) >= _AGREEING and np.ptp([optimum.deviance for optimum in found]) < _SAME:
                    break
        for _ in range(_DESCENTS if found and len(self.low) else 0):
            best = min(found, key=lambda optimum: optimum.deviance)
            moved = np.where(np.resize(np.eye(len(self.low)), trials.shape), trials, best.setting)
            if not (deviances := self.deviances(moved)).min() < best.deviance - _SAME:
                return
            start = moved[deviances.argmin()]
            found.append(self.descend(start, np.where(start == best.setting, best.unit, abs(start))))
            yield found[-1]

    def descend(self, start: Floats, unit: Floats) -> Optimum:
        if not len(start):
            return Optimum(start, unit, self.deviances(start[np.newaxis]).item(), True)
        knee = unit / 30  # above it the search is in the logarithm, which straightens ridges such as b x^a

        def setting(v: Floats) -> Floats:
            return np.clip(knee * np.sinh(v), self.low, self.high)

        first, at_start = np.arcsinh(start / knee), self.residuals(start[np.newaxis])[0]
        result = least_squares(
            lambda v: self.residuals(setting(v)[np.newaxis])[0] if (v != first).any() else at_start,
            first,
            lambda v: self.slopes(self.residuals, setting(v), unit).T * knee * np.cosh(v),
            (np.arcsinh(self.low / knee), np.arcsinh(self.high / knee)),
            ftol=1e-10,
            max_nfev=60 + 20 * len(start),
        )
        return Optimum(setting(result.x), unit, 2 * result.cost, result.success)

    def slopes(self, function: Prediction, setting: Floats, unit: Floats) -> Floats:
        """A row of derivatives for each parameter; one-sided at an edge."""
        steps = _STEP * np.maximum(abs(setting), unit / 100)
        points = np.vstack([setting, setting - np.diag(steps), setting + np.diag(steps)])
        found = function(np.clip(points, self.low, self.high))
        changes = np.where(found[1:] == found[0], 0, found[1:] - found[0])
        inside = (self.low <= points[1:]) & (points[1:] <= self.high)
        free = np.asarray(np.isfinite(changes).all(axis=1) & inside.all(axis=1))
        down, up = np.split(np.where(free[:, np.newaxis], changes, 0), 2)
        return (up - down) / (steps * np.maximum(free.reshape(2, -1).sum(axis=0), 1))[:, np.newaxis]


def distinct(optima: Sequence[Optimum]) -> list[Optimum]:
    """Best first, and one for each height."""
    ordered = sorted(optima, key=lambda optimum: optimum.deviance)
    return [o for i, o in enumerate(ordered) if i == 0 or o.deviance > ordered[i - 1].deviance + _SAME]


def standard_errors(slopes: Floats, weights: Floats, sizes: Floats) -> Floats:
    """From the derivatives of the log odds. Infinite for a parameter that the others can stand in for."""
    columns = slopes * np.sqrt(weights)
    errors = np.full(len(columns), np.inf)
    norms = np.linalg.norm(columns, axis=1)
    felt = np.flatnonzero(norms * sizes > 1e-6)  # any less is the noise of the differences
    for i in felt:
        others = (columns / norms[:, np.newaxis])[felt[felt != i]].T
        own = np.linalg.norm(columns[i] - others @ np.linalg.lstsq(others, columns[i], rcond=1e-7)[0])
        errors[i] = 1 / own if own > 1e-6 * norms[i] else np.inf
    return errors
