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
    showing,
    theory_files,
)
from certeq.core import limits, worker
from certeq.core.text import only_if
from certeq.files import check_destination


def prove(
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help='Such as "log(1+x) <= x".')],
    assume: Annotated[
        list[str] | None, typer.Option(metavar="CONDITIONS", help='Such as "0 < p < 1, x > 0".')
    ] = None,
    declare: Annotated[
        list[str] | None, typer.Option(metavar="LINE", help='Such as "random X" or "function u: concave".')
    ] = None,
    theory: Theories = None,
    explain: Explain = False,
    full: Full = False,
    latex: Latex = False,
    repair: Repair = True,
    save: Save = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Prove a claim for all real values of its symbols, or find where it fails.

    Exits with 0 if it is proved, 1 if it is refuted, undefined or vacuous, and 3 if it is unknown.

    Example: certeq prove "log(1+x) <= x" --assume "x > -1" --explain
    """
    if save:
        check_destination(save, theory_files(theory))
    worker.warm_up()
    from certeq.jobs.prove import prove, with_repairs

    decision = prove(claim, assume, timeout, theory, declare, repair=repair and json)
    showing(json, explain, full, latex)(decision)
    if save:
        from certeq.jobs import saving

        saving.save(decision, save, timeout)
    for line in with_repairs(decision, timeout).repair_lines() if repair and not json else ():
        print(only_if(latex, "% ") + line)
    raise typer.Exit(decision.status)
