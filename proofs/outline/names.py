"""Terms in the user's words: `let` names, calls as they were typed, and no branch that the facts exclude."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count, pairwise, product
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from certeq.core.errors import CerteqError, InputError
from certeq.core.nodes import AtMost, Equal, Held, If, Less
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.infinite_limits import is_infinite, unbounded
from certeq.proofs.outline.roots import RootWithin, bounds_of, rebound
from certeq.proofs.trusted.kernel import negation
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.signs import Signs, signs_from
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.reader import read
from certeq.symbolic.notation.scope import Definition, Scope
from certeq.symbolic.notation.typesetting import typeset
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Limit
from certeq.symbolic.terms.families import FAMILIES
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.printing import amount, text
from certeq.symbolic.theories.satisfaction import Complies

_WORD = re.compile(r"[^\W\d]\w*'*")
_CALL = re.compile(rf"({_WORD.pattern})[(\[]")
_PRINTED_WELL = ("E", "exp", "log", "sqrt", "abs", "min", "max", "if")
_FAMILY = 17  # nodes, below which the value of a family is as clear as its name
_MOST_ARGUMENTS = 24  # parts of a formula at which each named function is tried


class Named(Expr):
    """(text, LaTeX, count, *terms): a name. So many of the terms are its arguments; the rest it mentions."""

    is_commutative, is_number = True, False

    @classmethod
    def of(cls, name: str, arguments: Sequence[Expr] = (), mentions: Sequence[Expr] = ()) -> "Named":
        return cls(Str(name), Str(typeset(name)), sp.Integer(len(arguments)), *arguments, *mentions)

    @classmethod
    def amount(cls, number: sp.Rational) -> Expr:
        """A decimal rather than a long fraction."""
        return cls.of(amount(number)) if number.q >= 1000 and "." in amount(number) else number

    def _arguments(self, printer: Printer) -> str:
        return ", ".join(map(printer._print, self.args[3 : 3 + self.args[2]]))

    def _notation(self, printer: Printer) -> str:
        return str(self.args[0].name) + (f"({self._arguments(printer)})" if self.args[2] else "")

    def _latex(self, printer: Printer) -> str:
        arguments = rf"\left({self._arguments(printer)}\right)" if self.args[2] else ""
        return f"{{{self.args[1].name}{arguments}}}"


class Typed(Boolean):
    """A condition, by the text in which it was typed."""

    def _notation(self, _: Printer) -> str:
        return str(self.args[0].name)

    def _latex(self, _: Printer) -> str:
        return typeset(self.args[0].name)


class Bracketed(Expr):
    """A summand that keeps its brackets, so that the reader sees which fact it is."""

    is_commutative, is_number = True, False

    def _notation(self, printer: Printer) -> str:
        return f"({printer._print(self.args[0])})"

    def _latex(self, printer: Printer) -> str:
        return rf"\left({printer._print(self.args[0])}\right)"


class Curve(NamedTuple):
    """A named function of one variable."""

    name: str
    variable: Expr
    body: Expr
    least: int = 0  # nodes of a value that is worth its name

    def __call__(self, argument: Expr) -> Named:
        return Named.of(self.name, [argument])


class Names:
    def __init__(self, context: Context, typed: str, symbols: set[str]) -> None:
        """`symbols` has the names that the proof itself uses."""
        self.scope = scope = context.reading_scope
        self.lets: dict[Expr, Named] = {}
        self.calls: dict[Expr, Named] = {}
        self.conditions: dict[Boolean, Typed] = {}
        self.typed: dict[str, Expr] = {}  # each call that stands for a formula
        self.solved: set[Expr] = set()  # implicit values, and the terms whose signs have placed them
        self.curves: list[Curve] = []
        self.own: dict[tuple[Expr, Expr], Curve] = {}  # the functions that the outline names
        self.amounts: dict[Expr, sp.Symbol] = {}
        texts = [typed, *(line.text for line in context.history if line.keyword == "assume")]
        for line in (line.text for line in reversed(context.history) if line.keyword == "let"):
            name = _WORD.findall(line)[0]
            if name in _WORD.findall(" ".join(texts)):  # a definition uses only earlier ones
                texts.append(line)
                if name not in symbols:
                    self._define(name, scope.names.get(name))
        for name, call in dict.fromkeys(pair for each in texts for pair in calls(each)):
            with suppress(CerteqError):
                self._read(name, call, scope)
        self.users = {*_WORD.findall(" ".join(texts))}  # the words that the user typed
        self.taken = {*symbols, *scope.names, *self.users}
        self._others: dict[str, str] = {}

    def _define(self, name: str, meaning: Any) -> None:
        if isinstance(meaning, Formula) and _is_compound(meaning.expr):
            self.lets.setdefault(meaning.expr, Named.of(name))
        elif isinstance(meaning, Definition) and len(meaning.parameters) == 1:
            self.curves.append(Curve(name, meaning.parameters[0], meaning.formula.expr))

    def _read(self, name: str, call: str, scope: Scope) -> None:
        if name in FAMILIES and name not in scope.names:
            x = sp.Symbol("_x")
            self.curves.append(Curve(call, x, read(call, "number", scope.varying(x)).expr, _FAMILY))
        elif name == "satisfies":
            self.conditions[read(call, "claim", scope).expr] = Typed(Str(call))
        elif name not in _PRINTED_WELL and name not in CHOICES:
            self.typed[call] = value = read(call, "number", scope).expr
            self._call(call, value)
            if name == "diff" and "diff(" in (operand := arguments(call)[0]):
                self.typed[operand] = read(operand, "number", scope).expr
        if name in (*CHOICES, "ce"):  # a value that is defined implicitly has no formula to show
            theory, *lotteries = arguments(call)
            for each in (f"value({theory}, {lottery})" for lottery in lotteries):
                if isinstance(value := read(each, "number", scope).expr, Equivalent):
                    self._call(each, value)

    def _call(self, call: str, value: Expr) -> None:
        mentions = [x for x in sp.ordered(value.free_symbols) if x.name in _WORD.findall(call)]
        if _is_compound(value) and text(value) != call:
            self.calls.setdefault(value, Named.of(call, (), mentions))

    def letter(self, letters: Sequence[str]) -> str:
        """Take the first that is free."""
        self.taken.add(name := next(self._free(letters)))
        return name

    def variable(self, letters: str) -> sp.Symbol:
        """One that is free, for use within a sentence."""
        return sp.Symbol(next(self._free(letters)))

    def amount(self, root: Expr) -> sp.Symbol:
        """A letter for an equivalent, the same each time."""
        if root not in self.amounts:
            self.amounts[root] = sp.Symbol(self.letter([f"c_{i}" for i in range(10)]))
        return self.amounts[root]

    def apart(self, name: str) -> str:
        """The name, or else, if the user has typed it, a free letter that is the same each time."""
        if name in self.users and name not in self._others:
            self._others[name] = self.letter("DKLQ" if name[0].isupper() else "svmn")
        return self._others.get(name, name)

    def opened(self, root: Expr) -> Expr:
        """With a variable that is not the user's, so that their facts say nothing of it."""
        return rebound(root, sp.Symbol(self.apart(root.variable.name)))

    def _plain_roots(self, term: sp.Basic, signs: Signs) -> sp.Basic:
        """Those that have no name. Two that the facts make the same are then one term."""
        if isinstance(term, Named) or not term.has(Equivalent):
            return term
        if not isinstance(term, Equivalent):
            return term.func(*(self._plain_roots(arg, signs) for arg in term.args))
        root = self.opened(term)
        c, bounds = root.variable, bounds_of(root, signs)
        inside = signs_from((*(fact for fact in signs.facts if c not in fact.free_symbols), *bounds))
        return (RootWithin if bounds else Equivalent)(c, pruned(root.body, inside), sp.And(*bounds))

    def _free(self, letters: Sequence[str]) -> Iterator[str]:
        names = (letter + (f"_{i}" if i else "") for i in count() for letter in letters)
        return (name for name in names if name not in self.taken)

    def curve(self, letters: str, variable: Expr, body: Expr) -> Curve:
        curve = self.own[variable, body] = Curve(self.letter(letters), variable, body)
        self.evaluate(curve, variable)
        return curve

    def evaluate(self, curve: Curve, argument: Expr) -> None:
        """From here on, the function's value there goes by its name."""
        self.calls.setdefault(_at(curve, argument), curve(argument))

    def shown(self, term: Any, signs: Signs, aliases: Mapping[Any, Named]) -> Any:
        term = term.xreplace(self.conditions) if term.has(Complies) else term
        term = term.replace(is_infinite, _as_typed) if term.has(Limit) else term
        return self._named(pruned(term, signs), signs, {**aliases, **self.calls, **self.lets})

    def unfolded(self, term: Any, signs: Signs, aliases: Mapping[Any, Named]) -> Any:
        term = pruned(term, signs)
        whole = {value for value in self.lets if pruned(value, signs) == term}
        roots = {value: name for value, name in self.calls.items() if isinstance(value, Binder)}
        return self._named(
            term, signs, {**aliases, **roots} | {v: name for v, name in self.lets.items() if v not in whole}
        )

    def _named(self, term: Any, signs: Signs, values: Mapping[Expr, Named]) -> Any:
        parts = [part for part in sp.preorder_traversal(term) if isinstance(part, Expr)]
        arguments = sorted(dict.fromkeys(parts), key=size)[:_MOST_ARGUMENTS] if self.curves else []
        table = {pruned(value, signs): name for value, name in values.items()}
        for curve, argument in product(self.curves, arguments):
            if size(value := pruned(_at(curve, argument), signs)) >= curve.least and not argument.has(value):
                table.setdefault(value, curve(argument))
        worthwhile = [pair for pair in table.items() if _is_compound(pair[0]) and not unreal(pair[0])]
        named = abbreviated(term, dict(sorted(worthwhile, key=lambda pair: -size(pair[0]))))
        return _without_powers_of_zero(self._plain_roots(named, signs), signs)


def _as_typed(claim: Equal) -> Boolean:
    limit, sign = unbounded(claim.lhs) or (claim.lhs, 0)
    return Equal(limit, sign * Named.of("oo"))


@lru_cache(maxsize=4096)
def size(term: sp.Basic) -> int:
    return 1 if isinstance(term, Named) else 1 + sum(map(size, term.args))


def outside_binders(term: sp.Basic, values: Mapping[Expr, Expr]) -> sp.Basic:
    """With these values put in, but not within a binder, whose name would then be lost."""
    if term in values or isinstance(term, Binder) or not (values and term.has(*values)):
        return values.get(term, term)
    return term.func(*(outside_binders(arg, values) for arg in term.args))


def released(term: Expr) -> Expr:
    """Without the brackets that were kept for the reader."""
    return term.replace(lambda node: isinstance(node, Held | Bracketed), lambda node: node.args[0])


def pruned(term: sp.Basic, signs: Signs, bound: frozenset[Expr] = frozenset()) -> sp.Basic:
    if not term.has(If):
        return term
    if isinstance(term, If) and bound.isdisjoint(term.args[0].free_symbols):
        truth = signs.holds(term.args[0])
        if truth is not None:
            return pruned(term.args[1 if truth else 2], signs, bound)
        if (test := plain_test(term.args[0], signs)) in (sp.true, sp.false):
            return pruned(term.args[1 if test is sp.true else 2], signs, bound)
        if test != term.args[0]:
            return pruned(If(test, *term.args[1:]), signs, bound)
    inner = bound | {term.variable} if isinstance(term, Binder) else bound
    return term.func(*(pruned(arg, signs, inner) for arg in term.args))


def plain_test(test: Boolean, signs: Signs) -> Boolean:
    """One comparison, or none, in place of a compound test that comes to no more."""
    test = _open_part(test, signs)
    if not isinstance(test, sp.And | sp.Or) or test.has(Binder, If):
        return test
    orders = [side for each in sp.ordered(test.atoms(Less, AtMost)) for side in (each, negation(each))]
    if follows(test, ()) or follows(sp.false, [test]):
        return sp.true if follows(test, ()) else sp.false
    return next((each for each in orders if follows(each, [test]) and follows(test, [each])), test)


def _open_part(test: Boolean, signs: Signs) -> Boolean:
    """Without the conditions that the signs decide."""
    if (truth := signs.holds(test)) is not None:
        return sp.true if truth else sp.false
    if test.is_Not:
        return negation(_open_part(test.args[0], signs))
    if isinstance(test, sp.And | sp.Or):
        return test.func(*(_open_part(part, signs) for part in test.args))
    return test


def _without_powers_of_zero(term: sp.Basic, signs: Signs) -> sp.Basic:
    """0^a is 0 where a is positive. A statement that says no more than that is kept."""
    bound = {binder.variable for binder in term.atoms(Binder)}
    powers = (each for each in term.atoms(sp.Pow) if each.base == 0 and bound.isdisjoint(each.free_symbols))
    zeros = {each: sp.S.Zero for each in powers if signs.positive(each.exp)}
    plain = term.xreplace(zeros) if zeros else term
    return term if plain in (sp.true, sp.false) or (zeros and unreal(plain)) else plain


def abbreviated(term: sp.Basic, table: Mapping[Expr, Named]) -> sp.Basic:
    """With the name for each of the table's terms, also where that is only part of a sum or a product."""
    if term in table:
        return table[term]
    if not (table and term.args) or isinstance(term, Named | Equivalent):
        return term
    if isinstance(term, Binder):  # a name must not hide the bound variable
        x = term.variable
        table = {v: name for v, name in table.items() if x not in v.free_symbols or x in name.free_symbols}
    for value, name in table.items() if term.is_Add or term.is_Mul else ():
        if value.func is term.func and (found := _within(term, value)):
            k, rest = found
            return term.func(k * name, abbreviated(rest, table))
    args = tuple(abbreviated(arg, table) for arg in term.args)
    return term if args == term.args else term.func(*args)


def _within(term: Expr, value: Expr) -> tuple[Expr, Expr] | None:
    """A number k, and what the sum or product holds beside k times the value."""
    if term.is_Mul:
        (k, own), (c, part) = term.as_coeff_Mul(), value.as_coeff_Mul()
        factors, wanted = sp.Mul.make_args(own), sp.Mul.make_args(part)
        found = {*wanted} <= {*factors} and (len(wanted) > 1 or k == c)
        return (k / c, sp.Mul(*(f for f in factors if f not in wanted))) if found else None
    terms, parts = term.as_coefficients_dict(), value.as_coefficients_dict()
    ratios = {terms.get(part, sp.S.Zero) / c for part, c in parts.items()}
    if len(ratios) > 1 or 0 in ratios:
        return None
    return ratios.pop(), sp.Add(*(c * part for part, c in terms.items() if part not in parts))


def _is_compound(term: sp.Basic) -> bool:
    return isinstance(term, Expr) and size(term) > 3


@lru_cache(maxsize=4096)
def _at(curve: Curve, argument: Expr) -> Expr:
    try:
        return substitute(curve.body, {curve.variable: argument})
    except (InputError, TypeError, ValueError):  # SymPy cannot sort the nan of an undefined value
        return sp.nan


def calls(typed: str) -> Iterator[tuple[str, str]]:
    """Each name that brackets follow, and its text to the end of those."""
    for match in _CALL.finditer(typed):
        depth = 0
        for end in range(match.end() - 1, len(typed)):
            depth += (typed[end] in "([") - (typed[end] in ")]")
            if not depth:
                yield match[1], " ".join(typed[match.start() : end + 1].split())
                break


def arguments(call: str) -> list[str]:
    inside = re.split(r"[(\[]", call, maxsplit=1)[1][:-1]
    depths = [sum((c in "([") - (c in ")]") for c in inside[:i]) for i in range(len(inside))]
    cuts = [-1, *(i for i, c in enumerate(inside) if c == "," and not depths[i]), len(inside)]
    return [inside[a + 1 : b].strip() for a, b in pairwise(cuts)]
