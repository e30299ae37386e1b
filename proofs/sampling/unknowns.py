"""Numbers, lotteries and functions at many points: how each is drawn, how plain it is, and its exact value.

Each is an array of free entries, with a column for each point.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import isclose
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal, If
from certeq.proofs.sampling.bases import KNOT, MEANINGS, RATE, Family
from certeq.proofs.sampling.floats import Array, Floats, compiled
from certeq.proofs.trusted.witness import ARGUMENT, Law

_SIZES = np.array([0, 1, 1, 1, 2, 2, 3, 4, 1 / 2, 1 / 2, 1 / 3, 1 / 4, 1 / 9, 9])
_DENOMINATORS = np.array([1, 2, 4, 10, 5, 3, 20, 100, 6, 8, 9, 7, 12, 15, 16, 1000, 720, 5040, 10**4, 10**6])
_LONG = 40  # the complexity of a number that is no short fraction
_TERMS = 3  # of a function


@dataclass(frozen=True)
class Source:
    """Random numbers. With `digits` 0 they are round; otherwise they crowd near the ends, or lie far out."""

    random: np.random.Generator
    digits: Array
    unit: Array  # the size of a round number

    def choice(self, options: Any) -> Array:
        options = np.arange(options) if isinstance(options, int) else np.asarray(options)
        return options[self.random.integers(len(options), size=len(self.digits))]

    def chance(self, p: float) -> Array:
        return self.random.random(len(self.digits)) < p

    def within(self, low: Any = -np.inf, high: Any = np.inf) -> Array:
        spread = np.exp(self.random.normal(size=len(self.digits)) * self.choice((0.5, 1.5, 4)))
        odds = np.where(self.digits, spread, self.choice(_SIZES))
        size, turned = odds * self.unit, self.chance(0.5)
        share = np.where(turned, odds, 1) / (1 + odds)
        placed = np.where(
            np.isinf(high), low + size, np.where(np.isinf(low), high - size, low + (high - low) * share)
        )
        free = np.where(self.chance(0.3), -size, size)
        unbounded = np.isinf(low) & np.isinf(high)
        return rounded(
            np.where(unbounded | (turned & (low < free) & (free < high)), free, placed), self.digits
        )


@dataclass(frozen=True)
class UnknownNumber:
    low: Expr = -sp.oo
    high: Expr = sp.oo
    solvable: ClassVar[tuple[int, ...]] = (0,)  # the entries for which an equation may be solved
    scaling: ClassVar[tuple[int, ...]] = (1,)  # of each entry, as a power of a change in the unit of money

    def draw(self, source: Source, at: Floats, others: list[Array]) -> Array:
        """Some lie beside another number, where a claim that only just fails mostly does so."""
        own = source.within(at.value(self.low), at.value(self.high))
        for (other,) in others:
            near = other * (1 + source.choice((1, -1)) * 10 ** source.random.uniform(-3.5, -0.5, len(own)))
            own = np.where(
                source.chance(0.25 / len(others)) & (source.digits > 0), rounded(near, source.digits), own
            )
        return own[None]

    def is_valid(self, entries: Array) -> Array:
        return np.isfinite(entries[0])

    def complexity(self, entries: Array) -> Array:
        return _complexity(entries[0])

    def exact(self, entries: Array) -> Expr:
        return rational(entries[0])


@dataclass(frozen=True)
class UnknownLottery(UnknownNumber):
    """Three payoffs; the chance of the first; and that of the second, given not the first."""

    solvable = (3, 4)
    scaling = (1, 1, 1, 0, 0)

    def draw(self, source: Source, at: Floats, others: list[Array]) -> Array:
        low, high = at.value(self.low), at.value(self.high)
        low = np.where(source.chance(0.4) & (low < 0) & (high > 0), 0, low)
        chances = [np.where(source.chance(p), 1, source.within(0, 1)) for p in (0.1, 0.6)]
        own = np.array([*(source.within(low, high) for _ in range(3)), *chances])
        for other in others:  # close pairs, which dominance orders, are otherwise rare
            moved = source.choice(len(own)) == np.arange(len(own))[:, None]
            own = np.where(source.chance(0.3 / len(others)) & ~moved, other, own)
        return own

    def branches(self, entries: Array) -> tuple[Array, Array]:
        """A branch that cannot occur repeats the likeliest payoff."""
        p, q = entries[3:]
        chances = np.array([p, (1 - p) * q, (1 - p) * (1 - q)])
        likeliest = np.take_along_axis(entries, chances.argmax(0)[None], 0)
        return np.where(chances == 0, likeliest, entries[:3]), chances

    def is_valid(self, entries: Array) -> Array:
        return np.all([*np.isfinite(entries), *(abs(entries[3:] - 0.5) <= 0.5)], axis=0)

    def complexity(self, entries: Array) -> Array:
        payoffs, chances = self.branches(entries)
        return np.where(chances == 0, 0, 4 + _complexity(payoffs) + _complexity(chances)).sum(0)

    def exact(self, entries: Array) -> Law:
        *payoffs, p, q = map(rational, entries)
        law: dict[Expr, Expr] = {}
        for payoff, chance in zip(payoffs, (p, (1 - p) * q, (1 - p) * (1 - q)), strict=True):
            law[payoff] = law.get(payoff, 0) + chance
        return tuple(sorted(((x, chance) for x, chance in law.items() if chance), reverse=True))


@dataclass(frozen=True)
class States(UnknownLottery):
    """The law of the state, of which variables with a joint law are functions. The states are 0, 1 and 2."""

    def draw(self, source: Source, at: Floats, others: list[Array]) -> Array:
        return np.where(
            source.chance(0.3), np.array([0, 0, 0, 1 / 3, 1 / 2])[:, None], super().draw(source, at, [])
        )

    def branches(self, entries: Array) -> tuple[Array, Array]:
        return super().branches(np.vstack([np.indices(entries[:3].shape)[0], entries[3:]]))

    def exact(self, entries: Array) -> Law:
        return super().exact(np.array([0, 1, 2, *entries[3:]]))


@dataclass(frozen=True)
class UnknownPayoffs(UnknownNumber):
    """Those of a variable with a joint law, in each state."""

    solvable = (0, 1, 2)
    scaling = (1, 1, 1)

    def draw(self, source: Source, at: Floats, others: list[Array]) -> Array:
        own = np.array([source.within(at.value(self.low), at.value(self.high)) for _ in range(3)])
        own[1] = np.where(source.chance(0.25), own[0], own[1])
        for other in others:  # the same payoffs in other states
            own = np.where(source.chance(0.25 / len(others)), source.random.permuted(other, axis=0), own)
        return own

    def call(self, entries: Array, derivative: int, at: Array) -> Array:
        return np.choose(np.nan_to_num(at).astype(int), entries, mode="clip")

    def is_valid(self, entries: Array) -> Array:
        return np.all([*np.isfinite(entries)], axis=0)

    def complexity(self, entries: Array) -> Array:
        return _complexity(entries).sum(0)

    def exact(self, entries: Array) -> Expr:
        first, second, third = map(rational, entries)
        return If(Equal(ARGUMENT, 0), first, If(Equal(ARGUMENT, 1), second, third))


@dataclass(frozen=True)
class UnknownCombination:
    """A function. Its entries are the terms' places in the family, coefficients, knots and rates."""

    family: Family
    landmarks: tuple[float, ...] = ()  # constants at which the claim takes its value
    rates: tuple[float, ...] = ()  # worth trying, as they fit the constants of a condition on all its values
    solvable = tuple(range(_TERMS, 2 * _TERMS))
    scaling = tuple(power for power in (0, 0, 1, -1) for _ in range(_TERMS))

    def draw(self, source: Source, at: Floats, others: list[Array]) -> Array:
        bases, where = self.family.bases, self.family.domain
        needed = [sorted(places) for places in self.family.strict][:_TERMS]
        places = [source.choice(each) for each in (*needed, *[len(bases)] * (_TERMS - len(needed)))]
        used = [True if i < len(needed) else source.chance(0.9 - 0.25 * i) for i in range(_TERMS)]
        coefficients = [each * source.within(0) / source.unit for each in used]
        knots = [source.within(float(where.low), float(where.high)) for _ in places]
        if self.landmarks:
            knots = [np.where(source.chance(0.5), source.choice(self.landmarks), knot) for knot in knots]
        unit = 1 if where.high.is_finite and where.low.is_finite else source.unit
        rates = [
            np.where(source.digits, source.within(0) / source.unit, source.choice((1, 1, 1, 2, 2, 0.5)))
            / unit
            for _ in places
        ]
        if self.rates:
            rates = [np.where(source.chance(0.4), source.choice(self.rates), rate) for rate in rates]
        return np.array([*places, *coefficients, *knots, *rates])

    def call(self, entries: Array, derivative: int, at: Array) -> Array:
        where = self.family.domain
        value = np.where(
            (float(where.low) <= at) & (at <= float(where.high)), self._sum(entries, derivative, at), np.nan
        )
        if not self.family.weighting:
            return value
        low, high = self._sum(entries, 0, np.array([[0.0], [1.0]]))
        return (value - low * (not derivative)) / (high - low)

    def has(self, entries: Array, derivative: int, shape: str) -> Array:
        """Where the terms show that derivative to have a property."""
        k, sign = derivative + MEANINGS[shape][0], MEANINGS[shape][1]
        places, coefficients, _, _ = self._terms(entries)
        weak = np.array([each.agrees(k, sign) for each in self.family.bases])
        strict = np.array([abs(sign) == 1 or each.signs[k : k + 1] == (sign,) for each in self.family.bases])
        return (weak[places] | (coefficients == 0)).all(0) & (strict[places] & (coefficients > 0)).any(0)

    def _terms(self, entries: Array) -> tuple[Array, Array, Array, Array]:
        places, coefficients, knots, rates = entries.reshape(4, _TERMS, -1)
        return places.astype(int) % len(self.family.bases), coefficients, knots, rates

    def _sum(self, entries: Array, derivative: int, at: Array) -> Array:
        places, coefficients, knots, rates = self._terms(entries)
        at = np.broadcast_arrays(at, places[0])[0]
        values, used = np.zeros((*at.shape[:-1], *places.shape)), coefficients != 0
        for i in np.unique(places[used]):
            terms, points = chosen = np.nonzero(used & (places == i))
            bound = {ARGUMENT: at[..., points], KNOT: knots[chosen], RATE: rates[chosen]}
            formula = self.family.bases[i].derivative(derivative)
            values[..., terms, points] = coefficients[chosen] * compiled(formula)(bound)
        return values.sum(-2)

    def is_valid(self, entries: Array) -> Array:
        places, coefficients, knots, rates = self._terms(entries)
        inside = (float(self.family.domain.low) <= knots) & (knots <= float(self.family.domain.high))
        valid = ((coefficients == 0) | ((coefficients > 0) & (rates > 0) & inside)).all(0)
        for needed in self.family.strict:
            valid &= (np.isin(places, [*needed]) & (coefficients > 0)).any(0)
        return valid & np.isfinite(entries).all(0)

    def complexity(self, entries: Array) -> Array:
        places, coefficients, knots, rates = self._terms(entries)
        table = [
            (each.complexity, each.formula.has(KNOT), each.formula.has(RATE)) for each in self.family.bases
        ]
        own, knotted, rated = np.array(table).T[:, places]
        each = 3 + own + _complexity(coefficients) + knotted * _complexity(knots) + rated * _complexity(rates)
        return np.where(coefficients == 0, 0, each).sum(0)

    def exact(self, entries: Array) -> Expr:
        terms = np.array(self._terms(entries))[..., 0].T
        return self.family.formula([(int(i), *map(rational, rest)) for i, *rest in terms if rest[0]])  # type: ignore[misc]


def rounded(numbers: Array, digits: Array) -> Array:
    """To so many significant digits, where that is not 0."""
    unit = 10 ** (digits - 1 - np.floor(np.log10(abs(numbers))))
    return np.where((digits > 0) & np.isfinite(unit), np.round(numbers * unit) / unit, numbers)


def rational(number: float) -> sp.Rational:
    short = Fraction(f"{number:.6g}") if abs(number) > 1e-14 else Fraction(0)
    near = isclose(short, number, rel_tol=1e-13, abs_tol=1e-14)
    return sp.Rational(short if near else Fraction(number).limit_denominator(10**7))


def is_short(numbers: Array) -> Array:
    return _complexity(numbers) < _LONG


def _complexity(numbers: Array) -> Array:
    """About the number of bits in the shortest fraction. Zeros at the end of a whole number come cheap."""
    tops = abs(numbers)[..., None] * _DENOMINATORS
    fits = np.isclose(tops, np.round(tops), rtol=1e-12, atol=1e-14)
    place = fits.argmax(-1)
    top = np.round(abs(numbers) * _DENOMINATORS[place])
    zeros = sum((top > 0) & (top % 10**k == 0) for k in range(1, 7))
    bits = np.log2(1 + top) - 1.2 * zeros + 2 * np.log2(1 + place) + (numbers < 0) / 2
    return np.where(fits.any(-1), bits, _LONG + abs(np.log2(abs(numbers))))
