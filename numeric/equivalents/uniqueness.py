"""That the margin of a sure amount is monotone, proved once for all lotteries of one shape.

A zero at which its slope is not 0 is then the only equivalent. The proof may rest on the signs of a few of
the lottery's own numbers, such as its mean. Only those are checked for each lottery.
"""

from collections.abc import Callable, Sequence

import sympy as sp
from flint import arb
from sympy import Expr

from certeq.core.nodes import Equal, Less
from certeq.core.sign import Point
from certeq.core.sign_sets import ANY, POSITIVE, SignSet
from certeq.numeric.analysis.monotonicity import Monotonicity, known_signs
from certeq.numeric.equivalents.compiled import compiled_test
from certeq.numeric.equivalents.plain import Plain
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.indifference import SURE

_ATTEMPTS = 32  # each serves all lotteries with the same signs


class Monotone:
    """`symbols` are those of a shape: payoff, probability, payoff, and so on."""

    def __init__(self, margin: Formula, symbols: tuple[sp.Symbol, ...], precision: int) -> None:
        self.margin, self.symbols, self.precision = margin, symbols, precision
        self.known = known_signs(need.condition for need in margin.requirements)
        self.known |= dict.fromkeys(symbols[1::2], POSITIVE)
        self.attempts: list[tuple[Callable[..., bool], bool]] = []  # where each applies, and its outcome

    def __call__(self, lottery: Plain, balls: Sequence[arb]) -> bool:
        for applies, proved in self.attempts:
            if applies(*balls):
                return proved
        return len(self.attempts) < _ATTEMPTS and self._attempt(lottery)

    def _attempt(self, lottery: Plain) -> bool:
        point = Point({s: sp.Rational(*ratio) for s, ratio in zip(self.symbols, lottery, strict=True)})
        used: list[sp.Basic] = []

        def ask(term: Expr) -> SignSet:
            if (side := point.sign(term)) is None:
                return ANY
            if term.free_symbols:
                used.append(Less(0, side * term) if side else Equal(term, 0))
            return frozenset({side})

        proved = Monotonicity(SURE, self.known, ask).trend(self.margin.expr) is not None
        self.attempts.append((compiled_test(used, self.symbols, self.precision), proved))
        return proved
