"""The proof that lets a search for cycles skip pairs: raising a payoff never lowers the margin."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError, TimeLimitError
from certeq.core.nodes import AtMost, Equal, Less
from certeq.numeric.cycles.dominance import Monotone
from certeq.proofs.prover import new_search
from certeq.proofs.search import Search
from certeq.proofs.tactics.samples import samples, seems_false, signs_at
from certeq.proofs.trusted.kernel import Goal, Proof, Prover, conjuncts
from certeq.proofs.trusted.rules.logic import cut, in_turn
from certeq.proofs.trusted.rules.monotonicity import by_form, trends
from certeq.proofs.trusted.rules.signs import by_signs, signs_from, stating

_HIGHER = sp.Symbol("_higher")
_EFFORT = 1


def prover(seconds: float) -> Callable[[Monotone], bool]:
    """All its claims share the time, which runs from the first."""
    searches: list[Search] = []

    def prove(claim: Monotone) -> bool:
        searches[:] = searches or [new_search(seconds).at(_EFFORT)]
        with suppress(TimeLimitError, InputError):
            return all(_kernel_accepts(goal, tactic) for goal, tactic in _goals(claim, searches[0]))
        return False

    return prove


def _kernel_accepts(goal: Goal, tactic: Prover) -> bool:
    proof = tactic(goal)
    return isinstance(proof, Proof) and proof.goal.covers(goal)


def _goals(claim: Monotone, search: Search) -> Iterator[tuple[Goal, Prover]]:
    """The margin is defined wherever the facts hold. So the later goals may assume that at both points."""
    f, region = claim.margin.expr, Goal((), claim.margin.domain).given(*claim.facts)
    yield region, lambda goal: _routine(goal, search)
    facts = region.given(region.claim).facts
    for zero in claim.zeros:
        yield Goal(facts, Equal(zero, 0)), lambda goal: _routine(goal, search)
    for x in claim.payoffs:
        raised = {x: _HIGHER}
        goal = Goal(facts, AtMost(f, f.xreplace(raised)))
        goal = goal.given(AtMost(x, _HIGHER), *(fact.xreplace(raised) for fact in facts))
        yield goal, lambda goal, x=x: _rises(goal, x, search)  # type: ignore[misc]


def _rises(goal: Goal, x: sp.Symbol, search: Search) -> Proof | None:
    if proof := search.apply(by_form, goal, x, _HIGHER, (), by=lambda premise: _routine(premise, search)):
        return proof
    if seems_false(goal):
        return None
    if proof := _term_by_term(goal, x, search):
        return proof
    lemmas = _signs(goal, x, search)
    provers: list[Prover] = [lambda premise: _routine(premise, search)] * len(lemmas)
    return search.apply(cut, goal, *lemmas, by=[*provers, lambda rest: _term_by_term(rest, x, search)])


def _term_by_term(goal: Goal, x: sp.Symbol, search: Search) -> Proof | None:
    reading = trends(goal, x, _HIGHER)

    def hard(term: Expr) -> Iterator[Expr]:
        """Within the expectations, the functions of the payoffs whose form does not tell."""
        if reading.trend(term) is None:
            rest = term.as_independent(x, as_Add=False)[1]
            moving = [part for part in sp.Add.make_args(rest) if part.has(x)]
            weights = (part.as_independent(x, as_Add=False)[0] for part in moving)
            if rest.is_Add and not all(weight.is_Rational for weight in weights):
                yield from (each for part in moving for each in hard(part))
            else:
                yield rest

    others = tuple(hard(goal.claim.lhs))
    return search.apply(by_form, goal, x, _HIGHER, others, by=lambda premise: _routine(premise, search))


def _signs(goal: Goal, x: sp.Symbol, search: Search) -> list[Boolean]:
    """Signs that the form does not show, of the terms in one payoff and then of the sums, smallest first."""
    lemmas: list[Boolean] = []
    for term in dict.fromkeys(_subterms(goal.claim, x)):
        known = goal.given(*lemmas)
        if len(signs_from(known.facts).of(term)) == 1:
            continue
        seen = signs_at(term, samples(_relevant(known.asking(Less(0, term)))))
        if len(seen - {0}) == 1:
            for lemma in dict.fromkeys([stating(term, seen), stating(term, seen | {0})]):
                if signs_from(known.facts).holds(lemma):
                    break
                if _routine(known.asking(lemma), search):
                    lemmas.append(lemma)
                    break
    return lemmas


def _subterms(claim: Boolean, x: sp.Symbol) -> Iterator[Expr]:
    for side in claim.args:
        for node in sp.postorder_traversal(side):
            if isinstance(node, Expr) and node.args and len(node.free_symbols) == 1:
                yield node
            elif node.is_Pow and node.exp.is_negative and node.base.is_Add:
                yield node.base
                yield node.base.as_independent(x, _HIGHER, as_Add=True)[0]


def _routine(goal: Goal, search: Search) -> Proof | None:
    """Each part from the facts on its own symbols, which spares the prover the others."""
    if proof := search.apply(by_signs, goal):
        return proof
    if len(parts := list(conjuncts(goal.claim))) > 1:
        parts.sort(key=sp.count_ops)
        return search.apply(in_turn, goal, parts, by=lambda part: _routine(part, search))
    return search.prove(_relevant(goal))


def _relevant(goal: Goal) -> Goal:
    symbols = goal.claim.free_symbols
    return goal.keeping(lambda fact: fact.free_symbols <= symbols)
