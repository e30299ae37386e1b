"""Unknown functions: their names, their derivatives and their domains.

A declaration is a set of pairs such as ("u", "concave"), ("u", "on x > 0") and ("u'", "convex"). A function
has its properties on its domain. A `smooth` one is continuous there, and has every derivative inside it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.derivatives import diff
from certeq.core.nodes import AtMost, Less
from certeq.core.text import only_if

Declared = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Domain:
    """An interval whose ends are rational or infinite."""

    low: Expr = -sp.oo
    high: Expr = sp.oo
    has_low: bool = False
    has_high: bool = False

    @property
    def interior(self) -> "Domain":
        return Domain(self.low, self.high)

    def contains(self, point: Expr) -> Boolean:
        above = self.low == -sp.oo or (AtMost if self.has_low else Less)(self.low, point)
        below = self.high == sp.oo or (AtMost if self.has_high else Less)(point, self.high)
        return sp.And(above, below)

    def __str__(self) -> str:
        if self.high == sp.oo:
            return f"x >{only_if(self.has_low, '=')} {self.low}"
        below = f"x <{only_if(self.has_high, '=')} {self.high}"
        return below if self.low == -sp.oo else f"{self.low} <{only_if(self.has_low, '=')} {below}"

    @classmethod
    def parse(cls, written: str) -> "Domain":
        """The reverse of `str`."""
        if match := re.fullmatch(r"x >(=?) (\S+)", written):
            return cls(sp.Rational(match[2]), sp.oo, bool(match[1]))
        match = re.fullmatch(r"(?:(\S+) <(=?) )?x <(=?) (\S+)", written)
        assert match
        low = sp.Rational(match[1]) if match[1] else -sp.oo
        return cls(low, sp.Rational(match[4]), bool(match[2]), bool(match[3]))


def base(name: str) -> str:
    """u, of u''."""
    return name.rstrip("'")


def order(name: str) -> int:
    """2, of u''."""
    return len(name) - len(base(name))


def name_of(call: AppliedUndef) -> str:
    return str(call.func.__name__)


def derivative_of(call: AppliedUndef) -> Expr:
    """u'(t), of u(t)."""
    return sp.Function(name_of(call) + "'")(*call.args)


def is_smooth(declared: Declared, name: str) -> bool:
    return (base(name), "smooth") in declared


def domain_of(declared: Declared, name: str) -> Domain:
    stated = (each for owner, each in declared if owner == base(name) and each.startswith("on "))
    domain = next((Domain.parse(each.removeprefix("on ")) for each in stated), Domain())
    return domain.interior if order(name) else domain


def about(declared: Iterable[tuple[str, str]], terms: Iterable[Any]) -> Declared:
    """What is declared of the terms' functions, and of their derivatives."""
    used = {base(name_of(call)) for term in terms for call in term.atoms(AppliedUndef)}
    return frozenset((name, each) for name, each in declared if base(name) in used)


class _Call(sp.Function):
    """An unknown function's value while SymPy differentiates: its name as a symbol, and its argument."""

    def fdiff(self, argindex: int = 2) -> Expr:
        name, argument = self.args
        return _Call(sp.Symbol(name.name + "'"), argument)


def differentiated(term: Expr, variable: sp.Symbol) -> Expr:
    """`term.diff(variable)`, where the derivative of u is u'. Binders must not hold the variable."""

    def marked(node: sp.Basic) -> sp.Basic:
        if variable not in node.free_symbols or not node.has(AppliedUndef):
            return node
        args = [marked(arg) for arg in node.args]
        if isinstance(node, AppliedUndef):
            return _Call(sp.Symbol("@" + name_of(node)), *args)  # no variable has such a name
        return node.func(*args)

    slope = diff(marked(term), variable)
    return slope.replace(_Call, lambda name, argument: sp.Function(name.name[1:])(argument))
