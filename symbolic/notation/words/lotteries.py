"""Words that make a lottery."""

from functools import partial

from sympy import Expr

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.draws import drawn_in
from certeq.symbolic.lotteries.lottery import Lottery, mix
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import on_numbers


def _mix(reader: Reading, a: Node, t: Node, b: Node) -> Lottery:
    _refuse_random("the chance of mix", chance := reader.read_number(t))
    return mix(reader.read_lottery(a), chance, reader.read_lottery(b))


def _distribution(name: str, reader: Reading, *nodes: Node) -> Lottery:
    lottery: Lottery = on_numbers(name, DISTRIBUTIONS[name])(reader, *nodes)
    _refuse_random(f"a parameter of {name}", lottery)
    return lottery


def _refuse_random(what: str, value: Expr | Lottery) -> None:
    if drawn_in(value):
        raise InputError(f"{what} must be a number, not a lottery or a random variable")


WORDS: dict[str, Word] = {"mix": _mix, **{name: partial(_distribution, name) for name in DISTRIBUTIONS}}
