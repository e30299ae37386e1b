"""Many finite lotteries at once, in floats."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from certeq.numeric.chains.bounds import Floats, as_float
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.lotteries.shapes import ranked

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
_NOTHING = 1e-14  # a probability, or a relative gap between payoffs, that only rounding leaves


class Batch(NamedTuple):
    """A lottery a row, best payoff first. Rows are filled up with branches of probability 0."""

    x: Floats
    p: Floats

    @classmethod
    def of(cls, x: Floats, p: Floats, *, merge: bool = True) -> "Batch":
        """From branches in any order."""
        x, p = _ranked(x, np.where(p > _NOTHING, p, 0))
        if merge:
            for j in range(x.shape[1] - 1, 0, -1):
                same = abs(x[:, j] - x[:, j - 1]) <= _NOTHING * abs(x[:, j])
                p[:, j - 1] += p[:, j] * same
                p[:, j] *= ~same
            x, p = _ranked(x, p)
        width = (p > 0).sum(axis=1).max(initial=1)
        return cls(np.where(p > 0, x, x[:, :1])[:, :width], p[:, :width])

    @classmethod
    def rounded(cls, lotteries: Sequence[Finite]) -> "Batch":
        """From exact lotteries."""
        rows = [[(as_float(x), as_float(p)) for x, p in ranked(lottery).items] for lottery in lotteries]
        width = max(map(len, rows))
        filled = np.array([row + [(row[0][0], 0)] * (width - len(row)) for row in rows])
        return cls(filled[..., 0], filled[..., 1])

    @classmethod
    def sure(cls, amounts: Floats) -> "Batch":
        return cls(amounts[:, np.newaxis], np.ones((len(amounts), 1)))

    @classmethod
    def joined(cls, wide: "Batch", sure: "Batch") -> "Batch":
        """Lotteries, and then sure amounts."""
        first = np.arange(wide.x.shape[1]) == 0
        return cls(np.vstack([wide.x, sure.x * np.ones(len(first))]), np.vstack([wide.p, sure.p * first]))

    @property
    def branches(self) -> Indices:
        return (self.p > 0).sum(axis=1)

    @property
    def losses(self) -> Indices:
        return ((self.p > 0) & (self.x < 0)).sum(axis=1)

    def exact(self, row: int) -> list[tuple[sp.Rational, sp.Rational]]:
        kept = self.p[row] > 0
        chances = [rational(p) for p in self.p[row][kept]]
        chances[chances.index(max(chances))] += 1 - sum(chances)
        return list(zip(map(rational, self.x[row][kept]), chances, strict=True))

    def rows(self, chosen: Indices) -> "Batch":
        return Batch(self.x[chosen], self.p[chosen])


@lru_cache(maxsize=1 << 14)
def rational(number: float) -> sp.Rational:
    """The short fraction or decimal that a float stands for."""
    simple = Fraction(number).limit_denominator(1000)
    return sp.Rational(simple if abs(simple - number) <= 1e-14 * abs(number) else Fraction(f"{number:.13g}"))


def _ranked(x: Floats, p: Floats) -> tuple[Floats, Floats]:
    order = np.lexsort((-p, np.where(p > 0, -x, np.inf)))
    return np.take_along_axis(x, order, 1), np.take_along_axis(p, order, 1)
