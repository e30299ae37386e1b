"""`certeq solve`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import Digits, Json, Timeout, print_json
from certeq.cli.tables import By, Choice, First, Second, Single, Where, deliver_table, source
from certeq.core import limits
from certeq.core.errors import InputError


def solve(
    claim: Annotated[
        str, typer.Argument(metavar="CLAIM", help="A claim with one unknown; with --file, a theory.")
    ],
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
    file: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Find the values that fit each person's choices.")
    ] = None,
    a: First = None,
    b: Second = None,
    lottery: Single = None,
    choice: Choice = None,
    where: Where = None,
    by: By = None,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="With --file, write a row a person.")
    ] = None,
    digits: Digits = 15,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Find the intervals and points of one unknown at which a claim holds.

    Example: certeq solve "prefers(cpt(w=tk(g)), 3000, (4000, .8))" --for g=0.3..2
    """
    if table := source(file, A=a, B=b, lottery=lottery, choice=choice, where=where):
        from certeq.jobs.people import solve_choices

        job = partial(solve_choices, claim, table, unknown, by=by, digits=digits, timeout=timeout)
        raise typer.Exit(
            deliver_table("Solving", lambda report: job(progress=report), file, out, json).status
        )
    if by or out:
        raise InputError("--by and --out go with a table of choices, given by --file")
    from certeq.jobs.solve import solve

    result = solve(claim, unknown, digits=digits, theories=theories, timeout=timeout)
    if json:
        print_json(result.to_json())
    else:
        print(result)
    raise typer.Exit(result.status)
