"""The strength of a link, in floats: the share less 1/2 if the theory has shares, and otherwise the margin.

These estimates guide the search for the strongest cycle, and decide nothing. A lottery is an array with a
row of payoffs and a row of probabilities, in any order, where a probability may be 0.
"""

from functools import cache
from importlib import import_module

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.symbolic.lotteries.shapes import Shape, template, values
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.lambdified import Evaluator, lambdified
from certeq.symbolic.theories.population import TRAIT, Population
from certeq.symbolic.theories.theory import Theory

_CHUNK = 1 << 13  # pairs


class Strengths:
    def __init__(self, theory: Theory) -> None:
        self.theory, self.evaluator = theory, cache(self._evaluator)
        self.closed = not isinstance(theory, ChainTheory | Population)
        self.padded = self.closed and not margins.needs_branches(theory)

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

    def _pairs(self, a: Floats, b: Floats) -> Floats:
        if self.padded:
            shape = Shape(a.shape[-1], 0)
            return self.evaluator(shape, shape)(*_arguments(a, shape), *_arguments(b, shape))
        (a, of_a), (b, of_b), found = _ranked(a), _ranked(b), np.empty(len(a))
        keys, kinds = np.unique(np.c_[of_a, of_b], axis=0, return_inverse=True)
        for kind, key in enumerate(keys.tolist()):
            rows, first, second = kinds.ravel() == kind, Shape(*key[:2]), Shape(*key[2:])
            found[rows] = self.evaluator(first, second)(
                *_arguments(a[rows], first), *_arguments(b[rows], second)
            )
        return found

    def _evaluator(self, a: Shape, b: Shape) -> Evaluator:
        theory, symbols = self.theory, [*values(template(a, "a"), "a"), *values(template(b, "b"), "b")]
        if isinstance(theory, Population):
            member = lambdified(margins.shape_margin(theory.member(TRAIT), a, b), [TRAIT, *symbols])
            lead = import_module("certeq.numeric.populations.majorities").estimated_lead
            return lambda *numbers: lead(theory.law, {}, lambda traits: member(traits, *numbers)) / 2
        if isinstance(theory, ChainTheory):
            share = import_module("certeq.numeric.fits.predictions").long_run_share(theory, (), a, b)
        elif margins.has_share(theory):
            share = lambdified(margins.shape_share(theory, a, b), symbols)
        else:
            return lambdified(margins.shape_margin(theory, a, b), symbols)
        return lambda *numbers: share(*numbers) - 0.5


def _ranked(lotteries: Floats) -> tuple[Floats, Floats]:
    """Best first with the unused branches last, and each one's numbers of branches and of losses."""
    payoffs, used = lotteries[:, 0], lotteries[:, 1] > 1e-12
    order = np.lexsort((-lotteries[:, 1], -payoffs, ~used))
    return np.take_along_axis(lotteries, order[:, None], -1), np.c_[
        used.sum(1), (used & (payoffs < 0)).sum(1)
    ]


def _arguments(lotteries: Floats, shape: Shape) -> list[Floats]:
    return [lotteries[:, row, j] for j in range(shape.branches) for row in range(1 + (shape.branches > 1))]
