"""The options of every command that reads a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from certeq.cli.common import deliver, print_json
from certeq.core.errors import InputError


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


First = Annotated[str | None, _option("--A", "LOTTERY", 'Build A from columns, as in "(o1, p1; o2, p2)".')]
Second = Annotated[str | None, _option("--B", "LOTTERY", "Build B from columns.")]
Single = Annotated[str | None, _option("--lottery", "LOTTERY", "Build each row's one lottery from columns.")]
Choice = Annotated[str | None, _option("--choice", "CLAIM", 'When A was chosen, as in "decision = 1".')]
Where = Annotated[str | None, _option("--where", "CLAIM", 'Keep only these rows, as in "round = 1".')]
By = Annotated[
    str | None, _option("--by", "COLUMN", "The column that tells people apart: an answer for each.")
]


def source(file: Path | None, **formulas: str | None) -> Any:
    """The table with its options, or None."""
    if file is None:
        if given := [name for name, formula in formulas.items() if formula is not None]:
            raise InputError(f"--{given[0]} says how to read a table, and none is given")
        return None
    from certeq.tables.columns import table

    return table(file, **formulas)


def deliver_table(
    title: str, job: Callable[..., Any], file: Path | None, out: Path | None, json: bool
) -> Any:
    """Run a job on a table, print its result, and write the result's rows."""
    from certeq.tables.writing import check_table_destination

    if out:
        check_table_destination(out, [file])
    return deliver(
        title,
        job,
        lambda result: result.save(out) if out else None,
        lambda result: print_json(result.to_json()) if json else print(result),
    )
