"""`certeq recheck`."""

from typing import Annotated

import typer

from certeq.cli.common import Explain, Full, Json, Latex, Theories, Timeout, deliver, showing
from certeq.core import limits, worker


def recheck(
    proofs: Annotated[str, typer.Argument(metavar="PROOFS", help="A file that --save wrote.")],
    explain: Explain = False,
    full: Full = False,
    latex: Latex = False,
    theory: Theories = None,
    timeout: Timeout = limits.SECONDS,
    json: Json = False,
) -> None:
    """Check saved proofs and witnesses again, with no search.

    Exits with 0 if every saved verdict stands, 1 if one does not, and 2 if the file cannot be read.

    Example: certeq recheck proofs.json
    """
    worker.warm_up()
    from certeq.jobs import recheck as job

    result = deliver(
        "Rechecking",
        lambda advance: job.recheck(proofs, timeout, advance, theory),
        showing(json, explain, full, latex),
    )
    raise typer.Exit(result.status)
