"""The proof that lets a search for cycles skip pairs: raising a payoff never lowers the margin."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError, TimeLimitError
from certeq.core.nodes import AtMost, Equal, Less
from certeq.numeric.cycles.dominance import MonotoneMargin
from certeq.proofs.prover import new_search
from certeq.proofs.sampling.samples import seems_false
from certeq.proofs.search import Search, Tactic, first
from certeq.proofs.trusted.kernel import Goal, Proof, Prover, conjuncts
from certeq.proofs.trusted.rules.logic import cut, in_turn
from certeq.proofs.trusted.rules.monotonicity import by_form, by_summands, trends
from certeq.proofs.trusted.rules.signs import by_signs, signs_from

_HIGHER = sp.Symbol("_higher")
_EFFORT = 1


def prover(seconds: float) -> Callable[[MonotoneMargin], bool]:
    """All its claims share the time, which runs from the first."""
    searches: list[Search] = []

    def prove(claim: MonotoneMargin) -> bool:
        searches[:] = searches or [new_search(seconds).at(_EFFORT)]
        with suppress(TimeLimitError, InputError):
            return all(_kernel_accepts(goal, tactic) for goal, tactic in _goals(claim, searches[0]))
        return False

    return prove


def _kernel_accepts(goal: Goal, tactic: Prover) -> bool:
    proof = tactic(goal)
    return isinstance(proof, Proof) and proof.goal.covers(goal)


def _goals(claim: MonotoneMargin, search: Search) -> Iterator[tuple[Goal, Prover]]:
    """The margin is defined wherever the facts hold. So the later goals may assume that at both points."""
    f, region = claim.margin.expr, Goal((), claim.margin.domain).given(*claim.facts)
    yield (
        region,
        lambda goal: search.apply(by_signs, goal) or _with_signs(goal, _subterms(f), search, _routine),
    )
    facts = region.given(region.claim).facts
    for zero in claim.zeros:
        yield Goal(facts, Equal(_unweighted(zero), 0)), lambda goal: _routine(goal, search)
    for x in filter(f.has, claim.payoffs):  # a state of probability 0 leaves no trace
        raised = {x: _HIGHER}
        goal = Goal(facts, AtMost(f, f.xreplace(raised)))
        goal = goal.given(AtMost(x, _HIGHER), *(fact.xreplace(raised) for fact in facts))
        yield goal, lambda goal, x=x: _rises(goal, x, search)  # type: ignore[misc]


def _unweighted(zero: Expr) -> Expr:
    """A sum without the symbols, such as probabilities, that are factors of all its terms."""
    terms = [sp.Mul.make_args(term) for term in sp.Add.make_args(zero)]
    common = {factor for factor in terms[0] if factor.is_Symbol}.intersection(*terms)
    return sp.Add(*(sp.Mul(*(factor for factor in term if factor not in common)) for term in terms))


def _rises(goal: Goal, x: sp.Symbol, search: Search) -> Proof | None:
    if proof := search.apply(by_form, goal, x, _HIGHER, (), by=lambda premise: _evident(premise, search)):
        return proof
    if seems_false(goal):
        return None
    terms = (term for side in goal.claim.args for term in _subterms(side))
    return _with_signs(goal, terms, search, lambda rest, _: _term_by_term(rest, x, search))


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


def _with_signs(goal: Goal, terms: Iterable[Expr], search: Search, tactic: Tactic) -> Proof | None:
    """First, those signs of the terms that their form does not show."""
    lemmas: list[Boolean] = []
    for term in dict.fromkeys(terms):
        known = goal.given(*lemmas)
        for lemma in (Less(0, term), AtMost(0, term), Less(term, 0), AtMost(term, 0)):
            if signs_from(known.facts).holds(lemma):
                break
            prove = (
                _routine if len(term.free_symbols) == 1 else _evident
            )  # the prover is slow to fail on more
            if prove(known.asking(lemma), search):
                lemmas.append(lemma)
                break
    provers: list[Prover] = [lambda premise: _routine(premise, search)] * len(lemmas)
    return search.apply(cut, goal, *lemmas, by=[*provers, lambda rest: tactic(rest, search)])


def _subterms(f: Expr) -> Iterator[Expr]:
    """The functions of one payoff, and then each divisor, whole and less the sum that it divides."""
    nodes = [node for node in sp.postorder_traversal(f) if isinstance(node, Expr) and node.args]
    yield from (node for node in nodes if len(node.free_symbols) == 1)
    for node in nodes:
        factors = sp.Mul.make_args(node)
        for divisor in (f.base for f in factors if f.is_Pow and f.exp.is_negative and f.base.is_Add):
            yield divisor
            yield from (divisor - top for top in factors if top.is_Add and set(top.args) < set(divisor.args))


def _evident(goal: Goal, search: Search) -> Proof | None:
    sums = (fact.rhs for fact in goal.facts if isinstance(fact, Less | AtMost) and fact.rhs.is_Add)
    return search.apply(by_signs, goal) or first(search.apply(by_summands, goal, part) for part in sums)


def _routine(goal: Goal, search: Search) -> Proof | None:
    """Each part from the facts on its own symbols, which spares the prover the others."""
    if proof := _evident(goal, search):
        return proof
    if len(parts := list(conjuncts(goal.claim))) > 1:
        parts.sort(key=sp.count_ops)
        return search.apply(in_turn, goal, parts, by=lambda part: _routine(part, search))
    return search.prove(_relevant(goal))


def _relevant(goal: Goal) -> Goal:
    symbols = goal.claim.free_symbols
    return goal.keeping(lambda fact: fact.free_symbols <= symbols)
