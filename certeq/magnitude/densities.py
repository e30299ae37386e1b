"""Entries that are formulas: reading them, checking them, and integrating them over (0, oo).

Every symbol stands for a positive number.
"""

import re
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core import worker
from certeq.core.errors import InputError, UndecidedError, UndefinedError
from certeq.core.nodes import AtMost, If, Less
from certeq.core.sign import Point
from certeq.symbolic.algebra import substitute
from certeq.symbolic.distributions import DISTRIBUTIONS, PAYOFF, Continuous
from certeq.symbolic.formula import Formula
from certeq.symbolic.inputs import as_formula, as_lottery
from certeq.symbolic.lottery import decided_sign
from certeq.symbolic.printing import amount

_FAMILY = re.compile(rf"\s*({'|'.join(DISTRIBUTIONS)})\(")


def is_density(entry: Any, variable: sp.Symbol) -> bool:
    try:
        return variable in formula(entry, variable).free_symbols
    except InputError:  # reported later, with the entry's place
        return False


def formula(entry: Any, variable: sp.Symbol | None) -> Formula:
    """A number or a formula; with a variable, also the density of a lottery or of SymPy's random variable."""
    if isinstance(entry, str) and _FAMILY.match(entry):
        entry = as_lottery(entry)
    if isinstance(entry, Continuous) and variable:
        return Formula(
            _within(substitute(entry.density, {PAYOFF: variable}), variable, entry.low, entry.high)
        )
    if (law := getattr(getattr(entry, "pspace", None), "distribution", None)) and variable:
        if not (entry.is_symbol and isinstance(law.set, sp.Interval)):
            raise InputError("a random variable must be a continuous one, as sympy.stats makes it")
        density, low, high = (as_formula(e).expr for e in (law.pdf(variable), law.set.inf, law.set.sup))
        return Formula(_within(density, variable, low, high))
    return as_formula(entry)


def _within(density: Expr, variable: sp.Symbol, low: Expr, high: Expr) -> Expr:
    density = density if high is sp.oo else If(AtMost(variable, high), density, 0)
    return density if low in (0, -sp.oo) else If(AtMost(low, variable), density, 0)


def fault(chance: Formula, most: int | None) -> str | None:
    """Why this is no probability, or no density if there is no `most`."""
    bounds = f"must lie between 0 and {most}" if most else "cannot be negative"
    if chance.free_symbols:
        return worker.call(_refuted, chance, most, bounds)
    try:
        chance.check(Point())
    except UndefinedError as error:
        return f"has no value: {error}"
    value = chance.expr
    fits = (
        value.is_finite is not False
        and decided_sign(value) >= 0
        and not (most and decided_sign(value - most) > 0)
    )
    return None if fits else f"is {amount(value)}, but {bounds}"


def _refuted(chance: Formula, most: int | None, bounds: str) -> str | None:
    """A formula with parameters is taken on trust, since it may be meant for only some of their values."""
    from certeq.proofs.prover import decide  # z3 loads in the worker alone

    if {symbol.name for symbol in chance.free_symbols} - {"c", "m"}:
        return None
    claim = AtMost(0, chance.expr) & (AtMost(chance.expr, most) if most else sp.true)
    positive = [Formula(Less(0, symbol)) for symbol in chance.free_symbols]
    verdict = decide(Formula(claim, chance.requirements), positive, effort=1)
    point = ", ".join(f"{name} = {value}" for name, value in (verdict.witness or {}).items())
    return {"refuted": f"{bounds}, which fails at {point}", "undefined": f"has no value at {point}"}.get(
        verdict.verdict
    )


def simplified(expr: Expr) -> Expr:
    return expr if expr.is_Rational or not expr.free_symbols else sp.factor_terms(sp.together(expr))


def integral(body: Expr, variable: sp.Symbol) -> Expr:
    raise UndecidedError("")


def distribution_function(density: Expr, variable: sp.Symbol, x: sp.Symbol) -> Expr:
    raise UndecidedError("")
