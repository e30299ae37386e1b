"""Two theorems under which the derivative of an expectation is the expectation of the derivative."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.draws import Draws, fresh
from certeq.proofs.trusted.rules.mean_value import regular, slope
from certeq.symbolic.terms.binders import Interchangeable


def drawn_integrand(goal: Goal, taken: Sequence[Expr]) -> tuple[Draws, sp.Symbol, Expr]:
    """The claim's integrand at draws, with a new symbol for its parameter."""
    need(isinstance(goal.claim, Interchangeable))
    t = fresh(goal, "t", taken)
    draws = Draws(goal, taken=[*taken, t])
    (body,) = draws.bodies([goal.claim.body.xreplace({goal.claim.variable: t})])
    return draws, t, body


@rule("Leibniz's rule")
def bounded_variables(goal: Goal, ranges: Sequence[tuple[Expr, Expr]]) -> Step:
    """The draws lie in closed ranges, where the integrand is continuous, and smooth in the parameter.

    Smoothness is an open condition, so by compactness it holds for parameters near the point too.
    """
    ends = [end for pair in ranges for end in pair]
    draws, t, body = drawn_integrand(goal, ends)
    (at,), values = goal.claim.outer, list(draws.made.values())
    need(len(values) == len(ranges))
    box = sp.And(*(AtMost(low, x) & AtMost(x, high) for x, (low, high) in zip(values, ranges, strict=True)))
    continuous: list[Boolean] = [regular(body, x, False, goal.functions) for x in values]
    smooth = sp.And(regular(body, t, True, goal.functions), *continuous)
    placed = goal.given(box, AtMost(at, t), AtMost(t, at))  # no fact on the draws but their ranges
    premises = [goal.asking(sp.And(*map(domain, (at, *ends)))), draws.asking(box), placed.asking(smooth)]
    return Step(
        premises, "{} The draws are bounded, and the integrand is smooth wherever they can lie.", draws
    )


@rule("monotone convergence")
def curved_integrand(goal: Goal, low: Expr, high: Expr) -> Step:
    """At each draw the integrand is convex or concave, so its difference quotients are monotone.

    Their means then converge. It takes the expectation to be finite near the point, as a claim's are.
    """
    draws, t, body = drawn_integrand(goal, [low, high])
    (at,), s = goal.claim.outer, fresh(goal, "s", [low, high, t, *draws.made.values()])
    rise = slope(body, t, goal.functions)
    bend = slope(rise, t, goal.functions)
    smooth = sp.And(*(regular(f, t, True, goal.functions) for f in (body, rise)), domain(bend))
    inside = draws.asking(smooth).given(Less(low, t), Less(t, high))
    twice = inside.given(smooth, Less(low, s), Less(s, high), smooth.xreplace({t: s}))
    premises = [
        goal.asking(sp.And(*map(domain, (low, at, high)), Less(low, at), Less(at, high))),
        inside,
        twice.asking(AtMost(0, bend * bend.xreplace({t: s}))),
    ]
    says = "{} The integrand's second derivative keeps its sign for parameters from {} to {}."
    return Step(premises, says, draws, low, high)
