"""Certainty equivalents of many lotteries at once.

Floats scan the margin f of a sure amount over all lotteries of one shape, and bisect where it changes sign.
The interval Newton step then decides: if x - f(x)/f'(X) lies in a ball X around x, it holds the only zero
in X. A lottery that this does not settle is left to the slower, complete search.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx
from numpy.typing import NDArray

from certeq.core.balls import ends
from certeq.core.sign import Point
from certeq.numeric.compiled import Compiled, compiled
from certeq.numeric.number import bits, boundary, decimal_of, rounded, writable
from certeq.numeric.plain import Found, Plain
from certeq.symbolic import margins
from certeq.symbolic.chain import ChainTheory
from certeq.symbolic.indifference import SURE, shape_indifference
from certeq.symbolic.lambdified import lambdified
from certeq.symbolic.population import Population
from certeq.symbolic.shapes import Shape, template
from certeq.symbolic.theory import Theory

Floats = NDArray[np.float64]
Signs = Callable[[NDArray[np.intp], Floats], Floats]  # for each lottery and sure amount; NaN if undefined

# Where to look, from 0 at the worst payoff to 1 at the best.
_BEYOND = np.array([1e-9, 1 / 4, 1, 4, 32, 1e3, 1e6])
_SCAN = np.concatenate([-_BEYOND, np.linspace(0, 1, 17), 1 + _BEYOND])
_HALVINGS = 50
_WORK = 300_000  # digits times branches, in one block


def solve(theory: Theory, lotteries: Sequence[Plain | None], digits: int) -> Iterator[dict[int, Found]]:
    """Block by block, the equivalents that could be certified, by the lottery's index."""
    if isinstance(theory, ChainTheory | Population):
        return
    ranks = margins.needs_branches(theory)
    groups: dict[Shape, list[tuple[int, Plain]]] = defaultdict(list)
    for index, lottery in enumerate(lotteries):
        if lottery:
            losses = sum(top < 0 for top, _ in lottery[::2]) if ranks else 0
            groups[Shape(len(lottery) // 2, losses)].append((index, _ranked(lottery) if ranks else lottery))
    for shape, members in groups.items():
        family = _Family(theory, shape, digits)
        size = 1 + _WORK // (max(digits, 50) * shape.branches)
        for start in range(0, len(members), size):
            indices, block = zip(*members[start : start + size], strict=True)
            with ctx.workprec(family.precision):
                found = family.solve(block)
            yield {indices[row]: each for row, each in found.items()}


def _ranked(lottery: Plain) -> Plain:
    branches = sorted(zip(lottery[::2], lottery[1::2], strict=True), key=_worth, reverse=True)
    return tuple(part for branch in branches for part in branch)


def _worth(branch: tuple[tuple[int, int], ...]) -> list[Any]:
    return [top if bottom == 1 else Fraction(top, bottom) for top, bottom in branch]


class _Family:
    """The lotteries of one shape."""

    def __init__(self, theory: Theory, shape: Shape, digits: int) -> None:
        self.digits, self.precision = digits, bits(digits) + 20
        self.formula = shape_indifference(theory, shape)
        parts = (part for branch in template(shape, "b").branches for part in branch)
        self.symbols = tuple(part if part.is_Symbol else sp.Dummy() for part in parts)
        self.estimate = lambdified(self.formula, (SURE, *self.symbols))
        self.bind = compiled(self.formula, SURE, self.symbols, self.precision)
        self.ball = cache(lambda ratio: arb(ratio[0]) / ratio[1])
        self.blur = arb(2) ** -self.precision

    def solve(self, block: Sequence[Plain]) -> dict[int, Found]:
        columns = np.array([[top / bottom for top, bottom in lottery] for lottery in block]).T.copy()
        curves = [self.bind(*map(self.ball, lottery)) for lottery in block]

        def estimated(rows: NDArray[np.intp], amounts: Floats) -> Floats:
            return self.estimate(amounts, *columns[:, rows])

        def enclosed(row: int, amount: float) -> float:
            value = curves[row].value(arb(amount))  # type: ignore[union-attr]
            return float((value > 0) - (value < 0)) if value.is_finite() else np.nan

        found: dict[int, Found] = {}
        for signs in (estimated, np.vectorize(enclosed, otypes=[float])):  # floats may underflow or cancel
            rows = np.array([r for r, curve in enumerate(curves) if curve and r not in found], np.intp)
            for row, (first, *others) in _guesses(signs, rows, columns[::2, rows]).items():
                curve = curves[row]
                assert curve
                if root := self._certify(curve, first, block[row]):
                    rivals = (self._certify(curve, guess, block[row]) for guess in others)
                    found[row] = (*root, bool(others) and any(r and r[0] != root[0] for r in rivals))
        return found

    def _certify(self, curve: Compiled, guess: float, lottery: Plain) -> tuple[str, int, int, int] | None:
        """The decimal, then the numerators of the enclosure's ends and their common denominator."""
        x = arb(guess)
        value, slope = curve.slope(x)
        x = (x - value / slope).mid()
        for _ in range(2 + self.digits.bit_length()):
            value = curve.value(x)
            near = arb(x, 2 * abs(value / slope) + self.blur * (abs(x) + self.blur))
            slope = curve.slope(near)[1]
            root = x - value / slope
            if not root.is_finite():
                return None
            if near.contains(root):
                if not root.contains(0) and (decimal := decimal_of(root, self.digits)):
                    return decimal, *_ends(root)
                if writable(root) and (edge := self._on_edge(root, lottery)) is not None:
                    top, bottom = edge.as_integer_ratio()
                    return rounded(edge, self.digits, trim=True), top, top, bottom
            x = root.mid()
        return None

    def _on_edge(self, root: arb, lottery: Plain) -> Fraction | None:
        """The root, if it is 0 or lies just where the rounding changes."""
        lower, upper = ends(root)
        edge = boundary(lower, upper, self.digits)
        values = {symbol: sp.Rational(*ratio) for symbol, ratio in zip(self.symbols, lottery, strict=True)}
        exact = (
            lower <= edge <= upper and Point(values | {SURE: sp.Rational(edge)}).sign(self.formula.expr) == 0
        )
        return edge if exact else None


def _ends(ball: arb) -> tuple[int, int, int]:
    (low, i), (high, j) = ball.lower().man_exp(), ball.upper().man_exp()
    i, j = int(i), int(j)
    shift = min(i, j, 0)
    return int(low) << (i - shift), int(high) << (j - shift), 1 << -shift


def _guesses(signs: Signs, rows: NDArray[np.intp], payoffs: Floats) -> dict[int, list[float]]:
    """Where each margin changes sign: first the one place among the payoffs, or else the only place."""
    if not len(rows):
        return {}
    worst, best = payoffs.min(axis=0), payoffs.max(axis=0)
    width = np.where(best > worst, best - worst, np.abs(best) + 1)
    grid = np.sort(np.vstack([worst + width * _SCAN[:, None], np.zeros(len(rows))]), axis=0)
    values = signs(rows, grid)
    positive, known = values > 0, ~np.isnan(values)
    step, place = np.nonzero((positive[1:] != positive[:-1]) & known[1:] & known[:-1])
    low, high, rising, chosen = (
        grid[step, place],
        grid[step + 1, place],
        positive[step + 1, place],
        rows[place],
    )
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        past = (signs(chosen, middle) > 0) == rising
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    inside = np.abs(low - np.clip(low, worst[place], best[place])) <= 1e-12 * width[place]
    among, anywhere = (np.bincount(place[mask], minlength=len(rows)) for mask in (inside, slice(None)))
    order = np.argsort(~inside, kind="stable")
    order = order[((among == 1) | (anywhere == 1))[place[order]]]
    guesses = defaultdict(list)
    for row, guess in zip(chosen[order].tolist(), low[order].tolist(), strict=True):
        guesses[row].append(guess)
    return guesses
