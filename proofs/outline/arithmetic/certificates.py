"""Why a polynomial comparison holds, in a form that a reader can check: multipliers, factors or squares.

Each identity is checked in exact arithmetic.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from itertools import islice
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Held
from certeq.core.sign_sets import ANY, NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, SignSet, product_of, sum_of
from certeq.proofs.outline.arithmetic.multipliers import Column, Polynomial, multipliers
from certeq.proofs.outline.arithmetic.summands import ONE, Summand, Summands, quotient
from certeq.proofs.trusted.kernel import InapplicableError
from certeq.proofs.trusted.rules.ring import Quotient, Ring
from certeq.proofs.trusted.rules.signs import comparison, power_of, signs_from

MOST_TERMS = 40  # of a polynomial that a reader could be asked to check
_MOST_SCALES = 4
_MOST_NEAT, _MOST_NEAT_PARTS = 60, 12  # the denominator of a multiplier, and their number


class Combination(NamedTuple):
    """A term as a sum of multiples. It is `linear` if each is of one fact's own difference, or of 1."""

    parts: tuple[tuple[sp.Rational, Summand], ...]
    linear: bool
    scale: Summand | None = None  # a positive term, by which the term was first multiplied

    @property
    def signs(self) -> SignSet:
        return reduce(sum_of, (each.signs for _, each in self.parts), ZERO)

    @property
    def is_evident(self) -> bool:
        """A reader who has the facts sees it."""
        used = [k for k, each in self.parts if each.facts]
        return self.linear and (
            len(self.parts) == 1 or all(k == 1 or (k == -1 and len(used) < 3) for k in used)
        )

    @property
    def only_substitutes(self) -> bool:
        """It is at most one fact as it stands, with values put in from equations."""
        equations = [each for _, each in self.parts if each.facts and each.signs == ZERO]
        others = [(k, each) for k, each in self.parts if each.factors and each not in equations]
        solved = all(any(map(_is_unknown, each.facts[0].args)) for each in equations)
        whole = len(others) < 2 and all(
            k == 1 and len(each.facts) == len(each.factors) == 1 for k, each in others
        )
        return solved and whole and not self.scale

    @property
    def is_neat(self) -> bool:
        return len(self.parts) <= _MOST_NEAT_PARTS and all(k.q <= _MOST_NEAT for k, _ in self.parts)

    @property
    def has_squares(self) -> bool:
        return any(factor.is_Pow and factor.base.is_Add for _, each in self.parts for factor in each.factors)

    @property
    def written(self) -> Expr:
        """The multiples of one equation, or of one product of sums, are taken together."""
        groups: dict[tuple[Expr, ...], list[Expr]] = {}
        for k, each in self.parts:
            shared = tuple(f for f in each.factors if (f.base if f.is_Pow else f).is_Add)
            shared = each.factors[-1:] if each.signs == ZERO and each.facts else shared
            rest = list(each.factors)
            for factor in shared:
                rest.remove(factor)
            groups.setdefault(shared, []).append(sp.Mul(k, *map(_bracketed, rest)))
        products = (
            sp.Mul(*map(_bracketed, (*sp.Mul.make_args(sp.factor_terms(sp.Add(*rest))), *shared)))
            for shared, rest in groups.items()
            if shared
        )
        return sp.Add(*groups.get((), ()), *products)


class Factor(NamedTuple):
    term: Expr
    exponent: int
    signs: SignSet
    because: Combination | None = None  # where the sign is not plain


class Factors(NamedTuple):
    constant: sp.Rational
    factors: tuple[Factor, ...]

    @property
    def written(self) -> Expr:
        return sp.Mul(self.constant, *(_bracketed(each.term) ** each.exponent for each in self.factors))


Certificate = Combination | Factors


def certificate(claim: Boolean, facts: Sequence[Boolean], slack: int | None = None) -> Certificate | None:
    """For the claim's right side less its left; for an absurdity, a positive sum of the facts that is 0.

    With a `slack`, it is sought among all products of the facts, up to that much above their degrees.
    """
    return _certificate(claim, tuple(facts), slack)


@lru_cache(maxsize=1024)
def _certificate(claim: Boolean, facts: tuple[Boolean, ...], slack: int | None) -> Certificate | None:
    known = [Summand((pair[0],), pair[1], (fact,)) for fact in facts if (pair := comparison(fact))]
    known = [each for each in known if each.signs != ANY - ZERO]
    term, allowed = (sp.S.Zero, POSITIVE) if claim is sp.false else comparison(claim) or (None, ANY)
    if term is None:
        return None
    for ring in rings([term, *(each.factors[0] for each in known)], facts):
        with suppress(InapplicableError):  # a polynomial may be too large for the ring
            if len(ring.of(term).top) <= 10 * MOST_TERMS:
                search = _Search(ring, known)
                found = search.any(term, allowed) if slack is None else search.widely(term, allowed, slack)
                if found:
                    return found
    return None


class RootRing(Ring):
    """In which a root's own power is its base."""

    def _convert(self, term: Expr) -> Quotient:
        if term is sp.E:  # as the laws of powers write it
            return self.of(sp.exp(1, evaluate=False))
        top, bottom, divisors = super()._convert(term)
        for i, root in enumerate(self.generators):
            if root.is_Pow and root.exp.is_Rational and top.degrees()[i] >= root.exp.q > 1 == root.exp.p:
                base, divisor, _ = self.of(root.base)
                while divisor.is_constant() and top.degrees()[i] >= root.exp.q:
                    high, low = divmod(top, self.context.gen(i) ** root.exp.q)
                    top = high * base / divisor + low
        common = top.gcd(bottom)
        return Quotient(top / common, bottom / common, divisors)


def rings(terms: Sequence[Expr], facts: Sequence[Boolean]) -> Iterator[Ring]:
    """With the terms as they are; with the laws of powers; and with x as a power of its own root."""
    signs = signs_from(tuple(facts))
    powers = [p for term in terms for p in sp.ordered(term.atoms(sp.Pow)) if not p.exp.is_Integer]
    yield Ring(signs, terms)
    if not (powers or any(term.has(sp.exp, sp.log) for term in terms)):
        return
    yield (ring := RootRing(signs, terms, laws=True))
    with suppress(InapplicableError):
        for term in terms:
            ring.of(term)
    roots = [g for g in ring.generators if g.is_Pow and g.exp.is_Rational and g.exp.p == 1]
    whole = {
        root.base: sp.Pow(root, root.exp.q, evaluate=False)
        for root in roots
        if root.base.is_Symbol and root.exp.q <= 3 and -1 not in signs.of(root.base)
    }
    if whole:
        yield Ring(signs, terms, True, whole)


def in_factors(term: Expr, facts: Sequence[Boolean]) -> Expr:
    return factors_of(Ring(signs_from(tuple(facts)), [term], laws=True), term).written


def factors_of(ring: Ring, term: Expr) -> Factors:
    """Each with its plain signs. One that the term holds as a sum keeps that form, if it is as telling."""
    constant, polynomials = ring.factors(term)
    signs, factors = ring.signs, []
    sums = [(part, ring.of(part)) for part in _sums(term)]
    for polynomial, k in polynomials:
        plain = ring.term(polynomial)
        for part, (top, bottom, _) in sums:
            alike = bottom.is_constant() and top / bottom in (polynomial, -polynomial)
            if alike and len(signs.of(part)) < len(signs.of(plain)):
                plain, constant = part, constant * (1 if top / bottom == polynomial else (-1) ** abs(k))
                break
        if signs.of(plain) - ZERO == NEGATIVE and -1 not in signs.of(-plain):
            plain, constant = -plain, constant * (-1) ** abs(k)
        factors.append(Factor(plain, k, signs.of(plain)))
    return Factors(constant, tuple(factors))


def _sums(term: Expr) -> Iterator[Expr]:
    """Those within it, as far as it is arithmetic."""
    if term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer):
        for arg in term.args:
            yield from [arg] * arg.is_Add
            yield from _sums(arg)


def _is_unknown(term: Expr) -> bool:
    return not (term.is_Add or term.is_Mul or term.is_Pow or term.is_number)


def _is_product(found: Factors) -> bool:
    return sum(abs(each.exponent) for each in found.factors) > 1


def _bracketed(term: Expr) -> Expr:
    """SymPy would multiply a number into a sum."""
    if term.is_Pow and term.exp.is_Integer:
        return _bracketed(term.base) ** term.exp
    return Held(term) if term.is_Add else term


class _Search:
    def __init__(self, ring: Ring, known: list[Summand]) -> None:
        self.ring, self.signs, self.known = ring, ring.signs, known
        self.summands = Summands(ring, known)

    def any(self, term: Expr, allowed: SignSet) -> Certificate | None:
        if linear := self.linear(term, allowed):
            return linear
        factors = self.factored(term, allowed)
        if factors and _is_product(factors):
            return factors
        multiples = (self.multiple(term, allowed, fact) for fact in self.known)
        found = next(filter(None, multiples), None) or self.polynomial(term, allowed) or factors
        return found or self.scaled(term, allowed)

    def widely(self, term: Expr, allowed: SignSet, slack: int) -> Combination | None:
        """A degree more may come from a multiplier: the sum of the positive variables (Pólya's), or one."""
        held = self.ring.term(self.ring.of(term).top)
        positive = (
            [x for x in self.ring.generators if self.signs.positive(x) and held.has(x)] if slack else []
        )
        found = [self.polynomial(term, allowed, slack)]
        for scale in dict.fromkeys([sp.Add(*positive), *positive][:_MOST_SCALES]) if positive else ():
            if not any(each and each.is_neat for each in found):
                scaled = self.polynomial(scale * term, allowed, slack - 1)
                found.append(scaled and scaled._replace(scale=Summand((scale,), POSITIVE)))
        return min(filter(None, found), key=lambda each: not each.is_neat, default=None)

    def scaled(self, term: Expr, allowed: SignSet) -> Combination | None:
        positive = [
            each for each in self.known if each.signs == POSITIVE and len(quotient(self.ring, each)[0]) < 4
        ]
        for scale in (*positive[:_MOST_SCALES], *islice(dict.fromkeys(self._coefficients()), _MOST_SCALES)):
            if term != 0 and (found := self.polynomial(sp.Mul(*scale.factors, term), allowed)):
                return found._replace(scale=scale)
        return None

    def _coefficients(self) -> Iterator[Summand]:
        """The positive ones that the facts give to values of unknown functions, as a chord does."""
        for (fact,) in (each.factors for each in self.known):
            for part in sp.Add.make_args(fact):
                factor, call = part.as_independent(AppliedUndef, as_Add=False)
                if isinstance(call, AppliedUndef) and factor.free_symbols:
                    yield from (Summand((k,), POSITIVE) for k in (factor, -factor) if self.signs.positive(k))

    def multiple(self, term: Expr, allowed: SignSet, fact: Summand) -> Factors | None:
        """The term as a fact's own difference, times factors of known signs."""
        (own,) = fact.factors
        if not fact.signs <= allowed or self.ring.of(own).top.gcd(self.ring.of(term).top).is_constant():
            return None
        ratio = sp.Mul(term, sp.Pow(own, -1, evaluate=False), evaluate=False)
        rest = self.factored(ratio, ANY if fact.signs == ZERO else allowed)
        if rest is None or any(each.exponent < 0 and 0 in each.signs for each in rest.factors):
            return None
        first = Factor(own, 1, fact.signs, Combination(((sp.S.One, fact),), linear=True))
        return Factors(rest.constant, (first, *rest.factors))

    def linear(self, term: Expr, allowed: SignSet) -> Combination | None:
        return self._combined(term, allowed, [*self.known, ONE], linear=True)

    def polynomial(self, term: Expr, allowed: SignSet, slack: int | None = None) -> Combination | None:
        top, bottom, _ = self.ring.of(term)
        if not bottom.is_constant() or len(top) > MOST_TERMS:
            return None
        summands = self.summands.near(top) if slack is None else self.summands.all(top, slack)
        return self._combined(term, allowed, summands, linear=False)

    def factored(self, term: Expr, allowed: SignSet) -> Factors | None:
        constant, polynomials = self.ring.factors(term)
        if not constant or any(len(each) > MOST_TERMS for each, _ in polynomials):
            return None
        constant, plain = factors_of(self.ring, term)
        factors = []
        for factor in plain:
            k, before = factor.exponent, factor.term
            if len(power_of(factor.signs, k)) > (2 if 0 in allowed and k % 2 == 0 else 1):
                factor = self._signed(factor)
            constant *= 1 if factor.term == before else (-1) ** abs(k)
            factors.append(factor)
        signs = reduce(product_of, (power_of(f.signs, f.exponent) for f in factors), self.signs.of(constant))
        return Factors(constant, tuple(factors)) if signs <= allowed else None

    def _signed(self, factor: Factor) -> Factor:
        """With the finest sign that a combination shows, for it or for its negative."""
        for allowed in (ZERO, POSITIVE, NONNEGATIVE):
            if allowed == NONNEGATIVE and len(factor.signs) < 3:
                break
            for method in (self.linear, self.polynomial):
                for term in (factor.term, -factor.term):
                    if found := method(term, allowed):
                        return Factor(term, factor.exponent, found.signs, found)
        return factor

    def _combined(
        self, term: Expr, allowed: SignSet, summands: list[Summand], linear: bool
    ) -> Combination | None:
        if allowed == ZERO:
            summands = [each for each in summands if each.signs == ZERO]
        quotients = [self.ring.of(term)[:2], *(quotient(self.ring, each) for each in summands)]
        common = reduce(lambda a, b: a * b / a.gcd(b), (bottom for _, bottom in quotients))
        target, *polynomials = (top * (common / bottom) for top, bottom in quotients)
        columns = [
            Column(p, each.signs, _cost(each, p)) for each, p in zip(summands, polynomials, strict=True)
        ]
        if (found := multipliers(target, columns, 0 not in allowed)) is None:
            return None
        result = Combination(
            tuple((sp.Rational(int(k.p), int(k.q)), summands[i]) for i, k in found.items()), linear
        )
        return result if result.signs <= allowed and len(found) <= MOST_TERMS else None


def _cost(summand: Summand, polynomial: Polynomial) -> float:
    """One long summand is better than many short ones, and an equation better than an inequality."""
    sums = sum(factor.is_Add for factor in summand.factors)
    weight = 0.5 if summand.signs == ZERO else 1
    return float(weight * (1 + len(summand.facts) / 100 + sums / 10) / max(len(polynomial), 1) ** 0.3)
