"""The strength of a link, in floats: the share less 1/2 if the theory has shares, and otherwise the margin.

These estimates guide the search for the strongest cycle, and decide nothing. A lottery is an array with a
row of payoffs and a row of probabilities, in any order, where a probability may be 0.
"""

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.solvers import solver
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_CHUNK = 1 << 13  # pairs


class Strengths:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.closed = theory.closed

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """Arrays of lotteries broadcast. Where there is no estimate, the strength is -inf."""
        first, second = np.broadcast_arrays(first, second)
        a, b = (each.reshape(-1, *each.shape[-2:]) for each in (first, second))
        with np.errstate(all="ignore"):
            parts = [self._pairs(a[i : i + _CHUNK], b[i : i + _CHUNK]) for i in range(0, len(a), _CHUNK)]
        found = np.concatenate(parts).reshape(first.shape[:-2])
        return np.where(np.isfinite(found), found, -np.inf)

    def links(self, cycles: Floats) -> Floats:
        return self(cycles, np.roll(cycles, -1, axis=-3))

    def matrix(self, lotteries: Floats) -> Floats:
        return np.array([self(lottery, lotteries) for lottery in lotteries])

    def _pairs(self, *lotteries: Floats) -> Floats:
        a, b = (Batch(each[:, 0], each[:, 1]) for each in lotteries)
        if not self.closed or margins.needs_branches(self.theory):
            a, b = Batch.of(*a, merge=False), Batch.of(*b, merge=False)
        if margins.has_share(self.theory):
            return solver(self.theory).float_shares(a, b)() - 0.5
        return solver(self.theory).float_margins(a, b)()
