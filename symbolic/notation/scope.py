"""What the names in a formula stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.symbolic.lotteries.draws import Draw, law_of
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.unknowns import Declared

CONSTANTS = {"e": sp.E, "pi": sp.pi, "oo": sp.oo}


@dataclass(frozen=True)
class Definition:
    """`let f(a, b) = …`, or an unknown function applied to its parameters."""

    parameters: tuple[sp.Symbol, ...]
    formula: Formula
    lotteries: bool = False  # it may read a parameter as a sure lottery


@dataclass(frozen=True)
class Scope:
    """A name is bound to a symbol, a random variable, a `Definition`, a theory's class, or a `Formula`
    that holds a number, a claim, a lottery or a theory. Any other name is a real variable."""

    names: Mapping[str, Any] = field(default_factory=dict)
    argument: sp.Symbol | None = None  # the variable in which a family such as tk(0.61) is written
    in_theory: bool = False  # a claim takes its expectations to be finite, but a theory must require it
    seconds: float = limits.SECONDS  # for the trial of a user's class
    hidden: frozenset[sp.Symbol] = frozenset()  # here they are not what a `let` above meant by them
    functions: Declared = frozenset()  # the properties of the unknown functions
    independent: frozenset[frozenset[str]] = frozenset()  # sets of random variables, by name
    rescales: bool = False  # probabilities may sum to nearly 1, since the result will show the lottery
    numbered: frozenset[str] = frozenset()  # variables that were given numbers throughout, so cannot vary

    def bind(self, name: str, meaning: Any) -> "Scope":
        if name in CONSTANTS:
            raise InputError(f"{name} is a constant, and cannot be rebound")
        return replace(self, names={**self.names, name: meaning})

    def within(self, *variables: sp.Symbol) -> "Scope":
        """Inside a function of these variables, which hide outer names."""
        return replace(self.varying(*variables), hidden=self.hidden | {*variables})

    def varying(self, *variables: sp.Symbol) -> "Scope":
        """Inside `diff`, `integral` or `limit`, where a `let` in these variables varies with them."""
        scope = self
        for variable in variables:
            scope = scope.bind(variable.name, variable)
        argument = variables[0] if len(variables) == 1 else None
        return replace(scope, argument=argument, hidden=self.hidden - {*variables})

    def refuse_capture(self, name: str, formula: Formula, parameters: tuple[sp.Symbol, ...] = ()) -> None:
        """After `let m = p*x`, the x of m may or may not be meant as that of `u=(x - m)^2`."""
        draws = formula.expr.atoms(RandomVariable) if isinstance(formula.expr, sp.Basic) else ()
        used = formula.free_symbols.union(
            *(law_of(draw).free_symbols for draw in draws if isinstance(draw, Draw))
        )
        if both := self.hidden & {*used, *(draw.law for draw in draws)} - {*parameters}:
            x = min(both, key=str)
            mend = f"write {name} out" if isinstance(x, RandomVariable) else f"define {name}({x})"
            raise InputError(
                f"{name} depends on an outer {x}, which is hidden here; rename that {x}, or {mend}"
            )
