"""A theory with a value needs no pairs: it has no cycle, and sorting finds its ties.

Floats sort the lotteries into clusters whose error bounds overlap. Each cluster is then sorted exactly.
"""

from collections.abc import Generator
from functools import cache, cmp_to_key
from itertools import pairwise
from math import comb
from typing import NamedTuple

import numpy as np

from certeq.numeric.cycles.batch import ExactBatch, exactly
from certeq.numeric.cycles.bounds import UNIT
from certeq.numeric.cycles.census import Progress
from certeq.numeric.cycles.hoisting import ROUNDINGS, Hoisted
from certeq.numeric.cycles.kernel import OPEN
from certeq.numeric.cycles.pool import Indices, Pool
from certeq.numeric.cycles.preferences import naming, verdict
from certeq.numeric.integration.integrals import integrated
from certeq.numeric.number import DIGITS
from certeq.numeric.operations import Real, side
from certeq.symbolic.lotteries.shapes import Shape, ranked, values
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.theories.margins import needs_branches, shape_value
from certeq.symbolic.theories.theory import Theory

_CHUNK = 1 << 17


class _Class(NamedTuple):
    """Lotteries that plainly have one value."""

    member: int
    size: int
    value: Real


def ties(theory: Theory, pool: Pool) -> Generator[Progress, None, tuple[int, int]]:
    """The numbers of tied and of undecided pairs."""
    shapes, kinds = pool.shapes(padded=not needs_branches(theory))
    low, high = np.empty((2, len(pool)))
    for start in range(0, len(pool), _CHUNK):
        for kind in np.unique(part := kinds[start : start + _CHUNK]):
            members = start + np.flatnonzero(part == kind)
            low[members], high[members] = _enclosed(theory, pool, shapes[kind], members)
            yield Progress(start, 2 * len(pool))
    order = np.argsort(low)
    clusters = np.cumsum(low[order] > np.maximum.accumulate(np.r_[-np.inf, high[order][:-1]]))
    crowded = np.bincount(clusters)[clusters] > 1
    order, clusters = order[crowded], clusters[crowded]
    tied = undecided = 0
    cuts = np.unique(np.r_[np.searchsorted(clusters, clusters[::_CHUNK]), len(order)])
    for start, stop in pairwise(cuts.tolist()):
        groups: dict[int, list[_Class]] = {}
        for kind in np.unique(part := kinds[order[start:stop]]):
            seats = start + np.flatnonzero(part == kind)
            with exactly():
                batch = ExactBatch(pool.numbers, pool.places(shapes[kind], "a", order[seats]))
                column = batch(shape_value(theory, shapes[kind]).expr)
            _, firsts, sizes = np.unique(column.codes, return_index=True, return_counts=True)
            for i, size in zip(firsts.tolist(), sizes.tolist(), strict=True):
                groups.setdefault(clusters[seats[i]], []).append(_Class(order[seats[i]], size, column.at(i)))
        for i, classes in enumerate(groups.values()):
            more, unknown = _sorted(theory, pool, classes)
            tied, undecided = tied + more, undecided + unknown
            if i % 100 == 0:
                yield Progress(
                    2 * len(pool) - len(order) + start + (stop - start) * i // len(groups), 2 * len(pool)
                )
    return tied, undecided


def _enclosed(theory: Theory, pool: Pool, shape: Shape, members: Indices) -> tuple[Indices, Indices]:
    with exactly():
        formula, hoisted = shape_value(theory, shape), Hoisted.lotteries(pool, shape, members)
        for i in members[hoisted.rounded(formula.domain).values != 1]:
            if formula.expr.has(Binder):  # such as a root, whose existence takes more than a point's tests
                verdict(theory, pool[i], pool[i])
                continue
            with naming(str(lottery := ranked(pool[i]))):
                integrated(shape_value(theory, lottery.shape).at(values(lottery, "a")), DIGITS)  # or raise
        value = hoisted.rounded(formula.expr)
    error = 2 * ROUNDINGS * UNIT * (abs(value.values) if value.sizes is None else value.sizes)
    unknown = np.isnan(value.values)
    return np.where(unknown, -np.inf, value.values - error), np.where(unknown, np.inf, value.values + error)


def _sorted(theory: Theory, pool: Pool, classes: list[_Class]) -> tuple[int, int]:
    """Neighbours that cannot be told apart form a run, in which any pair not shown tied is undecided."""

    @cache
    def compare(i: int, j: int) -> int:
        sign = side(classes[i].value - classes[j].value)
        return verdict(theory, pool[classes[i].member], pool[classes[j].member]) if sign is None else sign

    with exactly():
        order = sorted(
            range(len(classes)), key=cmp_to_key(lambda i, j: compare(i, j) % OPEN and compare(i, j))
        )
        links = [compare(j, i) for i, j in pairwise(order)]
    equals, runs = [classes[order[0]].size], [classes[order[0]].size]
    for i, link in zip(order[1:], links, strict=True):
        equals.append(classes[i].size + (equals.pop() if link == 0 else 0))
        runs.append(classes[i].size + (runs.pop() if link != 1 else 0))
    tied = sum(comb(size, 2) for size in equals)
    return tied, sum(comb(size, 2) for size in runs) - tied
