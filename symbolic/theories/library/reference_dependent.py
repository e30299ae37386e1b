"""Theories in which the lottery itself sets the reference point."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Abs, Less, Max
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import record, require
from certeq.symbolic.terms.function import LINEAR, Function
from certeq.symbolic.terms.roots import Trend, root
from certeq.symbolic.theories.library.checked import Checked
from certeq.symbolic.theories.theory import ValueTheory


@dataclass(frozen=True)
class DisappointmentAversion(Checked, ValueTheory):
    """Gul (1991): a payoff that falls short of the lottery's own value counts 1 + beta times."""

    name = "gul"
    u: Function = LINEAR
    beta: Expr = sp.S.Zero

    def require_parameters(self) -> None:
        super().require_parameters()
        require(Less(-1, self.beta), "gul needs beta > -1")

    def value(self, lottery: Lottery) -> Expr:
        v = sp.Dummy("v")

        def excess() -> Expr:
            disappointment = lottery.expect(lambda x: Max(v - self.u(x), 0))
            return lottery.expect(self.u) - self.beta * disappointment - v

        return root(record(excess), v, Trend(-1, sp.true))  # each slope lies between -1 and -1 - beta


@dataclass(frozen=True)
class ChoiceAcclimating(Checked, ValueTheory):
    """Koszegi and Rabin (2007): each payoff is felt as a gain or a loss against every other one.

    That is E u(X) + eta E m(u(X) - u(X')), where m(z) is z on gains and loss_aversion z on losses. Each gap
    between two payoffs is felt once as a gain and once as a loss, which leaves the formula below.
    """

    name = "kr"
    u: Function = LINEAR
    loss_aversion: Expr = sp.Integer(2)
    eta: Expr = sp.S.One

    def value(self, lottery: Lottery) -> Expr:
        gap = lottery.expect(lambda x: lottery.expect(lambda other: Abs(self.u(x) - self.u(other))))
        return lottery.expect(self.u) - self.eta * (self.loss_aversion - 1) / 2 * gap
