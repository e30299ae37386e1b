"""Proofs for the page, in few enough bytes that a long audit can go by mail."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from textwrap import shorten
from typing import Any

from latex2mathml.converter import convert
from markupsafe import Markup

from certeq.proofs.outline.document import Math
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.kernel import Proof

_WIDTH = 64  # characters of a formula or a sentence among the folded steps
_LINE = 400  # characters of LaTeX that fit across the page; a longer formula is set as text, which can wrap
_LETTER = '<mi mathvariant="normal">([A-Za-z])</mi>'


def mathml(latex: str) -> Markup:
    """Without what a browser assumes, which is a third of what the converter writes."""
    markup = convert(latex, xmlns="")
    markup = re.sub(r' (xmlns=""|display="inline"|(stretchy|fence)="true"|form="(pre|post)fix")', "", markup)
    markup = re.sub(r"&#x(\w+);", lambda code: escape(chr(int(code[1], 16)), quote=False), markup)
    markup = re.sub(
        f"(?:{_LETTER}){{2,}}", lambda run: f"<mi>{''.join(re.findall(_LETTER, run[0]))}</mi>", markup
    )
    for _ in range(2):
        markup = re.sub(r"<mrow>(<(m[ion])\b[^>]*>[^<]*</\2>)</mrow>", r"\1", markup)
    return Markup(re.sub(r"^<math><mrow>(.*)</mrow></math>$", r"<math>\1</math>", markup))


def inline(piece: str | Math) -> str:
    """Words, or a formula within a line of a short proof."""
    if isinstance(piece, str):
        return piece
    return (
        mathml(piece.latex) if 0 < len(piece.latex) <= _LINE else Markup("<code>{}</code>").format(piece.text)
    )


def every_step(proof: Proof) -> Markup:
    """A line for each, whose number shows what it is part of."""

    def cut(text: str) -> str:
        return shorten(text, _WIDTH, placeholder=" …")

    def lines(step: Mapping[str, Any]) -> Iterator[str]:
        given = f"Given {cut(', '.join(step['given']))}: " if step["given"] else ""
        evident = step["rule"] in ("signs", "conjunction", "assumption") and "As in" not in step["says"]
        says = "" if evident else f" {cut(step['says'])}"
        yield f"{step['step']}. {given}{cut(step['claim'])} [{step['rule']}]{says}"
        for premise in step["premises"]:
            yield from lines(premise)

    return Markup(escape("\n".join(lines(transcript.as_json(proof))), quote=False))
