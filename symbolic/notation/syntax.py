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
from certeq.symbolic.notation.tokens import token, tokenize

Node = Tree[Token]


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
    """`p(1-p)` is a call or a product, so the parser must know the functions and the variables."""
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
    neighbours = list(pairwise([*tokens, token("$END", "", 0)]))
    bare = {t.value for t, after in neighbours if t.type == "NAME" and after.type != "OPEN"}
    calling, depth = False, 0
    for each, after in neighbours:
        depth += (each.type in ("OPEN", "EXPECT")) - (each.type in ("_CLOSE", "_END"))
        limits.NESTING.check(depth)
        if calling:
            each, calling = each.update("_OPEN"), False
        elif each.type == "NAME" and after.type == "OPEN":
            calling = each.value in functions or not (each.value in variables or each.value in bare)
            each = each.update("FUNCTION") if calling else each
        yield each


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
