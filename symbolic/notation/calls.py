"""What `name(…)` means: the user's own function, or else a built-in word."""

from dataclasses import replace
from functools import partial
from typing import Any

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.symbolic.calculus.derivatives import derivative
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.notation.reading import Reading
from certeq.symbolic.notation.scope import Definition
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words import (
    calculus,
    choices,
    extremes,
    laws,
    logic,
    lotteries,
    mathematics,
    prices,
    sums,
)
from certeq.symbolic.notation.words.arguments import invoke
from certeq.symbolic.notation.words.lacking import unknown_function
from certeq.symbolic.notation.words.theories import theory
from certeq.symbolic.terms.binders import random_variables
from certeq.symbolic.terms.unknowns import base, order
from certeq.symbolic.theories.library.catalogue import THEORIES

_TOPICS = (mathematics, logic, calculus, sums, lotteries, laws, extremes, choices, prices)
WORDS = {name: word for topic in _TOPICS for name, word in topic.WORDS.items()}
RESERVED = {*mathematics.MATHEMATICS, "if"} - {"Gamma"}  # never a variable's name
NAMES = {*WORDS, *THEORIES, "theory"}
# Calls even where the text also uses the name as a number. Any other word then gives way to the product.
ALWAYS_CALLED = {*mathematics.WORDS, *DISTRIBUTIONS, *THEORIES, "theory", "constant"}


def call(reader: Reading, name: str, nodes: list[Node]) -> Any:
    meaning = reader.scope.names.get(name)
    if isinstance(meaning, Definition):
        return _apply(reader, name, meaning, nodes)
    if isinstance(function := reader.scope.names.get(base(name)), Definition):
        return _apply(reader, name, _derivative(reader, name, function), nodes)
    if name in THEORIES or name == "theory" or isinstance(meaning, type):
        return theory(reader, name, nodes)
    if name not in WORDS:
        raise InputError(unknown_function(name, NAMES))
    return invoke(name, partial(WORDS[name], reader), nodes, {})


def _derivative(reader: Reading, name: str, function: Definition) -> Definition:
    """What the primes of the name make of the function."""
    if len(function.parameters) > 1:
        raise InputError(f"{base(name)} has several arguments, so write diff(…) in place of the prime")
    limits.DERIVATIVE_ORDER.check(order(name))
    formula = function.formula
    for _ in range(order(name)):
        formula = derivative(formula, function.parameters[0], reader.scope.functions)
    return replace(function, formula=formula)


def _apply(reader: Reading, name: str, definition: Definition, nodes: list[Node]) -> Any:
    if len(nodes) != len(definition.parameters):
        raise InputError(f"{name} takes {len(definition.parameters)} argument(s), not {len(nodes)}")
    reader.scope.refuse_capture(name, definition.formula, definition.parameters)
    values = [reader.read_number(node) for node in nodes]
    drawn = bool(random_variables(*values))
    if definition.lotteries and drawn:
        raise InputError(f"{name} takes numbers, so it would read one draw as the lottery; write it out here")
    return definition.formula.use(dict(zip(definition.parameters, values, strict=True)))
