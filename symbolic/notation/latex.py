"""LaTeX as papers print it, translated to the tokens of plain text. Adjacent letters multiply."""

import re
from collections.abc import Iterator

from lark import Token

from certeq.core import limits
from certeq.core.errors import NotationError
from certeq.core.functions import MONOTONE
from certeq.symbolic.notation.latex_words import LETTERS, latex_words
from certeq.symbolic.notation.signs import NUMBER, PREFERENCES, SIGNS, token

_FUNCTIONS = {rf"\{name}" for name in (*(head.__name__ for head in MONOTONE), "ln", "min", "max")}
_FONTS = {r"\mathrm", r"\operatorname", r"\text", r"\textrm", r"\mathit", r"\mathbb", r"\mathbf"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", "|": "|", r"\lvert": r"\rvert"}
_BARS = ("|", r"\lvert")
_QUANTIFIERS = {r"\forall": ("forall", "_IMPLIES", "=>"), r"\exists": ("exists", "_AND", "and")}
_AFTER_TERM = (
    *("", "APART", *_CLOSERS.values(), *PREFERENCES, *_QUANTIFIERS),
    *(sign for sign, (kind, _) in SIGNS.items() if kind not in ("TIMES", "OVER", "_POWER", "OPEN", "NAME")),
)
_INVERSE = r"certeq has no inverse function: assume u(y) = x, and use y; for a product, write \cdot"
_MEASURE = (
    r"certeq does not integrate against a distribution, as in dF(x): declare `random X` and write E[…]; "
    r"for a product, write \cdot"
)
_WORD_BESIDE = r"a word cannot stand beside a factor: write \cdot for a product, or brackets for a call"


def latex_tokens(text: str, offset: int) -> Iterator[Token]:
    """Bracketed as a whole, so that `$a+b$*c` multiplies the sum."""
    translator = _Translator(latex_words(text, offset), offset + len(text) - 1)
    tokens = translator.until("")
    if stray := [each for each in tokens if each == "∂"]:
        raise _error(r"write a derivative as \frac{\partial}{\partial x} f(x)", stray[0])
    yield from _bracketed(tokens, token("", "", offset))


class _Translator:
    def __init__(self, words: list[Token], end: int) -> None:
        self.words = [token("WORD", "", end), *reversed(words)]
        self.depth = 0

    @property
    def ahead(self) -> Token:
        return self.words[-1]

    def take(self) -> Token:
        if self.ahead == "":
            raise _error("the LaTeX ends too soon; is a bracket never closed?", self.ahead)
        return self.words.pop()

    def until(self, closer: str) -> list[Token]:
        """Factors and operators, up to the closer, which is taken too."""
        tokens = self.before(closer)
        if closer:
            self.take()
        return tokens

    def before(self, *stops: str) -> list[Token]:
        tokens: list[Token] = []
        last: Token | None = None  # where the factor before began, if no operator has come since
        bars = touching = False  # this side has had |…|; a factor followed one directly
        while not (self.ahead in stops and (self.ahead != "|" or last is not None)):
            if "APART" in stops and self.ahead.type == "APART" and last is not None:
                break
            if self.ahead in _QUANTIFIERS:
                if last is not None or (tokens and tokens[-1].type == "_COMMA" and stops == ("",)):
                    return self._quantified(stops, tokens if last is not None else tokens[:-1])
                return tokens + self._quantified(stops, None)
            if self.ahead in PREFERENCES:
                tokens.append(self._preference())
                last = None
                continue
            if self.ahead in SIGNS and SIGNS[self.ahead][0] not in ("OPEN", "NAME", "_CLOSE", "_END"):
                tokens.append(_at(self.ahead, *SIGNS[self.take()]))
                last = None
                if tokens[-1].type not in ("PLUS", "MINUS", "TIMES", "OVER"):
                    bars = touching = False
                continue
            if self.ahead == "|" and bars and last is not None and (touching or self.words[-2] in ("+", "-")):
                raise _error(r"it is ambiguous how these bars pair up: write \lvert … \rvert", self.ahead)
            start, factor = self.ahead, self.factor()
            if factor[0].type in ("_AND", "_OR", "_NOT"):
                tokens, last = tokens + factor, None
                continue
            if last is not None:
                if _is_number(start) or (_is_number(last) and start == r"\frac" and _all_numbers(factor)):
                    raise _error(r"this could be a product or one number: write \cdot or +", start)
                if start.type == "APART":
                    raise _error(r"\quad is no operator: write \cdot, or \land between claims", start)
                if _is_word(start, factor[0]) and self.ahead not in _CLOSERS:
                    raise _error(_WORD_BESIDE, start)
                if factor[0].type != "OPEN" or start not in _CLOSERS or tokens[-1].type != "NAME":
                    if _is_word(last, tokens[-1]):
                        raise _error(_WORD_BESIDE, last)
                    tokens.append(_at(start, "BESIDE", ""))  # else it may be a call, which the parser settles
            bars, touching = bars or start == "|", touching or (last == "|" and start != "|")
            tokens, last = tokens + factor, start
        return tokens

    def factor(self) -> list[Token]:
        tokens = self.atom()
        if self.ahead == "^":
            named = tokens[-1].type == "NAME"
            tokens += [_at(self.take(), "_POWER", "^"), *self.argument()]
            if named and self.ahead == "(" and tokens[2:] == ["(", "-", "1", ")"]:
                raise _error(_INVERSE, self.ahead)
            if self.ahead == "_":
                raise _error("write the subscript before the power", self.ahead)
        return tokens

    def argument(self) -> list[Token]:
        """As TeX reads it: a group, or one character. So x^23 is x squared and then 3."""
        if _is_number(self.ahead) and len(self.ahead) > 1:
            number = self.take()
            self.words += [
                token("WORD", number[1:], (number.start_pos or 0) + 1),
                _at(number, "WORD", number[0]),
            ]
        start = self.ahead
        return self.atom() if start == "{" else _bracketed(self.atom(subscript=False), start)

    def atom(self, subscript: bool = True) -> list[Token]:
        self.depth += 1
        limits.NESTING.check(self.depth)
        tokens = self._atom(self.take(), subscript)
        self.depth -= 1
        return tokens

    def _atom(self, word: Token, subscript: bool) -> list[Token]:
        if _is_number(word):
            return [_at(word, "NUMBER", word + (self.take()[1:] if self.ahead == r"\%" else ""))]
        if word in _CLOSERS:
            inside = self.until(_CLOSERS[word])
            return _call("abs", inside, word) if word in _BARS else _bracketed(inside, word)
        if word == r"\frac":
            above, below = self.argument(), self.argument()
            if [each.value for each in (*above[1:2], *below[1:3])] in (["d", "d", ""], ["∂", "∂", ""]):
                return self._derivative(word, above[2:-1], below[3:-1])
            return _bracketed([*above, _at(word, "OVER", "/"), *below], word)
        if word == r"\sqrt":
            degree = self.atom() if self.ahead == "[" else [_at(word, "NUMBER", "2")]
            exponent = _bracketed([_at(word, "NUMBER", "1"), _at(word, "OVER", "/"), *degree], word)
            return _bracketed([*self.argument(), _at(word, "_POWER", "^"), *exponent], word)
        if word in _FUNCTIONS:
            return self._function(word)
        if word in (r"\int", r"\lim"):
            return self._integral(word) if word == r"\int" else self._limit(word)
        if word == r"\sum":
            return self._sum(word)
        if word in (r"\Pr", r"\partial", "∂"):
            return [_at(word, "NAME", "Pr" if word == r"\Pr" else "∂")]
        name = self.spelled() if word in _FONTS else LETTERS.get(word, word if word.isalpha() else "")
        if name in SIGNS or word == "∞":
            return [_at(word, *SIGNS[name or word])]
        if not name:
            raise _error(f"certeq does not read {word} here", word)
        if name in ("E", "𝔼") and (self.ahead == "[" or word in _FONTS or name == "𝔼"):
            if self.ahead not in ("[", "(", r"\{"):
                raise _error(r"write the expectation with brackets, as \mathbb{E}[X]", word)
            return [_at(word, "EXPECT", "E"), *self.until(_CLOSERS[self.take()]), _at(word, "_END", "]")]
        primes = self._primes() if subscript else ""
        if subscript and self.ahead == "_":
            self.take()
            name += "_" + self.spelled()
            primes += self._primes()
        return [_at(word, "NAME", name + primes)]

    def _primes(self) -> str:
        return str(self.take()) if self.ahead.startswith("'") else ""

    def _preference(self) -> Token:
        r"""\succ, \succeq or \sim, with any theory's name as its subscript."""
        sign, theory = self.take(), ""
        if self.ahead == "_":
            theory = self.take() + self.spelled()
        return _at(sign, "RELATION", PREFERENCES[sign] + theory)

    def _derivative(self, word: Token, above: list[Token], below: list[Token]) -> list[Token]:
        r"""\frac{d^2}{dx^2} f(x) or \frac{d^2 f(x)}{dx^2}, from what follows each d."""
        power, body = (above[:4], above[4:]) if above[:1] == ["^"] else ([], above)
        body = body[1:] if body[:1] == [""] else body
        if below[0].type != "NAME" or below[1:] != power or len(body) == 1:  # dy/dx hides how y varies
            raise _error(r"write a derivative as \frac{d}{dx} f(x), or diff(f, x) outside the $…$", word)
        if not body:
            body = self.factor()
            if body[-1].type == "NAME" and self.ahead in ("(", "["):
                body += self.factor()
            if not (self._ends_term() or self.ahead in _QUANTIFIERS) or self.ahead in ("*", "/"):
                raise _error("it is ambiguous how far this derivative reaches: add brackets", word)
        comma = _at(word, "_COMMA", ",")
        return _call("diff", [*body, comma, below[0], *([comma, *power[1:]] if power else [])], word)

    def _quantified(self, stops: tuple[str, ...], claim: list[Token] | None) -> list[Token]:
        r"""\forall x > 0: …, which reaches as far as it can; or the same after its claim."""
        word = self.take()
        name, *link = _QUANTIFIERS[word]
        variables = [self._bound_name(word)]
        while self.ahead == "," and (claim is not None or ":" in self.words):
            self.take()
            variables.append(self._bound_name(word))
        below, above = self._range((*stops, ":", ",", ".", "APART"))
        if claim is None:
            if self.ahead in (":", ",", "."):
                self.take()
            claim = self.before(*stops)
        elif self.ahead not in stops:
            raise _error(rf"it is ambiguous how far {word} reaches: put it before its claim", word)
        for variable in reversed(variables):
            guard = [*below, variable, *above, _at(word, *link)] if above else []
            claim = _call(name, [variable, _at(word, "_COMMA", ","), *guard, *_bracketed(claim, word)], word)
        return claim

    def _bound_name(self, word: Token) -> Token:
        name, *rest = self.atom()
        if rest or name.type != "NAME":
            raise _error(rf"write {word} x: …, {word} x > 0: … or {word} x \in (0, 1): …", word)
        return name

    def _range(self, stops: tuple[str, ...]) -> tuple[list[Token], list[Token]]:
        """What stands before and after a quantified variable, in the condition on it."""
        if SIGNS.get(self.ahead, ("",))[0] == "RELATION":
            return [], self.before(*stops)
        if self.ahead != r"\in":
            return [], []
        self.take()
        if (opener := self.take()) in _FONTS and self.spelled() == "R" and self.ahead not in ("_", "^"):
            return [], []
        if opener not in ("(", "["):
            raise _error(r"after \in, write an interval such as (0, 1] or \mathbb{R}", opener)
        low, high, closer = self.until(","), self.before(")", "]"), self.take()
        signs = [_at(end, "RELATION", "<" if end in "()" else "<=") for end in (opener, closer)]
        return [*low, signs[0]], [signs[1], *high]

    def spelled(self) -> str:
        """A subscript or an upright word, as part of a name."""
        if self.ahead != "{":
            (_, part, *_) = self.argument()
            words = [part]
        else:
            self.take()
            words = [word for word in iter(self.take, "}") if word not in _FONTS]
            if "{" in words:  # _{\mathrm{max}}
                words.remove(next(word for word in words if word == "{"))
                self.take()
        name = "".join(LETTERS.get(word, word.lstrip("\\")) for word in words)
        if not name.replace("_", "").isalnum():
            raise _error("a subscript or a name may hold only letters and digits", self.ahead)
        return name

    def _function(self, word: Token) -> list[Token]:
        base = None
        if word == r"\log" and self.ahead == "_":
            self.take()
            base = self.argument()
        if self.ahead in _CLOSERS and self.ahead not in _BARS:
            inside = self.until(_CLOSERS[opener := self.take()])
            if opener == "{" and self.ahead == "^":  # braces do not print
                raise _error(f"it is ambiguous how far {word} reaches: add brackets", word)
        else:
            inside = self.factor()
            if self.ahead == "/" or not (self._ends_term() or self.ahead in _FUNCTIONS):
                raise _error(f"it is ambiguous how far {word} reaches: add brackets", word)
        value = _call(word[1:], inside, word)
        return (
            value
            if base is None
            else _bracketed([*value, _at(word, "OVER", "/"), *_call("log", base, word)], word)
        )

    def _ends_term(self) -> bool:
        return self.ahead in ("", "}", r"\}", "|", r"\rvert") or (self.ahead in SIGNS and self.ahead != "(")

    def _ends(self) -> dict[str, list[Token]]:
        ends = {}
        while self.ahead in ("_", "^"):
            mark = str(self.take())
            ends[mark] = self.argument()
        return ends

    def _integral(self, word: Token) -> list[Token]:
        ends = self._ends()
        if len(ends) != 2:
            raise _error("an integral needs both of its ends", word)
        comma = _at(word, "_COMMA", ",")
        if self.words[-3:] == ["d", "{", r"\frac"] and self.words[-5:-4] == ["}"]:  # \frac{dx}{…}
            del self.words[-3:]
            variable, _ = self.atom(), self.take()
            body = [_at(word, "NUMBER", "1"), _at(word, "OVER", "/"), *self.argument()]
            if not self._ends_term() or self.ahead in ("*", "/"):
                raise _error(r"it is ambiguous how far \int reaches: end it with dx", word)
        elif "d" in self.words:
            body, variable = self.until("d"), self.atom()
        else:
            raise _error("an integral must end with dx, or the like", word)
        measure = variable[0][0].isupper() or variable[0] in ("mu", "nu")
        if self.ahead in ("(", "[") or (measure and variable[0] not in body):
            raise _error(_MEASURE, word)
        if self.ahead == "^":
            raise _error("to raise an integral to a power, put it in brackets", self.ahead)
        return _call("integral", [*body, comma, *variable, comma, *ends["_"], comma, *ends["^"]], word)

    def _sum(self, word: Token) -> list[Token]:
        r"""\sum_{n=1}^{m} reaches over one term, up to the next sign that is no product or quotient."""
        ends = self._ends()
        if len(ends) != 2 or ends["_"][1].type != "NAME" or ends["_"][2] != "=":
            raise _error(r"a sum needs its variable and both ends, as in \sum_{n=1}^{\infty}", word)
        _, variable, _, *low, _ = ends["_"]
        body, comma = self.before(*_AFTER_TERM), _at(word, "_COMMA", ",")
        if not body or self.ahead == "|":
            raise _error(r"it is ambiguous how far \sum reaches: add brackets", word)
        return _call("sum", [*body, comma, variable, comma, *low, comma, *ends["^"]], word)

    def _limit(self, word: Token) -> list[Token]:
        if (self.take(), self.take()) != ("_", "{"):
            raise _error(r"write \lim_{x \to a}", word)
        variable, comma = self.until(r"\to"), _at(word, "_COMMA", ",")
        side = [part for name in self._side() for part in (comma, _at(word, "NAME", name))]
        target, body = self.until("}"), self.factor()
        if not (self.ahead == "" or SIGNS.get(self.ahead, ("",))[0] in ("RELATION", "_CLOSE", "_END")):
            raise _error(r"it is ambiguous how far \lim reaches: add brackets", word)
        return _call("limit", [*body, comma, *variable, comma, *target, *side], word)

    def _side(self) -> list[str]:
        """Take the ^+ or ^- that ends a limit's subscript, if there is one."""
        end, depth = len(self.words), 1
        while depth and end:
            end -= 1
            depth += (self.words[end] == "{") - (self.words[end] == "}")
        for sign, side in (("+", "right"), ("-", "left")):
            for mark in ([sign, "^"], ["}", sign, "{", "^"]):
                if self.words[end + 1 : end + 1 + len(mark)] == mark:
                    del self.words[end + 1 : end + 1 + len(mark)]
                    return [side]
        return []


def _at(place: Token, kind: str, value: str) -> Token:
    return token(kind, value, place.start_pos or 0)


def _bracketed(tokens: list[Token], place: Token) -> list[Token]:
    return [_at(place, "OPEN", "("), *tokens, _at(place, "_CLOSE", ")")]


def _call(name: str, arguments: list[Token], place: Token) -> list[Token]:
    return [_at(place, "NAME", name), *_bracketed(arguments, place)]


def _is_number(word: str) -> bool:
    return bool(re.fullmatch(NUMBER, word))


def _is_word(start: Token, read: Token) -> bool:
    r"""Such as \text{ for }, or \operatorname{sgn}."""
    return (
        start in _FONTS
        and read.type == "NAME"
        and len(read.partition("_")[0]) > 1
        and read not in LETTERS.values()
    )


def _all_numbers(tokens: list[Token]) -> bool:
    return all(each.type in ("NUMBER", "OPEN", "_CLOSE", "OVER") for each in tokens)


def _error(problem: str, place: Token) -> NotationError:
    return NotationError(problem, place.column or 1)
