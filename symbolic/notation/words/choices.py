"""What a theory says of lotteries."""

from collections.abc import Callable

from sympy import Expr

from certeq.core.nodes import Equal, Less
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms.formula import (
    Formula,
)
from certeq.symbolic.theories import margins


def _pair(formula: Callable[..., Formula], reader: Reading, theory: Node, a: Node, b: Node) -> Expr:
    return formula(reader.read_theory(theory), reader.read_lottery(a), reader.read_lottery(b)).use()


WORDS: dict[str, Word] = {
    "prefers": lambda r, theory, a, b: Less(0, _pair(margins.margin, r, theory, a, b)),
    "indifferent": lambda r, theory, a, b: Equal(_pair(margins.margin, r, theory, a, b), 0),
    "share": lambda r, theory, a, b: _pair(margins.share, r, theory, a, b),
    "ce": lambda r, theory, lottery: margins.equivalent(r.read_theory(theory), r.read_lottery(lottery)).use(),
}
