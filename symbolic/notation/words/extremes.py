"""The least and the greatest payoff of a lottery."""

from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import Equal, If, Max, Min, fold
from certeq.symbolic.lotteries.draws import is_abstract
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.lotteries.survival import above, parts
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms.formula import require
from certeq.symbolic.terms.laws import RankMean


def _extreme(best: bool, reader: Reading, L: Node) -> Expr:
    """Of the payoffs that can occur; for a lottery with infinitely many, their bound."""
    lottery = reader.read_lottery(L)
    if is_abstract(lottery):  # the rank-dependent mean with all weight at one end
        return RankMean.bind(sp.Symbol("t"), lambda t: (above(lottery, t), t, int(best)), sp.S.Zero, sp.S.One)
    if isinstance(lottery, Finite):
        for need in lottery.requirements:
            require(need.condition, need.reason)
        ends = [(payoff, chance) for payoff, chance in lottery.items]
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


WORDS: dict[str, Word] = {"worst": partial(_extreme, False), "best": partial(_extreme, True)}
