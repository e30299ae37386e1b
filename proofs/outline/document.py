"""A finished short proof: lines of words and formulas, as text or as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any, NamedTuple

import sympy as sp

from certeq.proofs.argument import brief
from certeq.proofs.outline.draft import Aim, Conclusion, Part, Point, words
from certeq.proofs.trusted.kernel import Phrase
from certeq.symbolic.notation.signs import GREEK
from certeq.symbolic.terms.binders import Surely
from certeq.symbolic.terms.printing import latex, text

_SHORT = 60  # characters of a claim that is worth repeating at the end of its proof
_LONGEST = 2_000  # characters of LaTeX, past which a formula is set as text
_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_LETTERS = {
    "…": r"\ldots",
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
        fonts = "\\providecommand{\\mathbb}{\\mathbf}%\n" * (r"\mathbb" in body)  # amssymb is not assumed
        return f"\\begin{{proof}}\n{fonts}\\raggedright\n{body}\n\\end{{proof}}"


def _typeset(piece: str | Math) -> str:
    if isinstance(piece, Math) and piece.latex:
        return f"${piece.latex}$"
    plain = "".join(_ESCAPES.get(c, c) for c in (piece.text if isinstance(piece, Math) else piece))
    return rf"\texttt{{{plain}}}" if isinstance(piece, Math) else plain


def _in_ascii(match: re.Match[str]) -> str:
    code = rf"\mathrm{{U{ord(match[0]):04X}}}"
    return rf"\ensuremath{{{_LETTERS.get(match[0], code)}}}"


def formula(written: str, typeset: str) -> Math:
    return Math(brief(written), typeset if len(typeset) <= _LONGEST else "")


def laid_out(parts: Sequence[Part], claim: Any) -> Outline:
    return Outline(tuple(_Layout().lines(list(parts), 0, [], claim, stated=False)))


class _Layout:
    def __init__(self) -> None:
        self.numbers: dict[Point, int] = {}

    def lines(self, parts: list[Part], depth: int, line: list[Any], aim: Any, stated: bool) -> Iterator[Line]:
        """`line` is open. If it has just `stated` the aim, a conclusion need only add its reason."""
        inner = depth + bool(line)
        for part in _flattened(parts):
            if isinstance(part, Conclusion) and stated and part.claim in (aim, sp.true):
                line, stated = [*line, ", ", *self.pieces(part.reason), "."], False
                continue
            line += ["."] * stated
            stated = isinstance(part, Aim)
            if isinstance(part, Point):
                yield from [Line(depth, tuple(line))] * bool(line)
                self.numbers[part] = len(self.numbers) + 1
                head = words("{} {}", part.opening, part.claim) if part.opening else words("{}", part.claim)
                opened = [f"({self.numbers[part]}) ", *self.pieces(head)]
                yield from self.lines(part.body, inner, opened, part.claim, stated=True)
                line, depth = [], inner
                continue
            if isinstance(part, Aim):
                aim, part = part.claim, words("{} {}", *part)
            elif isinstance(part, Conclusion):
                part = self._closing(part, aim)
            line += [" "] * bool(line) + _capitalised(list(self.pieces(part)))
        yield from [Line(depth, (*line, *["."] * stated))] * bool(line)

    def _closing(self, conclusion: Conclusion, aim: Any) -> Phrase:
        claim, reason = conclusion
        if claim is sp.false:
            return words("This is absurd, {}.", reason)
        if claim is sp.true or (claim == aim and isinstance(claim, sp.Basic) and len(text(claim)) > _SHORT):
            return words("The claim follows, {}.", reason)
        return words("Then {}, {}.", claim, reason)

    def pieces(self, term: Any) -> Iterator[str | Math]:
        if isinstance(term, Phrase):
            terms = iter(term.terms)
            for literal, field, _, _ in Formatter().parse(term.says):
                yield from [literal] * bool(literal)
                if field is not None:
                    yield from self.pieces(term.terms[int(field)] if field else next(terms))
        elif isinstance(term, Point):
            yield f"({self.numbers[term]})"
        elif term is sp.false:
            yield "there is a contradiction"
        elif isinstance(term, Surely):
            while isinstance(term, Surely):
                term = term.body
            yield from (*self.pieces(term), " almost surely")
        elif isinstance(term, sp.Basic):
            yield formula(text(term), latex(term))
        elif term:
            yield term


def _flattened(parts: list[Part]) -> Iterator[Part]:
    """The points that open the proof of a point come before it, unless it supposes something."""
    for part in parts:
        if isinstance(part, Point) and not part.opening:
            body = list(_flattened(part.body))
            if all(isinstance(each, Point) for each in body[:-1]):
                yield from body[:-1]
                part.body = body[-1:]
        yield part


def _capitalised(pieces: list[str | Math]) -> list[str | Math]:
    first = pieces[0] if pieces else None
    return [first[0].upper() + first[1:], *pieces[1:]] if isinstance(first, str) else pieces
