"""Willingness to pay for a lottery, and to accept for it."""

from functools import partial

from sympy import Expr

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.draws import drawn_in
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.theories.margins import equivalent
from certeq.symbolic.theories.prices import Price


def _price(buying: bool, reader: Reading, theory: Node, lottery: Node, wealth: Node) -> Expr:
    if drawn_in(amount := reader.read_number(wealth)):
        raise InputError("the wealth must be a number, not a lottery or a random variable")
    return equivalent(Price(reader.read_theory(theory), amount, buying), reader.read_lottery(lottery)).use()


WORDS: dict[str, Word] = {"wtp": partial(_price, True), "wta": partial(_price, False)}
