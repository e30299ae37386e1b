"""Values that are defined implicitly, as the one root of a margin that may rise or fall."""

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Less
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.equivalents import sure
from certeq.symbolic.terms.binders import Exists


@rule("intermediate value theorem")
def steep_root(goal: Goal, least: Expr, most: Expr) -> Step:
    """A margin whose slopes lie between two numbers of one sign takes every value once."""
    need(isinstance(goal.claim, Exists))
    (root,) = goal.claim.args
    a, b = (fresh(goal, name, [root, least, most]) for name in ("c1", "c2"))
    low, high = sure(goal, root, a), sure(goal, root, b)
    both, rise = (
        goal.given(low.allowed, high.allowed, low.finite, high.finite, Less(a, b)),
        high.margin - low.margin,
    )
    premises = [
        goal.asking(sp.And(domain(least), domain(most), Less(0, least * most))),
        goal.asking(low.allowed & domain(low.margin)),
        both.asking(AtMost(least * (b - a), rise)),
        both.asking(AtMost(rise, most * (b - a))),
    ]
    return Step(premises, "Its formula is defined everywhere, with slopes from {} to {}.", least, most)
