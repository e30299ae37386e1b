"""Whether two theories ever have opposite preferences in a pool, decided exactly."""

from collections.abc import Iterator, Sequence

import numpy as np

from certeq.core.errors import UndecidedError
from certeq.numeric.cycles.batch import ExactBatch, exactly
from certeq.numeric.cycles.kernel import OPEN
from certeq.numeric.cycles.pool import Indices, Pool
from certeq.numeric.cycles.preferences import preferences_for, verdict
from certeq.numeric.fits.disagreement import as_batch
from certeq.numeric.floats import margins as floats
from certeq.numeric.operations import side
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_BLOCK = 1 << 13  # pairs


def opposed_pair(theories: Sequence[Theory], pool: Pool) -> Iterator[tuple[Finite, Finite] | float]:
    """The part that is done, now and then. It ends with a pair if there is one."""
    if all(map(margins.has_value, theories)):
        # Values are transitive, so it is enough that neither theory ever descends along one order.
        ranks = (floats.values(theory, as_batch(pool))() for theory in theories)
        order = np.argsort(sum(each / np.nanmax([*abs(each), 1e-300]) for each in ranks), kind="stable")
        for start in range(0, len(pool) - 1, _BLOCK):
            chain = order[start : start + _BLOCK + 1]
            if not all(_never_descends(theory, pool, chain) for theory in theories):
                break
            yield start / len(pool)
        else:
            return
    first, second = (preferences_for(theory, pool) for theory in theories)
    size, undecided = min(first.tile, second.tile, 512), 0
    blocks = np.split(np.arange(len(pool)), range(size, len(pool), size))
    for done, rows in enumerate(blocks):
        for columns in blocks[: done + 1]:
            a, b = first.signs(rows, columns), second.signs(rows, columns)
            for i, j in np.argwhere((a * b == -1) & (a != OPEN) & (b != OPEN)):
                yield pool[rows[i]], pool[columns[j]]
                return
            undecided += (((a == OPEN) & (b != 0)) | ((b == OPEN) & (a != 0))).sum()
            yield (done / len(blocks)) ** 2
    if undecided:
        raise UndecidedError("no disagreement was found, but some pairs are too close to a tie to decide")


def _never_descends(theory: Theory, pool: Pool, chain: Indices) -> bool:
    shapes, kinds = pool.shapes(padded=not margins.needs_branches(theory))
    later, earlier = chain[1:], chain[:-1]
    for g, h in set(zip(kinds[later].tolist(), kinds[earlier].tolist(), strict=True)):
        a, b = (each[(kinds[later] == g) & (kinds[earlier] == h)] for each in (later, earlier))
        margin = margins.shape_margin(theory, shapes[g], shapes[h])
        with exactly():
            batch = ExactBatch(pool.numbers, pool.places(shapes[g], "a", a) | pool.places(shapes[h], "b", b))
            shown = batch(margin.expr).array(lambda number: side(number) in (0, 1), bool)
            shown &= batch(margin.domain).array(bool, bool)
        if any(
            verdict(theory, pool[i], pool[j]) not in (0, 1) for i, j in zip(a[~shown], b[~shown], strict=True)
        ):
            return False
    return True
