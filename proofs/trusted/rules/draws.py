"""From laws to real numbers: what holds almost surely holds of a draw.

Draws are independent, unless they are coupled. Then the k-th draws of all the laws that `dominates` relates
are their quantiles at one level, and so are ordered. Within one expectation no two draws share a level.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, nodes_in
from certeq.core.text import only_if
from certeq.proofs.trusted.kernel import Goal, Step, need, negation, rule
from certeq.proofs.trusted.rules.domain import unreal
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import (
    Constant,
    Dominates,
    Expectation,
    Integrable,
    LawPredicate,
    RandomVariable,
    Surely,
)
from certeq.symbolic.terms.laws import Conditional

ABOUT_LAWS = (Expectation, Integrable, Surely, LawPredicate, Conditional)
Level = tuple[RandomVariable | None, int]  # whose draw it is (None if coupled), and which of them


def integrand(expectation: Expr) -> tuple[list[RandomVariable], Expr]:
    """The variables of an expectation, and what is averaged over them all."""
    variables = []
    while isinstance(expectation, Expectation):
        variables.append(expectation.variable)
        expectation = expectation.body
    return variables, expectation


def finite(expectation: Expr) -> Boolean:
    return Integrable(*expectation.args) if isinstance(expectation, Expectation) else sp.true


@lru_cache(maxsize=1 << 14)
def _names(term: sp.Basic) -> frozenset[str]:
    return frozenset(symbol.name for symbol in nodes_in(term, sp.Symbol))


def fresh(goal: Goal, name: str, taken: Iterable[Expr] = ()) -> sp.Symbol:
    """A symbol whose name the goal does not use, not even for a bound variable."""
    used = {name for part in (goal.claim, *goal.facts, *taken) for name in _names(part)}
    names = (name + (f"_{i}" if i else "") for i in count())
    return sp.Symbol(next(each for each in names if each not in used))


class Draws:
    def __init__(self, goal: Goal, coupled: bool = False, taken: Iterable[Expr] = ()) -> None:
        """`taken` are terms that the draws will stand beside."""
        self.goal, self.taken = goal, list(taken)
        self.orders = [fact.args for fact in goal.facts if coupled and isinstance(fact, Dominates)]
        self.coupled = list(dict.fromkeys(law for pair in self.orders for law in pair))
        self.made: dict[tuple[RandomVariable, int], sp.Symbol] = {}

    def level(self, law: RandomVariable, k: int) -> Level:
        return None if law in self.coupled else law, k

    def of(self, law: RandomVariable, k: int = 0) -> sp.Symbol:
        for each in self.coupled if law in self.coupled else [law]:
            if (each, k) not in self.made:
                taken = [*self.taken, *self.made.values()]
                self.made[each, k] = fresh(self.goal, each.name.lower() + "'" * k, taken)
        return self.made[law, k]

    def bodies(self, expectations: Iterable[Expr], swapped: Collection[RandomVariable] = ()) -> list[Expr]:
        """Their integrands at independent draws. A swapped law takes its first two in the other order."""
        used: list[RandomVariable | None] = []
        turned = {self.level(law, 0)[0] for law in swapped}
        bodies = []
        for variables, body in map(integrand, expectations):
            values = {}
            for variable in sorted(variables, key=str):
                k = used.count(source := self.level(variable.law, 0)[0])
                used.append(source)
                values[variable] = self.of(variable.law, 1 - k if k < 2 and source in turned else k)
            bodies.append(body.xreplace(values))
        return bodies

    def event(self, fact: Boolean, point: Expr | None) -> Boolean:
        """A condition on the draws that has positive probability, by the fact."""
        need(fact in self.goal.facts and isinstance(fact, sp.Not))
        denied = fact.args[0]
        if isinstance(denied, Constant):
            (law,) = denied.args
            need(point is None or not point.free_symbols & {*self.made.values(), self.of(law)})
            return ~Equal(self.of(law), self.of(law, 1) if point is None else point)
        if isinstance(denied, Dominates):
            return Less(*map(self.of, denied.args))
        need(isinstance(denied, Surely))
        return negation(denied.body.xreplace({denied.variable: self.of(denied.variable.law)}))

    def asking(self, claim: Boolean) -> Goal:
        """The claim, for almost all values of the draws made so far."""
        facts = [
            AtMost(self.made[low, k], x)
            for (law, k), x in self.made.items()
            for high, low in self.orders
            if law == high
        ]
        facts += (self._at_draws(fact, ()) for fact in self.goal.facts if fact.has(Surely, Constant))
        return self.goal.given(*facts).asking(claim)

    def _at_draws(self, fact: Boolean, used: tuple[Level, ...]) -> Boolean:
        if isinstance(fact, Surely):
            return sp.And(*self._instances(fact, used))
        if isinstance(fact, Constant):
            mean = Expectation(*fact.args * 2)
            return sp.And(*(Equal(x, mean) for (law, _), x in self.made.items() if law in fact.args))
        if isinstance(fact, sp.And | sp.Or):
            return fact.func(*(self._at_draws(part, used) for part in fact.args))
        return fact

    def _instances(self, fact: Surely, used: tuple[Level, ...]) -> Iterator[Boolean]:
        for (law, k), x in self.made.items():
            if law == fact.variable.law and (level := self.level(law, k)) not in used:
                yield self._at_draws(fact.body.xreplace({fact.variable: x}), (*used, level))

    def __str__(self) -> str:
        drawn = ", ".join(f"{x} from {law}" for (law, _), x in self.made.items())
        coupled = any(law in self.coupled for law, _ in self.made)
        manner = (
            ", coupled so that dominance orders them"
            if coupled
            else only_if(len(self.made) > 1, ", independently")
        )
        return f"Draw {drawn or 'nothing'}{manner}."


@rule("almost surely")
def pointwise(goal: Goal, laws: Iterable[RandomVariable] = ()) -> Step:
    """A claim on laws, from the same on their draws; any other, from the facts on draws of these laws."""
    claim, laws = goal.claim, list(laws)
    draws = Draws(goal, coupled=True, taken=laws)
    for law in laws:
        draws.of(law)
    if isinstance(claim, Surely):
        claim = claim.body.xreplace({claim.variable: draws.of(claim.variable.law)})
    elif isinstance(claim, Constant):
        claim = Equal(*(draws.of(claim.args[0], k) for k in (0, 1)))
    elif isinstance(claim, Dominates):
        claim = AtMost(*map(draws.of, reversed(claim.args)))
    return Step([draws.asking(claim)], "{}", draws)


def straddling(goal: Goal, mean: Expr) -> tuple[Draws, Expr, Expr]:
    """Two draws of one law, and the integrand at each."""
    need(len(integrand(mean)[0]) == 1)
    draws = Draws(goal, taken=[mean])
    low, high = draws.bodies([mean, mean])
    return draws, low, high


@rule("either side of the mean")
def either_side(goal: Goal, mean: Expr) -> Step:
    """Values at or below the mean have positive probability, and so have those at or above it.

    A law that is not constant has payoffs strictly on either side of its own mean.
    """
    draws, low, high = straddling(goal, mean)
    strict = mean.body == mean.variable and ~Constant(mean.variable.law) in goal.facts
    order, sign = (Less, "<") if strict else (AtMost, "<=")
    premises = [
        goal.asking(finite(mean)),
        draws.asking(goal.claim).given(order(low, mean), order(mean, high)),
    ]
    return Step(premises, f"There are payoffs with {{}} {sign} {{}} {sign} {{}}.", low, mean, high)


@rule("generalisation")
def as_numbers(goal: Goal, names: Mapping[Expr, sp.Symbol], facts: Iterable[Boolean]) -> Step:
    """Treat terms as real variables, and forget all facts but these."""
    kept, symbols = set(facts), set(names.values())
    need(
        len(symbols) == len(names)
        and all(type(symbol) is sp.Symbol for symbol in symbols)
        and not any(map(unreal, names))
        and not any(part.has(*symbols) for part in (goal.claim, *goal.facts, *names))
    )

    def named(part: Any) -> Any:
        return substitute(part, names) if names else part

    premise = Goal((), named(goal.claim), goal.functions).given(*(named(f) for f in goal.facts if f in kept))
    shown = [Equal(symbol, term) for term, symbol in names.items() if premise.has(symbol)]
    return Step([premise], "Write {}." if shown else "This is about real numbers alone.", shown)
