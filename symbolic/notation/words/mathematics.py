"""The known functions, and the named families of utility and weighting functions."""

from collections.abc import Callable
from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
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
MATHEMATICS: dict[str, Callable[..., Expr]] = {
    "exp": lambda x: operate(sp.exp, x),
    "log": lambda x: operate(sp.log, x),
    "ln": lambda x: operate(sp.log, x),
    "sqrt": lambda x: operate(sp.Pow, x, sp.S.Half),
    "abs": lambda x: Abs(x),
    "min": lambda a, b, *more: fold(Min, [a, b, *more]),
    "max": lambda a, b, *more: fold(Max, [a, b, *more]),
    "tanh": lambda x: operate(sp.tanh, x),
    "erf": lambda x: operate(sp.erf, x),
    "Gamma": lambda x: operate(sp.gamma, x),
    "besselk": lambda order, x: operate(sp.besselk, order, x),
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
