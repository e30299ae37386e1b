"""Kahneman and Tversky (1979), "Prospect theory": equations (1) and (2), with equal payoffs merged."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal
from certeq.symbolic.lotteries.lottery import Branch, Lottery, merged
from certeq.symbolic.terms.formula import either, require
from certeq.symbolic.terms.function import LINEAR, UNWEIGHTED, Function, Weighting
from certeq.symbolic.theories.theory import ValueTheory


@dataclass(frozen=True)
class ProspectTheory(ValueTheory):
    """Kahneman and Tversky (1979): prospect theory, for at most two payoffs besides 0."""

    name = "prospect"
    u: Function = LINEAR
    w: Weighting = UNWEIGHTED

    def value(self, lottery: Lottery) -> Expr:
        losses = {x for x, _ in lottery.losses}

        def edited(done: list[Branch], rest: Sequence[Branch]) -> Expr:
            """Merge each of the rest with the branch before it, where the two pay the same."""
            if len(done) > 3 or not rest:  # four payoffs are too many, whatever follows
                return self._value(done, losses)
            (last, p), (new, q) = done[-1], rest[0]
            same = Equal(last, new) if (last in losses) == (new in losses) else sp.false
            return either(
                same,
                lambda: edited([*done[:-1], Branch(last, p + q)], rest[1:]),
                lambda: edited([*done, rest[0]], rest[1:]),
            )

        best, *others = merged(lottery.branches).items
        return edited([best], others)

    def _value(self, branches: list[Branch], losses: set[Expr]) -> Expr:
        """Of distinct payoffs, best first."""
        if len(branches) == 1:
            branches = [Branch(branches[0].payoff, sp.S.One)]
        gains = [branch for branch in branches if branch.payoff not in losses]
        if not gains or (len(branches) == 1 and self.u.decided_at(sp.S.Zero) == (sp.true, 0)):
            return self._nonzero(branches, one_sided=True)
        return either(
            Equal(gains[-1].payoff, 0),
            lambda: self._nonzero([each for each in branches if each is not gains[-1]], one_sided=False),
            lambda: self._nonzero(branches, one_sided=gains == branches, nearer=-1),
        )

    def _nonzero(self, branches: list[Branch], one_sided: bool, nearer: int = 0) -> Expr:
        """If all that can happen is on one side of 0, the payoff `nearer` to 0 is riskless."""
        if len(branches) > 2:
            require(sp.false, "prospect takes at most two different payoffs besides 0; cpt takes any number")
            return sp.S.Zero
        if len(branches) == 2 and one_sided:
            (y, _), (x, p) = branches[nearer], branches[nearer + 1]
            return self.u(y) + self.w(p) * (self.u(x) - self.u(y))
        return sp.Add(*(self.w(p) * self.u(x) for x, p in branches))
