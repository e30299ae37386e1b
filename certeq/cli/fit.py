"""`certeq fit`."""

from pathlib import Path
from typing import Annotated

import typer

from certeq.cli.common import Json, TheoryText, Timeout, print_json, progress
from certeq.core import limits


def fit(
    theory: TheoryText,
    file: Annotated[
        Path, typer.Option(metavar="TABLE", help="Columns A, B and share_A, n; or A, B, choice.")
    ],
    free: Annotated[
        list[str] | None, typer.Option(metavar="a=0.1..2", help="A parameter's range. May be repeated.")
    ] = None,
    rule: Annotated[str, typer.Option(help="logit, on the margin; or share, the theory's own.")] = "logit",
    folds: Annotated[int, typer.Option(help="For cross-validation; 0 skips it.")] = 10,
    seed: Annotated[int, typer.Option(help="For the starts and the folds.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write each problem's prediction.")
    ] = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Estimate a theory's symbols from choices, by maximum likelihood.

    Example: certeq fit "cpt(u=power(a, l), w=tk(g), w_loss=tk(g))" --file choices.csv --free g=0.3..2
    """
    from certeq.jobs.fit import fit
    from certeq.tables.writing import check_table_destination

    if out:
        check_table_destination(out, [file])
    with progress("Fitting") as report:
        result = fit(theory, file, free, rule=rule, folds=folds, seed=seed, timeout=timeout, progress=report)
    if out:
        result.save(out)
    if json:
        print_json(result.to_json())
    else:
        print(result)
