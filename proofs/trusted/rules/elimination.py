"""The truth of `forall(x, condition)` as one parameter varies, by eliminating x.

Over each piece of the parameter's line, the line of x is cut into sections on which every term keeps its
sign. The ends of a section are formulas in the parameter. A term is monotone between the zeros of its
derivative (Rolle's theorem), so its values there tell which signs it takes. Those values hold the parameter
alone, and where one of them changes sign is a threshold.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, conjunction
from certeq.core.errors import LimitError
from certeq.core.nodes import Less, Relation
from certeq.core.sign_sets import POSITIVE, SignSet, product_of
from certeq.numeric.analysis.implicit import Implicit
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import Cell, NeedsSignError, UnsettledError
from certeq.numeric.analysis.taylor import symbols
from certeq.numeric.calculus import CellWithCalculus
from certeq.proofs.trusted.kernel import InapplicableError, conjuncts
from certeq.proofs.trusted.rules.algebra import factored
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.mean_value import regular, slope
from certeq.proofs.trusted.rules.signs import power_of, signs_from
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.limits import one_sided
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.inversion import preimages

_X = sp.Dummy("x")
_MOST_DEPTH = 6  # of derivatives and changes of variable
_MOST_TERMS = 24
_FAR = sp.Integer(10) ** 9  # how far a zero without a closed form is sought
_TRIALS = [sp.Rational(n) for n in ("1/10", "9/10", "1/2", "1", "10", "-1")]


class CellWithQuantifiers(CellWithCalculus):
    def atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, ForAll):
            condition = atom.body.xreplace({atom.variable: _X})
            line = Section(_X, Root.at(-sp.oo), Root.at(sp.oo), {}, self.helper, self._manageable())
            for exactly in (False, True):
                if (truth := replace(line, exactly=exactly).always(condition)) is not None:
                    return truth
            if any(replace(line, start=at, end=at).always(condition) is False for at in _TRIALS):
                return False
        return super().atom(atom)

    def _manageable(self) -> Cell:
        """A very long fraction stays a symbol, as it cannot be put into an exponent."""
        if self.value is None or not self.value.is_Rational or max(abs(self.value.p), self.value.q) < 10**20:
            return self
        point = Root(self.low.expr, self.low.x, self.low.low, self.low.high)
        return replace(self, low=point, high=point)


class SignedPart(NamedTuple):
    """Where a term has one sign: strictly between two ends, or at a point if they are equal."""

    start: Expr
    end: Expr
    sign: int
    inexact: bool = False  # it is only some of that range, next to or at a zero that has no formula


@dataclass(frozen=True)
class Section(Cell):
    """Every x strictly between two formulas, for every value of the parameter in the outer cell."""

    outer: Cell
    start: Expr = -sp.oo
    end: Expr = sp.oo
    inexact: bool = False
    exactly: bool = False  # whether to find formulas for zeros, which makes for harder comparisons
    depth: int = 0

    def always(self, condition: Boolean) -> Truth:
        try:
            return self.truth(condition)
        except NeedsSignError as need:
            if _X not in symbols(core := need.args[0]):
                raise
        try:
            sections = self._cut(core)
        except (UnsettledError, LimitError):
            return None
        return conjunction(section.always(condition) for section in sections)

    def atom(self, atom: Boolean) -> Truth:
        if _X not in symbols(atom):
            return self.outer.atom(atom)
        return super().atom(atom) if isinstance(atom, Relation) else None

    def resolved(self, expr: Expr) -> Expr:
        return super().resolved(expr) if _X in symbols(expr) else self.outer.resolved(expr)

    def signs(self, expr: Expr) -> SignSet:
        if _X not in symbols(expr):
            return self.outer.signs(self.outer.resolved(expr))
        each = [power_of(self._signs(core), k) for core, k in _factors(expr)]
        return reduce(product_of, each, POSITIVE)

    def _signs(self, core: Expr) -> SignSet:
        if _X not in symbols(core):
            return self.signs(core)
        return POSITIVE if _is_positive(core) else super()._signs(core)

    def _cut(self, core: Expr) -> list["Section"]:
        """At the zeros of a term."""
        parts = _joined(self._parts(core))
        if self.inexact and len(parts) > 1:
            raise UnsettledError
        return [
            replace(
                self,
                start=part.start,
                end=part.end,
                inexact=self.inexact or part.inexact,
                known={**self.known, core: frozenset({part.sign})},
            )
            for part in parts
        ]

    def _parts(self, term: Expr) -> list[SignedPart]:
        """From left to right."""
        if self.start == self.end:
            return [SignedPart(self.start, self.end, self.sign(substitute(term, {_X: self.start})))]
        if self.depth > _MOST_DEPTH:
            raise UnsettledError
        terms = {monomial: c for monomial, c in _by_monomial(term).items() if self.sign(c)}
        if terms.keys() <= {1, _X}:
            return self._of_line(terms.get(_X, sp.S.Zero), terms.get(sp.S.One, sp.S.Zero))
        # Signs that are known on some of the range are not known on all of it.
        deeper = replace(self, depth=self.depth + 1, inexact=False, known={} if self.inexact else self.known)
        if (parts := deeper._in_other_variable(term)) is not None:
            return parts
        divisor = _divisor(tuple(terms.items()))
        quotient = sp.Add(*(c * _merged(monomial / divisor) for monomial, c in terms.items()))
        return deeper._over_sections(terms, divisor, quotient)

    def _over_sections(self, terms: dict[Expr, Expr], divisor: Expr, quotient: Expr) -> list[SignedPart]:
        """Of the term divisor * quotient, on sections where the quotient is monotone."""
        if self.inexact:
            raise UnsettledError
        try:
            if self.start == self.end:
                term = quotient if self.sign(divisor) > 0 else sp.Add(*(c * m for m, c in terms.items()))
                return self._parts(term)
            if all(map(_is_plain, terms)):
                signs = {self.sign(c) * self.sign(monomial) for monomial, c in terms.items()}
                if len(signs) == 1:
                    return [SignedPart(self.start, self.end, signs.pop())]
            if not (side := self.sign(divisor)):
                raise UnsettledError
            trend = self.sign(_slope(quotient))
        except NeedsSignError as need:
            if _X not in symbols(need.args[0]):
                raise
            cut = replace(self, exactly=True)._cut(need.args[0])
            sections = (replace(each, exactly=self.exactly) for each in cut)
            return [part for each in sections for part in each._over_sections(terms, divisor, quotient)]
        return [part._replace(sign=side * part.sign) for part in self._of_monotone(quotient, trend)]

    def _of_line(self, rise: Expr, level: Expr) -> list[SignedPart]:
        if not (trend := self.sign(rise)):
            return [SignedPart(self.start, self.end, self.sign(level))]
        zero = -level / rise
        if self._compared(zero, self.start) <= 0:
            return [SignedPart(self.start, self.end, trend)]
        if self._compared(zero, self.end) >= 0:
            return [SignedPart(self.start, self.end, -trend)]
        return self._crossing(zero, trend)

    def _of_monotone(self, term: Expr, trend: int) -> list[SignedPart]:
        first = self._compared(self._towards(term, self.start, 1), sp.S.Zero)
        if first != -trend or not trend:
            return [SignedPart(self.start, self.end, trend or first)]
        if self._compared(self._towards(term, self.end, -1), sp.S.Zero) != trend:
            return [SignedPart(self.start, self.end, -trend)]
        if not self.exactly:
            return [SignedPart(self.start, self.end, sign, inexact=True) for sign in (-trend, 0, trend)]
        zero = next(filter(self._contains, self._zeros(term)), None)
        return self._crossing(self._implicit(term, trend) if zero is None else zero, trend)

    def _crossing(self, zero: Expr, trend: int) -> list[SignedPart]:
        return [
            SignedPart(self.start, zero, -trend),
            SignedPart(zero, zero, 0),
            SignedPart(zero, self.end, trend),
        ]

    def _implicit(self, term: Expr, trend: int) -> Expr:
        """The zero of a monotone term, if it does not move with the parameter."""
        if symbols(term) != {_X}:
            raise UnsettledError
        bracket = []
        for end, side in ((self.start, -1), (self.end, 1)):
            at = side * _FAR if end == side * sp.oo else end - side / _FAR
            if symbols(at) or not self._contains(at) or self.sign(substitute(term, {_X: at})) != side * trend:
                raise UnsettledError
            bracket.append(at)
        return Implicit.bind(sp.Symbol("c"), lambda c: term.xreplace({_X: c}), *bracket, sp.S(trend))

    def _zeros(self, term: Expr) -> Iterator[Expr]:
        """Some, in closed form."""
        for found in preimages(term, _X) or ():
            if all(self.outer.truth(condition) for condition in found.conditions):
                yield found.value
        terms = _by_monomial(term)
        lowest = next((k for k in (0, -1, -2) if terms.keys() == {_X ** (k + j) for j in range(3)}), None)
        if lowest is not None:
            c, b, a = (terms[_X ** (lowest + j)] for j in range(3))
            if self.sign(discriminant := b**2 - 4 * a * c) > 0:
                yield from ((side * power(discriminant, sp.S.Half) - b) / (2 * a) for side in (1, -1))

    def _contains(self, point: Expr) -> bool:
        return self._compared(point, self.start) > 0 > self._compared(point, self.end)

    def _compared(self, a: Expr, b: Expr) -> int:
        """The sign of a - b. One of them may be infinite."""
        if {a, b} & {sp.oo, -sp.oo}:
            return 1 if a is sp.oo or b is -sp.oo else -1
        return self.sign(a - b)

    def _towards(self, term: Expr, end: Expr, side: int) -> Expr:
        """The limit at an end, from within."""
        if end not in (sp.oo, -sp.oo) and self.outer.truth(substitute(regular(term, _X, False), {_X: end})):
            return substitute(term, {_X: end})
        try:
            return one_sided(term, _X, end, side, Assumptions(self.outer.truth))
        except StuckError:
            raise UnsettledError from None

    def _in_other_variable(self, term: Expr) -> list[SignedPart] | None:
        """In -log x, if x occurs in no other way; or in the odds, among powers of both x and 1 - x."""
        bases = _bases(term)
        if not (in_log := term.xreplace({sp.log(_X): sp.Dummy()})).has(_X) and in_log != term:
            way = -1 if -sp.log(_X) in bases else 1
            forth, back = way * sp.log(_X), sp.exp(way * _X)
            changed = term.xreplace({sp.log(_X): way * _X})
        elif {_X, 1 - _X} <= bases:
            way, forth, back = 1, _X / (1 - _X), _X / (1 + _X)
            changed = _in_odds(substitute(term, {_X: back}))
        else:
            return None
        original = {self._towards(forth, self.start, 1): self.start}
        original[self._towards(forth, self.end, -1)] = self.end
        start, end = list(original)[::way]
        parts = []
        for part in replace(self, start=start, end=end, known={})._of_product(changed)[::way]:
            ends = [original[t] if t in original else substitute(back, {_X: t}) for t in part[:2]]
            low, high = ends[::way]
            parts.append(part._replace(start=low, end=high))
        return parts

    def _of_product(self, term: Expr) -> list[SignedPart]:
        try:
            return [SignedPart(self.start, self.end, self.sign(term), self.inexact)]
        except NeedsSignError as need:
            if _X not in symbols(need.args[0]):
                raise
            return [part for section in self._cut(need.args[0]) for part in section._of_product(term)]


def _joined(parts: list[SignedPart]) -> list[SignedPart]:
    """Without the cuts across which the sign stays the same."""
    joined: list[SignedPart] = []
    for part in parts:
        joined.append(part)
        last = joined[-3:]
        alike = len(last) == 3 and all(each.sign == part.sign and not each.inexact for each in last)
        if alike and last[1].start == last[1].end:
            joined[-3:] = [SignedPart(last[0].start, part.end, part.sign)]
    return joined


def _bases(term: Expr) -> set[Expr]:
    """Of its logarithms and fractional powers. They are positive, if the term is resolved."""
    powers = (node for node in term.atoms(sp.Pow) if not node.exp.is_Integer)
    return {node.args[0] for node in (*powers, *term.atoms(sp.log)) if symbols(node.args[0])}


def _is_positive(factor: Expr) -> bool:
    return isinstance(factor, sp.exp) or (factor.is_Pow and not factor.exp.is_Integer)


def _is_plain(monomial: Expr) -> bool:
    """Its sign depends on that of x alone."""
    return all(_is_positive(f) or f.as_base_exp()[0] in (1, _X) for f in sp.Mul.make_args(monomial))


@lru_cache(maxsize=1024)
def _factors(term: Expr, *positive: Expr) -> list[tuple[Expr, int]]:
    """Of a resolved term."""
    facts = [Less(0, base) for base in sp.ordered({*_bases(term), *positive})]
    try:
        found = factored(term, signs_from((*facts, *conjuncts(domain(term)))))
    except InapplicableError:
        raise UnsettledError from None
    return sorted(found, key=lambda pair: sp.count_ops(pair[0]))


def _in_odds(term: Expr) -> Expr:
    """With its powers split, as the odds are positive."""
    return sp.Mul(*(power(factor, sp.Integer(k)) for factor, k in _factors(term, _X)))


@lru_cache(maxsize=1024)
def _slope(term: Expr) -> Expr:
    with suppress(InapplicableError):
        return slope(term, _X)
    raise UnsettledError


@lru_cache(maxsize=1024)
def _by_monomial(term: Expr) -> dict[Expr, Expr]:
    """A sum, as the coefficient of each product that holds x."""
    terms: dict[Expr, Expr] = {}
    for part in sp.Add.make_args(term):
        c, monomial = part.as_independent(_X, as_Add=False)
        terms[monomial] = terms.get(monomial, sp.S.Zero) + c
    if len(terms) > _MOST_TERMS:
        raise UnsettledError
    return terms


def _merged(product: Expr) -> Expr:
    """With one power of each base, and one exponential."""
    exponents: dict[Expr, Expr] = {}
    for factor in sp.Mul.make_args(product):
        base, exponent = (
            factor.as_base_exp() if factor.is_Pow or factor.func is sp.exp else (factor, sp.S.One)
        )
        exponents[base] = exponents.get(base, sp.S.Zero) + exponent
    return sp.Mul(*(apply(sp.exp, k) if base is sp.E else power(base, k) for base, k in exponents.items()))


@lru_cache(maxsize=1024)
def _divisor(terms: tuple[tuple[Expr, Expr], ...]) -> Expr:
    """1 or one of the monomials, whichever leaves the simplest derivative."""

    def intricacy(divisor: Expr) -> tuple[int, int]:
        rise = _slope(sp.Add(*(c * _merged(monomial / divisor) for monomial, c in terms)))
        sums = [factor for factor, k in _factors(rise) if k > 0 and factor.is_Add and factor.has(_X)]
        return sum(len(_by_monomial(factor)) - 1 for factor in sums), sp.count_ops(divisor)

    return min((sp.S.One, *sp.ordered(monomial for monomial, _ in terms)), key=intricacy)
