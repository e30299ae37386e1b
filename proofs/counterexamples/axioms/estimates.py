"""What floats can say of a theory's preferences, in an audit. These propose; they never decide."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch
from certeq.proofs.axioms.witness import Case, exact_sign
from certeq.symbolic.lotteries.shapes import Shape
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.population import Population
from certeq.symbolic.theories.theory import Theory

_LONGEST_MEMORY = 5  # of a chain that is iterated in batches


@lru_cache(maxsize=64)
def has_formula(theory: Theory) -> bool:
    """One that floats can evaluate, unlike a chain's, a population's or an integral."""
    if isinstance(theory, ChainTheory | Population):
        return False
    return not margins.shape_margin(theory, Shape(2, 0), Shape(2, 0)).expr.has(Binder)


def affordable(theory: Theory, branches: int) -> int:
    """How many cases to draw from one grid."""
    if isinstance(theory, ChainTheory) and theory.memory <= _LONGEST_MEMORY:
        return int(np.clip(30_000 // (2 * branches) ** theory.memory, 12, 1000))
    return 4000 if has_formula(theory) else 150 if isinstance(theory, Population) else 12


def against(theory: Theory, a: Batch) -> Callable[[Batch], Floats]:
    """The margins of these lotteries over others, or NaN. Where floats cannot serve, their exact signs."""
    iterated = isinstance(theory, ChainTheory) and theory.memory <= _LONGEST_MEMORY
    if not (iterated or has_formula(theory) or isinstance(theory, Population)):
        return partial(_exact_signs, theory, a)
    if not margins.has_value(theory):
        return lambda b: floats.margins(theory, a, b, rough=True)()
    values = floats.values(theory, a)()
    return lambda b: values - floats.values(theory, b)()


def signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    """The margins' signs, but 0 where a tiny change of the probabilities moves one by about its size."""
    noise, margin = np.random.default_rng(0), against(theory, a)(b)
    first, second = (Batch(each.x, each.p * (1 + 1e-12 * noise.normal(size=each.p.shape))) for each in (a, b))
    doubt = 3 * abs(against(theory, first)(second) - margin) if has_formula(theory) else 1e-9
    return np.sign(margin) * ~(abs(margin) < doubt)


def _exact_signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    cases = (Case.of([a.exact(i), b.exact(i)], ()) for i in range(len(a.x)))
    return np.array([exact_sign(theory, *case.lotteries) for case in cases], dtype=float)
