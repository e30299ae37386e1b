"""`check`: a verdict for each claim of a worksheet."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from importlib.resources import files
from typing import Any

from certeq.core import limits, worker
from certeq.core.errors import InputError, Interrupted
from certeq.files import read_text
from certeq.jobs import inputs
from certeq.jobs.repairs import find_repairs
from certeq.jobs.worksheets import MOST_WORKERS, Check, run
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine


def bundled() -> dict[str, str]:
    """The worksheets that come with certeq, by name. `canon` joins all those named canon-…."""
    papers = sorted((files("certeq.proofs") / "papers").iterdir(), key=lambda paper: paper.name)
    texts = {
        p.name.removesuffix(".ceq"): p.read_text(encoding="utf-8") for p in papers if p.name.endswith(".ceq")
    }
    return texts | {"canon": "\n".join(text for name, text in texts.items() if name.startswith("canon-"))}


def check(
    worksheet: str | os.PathLike[str],
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] | None = None,
    theories: Mapping[str, Any] | Iterable[str] | None = None,
    repair: bool = True,
) -> Check:
    """Check a file, a bundled worksheet such as "rps", or text of several lines.

    `timeout` is for each claim. `theories` gives names to Python classes, for claims to use.
    With `repair`, a claim that fails and has no `expect` gets nearby claims that are proved.
    Ctrl-C raises `Interrupted`, which has the verdicts so far.
    """
    worker.check_seconds(timeout)
    source, text = _opened(worksheet)
    result = run(source, text, inputs.scope(theories, timeout), lambda _: _work, timeout, progress)
    return with_repairs(result, timeout) if repair else result


def with_repairs(
    result: Check, timeout: float = limits.SECONDS, progress: Callable[[int, int], None] | None = None
) -> Check:
    """Ctrl-C raises `Interrupted`, which has every verdict and the repairs so far."""
    lines, claims = {line.line: line for line in result.statements}, list(result.claims)
    with worker.WorkerPool(MOST_WORKERS) as workers:
        tasks = {
            i: workers.submit(find_repairs, found, claim.context, lines[claim.line], timeout, workers.stream)
            for i, claim in enumerate(claims)
            if claim.is_repairable and claim.context and (found := claim.counterexample)
        }
        try:
            for done, (i, task) in enumerate(tasks.items(), 1):
                claims[i] = replace(claims[i], repairs=workers.result(task))
                if progress:
                    progress(done, len(tasks))
        except KeyboardInterrupt:
            raise Interrupted(replace(result, claims=tuple(claims))) from None
    return replace(result, claims=tuple(claims))


def _opened(worksheet: Any) -> tuple[str, str]:
    if not isinstance(worksheet, str | os.PathLike):
        raise InputError(f"expected a worksheet's path, name or text, not {worksheet!r}")
    if isinstance(worksheet, str) and (paper := bundled().get(worksheet)):
        return worksheet, paper
    typed = isinstance(worksheet, str) and ("\n" in worksheet or worksheet.startswith("claim "))
    if typed and not os.path.exists(worksheet):
        return "worksheet", str(worksheet)
    return os.fspath(worksheet), read_text(worksheet)


def _work(context: Context, line: WorksheetLine, timeout: float) -> Iterator[dict[str, Any]]:
    from certeq.proofs.deciding import decide_typed  # the workers alone load the tactics

    yield {"formula": (formula := context.claim(line))}
    yield {"result": decide_typed(formula, context, line, timeout)}
