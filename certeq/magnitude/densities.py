"""Entries that are formulas: reading them, checking them, and integrating them over (0, oo).

Every symbol stands for a positive number.
"""

import re
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits, worker
from certeq.core.errors import InputError, UndecidedError, UndefinedError
from certeq.core.nodes import AtMost, If, Less, adopt
from certeq.core.sign import Point
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS, PAYOFF, Continuous
from certeq.symbolic.lotteries.lottery import decided_sign
from certeq.symbolic.notation.inputs import as_formula, as_lottery
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Integral
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.printing import amount, text

_SHORT = 200  # operations in a formula that is worth tidying
_CASES = 12  # how deeply a distribution function may branch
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
    """The shortest of a few forms, by the laws of powers of positive numbers."""
    if expr.is_Rational or sp.count_ops(expr) > _SHORT:
        return expr
    positive = {symbol: sp.Dummy(symbol.name, positive=True) for symbol in sp.ordered(expr.free_symbols)}
    joined = sp.powsimp(sp.expand_power_base(expr.xreplace(positive)))
    forms = [joined, sp.powsimp(sp.factor_terms(sp.together(joined)))]
    exponents = [power.exp for power in joined.atoms(sp.Pow) if power.exp.is_Rational]
    if positive and joined.is_rational_function() and all(abs(exponent) < 20 for exponent in exponents):
        forms.append(sp.factor(joined))
    return adopt(min(forms, key=sp.count_ops).xreplace({dummy: symbol for symbol, dummy in positive.items()}))


def integral(body: Expr, variable: sp.Symbol) -> Expr:
    return body if body == 0 else worker.call(_closed_form, body, variable, sp.oo)


def distribution_function(density: Expr, variable: sp.Symbol, x: sp.Symbol) -> Expr:
    return worker.call(_in_pieces, density, variable, x, ())


def _in_pieces(density: Expr, variable: sp.Symbol, x: sp.Symbol, facts: tuple[Boolean, ...]) -> Expr:
    """An `if` wherever it matters on which side of a jump x lies."""
    if not facts:
        return If(Less(0, x), _in_pieces(density, variable, x, (Less(0, x),)), 0)
    try:
        return _closed_form(density, variable, x, facts)
    except UndecidedError as error:
        doubt = error.__cause__.args if error.__cause__ else ()
        if not (
            doubt and isinstance(test := doubt[0], Less) and x in test.free_symbols and len(facts) < _CASES
        ):
            raise
    return If(test, *(_in_pieces(density, variable, x, (*facts, side)) for side in (test, ~test)))


def _closed_form(body: Expr, variable: sp.Symbol, high: Expr, facts: tuple[Boolean, ...] = ()) -> Expr:
    """From 0 to `high`. The prover vouches for each condition on which the calculation relies."""
    from certeq.proofs.prover import new_search
    from certeq.proofs.trusted.kernel import Goal
    from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
    from certeq.symbolic.calculus.integrals import calculate

    node, search = Integral(variable, body, sp.S.Zero, high), new_search(limits.SECONDS).at(1)
    known = [*(Less(0, symbol) for symbol in sp.ordered(node.free_symbols)), *facts]
    scaled = node
    if body.has(sp.log(variable)):  # as for a lognormal law: integrate over the logarithm
        u = sp.Symbol("_u")
        inner = substitute(body * variable, {sp.log(variable): u, variable: sp.exp(u)})
        scaled = Integral(u, inner, -sp.oo, sp.log(high))
    try:
        result = calculate(
            scaled, Assumptions(lambda condition: search.prove(Goal((), condition).given(*known)))
        )
    except StuckError as stuck:
        raise UndecidedError(f"found no closed form for {text(node)} that could be verified") from stuck
    if result.value is None:
        raise UndefinedError(f"{text(node)} diverges")
    return simplified(result.value)
