"""Theories whose value is the one v with E φ(X, v) = 0 (Dekel, 1986; Chew, 1989), such as Gul's."""

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal, Less
from certeq.proofs.trusted.axioms import BETWEENNESS, INVARIANCES, ORDERS, SHIFT_INVARIANCE
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.axioms.general import is_affine, pointwise
from certeq.proofs.trusted.rules.axioms.means import order_of
from certeq.proofs.trusted.rules.axioms.moments import Moments, stated
from certeq.proofs.trusted.rules.axioms.scaling import C, K, tidy
from certeq.proofs.trusted.rules.curves import respects
from certeq.proofs.trusted.rules.domain import domain, instance
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import Equivalent
from certeq.symbolic.terms.function import x
from certeq.symbolic.theories import margins

V, W = sp.symbols("v w")


def implicit_utility(moments: Moments) -> Expr:
    """φ(x, v), if the value is such a root."""
    need(margins.has_value(moments.theory))
    lottery = moments.lotteries[0]
    root = margins.value(moments.theory, lottery).expr
    need(isinstance(root, Equivalent) and root.inner[1] is sp.true)
    margin = root.body.xreplace({root.variable: V})
    need(is_affine(margin, lottery.variable))
    return pointwise(margin)


@rule("implicit utility")
def by_implicit_utility(goal: Goal, side: int, factor: Expr, offset: Expr) -> Step:
    """Where side * φ falls in v, a lottery's value is at least v just when side * E φ(X, v) >= 0."""
    moments = Moments(stated(goal, BETWEENNESS, *ORDERS, *INVARIANCES))
    need(side in (1, -1) and factor.free_symbols | offset.free_symbols <= {*moments.parameter})
    phi, paid = side * implicit_utility(moments), goal.given(moments.support)
    premises = [paid.asking(domain(phi)), paid.given(Less(V, W)).asking(Less(phi.xreplace({V: W}), phi))]
    ending = "That is linear in the chances, so a mixture's value lies between those of its parts."
    if moments.axiom in ORDERS:
        premises += respects(goal, order_of(moments.axiom), x, phi, moments.support)
        ending = "For each v, that mean is at least as great for A as for B."
    if moments.axiom in INVARIANCES:
        moved = x + C if moments.axiom is SHIFT_INVARIANCE else K * x
        after, defined = instance(phi, {x: moved, V: factor * V + offset})
        both = paid.given(*moments.facts, moments.support.xreplace({x: moved}))
        premises.append(goal.given(*moments.facts).asking(domain(factor) & domain(offset) & Less(0, factor)))
        after, before = (tidy(each, signs_from(both.facts)) for each in (after, phi))
        premises.append(both.asking(defined & Equal(after, factor * before)))
        ending = "The move turns each value v into {1}."
    says = "The value is at least v just when the mean of {0} is at least 0. "
    return Step(premises, says + ending, phi, factor * V + offset)
