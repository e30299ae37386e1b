"""Stochastic dominance of the first and the second order, as the plainest condition that says so."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.draws import is_abstract, surely_of
from certeq.symbolic.lotteries.lottery import Finite, Lottery, Random
from certeq.symbolic.lotteries.survival import above, capped
from certeq.symbolic.terms.binders import Dominates, Throughout
from certeq.symbolic.terms.formula import quantified, record, require
from certeq.symbolic.terms.laws import Dominance

# In the parameters of the better lottery and of the worse: for the first order, and for the second.
# The lognormal case is Levy's (1973).
_WITHIN_FAMILY: dict[str, Callable[..., tuple[Boolean, Boolean]]] = {
    "uniform": lambda a, b, c, d: (AtMost(c, a) & AtMost(d, b), AtMost(c, a) & AtMost(c + d, a + b)),
    "exponential": lambda r, s: (AtMost(r, s), AtMost(r, s)),
    "normal": lambda m, s, n, t: (AtMost(n, m) & Equal(s, t), AtMost(n, m) & AtMost(s, t)),
    "lognormal": lambda m, s, n, t: (
        AtMost(n, m) & Equal(s, t),
        AtMost(2 * n + t**2, 2 * m + s**2) & AtMost(s, t),
    ),
}


def dominates(a: Lottery, b: Lottery, order: int = 1) -> Boolean:
    """Weakly: P[a > z] >= P[b > z] for every z, or for order 2, E min(a, z) >= E min(b, z)."""
    for lottery in (a, b):
        for need in lottery.requirements if isinstance(lottery, Finite) else ():
            require(need.condition, need.reason)
    if (amount := _sure_amount(b)) is not None:
        return _almost_surely(a, lambda x: AtMost(amount, x))
    if (amount := _sure_amount(a)) is not None and order == 1:
        return _almost_surely(b, lambda x: AtMost(x, amount))
    if is_abstract(a) or is_abstract(b):
        if order == 1 and isinstance(a, Random) and isinstance(b, Random) and a.payoff is b.payoff is None:
            return Dominates(a.variable, b.variable)
        return Dominance.bind(sp.Symbol("t"), lambda t: (above(a, t), above(b, t)), order)
    if isinstance(a, Continuous) and isinstance(b, Continuous) and a.family == b.family in _WITHIN_FAMILY:
        return _WITHIN_FAMILY[a.family](*a.parameters, *b.parameters)[order - 1]
    return _by_levels(a, b, order)


def is_constant(lottery: Lottery) -> Boolean:
    """Two of its draws are almost surely equal."""
    return _almost_surely(lottery, lambda x: _almost_surely(lottery, lambda y: Equal(x, y)))


def _almost_surely(lottery: Lottery, condition: Callable[[Expr], Boolean]) -> Boolean:
    """For a closed condition. Only a jump in a continuous lottery's payoff can break it at single points."""
    everywhere = record(lambda: surely_of(lottery, condition))
    ranges = everywhere.expr.atoms(Throughout)
    if any(each.variable in fork.args[0].free_symbols for each in ranges for fork in each.atoms(If)):
        return Equal(lottery.expect(lambda x: If(condition(x), 0, 1)), 0)
    return everywhere.use()


def _by_levels(a: Lottery, b: Lottery, order: int) -> Boolean:
    """Between two payoffs of a finite `b`, the gap between the two sides is monotone or concave."""

    def at(z: Expr, *, inclusive: bool = False) -> Boolean:
        if order == 1:
            return AtMost(above(b, z, inclusive=inclusive), above(a, z, inclusive=inclusive))
        return AtMost(capped(b, z), capped(a, z))

    if isinstance(b, Finite):
        return sp.And(*(at(z, inclusive=True) for z in b.payoffs))
    if isinstance(a, Finite) and order == 1:
        return sp.And(*map(at, a.payoffs))
    if (amount := _sure_amount(a)) is not None and isinstance(b, Continuous) and b.family != "lomax":
        return AtMost(b.expect(), amount)  # by Jensen's inequality; a Lomax lottery may have no mean
    return quantified(Throughout, Throughout, sp.Symbol("z"), at, -sp.oo, sp.oo)


def _sure_amount(lottery: Lottery) -> Expr | None:
    return lottery.payoffs[0] if isinstance(lottery, Finite) and len(lottery.items) == 1 else None
