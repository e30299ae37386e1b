"""Formulas that know where they are defined.

SymPy builds x/x as 1, so the domain has to be recorded while a formula is built. Whatever runs under
`record` states its needs with `require`; that keeps a theory's definition free of bookkeeping.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError, UndecidedError, UndefinedError
from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Equal, Held, If, Kink, Less, Whole, adopt, free_in
from certeq.core.sign import Point
from certeq.symbolic.terms import binders
from certeq.symbolic.terms.algebra import apply, substitute

_FUNCTIONS = (*KNOWN, Kink, sp.core.function.AppliedUndef)


@dataclass(frozen=True)
class Requirement:
    condition: Boolean
    reason: str  # what to tell the user when it fails


@dataclass(frozen=True)
class Formula:
    """A number or a claim, defined just where all the requirements hold. Each may rely on those before it."""

    expr: Any
    requirements: tuple[Requirement, ...] = ()

    @property
    def domain(self) -> Boolean:
        return sp.And(*(requirement.condition for requirement in self.requirements))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.expr.free_symbols).union(*(free_in(r.condition) for r in self.requirements))

    def use(self, values: Mapping[Any, Any] | None = None) -> Any:
        """The expression, with values put in, for use within the formula that is being recorded."""
        for requirement in self.requirements:
            condition = requirement.condition
            require(substitute(condition, values) if values else condition, requirement.reason)
        return substitute(self.expr, values) if values else self.expr

    def at(self, values: Mapping[Any, Any]) -> "Formula":
        return record(lambda: self.use(values))

    def check(self, point: Point) -> None:
        """Raise unless the formula is defined at the point."""
        truths = [(point.holds(r.condition), r.reason) for r in self.requirements]
        for truth, reason in truths:
            if truth is False:
                raise UndefinedError(reason)
        for truth, reason in truths:
            if truth is None:
                raise UndecidedError(f"could not rule out that {reason}")


_recording: ContextVar[dict[Boolean, str] | None] = ContextVar("recording", default=None)


def require(condition: Any, reason: str) -> None:
    """State that the formula being built is defined only where `condition` holds."""
    needs, condition = _recording.get(), adopt(condition)
    if needs is not None and condition is not sp.true:
        needs.setdefault(condition, reason)


def record(build: Callable[[], Any]) -> Formula:
    needs: dict[Boolean, str] = {}
    token = _recording.set(needs)
    try:
        expr = build()
    finally:
        _recording.reset(token)
    return Formula(expr, tuple(Requirement(*need) for need in needs.items()))


@contextmanager
def requiring(change: Callable[[Boolean], Boolean], context: str = "") -> Iterator[None]:
    """Change each requirement that is stated within, say by a guard or a quantifier."""
    needs: dict[Boolean, str] = {}
    token = _recording.set(needs)
    try:
        yield
    finally:
        _recording.reset(token)
    for condition, reason in needs.items():
        require(change(condition), context + reason)


def guarded(guard: Boolean) -> Any:
    """What is required within is required only where the guard holds."""
    return requiring(lambda condition: sp.Or(sp.Not(guard), condition))


def quantified(
    binder: type[binders.Binder],
    quantifier: type[binders.Quantifier],
    variable: sp.Symbol,
    body: Callable[[sp.Symbol], Any],
    *outer: Expr,
) -> Any:
    """Bind a variable in a body, and in what the body requires."""

    def inside(v: sp.Symbol) -> Any:
        with requiring(lambda c: quantifier.bind(variable, lambda w: c.xreplace({v: w}), *outer)):
            return body(v)

    return binder.bind(variable, inside, *outer)


def require_operands(head: Any, *args: Expr) -> None:
    """State the domain of one operation."""
    if head in KNOWN:
        require(KNOWN[head].domain(args[-1]), KNOWN[head].undefined)
    elif head is sp.Pow:
        base, exponent = args
        base = base.args[0] if isinstance(base, Held) and base.args[0].is_Rational else base
        if not exponent.is_Integer:
            sign = Less(0, base) if exponent.is_Rational and exponent < 0 else AtMost(0, base)
            require(sp.Or(sign, Whole(exponent)), "a root or fractional power is undefined here")
        require(sp.Or(sp.Not(Equal(base, 0)), AtMost(0, exponent)), "a division by zero is undefined")


def operate(head: Any, *args: Expr) -> Expr:
    """One operation, with its domain stated."""
    require_operands(head, *args)
    return apply(head, *args)


def require_defined(expr: Any) -> Any:
    """State the domain of an expression that Python code built, and give it back in our nodes."""
    seen: set[tuple[Any, Boolean]] = set()

    def visit(node: Any, guard: Boolean) -> None:
        if (node, guard) in seen or isinstance(node, sp.Derivative | sp.Subs):
            return
        seen.add((node, guard))
        if isinstance(node, If):
            visit(node.args[0], guard)
            visit(node.args[1], guard & node.args[0])
            visit(node.args[2], guard & ~node.args[0])
        elif isinstance(node, binders.Expectation | binders.Integral):
            quantifier = binders.Surely if isinstance(node, binders.Expectation) else binders.Throughout
            with guarded(guard), requiring(lambda c: quantifier(node.variable, c, *node.outer)):
                require_defined(node.body)
        elif node in (sp.nan, sp.zoo, sp.I):
            require(~guard, "the formula has no real value here")
        elif isinstance(node, sp.Function) and not isinstance(node, _FUNCTIONS):
            raise InputError(f"certeq cannot compute with the function {node.func}")
        elif not isinstance(node, binders.Binder | sp.logic.boolalg.BooleanFunction):
            for arg in node.args:
                visit(arg, guard)
            if node.is_Pow or node.is_Function:
                with guarded(guard):
                    require_operands(node.func, *node.args)

    expr = adopt(expr)
    visit(expr, sp.true)
    return expr


def switch(cases: Iterable[tuple[Boolean, Callable[[], Expr]]]) -> Expr:
    """The `if` over cases that exclude each other and cover the domain."""
    built = []
    for condition, build in cases:
        with guarded(condition):
            built.append((condition, build()))

    def among(part: list[tuple[Boolean, Expr]]) -> Expr:
        half = len(part) // 2  # balanced, so that many cases do not nest deeply
        return (
            If(sp.Or(*(c for c, _ in part[:half])), among(part[:half]), among(part[half:]))
            if half
            else part[0][1]
        )

    return among(built) if built else sp.nan


def either(test: Boolean, then: Callable[[], Expr], otherwise: Callable[[], Expr]) -> Expr:
    """The `if` on one test. A branch that cannot be taken is not built."""
    return switch(case for case in ((test, then), (~test, otherwise)) if case[0] is not sp.false)
