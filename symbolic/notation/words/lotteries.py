"""Words that make a lottery."""

from functools import partial

from sympy import Expr

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.acts import act
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.draws import drawn_in
from certeq.symbolic.lotteries.lottery import Lottery, mix
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import arguments, on_numbers


def _mix(reader: Reading, a: Node, t: Node, b: Node) -> Lottery:
    _refuse_random("the chance of mix", chance := reader.read_number(t))
    return mix(reader.read_lottery(a), chance, reader.read_lottery(b))


def _act(reader: Reading, *rows: Node) -> Lottery:
    if len(rows) < 2 or any(len(row.children) > 2 for row in rows):
        raise InputError(
            "an act has two or more states, parted by `;`, as in act(1; 2; 3) or act(10, 1/4; 20)"
        )
    states = []
    for row in rows:
        payoff, *chance = numbers = [reader.read_number(cell) for cell in arguments(row)]
        for number in numbers:
            _refuse_random("a state's payoff or probability", number)
        states.append((payoff, chance[0] if chance else None))
    return act(states)


def _distribution(name: str, reader: Reading, *nodes: Node) -> Lottery:
    lottery: Lottery = on_numbers(name, DISTRIBUTIONS[name])(reader, *nodes)
    _refuse_random(f"a parameter of {name}", lottery)
    return lottery


def _refuse_random(what: str, value: Expr | Lottery) -> None:
    if drawn_in(value):
        raise InputError(f"{what} must be a number, not a lottery or a random variable")


WORDS: dict[str, Word] = {
    "mix": _mix,
    "act": _act,
    **{name: partial(_distribution, name) for name in DISTRIBUTIONS},
}
