"""Sample worlds of a goal: small lotteries, simple functions and numbers, in floats.

They tell the search which lemmas are not worth trying, and propose witnesses. They prove nothing.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Abs, Equal, Held, If, Max, Min, Relation, Whole
from certeq.proofs.counterexamples.catalogue import X, fitting
from certeq.proofs.trusted.kernel import Goal
from certeq.symbolic.terms.binders import (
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

_SIZES = [Fraction(n) for n in (0, 0, 1, 1, 2, 3, "1/2", "1/2", "1/3", "3/4", "1/5", "1/10", "3/2")]
_CHANCES = [Fraction(n) for n in ("1/2", "1/2", "1/3", "2/3", "1/5", "4/5", "1/10", "9/10")]
_PLAIN_NUMBERS = [Fraction(n) for n in (0, 1, -1, 2, "1/2")]
_PLAIN_LOTTERIES = [
    [(Fraction(x), Fraction(1, len(payoffs))) for x in payoffs]
    for payoffs in ([0], [1], [2], [-1], [1, 0], [2, 0], [0, -1], [1, -1], [2, 1])
]
_TIE = 1e-12
_FLIPS = 40  # changes to a world, in search of one that meets the facts
_OPERATIONS: dict[Any, Any] = {
    sp.Add: lambda *terms: math.fsum(terms),
    sp.Mul: lambda *factors: math.prod(factors),
    sp.Pow: math.pow,
    sp.exp: math.exp,
    sp.log: math.log,
    sp.tanh: math.tanh,
    sp.erf: math.erf,
    sp.gamma: math.gamma,
    Abs: abs,
    Min: min,
    Max: max,
    Held: float,
    Whole: lambda number: number == round(number),
    sp.Not: lambda truth: not truth,
    sp.Equivalent: lambda *truths: len(set(truths)) == 1,
}


class World:
    """It chooses each number, lottery and function when first asked for it."""

    def __init__(self, functions: frozenset[tuple[str, str]], seed: int, wide: bool = False) -> None:
        self.functions, self.random, self.wide = functions, Random(seed), wide
        self.chosen: dict[Any, Any] = {}
        self._known: dict[Any, Any] = {}

    def holds(self, condition: Boolean) -> bool | None:
        """None where it has no value."""
        try:
            return bool(self._value(condition, {}))
        except (ArithmeticError, ValueError, LookupError):
            return None

    def meets(self, facts: list[Boolean], solving: bool = False) -> bool:
        """Choose again something in a fact that fails, until none does; or solve it, if it is an equation."""
        for _ in range(_FLIPS):
            if (broken := next((fact for fact in facts if not self.holds(fact)), None)) is None:
                return True
            if not (own := [key for key in _unknowns(broken) if key in self.chosen]):
                break
            if solving and isinstance(broken, Equal) and self._solved(broken):
                continue
            del self.chosen[self.random.choice(own)]
            self._known.clear()
        return False

    def _solved(self, equation: Boolean) -> bool:
        """For a number that lies among the payoffs, as an equivalent does."""
        numbers = [x for x in _unknowns(equation) if type(x) is sp.Symbol]
        laws = [x for x in _unknowns(equation) if isinstance(x, RandomVariable)]
        payoffs = [float(x) for law in laws for x, _ in self.of(law)]
        for x in numbers if len(payoffs) > 1 else ():
            with suppress(ArithmeticError, ValueError, LookupError):
                self.chosen[x] = self._crossing(equation.lhs - equation.rhs, x, payoffs, {})
                self._known.clear()
                return True
        return False

    def shrink(self, conditions: list[Boolean]) -> None:
        """Make each choice as plain as it can be while these hold."""
        for key in [*self.chosen] * 2:
            if isinstance(key, sp.Symbol):
                plain: list[Any] = _PLAIN_LOTTERIES if isinstance(key, RandomVariable) else _PLAIN_NUMBERS
            else:
                plain = fitting(self.functions, key.__name__)
            for choice in (*plain, self.chosen[key]):
                self.chosen[key], self._known = choice, {}
                if all(map(self.holds, conditions)):
                    break

    def of(self, key: Any) -> Any:
        """A number, a lottery as pairs of payoff and probability, or a function's formula."""
        if key not in self.chosen:
            if isinstance(key, RandomVariable):
                self.chosen[key] = self._lottery()
            elif isinstance(key, sp.Symbol):
                self.chosen[key] = self._number(self.random.choice((1, 1, 1, -1)))
            else:
                self.chosen[key] = self.random.choice(fitting(self.functions, key.__name__))
        return self.chosen[key]

    def _number(self, sign: int) -> Fraction:
        scale = self.random.choice((1, 1, 2, 7, 10, 100)) if self.wide else 1
        return sign * scale * self.random.choice(_SIZES)

    def _lottery(self) -> list[tuple[Fraction, Fraction]]:
        others = [each for key, each in self.chosen.items() if isinstance(key, RandomVariable)]
        if others and self.random.random() < 0.4:  # close pairs, which break dominance, are otherwise rare
            (x, p), *rest = self.random.sample(other := self.random.choice(others), len(other))
            if (moved := x + self._number(self.random.choice((1, -1)))) not in dict(rest):
                return sorted([(moved, p), *rest], reverse=True)
        signs = self.random.choice(((1,), (1,), (1,), (-1,), (1, -1)))
        payoffs = {
            self._number(self.random.choice(signs)) for _ in range(self.random.choice((1, 2, 2, 2, 3)))
        }
        branches, left = [], Fraction(1)
        for i, payoff in enumerate(sorted(payoffs, reverse=True), 1):
            branches.append((payoff, left * (self.random.choice(_CHANCES) if i < len(payoffs) else 1)))
            left -= branches[-1][1]
        return branches

    def _value(self, node: Any, draws: Mapping[Expr, float]) -> Any:
        if not node.args:
            if node.is_Symbol:
                return draws[node] if node in draws else float(self.of(node))
            return node.p / node.q if node.is_Rational else bool(node) if node.is_Boolean else float(node)
        if (operation := _OPERATIONS.get(node.func)) is not None:
            return operation(*(self._value(arg, draws) for arg in node.args))
        match node:
            case Relation():
                a, b = (self._value(side, draws) for side in node.args)
                tie = math.isclose(a, b, rel_tol=_TIE, abs_tol=_TIE)
                return (0 if tie else 1 if a > b else -1) in node.signs
            case sp.And() | sp.Or():
                return self._connective(node, draws)
            case sp.Implies():
                return not self._value(node.args[0], draws) or self._value(node.args[1], draws)
            case If():
                return self._value(node.args[1 if self._value(node.args[0], draws) else 2], draws)
            case AppliedUndef():
                return self._value(self.of(node.func), {X: self._value(node.args[0], draws)})
        return self._of_laws(node, draws)

    def _connective(self, node: Any, draws: Mapping[Expr, float]) -> bool:
        """One part may guard another, and SymPy keeps them in no order."""
        decisive, failure = isinstance(node, sp.Or), None
        for part in node.args:
            try:
                if bool(self._value(part, draws)) == decisive:
                    return decisive
            except (ArithmeticError, ValueError) as error:
                failure = error
        if failure:
            raise failure
        return not decisive

    def _of_laws(self, node: Any, draws: Mapping[Expr, float]) -> Any:
        if isinstance(node, Constant):
            return len(self.of(node.args[0])) == 1
        if isinstance(node, Dominates):
            better, worse = map(self.of, node.args)
            return all(_tail(better, level) >= _tail(worse, level) for level, _ in worse)
        if not isinstance(node, Expectation | Surely | Equivalent):
            raise LookupError
        key = node, tuple(draws.get(symbol) for symbol in _unknowns(node))
        if key not in self._known:
            self._known[key] = (self._root if isinstance(node, Equivalent) else self._mean)(node, draws)
        return self._known[key]

    def _mean(self, node: Any, draws: Mapping[Expr, float]) -> Any:
        branches = self.of(node.variable.law)
        values = [(self._value(node.body, {**draws, node.variable: float(x)}), p) for x, p in branches]
        if isinstance(node, Surely):
            return all(value for value, _ in values)
        return math.fsum(value * p for value, p in values)

    def _root(self, node: Any, draws: Mapping[Expr, float]) -> float:
        laws = (key for key in _unknowns(node) if isinstance(key, RandomVariable))
        payoffs = [float(x) for law in laws for x, _ in self.of(law)]
        payoffs += [self._value(x, draws) for x in node.outer]
        return self._crossing(node.body, node.variable, payoffs, draws)

    def _crossing(self, term: Expr, x: Expr, payoffs: list[float], draws: Mapping[Expr, float]) -> float:
        """Where the term rises through 0, by bisection, if that is among the payoffs."""
        low, high = min(payoffs), max(payoffs)

        def margin(c: float) -> float:
            return float(self._value(term, {**draws, x: c}))

        if margin(low) > _TIE or margin(high) < -_TIE:
            raise LookupError
        while high - low > _TIE * max(1, abs(low)) / 100:
            middle = (low + high) / 2
            low, high = (middle, high) if margin(middle) < 0 else (low, middle)
        return low


def _tail(branches: list[tuple[Fraction, Fraction]], level: Fraction) -> Fraction:
    return sum((p for x, p in branches if x >= level), Fraction(0))


@lru_cache(maxsize=4096)
def _unknowns(fact: Boolean) -> list[Any]:
    laws = {variable.law for variable in fact.atoms(RandomVariable)}
    return sorted({*fact.free_symbols, *laws, *(call.func for call in fact.atoms(AppliedUndef))}, key=str)


def counterexamples(goal: Goal, tries: int, wide: bool) -> Iterator[World]:
    """Plain worlds that seem to meet the goal's facts, and to break its claim."""
    if isinstance(goal.claim, sp.Implies):
        goal = goal.given(goal.claim.args[0]).asking(goal.claim.args[1])
    for world in _worlds(goal, tries, wide):
        if world.holds(goal.claim) is False:
            world.shrink([*testable(goal), ~goal.claim])
            yield world


def _worlds(goal: Goal, tries: int, wide: bool = False, solving: bool = False) -> Iterator[World]:
    made, facts = (World(goal.functions, seed, wide) for seed in range(tries)), testable(goal)
    return (world for world in made if world.meets(facts, solving))


def testable(goal: Goal) -> list[Boolean]:
    """Finite lotteries meet all that asks for finiteness."""
    return sorted((fact for fact in goal.facts if not fact.has(Integrable, Throughout, Exists)), key=_size)


@lru_cache(maxsize=4096)
def _size(term: Any) -> int:
    return 1 + sum(map(_size, term.args))


@lru_cache(maxsize=64)
def _samples(goal: Goal) -> list[World]:
    implicit = any(fact.has(Equivalent) for fact in testable(goal))
    return [] if implicit else list(_worlds(goal, 20, solving=True))


def seems_false(goal: Goal, claim: Boolean) -> bool:
    """In a world that meets the goal's facts."""
    return any(world.holds(claim) is False for world in _samples(goal.asking(sp.true)))
