"""The order in which methods are tried on a goal about real numbers."""

from collections.abc import Sequence

import sympy as sp

from certeq.core.functions import KNOWN
from certeq.core.nodes import If, Kink, node_count
from certeq.proofs.sampling.samples import is_concrete, seems_false
from certeq.proofs.search import Search, Tactic, first
from certeq.proofs.tactics import (
    branches,
    calculus,
    derivatives,
    homogeneity,
    pieces,
    polynomials,
    reshaping,
    variables,
)
from certeq.proofs.tactics.arithmetic import by_z3
from certeq.proofs.trusted.kernel import Goal, Proof, conjuncts
from certeq.proofs.trusted.rules.algebra import identity
from certeq.proofs.trusted.rules.logic import assumption, contradiction, in_turn, suppose
from certeq.proofs.trusted.rules.signs import by_signs, comparison, essential, signs_from
from certeq.symbolic.terms.binders import Equivalent, ForAll, Limit

_FEW_ALTERNATIVES = 4
_PERSISTENT = 3  # the effort from which a claim is also tried without being simplified


def evident(goal: Goal, search: Search) -> Proof | None:
    return search.apply(assumption, goal) or search.apply(by_signs, goal)


def tidied(goal: Goal, search: Search) -> Proof | None:
    """Conditions of definedness pile up among the facts. Leave out those that the plain facts imply."""
    forks = [fact for fact in goal.facts if isinstance(fact, sp.Or)]
    if len(forks) < _FEW_ALTERNATIVES:
        return None
    signs = signs_from(tuple(fact for fact in goal.facts if fact not in forks))
    if isinstance(goal.claim, sp.Or) and (
        proof := _plain_alternative(goal.keeping(signs.facts.__contains__), search)
    ):
        return proof
    idle = {fact for fact in forks if signs.holds(fact)}
    return search.prove(goal.keeping(lambda fact: fact not in idle)) if idle else None


def under_premise(goal: Goal, search: Search) -> Proof | None:
    """What `premise => claim` needs is an `or`, of which the alternative that binds a variable is meant."""
    parts = goal.claim.args if isinstance(goal.claim, sp.Or) else ()
    binding = [part for part in parts if part.has(Equivalent, ForAll, Limit)]
    return search.apply(suppose, goal, binding[0]) if len(binding) == 1 else None


def _plain_alternative(goal: Goal, search: Search) -> Proof | None:
    def plainly(premise: Goal) -> Proof | None:
        return evident(premise, search)

    return first(search.apply(suppose, goal, part, by=plainly) for part in goal.claim.args)


def unfold(goal: Goal, search: Search) -> Proof | None:
    if isinstance(goal.claim, sp.And):
        return search.apply(in_turn, goal, sorted(conjuncts(goal.claim), key=node_count))
    denied = isinstance(goal.claim, sp.Not) and list(conjuncts(goal.claim)) != [goal.claim]
    return (
        search.apply(suppose, goal) if denied or isinstance(goal.claim, sp.Implies | sp.Equivalent) else None
    )


def direct(goal: Goal, search: Search) -> Proof | None:
    """The methods that need no search of their own. They run once for a goal, at effort 0."""
    if search.effort or seems_false(goal, briefly=True):
        return None
    return (
        search.apply(identity, goal)
        or branches.settle_branches(goal, search)
        or reshaping.products(goal, search)
        or polynomials.coefficients(goal, search)
        or arithmetic(goal, search)
    )


def arithmetic(goal: Goal, search: Search) -> Proof | None:
    search.trying("z3 with lemmas")
    own = _is_transcendental(goal.claim)  # the laws of powers and logs mostly help, but can raise degrees
    both = search.effort if own else any(map(_is_transcendental, goal.facts))
    variants = (own, not own) if both else (own,)
    return first(by_z3(goal, search, laws) for laws in variants)


def indirect(goal: Goal, search: Search) -> Proof | None:
    if not search.effort or seems_false(goal):
        return None
    return first(tactic(goal, search) for tactic in _methods(goal, search.effort))


def _methods(goal: Goal, effort: int) -> Sequence[Tactic]:
    claim = goal.claim
    if isinstance(claim, sp.And | sp.Implies | sp.Equivalent):  # `unfold` has failed on a part
        return ()
    if not is_concrete(claim):
        return (branches.settle_branches, _modest_arithmetic)
    if not (compared := comparison(claim)):
        return (branches.choose_alternative, *_SMOOTHING, *_LAST_RESORTS)
    if {1, -1} <= compared[1]:
        return (branches.choose_side, *_SMOOTHING, pieces.bisect, _by_factors, *_LAST_RESORTS)
    if claim.has(If, Kink):
        return (*_SMOOTHING, pieces.bisect, *_LAST_RESORTS)
    usual = (*_SMOOTHING, *(_ANALYTIC if _is_transcendental(claim) else _ALGEBRAIC), *_LAST_RESORTS)
    if variables.can_simplify(goal):
        return (variables.simplified, *(usual if effort >= _PERSISTENT else ()))
    return (reshaping.products, *usual)


def _modest_arithmetic(goal: Goal, search: Search) -> Proof | None:
    return arithmetic(goal, search) if search.effort <= 2 else None


def _by_factors(goal: Goal, search: Search) -> Proof | None:
    def factor(premise: Goal) -> Proof | None:
        return derivatives.differentiating(search)(premise) or (
            reshaping.divide(premise, search) if comparison(premise.claim) else None
        )

    return polynomials.factors(goal, search, factor)


def _against_a_fact(goal: Goal, search: Search) -> Proof | None:
    """Where the difficulty lies in a fact, deny the claim and refute that fact."""
    if _is_transcendental(goal.claim):
        return None
    hard = [f for f in essential(goal.facts) if comparison(f) and is_concrete(f) and _is_transcendental(f)]
    return first(search.apply(contradiction, goal, fact, by=search.shallower.prove) for fact in hard[-3:])


def _is_transcendental(term: sp.Basic) -> bool:
    roots = any(not power.exp.is_Integer for power in term.atoms(sp.Pow))
    return roots or term.has(*KNOWN)


_SMOOTHING = (
    branches.settle_branches,
    branches.use_equation,
    branches.split_branches,
    branches.positive_bases,
)
_ANALYTIC = (
    reshaping.roots,
    reshaping.exponentials,
    derivatives.concave,
    pieces.bisect,
    reshaping.squares,
    variables.over_exponent,
    derivatives.monotone,
    reshaping.logarithms,
    _by_factors,
    reshaping.divide,
    pieces.in_pieces,
    variables.at_length,
)
_ALGEBRAIC = (
    polynomials.by_order,
    polynomials.discriminant,
    pieces.bisect,
    _by_factors,
    derivatives.monotone,
)
_LAST_RESORTS = (branches.split_fact, _against_a_fact, arithmetic)
FIRST = (
    evident,
    unfold,
    tidied,
    under_premise,
    variables.existence,
    homogeneity.without_scale,
    calculus.closed_forms,
)
LAST = (direct, indirect)
