"""The library, listed. Each formula comes from running the theory's own definition on symbols."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc, signature
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.aliases import JsonObject
from certeq.jobs.display import Lines, Summary, Typeset
from certeq.symbolic.lotteries.acts import act
from certeq.symbolic.lotteries.lottery import Branch
from certeq.symbolic.lotteries.shapes import Ranked
from certeq.symbolic.terms.families import FAMILIES
from certeq.symbolic.terms.function import Function, unknown_function
from certeq.symbolic.terms.printing import amount, latex, text
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.library.catalogue import THEORIES
from certeq.symbolic.theories.theory import Theory

_EXAMPLE = Ranked(tuple(map(Branch, sp.symbols("x1:4"), sp.symbols("p1:4"))), loss_count=1)
_ACTS = [act([(payoff, None) for payoff in sp.symbols(f"{name}1:3")]) for name in "xy"]
_KEY = (
    "X and Y are the two lotteries, drawn independently. A theory that reads branches is shown on "
    f"{_EXAMPLE}, with x1 >= x2 >= 0 > x3, or on {_ACTS[0]} against {_ACTS[1]}."
)


@dataclass(frozen=True)
class LibraryEntry:
    name: str
    kind: str  # "theory" or "family"
    parameters: dict[str, str | None]  # with their defaults
    source: str
    gives: str  # "value", "margin", or the function that a family gives
    formula: Expr

    @property
    def usage(self) -> str:
        written = (name if value is None else f"{name}={value}" for name, value in self.parameters.items())
        return f"{self.name}({', '.join(written)})"

    def to_json(self) -> JsonObject:
        return vars(self) | {"formula": text(self.formula), "latex": latex(self.formula)}


@dataclass(frozen=True, repr=False)
class Library(Summary):
    entries: tuple[LibraryEntry, ...]

    def to_json(self) -> list[JsonObject]:
        return [entry.to_json() for entry in self.entries]

    def lines(self) -> Lines:
        for entry in self.entries:
            gives, formula = entry.gives, entry.formula
            yield from ((entry.name, entry.source), ("", entry.usage))
            yield "", Typeset(f"{gives} = {text(formula)}", f"{gives} = ${latex(formula)}$")
        yield "Key", _KEY


def theories() -> Library:
    """The built-in theories, and the families of utility and weighting functions."""
    families = (_family(name, family) for name, family in FAMILIES.items())
    return Library((*map(_theory, THEORIES.values()), *families))


def _theory(kind: type[Theory]) -> LibraryEntry:
    defaults = {field.name: field.default for field in kind.declared()}
    general = kind(**{name: _unknown(kind, name, default) for name, default in defaults.items()})
    if not margins.has_value(general):
        pair = _ACTS if margins.needs_branches(general) else (margins.X, margins.Y)
        gives, formula = "margin", margins.margin(general, *pair)
    else:
        gives, formula = (
            "value",
            margins.value(general, _EXAMPLE if margins.needs_branches(general) else margins.X),
        )
    return LibraryEntry(kind.name, "theory", _shown(defaults), _source(kind), gives, formula.expr)


def _unknown(kind: type[Theory], name: str, default: Any) -> Any:
    """A function or a number of this name. An option keeps its default."""
    if isinstance(default, Function):
        return unknown_function(name, kind.variable(name))
    return sp.Symbol(name) if isinstance(default, sp.Rational) else default


def _family(name: str, family: Callable[..., Expr]) -> LibraryEntry:
    variable, *parameters = signature(family).parameters.values()
    defaults = {each.name: None if each.default is each.empty else each.default for each in parameters}
    formula = family(*map(sp.Symbol, (variable.name, *defaults)))
    gives = "w(p)" if variable.name == "p" else f"u({variable.name})"
    return LibraryEntry(name, "family", _shown(defaults), _source(family), gives, formula)


def _shown(defaults: dict[str, Any]) -> dict[str, str | None]:
    return {
        name: None if value is None else amount(value) if isinstance(value, Expr) else str(value)
        for name, value in defaults.items()
    }


def _source(definition: Any) -> str:
    return (getdoc(definition) or "").partition("\n")[0]
