"""Doing the same to both sides of a comparison."""

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Less
from certeq.proofs.kernel import Goal, Step, need, rule
from certeq.proofs.rules.algebra import compared
from certeq.proofs.rules.domain import domain
from certeq.proofs.rules.ring import Ring
from certeq.proofs.rules.signs import NEGATIVE, POSITIVE, ZERO, SignSet, product_of, signs_from, stating
from certeq.symbolic.algebra import apply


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
