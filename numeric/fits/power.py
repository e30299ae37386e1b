"""How many choices an experiment needs: 80% power, by one-sided exact binomial tests at the 5% level."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import binom

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats.batches import Flags, Indices

LEVEL, POWER = 0.05, 0.8
_MOST = 10**10
Test = tuple[float, float]  # the share that is to be rejected, and the true one


def to_tell_apart(first: float, second: float) -> int | None:
    """Whichever of the two shares is true, the other is rejected."""
    return _least([(first, second), (second, first)], np.min)


def to_see_cycle(shares: Sequence[float]) -> int | None:
    """On each pair, so that all the majorities at once are shown to be above a half."""
    return _least([(0.5, share) for share in shares], np.prod) if min(shares) > 0.5 else None


def _least(tests: list[Test], overall: Callable[..., Floats]) -> int | None:
    """Power rises with n only in the large. That of the randomised test is no less, and does rise."""

    def enough(n: Indices | int, *, randomised: bool) -> Flags:
        return overall([_power(n, *test, randomised=randomised) for test in tests], axis=0) >= POWER

    start, size = bisect_left(range(_MOST), True, 1, key=lambda n: bool(enough(n, randomised=True))), 16
    while start < _MOST:
        if (found := enough(np.arange(start, start + size), randomised=False)).any():
            return start + int(found.argmax())
        start, size = start + size, 2 * size
    return None


def _power(n: Indices | int, null: float, true: float, *, randomised: bool) -> Floats:
    if true < null:
        null, true = 1 - null, 1 - true
    kept = binom.isf(LEVEL, n, null)  # the greatest count that does not reject
    spare = (LEVEL - binom.sf(kept, n, null)) / binom.pmf(kept, n, null) if randomised else 0
    return binom.sf(kept, n, true) + spare * binom.pmf(kept, n, true)
