"""A theory's values, margins and shares on batches of lotteries.

A formula is generated once for a shape, and NumPy runs it over all the rows of that shape. Each function
here gives an evaluator, which takes an array for each of `symbols`. Those broadcast against the rows, on
the last axis. Where the theory is undefined, or floats overflow, the result is not finite.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats import chains
from certeq.numeric.floats.batches import Batch, Indices
from certeq.numeric.floats.programs import Numbers, Program, Symbols
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories import margins as formulas
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.lambdified import Evaluator, lambdified
from certeq.symbolic.theories.population import TRAIT, Population, chosen
from certeq.symbolic.theories.theory import Theory

_Group = tuple[tuple[Shape, ...], Indices, Numbers]  # its shapes, its rows, and its templates' numbers


def values(theory: Theory, batch: Batch, symbols: Symbols = ()) -> Evaluator:
    return _by_formula(formulas.shape_value, theory, symbols, batch)


def margins(theory: Theory, a: Batch, b: Batch, symbols: Symbols = (), *, rough: bool = False) -> Evaluator:
    """`rough`: little more than the sign is wanted, so a chain may be iterated rather than solved."""
    if isinstance(theory, Population):
        return _lead(theory, a, b, symbols)
    if isinstance(theory, ChainTheory):
        share = _by_shape(partial(chains.long_run_share, theory, rough), symbols, _groups(theory, a, b))
        return lambda *parameters: 2 * share(*parameters) - 1
    if formulas.has_value(theory):
        first, second = values(theory, a, symbols), values(theory, b, symbols)
        return lambda *parameters: first(*parameters) - second(*parameters)
    return _by_formula(formulas.shape_margin, theory, symbols, a, b)


def shares(theory: Theory, a: Batch, b: Batch, symbols: Symbols = ()) -> Evaluator:
    if isinstance(theory, Population):
        lead, lapse = _lead(theory, a, b, symbols), _generated(Formula, (theory.lapse,), symbols)
        return lambda *parameters: chosen(lead(*parameters), lapse(*parameters))
    if isinstance(theory, ChainTheory):
        return _by_shape(partial(chains.long_run_share, theory, False), symbols, _groups(theory, a, b))
    return _by_formula(formulas.shape_share, theory, symbols, a, b)


def _groups(theory: Theory, *batches: Batch) -> Iterator[_Group]:
    """Expectations need no ranks, and may take the branches that fill a row."""
    if formulas.needs_branches(theory):
        signed = not isinstance(theory, ChainTheory)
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
    groups = _groups(theory, *batches)
    if symbols and set(symbols) <= theory.free_symbols:
        return Program(symbols, [(build(theory, *shapes), rows, numbers) for shapes, rows, numbers in groups])
    return _by_shape(lambda shapes, names: _generated(build, (theory, *shapes), names), symbols, groups)


@lru_cache(maxsize=4096)
def _generated(build: Callable[..., Formula], arguments: tuple[object, ...], symbols: Symbols) -> Evaluator:
    return lambdified(build(*arguments), symbols)


def _by_shape(
    generate: Callable[[tuple[Shape, ...], Symbols], Evaluator], symbols: Symbols, groups: Iterator[_Group]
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


def _lead(theory: Population, a: Batch, b: Batch, symbols: Symbols) -> Evaluator:
    from certeq.numeric.populations.majorities import estimated_lead  # SciPy's laws are slow to load

    members = margins(theory.member(TRAIT), a, b, (*symbols, TRAIT))

    def lead(*setting: Floats) -> Floats:
        numbers: dict[sp.Symbol, float] = {s: each[0] for s, each in zip(symbols, setting, strict=True)}
        return estimated_lead(theory.law, numbers, partial(members, *setting))

    def evaluate(*parameters: Floats) -> Floats:
        return np.array([lead(*setting) for setting in zip(*parameters, strict=True)]) if symbols else lead()

    return evaluate
