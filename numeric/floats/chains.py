"""The long-run share of a learner, for all the pairs of two shapes at once."""

from functools import lru_cache, partial

import numpy as np
import sympy as sp

from certeq.core.limits import SizeLimit
from certeq.numeric.chains.bounds import Chains, Floats, Sides
from certeq.numeric.floats.batches import Batch
from certeq.numeric.floats.margins import by_shape, shape_groups
from certeq.numeric.floats.programs import Symbols
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.markov.windows import Side, reduced_share, transitions
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.theories.chain import Learner, pulls
from certeq.symbolic.theories.lambdified import Evaluator, lambdified

FITTED_STATES = SizeLimit(1_400, "in a fit, the number of a chain's states")
_SWEEPS = 80


def shares(theory: Learner, a: Batch, b: Batch, symbols: Symbols, rough: bool) -> Evaluator:
    """`rough`: the chain is iterated rather than solved."""
    return by_shape(partial(_long_run_share, theory, rough), symbols, shape_groups(theory, a, b))


@lru_cache(maxsize=1024)
def _long_run_share(theory: Learner, rough: bool, shapes: tuple[Shape, ...], symbols: Symbols) -> Evaluator:
    k = theory.memory
    if not rough:
        FITTED_STATES.check(sum(shape.branches for shape in shapes) ** min(k, FITTED_STATES.most))
    sides = [_side(theory, template(shape, name), symbols) for shape, name in zip(shapes, "ab", strict=True)]

    def share(*numbers: Floats) -> Floats:
        first, second = (side.map(lambda compute: compute(*numbers)) for side in sides)
        return _iterated(k, first, second) if rough else _solved(k, first, second)

    return share


def _side(theory: Learner, lottery: Finite, symbols: Symbols) -> Side:
    def build() -> list[sp.Expr]:
        theory.require_domain(lottery)
        utilities = tuple(map(theory.utility, lottery.payoffs))
        return pulls(theory, theory.prior_of(lottery), utilities, theory.memory)

    found = record(build)  # one pull that carries the whole domain is enough to spoil the share
    formulas = [Formula(found.expr[0], found.requirements), *map(Formula, found.expr[1:])]
    return Side([*map(Formula, lottery.probabilities)], formulas).map(lambda f: lambdified(f, symbols))


def _solved(k: int, first: Side, second: Side) -> Floats:
    found = reduced_share(transitions(k, first, second))
    if not np.isnan(found).any():
        return found
    found = np.where(np.isnan(found), 1 - reduced_share(transitions(k, second, first)), found)
    return np.where(sum(first.pulls) + sum(second.pulls) == 0, 0.5, found)


def _iterated(k: int, *pair: Side) -> Floats:
    """By value iteration. The share is 1/2 where that leaves the preference open."""
    sides = []
    for side in pair:
        mantissas, exponents = np.frexp(side.pulls)
        sides.append(Sides(np.array(side.probabilities), mantissas, exponents.astype(float)))
    chains = Chains.of(k, *sides)
    h = np.zeros_like(chains.choices[:, 0])
    for _ in range(_SWEEPS):
        low, high, gain = chains.bounds(h)
        if not (high - low > 1e-10).any():
            break
        h += gain
    return np.where(low * high <= 0, 0.5, (2 + low + high) / 4)
