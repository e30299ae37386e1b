"""`certeq derive`."""

from typing import Annotated

import typer

from certeq.cli.common import Digits, Json, TheoryText, Timeout, print_json
from certeq.core import limits


def derive(
    theory: TheoryText,
    a: Annotated[str | None, typer.Argument(metavar="[A]", help="A lottery; it may have symbols.")] = None,
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="The other lottery.")] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Write the steps as LaTeX.")] = False,
    digits: Digits = 15,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Show the steps from a theory's definition to its margin, in general or for two lotteries.

    Example: certeq derive rps 100 "(200, 1/2; 0)"
    """
    from certeq.jobs.derive import derive

    result = derive(theory, a, b, digits, timeout=timeout)
    if json:
        print_json(result.to_json())
    else:
        print(result.latex() if latex else result)
    raise typer.Exit(result.status)
