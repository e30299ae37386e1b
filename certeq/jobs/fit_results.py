"""The results of fits: of one theory, of each person, and of several theories side by side."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from math import inf, isfinite, log
from statistics import fmean, median
from typing import Any, NamedTuple

from certeq.core.aliases import JsonObject, Record
from certeq.core.text import aligned
from certeq.figures.panels import Panel, PlottedSeries
from certeq.figures.sheets import Plot, Sheet
from certeq.jobs.saved_fits import Fitted
from certeq.symbolic.theories.theory import Theory
from certeq.tables.choices import Response, by_subject, constant_columns, counted, pooled
from certeq.tables.writing import beside, write_table

RULES = {
    "logit": "P(A) = 1/(1 + exp(-sensitivity * margin))",
    "probit": "P(A) = Phi(sensitivity * margin)",
    "ce": "P(A) = 1/(1 + exp(-sensitivity * (ce(A) - ce(B))))",
    "share": "P(A) is the theory's own share",
    "stated": "none: least squares on the stated equivalents",
}


class Prediction(NamedTuple):
    """For one problem, the share who chose A, and what the fit makes of it."""

    problem: str
    A: str
    B: str
    share_A: float
    n: int  # the weight that it was given
    predicted: float
    held_out: float | None  # by a fit that left this problem out


class PredictedEquivalent(NamedTuple):
    problem: str
    lottery: str
    ce: float  # the mean of those stated
    n: int
    predicted: float
    held_out: float | None


class _Report:
    """What every result of `fit` can do."""

    def rows(self) -> list[Record]:
        raise NotImplementedError

    def points(self) -> list[tuple[str, Sequence[Prediction | PredictedEquivalent]]]:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `rows` as a table."""
        write_table(path, self.rows())

    def plot(self) -> Plot:
        """Predicted against observed, a panel for each theory. The result has `draw` and `save`."""
        panels = []
        for title, predictions in self.points():
            points = [{"predicted": row.predicted, "observed": _observed(row)} for row in predictions]
            numbers = [number for point in points for number in point.values()]
            stated = any(isinstance(row, PredictedEquivalent) for row in predictions)
            what, ends = ("equivalent", (min(numbers), max(numbers))) if stated else ("share of A", (0, 1))
            equal = [{"predicted": end, "observed": end} for end in ends]
            series = [
                PlottedSeries("a problem", points, "dots"),
                PlottedSeries("a perfect fit", equal, "guide"),
            ]
            axes = ("predicted", f"predicted {what} (an estimate)"), ("observed", f"observed {what}")
            panels.append(Panel(title, *axes, series))
        return Plot("fit", {}, [Sheet(panels, (4.2 * len(panels), 4.6), len(panels))])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


@dataclass(frozen=True, repr=False)
class Fit(_Report):
    """Estimates, computed in floating point."""

    theory: Theory
    rule: str
    ranges: dict[str, tuple[float, float]]
    folds: int
    seed: int
    parameters: dict[str, float]
    standard_errors: dict[str, float | None]  # None at a bound, and where not identified
    log_likelihood: float  # of the individual choices, so with no binomial coefficients
    warnings: tuple[str, ...]
    responses: tuple[Response, ...]
    predicted: Mapping[Any, tuple[Response, float, float | None]]  # for each problem, as that row has it

    @cached_property
    def predictions(self) -> tuple[Prediction | PredictedEquivalent, ...]:
        return tuple(map(self._prediction, pooled(counted([*self.responses])[0], labels=True)))

    @property
    def n(self) -> int:
        return sum(row.n for row in self.predictions)

    @property
    def size(self) -> int:
        """The number of parameters. Least squares also estimates a variance."""
        return len(self.parameters) + (self.rule == "stated")

    @property
    def aic(self) -> float:
        return 2 * self.size - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return log(self.n) * self.size - 2 * self.log_likelihood

    @property
    def mse(self) -> float:
        """Each problem counts once, whatever its n."""
        return fmean((_observed(row) - row.predicted) ** 2 for row in self.predictions)

    @property
    def held_out_mse(self) -> float | None:
        gaps = [_observed(row) - row.held_out for row in self.predictions if row.held_out is not None]
        return fmean(gap * gap for gap in gaps) if gaps else None

    @property
    def clustered_by(self) -> str:
        return (
            "subject" if len(by_subject(each for each in self.responses if each.lotteries)) > 1 else "problem"
        )

    @property
    def fitted(self) -> Theory:
        """The theory at its estimates, rounded to six digits."""
        return Fitted.of(self.theory, self.rule, self.parameters).theory

    def points(self) -> list[tuple[str, Sequence[Prediction | PredictedEquivalent]]]:
        return [(str(self.theory), self.predictions)]

    def rows(self) -> list[Record]:
        """Each problem's prediction. Where the table has other columns, a row for each of its own."""
        if not any(each.others for each in self.responses):
            return [row._asdict() for row in self.predictions]
        given, rows = iter(counted([*self.responses])[0]), []
        for each in self.responses:
            missed = dict.fromkeys(self.predictions[0]._fields) | {"problem": each.name}
            rows.append(
                beside(self._prediction(next(given))._asdict() if each.lotteries else missed, each.others)
            )
        return rows

    def to_json(self) -> JsonObject:
        names = (
            "rule folds seed parameters standard_errors clustered_by log_likelihood aic bic mse held_out_mse"
        )
        return {
            "theory": str(self.theory),
            "estimate": True,
            "python_class": not self.theory.is_built_in(),
            "ranges": {n: [e if isfinite(e) else None for e in ends] for n, ends in self.ranges.items()},
            **{name: getattr(self, name) for name in names.split()},
            "warnings": self.warnings,
            "predictions": [row._asdict() for row in self.predictions],
        }

    def __repr__(self) -> str:
        lines = [*self.heading(), *((name, self._estimate(name)) for name in self.parameters)]
        if self.clustered_by == "subject" and self.parameters:
            lines.append(("standard errors", "clustered by subject"))
        lines += [
            ("log likelihood", f"{self.log_likelihood:.2f}"),
            ("AIC, BIC", f"{self.aic:.2f}, {self.bic:.2f}"),
            ("squared error", f"{self.mse:#.3g} on average"),
        ]
        if self.folds:
            lines.append(
                ("held out", f"{self.held_out_mse:#.3g} in {self.folds} folds, with seed {self.seed}")
            )
        return aligned(lines + [("warning", warning) for warning in self.warnings])

    def heading(self) -> list[tuple[str, str]]:
        coin = (
            ", but a coin decides with the chance tremble"
            if "tremble" in self.parameters.keys() - self.ranges
            else ""
        )
        data = "{:,} lotteries, {:,} equivalents" if self.rule == "stated" else "{:,} problems, {:,} choices"
        return [
            ("theory", str(self.theory)),
            ("choice rule", RULES[self.rule] + coin),
            ("data", data.format(len(self.predicted), self.n)),
        ]

    def _prediction(self, response: Response) -> Prediction | PredictedEquivalent:
        first, predicted, held_out = self.predicted[response.problem]
        if response.lotteries != first.lotteries:
            predicted, held_out = 1 - predicted, None if held_out is None else 1 - held_out
        kind: Any = PredictedEquivalent if self.rule == "stated" else Prediction
        lotteries = map(str, response.lotteries)
        return kind(response.name, *lotteries, float(response.observed), response.n, predicted, held_out)

    def _estimate(self, name: str) -> str:
        error, ends = self.standard_errors[name], self.ranges.get(name, (-inf, inf))
        spread = "no standard error" if error is None else f"standard error {error:.2g}"
        searched = "; range {:g}..{:g}".format(*ends).replace("inf", "oo") * any(map(isfinite, ends))
        return f"about {self.parameters[name]:.4g} ({spread}{searched})"


@dataclass(frozen=True, repr=False)
class FitsByPerson(_Report):
    """Its log likelihood, AIC and BIC are sums over the people who have a fit, and its errors are means."""

    theory: Theory
    by: str
    responses: tuple[Response, ...]
    found: Mapping[Any, Fit | str]

    @cached_property
    def groups(self) -> dict[Any, Fit | str]:
        """For each person in the table's order, a fit or why there is none."""
        unreached = "not reached: the run was interrupted"
        return {group: self.found.get(group, unreached) for group in by_subject(self.responses)}

    @cached_property
    def fits(self) -> list[Fit]:
        return [each for each in self.groups.values() if isinstance(each, Fit)]

    @property
    def medians(self) -> dict[str, float]:
        names = self.fits[0].parameters if self.fits else ()
        return {name: median(each.parameters[name] for each in self.fits) for name in names}

    @property
    def scores(self) -> dict[str, float | None]:
        held_out = [each.held_out_mse for each in self.fits if each.held_out_mse is not None]
        sums = {
            name: sum(getattr(each, name) for each in self.fits) for name in ("log_likelihood", "aic", "bic")
        }
        mse = fmean(each.mse for each in self.fits) if self.fits else None
        return sums | {"mse": mse, "held_out_mse": fmean(held_out) if held_out else None}

    def points(self) -> list[tuple[str, Sequence[Prediction | PredictedEquivalent]]]:
        return [(str(self.theory), [row for each in self.fits for row in each.predictions])]

    def rows(self) -> list[Record]:
        """A row for each person, with those of the table's other columns that are constant within people."""
        rows, constant = [], constant_columns(self.responses)
        for group, each in self.groups.items():
            row: dict[str, Any] = {"group": group}
            if isinstance(each, Fit):
                for name, value in each.parameters.items():
                    row |= {f"estimate {name}" if name in _TAKEN else name: value}
                    row |= {f"se_{name}": each.standard_errors[name]}
                row |= {
                    "log_likelihood": each.log_likelihood,
                    "n": each.n,
                    "warnings": "; ".join(each.warnings),
                }
            rows.append(beside(row | ({} if isinstance(each, Fit) else {"error": each}), constant[group]))
        return rows

    def to_json(self) -> JsonObject:
        def group(each: Fit | str) -> JsonObject:
            names = ("parameters", "standard_errors", "log_likelihood", "held_out_mse", "warnings")
            return {name: getattr(each, name, None) for name in names} | {
                "error": each if isinstance(each, str) else None
            }

        return {
            "theory": str(self.theory),
            "estimate": True,
            "rule": self.fits[0].rule if self.fits else None,
            "partial": len(self.found) < len(self.groups),
            **self.scores,
            "groups": [{"group": name, **group(each)} for name, each in self.groups.items()],
            "medians": self.medians,
        }

    def __repr__(self) -> str:
        names = [*self.medians]
        notes: dict[str, list[str]] = {}
        table = [[self.by, *names, "log likelihood"]]
        for group, each in self.groups.items():
            if isinstance(each, Fit):
                table.append([group, *(_marked(each, name) for name in names), f"{each.log_likelihood:.2f}"])
            for note in each.warnings if isinstance(each, Fit) else [f"no fit: {each}"]:
                notes.setdefault(note, []).append(group)
        table.append(["median", *(f"{value:.4g}" for value in self.medians.values()), ""])
        table.append(["in all", *[""] * len(names), f"{self.scores['log_likelihood']:.2f}"])
        heading = self.fits[0].heading()[:2] if self.fits else [("theory", str(self.theory))]
        heading.append(("estimates", "with standard errors in brackets; † marks one that has none"))
        failures = [f"{self.by} {', '.join(groups)}: {note}" for note, groups in notes.items()]
        return "\n\n".join(filter(None, [aligned(heading), aligned(table), "\n".join(failures)]))


class Fits(_Report, list[Any]):
    """A result for each theory, on the same responses and the same folds."""

    def rows(self) -> list[Record]:
        """A row for each theory's predictions or people."""
        return [{"fit": str(each.theory)} | row for each in self for row in each.rows()]

    def points(self) -> list[tuple[str, Sequence[Prediction | PredictedEquivalent]]]:
        return [
            (title if len(title) < 50 else f"{i}: {each.theory.title}", rows)
            for i, each in enumerate(self, 1)
            for title, rows in each.points()
        ]

    def to_json(self) -> list[JsonObject]:
        return [each.to_json() | self._scores(each) for each in self]

    def _scores(self, result: Fit | FitsByPerson) -> dict[str, float | None]:
        """Over the people whom every theory fits, or a theory would gain by failing on someone."""
        if isinstance(result, Fit):
            return {name: getattr(result, name) for name in _SCORES}
        shared = [who for who in result.found if all(isinstance(each.groups[who], Fit) for each in self)]
        return replace(result, found={who: result.found[who] for who in shared}).scores

    def __repr__(self) -> str:
        table = [["theory", "log likelihood", "AIC", "BIC", "squared error", "held out"]]
        details = []
        for i, each in enumerate(self, 1):
            scores = self._scores(each)
            cells = (
                "" if scores[name] is None else format(scores[name], form) for name, form in _SCORES.items()
            )
            table.append([f"{i}: {each.theory.title}", *cells])
            details += [(f"theory {i}", str(each.theory)), *_details(each)]
        heading = self[0].heading()[1:] if isinstance(self[0], Fit) else [("people", "each has a fit")]
        return "\n\n".join([aligned(heading), aligned(table), aligned(details)])


_SCORES = {"log_likelihood": ".2f", "aic": ".2f", "bic": ".2f", "mse": "#.3g", "held_out_mse": "#.3g"}
_TAKEN = {"group", "n", "log_likelihood", "warnings", "error", "fit"}


def _details(result: Fit | FitsByPerson) -> Iterator[tuple[str, str]]:
    if isinstance(result, Fit):
        yield "  estimates", ", ".join(f"{name} {_marked(result, name)}" for name in result.parameters)
        yield from (("  warning", warning) for warning in result.warnings)
    else:
        yield "  medians", ", ".join(f"{name} {value:.4g}" for name, value in result.medians.items())
        if failed := len(result.groups) - len(result.fits):
            yield "  warning", f"{failed:,} people have no fit, and are left out of every theory's row"


def _marked(fit: Fit, name: str) -> str:
    error = fit.standard_errors[name]
    return f"{fit.parameters[name]:.4g}" + ("†" if error is None else f" ({error:.2g})")


def _observed(row: Prediction | PredictedEquivalent) -> float:
    return row.share_A if isinstance(row, Prediction) else row.ce
