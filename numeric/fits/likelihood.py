"""How likely the responses are, at each setting of the parameters.

A model gives each problem a number z: the log odds of choosing A, or the equivalent. In a setting, the
choice rule's parameters come before the theory's. Its sensitivity is measured against the root mean square
of the margins, so that their scale never matters to the search.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, log_ndtr

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.fits.predictions import Prediction

SENSITIVITY, TREMBLE = "sensitivity", "tremble"
IMPOSSIBLE = 1e200  # a loss that stands for infinity, and is still 0 at a weight of 0


@dataclass(frozen=True)
class Shares:
    """For each problem, the share of `counts` independent choices that went to A."""

    observed: Floats
    counts: Floats  # 0 for a problem that is held out

    def among(self, kept: Floats) -> Self:
        return replace(self, counts=self.counts * kept)

    def mean(self, z: Floats) -> Floats:
        return expit(z)

    def losses(self, z: Floats) -> Floats:
        """Of one response to each problem, on average."""
        z = np.clip(z, -IMPOSSIBLE, IMPOSSIBLE)
        return np.log1p(np.exp(-abs(z))) + z * ((z > 0) - self.observed)

    def total(self, losses: Floats) -> Floats:
        """Minus the log likelihood."""
        found = losses @ self.counts
        return np.where(found < IMPOSSIBLE / 1e30, found, np.inf)

    def weights(self, z: Floats) -> tuple[Floats, Floats]:
        """A residual's weight in the score, and a problem's in the information, for one response."""
        odds = np.exp(-abs(z))
        return np.ones((*z.shape[:-1], 1)), odds / (1 + odds) ** 2


@dataclass(frozen=True)
class Means(Shares):
    """For each problem, the mean of `counts` stated equivalents, with normal errors of one variance."""

    scatter: Floats  # their mean square about that mean

    def mean(self, z: Floats) -> Floats:
        return z

    def losses(self, z: Floats) -> Floats:
        return (self.observed - z) ** 2 + self.scatter

    def total(self, losses: Floats) -> Floats:
        found = self.counts.sum() / 2 * (1 + np.log(2 * np.pi * self._variance(losses)))
        return np.where(np.isnan(found), np.inf, found)

    def weights(self, z: Floats) -> tuple[Floats, Floats]:
        precision = 1 / self._variance(self.losses(z))[..., np.newaxis]
        return precision, np.broadcast_to(precision, z.shape)

    def _variance(self, losses: Floats) -> Floats:
        """Never 0, even where the fit is perfect."""
        return (losses + (1e-9 * self.observed) ** 2) @ self.counts / self.counts.sum() + 1e-200


@dataclass(frozen=True)
class ResponseModel:
    predict: Prediction  # margins where the rule has a sensitivity, and otherwise z
    rule: str
    names: list[str]
    low: Floats
    high: Floats
    own: int  # how many of the parameters are the rule's
    scale: float | None = None  # to measure the sensitivity against, in place of the margins' own size

    @property
    def sensitive(self) -> bool:
        return SENSITIVITY in self.names[: self.own]

    def __call__(self, settings: Floats) -> Floats:
        """A row of z for each setting. Neighbours that differ only in the rule share their work."""
        theorys = settings[:, self.own :]
        changed = np.r_[True, (theorys[1:] != theorys[:-1]).any(axis=1)]
        z = self.predict(theorys[changed])
        if self.sensitive:
            z = z / (self.scale or typical(z))
        z = z[changed.cumsum() - 1]
        tremble = settings[:, self.own - 1, np.newaxis] if TREMBLE in self.names[: self.own] else None
        return log_odds(self.rule, z * settings[:, :1] if self.sensitive else z, tremble)


def typical(margins: Floats) -> Floats:
    """The root mean square of each row, with no overflow; 1 for a row of ties."""
    largest = abs(margins).max(axis=-1, keepdims=True)
    size = largest * np.sqrt(((margins / largest) ** 2).mean(axis=-1, keepdims=True))
    return np.where(largest == 0, 1, size)


def log_odds(rule: str, index: Floats, tremble: Floats | float | None) -> Floats:
    """With the chance `tremble`, a coin makes the choice."""
    z = log_ndtr(index) - log_ndtr(-index) if rule == "probit" else index
    if tremble is None:
        return z
    coin = np.divide(tremble, 2)
    trembled = np.log(coin + (1 - tremble) * expit(z)) - np.log(coin + (1 - tremble) * expit(-z))
    return np.where(coin > 0, trembled, z)
