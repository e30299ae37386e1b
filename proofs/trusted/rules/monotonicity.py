"""That a term never falls as one symbol rises, read off its form."""

from collections.abc import Iterator, Sequence

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost
from certeq.core.sign_sets import sum_of
from certeq.numeric.analysis.monotonicity import Monotonicity
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.terms.binders import Binder


def trends(goal: Goal, x: sp.Symbol, higher: sp.Symbol) -> Monotonicity:
    """For the parts of the claim's left side, with the signs that they have both at x and at `higher`."""
    signs = signs_from(goal.facts)
    parts = {node for node in sp.preorder_traversal(goal.claim.lhs) if isinstance(node, Expr) and node.has(x)}
    known = {part: signs.of(part) | signs.of(part.xreplace({x: higher})) for part in sp.ordered(parts)}
    return Monotonicity(x, {part: found for part, found in known.items() if len(found) < 3}, signs.of)


@rule("signs")
def by_summands(goal: Goal, part: Expr) -> Step:
    """A sum has the sign that some of its terms, taken together, share with the rest."""
    compared, signs = comparison(goal.claim), signs_from(goal.facts)
    need(compared and set(sp.Add.make_args(part)) <= set(sp.Add.make_args(compared[0])))
    assert compared
    need(sum_of(signs.of(part), signs.of(compared[0] - part)) <= compared[1])
    return Step([], "By the signs of {} and of the other terms.", part)


@rule("monotone form")
def by_form(goal: Goal, x: sp.Symbol, higher: sp.Symbol, others: Sequence[Expr]) -> Step:
    """f(x) <= f(higher). The `others`, parts of f within sums and multiples, are left to premises."""
    claim = goal.claim
    need(isinstance(claim, AtMost) and not claim.has(Binder) and not claim.lhs.has(higher))
    need(claim.rhs == claim.lhs.xreplace({x: higher}))
    reading = trends(goal, x, higher)

    def left(term: Expr, way: int) -> Iterator[Boolean]:
        """What it takes for the term to move this way."""
        if reading.trend(term) in (0, way):
            return
        scale, rest = term.as_independent(x, as_Add=False)
        if term in others:
            yield AtMost(*(term, term.xreplace({x: higher}))[::way])
        elif term.is_Add:
            yield from (premise for part in term.args for premise in left(part, way))
        else:
            signs = signs_from(goal.facts).of(scale)
            need(scale != 1 and not {-1, 1} <= signs)
            yield from left(rest, -way if -1 in signs else way)

    premises = map(goal.asking, (AtMost(x, higher), domain(claim), *left(claim.lhs, 1)))
    return Step(premises, "By its form, no term falls as {} rises to {}.", x, higher)
