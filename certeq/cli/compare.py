"""`certeq compare`."""

from typing import Annotated

import typer

from certeq.cli.common import Digits, Json, TheoryText, Timeout, print_json
from certeq.core import limits


def compare(
    theory: TheoryText,
    a: Annotated[str, typer.Argument(metavar="A", help='A lottery, such as "(200, 1/2; 0)" or 100.')],
    b: Annotated[str, typer.Argument(metavar="B", help="The other lottery.")],
    digits: Digits = 15,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Decide exactly which of two lotteries a theory prefers.

    Example: certeq compare rps 100 "(200, 1/2; 0)"
    """
    from certeq.core import worker

    worker.warm_up()
    from certeq.jobs.compare import compare

    result = compare(theory, a, b, digits, timeout=timeout)
    if json:
        print_json(result.to_json())
    else:
        print(result)
    raise typer.Exit(3 if result.prefers == "undecided" else 0)
