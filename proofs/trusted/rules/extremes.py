"""worst(X) is the greatest number that X is almost surely not below, and best(X) its mirror image."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.draws import fresh
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Exists, Surely
from certeq.symbolic.terms.laws import RankMean, components


def bounds_payoffs(extreme: RankMean, bound: Expr) -> Boolean:
    """That the bound is on the extreme's side of almost every payoff."""
    parts = components(extreme.body, extreme.variable) or []
    need(extreme.extreme and len(parts) == 1 and parts[0].chance == 1)
    _, variables, payoff = parts[0]
    condition = AtMost(payoff, bound) if extreme.extreme == "best" else AtMost(bound, payoff)
    for variable in reversed(variables):
        condition = Surely(variable, condition)
    return condition


@rule("essential bound")
def name_extreme(goal: Goal, extreme: RankMean, bounds: Sequence[Expr]) -> Step:
    """It bounds the payoffs, and at least as closely as these other bounds do."""
    need(Exists(extreme) in goal.facts)
    m = fresh(goal, extreme.extreme or "m", bounds)
    closest = [AtMost(m, bound) if extreme.extreme == "best" else AtMost(bound, m) for bound in bounds]
    facts = (substitute(fact, {extreme: m}) for fact in (*goal.facts, *closest) if fact != Exists(extreme))
    rest = Goal((), substitute(goal.claim, {extreme: m}), goal.functions)
    premises = [
        goal.asking(sp.And(*(bounds_payoffs(extreme, bound) for bound in bounds))),
        rest.given(*facts, bounds_payoffs(extreme, m)),
    ]
    return Step(premises, "Write {} for {}, the closest bound on the payoffs.", m, extreme)
