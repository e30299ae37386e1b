"""The order in which methods are tried on a goal about real numbers."""

import sympy as sp

from certeq.proofs.kernel import Goal, Proof, conjuncts
from certeq.proofs.rules.algebra import identity
from certeq.proofs.rules.arithmetic import by_arithmetic
from certeq.proofs.rules.logic import assumption, in_turn, suppose
from certeq.proofs.rules.signs import by_signs
from certeq.proofs.search import Search
from certeq.proofs.tactics.budgets import z3_budget


def evident(goal: Goal, search: Search) -> Proof | None:
    return search.apply(assumption, goal) or search.apply(by_signs, goal)


def unfold(goal: Goal, search: Search) -> Proof | None:
    if isinstance(goal.claim, sp.And):
        return search.apply(in_turn, goal, list(conjuncts(goal.claim)))
    return search.apply(suppose, goal) if isinstance(goal.claim, sp.Implies | sp.Equivalent) else None


def arithmetic(goal: Goal, search: Search) -> Proof | None:
    return (
        search.apply(identity, goal)
        or search.apply(by_arithmetic, goal, False, *z3_budget(search))
        or search.apply(by_arithmetic, goal, True, *z3_budget(search))
    )


FIRST = (evident, unfold)
LAST = (arithmetic,)
