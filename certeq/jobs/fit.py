"""Fit a theory's free parameters to a table of choices, by maximum likelihood."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from math import inf, isfinite
from statistics import fmean
from typing import Any, NamedTuple

import sympy as sp

from certeq.core import limits, worker
from certeq.core.errors import InputError
from certeq.core.sign import Point
from certeq.jobs import inputs
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory
from certeq.tables.choices import Problem, read_choices
from certeq.tables.writing import write_table

PARAMETERS = limits.Limit(20, "the number of free parameters")
_RULES = {"logit": "P(A) = 1/(1 + exp(-sensitivity * margin))", "share": "P(A) is the theory's own share"}
_RANGE = re.compile(r"\s*(?P<name>\w+)\s*(=(?P<range>.*))?", re.DOTALL)


class Prediction(NamedTuple):
    """For one problem, the share who chose A, and what the fit makes of it."""

    problem: str
    A: str
    B: str
    share_A: float
    n: int  # the weight that it was given
    predicted: float
    held_out: float | None  # by a fit that left this problem out


@dataclass(frozen=True, repr=False)
class Fit:
    """Estimates, computed in floating point."""

    theory: Theory
    rule: str
    ranges: dict[str, tuple[float, float]]
    folds: int
    seed: int
    parameters: dict[str, float]
    standard_errors: dict[str, float | None]  # None at a bound, and where not identified
    log_likelihood: float  # of the individual choices, so with no binomial coefficients
    predictions: tuple[Prediction, ...]
    warnings: tuple[str, ...]

    @property
    def mse(self) -> float:
        """Each problem counts once, whatever its n."""
        return fmean((row.share_A - row.predicted) ** 2 for row in self.predictions)

    @property
    def held_out_mse(self) -> float | None:
        errors = [(row.share_A - row.held_out) ** 2 for row in self.predictions if row.held_out is not None]
        return fmean(errors) if errors else None

    @property
    def fitted(self) -> Theory:
        """The theory at its estimates, rounded to six digits."""
        return self.theory.at({sp.Symbol(n): exact(float(f"{self.parameters[n]:.6g}")) for n in self.ranges})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the predictions as a table."""
        write_table(path, [row._asdict() for row in self.predictions])

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "theory": str(self.theory),
            "ranges": {n: [e if isfinite(e) else None for e in ends] for n, ends in self.ranges.items()},
            "estimate": True,
            "mse": self.mse,
            "held_out_mse": self.held_out_mse,
            "predictions": [row._asdict() for row in self.predictions],
        }

    def __repr__(self) -> str:
        choices = sum(row.n for row in self.predictions)
        lines = [
            ("theory", str(self.theory)),
            ("choice rule", _RULES[self.rule]),
            ("data", f"{len(self.predictions):,} problems, {choices:,} choices"),
            *((name, self._estimate(name)) for name in self.parameters),
            ("log likelihood", f"{self.log_likelihood:.2f}"),
            ("squared error", f"{self.mse:#.3g} on average"),
        ]
        if self.folds:
            lines.append(
                ("held out", f"{self.held_out_mse:#.3g} in {self.folds} folds, with seed {self.seed}")
            )
        lines += [("warning", warning) for warning in self.warnings]
        width = max(len(label) for label, _ in lines)
        return "\n".join(f"{label:{width}}  {text}" for label, text in lines)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def _estimate(self, name: str) -> str:
        error, ends = self.standard_errors[name], self.ranges.get(name, (-inf, inf))
        spread = "no standard error" if error is None else f"standard error {error:.2g}"
        searched = "; range {:g}..{:g}".format(*ends).replace("inf", "oo") * any(map(isfinite, ends))
        return f"about {self.parameters[name]:.4g} ({spread}{searched})"


def fit(
    theory: Any,
    table: Any,
    free: Mapping[Any, Any] | Iterable[str] | str | None = None,
    *,
    rule: str = "logit",
    folds: int = 10,
    seed: int = 0,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fit:
    """Every symbol of the theory is fitted. `free` gives ranges, as {"a": (0.1, 2)} or "a=0.1..2".

    `table` is a file or a DataFrame. `timeout` bounds each search for an optimum, not the whole fit.
    """
    worker.warm_up()
    model, ranges = _freed(inputs.theory(theory, timeout), _ranges(free or ()))
    if rule not in _RULES:
        raise InputError(f"the rule must be {' or '.join(_RULES)}, not {rule!r}")
    if rule == "share" and not margins.has_share(model):
        raise InputError(f"{model.title} gives no share of its own, so it needs the logit rule")
    if rule == "logit" and "sensitivity" in ranges:
        raise InputError("the logit rule has a parameter called sensitivity; give the theory's another name")
    folds, seed = inputs.whole(folds, 0, "the number of folds"), inputs.whole(seed, 0, "the seed")
    if folds == 1:
        raise InputError("cross-validation needs 2 folds or more; 0 skips it")
    problems = _problems(table)
    folds = min(folds, len(problems)) * (len(problems) > 1)
    counts, notes = _counts(problems)
    for report in worker.stream(_fit, model, problems, counts, ranges, rule, folds, seed, seconds=timeout):
        if isinstance(report, int):
            progress(report, folds)
    rows = zip(problems, counts, report.pop("predicted"), report.pop("held_out"), strict=True)
    predictions = tuple(Prediction(p.name, str(p.a), str(p.b), float(p.share), *rest) for p, *rest in rows)
    warnings = (*notes, *report.pop("warnings"))
    return Fit(model, rule, ranges, folds, seed, predictions=predictions, warnings=warnings, **report)


def _fit(theory: Theory, problems: list[Problem], counts: list[int], *options: Any) -> Iterator[Any]:
    from certeq.numeric.fits import fitting  # SciPy loads in the worker alone

    names, pairs, shares = zip(*((p.name, (p.a, p.b), float(p.share)) for p in problems), strict=True)
    return fitting.fit(theory, fitting.Choices(names, pairs, shares, counts), *options)


def _problems(table: Any) -> list[Problem]:
    if not (problems := read_choices(table)):
        raise InputError("the table holds no choices")
    for problem in problems:
        if not all(isinstance(each, Finite) and not each.free_symbols for each in (problem.a, problem.b)):
            raise InputError(f"problem {problem.name}: a fit needs finite lotteries with no symbols")
    return problems


def _counts(problems: list[Problem]) -> tuple[list[int], list[str]]:
    """A missing n is the smallest one given, which claims the least."""
    least, notes = min((p.n for p in problems if p.n), default=1), []
    if missing := sum(p.n is None for p in problems):
        notes.append(f"n is missing for {missing:,} of the problems, and is taken as {least:,}")
    if rescaled := sum(any(getattr(each, "rescaled", 0) for each in (p.a, p.b)) for p in problems):
        notes.append(f"probabilities were rescaled to sum to 1 in {rescaled:,} of the problems")
    return [p.n or least for p in problems], notes


def _ranges(free: Mapping[Any, Any] | Iterable[str] | str) -> dict[str, tuple[float, float]]:
    if isinstance(free, Mapping):
        return {str(name): _ends(name, ends) for name, ends in free.items()}
    ranges = {}
    for text in free if isinstance(free, Iterable) and not isinstance(free, str) else [free]:
        if not (match := _RANGE.fullmatch(str(text))):
            raise InputError(f"write a free parameter as a=0.1..2, not {text!r}")
        if match["name"] in ranges:
            raise InputError(f"{match['name']} is given two ranges")
        ranges[match["name"]] = _ends(match["name"], match["range"])
    return ranges


def _ends(name: Any, given: Any) -> tuple[float, float]:
    if given is None:
        return -inf, inf
    ends = inputs.interval(given, f"{name}=0.1..2")
    low, high = (float(end if end.is_infinite else Point().ball(end, 128)) for end in ends)
    if not low < high:
        raise InputError(f"the ends of the range of {name} are the same in floating point")
    return low, high


def _freed(theory: Theory, ranges: Mapping[str, Any]) -> tuple[Theory, dict[str, tuple[float, float]]]:
    """A numeric parameter that is named, as in `--free gamma`, becomes a symbol."""
    for name in ranges:
        if sp.Symbol(name) in theory.free_symbols:
            continue
        if theory.kinds().get(name) is not sp.Expr or isinstance(getattr(theory, name), Lottery):
            raise InputError(f"{theory} has no free parameter {name}; write it in, as in eu(u=x^{name})")
        theory = theory.create(**theory.parameters | {name: sp.Symbol(name)})
    names = sorted(symbol.name for symbol in theory.free_symbols)
    PARAMETERS.check(len(names))
    return theory, {name: ranges.get(name, (-inf, inf)) for name in names}
