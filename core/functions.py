"""The known functions. Each is defined here once, and every back end reads this table.

A function is analytic wherever it is defined. Its `trend`, `bounds` and `zero` describe it in its last
argument: on the whole line, or on the positive numbers if it is a function of the `half_line`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb, factorial, inf
from typing import Any, NamedTuple

import sympy as sp
from flint import acb, arb, arb_series, ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Less, Whole

Apply = Callable[..., Expr]  # builds a call from its head and arguments
_BESSEL_PRECISION = 8000  # bits, past which one value takes seconds


class Shortfall(NamedTuple):
    """1 - f(y) for a sigmoid f, which a subtraction would lose as y grows."""

    ball: Callable[[acb], acb]
    leading: Callable[[Expr], Expr]  # for y >= 1, the shortfall lies between half of this and all of it


@dataclass(frozen=True)
class KnownFunction:
    head: Any  # SymPy's class, which gives the symbolic derivative; mpmath and `math` use its name
    name: str  # in the notation
    method: str  # of Arb's real balls, complex balls and power series
    ufunc: str  # in NumPy, or else in scipy.special
    slope: str = "NAN"  # the derivative, as code on the balls of the argument x and the value y
    arity: int = 1
    half_line: bool = False
    domain: Callable[[Expr], Boolean] = lambda _: sp.true  # of the last argument
    undefined: str = ""  # what to tell the user outside the domain
    trend: int = 0  # 1 if it rises strictly, -1 if it falls strictly
    bounds: tuple[float, float] = (-inf, inf)  # strict; its limits at the two ends, if it has a trend
    zero: int | None = None  # where it rises through 0
    inverse: Callable[[Apply, Expr], Expr] | None = None  # for a value within the bounds
    in_exponentials: Callable[[Apply, Expr], Expr] | None = None  # the same function, written with exp
    shortfall: Shortfall | None = None
    latex: str = ""  # a template, if it is not printed by its name

    @property
    def is_positive(self) -> bool:
        return self.bounds[0] >= 0

    @property
    def is_sigmoid(self) -> bool:
        """Odd, rising from -1 to 1. The cycle search's error bound also takes its slope to be below 2."""
        return self.bounds == (-1, 1) and self.zero == 0

    def ball(self, *args: arb) -> arb:
        return getattr(args[0], self.method)()

    def series(self, *args: Any) -> Any:
        return getattr(args[0], self.method)()

    def floats(self, *args: Any) -> Any:
        import numpy as np

        if hasattr(np, self.ufunc):
            return getattr(np, self.ufunc)(*args)
        import scipy.special  # slow to load, and seldom needed

        return getattr(scipy.special, self.ufunc)(*args)


class _BesselK(KnownFunction):
    """Arb has no series of it, and is slow on a ball that is not a point."""

    def ball(self, *args: arb) -> arb:
        """At two exact corners, as K rises in the order's size and falls in x.

        The spare bits cover the cancellation in Arb's series. Without them it integrates, for minutes.
        """
        order, x = args
        if not (x.lower() > 0 and x.is_finite() and order.is_finite()) or ctx.prec > _BESSEL_PRECISION:
            return arb("nan")
        corners = (x.upper(), order.abs_lower()), (x.lower(), order.abs_upper())
        with ctx.workprec(ctx.prec if x.mid() > ctx.prec else 3 * ctx.prec + 7 * int(float(x.mid()))):
            least, most = (at.bessel_k(n) for at, n in corners)
            return least.union(most) if least.is_finite() and most.is_finite() else arb("nan")

    def series(self, *args: Any) -> Any:
        """From K' = -(K_(n-1) + K_(n+1))/2, for a constant order."""
        order, series = args[0][0], args[1]
        step, total = arb_series([0, *series.coeffs()[1:]], prec=series.prec), 0 * series
        values = {n: self.ball(order + n, series[0]) for n in range(1 - series.prec, series.prec)}
        for k in reversed(range(series.prec)):
            terms = (comb(k, j) * values[2 * j - k] for j in range(k + 1))
            total = total * step + sum(terms) / ((-2) ** k * factorial(k))
        return total


_TABLE = [
    KnownFunction(
        sp.exp,
        name="exp",
        method="exp",
        ufunc="exp",
        slope="{y}",
        trend=1,
        bounds=(0, inf),
        inverse=lambda apply, y: apply(sp.log, y),
    ),
    KnownFunction(
        sp.log,
        name="log",
        method="log",
        ufunc="log",
        slope="1 / {x}",
        half_line=True,
        domain=lambda x: Less(0, x),
        undefined="the log of a number that is not positive is undefined",
        trend=1,
        zero=1,
        inverse=lambda apply, y: apply(sp.exp, y),
    ),
    KnownFunction(
        sp.tanh,
        name="tanh",
        method="tanh",
        ufunc="tanh",
        slope="(1 - {y} * {y})",
        trend=1,
        bounds=(-1, 1),
        zero=0,
        inverse=lambda apply, y: apply(sp.log, (1 + y) / (1 - y)) / 2,
        in_exponentials=lambda apply, x: 1 - 2 / (apply(sp.exp, 2 * x) + 1),
        shortfall=Shortfall(lambda y: 2 / ((2 * y).exp() + 1), lambda y: 2 * sp.exp(-2 * y)),
    ),
    KnownFunction(
        sp.erf,
        name="erf",
        method="erf",
        ufunc="erf",
        slope="2 * (-{x} * {x}).exp() / arb.pi().sqrt()",
        trend=1,
        bounds=(-1, 1),
        zero=0,
        shortfall=Shortfall(acb.erfc, lambda y: sp.exp(-(y**2)) / y / sp.sqrt(sp.pi)),  # DLMF 7.8.2
    ),
    KnownFunction(
        sp.gamma,
        name="Gamma",
        method="gamma",
        ufunc="gamma",
        slope="{y} * {x}.digamma()",
        half_line=True,
        domain=lambda x: Less(0, x) | ~Whole(x),
        undefined="Gamma is undefined at 0, -1, -2, …",
        bounds=(0, inf),
    ),
    _BesselK(
        sp.besselk,
        name="besselk",
        method="bessel_k",
        ufunc="kv",
        arity=2,
        half_line=True,
        domain=lambda x: Less(0, x),
        undefined="besselk needs a positive argument",
        trend=-1,
        bounds=(0, inf),
        latex=r"K_{{{}}}\left({}\right)",
    ),
]
KNOWN: dict[Any, KnownFunction] = {function.head: function for function in _TABLE}
SHORTFALLS = {f.head: f.shortfall for f in _TABLE if f.shortfall}
MONOTONE = tuple(f.head for f in _TABLE if f.trend and f.arity == 1)  # their derivatives are in the notation
