"""A test of a user's class at the door.

Its methods run on symbols. There Python's `<` raises, but `x == 0` is quietly False, and the formula is
then not the one that was meant. Its uses of `==` are watched, and a few lotteries of numbers show the other
usual slips; passing is no proof.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import product
from numbers import Real
from types import FrameType
from typing import Any

import sympy as sp

from certeq.core import worker
from certeq.core.errors import CerteqError, InputError
from certeq.core.sign import Point
from certeq.symbolic.lotteries.lottery import Finite, finite
from certeq.symbolic.lotteries.shapes import Ranked, Shape, ranked, template, values
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.antisymmetry import check_antisymmetric
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.population import Population
from certeq.symbolic.theories.theory import Theory
from certeq.symbolic.theories.written import X, Y, instantiate

_TRIALS = ([(0, 4)], [(1, 4)], [(3, 2), (0, 2)], [(2, 1), (2, 3)], [(1, 3), (-1, 1)])  # in quarters
_ROUNDING = 1e-9  # Python's floats round as they meet numbers, but not as they meet symbols


@lru_cache(maxsize=256)
def check_theory(theory: Theory, seconds: float) -> None:
    if theory.is_built_in():
        check_antisymmetric(theory)
    else:  # its methods may never return
        worker.call(_check_own, theory, seconds=seconds)


def _check_own(theory: Theory) -> None:
    if not isinstance(theory, ChainTheory | Population):
        _check_class(theory)
    check_antisymmetric(theory)


def _check_class(theory: Theory) -> None:
    with ThreadPoolExecutor(1) as apart:  # a thread has a trace function of its own, so a debugger's stays
        for left, right in apart.submit(_missed_equations, theory).result()[:1]:
            raise InputError(
                f"{theory.title} tests `== {right}`, which is never true of "
                + (
                    "a symbol: use Piecewise with Eq(a, b)"
                    if left.free_symbols
                    else f"the exact {left}: use Rational"
                )
            )
    parameters = dict.fromkeys(theory.free_symbols, sp.Rational(3, 4))
    for lotteries, general, special in _runs(theory):
        point = Point(parameters | values(lotteries[0], "a") | values(lotteries[-1], "b"))
        if point.holds(general.domain) and point.holds(special.domain):
            one, other = point.ball(general.expr, 64), point.ball(special.expr, 64)
            if abs(one - other) > _ROUNDING * (1 + abs(one)):
                raise InputError(
                    f"{theory.title} treats numbers and symbols differently, as at "
                    f"{' against '.join(map(str, lotteries))}: for `if a == b`, use Piecewise with Eq(a, b), "
                    "and treat every kind of lottery alike"
                )


def _missed_equations(theory: Theory) -> list[tuple[sp.Expr, Any]]:
    """Those of the user's own `==`, `!=` and `in` that are False in Python, but might be true."""
    modules = {kind.__module__ for kind in type(theory).__mro__ if not kind.__module__.startswith("certeq.")}
    missed: list[tuple[sp.Expr, Any]] = []

    def watch(frame: FrameType, *_: Any) -> None:
        caller = frame.f_back and frame.f_back.f_globals.get("__name__")
        if frame.f_code.co_name in ("__eq__", "__ne__") and caller in modules:
            left, right = (frame.f_locals[name] for name in frame.f_code.co_varnames[:2])
            missed.extend([(left, right)] * isinstance(left, sp.Expr))

    sys.settrace(watch)
    for shape in (Shape(1, 0), Shape(3, 0), Shape(3, 1), Shape(2, 2)):
        with suppress(CerteqError):
            margins.margin(theory, template(shape, "a"), template(shape, "b"))
    sys.settrace(None)
    return [(left, right) for left, right in missed if _might_equal(left, right, theory)]


def _might_equal(left: Any, right: Any, theory: Theory) -> bool:
    """Tests for 0 and 1 are mostly harmless guards, and are left to the trials."""
    if isinstance(right, float) and left.is_Rational:
        return bool(left != right and float(left) == right)
    number = isinstance(right, Real) or (isinstance(right, sp.Expr) and right.is_number)
    guard = type(right) is not float and right in (0, 1)
    return bool(number and not guard and left.free_symbols - theory.free_symbols)


def _runs(theory: Theory) -> Iterator[tuple[tuple[Ranked, ...], Formula, Formula]]:
    """Lotteries, a formula for their shapes or for any lotteries, and that for their numbers."""
    trials = [ranked(finite((sp.S(x), sp.Rational(n, 4)) for x, n in trial)) for trial in _TRIALS]
    valued = margins.has_value(theory)
    by_shape, by_numbers = (
        (margins.shape_value, margins.value) if valued else (margins.shape_margin, margins.margin)
    )
    for lotteries in product(trials, repeat=1 if valued else 2):
        with suppress(CerteqError):  # the job reports it, if it meets such lotteries
            special = by_numbers(theory, *lotteries)
            yield lotteries, by_shape(theory, *(each.shape for each in lotteries)), special
            if not margins.needs_branches(theory):  # it may have asked for them, and caught the refusal
                general = by_numbers(theory, *(margins.X, margins.Y)[: len(lotteries)])
                yield lotteries, _instance(general, lotteries), special


def _instance(general: Formula, lotteries: tuple[Finite, ...]) -> Formula:
    return record(lambda: instantiate(general, dict(zip((X, Y), lotteries, strict=False))))
