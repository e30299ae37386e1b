"""Derivatives, integrals and limits."""

import sympy as sp
from sympy import Expr

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.core.nodes import If, Less
from certeq.symbolic.calculus.derivatives import derivative
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import in_variable
from certeq.symbolic.terms import binders
from certeq.symbolic.terms.formula import (
    quantified,
    record,
    require,
    require_defined,
)


def _diff(reader: Reading, f: Node, x: Node, order: Node | None = None) -> Expr:
    variable, formula = in_variable(reader, f, x, may_be_random=True)
    times = sp.S.One if order is None else reader.read_number(order)
    if not times.is_Integer or times < 1:
        raise InputError("the order of a derivative must be a whole number, 1 or more")
    limits.DERIVATIVE_ORDER.check(int(times))
    for _ in range(times):
        formula = derivative(formula, variable, reader.scope.functions)
    return formula.use()


def _integral(reader: Reading, f: Node, x: Node, low: Node, high: Node) -> Expr:
    variable, formula = in_variable(reader, f, x)
    ends = reader.read_end(low), reader.read_end(high)
    node = quantified(
        binders.Integral, binders.Throughout, variable, lambda v: formula.use({variable: v}), *ends
    )
    require(binders.Exists(node), "the integral has no finite value")
    return node


def _limit(reader: Reading, f: Node, x: Node, a: Node, side: Node | None = None) -> Expr:
    """What the body needs as typed, and no longer shows, stays with it: it decides the sides."""
    (variable, formula), at = in_variable(reader, f, x), reader.read_end(a)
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


WORDS: dict[str, Word] = {"diff": _diff, "integral": _integral, "limit": _limit}
