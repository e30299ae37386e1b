"""Whether a lemma about lotteries or functions is worth trying."""

from sympy.logic.boolalg import Boolean

from certeq.proofs.trusted.kernel import Goal


def seems_false(goal: Goal, claim: Boolean) -> bool:
    """In floats, at a point that meets the goal's facts."""
    from certeq.proofs.sampling import sampler  # NumPy is slow to load

    return sampler.seems_false(goal, claim)
