"""Certainty equivalents of many lotteries at once.

Floats scan the margin f of a sure amount over all lotteries of one shape, and bisect where it changes sign.
The interval Newton step then decides: if x - f(x)/f'(X) lies in a ball X around x, it holds the only zero
in X. If f is monotone too, it has no other zero. A lottery that this does not settle is left to the slower,
complete search.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx
from numpy.typing import NDArray

from certeq.core.balls import ends
from certeq.core.sign import Point
from certeq.numeric.equivalents.compiled import Compiled, compiled
from certeq.numeric.equivalents.plain import Found, Plain, uncollected
from certeq.numeric.equivalents.uniqueness import Monotone
from certeq.numeric.number import bits, boundary, rounded, settled, writable
from certeq.symbolic.lotteries.lottery import finite
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.classes import replay_equivalent
from certeq.symbolic.theories.indifference import SURE, shape_indifference
from certeq.symbolic.theories.lambdified import lambdified
from certeq.symbolic.theories.theory import Theory

Floats = NDArray[np.float64]
Signs = Callable[[NDArray[np.intp], Floats], Floats]  # for each lottery and sure amount; NaN if undefined

# Where to look, from 0 at the worst payoff to 1 at the best.
_BEYOND = np.array([1e-9, 1 / 4, 1, 4, 32, 1e3, 1e6])
_SCAN = np.concatenate([-_BEYOND, np.linspace(0, 1, 17), 1 + _BEYOND])
_HALVINGS, _ROUGH_HALVINGS = 50, 22  # with signs alone, and with values to interpolate between
_TRUST = 1e-13  # the relative error that a guess is first taken to have
_WORK = 300_000  # digits times branches, in one block


def solve(theory: Theory, lotteries: Sequence[Plain | None], digits: int) -> Iterator[dict[int, Found | str]]:
    """Block by block, by the lottery's index: its only equivalent, or why the theory is undefined on it."""
    if not theory.closed:
        return
    ranks = margins.needs_branches(theory)
    groups: dict[Shape, list[tuple[int, Plain]]] = defaultdict(list)
    for index, lottery in enumerate(lotteries):
        if lottery:
            losses = sum(top < 0 for top, _ in lottery[::2]) if ranks else 0
            groups[Shape(len(lottery) // 2, losses)].append((index, _ranked(lottery) if ranks else lottery))
    for shape, members in groups.items():
        family = _family(theory, shape, digits)
        size = 1 + _WORK // (max(digits, 50) * shape.branches)
        for start in range(0, len(members), size):
            indices, block = zip(*members[start : start + size], strict=True)
            with ctx.workprec(family.precision), uncollected():
                found = family.solve(block)
            for row, each in found.items() if theory.runs_users_code else ():
                if not isinstance(each, str):
                    numbers = [sp.Rational(*ratio) for ratio in block[row]]
                    replay_equivalent(theory, finite(zip(numbers[::2], numbers[1::2], strict=True)), each[0])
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
        self.monotone = Monotone(self.formula, self.symbols, self.precision)
        self.ball = lru_cache(1 << 14)(lambda ratio: arb(ratio[0]) / ratio[1])
        self.steps = 0 if digits <= 25 else 1 if digits <= 40 else 2  # each gains about 15 digits
        self.float = lru_cache(1 << 14)(_float)
        self.blur, self.enough = arb(2) ** -self.precision, digits * 10 // 3 + 20

    def solve(self, block: Sequence[Plain]) -> dict[int, Found | str]:
        floats = np.fromiter(map(self.float, chain.from_iterable(block)), float)
        columns = floats.reshape(len(block), -1).T.copy()
        widths = np.abs(columns[::2]).max(axis=0).tolist()
        curves = list(map(self._curve, block))

        def estimated(rows: NDArray[np.intp], amounts: Floats) -> Floats:
            return self.estimate(amounts, *columns.take(rows, axis=1))

        def enclosed(row: int, amount: float) -> float:
            value = curves[row].value(arb(amount))
            return float((value > 0) - (value < 0)) if value.is_finite() else np.nan

        found: dict[int, Found | str] = {row: why for row, why in enumerate(curves) if isinstance(why, str)}
        ways = (estimated, _ROUGH_HALVINGS), (np.vectorize(enclosed, otypes=[float]), _HALVINGS)
        for signs, halvings in ways:  # floats may underflow or cancel
            rows = np.array([r for r, curve in enumerate(curves) if curve and r not in found], np.intp)
            for row, guess in _guesses(signs, rows, columns[::2, rows], halvings).items():
                if root := self._certify(curves[row], guess, widths[row], block[row]):
                    found[row] = root
        return found

    def _curve(self, lottery: Plain) -> Any:
        """The margin, if it is shown to be monotone; or why it is undefined; or None."""
        balls = tuple(map(self.ball, lottery))
        curve = self.bind(*balls)
        return curve if isinstance(curve, str) or (curve and self.monotone(lottery, balls)) else None

    def _certify(self, curve: Compiled, guess: float, width: float, lottery: Plain) -> Found | None:
        """As `settled` gives it. One enclosure of the slope serves several steps."""
        near = arb(guess, _TRUST * (abs(guess) + width / 64))
        for _ in range(2 + self.digits.bit_length()):
            value, slope = curve.slope(near)
            step = (1 / slope).mid()
            x = (near.mid() - value.mid() * step).mid()
            for _ in range(self.steps):
                x = (x - curve.value(x) * step).mid()
            root = x - curve.value(x) / slope
            if not root.is_finite():
                return None
            if near.contains(x) and near.contains(root):
                sharp = root.rel_accuracy_bits() > self.enough
                if found := sharp and settled(root, self.digits):
                    return found
                if (sharp or root.contains(0)) and (edge := self._on_edge(root, lottery)):
                    return edge
            near = arb(root.mid(), 4 * abs(root - x) + self.blur * (abs(x) + self.blur))
        return None

    def _on_edge(self, root: arb, lottery: Plain) -> Found | None:
        """The root, if it is 0 or lies just where the rounding changes."""
        if not writable(root):
            return None
        lower, upper = ends(root)
        if not lower <= (edge := boundary(lower, upper, self.digits)) <= upper:
            return None
        values = {symbol: sp.Rational(*ratio) for symbol, ratio in zip(self.symbols, lottery, strict=True)}
        if Point(values | {SURE: sp.Rational(edge)}).sign(self.formula.expr) != 0:
            return None
        return rounded(edge, self.digits, trim=True), edge.numerator, edge.numerator, edge.denominator


_family = lru_cache(maxsize=256)(_Family)


def _float(ratio: tuple[int, int]) -> float:
    return ratio[0] / ratio[1] if ratio[0].bit_length() - ratio[1].bit_length() < 900 else np.nan


def _guesses(signs: Signs, rows: NDArray[np.intp], payoffs: Floats, halvings: int) -> dict[int, float]:
    """Where each margin changes sign. If rounding gives several places, any may be tried."""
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
    for _ in range(halvings):
        middle = (low + high) / 2
        past = (signs(chosen, middle) > 0) == rising
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    before, after = signs(chosen, low), signs(chosen, high)
    with np.errstate(all="ignore"):
        part = np.nan_to_num(before / (before - after)).clip(0, 1)
    return dict(zip(chosen.tolist(), (low + part * (high - low)).tolist(), strict=True))
