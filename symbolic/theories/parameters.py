"""A theory's parameters, from the numbers, expressions and callables that Python code gives."""

from typing import Any

import sympy as sp
from sympy import Expr

from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.function import Function, Weighting, refuse_constant
from certeq.symbolic.terms.python import checked, from_python


def as_parameter(kind: type, name: str, variable: sp.Symbol, value: Any) -> Any:
    """The value of a field, in the kind that the field declares. A function is written in `variable`."""
    if value is None or kind in (str, Formula) or isinstance(value, Lottery) or value is sp.oo:
        return value
    if not issubclass(kind, Function):
        infinite = isinstance(value, float) and value == float("inf")
        return sp.oo if infinite else checked(from_python(value)).expr
    made: type[Function] = Weighting if variable.name == "p" else kind
    if isinstance(value, Function):
        same = value.variable == variable
        formula = value.formula if same else value.formula.at({value.variable: variable})
        return made(variable, formula, name, value.code)
    if isinstance(value, sp.Lambda):
        return made(variable, Function.of(variable, value).formula, name)
    if callable(value) and not isinstance(value, Expr):
        return made.of_callable(variable, value, name)
    formula = from_python(value)
    refuse_constant(name, variable, formula)
    return made(variable, formula, name)
