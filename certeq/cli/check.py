"""`certeq check`."""

from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import (
    Explain,
    Json,
    Save,
    Theories,
    Timeout,
    deliver,
    showing,
    theory_files,
)
from certeq.core import limits


def check(
    worksheet: Annotated[str, typer.Argument(metavar="FILE", help="A .ceq file, or rps or magnitude.")],
    explain: Explain = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")] = None,
    save: Save = None,
    theory: Theories = None,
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

    def write(result: Check) -> None:
        if report:
            result.report(report)

    def store(result: Check) -> None:
        if save:
            saving.save(result, save, timeout)

    result = deliver(
        "Checking",
        lambda advance: job.check(worksheet, timeout, advance, theory),
        write,
        showing(json, explain),
        store,
    )
    raise typer.Exit(result.status)
