"""`check`: a verdict for each claim of a worksheet."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources import files
from typing import Any

from certeq.core import limits, worker
from certeq.core.errors import InputError
from certeq.files import read_text
from certeq.jobs import inputs
from certeq.jobs.worksheets import Check, run
from certeq.proofs.prover import decide
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import Statement


def bundled() -> dict[str, Any]:
    """The worksheets that come with certeq, by name."""
    papers = (files("certeq.proofs") / "papers").iterdir()
    return {paper.name.removesuffix(".ceq"): paper for paper in papers if paper.name.endswith(".ceq")}


def check(
    worksheet: str | os.PathLike[str],
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] | None = None,
    theories: Mapping[str, Any] | Iterable[str] | None = None,
) -> Check:
    """Check a file, a bundled worksheet such as "rps", or text of several lines.

    `timeout` is for each claim. `theories` gives names to Python classes, for claims to use.
    Ctrl-C raises `Interrupted`, which has the verdicts so far.
    """
    worker.check_seconds(timeout)
    source, text = _opened(worksheet)
    return run(source, text, inputs.scope(theories, timeout), lambda _: _work, timeout, progress)


def _opened(worksheet: Any) -> tuple[str, str]:
    if not isinstance(worksheet, str | os.PathLike):
        raise InputError(f"expected a worksheet's path, name or text, not {worksheet!r}")
    if isinstance(worksheet, str) and (paper := bundled().get(worksheet)):
        return worksheet, paper.read_text(encoding="utf-8")
    typed = isinstance(worksheet, str) and ("\n" in worksheet or worksheet.startswith("claim "))
    if typed and not os.path.exists(worksheet):
        return "worksheet", str(worksheet)
    return os.fspath(worksheet), read_text(worksheet)


def _work(context: Context, line: Statement, timeout: float) -> Iterator[dict[str, Any]]:
    yield {"formula": (formula := context.claim(line))}
    yield {"result": decide(formula, context.assumptions, context.functions, timeout)}
