"""Gamma and Bessel functions in terms of as few as possible, by DLMF 5.5 and 10.29.

Each replacement is equal to its term wherever all the given terms are defined.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.nodes import If
from certeq.symbolic.terms.algebra import apply, power
from certeq.symbolic.terms.binders import Binder

_MOST_STEPS = 30
_SINES = {3: sp.sqrt(3) / 2, 4: sp.sqrt(2) / 2, 6: sp.S.Half}  # n: sin(π/n)


def reductions(expr: Any, equal: Callable[[Expr, Expr], bool]) -> dict[Expr, Expr]:
    """`equal` is asked about the arguments of Bessel functions."""
    calls = [c for c in sp.ordered(set(_calls(expr))) if not any(a.has(sp.gamma, sp.besselk) for a in c.args)]
    gammas, bessels = ([call for call in calls if isinstance(call, kind)] for kind in (sp.gamma, sp.besselk))
    found = {call: _gamma(call.args[0], [other.args[0] for other in gammas]) for call in gammas}
    for call in bessels:
        order, z = call.args
        alike = [
            other.args
            for other in bessels
            if any(_steps(order + side * other.args[0]) is not None for side in (1, -1))
            and (other.args[1] == z or equal(other.args[1], z))
        ]
        first, z = alike[0]
        highest = first + max(_steps(other - first) or 0 for other, _ in alike)
        start = sp.S.Half if _steps(order - sp.S.Half) is not None else highest - 1
        if steps := [n for side in (1, -1) if (n := _steps(side * order - start)) is not None]:
            found[call] = _besselk(start, steps[0], z)
    return {old: new for old, new in found.items() if old != new}


def _calls(expr: sp.Basic) -> list[Expr]:
    """Not those in a branch, which need not be defined."""
    inner = [] if isinstance(expr, Binder | If) else [call for arg in expr.args for call in _calls(arg)]
    return [*inner, expr] if isinstance(expr, sp.gamma | sp.besselk) else inner


def _steps(gap: Expr) -> int | None:
    gap = sp.expand_mul(gap)
    return int(gap) if gap.is_Integer and abs(gap) <= _MOST_STEPS else None


def _gamma(z: Expr, others: list[Expr]) -> Expr:
    if z.is_Rational and z.q > 1 and 0 < z < _MOST_STEPS:
        n, q = int(z), z % 1
        reflects = q.p > 1 and q.q in _SINES
        base = sp.pi / _SINES[q.q] / sp.gamma(1 - q) if reflects else sp.gamma(q)
    else:
        n, lowest = max(((_steps(z - other) or 0, other) for other in (z, *others)), key=lambda pair: pair[0])
        base = sp.gamma(lowest)
    return base * sp.Mul(*(z - j for j in range(1, n + 1)))


def _besselk(start: Expr, steps: int, z: Expr) -> Expr:
    """K of order start + steps, from those of orders start and start + 1."""
    here, above = apply(sp.besselk, start, z), apply(sp.besselk, start + 1, z)
    if start == sp.S.Half:
        here = sp.sqrt(sp.pi / 2) * power(z, -sp.S.Half) * apply(sp.exp, -z)
        above = here * (1 + 1 / z)
    a, b = (sp.S.One, sp.S.Zero), (sp.S.Zero, sp.S.One)  # two neighbours, as multiples of those two
    for j in range(steps):
        a, b = b, tuple(sp.expand_mul(s + 2 * (start + j + 1) / z * t) for s, t in zip(a, b, strict=True))
    for j in range(-steps):
        a, b = tuple(sp.expand_mul(t - 2 * (start - j) / z * s) for s, t in zip(a, b, strict=True)), a
    return a[0] * here + a[1] * above
