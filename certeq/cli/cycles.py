"""`certeq cycles`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from certeq.cli.common import Digits, Json, deliver, option, print_json
from certeq.cli.tables import By, Choice, First, Second, Single, Where, deliver_table, source
from certeq.core import limits, worker
from certeq.core.errors import InputError


def cycles(
    theory: Annotated[
        str | None, typer.Argument(metavar="[THEORY]", help="Such as rps or mine.py:Mine.")
    ] = None,
    payoffs: Annotated[str | None, option("RANGE", 'Such as 0..20 (the default), or "0, 5, 100".')] = None,
    steps: Annotated[
        int | None, option("N", "Probabilities are multiples of 1/N: 10, or 100 with --strongest.")
    ] = None,
    branches: Annotated[int | None, option("N", "The most payoffs in one lottery: 2 by default.")] = None,
    states: Annotated[int | None, option("N", "Search the acts on so many equally likely states.")] = None,
    file: Annotated[Path | None, option("TABLE", "Search these lotteries instead of a grid.")] = None,
    choices: Annotated[
        Path | None, option("TABLE", "Count the cycles in people's choices, with no theory.")
    ] = None,
    a: First = None,
    b: Second = None,
    lottery: Single = None,
    choice: Choice = None,
    where: Where = None,
    by: By = None,
    strongest: Annotated[
        bool, typer.Option("--strongest", help="Seek the cycle whose weakest link is strongest.")
    ] = False,
    length: Annotated[int, option("N", "Show cycles of so many lotteries.")] = 3,
    indifference: Annotated[
        bool, typer.Option("--indifference", help="Show A ~ B ~ C with A preferred to C.")
    ] = False,
    examples: Annotated[int, option("N", "The most examples to show.")] = 10,
    digits: Digits = 15,
    out: Annotated[Path | None, option("TABLE", "Write the examples as .csv, .xlsx, .json or .tex.")] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Run on the Dask cluster there.")] = None,
    timeout: Annotated[
        float, option("SECONDS", "The time limit for each step, not for the search.")
    ] = limits.SECONDS,
    json: Json = False,
) -> None:
    """Find every preference cycle in a grid or a table of lotteries, exactly.

    Example: certeq cycles rps --payoffs 0..20 --steps 10
    """
    sizes = {"steps": steps, "branches": branches, "states": states}
    given = {name: size for name, size in sizes.items() if size is not None}
    table = source(choices or file, A=a, B=b, lottery=lottery, choice=choice, where=where)
    if choices:
        if any([theory, file, given, payoffs, strongest, indifference, scheduler, length != 3]):
            raise InputError("--choices counts observed cycles of three, so it takes no theory and no search")
        from certeq.jobs.people import observed_cycles

        deliver_table(
            "Counting", lambda _: observed_cycles(table, by=by, examples=examples), choices, out, json
        )
        return
    if theory is None or by or choice:
        raise InputError("give a theory to search, or a table with --choices; --by and --choice go with that")
    if file is not None and (given or payoffs is not None):
        raise InputError("give either --file, or a grid's --payoffs, --steps and --branches, or --states")
    if states is not None and len(given) > 1:
        raise InputError("acts take --states, and neither --steps nor --branches")
    if indifference and (strongest or length != 3):
        raise InputError("--indifference cannot be combined with --strongest or --length")
    worker.warm_up()
    from certeq.jobs.cycles import Reporter, find_cycles, grid, strongest_cycle
    from certeq.jobs.cycles_result import Cycles
    from certeq.tables.writing import check_table_destination, write_table

    if out is not None:
        check_table_destination(out, [file])
    payoffs = "0..20" if payoffs is None else payoffs
    options: dict[str, Any] = {"examples": examples, "length": length, "digits": digits, "timeout": timeout}

    def search(report: Reporter) -> Cycles:
        options.update(scheduler=scheduler, progress=report)
        if strongest and file is None:
            return strongest_cycle(theory, payoffs, **given, **options)
        return find_cycles(theory, table or grid(payoffs, **given), strongest=strongest, **options)

    def show(result: Cycles) -> None:
        if json:
            print_json(result.to_json())
        else:
            print(result.text(indifference=indifference))

    def save(result: Cycles) -> None:
        if out is not None:
            write_table(out, result.rows(indifference=indifference), [file])

    raise typer.Exit(3 if deliver("Searching", search, save, show).acyclic is None else 0)
