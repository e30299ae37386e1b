"""The meaning of a tree: a number, a claim, a lottery or a theory, with its domain recorded."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import pairwise
from typing import Any

import sympy as sp
from lark import Token
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError, NotationError
from certeq.core.nodes import AtMost, Equal, Less
from certeq.symbolic.calculus.divergence import diverges
from certeq.symbolic.lotteries import draws
from certeq.symbolic.lotteries.lottery import Lottery, Random, finite
from certeq.symbolic.lotteries.sums import sums_as_typed
from certeq.symbolic.notation import calls
from certeq.symbolic.notation.scope import CONSTANTS, Definition, Scope
from certeq.symbolic.notation.signs import PREFERENCES
from certeq.symbolic.notation.syntax import Node, column, parse
from certeq.symbolic.notation.words import choices, laws, theories
from certeq.symbolic.notation.words.arguments import arguments, invoke
from certeq.symbolic.terms.algebra import exact, settled
from certeq.symbolic.terms.binders import Expectation, RandomVariable, random_variables
from certeq.symbolic.terms.families import FAMILIES
from certeq.symbolic.terms.formula import Formula, guarded, operate, record
from certeq.symbolic.terms.laws import is_joint
from certeq.symbolic.terms.unknowns import base
from certeq.symbolic.theories.theory import Theory

_RELATIONS: dict[str, Callable[[Expr, Expr], Boolean]] = {
    "<": Less,
    "<=": AtMost,
    "=": Equal,
    ">": lambda a, b: Less(b, a),
    ">=": lambda a, b: AtMost(b, a),
    "!=": lambda a, b: sp.Not(Equal(a, b)),
}


def read_all(
    text: str, kind: str = "any", scope: Scope | None = None, by: "type[Reader] | None" = None
) -> list[Formula]:
    """Items separated by commas. `kind` is "number", "claim", "lottery", "theory" or "any"."""
    reader = (by or Reader)(replace(scope or Scope(), rescales=kind in ("lottery", "theory")))
    try:
        items = reader.parse(text)
        formulas = [record(partial(getattr(reader, f"read_{kind}"), item)) for item in items]
        for item, formula in zip(items, formulas, strict=True) if kind in ("number", "claim") else ():
            if any(each.serial >= 0 for each in draws.written_in(formula)):
                raise NotationError("expected a number, not a lottery; its mean is E[…]", column(item))
        return formulas
    except NotationError as error:
        raise NotationError(error.problem, error.column, text) from None


def read(
    text: str, kind: str = "any", scope: Scope | None = None, by: "type[Reader] | None" = None
) -> Formula:
    first, *others = read_all(text, kind, scope, by)
    if others:
        hint = (
            "join claims with `and`"
            if kind == "claim"
            else "a lottery goes in brackets, and 1000 has no comma"
        )
        raise NotationError(f"unexpected comma; {hint}", text.rindex(",") + 1, text)
    return first


@dataclass(frozen=True)
class Reader:
    scope: Scope

    def functions(self) -> set[str]:
        """A user's names hide the built-in ones."""
        names = self.scope.names
        return (calls.NAMES - names.keys()) | {n for n in names if isinstance(names[n], Definition | type)}

    def variables(self) -> set[str]:
        return self.scope.names.keys() - self.functions()

    def parse(self, text: str) -> list[Any]:
        """The tree of each item."""
        called = self.functions() & {*calls.ALWAYS_CALLED, *self.scope.names}
        return parse(text, called, self.variables()).children

    def in_scope(self, scope: Scope) -> "Reader":
        return replace(self, scope=scope)

    def within(self, *variables: sp.Symbol) -> "Reader":
        return Reader(self.scope.within(*variables))

    def varying(self, variable: sp.Symbol) -> "Reader":
        return Reader(self.scope.varying(variable))

    def read_any(self, node: Node) -> Any:
        with pointing_at(node):
            return getattr(self, f"_{node.data}")(*node.children)

    def read_number(self, node: Node) -> Expr:
        """A finite real number."""
        value = self.read_end(node)
        if value in (sp.oo, -sp.oo):
            raise NotationError(
                "oo may only be an end of an integral or a limit, or be compared", column(node)
            )
        return value

    def read_end(self, node: Node) -> Expr:
        """A lottery stands for a draw from it."""
        value = self.read_any(node)
        if isinstance(value, Lottery):
            value = draws.draw(self._as_typed(value, node))
        return _expect(value, Expr, "a number", node)

    def read_claim(self, node: Node) -> Boolean:
        value = self.read_any(node)
        return _expect(None if isinstance(value, Expr) else value, Boolean, "a claim, such as x > 0", node)

    def read_lottery(self, node: Node) -> Lottery:
        formula = record(lambda: self.read_any(node))
        with pointing_at(node):
            if isinstance(formula.expr, Expr):
                laws.require_joint_law(self, formula)
                return self._as_typed(draws.lottery_of(formula), node)
            return self._as_typed(_expect(formula.use(), Lottery, "a lottery", node), node)

    def _as_typed(self, lottery: Lottery, node: Node) -> Lottery:
        if getattr(lottery, "rescaled", False) and not self.scope.rescales:
            raise NotationError(
                "these probabilities do not sum to exactly 1, and a claim's are never rescaled; "
                "write fractions such as 1/3, or leave the last one out",
                column(node),
            )
        return lottery

    def read_theory(self, node: Node) -> Theory:
        name = node.children[0]
        with pointing_at(node):
            if node.data in ("name", "call") and not isinstance(self.scope.names.get(str(name)), Formula):
                return theories.theory(self, str(name), arguments(*node.children[1:]))
        theory: Theory = _expect(self.read_any(node), Theory, "a theory", node)
        return theory

    def _number(self, digits: Token) -> Expr:
        number = digits.rstrip("% \t\xa0\u202f").strip()
        if re.match(r"0[0-9]", number):
            raise InputError("a number cannot start with 0; write 1000 without a comma, and 0.5 with a point")
        limits.EXPONENT.check(10 ** len(number.lower().partition("e")[2].lstrip("+-0")) // 10)
        return exact(Decimal(number)) / (100 if digits.endswith("%") else 1)

    def _name(self, name: Token) -> Any:
        meaning = self.scope.names.get(name, CONSTANTS.get(name))
        if isinstance(meaning, Definition | type) or (meaning is None and name in calls.RESERVED):
            raise InputError(f"{name} is a function: write {name}(…)")
        if meaning is None and name.endswith("'"):
            if (copy := self._copy(name)) is not None:
                return copy
            self._refuse_primed(name)
        if meaning is None:
            return sp.Symbol(str(name))
        if not isinstance(meaning, Formula):
            return meaning
        self.scope.refuse_capture(name, meaning)
        value = meaning.use()
        if isinstance(value, Lottery):
            return draws.draw(self._as_typed(value, Node("name", [name])), str(name))
        return value

    def _copy(self, name: Token) -> Expr | None:
        """X' has the law of X, and is independent of all else. Joint variables are copied together."""
        if not isinstance(self.scope.names.get(base(name)), Formula | RandomVariable):
            return None
        original = Node("name", [name.update(value=base(name))])
        value = record(lambda: self.read_any(original)).expr
        if not (isinstance(value, Expr) and random_variables(value)):
            return None
        if is_joint(value):
            (state,) = value.args
            return value.func(draws.Draw(Random(state), state.name + name.removeprefix(base(name))))
        return draws.Draw(self.read_lottery(original), str(name))

    def _given(self, *_: Node) -> None:
        raise InputError("a bar gives a condition, as in E[Z | X]; for an absolute value write abs(x)")

    def _refuse_primed(self, name: str) -> None:
        """x' is a variable of its own, unless the prime could mean more."""
        plain = self.scope.names.get(base(name))
        if isinstance(plain, Definition):
            raise InputError(f"{name} is a function: write {name}(…), or forall(x, {name}(x) > 0)")
        if plain is not None and type(plain) is not sp.Symbol:
            raise InputError(f"{base(name)} is no function, so write diff({base(name)}, x) for {name}")

    def _call(self, name: Token, *rows: Node) -> Any:
        by_rows = name == "act" and name not in self.scope.names
        return calls.call(self, str(name), list(rows) if by_rows else arguments(*rows))

    def _expectation(self, word: Token, row: Node) -> Expr:
        """With square brackets, the word is never the user's."""
        return invoke(word, partial(laws.WORDS[word], self), arguments(row), {})

    def _brackets(self, _: Token, *rows: Node) -> Any:
        cells: list[list[Any]] = [row.children for row in rows]
        if len(cells) == len(cells[0]) == 1:
            return self.read_any(cells[0][0])
        for row in cells:
            if len(row) != 2 and not (len(row) == 1 and row is cells[-1]):
                raise NotationError(
                    "a branch is `payoff, probability`, and `;` parts branches", column(row[-1])
                )
        pairs = [[self.read_number(cell) for cell in row] for row in cells]
        if any(random_variables(part) for pair in pairs for part in pair):
            raise InputError("a branch cannot hold a lottery or a random variable; use mix(A, t, B)")
        if len(pairs) == 1:
            pairs.append([sp.S.Zero])
        if len(pairs[-1]) == 1:
            given = sp.Add(*(pair[1] for pair in pairs[:-1]))
            pairs[-1].append(sp.S.Zero if given.is_Rational and given > 1 else 1 - given)
        return finite((payoff, probability) for payoff, probability in pairs)

    def _signed(self, sign: Token, operand: Node) -> Expr:
        value = self.read_end(operand)
        return -value if sign == "-" else value

    def _sum(self, *parts: Any) -> Expr:
        terms = zip(("+", *parts[1::2]), map(self.read_number, parts[::2]), strict=True)
        return settled(sp.Add(*(-term if sign == "-" else term for sign, term in terms)))

    def _product(self, *parts: Any) -> Expr:
        factors = zip(("*", *parts[1::2]), map(self.read_number, parts[::2]), strict=True)
        return _times([operate(sp.Pow, f, sp.S.NegativeOne) if sign == "/" else f for sign, f in factors])

    def _adjacent(self, *parts: Any) -> Expr:
        factors = [part for part in parts if not isinstance(part, Token)]
        for left, right in pairwise(factors):
            name, after = left.children[0], right.children[0] if right.data == "power" else right
            is_family = left.data == "call" and name in FAMILIES and name not in self.scope.names
            if is_family and after.data == "brackets":
                raise NotationError(
                    f"{name}(…) takes no second bracket: name the function, as in `let f(x) = {name}(…)`, "
                    "and write f(…); for a product, write *",
                    column(right),
                )
        return _times([self.read_number(factor) for factor in factors])

    def _power(self, number: Node, exponent: Node) -> Expr:
        b, e = self.read_number(number), self.read_number(exponent)
        return operate(sp.exp, e) if b is sp.E else operate(sp.Pow, b, e)

    def _relation(self, *parts: Any) -> Boolean:
        if any(sign[0] in PREFERENCES for sign in parts[1::2]):
            if not all(sign[0] in PREFERENCES for sign in parts[1::2]):
                raise InputError("a chain cannot mix preferences with comparisons of numbers")
            return sp.And(*(choices.preference(self, *parts[i : i + 3]) for i in range(0, len(parts) - 1, 2)))
        terms = [record(partial(self.read_end, part)) for part in parts[::2]]
        if parts[1::2] in (("=",), ("!=",)) and (claim := self._divergence(terms, parts[::2])) is not None:
            return claim if parts[1] == "=" else ~claim
        sides = list(pairwise(term.use() for term in terms))
        if any({a, b} & {sp.oo, -sp.oo} and (a.has(Expectation) or b.has(Expectation)) for a, b in sides):
            raise InputError("expectations are taken to be finite, so they cannot be compared with oo")
        return sp.And(*(_RELATIONS[sign](*pair) for sign, pair in zip(parts[1::2], sides, strict=True)))

    def _divergence(self, terms: list[Formula], nodes: tuple[Node, ...]) -> Boolean | None:
        """To equate a sum, a limit or an integral with oo is to claim that it diverges that way."""
        for term, other in zip(terms, nodes[::-1], strict=True):
            if term.expr in (sp.oo, -sp.oo):
                with sums_as_typed():
                    return diverges(record(partial(self.read_end, other)), 1 if term.expr is sp.oo else -1)
        return None

    def _denial(self, claim: Node) -> Boolean:
        return sp.Not(self.read_claim(claim))

    def _conjunction(self, *claims: Node) -> Boolean:
        return self._left_to_right(sp.And, claims)

    def _disjunction(self, *claims: Node) -> Boolean:
        return self._left_to_right(sp.Or, claims)

    def _left_to_right(self, connective: Any, claims: tuple[Node, ...]) -> Boolean:
        result = connective()
        for claim in claims:
            with guarded(result if connective is sp.And else ~result):
                result = connective(result, self.read_claim(claim))
        return result

    def _implication(self, premise: Node, conclusion: Node) -> Boolean:
        condition = self.read_claim(premise)
        with guarded(condition):
            return sp.Implies(condition, self.read_claim(conclusion))

    def _equivalence(self, *claims: Node) -> Boolean:
        return sp.And(*(sp.Equivalent(a, b) for a, b in pairwise(map(self.read_claim, claims))))


@contextmanager
def pointing_at(node: Node) -> Iterator[None]:
    """Give a plain error the column of the innermost node that it arose in."""
    try:
        yield
    except InputError as error:
        if type(error) is not InputError:
            raise
        raise NotationError(str(error), column(node)) from None


def _times(factors: list[Expr]) -> Expr:
    numbers = [factor.as_coeff_Mul(rational=True)[0] for factor in factors]
    limits.NUMBER_LENGTH.check(sum(max(abs(n.p), n.q).bit_length() for n in numbers) * 3 // 10)
    return sp.Mul(*factors)


def _expect(value: Any, kind: type, wanted: str, node: Node) -> Any:
    if not isinstance(value, kind):
        raise NotationError(f"expected {wanted}", column(node))
    return value
