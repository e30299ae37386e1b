"""Equivalents where the sure amount c stands under an integral, or in a very long sum.

The margin is evaluated at one c after another. Its sign change is a zero once it is shown continuous there.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count, islice, product
from math import inf

import sympy as sp
from flint import ctx
from sympy import Expr

from certeq.core.balls import ends
from certeq.core.errors import InputError, UndecidedError, UndefinedError
from certeq.core.nodes import Equal, If, Kink, branches_of
from certeq.core.sign import Point
from certeq.numeric import closed
from certeq.numeric.analysis.crossing import Gauge, Hull, crossing, require_continuous
from certeq.numeric.analysis.intervals import Enclosures
from certeq.numeric.analysis.solution_sets import runs, solution_set
from certeq.numeric.integration.integrals import integrated
from certeq.numeric.number import Number
from certeq.symbolic.lotteries.countable import Countable
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.draws import Derived, drawn_in, law_of
from certeq.symbolic.lotteries.lottery import Finite, Lottery, Mixture, sure
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Integral
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.sums import Sum
from certeq.symbolic.theories.indifference import SURE
from certeq.symbolic.theories.theory import Theory


def extent(lottery: Lottery) -> tuple[Fraction, Fraction]:
    """Roughly the range of its payoffs; for an unbounded lottery, a range where most of them lie."""
    amounts = [Fraction(_bound(payoff, 1)) for payoff in _typical(lottery)]
    return min(amounts, default=Fraction(0)), max(amounts, default=Fraction(1))


def _typical(lottery: Lottery) -> Sequence[Expr]:
    if isinstance(lottery, Mixture):
        return [*_typical(lottery.first), *_typical(lottery.second)]
    if not isinstance(lottery, Derived):
        return lottery.typical if isinstance(lottery, Continuous | Countable) else lottery.payoffs
    variables = drawn_in(lottery.payoff)
    corners = islice(product(*(_typical(law_of(variable)) for variable in variables)), 256)
    payoffs = (
        substitute(lottery.payoff.expr, dict(zip(variables, corner, strict=True))) for corner in corners
    )
    return [payoff for payoff in payoffs if Point().ball(payoff, 64).is_finite()]


def under_integrals(
    theory: Theory, lottery: Lottery, formula: Formula, digits: int
) -> tuple[Number, bool | None]:
    """An equivalent, and True if it is shown to be the only one."""
    ce = _crossing(theory, lottery, digits)
    if ce.lower < ce.upper:
        if any(
            SURE in switch.args[0].free_symbols
            for node in formula.expr.atoms(Sum)
            for switch in node.atoms(If)
        ):
            raise UndecidedError(
                f"the preference turns at {ce.decimal}, but perhaps by a jump past indifference"
            )
        require_continuous(formula, SURE, ce)
        _require_dominated(formula, ce)
    return ce, _monotone(formula) or None


def by_bracketing(lottery: Finite, formula: Formula, digits: int) -> tuple[Number, bool | None]:
    """The same for a long sum."""

    def within(c: Fraction) -> Point:
        formula.check(point := Point({SURE: sp.Rational(c)}))
        return point

    gauge = Gauge(lambda c: within(c).ball(formula.expr, ctx.prec), lambda c: within(c).sign(formula.expr))
    require_continuous(formula, SURE, ce := crossing(gauge, *extent(lottery), digits))
    return ce, _monotone(formula) or None


def _crossing(theory: Theory, lottery: Lottery, digits: int) -> Number:
    gauge = Gauge(
        lambda c: closed.margin_ball(theory, sure(sp.Rational(c)), lottery),
        lambda c: closed.preference(theory, sure(sp.Rational(c)), lottery),
    )
    return crossing(gauge, *extent(lottery), digits)


def _require_dominated(formula: Formula, ce: Number) -> None:
    """An integral is continuous in c if its integrand is, and has one integrable bound for all c nearby."""
    widths = count(1)  # each blend is a constant of its own, so that none cancels

    def blurred(node: Expr) -> Expr:
        """Where a switch moves with c, any blend of its two branches."""
        if not node.has(If, Kink):
            return node
        if isinstance(node, Binder):
            return node.mapped(blurred)
        if isinstance(node, If | Kink):
            test, *branches = branches_of(node)
            if test.free_symbols > {SURE}:
                return sp.Add(*(Hull(0, 1 + Fraction(1, next(widths))) * blurred(part) for part in branches))
        return node.func(*map(blurred, node.args))

    needs = tuple(replace(need, condition=blurred(need.condition)) for need in formula.requirements)
    with suppress(InputError, UndecidedError):
        near = integrated(Formula(blurred(formula.expr), needs).at({SURE: Hull(ce.lower, ce.upper)}), 1)
        if Point().ball(near.expr, 32).is_finite():
            return
    raise UndecidedError(f"the preference turns at {ce.decimal}, but a jump there could not be ruled out")


def _monotone(formula: Formula) -> bool:
    """Whether all terms of the margin have one strict trend, on an interval that holds its whole domain."""
    plain = Formula(sp.true, tuple(need for need in formula.requirements if not need.condition.has(Binder)))
    domain = [run for run in runs(solution_set(plain, SURE, -sp.oo, sp.oo)) if run.outcome != "undefined"]
    low, high = domain[0].low.low, domain[-1].high.high
    if any(_may_vanish(formula, end) for end in (low, high) if abs(end) != inf):
        return False
    trends, margin = set(), formula.expr
    with ctx.workprec(128):
        enclosures = Enclosures(SURE, {SURE: (low, high)})
        while isinstance(margin, If) and isinstance(test := margin.args[0], Equal):
            if test.has(Binder) or not enclosures.of(test.lhs - test.rhs).sign:
                return False
            margin = margin.args[2]
        for term in sp.Add.make_args(margin):
            integrals = [part for part in sp.Mul.make_args(term) if isinstance(part, Integral)]
            ranges = {SURE: (low, high)}
            if any(end.free_symbols for node in term.atoms(Integral, Sum) for end in node.outer):
                return False
            if len(sums := [part for part in sp.Mul.make_args(term) if isinstance(part, Sum)]) == 1:
                n, body, first, last = sums[0].args
                ranges[n] = (_bound(first - sp.S.Half**20, 0), _bound(last + 1, 1))
                term = term / sums[0] * body
            elif len(integrals) == 1:
                ranges[integrals[0].variable] = (
                    _bound(integrals[0].outer[0], 0),
                    _bound(integrals[0].outer[1], 1),
                )
                term = term / integrals[0] * integrals[0].body
            trends.add(None if term.has(Binder) else Enclosures(SURE, ranges, _positive(term)).of(term).trend)
    return trends - {0} in ({1}, {-1})


def _positive(term: Expr) -> Callable[[Expr], int]:
    """What must be positive wherever the term is defined."""
    arguments = {call.args[0] for call in term.atoms(sp.log)} if not term.has(If) else set()
    return lambda part: int(part in arguments)


def _may_vanish(formula: Formula, c: Fraction) -> bool:
    try:
        return not Point().sign(integrated(formula.at({SURE: sp.Rational(c)}), 1).expr)
    except (UndefinedError, UndecidedError) as error:
        return isinstance(error, UndecidedError)


def _bound(end: Expr, side: int) -> Fraction | float:
    """From below if `side` is 0, and from above if it is 1."""
    if end.is_Rational:
        return Fraction(end.p, end.q)
    return float(end) if end in (sp.oo, -sp.oo) else ends(Point().ball(end, 64))[side]
