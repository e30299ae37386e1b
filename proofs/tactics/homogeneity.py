"""Take a common positive factor of the payoffs out of a certainty equivalent."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from certeq.core.nodes import Relation
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof
from certeq.proofs.trusted.rules.homogeneity import rescale, unscaled
from certeq.proofs.trusted.rules.logic import rewrite
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import Equivalent, Exists


def without_scale(goal: Goal, search: Search) -> Proof | None:
    if not isinstance(goal.claim, Exists | Relation) or not (found := next(_scales(goal), None)):
        return None
    root, k, other = found

    def apart(premise: Goal) -> Proof | None:
        return search.prove(premise.keeping(lambda fact: not fact.has(root)))

    def rescaled(premise: Goal) -> Proof | None:
        return search.apply(rescale, premise, root, k, by=apart)

    if isinstance(goal.claim, Exists):
        return rescaled(goal)
    return search.apply(rewrite, goal, root, k * other, by=[rescaled, apart, apart])


def _scales(goal: Goal) -> Iterator[tuple[Equivalent, sp.Symbol, Equivalent]]:
    for root in sp.ordered(goal.claim.atoms(Equivalent)):
        for k in filter(signs_from(goal.facts).positive, by_name(root.free_symbols)):
            with suppress(InapplicableError):
                yield root, k, unscaled(root, k)
