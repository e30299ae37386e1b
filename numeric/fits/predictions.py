"""A theory's margins or shares for many pairs and many values of its parameters at once, in floats.

Each formula is generated once for a shape, and NumPy runs it over all the lotteries of that shape.
Parameters come as a matrix with a row for each setting, and results have a row for each setting too.
Where the theory is undefined, or floats overflow, the result is not finite.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import sympy as sp

from certeq.core.limits import Limit
from certeq.numeric.chains.bounds import Floats, as_float
from certeq.symbolic.lotteries.lottery import Finite, sure
from certeq.symbolic.lotteries.shapes import Shape, ranked, template, values
from certeq.symbolic.markov.windows import Side, reduced_share, transitions
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory, Learner, pulls
from certeq.symbolic.theories.lambdified import Evaluator, lambdified
from certeq.symbolic.theories.population import TRAIT, Population, chosen
from certeq.symbolic.theories.theory import Theory

Pairs = Sequence[tuple[Finite, Finite]]
Symbols = tuple[sp.Symbol, ...]
Prediction = Callable[[Floats], Floats]

FITTED_STATES = Limit(1_400, "in a fit, the number of a chain's states")
_ROUNDING = 1e-13  # of a margin, relative to what is at stake


def predicted_margins(theory: Theory, pairs: Pairs, symbols: Symbols) -> Prediction:
    """A margin within rounding of 0 is 0, lest a fit explain choices by the noise in a tie."""
    if isinstance(theory, Population):
        return _lead(theory, pairs, symbols)
    if isinstance(theory, ChainTheory):
        shares = predicted_shares(theory, pairs, symbols)
        return lambda settings: _cleaned(2 * shares(settings) - 1, 1)
    ends = [sorted((*a.payoffs, *b.payoffs), key=as_float) for a, b in pairs]
    both = [*pairs, *((sure(payoffs[-1]), sure(payoffs[0])) for payoffs in ends)]
    if margins.has_value(theory):
        rows, formula = [(lottery,) for pair in both for lottery in pair], margins.shape_value
    else:
        rows, formula = both, margins.shape_margin  # type: ignore[assignment]
    compute = _by_shape(theory, rows, partial(_generated, formula, theory, symbols))

    def predict(settings: Floats) -> Floats:
        terms = compute(settings).reshape(len(settings), 2, len(pairs), -1)
        stakes = np.where(np.isfinite(terms), abs(terms), 0).max(axis=(1, 3))
        return _cleaned(np.subtract.reduce(terms[:, 0], axis=-1), stakes)

    return predict


def predicted_shares(theory: Theory, pairs: Pairs, symbols: Symbols) -> Prediction:
    if isinstance(theory, Population):
        lead, lapse = _lead(theory, pairs, symbols), lambdified(Formula(theory.lapse), symbols)
        return lambda settings: chosen(lead(settings), lapse(*_columns(settings)))
    if isinstance(theory, ChainTheory):
        return _by_shape(theory, pairs, partial(long_run_share, theory, symbols))
    return _by_shape(theory, pairs, partial(_generated, margins.shape_share, theory, symbols))


def _cleaned(margin: Floats, stakes: Any) -> Floats:
    return np.where(abs(margin) <= _ROUNDING * stakes, 0, margin)


def _columns(settings: Floats) -> Floats:
    return settings.T[:, :, np.newaxis]


def _by_shape(
    theory: Theory, rows: Sequence[tuple[Finite, ...]], generate: Callable[..., Evaluator]
) -> Prediction:
    """`generate(*shapes)` takes the parameters, and then the symbols of the shapes' templates."""
    signed = not isinstance(theory, ChainTheory) and margins.needs_branches(theory)
    groups: dict[tuple[Shape, ...], dict[int, list[float]]] = {}
    distinct = {row: place for place, row in enumerate(dict.fromkeys(rows))}
    spread = np.array([distinct[row] for row in rows])
    for row, place in distinct.items():
        lotteries = [ranked(lottery) for lottery in row]
        shapes = tuple(Shape(len(each.items), each.loss_count * signed) for each in lotteries)
        numbers = [as_float(number) for each in lotteries for number in values(each, "a").values()]
        groups.setdefault(shapes, {})[place] = numbers
    parts = [(generate(*key), list(group), np.array([*group.values()]).T) for key, group in groups.items()]

    def predict(settings: Floats) -> Floats:
        found = np.empty((len(settings), len(distinct)))
        for compute, places, numbers in parts:
            found[:, places] = compute(*_columns(settings), *numbers)
        return found[:, spread]

    return predict


def _template_symbols(*shapes: Shape) -> list[sp.Symbol]:
    return [s for shape, side in zip(shapes, "ab", strict=False) for s in values(template(shape, side), side)]


@lru_cache(maxsize=1024)
def _generated(
    formula: Callable[..., Formula], theory: Theory, symbols: Symbols, *shapes: Shape
) -> Evaluator:
    return lambdified(formula(theory, *shapes), [*symbols, *_template_symbols(*shapes)])


def long_run_share(theory: Learner, symbols: Symbols, *shapes: Shape) -> Evaluator:
    """The chain is solved over arrays."""
    k, arguments = theory.memory, [*symbols, *_template_symbols(*shapes)]
    FITTED_STATES.check(sum(shape.branches for shape in shapes) ** min(k, FITTED_STATES.most))

    def side(lottery: Finite) -> Side:
        def build() -> list[sp.Expr]:
            theory.require_domain(lottery)
            return pulls(theory, theory.prior_of(lottery), tuple(map(theory.utility, lottery.payoffs)), k)

        found = record(build)  # one pull that carries the whole domain is enough to spoil the share
        formulas = [Formula(found.expr[0], found.requirements), *map(Formula, found.expr[1:])]
        return Side([*map(Formula, lottery.probabilities)], formulas).map(lambda f: lambdified(f, arguments))

    generated = [side(template(shape, name)) for shape, name in zip(shapes, "ab", strict=True)]

    def share(*numbers: Floats) -> Floats:
        first, second = (each.map(lambda compute: compute(*numbers)) for each in generated)
        found = reduced_share(transitions(k, first, second))
        if not np.isnan(found).any():
            return found
        found = np.where(np.isnan(found), 1 - reduced_share(transitions(k, second, first)), found)
        return np.where(sum(first.pulls) + sum(second.pulls) == 0, 0.5, found)

    return share


def _lead(theory: Population, pairs: Pairs, symbols: Symbols) -> Prediction:
    from certeq.numeric.populations.majorities import estimated_lead

    members = predicted_margins(theory.member(TRAIT), pairs, (*symbols, TRAIT))

    def lead(setting: Floats) -> Floats:
        def margin(traits: Floats) -> Floats:
            return members(np.column_stack([np.tile(setting, (len(traits), 1)), traits]))

        return estimated_lead(theory.law, dict(zip(symbols, setting, strict=True)), margin)

    return lambda settings: np.array([lead(setting) for setting in settings])
