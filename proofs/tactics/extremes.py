"""Goals with `worst` and `best`."""

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Relation
from certeq.proofs.sampling.ranges import zeros
from certeq.proofs.search import Search, final
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.extremes import bounds_payoffs, name_extreme
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Equivalent, Exists
from certeq.symbolic.terms.laws import RankMean


def extremes(goal: Goal, search: Search) -> Proof | None:
    """A comparison's other side may be a bound that the extreme is at least as close as."""
    known = (fact.args[0] for fact in goal.facts if isinstance(fact, Exists))
    stated = [goal.claim, *(fact for fact in goal.facts if not isinstance(fact, Exists))]
    used = (node for node in known if isinstance(node, RankMean) and any(part.has(node) for part in stated))
    extreme = next((node for node in used if node.extreme), None)
    if extreme is None or goal.claim.has(sp.Implies) or isinstance(goal.claim, sp.And):
        return None
    m, own = sp.Dummy(), goal.claim.atoms(RankMean)
    named = [
        substitute(part, {extreme: m}) for part in (goal.claim, *goal.facts) if isinstance(part, Relation)
    ]
    ties: list[Expr] = [tie for part in named for tie in zeros(part.lhs - part.rhs, m)]
    rest = goal.keeping(lambda fact: fact != Exists(extreme))
    claims = {tie: bounds_payoffs(extreme, tie) for tie in [*ties, sp.S.Zero] if tie.atoms(RankMean) <= own}
    likely = (tie for tie in claims if not tie.has(Equivalent) and not seems_false(rest, claims[tie]))
    bounds = [tie for tie in likely if search.quick.prove(rest.asking(claims[tie]))]
    return final(search.apply(name_extreme, goal, extreme, bounds))
