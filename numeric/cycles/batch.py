"""A formula at many exact points at once: in fractions while it stays rational, and in balls after that.

Each operation is done once for each distinct choice of its operands, so u(x) costs as many evaluations
as there are payoffs. Whatever balls leave open about a condition goes to the exact test of `Point`.
"""

import operator
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from math import lcm, prod
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import arb, ctx, fmpq
from sympy import Expr
from sympy.logic.boolalg import BooleanFunction

from certeq.core import balls
from certeq.core.nodes import If, Kink, Relation
from certeq.core.sign import Point
from certeq.numeric.cycles.pool import Indices
from certeq.numeric.operations import BITS, constant, operation

_LOCK = threading.RLock()


@contextmanager
def exactly() -> Iterator[None]:
    """All threads share FLINT's precision, so they take turns at exact work."""
    with _LOCK, ctx.workprec(BITS):
        yield


class Column(NamedTuple):
    """The entry at point i is `values[codes[i]]`."""

    codes: Indices
    values: list[Any]

    def at(self, i: Any) -> Any:
        return self.values[self.codes[i]]

    def array(self, convert: Callable[[Any], Any], dtype: Any = float) -> Indices:
        return np.array([convert(value) for value in self.values], dtype)[self.codes]


class ExactBatch:
    """Point i gives each symbol the value `numbers[places[symbol][i]]`. Use it within `exactly()`."""

    def __init__(self, numbers: Sequence[Expr], places: Mapping[sp.Symbol, Indices]) -> None:
        self.numbers, self.places = numbers, places
        self.size = len(next(iter(places.values())))
        self.known: dict[Any, Column] = {}

    def __call__(self, node: Any) -> Column:
        """Numbers for an expression, and True, False or None for a condition."""
        if node not in self.known:
            self.known[node] = self._evaluate(node)
        return self.known[node]

    def point(self, i: Any) -> Point:
        return Point({symbol: self.numbers[places[i]] for symbol, places in self.places.items()})

    def _evaluate(self, node: sp.Basic) -> Column:
        if node in self.places:
            used, codes = _distinct(self.places[node])
            return Column(codes, [constant(self.numbers[place]) for place in used.tolist()])
        if not node.free_symbols:
            value = constant(node) if isinstance(node, Expr) else Point().holds(node)
            return Column(np.zeros(self.size, np.intp), [value])
        if node.is_Add or node.is_Mul:
            if (column := _in_integers([*map(self, node.args)], add=node.is_Add)) is not None:
                return column
            step = partial(_apply, operator.add if node.is_Add else operator.mul)
            column = reduce(step, sorted(map(self, node.args), key=lambda column: len(column.values)))
            return _interned(column) if node.is_Add else column
        if function := operation(node):
            column = _apply(function, *map(self, node.args))
            if isinstance(node, Relation) or node.func in balls.PREDICATES:
                return self._settled(node, column)
            return _interned(column) if isinstance(node, BooleanFunction | If | Kink) else column
        inputs = reduce(partial(_apply, lambda *_: None), map(self, node.free_symbols))
        return self._settled(node, Column(inputs.codes, [None] * len(inputs.values)))

    def _settled(self, node: sp.Basic, column: Column) -> Column:
        """With the gaps filled in, one point at a time."""
        if gaps := [code for code, value in enumerate(column.values) if value is None]:
            points = np.zeros(len(column.values), np.intp)
            points[column.codes] = np.arange(self.size)
            for code in gaps:
                point = self.point(points[code])
                column.values[code] = point.ball(node, BITS) if isinstance(node, Expr) else point.holds(node)
        return _interned(column)


def _apply(function: Callable[..., Any], *operands: Column) -> Column:
    codes = operands[0].codes
    for operand in operands[1:]:
        if len(operand.values) > 1:
            codes = _distinct(codes * len(operand.values) + operand.codes)[1]
    points = np.zeros(codes.max(initial=-1) + 1, np.intp)
    points[codes] = np.arange(len(codes))
    chosen = (map(operand.values.__getitem__, operand.codes[points].tolist()) for operand in operands)
    return Column(codes, list(map(function, *chosen)))


def _in_integers(operands: list[Column], *, add: bool) -> Column | None:
    """A sum or a product of fractions, if over a common denominator it cannot overflow 64 bits."""
    denominators = []
    for operand in operands:
        common = 1
        for x in operand.values:
            if not isinstance(x, fmpq) or (common := lcm(common, int(x.q))) >> 62:
                return None
        denominators.append(common)
    common = lcm(*denominators) if add else prod(denominators)
    scales = [common] * len(operands) if add else denominators
    numerators = [[int((x * n).p) for x in each.values] for each, n in zip(operands, scales, strict=True)]
    if (sum if add else prod)(max(map(abs, each), default=0) + 1 for each in numerators) >> 62:
        return None
    arrays = (
        np.array(each, np.int64)[operand.codes] for each, operand in zip(numerators, operands, strict=True)
    )
    results, codes = _distinct(reduce(np.add if add else np.multiply, arrays))
    return Column(codes, [fmpq(n, common) for n in results.tolist()])


def _distinct(numbers: Indices) -> tuple[Indices, Indices]:
    """As `np.unique` with its inverse, but without sorting where the whole numbers lie close together."""
    if not len(numbers) or int(numbers.max()) - int(low := numbers.min()) > 8 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    present = np.bincount(shifted := numbers - low) > 0
    return low + np.flatnonzero(present), (present.cumsum() - 1)[shifted]


def _interned(column: Column) -> Column:
    """With one code for each rational or truth. Two balls are never taken for the same number."""
    keys = [
        (int(x.p), int(x.q)) if isinstance(x, fmpq) else (i,) if isinstance(x, arb) else x
        for i, x in enumerate(column.values)
    ]
    values = dict(zip(keys, column.values, strict=True))
    codes = {key: code for code, key in enumerate(values)}
    return Column(np.array([codes[key] for key in keys])[column.codes], list(values.values()))
