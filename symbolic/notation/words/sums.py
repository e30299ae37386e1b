"""Words that run over whole numbers."""

from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import Whole
from certeq.symbolic.lotteries.countable import countable
from certeq.symbolic.lotteries.draws import drawn_in
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.lotteries.sums import summed
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import in_variable


def _sum(reader: Reading, f: Node, n: Node, low: Node, high: Node) -> Expr:
    ends = reader.read_end(low), reader.read_end(high)
    if drawn_in(*ends):
        raise InputError("the ends of a sum must be numbers, not lotteries or random variables")
    return summed(*in_variable(reader, f, n), *ends)


def _lottery(reader: Reading, payoff: Node, probability: Node, n: Node, low: Node, high: Node) -> Lottery:
    (index, paid), (_, chance) = (in_variable(reader, part, n) for part in (payoff, probability))
    ends = reader.read_end(low), reader.read_end(high)
    if drawn_in(paid, chance, *ends):
        raise InputError("a branch cannot hold a lottery or a random variable; use mix(A, t, B)")
    return countable(paid, chance, index, *ends)


def _whole(reader: Reading, x: Node) -> Boolean:
    return Whole(reader.read_number(x))


WORDS: dict[str, Word] = {"sum": _sum, "lottery": _lottery, "whole": _whole}
