"""Thousands of points at once, in floats, crowded near the facts' bounds and near the diagonals.

A claim that only just fails mostly does so there, in a region too small for a few exact samples to hit.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import chain
from math import isclose
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import Equal, Held, If, Kink, Relation, Whole
from certeq.proofs.tactics.ranges import by_name, range_of
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.symbolic.terms.binders import (
    Binder,
    Constant,
    Dominates,
    Equivalent,
    Exists,
    Expectation,
    Integrable,
    RandomVariable,
    Surely,
    Throughout,
)

_SIZE = 6000
_MOST_PROPOSED = 3
_DIGITS = np.resize([2, 3, 6], _SIZE)  # of each point, so that a witness is short where it can be
_HALVINGS = 44
_CLEAR = 1e-9  # a relative gap that rounding seldom makes
_FOLDS: dict[Any, Any] = {
    sp.Add: np.add,
    sp.Mul: np.multiply,
    sp.Pow: np.power,
    sp.And: np.minimum,
    sp.Or: np.maximum,
}
_FUNCTIONS: dict[Any, Any] = {
    sp.exp: np.exp,
    sp.log: np.log,
    sp.tanh: np.tanh,
    Held: np.positive,
    Whole: lambda number: np.where(number == np.round(number), 1, -1),
    sp.Not: np.negative,
    sp.Implies: lambda a, b: np.maximum(-a, b),
    sp.Equivalent: lambda *truths: np.maximum(reduce(np.minimum, truths), -reduce(np.maximum, truths)),
    If: lambda test, then, otherwise: np.where(test >= 0, then, otherwise),
}


def swarm(problem: Problem, seed: int) -> Iterator[dict[Expr, Any]]:
    """Where no fact seems to fail and the claim clearly does, the most moderate first.

    A symbol gets a fraction, and a law two pairs of payoff and probability.
    """
    *needs, claim = conditions(problem.claim)
    if any(part.has(AppliedUndef) for part in problem.parts):
        return
    goal = problem.absurdity.given(*needs).asking(claim)
    while isinstance(goal.claim, sp.Implies):
        goal = goal.given(goal.claim.args[0]).asking(goal.claim.args[1])
    random, at = np.random.default_rng(seed), _Swarm({}, {})
    try:
        with np.errstate(all="ignore"):
            for x in by_name(problem.free_symbols):
                low, high = (end and at.value(end.at) for end in _range(goal, x, frozenset(at.numbers)))
                at.numbers[x] = _column(random, low, high, [*at.numbers.values()])
            for law in _laws(*problem.parts):
                at.laws[law] = _lottery(random)
            for fact in goal.facts:
                at = at.meeting(fact) if isinstance(fact, Equal) and fact.has(Expectation) else at
            found = np.full(_SIZE, True) & (at.value(goal.claim) < 0)
            for fact in goal.facts if found.any() else ():
                found &= at.value(fact) >= 0
            columns = chain(at.numbers.values(), *chain(*at.laws.values()))
            extremity = sum((abs(np.log(abs(column))) for column in columns), np.zeros(_SIZE))
    except (KeyError, OverflowError):  # a term that has no floats here
        return
    places = np.flatnonzero(found & np.isfinite(extremity))
    for i in places[np.lexsort((extremity[places], _DIGITS[places]))][:_MOST_PROPOSED]:
        point = {x: _fraction(column[i]) for x, column in at.numbers.items()}
        lotteries = {
            law: [(_fraction(high[i]), chance := _fraction(p[i])), (_fraction(low[i]), 1 - chance)]
            for law, ((high, p), (low, _)) in at.laws.items()
        }
        yield {**point, **lotteries}


class _Swarm:
    def __init__(self, numbers: dict[Expr, Any], laws: dict[Expr, list[tuple[Any, Any]]]) -> None:
        self.numbers, self.laws, self.value = numbers, laws, cache(self._value)

    def meeting(self, equation: Any) -> "_Swarm":
        """Solve for one law's chance, in which an expectation is linear."""
        law = _laws(equation)[-1]
        (high, _), (low, _) = self.laws[law]

        def at(p: Any) -> _Swarm:
            return _Swarm(self.numbers, self.laws | {law: [(high, p), (low, 1 - p)]})

        start, end = (at(p).value(equation.lhs - equation.rhs) for p in (0, 1))
        return at(np.where(start * end < 0, start / (start - end), np.nan))

    def _root(self, node: Any) -> Any:
        """By bisection among the payoffs."""
        payoffs = [*map(self.value, node.outer), *(x for law in _laws(node) for x, _ in self.laws[law])]
        if not payoffs:
            raise KeyError(node)
        low, high = reduce(np.minimum, payoffs), reduce(np.maximum, payoffs)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            margin = _Swarm(self.numbers | {node.variable: middle}, self.laws).value(node.body)
            low, high = np.where(margin < 0, middle, low), np.where(margin < 0, high, middle + 0 * margin)
        return high

    def _value(self, node: Any, draws: tuple[tuple[Expr, int], ...] = ()) -> Any:
        """A truth is 1 or -1, and 0 where floats cannot tell. Each draw names its branch."""
        if node.is_Symbol:
            drawn = isinstance(node, RandomVariable)
            return self.laws[node.law][dict(draws)[node]][0] if drawn else self.numbers[node]
        if node.is_Rational or node.is_NumberSymbol:
            return np.float64(node)
        if node in (sp.true, sp.false) or isinstance(node, Integrable | Throughout | Exists | Constant):
            return -1 if node is sp.false or isinstance(node, Constant) else 1
        if isinstance(node, Equivalent):
            return self._root(node)
        if isinstance(node, Kink):
            return self.value(node.as_if(), draws)
        if isinstance(node, Dominates):
            ((a, p), (b, _)), ((c, q), (d, _)) = (self.laws[law] for law in node.args)
            return np.where((b >= c) | ((a >= c) & (b >= d) & (p >= q)), 1, -1)
        if isinstance(node, Expectation | Surely):
            (_, p), (_, q) = self.laws[node.variable.law]
            a, b = (self.value(node.body, (*draws, (node.variable, k))) for k in (0, 1))
            return np.minimum(a, b) if isinstance(node, Surely) else p * a + q * b
        args = (self.value(arg, draws) for arg in node.args)
        if isinstance(node, Relation):
            a, b = args
            clear = abs(a - b) > _CLEAR * (abs(a) + abs(b) + 1e-3)
            above, below, tie = (1 if side in node.signs else -1 for side in (1, -1, 0))
            plain = not (node.lhs.args or node.rhs.args)  # rounding puts many points right on a bound
            return np.where(clear, np.where(a > b, above, below), tie * plain)
        return reduce(_FOLDS[node.func], args) if node.func in _FOLDS else _FUNCTIONS[node.func](*args)


def _laws(*terms: Any) -> list[Expr]:
    return by_name({variable.law for term in terms for variable in term.atoms(RandomVariable)})


def _range(goal: Goal, x: Expr, known: frozenset[Expr]) -> tuple[Any, Any]:
    return range_of(tuple(fact for fact in goal.facts if not fact.has(Binder)), x, known)[1:]


def _fraction(number: float) -> Fraction:
    short = Fraction(f"{number:.6g}")
    return short if isclose(short, number, rel_tol=1e-13) else Fraction(number).limit_denominator(10**7)


def _lottery(random: np.random.Generator) -> list[tuple[Any, Any]]:
    signs = random.choice(np.array([(1, 1), (1, 1), (-1, -1), (1, -1)]), _SIZE).T
    a, b = (sign * _column(random, 0, None, []) for sign in signs)
    p = _column(random, 0, 1, [])
    return [(np.maximum(a, b), p), (np.minimum(a, b), 1 - p)]


def _column(random: np.random.Generator, low: Any, high: Any, earlier: list[Any]) -> Any:
    odds = np.exp(random.normal(size=_SIZE) * random.choice((0.5, 1.5, 4), _SIZE))
    if low is None:
        own = odds * random.choice((1, -1), _SIZE) if high is None else high - odds
    else:
        own = low + odds if high is None else low + (high - low) * odds / (1 + odds)
    for other in earlier:
        near = other * (1 + random.normal(size=_SIZE) * 10 ** random.uniform(-3, -0.5, _SIZE))
        own = np.where(random.random(_SIZE) < 0.25 / len(earlier), near, own)
    unit = 10 ** (_DIGITS - 1 - np.floor(np.log10(abs(own))))
    return np.round(own * unit) / unit
