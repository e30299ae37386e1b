"""A finished short proof: lines of words and formulas, as text or as LaTeX."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from certeq.core.text import LATEX_ESCAPES
from certeq.proofs.trusted.transcript import brief
from certeq.symbolic.notation.signs import GREEK

_LONGEST = 2_000  # characters of LaTeX, past which a formula is set as text
_LETTERS = {
    "…": r"\ldots",
    "≥": r"\geq",
    "≈": r"\approx",
    "∞": r"\infty",
    "≻": r"\succ",
    "≽": r"\succeq",
    "≺": r"\prec",
    "≼": r"\preceq",
    "∼": r"\sim",
}
_LETTERS |= {
    letter: "\\" + name if name[0].islower() or letter in "ΓΔΘΛΞΠΣΥΦΨΩ" else name
    for letter, name in GREEK.items()
}


class Math(NamedTuple):
    text: str
    latex: str  # empty, if it is better left as text


class Line(NamedTuple):
    depth: int
    pieces: tuple[str | Math, ...]


@dataclass(frozen=True)
class Outline:
    lines: tuple[Line, ...]

    def __str__(self) -> str:
        return "\n".join(
            "    " * depth + "".join(each.text if isinstance(each, Math) else each for each in pieces)
            for depth, pieces in self.lines
        )

    def latex(self) -> str:
        """A `proof` environment that needs only amsmath and amsthm."""
        paragraphs = [
            (rf"\hspace*{{{2 * depth}em}}" if depth else "") + "".join(map(_typeset, pieces))
            for depth, pieces in self.lines
        ]
        body = re.sub(r"[^\x00-\x7f]", _in_ascii, "\n\n".join(paragraphs))
        # amssymb is not assumed
        fonts = "\\providecommand{\\mathbb}{\\mathbf}%\n" if r"\mathbb" in body else ""
        return f"\\begin{{proof}}\n{fonts}\\raggedright\n{body}\n\\end{{proof}}"


def _typeset(piece: str | Math) -> str:
    if isinstance(piece, Math) and piece.latex:
        return f"${piece.latex}$"
    plain = "".join(LATEX_ESCAPES.get(c, c) for c in (piece.text if isinstance(piece, Math) else piece))
    return rf"\texttt{{{plain}}}" if isinstance(piece, Math) else plain


def _in_ascii(match: re.Match[str]) -> str:
    code = rf"\mathrm{{U{ord(match[0]):04X}}}"
    return rf"\ensuremath{{{_LETTERS.get(match[0], code)}}}"


def formula(written: str, typeset: str) -> Math:
    return Math(brief(written), typeset if len(typeset) <= _LONGEST else "")
