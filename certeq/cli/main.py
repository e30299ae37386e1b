"""The `certeq` command."""

import gc
import os
import signal
import sys
import traceback
from copy import copy
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from certeq.core import worker
from certeq.core.errors import CerteqError, UndecidedError, crash
from certeq.jobs import preloads

COMMANDS = "check recheck prove solve derive compare ce cycles axioms simulate fit separate plot theories"
_PRELOADS = {  # what a command's workers import while it reads its arguments, and how many start at once
    "check": (preloads.prover, 2),
    "recheck": (preloads.rules, 2),
    "prove": (preloads.prover, 1),
    "compare": (preloads.comparisons, 1),
    "ce": (preloads.equivalents, 1),
    "cycles": (preloads.cycles, 1),
}
_BROKEN_PIPE = 141  # as a shell reports it

app = typer.Typer(
    help="Check derivations, get exact certainty equivalents, and find preference cycles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS.split():
    command = getattr(import_module(f"certeq.cli.{name}"), name)
    # A loss such as -5 is an argument, not an option.
    app.command(context_settings={"ignore_unknown_options": True})(command)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("certeq", version("certeq"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def program() -> None:
    """`main` as a process of its own, which need not tidy its memory as it ends."""
    worker.tune_for_sympy()
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # a terminal that lacks ≻ must not cost the result
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    sys.set_int_max_str_digits(0)  # exact numbers may be longer than Python writes by default
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # `timeout` sends it twice, and the second must not stop the saving
            raise KeyboardInterrupt

    handlers = {
        number: signal.signal(number, interrupt)
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL
    }
    try:
        status = _run()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    sys.exit(128 + received[0] if received else status)


def _run() -> int:
    """The exit status. 1 means `refuted`, so no failure may give it, though Python's and Typer's would."""
    try:
        if len(sys.argv) > 2 and "--help" not in sys.argv and sys.argv[1] in _PRELOADS:
            worker.warm_up(*_PRELOADS[sys.argv[1]])
        # Given no list, Typer on Windows would expand a formula's * and $ as a shell does.
        return _for(sys.argv[1:2])(sys.argv[1:] or ["--help"], prog_name="certeq", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except CerteqError as error:
        return _fail(str(error), 3 if isinstance(error, UndecidedError) else 2)
    except (Exception, SystemExit) as error:
        if isinstance(error.__context__, BrokenPipeError):  # the reader has left, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            return _BROKEN_PIPE
        traceback.print_exc()
        return _fail(f"nothing is settled: {crash(error)}", 3)


def _for(names: list[str]) -> typer.Typer:
    """With the named command alone, if there is one, since Typer is slow to prepare each."""
    chosen = copy(app)
    commands = zip(COMMANDS.split(), app.registered_commands, strict=True)
    chosen.registered_commands = [each for name, each in commands if name in names] or app.registered_commands
    return chosen


def _fail(message: str, status: int) -> int:
    print("certeq:", " ".join(message.splitlines()), file=sys.stderr)
    return status
