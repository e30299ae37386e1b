"""A call's arguments: by position and by name, as numbers, or as a formula in a variable."""

from collections.abc import Callable
from difflib import get_close_matches
from inspect import signature
from typing import Any

import sympy as sp

from certeq.core.errors import InputError, NotationError
from certeq.symbolic.lotteries.draws import written_in
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.scope import CONSTANTS
from certeq.symbolic.notation.syntax import Node, column
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.formula import Formula, record


def arguments(*rows: Any) -> list[Node]:
    if len(rows) > 1:
        raise InputError("commas part a function's arguments; a lottery among them has brackets of its own")
    return list(rows[0].children) if rows else []


def split(nodes: list[Node]) -> tuple[list[Node], dict[str, Node]]:
    """Arguments by position and by name."""
    given: list[Node] = []
    named: dict[str, Node] = {}
    for node in nodes:
        parts: list[Any] = node.children
        if node.data == "relation" and len(parts) == 3 and parts[1] == "=" and parts[0].data == "name":
            if (key := str(parts[0].children[0])) in named:
                raise InputError(f"{key} is given twice")
            named[key] = parts[2]
        elif named:
            raise InputError("an argument without a name cannot follow a named one; decimals take a point")
        else:
            given.append(node)
    return given, named


def invoke(name: str, function: Callable[..., Any], values: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        signature(function).bind(*values, **keywords)
    except TypeError:
        raise InputError(f"write {name}({', '.join(signature(function).parameters)})") from None
    return function(*values, **keywords)


def on_numbers(name: str, function: Callable[..., Any]) -> Word:
    """The word for a function whose arguments are all numbers."""

    def word(reader: Reading, *nodes: Node) -> Any:
        given, named = split(list(nodes))
        values = [reader.read_number(node) for node in given]
        return invoke(name, function, values, {key: reader.read_number(node) for key, node in named.items()})

    return word


def suggestion(name: str, known: Any, likeness: float = 0.66) -> str:
    close = [k for k in known if k.lower() == name.lower()] or get_close_matches(name, known, 1, likeness)
    return f" (did you mean {close[0]}?)" if close else ""


def variable_named(reader: Reading, node: Node, may_be_random: bool = False) -> sp.Symbol:
    if node.data != "name" or node.children[0] in CONSTANTS:
        raise NotationError("this argument must be a variable's name", column(node))
    name = str(node.children[0])
    variable = reader.scope.names.get(name, sp.Symbol(name))
    if name in reader.scope.numbered or not isinstance(variable, sp.Symbol):
        raise InputError(f"{name} is defined by `let` or a declaration, so it cannot vary here")
    if isinstance(variable, RandomVariable) and not may_be_random:
        raise InputError(f"{name} is a random variable; give the variable that runs here another name")
    return variable


def in_variable(reader: Reading, f: Node, x: Node, may_be_random: bool = False) -> tuple[sp.Symbol, Formula]:
    variable = variable_named(reader, x, may_be_random)
    formula = record(lambda: reader.varying(variable).read_number(f))
    refuse_varying_draws(formula, variable)
    return variable, formula


def refuse_varying_draws(formula: Formula, *variables: sp.Symbol) -> None:
    """It would be unclear whether each value of a variable has a draw of its own."""
    for each in written_in(formula):
        if each.serial >= 0 or each.lottery.free_symbols & {*variables}:
            raise InputError(
                f"{each} would be drawn anew for each {variables[0]}; "
                f"put it inside E[…], or use a named lottery that does not depend on {variables[0]}"
            )
