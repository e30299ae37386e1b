"""A worksheet's text as statements. No formula is read here, so no line can spoil another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import reduce

from certeq.core import limits
from certeq.proofs.trusted.verdict import NAMES

KEYWORDS = ("section", "assume", "let", "function", "weighting", "random", "claim", "steps")
_QUOTED = r"""["“”„«][^"“”»]*["“”»]|['‘‚].*?['’](?=\s*(?::|$|#))"""
_KEYWORD = re.compile(rf"({'|'.join(KEYWORDS)})(?!\w)\s*(.*)", re.IGNORECASE | re.DOTALL)
_NAMED = re.compile(rf"(?:({_QUOTED})\s*[:：]?|([\w .-]*)[:：])?\s*(.*)", re.DOTALL)
_COMMENT = re.compile(rf"(\w*\s*(?:{_QUOTED})?[^#]*)")
_EXPECTED = re.compile(r"(.*?)\s*(?<!\w)expect(?!\S)\s*(\w*)\.?", re.IGNORECASE | re.DOTALL)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_LINK = re.compile(
    r"""(?P<plain><=>|=>|<=|>=|!=|==|[=<>≤≥≠⩽⩾≦≧⇔⟺↔⇒⟹])
    | (?P<dollars>\$\$?)[\s&]*(?P<latex>[=<>]|\\(?:[lg]eq?(?:slant)?|[lg]t|neq?|iff|implies
        |(?:Leftr|Longleftr|Longr|R)ightarrow)(?![a-zA-Z]))""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class WorksheetLine:
    keyword: str  # for a line that has none, the one that was most likely meant, if any
    line: int
    text: str
    name: str = ""
    expected: str = "proved"
    sides: tuple[str, ...] = ()  # of a link in a chain: the term before, the sign, and the term after
    error: str | None = None

    @property
    def whole(self) -> str:
        """The text, with a link's two terms in brackets."""
        return "({}) {} ({})".format(*self.sides) if self.sides else self.text


def statements(text: str) -> list[WorksheetLine]:
    """Each link of a chain is a claim of its own."""
    limits.WORKSHEET_LENGTH.check(len(text))
    found = []
    for (number, first), *rest in _blocks(text):
        if not (match := _KEYWORD.fullmatch(first)):
            found.append(_misspelt(number, first))
            continue
        keyword, body = match[1].lower(), reduce(_continued, (line for _, line in rest), match[2]).strip()
        if keyword == "steps":
            found += _chain(number, match[2], rest)
        elif keyword == "claim":
            name, claim = _named(body)
            found.append(_claim(WorksheetLine(keyword, number, claim, name or f"line {number}")))
        else:
            found.append(WorksheetLine(keyword, number, body))
    return found


def _blocks(text: str) -> Iterator[list[tuple[int, str]]]:
    """A line with those that continue it: a chain's terms, or whatever is indented further."""
    block: list[tuple[int, str]] = []
    margin, chain, open_ended = 0, False, False
    for number, raw in enumerate(re.split(r"\r\n|[\r\n\u2028\u2029]", text.translate(_INVISIBLE)), 1):
        kept = _COMMENT.match(raw.lstrip())
        if not (line := " ".join(kept[0].split()) if kept else ""):
            continue
        indent = len(raw.expandtabs()) - len(raw.expandtabs().lstrip())
        keyword = _KEYWORD.match(line)
        in_chain = chain and (len(block) == 1 or _LINK.match(line))
        if keyword or not (in_chain or (open_ended and indent > margin)):
            yield from [block] if block else []
            word = keyword[1].lower() if keyword else _misspelt(number, line).keyword
            block, margin, chain = [], indent, word == "steps"
            open_ended = chain or (bool(keyword) and word != "section")
        block.append((number, line))
    yield from [block] if block else []


def _continued(text: str, line: str) -> str:
    """With no sign between them, two lines are two items of a list, and never a product."""
    ended = re.search(r"[\w)\]$'](?<!\band)(?<!\bor)(?<!\bnot)$", text) and text.count("$") % 2 == 0
    starts = re.match(r"(?!(and|or|expect)\b)[\w($]", line, re.IGNORECASE)
    return text + (", " if ended and starts else " ") + line


def _misspelt(number: int, line: str) -> WorksheetLine:
    word, rest = re.split(r"(?![^\W\d])", line, maxsplit=1)
    close = get_close_matches(word.lower(), KEYWORDS, 1, 0.6)
    hint = f"did you mean `{close[0]}`?" if close else f"a line starts with one of {', '.join(KEYWORDS)}"
    if close:
        return WorksheetLine(close[0], number, rest.strip(), error=f"unknown word `{word}`; {hint}")
    return WorksheetLine("", number, line, error=f"this line cannot be read; {hint}")


def _named(text: str) -> tuple[str, str]:
    match = _NAMED.fullmatch(text)
    assert match
    return (match[1][1:-1] if match[1] else match[2] or "").strip(), match[3]


def _claim(statement: WorksheetLine) -> WorksheetLine:
    text, expected = _expecting(statement.text)
    error = None if expected in NAMES else f"`expect` takes one of {', '.join(NAMES)}"
    return replace(statement, text=text, expected="proved" if error else expected, error=error)


def _expecting(text: str) -> tuple[str, str]:
    match = _EXPECTED.fullmatch(text)
    return (match[1], match[2].lower()) if match else (text, "proved")


def _chain(number: int, head: str, lines: list[tuple[int, str]]) -> Iterator[WorksheetLine]:
    name, first = _named(head)
    name, terms = name or f"line {number}", [(number, "", first)]
    for at, line in lines:
        if link := _LINK.match(line):
            sign = link["plain"] or f"${link['latex']}$"
            terms.append(
                (at, sign, re.sub(r"^(\$\$?)\s*\1(?!\$)", "", (link["dollars"] or "") + line[link.end() :]))
            )
        else:
            terms[-1] = (*terms[-1][:2], _continued(terms[-1][2], line))
    if len(terms) == 1:
        error = "a chain needs a first term, and then lines that start with a sign such as =, <= or <=>"
        yield WorksheetLine("claim", number, terms[0][2].strip(), name, error=error)
    for i, (at, sign, term) in enumerate(terms[1:]):
        before = _expecting(terms[i][2].strip())[0]
        step = _claim(WorksheetLine("claim", at, term.strip(), f"{name}, step {i + 1}"))
        yield replace(step, text=f"{before} {sign} {step.text}", sides=(before, sign, step.text))
