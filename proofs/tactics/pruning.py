"""Whether a lemma about lotteries or functions is worth trying."""

from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Relation
from certeq.proofs.trusted.kernel import Goal
from certeq.symbolic.terms.binders import Binder


def seems_false(goal: Goal, claim: Boolean) -> bool:
    """In floats, at a point that meets the goal's facts."""
    from certeq.proofs.sampling import plain_points  # NumPy is slow to load

    # A composition can be flat in floats, and its ties then let a fact hold for arguments in the wrong order.
    if not claim.has(AppliedUndef, Binder) and any(map(_compares_a_composition, goal.facts)):
        return False
    return plain_points.seems_false(goal, claim)


def _compares_a_composition(fact: Boolean) -> bool:
    """As g(u(x)) <= m does."""
    sides = fact.args if isinstance(fact, Relation) else ()
    return any(isinstance(side, AppliedUndef) and side.args[0].has(AppliedUndef) for side in sides)
