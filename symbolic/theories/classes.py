"""A user's Python, run again on numbers.

Its formula comes from a run on symbols. `terms/branching.py` sees the usual tests of a symbol, but not all,
such as `isinstance(x, Integer)`. So it is tried on a few lotteries at the door, and on those of each answer.
"""

from contextlib import suppress
from decimal import Context
from functools import lru_cache, partial
from itertools import product

import sympy as sp

from certeq.core import worker
from certeq.core.errors import CerteqError, InputError, UndefinedError
from certeq.core.sign import Point
from certeq.symbolic.lotteries.lottery import Finite, finite, sure
from certeq.symbolic.lotteries.shapes import Ranked, ranked, values
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.terms.branching import BranchingError
from certeq.symbolic.terms.formula import record
from certeq.symbolic.terms.python import disagree
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.antisymmetry import check_antisymmetric
from certeq.symbolic.theories.theory import Theory
from certeq.symbolic.theories.written import X, Y, instantiate

_TRIALS = ([(0, 4)], [(1, 4)], [(3, 2), (0, 2)], [(2, 1), (2, 3)], [(1, 3), (-1, 1)])  # in quarters


@lru_cache(maxsize=256)
def check_theory(theory: Theory, seconds: float) -> None:
    if theory.is_built_in():
        check_antisymmetric(theory)
    else:  # its methods may never return
        worker.call(_check_own, theory, seconds=seconds)


def replay(theory: Theory, a: Finite, b: Finite) -> None:
    """Refuse a theory whose Python, run on these numbers, does not give what its formula gives for them."""
    if theory.closed and theory.runs_users_code:
        for lotteries in [(a,), (b,)] if margins.has_value(theory) else [(a, b)]:
            _compare(theory, tuple(map(ranked, lotteries)), general=False)


def replay_equivalent(theory: Theory, lottery: Finite, decimal: str) -> None:
    """At the equivalent's first digits, since SymPy is slow to take powers of a long fraction."""
    replay(theory, sure(exact(Context(prec=6).create_decimal(decimal))), lottery)


def _check_own(theory: Theory) -> None:
    if theory.closed:
        trials = [ranked(finite((sp.S(x), sp.Rational(n, 4)) for x, n in trial)) for trial in _TRIALS]
        for lotteries in product(trials, repeat=1 if margins.has_value(theory) else 2):
            with suppress(UndefinedError):
                _compare(theory, lotteries, general=False)
                _compare(theory, lotteries, general=True)
    check_antisymmetric(theory)


def _compare(theory: Theory, lotteries: tuple[Ranked, ...], *, general: bool) -> None:
    """With the formula for their shapes, or else with the `general` one for all lotteries."""
    valued = len(lotteries) == 1
    build = margins.value if valued else margins.margin
    try:
        if not general:
            by_shape = margins.shape_value if valued else margins.shape_margin
            formula = by_shape(theory, *(each.shape for each in lotteries))
        elif margins.needs_branches(theory):
            return
        else:  # it may have asked for branches, and caught the refusal
            for_all = build(theory, *(margins.X, margins.Y)[: len(lotteries)])
            formula = record(partial(instantiate, for_all, dict(zip((X, Y), lotteries, strict=False))))
    except BranchingError:
        raise
    except CerteqError:  # the job reports it, if it meets such lotteries
        return
    parameters = dict.fromkeys(theory.free_symbols, sp.Rational(3, 4))
    point = Point(parameters | values(lotteries[0], "a") | values(lotteries[-1], "b"))
    if not point.holds(formula.domain):
        return
    special = build(theory, *lotteries)
    if point.holds(special.domain) is False:  # for symbols, SymPy cancelled what is 0/0 here
        special.check(point)
    if disagree(formula, special, point):
        raise InputError(
            f"{theory.title} treats numbers and symbols differently, as at "
            f"{' against '.join(map(str, lotteries))}: branch with sympy.Piecewise alone, "
            "and treat every kind of lottery alike"
        )
