"""Rules of logic and of equality, which hold whatever the terms mean."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, If, Kink, branches_of
from certeq.proofs.trusted.kernel import Goal, Step, conjuncts, need, negation, rule
from certeq.proofs.trusted.rules.domain import domain, instance


@rule("assumption")
def assumption(goal: Goal) -> Step:
    need(sp.false in goal.facts or set(conjuncts(goal.claim)) <= set(goal.facts))
    return Step([], "This is given." if goal.claim is not sp.true else "Both sides are worked out exactly.")


@rule("conjunction")
def in_turn(goal: Goal, parts: Sequence[Boolean]) -> Step:
    """Each part may use those before it."""
    need(set(conjuncts(goal.claim)) <= {each for part in parts for each in conjuncts(part)})
    return Step((goal.given(*parts[:i]).asking(part) for i, part in enumerate(parts)), "Part by part.")


@rule("lemma")
def cut(goal: Goal, *lemmas: Boolean) -> Step:
    """Each lemma may use those before it, and the claim all of them."""
    premises = [goal.given(*lemmas[:i]).asking(claim) for i, claim in enumerate((*lemmas, goal.claim))]
    return Step(premises, "First show {}.", lemmas)


@rule("cases")
def cases(goal: Goal, condition: Boolean) -> Step:
    return Step([goal.given(condition), goal.given(negation(condition))], "Either {}, or not.", condition)


@rule("cases")
def alternatives(goal: Goal, fact: Boolean) -> Step:
    need(isinstance(fact, sp.Or) and fact in goal.facts)
    rest = goal.keeping(lambda other: other != fact)
    return Step(map(rest.given, fact.args), "By the cases of {}.", fact)


@rule("supposition")
def suppose(goal: Goal, kept: Boolean | None = None) -> Step:
    """Unfold `=>`, `<=>` or `not`; of an `or`, prove the part that is `kept` where the others fail."""
    claim = goal.claim
    if isinstance(claim, sp.Implies):
        return Step([goal.given(claim.args[0]).asking(claim.args[1])], "Suppose the premise.")
    if isinstance(claim, sp.Equivalent):
        pairs = zip(claim.args, (*claim.args[1:], claim.args[0]), strict=True)
        return Step((goal.given(a).asking(b) for a, b in pairs), "Each side implies the other.")
    if isinstance(claim, sp.Not):
        return Step([goal.asking(negation(claim.args[0]))], "Carry the negation inwards.")
    need(isinstance(claim, sp.Or) and kept in claim.args)
    others = (negation(part) for part in claim.args if part != kept)
    return Step([goal.given(*others).asking(kept)], "Suppose that the other alternatives fail.")


@rule("contradiction")
def contradiction(goal: Goal, fact: Boolean | None = None) -> Step:
    """Deny the claim, and refute one of the facts or else derive an absurdity."""
    denied = goal.given(negation(goal.claim))
    if fact is None:
        return Step([denied.asking(sp.false)], "Suppose not.")
    need(fact in goal.facts)
    premise = denied.keeping(lambda other: other != fact).asking(negation(fact))
    return Step([premise], "Otherwise {} would fail.", fact)


@rule("rewriting")
def rewrite(goal: Goal, old: Expr, new: Expr) -> Step:
    """Replace a term of the claim by an equal one. Premises: the equation, definedness, the new claim."""
    claim, defined = instance(goal.claim, {old: new})
    return Step(map(goal.asking, (Equal(old, new), defined, claim)), "Replace {} by {}.", old, new)


@rule("substitution")
def eliminate(goal: Goal, old: Expr, new: Expr, facts: Iterable[Boolean]) -> Step:
    """As `rewrite`, but in these facts too. Other facts that hold the term are forgotten."""
    changed = [part for part in facts if part in goal.facts]
    parts, defined = zip(*(instance(part, {old: new}) for part in (goal.claim, *changed)), strict=True)
    rest = goal.keeping(lambda fact: not fact.has(old)).given(*defined, *parts[1:]).asking(parts[0])
    premises = [goal.asking(Equal(old, new)), goal.asking(sp.And(*defined)), rest]
    return Step(premises, "Put {1} for {0}.", old, new)


@rule("branch")
def branch(goal: Goal, term: Any, first: bool) -> Step:
    """Replace an `if`, `abs`, `min` or `max` of the claim by the branch that applies."""
    need(isinstance(term, If | Kink))
    test, then, otherwise = branches_of(term)
    test, chosen = (test, then) if first else (negation(test), otherwise)
    claim, defined = instance(goal.claim, {term: chosen})
    premises = map(goal.asking, (test, sp.And(defined, domain(test)), claim))
    return Step(premises, "Take the branch where {}.", test)
