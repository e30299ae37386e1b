"""That a term never falls as one symbol rises, read off its form."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost
from certeq.numeric.analysis.monotonicity import Monotonicity
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import Binder


def trends(goal: Goal, x: sp.Symbol, higher: sp.Symbol) -> Monotonicity:
    """For the parts of the claim's left side, with the signs that they have both at x and at `higher`."""
    signs = signs_from(goal.facts)
    parts = {node for node in sp.preorder_traversal(goal.claim.lhs) if isinstance(node, Expr) and node.has(x)}
    known = {part: signs.of(part) | signs.of(part.xreplace({x: higher})) for part in sp.ordered(parts)}
    return Monotonicity(x, {part: found for part, found in known.items() if len(found) < 3}, signs.of)


@rule("monotone form")
def by_form(goal: Goal, x: sp.Symbol, higher: sp.Symbol, others: Sequence[Expr]) -> Step:
    """f(x) <= f(higher). The terms of the sum f that are among the `others` are left to premises."""
    claim = goal.claim
    need(isinstance(claim, AtMost) and not claim.has(Binder) and not claim.lhs.has(higher))
    need(claim.rhs == claim.lhs.xreplace({x: higher}))
    terms, reading = sp.Add.make_args(claim.lhs), trends(goal, x, higher)
    need(all(term in others or reading.trend(term) in (0, 1) for term in terms))
    left = [AtMost(term, term.xreplace({x: higher})) for term in terms if term in others]
    premises = map(goal.asking, (AtMost(x, higher), domain(claim), *left))
    return Step(premises, "By its form, no term falls as {} rises to {}.", x, higher)
