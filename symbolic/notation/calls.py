"""The notation's functions: mathematics, calculus, lotteries, theories and claims about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.core.nodes import Abs, Equal, If, Less, Max, Min, fold
from certeq.symbolic.calculus import mixtures
from certeq.symbolic.calculus.derivatives import derivative
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.lottery import Lottery, mix
from certeq.symbolic.notation.scope import CONSTANTS, Definition
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms import binders, families
from certeq.symbolic.terms.formula import (
    Formula,
    guarded,
    operate,
    quantified,
    record,
    require,
    require_defined,
)
from certeq.symbolic.terms.function import Function
from certeq.symbolic.theories import margins, written
from certeq.symbolic.theories.classes import check_theory
from certeq.symbolic.theories.library import THEORIES
from certeq.symbolic.theories.theory import Theory

if TYPE_CHECKING:
    from certeq.symbolic.notation.reader import Reader

FAMILIES = families.FAMILIES | mixtures.FAMILIES
_MATHEMATICS: dict[str, Callable[..., Expr]] = {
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


def arguments(*row: Any) -> list[Node]:
    return list(row[0].children) if row else []


def call(reader: Reader, name: str, nodes: list[Node]) -> Any:
    meaning = reader.scope.names.get(name)
    if isinstance(meaning, Definition):
        if len(nodes) != len(meaning.parameters):
            raise InputError(f"{name} takes {len(meaning.parameters)} argument(s), not {len(nodes)}")
        reader.scope.refuse_capture(name, meaning.formula, meaning.parameters)
        values = [reader.read_number(node) for node in nodes]
        drawn = any(isinstance(s, binders.RandomVariable) for value in values for s in value.free_symbols)
        if meaning.lotteries and drawn:
            raise InputError(
                f"{name} takes numbers, so it would read one draw as the lottery; write it out here"
            )
        return meaning.formula.use(dict(zip(meaning.parameters, values, strict=True)))
    if name in _FORMS:
        return _invoke(name, partial(_FORMS[name], reader), nodes, {})
    if name in THEORIES or name == "theory" or isinstance(meaning, type):
        return theory(reader, name, nodes)
    function = _MATHEMATICS.get(name) or DISTRIBUTIONS.get(name) or FAMILIES.get(name)
    if function is None:
        raise InputError(
            f"unknown function {name}{_suggestion(name, NAMES)}; for a product, write {name}*(…)"
        )
    given, named = _split(nodes)
    values = [reader.read_number(node) for node in given]
    keywords = {key: reader.read_number(node) for key, node in named.items()}
    if name not in FAMILIES:
        return _invoke(name, function, values, keywords)
    if reader.scope.argument is None:
        raise InputError(
            f"{name}(…) is a function: use it as a theory's argument, or as in `let w(p) = {name}(…)`"
        )
    return require_defined(_invoke(name, partial(function, reader.scope.argument), values, keywords))


def theory(reader: Reader, name: str, nodes: list[Node]) -> Theory:
    given, named = _split(nodes)
    if name == "theory":
        if given or not named.keys() <= {"value", "margin"}:
            raise InputError("theory(…) takes either value=… or margin=…")
        inside = replace(reader, scope=replace(reader.within(written.X, written.Y).scope, in_theory=True))
        made = written.written(**{key: record(partial(inside.read_number, n)) for key, n in named.items()})
    else:
        kind = reader.scope.names.get(name, THEORIES.get(name))
        if not isinstance(kind, type) or not issubclass(kind, Theory):
            raise InputError(
                f"unknown theory {name}{_suggestion(name, THEORIES)}; `certeq theories` lists them"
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


def parameter(reader: Reader, owner: type[Theory], key: str, node: Node) -> Any:
    kind = owner.kinds()[key]
    word = str(node.children[0]) if node.data == "name" else ""
    if kind is str:
        if not word:
            raise InputError(f"{key} must be a word")
        return word
    if not issubclass(kind, Function):
        value = reader.read_any(node)
        return value if isinstance(value, Lottery) else reader.read_end(node)
    variable = owner.variable(key)
    inside = reader.within(variable)
    if word in FAMILIES and word not in reader.scope.names:
        raise InputError(f"{word} needs its parameters, as in {key}={word}(0.7)")
    if word in inside.functions():  # u=log
        argument: Any = Node("name", [variable.name])
        return kind(variable, record(lambda: call(inside, word, [argument])))
    formula = record(lambda: inside.read_number(node))
    if variable not in formula.free_symbols and (
        stray := {"x", "p", "s", "d"} & set(map(str, formula.free_symbols))
    ):
        raise InputError(f"{key} is a formula in {variable}, not in {min(stray)}")
    return kind(variable, formula)


def _split(nodes: list[Node]) -> tuple[list[Node], dict[str, Node]]:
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


def _invoke(name: str, function: Callable[..., Any], values: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        signature(function).bind(*values, **keywords)
    except TypeError:
        raise InputError(f"write {name}({', '.join(signature(function).parameters)})") from None
    return function(*values, **keywords)


def _suggestion(name: str, known: Any) -> str:
    close = [k for k in known if k.lower() == name.lower()] or get_close_matches(name, known, 1, 0.66)
    return f" (did you mean {close[0]}?)" if close else ""


def _variable(node: Node) -> sp.Symbol:
    if node.data != "name" or node.children[0] in CONSTANTS:
        raise InputError("the second argument must be a variable's name")
    return sp.Symbol(str(node.children[0]))


def _in_variable(reader: Reader, f: Node, x: Node) -> tuple[sp.Symbol, Formula]:
    variable = _variable(x)
    if not isinstance(reader.scope.names.get(variable.name, variable), sp.Symbol):
        raise InputError(f"{variable} is defined by `let`, so it cannot vary here")
    return variable, record(lambda: reader.varying(variable).read_number(f))


def _if(reader: Reader, condition: Node, then: Node, otherwise: Node) -> Expr:
    test = reader.read_claim(condition)
    if test.has(binders.LawPredicate):
        raise InputError("the condition of an `if` cannot use constant or dominates")
    with guarded(test):
        first = reader.read_number(then)
    with guarded(~test):
        second = reader.read_number(otherwise)
    return If(test, first, second)


def _diff(reader: Reader, f: Node, x: Node, order: Node | None = None) -> Expr:
    variable, formula = _in_variable(reader, f, x)
    times = sp.S.One if order is None else reader.read_number(order)
    if not times.is_Integer or times < 1:
        raise InputError("the order of a derivative must be a whole number, 1 or more")
    limits.DERIVATIVE_ORDER.check(int(times))
    for _ in range(times):
        formula = derivative(formula, variable)
    return formula.use()


def _integral(reader: Reader, f: Node, x: Node, low: Node, high: Node) -> Expr:
    variable, formula = _in_variable(reader, f, x)
    ends = reader.read_end(low), reader.read_end(high)
    node = quantified(
        binders.Integral, binders.Throughout, variable, lambda v: formula.use({variable: v}), *ends
    )
    require(binders.Exists(node), "the integral has no finite value")
    return node


def _limit(reader: Reader, f: Node, x: Node, a: Node, side: Node | None = None) -> Expr:
    """What the body needs as typed, and no longer shows, stays with it: it decides the sides."""
    (variable, formula), at = _in_variable(reader, f, x), reader.read_end(a)
    if (word := side and side.data == "name" and side.children[0]) not in (None, "left", "right"):
        raise InputError("the side of a limit is left or right")
    if word and at in (sp.oo, -sp.oo):
        raise InputError("a limit at infinity has one side only, so leave the side out")
    shown = {need.condition for need in record(lambda: require_defined(formula.expr)).requirements}
    hidden = []
    for need in formula.requirements:
        if variable not in need.condition.free_symbols:
            require(need.condition, need.reason)
        elif need.condition not in shown:
            hidden.append(need.condition)

    def body(v: sp.Symbol) -> Expr:
        placed = Less(v, at) if word == "left" else Less(at, v) if word else sp.true
        return If(
            sp.And(*hidden).xreplace({variable: v}) & placed, formula.expr.xreplace({variable: v}), sp.nan
        )

    node = binders.Limit.bind(variable, body, at)
    require(binders.Exists(node), "the limit has no finite value")
    return node


def _pair(formula: Callable[..., Formula], reader: Reader, theory: Node, a: Node, b: Node) -> Expr:
    return formula(reader.read_theory(theory), reader.read_lottery(a), reader.read_lottery(b)).use()


def _laws(reader: Reader, *nodes: Node) -> list[Expr]:
    laws = [reader.read_number(node) for node in nodes]
    if not all(isinstance(law, binders.RandomVariable) for law in laws):
        raise InputError("this needs random variables; declare them with `random X, Y`")
    return laws


_FORMS: dict[str, Callable[..., Any]] = {
    "if": _if,
    "diff": _diff,
    "integral": _integral,
    "limit": _limit,
    "mix": lambda r, a, t, b: mix(r.read_lottery(a), r.read_number(t), r.read_lottery(b)),
    "prefers": lambda r, theory, a, b: Less(0, _pair(margins.margin, r, theory, a, b)),
    "indifferent": lambda r, theory, a, b: Equal(_pair(margins.margin, r, theory, a, b), 0),
    "share": lambda r, theory, a, b: _pair(margins.share, r, theory, a, b),
    "ce": lambda r, theory, lottery: margins.equivalent(r.read_theory(theory), r.read_lottery(lottery)).use(),
    "dominates": lambda r, x, y: binders.Dominates(*_laws(r, x, y)),
    "constant": lambda r, x: binders.Constant(*_laws(r, x)),
}
RESERVED = {*_MATHEMATICS, "if"} - {"Gamma"}  # never a variable's name
NAMES = {*_MATHEMATICS, *_FORMS, *DISTRIBUTIONS, *FAMILIES, *THEORIES, "theory"}
