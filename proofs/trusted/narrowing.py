"""A claim without the cases that its assumptions exclude.

A theory that ranks symbolic payoffs gives a case for every order, of which the assumptions mostly leave one.
"""

from collections.abc import Iterable, Iterator

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import If
from certeq.proofs.trusted.kernel import conjuncts, negation
from certeq.proofs.trusted.rules.signs import Signs, comparison, signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula, Requirement


def narrowed(claim: Formula, assumptions: Iterable[Formula]) -> Formula:
    """Wherever the assumptions hold, it is defined and true just when the claim is."""
    if not claim.expr.has(If):
        return claim
    facts = _plain(*(each.expr for each in assumptions))
    needs = (Requirement(_narrowed(need.condition, facts), need.reason) for need in claim.requirements)
    kept = (need for need in needs if not _follows(need.condition, facts))
    return Formula(_narrowed(claim.expr, facts), tuple(kept))


def _plain(*conditions: Boolean) -> tuple[Boolean, ...]:
    parts = (part for condition in conditions for part in conjuncts(condition))
    return tuple(part for part in parts if comparison(part) and not part.has(If, Binder))


def _supposed(condition: Boolean, facts: tuple[Boolean, ...]) -> Signs:
    """The facts, and what holds wherever the condition fails."""
    guarded = isinstance(condition, sp.Or | sp.Implies)
    return signs_from((*facts, *_plain(negation(condition))) if guarded else facts)


def _follows(condition: Boolean, facts: tuple[Boolean, ...]) -> bool:
    return bool(signs_from(facts).holds(condition) or _supposed(condition, facts).holds(condition))


def _narrowed(condition: Boolean, facts: tuple[Boolean, ...]) -> Boolean:
    if not condition.has(If):
        return condition
    signs = _supposed(condition, facts)
    while chosen := dict(_decided(condition, signs)):
        condition = substitute(condition, chosen)
    return condition


def _decided(term: sp.Basic, signs: Signs) -> Iterator[tuple[Expr, Expr]]:
    """The outermost `if`s whose branch is known. Within a binder, a name may mean something else."""
    if isinstance(term, If) and (truth := signs.holds(term.args[0])) is not None:
        yield term, term.args[1 if truth else 2]
    elif term.has(If) and not isinstance(term, Binder):
        for arg in term.args:
            yield from _decided(arg, signs)
