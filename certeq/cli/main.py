"""The `certeq` command."""

import sys
from importlib import import_module

import typer

from certeq.core.errors import CerteqError, UndecidedError

COMMANDS = "check prove solve derive compare ce cycles axioms simulate fit plot theories"

app = typer.Typer(
    help="Check derivations, get exact certainty equivalents, and find preference cycles.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS.split():
    try:
        command = getattr(import_module(f"certeq.cli.{name}"), name)
    except ModuleNotFoundError:  # TODO: remove once every command exists
        continue
    # A loss such as -5 is an argument, not an option.
    app.command(context_settings={"ignore_unknown_options": True})(command)


@app.callback()
def _commands() -> None:
    pass


def main() -> None:
    try:
        app()
    except CerteqError as error:
        print("certeq:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(3 if isinstance(error, UndecidedError) else 2)
