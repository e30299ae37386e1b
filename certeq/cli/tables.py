"""The options of every command that reads a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from certeq.cli.common import deliver, option, print_json
from certeq.core.errors import InputError

First = Annotated[str | None, option("LOTTERY", 'Build A from columns, as in "(o1, p1; o2, p2)".', "--A")]
Second = Annotated[str | None, option("LOTTERY", "Build B from columns.", "--B")]
Single = Annotated[str | None, option("LOTTERY", "Build each row's one lottery from columns.", "--lottery")]
Choice = Annotated[str | None, option("CLAIM", 'When A was chosen, as in "decision = 1".', "--choice")]
Where = Annotated[str | None, option("CLAIM", 'Keep only these rows, as in "round = 1".', "--where")]
By = Annotated[
    str | None, option("COLUMN", "The column that tells people apart: an answer for each.", "--by")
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
