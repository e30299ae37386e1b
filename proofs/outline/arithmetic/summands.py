"""Products that are plainly not negative, from which a polynomial may be put together."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_poly
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.sign_sets import NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, SignSet, product_of
from certeq.proofs.outline.arithmetic.multipliers import Polynomial
from certeq.proofs.trusted.rules.ring import Ring

_MOST_NEAR = 400
_MOST_PRODUCTS = 2500
_MOST_ROOTS = 12  # monomials, of which each pair makes binomials


class Summand(NamedTuple):
    """A product whose signs are known from these facts, and otherwise from its form."""

    factors: tuple[Expr, ...]  # those of the facts come last
    signs: SignSet
    facts: tuple[Boolean, ...] = ()

    @property
    def own(self) -> tuple[Expr, ...]:
        """The factors that are not those of facts."""
        return self.factors[: len(self.factors) - len(self.facts)]

    def times(self, other: "Summand") -> "Summand":
        stated = self.factors[len(self.own) :] + other.factors[len(other.own) :]
        signs = product_of(self.signs, other.signs)
        return Summand(self.own + other.own + stated, signs, self.facts + other.facts)


ONE = Summand((), POSITIVE)


class Summands:
    def __init__(self, ring: Ring, known: Sequence[Summand]) -> None:
        self.ring, self.signs = ring, ring.signs
        self._plains: dict[tuple[int, ...], Summand] = {}
        self.known = [each for fact in known for each in self._cleared(fact)]
        self.equations = [each for each in self.known if each.signs == ZERO]
        self.inequalities = [each for each in self.known if each.signs != ZERO]

    def _cleared(self, fact: Summand) -> Iterator[Summand]:
        bottom = self.ring.of(fact.factors[0]).bottom
        if bottom.is_constant():
            yield fact
        elif self.signs.positive(divisor := self.ring.term(bottom)):
            yield Summand((divisor,), POSITIVE).times(fact)

    def polynomial(self, summand: Summand) -> Polynomial:
        top, bottom = quotient(self.ring, summand)
        return top // bottom

    def _monomials(self, polynomial: Polynomial) -> list[Polynomial]:
        return [self.ring.context.term(1, exponents) for exponents in polynomial.monoms()]

    def near(self, target: Polynomial) -> list[Summand]:
        """Of at most two facts, and with a monomial of the target."""
        return list(islice(dict.fromkeys(self._near(target)), _MOST_NEAR))

    def _near(self, target: Polynomial) -> Iterator[Summand]:
        monomials = self._monomials(target)
        more = [m for each in self.inequalities for m in self._monomials(self.polynomial(each))]
        products = [a.times(b) for a, b in combinations_with_replacement(self.inequalities, 2)]
        for base in (ONE, *self.known, *self._squares(target), *products):
            yield base
            wanted = monomials + more * (base.signs == ZERO)  # an equation may cancel a term of another fact
            for own in self._monomials(self.polynomial(base)):
                for ratio, rest in (divmod(monomial, own) for monomial in wanted):
                    if rest.is_zero() and not ratio.is_constant():
                        yield from (each for each in [self._plain(ratio).times(base)] if -1 not in each.signs)
        for equation in map(self.polynomial, self.equations):  # what is left of it may have a sign
            yield from (each for each in map(self._plain, self._monomials(equation)) if -1 not in each.signs)
            yield from (*self._squares(equation), *self._squares(-equation))

    def _plain(self, monomial: Polynomial) -> Summand:
        """It, or its negative if that is the one with a sign."""
        (exponents,) = monomial.monoms()
        if exponents not in self._plains:
            term = self.ring.term(monomial)
            term = -term if self.signs.of(term) - ZERO == NEGATIVE else term
            self._plains[exponents] = Summand((term,), self.signs.of(term))
        return self._plains[exponents]

    def _square(self, root: Polynomial) -> Summand:
        base = self.ring.term(root).as_content_primitive()[1]
        base = -base if base.could_extract_minus_sign() else base
        return Summand((sp.Pow(base, 2, evaluate=False),), NONNEGATIVE)

    def _squares(self, target: Polynomial) -> Iterator[Summand]:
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
        return map(self._square, roots)

    def all(self, target: Polynomial, slack: int) -> list[Summand]:
        """Every product of facts and at most one square, up to `slack` above the degrees that occur."""
        given = [target, *map(self.polynomial, self.known)]
        tops = [max(degrees) for degrees in zip(*(each.degrees() for each in given), strict=True)]
        limits = [top + slack if top > 0 else 0 for top in tops]
        limits.append(max(each.total_degree() for each in given) + slack)
        variables = [self.ring.context.gen(i) for i, top in enumerate(tops) if top > 0]
        plain = [self._plain(x) for x in variables]
        stated = {each.factors for each in self.inequalities}
        signed = [*self.inequalities, *(x for x in plain if -1 not in x.signs and x.factors not in stated)]
        unsigned = [self._square(x) for x, each in zip(variables, plain, strict=True) if -1 in each.signs]
        squares = [*self._squares(target), *self._binomials(target, plain, limits)]
        found = chain(
            (each for equation in self.equations for each in self._products(equation, plain, limits)),
            *(self._products(each, signed + unsigned, limits) for each in dict.fromkeys((ONE, *squares))),
        )
        return list(islice(found, _MOST_PRODUCTS))

    def _products(self, base: Summand, factors: Sequence[Summand], limits: list[int]) -> Iterator[Summand]:
        """Of the base and any of the factors, the shorter first. The last limit is on the total degree."""

        def degrees(summand: Summand) -> list[int]:
            polynomial = self.polynomial(summand)
            return [*map(int, polynomial.degrees()), int(polynomial.total_degree())]

        steps = [(each, step) for each in factors if (step := degrees(each))[-1] > 0]
        level = [(base, [a - b for a, b in zip(limits, degrees(base), strict=True)], 0)]
        while level := [each for each in level if min(each[1]) >= 0]:
            yield from (summand for summand, _, _ in level)
            level = [
                (summand.times(factor), left, i)
                for summand, room, first in level
                for i, (factor, step) in enumerate(steps[first:], first)
                if min(left := [a - b for a, b in zip(room, step, strict=True)]) >= 0
            ]

    def _binomials(self, target: Polynomial, plain: list[Summand], limits: list[int]) -> Iterator[Summand]:
        """Squares of two monomials without a common factor, and of the distance from a turning point."""
        halves = self._products(ONE, plain, [limit // 2 for limit in limits])
        roots = [self.polynomial(each) for each in islice(halves, _MOST_ROOTS)]
        ratios = [fmpq(1), fmpq(1, 2), fmpq(2)] if len(plain) <= 2 else [fmpq(1)]
        for a, b in combinations(roots, 2):
            if a.gcd(b).is_constant():
                ways = (-1,) if -1 not in self.signs.of(self.ring.term(a * b)) else (-1, 1)
                yield from (self._square(b + way * k * a) for way, k in product(ways, ratios))
        for i, point in turning_points(target):
            yield self._square(self.ring.context.gen(i) - point)


def quotient(ring: Ring, summand: Summand) -> tuple[Polynomial, Polynomial]:
    top = bottom = ring.context.constant(1)
    for factor in map(ring.of, summand.factors):
        top, bottom = top * factor.top, bottom * factor.bottom
    common = top.gcd(bottom) if not bottom.is_constant() else bottom
    return top / common, bottom / common


def turning_points(polynomial: Polynomial) -> Iterator[tuple[int, fmpq]]:
    """If it has one variable: that, with simple fractions near where it turns, or is 0 if it is linear."""
    places = [i for i, degree in enumerate(polynomial.degrees()) if degree > 0]
    if len(places) != 1:
        return
    coefficients = {exponents[places[0]]: c for exponents, c in polynomial.terms()}
    curve = fmpq_poly([coefficients.get(k, 0) for k in range(max(coefficients) + 1)])
    roots = (curve.derivative() if curve.degree() > 1 else curve).complex_roots()
    real = [Fraction(float(root.real)) for root, _ in roots if root.imag.is_zero()]
    for near in dict.fromkeys(x.limit_denominator(most) for most in (4, 20, 1000) for x in real):
        yield places[0], fmpq(near.numerator, near.denominator)
