"""Certainty equivalents of many lotteries, in batches that the machine's cores share.

Newton's method on a whole batch settles those whose equivalent is proved unique. Each of the rest gets the
complete search, and a time limit of its own.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject, NumberLike, TheoryLike
from certeq.core.errors import CerteqError, InputError, Interrupted, crash
from certeq.jobs import inputs
from certeq.jobs.blocks import in_blocks, preload
from certeq.jobs.equivalents import CertaintyEquivalent, at_wealth, solve
from certeq.numeric.equivalents.plain import Found, number, plain, uncollected
from certeq.numeric.number import DIGITS, check_digits
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.theories.theory import Theory

_BATCH, _EXACT_BATCH = 2500, 100  # lotteries
_MOST_WORKERS = 8


@dataclass(frozen=True)
class Failure:
    """A lottery that has no result."""

    name: str
    error: str
    partial: bool = False  # the run was interrupted before it
    ce = None

    def to_json(self) -> JsonObject:
        return {"lottery": self.name, "error": self.error} | ({"partial": True} if self.partial else {})


def certainty_equivalents(
    theory: TheoryLike,
    lotteries: Any,
    digits: int = DIGITS,
    *,
    exact: bool = False,
    wealth: NumberLike = None,
    buy: bool = False,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[CertaintyEquivalent | Failure]:
    """For a list of lotteries, a dict of named ones, a table's file or a DataFrame.

    A failure spares the other results, and `timeout` is for each lottery. `exact` also seeks each exact form,
    which is far slower. Ctrl-C raises `Interrupted`, which has the results so far.
    With `wealth` they are the selling prices at that wealth, or with `buy` the buying prices.
    """
    many = isinstance(lotteries, Sized) and not isinstance(lotteries, str) and len(lotteries) > _BATCH
    worker.warm_up(preload, 2 if many else 1)
    check_digits(digits)
    worker.check_seconds(timeout)
    inputs.concrete(theory := at_wealth(inputs.theory(theory, timeout), wealth, buy))
    rows, size = _rows(lotteries), _EXACT_BATCH if exact else _BATCH
    with worker.WorkerPool(_MOST_WORKERS) as workers, uncollected():
        job = _Job(theory, digits, exact, timeout, workers, lambda done: progress(done, len(rows)))
        batches: list[list[Any]] = [rows[start : start + size] for start in range(0, len(rows), size)]
        try:
            for task in [workers.submit(job.run, batch) for batch in batches]:
                workers.result(task)
        except KeyboardInterrupt:
            so_far = [row for batch in batches for row in batch]
            raise Interrupted([*map(_if_reached, so_far)]) from None
        return [result for batch in batches for result in batch]


def _if_reached(row: Any) -> CertaintyEquivalent | Failure:
    if isinstance(row, CertaintyEquivalent | Failure):
        return row
    return Failure(row[0] or str(row[1]), "not reached: the run was interrupted", partial=True)


def _rows(source: Any) -> list[tuple[str | None, Any] | Failure]:
    """Each name, if there is one, with what was given."""
    from certeq.tables.cells import is_table
    from certeq.tables.lotteries import Entry, read_lotteries

    if is_table(source) or (isinstance(source, str) and os.path.isfile(source)):
        source = read_lotteries(source)
    if isinstance(source, list) and all(isinstance(each, Entry) for each in source):
        return [Failure(e.name, e.error) if e.error else (e.name, e.lottery) for e in source]
    if isinstance(source, Mapping):
        return [(str(name), value) for name, value in source.items()]
    if isinstance(source, str) or not isinstance(source, Iterable):
        raise InputError("expected a list of lotteries or a table; for one lottery use certainty_equivalent")
    return [(None, value) for value in source]


@dataclass
class _Job:
    theory: Theory
    digits: int
    exact: bool
    timeout: float
    workers: worker.WorkerPool
    report: Callable[[int], None]
    done: int = 0

    def run(self, rows: list[Any]) -> None:
        """Each row is replaced by its result as that comes."""
        waiting: dict[int, Lottery] = {}
        for i, row in enumerate(rows):
            if not isinstance(row, Failure):
                try:
                    waiting[i] = inputs.lottery(row[1])
                except CerteqError as error:
                    rows[i] = Failure(row[0] or str(row[1]), str(error))
        self._count(len(rows) - len(waiting))
        quick = [plain(waiting[i]) if i in waiting else None for i in range(len(rows))]
        if any(quick) and not self.exact:
            with suppress(Exception):  # what is left over is tried one by one
                for block in self._stream(in_blocks, quick):
                    for i, found in block.items():
                        rows[i] = self._result(rows[i][0], waiting.pop(i), found)
                    self._count(len(block))
        while waiting:
            try:
                for outcome in self._stream(_one_by_one, list(waiting.values()), self.exact):
                    self._settle_first(rows, waiting, outcome)
            except CerteqError as error:  # that lottery has cost its worker, and another takes up the rest
                self._settle_first(rows, waiting, str(error))
            except CancelledError:
                raise
            except Exception as error:  # a fault of ours on one lottery must not cost the others
                self._settle_first(rows, waiting, crash(error))

    def _settle_first(
        self, rows: list[Any], waiting: dict[int, Lottery], outcome: dict[str, Any] | str
    ) -> None:
        i = next(iter(waiting))
        rows[i] = self._result(rows[i][0], waiting.pop(i), outcome)
        self._count(1)

    def _result(
        self, name: str | None, lottery: Lottery, outcome: Found | dict[str, Any] | str
    ) -> CertaintyEquivalent | Failure:
        if isinstance(outcome, tuple):
            return CertaintyEquivalent(self.theory, lottery, number(outcome), None, True, (), name)
        if isinstance(outcome, str):
            return Failure(name or str(lottery), outcome)
        return CertaintyEquivalent(self.theory, lottery, **outcome, name=name)

    def _stream(self, function: Callable[..., Iterator[Any]], *args: Any) -> Iterator[Any]:
        return self.workers.stream(function, self.theory, self.digits, *args, seconds=self.timeout)

    def _count(self, more: int) -> None:
        self.done += more
        self.report(self.done)


def _one_by_one(
    theory: Theory, digits: int, lotteries: list[Lottery], exact: bool
) -> Iterator[dict[str, Any] | str]:
    @lru_cache
    def outcome(lottery: Lottery) -> dict[str, Any] | str:
        try:
            inputs.concrete(lottery)
            return solve(theory, lottery, digits, exact)
        except CerteqError as error:
            return str(error)

    return map(outcome, lotteries)
