"""`certeq plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from certeq.cli.common import Digits, Json, Timeout, print_json
from certeq.core import limits


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def plot(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="One of those above.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[THEORY] [LOTTERY]...")] = None,
    out: Annotated[
        Path | None, _option(metavar="FILE", help="PNG, SVG or PDF. Without it, print the numbers.")
    ] = None,
    table: Annotated[
        Path | None, _option(metavar="FILE", help="Write the numbers: CSV, xlsx, JSON or LaTeX.")
    ] = None,
    over: Annotated[
        str | None, _option("--for", metavar="p=0..1", help="ce: the range of the symbol.")
    ] = None,
    prize: Annotated[str | None, _option(metavar="AMOUNT", help="allais: what the gamble pays [1].")] = None,
    mix: Annotated[str | None, _option(metavar="CHANCE", help="allais: the common ratio [1/5].")] = None,
    payoffs: Annotated[
        str | None, _option(metavar="LIST", help="triangle: [0,50,100]; cycle: [0..20].")
    ] = None,
    steps: Annotated[int | None, _option(metavar="N", help="cycle: probabilities in 1/N [10].")] = None,
    curves: Annotated[int | None, _option(metavar="N", help="triangle: how many curves [7].")] = None,
    k: Annotated[str | None, _option(metavar="LIST", help="memory: such as 1..4,10,100 [1..8].")] = None,
    points: Annotated[int | None, _option(metavar="N", help="Points along a curve.")] = None,
    digits: Digits = 6,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Draw a figure, or give its certified numbers.

    \b
    ce THEORY... [LOTTERY]...   certainty equivalents against a symbol, as in (100, p; 0)
    allais THEORY               where a common ratio reverses the preference
    triangle THEORY             indifference curves in the Marschak-Machina triangle
    cycle THEORY [A B C]...     these lotteries, or a grid's simplest cycle, as a diagram
    memory THEORY A B           A's share against the memory k
    papers                      all of rps-1, rps-2, magnitude-2, magnitude-3, magnitude-4

    Example: certeq plot allais "rps(u=(1+x)^0.2-1)" --out allais.png
    """
    from certeq.core.errors import InputError
    from certeq.figures.sheets import check_picture_destination
    from certeq.jobs.plot import plotted
    from certeq.tables.writing import check_table_destination, write_table

    if stray := [each for each in (kind, *(arguments or ())) if each.startswith("--")]:
        raise InputError(f"plot has no option {stray[0]}")
    if out:
        check_picture_destination(out)
    if table:
        check_table_destination(table)
    given = {"over": over, "prize": prize, "mix": mix, "payoffs": payoffs, "steps": steps, "curves": curves}
    options: dict[str, Any] = {n: v for n, v in (given | {"k": k, "points": points}).items() if v is not None}
    numbers = plotted(kind, *arguments or (), digits=digits, timeout=timeout, **options)
    if out:
        numbers.save(out)
    if table:
        write_table(table, numbers.rows)
    if json:
        print_json(numbers.to_json())
    elif out or table:
        print(numbers.summary(wrote=", ".join(str(path) for path in (out, table) if path)))
    else:
        print(numbers)
