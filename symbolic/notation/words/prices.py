"""Willingness to pay for a lottery, and to accept for it."""

from collections.abc import Callable
from functools import partial

from sympy import Expr

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.draws import drawn_in
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.prices import buying_price, selling_price


def _price(price: Callable[..., Formula], reader: Reading, theory: Node, lottery: Node, wealth: Node) -> Expr:
    if drawn_in(amount := reader.read_number(wealth)):
        raise InputError("the wealth must be a number, not a lottery or a random variable")
    return price(reader.read_theory(theory), reader.read_lottery(lottery), amount).use()


WORDS: dict[str, Word] = {"wtp": partial(_price, buying_price), "wta": partial(_price, selling_price)}
