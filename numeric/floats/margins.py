"""The values, margins and shares of a theory with a closed margin, on batches of lotteries.

A formula is generated once for a shape, and NumPy runs it over all the rows of that shape. Each function
here gives an evaluator, which takes an array for each of `symbols`. Those broadcast against the rows, on
the last axis. Where the theory is undefined, or floats overflow, the result is not finite.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from certeq.numeric.chains.bounds import Floats, as_float
from certeq.numeric.floats.batches import Batch, Indices
from certeq.numeric.floats.programs import Numbers, Program, Symbols
from certeq.symbolic.lotteries.acts import Pair, act
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories import margins as formulas
from certeq.symbolic.theories.lambdified import Evaluator, lambdified
from certeq.symbolic.theories.theory import Theory

AMOUNT = template(Shape(1, 0), "a").payoffs[0]  # among `symbols`, it stands for the payoff of a sure A
_UNUSED = sp.Symbol("_unused")
_Group = tuple[tuple[Any, ...], Indices, Numbers]  # its shapes, its rows, and its templates' numbers


def values(theory: Theory, batch: Batch, symbols: Symbols = ()) -> Evaluator:
    return _by_formula(formulas.shape_value, theory, symbols, batch)


def margins(theory: Theory, a: Batch, b: Batch, symbols: Symbols = ()) -> Evaluator:
    if formulas.has_value(theory):
        # Both values are written in A's template, but what the caller gives for that is meant for A alone.
        others = tuple(_UNUSED if symbol == AMOUNT else symbol for symbol in symbols)
        first, second = values(theory, a, symbols), values(theory, b, others)
        return lambda *parameters: first(*parameters) - second(*parameters)
    return _by_formula(formulas.shape_margin, theory, symbols, a, b)


def shares(theory: Theory, a: Batch, b: Batch, symbols: Symbols = ()) -> Evaluator:
    return _by_formula(formulas.shape_share, theory, symbols, a, b)


def minding_states(
    independent: Evaluator, theory: Theory, pairs: Sequence[Sequence[Finite]], symbols: Symbols, share: bool
) -> Evaluator:
    """A batch holds only laws. So where one of its first rows is a pair of acts, that row is done again."""
    by_chances: dict[tuple[sp.Expr, ...], list[int]] = defaultdict(list)
    for row, (a, b) in enumerate(pairs):
        if Pair(a, b).shared and formulas.sees_states(theory):
            by_chances[tuple(p for _, p in a.states)].append(row)
    if not by_chances:
        return independent
    rows, groups = np.concatenate(list(by_chances.values())), []
    for chances, members in by_chances.items():
        payoffs = np.array([[as_float(x) for each in pairs[row] for x, _ in each.states] for row in members])
        numbers = dict(zip(_act_symbols(len(chances)), payoffs.T, strict=True))
        groups.append(((chances, share), np.flatnonzero(np.isin(rows, members)), numbers))
    shared = by_shape(lambda key, names: _generated(_on_states, (theory, *key), names), symbols, iter(groups))

    def evaluate(*parameters: Floats) -> Floats:
        found = np.array(independent(*parameters))
        found[..., rows] = shared(*parameters)
        return found

    return evaluate


def _act_symbols(states: int) -> list[sp.Symbol]:
    return [x for side in "ab" for x in template(Shape(states, 0), side).payoffs]


def _on_states(theory: Theory, chances: tuple[sp.Expr, ...], share: bool) -> Formula:
    payoffs = iter(_act_symbols(len(chances)))
    a, b = (act([(next(payoffs), p) for p in chances]) for _ in "ab")
    return (formulas.share if share else formulas.margin)(theory, a, b)


def shape_groups(theory: Theory, *batches: Batch) -> Iterator[_Group]:
    """Expectations need no ranks, and may take the branches that fill a row."""
    if formulas.needs_branches(theory):
        signed = not theory.any_order
        counts = np.array([(batch.branches, batch.losses * signed) for batch in batches])
        sizes = [batch.x.shape[1] + 1 for batch in batches for _ in range(2)]
        keys = np.asarray(np.ravel_multi_index(tuple(np.concatenate(counts)), sizes))
        places = [np.flatnonzero(keys == key) for key in np.unique(keys)]
        groups = [([Shape(*pair) for pair in counts[..., rows[0]].tolist()], rows) for rows in places]
    else:
        groups = [([Shape(batch.x.shape[1], 0) for batch in batches], np.arange(len(batches[0].x)))]
    for shapes, rows in groups:
        numbers = {}
        for side, shape, batch in zip("ab", shapes, batches, strict=False):
            for j, (x, p) in enumerate(template(shape, side).items):
                numbers[x] = batch.x[rows, j]
                if p.is_Symbol:
                    numbers[p] = batch.p[rows, j]
        yield tuple(shapes), rows, numbers


def _by_formula(
    build: Callable[..., Formula], theory: Theory, symbols: Symbols, *batches: Batch
) -> Evaluator:
    """With the theory's parameters left open, the same rows will be evaluated many times over."""
    groups = shape_groups(theory, *batches)
    if symbols and set(symbols) <= theory.free_symbols:
        return Program(symbols, [(build(theory, *shapes), rows, numbers) for shapes, rows, numbers in groups])
    return by_shape(lambda shapes, names: _generated(build, (theory, *shapes), names), symbols, groups)


@lru_cache(maxsize=4096)
def _generated(build: Callable[..., Formula], arguments: tuple[object, ...], symbols: Symbols) -> Evaluator:
    return lambdified(build(*arguments), symbols)


def by_shape(
    generate: Callable[[tuple[Any, ...], Symbols], Evaluator], symbols: Symbols, groups: Iterator[_Group]
) -> Evaluator:
    """A template's symbol that is among `symbols` takes its values from the caller, not from the batch."""
    parts = []
    for shapes, rows, numbers in groups:
        fixed = {symbol: column for symbol, column in numbers.items() if symbol not in symbols}
        parts.append((generate(shapes, (*symbols, *fixed)), rows, fixed.values()))
    size = sum(len(rows) for _, rows, _ in parts)

    def evaluate(*parameters: Floats) -> Floats:
        found = np.empty(np.broadcast_shapes((size,), *(each.shape for each in parameters)))
        for compute, rows, columns in parts:
            own = [each if each.shape[-1] == 1 else each[..., rows] for each in parameters]
            found[..., rows] = compute(*own, *columns)
        return found

    return evaluate
