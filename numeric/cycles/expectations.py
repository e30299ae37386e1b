"""The sign of a margin between long lotteries, for a theory that only takes expectations.

Its general form is evaluated with a loop for each expectation, so no formula with a term for each branch is
ever built. Terms stay fractions while they can, and the means are balls.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from flint import arb
from sympy import Expr

from certeq.core.balls import NAN, conjunction
from certeq.core.sign import Point
from certeq.numeric.cycles.batch import Real, constant, operation, side
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.binders import Expectation, Integrable, RandomVariable, Surely
from certeq.symbolic.theories.margins import X, Y, margin
from certeq.symbolic.theories.theory import Theory

Law = list[tuple[Real, arb]]  # payoffs and probabilities
Draws = dict[str, Real]  # by the names of the random variables


def law(lottery: Finite) -> Law:
    return [(constant(x), arb(constant(p))) for x, p in lottery.items]


def general_sign(theory: Theory, a: Law, b: Law) -> int | None:
    """None unless the margin is plainly defined and not 0. Use it within `exactly()`."""
    expr, domain = _general(theory)
    terms = _Terms({X.variable: a, Y.variable: b})
    return (side(terms.of(expr)({})) or None) if terms.of(domain)({}) else None


@cache
def _general(theory: Theory) -> tuple[Expr, Any]:
    formula = margin(theory, X, Y)
    return formula.expr, formula.domain


class _Terms:
    def __init__(self, laws: dict[RandomVariable, Law]) -> None:
        self.laws, self.of = laws, cache(self._of)

    def _of(self, node: Any) -> Callable[[Draws], Any]:
        """A number, or True, False or None, as a function of the draws. One that needs none is found once."""
        function = self._function(node)
        if node.free_symbols:
            return function
        value = function({})
        return lambda _: value

    def _function(self, node: Any) -> Callable[[Draws], Any]:
        if isinstance(node, RandomVariable):
            return operator.itemgetter(node.name)
        if isinstance(node, Integrable):
            return lambda _: True
        if isinstance(node, Expectation | Surely) and node.variable.law in self.laws:
            body, name, branches = self.of(node.body), node.variable.name, self.laws[node.variable.law]
            if isinstance(node, Surely):
                return lambda draws: conjunction(body({**draws, name: x}) for x, _ in branches)
            return lambda draws: sum(p * body({**draws, name: x}) for x, p in branches)
        if not node.has(RandomVariable):
            return lambda _: constant(node) if isinstance(node, Expr) else Point().holds(node)
        if (apply := operation(node)) is None:
            return lambda _: NAN if isinstance(node, Expr) else None
        parts = [self.of(arg) for arg in node.args]
        return lambda draws: apply(*[part(draws) for part in parts])
