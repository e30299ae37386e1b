"""That a term is monotone in a symbol, from the trends and the signs of its parts."""

from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import Relation
from certeq.core.sign_sets import ANY, NEGATIVE, POSITIVE, ZERO, SignSet
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.signs import stating
from certeq.proofs.trusted.rules.trends import Change, by_parts


def monotone(goal: Goal, order: Relation, search: Search) -> Proof | None:
    """The claim's sides are one term, at the two symbols of the `order`."""
    old, new = order.args[:: -1 if goal.claim.lhs.has(order.rhs) else 1]
    if any(old in call.free_symbols for call in goal.claim.atoms(AppliedUndef)):
        return None
    found: dict[Expr, SignSet] = {}

    def ask(where: Goal, term: Expr) -> SignSet:
        if term not in found:
            guesses = (POSITIVE, NEGATIVE, POSITIVE | ZERO, NEGATIVE | ZERO)
            proved = (signs for signs in guesses if search.quick.prove(where.asking(stating(term, signs))))
            found[term] = next(proved, ANY)
        return found[term]

    Change(old, new, ask).of(goal.claim.lhs, goal)
    stated = {term: signs for term, signs in found.items() if signs != ANY}
    return search.apply(by_parts, goal, old, new, stated, by=search.quick.prove)
