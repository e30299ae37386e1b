"""A theory, from its name and its arguments."""

from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.draws import refuse_iterated, written_in
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.notation.reading import Reading
from certeq.symbolic.notation.signs import token
from certeq.symbolic.notation.syntax import Node, column
from certeq.symbolic.notation.words.arguments import split, suggestion
from certeq.symbolic.notation.words.mathematics import FAMILIES
from certeq.symbolic.terms.formula import record
from certeq.symbolic.terms.function import Function, refuse_constant
from certeq.symbolic.theories import written
from certeq.symbolic.theories.classes import check_theory
from certeq.symbolic.theories.library.catalogue import THEORIES
from certeq.symbolic.theories.theory import Theory


def theory(reader: Reading, name: str, nodes: list[Node]) -> Theory:
    given, named = split(nodes)
    if name == "theory":
        if given or not named.keys() <= {"value", "margin"}:
            raise InputError("theory(…) takes either value=… or margin=…")
        inside = reader.in_scope(replace(reader.within(written.X, written.Y).scope, in_theory=True))
        formulas = {key: record(partial(inside.read_number, node)) for key, node in named.items()}
        copies = any(any(node.scan_values(_is_copy)) for node in named.values())
        made = written.written(formulas.get("value"), formulas.get("margin"), copies)
    else:
        kind = reader.scope.names.get(name, THEORIES.get(name))
        if not isinstance(kind, type) or not issubclass(kind, Theory):
            raise InputError(
                f"unknown theory {name}{suggestion(name, THEORIES)}; `certeq theories` lists them"
            )
        keys = list(kind.kinds())
        if (
            len(given) > len(keys)
            or named.keys() - keys[len(given) :]
            or {*kind.required()[len(given) :]} - {*named}
        ):
            raise InputError(f"{name} takes {', '.join(keys) or 'no arguments'}, each at most once")
        named |= dict(zip(keys, given, strict=False))
        made = kind.create(**{key: parameter(reader, kind, key, node) for key, node in named.items()})
    check_theory(made, reader.scope.seconds)
    return made


def _is_copy(word: Any) -> bool:
    return str(word).startswith(("X'", "Y'"))


def parameter(reader: Reading, owner: type[Theory], key: str, node: Node) -> Any:
    kind = owner.kinds()[key]
    word = str(node.children[0]) if node.data == "name" else ""
    if kind is str:
        if not word:
            raise InputError(f"{key} must be a word")
        return word
    if not issubclass(kind, Function):
        value = reader.read_any(node)
        is_lottery = isinstance(value, Lottery) or (isinstance(value, sp.Expr) and written_in(value))
        return reader.read_lottery(node) if is_lottery else reader.read_end(node)
    variable = owner.variable(key)
    inside = reader.within(variable)
    if word in FAMILIES and word not in reader.scope.names:
        raise InputError(f"{word} needs its parameters, as in {key}={word}(0.7)")
    if word in inside.functions():  # u=log
        argument: Any = Node("name", [token("NAME", variable.name, column(node) - 1)])
        applied = Node("call", [node.children[0], Node("row", [argument])])
        return kind(variable, record(lambda: inside.read_number(applied)))
    formula = record(lambda: inside.read_number(node))
    if drawn := written_in(formula):
        raise InputError(f"{key} cannot depend on a draw of {drawn[0]}; take its mean with E[…]")
    refuse_iterated(formula, reader.scope.functions, variable)
    if not any(node.scan_values(lambda word: word == variable.name or word in FAMILIES)):
        refuse_constant(key, variable, formula)
    return kind(variable, formula)
