"""`certeq simulate`."""

from typing import Annotated

import typer

from certeq.cli.common import Json, TheoryText, print_json, progress


def simulate(
    theory: TheoryText,
    a: Annotated[str, typer.Argument(metavar="A", help="The lottery whose share is estimated.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The other lottery.")],
    rounds: Annotated[float, typer.Option(metavar="N", help="How many to count, such as 1e8.")] = 10_000_000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same run.")] = 0,
    json: Json = False,
) -> None:
    """Estimate how often a learner with any memory plays A, by playing the process.

    Example: certeq simulate "rps(k=100)" 100 "(200, 1/2; 0)" --rounds 1e7 --seed 1
    """
    from certeq.jobs.simulate import simulate

    with progress("Playing") as report:
        result = simulate(theory, a, b, rounds, seed, progress=report)
    if json:
        print_json(result.to_json())
    else:
        print(result)
