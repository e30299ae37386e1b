"""A rule's arguments as plain data. They are read by its own annotations, so it meets no other type."""

import inspect
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import sympy as sp

from certeq.proofs.trusted.kernel import Rule
from certeq.proofs.trusted.terms import FormatError, TermReader, TermWriter, descendants, expect, has_sort
from certeq.symbolic.terms.binders import RandomVariable, random_variables

_PLAIN = (NoneType, bool, int, str)
_COLLECTIONS: dict[Any, type] = {list: list, set: set, frozenset: frozenset}
_COLLECTIONS |= dict.fromkeys((Sequence, Iterable, Collection), tuple)


def written(value: Any, terms: TermWriter) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, sp.Basic | Fraction):
        return {"term": terms.place(sp.Rational(value) if isinstance(value, Fraction) else value)}
    kind: type = type(value)
    if _is_record(kind):
        parts = {name: written(getattr(value, name), terms) for name in _fields(kind)}
        return {kind.__name__: parts}
    if isinstance(value, Mapping):
        return [written(pair, terms) for pair in value.items()]
    if isinstance(value, set | frozenset):
        value = sorted(value, key=sp.default_sort_key)
    expect(isinstance(value, tuple | list), f"a {kind.__name__} is not plain data")
    return [written(each, terms) for each in value]


def read_arguments(inference: Rule, data: Any, terms: TermReader) -> list[Any]:
    expect(isinstance(data, list), "the arguments are not a list")
    hints: list[Any] = []
    for parameter in _parameters(inference):
        repeats = len(data) - len(hints) if parameter.kind is parameter.VAR_POSITIONAL else 1
        hints += [parameter.annotation] * repeats
    expect(len(data) <= len(hints), "there are too many arguments")
    return [read(each, hint, terms) for each, hint in zip(data, hints, strict=False)]


def read(data: Any, hint: Any, terms: TermReader) -> Any:
    """The value of this type that the data stands for."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for alternative in inner:
            with suppress(FormatError):
                return read(data, alternative, terms)
    elif origin is Literal:
        if any(type(data) is type(each) and data == each for each in inner):
            return data
    elif hint in _PLAIN:
        if type(data) is hint:
            return data
    elif isinstance(data, list):
        return _collection(data, origin, inner, terms)
    elif isinstance(data, dict) and len(data) == 1:
        ((name, parts),) = data.items()
        return _term(terms.term(parts), hint) if name == "term" else _record(name, parts, hint, terms)
    raise FormatError("an argument is not of the type that the rule takes")


def _collection(data: list[Any], origin: Any, inner: tuple[Any, ...], terms: TermReader) -> Any:
    if origin in (Mapping, dict):
        return dict(_collection(data, list, (tuple[inner[0], inner[1]],), terms))  # type: ignore[valid-type]
    if origin is tuple:
        hints = inner[:1] * len(data) if inner[1:] == (...,) else inner
        expect(len(hints) == len(data), "an argument has the wrong number of parts")
        return tuple(read(each, hint, terms) for each, hint in zip(data, hints, strict=True))
    expect(origin in _COLLECTIONS, "an argument is a list, where the rule takes none")
    signs = (origin, inner) == (frozenset, (int,))
    return _COLLECTIONS[origin](read(each, Literal[-1, 0, 1] if signs else inner[0], terms) for each in data)


def _term(term: sp.Basic, hint: Any) -> Any:
    """A free random variable has no meaning, except in what a rule takes as an `Integrand`."""
    if hint is Fraction:
        expect(term.is_Rational, "an argument is not a fraction")
        return Fraction(term.p, term.q)
    integrand = get_origin(hint) is Annotated
    sort = get_args(hint)[0] if integrand else sp.Basic if hint is Any else hint
    expect(isinstance(sort, type) and has_sort(term, sort), "an argument is a term of the wrong sort")
    loose = bool(random_variables(term))
    expect(integrand or sort is RandomVariable or not loose, "a random variable stands outside E[…]")
    return term


def _record(name: str, parts: Any, hint: Any, terms: TermReader) -> Any:
    kinds = descendants(hint) if isinstance(hint, type) and _is_record(hint) else ()
    kind = next((each for each in kinds if each.__name__ == name and _is_record(each)), None)
    if kind is None or not (isinstance(parts, dict) and parts.keys() <= _fields(kind).keys()):
        raise FormatError("an argument is not of the type that the rule takes")
    return kind(**{field: read(part, _fields(kind)[field], terms) for field, part in parts.items()})


def _is_record(kind: type) -> bool:
    """One of our own named tuples or dataclasses."""
    return kind.__module__.startswith("certeq.") and (is_dataclass(kind) or hasattr(kind, "_fields"))


@cache
def _fields(kind: Any) -> dict[str, Any]:
    names = [each.name for each in fields(kind) if each.init] if is_dataclass(kind) else kind._fields
    hints = get_type_hints(kind, include_extras=True)
    return {name: hints[name] for name in names}


@cache
def _parameters(inference: Rule) -> list[inspect.Parameter]:
    """Those after the goal."""
    return list(inspect.signature(inference).parameters.values())[1:]
