"""Witnesses for claims with integrals and limits, which are worked out at each point."""

from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth
from certeq.core.errors import InputError
from certeq.core.sign import Point
from certeq.numeric.calculus import truth
from certeq.proofs.problem import Problem, conditions
from certeq.proofs.search import Search
from certeq.proofs.witnesses.real import Kind, Witness, find_witness
from certeq.symbolic.algebra import substitute
from certeq.symbolic.binders import Integral, Limit, Throughout


class CalculusPoint(Point):
    def _atom(self, atom: Boolean) -> Truth:
        if not atom.has(Integral, Limit, Throughout):
            return super()._atom(atom)
        try:
            return truth(substitute(atom, self.values))
        except InputError:
            return None


def witness(problem: Problem, kind: Kind, search: Search) -> Witness | None:
    parts = [part for formula in (problem.claim, *problem.assumptions) for part in conditions(formula)]
    if problem.functions or not any(part.has(Integral, Limit) for part in parts):
        return None
    if kind == "refuted" and problem.claim.expr.has(Integral, Limit) and search.prove(problem.goal):
        return None  # a proof is quicker than many points
    return find_witness(problem, kind, search, CalculusPoint)
