"""Plain text as tokens, each with its column. Pasted Unicode mathematics reads as what it shows."""

import re
import unicodedata
from collections.abc import Iterator

from lark import Token

from certeq.core.errors import NotationError
from certeq.symbolic.notation.latex import latex_tokens
from certeq.symbolic.notation.signs import GREEK, NUMBER, PREFERENCES, PRIMES, SIGNS, token

_RAISED, _LOWERED, _FRACTIONS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "₀-₉ₐₑₒₓᵢₙ", "¼-¾⅐-⅞"
_LETTER = rf"[^\W\d_{_RAISED}{_LOWERED}{_FRACTIONS}]"
_OPERATORS = "|".join(map(re.escape, sorted((s for s in SIGNS if not s.isalpha()), key=len, reverse=True)))
_PREFERENCES, _PRIMES = "".join(PREFERENCES), "".join(PRIMES)
_TOKEN = re.compile(
    rf"""(?P<space>[\s\ufeff\u200b]+)
    | (?P<latex>\$\$[^$]*\$\$|\$[^$]*\$)
    | (?P<number>{NUMBER}(?:[eE][-+−]?[0-9]+)?(?:\s*%)?)
    | (?P<expect>(?:[E𝔼Pℙ]|Pr|Var|Cov)\s*\[)
    | (?P<preference>[{_PREFERENCES}](?:_\w+)?)
    | (?P<name>{_LETTER}(?:{_LETTER}|[0-9_{_LOWERED}])*[{_PRIMES}]*)
    | (?P<raised>[{_RAISED}]+)
    | (?P<fraction>(?<![0-9])(?<![0-9]\s)[{_FRACTIONS}])
    | (?P<root>√\s*(?:(?:{NUMBER}|{_LETTER}(?!\w|\s*\())(?!\s*(?:\^|\*\*)))?)
    | (?P<bar>\|)
    | (?P<sign>{_OPERATORS})""",
    re.VERBOSE,
)

_STRAY = {
    "$": "this $ is never closed",
    "∀": "unexpected '∀'; write forall(x, claim)",
    "∃": "unexpected '∃'; write exists(x, claim)",
    "!": "unexpected '!'; write Gamma(n + 1) for a factorial, and `not` for a denial",
    "[": "unexpected '['; square brackets follow only E, P, Var and Cov",
    "'": "unexpected prime; it follows a name, as in u'(x), and for a formula write diff(f, x)",
}


def tokenize(text: str) -> Iterator[Token]:
    position = 0
    while position < len(text):
        if not (match := _TOKEN.match(text, position)):
            raise NotationError(_STRAY.get(text[position], f"unexpected {text[position]!r}"), position + 1)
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
        elif kind == "bar":
            yield token("_BAR", word, position)
        elif kind == "name":
            yield token("NAME", _name(word), position)
        elif kind == "expect":
            yield token("EXPECT", plain.rstrip("[").strip(), position)
        elif kind == "preference":
            yield token("RELATION", PREFERENCES[word[0]] + word[1:], position)
        elif kind == "number":
            yield token("NUMBER", word.replace("−", "-"), position)
        position = match.end()


def _name(word: str) -> str:
    """γ is gamma, x₁ is x_1, and u″ is u with two primes."""
    word, primes = word.rstrip(_PRIMES), sum(PRIMES.get(letter, 0) for letter in word)
    word = unicodedata.normalize("NFKC", re.sub(f"(?<!_)[{_LOWERED}]+", r"_\g<0>", word))
    return "_".join(GREEK.get(part, part) for part in word.split("_")) + "'" * primes
