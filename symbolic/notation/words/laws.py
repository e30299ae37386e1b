"""Words about the laws of random variables."""

from sympy import Expr

from certeq.core.errors import InputError
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms import binders


def _laws(reader: Reading, *nodes: Node) -> list[Expr]:
    laws = [reader.read_number(node) for node in nodes]
    if not all(isinstance(law, binders.RandomVariable) for law in laws):
        raise InputError("this needs random variables; declare them with `random X, Y`")
    return laws


WORDS: dict[str, Word] = {
    "dominates": lambda r, x, y: binders.Dominates(*_laws(r, x, y)),
    "constant": lambda r, x: binders.Constant(*_laws(r, x)),
}
