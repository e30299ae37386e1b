"""What a theory predicts for each problem. A matrix of settings gives a row of predictions for each."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.floats.equivalents import equivalents
from certeq.numeric.floats.programs import Symbols
from certeq.numeric.solvers import solver
from certeq.symbolic.lotteries.acts import require_same_states
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.lambdified import Evaluator
from certeq.symbolic.theories.theory import Theory

Problems = tuple[tuple[Finite, ...], ...]  # A and B, or the one lottery whose equivalent was stated
Prediction = Callable[[Floats], Floats]
_ROUNDING = 1e-13  # of a margin, relative to what is at stake


@lru_cache(maxsize=4)  # people often face the same problems
def prediction(theory: Theory, rule: str, problems: Problems, symbols: Symbols) -> Prediction:
    """What the rule takes: margins, log odds, equivalents or their differences."""
    for problem in problems:
        require_same_states(problem[0], problem[-1])
    return {"share": _log_odds, "stated": _equivalents, "ce": _gaps}.get(rule, _margins)(
        theory, problems, symbols
    )


def _equivalents(theory: Theory, problems: Problems, symbols: Symbols) -> Prediction:
    batch = Batch.rounded([each for problem in problems for each in problem])
    return _on_settings(equivalents(theory, solver(theory).float_margins, batch, symbols))


def _gaps(theory: Theory, pairs: Problems, symbols: Symbols) -> Prediction:
    amounts = _equivalents(theory, pairs, symbols)

    def predict(settings: Floats) -> Floats:
        found = amounts(settings)
        gaps = found[:, ::2] - found[:, 1::2]
        return np.where(abs(gaps) <= _ROUNDING * abs(found[:, ::2]), 0, gaps)

    return predict


def _margins(theory: Theory, pairs: Problems, symbols: Symbols) -> Prediction:
    """A margin within rounding of 0 is 0, lest a fit explain choices by the noise in a tie."""
    both = Batch.rounded([lottery for pair in pairs for lottery in pair])
    payoffs, rows = both.x.reshape(len(pairs), -1), np.arange(2 * len(pairs))
    ends = Batch.sure(np.column_stack([payoffs.max(axis=1), payoffs.min(axis=1)]).ravel())
    if margins.has_value(theory):
        compute = _on_settings(floats.values(theory, Batch.joined(both, ends), symbols))
    else:
        a, b = (Batch.joined(both.rows(rows[side::2]), ends.rows(rows[side::2])) for side in (0, 1))
        independent = solver(theory).float_margins(a, b, symbols)
        compute = _on_settings(floats.minding_states(independent, theory, pairs, symbols, share=False))

    def predict(settings: Floats) -> Floats:
        terms = compute(settings).reshape(len(settings), 2, len(pairs), -1)
        own, *others = np.moveaxis(terms, -1, 0)
        found = own[:, 0] - sum(other[:, 0] for other in others)
        for term in (own, *others):
            stakes = abs(term[:, 1])
            found[(abs(found) <= _ROUNDING * stakes) & (stakes < np.inf)] = 0
        return found

    return predict


def _log_odds(theory: Theory, pairs: Problems, symbols: Symbols) -> Prediction:
    """By the theory's own shares. That of B is computed too, since 1 - share would lose a small one."""
    firsts, seconds = zip(*pairs, strict=True)
    a, b = Batch.rounded(firsts + seconds), Batch.rounded(seconds + firsts)
    independent, both_ways = solver(theory).float_shares(a, b, symbols), [*pairs, *(p[::-1] for p in pairs)]
    shares = _on_settings(floats.minding_states(independent, theory, both_ways, symbols, share=True))
    return lambda settings: np.subtract(*np.split(np.log(shares(settings)), 2, axis=1))


def _on_settings(evaluate: Evaluator) -> Prediction:
    def predict(settings: Floats) -> Floats:
        found = evaluate(*settings.T[:, :, np.newaxis])
        return np.broadcast_to(found, (len(settings), found.shape[-1]))

    return predict
