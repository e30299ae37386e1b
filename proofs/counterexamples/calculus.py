"""Witnesses for claims with integrals and limits, which are worked out at each point."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth
from certeq.core.errors import InputError
from certeq.core.sign import Point
from certeq.numeric.analysis.calculus import truth
from certeq.proofs.counterexamples.real import Kind, Witness, find_witness, replay
from certeq.proofs.search import Search
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.logic import in_turn
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Integral, Limit, Throughout


class CalculusPoint(Point):
    def _atom(self, atom: Boolean) -> Truth:
        if not atom.has(Integral, Limit, Throughout):
            return super()._atom(atom)
        return _truth(atom, frozenset(item for item in self.values.items() if item[0] in atom.free_symbols))


@lru_cache(maxsize=4096)
def _truth(atom: Boolean, values: frozenset[tuple[sp.Expr, sp.Expr]]) -> Truth:
    with suppress(InputError):
        return truth(substitute(atom, dict(values)))
    return None


class _EnoughError(Exception):
    """A point is costly, so a round tries few."""


def witness(problem: Problem, kind: Kind, search: Search) -> Witness | None:
    if problem.functions or not any(part.has(Integral, Limit) for part in problem.parts):
        return None
    parts = conditions(problem.claim)[: -1 if kind == "undefined" else None]
    goal = problem.goal.asking(sp.And(*parts))
    if goal.claim.has(Integral, Limit) and search.apply(in_turn, goal, parts):
        return None
    left, found = 4 + 12 * search.effort, False

    def point(values: Mapping[sp.Expr, sp.Expr]) -> Point:
        nonlocal left, found
        left -= goal.claim.has(Integral, Limit) and not found
        if left < 0:
            raise _EnoughError
        here = CalculusPoint(values)
        found = found or replay(problem, kind, here) is not None
        return here

    with suppress(_EnoughError):
        return find_witness(problem, kind, search, point)
    return None
