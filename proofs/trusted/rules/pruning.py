"""An `if`, `abs`, `min` or `max` is equal to the branch that applies."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import If, Kink, branches_of
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import instance
from certeq.proofs.trusted.rules.signs import Signs, signs_from
from certeq.symbolic.terms.binders import Binder


class Fork(NamedTuple):
    node: Expr
    test: Boolean
    then: Expr
    otherwise: Expr


def forks(term: sp.Basic) -> Iterator[Fork]:
    """The outermost ones, outside any binder."""
    if isinstance(term, If | Kink):
        yield Fork(term, *branches_of(term))
    elif not isinstance(term, Binder):
        for arg in term.args:
            yield from forks(arg)


def _chosen(term: Expr, signs: Signs) -> Expr:
    if isinstance(term, If | Kink):
        _, test, then, otherwise = next(forks(term))
        if (truth := signs.holds(test)) is not None:
            return _chosen(then if truth else otherwise, signs)
        if isinstance(term, Kink) and signs.holds(
            test.func(test.rhs, test.lhs)
        ):  # they agree where they meet
            return _chosen(otherwise, signs)
    return term


def _choices(term: Any, signs: Signs) -> Iterator[tuple[Expr, Expr]]:
    for fork in forks(term):
        if (chosen := _chosen(fork.node, signs)) != fork.node:
            yield fork.node, chosen
        else:
            yield from _choices(fork.test, signs)


@rule("branches")
def prune(goal: Goal, facts: Iterable[Boolean]) -> Step:
    """In the claim and in these facts, take each branch that the signs of the terms decide."""
    signs = signs_from(goal.facts)
    old = [goal.claim, *(fact for fact in facts if fact in goal.facts)]
    chosen = dict(choice for part in old for choice in _choices(part, signs))
    need(chosen)
    new, defined = zip(*(instance(part, chosen) for part in old), strict=True)
    rest = goal.keeping(lambda fact: fact not in old[1:]).given(*new[1:]).asking(new[0])
    return Step([goal.asking(sp.And(*defined)), rest], "Take the branches that the facts decide.")
