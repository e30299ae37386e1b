"""Rules of exact algebra: identities, factors, and the signs of a polynomial's coefficients."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.core.zero import is_zero
from certeq.proofs.kernel import Goal, Step, need, rule
from certeq.proofs.rules.domain import domain
from certeq.proofs.rules.ring import Ring
from certeq.proofs.rules.signs import (
    ANY,
    NEGATIVE,
    POSITIVE,
    ZERO,
    Signs,
    SignSet,
    comparison,
    power_of,
    product_of,
    signs_from,
    stating,
    sum_of,
)
from certeq.symbolic.algebra import apply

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
    """The term whose sign the claim states, and the signs that it allows."""
    result = comparison(goal.claim)
    need(result)
    assert result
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
    """Map each range onto the positive reals. A polynomial in those has the sign that its coefficients share."""
    term, allowed = compared(goal)
    signs = signs_from(goal.facts)
    chart: dict[Expr, Expr] = {}
    fresh: dict[Expr, SignSet] = {}

    def gap(i: int, letter: str, bound: Bound) -> Expr:
        symbol = sp.Dummy(f"{letter}{i}")
        fresh[symbol] = POSITIVE if bound.strict else POSITIVE | ZERO
        return symbol

    for i, (variable, low, high) in enumerate(ranges, 1):
        if low and high:  # a weighted mean of the ends; a weight that cannot be 0 may as well be 1
            a = sp.S.One if high.strict else gap(i, "r", high)
            b = sp.S.One if low.strict and not high.strict else gap(i, "s", low)
            chart[variable] = (a * low.at + b * high.at) / (a + b)
        elif low:
            chart[variable] = low.at + gap(i, "s", low)
        elif high:
            chart[variable] = high.at - gap(i, "s", high)
    ring = Ring(signs, [term, *chart.values()], True, chart)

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
    written = [f"{{{2 * i}}} = {{{2 * i + 1}}}" for i in range(len(chart))]
    opening = f"Write {', '.join(written)}, with no new variable negative. Then in" if chart else "In"
    says = f"{opening} each factor of the difference of the two sides, all terms have one sign."
    return Step([goal.asking(sp.And(*conditions))], says, *(part for pair in chart.items() for part in pair))


@rule("logarithms")
def by_logarithms(goal: Goal, left: Expr, right: Expr) -> Step:
    """Where the claim's term is left - right, and both are positive."""
    term, allowed = compared(goal)
    need(term - (left - right) == 0)
    positive = sp.And(domain(left), domain(right), Less(0, left), Less(0, right))
    logs = stating(apply(sp.log, left) - apply(sp.log, right), allowed)
    return Step([goal.asking(positive), goal.given(positive).asking(logs)], "Take logarithms.")


@rule("division")
def by_division(goal: Goal, divisor: Expr, sign: SignSet) -> Step:
    """The quotient is collected in its logs and exponentials."""
    term, allowed = compared(goal)
    need(sign in (POSITIVE, NEGATIVE))
    ring = Ring(signs_from(goal.facts), [term, divisor], laws=True)
    quotient = ring.collected(sp.Mul(term, sp.Pow(divisor, -1, evaluate=False), evaluate=False))
    usable = sp.And(domain(term), domain(divisor), domain(quotient), stating(divisor, sign))
    premises = [goal.asking(usable), goal.given(usable).asking(stating(quotient, product_of(allowed, sign)))]
    return Step(premises, "Divide the difference of the two sides by {}.", divisor)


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


@rule("squares")
def by_squares(goal: Goal, left: Expr) -> Step:
    """left - right has the claimed sign if left is not negative and left^2 - right^2 has that sign."""
    term, allowed = compared(goal)
    need(allowed - ZERO == POSITIVE)
    right = left - term
    above, below = (sp.Add.make_args(side) for side in (left, right))
    squares = sp.Add(*(a * b for a in above for b in above), *(-a * b for a in below for b in below))
    usable = sp.And(domain(term), domain(left), AtMost(0, left))
    premises = [goal.asking(usable), goal.given(usable).asking(stating(squares, allowed))]
    return Step(premises, "Square both sides, the greater of which is {}.", left)
