"""Real witnesses. Samples, z3's models and a descent propose points; `replay` alone accepts one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import sympy as sp
from sympy import Expr

from certeq.core.sign import Point
from certeq.proofs.problem import Problem, conditions
from certeq.proofs.search import Search
from certeq.proofs.tactics.ranges import by_name
from certeq.proofs.witnesses.models import models
from certeq.proofs.witnesses.points import Pointer, Values, approximate, points, simplest
from certeq.symbolic.printing import amount, text

Kind = Literal["refuted", "undefined"]
_SMALL = [sp.Rational(n) for n in "0 1 -1 2 1/2 -2 -1/2 3 1/3 2/3 4 1/4 3/4 5 10".split()]  # noqa: SIM905


@dataclass(frozen=True)
class Witness:
    values: Mapping[str, str]
    reason: str = ""
    notes: tuple[str, ...] = ()


def replay(problem: Problem, kind: Kind, point: Point) -> Witness | None:
    """Exactly, against the claim as typed: every assumption is defined and true, and the claim fails."""
    if not _fails(problem, kind, point):
        return None
    broken = (need.reason for need in problem.claim.requirements if point.holds(need.condition) is False)
    values = {text(x): _written(point.values[x]) for x in by_name(point.values)}
    return Witness(values, next(broken) if kind == "undefined" else _sides(problem.claim.expr, point))


def _fails(problem: Problem, kind: Kind, point: Point) -> bool:
    *needs, claim = conditions(problem.claim)
    if kind == "undefined":
        failed = any(point.holds(need) is False for need in needs)
    else:
        failed = all(map(point.holds, needs)) and point.holds(claim) is False
    return failed and all(point.holds(part) for each in problem.assumptions for part in conditions(each))


def find_witness(problem: Problem, kind: Kind, search: Search, point: Pointer = Point) -> Witness | None:
    search.trying("a search for a counterexample")
    for values in _proposals(problem, kind, search):
        search.seconds_left()
        if _fails(problem, kind, point(values)):
            if problem.claim.expr is not sp.false or problem.claim.requirements:
                values = _simplified(problem, kind, values, point)
            return replay(problem, kind, point(values))
    return None


def _proposals(problem: Problem, kind: Kind, search: Search) -> Iterator[Values]:
    *needs, claim = conditions(problem.claim)
    symbols, goal = problem.free_symbols, problem.absurdity
    goal = goal.asking(sp.And(*needs)) if kind == "undefined" else goal.given(*needs).asking(claim)
    if goal.claim is sp.true:
        return
    if not symbols:
        yield {}
        return
    yield from points(goal.facts, symbols, 24 + 60 * search.effort, search.effort, [goal.claim])
    for model in models(goal, search):
        yield dict.fromkeys(symbols, sp.S.One) | model


def _simplified(problem: Problem, kind: Kind, values: Values, point: Pointer) -> Values:
    """One variable at a time, take the simplest number that still does."""
    for x in by_name(values) * min(len(values), 2):
        for value in _simpler(values[x]):
            if _fails(problem, kind, point(values | {x: value})):
                values = values | {x: value}
                break
    return values


def _simpler(value: Expr) -> Iterator[Expr]:
    yield from _SMALL[: _SMALL.index(value)] if value in _SMALL else _SMALL
    if value not in _SMALL and (at := approximate(value)):
        widths = (abs(at) / 2**k for k in (*range(1, 12), *range(12, 100, 4)))
        nearby = dict.fromkeys(sp.Rational(simplest(at - width, at + width)) for width in widths)
        yield from (n for n in nearby if not value.is_Rational or len(_written(n)) < len(_written(value)))


def _written(value: Expr) -> str:
    """A fraction, unless a decimal is shorter."""
    return min(text(value), amount(value), key=len)


def _sides(claim: Expr, point: Point) -> str:
    return ""
