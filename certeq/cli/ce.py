"""`certeq ce`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from certeq.cli.common import Digits, Json, TheoryText, Timeout, deliver, print_json
from certeq.cli.tables import First, Second, Single, Where, source
from certeq.core import limits
from certeq.core.aliases import Record
from certeq.core.errors import InputError
from certeq.core.text import only_if


def ce(
    theory: TheoryText,
    lottery: Annotated[
        str | None, typer.Argument(metavar="[LOTTERY]", help='Such as "(200, 1/2; 0)" or "uniform(0, 1)".')
    ] = None,
    file: Annotated[Path | None, typer.Option(metavar="TABLE", help="A table of lotteries.")] = None,
    a: First = None,
    b: Second = None,
    built: Single = None,
    where: Where = None,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write .csv, .tsv, .xlsx, .json or .tex.")
    ] = None,
    digits: Digits = 15,
    exact: Annotated[bool, typer.Option("--exact", help="For a table, also give exact forms.")] = False,
    wealth: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Give the selling price at this wealth.")
    ] = None,
    buy: Annotated[bool, typer.Option("--buy", help="With --wealth, give the buying price.")] = False,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Give the certainty equivalent of a lottery, or of each in a table, with every digit correct.

    Example: certeq ce rps "(200, 1/2; 0)" --digits 30
    """
    if (lottery is None) == (file is None):
        raise InputError("give either one lottery, or a table with --file")
    from certeq.core import worker

    worker.warm_up()
    from certeq.jobs.batches import certainty_equivalents
    from certeq.jobs.equivalents import certainty_equivalent

    if out:
        from certeq.tables.writing import check_table_destination

        check_table_destination(out, [file])
    written, entries = None, []
    if table := source(file, A=a, B=b, lottery=built, where=where):
        from certeq.tables.lotteries import read_lotteries

        entries = read_lotteries(table)

    def certify(report: Callable[[int, int], None]) -> list[Any]:
        if file is None:
            return [certainty_equivalent(theory, lottery, digits, wealth=wealth, buy=buy, timeout=timeout)]
        return certainty_equivalents(
            theory, entries, digits, exact=exact, wealth=wealth, buy=buy, timeout=timeout, progress=report
        )

    def save(results: list[Any]) -> None:
        nonlocal written
        if out:
            _write(out, results, [entry.others for entry in entries] or [{}], file)
            written = out

    def show(results: list[Any]) -> None:
        if json:
            print_json([result.to_json() for result in results] if file else results[0].to_json())
        elif not file:
            print(results[0])
        else:
            _print_table(results, written)

    results = deliver("Certifying", certify, save, show)
    if failed := [result for result in results if result.error]:
        first = f"{failed[0].name}: {failed[0].error}"
        raise InputError(
            f"{len(failed):,} of {len(results):,} lotteries have no result; the first is {first}"
        )


def _write(out: Path, results: list[Any], others: list[dict[str, str]], file: Path | None) -> None:
    from certeq.tables.writing import beside, write_table

    def flat(row: Record) -> Record:
        number = row.get("ce", {})
        polynomial = row.get("polynomial") and str(row["polynomial"])
        extras = {"exact": number.get("exact"), "polynomial": polynomial, "unique": row.get("unique")}
        if cases := row.get("cases"):  # in symbols
            lines = (case["equation"] + only_if(case["where"], f" where {case['where']}") for case in cases)
            extras |= {"cases": "; ".join(lines), "provided": row["provided"]}
        extras |= {"rescaled": row.get("rescaled") or None, "error": row.get("error")}
        extras |= {"partial": "yes" if row.get("partial") else None}
        return {"lottery": row["lottery"], "ce": number.get("decimal"), **extras}

    rows = [result.to_json() for result in results]
    if out.suffix.lower() != ".json":
        rows = list(map(flat, rows))
        used = {"ce", "unique", *(column for row in rows for column, cell in row.items() if cell is not None)}
        rows = [{column: cell for column, cell in row.items() if column in used} for row in rows]
    taken = {column for row in rows for column in row}
    write_table(out, [beside(*each, taken) for each in zip(rows, others, strict=True)], [file])


def _print_table(results: list[Any], out: Path | None) -> None:
    done = [result for result in results if not result.error]
    width = min(max(len(result.name) for result in results), 40)
    if done:
        print(f"theory: {done[0].theory}")
    for result in [] if out else results:
        print(result.name.ljust(width), f"error: {result.error}" if result.error else result.row(), sep="  ")
    rescaled = sum(getattr(result.lottery, "rescaled", False) for result in done)
    note = f", {rescaled:,} with probabilities rescaled to sum to 1" if rescaled else ""
    for answer, words in ((False, "with several equivalents"), (None, "not shown to be unique")):
        if many := sum(result.unique is answer for result in done):
            note += f", {many:,} {words}"
    print(f"{len(done):,} certified{note}" + only_if(out, f"; written to {out}"))
    if left := sum(getattr(result, "partial", False) for result in results):
        print(f"partial: interrupted, with {left:,} of {len(results):,} lotteries not reached")
    sys.stdout.flush()
