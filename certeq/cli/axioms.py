"""`certeq axioms`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import (
    Full,
    Json,
    Latex,
    Save,
    Timeout,
    deliver,
    showing,
    theory_files,
)
from certeq.core import limits
from certeq.files import check_destination


def axioms(
    theories: Annotated[
        list[str], typer.Argument(metavar="THEORY...", help='Such as rps, "cpt(w=tk(0.7))" or mine.py:Mine.')
    ],
    payoffs: Annotated[str, typer.Option(metavar="RANGE", help="Such as 0..100 or -oo..oo.")] = "0..oo",
    axiom: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this axiom. It may be repeated.")
    ] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="On the symbols in a theory. It may be repeated."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each definition, with its proof or its comparisons.")
    ] = False,
    full: Full = False,
    latex: Latex = False,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write .csv, .tsv, .xlsx, .json or .tex.")
    ] = None,
    save: Save = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Prove or refute eight axioms, from transitivity to scale invariance, for each theory.

    Example: certeq axioms eu rps "tax(w=p^0.7, delta=-1)" --payoffs 0..100
    """
    from certeq.core import worker

    worker.warm_up()
    from certeq.jobs import saving
    from certeq.jobs.audit import audit
    from certeq.jobs.audit_result import Audit
    from certeq.proofs.trusted.axioms import AXIOMS
    from certeq.tables.writing import check_table_destination, write_table

    if out:
        check_table_destination(out)
    if save:
        check_destination(save, theory_files(theories))

    def job(report: Callable[[int, int], None]) -> Audit:
        return audit(
            theories,
            payoffs=payoffs,
            axioms=axiom or AXIOMS,
            timeout=timeout,
            progress=report,
            assume=assume or (),
        )

    def write(result: Audit) -> None:
        if out:
            write_table(out, result.to_json() if out.suffix.lower() == ".json" else result.records())

    def store(result: Audit) -> None:
        if save:
            saving.save(result, save, timeout)

    deliver("Auditing", job, write, showing(json, explain, full, latex), store)
