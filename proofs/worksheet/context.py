"""What holds at a line of a worksheet: its names, its assumptions and its unknown functions."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp
from lark import Token

from certeq.core import limits
from certeq.core.errors import InputError, NotationError
from certeq.proofs.trusted.rules.functions import PROPERTIES
from certeq.proofs.worksheet.claims import ClaimReader
from certeq.proofs.worksheet.lines import Statement
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.notation.calls import RESERVED
from certeq.symbolic.notation.reader import read, read_all
from certeq.symbolic.notation.scope import Definition, Scope
from certeq.symbolic.notation.tokens import tokenize
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.library import THEORIES
from certeq.symbolic.theories.theory import Theory

_OF_LOTTERIES = {"ce", "share", "prefers", "indifferent"}


@dataclass(frozen=True)
class Context:
    scope: Scope = field(default_factory=Scope)
    assumptions: tuple[Formula, ...] = ()
    functions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    spoilt: Mapping[str, int] = field(default_factory=dict)  # names, each with the bad line that defines it
    doubt: int | None = None  # a bad line on which every claim may depend

    def claim(self, statement: Statement) -> Formula:
        self._refuse_spoilt(statement.text)
        if self.doubt:
            raise InputError(f"not checked, since it may depend on line {self.doubt}")
        if not statement.sides:
            return read(statement.text, "claim", self.scope, ClaimReader)
        before, sign, after = statement.sides
        for side in (before, after):  # alone first, for errors that point into the text as typed
            read(side, "any", self.scope)
        return read(f"({before}) {sign} ({after})", "claim", self.scope, ClaimReader)

    def after(self, statement: Statement) -> "Context":
        """With a declaration added."""
        if statement.keyword == "assume":
            self._refuse_spoilt(statement.text)
            added = read_all(statement.text, "assumption", self.scope, ClaimReader)
            return replace(self, assumptions=(*self.assumptions, *added))
        return {"let": self._let, "function": self._function, "random": self._random}[statement.keyword](
            statement.text
        )

    def without(self, statement: Statement) -> "Context":
        """After a declaration that could not be read."""
        head = re.split("[=:≔]", statement.text)[0]
        names = _names(head)[: 1 if statement.keyword == "let" else None]
        if statement.keyword in ("assume", "section") or not names:
            return replace(self, doubt=self.doubt or statement.line)
        return replace(self, spoilt={**self.spoilt, **dict.fromkeys(names, statement.line)})

    def _refuse_spoilt(self, text: str) -> None:
        if used := [name for name in _names(text) if name in self.spoilt]:
            raise InputError(f"not checked, since it needs {used[0]} from line {self.spoilt[used[0]]}")

    def _let(self, text: str) -> "Context":
        head, *body = re.split(":=|[=≔]", text, maxsplit=1)
        name, parameters = _heading(head) if body else ("", ())
        if not name:
            raise InputError("write `let name = …` or `let f(x) = …`")
        self._refuse_spoilt(body[0])
        if parameters:
            formula = read(body[0].strip(), "number", self.scope.within(*parameters))
            if sp.Symbol(name) in formula.free_symbols - set(parameters):
                raise InputError(f"{name} cannot be defined in terms of itself")
            meanings = map(self.scope.names.get, used := _names(body[0]))
            lotteries = bool(_OF_LOTTERIES & {*used}) or any(getattr(m, "lotteries", False) for m in meanings)
            return self._binding(name, Definition(parameters, formula, lotteries))
        bare = body[0].strip() in THEORIES and body[0].strip() not in self.scope.names
        formula = read(body[0].strip(), "theory" if bare else "any", self.scope)
        if (
            not isinstance(formula.expr, sp.Basic | Lottery | Theory)
            or sp.Symbol(name) in formula.free_symbols
        ):
            raise InputError(f"{name} cannot be defined in terms of itself")
        return self._binding(name, formula)

    def _function(self, text: str) -> "Context":
        heads, _, listed = text.partition(":")
        words = (
            " ".join(word.lower().replace("non-", "non").split()) for word in re.split(",| and ", listed)
        )
        properties = tuple(dict.fromkeys(filter(None, words)))
        if unknown := [word for word in properties if word not in PROPERTIES]:
            raise InputError(f"unknown property `{unknown[0]}`; the properties are {', '.join(PROPERTIES)}")
        context, x = self, sp.Symbol("x")
        for name, parameters in map(_heading, re.split(r",(?![^(]*\))", heads)):
            if not name or len(parameters) > 1:
                raise InputError("write `function u: increasing, concave`; a function takes one argument")
            context = context._binding(name, Definition((x,), Formula(sp.Function(name)(x))))
            context = replace(context, functions={**context.functions, name: properties})
        return context

    def _random(self, text: str) -> "Context":
        context = self
        for name, parameters in map(_heading, text.split(",")):
            if not name or parameters:
                raise InputError("write `random X, Y`, and state conditions with `assume`")
            if not isinstance(context.scope.names.get(name), RandomVariable):
                context = context._binding(name, RandomVariable(name))
        return context

    def _binding(self, name: str, meaning: Any) -> "Context":
        """Only `let` may hide an earlier `let`: any other name would come to mean two things."""
        if name in RESERVED:
            raise InputError(f"{name} is a built-in function, and cannot be redefined")
        if name in self.functions or isinstance(self.scope.names.get(name), RandomVariable):
            raise InputError(f"{name} is already declared")
        if sp.Symbol(name) in self._variables():
            raise InputError(f"{name} is already used as a real variable above")
        spoilt = {other: line for other, line in self.spoilt.items() if other != name}
        return replace(self, scope=self.scope.bind(name, meaning), spoilt=spoilt)

    def _variables(self) -> Iterator[sp.Symbol]:
        for meaning in (*self.assumptions, *self.scope.names.values()):
            if isinstance(meaning, Definition):
                yield from meaning.formula.free_symbols - set(meaning.parameters)
            elif not isinstance(meaning, type):  # a theory's class has no symbols yet
                yield from meaning.free_symbols


def _tokens(text: str) -> list[Token]:
    """As far as they can be read."""
    limits.FORMULA_LENGTH.check(len(text))
    tokens: list[Token] = []
    with suppress(NotationError):
        tokens.extend(tokenize(text))
    return tokens


def _names(text: str) -> list[str]:
    return [str(token) for token in _tokens(text[: limits.FORMULA_LENGTH.most]) if token.type == "NAME"]


def _heading(text: str) -> tuple[str, tuple[sp.Symbol, ...]]:
    """`f` or `f(a, b)`. The name is empty if the text is neither."""
    tokens = list(tokenize(text))
    shape = "".join("n" if token.type == "NAME" else token[:1] for token in tokens if token.type != "BESIDE")
    names = [str(token) for token in tokens if token.type == "NAME"]
    if not re.fullmatch(r"n(\(n(,n)*\))?", shape) or not names or len(set(names[1:])) < len(names) - 1:
        return "", ()
    return names[0], tuple(map(sp.Symbol, names[1:]))
