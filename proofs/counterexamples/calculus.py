"""Witnesses for claims with integrals and limits, which are worked out at each point."""

from collections.abc import Mapping
from contextlib import suppress

import sympy as sp

from certeq.core.sign import Point
from certeq.proofs.counterexamples.real import find_numbers
from certeq.proofs.search import Search
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.replay import Failure, fails
from certeq.proofs.trusted.rules.logic import in_turn
from certeq.proofs.trusted.witness import Witness
from certeq.symbolic.terms.binders import Integral, Limit
from certeq.symbolic.terms.sums import Sum


class _EnoughError(Exception):
    """A point is costly, so a round tries few."""


def with_calculus(problem: Problem, kind: Failure, search: Search) -> Witness | None:
    parts = conditions(problem.claim)[: -1 if kind == "undefined" else None]
    goal = problem.goal.asking(sp.And(*parts))
    if goal.claim.has(Integral, Limit, Sum) and search.apply(in_turn, goal, parts):
        return None
    left, found = 4 + 12 * search.effort, False

    def point(values: Mapping[sp.Expr, sp.Expr]) -> Point:
        nonlocal left, found
        left -= goal.claim.has(Integral, Limit, Sum) and not found
        if left < 0:
            raise _EnoughError
        here = Evaluation(values, search.quick.prove)
        found = found or fails(problem, kind, here)
        return here

    with suppress(_EnoughError):
        return find_numbers(problem, kind, search, point)
    return None
