"""Rank-dependent values of countable lotteries."""

from dataclasses import replace

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost
from certeq.core.sign import decided
from certeq.symbolic.lotteries.countable import Countable
from certeq.symbolic.lotteries.draws import Derived, drawn_in, law_of
from certeq.symbolic.lotteries.lottery import Lottery, NeedsBranchesError
from certeq.symbolic.lotteries.sums import geometric_ratio, rises
from certeq.symbolic.lotteries.weights import PLACE, Weights, is_continuous_at
from certeq.symbolic.terms.algebra import power, substitute
from certeq.symbolic.terms.formula import Formula


def as_countable(lottery: Lottery) -> Countable | None:
    """A formula in one countable lottery is one too."""
    if isinstance(lottery, Derived) and len(variables := drawn_in(lottery.payoff)) == 1:
        base, n = law_of(variables[0]), sp.Symbol("_n")
        if isinstance(base, Countable):
            payoff, probability = (
                substitute(part, {base.index: n}) for part in (base.payoff, base.probability)
            )
            payoff = substitute(lottery.payoff.expr, {variables[0]: payoff})
            return replace(base, index=n, payoff=payoff, probability=probability)
    return lottery if isinstance(lottery, Countable) else None


def of_countable(lottery: Countable, u: Expr, gains: Weights, losses: Weights | None) -> Expr:
    """For payoffs that rise with n, and probabilities that fall by a constant ratio."""
    n, low = sp.Dummy("n"), lottery.low
    x, p = (substitute(part, {lottery.index: n}) for part in (lottery.payoff, lottery.probability))
    ratio = geometric_ratio(p, n, low)
    if lottery.high is not sp.oo or ratio is None or not rises(x, n, low):
        raise NeedsBranchesError(
            f"to rank {lottery}, its payoffs must plainly rise and its probabilities fall by a constant ratio"
        )
    if losses is not None and decided(AtMost(0, substitute(x, {n: low}))) is not sp.true:
        raise NeedsBranchesError(f"to weight gains and losses apart, {lottery} must plainly have no losses")
    worst = substitute(u, {PLACE: substitute(x, {n: low})}) * (gains.last - gains.within(ratio))
    reached = [gains.within(power(ratio, n + 1 - low + k)) for k in (0, 1)]
    term = substitute(u, {PLACE: substitute(x, {n: n + 1})}) * (reached[0] - reached[1])
    if not is_continuous_at(gains, sp.S.Zero, gains.first):
        raise NeedsBranchesError(f"to rank {lottery}, the weighting function must plainly have no jump at 0")
    return worst + lottery.total(n, Formula(term))
