"""The equivalent of a long lottery, where the margin of a sure amount c is a mean E[g(c, Y)].

Then g is compiled once, for one branch. If it has one trend in c at every payoff, so has the mean, and a
zero at which the slope is not 0 is the only one.
"""

from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from operator import mul
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core.balls import ends, join, rational
from certeq.core.errors import CerteqError
from certeq.core.nodes import If
from certeq.core.sign_sets import ANY, SignSet
from certeq.numeric import closed
from certeq.numeric.analysis.crossing import Gauge, crossing
from certeq.numeric.analysis.monotonicity import Monotonicity, known_signs
from certeq.numeric.equivalents.compiled import Compiled, compiled
from certeq.numeric.expectations import Draws, Terms, applies, law
from certeq.numeric.number import Number, bits
from certeq.numeric.operations import BITS, side
from certeq.symbolic.lotteries.lottery import Finite, Lottery, sure
from certeq.symbolic.terms.binders import Binder, Expectation, Surely
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.theories.indifference import SURE, indifference
from certeq.symbolic.theories.margins import Y
from certeq.symbolic.theories.theory import Theory

_LONG = 24  # branches


class _Integrand(NamedTuple):
    formula: Formula  # g, with its domain at one payoff
    means: dict[sp.Symbol, Expr]  # its symbols for the expectations that do not move with c
    fixed: tuple[Any, ...]  # the conditions that do not move with c


def only_equivalent(theory: Theory, lottery: Lottery, digits: int) -> Number | None:
    """None if this way does not find one, and show that there is no other."""
    if not (isinstance(lottery, Finite) and len(lottery.items) > _LONG and applies(theory, lottery)):
        return None
    if (integrand := _integrand(theory)) is None:
        return None
    with ctx.workprec(bits(digits) + BITS):
        branches = law(lottery)
        terms = Terms({Y.variable: branches})
        if not all(terms.value(condition, {}) for condition in integrand.fixed):
            return None
        means = {symbol: terms.value(mean, {}) for symbol, mean in integrand.means.items()}
        if not _is_monotone(integrand.formula, terms, means):
            return None
        bind = compiled(integrand.formula, SURE, (Y.variable, *means), ctx.prec)
        payoffs, balls = [*map(arb, branches.payoffs)], [*map(arb, means.values())]
        curves = [curve for x in payoffs if isinstance(curve := bind(x, *balls), Compiled)]
        if len(curves) < len(payoffs):
            return None

        def mean(values: list[arb]) -> arb:
            return sum(map(mul, branches.probabilities, values))

        def margin(c: Fraction) -> arb:
            at = rational(c)
            return mean([curve.value(at) for curve in curves])

        gauge = Gauge(margin, lambda c: closed.preference(theory, sure(sp.Rational(c)), lottery))
        with suppress(CerteqError):
            ce = crossing(gauge, ends(min(payoffs))[0], ends(max(payoffs))[1], digits)
            # A finite slope also shows that the margin is defined and continuous around the crossing.
            around = join(rational(ce.lower), rational(ce.upper)) + arb(0, 1) / 2**ctx.prec
            slopes = [curve.slope(around) for curve in curves]
            value, slope = (mean([each[i] for each in slopes]) for i in (0, 1))
            return ce if value.is_finite() and slope.is_finite() and not slope.contains(0) else None
    return None


def _is_monotone(integrand: Formula, terms: Terms, means: Draws) -> bool:
    def ask(term: Expr) -> SignSet:
        found = set(map(side, terms.values(term, Y.variable, means)))
        return ANY if None in found else frozenset(sign for sign in found if sign is not None)

    known = known_signs(need.condition for need in integrand.requirements)
    return Monotonicity(SURE, known, ask).trend(integrand.expr) is not None


@lru_cache(maxsize=256)
def _integrand(theory: Theory) -> _Integrand | None:
    margin = indifference(theory, Y)
    moving = [need for need in margin.requirements if need.condition.has(SURE)]
    if not any(mean.has(SURE) for mean in margin.expr.atoms(Expectation)):
        return None  # inverting it is quick, and gives a closed form
    parts = [margin.expr, *(need.condition for need in moving)]
    means = {mean: sp.Dummy() for part in parts for mean in part.atoms(Expectation) if not mean.free_symbols}
    expr, *conditions = (_inside(part.xreplace(means)) for part in parts)
    if any(part.has(Binder) for part in (expr, *conditions)) or not expr.diff(SURE).has(SURE):
        return None
    return _Integrand(
        Formula(expr, tuple(Requirement(condition, "") for condition in conditions)),
        {symbol: mean for mean, symbol in means.items()},
        tuple(need.condition for need in margin.requirements if need not in moving),
    )


def _inside(node: sp.Basic) -> sp.Basic:
    """What a term is the mean of, or what a condition asks of every payoff. Any other binder stays."""
    if isinstance(node, Expectation | Surely) and node.variable.law == Y.variable:
        return node.body.xreplace({node.variable: Y.variable})
    if isinstance(node, If):
        return If(node.args[0], *map(_inside, node.args[1:]))
    random = sum(arg.has(Binder) for arg in node.args)
    if random and (isinstance(node, sp.Add | sp.And) or (isinstance(node, sp.Mul | sp.Or) and random == 1)):
        return node.func(*map(_inside, node.args))
    return node
