"""Formulas on long lotteries, for a theory that only takes expectations.

Its general form is evaluated with a loop for each expectation, so no formula with a term for each branch is
ever built. Terms stay fractions while they can.
"""

from collections.abc import Iterable
from functools import cache, lru_cache, partial, reduce
from itertools import islice, repeat
from operator import add, mul
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx, fmpq
from sympy import Expr

from certeq.core.balls import NAN, conjunction
from certeq.core.sign import Point
from certeq.numeric.analysis.taylor import symbols
from certeq.numeric.operations import Real, constant, operation, side
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.binders import Expectation, Integrable, RandomVariable, Surely
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.margins import X, Y
from certeq.symbolic.theories.theory import Theory

Draws = dict[sp.Symbol, Real]
_EXACT_BITS = 30_000  # of a mean, past which it becomes a ball
_TERMS = 50  # added between two looks at that size


class NumericLaw(NamedTuple):
    payoffs: list[Real]
    probabilities: list[Real]


def law(lottery: Finite, *, exact: bool = False) -> NumericLaw:
    """Unless it is `exact`, its means are balls, which is quicker."""
    chances = map(constant, lottery.probabilities)
    return NumericLaw([*map(constant, lottery.payoffs)], [*(chances if exact else map(arb, chances))])


def applies(theory: Theory, *lotteries: Finite) -> bool:
    """A user's Python is run on the numbers themselves, lest it treat them otherwise than symbols."""
    if any(lottery.requirements or lottery.free_symbols for lottery in lotteries):
        return False
    return theory.closed and not (theory.runs_users_code or margins.needs_branches(theory))


def general_sign(theory: Theory, a: NumericLaw, b: NumericLaw) -> int | None:
    """None unless the margin is plainly defined and not 0. Use it within `exactly()`."""
    found = _where_defined(_general(theory, False), a, b)
    return None if found is None else side(found) or None


@lru_cache(maxsize=2)  # a comparison asks for the sign, and then for the digits
def between(theory: Theory, a: Finite, b: Finite, precision: int, share: bool) -> Real | None:
    """The margin or the share. None unless it is plainly defined."""
    with ctx.workprec(precision):
        return _where_defined(_general(theory, share), law(a, exact=True), law(b, exact=True))


@lru_cache(maxsize=256)
def _general(theory: Theory, share: bool) -> Formula:
    return (margins.share if share else margins.margin)(theory, X, Y)


def _where_defined(formula: Formula, a: NumericLaw, b: NumericLaw) -> Real | None:
    terms = Terms({X.variable: a, Y.variable: b})
    if not all(terms.value(need.condition, {}) for need in formula.requirements):
        return None
    found = terms.value(formula.expr, {})
    return found if isinstance(found, fmpq) or found.is_finite() else None


class Terms:
    """The values of terms, where each random variable has one of these laws."""

    def __init__(self, laws: dict[RandomVariable, NumericLaw]) -> None:
        self.laws = laws
        self.closed = cache(lambda node: self._value(node, {}))
        self.column = cache(lambda node, variable: list(self._mapped(node, variable, {})))

    def value(self, node: Any, draws: Draws) -> Any:
        """A number, or True, False or None. One that depends on no draw is found once."""
        return self._value(node, draws) if symbols(node) else self.closed(node)

    def values(self, node: Any, variable: RandomVariable, draws: Draws) -> Iterable[Any]:
        """At each payoff of one variable. Those that depend on no other draw are found once."""
        payoffs = self.laws[variable.law].payoffs
        if node == variable:
            return payoffs
        if variable not in symbols(node):
            return repeat(self.value(node, draws), len(payoffs))
        return self.column(node, variable) if len(symbols(node)) == 1 else self._mapped(node, variable, draws)

    def _value(self, node: sp.Basic, draws: Draws) -> Any:
        if node in draws:
            return draws[node]
        if isinstance(node, Integrable):
            return True
        if isinstance(node, Expectation | Surely) and node.variable.law in self.laws:
            values = self.values(node.body, node.variable, draws)
            chances = self.laws[node.variable.law].probabilities
            return conjunction(values) if isinstance(node, Surely) else _mean(chances, values)
        if not (symbols(node) or node.has(RandomVariable)):
            return constant(node) if isinstance(node, Expr) else Point().holds(node)
        if (apply := operation(node)) is None:
            return NAN if isinstance(node, Expr) else None
        return apply(*(self.value(arg, draws) for arg in node.args))

    def _mapped(self, node: sp.Basic, variable: RandomVariable, draws: Draws) -> Iterable[Any]:
        """The tree is walked once, and Python's `map` does the rest."""
        if (apply := operation(node)) is None:
            return (self.value(node, {**draws, variable: x}) for x in self.laws[variable.law].payoffs)
        operands = [self.values(arg, variable, draws) for arg in node.args]
        if node.is_Add or node.is_Mul:
            return reduce(partial(map, add if node.is_Add else mul), operands)
        return map(apply, *operands)


def _mean(chances: list[Real], values: Iterable[Real]) -> Real:
    terms, total = map(mul, chances, values), fmpq(0)
    while some := list(islice(terms, _TERMS)):
        total += reduce(add, some)
        if isinstance(total, fmpq) and total.height_bits() > _EXACT_BITS:
            total = arb(total)
    return total
