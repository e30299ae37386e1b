"""The tokens that plain text and LaTeX share: signs, Greek letters and numerals."""

import unicodedata

from lark import Token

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
    ("_BAR", "|"): "∣",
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

PRIMES = {"'": 1, "’": 1, "′": 1, "″": 2, "‴": 3}
PREFERENCES = {"≻": "≻", "≽": "≽", "⪰": "≽", "≿": "≽", "≺": "≺", "≼": "≼", "⪯": "≼", "≾": "≼", "∼": "∼"}


def token(kind: str, value: str, position: int) -> Token:
    return Token(kind, value, start_pos=position, column=position + 1)
