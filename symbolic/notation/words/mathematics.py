"""The known functions, and the named families of utility and weighting functions."""

from collections.abc import Callable
from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.functions import KNOWN, KnownFunction
from certeq.core.nodes import Abs, Max, Min, fold
from certeq.symbolic.calculus import mixtures
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import on_numbers
from certeq.symbolic.terms import families
from certeq.symbolic.terms.formula import (
    operate,
    require_defined,
)

FAMILIES = families.FAMILIES | mixtures.FAMILIES


def _operation(known: KnownFunction) -> Callable[..., Expr]:
    """With named parameters, for the message about a wrong call."""
    if known.arity == 2:
        return lambda order, x: operate(known.head, order, x)
    return lambda x: operate(known.head, x)


MATHEMATICS: dict[str, Callable[..., Expr]] = {
    **{known.name: _operation(known) for known in KNOWN.values()},
    "ln": lambda x: operate(sp.log, x),
    "sqrt": lambda x: operate(sp.Pow, x, sp.S.Half),
    "abs": lambda x: Abs(x),
    "min": lambda a, b, *more: fold(Min, [a, b, *more]),
    "max": lambda a, b, *more: fold(Max, [a, b, *more]),
}


def _family(name: str) -> Word:
    def word(reader: Reading, *nodes: Node) -> Expr:
        if reader.scope.argument is None:
            raise InputError(
                f"{name}(…) is a function: use it as a theory's argument, or as in `let w(p) = {name}(…)`"
            )
        return require_defined(
            on_numbers(name, partial(FAMILIES[name], reader.scope.argument))(reader, *nodes)
        )

    return word


WORDS: dict[str, Word] = {
    **{name: on_numbers(name, function) for name, function in MATHEMATICS.items()},
    **{name: _family(name) for name in FAMILIES},
}
