"""Whether a statement follows from some facts at all, so that a reason for it is worth seeking."""

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import If, Kink
from certeq.core.sign_sets import ANY
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.trusted.kernel import Goal, infer
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.lemmas import Citation, about
from certeq.proofs.trusted.rules.signs import signs_from, stating
from certeq.symbolic.terms.binders import Binder

_WORK = 120_000  # in z3's own measure


def follows(claim: Boolean, facts: Iterable[Boolean]) -> bool:
    """By the kernel's arithmetic, which is told only the plain signs and what roots and branches are."""
    return _follows(claim, tuple(facts))


@lru_cache(maxsize=4096)
def _follows(claim: Boolean, facts: tuple[Boolean, ...]) -> bool:
    signs = signs_from(facts)
    if claim is not sp.false and (truth := signs.holds(claim)) is not None:
        return truth
    nodes = sp.Tuple(claim, *facts).atoms(sp.Pow, sp.Function, If)
    terms = [node for node in sp.ordered(nodes) if not (node.is_Pow and node.exp.is_Integer)]
    defined = [
        term for term in terms if isinstance(term, If | Kink) or (term.is_Pow and term.exp.is_Rational)
    ]
    lemmas = [Citation(term, None, 0, i) for term in defined for i in range(len(about(term, None, 0)))]
    goal = Goal(facts, claim).given(*(stating(t, signs.of(t)) for t in terms if signs.of(t) != ANY))
    told = [*range(len(goal.facts)), *lemmas]
    has_laws = any(term.is_Pow or isinstance(term, sp.exp | sp.log) for term in terms)
    return any(infer(by_arithmetic, goal, laws, told, _WORK, by=()) for laws in (False, True)[: 1 + has_laws])


def on_its_terms(claim: Boolean, facts: Iterable[Boolean]) -> list[Boolean]:
    """The facts that have no call or root beside the claim's. They settle most conditions, and quickly."""
    return [fact for fact in facts if _calls(fact) <= _calls(claim)]


@lru_cache(maxsize=4096)
def _calls(term: sp.Basic) -> frozenset[sp.Basic]:
    if isinstance(term, sp.Function) or (term.is_Pow and not term.exp.is_Integer):
        return frozenset([term]).union(*map(_calls, term.args))
    return frozenset().union(*map(_calls, () if isinstance(term, Binder) else term.args))


def needed(claim: Boolean, facts: Iterable[Boolean]) -> list[Boolean] | None:
    """The fewest of the facts from which it follows, if it does."""
    facts = tuple(facts)
    return fewest(facts, lambda some: follows(claim, some)) if follows(claim, facts) else None
