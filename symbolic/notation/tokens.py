"""Plain text as tokens, each with its column. Pasted Unicode mathematics reads as what it shows."""

import re
import unicodedata
from collections.abc import Iterator

from lark import Token

from certeq.core.errors import NotationError

_SPELLINGS = {
    ("_IFF", "<=>"): "<=> ⇔ ⟺ ↔",
    ("_IMPLIES", "=>"): "=> ⇒ ⟹",
    ("RELATION", "<="): "<= ≤ ⩽ ≦",
    ("RELATION", ">="): ">= ≥ ⩾ ≧",
    ("RELATION", "!="): "!= ≠",
    ("RELATION", "="): "= ==",
    ("RELATION", "<"): "<",
    ("RELATION", ">"): ">",
    ("PLUS", "+"): "+",
    ("MINUS", "-"): "- − – ‐ ‑",
    ("TIMES", "*"): "* × · ⋅ ∗ ∙",
    ("OVER", "/"): "/ ÷ ⁄ ∕",
    ("_POWER", "^"): "^ **",
    ("OPEN", "("): "(",
    ("_CLOSE", ")"): ")",
    ("_END", "]"): "]",
    ("_COMMA", ","): ",",
    ("_SEMICOLON", ";"): ";",
    ("_NOT", "not"): "not ¬",
    ("_AND", "and"): "and ∧",
    ("_OR", "or"): "or ∨",
    ("NAME", "oo"): "∞",
}
SIGNS = {spelling: token for token, spellings in _SPELLINGS.items() for spelling in spellings.split()}
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {letter.upper(): name.title() for letter, name in GREEK.items()}
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"

_RAISED, _LOWERED, _FRACTIONS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "₀-₉ₐₑₒₓᵢₙ", "¼-¾⅐-⅞"
_LETTER = rf"[^\W\d_{_RAISED}{_LOWERED}{_FRACTIONS}]"
_OPERATORS = "|".join(map(re.escape, sorted((s for s in SIGNS if not s.isalpha()), key=len, reverse=True)))
_TOKEN = re.compile(
    rf"""(?P<space>[\s\ufeff\u200b]+)
    | (?P<latex>\$\$[^$]*\$\$|\$[^$]*\$)
    | (?P<number>{NUMBER}(?:[eE][-+−]?[0-9]+)?(?:\s*%)?)
    | (?P<expect>[E𝔼]\s*\[)
    | (?P<name>{_LETTER}(?:{_LETTER}|[0-9_{_LOWERED}])*)
    | (?P<raised>[{_RAISED}]+)
    | (?P<fraction>(?<![0-9])(?<![0-9]\s)[{_FRACTIONS}])
    | (?P<root>√\s*(?:(?:{NUMBER}|{_LETTER}(?!\w|\s*\())(?!\s*(?:\^|\*\*)))?)
    | (?P<sign>{_OPERATORS})""",
    re.VERBOSE,
)


def token(kind: str, value: str, position: int) -> Token:
    return Token(kind, value, start_pos=position, column=position + 1)


def tokenize(text: str) -> Iterator[Token]:
    from certeq.symbolic.notation.latex import latex_tokens  # it builds on this module

    position = 0
    while position < len(text):
        if not (match := _TOKEN.match(text, position)):
            problem = "this $ is never closed" if text[position] == "$" else f"unexpected {text[position]!r}"
            raise NotationError(problem, position + 1)
        kind, word = match.lastgroup, match.group()
        plain = unicodedata.normalize("NFKC", word)
        if kind == "latex":
            yield from latex_tokens(word.replace("$", " "), position)
        elif kind in ("raised", "fraction", "root"):
            spelled = {
                "raised": "^({})",
                "fraction": "({})",
                "root": "sqrt({})" if len(word.strip()) > 1 else "sqrt",
            }
            inner = tokenize(spelled[kind].format(plain.lstrip("√")))
            yield from (token(t.type, t.value, position) for t in inner)
        elif word in SIGNS:
            yield token(*SIGNS[word], position)
        elif kind == "name":
            yield token("NAME", _name(word), position)
        elif kind != "space":
            yield token("NUMBER" if kind == "number" else "EXPECT", word.replace("−", "-"), position)
        position = match.end()


def _name(word: str) -> str:
    """γ is gamma, and x₁ is x_1."""
    word = unicodedata.normalize("NFKC", re.sub(f"(?<!_)[{_LOWERED}]+", r"_\g<0>", word))
    return "_".join(GREEK.get(part, part) for part in word.split("_"))
