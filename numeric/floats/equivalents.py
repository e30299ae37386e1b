"""Certainty equivalents of a batch, in floats. Where a lottery has several, this finds one of them."""

from collections.abc import Callable

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.floats.programs import Symbols
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.lambdified import Evaluator
from certeq.symbolic.theories.theory import Theory

_AMOUNT = template(Shape(1, 0), "a").payoffs[0]
_WIDENINGS, _ROUNDS = 8, 200


def equivalents(
    theory: Theory,
    pairwise: Callable[[Batch, Batch, Symbols], Evaluator],
    batch: Batch,
    symbols: Symbols = (),
) -> Evaluator:
    """`pairwise` gives margins. A sure gain and a sure loss have different shapes, and so a formula each."""
    sure = [Batch.sure(np.full(len(batch.x), sign)) for sign in (1.0, -1.0)]
    if margins.has_value(theory):
        gain, loss = (floats.values(theory, each, (*symbols, _AMOUNT)) for each in sure)
        worth = floats.values(theory, batch, symbols)
    else:
        gain, loss = (pairwise(each, batch, (*symbols, _AMOUNT)) for each in sure)
        worth = None

    def evaluate(*parameters: Floats) -> Floats:
        target = worth(*parameters) if worth else 0

        def margin(amounts: Floats) -> Floats:
            found: Floats = gain(*parameters, amounts)
            if (amounts < 0).any():
                found = np.where(amounts < 0, loss(*parameters, amounts), found)
            return found - target

        shape = np.broadcast_shapes((1, len(batch.x)), *(each.shape for each in parameters))
        low, high = (np.broadcast_to(ends, shape) for ends in (batch.x.min(axis=1), batch.x.max(axis=1)))
        with np.errstate(all="ignore"):
            return _root(margin, low, high)

    return evaluate


def _root(f: Callable[[Floats], Floats], a: Floats, b: Floats) -> Floats:
    """Chandrupatla's method (1997). SciPy's drops the entries that are settled, and our rows are fixed."""
    fa, fb = f(a), f(b)
    settled = (a == b) & np.isfinite(fa)  # a sure amount
    for _ in range(_WIDENINGS):  # under some theories, a lottery is worth less than its worst payoff
        if not (apart := (np.sign(fa) * np.sign(fb) > 0) & ~settled).any():
            break
        a, b = a - (b - a) * apart * (fa > 0), b + (b - a) * apart * (fa < 0)
        fa, fb = f(a), f(b)
    found = np.where(settled | (fa == 0), a, np.where(fb == 0, b, np.nan))
    going, part = (np.sign(fa) * np.sign(fb) < 0) & ~settled, np.full(a.shape, 0.5)
    floor = 1e-18 * abs(b - a)
    for _ in range(_ROUNDS):
        if not going.any():
            break
        x = np.where(going, a + part * (b - a), a)
        fx = f(x)
        same = np.sign(fx) == np.sign(fa)  # the root stays between a and b, and c is the end that is dropped
        b, c = np.where(same, (b, a), (a, b))
        fb, fc = np.where(same, (fb, fa), (fa, fb))
        a, fa = x, fx
        least = (4e-16 * abs(a) + floor) / abs(b - a)
        close = (least > 0.25) | (fa == 0)
        found = np.where(going & close, a, found)
        going &= ~close & ~np.isnan(fa)
        along, rise = (a - b) / (c - b), (fa - fb) / (fc - fb)
        curved = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        part = np.where((rise**2 < along) & ((1 - rise) ** 2 < 1 - along), curved, 0.5).clip(least, 1 - least)
    return found
