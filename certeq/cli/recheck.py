"""`certeq recheck`."""

from typing import Annotated

import typer

from certeq.cli.common import Json, Timeout, deliver, print_json
from certeq.core import limits, worker


def recheck(
    proofs: Annotated[str, typer.Argument(metavar="PROOFS", help="A file that --save wrote.")],
    explain: Annotated[bool, typer.Option("--explain", help="Show each proof, step by step.")] = False,
    theory: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=THEORY", help="A theory from outside the file, such as mine.py:Mine."),
    ] = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Check saved proofs and witnesses again, with no search.

    Exits with 0 if every saved verdict stands, 1 if one does not, and 2 if the file cannot be read.

    Example: certeq recheck proofs.json
    """
    worker.warm_up()
    from certeq.jobs import recheck as job

    def show(result: job.Recheck) -> None:
        if json:
            print_json(result.to_json())
        else:
            print(result.text(explain))

    result = deliver("Rechecking", lambda advance: job.recheck(proofs, timeout, advance, theory), show)
    raise typer.Exit(result.status)
