"""Work out each integral and limit, so that a claim about real numbers is left."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN
from certeq.core.nodes import Equal, Relation
from certeq.core.sign_sets import ANY, ZERO
from certeq.core.zero import is_zero
from certeq.numeric.calculus import is_for_quadrature
from certeq.proofs.search import Search, first
from certeq.proofs.trusted.kernel import Goal, Proof, negation
from certeq.proofs.trusted.rules.algebra import by_factors, compared, factored
from certeq.proofs.trusted.rules.calculus import (
    by_calculation,
    by_quadrature,
    by_recurrences,
    pointwise,
    throughout,
)
from certeq.proofs.trusted.rules.expectation import Term, dominated
from certeq.proofs.trusted.rules.logic import cases, cut, rewrite, suppose
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.calculus.antiderivatives import antiderivatives
from certeq.symbolic.calculus.approach import in_moments
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.calculus.recurrences import reductions
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Exists,
    Expectation,
    Integral,
    Limit,
    Throughout,
    finiteness,
)
from certeq.symbolic.terms.sums import Sum

_HUGE = sp.Integer(10) ** 150  # above the low moments of any draw whose series is taken
_NODES = (Integral, Limit, Sum)


def nodes(term: sp.Basic) -> list[Any]:
    """The outermost integrals and limits."""
    if isinstance(term, Binder | Exists) or not term.has(*_NODES):
        return [term] if isinstance(term, _NODES) else []
    return list(dict.fromkeys(node for arg in term.args for node in nodes(arg)))


def calculus(goal: Goal, search: Search) -> Proof | None:
    claim = goal.claim
    if isinstance(claim, sp.And):  # its parts come here one by one
        return None
    if isinstance(claim, Throughout):
        return search.apply(throughout, goal)
    if isinstance(claim, sp.Or) and (ours := [part for part in claim.args if part.has(Throughout, *_NODES)]):
        return first(search.apply(suppose, goal, part) for part in ours)
    stated = claim.args[0] if isinstance(claim, sp.Not) else claim
    if not isinstance(claim, Equal) and (proof := _enclosed(goal, search)) is not False:
        return proof
    if isinstance(stated, Exists) and isinstance(node := stated.args[0], _NODES):
        enclosable = claim == stated and search.effort and not isinstance(node, Limit)
        return _worked_out(goal, node, search, value=False) or (
            search.apply(by_quadrature, goal, node, 8) if enclosable else None
        )
    valued = {fact.lhs: fact.rhs for fact in goal.facts if isinstance(fact, Equal) and not nodes(fact.rhs)}
    for node in nodes(claim):
        if proof := (node in valued and search.apply(rewrite, goal, node, valued[node])) or _worked_out(
            goal, node, search
        ):
            return proof
    if integrals := [node for node in nodes(claim) if not isinstance(node, Limit)]:
        digits = 8 if search.effort < 2 else 40
        enclosed = (search.apply(by_quadrature, goal, node, digits) for node in integrals if search.effort)
        comparable = [node for node in integrals if isinstance(node, Integral)]
        return (search.apply(pointwise, goal, comparable) if comparable else None) or first(enclosed)
    for node in (
        (node for fact in goal.facts if comparison(fact) for node in nodes(fact)) if search.effort else ()
    ):
        if node not in valued and (proof := _worked_out(goal, node, search)):
            return proof
    return None


def _enclosed(goal: Goal, search: Search) -> Proof | Literal[False] | None:
    """Bound the integrals that are for quadrature, one at a time. False if there are none."""
    claim = goal.claim
    if isinstance(claim, Exists):
        return is_for_quadrature(claim.args[0]) and (
            search.apply(by_quadrature, goal, claim.args[0], 8) or False
        )
    if not (hard := list(filter(is_for_quadrature, nodes(claim)))):
        return False
    return first(search.apply(by_quadrature, goal, node, 8 if search.effort < 2 else 18) for node in hard)


def closed_forms(goal: Goal, search: Search) -> Proof | None:
    """Solve for the equivalents of listed branches, unless one stands alone on its side of a comparison."""
    claim = goal.claim
    stated = claim.args[0] if isinstance(claim, sp.Not) else claim
    if not isinstance(stated, Exists | Relation) or claim.has(Expectation, *_NODES):
        return None
    roots = [root for root in sp.ordered(claim.atoms(Equivalent)) if root.free_symbols]
    if not roots or any(root.body.has(Equivalent) for root in roots):
        return None
    if isinstance(claim, Exists):
        return _worked_out(goal, roots[0], search.at(min(search.effort, 1)), value=False, by_cases=False)
    others = [side for side in stated.args if side != roots[0]]
    alone = len(roots) == len(others) == 1 and not others[0].has(*KNOWN) and not isinstance(claim, Equal)
    if alone or not all(_is_solvable(goal, root, search) for root in roots[1:]):
        return None
    return _worked_out(goal, roots[0], search, by_cases=False)


def _is_solvable(goal: Goal, root: Equivalent, search: Search) -> bool:
    try:
        return calculate(root, Assumptions(_oracle(goal, search), functions=goal.functions)).exists
    except StuckError:
        return False


def recurrences(goal: Goal, search: Search) -> Proof | None:
    if not (comparison(goal.claim) and goal.claim.has(sp.gamma, sp.besselk)) or nodes(goal.claim):
        return None
    assumptions = Assumptions(_oracle(goal, search))
    if not reductions(goal.claim, lambda a, b: assumptions.holds(Equal(a, b))):
        return None
    return search.apply(
        by_recurrences, goal, assumptions.used, by=lambda g: _vanishing(g, search) or search.prove(g)
    )


def _vanishing(goal: Goal, search: Search) -> Proof | None:
    """An equation with a factor that is 0 once its roots are multiplied out."""
    if not (isinstance(goal.claim, Equal) and goal.claim.has(sp.besselk)):
        return None
    factors = factored(compared(goal)[0], signs_from(goal.facts))
    return search.apply(by_factors, goal, [ZERO if is_zero(factor) else ANY for factor, _ in factors])


def _oracle(goal: Goal, search: Search) -> Callable[[Boolean], Any]:
    return lambda condition: not nodes(condition) and search.shallower.prove(_apart(goal.asking(condition)))


def _apart(goal: Goal) -> Goal:
    """Without the facts on equivalents, if the claim has none: the search would turn back to them."""
    return goal if goal.claim.has(Equivalent) else goal.keeping(lambda fact: not fact.has(Equivalent))


def _worked_out(
    goal: Goal, node: Any, search: Search, *, value: bool = True, by_cases: bool = True
) -> Proof | None:
    search.trying("series, the table of integrals and antiderivatives")
    oracle, sides = _oracle(goal, search), goal.claim.args if isinstance(goal.claim, Equal) else ()
    guess = next((side for side in sides if node in sides and not nodes(side)), None)
    proposals: list[sp.Expr] = []

    def propose(*question: Any) -> Iterator[sp.Expr]:
        for proposal in antiderivatives(*question):
            proposals.append(proposal)
            yield proposal

    assumptions = Assumptions(oracle, guess, propose, goal.functions)
    try:
        result = calculate(node, assumptions, value=value)
    except StuckError as stuck:
        return _by_cases(goal, search, *stuck.args) if by_cases else None

    def calculated(premise: Goal) -> Proof | None:
        return search.apply(by_calculation, premise, node, assumptions.used, guess, proposals)

    def without(premise: Goal) -> Proof | None:
        return search.prove(premise.keeping(lambda fact: not fact.has(node)))

    def onwards(premise: Goal) -> Proof | None:
        if isinstance(node, Equivalent):
            return search.apply(
                rewrite, premise, node, result.value, by=[search.quick.prove, without, without]
            )
        if result.value is not None and result.value.has(Expectation) and node in nodes(premise.claim):
            by = [search.prove, search.prove, lambda rest: _by_moments(rest, search)]
            return search.apply(rewrite, premise, node, result.value, by=by)
        return (
            search.apply(rewrite, premise, node, result.value)
            if node in nodes(premise.claim)
            else search.prove(premise)
        )

    if not value:
        return calculated(goal)
    if result.value is None:
        return None
    return search.apply(cut, goal, Equal(node, result.value), by=[calculated, onwards])


def _by_moments(goal: Goal, search: Search) -> Proof | None:
    """A series is in the moments of a draw, so write a variance in them too."""
    goal = goal.keeping(lambda fact: not fact.has(Limit))

    def bounded(premise: Goal) -> Proof | None:
        return search.apply(dominated, premise, [Term(_HUGE)], False)

    for mean in sp.ordered(goal.claim.atoms(Expectation)):
        inner = {part: sp.Dummy() for part in mean.body.atoms(Expectation)}
        body = mean.body.xreplace(inner)
        if body.has(sp.Add) and body.is_polynomial(mean.variable):
            moments = in_moments(body, mean.variable).xreplace({name: part for part, name in inner.items()})
            if missing := [fact for fact in finiteness(moments) if fact not in goal.facts]:
                by = [*[bounded] * len(missing), lambda rest: _by_moments(rest, search)]
                return search.apply(cut, goal, *missing, by=by)
            return search.apply(rewrite, goal, mean, moments)
    return search.prove(goal)


def _by_cases(goal: Goal, search: Search, question: Boolean | None = None) -> Proof | None:
    atom = question.args[0] if isinstance(question, sp.Not) else question
    if not (isinstance(atom, Relation) and search.effort and atom.free_symbols <= goal.free_symbols):
        return None
    settled = {question, negation(question)} & set(goal.facts)
    return None if settled else search.apply(cases, goal, question, by=search.shallower.prove)


TACTICS = (calculus, recurrences)
