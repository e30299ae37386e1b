"""`certeq solve`."""

from typing import Annotated

import typer

from certeq.cli.common import Digits, Json, Timeout, print_json
from certeq.core import limits


def solve(
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help="A claim with one unknown.")],
    unknown: Annotated[
        str | None,
        typer.Option(
            "--for", metavar="NAME=LOW..HIGH", help="The unknown and its range; by default, all reals."
        ),
    ] = None,
    theories: Annotated[
        list[str] | None,
        typer.Option(
            "--theory", metavar="NAME=THEORY", help="A theory for claims to name, such as mine.py:Mine."
        ),
    ] = None,
    digits: Digits = 15,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Find the intervals and points of one unknown at which a claim holds.

    Example: certeq solve "prefers(cpt(w=tk(g)), 3000, (4000, .8))" --for g=0.3..2
    """
    from certeq.jobs.solve import solve

    result = solve(claim, unknown, digits=digits, theories=theories, timeout=timeout)
    if json:
        print_json(result.to_json())
    else:
        print(result)
    raise typer.Exit(result.status)
