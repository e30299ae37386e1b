"""`certeq check`."""

from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import Json, Save, Timeout, deliver, print_json, theory_files
from certeq.core import limits


def check(
    worksheet: Annotated[str, typer.Argument(metavar="FILE", help="A .ceq file, or rps or magnitude.")],
    explain: Annotated[bool, typer.Option("--explain", help="Show each proof, step by step.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")] = None,
    save: Save = None,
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
    if save:
        check_destination(save, [worksheet, *theory_files(theory)])
    warm_up()
    from certeq.jobs import check as job
    from certeq.jobs import saving
    from certeq.jobs.worksheets import Check

    def show(result: Check) -> None:
        if json:
            print_json(result.to_json())
        else:
            print(result.text(explain))

    def write(result: Check) -> None:
        if report:
            result.report(report)

    def store(result: Check) -> None:
        if save:
            saving.save(result, save, timeout)

    result = deliver(
        "Checking", lambda advance: job.check(worksheet, timeout, advance, theory), write, show, store
    )
    raise typer.Exit(result.status)
