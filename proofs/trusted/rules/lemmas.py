"""What z3 is told about the functions that it does not know.

Every lemma has one form: where a guard holds, two terms have the same sign. In the tables y is the
function's value at t (a power is y = t^r), and z its value at s (or z = s^q). A row opens with its rank:
the lower ranks are offered first.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, inf
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.balls import ends
from certeq.core.functions import KNOWN, MONOTONE, KnownFunction
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, branches_of
from certeq.core.sign import Point
from certeq.proofs.trusted.kernel import Phrase
from certeq.proofs.trusted.rules.domain import domain

Row = tuple[int, Boolean, Expr, Expr]  # rank, guard, and the two terms
RANKS = 4
y, t, r, z, s, q, a, b, c = sp.symbols("y t r z s q a b c")

ONE_TERM: dict[Any, list[Row]] = {
    sp.exp: [
        (0, sp.true, y - 1, t),
        (1, sp.true, y - 1 - t, t**2),
        (1, sp.true, 1 - y * (1 - t), t**2),
        (2, sp.true, y - 1 - t - t**2 / 2, t),
        (2, sp.true, 2 + t - y * (2 - t), t),
        (3, sp.true, y - 1 - t - t**2 / 2 - t**3 / 6, t**2),
        (3, sp.true, y * (12 - 6 * t + t**2) - (12 + 6 * t + t**2), t),
    ],
    sp.log: [
        (1, Less(0, t), t - 1 - y, (t - 1) ** 2),
        (1, Less(0, t), t * y - t + 1, (t - 1) ** 2),
        (2, Less(0, t), y * (t + 1) - 2 * (t - 1), t - 1),
        (2, Less(0, t), t**2 - 1 - 2 * t * y, t - 1),
        (3, Less(0, t), y - 1, t - sp.E),
        (3, Less(0, t), (t - 1) * (t + 5) - y * (4 * t + 2), (t - 1) ** 2),
        (3, Less(0, t), 2 * t * y * (t + 2) - (t - 1) * (5 * t + 1), (t - 1) ** 2),
    ],
    sp.Pow: [
        (0, Less(0, t), y, 1),
        (0, Equal(t, 0) & Less(0, r), y, 0),
        (0, Equal(r, 0), y - 1, 0),
        (0, Less(0, t), y - 1, r * (t - 1)),
        (1, Less(0, t), y - t, (r - 1) * (t - 1)),
        (1, Less(0, t), y - 1 - r * (t - 1), r * (r - 1) * (t - 1) ** 2),
        (2, Less(0, t), t - y * (1 + (1 - r) * (t - 1)), r * (r - 1) * (t - 1) ** 2),
        (2, Less(0, t), y - t**2, (r - 2) * (t - 1)),
    ],
    sp.tanh: [(1, sp.true, t - y, t)],
    sp.erf: [(1, sp.true, 4 * t**2 - sp.pi * y**2, t**2)],
}
TWO_TERMS: dict[tuple[Any, Any], list[Row]] = {
    (sp.exp, sp.exp): [(2, sp.true, y - z * (1 + t - s), (t - s) ** 2)],
    (sp.log, sp.log): [(2, Less(0, t) & Less(0, s), t - s - s * (y - z), (t - s) ** 2)],
    (sp.exp, sp.log): [(1, Less(0, s), y - s, t - z)],
    (sp.Pow, sp.log): [(2, Less(0, t) & Equal(t, s), y - 1 - r * z, r**2 * (t - 1) ** 2)],
    (sp.Pow, sp.Pow): [
        (0, Less(0, t) & Less(0, s) & Equal(r, q), y - z, r * (t - s)),
        (1, Less(0, t) & Equal(t, s), y - z, (r - q) * (t - 1)),
        (2, Less(0, t) & Less(0, s) & Equal(r, q), s * (y - z) - r * z * (t - s), r * (r - 1) * (t - s) ** 2),
    ],
    (sp.gamma, sp.gamma): [(1, Less(0, t) & Equal(s, t + 1), z - t * y, 0), (1, Equal(t, s), y - z, 0)],
    (sp.besselk, sp.besselk): [(1, Equal(t**2, s**2) & Equal(r, q) & Less(0, r), y - z, 0)],
}
# Tangents and steps at t = c, where the function's value lies strictly between a and b. For a power, c > 0.
_STEPS = [(0, AtMost(c, t), y - a, 1), (0, AtMost(t, c), b - y, 1)]
AT_A_POINT: dict[Any, list[Row]] = {
    sp.exp: [(0, Less(0, a), y - a * (1 + t - c), 1), (0, sp.true, b - y * (1 + c - t), 1)],
    sp.log: [(0, Less(0, t), b + t / c - 1 - y, 1), (0, Less(0, t), t * (y - a - 1) + c, 1)],
    sp.Pow: [
        (0, Less(0, t) & Less(0, a) & Less(0, r * (r - 1)), y - a * (1 + r * (t / c - 1)), 1),
        (0, Less(0, t) & Less(0, r * (r - 1)), b * t - y * (c + (1 - r) * (t - c)), 1),
        (0, Less(0, t) & Less(0, r) & Less(r, 1), b * (1 + r * (t / c - 1)) - y, 1),
        (0, Less(0, t) & Less(0, r) & Less(r, 1), y * (c + (1 - r) * (t - c)) - a * t, 1),
    ],
}
_MOST_ROOT = 10  # the degree up to which a root is defined by its polynomial


def _add_plain_lemmas(known: KnownFunction) -> None:
    """Its sign, its bounds and its trend, which come before the finer lemmas above."""
    head, (least, most) = known.head, known.bounds
    guard = Less(0, (t, r)[known.arity - 1]) if known.half_line else sp.true
    rows = [(0, guard, y, t - known.zero)] if known.zero is not None else []
    rows += [(0, guard, sp.Rational(str(most)) - y, 1)] if most < inf else []
    rows += [(0, guard, y - sp.Rational(str(least)), 1)] if least > -inf else []
    ONE_TERM[head] = rows + ONE_TERM.get(head, [])
    if head in MONOTONE:
        order = (0, guard & guard.xreplace({t: s}), y - z, known.trend * (t - s))
        TWO_TERMS[head, head] = [order, *TWO_TERMS.get((head, head), [])]
    if head in MONOTONE and known.trend > 0 and not known.half_line:
        AT_A_POINT.setdefault(head, _STEPS)


for _known in KNOWN.values():
    _add_plain_lemmas(_known)


class Lemma(NamedTuple):
    guard: Boolean
    left: Expr
    right: Expr = sp.S.Zero

    @property
    def wording(self) -> Phrase:
        relation = {0: "= 0", 1: "> 0"}.get(self.right, "has the sign of {1}")
        where = "" if self.guard is sp.true else " where {2}"
        return Phrase(f"{{0}} {relation}{where}", (_tidied(self.left), _tidied(self.right), self.guard))


class Citation(NamedTuple):
    """One of the lemmas `about` a term."""

    term: Expr
    other: Expr | None
    rank: int
    number: int

    @property
    def lemma(self) -> Lemma:
        return about(self.term, self.other, self.rank)[self.number]


class Tangent(NamedTuple):
    """One of a term's `tangents` at a point."""

    term: Expr
    at: Fraction
    bits: int
    number: int

    @property
    def lemma(self) -> Lemma:
        return tangents(self.term, self.at, self.bits)[self.number]


@lru_cache(maxsize=4096)
def about(term: Expr, other: Expr | None, rank: int) -> tuple[Lemma, ...]:
    """The lemmas of this rank on the term, alone or beside the other."""
    return tuple(_alone(term, rank) if other is None else _together(term, other, rank))


def _alone(term: Expr, rank: int) -> Iterator[Lemma]:
    yield from _rows(ONE_TERM.get(term.func, []), rank, _names(term, y, t, r))
    if rank == 0 and isinstance(term, If | Kink):
        test, then, otherwise = branches_of(term)
        yield from (Lemma(test, term - then), Lemma(~test, term - otherwise))
    radical = term.is_Pow and term.exp.is_Rational
    if rank == 0 and radical and max(term.exp.q, abs(term.exp.p) / 3) <= _MOST_ROOT:
        yield from _rows([(0, Less(0, t), y**term.exp.q - t**term.exp.p, 0)], rank, _names(term, y, t, r))
    if rank != 1 and not term.free_symbols and (bounds := _bounds(term, {}, 12 << rank * rank // 2)):
        yield from (Lemma(sp.true, gap, sp.S.One) for gap in (term - bounds[0], bounds[1] - term))


def _together(term: Expr, other: Expr, rank: int) -> Iterator[Lemma]:
    for one, two in ((term, other), (other, term)):
        rows = TWO_TERMS.get((one.func, two.func), [])
        yield from _rows(rows, rank, _names(one, y, t, r) | _names(two, z, s, q))
    alike = (term.func, len(term.args)) == (other.func, len(other.args))
    if rank == 0 and isinstance(term, AppliedUndef) and alike:
        yield Lemma(sp.And(*map(Equal, term.args, other.args)), term - other)


def has_tangents(term: Expr) -> bool:
    return term.func in AT_A_POINT and (not term.is_Pow or term.exp.is_Rational)


@lru_cache(maxsize=1024)
def tangents(term: Expr, at: Fraction, bits: int) -> tuple[Lemma, ...]:
    """Lemmas that pin the term down near a value of its argument, by so many bits of its value there."""
    if not has_tangents(term) or (term.is_Pow and at <= 0):
        return ()
    if not (bounds := _bounds(term.func(t, *term.args[1:]), {t: sp.Rational(at)}, bits)):
        return ()
    point = {a: bounds[0], b: bounds[1], c: sp.Rational(at)}
    return tuple(_rows(AT_A_POINT[term.func], 0, _names(term, y, t, r) | point))


def _bounds(term: Expr, values: Mapping[Expr, Expr], bits: int) -> tuple[Expr, Expr] | None:
    """Short rationals strictly on either side of a constant."""
    point = Point(values)
    ball = point.ball(term, 2 * bits + 64)
    if not (ball.is_finite() and abs(ball) < 2**200 and abs(ball) > 2.0**-200 and point.holds(domain(term))):
        return None
    low, high = ends(ball)
    scale = Fraction(2) ** (bits - high.numerator.bit_length() + high.denominator.bit_length())
    return sp.Rational((ceil(low * scale) - 1) / scale), sp.Rational((floor(high * scale) + 1) / scale)


def _names(term: Expr, *letters: sp.Symbol) -> dict[Expr, Expr]:
    return dict(zip(letters, (term, *term.args), strict=False))


def _rows(rows: list[Row], rank: int, values: Mapping[Expr, Expr]) -> Iterator[Lemma]:
    for row in rows:
        if row[0] == rank and (guard := _filled(schema(row).guard, values)) is not sp.false:
            yield Lemma(guard, *(_filled(side, values) for side in schema(row)[1:]))


def schema(row: Row) -> Lemma:
    return Lemma(row[1], *(sp.sympify(side, strict=True) for side in row[2:]))


def _filled(pattern: Any, values: Mapping[Expr, Expr]) -> Any:
    """With no simplification, which would assume that the values are defined."""
    if not pattern.args:
        return values.get(pattern, pattern)
    args = [_filled(arg, values) for arg in pattern.args]
    plain = not isinstance(pattern, Expr) or all(arg.is_Rational for arg in args)
    return pattern.func(*args) if plain else pattern.func(*args, evaluate=False)


def _tidied(term: Expr) -> Expr:
    whole = term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer)
    return term.func(*map(_tidied, term.args)) if whole else term
