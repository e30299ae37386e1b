"""What z3 is told about the functions that it does not know.

Every lemma has one form: where a guard holds, two terms have the same sign. In the tables y is the
function's value at t (a power is y = t^r), and z its value at s (or z = s^q). A row opens with its rank:
the lower ranks are offered first.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from math import ceil, floor, inf
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.balls import ends
from certeq.core.functions import KNOWN, MONOTONE, KnownFunction
from certeq.core.nodes import Equal, If, Kink
from certeq.core.sign import Point
from certeq.proofs.trusted.rules.domain import domain
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.printing import text

Row = tuple[int, str, str, str]  # rank, guard, and the two terms
RANKS = 4

ONE_TERM: dict[Any, list[Row]] = {
    sp.exp: [
        (0, "", "y - 1", "t"),
        (1, "", "y - 1 - t", "t^2"),
        (1, "", "1 - y*(1 - t)", "t^2"),
        (2, "", "y - 1 - t - t^2/2", "t"),
        (2, "", "2 + t - y*(2 - t)", "t"),
        (3, "", "y - 1 - t - t^2/2 - t^3/6", "t^2"),
        (3, "", "y*(12 - 6*t + t^2) - (12 + 6*t + t^2)", "t"),
    ],
    sp.log: [
        (1, "t > 0", "t - 1 - y", "(t - 1)^2"),
        (1, "t > 0", "t*y - t + 1", "(t - 1)^2"),
        (2, "t > 0", "y*(t + 1) - 2*(t - 1)", "t - 1"),
        (2, "t > 0", "t^2 - 1 - 2*t*y", "t - 1"),
        (3, "t > 0", "y - 1", "t - e"),
        (3, "t > 0", "(t - 1)*(t + 5) - y*(4*t + 2)", "(t - 1)^2"),
        (3, "t > 0", "2*t*y*(t + 2) - (t - 1)*(5*t + 1)", "(t - 1)^2"),
    ],
    sp.Pow: [
        (0, "t > 0", "y", "1"),
        (0, "t = 0 and r > 0", "y", "0"),
        (0, "r = 0", "y - 1", "0"),
        (0, "t > 0", "y - 1", "r*(t - 1)"),
        (1, "t > 0", "y - t", "(r - 1)*(t - 1)"),
        (1, "t > 0", "y - 1 - r*(t - 1)", "r*(r - 1)*(t - 1)^2"),
        (2, "t > 0", "t - y*(1 + (1 - r)*(t - 1))", "r*(r - 1)*(t - 1)^2"),
        (2, "t > 0", "y - t^2", "(r - 2)*(t - 1)"),
    ],
    sp.tanh: [(1, "", "t - y", "t")],
    sp.erf: [(1, "", "4*t^2 - pi*y^2", "t^2")],
}
TWO_TERMS: dict[tuple[Any, Any], list[Row]] = {
    (sp.exp, sp.exp): [(2, "", "y - z*(1 + t - s)", "(t - s)^2")],
    (sp.log, sp.log): [(2, "t > 0 and s > 0", "t - s - s*(y - z)", "(t - s)^2")],
    (sp.exp, sp.log): [(1, "s > 0", "y - s", "t - z")],
    (sp.Pow, sp.log): [(2, "t > 0 and t = s", "y - 1 - r*z", "r^2*(t - 1)^2")],
    (sp.Pow, sp.Pow): [
        (0, "t > 0 and s > 0 and r = q", "y - z", "r*(t - s)"),
        (1, "t > 0 and t = s", "y - z", "(r - q)*(t - 1)"),
        (2, "t > 0 and s > 0 and r = q", "s*(y - z) - r*z*(t - s)", "r*(r - 1)*(t - s)^2"),
    ],
    (sp.gamma, sp.gamma): [(1, "t > 0 and s = t + 1", "z - t*y", "0"), (1, "t = s", "y - z", "0")],
    (sp.besselk, sp.besselk): [(1, "t^2 = s^2 and r = q and r > 0", "y - z", "0")],
}
# Tangents and steps at t = c, where the function's value lies strictly between a and b. For a power, c > 0.
_STEPS = [(0, "t >= c", "y - a", "1"), (0, "t <= c", "b - y", "1")]
AT_A_POINT: dict[Any, list[Row]] = {
    sp.exp: [(0, "a > 0", "y - a*(1 + t - c)", "1"), (0, "", "b - y*(1 + c - t)", "1")],
    sp.log: [(0, "t > 0", "b + t/c - 1 - y", "1"), (0, "t > 0", "t*(y - a - 1) + c", "1")],
    sp.Pow: [
        (0, "t > 0 and a > 0 and r*(r - 1) > 0", "y - a*(1 + r*(t/c - 1))", "1"),
        (0, "t > 0 and r*(r - 1) > 0", "b*t - y*(c + (1 - r)*(t - c))", "1"),
        (0, "t > 0 and 0 < r < 1", "b*(1 + r*(t/c - 1)) - y", "1"),
        (0, "t > 0 and 0 < r < 1", "y*(c + (1 - r)*(t - c)) - a*t", "1"),
    ],
}
_MOST_ROOT = 10  # the degree up to which a root is defined by its polynomial


def _add_plain_lemmas(known: KnownFunction) -> None:
    """Its sign, its bounds and its trend, which come before the finer lemmas above."""
    head, (least, most) = known.head, known.bounds
    guard = f"{'tr'[known.arity - 1]} > 0" if known.half_line else ""
    rows = [(0, guard, "y", f"t - {known.zero}")] if known.zero is not None else []
    rows += [(0, guard, f"{most} - y", "1")] if most < inf else []
    rows += [(0, guard, f"y - ({least})", "1")] if least > -inf else []
    ONE_TERM[head] = rows + ONE_TERM.get(head, [])
    if head in MONOTONE:
        order = (0, guard and "t > 0 and s > 0", "y - z", f"{known.trend}*(t - s)")
        TWO_TERMS[head, head] = [order, *TWO_TERMS.get((head, head), [])]
    if head in MONOTONE and known.trend > 0 and not known.half_line:
        AT_A_POINT.setdefault(head, _STEPS)


for _known in KNOWN.values():
    _add_plain_lemmas(_known)


class Lemma(NamedTuple):
    guard: Boolean
    left: Expr
    right: Expr = sp.S.Zero

    def __str__(self) -> str:
        left, right = (text(_tidied(side)) for side in self[1:])
        relation = {"0": "= 0", "1": "> 0"}.get(right, f"has the sign of {right}")
        return f"{left} {relation}" + (f" where {text(self.guard)}" if self.guard is not sp.true else "")


def about(term: Expr, others: list[Expr], rank: int) -> Iterator[Lemma]:
    """The lemmas of this rank on the term, alone and beside each of the others."""
    yield from _rows(ONE_TERM.get(term.func, []), rank, _names(term, "ytr"))
    for other in others:
        for a, b in ((term, other), (other, term)):
            yield from _rows(TWO_TERMS.get((a.func, b.func), []), rank, _names(a, "ytr") | _names(b, "zsq"))
        if (
            rank == 0
            and isinstance(term, AppliedUndef)
            and (term.func, len(term.args)) == (other.func, len(other.args))
        ):
            yield Lemma(sp.And(*map(Equal, term.args, other.args)), term - other)
    if rank == 0 and isinstance(term, If | Kink):
        test, then, otherwise = term.args if isinstance(term, If) else term.branches(*term.args)
        yield from (Lemma(test, term - then), Lemma(~test, term - otherwise))
    if (
        rank == 0
        and term.is_Pow
        and term.exp.is_Rational
        and max(term.exp.q, abs(term.exp.p) / 3) <= _MOST_ROOT
    ):
        row = (0, "t > 0", f"y^{term.exp.q} - t^({term.exp.p})", "0")
        yield from _rows([row], rank, _names(term, "ytr"))
    if rank != 1 and not term.free_symbols and (bounds := _bounds(term, {}, 12 << rank * rank // 2)):
        yield from (Lemma(sp.true, gap, sp.S.One) for gap in (term - bounds[0], bounds[1] - term))


def near(term: Expr, value: Callable[[Expr], Fraction | None], bits: int) -> Iterator[Lemma]:
    """Lemmas that pin the term down near the value that its argument has in a model."""
    rows = AT_A_POINT.get(term.func)
    if not rows or (term.is_Pow and not term.exp.is_Rational) or (at := value(term.args[0])) is None:
        return
    scale = Fraction(2) ** (bits - min(at.numerator.bit_length() - at.denominator.bit_length(), 0))
    t, c = sp.Dummy(), sp.Rational(round(at * scale) / scale)
    if (c > 0 or not term.is_Pow) and (bounds := _bounds(term.func(t, *term.args[1:]), {t: c}, 2 * bits + 4)):
        names = dict(zip(sp.symbols("a b c"), (*bounds, c), strict=True))
        yield from _rows(rows, 0, _names(term, "ytr") | names)


def _bounds(term: Expr, values: Mapping[Expr, Expr], bits: int) -> tuple[Expr, Expr] | None:
    """Short rationals strictly on either side of a constant."""
    point = Point(values)
    ball = point.ball(term, 2 * bits + 64)
    if not (ball.is_finite() and abs(ball) < 2**200 and abs(ball) > 2.0**-200 and point.holds(domain(term))):
        return None
    low, high = ends(ball)
    scale = Fraction(2) ** (bits - high.numerator.bit_length() + high.denominator.bit_length())
    return sp.Rational((ceil(low * scale) - 1) / scale), sp.Rational((floor(high * scale) + 1) / scale)


def _names(term: Expr, letters: str) -> dict[Expr, Expr]:
    return dict(zip(map(sp.Symbol, letters), (term, *term.args), strict=False))


def _rows(rows: list[Row], rank: int, values: Mapping[Expr, Expr]) -> Iterator[Lemma]:
    for row in rows:
        if row[0] == rank and (guard := _filled(schema(row).guard, values)) is not sp.false:
            yield Lemma(guard, *(_filled(side, values) for side in schema(row)[1:]))


@cache
def schema(row: Row) -> Lemma:
    return Lemma(read(row[1] or "0 = 0", "claim").expr, *(read(side, "number").expr for side in row[2:]))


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
