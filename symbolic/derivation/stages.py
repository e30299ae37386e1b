"""The parts of a derivation: its stages, and the names that they give."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr

from certeq.symbolic.markov.two_states import ALPHA, BETA
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.conditions import essential
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.function import Function, unknown_function
from certeq.symbolic.theories.theory import Theory


class Name(sp.Symbol):
    """Of a step's result. It is primed if the user has a symbol of that name."""


U_A, U_B, S_A, S_B, V_A, V_B, P, Q = sp.symbols("U_a U_b S_a S_b V_a V_b p q", cls=Name)
MARGIN, CHAIN = Name("margin"), {ALPHA: Name("alpha"), BETA: Name("beta")}


class NamedValue(NamedTuple):
    name: str | Expr
    value: Any  # an expression or a matrix


class Stage(NamedTuple):
    title: str
    parts: tuple[Any, ...]  # each is `Named`, or a condition


def abstract(theory: Theory) -> Theory:
    """With an unknown function for each of its functions."""
    given = theory.parameters.items()
    unknowns = {name: unknown_function(name, f.variable) for name, f in given if isinstance(f, Function)}
    return replace(theory, **unknowns)


def domain_stage(formula: Formula) -> Iterator[Stage]:
    """Conditions without symbols are for the caller to check."""
    conditions = essential(need.condition for need in formula.requirements)
    needs = [c for c in conditions if c.free_symbols or c.has(RandomVariable)]
    if needs:
        yield Stage("For payoffs that can occur, it is defined where", tuple(needs))
