"""The strength of a link, in floats: the share less 1/2 if the theory has shares, and otherwise the margin.

These estimates guide the search for the strongest cycle, and decide nothing. A lottery is an array with a
row of payoffs and a row of probabilities, in any order, where a probability may be 0. An act's
payoffs are in the order of its states.
"""

from collections.abc import Sequence

import numpy as np
from sympy import Expr

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.cycles.pool import symbolic_act
from certeq.numeric.floats.batches import Batch
from certeq.numeric.solvers import solver
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.lambdified import lambdified
from certeq.symbolic.theories.theory import Theory

_CHUNK = 1 << 13  # pairs


class Strengths:
    def __init__(self, theory: Theory, states: Sequence[Expr] = ()) -> None:
        """`states` are the probabilities of the acts' states, if these are acts."""
        self.theory, self.closed, self.states = theory, theory.closed, states
        self.by_state = None
        if states and margins.sees_states(theory):
            a, b = (symbolic_act(states, side) for side in "ab")
            measure = margins.share if margins.has_share(theory) else margins.margin
            self.by_state = lambdified(measure(theory, a, b), [x for x, _ in a.states + b.states])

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
        if self.by_state:
            found = self.by_state(*(payoffs for each in lotteries for payoffs in each[:, 0].T))
            return np.zeros(len(lotteries[0])) + found - 0.5 * margins.has_share(self.theory)
        a, b = (Batch(each[:, 0], each[:, 1]) for each in lotteries)
        if not self.closed or margins.needs_branches(self.theory):
            a, b = (Batch.of(*each, merge=bool(self.states)) for each in (a, b))
        if margins.has_share(self.theory):
            return solver(self.theory).float_shares(a, b)() - 0.5
        return solver(self.theory).float_margins(a, b)()
