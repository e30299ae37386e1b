"""What floats can say of a theory's preferences, in an audit. These propose; they never decide."""

from collections.abc import Callable
from functools import partial

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.closed import has_plain_formula
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.solvers import solver
from certeq.proofs.trusted.violation import Case, exact_sign
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_EXACT_CASES = 12


def affordable(theory: Theory, branches: int) -> int:
    """How many cases to draw from one grid."""
    return solver(theory).batch_size(branches) or _EXACT_CASES


def against(theory: Theory, a: Batch) -> Callable[[Batch], Floats]:
    """The margins of these lotteries over others, or NaN. Where floats cannot serve, their exact signs."""
    if not solver(theory).batch_size(1):
        return partial(_exact_signs, theory, a)
    if not margins.has_value(theory):
        return lambda b: solver(theory).float_margins(a, b, rough=True)()
    values = floats.values(theory, a)()
    return lambda b: values - floats.values(theory, b)()


def signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    """The margins' signs, but 0 where a tiny change of the probabilities moves one by about its size."""
    noise, margin = np.random.default_rng(0), against(theory, a)(b)
    first, second = (Batch(each.x, each.p * (1 + 1e-12 * noise.normal(size=each.p.shape))) for each in (a, b))
    doubt = 3 * abs(against(theory, first)(second) - margin) if has_plain_formula(theory) else 1e-9
    return np.sign(margin) * ~(abs(margin) < doubt)


def _exact_signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    cases = (Case.of([a.exact(i), b.exact(i)], ()) for i in range(len(a.x)))
    return np.array([exact_sign(theory, *case.lotteries) for case in cases], dtype=float)
