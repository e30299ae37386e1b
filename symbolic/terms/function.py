"""The functions that parametrise a theory: a utility, a weighting function, a choice rule."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pickle import PicklingError
from typing import Any, Self

import cloudpickle
import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Less, Relation, Whole
from certeq.core.sign import Point, holds
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.branching import blaming, refusing_tests
from certeq.symbolic.terms.formula import (
    Formula,
    Requirement,
    record,
    require,
    require_defined,
    requiring,
    switch,
)
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.python import disagree


@dataclass(frozen=True)
class Function:
    variable: sp.Symbol
    formula: Formula
    name: str = field(default="", compare=False)  # for messages
    code: bytes | None = field(default=None, compare=False, repr=False)  # a user's callable, as it then stood

    @classmethod
    def of(cls, variable: sp.Symbol, body: Callable[[Expr], Any]) -> Self:
        return cls(variable, record(lambda: require_defined(body(variable))))

    @classmethod
    def of_callable(cls, variable: sp.Symbol, body: Callable[[Expr], Any], name: str) -> Self:
        """A user's. It is kept, to be run again on each number that the function is given."""
        argument = sp.Dummy()
        with refusing_tests(f"the callable {name}", (), [argument] if issubclass(cls, Weighting) else []):
            formula = _run(body, argument, name)
        formula = formula.at({argument: variable})
        try:
            code = None if formula.free_symbols - {variable} else cloudpickle.dumps(body)
        except (TypeError, PicklingError) as error:
            raise InputError(f"the callable {name} uses something that cannot be pickled: {error}") from error
        return cls(variable, formula, name, code)

    @property
    def expr(self) -> Expr:
        return self.formula.expr

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.formula.free_symbols - {self.variable}

    def __call__(self, argument: Any) -> Expr:
        if self.code and isinstance(argument, sp.Rational):
            self._replay(self.code, argument)
        with requiring(lambda condition: condition, self._context):
            return self.formula.use({self.variable: argument})

    def _replay(self, code: bytes, number: Expr) -> None:
        point = Point({self.variable: number})
        if point.holds(self.formula.domain) and disagree(
            self.formula, _run(_loaded(code), number, self.name), point
        ):
            raise InputError(
                f"the callable {self.name} treats numbers and symbols differently, as at {text(number)}: "
                "branch with sympy.Piecewise alone"
            )

    def require_parameters(self) -> list[Boolean]:
        """State, and give back, what the formula needs whatever its argument is."""
        needs = [n for n in self.formula.requirements if self.variable not in n.condition.free_symbols]
        for need in needs:
            require(need.condition, self._context + need.reason)
        return [fact for need in needs for fact in sp.And.make_args(need.condition)]

    def decided_at(self, number: Expr) -> tuple[Boolean, Expr]:
        """When the formula is defined at a number, and its value then, given `require_parameters`."""
        formula, facts = self.formula.at({self.variable: number}), frozenset(self.require_parameters())
        return _decided(formula.domain, facts), _decided(formula.expr, facts)

    @property
    def _context(self) -> str:
        return f"in {self.name}: " if self.name else ""

    def at(self, values: Mapping[sp.Symbol, Expr]) -> Self:
        """With values for its parameters."""
        return replace(self, formula=self.formula.at({s: v for s, v in values.items() if s != self.variable}))

    def __str__(self) -> str:
        return text(self.expr)


class Weighting(Function):
    """A function of a probability. Where its formula fails at an end, w(0) = 0 and w(1) = 1.

    A formula that fails at 1/2 too, as tk(g) does for g < 0, is no weighting function, and has no ends.
    """

    @classmethod
    def of_callable(cls, variable: sp.Symbol, body: Callable[[Expr], Any], name: str) -> Self:
        """It may treat 0 and 1 apart, so it is also run on those."""
        inside = super().of_callable(variable, body, name)
        cases: list[tuple[Boolean, Callable[[], Expr]]] = []
        for end in (sp.S.Zero, sp.S.One):
            with suppress(InputError):  # it fails there, and so the end has its usual weight
                own, usual = _run(body, end, name), record(partial(inside, end))
                if holds(own.domain) and (own.free_symbols or disagree(usual, own, Point())):
                    cases += [] if own.expr == usual.expr else [(Equal(variable, end), own.use)]
        if not cases:
            return inside
        cases.append((~sp.Or(*(condition for condition, _ in cases)), inside.formula.use))
        return replace(inside, formula=record(lambda: switch(cases)))

    def __call__(self, argument: Any) -> Expr:
        if argument not in (0, 1):
            return super().__call__(argument)
        defined, value = self.decided_at(sp.S(argument))
        if defined is not sp.true:
            defined_inside, _ = self.decided_at(sp.S.Half)
            require(defined | defined_inside, f"{self._context}the weighting function is undefined")
        return If(defined, value, argument)


_loaded = lru_cache(maxsize=64)(cloudpickle.loads)


def _run(body: Callable[[Expr], Any], argument: Expr, name: str) -> Formula:
    with blaming(f"the callable {name}"):
        return record(lambda: require_defined(body(argument)))


@lru_cache(maxsize=4096)
def _decided(term: sp.Basic, facts: frozenset[Boolean]) -> sp.Basic:
    """With 0^a written out, and without the tests that constants or the facts settle."""
    if isinstance(term, Binder | sp.Derivative | sp.Subs) or not term.args:
        return term
    args = [_decided(arg, facts) for arg in term.args]
    if term.is_Pow and args[0] == 0 and not args[1].is_Rational:
        return If(_decided(Equal(args[1], 0), facts), 1, 0)
    term = apply(term.func, *args)
    if term in facts:
        return sp.true
    if isinstance(term, AtMost) and Less(*term.args) in facts:
        return sp.true
    if isinstance(term, Equal) and facts & {Less(*term.args), Less(term.rhs, term.lhs), ~term}:
        return sp.false
    if isinstance(term, Relation | Whole) and not term.free_symbols and (truth := holds(term)) is not None:
        return sp.S(truth)
    return term


def refuse_constant(key: str, variable: sp.Symbol, formula: Formula) -> None:
    """`u=z^2` is far likelier a slip than a constant function."""
    names = set(map(str, formula.free_symbols))
    if names and variable not in formula.free_symbols:
        stray = min(names & {"x", "p", "s", "d"} or names)
        raise InputError(f"{key} is a formula in {variable}, not in {stray}")


x, p, s, d = sp.symbols("x p s d")
LINEAR = Function(x, Formula(x))
UNWEIGHTED = Weighting(p, Formula(p))


def unknown_function(name: str, variable: sp.Symbol) -> Function:
    """One that is only a name, to show a theory's formula. In p it is a weighting function."""
    inside = Requirement(Less(0, variable) & Less(variable, 1), "w(0) is 0, and w(1) is 1")
    return Function(variable, Formula(sp.Function(name)(variable), (inside,) if variable.name == "p" else ()))
