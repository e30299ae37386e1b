"""Values such as Gul's, which stand within their own expectations."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Max, Min, Relation, fold
from certeq.proofs.sampling.ranges import linear
from certeq.proofs.search import Search, final, first
from certeq.proofs.tactics.numbers import as_real, outermost
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.trusted.kernel import Goal, Proof, Prover
from certeq.proofs.trusted.rules.equivalents import across, name_root
from certeq.proofs.trusted.rules.implicit import steep_root
from certeq.proofs.trusted.rules.logic import cut, rewrite
from certeq.symbolic.terms.binders import Equivalent, Exists, expectations
from certeq.symbolic.terms.roots import slopes_of, trend_of


def implicit_values(goal: Goal, search: Search) -> Proof | None:
    claim = goal.claim
    if isinstance(claim, Exists):
        return _existence(goal, search) if _is_implicit(claim.args[0]) else None
    known = [f.args[0] for f in goal.facts if isinstance(f, Exists) and _is_implicit(f.args[0])]
    if not isinstance(claim, Relation) or not goal.has(Equivalent):
        return None
    inside = list(sp.ordered(claim.atoms(Equivalent)))
    guarded = [Exists(root) for root in inside if Exists(root) not in goal.facts and goal.has(Exists(root))]
    if guarded and any(map(_is_implicit, inside)):
        return final(search.apply(cut, goal, *guarded))
    if not known:
        return None
    real = partial(as_real, search=search.quick, focus=False)
    for outer in outermost(claim, Equivalent):  # the equivalent, where utility is linear
        if outer not in known and (line := linear(outer.body, outer.variable)) and outer.has(*known):
            solved = partial(_by_name, root=outer, search=search)
            return search.apply(
                rewrite, goal, outer, -line[1] / line[0], by=[solved, search.prove, search.prove]
            )
    compared = [claim, *(fact for fact in goal.facts if isinstance(fact, Relation))]
    roots = list(dict.fromkeys(root for part in compared for root in outermost(part, Equivalent)))
    if not roots or not {*roots} <= {*known}:
        return None
    search.trying("the sign of the margin on either side of the equivalent")
    return real(goal) or first(
        search.apply(cut, goal, lemma, by=[partial(_crossed, root=root, search=search), real])
        for root, lemma in _lemmas(goal, roots)
        if not seems_false(goal, lemma) and real(goal.given(lemma))
    )


def _by_name(goal: Goal, root: Expr, search: Search) -> Proof | None:
    return search.apply(name_root, goal, root, by=partial(as_real, search=search.quick, focus=False))


def _is_implicit(root: Expr) -> bool:
    if not isinstance(root, Equivalent) or not any(
        root.variable in e.free_symbols for e in expectations(root.body)
    ):
        return False
    return bool(trend_of(root.body, root.variable))


def _existence(goal: Goal, search: Search) -> Proof | None:
    (root,) = goal.claim.args
    search.trying("the intermediate value theorem")
    found, plain = slopes_of(root.body, root.variable), goal.keeping(lambda fact: not fact.has(Equivalent))
    return search.apply(steep_root, plain, fold(Min, found), fold(Max, found))


def _lemmas(goal: Goal, roots: list[Expr]) -> Iterator[tuple[Expr, Boolean]]:
    """A root, and a comparison of it alone: with the amount at which the claim is a tie, or another root."""
    claim = goal.claim
    gaps = [claim.rhs - claim.lhs, *(fact.rhs - fact.lhs for fact in goal.facts if isinstance(fact, Equal))]
    for root in roots:
        lines = (line for gap in gaps if (line := linear(gap, root)) and line[0].is_Rational and line[0] != 0)
        for amount in dict.fromkeys([*(-b / a for a, b in lines), *(each for each in roots if each != root)]):
            for relation in dict.fromkeys([claim.func, AtMost]):
                yield from ((root, relation(*pair)) for pair in permutations([root, amount]))


def _crossed(goal: Goal, root: Expr, search: Search) -> Proof | None:
    """Name the other roots, and find the sign of this one's margin at the amount."""
    own = goal.claim.atoms(Equivalent)
    goal = goal.keeping(lambda fact: fact.atoms(Equivalent) <= own)
    if other := next((each for each in outermost(goal.claim, Equivalent) if each != root), None):
        return search.apply(name_root, goal, other, by=partial(_crossed, root=root, search=search))
    (amount,) = (side for side in goal.claim.args if side != root)
    trend = trend_of(root.body, root.variable)
    assert trend

    def plainly(premise: Goal) -> Proof | None:
        return search.prove(premise.keeping(lambda fact: not fact.has(Equivalent)))

    def by_another(premise: Goal) -> Proof | None:
        """Compare it with a margin that is 0, on the scale of the amount."""
        gap, claim = premise.claim.rhs - premise.claim.lhs, premise.claim
        margins = [fact.lhs for fact in premise.facts if isinstance(fact, Equal) and expectations(fact)]
        scales = [line[0] for x in sp.ordered(amount.free_symbols) if (line := linear(amount, x))]
        lemmas = (claim.func(side * k * zero, gap) for zero in margins for k in scales for side in (1, -1))
        by: list[Prover] = [plainly, partial(as_real, search=search.quick)]
        return first(
            search.apply(cut, premise, each, by=by) for each in lemmas if not seems_false(premise, each)
        )

    by = [plainly, lambda premise: by_another(premise) or plainly(premise), plainly]
    return search.apply(across, goal, root, amount, trend.sign, by=by)
