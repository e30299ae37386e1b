"""Solving f(x) = y in closed form, where x occurs once in each branch of f, by undoing each operation."""

from collections.abc import Iterator
from math import isfinite
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import LimitError
from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Whole, branches_of
from certeq.core.sign import holds
from certeq.symbolic.terms.algebra import apply, exact, power, substitute


class Preimage(NamedTuple):
    value: Expr
    conditions: tuple[
        Boolean, ...
    ]  # on other symbols, under which it is a solution; each may rely on those before


class _TangledError(Exception):
    """The unknown occurs twice, a branch is flat at the target, or a condition is undecided."""


def preimages(expr: Expr, x: sp.Symbol, *domain: Boolean) -> list[Preimage] | None:
    """The zeros of `expr` in the domain: all of them, if x is the only symbol. None if this method fails."""
    try:
        return [kept for found in _undo(expr, x, sp.S.Zero) for kept in _within(found, x, *domain)]
    except (_TangledError, LimitError):
        return None


def _open(*conditions: Boolean) -> Iterator[tuple[Boolean, ...]]:
    """Those that depend on symbols, or nothing at all if one of the others fails."""
    for condition in conditions:
        if not condition.free_symbols and not (truth := holds(condition)):
            if truth is None:
                raise _TangledError
            return
    yield tuple(condition for condition in conditions if condition.free_symbols)


def _within(found: Preimage, x: sp.Symbol, *conditions: Boolean) -> Iterator[Preimage]:
    if not conditions:
        yield found
        return
    for more in _open(substitute(conditions[0], {x: found.value})):
        yield from _within(Preimage(found.value, found.conditions + more), x, *conditions[1:])


def _undo(node: Expr, x: sp.Symbol, target: Expr) -> Iterator[Preimage]:
    if node == x:
        yield Preimage(target, ())
    elif x not in node.free_symbols:
        if not (node - target).free_symbols and any(True for _ in _open(Equal(node, target))):
            raise _TangledError
    elif isinstance(node, If | Kink):
        condition, then, otherwise = branches_of(node)
        for guard, branch in ((condition, then), (~condition, otherwise)):
            for _ in [()] if guard.has(x) else _open(guard):
                for found in _undo(branch, x, target):
                    yield from _within(found, x, guard)
    else:
        moving = [arg for arg in node.args if x in arg.free_symbols]
        if len(moving) > 1:
            raise _TangledError
        for value, conditions in _inverses(node, moving[0], target):
            for found in _undo(moving[0], x, value):
                yield Preimage(found.value, conditions + found.conditions)


def _inverses(node: Expr, operand: Expr, y: Expr) -> Iterator[Preimage]:
    """The values of the operand at which the node is y."""
    others = [arg for arg in node.args if arg != operand]
    if node.is_Add:
        yield Preimage(y - sp.Add(*others), ())
    elif node.is_Mul:
        yield Preimage(y / sp.Mul(*others), _needed(~Equal(sp.Mul(*others), 0)))
    elif (known := KNOWN.get(node.func)) and known.inverse:
        yield from (Preimage(known.inverse(apply, y), c) for c in _open(*_between(y, *known.bounds)))
    elif node.is_Pow and operand == node.exp:
        needed = _needed(Less(0, node.base), ~Equal(node.base, 1))
        yield from (
            Preimage(apply(sp.log, y) / apply(sp.log, node.base), needed + c) for c in _open(Less(0, y))
        )
    elif node.is_Pow:
        yield from _roots(node.exp, y)
    else:
        raise _TangledError


def _between(y: Expr, least: float, most: float) -> list[Boolean]:
    above = [Less(exact(least), y)] if isfinite(least) else []
    return [*above, Less(y, exact(most))] if isfinite(most) else above


def _roots(n: Expr, y: Expr) -> Iterator[Preimage]:
    """A power with a symbol for its exponent is taken to have a positive base."""
    needed = () if n.is_Integer else _needed(~Equal(n, 0) if n.free_symbols else ~Whole(n))
    rising = not n.free_symbols and holds(Less(0, n))
    if not y.free_symbols and any(True for _ in _open(Equal(y, 0))):
        yield from (Preimage(sp.S.Zero, c) for c in _open(Less(0, n)))
        return
    if n == -1:
        yield from (Preimage(1 / y, c) for c in _open(~Equal(y, 0)))
        return
    for c in _open((AtMost if rising else Less)(0, y)):
        yield Preimage(power(y, 1 / n), needed + c)
    if n.is_Integer:
        size = -y if n % 2 else y
        yield from (Preimage(-power(size, 1 / n), c) for c in _open(Less(0, size)))


def _needed(*conditions: Boolean) -> tuple[Boolean, ...]:
    """Conditions without which the operation cannot be undone."""
    for kept in _open(*conditions):
        return kept
    raise _TangledError
