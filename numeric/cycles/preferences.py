"""Exact preferences between blocks of a pool's lotteries. There is a class for each kind of theory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from itertools import pairwise, product
from math import comb

import numpy as np

from certeq.core.errors import UndecidedError, UndefinedError
from certeq.numeric.compare import preference
from certeq.numeric.cycles.batch import ExactBatch, exactly
from certeq.numeric.cycles.generation import PairSide, generate
from certeq.numeric.cycles.hoisting import Hoisted
from certeq.numeric.cycles.kernel import OPEN, Kernel
from certeq.numeric.cycles.pool import Indices, Pool, symbolic_act
from certeq.numeric.expectations import general_sign, law
from certeq.numeric.operations import side
from certeq.numeric.solvers import solver
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.antisymmetry import (
    doubtful,
    not_antisymmetric,
    renaming,
    reversed_margin,
)
from certeq.symbolic.theories.margins import margin, needs_branches, sees_states, shape_margin
from certeq.symbolic.theories.theory import Theory

COMPILED_PAIRS = 20_000_000  # from here on, Numba repays the time that it takes to load
_TABLE_WIDTH = 400  # payoffs
_KEPT = 512  # long lotteries
_BATCH = 1 << 15  # pairs
_SAMPLE = 40  # lotteries of each shape, among which a witness against antisymmetry is sought


class Preferences(ABC):
    tile: int  # the side of a square of pairs that takes well under a second

    def __init__(self, theory: Theory, pool: Pool) -> None:
        self.theory, self.pool = theory, pool
        self.kinds = np.zeros(len(pool), np.intp)  # lotteries are fastest compared in this order
        self.step: object = None  # the exact work in hand, if the time limit must bound it
        self._pair = lru_cache(1 << 20)(self._compared)
        self._lottery = lru_cache(_KEPT)(pool.shown)
        self._law = lru_cache(_KEPT)(lambda i: law(self._lottery(i)))

    @abstractmethod
    def signs(self, rows: Indices, columns: Indices) -> Indices:
        """1 where the row is preferred, -1 where the column is, 0 for a tie, and OPEN if undecided."""

    def one_by_one(self, rows: Indices, columns: Indices) -> Indices:
        """The signs, with no formula for the lotteries' shapes."""
        signs = np.zeros((len(rows), len(columns)), np.int8)
        for (i, row), (j, column) in product(enumerate(rows.tolist()), enumerate(columns.tolist())):
            if row != column:
                sign = self._pair(min(row, column), max(row, column))
                signs[i, j] = sign if row < column or sign == OPEN else -sign
        return signs

    def _compared(self, i: int, j: int) -> int:
        a, b = self._lottery(i), self._lottery(j)
        with self.bounded():
            forth = self._sign(i, j)
            if self.theory.symmetric_by_construction or forth == OPEN:
                return forth
            if (back := self._sign(j, i)) not in (-forth, OPEN):
                raise not_antisymmetric(a, b)
            return OPEN if back == OPEN else forth

    def _sign(self, i: int, j: int) -> int:
        a, b = self._lottery(i), self._lottery(j)
        general = not (needs_branches(self.theory) or Pair(a, b).shared)
        return (general and general_sign(self.theory, self._law(i), self._law(j))) or verdict(
            self.theory, a, b
        )

    @contextmanager
    def bounded(self) -> Iterator[None]:
        """Exact work that could take any time. It gives no sign of life, so that the time limit holds."""
        with exactly():
            outer, self.step = self.step, object()
            try:
                yield
            finally:
                self.step = outer


def preferences_for(theory: Theory, pool: Pool) -> Preferences:
    with exactly():
        if not theory.closed:
            return _Delegate(theory, pool)
        return (_Mixed if pool.originals and sees_states(theory) else FormulaPreferences)(theory, pool)


def verdict(theory: Theory, a: Finite, b: Finite) -> int:
    """One pair, by the exact sign of its margin."""
    try:
        with exactly(), naming(f"A = {a} and B = {b}"):
            sign = preference(theory, a, b)
    except UndecidedError:
        return OPEN
    return OPEN if sign is None else sign


@contextmanager
def naming(lotteries: str) -> Iterator[None]:
    try:
        yield
    except UndefinedError as error:
        raise UndefinedError(f"the theory is undefined at {lotteries}: {error}") from None


class FormulaPreferences(Preferences):
    """Floats decide where their error bound allows, then fractions and balls, then the test for zero."""

    def __init__(self, theory: Theory, pool: Pool) -> None:
        super().__init__(theory, pool)
        self.padded = not needs_branches(theory)
        self.shapes, self.kinds = pool.shapes(padded=self.padded)
        self.members = [np.flatnonzero(self.kinds == kind) for kind in range(len(self.shapes))]
        self.seats = np.zeros(len(pool), np.intp)  # among the lotteries of the same kind
        for members in self.members:
            self.seats[members] = np.arange(len(members))
        self.hoisted = [
            Hoisted.lotteries(pool, *each) for each in zip(self.shapes, self.members, strict=True)
        ]
        self.amounts = np.unique(pool.payoffs)
        tabulated = len(self.amounts) <= min(_TABLE_WIDTH, len(pool) // 2)
        self.tables = Hoisted.payoffs(pool, self.amounts) if tabulated else None
        self.tile = 8192 if comb(len(pool), 2) >= COMPILED_PAIRS else 2048
        self.margins = cache(self._margins)
        self.domain = cache(lambda formula: formula.domain)
        self.verdict = lru_cache(_BATCH)(partial(verdict, theory))
        self.ready: dict[tuple[int, int], Kernel] = {}

    def signs(self, rows: Indices, columns: Indices) -> Indices:
        kinds = self.kinds[rows], self.kinds[columns]
        if any(np.any(each[:-1] > each[1:]) for each in kinds):
            i, j = (np.argsort(each, kind="stable") for each in kinds)
            return self.signs(rows[i], columns[j])[np.ix_(np.argsort(i), np.argsort(j))]
        out = np.empty((len(rows), len(columns)), np.int8)
        for g, down in _runs(kinds[0]):
            for h, across in _runs(kinds[1]):
                if g <= h:
                    block = self._block(g, h, rows[down], columns[across])
                else:
                    block = self._block(h, g, columns[across], rows[down]).T
                    np.negative(block, out=block, where=block != OPEN)
                if block.shape == out.shape:
                    return block
                out[down, across] = block
        return out

    def is_long(self, g: int, h: int) -> bool:
        """Whether a formula for these two kinds would be too long to build."""
        return (
            not self.pool.states
            and max(self.shapes[k].branches for k in (g, h)) > self.theory.most_branches_by_shape
        )

    def is_large(self, g: int, h: int) -> bool:
        """Whether these two kinds have enough pairs for compiled code."""
        pairs = len(self.members[g]) * len(self.members[h]) // (1 + (g == h))
        return pairs >= COMPILED_PAIRS and self.kernel(g, h).compiles

    def kernel(self, g: int, h: int) -> Kernel:
        if (g, h) not in self.ready:  # else no thread need wait for another's exact work
            with exactly():
                if (g, h) not in self.ready:
                    sides = self._side(g, "a"), self._side(h, "b")
                    self.ready[g, h] = generate(self.margins(g, h), *sides, self.tables, len(self.amounts))
        return self.ready[g, h]

    def paired(self, g: int, h: int, first: Indices, second: Indices) -> Indices:
        """The sign of each of the first lotteries, of kind g, against the second in the same place."""
        signs = np.zeros(len(first), np.int8)
        for part in _batches(np.flatnonzero(first != second)):
            signs[part] = self.kernel(g, h).paired(self.seats[first[part]], self.seats[second[part]])
        for part in _batches(np.flatnonzero(signs == OPEN)):
            with exactly():
                signs[part] = self._settled(g, h, first[part], second[part])
        return signs

    def _block(self, g: int, h: int, rows: Indices, columns: Indices) -> Indices:
        if self.is_long(g, h):
            return self.one_by_one(rows, columns)
        signs = self.kernel(g, h).signs(self.seats[rows], self.seats[columns], compiled=self.is_large(g, h))
        if signs.max() < OPEN:
            return signs
        i, j = np.divmod(np.flatnonzero(signs == OPEN), len(columns))
        signs[i, j] = 0
        for part in _batches(np.flatnonzero(rows[i] != columns[j])):
            with exactly():
                signs[i[part], j[part]] = self._settled(g, h, rows[i[part]], columns[j[part]])
        return signs

    def both_ways(self, a: Shape, b: Shape) -> tuple[Formula, Formula]:
        """margin(A, B) and -margin(B, A), in the symbols of the two shapes. Each has the domain of both."""
        if self.pool.states:
            first, second = (symbolic_act(self.pool.states, name) for name in "ab")
            forth, back = margin(self.theory, first, second), margin(self.theory, second, first)
            back = Formula(-back.expr, back.requirements)
        else:
            forth, back = shape_margin(self.theory, a, b), reversed_margin(self.theory, a, b)
        needs = tuple(dict.fromkeys(forth.requirements + back.requirements))
        return Formula(forth.expr, needs), Formula(back.expr, needs)

    def _margins(self, g: int, h: int) -> tuple[Formula, ...]:
        """One margin if antisymmetry is proved. Otherwise each pair is compared both ways."""
        with self.bounded():
            forth, back = self.both_ways(self.shapes[g], self.shapes[h])
            if not doubtful(forth.expr - back.expr, self.shapes[g], self.shapes[h]):
                return (forth,)
        samples = (self.members[k][:: len(self.members[k]) // _SAMPLE + 1] for k in (g, h))
        first, second = (each.ravel() for each in np.meshgrid(*samples))
        batch = self._batch(g, h, first, second)
        unequal = batch(forth.expr - back.expr).array(side, bool)
        for i in np.flatnonzero(unequal & batch(forth.domain).array(bool, bool)):
            raise not_antisymmetric(self.pool[first[i]], self.pool[second[i]])
        return forth, back

    def _side(self, kind: int, name: str) -> PairSide:
        shape, members = self.shapes[kind], self.members[kind]
        payoffs = enumerate(template(shape, name).payoffs if self.tables else ())
        amounts = {x: np.searchsorted(self.amounts, self.pool.payoffs[members, j]) for j, x in payoffs}
        return PairSide(self.hoisted[kind], renaming(shape, name, "a"), amounts)

    def _batch(self, g: int, h: int, first: Indices, second: Indices) -> ExactBatch:
        places = self.pool.places(self.shapes[g], "a", first) | self.pool.places(self.shapes[h], "b", second)
        return ExactBatch(self.pool.numbers, places)

    def _settled(self, g: int, h: int, first: Indices, second: Indices) -> Indices:
        batch, margins = self._batch(g, h, first, second), self.margins(g, h)
        signs, *others = (
            batch(m.expr).array(lambda x: OPEN if (s := side(x)) is None else s, np.int8) for m in margins
        )
        if not others:  # tables repeat lotteries, and no ball shows that margin(A, A) is 0
            signs[self.pool.same(first, second)] = 0
        for other in others:
            signs[signs != other] = OPEN
        for formula in margins:
            signs[~batch(self.domain(formula)).array(bool, bool)] = OPEN
        for i in np.flatnonzero(signs == OPEN):
            a, b = self.pool[first[i]], self.pool[second[i]]
            forth = self.verdict(a, b)
            mirrored = not others and batch(self.domain(margins[0])).at(i)
            back = -forth if mirrored else self.verdict(b, a)
            if OPEN not in (forth, back):
                if forth != -back:
                    raise not_antisymmetric(a, b)
                signs[i] = forth
        return signs


class _Mixed(Preferences):
    """Acts beside other lotteries: some pairs share their states, and others are independent."""

    tile = 128

    def signs(self, rows: Indices, columns: Indices) -> Indices:
        return self.one_by_one(rows, columns)


class _Delegate(Preferences):
    """Chains and populations have solvers of their own, and are antisymmetric by construction."""

    tile = 128

    def __init__(self, theory: Theory, pool: Pool) -> None:
        super().__init__(theory, pool)
        self.tournament = solver(theory).tournament([pool[i] for i in range(len(pool))])

    def signs(self, rows: Indices, columns: Indices) -> Indices:
        later, earlier = np.maximum.outer(rows, columns), np.minimum.outer(rows, columns)
        pairs, places = np.unique(later * len(self.pool) + earlier, return_inverse=True)
        first, second = np.divmod(pairs, len(self.pool))
        signs, apart = np.zeros(len(pairs), np.int8), first != second
        with exactly():
            signs[apart] = self.tournament.preferences(first[apart], second[apart])
        table = signs[places].reshape(later.shape)
        return np.where((rows[:, None] < columns) & (table != OPEN), -table, table)


def _batches(places: Indices) -> Iterator[Indices]:
    return (places[start : start + _BATCH] for start in range(0, len(places), _BATCH))


def _runs(kinds: Indices) -> Iterator[tuple[int, slice]]:
    starts = np.flatnonzero(np.diff(kinds, prepend=-1, append=-1)).tolist()
    return ((int(kinds[start]), slice(start, stop)) for start, stop in pairwise(starts))
