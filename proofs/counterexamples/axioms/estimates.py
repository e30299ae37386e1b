"""A theory's margins on batches of lotteries, in floats. These propose; they never decide."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from certeq.numeric.chains.bounds import Chains, Sides
from certeq.proofs.axioms.witness import Case, exact_sign
from certeq.proofs.counterexamples.axioms.batches import Batch, Floats
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory, pulls
from certeq.symbolic.theories.lambdified import Evaluator, lambdified
from certeq.symbolic.theories.population import TRAIT, Population
from certeq.symbolic.theories.theory import Theory

_LONGEST_MEMORY = 5  # of a chain that is iterated in batches
_SWEEPS = 80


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
    if isinstance(theory, ChainTheory):
        return partial(_by_shape if theory.memory <= _LONGEST_MEMORY else _exact_signs, theory, a)
    if not has_formula(theory):
        return partial(_by_shape if isinstance(theory, Population) else _exact_signs, theory, a)
    if not margins.has_value(theory):
        return partial(_by_shape, theory, a)
    values = _by_shape(theory, a)
    return lambda b: values - _by_shape(theory, b)


def signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    """The margins' signs, but 0 where a tiny change of the probabilities moves one by about its size."""
    noise, margin = np.random.default_rng(0), against(theory, a)(b)
    first, second = (Batch(each.x, each.p * (1 + 1e-12 * noise.normal(size=each.p.shape))) for each in (a, b))
    doubt = 3 * abs(against(theory, first)(second) - margin) if has_formula(theory) else 1e-9
    return np.sign(margin) * ~(abs(margin) < doubt)


def _exact_signs(theory: Theory, a: Batch, b: Batch) -> Floats:
    cases = (Case.of([a.exact(i), b.exact(i)], ()) for i in range(len(a.x)))
    return np.array([exact_sign(theory, *case.lotteries) for case in cases], dtype=float)


def _by_shape(theory: Theory, *batches: Batch) -> Floats:
    """The value of one batch, or the margin of two. Expectations need no ranks, and may take the filling."""
    if margins.needs_branches(theory):
        counts = np.array([(each.branches, ((each.x < 0) & (each.p > 0)).sum(axis=1)) for each in batches])
    else:
        counts = np.array([np.full((len(each.x), 2), (each.x.shape[1], 0)).T for each in batches])
    keys = np.asarray(np.ravel_multi_index(tuple(np.concatenate(counts)), (64, 64) * len(batches)))
    result = np.empty(len(keys))
    for key in np.unique(keys):
        rows = np.flatnonzero(keys == key)
        shapes = [Shape(*pair) for pair in counts[:, :, rows[0]].tolist()]
        chosen = [
            Batch(each.x[rows, :n], each.p[rows, :n]) for each, (n, _) in zip(batches, shapes, strict=True)
        ]
        result[rows] = _evaluate(theory, shapes, chosen)
    return result


def _evaluate(theory: Theory, shapes: list[Shape], batches: list[Batch]) -> Floats:
    columns = [[*each.x.T, *each.p.T] for each in batches]
    if isinstance(theory, ChainTheory):
        sides = []
        for shape, given, batch in zip(shapes, columns, batches, strict=True):
            mantissas, exponents = np.frexp([pull(*given) for pull in _pulls(theory, shape)])
            sides.append(Sides(batch.p.T, mantissas, exponents.astype(float)))
        return _long_run(Chains.of(theory.memory, *sides))
    if isinstance(theory, Population):
        from certeq.numeric.populations.majorities import estimated_lead  # SciPy's laws are slow to load

        first, second = (
            partial(_compiled(theory.member(TRAIT), shape), *given)
            for shape, given in zip(shapes, columns, strict=True)
        )
        return estimated_lead(theory.law, {}, lambda traits: first(traits) - second(traits))
    return _compiled(theory, *shapes)(*(column for given in columns for column in given))


def _long_run(chains: Chains) -> Floats:
    """The margins, by value iteration."""
    h = np.zeros_like(chains.choices[:, 0])
    for _ in range(_SWEEPS):
        low, high, gain = chains.bounds(h)
        if not (high - low > 1e-10).any():
            break
        h += gain
    return np.where(low * high <= 0, 0, (low + high) / 2)


def _symbols(shape: Shape, side: str) -> list[sp.Symbol]:
    lottery = template(shape, side)
    return [part if part.is_Symbol else sp.Dummy() for part in lottery.payoffs + lottery.probabilities]


@lru_cache(maxsize=4096)
def _compiled(theory: Theory, *shapes: Shape) -> Evaluator:
    """It takes each lottery's payoffs and probabilities, and then a member's trait."""
    formula = (margins.shape_value if len(shapes) == 1 else margins.shape_margin)(theory, *shapes)
    symbols = [symbol for shape, side in zip(shapes, "ab", strict=False) for symbol in _symbols(shape, side)]
    return lambdified(formula, [*symbols, *theory.free_symbols])


@lru_cache(maxsize=256)
def _pulls(theory: ChainTheory, shape: Shape) -> list[Evaluator]:
    lottery = template(shape, "a")

    def build() -> list[sp.Expr]:
        theory.require_domain(lottery)
        return pulls(
            theory, theory.prior_of(lottery), tuple(map(theory.utility, lottery.payoffs)), theory.memory
        )

    found = record(build)
    needs = [found.requirements, *[()] * (len(found.expr) - 1)]  # one NaN spoils the whole chain
    return [lambdified(Formula(*each), _symbols(shape, "a")) for each in zip(found.expr, needs, strict=True)]
