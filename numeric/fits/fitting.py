"""Fit a theory to responses, and predict each problem from a fit that never saw it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp

from certeq.core.errors import InputError, LimitError, UndefinedError
from certeq.core.sign import Point
from certeq.numeric.chains.bounds import Floats
from certeq.numeric.fits.likelihood import IMPOSSIBLE, SENSITIVITY, TREMBLE, Means, ResponseModel, Shares
from certeq.numeric.fits.optima import Optimum, Starts
from certeq.numeric.fits.predictions import Problems, prediction
from certeq.numeric.fits.uncertainty import RawResponses, estimates
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.antisymmetry import check_antisymmetric
from certeq.symbolic.theories.theory import Theory
from certeq.symbolic.theories.undefined import naming_the_payoff


def fit(
    theory: Theory,
    names: Sequence[str],
    problems: Problems,
    responses: Sequence[tuple[int, float, int, int]],
    ranges: Mapping[str, tuple[float, float]],
    rule: str,
    tremble: bool,
    folds: int,
    seed: int,
) -> Iterator[int | dict[str, Any]]:
    """Now and then the number of folds done, and last of all the results.

    A response is a row of a `RawResponses`. `ranges` names every parameter of the theory.
    """
    with np.errstate(all="ignore"):
        sample = RawResponses(*map(np.array, zip(*responses, strict=True)))
        data = _pooled(sample, stated=rule == "stated")
        own = {SENSITIVITY: (0.0, np.inf)} if rule not in ("share", "stated") else {}
        own |= {TREMBLE: (0.0, 1.0)} if tremble else {}
        low, high = np.reshape([*own.values(), *ranges.values()], (-1, 2)).T
        predict = prediction(theory, rule, problems, tuple(map(sp.Symbol, ranges)))
        model = ResponseModel(predict, rule, [*own, *ranges], low, high, len(own))
        starts, optima = Starts(model, data, seed), []
        yield 0
        for optima in starts.optima(np.ones(len(problems))):  # noqa: B007 (the last is used)
            yield 0
        if not optima:
            raise _obstacle(theory, names, problems, starts)
        best = _best(optima)
        with suppress(LimitError):  # an estimate may be too large an exponent for exact arithmetic
            check_antisymmetric(_at(theory, model, best.setting))

        held_out = np.full(len(problems), None)
        fold_of = np.random.default_rng(seed).permutation(len(problems)) % max(folds, 1)
        for fold in range(folds):
            for trained in starts.optima(fold_of != fold):  # noqa: B007
                yield fold
            predicted = data.mean(model(_best(trained).setting[np.newaxis])[0])
            held_out = np.where(fold_of == fold, predicted, held_out)
        yield _summary(model, data, sample, optima) | {"held_out": held_out.tolist()}


def _best(optima: list[Optimum]) -> Optimum:
    """Of those that fit equally well, the least extreme, where rounding matters least."""
    least = min(optimum.loss for optimum in optima)
    tied = (optimum for optimum in optima if optimum.loss <= least + 1e-6)
    return min(tied, key=lambda optimum: (np.log10(1 + abs(optimum.setting)).round().sum(), optimum.loss))


def _pooled(sample: RawResponses, *, stated: bool) -> Shares:
    counts = np.bincount(sample.problems, sample.counts).astype(float)
    means = np.bincount(sample.problems, sample.counts * sample.observed) / counts
    if not stated:
        return Shares(means.clip(0, 1), counts)
    squares = sample.counts * (sample.observed - means[sample.problems]) ** 2
    return Means(means, counts, np.bincount(sample.problems, squares) / counts)


def _summary(
    model: ResponseModel, data: Shares, sample: RawResponses, optima: list[Optimum]
) -> dict[str, Any]:
    best = _best(optima)
    found = estimates(model, data, sample, best, optima)
    found = {name: found[name] for name in model.names[model.own :] + model.names[: model.own]}
    warnings = [f"{name} {estimate.edge}" for name, estimate in found.items() if estimate.edge]
    if loose := [name for name, (_, error, edge) in found.items() if error is None and edge is None]:
        warnings.append(f"not identified: {', '.join(loose)}; other values fit these responses about as well")
    if not best.converged:
        warnings.append(
            "the likelihood was still rising when the search stopped; give each parameter a range"
        )
    return {
        "parameters": {name: estimate.value for name, estimate in found.items()},
        "standard_errors": {name: estimate.error for name, estimate in found.items()},
        "log_likelihood": -best.loss,
        "predicted": data.mean(model(best.setting[np.newaxis])[0]).tolist(),
        "warnings": warnings,
    }


def _obstacle(theory: Theory, names: Sequence[str], problems: Problems, starts: Starts) -> Exception:
    """Why no trial gave the responses a likelihood: the first failure of the one that failed least."""
    model, trials = starts.model, starts.trials[:32]
    found = model.predict(trials[:, model.own :])
    failures = (
        ~(starts.data.losses(found) < IMPOSSIBLE / 1e30) if model.rule == "share" else ~np.isfinite(found)
    )
    trial = failures.sum(axis=1).argmin()
    place = failures[trial].argmax()
    where = f"problem {names[place]}"
    setting = [f"{name} = {value:.3g}" for name, value in zip(model.names, trials[trial], strict=True)]
    if setting := setting[model.own :]:
        where = f"no values tried fit every problem; with {', '.join(setting)}, {where}"
    if model.rule == "share" and np.isinf(found[trial, place]):
        return InputError(
            f"{where}: the theory's share gives no chance to a choice that was made; try --tremble"
        )
    try:
        fixed, lotteries = _at(theory, model, trials[trial]), problems[place]
        with naming_the_payoff(fixed, *lotteries):
            margins.margin(fixed, lotteries[0], lotteries[-1]).check(Point())
    except InputError as error:
        return UndefinedError(f"{where}: {error}")
    missing = "no certainty equivalent was found, or " if model.rule in ("ce", "stated") else ""
    return InputError(f"{where}: {missing}the numbers are too large or too small for floating point")


def _at(theory: Theory, model: ResponseModel, setting: Floats) -> Theory:
    values = [*zip(model.names, setting, strict=True)][model.own :]
    return theory.at({sp.Symbol(name): exact(float(f"{value:.6g}")) for name, value in values})
