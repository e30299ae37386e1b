"""Certainty equivalents of a batch, in floats. Where a lottery has several, this finds one of them."""

from collections.abc import Callable

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.floats.programs import Symbols
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.lambdified import Evaluator
from certeq.symbolic.theories.theory import Theory

_WIDENINGS = 8


def equivalents(
    theory: Theory,
    pairwise: Callable[[Batch, Batch, Symbols], Evaluator],
    batch: Batch,
    symbols: Symbols = (),
) -> Evaluator:
    """`pairwise` gives margins. A sure gain and a sure loss have different shapes, and so a formula each."""
    size, valued = len(batch.x), margins.has_value(theory)
    sure = [Batch.sure(np.full(1 if valued else size, sign)) for sign in (1.0, -1.0)]
    if valued:
        gain, loss = (floats.values(theory, each, (*symbols, floats.AMOUNT)) for each in sure)
        worth = floats.values(theory, batch, symbols)
    else:
        gain, loss = (pairwise(each, batch, (*symbols, floats.AMOUNT)) for each in sure)

    def of_sure(amounts: Floats, parameters: list[Floats]) -> Floats:
        found: Floats = gain(*parameters, amounts)
        return np.where(amounts < 0, loss(*parameters, amounts), found) if (amounts < 0).any() else found

    def evaluate(*parameters: Floats) -> Floats:
        count = max(map(len, parameters), default=1)
        targets = np.reshape(worth(*parameters), (count, size)) if valued else np.zeros((count, size))

        def margin(amounts: Floats, places: Floats) -> Floats:
            """Of the amounts over their lotteries, at those places of the result that are still sought."""
            settings, rows = np.divmod(places.astype(np.intp), size)
            if valued:
                found = of_sure(amounts[:, np.newaxis], [each[settings] for each in parameters])
                return found[:, 0] - targets[settings, rows]
            used, settings = np.unique(settings, return_inverse=True)
            table = np.ones((len(used), size))
            table[settings, rows] = amounts
            return of_sure(table, [each[used] for each in parameters])[settings, rows]

        low, high = (np.tile(ends, count) for ends in (batch.x.min(axis=1), batch.x.max(axis=1)))
        with np.errstate(all="ignore"):
            return _roots(margin, low, high).reshape(count, size)

    return evaluate


def _roots(f: Callable[[Floats, Floats], Floats], low: Floats, high: Floats) -> Floats:
    from scipy.optimize.elementwise import find_root  # slow to load, and most fits need no equivalent

    places = np.arange(len(low), dtype=float)
    below, above = f(low, places), f(high, places)
    found = np.where((low == high) & np.isfinite(below), low, np.nan)  # a sure amount
    for _ in range(_WIDENINGS):  # under some theories, a lottery is worth less than its worst payoff
        if not (apart := (np.sign(below) * np.sign(above) > 0) & (low < high)).any():
            break
        width = (high - low) * apart
        low, high = low - width * (below > 0), high + width * (below < 0)
        below, above = f(low, places), f(high, places)
    if (sought := (np.sign(below) * np.sign(above) <= 0) & (low < high)).any():
        tolerances = {"xatol": 1e-17 * (high - low)[sought].min()}
        result = find_root(f, (low[sought], high[sought]), args=(places[sought],), tolerances=tolerances)
        found[sought] = np.where(result.success, result.x, np.nan)
    return found
