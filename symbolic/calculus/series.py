"""Asymptotic series as t → ∞, with their errors.

A *scale* is t, one of its iterated logarithms, or the exponential of a monomial that tends to infinity.
A *monomial* is a product of real powers of scales. Any two are comparable: the greatest scale in their
quotient decides. A *series* is a finite sum of monomials with constant coefficients, plus O(m) for each of
some monomials m.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr

from certeq.core.zero import is_zero
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError, check
from certeq.symbolic.terms.algebra import apply, power

Monomial = frozenset[tuple[Any, Expr]]  # pairs of scale and exponent; the scale n is the nth logarithm of t
ONE: Monomial = frozenset()
_MOST_TERMS = 400


class ImpreciseError(StuckError):
    """More terms are needed."""


class Series(NamedTuple):
    terms: Mapping[Monomial, Expr]
    errors: frozenset[Monomial] = frozenset()

    @property
    def monomials(self) -> list[Monomial]:
        return [*self.terms, *self.errors]


def monomial(*factors: tuple[Any, Any]) -> Monomial:
    exponents: dict[Any, Expr] = {}
    for scale, exponent in factors:
        exponents[scale] = exponents.get(scale, sp.S.Zero) + exponent
    expanded = ((scale, sp.expand_mul(exponent)) for scale, exponent in exponents.items())
    return frozenset((scale, exponent) for scale, exponent in expanded if exponent != 0)


def raised(base: Monomial, exponent: Any) -> Monomial:
    return monomial(*((scale, k * exponent) for scale, k in base))


def constant(value: Any) -> Series:
    return Series({ONE: sp.S(value)} if value != 0 else {})


def bounded_by(*monomials: Monomial) -> Series:
    return Series({}, frozenset(monomials))


def logarithm(scale: Any) -> Monomial:
    return monomial((scale + 1, 1)) if isinstance(scale, int) else scale


class SeriesAlgebra:
    """Arithmetic on series. A function of a small series keeps `length` of its Taylor terms."""

    def __init__(self, assumptions: Assumptions, length: int) -> None:
        self.assumptions, self.length = assumptions, length

    def growth(self, m: Monomial) -> int:
        """1 if it tends to infinity, -1 if to 0, and 0 if it is 1."""
        left = dict(m)
        while left:
            greatest = self._greatest({scale: logarithm(scale) for scale in left})
            if side := self.assumptions.sign(sp.Add(*(left.pop(scale) for scale in greatest))):
                return side
        return 0

    def compare(self, m: Monomial, n: Monomial) -> int:
        if len(m) == len(n) == 1 and all(isinstance(scale, int) and k == 1 for scale, k in (*m, *n)):
            return int(sp.sign(min(n)[0] - min(m)[0]))
        return self.growth(monomial(*m, *raised(n, -1)))

    def _greatest(self, sizes: Mapping[Any, Monomial]) -> list[Any]:
        """The keys of the greatest monomials. The lesser ones need not be comparable."""
        doubt = StuckError()
        for key, size in sizes.items():
            equals = [key]
            try:
                for other in (other for other in sizes if other is not key):
                    if (side := self.compare(size, sizes[other])) < 0:
                        break
                    if side == 0:
                        equals.append(other)
                else:
                    return equals
            except StuckError as error:
                doubt = error
        raise doubt

    def _absorbed(self, m: Monomial, errors: Iterable[Monomial]) -> bool:
        for error in errors:
            with suppress(StuckError):
                if self.compare(m, error) <= 0:
                    return True
        return False

    def add(self, *parts: Series) -> Series:
        errors: list[Monomial] = []
        for error in (error for part in parts for error in part.errors):
            if not self._absorbed(error, errors):
                errors = [*(old for old in errors if not self._absorbed(old, [error])), error]
        sums: dict[Monomial, list[Expr]] = {}
        for m, c in (term for part in parts for term in part.terms.items()):
            sums.setdefault(m, []).append(c)
        check(len(sums) <= _MOST_TERMS)
        terms = {m: sp.Add(*cs) for m, cs in sums.items() if not self._absorbed(m, errors)}
        kept = {m: c for m, c in terms.items() if c != 0 and not (len(sums[m]) > 1 and is_zero(c))}
        return Series(kept, frozenset(errors))

    def times(self, f: Series, g: Series) -> Series:
        errors = (monomial(*m, *n) for a, b in ((f, g), (g, f)) for m in a.errors for n in b.monomials)
        terms = (Series({monomial(*m, *n): c * d}) for m, c in f.terms.items() for n, d in g.terms.items())
        return self.add(bounded_by(*errors), *terms)

    def lead(self, f: Series) -> tuple[Expr, Monomial, Series] | None:
        """c, m and a small series r, such that f = c m (1 + r) with c other than 0. None if f is 0."""
        terms = dict(f.terms)
        while terms or f.errors:
            greatest = self._greatest({m: m for m in (*terms, *f.errors)})
            if f.errors.intersection(greatest):
                raise ImpreciseError
            if not self.assumptions.is_zero(c := sp.Add(*(terms.pop(m) for m in greatest))):
                return (
                    c,
                    greatest[0],
                    self.times(Series(terms, f.errors), Series({raised(greatest[0], -1): 1 / c})),
                )
        return None

    def sign(self, f: Series) -> int:
        """For all large t."""
        return self.assumptions.sign(lead[0]) if (lead := self.lead(f)) else 0

    def parts(self, f: Series) -> tuple[Series, Expr, Series]:
        """The terms that tend to infinity, the constant, and the rest, which tends to 0."""
        if any(self.growth(error) >= 0 for error in f.errors):
            raise ImpreciseError
        large, level, small = ({m: c for m, c in f.terms.items() if self.growth(m) == s} for s in (1, 0, -1))
        return Series(large), sp.Add(*level.values()), Series(small, f.errors)

    def limit(self, f: Series) -> Expr:
        """It may be infinite."""
        with suppress(StuckError):
            large, level, _ = self.parts(f)
            if all(map(self.assumptions.is_zero, large.terms.values())):
                return level
        if not (lead := self.lead(f)) or (side := self.growth(lead[1])) < 0:
            return sp.S.Zero
        return self.assumptions.sign(lead[0]) * sp.oo if side else lead[0]

    def taylor(self, coefficients: Iterable[Expr], small: Series) -> Series:
        """Σ a_k small^k for an analytic function, of which at least one coefficient is given."""
        given = [constant(a) for a, _ in zip(coefficients, range(self.length), strict=False)]
        error = bounded_by(*(raised(m, len(given)) for m in small.monomials))
        total, term = self.add(given[0], error), constant(1)
        for a in given[1:]:
            term = self.add(self.times(term, small), error)
            total = self.add(total, self.times(a, term))
        return total

    def power(self, lead: tuple[Expr, Monomial, Series], exponent: Expr) -> Series:
        """The leading coefficient must be positive, or the exponent whole."""
        c, m, small = lead
        binomials = (sp.Mul(*((exponent - j) / (j + 1) for j in range(k))) for k in range(self.length))
        return self.times(Series({raised(m, exponent): power(c, exponent)}), self.taylor(binomials, small))

    def log(self, lead: tuple[Expr, Monomial, Series]) -> Series:
        """The leading coefficient must be positive."""
        c, m, small = lead
        rest = self.taylor(
            (-sp.Rational((-1) ** k, k) if k else apply(sp.log, c) for k in range(self.length)), small
        )
        return self.add(rest, *(Series({logarithm(scale): k}) for scale, k in m))

    def exp(self, f: Series) -> Series:
        try:
            large, level, small = self.parts(f)
        except StuckError:
            if (lead := self.lead(f)) and self.growth(lead[1]) > 0 and self.assumptions.sign(lead[0]) < 0:
                return bounded_by(monomial((lead[1], lead[0] / 2)))
            raise
        scales = {logarithm(n): n for n in range(6)}
        m = monomial(*((scales.get(n, n), c) for n, c in large.terms.items()))
        rest = self.taylor((1 / sp.factorial(k) for k in range(self.length)), small)
        return self.times(Series({m: apply(sp.exp, level)}), rest)
