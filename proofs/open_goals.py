"""For an `unknown`: the part of the claim that is not proved, and a smaller goal that the search met."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Relation
from certeq.proofs.sampling import samples
from certeq.proofs.search import Search
from certeq.proofs.tactics.numbers import outermost
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.draws import Draws
from certeq.proofs.trusted.rules.signs import comparison
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Equivalent, Expectation, Surely
from certeq.symbolic.terms.printing import text

_MOST = 60  # of the goals that were not proved; the earliest do not depend on the time limit
_LARGEST = 150  # operations in a term that is multiplied out
_LONGEST = 240  # characters of a smaller goal


def left_open(problem: Problem, search: Search) -> str:
    """A clause for the verdict's reason, or nothing."""
    stuck = _stuck(search)
    *needs, claim = conditions(problem.claim)
    parts = [part for need in needs for part in _parts(need)] + sorted(_parts(claim), key=sp.count_ops)
    whole = next((goal for part in parts for goal in stuck if goal.claim == part), None)
    if whole is None:
        return ""
    said = f"; left open: {transcript.brief(text(whole.claim))}"
    comparisons = [goal for goal in stuck[stuck.index(whole) + 1 :] if isinstance(goal.claim, Relation)]
    for goal in reversed([*_reductions(whole, comparisons[:_MOST])]):
        if len(smaller := _with_new_facts(goal, whole)) <= _LONGEST:
            return f"{said}; one way to it needs {smaller}, though the claim may hold without that"
    return said


def _stuck(search: Search) -> list[Goal]:
    """Each claim as first asked, unless it was proved from those facts. Its special cases come later."""
    first: dict[Boolean, Goal] = {}
    for goal in search.failures:
        first.setdefault(goal.claim, goal)
    proved = {goal.claim for goal in search.proofs if goal.covers(first.get(goal.claim, goal))}
    return [goal for goal in first.values() if goal.claim not in proved]


def _parts(claim: Boolean) -> list[Boolean]:
    """What must all be shown, under its premises."""
    if isinstance(claim, sp.Implies):
        return _parts(claim.args[1])
    if isinstance(claim, sp.And | sp.Equivalent):
        return [part for arg in claim.args for part in _parts(arg)]
    return [claim]


def _reductions(whole: Goal, stuck: list[Goal]) -> Iterator[Goal]:
    """Goals that were tried for it and may be true, each simpler than the last."""
    gap = _unfolded(whole)
    for i, goal in enumerate(stuck):
        if gap is None:
            found = _is_smaller(goal, whole) and not samples.seems_false(goal)
        else:
            found = _says(goal.claim, gap) and not seems_false(goal, goal.claim)
        if found:
            yield goal
            yield from () if gap is None else _reductions(goal, stuck[i + 1 :])
            return


def _unfolded(goal: Goal) -> Expr | None:
    """The gap between the two sides, with the margin for an equivalent, or one draw for a lottery."""
    claim, draws = goal.claim, Draws(goal)
    if isinstance(claim, Surely):
        claim = claim.body.xreplace({claim.variable: draws.of(claim.variable.law)})
    if not isinstance(claim, Relation):
        return None
    for root, amount in (claim.args, claim.args[::-1]):
        if isinstance(root, Equivalent):
            return substitute(root.body, {root.variable: amount})
    means = outermost(claim, Expectation)
    gap = (claim.lhs - claim.rhs).xreplace(dict(zip(means, draws.bodies(means), strict=True)))
    return gap if means or claim != goal.claim else None


def _says(claim: Boolean, gap: Expr) -> bool:
    own = claim.lhs - claim.rhs
    if own.free_symbols != gap.free_symbols or sp.count_ops(own) + sp.count_ops(gap) > _LARGEST:
        return False
    a, b = (sp.expand(each, multinomial=False).as_content_primitive()[1] for each in (own, gap))
    return a in (b, -b)


def _is_smaller(goal: Goal, whole: Goal) -> bool:
    """A comparison of real numbers in fewer of the claim's own letters, or in far fewer operations."""
    own, other = goal.claim, whole.claim
    if not (samples.is_concrete(own) and samples.is_concrete(other) and comparison(other)):
        return False
    if not (own.free_symbols and own.free_symbols <= other.free_symbols):
        return False
    return bool(own.free_symbols < other.free_symbols or 3 * sp.count_ops(own) <= 2 * sp.count_ops(other))


def _with_new_facts(goal: Goal, whole: Goal) -> str:
    """With the facts on its letters that the claim's own assumptions do not state."""
    new = (
        fact
        for fact in goal.facts
        if fact not in whole.facts and isinstance(fact, Relation) and samples.is_concrete(fact)
    )
    about = [text(fact) for fact in new if fact.free_symbols <= goal.claim.free_symbols][:3]
    return text(goal.claim) + (f" wherever {' and '.join(about)}" if about else "")
