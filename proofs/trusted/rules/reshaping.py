"""Doing the same to both sides of a comparison, or changing its variables."""

from collections.abc import Mapping
from math import gcd, lcm

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Equal, Less
from certeq.core.sign_sets import NEGATIVE, POSITIVE, ZERO, SignSet, product_of
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.algebra import compared
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import signs_from, stating
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder

_MOST_FACTORS = 24  # of the products that logarithms are gathered into


@rule("logarithms")
def by_logarithms(goal: Goal, left: Expr, right: Expr) -> Step:
    """Where the claim's term is left - right, and both are positive."""
    term, allowed = compared(goal)
    need(term - (left - right) == 0)
    positive = sp.And(domain(left), domain(right), Less(0, left), Less(0, right))
    logs = stating(apply(sp.log, left) - apply(sp.log, right), allowed)
    return Step([goal.asking(positive), goal.given(positive).asking(logs)], "Take logarithms.")


@rule("exponentials")
def by_exponentials(goal: Goal) -> Step:
    """A sum of rational multiples of logarithms has the sign of the product above, less the product below."""
    term, allowed = compared(goal)
    parts = [part.as_coeff_Mul(rational=True) for part in sp.Add.make_args(term)]
    need(all(isinstance(log, sp.log) for _, log in parts))
    scale = lcm(*(k.q for k, _ in parts)) / sp.Integer(gcd(*(k.p for k, _ in parts)))
    need(sum(abs(k) for k, _ in parts) * scale <= _MOST_FACTORS)
    above, below = (
        sp.Mul(*(power(log.args[0], side * k * scale) for k, log in parts if side * k > 0))
        for side in (1, -1)
    )
    premises = [goal.asking(domain(term)), goal.given(domain(term)).asking(stating(above - below, allowed))]
    return Step(premises, "Gather the logarithms of each side into one, and compare their arguments.")


@rule("division")
def by_division(goal: Goal, divisor: Expr, sign: SignSet) -> Step:
    term, allowed = compared(goal)
    need(sign in (POSITIVE, NEGATIVE))
    ring = Ring(signs_from(goal.facts), [term, divisor], laws=True)
    quotient = ring.collected(sp.Mul(term, sp.Pow(divisor, -1, evaluate=False), evaluate=False))
    usable = sp.And(domain(term), domain(divisor), domain(quotient), stating(divisor, sign))
    premises = [goal.asking(usable), goal.given(usable).asking(stating(quotient, product_of(allowed, sign)))]
    return Step(premises, "Divide the difference of the two sides by {}.", divisor)


@rule("squares")
def by_squares(goal: Goal, left: Expr) -> Step:
    """If left is not negative, it exceeds any negative number, and any other whose square is smaller."""
    term, allowed = compared(goal)
    need(allowed - ZERO == POSITIVE)
    right = left - term
    above, below = map(sp.Add.make_args, (left, right))
    squares = sp.Add(*(a * b for a in above for b in above), *(-a * b for a in below for b in below))
    usable = sp.And(domain(term), domain(left), AtMost(0, left))
    premises = [goal.asking(usable), goal.given(usable, AtMost(0, right)).asking(stating(squares, allowed))]
    return Step(premises, "Square both sides, of which {} is to be the greater.", left)


@rule("roots")
def by_roots(goal: Goal, roots: Mapping[Expr, tuple[Expr, int]]) -> Step:
    """A positive x is s^n for a positive s. `roots` gives each x its new symbol s, and n."""
    fresh = [s for s, _ in roots.values()]
    need(
        all(type(s) in (sp.Symbol, sp.Dummy) for s in (*roots, *fresh))
        and all(n > 0 for _, n in roots.values())
    )
    need(len({*roots, *fresh}) == 2 * len(roots) and not goal.has(*fresh) and not goal.has(Binder))
    values = {x: s**n for x, (s, n) in roots.items()}
    plain = {
        root: sp.Mul(*(roots[x][0] ** (roots[x][1] * root.exp) for x in sp.Mul.make_args(root.base)))
        for root in goal.claim.atoms(sp.Pow)
        if root.exp.is_Rational and set(sp.Mul.make_args(root.base)) <= roots.keys()
    }
    facts = [fact for fact in goal.facts if signs_from(goal.facts).defined(fact)]
    usable = sp.And(*(Less(0, x) for x in roots), domain(goal.claim))
    rest = goal.keeping(lambda _: False).given(*(Less(0, s) for s in fresh))
    rest = rest.given(*(substitute(fact, values) for fact in facts)).asking(
        substitute(goal.claim, values | plain)
    )
    return Step([goal.asking(usable), rest], "Write {}.", [Equal(*pair) for pair in values.items()])
