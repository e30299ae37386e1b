"""The least and the greatest payoff of a lottery."""

from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import Equal, If, Max, Min, fold
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.draws import Derived, affine, drawn_in, is_abstract, law_of
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.lotteries.ranked_sums import as_countable
from certeq.symbolic.lotteries.ranks import rank_mean
from certeq.symbolic.lotteries.sums import geometric_ratio, rises
from certeq.symbolic.lotteries.survival import above, parts
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import require


def _extreme(best: bool, reader: Reading, L: Node) -> Expr:
    """Of the payoffs that can occur; for a lottery with infinitely many, their bound."""
    lottery = reader.read_lottery(L)
    if is_abstract(lottery):  # the rank-dependent mean with all weight at one end
        return rank_mean(lambda t: (above(lottery, t), t, int(best)), sp.S.Zero, sp.S.One)
    if isinstance(lottery, Finite):
        for need in lottery.requirements:
            require(need.condition, need.reason)
        ends = [(payoff, chance) for payoff, chance in lottery.items]
    elif (end := _of_formula(lottery, best)) is not None:
        ends = [(end, sp.S.One)]
    elif found := parts(lottery):
        ends = [(part.ends[best], part.chance) for part in found]
    else:
        raise InputError(f"certeq cannot find the range of {lottery}")
    for end, chance in ends:
        if end in (sp.oo, -sp.oo):
            require(Equal(chance, 0), f"{lottery} has no {'greatest' if best else 'least'} payoff")
    finite = [(end, chance) for end, chance in ends if end not in (sp.oo, -sp.oo)] or [(sp.S.Zero, sp.S.One)]
    nearer, farther = (Max, Min) if best else (Min, Max)
    harmless = fold(farther, [end for end, _ in finite])
    return fold(nearer, [If(Equal(chance, 0), harmless, end) for end, chance in finite])


def _of_formula(lottery: Lottery, best: bool) -> Expr | None:
    """Of a sum of multiples of continuous lotteries; or the worst of a countable one whose payoffs rise."""
    if (countable := as_countable(lottery)) and not best:
        n, low = countable.index, countable.low
        if rises(countable.payoff, n, low) and geometric_ratio(countable.probability, n, low):
            return substitute(countable.payoff, {n: low})
    if not isinstance(lottery, Derived) or not (
        line := affine(lottery.payoff.expr, drawn_in(lottery.payoff))
    ):
        return None
    ends = []
    for variable, slope in zip(drawn_in(lottery.payoff), line[1], strict=True):
        if not (isinstance(law := law_of(variable), Continuous) and slope.is_Rational and slope != 0):
            return None
        ends.append(slope * (law.high if best == bool(slope > 0) else law.low))
    return next((end for end in ends if end in (sp.oo, -sp.oo)), line[0] + sp.Add(*ends))


WORDS: dict[str, Word] = {"worst": partial(_extreme, False), "best": partial(_extreme, True)}
