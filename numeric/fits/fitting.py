"""Fit a theory to choices, and say how far the result can be trusted."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import chdtrc, expit

from certeq.core.errors import InputError, LimitError, UndefinedError
from certeq.core.sign import Point
from certeq.numeric.chains.bounds import Floats
from certeq.numeric.fits.likelihood import Likelihood, Optimum, distinct, standard_errors
from certeq.numeric.fits.predictions import Pairs, Prediction, predicted_log_odds, predicted_margins
from certeq.numeric.floats.programs import Symbols
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.antisymmetry import check_antisymmetric
from certeq.symbolic.theories.theory import Theory

SENSITIVITY = "sensitivity"
_RIVALS = 3  # optima from which each fold starts


@dataclass(frozen=True)
class Choices:
    names: Sequence[str]
    pairs: Pairs
    shares: Sequence[float]
    counts: Sequence[int]


def fit(
    theory: Theory,
    choices: Choices,
    ranges: Mapping[str, tuple[float, float]],
    rule: str,
    folds: int,
    seed: int,
) -> Iterator[int | dict[str, Any]]:
    """Now and then the number of folds done, and last of all the results. `ranges` names every parameter."""
    with np.errstate(all="ignore"):
        low, high = np.reshape([*ranges.values()], (-1, 2)).T
        predict = _predictor(theory, choices.pairs, tuple(map(sp.Symbol, ranges)), rule)
        shares, counts = np.array([choices.shares, choices.counts])
        model = Likelihood(predict, rule == "logit", shares, counts, low, high)
        yield 0
        trials, found = model.trials(seed), []
        for optimum in model.optima(trials):
            found.append(optimum)
            yield 0
        if not found:
            raise _obstacle(theory, choices, model, trials, [*ranges])
        optima = distinct(found)[:_RIVALS]
        with suppress(LimitError):  # an estimate may be too large an exponent for exact arithmetic
            check_antisymmetric(_at(theory, [*ranges], optima[0].setting))

        held_out = np.full(len(model.shares), np.nan)
        fold_of = np.random.default_rng(seed).permutation(len(held_out)) % max(folds, 1)
        for fold in range(folds):
            trained = replace(model, counts=model.counts * (fold_of != fold))
            best = distinct([trained.descend(each.setting, each.unit) for each in optima])[0]
            held_out = np.where(
                fold_of == fold, expit(trained.log_odds(best.setting[np.newaxis])[0]), held_out
            )
            yield fold + 1
        yield _summary(model, optima[0], [*ranges]) | {
            "held_out": held_out.tolist() if folds else [None] * len(held_out)
        }


def _predictor(theory: Theory, pairs: Pairs, symbols: Symbols, rule: str) -> Prediction:
    if rule == "logit":
        return predicted_margins(theory, pairs, symbols)
    return predicted_log_odds(theory, pairs, symbols)


def _summary(model: Likelihood, best: Optimum, names: list[str]) -> dict[str, Any]:
    predicted = model.predict(best.setting[np.newaxis])[0]
    sensitivity = model.sensitivity(predicted)
    z = sensitivity * predicted
    variances = expit(z) * expit(-z)
    slopes = model.slopes(model.predict, best.setting, best.unit)
    alone = 1 / np.linalg.norm(sensitivity * slopes * np.sqrt(model.counts * variances), axis=1)
    edges = {name: edge for i, name in enumerate(names) if (edge := _edge(model, best, i, alone[i]))}
    values, sizes, widths = (
        best.setting,
        np.maximum(abs(best.setting), best.unit / 100),
        model.high - model.low,
    )
    if model.logit:
        names, slopes = [*names, SENSITIVITY], np.vstack([sensitivity * slopes, predicted])
        values, sizes = np.append(values, sensitivity), np.append(sizes, sensitivity)
        widths = np.append(widths, np.inf)
        if sensitivity == 0:
            edges[SENSITIVITY] = "is at its bound 0: the margins do no better than a coin"
        elif variances[z != 0].max() < 1e-9:
            edges[SENSITIVITY] = "has no finite best value: the margins separate the choices perfectly"
    inside = np.array([name not in edges for name in names], bool)
    errors = np.full(len(names), np.inf)
    errors[inside] = standard_errors(slopes[inside], model.counts * variances, sizes[inside])
    errors[errors > widths] = np.inf

    warnings = [f"{name} {edge}" for name, edge in edges.items()]
    if loose := [
        name for name, error in zip(names, errors, strict=True) if np.isinf(error) and name not in edges
    ]:
        warnings.append(f"not identified: {', '.join(loose)}; other values fit these choices about as well")
    if not best.converged:
        warnings.append(
            "the likelihood was still rising when the search stopped; give each parameter a range"
        )
    freedom = len(z) - np.isfinite(errors).sum()
    pearson = np.nansum(model.counts * (model.shares - expit(z)) ** 2 / variances)
    if 0 < freedom < len(z) and chdtrc(freedom, pearson) < 0.01:
        warnings.append(
            "the shares scatter more than sampling explains, so the standard errors are too small, "
            f"by a factor of about {np.sqrt(pearson / freedom):.3g}"
        )
    return {
        "parameters": dict(zip(names, values.tolist(), strict=True)),
        "standard_errors": {
            n: e if e < np.inf else None for n, e in zip(names, errors.tolist(), strict=True)
        },
        "log_likelihood": -float(model.counts @ model.surprise(z)),
        "predicted": expit(z).tolist(),
        "warnings": warnings,
    }


def _edge(model: Likelihood, best: Optimum, i: int, error: float) -> str | None:
    """The optimiser stops short of an edge, so one within 1% of a standard error counts as reached."""
    value, low, high = best.setting[i], model.low[i], model.high[i]
    reach = (
        min(error, max(abs(value), 1) / 10, (high - low) / 10) / 100 if error < np.inf else abs(value) / 1e6
    )
    if abs((bound := min(low, high, key=lambda end: abs(end - value))) - value) <= reach:
        return f"is at its bound {bound:g}; a wider range may fit better"
    nearby = best.setting + np.outer([-reach, reach], np.eye(len(best.setting))[i])
    if np.isinf(model.deviances(nearby)).any():
        return "is at the edge of the values for which the theory can be computed"
    return None


def _obstacle(
    theory: Theory, choices: Choices, model: Likelihood, trials: Floats, names: list[str]
) -> Exception:
    """Why no trial gave the choices a likelihood: the first failure of the one that failed least."""
    found = model.predict(trials[:32])
    failures = ~np.isfinite(found if model.logit else model.surprise(found))
    trial = failures.sum(axis=1).argmin()
    place = failures[trial].argmax()
    where = f"problem {choices.names[place]}"
    setting = ", ".join(f"{name} = {value:.3g}" for name, value in zip(names, trials[trial], strict=True))
    where = f"no values tried fit every problem; with {setting}, {where}" if names else where
    if not model.logit and np.isinf(found[trial, place]):
        return InputError(f"{where}: the theory's share gives no chance to a choice that was made")
    try:
        margins.margin(_at(theory, names, trials[trial]), *choices.pairs[place]).check(Point())
    except InputError as error:
        return UndefinedError(f"{where}: {error}")
    return InputError(f"{where}: the numbers are too large or too small for floating point")


def _at(theory: Theory, names: list[str], setting: Floats) -> Theory:
    return theory.at(
        {sp.Symbol(name): exact(float(f"{v:.6g}")) for name, v in zip(names, setting, strict=True)}
    )
