"""`certeq check`."""

from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import Json, Timeout, deliver, print_json
from certeq.core import limits


def check(
    worksheet: Annotated[str, typer.Argument(metavar="FILE", help="A .ceq file, or rps or magnitude.")],
    explain: Annotated[bool, typer.Option("--explain", help="Show each proof, step by step.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")] = None,
    theory: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=THEORY", help="A theory for claims to name, such as mine.py:Mine."),
    ] = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Prove or refute each claim of a worksheet.

    Example: certeq check rps
    """
    from certeq.core.worker import warm_up
    from certeq.files import check_destination

    if report:
        check_destination(report, [worksheet])
    warm_up()
    from certeq.jobs import check as job

    def show(result: job.Check) -> None:
        if json:
            print_json(result.to_json())
        else:
            print(result.text(explain))

    def save(result: job.Check) -> None:
        if report:
            result.report(report)

    result = deliver("Checking", lambda advance: job.check(worksheet, timeout, advance, theory), save, show)
    raise typer.Exit(result.status)
