"""Many lotteries at once in floats, and the operations on them."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from certeq.proofs.trusted.axioms import Operations

Floats = NDArray[np.float64]
_NOTHING = 1e-14  # a probability, or a relative gap between payoffs, that only rounding leaves


class Batch(NamedTuple):
    """A lottery a row, best payoff first. Rows are filled up with branches of probability 0."""

    x: Floats
    p: Floats

    @classmethod
    def of(cls, x: Floats, p: Floats, *, merge: bool = True) -> "Batch":
        x, p = _ranked(x, np.where(p > _NOTHING, p, 0))
        for j in range(x.shape[1] - 1, 0, -1) if merge else ():
            same = abs(x[:, j] - x[:, j - 1]) <= _NOTHING * abs(x[:, j])
            p[:, j - 1] += p[:, j] * same
            p[:, j] *= ~same
        x, p = _ranked(x, p) if merge else (x, p)
        width = (p > 0).sum(axis=1).max(initial=1)
        return cls(np.where(p > 0, x, x[:, :1])[:, :width], p[:, :width])

    @property
    def branches(self) -> NDArray[np.intp]:
        return (self.p > 0).sum(axis=1)

    def exact(self, row: int) -> list[tuple[sp.Rational, sp.Rational]]:
        kept = self.p[row] > 0
        chances = [rational(p) for p in self.p[row][kept]]
        chances[chances.index(max(chances))] += 1 - sum(chances)
        return list(zip(map(rational, self.x[row][kept]), chances, strict=True))


def _ranked(x: Floats, p: Floats) -> tuple[Floats, Floats]:
    order = np.lexsort((-p, np.where(p > 0, -x, np.inf)))
    return np.take_along_axis(x, order, 1), np.take_along_axis(p, order, 1)


@lru_cache(maxsize=1 << 14)
def rational(number: float) -> sp.Rational:
    """The short fraction or decimal that a float stands for."""
    simple = Fraction(number).limit_denominator(1000)
    return sp.Rational(simple if abs(simple - number) <= 1e-14 * abs(number) else Fraction(f"{number:.13g}"))


FLOATS = Operations(
    lambda a, t, b: Batch.of(np.hstack([a.x, b.x]), np.hstack([t[:, None] * a.p, (1 - t[:, None]) * b.p])),
    lambda a, c: Batch(a.x + c[:, None], a.p),
    lambda a, k: Batch(a.x * k[:, None], a.p),
)
