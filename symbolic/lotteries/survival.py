"""The chance that a lottery pays more than an amount, in closed form where it has one."""

from typing import NamedTuple

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, If, Less, Min
from certeq.core.sign import sign
from certeq.symbolic.lotteries.distributions import PAYOFF, Continuous
from certeq.symbolic.lotteries.draws import Derived, affine, drawn_in, is_abstract, law_of, lottery_of
from certeq.symbolic.lotteries.lottery import Finite, Lottery, Mixture
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import exceeds


class Part(NamedTuple):
    """With this chance, the offset plus a multiple of a continuous lottery, if there is one."""

    chance: Expr
    offset: Expr
    law: Continuous | None = None
    slope: Expr = sp.S.One  # a constant other than 0

    @property
    def ends(self) -> tuple[Expr, Expr]:
        if self.law is None:
            return self.offset, self.offset
        side = sign(self.slope) or 1
        low, high = (
            side * end if end in (sp.oo, -sp.oo) else self.offset + self.slope * end
            for end in (self.law.low, self.law.high)[::side]
        )
        return low, high

    def within(self, t: Expr) -> Expr:
        """Its chance of more than t, for t strictly between its ends."""
        assert self.law
        more = substitute(self.law.survival, {PAYOFF: (t - self.offset) / self.slope})
        return more if sign(self.slope) == 1 else 1 - more


def parts(lottery: Lottery) -> list[Part] | None:
    """The lottery as a mixture of such parts, if it is one."""
    if isinstance(lottery, Finite):
        return [Part(p, x) for x, p in lottery.items]
    if isinstance(lottery, Continuous):
        return [Part(sp.S.One, sp.S.Zero, lottery)]
    if isinstance(lottery, Mixture):
        return _mixed([(lottery.first, lottery.chance), (lottery.second, 1 - lottery.chance)])
    if not isinstance(lottery, Derived) or is_abstract(lottery):
        return None
    payoff = lottery.payoff.expr
    first, *others = drawn_in(payoff)
    if isinstance(law := law_of(first), Finite):
        return _mixed([(lottery_of(Formula(substitute(payoff, {first: x}))), p) for x, p in law.items])
    line, inner = affine(payoff, [first]), parts(law)
    if others or not line or inner is None or line[1][0].free_symbols or not sign(k := line[1][0]):
        return None
    return [part._replace(offset=line[0] + k * part.offset, slope=k * part.slope) for part in inner]


def _mixed(lotteries: list[tuple[Lottery, Expr]]) -> list[Part] | None:
    found = []
    for lottery, chance in lotteries:
        if (own := parts(lottery)) is None:
            return None
        found += [part._replace(chance=chance * part.chance) for part in own]
    return found


def above(lottery: Lottery, t: Expr, *, inclusive: bool = False) -> Expr:
    """P[payoff > t], or P[payoff >= t]."""

    def counted(payoff: Expr) -> Expr:
        return If(AtMost(t, payoff), 1, 0) if inclusive else exceeds(payoff, t)

    def own(part: Part) -> Expr:
        if part.law is None:
            return counted(part.offset)
        low, high = part.ends
        more = part.within(t) if high is sp.oo else If(Less(t, high), part.within(t), 0)
        return more if low is -sp.oo else If(Less(low, t), more, 1)

    if (found := parts(lottery)) is None:
        return lottery.expect(counted)
    return sp.Add(*(part.chance * own(part) for part in found))


def capped(lottery: Lottery, t: Expr) -> Expr:
    """E min(payoff, t)."""

    def own(part: Part) -> Expr:
        if part.law is None:
            return Min(part.offset, t)
        (low, high), law = part.ends, part.law
        within = part.offset + part.slope * law.capped((t - part.offset) / part.slope)
        more = within if high is sp.oo else If(Less(t, high), within, part.offset + part.slope * law.expect())
        return more if low is -sp.oo else If(Less(low, t), more, t)

    if (found := parts(lottery)) is None or any(sign(part.slope) != 1 for part in found):
        return lottery.expect(lambda x: Min(x, t))
    return sp.Add(*(part.chance * own(part) for part in found))
