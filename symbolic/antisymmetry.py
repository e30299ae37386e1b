"""Refuse a margin that small lotteries show not to be antisymmetric. Passing is no proof that it is."""

from functools import lru_cache
from itertools import combinations_with_replacement

import sympy as sp

from certeq.core.errors import InputError
from certeq.core.sign import Point
from certeq.symbolic.lottery import Lottery, finite
from certeq.symbolic.margins import has_value, shape_margin
from certeq.symbolic.shapes import ranked, values
from certeq.symbolic.theory import Theory

_TRIALS = (
    [(1, 4)],
    [(2, 4)],
    [(7, 1), (1, 3)],
    [(300, 3), (0, 1)],
    [(-3, 4)],
    [(5, 3), (-2, 1)],
)  # in quarters


def not_antisymmetric(a: Lottery, b: Lottery) -> InputError:
    return InputError(f"a margin must satisfy margin(A, B) = -margin(B, A), but fails at A = {a} and B = {b}")


@lru_cache(maxsize=256)
def check_antisymmetric(theory: Theory) -> None:
    if has_value(theory) or theory.symmetric_by_construction or theory.free_symbols:
        return
    lotteries = [ranked(finite((sp.S(x), sp.Rational(n, 4)) for x, n in trial)) for trial in _TRIALS]
    for a, b in combinations_with_replacement(lotteries, 2):
        point = Point(values(a, "a") | values(b, "b"))
        forth, back = shape_margin(theory, a.shape, b.shape), shape_margin(theory, b.shape, a.shape)
        other = Point(values(b, "a") | values(a, "b"))
        if point.holds(forth.domain) and other.holds(back.domain):
            total = point.ball(forth.expr, 256) + other.ball(back.expr, 256)
            if total.is_finite() and not total.contains(0):
                raise not_antisymmetric(a, b)
