"""Words that take a condition."""

from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import If
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms import binders
from certeq.symbolic.terms.formula import (
    guarded,
)


def _if(reader: Reading, condition: Node, then: Node, otherwise: Node) -> Expr:
    test = reader.read_claim(condition)
    if test.has(binders.LawPredicate):
        raise InputError("the condition of an `if` cannot use constant or dominates")
    with guarded(test):
        first = reader.read_number(then)
    with guarded(~test):
        second = reader.read_number(otherwise)
    return If(test, first, second)


WORDS: dict[str, Word] = {"if": _if}
