"""`certeq theories`."""

from certeq.cli.common import Json, print_json


def theories(json: Json = False) -> None:
    """List the library's theories and families of functions, with their formulas.

    Example: certeq theories --json
    """
    from certeq.jobs.theories import theories

    if json:
        print_json(theories().to_json())
    else:
        print(theories())
