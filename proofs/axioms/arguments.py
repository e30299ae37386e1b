"""Which argument to try for an axiom, and with what. Floats and SymPy propose; the kernel checks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.core.sign import holds
from certeq.proofs.axioms.definitions import (
    INVARIANCES,
    ORDERS,
    RISK_AVERSION,
    SHIFT_INVARIANCE,
    Payoffs,
    Satisfies,
    Statement,
)
from certeq.proofs.kernel import Goal, InapplicableError, Proof, conjuncts
from certeq.proofs.rules.axioms import curves, general, kinds, shapes
from certeq.proofs.rules.axioms.moments import Moments
from certeq.proofs.rules.axioms.scaling import C, K, degree, separated, tidy
from certeq.proofs.rules.signs import signs_from
from certeq.proofs.search import Search
from certeq.symbolic import margins
from certeq.symbolic.algebra import substitute
from certeq.symbolic.formula import Formula, Requirement
from certeq.symbolic.function import UNWEIGHTED, Function, Weighting, p, x
from certeq.symbolic.lambdified import lambdified
from certeq.symbolic.lottery import Branch
from certeq.symbolic.shapes import Ranked
from certeq.symbolic.theories.rank_dependent import CumulativeProspectTheory
from certeq.symbolic.theory import Theory

Attempt = tuple[Any, ...]  # a rule, and its arguments


def prove(goal: Goal, search: Search) -> Proof | None:
    """A goal of any kind. Those about an axiom or a curve are ours."""
    if isinstance(goal.claim, curves.Curve):
        attempts: Iterator[Attempt] = iter(
            [(curves.by_derivative, *_ends(*goal.claim.args)), (curves.by_points,)]
        )
    elif isinstance(goal.claim, Satisfies):
        statement = goal.claim.statement
        attempts = _few_branches(statement) if statement.branches else _all_lotteries(statement)
    else:
        return search.prove(goal)
    with suppress(InapplicableError, InputError):
        for rule, *args in attempts:
            with suppress(InputError):  # a term that grew too large
                if proof := search.apply(rule, goal, *args, by=lambda premise: prove(premise, search)):
                    return proof
    return None


def _all_lotteries(statement: Statement) -> Iterator[Attempt]:
    yield from ((rule,) for rule in (general.by_value, general.by_law, kinds.by_members, kinds.by_chain))
    moments = Moments(statement)
    if statement.axiom:
        with suppress(InapplicableError):
            yield from _by_moments(moments)
    yield from ((rule,) for rule in (general.by_bilinearity, general.by_random_variables))


def _by_moments(moments: Moments) -> Iterator[Attempt]:
    terms, _ = moments.compared
    plain = [j for j in range(len(moments.kinds)) if moments.is_plain(j)]
    if len(plain) < len(moments.kinds) and moments.axiom not in INVARIANCES:
        return  # a moment of one lottery depends on another, and nothing relates such moments
    samples = {j: _samples(moments, j) for j in plain}
    directions = [
        (j, d) for j in plain if moments.axiom in ORDERS and (d := _direction(moments, j, *samples[j]))
    ]
    bounds = [
        (j, bound) for j in plain if moments.kinds[j].weights.linear for bound in _bounds(samples[j][1])
    ]
    signs = [(j, bound) for j, bound in bounds if 0 in bound.args]
    for chosen in dict.fromkeys(map(tuple, ([], signs, bounds))):
        if directions or moments.axiom not in ORDERS or terms == [0]:
            yield general.by_moments, chosen, directions
    if moments.axiom in ORDERS and len(plain) > 1:
        yield from (
            (general.by_local_utility, chosen) for chosen in dict.fromkeys(map(tuple, ([], signs, bounds)))
        )


def _samples(moments: Moments, j: int) -> tuple[Any, Any]:
    """Payoffs across the range, and the moment's function at them."""
    low, high = (float(end) for end in moments.payoffs)
    powers = 10 ** np.linspace(-3, 9, 97)
    places = np.unique(
        np.clip(np.concatenate([-powers, [0], powers, low + powers, high - powers]), low, high)
    )
    formula = Formula(moments.kinds[j].f, (Requirement(moments.support, ""),))
    values = lambdified(formula.at(dict.fromkeys(moments.plain - {x}, 1)), [x])(places)
    kept = np.isfinite(places) & np.isfinite(values)
    return places[kept], values[kept]


def _direction(moments: Moments, j: int, places: Any, values: Any) -> int:
    """1 if the function seems to respect the order, -1 if its negative does, and otherwise 0."""
    noise, rises = 1e-12 * (abs(values[1:]) + abs(values[:-1])), np.diff(values)
    slopes, slack = rises / np.diff(places), noise / np.diff(places)
    for direction in (1, -1):
        concave = (direction * np.diff(slopes) <= slack[1:] + slack[:-1]).all()
        if (direction * rises >= -noise).all() and (concave or moments.axiom is not RISK_AVERSION):
            return direction
    return 0


def _bounds(values: Any) -> Iterator[Any]:
    """Its sign, and its extremes where they are short numbers. An underflow to 0 hides no sign."""
    for side, reached in ((1, values), (-1, -values)) if len(values) else ():
        least = reached.min()
        inner_zero = (reached == 0).any() and not (0 < reached[reached != 0].min(initial=np.inf) < 1e-100)
        if least >= 0:
            yield (AtMost if inner_zero else Less)(*(0, general.m)[::side])
        if 1e-3 < abs(least) < 1e8 and abs(least - float(short := f"{least:.5g}")) < 1e-7 * abs(least):
            yield AtMost(*(side * sp.Rational(short), general.m)[::side])


def _ends(variable: sp.Symbol, _: Expr, region: Any) -> tuple[Expr, Expr]:
    """The tightest bounds that the region's linear conditions give."""
    low, high = -sp.oo, sp.oo
    for part in conjuncts(region):
        gap = part.rhs - part.lhs if isinstance(part, Less | AtMost) else sp.S.Zero
        offset, rest = gap.as_coeff_Add(rational=True)
        rise, linear = rest.as_coeff_Mul(rational=True)
        if linear == variable:
            low, high = (max(low, -offset / rise), high) if rise > 0 else (low, min(high, -offset / rise))
    return low, high


def _few_branches(statement: Statement) -> Iterator[Attempt]:
    yield from ((rule,) for rule in (shapes.defined_by_shapes, shapes.by_splitting))
    if statement.axiom in INVARIANCES:
        yield from ((shapes.by_equivariance, *change) for change in dict.fromkeys(_changes(statement)))
    if statement.axiom and margins.has_value(statement.theory):
        yield from ((shapes.by_representation, other) for other in dict.fromkeys(_rank_dependent(statement)))


def _changes(statement: Statement) -> Iterator[tuple[Expr, Expr]]:
    """The factor and the offset that a shift or a scaling might apply, judged from sure amounts."""
    theory, shifts = statement.theory, statement.axiom is SHIFT_INVARIANCE
    lottery, facts = next(shapes.forms(statement))
    moved = next(shapes.Form(lottery, facts).moved(statement))
    signs = signs_from(Goal((), sp.true).given(Less(0, K), Less(0, C), *moved.facts).facts)
    if margins.has_value(theory):
        before, after = (
            separated(tidy(margins.value(theory, each).expr, signs), lottery.payoffs[0], frozenset())
            for each in (lottery, moved.lottery)
        )
        for f in [f for f in before if f != 1 and f in after][:1]:
            factor = after[f] / before[f]
            yield factor, after.get(sp.S.One, sp.S.Zero) - factor * before.get(sp.S.One, sp.S.Zero)
    else:
        other = Ranked((Branch((1 if shifts else K) * general.y, sp.S.One),), loss_count=lottery.loss_count)
        yield K ** (degree(tidy(margins.margin(theory, moved.lottery, other).expr, signs)) or 0), sp.S.Zero


def _rank_dependent(statement: Statement) -> Iterator[Theory]:
    """The theory of this kind that agrees on sure amounts, and on gambles between two fixed payoffs."""
    theory, (low, high) = statement.theory, statement.payoffs
    sure = [margins.value(theory, Ranked((Branch(x, sp.S.One),), loss_count=n)) for n in (0, 1)]
    gain, loss = sure[bool(high < 0)], sure[bool(low < 0)]
    u = Function.of(x, lambda _: gain.use() if gain == loss else If(AtMost(0, x), gain.expr, loss.expr))
    yield CumulativeProspectTheory(u, UNWEIGHTED, UNWEIGHTED)
    sides = [Payoffs(max(low, sp.S.Zero), high), Payoffs(low, min(high, sp.S.Zero))]
    found = [_weighting(theory, u, side) for side in sides if side.low < side.high]
    yield CumulativeProspectTheory(u, found[0], found[-1])


def _weighting(theory: Theory, u: Function, side: Payoffs) -> Weighting:
    """The weight of the payoff that lies further from 0."""
    losses = bool(side.low < 0)
    start, step = (
        side.high if losses else side.low,
        min(side.high - side.low, sp.Integer(4)) * (-1 if losses else 1),
    )
    near, far = start + step / 4, start + step
    items = (Branch(far, p), Branch(near, 1 - p))[:: -1 if losses else 1]
    value = margins.value(theory, Ranked(items, loss_count=2 * losses)).expr
    if holds(Equal(u(far), u(near))) is not False:
        return UNWEIGHTED
    # Collect by the two utilities, so that they cancel whatever they are.
    terms = separated(value - u(near), p, frozenset())
    weight = sp.Add(*(f * sp.cancel(a / (u(far) - u(near))) for f, a in terms.items()))
    weight = sp.cancel(weight) if weight.is_rational_function(p) else weight
    return Weighting(p, Formula(substitute(weight, {}), (Requirement(Less(0, p) & Less(p, 1), "an end"),)))
