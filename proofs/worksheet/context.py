"""What holds at a line of a worksheet: its names, its assumptions and its unknown functions."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import sympy as sp
from lark import Token
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError, NotationError
from certeq.core.nodes import AtMost, Less
from certeq.proofs.worksheet import declarations
from certeq.proofs.worksheet.claims import ClaimReader
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.notation.calls import ALWAYS_CALLED, NAMES, RESERVED
from certeq.symbolic.notation.reader import read, read_all
from certeq.symbolic.notation.scope import CONSTANTS, Definition, Scope
from certeq.symbolic.notation.tokens import tokenize
from certeq.symbolic.notation.words.arguments import refuse_varying_draws
from certeq.symbolic.terms.binders import ForAll, RandomVariable
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.laws import is_joint, jointly
from certeq.symbolic.terms.printing import text as written
from certeq.symbolic.terms.unknowns import base, domain_of, is_smooth, order
from certeq.symbolic.theories.library.catalogue import THEORIES
from certeq.symbolic.theories.theory import Theory

_OF_LOTTERIES = {"ce", "share", "prefers", "dominates", "wtp", "wta", "indifferent"}


@dataclass(frozen=True)
class Context:
    scope: Scope = field(default_factory=Scope)
    assumptions: tuple[Formula, ...] = ()
    functions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    spoilt: Mapping[str, int] = field(default_factory=dict)  # names, each with the bad line that defines it
    doubt: int | None = None  # a bad line on which every claim may depend
    history: tuple[WorksheetLine, ...] = ()  # the declarations that led here
    origin: "Context | None" = None  # before them

    def claim(self, statement: WorksheetLine) -> Formula:
        self._refuse_spoilt(statement.text)
        if self.doubt:
            raise InputError(f"not checked, since it may depend on line {self.doubt}")
        for side in statement.sides[::2]:  # alone first, for errors that point into the text as typed
            read(side, "any", self.reading_scope)
        return read(statement.whole, "claim", self.reading_scope, ClaimReader)

    def claim_at(self, statement: WorksheetLine, values: Mapping[sp.Symbol, sp.Expr | Lottery]) -> Formula:
        """Read afresh, with all that it builds on, as if these numbers and lotteries had been typed."""
        typed = {x.name: Formula(value) for x, value in values.items()}

        def with_values(context: Context) -> Context:
            names = {**context.scope.names, **typed}
            return replace(context, scope=replace(context.scope, names=names, numbered=frozenset(typed)))

        context = with_values(Context((self.origin or self).scope))
        for line in self.history:
            context = context if line.keyword == "assume" else with_values(context.after(line))
        return replace(context, assumptions=self.assumptions).claim(statement)

    def free_names(self, statement: WorksheetLine) -> set[sp.Symbol]:
        """Those of a claim and of the definitions that may stand for numbers, even if they then cancel."""
        texts = [statement.text, *(line.text for line in self.history if line.keyword == "let")]
        tokens = [token for text in texts for token in (*_tokens(text), Token("END", ""))]
        names = {
            str(name) for name, after in pairwise(tokens) if name.type == "NAME" and after.type != "OPEN"
        }
        taken = {*self.scope.names, *NAMES, *CONSTANTS}
        return {sp.Symbol(name) for name in names if base(name) not in taken}

    @property
    def reading_scope(self) -> Scope:
        """An assumed name is a number, so p(1-p) is a product."""
        assumed = {s.name: s for each in self.assumptions for s in each.free_symbols}
        numbers = {name: symbol for name, symbol in assumed.items() if name not in ALWAYS_CALLED}
        return replace(self.scope, names=numbers | {**self.scope.names})

    def after(self, statement: WorksheetLine) -> "Context":
        """With a declaration added."""
        if statement.keyword == "random" and (context := self._made_independent(statement)):
            return context
        if statement.keyword in ("function", "weighting"):
            context = self._function(statement.text, weighting=statement.keyword == "weighting")
        else:
            add = {"assume": self._assume, "let": self._let, "random": self._random}[statement.keyword]
            context = add(statement.text)
        return replace(context, history=(*self.history, statement), origin=self.origin or self)

    def _made_independent(self, statement: WorksheetLine) -> "Context | None":
        """Of variables that had any joint law. All that was said of them is read again."""
        names, relation = declarations.random_variables(statement.text)
        for old in (line for line in self.history if line.keyword == "random" and relation == "independent"):
            members, earlier = declarations.random_variables(old.text)
            if earlier == "joint" and {*members} == {*names} and self.origin:
                context = self.origin
                for line in self.history:
                    context = context.after(statement if line is old else line)
                return replace(context, spoilt=self.spoilt, doubt=self.doubt)
        return None

    def without(self, statement: WorksheetLine) -> "Context":
        """After a declaration that could not be read. A misspelt one may have been a condition."""
        names = [base(name) for name in _names(declarations.declared_names(statement.text))]
        names = names[: 1 if statement.keyword == "let" else None]
        conditions = statement.error and re.search("[<>≤≥≠]|=.*,.*=", statement.text)
        if statement.keyword in ("assume", "section", "") or not names or conditions:
            return replace(self, doubt=self.doubt or statement.line)
        return replace(self, spoilt={**self.spoilt, **dict.fromkeys(names, statement.line)})

    def _assume(self, text: str) -> "Context":
        self._refuse_spoilt(text)
        added = read_all(text, "assumption", self.reading_scope, ClaimReader)
        for need in (need for formula in added for need in formula.requirements):
            if _fails_somewhere(need.condition):
                x = need.condition.variable
                raise InputError(
                    f"this is undefined for some {x}, as {need.reason}; "
                    f"write forall({x}, {written(need.condition.body)} => …)"
                )
        return replace(self, assumptions=(*self.assumptions, *added))

    def _refuse_spoilt(self, text: str) -> None:
        if used := [name for name in map(base, _names(text)) if name in self.spoilt]:
            raise InputError(f"not checked, since it needs {used[0]} from line {self.spoilt[used[0]]}")

    def _let(self, text: str) -> "Context":
        head, *body = re.split(":=|[=≔]", text, maxsplit=1)
        name, parameters = declarations.heading(head) if body else ("", ())
        if not name:
            raise InputError("write `let name = …` or `let f(x) = …`")
        self._refuse_spoilt(body[0])
        if parameters:
            formula = read(body[0].strip(), "number", self.scope.within(*parameters))
            if sp.Symbol(name) in formula.free_symbols - set(parameters):
                raise InputError(f"{name} cannot be defined in terms of itself")
            refuse_varying_draws(formula, *parameters)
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

    def _function(self, text: str, weighting: bool) -> "Context":
        names, properties = declarations.functions(text, weighting)
        context = self
        for name in names:
            if order(name):
                self._check_derivative(name, properties)
            context = context._with_properties(name, properties)
            declarations.refuse_constants(context.scope.functions, name)
        return context

    def _check_derivative(self, name: str, properties: tuple[str, ...]) -> None:
        self._refuse_spoilt(name)
        if not is_smooth(self.scope.functions, name):
            raise InputError(f"{name} needs a smooth function above, as in `function {base(name)}: smooth`")
        if any(each.startswith("on ") for each in properties):
            raise InputError(f"{name} takes its domain from {base(name)}")
        domain = domain_of(self.scope.functions, name)
        if "odd" in properties and domain.low != -domain.high:
            raise InputError(f"an odd function needs a domain that is symmetric about 0, and {domain} is not")

    def _with_properties(self, name: str, properties: tuple[str, ...]) -> "Context":
        declared = self.scope.functions | {(name, each) for each in properties}
        context = self
        if name in self.functions and not order(name):  # it gains properties
            if any(
                each.startswith("on ") and (name, each) not in self.scope.functions for each in properties
            ):
                raise InputError(f"{name} is already declared, and cannot be given another domain")
            if "odd" in properties or "weighting" in {*properties} - {*self.functions[name]}:
                raise InputError(f"{name} is already declared")
        elif not order(name):
            x, domain = sp.Symbol("x"), domain_of(declared, name)
            need = Requirement(domain.contains(x), f"{name} is defined only for {domain}")
            formula = Formula(sp.Function(name)(x), () if need.condition is sp.true else (need,))
            context = self._binding(name, Definition((x,), formula))
        functions = {**self.functions, name: tuple(dict.fromkeys(self.functions.get(name, ()) + properties))}
        return replace(context, scope=replace(context.scope, functions=declared), functions=functions)

    def _random(self, text: str) -> "Context":
        names, relation = declarations.random_variables(text)
        context = self
        for name, member in jointly(names).items():
            if relation == "joint" and len(names) > 1:
                context = context._binding(name, Formula(member))
            elif not isinstance(context.scope.names.get(name), RandomVariable):
                context = context._binding(name, RandomVariable(name))
        if relation == "independent":
            groups = context.scope.independent | {frozenset(names)}
            context = replace(context, scope=replace(context.scope, independent=groups))
        return context

    def _binding(self, name: str, meaning: Any) -> "Context":
        """Only `let` may hide an earlier `let`: any other name would come to mean two things."""
        if name in RESERVED:
            raise InputError(f"{name} is a built-in function, and cannot be redefined")
        earlier = self.scope.names.get(base(name))
        member = isinstance(earlier, Formula) and is_joint(earlier.expr) and earlier.expr.name == base(name)
        if base(name) in self.functions or isinstance(earlier, RandomVariable) or member:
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


def _fails_somewhere(need: Boolean) -> bool:
    """Whether it says that every number lies on one side of a constant."""
    if not isinstance(need, ForAll):
        return False
    bounds = [part for part in sp.And.make_args(need.body) if isinstance(part, Less | AtMost)]
    return any(need.variable in b.args and any(side.is_Rational for side in b.args) for b in bounds)
