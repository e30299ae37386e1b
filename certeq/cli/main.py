"""The `certeq` command."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, NoReturn

import typer

from certeq.core.errors import CerteqError, UndecidedError

COMMANDS = "check prove solve derive compare ce cycles axioms simulate fit plot theories"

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


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a terminal that lacks ≻ must not cost the result
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Given no list, Typer on Windows would expand a formula's * and $ as a shell does.
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="certeq", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except CerteqError as error:
        _fail(str(error), 3 if isinstance(error, UndecidedError) else 2)


def _fail(message: str, status: int) -> NoReturn:
    print("certeq:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)
