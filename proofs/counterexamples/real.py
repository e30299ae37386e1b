"""Real witnesses. Samples, floats, z3's models and charts propose points; `replay` accepts one, exactly."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Relation, to_sympy
from certeq.core.sign import Point
from certeq.numeric.analysis.roots import Root, simplest
from certeq.numeric.number import certify
from certeq.proofs.counterexamples.crossings import crossings
from certeq.proofs.counterexamples.descents import descents
from certeq.proofs.counterexamples.models import models
from certeq.proofs.counterexamples.points import Glance, Pointer, Values, approximate, points
from certeq.proofs.search import Search
from certeq.proofs.tactics.ranges import by_name
from certeq.proofs.tactics.samples import is_concrete
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.symbolic.terms.printing import amount, text

Kind = Literal["refuted", "undefined"]
_SMALL = [sp.Rational(n) for n in "0 1 -1 2 1/2 -2 -1/2 3 1/3 2/3 4 1/4 3/4 5 10".split()]  # noqa: SIM905


@dataclass(frozen=True)
class Witness:
    values: Mapping[str, str]
    reason: str = ""
    notes: tuple[str, ...] = ()
    point: Mapping[Expr, Expr] = field(default_factory=dict)


def replay(problem: Problem, kind: Kind, point: Point) -> Witness | None:
    """Exactly, against the claim as typed: every assumption is defined and true, and the claim fails."""
    if not _fails(problem, kind, point):
        return None
    broken = (need.reason for need in problem.claim.requirements if point.holds(need.condition) is False)
    values = {text(x): _written(point.values[x]) for x in by_name(point.values)}
    reason = next(broken) if kind == "undefined" else _sides(problem.claim.expr, point)
    return Witness(values, reason, (), {x: to_sympy(value) for x, value in point.values.items()})


def _fails(problem: Problem, kind: Kind, point: Point) -> bool:
    *needs, claim = conditions(problem.claim)
    if kind == "undefined":
        failed = any(point.holds(need) is False for need in needs)
    else:
        failed = all(map(point.holds, needs)) and point.holds(claim) is False
    return failed and all(point.holds(part) for each in problem.assumptions for part in conditions(each))


def find_witness(problem: Problem, kind: Kind, search: Search, point: Pointer = Point) -> Witness | None:
    search.trying("a search for a counterexample")
    for values, root in _proposals(problem, kind, search):
        search.seconds_left()
        if root:
            return _at_root(values, root)
        plain = point is Point and values and all(value.is_Rational for value in values.values())
        if plain and not _fails(problem, kind, Glance(values)):  # an exact look can be slow
            continue
        if _fails(problem, kind, point(values)):
            if problem.claim.expr is not sp.false or problem.claim.requirements:
                values = _simplified(problem, kind, values, point)
            return replay(problem, kind, point(values))
    return None


def swarm(problem: Problem, effort: int) -> Iterator[dict[Expr, Any]]:
    """NumPy is slow to import, and most claims are settled without it."""
    if problem.claim.expr is not sp.false:
        from certeq.proofs.counterexamples import swarms

        yield from swarms.swarm(problem, effort)


def _proposals(problem: Problem, kind: Kind, search: Search) -> Iterator[tuple[Values, Root | None]]:
    *needs, claim = conditions(problem.claim)
    symbols, goal = problem.free_symbols, problem.absurdity
    goal = goal.asking(sp.And(*needs)) if kind == "undefined" else goal.given(*needs).asking(claim)
    while isinstance(goal.claim, sp.Implies):
        goal = goal.given(goal.claim.args[0]).asking(goal.claim.args[1])
    if goal.claim is sp.true:
        return
    if not symbols:
        yield {}, None
        return
    for values in points(goal.facts, symbols, 24 + 40 * search.effort, search.effort, [goal.claim]):
        yield values, None
    for point in swarm(problem, search.effort) if kind == "refuted" else ():
        yield {x: sp.Rational(value) for x, value in point.items()}, None
    for model in models(goal, search):
        yield dict.fromkeys(symbols, sp.S.One) | model, None
    if search.effort and all(map(is_concrete, (goal.claim, *goal.facts))):
        yield from ((values, None) for values in descents(goal, symbols, search))
        yield from crossings(goal, symbols, search)


def _at_root(others: Values, root: Root) -> Witness:
    """A point with no closed form. The chart that found it has decided the claim there, exactly."""
    values = {text(x): _written(value) for x, value in others.items()}
    values[text(root.x)] = f"the root of {text(root.expr)} near {root.number(20).decimal}"
    return Witness(dict(sorted(values.items())), point={x: to_sympy(value) for x, value in others.items()})


def _simplified(problem: Problem, kind: Kind, values: Values, point: Pointer) -> Values:
    """One variable at a time, take the simplest number that still does."""
    judges = (Glance, point) if point is Point else (point,)
    for x in by_name(values) * min(len(values), 2):
        for value in _simpler(values[x]):
            if all(_fails(problem, kind, judge(values | {x: value})) for judge in judges):
                values = values | {x: value}
                break
    return values


def _simpler(value: Expr) -> Iterator[Expr]:
    yield from _SMALL[: _SMALL.index(value)] if value in _SMALL else _SMALL
    if value not in _SMALL and (at := approximate(value)):
        widths = (abs(at) / 2**k for k in (*range(1, 12), *range(12, 100, 4)))
        nearby = dict.fromkeys(sp.Rational(simplest(at - width, at + width)) for width in widths)
        yield from (n for n in nearby if not value.is_Rational or len(_written(n)) < len(_written(value)))
        yield from [-value] * (at < 0)


def _written(value: Expr) -> str:
    """A fraction, unless a decimal is shorter."""
    return min(text(value), amount(value), key=len)


def _sides(claim: Boolean, point: Point) -> str:
    """The comparison that fails, in numbers with enough digits to show it."""
    if isinstance(claim, sp.And | sp.Implies):
        return _sides(next(part for part in reversed(claim.args) if point.holds(part) is False), point)
    if isinstance(claim, Relation) and not claim.has(sp.oo, -sp.oo):
        with suppress(CerteqError):
            for digits in (6, 15, 40):
                left, right = (_decimal(side, digits, point) for side in claim.args)
                if left != right or point.sign(claim.lhs - claim.rhs) == 0:
                    return f"there it says {left} {claim.sign} {right}"
    return ""


def _decimal(term: Expr, digits: int, point: Point) -> str:
    number = certify(term, digits, point)
    rounded = sp.Rational(number.decimal)
    exact = number.lower <= rounded <= number.upper and Glance(point.values).sign(term - rounded) == 0
    return min(amount(rounded), number.decimal, key=len) if exact else number.decimal
