"""The door: lenient inputs become exact numbers, lotteries and theories, once."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core import limits
from certeq.core.errors import InputError, UndefinedError
from certeq.core.nodes import adopt
from certeq.core.sign import holds
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, finite, sure
from certeq.symbolic.notation.reader import Reader, read
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.notation.syntax import parse
from certeq.symbolic.notation.words.arguments import arguments
from certeq.symbolic.notation.words.theories import parameter
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.terms.binders import Expectation, RandomVariable
from certeq.symbolic.terms.formula import Formula, record, require_defined
from certeq.symbolic.terms.function import Function, Weighting
from certeq.symbolic.theories.classes import check_theory
from certeq.symbolic.theories.theory import Theory

_NUMERAL = r" *-?[0-9]{1,30}(?:\.[0-9]{1,30}|/[1-9][0-9]{0,30})? *"
_PLAIN = re.compile(rf"\((?:{_NUMERAL},{_NUMERAL};){{1,99}}{_NUMERAL}(?:,{_NUMERAL})?\)")
_ratio = lru_cache(maxsize=1 << 16)(sp.Rational)


def as_formula(value: Any, kind: str = "number", scope: Scope | None = None) -> Formula:
    """A "number" or a "claim", from text, a Python number or SymPy. Symbols lose their assumptions."""
    if isinstance(value, str):
        return read(value, kind, scope)
    if isinstance(value, sp.Basic | bool):
        _refuse_calculus(sp.sympify(value))
        expr = adopt(value)
        plain = {s: sp.Symbol(s.name) for s in expr.free_symbols if not isinstance(s, RandomVariable)}
        if isinstance(expr, Expr) == (kind == "number"):
            return record(lambda: require_defined(expr.xreplace(plain)))
    elif kind == "number" and isinstance(value, Real | Decimal):
        return Formula(exact(value))
    raise InputError(f"expected a {kind}, not {value!r}")


def _refuse_calculus(expr: sp.Basic) -> None:
    for node in sp.preorder_traversal(expr):
        if isinstance(node, sp.Integral | sp.Sum | sp.Product | sp.Limit | sp.Derivative | sp.Subs | sp.Set):
            raise InputError(
                f"certeq does not read SymPy's {type(node).__name__}; "
                'give the formula as text, such as "integral(x^2, x, 0, 1) > 0"'
            )


def as_number(value: Any) -> Expr:
    if isinstance(value, sp.Rational):
        return value
    return _checked(as_formula(value)).expr


def as_lottery(value: Any) -> Lottery:
    """From text, a sure amount, pairs of payoff and probability, or a dict from one to the other."""
    if isinstance(value, Lottery):
        return value
    if (plain := _plain_lottery(value)) is not None:
        return plain
    if isinstance(value, str):
        formula = _checked(read(value, "lottery"))
        lottery: Lottery = formula.expr
        if isinstance(lottery, Finite) and formula.requirements:
            return replace(lottery, requirements=formula.requirements + lottery.requirements)
        return lottery
    if not isinstance(value, Iterable):
        return sure(as_number(value))
    pairs = list(value.items() if isinstance(value, Mapping) else value)
    if not all(
        isinstance(pair, Iterable) and not isinstance(pair, str) and len(list(pair)) == 2 for pair in pairs
    ):
        raise InputError("a lottery is text, a number, pairs of payoff and probability, or a dict of them")
    return finite((as_number(payoff), as_number(probability)) for payoff, probability in pairs)


def _plain_lottery(value: Any) -> Finite | None:
    """A short cut for long lists: plain numerals, with positive probabilities that sum to exactly 1."""
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        value = [branch.split(",") for branch in value[1:-1].split(";")]
        value[-1] += [...] * (len(value[-1]) == 1)
    elif type(value) is dict:
        value = list(value.items())
    if type(value) not in (list, tuple) or len(value) > limits.BRANCHES.most:
        return None
    branches, top, bottom = [], 1, 1  # the probability that is left
    for pair in value:
        if type(pair) not in (list, tuple) or len(pair) != 2:
            return None
        x, p = _plain(pair[0]), _ratio(top, bottom) if pair[1] is ... else _plain(pair[1])
        if x is None or p is None or p.p <= 0:
            return None
        top, bottom = top * p.q - p.p * bottom, bottom * p.q
        branches.append(Branch(x, p))
    return None if top else Finite(tuple(branches))


def _plain(number: Any) -> Any:
    kind = type(number)
    if kind is int or kind is Fraction:
        return _ratio(*number.as_integer_ratio())
    return _numeral(number) if kind is float or kind is str else None


@lru_cache(maxsize=1 << 16)
def _numeral(number: float | str) -> Any:
    return sp.Rational(Fraction(str(number))) if re.fullmatch(_NUMERAL, str(number)) else None


def as_theory(value: Any, scope: Scope | None = None) -> Theory:
    """From text, a theory, or its class."""
    scope = scope or Scope()
    if isinstance(value, str):
        theory: Theory = _checked(read(value, "theory", scope)).expr
        return theory
    if isinstance(value, type) and issubclass(value, Theory):
        if value.required():
            raise InputError(f"{value.__name__} needs a value for {', '.join(value.required())}")
        value = value.create()
    if not isinstance(value, Theory):
        raise InputError(f"expected a theory, such as 'rps' or a subclass of certeq.Theory, not {value!r}")
    theory = value.current()
    check_theory(theory, scope.seconds)
    return theory


def as_parameter(owner: type[Theory], name: str, value: Any) -> Any:
    """The value of one of a theory's fields, in the kind that the field declares."""
    kind = owner.kinds()[name]
    if value is None or kind in (str, Formula) or isinstance(value, Lottery) or value is sp.oo:
        return value
    if isinstance(value, str):
        reader = Reader(Scope())
        first, *others = arguments(parse(value, reader.functions(), ()))
        if others:
            raise InputError(f"unexpected comma in {name}={value}")
        return as_parameter(owner, name, parameter(reader, owner, name, first))
    if not issubclass(kind, Function):
        return sp.oo if isinstance(value, float) and value == float("inf") else as_number(value)
    variable = owner.variable(name)
    kind = Weighting if variable.name == "p" else kind
    if isinstance(value, Function):
        formula = (
            value.formula if value.variable == variable else value.formula.at({value.variable: variable})
        )
    elif (callable(value) and not isinstance(value, Expr)) or isinstance(value, sp.Lambda):
        formula = Function.of(variable, value).formula
    else:
        formula = as_formula(value)
    return kind(variable, formula, name)


def _checked(formula: Formula) -> Formula:
    """Refuse what is undefined whatever its symbols are, and keep the requirements that are still open."""
    undecided = []
    for need in formula.requirements:
        truth = (
            None if need.condition.free_symbols or need.condition.has(Expectation) else holds(need.condition)
        )
        if truth is False:
            raise UndefinedError(need.reason)
        if truth is None:
            undecided.append(need)
    return Formula(formula.expr, tuple(undecided))
