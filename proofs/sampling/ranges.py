"""Solving for one variable: where a term is 0, and the range that the facts allow. These are proposals."""

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.functions import KNOWN
from certeq.core.nodes import Abs, Kink
from certeq.core.sign_sets import NEGATIVE, POSITIVE, ZERO, product_of
from certeq.proofs.trusted.rules.algebra import Bound, Range
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.terms.algebra import apply, power


@lru_cache(maxsize=1 << 14)
def linear(term: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """(a, b) such that the term is a*x + b. x may be any subterm."""
    if term == x or not term.has(x):
        return (sp.S.One, sp.S.Zero) if term == x else (sp.S.Zero, term)
    parts = [linear(arg, x) for arg in term.args] if term.is_Add or term.is_Mul else [None]
    pairs = [part for part in parts if part]
    if len(pairs) < len(parts) or (term.is_Mul and sum(a != 0 for a, _ in pairs) > 1):
        return None
    if term.is_Add:
        return sp.Add(*(a for a, _ in pairs)), sp.Add(*(b for _, b in pairs))
    return sp.Mul(*(a if a != 0 else b for a, b in pairs)), sp.Mul(*(b for _, b in pairs))


@lru_cache(maxsize=1 << 14)
def zeros(term: Expr, x: Expr) -> tuple[Expr, ...]:
    """Some values of x at which the term may be 0, by undoing its operations."""
    try:
        return tuple(dict.fromkeys(z for z in _solved(term, sp.S.Zero, x) if not unreal(z)))
    except InputError:
        return ()


def _solved(term: Expr, value: Expr, x: Expr) -> list[Expr]:
    if term == x or not term.has(x) or unreal(value):
        return [value] if term == x else []
    if term.is_Mul and value == 0:
        return [z for factor in term.args for z in _solved(factor, value, x)]
    if term.is_Add or term.is_Mul:
        inner = _outermost(term, x)
        if len(inner) == 1 and (pair := linear(term, node := inner.pop())) and pair[0] != 0:
            return _solved(node, (value - pair[1]) / pair[0], x)
        return []
    first, *rest = term.args
    if term.is_Pow and not term.exp.has(x):
        root = power(value, 1 / term.exp) if value != 0 else value
        if term.exp.is_odd and value.is_Rational and value < 0:
            root = -power(-value, 1 / term.exp)
        return [
            z for each in ((root, -root) if term.exp.is_even else (root,)) for z in _solved(first, each, x)
        ]
    if term.is_Pow:
        return [] if first.has(x) else _solved(term.exp, apply(sp.log, value) / apply(sp.log, first), x)
    if isinstance(term, Kink):
        return [
            z
            for side in ((first, -first) if isinstance(term, Abs) else (first, *rest))
            for z in _solved(side, value, x)
        ]
    known = KNOWN.get(term.func)
    if known and known.inverse and not (value.is_Integer and int(value) in known.bounds):
        return _solved(first, known.inverse(apply, value), x)
    return _solved(first, sp.S(known.zero), x) if known and known.zero is not None and value == 0 else []


def _outermost(term: Expr, x: Expr) -> set[Expr]:
    if term.is_Add or term.is_Mul:
        return set().union(*(_outermost(arg, x) for arg in term.args))
    return {term} if term.has(x) else set()


@lru_cache(maxsize=4096)
def bounds(
    facts: tuple[Boolean, ...], x: Expr, known: frozenset[Expr] | None = None
) -> tuple[list[Bound], list[Bound]]:
    """The lower and the upper bounds that the facts give, numbers last; in the known symbols, if any."""
    found: dict[int, list[Bound]] = {1: [], -1: []}
    signs = signs_from(facts)
    for term, allowed in filter(None, map(comparison, signs.facts)):
        if (pair := linear(term, x)) and (slope := signs.of(pair[0])) in (POSITIVE, NEGATIVE):
            strict = 0 not in allowed & signs.of(term)  # another fact may exclude the end
            bound, sides = Bound(-pair[1] / pair[0], strict), product_of(allowed, slope) - ZERO
            for side in found:
                if -side not in sides and (known is None or bound.at.free_symbols <= known):
                    found[side].append(bound)
    return _tightest(found[1], 1, facts), _tightest(found[-1], -1, facts)


def _tightest(given: list[Bound], side: int, facts: tuple[Boolean, ...]) -> list[Bound]:
    def implies(a: Bound, b: Bound) -> bool:
        gap = signs_from(facts).of(side * (a.at - b.at))
        return gap <= (POSITIVE | ZERO if a.strict or not b.strict else POSITIVE)

    kept: list[Bound] = []
    for bound in given:
        if not any(implies(other, bound) for other in kept):
            kept = [*(other for other in kept if not implies(bound, other)), bound]
    return sorted(kept, key=lambda bound: not bound.at.free_symbols)


def range_of(facts: tuple[Boolean, ...], x: Expr, known: Iterable[Expr] = ()) -> Range:
    """With ends that hold no symbols but those known."""
    low, high = (next(iter(side), None) for side in bounds(facts, x, frozenset(known)))
    return Range(x, low, high)


def by_name(symbols: Iterable[Expr]) -> list[Expr]:
    return sorted(symbols, key=str)
