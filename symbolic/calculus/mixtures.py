"""The law of money labels, as a mixture of gamma laws: p(m) = ∫ p(m|c) p(c) dc.

Srivastava, Vul and Schrater take gamma prices over an exponential context, and do not say whether the context
is the prices' rate, their scale or their mean. A fourth reading swaps the two laws.

Integrating the density up to m is hard. But one of the two laws is exponential, so given the other variable
the distribution function is elementary, and its mean is again an integral of the table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, logic
from certeq.core.nodes import If, Less, Relation
from certeq.symbolic.calculus.assumptions import Assumptions
from certeq.symbolic.calculus.recurrences import reductions
from certeq.symbolic.calculus.table import tabled
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Integral
from certeq.symbolic.terms.formula import require

m, c, g, k, L, a, b = sp.symbols("m c g k L a b")


def gamma_density(x: Expr, shape: Expr, rate: Expr) -> Expr:
    return rate**shape * x ** (shape - 1) * sp.exp(-rate * x) / sp.gamma(shape)


@dataclass(frozen=True)
class GammaMixture:
    """Each law is gamma, with a shape and a rate. Every symbol is positive."""

    about: str
    parameters: tuple[sp.Symbol, ...]
    price: tuple[Expr, Expr]
    context: tuple[Expr, Expr]

    @property
    def density_integral(self) -> Integral:
        return Integral(c, gamma_density(m, *self.price) * gamma_density(c, *self.context), sp.S.Zero, sp.oo)

    @property
    def cdf_integral(self) -> Integral:
        shape, rate = self.price
        if shape == 1:
            return Integral(c, (1 - sp.exp(-rate * m)) * gamma_density(c, *self.context), sp.S.Zero, sp.oo)
        # The price is g/rate, for a standard gamma g. So it is below m on one side of a threshold in c.
        (threshold,) = sp.solve(rate * m - g, c)
        above = sp.exp(-self.context[1] * threshold)
        chance = above if _positive(rate.diff(c)) else 1 - above
        return Integral(g, chance * gamma_density(g, shape, sp.S.One), sp.S.Zero, sp.oo)

    @cached_property
    def density(self) -> Expr:
        return _worked_out(self.density_integral)

    @cached_property
    def cdf(self) -> Expr:
        return _worked_out(self.cdf_integral)

    @cached_property
    def risk_aversion(self) -> Expr:
        """Relative: -m psi''/psi'."""
        ratio = sp.Add(*(-m * factor.diff(m) / factor for factor in sp.Mul.make_args(self.density)))
        return substitute(ratio, reductions(ratio, lambda *_: False))

    def psi(self, x: Expr, *parameters: Expr) -> Expr:
        values = dict(zip(self.parameters, parameters, strict=True))
        for name, value in values.items():
            require(Less(0, value), f"the law of labels needs {name} > 0")
        return If(Less(0, x), substitute(self.cdf, values | {m: x}), 0)


ONE = sp.S.One
READINGS = {
    "rate": GammaMixture("gamma prices whose rate c is exponential", (k, L), (k, c), (ONE, L)),
    "scale": GammaMixture("gamma prices whose scale c is exponential", (k, L), (k, 1 / c), (ONE, L)),
    "mean": GammaMixture("gamma prices whose mean c is exponential", (k, L), (k, k / c), (ONE, L)),
    "swapped": GammaMixture("exponential prices whose rate c is gamma", (a, b), (ONE, c), (a, b)),
}


def labels_rate(x: Expr, k: Expr, L: Expr) -> Expr:
    """The distribution function of gamma prices of shape k, whose rate is exponential(L)."""
    return READINGS["rate"].psi(x, k, L)


def labels_scale(x: Expr, k: Expr, L: Expr) -> Expr:
    """The distribution function of gamma prices of shape k, whose scale is exponential(L)."""
    return READINGS["scale"].psi(x, k, L)


def labels_mean(x: Expr, k: Expr, L: Expr) -> Expr:
    """The distribution function of gamma prices of shape k, whose mean is exponential(L)."""
    return READINGS["mean"].psi(x, k, L)


def labels_swapped(x: Expr, a: Expr, b: Expr) -> Expr:
    """The distribution function of exponential prices, whose rate is gamma with shape a and rate b."""
    return READINGS["swapped"].psi(x, a, b)


FAMILIES: dict[str, Callable[..., Expr]] = {
    family.__name__: family for family in (labels_rate, labels_scale, labels_mean, labels_swapped)
}


def _worked_out(integral: Integral) -> Expr:
    x, body, low, high = integral.args
    value = tabled(body, x, low, high, Assumptions(lambda condition: logic(condition, _atom)))
    return substitute(value, reductions(value, lambda *_: False))


def _atom(atom: Boolean) -> Truth:
    sides = [
        side for side in (1, -1) if isinstance(atom, Relation) and _positive(side * (atom.lhs - atom.rhs))
    ]
    return sides[0] in atom.signs if sides else None


def _positive(term: Expr) -> bool:
    """By its form."""
    if term.is_Rational:
        return bool(term > 0)
    return term.is_Symbol or (
        (term.is_Add or term.is_Mul or term.is_Pow)
        and all(map(_positive, term.args[: 1 if term.is_Pow else None]))
    )
