"""The terms of a margin that need no pair: those of one lottery, and those of one payoff from each.

They are evaluated exactly, once, and then rounded. So the pair loop starts from known signs and ranges,
and a branch such as `if(x >= y, …)` is settled before any float is involved.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import lcm, nan
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from certeq.numeric.cycles.batch import Column, ExactBatch
from certeq.numeric.cycles.bounds import ANY_SIGN, LARGE, TINY, UNIT
from certeq.numeric.cycles.pool import Indices, Pool
from certeq.numeric.operations import side
from certeq.symbolic.lotteries.shapes import Shape

FIRST, SECOND = sp.symbols("_first _second")  # the payoffs in a table's formula
ROUNDINGS = 4
_CHUNK = 1 << 17


@dataclass(frozen=True)
class Rounded:
    """Floats within ROUNDINGS * UNIT * size of the exact values, or NaN. A condition is 1 or -1."""

    values: Indices
    sizes: Indices | None  # None: the magnitudes themselves
    signs: frozenset[int]
    extent: tuple[float, float] | None
    denominator: int | None


class Hoisted:
    """Rounds formulas at a fixed list of points. `places` gives the symbols' values at some of them."""

    def __init__(self, numbers: Sequence[Expr], size: int, places: Callable[[Indices], Any]) -> None:
        self.starts = range(0, size, _CHUNK)
        self.batch = lru_cache(1)(lambda i: ExactBatch(numbers, places(np.arange(i, min(i + _CHUNK, size)))))
        self.rounded = cache(lambda node: rounded(self.batch(start)(node) for start in self.starts))
        self.ranks = cache(self._ranks)

    def _ranks(self, node: Any) -> Indices | None:
        """Of the formula's values among each other, if all are fractions."""
        columns = [self.batch(start)(node) for start in self.starts]
        if not all(isinstance(x, fmpq) for column in columns for x in column.values):
            return None
        rank = {x: i for i, x in enumerate(sorted({x for column in columns for x in column.values}))}
        return np.concatenate([column.array(rank.__getitem__) for column in columns])

    @classmethod
    def lotteries(cls, pool: Pool, shape: Shape, members: Indices) -> "Hoisted":
        """For formulas in the symbols of `template(shape, "a")`."""
        return cls(pool.numbers, len(members), lambda i: pool.places(shape, "a", members[i]))

    @classmethod
    def payoffs(cls, pool: Pool, amounts: Indices) -> "Hoisted":
        """For formulas in FIRST and SECOND, as a square table, row by row."""
        n = len(amounts)
        return cls(pool.numbers, n * n, lambda i: {FIRST: amounts[i // n], SECOND: amounts[i % n]})


def rounded(columns: Iterable[Column]) -> Rounded:
    parts, signs, denominator = [], set(), 1
    for codes, exact in columns:
        numbers = [_TRUTHS[x] if x is None or isinstance(x, bool) else x for x in exact]
        sides = [side(x) for x in numbers]
        signs.update(sides)
        if denominator and all(isinstance(x, fmpq) for x in numbers):
            for q in {int(x.q) for x in numbers}:
                denominator = lcm(denominator, q) if denominator < 1 / UNIT else 0
        else:
            denominator = 0
        table = [
            (float(x), float(x.rad()), sign == 0) for x, sign in zip(map(arb, numbers), sides, strict=True)
        ]
        parts.append(np.array(table)[codes])
    values, radii, zero = np.concatenate(parts).T
    with np.errstate(all="ignore"):
        overflows = np.any(abs(values) >= LARGE)
        values = np.where((abs(values) < LARGE) & (radii < LARGE), values, nan)
        known = ~np.isnan(values) & (zero == 0)
        magnitudes = abs(values[known])
        accurate = not overflows and bool(
            np.all((radii[known] <= UNIT * magnitudes) & (magnitudes > 1 / LARGE))
        )
        sizes = None if accurate else np.where(zero, 0, abs(values) + radii / UNIT + TINY)
    extent = (float(magnitudes.min(initial=1)), float(magnitudes.max(initial=1))) if accurate else None
    possible = ANY_SIGN if None in signs else frozenset(sign for sign in signs if sign is not None)
    return Rounded(values, sizes, possible, extent, denominator or None)


_TRUTHS = {True: fmpq(1), False: fmpq(-1), None: arb("nan")}
