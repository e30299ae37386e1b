"""Goals about every lottery: find lemmas on the expectations until what is left is about real numbers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Less, Relation
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.conditioning import noises_of
from certeq.proofs.tactics.curves import curves
from certeq.proofs.tactics.dominance import by_chains, by_orders, dominance
from certeq.proofs.tactics.equivalents import equivalents
from certeq.proofs.tactics.extremes import extremes
from certeq.proofs.tactics.implicit import implicit_values
from certeq.proofs.tactics.interchange import interchange
from certeq.proofs.tactics.jensen import by_jensen, by_tangents
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.moments import depth, numerator, parted, sides
from certeq.proofs.tactics.multipliers import by_supporting_lines, covariances, event_of, tails
from certeq.proofs.tactics.numbers import as_real, cited, outermost, recalled
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.tactics.quantifiers import quantifiers
from certeq.proofs.tactics.ranks import by_ranks, is_over_copies, with_ends
from certeq.proofs.tactics.simplification import (
    in_logarithms,
    in_roots,
    on_a_curve,
    ranked,
    simplified,
    with_values,
)
from certeq.proofs.tactics.slopes import by_slopes
from certeq.proofs.tactics.transitivity import through_a_bound
from certeq.proofs.trusted.kernel import Goal, Proof, negation
from certeq.proofs.trusted.rules.conditioning import take_conditional_means
from certeq.proofs.trusted.rules.draws import ABOUT_LAWS, either_side, pointwise
from certeq.proofs.trusted.rules.logic import cases, contradiction, cut, suppose
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import (
    Constant,
    Equivalent,
    Exists,
    Expectation,
    ForAll,
    Integrable,
    Interchangeable,
    LawPredicate,
    Surely,
    expectations,
)
from certeq.symbolic.terms.laws import Conditional, Dominance, RankMean

_MOST_BRANCHES = 8  # of a comparison's `if`s


def about_laws(goal: Goal, search: Search) -> Proof | None:
    """Claims that are not about numbers: almost surely, `constant`, `dominates`, and an `or` of such."""
    claim = goal.claim
    parts = [part for part in claim.args if outermost(part, Surely, LawPredicate, Exists)]
    if isinstance(claim, sp.Or) and claim.has(Surely, LawPredicate, Equivalent):
        parts += (
            [rest]
            if (rest := sp.Or(*(part for part in claim.args if part not in parts))) in claim.args
            else []
        )
        parts.sort(key=lambda part: (seems_false(goal, part), not part.has(Surely, Exists)))
        return first(search.apply(suppose, goal, part) for part in parts)
    if isinstance(claim, Surely | LawPredicate):
        return search.apply(pointwise, goal) or _given_that(goal, search) or search.apply(contradiction, goal)
    denied = isinstance(claim, sp.Not) and isinstance(claim.args[0], Surely | LawPredicate)
    return search.apply(contradiction, goal) if denied else None


def _given_that(goal: Goal, search: Search) -> Proof | None:
    """A comparison of conditional means."""
    claim = goal.claim
    if not (isinstance(claim, Surely) and isinstance(claim.body, Relation) and claim.has(Conditional)):
        return None
    gap, leaf = claim.body.rhs - claim.body.lhs, Lemmas(goal, search).leaf
    return first(search.apply(take_conditional_means, goal, noise, by=leaf) for noise in noises_of(goal, gap))


def by_lemmas(goal: Goal, search: Search) -> Proof | None:
    if not goal.has(*ABOUT_LAWS, AppliedUndef) and not (goal.claim is sp.false and goal.functions):
        return None
    if outermost(goal.claim, Surely, LawPredicate, Exists, Equivalent, Integrable, ForAll, Interchangeable):
        return None
    if goal.has(Expectation):
        search.trying("linearity, monotonicity, coupling and Jensen's inequality")
    lemmas, known = Lemmas(goal, search), -1
    if not lemmas.is_likely(goal.claim) and goal.claim is not sp.false:
        return None
    lone = isinstance(goal.claim, Equal) and len(outermost(goal.claim, Expectation)) == 1
    if lone and (proof := as_real(goal, search.quick)):  # such as a root in closed form, put back in
        return proof
    for seek in chain([lambda: None], _rounds(lemmas)):  # the facts alone may do
        seek()
        if len(lemmas.found) > known and _all_met(lemmas) and (proof := _concluded(lemmas, search.quick)):
            return proof
        known = len(lemmas.found)
    return (
        through_a_bound(lemmas)
        or _concluded(lemmas, search)
        or _by_a_draw(goal, search)
        or _by_cases(goal, search)
    )


def _all_met(lemmas: Lemmas) -> bool:
    """Whether something is known of each expectation in the claim. Until then, real algebra seldom helps."""
    known = (fact for fact in (*lemmas.goal.facts, *lemmas.found) if not outermost(fact, Integrable))
    met = {mean for fact in known for mean in outermost(fact, Expectation)}
    return met.issuperset(outermost(lemmas.goal.claim, Expectation))


def _rounds(lemmas: Lemmas) -> Iterator[Callable[[], object]]:
    """Searches for lemmas, the likeliest first. After each, those found may be enough."""
    goal, claim = lemmas.goal, lemmas.goal.claim
    stated = [
        fact for fact in goal.facts if not outermost(fact, Integrable, Exists) and not fact.has(Equivalent)
    ]
    own, every = (_pool(lemmas, parts) for parts in ([claim], [claim, *stated]))
    if every:
        lemmas.transfer()
    if goal.has(Dominance, RankMean) or any(map(is_over_copies, every)):
        yield from (partial(seek, lemmas, every) for seek in (by_orders, by_ranks, by_chains))
    if isinstance(claim, Relation) and own:
        yield partial(lemmas.attempt, claim.func(*parted(claim)), lemmas.by_draws)
    yield partial(by_tangents, lemmas, every)
    if any(map(event_of, every)):
        yield partial(lemmas.signs, every)
        yield partial(tails, lemmas, every)
    coupled, jensen = partial(lemmas.pairs, coupled=True), partial(by_jensen, lemmas)
    for pool in [own, every] if set(own) != set(every) else [own]:
        levels = [list(level) for _, level in groupby(pool, key=depth)]
        for level in levels[:-1]:
            lemmas.signs(level)
            coupled(level)
        yield partial(_comparisons, lemmas, [claim])
        yield from (partial(seek, level) for level in levels[-1:] for seek in (lemmas.signs, coupled))
        yield from (partial(seek, pool) for seek in (lemmas.linear, lemmas.twins, jensen))
    yield from (partial(seek, lemmas, every) for seek in (covariances, by_supporting_lines))
    doubted = [fact for fact in stated if not (isinstance(fact, Equal) and seems_false(goal, ~fact))]
    yield from (partial(_comparisons, lemmas, [negation(fact)]) for fact in doubted)
    pool = lemmas.extended(every)
    if set(pool) != set(every):
        yield partial(lemmas.signs, [e for e in pool if e not in every])
        yield from (partial(seek, pool) for seek in (lemmas.linear, jensen))
        yield from (partial(seek, lemmas, pool) for seek in (tails, by_supporting_lines))
    yield from (partial(seek, pool) for seek in (lemmas.ends, lemmas.cauchy_schwarz, lemmas.centred))
    yield partial(lemmas.pairs, pool, coupled=False)
    yield partial(_comparisons, lemmas, [claim])


def _pool(lemmas: Lemmas, parts: list[Boolean]) -> list[Expr]:
    found = dict.fromkeys(e for part in parts for e in expectations(part))
    return sorted(filter(lemmas.is_finite, found), key=depth)


def _comparisons(lemmas: Lemmas, wanted: list[Boolean]) -> None:
    """Try each comparison in what is wanted directly: branch by branch, and cleared of its denominators."""
    for atom in (atom for part in wanted for atom in outermost(part, Relation)):
        for guard, relation in list(_branches(lemmas.beside(sp.true), sp.true, atom))[:_MOST_BRANCHES]:
            if not isinstance(relation, Relation) or not relation.has(Expectation):
                continue
            low, high = parted(relation)
            if atom not in wanted:
                lemmas.compare(low, high, guard)
            elif lemmas.attempt(sp.Implies(guard, relation.func(low, high)), lemmas.by_draws):
                continue
            if (top := numerator(lemmas.goal, high - low)) is not None:
                lemmas.compare(*sides(top), guard)


def _branches(goal: Goal, guard: Boolean, atom: Any) -> Iterator[tuple[Boolean, Any]]:
    fork = next((fork for fork in forks(atom) if fork.node.has(Expectation)), None)
    if fork is None:
        yield guard, atom
        return
    node, test, then, otherwise = fork
    for condition, value in ((test, then), (negation(test), otherwise)):
        if (truth := signs_from(goal.facts).holds(condition)) is not False:
            yield from _branches(goal, guard & (truth or condition), substitute(atom, {node: value}))


def _concluded(lemmas: Lemmas, search: Search) -> Proof | None:
    """The goal from the lemmas, with as few of them as will do."""
    goal, found = lemmas.goal, lemmas.found

    def from_these(some: list[Boolean], search: Search) -> Proof | None:
        rest = goal.given(*some)
        return lemmas.leaf(rest) if rest.claim in rest.facts else as_real(rest, search, focus=False)

    used = [lemma for lemma in found if not isinstance(lemma, Surely | Integrable)]
    if goal.claim in found:
        used = [goal.claim]
    if not (last := from_these(used, search)):
        return None
    if (needed := cited(last, used)) is not None and (fewer := from_these(needed, search.quick)):
        used, last = needed, fewer
    else:
        for lemma in used[::-1] if len(used) > 1 else ():
            if fewer := from_these([other for other in used if other != lemma], search.quick):
                used, last = [other for other in used if other != lemma], fewer
    for lemma in reversed(found):
        if lemma in used:
            used += [fact for fact in found[lemma].goal.facts if fact in found and fact not in used]
    chain = [lemma for lemma in found if lemma in used]
    if chain == [goal.claim]:
        return found[goal.claim]
    proofs = [*(found[lemma] for lemma in chain), last]
    return search.apply(cut, goal, *chain, by=[lambda _, p=proof: p for proof in proofs]) if chain else last


def _by_a_draw(goal: Goal, search: Search) -> Proof | None:
    """What holds almost surely may bind the other variables: 0 <= X <= b gives b >= 0."""
    sure = [fact for fact in goal.facts if isinstance(fact, Surely)]
    every = goal.claim is sp.false
    linked = [f for f in sure if every or f.has(Expectation) or f.free_symbols & goal.claim.free_symbols]
    laws = dict.fromkeys(fact.variable.law for fact in linked)
    real = partial(as_real, search=search, focus=False)

    def attempts() -> Iterator[Proof | None]:
        if laws:
            yield search.apply(pointwise, goal, laws, by=real)
        for mean in dict.fromkeys(mean for fact in linked for mean in expectations(fact)):
            yield search.apply(either_side, goal, mean, by=[search.prove, real])
        for fact in goal.facts if laws and goal.claim is sp.false else ():
            if isinstance(fact, sp.Not) and isinstance(fact.args[0], Surely | LawPredicate):
                yield search.apply(
                    contradiction, goal, fact, by=lambda g: search.apply(pointwise, g, by=real)
                )

    return first(attempts())


def _by_cases(goal: Goal, search: Search) -> Proof | None:
    """A law is constant or it is not, and so on for whatever the facts leave open."""
    tests = [node for fact in goal.facts for node in outermost(fact, LawPredicate)]
    compared = [goal.claim, *(fact for fact in goal.facts if isinstance(fact, Relation))]
    if (
        isinstance(goal.claim, Less) or goal.claim is sp.false
    ):  # an event may be impossible, or a law constant
        means = [mean for part in compared for mean in expectations(part)]
        tests += [
            Surely(mean.variable, negation(event)) for mean in means if (event := event_of(mean)) is not None
        ]
        tests += [Constant(mean.variable.law) for mean in means if depth(mean) > 1 and search.effort]
    tests += [fork.test for part in compared for fork in forks(part) if isinstance(fork.test, Relation)]
    signs = signs_from(goal.facts)
    atom = next((test for test in tests if test.has(*ABOUT_LAWS) and signs.holds(test) is None), None)
    return None if atom is None else search.apply(cases, goal, atom)


TACTICS = (
    *(curves, recalled, with_ends, with_values, ranked, simplified, in_logarithms, in_roots, on_a_curve),
    *(
        quantifiers,
        extremes,
        interchange,
        dominance,
        about_laws,
        implicit_values,
        equivalents,
        by_lemmas,
        by_slopes,
    ),
)
