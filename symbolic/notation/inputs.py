"""The door: lenient inputs become exact numbers, lotteries and theories, once."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import gcd
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, finite, sure
from certeq.symbolic.notation.reader import Reader, read
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.notation.syntax import parse
from certeq.symbolic.notation.words.arguments import arguments
from certeq.symbolic.notation.words.theories import parameter
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.python import checked, from_python
from certeq.symbolic.theories.classes import check_theory
from certeq.symbolic.theories.lambdified import Evaluator, evaluator
from certeq.symbolic.theories.library.catalogue import THEORIES
from certeq.symbolic.theories.theory import Notation, Theory, ValueTheory  # noqa: F401 (certeq exports them here)

_NUMERAL = r" *-?[0-9]{1,30}(?:\.[0-9]{1,30}|/[1-9][0-9]{0,30})? *"
_PLAIN = re.compile(rf"\((?:{_NUMERAL},{_NUMERAL};){{1,999}}{_NUMERAL}(?:,{_NUMERAL})?\)")
# A payoff with its currency, as in ($1,200, 0.5; -$50). Any other $ opens LaTeX.
_MONEY = re.compile(r"([(;] *-?)[$€£¥₹](-?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?)(?= *[,;)])")
_ratio = lru_cache(maxsize=1 << 16)(sp.Rational)


def as_formula(value: Any, kind: str = "number", scope: Scope | None = None) -> Formula:
    """A "number" or a "claim", from text, a Python number or SymPy."""
    return read(value, kind, scope) if isinstance(value, str) else from_python(value, kind)


def as_number(value: Any) -> Expr:
    if isinstance(value, sp.Rational):
        return value
    return checked(as_formula(value)).expr


def as_lottery(value: Any) -> Lottery:
    """From text, a sure amount, pairs of payoff and probability, or a dict from one to the other."""
    if isinstance(value, Lottery):
        return value
    if isinstance(value, str):
        value = _MONEY.sub(lambda payoff: payoff[1] + payoff[2].replace(",", ""), value)
    if (plain := _plain_lottery(value)) is not None:
        return plain
    if isinstance(value, str):
        formula = checked(read(value, "lottery"))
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
        if len(value[-1]) == 1:
            value[-1].append(...)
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
        common = gcd(top, bottom)
        top, bottom = top // common, bottom // common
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


def concrete(*given: Theory | Lottery) -> None:
    """Refuse symbols, for a job that needs numbers."""
    for each in given:
        if symbols := each.free_symbols:
            raise InputError(f"{each} needs a value for {', '.join(sorted(map(str, symbols)))}")


def as_theory(value: Any, scope: Scope | None = None) -> Theory:
    """From text, a theory, or its class."""
    scope = scope or Scope()
    if isinstance(value, str) and value in THEORIES and value not in scope.names:
        value = THEORIES[value]  # a bare name need not wait for the grammar to be compiled
    if isinstance(value, str):
        theory: Theory = checked(read(value, "theory", scope)).expr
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


def _read_parameter(owner: type[Theory], name: str, text: str) -> Any:
    reader = Reader(Scope())
    first, *others = arguments(parse(text, reader.functions(), ()))
    if others:
        raise InputError(f"unexpected comma in {name}={text}")
    return parameter(reader, owner, name, first)


def _evaluator(theory: Theory, lotteries: Sequence[Any], backend: str, share: bool) -> Evaluator:
    return evaluator(theory, [as_lottery(lottery) for lottery in lotteries], backend, share=share)


Notation.read_parameter = staticmethod(_read_parameter)
Notation.evaluator = staticmethod(_evaluator)
