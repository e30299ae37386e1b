"""`certeq fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from certeq.cli.common import Json, Timeout, deliver, print_json
from certeq.cli.tables import By, Choice, First, Second, Single, Where, source
from certeq.core import limits, worker
from certeq.core.errors import InputError


def fit(
    theories: Annotated[list[str], typer.Argument(metavar="THEORY...", help='Such as "eu(u=x^a)".')],
    file: Annotated[
        Path, typer.Option(metavar="TABLE", help="Columns A, B and share_A, n; A, B, choice; or lottery, ce.")
    ],
    a: First = None,
    b: Second = None,
    lottery: Single = None,
    choice: Choice = None,
    where: Where = None,
    by: By = None,
    subject: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Cluster errors by it; by default, subject.")
    ] = None,
    free: Annotated[
        list[str] | None, typer.Option(metavar="a=0.1..2", help="A parameter's range. May be repeated.")
    ] = None,
    rule: Annotated[
        str, typer.Option(help="logit or probit on the margin; ce, a logit on equivalents; or share.")
    ] = "logit",
    tremble: Annotated[
        bool, typer.Option("--tremble", help="Also fit a chance of choosing at random.")
    ] = False,
    folds: Annotated[
        int | None, typer.Option(help="For cross-validation: 10, or 0 with --by. 0 skips it.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the starts and the folds.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write the predictions; with --by, the estimates.")
    ] = None,
    saved: Annotated[
        Path | None, typer.Option("--save", metavar="FIT.json", help="Save the fit, to stand for a theory.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FIGURE", help="Draw predicted against observed: .png, .svg or .pdf."),
    ] = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Estimate theories' symbols from choices or from stated equivalents.

    Example: certeq fit "cpt(u=power(a, l), w=tk(g))" --file choices.csv --free g=0.3..2
    """
    if unknown := [text for text in theories if text.startswith("--")]:
        raise InputError(f"no such option: {unknown[0]}")
    worker.warm_up()
    from certeq.figures.sheets import check_picture_destination
    from certeq.files import check_destination
    from certeq.jobs.fit import fit
    from certeq.tables.writing import check_table_destination, write_table

    if out:
        check_table_destination(out, [file])
    if saved:
        if by or len(theories) > 1 or saved.suffix.lower() != ".json":
            raise InputError("--save takes a file that ends in .json, and one theory, without --by")
        check_destination(saved, [file])
    if plot:
        check_picture_destination(plot)
    table = source(file, A=a, B=b, lottery=lottery, choice=choice, where=where, subject=subject)
    given = theories if len(theories) > 1 else theories[0]
    options: dict[str, Any] = {"rule": rule, "tremble": tremble, "by": by, "folds": folds, "seed": seed}

    def save(result: Any) -> None:
        if out:
            result.save(out)
        if saved:
            write_table(saved, result.to_json())
        if plot:
            result.plot().save(plot)

    result = deliver(
        "Fitting",
        lambda report: fit(given, table, free, **options, timeout=timeout, progress=report),
        save,
        lambda result: print_json(result.to_json()) if json else print(result),
    )
    if by and not all(each.fits for each in (result if len(theories) > 1 else [result])):
        raise InputError("no person has a fit")
