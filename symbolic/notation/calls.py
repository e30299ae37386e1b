"""What `name(…)` means: the user's own function, or else a built-in word."""

from functools import partial
from typing import Any

from certeq.core.errors import InputError
from certeq.symbolic.notation.reading import Reading
from certeq.symbolic.notation.scope import Definition
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words import calculus, choices, laws, logic, lotteries, mathematics
from certeq.symbolic.notation.words.arguments import invoke, suggestion
from certeq.symbolic.notation.words.theories import theory
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.theories.library import THEORIES

_TOPICS = (mathematics, logic, calculus, lotteries, laws, choices)
WORDS = {name: word for topic in _TOPICS for name, word in topic.WORDS.items()}
RESERVED = {*mathematics.MATHEMATICS, "if"} - {"Gamma"}  # never a variable's name
NAMES = {*WORDS, *THEORIES, "theory"}


def call(reader: Reading, name: str, nodes: list[Node]) -> Any:
    meaning = reader.scope.names.get(name)
    if isinstance(meaning, Definition):
        return _apply(reader, name, meaning, nodes)
    if name in THEORIES or name == "theory" or isinstance(meaning, type):
        return theory(reader, name, nodes)
    if name not in WORDS:
        raise InputError(f"unknown function {name}{suggestion(name, NAMES)}; for a product, write {name}*(…)")
    return invoke(name, partial(WORDS[name], reader), nodes, {})


def _apply(reader: Reading, name: str, definition: Definition, nodes: list[Node]) -> Any:
    if len(nodes) != len(definition.parameters):
        raise InputError(f"{name} takes {len(definition.parameters)} argument(s), not {len(nodes)}")
    reader.scope.refuse_capture(name, definition.formula, definition.parameters)
    values = [reader.read_number(node) for node in nodes]
    drawn = any(isinstance(s, RandomVariable) for value in values for s in value.free_symbols)
    if definition.lotteries and drawn:
        raise InputError(f"{name} takes numbers, so it would read one draw as the lottery; write it out here")
    return definition.formula.use(dict(zip(definition.parameters, values, strict=True)))
