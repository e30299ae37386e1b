"""Theories built from expectations alone."""

from dataclasses import dataclass

from sympy import Expr

from certeq.core.nodes import Equal
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import require
from certeq.symbolic.terms.function import LINEAR, Function, d
from certeq.symbolic.theories.theory import Theory, ValueTheory


@dataclass(frozen=True)
class ExpectedUtility(ValueTheory):
    """Von Neumann and Morgenstern (1947): expected utility."""

    name = "eu"
    u: Function = LINEAR

    def value(self, lottery: Lottery) -> Expr:
        return lottery.expect(self.u)


@dataclass(frozen=True)
class WeightedUtility(ValueTheory):
    """Chew and MacCrimmon (1979): expected utility, with each payoff reweighted."""

    name = "weighted"
    u: Function = LINEAR
    weight: Function = Function.of(LINEAR.variable, lambda _: 1)

    def value(self, lottery: Lottery) -> Expr:
        total = lottery.expect(self.weight)
        require(~Equal(total, 0), "the mean weight must not be 0")  # for a sure amount, it would cancel
        return lottery.expect(lambda x: self.weight(x) * self.u(x)) / total


@dataclass(frozen=True)
class Regret(Theory):
    """Bell (1982), Loomes and Sugden (1982): the expected regret q over what the other would have paid."""

    name = "regret"
    u: Function = LINEAR
    q: Function = Function.of(d, lambda d: d)

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        return Pair(a, b).expect(lambda x, y: self.q(self.u(x) - self.u(y)))
