"""Why a polynomial comparison holds, in a form that a reader can check: multipliers, factors or squares.

z3's linear programming proposes the multipliers, and the identity is then checked in exact arithmetic.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, combinations_with_replacement, islice
from typing import Any, NamedTuple

import sympy as sp
import z3
from flint import fmpq
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Held
from certeq.core.sign_sets import ANY, NEGATIVE, POSITIVE, ZERO, SignSet, product_of, sum_of
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import comparison, power_of, signs_from

_MOST_TERMS = 40  # of a polynomial that a reader could be asked to check
_MOST_SUMMANDS = 400  # that are offered to the linear programme
_MOST_SCALES = 4
_WORK = 300_000  # in z3's own measure
_NOT_NEGATIVE = POSITIVE | ZERO


class Summand(NamedTuple):
    """A product whose signs are known from these facts, and otherwise from its form."""

    factors: tuple[Expr, ...]
    signs: SignSet
    facts: tuple[Boolean, ...] = ()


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
        return self.linear and all(k == 1 or len(self.parts) == 1 for k, each in self.parts if each.facts)

    @property
    def has_squares(self) -> bool:
        return any(factor.is_Pow and factor.base.is_Add for _, each in self.parts for factor in each.factors)

    @property
    def written(self) -> Expr:
        return sp.Add(*(sp.Mul(k, *map(_bracketed, each.factors)) for k, each in self.parts))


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


def certificate(claim: Boolean, facts: Sequence[Boolean]) -> Combination | Factors | None:
    """For the claim's right side less its left; for an absurdity, a positive sum of the facts that is 0."""
    known = [Summand((pair[0],), pair[1], (fact,)) for fact in facts if (pair := comparison(fact))]
    known = [each for each in known if each.signs != ANY - ZERO]
    term, allowed = (sp.S.Zero, POSITIVE) if claim is sp.false else comparison(claim) or (None, ANY)
    if term is None:
        return None
    terms = [term, *(each.factors[0] for each in known)]
    has_laws = any(
        each.has(sp.exp, sp.log) or any(not p.exp.is_Integer for p in each.atoms(sp.Pow)) for each in terms
    )
    for laws in (False, True)[: 1 + has_laws]:
        ring = Ring(signs_from(tuple(facts)), terms, laws)
        if len(ring.of(term).top) <= 10 * _MOST_TERMS and (found := _Search(ring, known).any(term, allowed)):
            return found
    return None


def in_factors(term: Expr, facts: Sequence[Boolean]) -> Expr:
    ring = Ring(signs_from(tuple(facts)), [term], laws=True)
    constant, factors = ring.factors(term)
    return Factors(constant, tuple(Factor(ring.term(each), k, ANY) for each, k in factors)).written


def _is_product(found: Factors) -> bool:
    return sum(abs(each.exponent) for each in found.factors) > 1


def _bracketed(term: Expr) -> Expr:
    """SymPy would multiply a number into a sum."""
    if term.is_Pow and term.base.is_Add and term.exp.is_Integer:
        return Held(term.base) ** term.exp
    return Held(term) if term.is_Add else term


class _Search:
    def __init__(self, ring: Ring, known: list[Summand]) -> None:
        self.ring, self.signs, self.known = ring, ring.signs, known

    def any(self, term: Expr, allowed: SignSet) -> Combination | Factors | None:
        if linear := self.linear(term, allowed):
            return linear
        factors = self.factored(term, allowed)
        if factors and _is_product(factors):
            return factors
        multiples = (self.multiple(term, allowed, fact) for fact in self.known)
        found = next(filter(None, multiples), None) or self.polynomial(term, allowed) or factors
        return found or self.scaled(term, allowed)

    def scaled(self, term: Expr, allowed: SignSet) -> Combination | None:
        positive = [
            each for each in self.known if each.signs == POSITIVE and len(self._quotient(each)[0]) < 4
        ]
        for scale in (*positive[:_MOST_SCALES], *islice(dict.fromkeys(self._coefficients()), _MOST_SCALES)):
            if found := self.polynomial(sp.Mul(*scale.factors, term), allowed):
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
        if self.ring.of(own).top.gcd(self.ring.of(term).top).is_constant():
            return None
        quotient = sp.Mul(term, sp.Pow(own, -1, evaluate=False), evaluate=False)
        rest = self.factored(quotient, ANY if fact.signs == ZERO else allowed)
        if rest is None or any(each.exponent < 0 and 0 in each.signs for each in rest.factors):
            return None
        first = Factor(own, 1, fact.signs, Combination(((sp.S.One, fact),), linear=True))
        return Factors(rest.constant, (first, *rest.factors)) if fact.signs <= allowed else None

    def linear(self, term: Expr, allowed: SignSet) -> Combination | None:
        return self._combined(term, allowed, [*self.known, Summand((), POSITIVE)], linear=True)

    def polynomial(self, term: Expr, allowed: SignSet) -> Combination | None:
        top, bottom, _ = self.ring.of(term)
        if not bottom.is_constant() or len(top) > _MOST_TERMS:
            return None
        summands = list(islice(dict.fromkeys(self._summands(top)), _MOST_SUMMANDS))
        return self._combined(term, allowed, summands, linear=False)

    def factored(self, term: Expr, allowed: SignSet) -> Factors | None:
        constant, polynomials = self.ring.factors(term)
        if not constant or any(len(each) > _MOST_TERMS for each, _ in polynomials):
            return None
        factors = []
        for polynomial, k in polynomials:
            plain = self.ring.term(polynomial)
            factor = Factor(plain, k, self.signs.of(plain))
            if len(power_of(factor.signs, k)) > (2 if 0 in allowed and k % 2 == 0 else 1):
                factor = self._signed(factor)
            if factor.signs - ZERO == NEGATIVE:
                factor = Factor(-factor.term, k, product_of(factor.signs, NEGATIVE), factor.because)
            constant *= 1 if factor.term == plain else (-1) ** abs(k)
            factors.append(factor)
        signs = reduce(product_of, (power_of(f.signs, f.exponent) for f in factors), self.signs.of(constant))
        return Factors(constant, tuple(factors)) if signs <= allowed else None

    def _signed(self, factor: Factor) -> Factor:
        """With the finest sign that a combination shows, for it or for its negative."""
        for allowed in (ZERO, POSITIVE, _NOT_NEGATIVE):
            if allowed == _NOT_NEGATIVE and len(factor.signs) < 3:
                break
            for method in (self.linear, self.polynomial):
                for term in (factor.term, -factor.term):
                    if found := method(term, allowed):
                        return Factor(term, factor.exponent, found.signs, found)
        return factor

    def _summands(self, target: Any) -> Iterator[Summand]:
        """Those that are not negative, and that share a monomial with the target."""
        others = [self._quotient(each)[0] for each in self.known if each.signs != ZERO]
        monomials = [self.ring.context.term(1, exponents) for exponents in target.monoms()]
        more = [self.ring.context.term(1, exponents) for each in others for exponents in each.monoms()]
        pairs = combinations_with_replacement([each for each in self.known if each.signs != ZERO], 2)
        products = [
            Summand(a.factors + b.factors, product_of(a.signs, b.signs), a.facts + b.facts) for a, b in pairs
        ]
        equations = [self._quotient(each)[0] for each in self.known if each.signs == ZERO]
        yield Summand((), POSITIVE)
        for base in (Summand((), POSITIVE), *self.known, *self._squares(target), *products):
            top, bottom = self._quotient(base)
            if not bottom.is_constant():
                if self.signs.positive(divisor := self.ring.term(bottom)) and len(base.facts) == 1:
                    yield base._replace(factors=(divisor, *base.factors))
                continue
            yield base
            wanted = monomials + more * (base.signs == ZERO)  # an equation may cancel a term of another fact
            for own in (self.ring.context.term(1, exponents) for exponents in top.monoms()):
                for quotient, rest in (divmod(monomial, own) for monomial in wanted):
                    scale = self.ring.term(quotient)
                    signs = product_of(self.signs.of(scale), base.signs)
                    if rest.is_zero() and scale != 1 and signs <= _NOT_NEGATIVE:
                        yield Summand((scale, *base.factors), signs, base.facts)
        for equation in equations:  # what is left of it may have a sign
            for exponents in equation.monoms():
                term = self.ring.term(self.ring.context.term(1, exponents))
                if (signs := self.signs.of(term)) <= _NOT_NEGATIVE:
                    yield Summand((term,), signs)
            yield from (*self._squares(equation), *self._squares(-equation))

    def _squares(self, target: Any) -> Iterator[Summand]:
        """Of binomials, and those that complete the square in each variable in turn."""
        context, roots = self.ring.context, []
        coefficients = dict(target.terms())
        for (a, p), (b, q) in combinations([pair for pair in target.terms() if pair[1] > 0], 2):
            middle = tuple((i + j) // 2 for i, j in zip(a, b, strict=True))
            if all((i + j) % 2 == 0 for i, j in zip(a, b, strict=True)) and (r := coefficients.get(middle)):
                first = context.term(1, [max(i - j, 0) // 2 for i, j in zip(a, b, strict=True)])
                second = context.term(1, [max(j - i, 0) // 2 for i, j in zip(a, b, strict=True)])
                roots += [first + k * second for k in (r / abs(r), r / (2 * p), 2 * q / r)]
        rest = target
        for i in range(len(self.ring.generators)):
            rise = rest.derivative(i)
            if rest.degrees()[i] == 2 and (bend := rise.derivative(i)).is_constant():
                roots.append(rise)
                rest -= rise * rise / (2 * bend)
        for root in roots:
            yield Summand((self.ring.term(root).as_content_primitive()[1] ** 2,), _NOT_NEGATIVE)

    def _quotient(self, summand: Summand) -> tuple[Any, Any]:
        top = bottom = self.ring.context.constant(1)
        for factor in map(self.ring.of, summand.factors):
            top, bottom = top * factor.top, bottom * factor.bottom
        return top, bottom

    def _combined(
        self, term: Expr, allowed: SignSet, summands: list[Summand], linear: bool
    ) -> Combination | None:
        if allowed == ZERO:
            summands = [each for each in summands if each.signs == ZERO]
        quotients = [self.ring.of(term)[:2], *map(self._quotient, summands)]
        common = reduce(lambda a, b: a * b / a.gcd(b), (bottom for _, bottom in quotients))
        target, *columns = (top * (common / bottom) for top, bottom in quotients)
        polynomials = dict(zip(summands, columns, strict=True))

        def solved(chosen: Sequence[Summand]) -> dict[Summand, fmpq] | None:
            return _multipliers(target, {each: polynomials[each] for each in chosen}, 0 not in allowed)

        if not (found := solved(summands)):
            return None
        found = solved(fewest(list(found), solved)) or found
        parts = tuple((sp.Rational(int(k.p), int(k.q)), each) for each, k in found.items())
        result = Combination(parts, linear)
        exact = sum(k * polynomials[each] for each, k in found.items()) == target
        signed = all(k > 0 or each.signs == ZERO for k, each in parts) and result.signs <= allowed
        return result if exact and signed else None


def _multipliers(target: Any, columns: dict[Summand, Any], strict: bool) -> dict[Summand, fmpq] | None:
    """Those that are not 0, in a sum of the columns that gives the target. Only an equation's is negative."""
    rows: dict[Any, list[str]] = {monomial: [] for monomial in target.monoms()}
    for i, column in enumerate(columns.values()):
        for monomial, c in column.terms():
            rows.setdefault(monomial, []).append(f"(* {_number(c)} k{i})")
    if not (columns and all(rows.values())):
        return None
    wanted = dict(target.terms())
    conditions = [f"(= (+ 0.0 {' '.join(row)}) {_number(wanted.get(m, fmpq()))})" for m, row in rows.items()]
    conditions += [f"(>= k{i} 0.0)" for i, each in enumerate(columns) if each.signs != ZERO]
    positive = " ".join(f"k{i}" for i, each in enumerate(columns) if each.signs == POSITIVE)
    if strict:
        conditions.append(f"(> (+ 0.0 0.0 {positive}) 0.0)")
    solver = z3.SimpleSolver()
    solver.set(rlimit=_WORK)
    declared = "".join(f"(declare-const k{i} Real)" for i in range(len(columns)))
    solver.from_string(declared + "".join(f"(assert {each})" for each in conditions))
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    values = (model.eval(z3.Real(f"k{i}"), True).as_fraction() for i in range(len(columns)))
    return {each: fmpq(k.numerator, k.denominator) for each, k in zip(columns, values, strict=True) if k}


def _number(c: fmpq) -> str:
    size = f"(/ {abs(c.p)}.0 {c.q}.0)"
    return size if c >= 0 else f"(- {size})"
