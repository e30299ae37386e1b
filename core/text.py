"""Small helpers for putting sentences, lists and tables together."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

S = TypeVar("S", bound=Sequence[object])

LATEX_ESCAPES = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def only_if(condition: object, part: S) -> S:
    """The text, list or tuple if the condition holds, and otherwise an empty one."""
    return part if condition else cast(S, part[:0])


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """A table, with its columns two spaces apart."""
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
