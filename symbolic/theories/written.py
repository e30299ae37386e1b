"""A user's theory, written in the notation with E[…] over X, the first lottery, and Y, the second."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.lotteries.ranks import written_out
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Exists,
    Expectation,
    Integrable,
    RandomVariable,
    Surely,
)
from certeq.symbolic.terms.formula import Formula, record, require
from certeq.symbolic.terms.laws import RankMean
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.roots import NO_ROOT, Trend, root, trend_of
from certeq.symbolic.theories.theory import Theory, ValueTheory

X, Y = RandomVariable("X"), RandomVariable("Y")


def instantiate(formula: Formula, laws: dict[RandomVariable, Lottery]) -> Expr:
    """Take each of the formula's expectations over the lottery that its variable stands for."""
    pair = Pair(laws[X], laws[Y]) if Y in laws else None

    def visit(node: sp.Basic, draws: dict[sp.Symbol, Expr]) -> sp.Basic:
        if pair and pair.shared and isinstance(node, Expectation | Surely) and (joint := _joint(node)):
            over = pair.expect if isinstance(node, Expectation) else pair.surely
            return over(lambda x, y: visit(joint.body, {**draws, joint.x: x, joint.y: y}))
        if isinstance(node, Expectation | Surely) and node.variable.law in laws:
            lottery = laws[node.variable.law]
            alone = lottery.expect if isinstance(node, Expectation) else lottery.surely
            return alone(lambda x: visit(node.body, {**draws, node.variable: x}))
        if isinstance(node, Integrable) and node.variable.law in laws:
            return record(lambda: visit(Expectation(*node.args), draws)).domain
        if isinstance(node, Equivalent):
            return solution(node, draws).expr
        if isinstance(node, Exists) and isinstance(node.args[0], Equivalent):
            return solution(node.args[0], draws).domain
        if isinstance(node, Binder):
            inside = node.mapped(lambda part: visit(part, draws))
            plain = written_out(inside) if isinstance(inside, RankMean) else None
            return inside if plain is None else plain
        return (
            apply(node.func, *(visit(arg, draws) for arg in node.args))
            if node.args
            else draws.get(node, node)
        )

    def solution(node: Equivalent, draws: dict[sp.Symbol, Expr]) -> Formula:
        """The trend is read while the means still stand, where it is plain that the chances sum to 1."""
        v = sp.Dummy(node.variable.name)
        f, domain = (part.xreplace({node.variable: v}) for part in node.inner)

        def taken() -> Expr:
            require(visit(domain, draws), NO_ROOT)
            return visit(f, draws)

        def build() -> Expr:
            trend = trend_of(f, v)
            if trend:
                trend = Trend(trend.sign, visit(trend.condition, draws))
            return root(record(taken), v, trend, tuple(visit(hint, draws) for hint in node.outer))

        return record(build)

    for need in formula.requirements:
        require(visit(need.condition, {}), need.reason)
    return visit(formula.expr, {})


class _Joint(NamedTuple):
    x: RandomVariable
    y: RandomVariable
    body: Any


def _joint(node: Binder) -> _Joint | None:
    """One E[…] in both X and Y is read as two that nest. This undoes the nesting."""
    inner = node.body
    if type(inner) is not type(node) or node.variable not in inner.free_symbols:
        return None
    drawn = {node.variable.law: node.variable, inner.variable.law: inner.variable}
    return _Joint(drawn[X], drawn[Y], inner.body) if drawn.keys() == {X, Y} else None


@dataclass(frozen=True)
class WrittenMargin(Theory):
    name = "theory"
    formula: Formula

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        return instantiate(self.formula, {X: a, Y: b})

    def __str__(self) -> str:
        return f"theory(margin={text(self.formula.expr)})"


@dataclass(frozen=True)
class _MarginWithCopies(WrittenMargin):
    """Its formula no longer says whether it was X or X' that shares a state with Y."""

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        for mean in self.formula.expr.atoms(Expectation) if Pair(a, b).shared else ():
            outer = {draw.law for draw in mean.free_symbols if isinstance(draw, RandomVariable)}
            if outer - {mean.variable.law}:
                raise InputError("a margin with a copy such as X' cannot take E[…] over shared states")
        return super().margin(a, b)


@dataclass(frozen=True)
class WrittenValue(ValueTheory):
    name = "theory"
    formula: Formula

    def value(self, lottery: Lottery) -> Expr:
        return instantiate(self.formula, {X: lottery})

    def __str__(self) -> str:
        return f"theory(value={text(self.formula.expr)})"


def written(value: Formula | None, margin: Formula | None, copies: bool) -> Theory:
    if (formula := value or margin) is None or (value and margin):
        raise InputError("theory(…) takes either value=… or margin=…")
    if formula.free_symbols & {X, Y}:
        raise InputError("in theory(…), X and Y must stand inside E[…]")
    if value and any(part.has(Y) for part in (value.expr, value.domain)):
        raise InputError("a value depends on X alone; for two lotteries write theory(margin=…)")
    shown = {Integrable(*mean.args) for mean in formula.expr.atoms(Expectation)}
    needs = (n for n in formula.requirements if not n.condition.atoms(Integrable) & shown)
    formula = Formula(formula.expr, tuple(needs))  # a lottery checks the expectations that are left
    if value:
        return WrittenValue(formula)
    return (_MarginWithCopies if copies else WrittenMargin)(formula)
