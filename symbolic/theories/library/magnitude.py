"""Srivastava, Vul and Schrater, "Magnitude-sensitive preference formation": equation (12).

The desirability of an amount is psi, the distribution function of the money labels that the agent has
seen. Probabilities get Prelec's weights, and choice is epsilon-random. The paper does not say whether
the weights of a gamble are w(q) and 1 - w(q) (`ranked`), or w(q) and w(1 - q), normalised (`separate`).
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Less, Min
from certeq.core.sign import holds
from certeq.symbolic.lotteries.lottery import Finite, Lottery, decided_sign
from certeq.symbolic.lotteries.shapes import ranked
from certeq.symbolic.terms.families import pareto, prelec
from certeq.symbolic.terms.formula import record, require
from certeq.symbolic.terms.function import Function, Weighting, x
from certeq.symbolic.theories.population import Population, chosen, vote
from certeq.symbolic.theories.theory import Theory, ValueTheory

# The paper's theta = {2.9, 0.1, 1}, read as a generalised Pareto law's shape, scale and location.
PARETO = Function.of(x, lambda x: pareto(x, sp.Rational("2.9"), sp.Rational("0.1"), sp.S.One))
_WEIGHTINGS = ("ranked", "separate")
_CHANCE = sp.Symbol("_chance")


def capped(psi: Function, wealth: Expr) -> Function:
    """Equation (7) for an agent who has seen no label above its wealth."""

    def desirability(amount: Expr) -> Expr:
        require(Less(0, psi(wealth)), "psi must be positive at the wealth, or no label is ever seen")
        return psi(Min(amount, wealth)) / psi(wealth)

    return psi if wealth is sp.oo else Function.of(sp.Symbol("_amount"), desirability)


@dataclass(frozen=True)
class _Parameters(Theory):
    name = "magnitude"
    psi: Function = PARETO
    gamma: Expr = sp.Rational("0.65")
    epsilon: Expr = sp.S.Zero
    weights: str = "ranked"
    wealth: Expr = sp.oo

    @classmethod
    def create(cls, **arguments: Any) -> Theory:
        random = isinstance(_Parameters(**arguments).gamma, Lottery)
        return (MagnitudePopulation if random else Magnitude)(**arguments)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights not in _WEIGHTINGS:
            raise InputError(f"weights must be {' or '.join(_WEIGHTINGS)}, not {self.weights}")
        if isinstance(self.epsilon, Lottery) or isinstance(self.wealth, Lottery):
            raise InputError("of magnitude's parameters, only gamma may be random")
        if self.gamma is sp.oo or self.wealth is -sp.oo:
            raise InputError("gamma must be finite, and wealth finite or oo")
        for need in record(self.require_domain).requirements:
            if not need.condition.free_symbols and holds(need.condition) is False:
                raise InputError(need.reason)

    def require_domain(self) -> None:
        require(AtMost(0, self.epsilon) & AtMost(self.epsilon, 1), "epsilon must lie between 0 and 1")
        if not isinstance(self.gamma, Lottery):
            require(Less(0, self.gamma), "gamma must be positive")


@dataclass(frozen=True)
class Magnitude(_Parameters, ValueTheory):
    """Srivastava, Vul and Schrater: an amount is worth its rank among the money labels seen."""

    def value(self, lottery: Lottery) -> Expr:
        if isinstance(self.gamma, Lottery):
            raise InputError("a random gamma makes a population, which Magnitude.create(…) builds")
        self.require_domain()
        psi = capped(self.psi, self.wealth)
        w = Weighting.of(_CHANCE, lambda p: prelec(p, self.gamma))
        if self.weights == "ranked":
            return lottery.rank_expect(psi, w)
        return sum(w(p) * psi(payoff) for payoff, p in lottery.branches) / sum(map(w, lottery.probabilities))

    def share(self, a: Lottery, b: Lottery) -> Expr:
        return chosen(vote(self.margin(a, b)), self.epsilon)


@dataclass(frozen=True)
class MagnitudePopulation(_Parameters, Population):
    """Agents who differ in gamma."""

    @property
    def law(self) -> Lottery:
        return self.gamma

    @property
    def lapse(self) -> Expr:
        return self.epsilon

    def member(self, trait: Expr) -> Theory:
        return Magnitude(**self.parameters | {"gamma": trait})

    def unanimous(self, a: Finite, b: Finite) -> int | None:
        """By dominance. Separate weights respect it up to two branches, where they are ranked weights too."""
        psi = capped(self.psi, self.wealth)
        worths = [[(psi(payoff), p) for payoff, p in ranked(lottery).branches] for lottery in (a, b)]
        in_order = all(decided_sign(u - v) >= 0 for each in worths for (u, _), (v, _) in pairwise(each))
        if not in_order or (self.weights == "separate" and max(map(len, worths)) > 2):
            signs = {decided_sign(u - v) for u, _ in worths[0] for v, _ in worths[1]}
        else:
            levels = {level for branches in worths for level, _ in branches}
            signs = {decided_sign(_above(worths[0], z) - _above(worths[1], z)) for z in levels}
        return None if {1, -1} <= signs else sum(signs)


def _above(branches: list[tuple[Expr, Expr]], level: Expr) -> Expr:
    return sp.Add(*(p for worth, p in branches if decided_sign(worth - level) > 0))
