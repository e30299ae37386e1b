"""Rules of exact algebra: identities, factors, and the signs of a polynomial's coefficients."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.core.sign_sets import ANY, NEGATIVE, POSITIVE, ZERO, SignSet, product_of, sum_of
from certeq.core.zero import is_zero
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain, unreal
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import Signs, comparison, power_of, signs_from, stating

_MOST_TERMS = 300  # of a factor that goes back to SymPy


class Bound(NamedTuple):
    at: Expr
    strict: bool

    def below(self, term: Expr) -> Boolean:
        return (Less if self.strict else AtMost)(self.at, term)

    def above(self, term: Expr) -> Boolean:
        return (Less if self.strict else AtMost)(term, self.at)


class Range(NamedTuple):
    variable: Expr
    low: Bound | None
    high: Bound | None

    @property
    def condition(self) -> Boolean:
        low = self.low.below(self.variable) if self.low else sp.true
        return sp.And(low, self.high.above(self.variable) if self.high else sp.true)


def compared(goal: Goal) -> tuple[Expr, SignSet]:
    """The term whose sign the claim states, and the signs that it allows. A `>=` allows 0 and 1."""
    if not (result := comparison(goal.claim)):
        raise InapplicableError
    return result


@rule("identity")
def identity(goal: Goal) -> Step:
    term, allowed = compared(goal)
    signs = signs_from(goal.facts)
    need(0 in allowed)
    need(is_zero(term, holds=signs.holds) or Ring(signs, [term], laws=True).of(term).top.is_zero())
    return Step([goal.asking(domain(term))], "The two sides have the same normal form, where defined.")


@lru_cache(maxsize=1024)
def factored(term: Expr, signs: Signs) -> list[tuple[Expr, int]]:
    """Factors with whole exponents, whose product is the term where that is defined."""
    ring = Ring(signs, [term], laws=True)
    constant, factors = ring.factors(term)
    need(all(len(factor) <= _MOST_TERMS for factor, _ in factors))
    return [(constant, 1), *((ring.term(factor), k) for factor, k in factors)]


@rule("factors")
def by_factors(goal: Goal, claimed: Sequence[SignSet]) -> Step:
    """`claimed` has the signs of each factor that `factored` gives."""
    term, allowed = compared(goal)
    factors = factored(term, signs_from(goal.facts))
    pairs = list(zip(factors, claimed, strict=True))
    need(reduce(product_of, (power_of(signs, k) for (_, k), signs in pairs)) <= allowed)
    defined = goal.given(domain(term))
    premises = [goal.asking(domain(term)), *(defined.asking(stating(f, signs)) for (f, _), signs in pairs)]
    shown = sp.Mul(*(sp.Pow(f, k, evaluate=k == 1) for f, k in factors if f != 1), evaluate=False)
    return Step(premises, "The difference of the two sides is {}.", shown)


@rule("coefficient signs")
def by_coefficients(goal: Goal, ranges: Sequence[Range]) -> Step:
    """Map each range onto the positive reals, where a polynomial has the sign that its terms share."""
    term, allowed = compared(goal)
    signs = signs_from(goal.facts)
    substitution: dict[Expr, Expr] = {}
    fresh: dict[Expr, SignSet] = {}

    def gap(i: int, letter: str, bound: Bound) -> Expr:
        symbol = sp.Dummy(f"{letter}{i}")
        fresh[symbol] = POSITIVE if bound.strict else POSITIVE | ZERO
        return symbol

    for i, (variable, low, high) in enumerate(ranges, 1):
        if low and high:  # a weighted mean of the ends; a weight that cannot be 0 may as well be 1
            a = sp.S.One if high.strict else gap(i, "r", high)
            b = sp.S.One if low.strict and not high.strict else gap(i, "s", low)
            substitution[variable] = (a * low.at + b * high.at) / (a + b)
        elif low:
            substitution[variable] = low.at + gap(i, "s", low)
        elif high:
            substitution[variable] = high.at - gap(i, "s", high)
    need(not any(map(unreal, substitution.values())))
    ring = Ring(signs, [term, *substitution.values()], True, substitution)

    def sign(polynomial: Any) -> SignSet:
        each = [fresh.get(g) or signs.of(g) for g in ring.generators]
        total = ZERO
        for exponents, c in polynomial.terms():
            powers = (power_of(s, int(k)) for s, k in zip(each, exponents, strict=False) if k)
            if (total := sum_of(total, reduce(product_of, powers, POSITIVE if c > 0 else NEGATIVE))) == ANY:
                break
        return total

    constant, factors = ring.factors(term)
    need(reduce(product_of, (power_of(sign(f), k) for f, k in factors), signs.of(constant)) <= allowed)
    conditions = [domain(term), *(each.condition & domain(each.condition) for each in ranges)]
    moved = {} if all(value in fresh for value in substitution.values()) else substitution
    written = [f"{{{2 * i}}} = {{{2 * i + 1}}}" for i in range(len(moved))]
    opening = f"Write {', '.join(written)}, with no new variable negative. Then in" if moved else "In"
    says = f"{opening} each factor of the difference of the two sides, all terms have one sign."
    return Step([goal.asking(sp.And(*conditions))], says, *(part for pair in moved.items() for part in pair))


@rule("discriminant")
def by_discriminant(goal: Goal, x: Expr) -> Step:
    """a*x^2 + b*x + c is not negative if a, c and 4ac - b^2 are not."""
    term, allowed = compared(goal)
    need(allowed == POSITIVE | ZERO)
    ring = Ring(signs_from(goal.facts), [term])
    top, bottom, _ = ring.of(term)
    need(x in ring.generators and bottom.is_constant())
    i, polynomial = ring.generators.index(x), top / bottom
    need(polynomial.degrees()[i] == 2)
    rise = polynomial.derivative(i)
    a, b, c = rise.derivative(i) / 2, rise.subs({i: 0}), polynomial.subs({i: 0})
    need(len(gap := 4 * a * c - b * b) <= _MOST_TERMS)
    claims = [domain(term), *(AtMost(0, ring.term(part)) for part in (a, c, gap))]
    says = "As a quadratic in {}, it has outer coefficients that are not negative, and at most one root."
    return Step(map(goal.asking, claims), says, x)
