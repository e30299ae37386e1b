"""The run through a worksheet that `check` and `recheck` share, and its result."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import count
from textwrap import indent
from threading import Lock, get_ident
from typing import Any

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject
from certeq.core.errors import InputError, Interrupted, UndecidedError, crash
from certeq.core.text import only_if
from certeq.proofs.outcomes import INDENT, Claim, tally
from certeq.proofs.outline.explained import commented
from certeq.proofs.trusted.verdict import Verdict
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.notation.scope import Scope

MOST_WORKERS = 4
_GRACE = 2.0  # seconds in which the prover may stop by itself, and say what it tried
Task = tuple[Claim, Context, WorksheetLine]
Work = Callable[[Context, WorksheetLine, float], Iterator[dict[str, Any]]]  # gives the fields of a `Claim`


@dataclass(frozen=True, repr=False)
class Check:
    source: str
    claims: tuple[Claim, ...]
    statements: tuple[WorksheetLine, ...]
    worksheet: str  # as typed
    names: Scope  # of the theories that were given beside it
    partial: bool = False  # interrupted: the claims that were not reached are `unknown`

    @property
    def status(self) -> int:
        """The command line's exit status: a bad line comes first, then a failure, then `unknown`."""
        if self.partial:
            return 130
        return min((claim.status for claim in self.claims), key=(2, 1, 3, 0).index)

    def __bool__(self) -> bool:
        return not self.status

    @property
    def counts(self) -> dict[str, int]:
        return tally(self.claims)

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{n} {name}" for name, n in self.counts.items())
        lines = [str(claim.line) for claim in self.claims if claim.status]
        see = f" See line{only_if(len(lines) > 1, 's')} {', '.join(lines)}." if lines else ""
        return f"{self.source}{only_if(self.partial, ' (partial: interrupted)')}: {counts}.{see}"

    @property
    def notes(self) -> dict[str, list[int]]:
        """What the verdicts rely on, with the lines that do."""
        notes: dict[str, list[int]] = {}
        for claim in self.claims:
            for note in () if claim.result is None else claim.result.notes:
                notes.setdefault(note, []).append(claim.line)
        return notes

    def to_json(self, explain: bool = False, latex: bool = False) -> JsonObject:
        claims = [claim.to_json() | claim.explanation(explain, latex) for claim in self.claims]
        return {"source": self.source, "partial": self.partial, "claims": claims}

    def text(self, explain: bool = False, full: bool = False, latex: bool = False) -> str:
        plain = commented if latex else str
        parts, section = [], ""
        for claim in self.claims:
            if claim.section != section:
                parts.append("\n" + plain(section := claim.section))
            parts.append(plain(repr(claim)))
            if (explain or full or latex) and (proof := claim.explain(full, latex)):
                parts.append(indent(proof, "" if latex else INDENT) + "\n")
        notes = [
            f"Line{only_if(len(lines) > 1, 's')} {', '.join(map(str, lines))}: {note}"
            for note, lines in self.notes.items()
        ]
        return "\n".join([*parts, "", *map(plain, (*notes, self.summary))]).lstrip("\n")

    def repair_text(self, latex: bool = False) -> str:
        """The repairs alone, for a reader who has seen the verdicts."""
        rows = []
        for claim in (claim for claim in self.claims if claim.repairs):
            rows += [
                f"{claim.line:>4}  {'repairs':<11}{claim.name}",
                *(INDENT + str(each) for each in claim.repairs),
            ]
        return "".join(f"{commented(row) if latex else row}\n" for row in ["", *rows]) if rows else ""

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from certeq.report import as_html

        return as_html(self.claims, self.statements, self.partial)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page that can be sent to an author."""
        from certeq.report import write_report

        write_report(path, self.source, self.claims, self.statements, self.partial)


def run(
    source: str,
    text: str,
    names: Scope,
    work: Callable[[WorksheetLine], Work],
    timeout: float,
    progress: Callable[[int, int], None] | None,
) -> Check:
    """For each claim, do in a worker the work that `work` gives for it."""
    lines, start = statements(text), Context(names)
    limits.STATEMENTS.check(len(lines))
    if not any(line.keyword == "claim" or line.error for line in lines):
        raise InputError(f'{source} has no claims; write one as `claim "name": x^2 >= 0`')
    waiting, settled = _Waiting(), {}
    with worker.WorkerPool(MOST_WORKERS) as workers:

        def settle_one() -> None:
            claim, context, line = waiting.take()
            settled[line.line] = _settled(work, claim, context, line, timeout, workers)

        def read() -> list[Future[None]]:
            """As one of the pool's tasks, so that the declarations need no further worker."""
            pending = []
            for task in _tasks(lines, start, timeout, workers):
                waiting.add(task)
                pending.append(workers.submit(settle_one))
            return pending

        try:
            pending = workers.result(workers.submit(read))
            for done, _ in enumerate(workers.results(pending), 1):
                if progress:
                    progress(done, len(pending))
        except KeyboardInterrupt:
            claims = tuple(_so_far(lines, dict(settled)))
            raise Interrupted(Check(source, claims, tuple(lines), text, names, partial=True)) from None
    return Check(source, tuple(settled[number] for number in sorted(settled)), tuple(lines), text, names)


class _Waiting:
    """Neighbouring claims share much of their work, which a worker keeps. So a thread takes a run of them."""

    def __init__(self) -> None:
        self._tasks: dict[int, Task] = {}
        self._places = count()
        self._next: dict[int, int] = {}  # for each thread
        self._lock = Lock()

    def add(self, task: Task) -> None:
        with self._lock:
            self._tasks[next(self._places)] = task

    def take(self) -> Task:
        """A new thread starts in the middle. Where its run ends, it takes the earliest that is left."""
        with self._lock:
            if (place := self._next.get(get_ident())) is None or place not in self._tasks:
                is_new = place is None and self._next
                place = list(self._tasks)[len(self._tasks) // 2 if is_new else 0]
            self._next[get_ident()] = place + 1
            return self._tasks.pop(place)


def _so_far(lines: list[WorksheetLine], settled: Mapping[int, Claim]) -> Iterator[Claim]:
    section, unreached = "", Verdict("unknown", reason="not reached: the run was interrupted")
    for line in lines:
        if line.line in settled:
            yield settled[line.line]
        elif line.keyword == "claim":
            yield Claim(line.name or f"line {line.line}", line.line, section, line.text, result=unreached)
        elif line.keyword == "section":
            section = line.text


def _tasks(
    lines: list[WorksheetLine], context: Context, timeout: float, workers: worker.WorkerPool
) -> Iterator[Task]:
    """Each claim in its context, and each declaration that is bad."""
    shared, section = None, ""
    for line in lines:
        error = line.error
        if line.keyword == "section":
            context = shared = context if shared is None else shared
            section = line.text
        elif line.keyword not in ("claim", "steps"):
            try:
                context = context if error else workers.call(context.after, line, seconds=timeout + _GRACE)
            except (InputError, UndecidedError) as problem:
                error = str(problem)
            context = context.without(line) if error else context
        if error or line.keyword == "claim":
            name = line.name or f"line {line.line}"
            text = line.text if line.keyword == "claim" else f"{line.keyword} {line.text}"
            claim = Claim(name, line.line, section, text, line.expected, error=error)
            yield (
                replace(claim, assumptions=context.assumptions, functions=context.functions, context=context),
                context,
                line,
            )


def _settled(
    work: Callable[[WorksheetLine], Work],
    claim: Claim,
    context: Context,
    line: WorksheetLine,
    timeout: float,
    workers: worker.WorkerPool,
) -> Claim:
    if claim.error:
        return claim
    try:
        for news in workers.stream(work(line), context, line, timeout, seconds=timeout + _GRACE):
            claim = replace(claim, **news)
    except InputError as error:
        return replace(claim, error=str(error))
    except UndecidedError as error:
        return replace(claim, result=Verdict("unknown", reason=str(error)))
    except Exception as error:  # a fault of ours on one claim must not cost the others their verdicts
        return replace(claim, result=Verdict("unknown", reason=crash(error)))
    return claim
