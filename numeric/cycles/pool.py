"""The lotteries that a search runs over, simplest first, held as arrays.

One lottery is simpler than another if its most elaborate payoff is smaller, then if it has fewer
branches, then if its probabilities have smaller denominators, and then if its payoffs have a smaller sum.
"""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cmp_to_key
from itertools import chain, combinations, islice
from math import comb
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.limits import BRANCHES, GRID_LOTTERIES, GRID_PAYOFFS, GRID_STEPS
from certeq.symbolic.lotteries.acts import Act, act, require_same_states
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, decided_sign
from certeq.symbolic.lotteries.shapes import Ranked, Shape, ranked, template
from certeq.symbolic.notation.inputs import as_number
from certeq.symbolic.terms.printing import amount

Indices = NDArray[Any]
_ELABORATE = 1 << 40  # the height of an irrational number, and the cap on any other
_LARGE = 20_000  # lotteries, from which on a leaner kernel repays one more shape


@dataclass(frozen=True, eq=False)
class Pool:
    """Row i of `payoffs` and `chances` is lottery i, best branch first, as places in `numbers`.

    A short row is filled up with its last payoff at probability 0. A pool with `states` holds acts, whose
    payoffs are in the order of the states instead.
    """

    numbers: tuple[Expr, ...]
    payoffs: Indices
    chances: Indices
    branches: Indices
    losses: Indices
    states: tuple[Expr, ...] = ()  # their probabilities
    originals: "Pool | Sequence[Finite]" = ()  # if the rows are only the laws of acts: what was given

    @classmethod
    def of(cls, lotteries: Iterable[Lottery]) -> "Pool":
        given = []
        for lottery in lotteries:
            if not isinstance(lottery, Finite) or lottery.free_symbols:
                raise InputError(f"a search for cycles needs finite lotteries of numbers, not {lottery}")
            given.append(lottery)
        acts = [lottery for lottery in given if lottery.states]
        for other in acts[1:]:
            require_same_states(acts[0], other)
        states = tuple(p for _, p in acts[0].states) if acts and len(acts) == len(given) else ()
        rows = [lottery.states if states else ranked(lottery).items for lottery in given]
        places: dict[Expr, int] = {sp.S.Zero: 0}
        branches = np.array([len(row) for row in rows], np.int32)
        payoffs, chances = np.zeros((2, len(rows), branches.max(initial=1)), np.int32)
        for i, row in enumerate(rows):
            for j, (x, p) in enumerate(row):
                payoffs[i, j:], chances[i, j] = (places.setdefault(n, len(places)) for n in (x, p))
        pool, order = _simplest_first(tuple(places), payoffs, chances, branches)
        return replace(
            pool, states=states, originals=[given[i] for i in order] if acts and not states else ()
        )

    def pool(self) -> "Pool":
        return self

    def laws(self) -> "Pool":
        """The same pool, for a theory that does not ask which payoffs of two acts come in the same state."""
        if not self.states:
            return self
        possible = [j for j, p in enumerate(self.states) if decided_sign(p)]
        amounts = ascending(self.numbers[place] for place in np.unique(self.payoffs))
        rank = {amount: i for i, amount in enumerate(reversed(amounts))}
        ranks = np.array([rank.get(number, 0) for number in self.numbers])[self.payoffs[:, possible]]
        # Acts that rank the states alike have laws with the same probabilities.
        order = np.argsort(ranks, axis=1, kind="stable")
        best_first = np.take_along_axis(ranks, order, 1)
        levels: Indices = np.cumsum(np.diff(best_first, axis=1, prepend=best_first[:, :1]) > 0, axis=1)
        alike = np.array([possible.index(self.states.index(self.states[j])) for j in possible])
        patterns, kinds = np.unique(np.c_[alike[order], levels], axis=0, return_inverse=True)
        places = {number: i for i, number in enumerate([*rank, *({sp.S.Zero} - rank.keys())])}
        chances = np.zeros((len(patterns), len(possible)), np.int32)
        for row, pattern in zip(chances, patterns, strict=True):
            states, level = pattern.reshape(2, -1)
            for j in range(len(possible)):
                chance = sp.Add(*(self.states[possible[state]] for state in states[level == j]))
                row[j] = places.setdefault(chance, len(places))
        payoffs = np.repeat(best_first[:, -1:], len(possible), axis=1).astype(np.int32)
        np.put_along_axis(payoffs, levels, best_first, 1)
        branches = (levels[:, -1] + 1).astype(np.int32)
        losses = _losses(tuple(places), payoffs, branches)
        return Pool(tuple(places), payoffs, chances[kinds.ravel()], branches, losses, originals=self)

    def __len__(self) -> int:
        return len(self.branches)

    def __getitem__(self, i: Any) -> Finite:
        row = islice(zip(self.payoffs[i], self.chances[i], strict=True), self.branches[i])
        items = tuple(Branch(self.numbers[x], self.numbers[p]) for x, p in row)
        return act(items) if self.states else Ranked(items, loss_count=int(self.losses[i]))

    def shown(self, i: Any) -> Finite:
        """Lottery i as the user knows it: an act, where the row is its law."""
        return (self.originals or self)[i]

    def same(self, first: Indices, second: Indices) -> Indices:
        """For each pair, whether it is one lottery listed twice."""
        payoffs, chances = (table[first] == table[second] for table in (self.payoffs, self.chances))
        return (payoffs & chances).all(1)

    def shapes(self, *, padded: bool = False) -> tuple[list[Shape], Indices]:
        """The shapes, and each lottery's place among them.

        A theory that only takes expectations allows padding: the shape then ignores losses, and a rare
        number of branches joins the next larger one.
        """
        if self.states:
            return [Shape(len(self.states), 0)], np.zeros(len(self), np.intp)
        width = self.payoffs.shape[1] + 1
        keys = self.branches * width + self.losses
        if padded:
            counts, widths, wider = np.bincount(self.branches), np.arange(width), 0
            for n in np.flatnonzero(counts)[::-1]:
                joins = wider and wider <= 2 * n + 2 and counts[n] <= max(counts[wider] // 4, 500)
                widths[n] = wider = wider if joins else n
            keys = widths[self.branches] * width
            if len(self) > _LARGE:  # sure 0, the simplest of all, alone would make a kernel test for 0/0
                keys[0] = self.branches[0] * width
        distinct, places = np.unique(keys, return_inverse=True)
        return [Shape(*divmod(int(key), width)) for key in distinct], places

    def places(self, shape: Shape, side: str, rows: Indices) -> dict[sp.Symbol, Indices]:
        """For each symbol of the shape's template, its values in these lotteries, as places in `numbers`."""
        return {
            symbol: table[rows, j]
            for j, branch in enumerate(template(shape, side).items)
            for symbol, table in zip(branch, (self.payoffs, self.chances), strict=True)
            if symbol.is_Symbol
        }


@dataclass(frozen=True, repr=False)
class Grid:
    """Every lottery with at most so many different payoffs, and probabilities in multiples of 1/steps."""

    payoffs: tuple[Expr, ...]  # best first
    steps: int
    branches: int
    acts: ClassVar[bool] = False

    @classmethod
    def of(cls, payoffs: Iterable[Any], steps: int = 10, branches: int = 2) -> "Grid":
        check_sizes(steps, branches)
        most = GRID_PAYOFFS.most + 1
        if isinstance(payoffs, Sized):
            GRID_PAYOFFS.check(len(payoffs[:most] if isinstance(payoffs, range) else payoffs))
        given = {as_number(payoff) for payoff in islice(payoffs, most)}
        GRID_PAYOFFS.check(len(given))
        if not given or any(payoff.free_symbols or payoff in (sp.oo, -sp.oo) for payoff in given):
            raise InputError("a grid needs at least one payoff, and each must be a finite number")
        order = ascending(given)[::-1]
        order = [x for i, x in enumerate(order) if not i or x.is_Rational or decided_sign(order[i - 1] - x)]
        grid = cls(tuple(order), int(steps), int(min(branches, steps, len(order))))
        for width in range(1, grid.branches + 1):
            GRID_LOTTERIES.check(grid._count(width))
        return grid

    def __len__(self) -> int:
        return self._count(self.branches)

    def _count(self, width: int) -> int:
        return sum(comb(len(self.payoffs), n) * comb(self.steps - 1, n - 1) for n in range(1, width + 1))

    def pool(self) -> Pool:
        """The number at place k is k/steps, and the payoffs follow."""
        payoffs, chances, branches = [], [], []
        for n in range(1, self.branches + 1):
            paid = _subsets(len(self.payoffs), n) + self.steps + 1
            cuts = np.pad(
                _subsets(self.steps - 1, n - 1) + 1, [(0, 0), (1, 1)], constant_values=(0, self.steps)
            )
            padding = [(0, 0), (0, self.branches - n)]
            payoffs.append(np.repeat(np.pad(paid, padding, "edge"), len(cuts), axis=0))
            chances.append(np.tile(np.pad(np.diff(cuts), padding), (len(paid), 1)))
            branches.append(np.full(len(paid) * len(cuts), n, np.int32))
        numbers = (*(sp.Rational(k, self.steps) for k in range(self.steps + 1)), *self.payoffs)
        return _simplest_first(numbers, *map(np.concatenate, (payoffs, chances, branches)))[0]

    def __repr__(self) -> str:
        low, high = self.payoffs[-1], self.payoffs[0]
        extent = f"{amount(low)}..{amount(high)}"
        whole = all(x.is_Integer for x in self.payoffs) and high - low == len(self.payoffs) - 1
        return _described(
            f"payoffs {extent}" if whole else f"{len(self.payoffs):,} payoffs in {extent}", self
        )


class ActGrid(Grid):
    """Every act on equally likely states, of which there are `branches`."""

    acts = True

    @classmethod
    def on(cls, payoffs: Iterable[Any], states: int) -> "ActGrid":
        amounts = Grid.of(payoffs, 1, 1).payoffs
        BRANCHES.check(states)
        GRID_LOTTERIES.check(len(amounts) ** states)
        return cls(amounts, states, states)

    def __len__(self) -> int:
        return len(self.payoffs) ** self.branches

    def pool(self) -> Pool:
        n, width, chance = len(self.payoffs), self.branches, sp.Rational(1, self.branches)
        payoffs = (np.arange(len(self))[:, None] // n ** np.arange(width)[::-1] % n).astype(np.int32)
        numbers = (*reversed(self.payoffs), chance)
        pool, _ = _simplest_first(
            numbers, payoffs, np.full_like(payoffs, n), np.full(len(self), width, np.int32)
        )
        return replace(pool, states=(chance,) * width)


@dataclass(frozen=True, repr=False)
class PayoffRange:
    """As a grid, but with payoffs anywhere from low to high."""

    low: sp.Rational
    high: sp.Rational
    steps: int
    branches: int
    acts: bool = False  # on as many equally likely states as there are `branches`

    def __repr__(self) -> str:
        return _described(f"any payoffs from {amount(self.low)} to {amount(self.high)}", self)


def _described(payoffs: str, lotteries: Grid | PayoffRange) -> str:
    if lotteries.acts:
        states = "states" if lotteries.branches > 1 else "state"
        return f"{payoffs}, acts on {lotteries.branches} equally likely {states}"
    if lotteries.branches == 1:
        return f"{payoffs}, each for sure"
    return f"{payoffs}, probabilities in steps of 1/{lotteries.steps}, up to {lotteries.branches} branches"


def check_sizes(steps: int, branches: int) -> None:
    for name, size in (("steps", steps), ("branches", branches)):
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"{name} must be a whole number, 1 or more")
    GRID_STEPS.check(steps)


def symbolic_act(states: Sequence[Expr], side: str) -> Act:
    """On states with these probabilities, with the symbols of a template for its payoffs."""
    return act(list(zip(template(Shape(len(states), 0), side).payoffs, states, strict=True)))


def ascending(numbers: Iterable[Expr]) -> list[Expr]:
    given = list(numbers)
    return sorted(given, key=_exactly if all(x.is_Rational for x in given) else _by_sign)


def _exactly(number: sp.Rational) -> Any:
    return number.p if number.q == 1 else number


@cmp_to_key
def _by_sign(a: Expr, b: Expr) -> int:
    return decided_sign(a - b)


def _subsets(size: int, n: int) -> Indices:
    flat = np.fromiter(chain.from_iterable(combinations(range(size), n)), np.int32)
    return flat.reshape(comb(size, n), n)


def _simplest_first(
    numbers: Sequence[Expr], payoffs: Indices, chances: Indices, branches: Indices
) -> tuple[Pool, Indices]:
    """The pool, and where each of its rows stood."""
    heights = np.array([min(abs(n.p) + n.q, _ELABORATE) if n.is_Rational else _ELABORATE for n in numbers])
    denominators = np.array([min(n.q, _ELABORATE) if n.is_Rational else _ELABORATE for n in numbers])
    losses, sizes = _losses(numbers, payoffs, branches), heights[payoffs]
    order = np.lexsort((losses, sizes.sum(1), denominators[chances].max(1), branches, sizes.max(1)))
    return Pool(tuple(numbers), payoffs[order], chances[order], branches[order], losses[order]), order


def _losses(numbers: Sequence[Expr], payoffs: Indices, branches: Indices) -> Indices:
    negative = np.array([decided_sign(n) < 0 for n in numbers])
    return (negative[payoffs] & (np.arange(payoffs.shape[1]) < branches[:, None])).sum(1, np.int32)
