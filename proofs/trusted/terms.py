"""Terms as plain data: a table whose rows each name a head, and earlier rows as its operands.

A row is built only by a constructor that is listed here or that states its `sorts`, and only from operands
of those sorts. No text is ever parsed or run.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp
from sympy import Expr, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core import limits, nodes
from certeq.core.functions import KNOWN
from certeq.symbolic.terms import binders
from certeq.symbolic.terms.binders import Binder, RandomVariable
from certeq.symbolic.terms.labelled import Labelled

Sorts = tuple[Any, ...]  # a class for each operand; a final `...` repeats the one before it, or leaves it out
Row = list[Any]

_SORTS: dict[type, Sorts] = {
    **dict.fromkeys((sp.Add, sp.Mul), (Expr, Expr, Expr, ...)),
    **dict.fromkeys((sp.And, sp.Or, sp.Equivalent), (Boolean, Boolean, Boolean, ...)),
    **dict.fromkeys((nodes.Less, nodes.AtMost, nodes.Equal, nodes.Min, nodes.Max), (Expr, Expr)),
    **{head: (Expr,) * known.arity for head, known in KNOWN.items()},
    sp.Pow: (Expr, Expr),
    **dict.fromkeys((sp.atan, nodes.Abs, nodes.Held, nodes.Whole), (Expr,)),
    **dict.fromkeys((binders.Expectation, binders.Integrable), (RandomVariable, Expr)),
    sp.Not: (Boolean,),
    sp.Implies: (Boolean, Boolean),
    nodes.If: (Boolean, Expr, Expr),
    binders.Integral: (Symbol, Expr, Expr, Expr),
    binders.Limit: (Symbol, Expr, Expr),
    binders.Equivalent: (Symbol, Expr, Boolean, Expr, ...),
    binders.Surely: (RandomVariable, Boolean, sp.Basic, ...),  # any weights of a mean, which it ignores
    binders.Throughout: (Symbol, Boolean, Expr, Expr),
    binders.Exists: (Binder,),
    binders.Dominates: (RandomVariable, RandomVariable),
    binders.Constant: (RandomVariable,),
}
_CONSTANTS = {
    str(each): each
    for each in (sp.true, sp.false, sp.pi, sp.E, sp.EulerGamma, sp.oo, -sp.oo, sp.nan, sp.zoo, sp.I)
}
_SYMBOLS = {kind.__name__: kind for kind in (Symbol, sp.Dummy, RandomVariable)}


class FormatError(Exception):
    """Data that is not what it must be, or a value that has no form as data."""


def expect(condition: Any, complaint: str) -> None:
    if not condition:
        raise FormatError(complaint)


def descendants(kind: type) -> Iterator[type]:
    yield kind
    children: list[type] = type.__subclasses__(kind)
    for child in children:
        yield from descendants(child)


def has_sort(term: sp.Basic, sort: Any) -> bool:
    """To SymPy a symbol is a proposition too, and a random variable is a symbol."""
    if sort is Symbol:
        return type(term) in (Symbol, sp.Dummy)
    return isinstance(term, sort) and not (sort is Boolean and isinstance(term, Expr))


def _name(head: type) -> str:
    return "Iff" if head is sp.Equivalent else head.__name__


def _heads() -> dict[str, tuple[type, Sorts]]:
    ours = (kind for kind in descendants(sp.Basic) if str(kind.__module__).startswith("certeq."))
    stated = {kind: kind.sorts for kind in ours if hasattr(kind, "sorts")}
    return {_name(head): (head, sorts) for head, sorts in (_SORTS | stated).items()}


class TermWriter:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._places: dict[sp.Basic, int] = {}
        self._heads = {head for head, _ in _heads().values()}

    def place(self, term: sp.Basic) -> int:
        if term not in self._places:
            row = self._row(term)
            self._places[term] = len(self.rows)
            self.rows.append(row)
        return self._places[term]

    def _row(self, term: sp.Basic) -> Row:
        if isinstance(term, Labelled):
            return ["labelled", term.label]
        if term.is_Rational:
            return ["number", str(term)]
        if type(term) in _SYMBOLS.values():
            return [type(term).__name__, term.name]
        if term in _CONSTANTS.values():
            return ["constant", str(term)]
        if isinstance(term, AppliedUndef):
            return ["call", term.func.__name__, *map(self.place, term.args)]
        expect(term.func in self._heads, f"a term of the kind {term.func.__name__} states no sorts")
        return [_name(term.func), *map(self.place, term.args)]


class TermReader:
    def __init__(self, rows: Any, beside: Iterable[sp.Basic] = ()) -> None:
        """A theory is never built from data. It must be one that the terms `beside` hold."""
        self._labelled = {each.label: each for term in beside for each in term.atoms(Labelled)}
        expect(isinstance(rows, list), "the terms are not a list")
        self._terms: list[sp.Basic] = []
        self._heads = _heads()
        for i, row in enumerate(rows):
            try:
                self._terms.append(self._built(row))
            except FormatError as error:
                raise FormatError(f"term {i}: {error}") from None

    def term(self, place: Any) -> sp.Basic:
        expect(type(place) is int and 0 <= place < len(self._terms), "there is no such earlier term")
        return self._terms[place]

    def _built(self, row: Any) -> sp.Basic:
        match row:
            case ["number", str(digits)] if re.fullmatch("-?[0-9]+(/[1-9][0-9]*)?", digits):
                return sp.Rational(*map(int, digits.split("/")))
            case ["labelled", str(label)] if label in self._labelled:
                return self._labelled[label]
            case ["constant", str(name)] if name in _CONSTANTS:
                return _CONSTANTS[name]
            case [str(kind), str(name)] if kind in _SYMBOLS and name:
                return _SYMBOLS[kind](name)
            case ["call", str(name), *places]:
                return sp.Function(name)(*self._operands(places, (Expr, Expr, ...)))
            case [str(name), *places] if name in self._heads:
                head, sorts = self._heads[name]
                return _node(head, self._operands(places, sorts))
        raise FormatError("it is no known kind of term")

    def _operands(self, places: list[Any], sorts: Sorts) -> list[Any]:
        operands = list(map(self.term, places))
        if sorts[-1:] == (...,):
            sorts = sorts[:-2] + sorts[-2:-1] * (len(operands) - len(sorts) + 2)
        fit = len(operands) == len(sorts) and all(map(has_sort, operands, sorts))
        expect(fit, "its operands are not of the right number and sorts")
        return operands


def _node(head: type, operands: list[Any]) -> sp.Basic:
    if issubclass(head, binders.LawPredicate):
        draws = (each for each in operands if isinstance(each, RandomVariable))
        expect(all(each == each.law for each in draws), "a second draw is not a law")
    if head is nodes.Held:
        expect(not operands[0].free_symbols, "only a constant is held")
    if head is sp.Pow and operands[1].is_Rational:
        limits.EXPONENT.check(abs(operands[1]) // 1)
    # The ring keeps constants such as exp(1) as written. Any other term must be as SymPy builds it: were
    # exp(log(x)) admitted, it would turn into x, undefined or not, as soon as a rule multiplied it.
    rational = head in (sp.exp, sp.log, sp.Pow) and all(each.is_Rational for each in operands)
    return head(*operands, evaluate=False) if rational and operands[0] > 0 else head(*operands)
