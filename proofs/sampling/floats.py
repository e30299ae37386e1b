"""A claim's value at many points at once, in floats. It guides the search, and decides nothing.

An array's last axis runs over the points, and each bound variable adds an axis in front. A truth is graded:
2 or -2 where it is clear, 1 or -1 where it rests on a tie, and 0 where floats cannot tell.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from itertools import product
from math import prod
from typing import Any, Protocol

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.functions import KNOWN
from certeq.core.nodes import INFINITIES, Abs, Held, If, Max, Min, Relation, Whole, free_in
from certeq.symbolic.terms import binders
from certeq.symbolic.terms.laws import Conditional, Dominance, RankMean, components
from certeq.symbolic.terms.unknowns import base, name_of, order

Array = NDArray[Any]
Bound = Mapping[Expr, Array]
_TIE, _CLEAR = 1e-12, 1e-9  # relative gaps: one that rounding makes, and one that it seldom does
_TINY = 1e-200  # so that a positive number never underflows to 0
_STEPS, _NEWTON_STEPS = 40, 7  # towards a root
_SIZES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1, 1.5, 2, 3, 5, 10, 30, 100, 1000])
_LINE = np.concatenate([-_SIZES, [0], _SIZES])  # stands for all real numbers
_TAKEN_AS_TRUE = (binders.Integrable, binders.Interchangeable, binders.Throughout, binders.Exists)
_OPERATIONS: dict[Any, Callable[..., Array]] = {
    sp.Add: lambda *terms: reduce(np.add, terms),
    sp.Mul: lambda *factors: reduce(np.multiply, factors),
    sp.Pow: lambda base, exponent: np.power(base, exponent) + _TINY * (base > 0),
    Abs: np.abs,
    Min: np.minimum,
    Max: np.maximum,
    Held: np.positive,
    If: lambda test, then, otherwise: np.where(test > 0, then, np.where(test < 0, otherwise, np.nan)),
    Whole: lambda number: np.where(number == np.round(number), 2, -2),
    sp.Not: np.negative,
    sp.And: lambda *truths: reduce(np.minimum, truths),
    sp.Or: lambda *truths: reduce(np.maximum, truths),
    sp.Implies: lambda a, b: np.maximum(-a, b),
    sp.Equivalent: lambda *truths: np.maximum(reduce(np.minimum, truths), -reduce(np.maximum, truths)),
    **{head: function.floats for head, function in KNOWN.items()},
    sp.exp: lambda x: np.exp(x) + _TINY,
}


class Unknowns(Protocol):
    def number(self, symbol: Expr) -> Array: ...

    def law(self, law: Expr) -> tuple[Array, Array]:
        """The payoffs and the probabilities, with a row for each branch."""

    def call(self, name: str, derivative: int, at: Array) -> Array: ...


class Floats:
    """Use it with NumPy's warnings off. A term that it does not know has no value."""

    def __init__(self, unknowns: Unknowns) -> None:
        self.unknowns = unknowns
        self._known: dict[Any, Array] = {}
        self._sizes: dict[tuple[Expr, bool], Array] = {}  # of each mean as last taken, inside a binder or not

    def value(self, node: Any, bound: Bound | None = None) -> Array:
        if bound and not free_in(node).isdisjoint(bound):
            return self._value(node, bound)
        if node not in self._known:
            self._known[node] = self._value(node, {})
        return self._known[node]

    def forget(self, stale: Callable[[sp.Basic], bool]) -> None:
        self._known = {node: value for node, value in self._known.items() if not stale(node)}

    def _value(self, node: sp.Basic, bound: Bound) -> Any:
        if node.is_Symbol:
            return bound[node] if node in bound else self.unknowns.number(node)
        if node.is_Number or node.is_NumberSymbol:
            return np.float64(node)
        if node.func in _OPERATIONS:
            return _OPERATIONS[node.func](*(self.value(arg, bound) for arg in node.args))
        if isinstance(node, Relation):
            return self._compared(node, bound)
        if isinstance(node, AppliedUndef):
            return self.unknowns.call(
                base(name_of(node)), order(name_of(node)), self.value(node.args[0], bound)
            )
        if node in (sp.true, sp.false) or isinstance(node, _TAKEN_AS_TRUE):
            return np.int64(-2 if node is sp.false else 2)
        found = self._of_binder(node, bound) if isinstance(node, binders.Binder) else self._of_laws(node)
        return np.float64(np.nan if isinstance(node, Expr) else 0) if found is None else found

    def _compared(self, node: Relation, bound: Bound) -> Array:
        a, b = (self.value(side, bound) for side in node.args)
        terms = [term for side in node.args for term in sp.Add.make_args(side) if term not in INFINITIES]
        size = sum(self._size(term, bound) for term in terms)
        gap = np.where(np.isfinite(size), a - b, np.nan)
        above, below, tie = (1 if side in node.signs else -1 for side in (1, -1, 0))
        tied = abs(gap) <= np.minimum(_TIE * (size + 1e-3), 1e-6 * size)  # exp(-50) is no tie with 0
        return np.where(abs(gap) > _CLEAR * (size + 1e-3), 2 * np.where(gap > 0, above, below), tie * tied)

    def _size(self, term: Expr, bound: Bound) -> Array:
        """Before what is averaged in it cancels."""
        coefficient, rest = term.as_coeff_Mul()
        size = abs(self.value(term, bound))
        key = rest, not free_in(rest).isdisjoint(bound)
        return abs(float(coefficient)) * self._sizes[key] if key in self._sizes else size

    def _of_binder(self, node: sp.Basic, bound: Bound) -> Array | None:
        def body(values: Array, part: int = 0) -> Array:
            found = self.value(node.inner[part], {**bound, node.variable: values})
            return np.broadcast_arrays(found, values)[0]

        if isinstance(node, binders.Expectation | binders.Surely | Conditional):
            payoffs, chances = (_in_front(each, bound) for each in self.unknowns.law(node.variable.law))
            if isinstance(node, binders.Surely):
                return body(payoffs).min(0)
            if isinstance(node, Conditional):
                chances = chances * np.isclose(body(payoffs, 1), self.value(node.outer[0], bound), _TIE, _TIE)
                chances = chances / chances.sum(0)
            parts = chances * body(payoffs)
            self._sizes[node, bool(bound)] = abs(parts).sum(0)
            return parts.sum(0)
        if isinstance(node, binders.ForAll):
            truths = body(line := _in_front(_LINE[:, None], bound))
            doubtful = (abs(truths) < 2) & (abs(line) > 3)  # far out, a tie or an overflow says nothing
            return np.where(doubtful, 2, truths).min(0)
        if isinstance(node, Dominance):
            first, second = (self._branches(survival, node.variable, bound) for survival in node.inner)
            return first and second and _dominates(first, second, node.order)
        if isinstance(node, RankMean) and (law := self._branches(node.body, node.variable, bound)):
            ranks = np.argsort(-law[0], axis=0)
            payoffs, chances = (np.take_along_axis(each, ranks, 0) for each in law)
            reached, (none, whole) = chances.cumsum(0), (self.value(end, bound) for end in node.outer)
            weights = np.select([reached < _TIE, reached > 1 - _TIE], [none, whole], body(reached, 2))
            return (np.diff(weights - none, axis=0, prepend=0) * body(payoffs, 1)).sum(0)
        return self._equivalent(node, bound) if isinstance(node, binders.Equivalent) else None

    def _branches(self, survival: Expr, t: sp.Symbol, bound: Bound) -> tuple[Array, Array] | None:
        """The payoffs and probabilities of the lottery that has this survival function."""
        found = []
        for chance, variables, payoff in components(survival, t) or ():
            laws = [zip(*self.unknowns.law(variable.law), strict=True) for variable in variables]
            for draws in product(*laws):
                at = {**bound, **{variable: x for variable, (x, _) in zip(variables, draws, strict=True)}}
                found += [self.value(payoff, at), self.value(chance, bound) * prod(p for _, p in draws)]
        rows = np.array(np.broadcast_arrays(*found, *bound.values(), [0])[: len(found)])
        return (rows[::2], rows[1::2]) if found else None

    def _equivalent(self, node: sp.Basic, bound: Bound) -> Array | None:
        laws = {variable.law for variable in node.atoms(binders.RandomVariable)}
        payoffs = [self.value(each, bound) for each in node.outer]
        payoffs += [payoff for law in laws for payoff in self.unknowns.law(law)[0]]
        if not payoffs:
            return None
        low, high = np.broadcast_arrays(
            reduce(np.minimum, payoffs), reduce(np.maximum, payoffs), *bound.values()
        )[:2]

        def at(term: Any, c: Array) -> Array:
            return self.value(term, {**bound, node.variable: c})

        found = root(partial(at, node.body), low, high + (low == high))
        below, above = (np.sign(at(node.body, found + side * 1e-11 * (abs(found) + 1))) for side in (-1, 1))
        return np.where((below * above < 0) & (at(node.inner[1], found) > 0), found, np.nan)

    def _of_laws(self, node: sp.Basic) -> Array | None:
        if isinstance(node, binders.Constant):
            return np.where(np.ptp(self.unknowns.law(node.args[0])[0], axis=0) == 0, 2, -2)
        if isinstance(node, binders.Dominates):
            return _dominates(self.unknowns.law(node.args[0]), self.unknowns.law(node.args[1]), 1)
        return None


def _in_front(values: Array, bound: Bound) -> Array:
    """With its first axis before those that are in use."""
    used = max((each.ndim for each in bound.values()), default=1)
    return values[:, *(None,) * (used - 1)]


def _dominates(first: tuple[Array, Array], second: tuple[Array, Array], order: int) -> Array:
    means = []
    for payoffs, chances in (first, second):
        levels = second[0] if order == 1 else [*first[0], *second[0]]
        tests = (payoffs >= z - _TIE * abs(z) if order == 1 else np.minimum(payoffs, z) for z in levels)
        means.append(np.array(np.broadcast_arrays(*((chances * each).sum(0) for each in tests))))
    gaps = means[0] - means[1] + _TIE * (1 + abs(means[1]))
    return np.nan_to_num(2 * np.sign(gaps.min(0)))


@lru_cache(maxsize=4096)
def compiled(formula: Expr) -> Callable[[Bound], Array]:
    """For a formula whose symbols are all given, and that is used often. Its tests are inequalities."""
    if not formula.args:
        constant = None if formula.is_Symbol else np.array(float(formula))
        return lambda bound: bound[formula] if constant is None else constant
    parts = [compiled(arg) for arg in formula.args]
    if isinstance(formula, Relation):
        compare = np.less_equal if 0 in formula.signs else np.less
        return lambda bound: compare(parts[0](bound), parts[1](bound)) - 0.5
    operation = _OPERATIONS[formula.func]
    return lambda bound: operation(*(part(bound) for part in parts))


def root(function: Callable[[Array], Array], a: Array, b: Array) -> Array:
    """By secants, and by the Illinois rule once the root is bracketed. The caller checks the result."""
    at_a, at_b = function(a), function(b)
    for _ in range(_STEPS):
        step = np.where(at_a == at_b, 0, at_b * (b - a) / (at_b - at_a))
        if np.mean(abs(step) > 1e-15 * abs(b)) < 0.01:
            break
        at_c = function(c := b - step)
        kept = (at_a * at_b < 0) & (at_b * at_c > 0)
        a, at_a, b, at_b = np.where(kept, a, b), np.where(kept, at_a / 2, at_b), c, at_c
    return b


def newton(function: Callable[[Array], Array], x: Array) -> Array:
    """For equations in several unknowns, a row for each. The caller checks the result."""
    for _ in range(_NEWTON_STEPS):
        gaps, nudges = function(x), 1e-7 * (abs(x) + 1e-2)
        slopes = [
            (function(x + nudges * unit[:, None]) - gaps) / nudge
            for unit, nudge in zip(np.eye(len(x)), nudges, strict=True)
        ]
        jacobians = np.nan_to_num(np.transpose(slopes), posinf=0, neginf=0)
        step = (np.linalg.pinv(jacobians) @ gaps.T[..., None])[..., 0].T
        x = x - step
        if np.mean(abs(step) > 1e-8 * abs(x)) < 0.1:
            break
    return x
