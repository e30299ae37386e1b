"""`certeq check`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import (
    Explain,
    Full,
    Json,
    Latex,
    Repair,
    Save,
    Theories,
    Timeout,
    deliver,
    showing,
    theory_files,
)
from certeq.core import limits


def check(
    worksheet: Annotated[
        str, typer.Argument(metavar="FILE", help="A .ceq file, or rps, magnitude or canon.")
    ],
    explain: Explain = False,
    full: Full = False,
    latex: Latex = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")] = None,
    repair: Repair = True,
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
        lambda advance: job.check(worksheet, timeout, advance, theory, repair=repair and json),
        write,
        showing(json, explain, full, latex),
        store,
    )
    if repair and not json and any(claim.is_repairable for claim in result.claims):
        deliver(
            "Repairing",
            partial(job.with_repairs, result, timeout),
            write,
            lambda later: print(later.repair_text(latex), end=""),
        )
    raise typer.Exit(result.status)
