"""Populations: a margin with a random parameter.

Each member has a trait, drawn from a law that is cut at 0 and rescaled, and follows the theory for that
trait. A member chooses at random with the chance epsilon, and when indifferent. So

    lead  = P(margin > 0) - P(margin < 0)        the first lottery is preferred iff lead > 0
    share = 1/2 + (1 - epsilon) lead / 2
"""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from certeq.core.nodes import If, Less
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import require
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

TRAIT = sp.Symbol("_trait")
NOBODY = "the population's law must give some chance to values above 0"


def vote(margin: Expr) -> Expr:
    """The sign of a margin."""
    return If(Less(0, margin), 1, If(Less(margin, 0), -1, 0))


def chosen(lead: Expr, epsilon: Expr) -> Expr:
    """The share of the first lottery under epsilon-random choice."""
    return (1 + (1 - epsilon) * lead) / 2


@dataclass(frozen=True)
class Population(Theory):
    """A member's margin must be analytic in the trait, and defined for every positive trait or for none."""

    symmetric_by_construction = True
    closed = False
    laws_only = True

    @property
    def law(self) -> Lottery:
        """That of the trait."""
        raise NotImplementedError

    @property
    def lapse(self) -> Expr:
        """Epsilon."""
        raise NotImplementedError

    def member(self, trait: Expr) -> Theory:
        raise NotImplementedError

    def unanimous(self, a: Finite, b: Finite) -> int | None:
        """The sign of every member's margin, where an argument gives it. The lotteries have no symbols."""
        return None

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        """The lead."""
        margin = margins.margin(self.member(TRAIT), a, b)
        margin.use({TRAIT: 1})  # for its domain
        everybody = self.law.expect(lambda trait: If(Less(0, trait), 1, 0))
        require(Less(0, everybody), NOBODY)
        votes = If(Less(0, TRAIT), vote(margin.expr), 0)
        return self.law.expect(lambda trait: substitute(votes, {TRAIT: trait})) / everybody

    def share(self, a: Lottery, b: Lottery) -> Expr:
        return chosen(self.margin(a, b), self.lapse)
