"""LaTeX cut into words: one spelling for each sign, and no layout."""

import re

from lark import Token

from certeq.core.errors import NotationError
from certeq.core.functions import MONOTONE
from certeq.symbolic.notation.signs import GREEK, NUMBER, PRIMES, token

_SYNONYMS = {
    "<=": r"\le \leq \leqslant",
    ">=": r"\ge \geq \geqslant",
    "!=": r"\ne \neq",
    "<": r"\lt",
    ">": r"\gt",
    "*": r"\cdot \times \ast",
    "/": r"\div",
    "=>": r"\Rightarrow \Longrightarrow \implies",
    "<=>": r"\Leftrightarrow \Longleftrightarrow \iff",
    "and": r"\land \wedge",
    "or": r"\lor \vee",
    "not": r"\neg \lnot",
    "∞": r"\infty",
    "|": r"\vert",
    "∣": r"\mid",
    r"\frac": r"\dfrac \tfrac",
    r"\to": r"\rightarrow",
    "≻": r"\succ",
    "≽": r"\succeq \succsim \succcurlyeq",
    "≺": r"\prec",
    "≼": r"\preceq \precsim \preccurlyeq",
    "∼": r"\sim",
    ":": r"\colon",
    r"\forall": "∀",
    r"\exists": "∃",
    r"\in": "∈",
}
_PLAIN = {word: plain for plain, words in _SYNONYMS.items() for word in words.split()}
_VARIANTS = {rf"\var{name}": name for name in GREEK.values() if name != "pi"}
LETTERS = GREEK | {f"\\{name}": name for name in GREEK.values()} | _VARIANTS | {r"\varpi": "varpi"}

_BAR = r"\s*(?:\||\\vert(?![a-zA-Z]))"
_STYLES = "left|right|[bB]igg?[lr]?|displaystyle|textstyle|limits"
_NOT_PRODUCTS = "|".join(head.__name__ for head in MONOTONE) + "|ln|sqrt|abs|min|max|sin|cos|and|or|not|for"
_RAISED_PRIMES = r"\\prime|\{(?:\s*\\prime)+\s*\}|\{\([1-9]\)\}(?=\s*(?:\\left)?\()"
_KINDS = {
    "lvert": rf"\\(?:left|[bB]igg?l){_BAR}",
    "rvert": rf"\\(?:right|[bB]igg?r){_BAR}",
    "d": r"\\(?:mathrm|text|operatorname)\s*\{d\}",
    "primes": rf"[{''.join(PRIMES)}]+|\^\s*(?:{_RAISED_PRIMES})",
    "forall": r"\\(?:text|mathrm|textrm)\s*\{\s*for (?:all|every|each)\s*\}",
    "gap": r"\\q?quad(?![a-zA-Z])",
    "layout": rf"\s+|[~&]|\{{\}}|\\[,;:! ]|\\(?:{_STYLES})(?![a-zA-Z])",
    "plain": rf"(?<![a-zA-Z{{_])(?<!\{{\s)(?:{_NOT_PRODUCTS})(?![a-zA-Z])",
    "scientific": rf"{NUMBER}[eE][-+]?[0-9]",
}
_WORD = re.compile(
    "".join(f"(?P<{kind}>{pattern})|" for kind, pattern in _KINDS.items())
    + rf"\\[a-zA-Z]+|\\.|{NUMBER}|<=>|=>|<=|>=|(?<=\s)!=|.",  # n!=1 is a factorial
    re.DOTALL,
)
_SPELLED = {"lvert": r"\lvert", "rvert": r"\rvert", "d": "d", "forall": r"\forall"}
_SLIPS = {
    "plain": "in LaTeX the letters of `{}` would multiply: use a command, or write it outside the $…$",
    "scientific": r"in LaTeX `{}` could be a product with e: write \cdot e, or \cdot 10^{{…}}",
}


def latex_words(text: str, offset: int) -> list[Token]:
    r"""A word that follows \quad has the type APART."""
    words, apart = [], False
    for match in _WORD.finditer(text):
        kind, word, position = match.lastgroup or "", match.group(), offset + match.start()
        if kind in _SLIPS:
            raise NotationError(_SLIPS[kind].format(word), position + 1)
        if kind == "primes":
            word = "'" * _order(word)
        if kind not in ("gap", "layout"):
            words.append(
                token("APART" if apart else "WORD", _SPELLED.get(kind) or _PLAIN.get(word, word), position)
            )
        apart = kind == "gap" or (apart and kind == "layout")
    for word in (word for word in words if word in _VARIANTS):
        if any(other.value != word.value and LETTERS.get(other) == LETTERS[word] for other in words):
            raise NotationError(rf"{word} and \{LETTERS[word]} are one name: rename one", word.column or 1)
    return words[:-1] if words and words[-1] in (".", ",") else words  # the sentence's own punctuation


def _order(primes: str) -> int:
    r"""Of a derivative that is marked with primes, with \prime, or with a number in brackets."""
    numeral = re.search("[1-9]", primes)
    return int(numeral[0]) if numeral else primes.count("prime") + sum(PRIMES.get(c, 0) for c in primes)
