"""A checked worksheet as one HTML page, typeset in MathML so that it needs no script and no network."""

import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from certeq.core.errors import InputError
from certeq.files import replacing
from certeq.proofs.outcomes import Claim, tally
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.report.graphs import graphs
from certeq.report.proofs import every_step, inline, mathml
from certeq.symbolic.notation.typesetting import typeset_in_parts

_LIBRARIES = ("certeq", "sympy", "python-flint", "z3-solver", "mpmath")
_LONGEST = 2_000  # characters of LaTeX, past which a formula reads better as text


def write_report(
    path: str | os.PathLike[str],
    source: str,
    claims: Sequence[Claim],
    statements: Sequence[WorksheetLine],
    partial: bool = False,
) -> None:
    versions = {name: version(name) for name in _LIBRARIES} | {"Python": platform.python_version()}
    name = Path(source).name  # its folder is no business of whoever receives the page
    page = _render(
        "page.html",
        claims,
        statements,
        name=name,
        versions=versions,
        today=date.today(),
        partial=partial,
        short=not partial,
    )
    with replacing(path, [source]) as draft:
        draft.write_text(page, encoding="utf-8")


def as_html(claims: Sequence[Claim], statements: Sequence[WorksheetLine], partial: bool = False) -> str:
    """The page's body alone, for a notebook. It has no short proofs, which take time to make."""
    return _render("claims.html", claims, statements, partial=partial, short=False)


def _render(template: str, claims: Sequence[Claim], statements: Sequence[WorksheetLine], **more: Any) -> str:
    pages = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "sentence": _sentence,
        "typeset": _typeset,
        "inline": inline,
        "every_step": every_step,
        "graphs": graphs,
    }
    claimed = {claim.line for claim in claims}
    declarations = [line for line in statements if line.line not in claimed]
    return pages.get_template(template).render(
        claims=claims,
        counts=tally(claims),
        declarations=declarations,
        in_force=lambda claim: _needed(_in_force(declarations, claim), claim),
        **more,
    )


def _in_force(declarations: Sequence[WorksheetLine], claim: Claim) -> list[WorksheetLine]:
    """The lines above a claim that hold for it: those before any section, and those of its own."""
    above = [line for line in declarations if line.line < claim.line]
    sections = [i for i, line in enumerate(above) if line.keyword == "section"]
    return above[: sections[0]] + above[sections[-1] + 1 :] if sections else above


def _needed(lines: Sequence[WorksheetLine], claim: Claim) -> list[WorksheetLine]:
    """Without each `let` that neither the claim nor a later line uses."""
    kept: list[WorksheetLine] = []
    used = {*re.findall(r"\w+", claim.text)}
    for line in reversed(lines):
        names = re.findall(r"\w+", line.text)
        if line.keyword != "let" or used.intersection(names[:1]):
            kept.insert(0, line)
            used.update(names)
    return kept


def _sentence(reason: str) -> str:
    """With the signs that the formulas beside it have."""
    for typed, sign in ((" <= ", " ≤ "), (" >= ", " ≥ "), (" != ", " ≠ ")):
        reason = reason.replace(typed, sign)
    return f"{reason[:1].upper()}{reason[1:]}."


def _typeset(text: str) -> Markup:
    with suppress(InputError):
        parts = typeset_in_parts(text)
        if sum(map(len, parts)) <= _LONGEST:
            return Markup("<wbr>").join(map(_mathml, parts))
    return _as_text(text)


@cache
def _mathml(latex: str) -> Markup:
    return mathml(rf"\displaystyle {latex}")


def _as_text(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)
