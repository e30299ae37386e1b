"""A search downhill, in floats, for where a claim has the least slack.

That finds small regions of failure in several variables, and the lone point at which a strict claim is tight.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import exp, inf, isfinite, log

import sympy as sp
from flint import arb, ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Box
from certeq.core.nodes import Equal
from certeq.proofs.sampling.points import Values, approximate, points
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.signs import comparison, essential
from certeq.symbolic.terms.algebra import apply, power

_MOST_SIZE = 80  # different subterms of a goal
_STEPS = 60  # for each variable


def descents(goal: Goal, symbols: set[Expr], search: Search) -> Iterator[Values]:
    variables, facts = by_name(symbols), essential(goal.facts)
    size = len(set().union(*(part.atoms(sp.Basic) for part in (goal.claim, *facts))))
    if size > _MOST_SIZE or any(isinstance(fact, Equal) for fact in facts):
        return
    from scipy.optimize import minimize

    def height(at: Sequence[float]) -> float:
        with ctx.workprec(128):
            box = Box({x: arb(float(value)) for x, value in zip(variables, at, strict=True)})
            slack = _slack(goal.claim, box) if all(map(box.holds, facts)) else inf
        return slack if abs(slack) < 1e100 else 1e100

    found = points(facts, symbols, 20, search.effort - 2)
    starts = [[float(approximate(start[x]) or 0) for x in variables] for start in found]
    options = {"maxfev": _STEPS * (len(variables) + 1), "xatol": 1e-11, "fatol": 0}
    for start in [*starts[:1], *sorted(starts[1:], key=height)[: search.effort]]:
        search.seconds_left()
        lowest = minimize(height, start, method="Nelder-Mead", options=options)
        if lowest.fun < 1e-10 and max(abs(lowest.x)) < 1e100:
            for written in (_recognised, sp.Rational):
                yield {x: written(float(value)) for x, value in zip(variables, lowest.x, strict=True)}


def _slack(claim: Boolean, box: Box) -> float:
    """Positive where the claim holds with room to spare, and negative where it fails."""
    if compared := comparison(claim):
        gap = float(box.enclose(compared[0]).mid())
        sides = [side * gap for side in compared[1] if side]
        return max(sides, default=-abs(gap)) if isfinite(gap) else inf
    if isinstance(claim, sp.And | sp.Or):
        return (min if isinstance(claim, sp.And) else max)(_slack(part, box) for part in claim.args)
    return -inf if box.holds(claim) is False else inf


def _recognised(value: float) -> Expr:
    """A simple fraction, or its square root, exponential or logarithm, if one is very near."""
    size, sign = abs(value), 1 if value > 0 else -1
    guesses: list[tuple[float, Callable[[Expr], Expr]]] = [
        (size, lambda r: r),
        (size * size, lambda r: power(r, sp.S.Half)),
    ]
    if 1e-6 < size < 20:
        guesses += [(log(size), lambda r: apply(sp.exp, r)), (exp(size), lambda r: apply(sp.log, r))]
    for inner, outer in guesses:
        if abs(inner - (near := Fraction(inner).limit_denominator(100))) < 1e-6:
            return sign * outer(sp.Rational(near))
    return sp.Rational(value)
