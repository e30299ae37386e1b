"""Tokens as a tree. Whatever two readers could take differently is refused."""

from collections.abc import Container, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedToken
from lark.lexer import Lexer

from certeq.core import limits
from certeq.core.errors import NotationError
from certeq.symbolic.notation.signs import token
from certeq.symbolic.notation.tokens import tokenize

Node = Tree[Token]
_OF_CLAIMS = ("", "if", "forall", "exists")  # in these brackets, `a = b` is an equation


class _Ready(Lexer):
    """The tokens are made before parsing starts."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, tokens: Any) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", lexer=_Ready)


def parse(text: str, functions: Container[str], variables: Container[str]) -> Node:
    """`p(1-p)` is a call or a product, so the parser must know the functions and the variables.

    A name that is neither is a variable only if the text uses it as a number elsewhere.
    """
    limits.FORMULA_LENGTH.check(len(text))
    parser = _parser().parse_interactive(text)
    try:
        for each in _with_calls(list(tokenize(text)), functions, variables):
            parser.feed_token(each)
        tree: Node = parser.feed_eof(token("NAME", "", len(text)))  # type: ignore[no-untyped-call]
    except UnexpectedToken as error:
        if error.token.type == "$END":
            problem = "a bracket is never closed" if "_CLOSE" in error.expected else "the text ends too soon"
            raise NotationError(problem, len(text) + 1) from None
        raise NotationError(f"unexpected {error.token.value!r}", error.token.column or 1) from None
    level = [tree]
    for depth in range(1, len(text) + 9):
        limits.NESTING.check(depth // 3)
        for node in level:
            _refuse_ambiguity(node)
        if not (level := [child for node in level for child in node.children if isinstance(child, Tree)]):
            break
    return tree


def column(node: Node | Token) -> int:
    while isinstance(node, Tree):
        node = node.children[0]
    return node.column or 1


def _with_calls(tokens: list[Token], functions: Container[str], variables: Container[str]) -> Iterator[Token]:
    tokens = [*tokens, token("$END", "", 0)]
    numbers, calling = set(_used_as_numbers(tokens)), False
    for i, (each, after) in enumerate(pairwise(tokens)):
        if calling:
            each, calling = each.update("_OPEN"), False
        elif each.type == "NAME" and after.type == "OPEN":
            number = each.value in variables or each.value in numbers
            listed = any(t.type in ("_COMMA", "RELATION") for t in _within(tokens, i + 1)[0])
            calling = each.value in functions or not number or (listed and each.value not in variables)
            if not calling:
                _refuse_lone_name(tokens, i + 1, each)
            each = each.update("FUNCTION") if calling else each
        elif each.type == "NAME" and after.type == "_POWER" and _before_bracket(tokens, i + 2):
            _refuse_lone_name(tokens, _within(tokens, i + 2)[1] + 2, each)
        yield each


def _refuse_lone_name(tokens: list[Token], bracket: int, name: Token) -> None:
    """Nobody brackets one name to multiply by it, so `w(p)` means a function even where w is also wealth."""
    if [each.type for each in tokens[bracket + 1 : bracket + 3]] == ["NAME", "_CLOSE"]:
        inside = tokens[bracket + 1]
        raise NotationError(
            f"{name} is a number here, but ({inside}) looks like a function's argument: declare a function "
            f"of another name, with no superscript; for a product, write *{inside}",
            name.column or 1,
        )


def _used_as_numbers(tokens: list[Token]) -> Iterator[str]:
    """Not the u of `u(x)` or `u^2(x)`, nor that of `eu(u=…)`, which only names an argument."""
    owners = [""]  # of the open brackets
    for i, (each, after) in enumerate(pairwise(tokens)):
        if each.type in ("OPEN", "EXPECT"):
            owners.append(tokens[i - 1] if each.type == "OPEN" and tokens[i - 1].type == "NAME" else "")
            limits.NESTING.check(len(owners) - 1)
        elif each.type in ("_CLOSE", "_END"):
            owners = owners[:-1] or [""]
        elif each.type == "NAME" and after.type != "OPEN":
            key = after == "=" and tokens[i - 1].type in ("OPEN", "_COMMA") and owners[-1] not in _OF_CLAIMS
            if not key and not (after.type == "_POWER" and _before_bracket(tokens, i + 2)):
                yield each.value


def _before_bracket(tokens: list[Token], exponent: int) -> bool:
    end = _within(tokens, exponent)[1]
    return [each.type for each in tokens[end + 1 : end + 3]] == ["BESIDE", "OPEN"]


def _within(tokens: list[Token], start: int) -> tuple[list[Token], int]:
    """The tokens directly within the bracket that opens here, and where it closes."""
    inside: list[Token] = []
    depth = 0
    for i in range(start, len(tokens)):
        depth += (tokens[i].type in ("OPEN", "EXPECT")) - (tokens[i].type in ("_CLOSE", "_END"))
        if depth <= 0:
            return inside, i
        if depth == 1:
            inside.append(tokens[i])
    return inside, len(tokens)


def _refuse_ambiguity(node: Node) -> None:
    for left, right in pairwise(node.children):
        if node.data == "product" and isinstance(left, Token) and left.type == "OVER":
            while isinstance(right, Tree) and right.data == "signed":
                right = right.children[1]
            if isinstance(right, Tree) and right.data == "adjacent":
                raise NotationError("a/bc is ambiguous: write a/(b*c) or (a/b)*c", column(right.children[-1]))
        elif node.data == "adjacent" and isinstance(left, Tree) and isinstance(right, Tree):
            first = right.children[0] if right.data == "power" else right
            assert isinstance(first, Tree)
            if left.data == "power":
                raise NotationError("a^bc is ambiguous: write a^(b*c) or a^b*c", column(right))
            if first.data == "number" or (left.data == "name" and first.data in ("name", "call")):
                problem = "an operator is missing here; a function's argument goes in brackets, as in log(2x)"
                raise NotationError(problem, column(right))
