"""A law as the rules read it from its survival function, and the means that it gives."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal
from certeq.proofs.trusted.kernel import Goal, Integrand, conjuncts, need
from certeq.proofs.trusted.rules.domain import domain, instance
from certeq.symbolic.terms.binders import (
    Binder,
    Dominates,
    Expectation,
    RandomVariable,
    Surely,
    random_variables,
)
from certeq.symbolic.terms.laws import Dominance, components, exceeds


def drawn_in(*terms: Any) -> list[RandomVariable]:
    return sorted(random_variables(*terms), key=str)


def over(kind: type[Binder], variables: Sequence[RandomVariable], body: sp.Basic) -> sp.Basic:
    """The body under one binder for each variable, nested and named as the notation would have them."""
    if not variables:
        return body
    first, *rest = sorted(variables, key=str)
    return kind.bind(first, lambda draw: over(kind, rest, body.xreplace({first: draw})))


def concludes(goal: Goal, *conclusions: Boolean) -> None:
    """The goal asks for no more than these."""
    need(set(conjuncts(goal.claim)) <= {part for each in conclusions for part in conjuncts(each)})


def need_new(x: sp.Symbol, goal: Goal, *terms: Any) -> None:
    need(type(x) is sp.Symbol and not goal.has(x) and not any(term.has(x) for term in terms))


class Law:
    """A mixture of payoffs, each in independent draws."""

    def __init__(self, survival: Expr, t: sp.Symbol) -> None:
        self.survival, self.t, self.parts = survival, t, components(survival, t) or []
        need(self.parts and not drawn_in(survival))
        need(not any(t in part.chance.free_symbols for part in self.parts))

    @classmethod
    def of(cls, payoff: Integrand) -> "Law":
        t = sp.Dummy("t")
        return cls(over(Expectation, drawn_in(payoff), exceeds(payoff, t)), t)

    def above(self, t: Expr) -> Expr:
        return self.survival.xreplace({self.t: t})

    @property
    def proper(self) -> Boolean:
        chances = [part.chance for part in self.parts]
        return sp.And(*(domain(p) & AtMost(0, p) for p in chances), Equal(sp.Add(*chances), 1))

    def surely(self, condition: Callable[[Expr], Boolean], others: Sequence[RandomVariable] = ()) -> Boolean:
        """Of the payoff, and of further independent draws."""
        need(not any(set(others) & set(part.variables) for part in self.parts))
        return sp.And(*(over(Surely, (*p.variables, *others), condition(p.payoff)) for p in self.parts))

    def within(self, x: sp.Symbol, region: Boolean) -> Boolean:
        if region is sp.true:
            return self.proper
        return self.proper & self.surely(lambda payoff: sp.And(*instance(region, {x: payoff})))

    def means(self, x: sp.Symbol, f: Integrand) -> tuple[list[tuple[Expr, Expr]], Boolean]:
        """For each part, its chance and the mean of f; and the condition that f is defined there."""
        others = drawn_in(f)
        defined = self.surely(lambda payoff: instance(f, {x: payoff})[1], others)
        bodies = (instance(f, {x: part.payoff})[0] for part in self.parts)
        pairs = zip(self.parts, bodies, strict=True)
        return [(p.chance, over(Expectation, (*p.variables, *others), body)) for p, body in pairs], defined


def compared_laws(dominance: Boolean) -> tuple[Law, Law, int]:
    """The better law, the worse, and the order."""
    if isinstance(dominance, Dominates):
        return Law.of(dominance.args[0]), Law.of(dominance.args[1]), 1
    need(isinstance(dominance, Dominance))
    better, worse = (Law(survival, dominance.variable) for survival in dominance.inner)
    return better, worse, dominance.order
