"""A function made to order: solve for its values and derivatives at the points that matter.

With all other unknowns fixed, a problem speaks of one function at a few points. Its values there are linear
in the coefficients of basis functions with knots at those points, so z3 can solve for the coefficients.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import pairwise, product
from math import inf
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
import z3
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Kink, Less
from certeq.proofs.sampling.bases import KNOT, RATE, Family, Term
from certeq.proofs.sampling.floats import compiled
from certeq.proofs.sampling.points import approximate
from certeq.proofs.sampling.unknowns import rational
from certeq.proofs.sampling.z3_watch import check
from certeq.proofs.trusted.witness import ARGUMENT
from certeq.symbolic.terms import binders
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.unknowns import name_of, order

_MOST_POINTS = 16
_WORK = 300_000  # for each call, in z3's own measure
_ROUND = [sp.Rational(n) for n in ("1", "2", "1/2", "3", "4", "5", "10", "1/4", "1/10", "100", "1/100")]
_IN_Z3: dict[Any, Any] = {
    sp.Add: lambda *terms: reduce(add, terms),
    sp.Mul: lambda *factors: reduce(mul, factors),
    If: z3.If,
    Less: lambda a, b: a < b,
    AtMost: lambda a, b: a <= b,
    Equal: lambda a, b: a == b,
    sp.Not: z3.Not,
    sp.And: z3.And,
    sp.Or: z3.Or,
    sp.Implies: z3.Implies,
    sp.Equivalent: lambda *truths: z3.And(*(a == b for a, b in pairwise(truths))),
}


class _UnsuitableError(Exception):
    """The conditions are not polynomial in the function's values."""


def interpolated(conditions: list[Boolean], name: str, family: Family) -> Iterator[Expr]:
    """Formulas at which the conditions, whose only unknown is this function, seem to hold."""
    marks = {call.args[0] for each in conditions for call in each.atoms(AppliedUndef)}
    points = sorted(each for each in marks if each.is_Rational and family.domain.contains(each))
    conditions = [_at_points(each, points) for each in conditions]
    if family.weighting:
        conditions += [Equal(sp.Function(name)(end), end) for end in (0, 1)]
    calls = [*sp.ordered({call for each in conditions for call in each.atoms(AppliedUndef)})]
    if not 0 < len(points) <= _MOST_POINTS or any(
        call.args[0].atoms(sp.Symbol, AppliedUndef) for call in calls
    ):
        return
    context = z3.Context()  # so that earlier claims cannot change the witness
    values = {call: z3.Real(f"y{i}", context) for i, call in enumerate(calls)}
    try:
        statements = [_translated(each, values, context) for each in conditions]
    except _UnsuitableError:
        return
    for terms in _stocks(family, points):
        solver = z3.Solver(ctx=context)
        solver.set(rlimit=_WORK)
        weights = _tie(solver, family, terms, values)
        solver.add(*statements)
        if check(solver, _WORK, inf) == z3.sat:
            found = _plainest(solver, [*weights.values()])
            yield family.formula(
                [(i, c, knot, rate) for (i, _, knot, rate), c in zip(weights, found, strict=True) if c]
            )


def _at_points(term: sp.Basic, points: list[Expr]) -> sp.Basic:
    """A quantifier ranges over these points only. The replay will judge the rest."""
    if isinstance(term, binders.ForAll):
        return sp.And(*(_at_points(substitute(term.body, {term.variable: at}), points) for at in points))
    if isinstance(term, sp.logic.boolalg.BooleanFunction) and term.has(binders.ForAll):
        return term.func(*(_at_points(arg, points) for arg in term.args))
    return term


def _stocks(family: Family, points: list[Expr]) -> Iterator[list[Term]]:
    """First the terms that are rational at rational points, and then all."""
    gaps = [b - a for a, b in pairwise(points)] or [sp.S.One]
    span = max(points[-1] - points[0], gaps[0])
    gentle, sharp = (rational(float(f"{float(rate):.1g}")) for rate in (2 / span, 4 / min(gaps)))
    terms = []
    for i, basis in enumerate(family.bases):
        formula = basis.formula
        knots = points if formula.has(KNOT) else points[:1]
        rates = (
            {1 / gap for gap in gaps}
            if formula.has(Kink)
            else {gentle}
            if len(knots) == 1 and len(points) > 1
            else {gentle, sharp}
        )
        terms += [
            (i, sp.S.One, *each) for each in product(knots, sorted(rates)[: None if formula.has(RATE) else 1])
        ]
    kinked = {
        i
        for i, each in enumerate(family.bases)
        if each.formula.has(Kink) or each.formula in (1, -1, ARGUMENT, -ARGUMENT)
    }
    kinked |= {min(needed) for needed in family.strict}
    yield [term for term in terms if term[0] in kinked]
    if not any(each.formula.has(Kink) for each in family.bases):
        yield [term for term in terms if family.bases[term[0]].formula.is_rational_function(ARGUMENT)]
        yield terms


def _tie(solver: Any, family: Family, terms: list[Term], values: Mapping[Expr, Any]) -> dict[Term, Any]:
    """Say that the values are those of a sum of the terms, and give the unknown coefficient of each."""
    at = np.array([float(approximate(call.args[0]) or 0) for call in values])
    orders = np.array([order(name_of(call)) for call in values])
    weights: dict[Term, Any] = {}
    sums, seen = [[z3.RealVal(0, solver.ctx)] for _ in values], set()
    for term in terms:
        bound = {ARGUMENT: at, KNOT: np.array(float(term[2])), RATE: np.array(float(term[3]))}
        with np.errstate(all="ignore"):
            slopes = {k: compiled(family.bases[term[0]].derivative(k))(bound) for k in {*orders}}
        row = np.select([orders == k for k in slopes], [*slopes.values()])
        strict = tuple(term[0] in needed for needed in family.strict)
        if not np.isfinite(row).all() or (key := (row.tobytes(), strict)) in seen:
            continue
        seen.add(key)
        weights[term] = weight = z3.Real(f"c{len(weights)}", solver.ctx)
        solver.add(weight >= 0)
        for total, entry in zip(sums, row, strict=True):
            total += [weight * z3.RealVal(str(rational(entry)), solver.ctx)] if entry else []
    solver.add(*(value == z3.Sum(total) for value, total in zip(values.values(), sums, strict=True)))
    for needed in family.strict:
        solver.add(
            z3.Sum([z3.RealVal(0, solver.ctx), *(c for term, c in weights.items() if term[0] in needed)]) > 0
        )
    return weights


def _plainest(solver: Any, weights: list[Any]) -> list[Expr]:
    """As few terms as will do, with round coefficients. The solver has a model."""
    model = solver.model()

    def value(weight: Any) -> Expr:
        number = model.eval(weight, True)
        return sp.Rational((number.approx(20) if z3.is_algebraic_value(number) else number).as_fraction())

    def settle(weight: Any, options: list[Expr]) -> None:
        nonlocal model
        for option in options:
            if check(solver, _WORK, inf, fixed := weight == z3.RealVal(str(option), solver.ctx)) == z3.sat:
                model = solver.model()
                solver.add(fixed)
                return

    for weight in reversed(weights):  # the plainest terms come first
        if value(weight):
            settle(weight, [sp.S.Zero])
        else:
            solver.add(weight == 0)
    for weight in filter(value, weights):
        near = [rational(float(f"{float(value(weight)):.{digits}g}")) for digits in (1, 2, 3, 4, 6)]
        settle(weight, [*_ROUND, *near, value(weight)])
    return [*map(value, weights)]


def _translated(node: sp.Basic, values: Mapping[Expr, Any], context: Any) -> Any:
    if node in values:
        return values[node]
    if node in (sp.true, sp.false):
        return z3.BoolVal(bool(node), context)
    if isinstance(node, Expr) and not node.has(AppliedUndef) and (near := approximate(node)) is not None:
        return z3.RealVal(str(near), context)
    if isinstance(node, Kink):
        return _translated(node.as_if(), values, context)
    if node.is_Pow and node.exp.is_Integer and abs(node.exp) < 9:
        power = reduce(mul, [_translated(node.base, values, context)] * abs(int(node.exp)))
        return power if node.exp > 0 else 1 / power
    if node.func not in _IN_Z3:
        raise _UnsuitableError
    return _IN_Z3[node.func](*(_translated(arg, values, context) for arg in node.args))
