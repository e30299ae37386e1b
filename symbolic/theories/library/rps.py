"""Relative payoff sum preferences: Perepelitsa (2019), "RPS(1) Preferences", arXiv 1901.04995.

Only the stimuli and the choice rule are stated here. The margin and the share come from the chain.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.limits import SizeLimit
from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.markov.two_states import ALPHA, BETA, long_run
from certeq.symbolic.terms.formula import Formula, guarded, require
from certeq.symbolic.terms.function import LINEAR, Function, s
from certeq.symbolic.theories.chain import NO_PULL, ChainTheory, Learner
from certeq.symbolic.theories.theory import Theory

MEMORY = SizeLimit(10_000_000, "the memory k")
RATIO_RULE = Function(s, Formula(s))
_NEGATIVE = "the choice rule phi must not be negative: for losses, use one such as phi=exp(s/20)"
_LOSSES = "the ratio rule needs u >= 0 on both lotteries: for losses, use one such as phi=exp(s/20)"
_NO_START = "a constant prior must have some pull, phi(prior) > 0, or the first choice is 0/0"


@dataclass(frozen=True)
class PayoffSum(Learner):
    """The stimuli and the choice rule, whatever the memory."""

    name = "rps"
    u: Function = LINEAR
    phi: Function = RATIO_RULE
    k: Expr | None = None  # 1
    prior: Expr | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k is not None and not (isinstance(self.k, sp.Integer) and self.k >= 1):
            raise InputError("the memory k must be a whole number, 1 or more")
        if isinstance(self.prior, Lottery) or self.prior in (sp.oo, -sp.oo):
            raise InputError("the prior must be a finite number")
        MEMORY.check(self.memory)

    @property
    def memory(self) -> int:
        return int(self.k or 1)

    def utility(self, payoff: Expr) -> Expr:
        return self.u(payoff)

    def prior_of(self, lottery: Lottery) -> Expr:
        return lottery.expect(self.u) if self.prior is None else self.prior

    def stimulus(self, prior: Expr, utility: Expr) -> Expr:
        """Equations (2), (3), (7) and (8). A lottery that is not remembered has a utility of 0."""
        return prior + utility

    def choice(self, own: Expr, other: Expr) -> Expr:
        """Equation (4): the chance of the lottery with the stimulus `own`."""
        if self.exponential:  # the same number, in a form that does not overflow
            return 1 / (1 + sp.exp(self.phi.expr.exp.diff(s) * (other - own)))
        return super().choice(own, other)

    def pull(self, stimulus: Expr) -> Expr:
        pull = self.phi(stimulus)
        if not (self.exponential or (self.phi == RATIO_RULE and self.prior is None)):  # else it is implied
            require(AtMost(0, pull), _NEGATIVE)
        return pull

    @cached_property
    def exponential(self) -> bool:
        rule = self.phi.expr
        linear = isinstance(rule, sp.exp) and rule.exp.is_polynomial(s) and not rule.exp.diff(s).has(s)
        return bool(linear) and not any(need.condition.has(s) for need in self.phi.formula.requirements)

    def require_domain(self, *lotteries: Lottery) -> None:
        if self.exponential:
            return
        if self.prior is not None:
            require(Less(0, self.phi(self.prior)), _NO_START)
            return
        defined, at_zero = self.phi.decided_at(sp.S.Zero)
        with guarded(defined & Equal(at_zero, 0)):  # a ratio rule
            for lottery in lotteries:
                require(lottery.surely(lambda x: AtMost(0, self.u(x))), _LOSSES)


@dataclass(frozen=True)
class LongMemory(PayoffSum, ChainTheory):
    """RPS(k), section 2.4: the stimuli take the mean utility of the last k rounds."""


@dataclass(frozen=True)
class RPS(PayoffSum):
    """Perepelitsa (2019): the lottery that a reinforcement learner plays more often is preferred."""

    @classmethod
    def create(cls, **arguments: Any) -> Theory:
        longer = LongMemory(**arguments) if cls is RPS else None
        return longer if longer and longer.memory > 1 else cls(**arguments)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory > 1:
            raise InputError(
                f"{type(self).__name__} is for k = 1; LongMemory, or the text rps(k=…), takes any k"
            )

    def leaving(self, played: Lottery, other: Lottery) -> Expr:
        own, rival = self.prior_of(played), self.stimulus(self.prior_of(other), sp.S.Zero)
        return played.expect(lambda x: self.choice(rival, self.stimulus(own, self.u(x))))

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        return self._in_the_long_run(long_run().margin, a, b, inert=sp.S.Zero)

    def share(self, a: Lottery, b: Lottery) -> Expr:
        return self._in_the_long_run(long_run().law[0], a, b, inert=sp.S.Half)

    def _in_the_long_run(self, result: Expr, a: Lottery, b: Lottery, inert: Expr) -> Expr:
        """`inert` is the result when neither lottery ever has any pull, as for sure 0 against itself."""
        self.require_domain(a, b)
        pulls = [self.pull(self.prior_of(lottery)) for lottery in (a, b)]
        no_pull = sp.false if self.exponential or self.prior is not None else Equal(sum(pulls), 0)
        if no_pull is not sp.false and self.phi != RATIO_RULE:  # for the ratio rule it is implied
            with guarded(no_pull):
                require(self._inert(a) & self._inert(b), NO_PULL)
        with guarded(~no_pull):
            return If(no_pull, inert, result.xreplace({ALPHA: self.leaving(a, b), BETA: self.leaving(b, a)}))

    def _inert(self, lottery: Lottery) -> Boolean:
        prior = self.prior_of(lottery)
        return lottery.surely(lambda x: Equal(self.phi(self.stimulus(prior, self.u(x))), 0))
