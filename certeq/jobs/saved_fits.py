"""A fit's result, or the JSON that was saved of it, in place of a theory."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import sympy as sp

from certeq.core.errors import InputError
from certeq.files import read_text
from certeq.symbolic.notation.inputs import as_theory
from certeq.symbolic.terms.algebra import exact
from certeq.symbolic.theories.theory import Theory


class Fitted(NamedTuple):
    """A theory at its estimates, rounded to six digits, with the choice rule that was fitted beside it."""

    theory: Theory
    rule: str
    sensitivity: float
    tremble: float

    @classmethod
    def of(cls, theory: Theory, rule: str, parameters: Mapping[str, float]) -> "Fitted":
        values = {s: exact(float(f"{parameters[s.name]:.6g}")) for s in theory.free_symbols}
        own = {name: float(value) for name, value in parameters.items() if sp.Symbol(name) not in values}
        return cls(theory.at(values), rule, own.get("sensitivity", 1), own.get("tremble", 0))


def as_fitted(value: Any) -> Fitted | None:
    """None for anything that is neither a fit nor the name of a JSON file."""
    if hasattr(value, "standard_errors"):
        return Fitted.of(value.theory, value.rule, value.parameters)
    if not (isinstance(value, str | os.PathLike) and str(value).lower().endswith(".json")):
        return None
    try:
        saved = json.loads(read_text(value))
        if saved.get("python_class"):
            raise InputError(f"{value} is a fit of a Python class; name the class, with the estimates")
        if saved["rule"] not in ("logit", "probit", "ce", "share", "stated"):
            raise ValueError
        return Fitted.of(as_theory(str(saved["theory"])), saved["rule"], saved["parameters"])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{value} is not one pooled fit, as `certeq fit THEORY --save FILE` writes it"
        ) from None
