"""Words that make a lottery."""

from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.lottery import Lottery, mix
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import on_numbers


def _mix(reader: Reading, a: Node, t: Node, b: Node) -> Lottery:
    return mix(reader.read_lottery(a), reader.read_number(t), reader.read_lottery(b))


WORDS: dict[str, Word] = {"mix": _mix, **{name: on_numbers(name, law) for name, law in DISTRIBUTIONS.items()}}
