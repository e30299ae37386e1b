"""The functions that parametrise a theory: a utility, a weighting function, a choice rule."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import sympy as sp
from sympy import Expr

from certeq.core.sign import holds
from certeq.symbolic.terms.formula import Formula, record, require_defined, requiring
from certeq.symbolic.terms.printing import text


@dataclass(frozen=True)
class Function:
    variable: sp.Symbol
    formula: Formula
    name: str = field(default="", compare=False)  # for messages

    @classmethod
    def of(cls, variable: sp.Symbol, body: Callable[[Expr], Any]) -> Self:
        return cls(variable, record(lambda: require_defined(body(variable))))

    @property
    def expr(self) -> Expr:
        return self.formula.expr

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.formula.free_symbols - {self.variable}

    def __call__(self, argument: Any) -> Expr:
        with requiring(lambda condition: condition, f"in {self.name}: " if self.name else ""):
            return self.formula.use({self.variable: argument})

    def at(self, values: Mapping[sp.Symbol, Expr]) -> Self:
        """With values for its parameters."""
        return replace(self, formula=self.formula.at({s: v for s, v in values.items() if s != self.variable}))

    def __str__(self) -> str:
        return text(self.expr)


class Weighting(Function):
    """A function of a probability. Where its formula fails at an end, w(0) = 0 and w(1) = 1."""

    def __call__(self, argument: Any) -> Expr:
        if argument in (0, 1) and not holds(self.formula.at({self.variable: argument}).domain):
            return sp.S(argument)
        return super().__call__(argument)


x, p, s, d = sp.symbols("x p s d")
LINEAR = Function(x, Formula(x))
UNWEIGHTED = Weighting(p, Formula(p))
