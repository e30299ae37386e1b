"""The search for repairs, in a worker. Whatever happens there, the verdict stands."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from certeq.core import limits, worker
from certeq.proofs.outcomes import Repair
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine

Repairs = tuple[Repair, ...]


def find_repairs(
    found: Counterexample,
    context: Context,
    statement: WorksheetLine,
    timeout: float,
    stream: Callable[..., Iterator[Repairs]] = worker.stream,
) -> Repairs:
    """Those that were proved in time."""
    best: Repairs = ()
    seconds = min(timeout / 2, limits.REPAIR_SECONDS * max(timeout / limits.SECONDS, 1))
    with suppress(Exception):  # a fault of ours here must not cost the verdict
        for latest in stream(_search, found, context, statement, seconds, seconds=min(timeout, 4 * seconds)):
            best = latest
    return best


def _search(
    found: Counterexample, context: Context, statement: WorksheetLine, seconds: float
) -> Iterator[Repairs]:
    from certeq.proofs.repairs.selection import repairs  # it loads NumPy

    return repairs(found, context, statement, seconds)
