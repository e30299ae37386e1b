"""`certeq separate`."""

from typing import Annotated

import typer

from certeq.cli.common import Digits, Json, TheoryText, Timeout, print_json, progress
from certeq.core import limits, worker


def separate(
    first: TheoryText,
    second: TheoryText,
    payoffs: Annotated[str, typer.Option(metavar="RANGE", help='Such as 0..100, or "0, 5, 100".')] = "0..100",
    steps: Annotated[int, typer.Option(metavar="N", help="Probabilities are multiples of 1/N.")] = 20,
    branches: Annotated[int, typer.Option(metavar="N", help="The most payoffs in one lottery.")] = 2,
    digits: Digits = 15,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Find the pair of lotteries on which two theories, or two saved fits, disagree most.

    Example: certeq separate "eu(u=sqrt(x))" cpt --payoffs 0..100 --steps 20
    """
    worker.warm_up()
    from certeq.jobs.separate import separate

    with progress("Searching") as report:
        result = separate(
            first, second, payoffs, steps, branches, digits=digits, timeout=timeout, progress=report
        )
    if json:
        print_json(result.to_json())
    else:
        print(result)
