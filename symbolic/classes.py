"""A test of a user's class at the door.

Its methods run on symbols. There Python's `<` raises, but `x == 0` is quietly False, and the formula is
then not the one that was meant. A few lotteries of numbers show the usual slips; passing is no proof.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

import sympy as sp

from certeq.core.errors import CerteqError, InputError
from certeq.core.sign import Point
from certeq.symbolic import margins
from certeq.symbolic.chain import ChainTheory
from certeq.symbolic.formula import Formula
from certeq.symbolic.lottery import finite
from certeq.symbolic.population import Population
from certeq.symbolic.shapes import Ranked, ranked, values
from certeq.symbolic.theory import Theory

_TRIALS = ([(0, 4)], [(1, 4)], [(3, 2), (0, 2)], [(2, 1), (2, 3)], [(1, 3), (-1, 1)])  # in quarters
_ROUNDING = 1e-9  # Python's floats round as they meet numbers, but not as they meet symbols


@lru_cache(maxsize=256)
def check_class(theory: Theory) -> None:
    if type(theory).__module__.startswith("certeq.") or isinstance(theory, ChainTheory | Population):
        return
    parameters = dict.fromkeys(theory.free_symbols, sp.Rational(3, 4))
    for lotteries, general, special in _runs(theory):
        point = Point(parameters | values(lotteries[0], "a") | values(lotteries[-1], "b"))
        if point.holds(general.domain) and point.holds(special.domain):
            one, other = point.ball(general.expr, 64), point.ball(special.expr, 64)
            if abs(one - other) > _ROUNDING * (1 + abs(one)):
                raise InputError(
                    f"{theory.title} treats numbers and symbols differently, as at "
                    f"{' against '.join(map(str, lotteries))}: for `if a == b`, use Piecewise with Eq(a, b)"
                )


def _runs(theory: Theory) -> Iterator[tuple[tuple[Ranked, ...], Formula, Formula]]:
    """Lotteries, the formula for their shapes, and that for their numbers."""
    trials = [ranked(finite((sp.S(x), sp.Rational(n, 4)) for x, n in trial)) for trial in _TRIALS]
    valued = margins.has_value(theory)
    by_shape, by_numbers = (
        (margins.shape_value, margins.value) if valued else (margins.shape_margin, margins.margin)
    )
    for lotteries in product(trials, repeat=1 if valued else 2):
        with suppress(CerteqError):  # the job reports it, if it meets such lotteries
            yield (
                lotteries,
                by_shape(theory, *(each.shape for each in lotteries)),
                by_numbers(theory, *lotteries),
            )
