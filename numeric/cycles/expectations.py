"""The sign of a margin between long lotteries, for a theory that only takes expectations.

Its general form is evaluated with a loop for each expectation, so no formula with a term for each branch is
ever built. Terms stay fractions while they can, and the means are balls.
"""

from collections.abc import Iterable
from functools import cache, partial, reduce
from itertools import repeat
from operator import add, mul
from typing import Any, NamedTuple

from flint import arb
from sympy import Expr

from certeq.core.balls import NAN, conjunction
from certeq.core.sign import Point
from certeq.numeric.analysis.taylor import symbols
from certeq.numeric.cycles.batch import Real, constant, operation, side
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.binders import Expectation, Integrable, RandomVariable, Surely
from certeq.symbolic.theories.margins import X, Y, margin
from certeq.symbolic.theories.theory import Theory

Draws = dict[RandomVariable, Real]


class Law(NamedTuple):
    payoffs: list[Real]
    probabilities: list[arb]


def law(lottery: Finite) -> Law:
    return Law([*map(constant, lottery.payoffs)], [arb(constant(p)) for p in lottery.probabilities])


def general_sign(theory: Theory, a: Law, b: Law) -> int | None:
    """None unless the margin is plainly defined and not 0. Use it within `exactly()`."""
    expr, domain = _general(theory)
    terms = _Terms({X.variable: a, Y.variable: b})
    return (side(terms.value(expr, {})) or None) if terms.value(domain, {}) else None


@cache
def _general(theory: Theory) -> tuple[Expr, Any]:
    formula = margin(theory, X, Y)
    return formula.expr, formula.domain


class _Terms:
    def __init__(self, laws: dict[RandomVariable, Law]) -> None:
        self.laws = laws
        self.closed = cache(lambda node: self._value(node, {}))

    def value(self, node: Any, draws: Draws) -> Any:
        """A number, or True, False or None. One that depends on no draw is found once."""
        return self._value(node, draws) if symbols(node) else self.closed(node)

    def _value(self, node: Any, draws: Draws) -> Any:
        if isinstance(node, RandomVariable):
            return draws[node]
        if isinstance(node, Integrable):
            return True
        if isinstance(node, Expectation | Surely) and node.variable.law in self.laws:
            payoffs, probabilities = self.laws[node.variable.law]
            values = self._values(node.body, node.variable, payoffs, draws)
            return conjunction(values) if isinstance(node, Surely) else sum(map(mul, probabilities, values))
        if not node.has(RandomVariable):
            return constant(node) if isinstance(node, Expr) else Point().holds(node)
        if (apply := operation(node)) is None:
            return NAN if isinstance(node, Expr) else None
        return apply(*(self.value(arg, draws) for arg in node.args))

    def _values(
        self, node: Any, variable: RandomVariable, payoffs: list[Real], draws: Draws
    ) -> Iterable[Any]:
        """At each payoff of one variable. The tree is walked once, and Python's `map` does the rest."""
        if node == variable:
            return payoffs
        if variable not in symbols(node):
            return repeat(self.value(node, draws), len(payoffs))
        if (apply := operation(node)) is None:
            return (self.value(node, {**draws, variable: x}) for x in payoffs)
        operands = [self._values(arg, variable, payoffs, draws) for arg in node.args]
        if node.is_Add or node.is_Mul:
            return reduce(partial(map, add if node.is_Add else mul), operands)
        return map(apply, *operands)
