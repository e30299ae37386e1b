"""Continuous lotteries, each given by its density. An expectation is in closed form, or else an integral."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, If, Less
from certeq.core.zero import is_zero
from certeq.symbolic.lotteries import moments
from certeq.symbolic.lotteries.gaps import gaps
from certeq.symbolic.lotteries.lottery import Curve, Lottery
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Exists, Integral, Throughout
from certeq.symbolic.terms.formula import Requirement, record, require
from certeq.symbolic.terms.printing import amount, latex

PAYOFF = sp.Symbol("_t")
_MOMENTS: dict[str, Callable[..., Expr]] = {
    "uniform": moments.uniform,
    "exponential": moments.exponential,
    "normal": moments.normal,
    "lognormal": moments.normal,
    "lomax": moments.lomax,
}


@dataclass(frozen=True, repr=False)
class Continuous(Lottery):
    family: str
    parameters: tuple[Expr, ...]
    density: Expr  # in PAYOFF, between the two ends
    survival: Expr  # the chance of more than PAYOFF, likewise
    low: Expr
    high: Expr
    need: Requirement  # on its parameters

    def __post_init__(self) -> None:
        require(self.need.condition, self.need.reason)

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set().union(*(parameter.free_symbols for parameter in self.parameters))

    @property
    def typical(self) -> tuple[Expr, Expr]:
        """Two payoffs with much of the law between them, for a search to start from."""
        first, last = self.parameters[0], self.parameters[-1]
        if self.family in ("normal", "lognormal"):
            place = sp.exp if self.family == "lognormal" else sp.S
            return place(first - last), place(first + last)
        return self.low, {"exponential": 2 / first, "lomax": 2 * last / first}.get(self.family, self.high)

    @property
    def middle(self) -> Expr:
        """A payoff strictly between its ends."""
        if self.family in ("normal", "lognormal"):
            return self.parameters[0] if self.family == "normal" else apply(sp.exp, self.parameters[0])
        return sp.Add(*self.typical) / 2

    def capped(self, t: Expr) -> Expr:
        """E min(payoff, t), for t strictly between its ends."""
        first, last = self.parameters[0], self.parameters[-1]
        beyond = substitute(self.survival, {PAYOFF: t})
        match self.family:
            case "uniform":
                return t - (t - first) * (1 - beyond) / 2
            case "exponential":
                return (1 - beyond) / first
            case "normal":
                return first + (t - first) * beyond - last**2 * self._density_at(t)
            case "lognormal":
                return self.expect() * (1 - _bell_tail(sp.log(t), first + last**2, last)) + t * beyond
        if first == 1:
            return last * sp.log(1 + t / last)
        return If(Equal(first, 1), last * sp.log(1 + t / last), (last - (last + t) * beyond) / (first - 1))

    def at(self, values: Mapping[sp.Symbol, Expr]) -> "Continuous":
        return DISTRIBUTIONS[self.family](*(substitute(parameter, values) for parameter in self.parameters))

    def expect(self, f: Curve = lambda x: x) -> Expr:
        plain, *others = parts = self._bind(Integral, f)
        if others:  # the closed forms are for the whole range
            return sp.Add(*map(self._weighted, parts))
        t, body = plain.variable, plain.body
        moment = partial(_MOMENTS[self.family], *self.parameters)
        if (
            exact := moments.closed_form(body, t, moment, logarithmic=self.family == "lognormal")
        ) is not None:
            return exact
        mean = self._weighted(plain)
        return central if (central := self._by_symmetry(body, t)) is not None else mean

    def _weighted(self, plain: Integral) -> Expr:
        t, body = plain.variable, plain.body
        mean = Integral.bind(t, lambda v: substitute(body, {t: v}) * self._density_at(v), *plain.outer)
        require(Exists(mean), f"an expectation over {self} diverges")
        return mean

    def _density_at(self, payoff: Expr) -> Expr:
        return substitute(self.density, {PAYOFF: payoff})

    def _by_symmetry(self, body: Expr, t: sp.Symbol) -> Expr | None:
        """Under a symmetric law, a function that is odd about its central value has that mean."""
        if self.family not in ("normal", "uniform") or body.free_symbols != {t} or self.free_symbols:
            return None
        centre = self.parameters[0] if self.family == "normal" else (self.low + self.high) / 2
        central, right, left = (substitute(body, {t: centre + offset}) for offset in (0, t, -t))
        return central if is_zero(left + right - 2 * central) else None

    def surely(self, condition: Curve) -> Boolean:
        return sp.And(*self._bind(Throughout, condition))

    def _bind(self, binder: Any, body: Curve) -> list[Any]:
        """Over each part of the range, which is cut at single payoffs where the body is undefined."""
        t = sp.Dummy("t")
        inside = record(lambda: sp.S(body(t)))
        cuts = gaps((need.condition for need in inside.requirements), t, self.low, self.high)

        def over_parts(kind: Any, term: Any) -> list[Any]:
            ranges = pairwise((self.low, *cuts, self.high))
            return [kind.bind(sp.Symbol("t"), lambda v: term.xreplace({t: v}), *ends) for ends in ranges]

        for need in inside.requirements:
            for part in over_parts(Throughout, need.condition):
                require(part, need.reason)
        return over_parts(binder, inside.expr)

    def __str__(self) -> str:
        return f"{self.family}({', '.join(map(amount, self.parameters))})"

    def latex(self) -> str:
        return rf"\operatorname{{{self.family}}}\left({', '.join(map(latex, self.parameters))}\right)"


def uniform(a: Expr, b: Expr) -> Continuous:
    need = Requirement(Less(a, b), "uniform(a, b) needs a < b")
    return Continuous("uniform", (a, b), 1 / (b - a), (b - PAYOFF) / (b - a), a, b, need)


def exponential(rate: Expr) -> Continuous:
    need = Requirement(Less(0, rate), "exponential(rate) needs a positive rate")
    survival = sp.exp(-rate * PAYOFF)
    return Continuous("exponential", (rate,), rate * survival, survival, sp.S.Zero, sp.oo, need)


def normal(mean: Expr, sd: Expr) -> Continuous:
    need = Requirement(Less(0, sd), "normal(mean, sd) needs a positive sd")
    return Continuous(
        "normal", (mean, sd), _bell(PAYOFF, mean, sd), _bell_tail(PAYOFF, mean, sd), -sp.oo, sp.oo, need
    )


def lognormal(mu: Expr, sigma: Expr) -> Continuous:
    need = Requirement(Less(0, sigma), "lognormal(mu, sigma) needs a positive sigma")
    density = _bell(sp.log(PAYOFF), mu, sigma) / PAYOFF
    survival = _bell_tail(sp.log(PAYOFF), mu, sigma)
    return Continuous("lognormal", (mu, sigma), density, survival, sp.S.Zero, sp.oo, need)


def lomax(shape: Expr, scale: Expr) -> Continuous:
    need = Requirement(
        Less(0, shape) & Less(0, scale), "lomax(shape, scale) needs a positive shape and scale"
    )
    density = shape / scale * power(1 + PAYOFF / scale, -shape - 1)
    return Continuous(
        "lomax", (shape, scale), density, power(1 + PAYOFF / scale, -shape), sp.S.Zero, sp.oo, need
    )


def _bell(z: Expr, mean: Expr, sd: Expr) -> Expr:
    return sp.exp(-((z - mean) ** 2) / (2 * sd**2)) / (sd * sp.sqrt(2 * sp.pi))


def _bell_tail(z: Expr, mean: Expr, sd: Expr) -> Expr:
    return (1 - sp.erf((z - mean) / (sd * sp.sqrt(2)))) / 2


DISTRIBUTIONS: dict[str, Callable[..., Continuous]] = {
    family.__name__: family for family in (uniform, exponential, normal, lognormal, lomax)
}
