"""A claim's own text, changed a little: a sign, the direction of an arrow, or a premise made general."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token

from certeq.proofs.worksheet.claims import ClaimReader
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.tokens import tokenize

_EDITS = {  # the weaker sign first, where there is one
    "<": ("<=", ">", ">="),
    ">": (">=", "<", "<="),
    "<=": (">", ">="),
    ">=": ("<", "<="),
    "=": ("<", ">", "<=", ">=", "!="),
    "!=": ("=",),
    "≻": ("≽", "≺", "≼"),
    "≺": ("≼", "≻", "≽"),
    "≽": ("≺", "≼"),
    "≼": ("≻", "≽"),
    "∼": ("≽", "≼"),
}
_IN_LATEX = {
    "<=": r"\le ",
    ">=": r"\ge ",
    "!=": r"\ne ",
    "≻": r"\succ ",
    "≽": r"\succeq ",
    "≺": r"\prec ",
    "≼": r"\preceq ",
}
_SPELLING = re.compile(r"\\[a-zA-Z]+ ?|[<>=!]=|.")
_WEAKER = {"<": "<=", ">": ">=", "≻": "≽", "≺": "≼", "prefers": "weakly_prefers"}
_BOUND = re.compile(r"\w+ ?[<>!]?=? ?-?[\d./]+|-?[\d./]+ ?<=? ?\w+( ?<=? ?-?[\d./]+)?")
_OPENERS, _CLOSERS = ("OPEN", "EXPECT"), ("_CLOSE", "_END")


class _Edit(NamedTuple):
    start: int
    end: int
    new: str
    weakens: bool


def _applied(claim: str, edits: Sequence[_Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        claim = claim[: edit.start] + edit.new + claim[edit.end :]
    return claim


def other_signs(claim: str, context: Context) -> dict[str, bool]:
    """With one comparison of the conclusion changed, or all made weak; and whether it then says less."""
    (tree,) = ClaimReader(context.reading_scope).parse(claim)
    edits = [edit for node in _conclusions(tree) for edit in _edits(claim, node)]
    found = {_applied(claim, [edit]): edit.weakens for edit in edits}
    weakest = {edit.start: edit for edit in reversed(edits) if edit.weakens}
    found.setdefault(_applied(claim, [*weakest.values()]), True)
    return {other: weakens for other, weakens in found.items() if other != claim}


def _conclusions(node: Node) -> Iterator[Node]:
    parts: list[Any] = node.children
    if node.data == "brackets":
        yield from _conclusions(parts[1].children[0])
    elif node.data in ("implication", "conjunction"):
        for part in parts[-1:] if node.data == "implication" else parts:
            yield from _conclusions(part)
    elif node.data == "call" and parts[0] == "forall":
        yield from _conclusions(parts[1].children[-1])
    else:
        yield node


def _edits(claim: str, node: Node) -> Iterator[_Edit]:
    parts: list[Any] = node.children
    for sign in parts[1::2] if node.data == "relation" else ():
        if spelt := _SPELLING.match(claim, start := sign.start_pos):
            old, in_latex = sign.partition("_")[0], claim.count("$", 0, start) and claim.count("$", start)
            for new in _EDITS.get(old, ()):
                weakens = new == _WEAKER.get(old) or (old, new) in (("=", "<="), ("=", ">="))
                yield _Edit(start, spelt.end(), _IN_LATEX.get(new, new) if in_latex else new, weakens)
    if node.data == "call" and (call := _call_at(claim, word := parts[0])):
        end, arguments = call
        for name, *others in _other_calls(word, arguments):
            weakens = others == arguments and name == _WEAKER.get(word)
            yield _Edit(word.start_pos, end, f"{name}({', '.join(others)})", weakens)


def _other_calls(word: str, arguments: list[str]) -> Iterator[tuple[str, ...]]:
    """With a weaker preference or dominance, or with the two lotteries exchanged."""
    if word in CHOICES and len(arguments) == 3:
        theory, a, b = arguments
        yield from ((name, theory, *pair) for pair in ((a, b), (b, a)) for name in CHOICES[:2])
        yield "indifferent", theory, a, b
    elif word == "dominates" and len(arguments) > 1:
        a, b, *_ = arguments
        yield from ((word, a, b, "2"), (word, b, a), (word, b, a, "2"))


def _call_at(text: str, word: Token) -> tuple[int, list[str]] | None:
    """Where a call that is typed as plain text ends, and its arguments."""
    start, depth, cuts = word.start_pos or 0, 0, []
    for i in range(start, len(text)) if text.startswith(f"{word}(", start) else ():
        depth += (text[i] in "([") - (text[i] in ")]")
        if (depth, text[i]) in ((1, "("), (1, ","), (0, ")")):
            cuts.append(i)
        if (depth, text[i]) == (0, ")"):
            return i + 1, [text[a + 1 : b].strip() for a, b in pairwise(cuts)]
    return None


class _Arrow(NamedTuple):
    """A claim's last `=>` or `<=>`, and the text around it."""

    before: str
    premises: list[str]  # the left side, cut at each `and`
    is_equivalence: bool
    conclusion: str
    after: str


def _last_arrow(claim: str) -> _Arrow | None:
    """None unless it is the only one in its brackets, and these end the claim."""
    tokens: list[Any] = [] if "$" in claim else [*tokenize(claim)]
    levels: list[list[int]] = [[-1]]  # each open bracket, and then the connectives directly in it
    last: list[int] = []
    for i, token in enumerate(tokens):
        if token.type in _OPENERS:
            levels.append([i])
        elif token.type in _CLOSERS:
            level = levels.pop()
            last = level if i == len(tokens) - 1 else last
        elif token.type in ("_AND", "_OR", "_IMPLIES", "_IFF", "_COMMA"):
            levels[-1].append(i)
    for opener, *joints in filter(None, (last, levels[0])):
        kinds = [tokens[i].type for i in joints]
        arrows = [n for n, kind in enumerate(kinds) if kind in ("_IMPLIES", "_IFF")]
        if len(arrows) == 1 and not {"_OR", "_COMMA"} & {*kinds}:
            cuts, end = [opener, *joints[: arrows[0] + 1]], len(claim) if opener < 0 else tokens[-1].start_pos
            starts = [tokens[i + 1].start_pos for i in cuts]
            parts = [claim[a : tokens[i].start_pos].strip() for a, i in zip(starts, cuts[1:], strict=False)]
            return _Arrow(claim[: starts[0]], parts, "_IFF" in kinds, claim[starts[-1] : end], claim[end:])
    return None


def converse(claim: str) -> Iterator[str]:
    """With the last premise and the conclusion exchanged, if only the other premises bound a number."""
    arrow = _last_arrow(claim)
    if arrow and not arrow.is_equivalence:
        *others, premise = arrow.premises
        if all(map(_BOUND.fullmatch, others)) and not _BOUND.fullmatch(premise):
            yield f"{arrow.before}{' and '.join([*others, arrow.conclusion])} => {premise}{arrow.after}"


def directions(claim: str) -> Iterator[str]:
    """The two halves of an equivalence."""
    if (arrow := _last_arrow(claim)) and arrow.is_equivalence:
        sides = " and ".join(arrow.premises), arrow.conclusion
        yield from (f"{arrow.before}{a} => {b}{arrow.after}" for a, b in (sides, sides[::-1]))


def general_premises(claim: str, context: Context) -> Iterator[str]:
    """What is supposed of an unknown function at one point, or of a choice at one wealth, at every one."""
    arrow = _last_arrow(claim)
    concluded = {*map(str, tokenize(arrow.conclusion if arrow else claim))}
    assumed = [line.text for line in context.history if line.keyword == "assume"]
    for premise in (*(arrow.premises if arrow else ()), *assumed) if context.functions else ():
        tokens = [*tokenize(premise)]
        called = {token.rstrip("'") for token in tokens} & context.functions.keys()
        numbers = {token for token in tokens if token.type == "NAME" and len(token) == 1} - concluded
        lone = sorted(numbers - context.scope.names.keys())
        if "forall" in tokens:
            continue
        if called and lone and tokens[0] not in CHOICES:
            yield from (f"forall({name}, {premise})" for name in lone)
        elif tokens[0] in CHOICES and (call := _call_at(premise, tokens[0])) and call[0] == len(premise):
            taken = {*concluded, *map(str, tokens), *context.scope.names}
            for z in [name for name in "zyv" if name not in taken][:1]:
                theory, *lotteries = call[1]
                shifted = (z if each == "0" else f"{z} + {each}" for each in lotteries)
                yield f"forall({z}, {tokens[0]}({theory}, {', '.join(shifted)}))"
