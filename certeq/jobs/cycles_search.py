"""The part of a search for cycles that runs in a worker: its stages, with their examples certified."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from typing import Any

from certeq.numeric.cycles.census import Census, Cycle, Progress
from certeq.numeric.cycles.pool import Grid, PayoffRange, Pool
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.theories.margins import has_value
from certeq.symbolic.theories.theory import Theory

_REPORT_SECONDS = 0.05
_PROOF_SECONDS = 2.0  # at least


def reports(*arguments: Any) -> Iterator[Progress | Census]:
    """Progress is passed on only as often as it can be seen."""
    last = 0.0
    for report in _search(*arguments):
        if isinstance(report, Census) or time.monotonic() > last + _REPORT_SECONDS:
            last = time.monotonic()
            yield report


def _prover(lotteries: int, timeout: float) -> Callable[[Any], bool]:
    """A proof of monotonicity gets about half the time that all pairs would take, within the time limit."""
    seconds = min(max(_PROOF_SECONDS, lotteries**2 / 4e9), timeout / 2)

    @cache
    def loaded() -> Callable[[Any], bool]:
        from certeq.proofs.monotonicity import prover

        return prover(seconds)

    return lambda claim: loaded()(claim)


def _search(
    theory: Theory,
    source: Grid | PayoffRange | list[Lottery],
    examples: int,
    length: int,
    strongest: bool,
    digits: int,
    scheduler: Any,
    timeout: float,
) -> Iterator[Progress | Census]:
    from certeq.numeric.cycles.batch import exactly
    from certeq.numeric.cycles.exhaustive import stages
    from certeq.numeric.cycles.runners import Cluster, Runner, connected

    certified = cache(partial(Cycle.of, theory, digits=digits))
    census = Census(acyclic=True if has_value(theory) else None)
    if not isinstance(source, PayoffRange):
        pool = source.pool() if isinstance(source, Grid) else Pool.of(source)
        with connected(scheduler) if scheduler is not None else nullcontext() as client:
            runner = Runner if client is None else partial(Cluster, client, timeout)
            for report in stages(
                theory, pool, max(examples, strongest), length, runner, _prover(len(pool), timeout)
            ):
                if isinstance(report, Progress):
                    yield (done := report)
                    continue
                rings = []
                for ring in report.examples + report.indifferences:
                    with exactly():
                        rings.append(certified(ring))
                    yield done
                first = len(report.examples)
                yield (
                    census := replace(
                        report, examples=tuple(rings[:first]), indifferences=tuple(rings[first:])
                    )
                )
    if strongest and not census.acyclic:
        from certeq.numeric.cycles.strongest import strongest_among, strongest_within

        if not isinstance(source, PayoffRange):
            found = yield from strongest_among(theory, pool, census.examples, length)
        elif found := (yield from strongest_within(theory, source, length)):
            census = next(each for each in stages(theory, Pool.of(found), 0) if isinstance(each, Census))
        census = replace(census, examples=(certified(found.lotteries),) if found else census.examples)
    yield census
