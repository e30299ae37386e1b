"""Many lotteries at once in floats, and a theory's margins on them. These propose; they never decide."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from certeq.proofs.axioms.definitions import Operations
from certeq.proofs.axioms.witness import Case, exact_sign
from certeq.symbolic import margins
from certeq.symbolic.binders import Binder
from certeq.symbolic.chain import ChainTheory
from certeq.symbolic.lambdified import Evaluator, lambdified
from certeq.symbolic.population import Population
from certeq.symbolic.shapes import Shape, template
from certeq.symbolic.theory import Theory

Floats = NDArray[np.float64]
_NOTHING = 1e-14  # a probability, or a relative gap between payoffs, that only rounding leaves


class Batch(NamedTuple):
    """A lottery a row, best payoff first. Rows are filled up with branches of probability 0."""

    x: Floats
    p: Floats

    @classmethod
    def of(cls, x: Floats, p: Floats, *, merge: bool = True) -> "Batch":
        x, p = _ranked(x, np.where(p > _NOTHING, p, 0))
        for j in range(x.shape[1] - 1, 0, -1) if merge else ():
            same = abs(x[:, j] - x[:, j - 1]) <= _NOTHING * abs(x[:, j])
            p[:, j - 1] += p[:, j] * same
            p[:, j] *= ~same
        x, p = _ranked(x, p) if merge else (x, p)
        width = (p > 0).sum(axis=1).max(initial=1)
        return cls(np.where(p > 0, x, x[:, :1])[:, :width], p[:, :width])

    @property
    def branches(self) -> NDArray[np.intp]:
        return (self.p > 0).sum(axis=1)

    def rows(self, chosen: Any) -> "Batch":
        return Batch(self.x[chosen], self.p[chosen])

    def exact(self, row: int) -> list[tuple[sp.Rational, sp.Rational]]:
        kept = self.p[row] > 0
        chances = [rational(p) for p in self.p[row][kept]]
        chances[chances.index(max(chances))] += 1 - sum(chances)
        return list(zip(map(rational, self.x[row][kept]), chances, strict=True))


def _ranked(x: Floats, p: Floats) -> tuple[Floats, Floats]:
    order = np.lexsort((-p, np.where(p > 0, -x, np.inf)))
    return np.take_along_axis(x, order, 1), np.take_along_axis(p, order, 1)


@lru_cache(maxsize=1 << 14)
def rational(number: float) -> sp.Rational:
    """The short fraction or decimal that a float stands for."""
    simple = Fraction(number).limit_denominator(1000)
    return sp.Rational(simple if abs(simple - number) <= 1e-14 * abs(number) else Fraction(f"{number:.13g}"))


FLOATS = Operations(
    lambda a, t, b: Batch.of(np.hstack([a.x, b.x]), np.hstack([t[:, None] * a.p, (1 - t[:, None]) * b.p])),
    lambda a, c: Batch(a.x + c[:, None], a.p),
    lambda a, k: Batch(a.x * k[:, None], a.p),
)


@lru_cache(maxsize=64)
def has_formula(theory: Theory) -> bool:
    """One that floats can evaluate, unlike a chain's, a population's or an integral."""
    if isinstance(theory, ChainTheory | Population):
        return False
    return not margins.shape_margin(theory, Shape(2, 0), Shape(2, 0)).expr.has(Binder)


def against(theory: Theory, a: Batch) -> Callable[[Batch], Floats]:
    """The margins of these lotteries over others, or NaN. With no formula, their exact signs, slowly."""
    if not has_formula(theory):
        return partial(_exact_signs, theory, a)
    if not margins.has_value(theory):
        return partial(_by_shape, theory, a)
    values = _by_shape(theory, a)
    return lambda b: values - _by_shape(theory, b)


def _exact_signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    cases = (Case.of([a.exact(i), b.exact(i)], ()) for i in range(len(a.x)))
    return np.array([exact_sign(theory, *case.lotteries) for case in cases], dtype=float)


def signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    """The margins' signs, but 0 where a tiny change of the probabilities moves the margin by about its size."""
    margin = against(theory, a)(b)
    if not has_formula(theory):
        return margin
    noise = np.random.default_rng(0)
    first, second = (Batch(each.x, each.p * (1 + 1e-12 * noise.normal(size=each.p.shape))) for each in (a, b))
    return np.sign(margin) * ~(abs(margin) < 3 * abs(against(theory, first)(second) - margin))


def _by_shape(theory: Theory, *batches: Batch) -> Floats:
    """The value of one batch, or the margin of two. Expectations need no ranks, and may take the filling."""
    if margins.needs_branches(theory):
        counts = [n for each in batches for n in (each.branches, ((each.x < 0) & (each.p > 0)).sum(axis=1))]
    else:
        counts = [np.full(len(each.x), n) for each in batches for n in (each.x.shape[1], 0)]
    keys = np.ravel_multi_index(tuple(counts), (64,) * len(counts))
    result = np.empty(len(keys))
    for key in np.unique(keys):
        rows = np.flatnonzero(keys == key)
        shapes = [
            Shape(int(counts[i][rows[0]]), int(counts[i + 1][rows[0]])) for i in range(0, len(counts), 2)
        ]
        columns = [
            part[rows, i]
            for each, (n, _) in zip(batches, shapes, strict=True)
            for i in range(n)
            for part in (each if n > 1 else each[:1])
        ]
        result[rows] = _compiled(theory, *shapes)(*columns)
    return result


@lru_cache(maxsize=4096)
def _compiled(theory: Theory, *shapes: Shape) -> Evaluator:
    formula = (margins.shape_value if len(shapes) == 1 else margins.shape_margin)(theory, *shapes)
    branches = [
        branch for shape, side in zip(shapes, "ab", strict=False) for branch in template(shape, side).items
    ]
    return lambdified(formula, [part for branch in branches for part in branch if part.is_Symbol])
