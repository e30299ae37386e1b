"""The options and the output that commands share."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from certeq.core.errors import CerteqError, Interrupted

T = TypeVar("T")
TheoryText = Annotated[
    str, typer.Argument(metavar="THEORY", help='Such as rps, "cpt(w=tk(0.7))" or mine.py:Mine.')
]
Json = Annotated[bool, typer.Option("--json", help="Write one JSON value, and nothing else.")]
Save = Annotated[
    Path | None, typer.Option(metavar="PROOFS", help="Store the proofs and witnesses, for `recheck`.")
]
Theories = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=THEORY", help="A theory for claims to name, such as mine.py:Mine."),
]
Explain = Annotated[bool, typer.Option("--explain", help="Show each proof in short.")]
Full = Annotated[bool, typer.Option("--full", help="Show every step of each proof.")]
Latex = Annotated[bool, typer.Option("--latex", help="Write each proof in LaTeX, and the rest as comments.")]
Repair = Annotated[bool, typer.Option(help="For a claim that fails, seek nearby claims that can be proved.")]
Digits = Annotated[int, typer.Option(help="Significant digits, every one correct.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="The time limit for each answer.")]


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def theory_files(theories: Sequence[str] | None) -> list[str]:
    """The Python files that these options name, which no output may overwrite."""
    return [
        each.partition(".py:")[0].rpartition("=")[2].strip() + ".py"
        for each in theories or ()
        if ".py:" in each
    ]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def showing(as_json: bool, explain: bool, full: bool, latex: bool) -> Callable[[Any], None]:
    """The output of a result that has proofs to explain."""
    if as_json:
        return lambda result: print_json(result.to_json(explain, latex))
    return lambda result: print(result.text(explain, full, latex), flush=True)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error. Call what it gives with the work done and the total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def deliver(title: str, job: Callable[[Callable[[int, int], None]], T], *outputs: Callable[[T], None]) -> T:
    """Run a long job under a progress bar. Each output gets its result, or what it settled before a stop."""
    try:
        with progress(title) as report:
            result = job(report)
    except (Interrupted, CerteqError) as stop:
        if stop.result is not None:
            _each(outputs, stop.result)
        raise
    _each(outputs, result)
    return result


def _each(outputs: Sequence[Callable[[T], None]], result: T) -> None:
    """A closed terminal must not cost the file, nor a full disk the terminal's copy."""
    with ExitStack() as stack:
        for output in reversed(outputs):
            stack.callback(output, result)
