"""Certainty equivalents of many lotteries at once.

Floats guess where the margin f of a sure amount changes sign, for all lotteries of one shape together.
The interval Newton step then decides: if x - f(x)/f'(X) lies in a ball X around x, it holds the only zero
in X. If f is monotone too, it has no other zero. A lottery that this does not settle is left to the slower,
complete search.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx

from certeq.core.balls import ends
from certeq.core.sign import Point
from certeq.numeric.equivalents.compiled import Compiled, compiled
from certeq.numeric.equivalents.guesses import Floats, Rows, by_halving, by_secants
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

_TRUST = 1e-14  # the relative error that a guess is first taken to have
_FEW_DIGITS = 22  # which one interval step from a guess settles
_UNIT = arb(0, 1)
_WORK = 300_000  # digits times branches, in one block


def solve(theory: Theory, lotteries: Sequence[Plain | None], digits: int) -> Iterator[dict[int, Found | str]]:
    """Block by block, by the lottery's index: its only equivalent, or why the theory is undefined on it."""
    if not theory.closed:
        return
    ranks = margins.needs_branches(theory)
    groups: dict[tuple[int, int], list[tuple[int, Plain]]] = defaultdict(list)
    for index, lottery in enumerate(lotteries):
        if lottery:
            losses = sum(top < 0 for top, _ in lottery[::2]) if ranks else 0
            groups[len(lottery) // 2, losses].append((index, _ranked(lottery) if ranks else lottery))
    for (branches, losses), members in groups.items():
        family = _family(theory, Shape(branches, losses), digits)
        size = 1 + _WORK // (max(digits, 50) * branches)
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
        self.float = lru_cache(1 << 14)(_float)
        self.blur, self.enough = arb(2) ** -self.precision, digits * 10 // 3 + 20

    def solve(self, block: Sequence[Plain]) -> dict[int, Found | str]:
        floats = np.fromiter(map(self.float, chain.from_iterable(block)), float)
        columns = floats.reshape(len(block), -1).T.copy()
        payoffs = columns[::2]
        widths = np.abs(payoffs).max(axis=0).tolist()
        found: dict[int, Found | str] = {}
        missed: dict[int, Compiled] = {}

        def estimated(rows: Rows, amounts: Floats) -> Floats:
            return self.estimate(amounts, *columns.take(rows, axis=1))

        def enclosed(row: int, amount: float) -> float:
            value = missed[row].value(arb(amount))
            return float((value > 0) - (value < 0)) if value.is_finite() else np.nan

        guesses = by_secants(estimated, np.arange(len(block)), payoffs)
        for row, lottery in enumerate(block):
            curve = self.bind(*(balls := tuple(map(self.ball, lottery))))
            if isinstance(curve, str):
                found[row] = curve
            elif curve and self.monotone(lottery, balls):
                if row in guesses and (root := self._certify(curve, guesses[row], widths[row], lottery)):
                    found[row] = root
                else:
                    missed[row] = curve
        rows = np.array(list(missed), np.intp)  # floats may underflow or cancel
        signs = np.vectorize(enclosed, otypes=[float])
        for row, guess in by_halving(signs, rows, payoffs[:, rows]).items():
            if root := self._certify(missed[row], guess, widths[row], block[row]):
                found[row] = root
        return found

    def _certify(self, curve: Compiled, guess: float, width: float, lottery: Plain) -> Found | None:
        """As `settled` gives it."""
        x, error = arb(guess), _TRUST * (abs(guess) + width / 64)
        if self.digits > _FEW_DIGITS:  # a plain step doubles a guess's digits, and the interval step again
            value, slope = curve.slope(x)
            x, error = (x - value / slope).mid(), error * _TRUST
        radius = arb(error)
        for _ in range(2 + self.digits.bit_length()):
            step = curve.value(x) / curve.slope(x + radius * _UNIT)[1]
            if not (root := x - step).is_finite():
                return None
            if (size := abs(step)) < radius:
                sharp = root.rel_accuracy_bits() > self.enough
                if found := sharp and settled(root, self.digits):
                    return found
                if (sharp or root.contains(0)) and (edge := self._on_edge(root, lottery)):
                    return edge
            x, radius = root.mid(), (4 * size + self.blur * (abs(x) + self.blur)).upper()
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
