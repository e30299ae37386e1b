from collections.abc import Iterator

from lark import Token


def latex_tokens(text: str, offset: int) -> Iterator[Token]:
    raise NotImplementedError
