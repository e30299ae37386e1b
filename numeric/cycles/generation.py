"""From a margin to the code that signs it for a pair: 1, -1, 0 for a tie, or OPEN for exact arithmetic.

A sign is given only where the formula is known to be defined, and its error bound excludes the others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import BooleanFunction

from certeq.core.functions import KNOWN
from certeq.core.nodes import Abs, Held, If, Max, Min, Relation, Whole
from certeq.core.sign import holds
from certeq.numeric.cycles import bounds
from certeq.numeric.cycles.batch import ExactBatch
from certeq.numeric.cycles.bounds import FALSE, TRUE, UNKNOWN, BoundedValue, Code, Test
from certeq.numeric.cycles.hoisting import FIRST, ROUNDINGS, SECOND, Hoisted, Rounded, rounded
from certeq.numeric.cycles.kernel import OPEN, Kernel
from certeq.numeric.cycles.pool import Indices
from certeq.symbolic.terms.formula import Formula


@dataclass(frozen=True)
class PairSide:
    """The lotteries that stand first, or second."""

    hoisted: Hoisted
    renaming: Mapping[sp.Symbol, sp.Symbol]  # of their symbols, to those of `hoisted`
    amounts: Mapping[sp.Symbol, Indices]  # for each payoff's symbol, its rows or columns in a table


def generate(
    margins: Sequence[Formula], first: PairSide, second: PairSide, tables: Hoisted | None, width: int
) -> Kernel:
    """The sign on which all the margins agree. `tables` is over `width` payoffs."""
    generator = _Generator({"a": first, "b": second}, tables, width)
    code = generator.code
    defined = code.all(
        generator.test(need.condition).yes for margin in margins for need in margin.requirements
    )
    terms = [generator.term(margin.expr).numerator for margin in margins]
    result = str(OPEN)
    for sign in (0, -1, 1):
        known = code.all([defined, *(code.has_sign(term, frozenset({sign})).yes for term in terms)])
        result = f"where({known}, {sign}, {result})"
    return Kernel.of(code.lines(result), generator.arrays)


class _Generator:
    def __init__(self, sides: dict[str, PairSide], tables: Hoisted | None, width: int) -> None:
        self.sides, self.tables, self.width = sides, tables, width
        self.code = Code()
        self.arrays: dict[str, Indices] = {}
        self.names: dict[Any, str] = {}
        self.term, self.test, self.owners = cache(self._term), cache(self._test), cache(self._owners)

    def _owners(self, node: sp.Basic) -> str:
        """ "a", "b", "ab", or "" for a constant."""
        symbols = node.free_symbols
        return "".join(name for name, side in self.sides.items() if not symbols.isdisjoint(side.renaming))

    def _term(self, node: Expr) -> BoundedValue:
        code = self.code
        if (hoisted := self._hoist(node)) is not None:
            return hoisted
        if node.is_Add:
            return code.sum([self.term(part) for part in self._gathered(node)])
        if node.is_Mul:
            return reduce(code.times, map(self.term, self._gathered(node)))
        match node:
            case sp.Pow():
                return self._power(*node.args)
            case sp.exp():
                return self._exp(node.exp)
            case sp.log():
                return code.log(self.term(node.args[0]))
            case sp.Function() if node.func in KNOWN and KNOWN[node.func].is_sigmoid:
                return code.sigmoid(node.func.__name__, self.term(node.args[0]))
            case Abs():
                return code.absolute(self.term(node.args[0]))
            case Min() | Max():
                return code.extreme("<" if isinstance(node, Min) else ">", *map(self.term, node.args))
            case If():
                return code.choice(self.test(node.args[0]), *map(self.term, node.args[1:]))
            case Held():
                return self.term(node.args[0])
        return UNKNOWN

    def _gathered(self, node: Expr) -> list[Expr]:
        """The operands of a sum or a product, with each lottery's own joined into one."""
        groups: dict[str, list[Expr]] = {"a": [], "b": [], "": [], "ab": []}
        for arg in node.args:
            groups[self.owners(arg)].append(arg)
        a, b, constants, mixed = groups.values()
        (a or b or a).extend(constants)
        return [node.func(*own, evaluate=False) for own in (a, b) if own] + mixed

    def _power(self, base: Expr, exponent: Expr) -> BoundedValue:
        code = self.code
        if (
            exponent == -1
            and base.is_Add
            and isinstance(rest := base - 1, sp.exp)
            and not self.term(rest).extent
        ):
            return code.exp(self.term(rest.exp), "1.0 / (1.0 + exp({}))")  # right even where exp overflows
        if exponent.is_Integer and exponent != 0:
            return code.whole_power(self.term(base), int(exponent))
        if (
            exponent.is_Rational and exponent.q < 1 << 30 and abs(exponent) < 1000
        ):  # no whole number as a float
            return code.power(self.term(base), exponent.p / exponent.q)
        power = code.exp(code.times(self.term(exponent), code.log(self.term(base))))
        return power if self.term(base).signs == {1} else replace(power, signs=bounds.ANY_SIGN)

    def _exp(self, argument: Expr) -> BoundedValue:
        """As a product of hoisted factors, if that cannot overflow."""
        parts = self._gathered(argument) if argument.is_Add else [argument]
        if all(self.owners(part) != "ab" for part in parts):
            product = reduce(self.code.times, (self.term(sp.exp(part, evaluate=False)) for part in parts))
            if product.extent and product.signs == {1}:
                return product
        return self.code.exp(self.term(argument))

    def _test(self, node: sp.Basic) -> Test:
        code = self.code
        if not node.free_symbols:
            return {True: TRUE, False: FALSE, None: bounds.OPEN}[holds(node)]
        if (hoisted := self._hoist(node)) is not None:
            return code.has_sign(hoisted, frozenset({1}))
        if isinstance(node, Relation) and (ranked := self._by_ranks(node)):
            return ranked
        if isinstance(node, Relation):
            return code.has_sign(self.term(node.lhs - node.rhs), node.signs)
        if isinstance(node, Whole) and self.term(node.args[0]).denominator == 1:
            return Test(code.let(f"{self.term(node.args[0]).size} < inf"), "False")
        if not isinstance(node, BooleanFunction):
            return bounds.OPEN
        if not isinstance(node, sp.Not | sp.And | sp.Or):
            return self.test(node.to_nnf(simplify=False))
        yeses, noes = zip(*map(self.test, node.args), strict=True)
        if isinstance(node, sp.Not):
            return Test(*noes, *yeses)
        return (
            Test(code.all(yeses), code.any(noes))
            if isinstance(node, sp.And)
            else Test(code.any(yeses), code.all(noes))
        )

    def _hoist(self, node: sp.Basic) -> BoundedValue | None:
        owners = self.owners(node)
        if not owners:
            constant = rounded([ExactBatch((), {FIRST: np.zeros(1)})(node)])
            return self._leaf(constant, lambda floats, _: f"({float(floats[0])!r})")
        if owners != "ab":
            side = self.sides[owners]
            column = side.hoisted.rounded(node.xreplace(side.renaming))
            return self._leaf(column, lambda floats, role: self._name(owners, (node, role), floats))
        if node.is_Add or node.is_Mul or _whole_power(node) or not (entry := self._entry(node)):
            return None
        assert self.tables
        formula, place = entry
        table = self.tables.rounded(formula)
        return self._leaf(table, lambda floats, role: f"{self._name('t', (formula, role), floats)}[{place}]")

    def _entry(self, node: sp.Basic) -> tuple[Any, str] | None:
        """For a term in one payoff from each side: the formula of its table, and code for its place there."""
        if self.tables is None or len(node.free_symbols) != 2:
            return None
        (a, b), sides = sorted(node.free_symbols, key=self.owners), self.sides
        if a not in sides["a"].amounts or b not in sides["b"].amounts:
            return None
        row = self._name("a", (a, "row"), sides["a"].amounts[a] * self.width)
        place = self.code.let(f"index({row} + {self._name('b', (b, 'column'), sides['b'].amounts[b])})")
        return node.xreplace({a: FIRST, b: SECOND}), place

    def _by_ranks(self, relation: Relation) -> Test | None:
        """Two entries of one table are often equal, which their ranks show and no error bound could."""
        left, right = map(self._entry, relation.args)
        if not (self.tables and left and right and left[0] == right[0]):
            return None
        if (ranks := self.tables.ranks(left[0])) is None:
            return None
        a, b = (
            self.code.let(f"{self._name('t', (formula, 'ranks'), ranks)}[{place}]")
            for formula, place in (left, right)
        )
        tests = {sign: self.code.let(f"{a} {order} {b}") for sign, order in ((-1, "<"), (0, "=="), (1, ">"))}
        yes, no = (
            [tests[sign] for sign in tests if (sign in relation.signs) == side] for side in (True, False)
        )
        return Test(self.code.any(yes), self.code.any(no))

    def _leaf(self, data: Rounded, load: Any) -> BoundedValue:
        size = "" if data.sizes is None else load(data.sizes, "sizes")
        value = load(data.values, "values")
        return self.code.term(value, lambda _: size, ROUNDINGS, data.signs, data.extent, data.denominator)

    def _name(self, kind: str, key: Any, floats: Indices) -> str:
        name = self.names.setdefault(key, f"{kind}{len(self.names)}")
        self.arrays[name] = floats
        return name


def _whole_power(node: sp.Basic) -> bool:
    return bool(node.is_Pow and node.exp.is_Integer)
