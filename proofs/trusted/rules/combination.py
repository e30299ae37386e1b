"""Inequalities may be added."""

from collections.abc import Sequence
from fractions import Fraction

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import unreal


@rule("linear combination")
def add_up(goal: Goal, parts: Sequence[tuple[Boolean, Fraction]]) -> Step:
    """The gap between the claim's sides is the sum of these inequalities' gaps, with positive weights."""
    claim, inequalities = goal.claim, [part for part, _ in parts]
    need(all(isinstance(each, Less | AtMost) and not unreal(each) for each in (claim, *inequalities)))
    need(all(weight > 0 for _, weight in parts))
    need(isinstance(claim, AtMost) or any(isinstance(part, Less) for part in inequalities))
    total = sp.Add(*(sp.Rational(weight) * (part.rhs - part.lhs) for part, weight in parts))
    need(total == claim.rhs - claim.lhs)
    return Step(map(goal.asking, inequalities), "Add up multiples of {} inequalities.", len(parts))
