"""Fit theories to a table of choices or of stated equivalents, for everyone at once or person by person."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import sympy as sp

from certeq.core import limits, worker
from certeq.core.aliases import TheoryLike
from certeq.core.errors import CerteqError, InputError, Interrupted, crash
from certeq.core.sign import Point
from certeq.jobs import inputs
from certeq.jobs.fit_results import RULES, Fit, Fits, FitsByPerson
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory
from certeq.tables.choices import Response, by_subject, counted, read_responses

PARAMETERS = limits.SizeLimit(20, "the number of free parameters")
_RANGE = re.compile(r"\s*(?P<name>\w+)\s*(=(?P<range>.*))?", re.DOTALL)
_MOST_WORKERS = 16
Ranges = dict[str, tuple[float, float]]


def fit(
    theory: TheoryLike,
    table: Any,
    free: Mapping[Any, Any] | Iterable[str] | str | None = None,
    *,
    rule: str = "logit",
    tremble: bool = False,
    by: str | None = None,
    folds: int | None = None,
    seed: int = 0,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Any:
    """Every symbol of the theory is fitted. `free` gives ranges, as {"a": (0.1, 2)} or "a=0.1..2".

    `table` is a file or a DataFrame, or either within `certeq.table`. The result is a `Fit`. `by` names the
    column that tells people apart, and gives a fit for each. A list of theories gives a list of results.
    `folds` is 10, or 0 with `by`. `timeout` bounds each search for an optimum, not the whole fit.
    """
    worker.warm_up()
    several = isinstance(theory, list | tuple)
    theories = _freed([inputs.theory(each, timeout) for each in (theory if several else [theory])], free)
    folds = inputs.whole((0 if by else 10) if folds is None else folds, 0, "the number of folds")
    if folds == 1:
        raise InputError("cross-validation needs 2 folds or more; 0 skips it")
    responses = read_responses(table, by)
    rule = _rule(rule, tremble, theories, stated=any(len(each.lotteries) == 1 for each in responses))
    groups: dict[str | None, list[Response]] = by_subject(responses) if by else {None: responses}
    places = {problem: i for i, problem in enumerate(dict.fromkeys(each.problem for each in responses))}
    found: list[dict[Any, Fit | str]] = [{} for _ in theories]
    folds_done: dict[Any, int] = {}

    def results(found: list[dict[Any, Fit | str]]) -> Any:
        if by:
            fitted = zip(theories, found, strict=True)
            each = [FitsByPerson(theory, by, tuple(responses), fits) for (theory, _), fits in fitted]
        else:
            each = [fits[None] for fits in found if fits]  # type: ignore[misc]
        return Fits(each) if several else next(iter(each), None)

    def run(which: int, group: str | None) -> None:
        def report(done: int) -> None:
            folds_done[which, group] = done
            progress(sum([*folds_done.values()]), len(theories) * len(groups) * (folds + 1))

        try:
            found[which][group] = job.fit(*theories[which], groups[group], report)
        except (CancelledError, KeyboardInterrupt):
            raise
        except Exception as error:
            if by:  # one person's failure must not cost the others
                found[which][group] = str(error) if isinstance(error, CerteqError) else crash(error)
            elif several and isinstance(error, CerteqError):
                raise type(error)(f"{theories[which][0]}: {error}") from None
            else:
                raise
        report(folds + 1)

    with worker.WorkerPool(_MOST_WORKERS) as workers:
        stream = partial(workers.stream, seconds=timeout)
        job = _Fitting(rule, tremble, folds, inputs.whole(seed, 0, "the seed"), places, stream)
        try:
            for task in [workers.submit(run, i, group) for i in range(len(theories)) for group in groups]:
                workers.result(task)
        except KeyboardInterrupt:
            so_far = [dict(fits) for fits in found]  # those under way will fail as their workers stop
            raise Interrupted(results(so_far) if any(so_far) else None) from None
    return results(found)


@dataclass(frozen=True)
class _Fitting:
    rule: str
    tremble: bool
    folds: int
    seed: int
    places: Mapping[Any, int]  # of the problems in the whole table
    stream: Callable[..., Iterator[Any]]

    def fit(self, theory: Theory, ranges: Ranges, rows: list[Response], report: Callable[[int], None]) -> Fit:
        responses, notes = counted(rows)
        if not responses:
            raise InputError("every response is missing")
        firsts = {each.problem: each for each in reversed(responses)}
        problems = [firsts[problem] for problem in sorted(firsts, key=self.places.__getitem__)]
        places = {each.problem: i for i, each in enumerate(problems)}
        people = {subject: i for i, subject in enumerate(by_subject(responses))}
        sample = []
        for each in responses:
            place = places[each.problem]
            cluster = people[each.subject] if len(people) > 1 else place
            sample.append((place, float(each.facing(problems[place])), each.n, cluster))
        folds = min(self.folds, len(problems)) if len(problems) > 1 else 0
        data = [each.name for each in problems], tuple(each.lotteries for each in problems), sample
        for found in self.stream(_fit, theory, *data, ranges, self.rule, self.tremble, folds, self.seed):
            if isinstance(found, int):
                report(found)
        predicted = zip(problems, found.pop("predicted"), found.pop("held_out"), strict=True)
        found["predicted"] = {each[0].problem: each for each in predicted}
        found["warnings"] = (*notes, *found["warnings"])
        return Fit(theory, self.rule, ranges, folds, self.seed, responses=tuple(rows), **found)


def _fit(*arguments: Any) -> Iterator[Any]:
    from certeq.numeric.fits import fitting  # SciPy loads in the worker alone

    return fitting.fit(*arguments)


def _rule(rule: str, tremble: bool, theories: list[tuple[Theory, Ranges]], *, stated: bool) -> str:
    if rule not in RULES or rule == "stated":
        raise InputError(f"the rule must be logit, probit, ce or share, not {rule!r}")
    if stated and (rule != "logit" or tremble):
        raise InputError("stated equivalents are fitted by least squares, with no choice rule and no tremble")
    taken = {"sensitivity": rule != "share" and not stated, "tremble": tremble}
    for theory, ranges in theories:
        if rule == "share" and not margins.has_share(theory):
            raise InputError(f"{theory.title} gives no share of its own, so it needs another rule")
        if name := next((name for name in ranges if taken.get(name)), None):
            raise InputError(f"the choice rule has a parameter called {name}; give the theory's another name")
    return "stated" if stated else rule


def _ranges(free: Mapping[Any, Any] | Iterable[str] | str) -> Ranges:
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


def _freed(theories: list[Theory], free: Any) -> list[tuple[Theory, Ranges]]:
    """A range serves every theory with that symbol, or else it frees a numeric parameter such as gamma."""
    if not theories:
        raise InputError("give a theory to fit")
    ranges = _ranges(free or ())
    for name in ranges:
        if any(sp.Symbol(name) in theory.free_symbols for theory in theories):
            continue
        numeric = [
            t.kinds().get(name) is sp.Expr and not isinstance(getattr(t, name), Lottery) for t in theories
        ]
        if not any(numeric):
            which = f"{theories[0]} has no" if len(theories) == 1 else "none of the theories has a"
            raise InputError(f"{which} free parameter {name}; write it in, as in eu(u=x^{name})")
        theories = [
            theory.create(**theory.parameters | {name: sp.Symbol(name)}) if has else theory
            for theory, has in zip(theories, numeric, strict=True)
        ]
    freed = []
    for theory in theories:
        names = sorted(symbol.name for symbol in theory.free_symbols)
        PARAMETERS.check(len(names))
        freed.append((theory, {name: ranges.get(name, (-inf, inf)) for name in names}))
    return freed
