"""The order in which methods are tried on a goal about real numbers."""

from collections.abc import Iterable

import sympy as sp

from certeq.proofs.kernel import Goal, Proof, conjuncts
from certeq.proofs.rules.algebra import identity
from certeq.proofs.rules.arithmetic import by_arithmetic
from certeq.proofs.rules.logic import assumption, contradiction, in_turn, suppose
from certeq.proofs.rules.signs import by_signs, comparison
from certeq.proofs.search import Search, Tactic
from certeq.proofs.tactics import branches, derivatives, pieces, polynomials
from certeq.proofs.tactics.budgets import z3_budget
from certeq.proofs.tactics.samples import is_concrete, seems_false


def evident(goal: Goal, search: Search) -> Proof | None:
    return search.apply(assumption, goal) or search.apply(by_signs, goal)


def unfold(goal: Goal, search: Search) -> Proof | None:
    if isinstance(goal.claim, sp.And):
        return search.apply(in_turn, goal, sorted(conjuncts(goal.claim), key=_size))
    denied = isinstance(goal.claim, sp.Not) and list(conjuncts(goal.claim)) != [goal.claim]
    return (
        search.apply(suppose, goal) if denied or isinstance(goal.claim, sp.Implies | sp.Equivalent) else None
    )


def direct(goal: Goal, search: Search) -> Proof | None:
    """The methods that need no search of their own. They run once for a goal, at effort 0."""
    if search.effort or seems_false(goal):
        return None
    return (
        search.apply(identity, goal)
        or branches.settle_branches(goal, search)
        or polynomials.coefficients(goal, search)
        or arithmetic(goal, search)
    )


def arithmetic(goal: Goal, search: Search) -> Proof | None:
    search.trying("z3 with lemmas")
    variants = (True, False) if _is_transcendental(goal.claim) else (False,)
    if not variants[0] and any(map(_is_transcendental, goal.facts)):
        variants = (False, True)
    return _first(search.apply(by_arithmetic, goal, laws, *z3_budget(search)) for laws in variants)


def indirect(goal: Goal, search: Search) -> Proof | None:
    if not search.effort or seems_false(goal):
        return None
    if not is_concrete(goal.claim):
        return branches.settle_branches(goal, search) or arithmetic(goal, search.at(min(search.effort, 2)))
    tactics: list[Tactic] = [
        branches.settle_branches,
        branches.choose_alternative,
        branches.use_equation,
        branches.split_branches,
        branches.positive_bases,
    ]
    if comparison(goal.claim):
        tactics += _ANALYTIC if _is_transcendental(goal.claim) else _ALGEBRAIC
    return _first(
        tactic(goal, search) for tactic in (*tactics, branches.split_fact, _against_a_fact, arithmetic)
    )


def _by_factors(goal: Goal, search: Search) -> Proof | None:
    def factor(premise: Goal) -> Proof | None:
        if not comparison(premise.claim):
            return search.shallower.prove(premise)
        steps = (derivatives.monotone, derivatives.reshaped)
        return search.shallower.prove(premise) or _first(step(premise, search) for step in steps)

    return polynomials.factors(goal, search, factor)


def _against_a_fact(goal: Goal, search: Search) -> Proof | None:
    """Where the difficulty lies in a fact, deny the claim and refute that fact."""
    if _is_transcendental(goal.claim):
        return None
    hard = [
        fact for fact in goal.facts if comparison(fact) and is_concrete(fact) and _is_transcendental(fact)
    ]
    return _first(search.apply(contradiction, goal, fact, by=search.shallower.prove) for fact in hard[-3:])


def _is_transcendental(term: sp.Basic) -> bool:
    roots = any(not power.exp.is_Integer for power in term.atoms(sp.Pow))
    return roots or term.has(sp.exp, sp.log, sp.tanh, sp.erf, sp.gamma, sp.besselk)


def _first(attempts: Iterable[Proof | None]) -> Proof | None:
    return next(filter(None, attempts), None)


def _size(term: sp.Basic) -> int:
    return sum(1 for _ in sp.preorder_traversal(term))


_ANALYTIC = (
    pieces.bisect,
    derivatives.squares,
    derivatives.monotone,
    _by_factors,
    derivatives.reshaped,
    derivatives.logarithms,
    pieces.in_pieces,
)
_ALGEBRAIC = (
    polynomials.by_order,
    polynomials.discriminant,
    pieces.bisect,
    _by_factors,
    derivatives.monotone,
)
FIRST = (evident, unfold)
LAST = (direct, indirect)
