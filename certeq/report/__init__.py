"""A checked worksheet as one HTML page, typeset in MathML so that it needs no script and no network."""

import os
import platform
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from certeq.core.errors import InputError
from certeq.files import replacing
from certeq.symbolic.notation.typesetting import typeset

if TYPE_CHECKING:
    from certeq.jobs.check import Check

_LIBRARIES = ("certeq", "sympy", "python-flint", "z3-solver", "mpmath")
_LONGEST = 2_000  # characters of LaTeX, past which a formula reads better as text


def write_report(check: "Check", path: str | os.PathLike[str]) -> None:
    versions = {name: version(name) for name in _LIBRARIES} | {"Python": platform.python_version()}
    page = _render("page.html", check, versions=versions, today=date.today())
    with replacing(path, [check.source]) as draft:
        draft.write_text(page, encoding="utf-8")


def as_html(check: "Check") -> str:
    """The page's body alone, for a notebook."""
    return _render("claims.html", check)


def _render(template: str, check: "Check", **more: Any) -> str:
    pages = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"mathml": _mathml, "typeset": _typeset}
    claims = {claim.line for claim in check.claims}
    return pages.get_template(template).render(
        check=check,
        name=Path(check.source).name,  # its folder is no business of whoever receives the page
        declarations=[line for line in check.statements if line.line not in claims],
        **more,
    )


def _typeset(text: str) -> Markup:
    with suppress(InputError):
        return _mathml(typeset(text), text)
    return _as_text(text)


@cache
def _mathml(latex: str, text: str) -> Markup:
    if len(latex) > _LONGEST:
        return _as_text(text)
    return Markup(convert(rf"\displaystyle {latex}", xmlns=""))


def _as_text(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)
