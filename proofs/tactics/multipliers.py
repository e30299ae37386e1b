"""Lemmas that bound expectations by others which the facts speak of, through one inequality on a draw."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Relation
from certeq.proofs.sampling.ranges import zeros
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.matching import matches
from certeq.proofs.tactics.moments import as_terms, averaged, laws
from certeq.proofs.tactics.numbers import calls, outermost
from certeq.proofs.tactics.slopes import by_branches, by_slopes
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.draws import fresh, integrand
from certeq.proofs.trusted.rules.expectation import Manner, Term, take_expectations, total
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Constant, Expectation, RandomVariable
from certeq.symbolic.terms.unknowns import differentiated

_MOST_PIECES = 8  # of two integrands with kinks
_MOST_TRIED = 4  # multipliers, for one constraint


def by_supporting_lines(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    """The diffidence theorem of Gollier and Kimball: where g(X) has mean 0, f lies on one side of a + b*g.

    The two touch where g is 0, and that gives a and b. With g(x) = x - E[X] it is the supporting line.
    """
    claim = lemmas.goal.claim
    if not isinstance(claim, Relation) or not (wanted := _linear(claim, pool)):
        return
    law = laws(wanted[0].factors[0])[0]
    x = fresh(lemmas.goal, "x", pool)
    f = _at(wanted, law, x)
    for constraint in _constraints(lemmas, pool, law):
        g = _at(constraint, law, x)
        if f is None or g is None or not (f.has(AppliedUndef, Kink) or g.has(AppliedUndef, Kink)):
            continue
        varying = [term for term in wanted if term.factors]
        for point, height, multiplier in list(dict.fromkeys(_touching(_at(varying, law, x), g, x)))[
            :_MOST_TRIED
        ]:
            line = [Term(height), *(Term(multiplier * c, means) for c, means in constraint)]
            pairs = [(line, varying), (varying, line)][: 1 + isinstance(claim, Equal)]
            if all([_bounded(lemmas, *pair, law, point) for pair in pairs]):  # noqa: C419
                return


def _linear(relation: Relation, pool: Sequence[Expr]) -> list[Term]:
    """The gap between its sides, expectations first, if it is linear in those of the highest level."""
    gap = relation.rhs - relation.lhs
    outer = [mean for mean in outermost(gap, Expectation) if mean in pool]
    lifted = [mean for mean in outer if not any(other != mean and other.has(mean) for other in outer)]
    terms = sorted(as_terms(gap, lifted), key=lambda term: -len(term.factors))
    return terms if len(terms[0].factors) == 1 else []


def _at(terms: Sequence[Term], law: RandomVariable, x: Expr) -> Expr | None:
    """The function of one draw whose mean is their total."""
    if any(laws(mean) != [law] for term in terms for mean in term.factors):
        return None
    return sp.Add(*(sp.Mul(c, *(e.body.xreplace({e.variable: x}) for e in means)) for c, means in terms))


def _constraints(lemmas: Lemmas, pool: Sequence[Expr], law: RandomVariable) -> Iterator[list[Term]]:
    for fact in lemmas.goal.facts:
        if isinstance(fact, Relation) and (terms := _linear(fact, pool)):
            yield terms
    if (mean := averaged(law, [law])) in pool:
        yield [Term(sp.S.One, (mean,)), Term(-mean)]


def _touching(f: Expr, g: Expr, x: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """A zero of g, the value of f there, and the ratio of their slopes; for each smooth piece of the two."""
    for own, other in _pieces(sp.Tuple(f, g), x):
        varying = [call for call in calls([other]) if x in call.free_symbols]
        same = (z for a, b in product(varying, calls([other])) for z in matches(a, b, x))
        for point in dict.fromkeys([*zeros(other, x), *same, *zeros(sp.factor_terms(other), x)]):
            with suppress(InputError):
                height, rise, run = (
                    _simplest(substitute(term, {x: point}))
                    for term in (own, differentiated(own, x), differentiated(other, x))
                )
                if run != 0 and not unreal(ratio := sp.factor_terms(rise) / sp.factor_terms(run)):
                    yield point, height, ratio if ratio.has(Expectation) else sp.factor(ratio)


def _simplest(term: Expr) -> Expr:
    """With each argument in lowest terms, so that equal calls look alike."""
    plain = {call: call.func(sp.cancel(call.args[0])) for call in calls([term]) if not call.has(Expectation)}
    return substitute(term, plain) if plain else term


def _pieces(term: sp.Tuple, x: Expr) -> list[sp.Tuple]:
    """Kinks at one place, such as those of min(x, d) and max(x - d, 0), take their branches together."""
    moving = [fork for fork in forks(term) if x in fork.node.free_symbols and comparison(fork.test)]
    if not moving:
        return [term]
    gap = comparison(moving[0].test)[0]  # type: ignore[index]
    halves = []
    for side in (Less(0, gap), Less(gap, 0)):
        truths = {fork: signs_from((side,)).holds(fork.test) for fork in moving}
        chosen = {
            f.node: f.then if truth else f.otherwise for f, truth in truths.items() if truth is not None
        }
        if chosen:
            halves.append(substitute(term, chosen))
    return [piece for half in halves for piece in _pieces(half, x)][:_MOST_PIECES]


def _bounded(lemmas: Lemmas, low: list[Term], high: list[Term], law: RandomVariable, point: Expr) -> bool:
    """Strictly, if the law is known not to be constant."""

    def smooth(goal: Goal) -> Proof | None:
        return lemmas.leaf(goal) or by_slopes(goal, lemmas.search)

    def leaf(goal: Goal) -> Proof | None:
        return by_branches(goal, lemmas.search, smooth) if comparison(goal.claim) else lemmas.leaf(goal)

    def attempt(relation: type[Relation], manner: Manner) -> bool:
        return lemmas.attempt(
            relation(total(low), total(high)),
            lambda goal: lemmas.search.apply(take_expectations, goal, low, high, manner, by=leaf),
        )

    weak, varies = attempt(AtMost, Manner()), ~Constant(law)
    if (
        weak
        and isinstance(lemmas.goal.claim, Less)
        and not attempt(Less, Manner())
        and varies in lemmas.goal.facts
    ):
        attempt(Less, Manner(evidence=varies, point=point))
    return weak


def covariances(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    """Chebyshev's association inequality, by two draws: E[f*g] against E[f]*E[g]."""
    for mean in pool:
        (variable, *others), body = integrand(mean)
        factors = [factor for factor in sp.Mul.make_args(body) if variable in factor.free_symbols]
        if others or len(factors) != 2 or sp.Mul(*factors) != body:
            continue
        plain = [factor.as_independent(variable, as_Add=True)[1] for factor in factors]
        first, second = (averaged(f, [variable]) for f in plain)
        if not (lemmas.is_finite(first) and lemmas.is_finite(second)):
            continue
        a, b = (factor - f for factor, f in zip(factors, plain, strict=True))
        product_of_means = [
            Term(sp.S.One, (first, second)),
            *(Term(b, (first,)), Term(a, (second,)), Term(a * b)),
        ]
        manner = Manner(swapped=(variable.law,))
        varies = ~Constant(variable.law)
        for low, high in permutations([product_of_means, [Term(sp.S.One, (mean,))]]):
            ways: list[tuple[type[Relation], Manner]] = [(AtMost, manner)]
            if varies in lemmas.goal.facts:
                ways.append((Less, Manner(False, manner.swapped, varies)))
            if [relation for relation, way in ways if lemmas.by_terms(relation, low, high, way)]:
                break


def event_of(mean: Expr) -> Boolean | None:
    """The condition, if the expectation is its probability."""
    body = mean.body
    return body.args[0] if isinstance(body, If) and body.args[1:] == (1, 0) else None


def tails(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    """Markov's inequality for each other expectation, and Cantelli's, at each event's thresholds."""
    for chance in pool:
        if (event := event_of(chance)) is None:
            continue
        law, x = chance.variable.law, fresh(lemmas.goal, "x", pool)
        gaps = [(atom.lhs - atom.rhs).xreplace({chance.variable: x}) for atom in outermost(event, Relation)]
        others = [mean for mean in pool if laws(mean) == [law] and event_of(mean) is None]
        inside, outside = [Term(sp.S.One, (chance,))], [Term(sp.S.One), Term(sp.S.NegativeOne, (chance,))]
        for threshold in dict.fromkeys(z for gap in gaps for z in zeros(gap, x)):
            for mean in others:
                if not unreal(height := substitute(mean.body, {mean.variable: threshold})) and height != 0:
                    for part in (inside, outside):
                        lemmas.by_terms(AtMost, _scaled(height, part), [Term(sp.S.One, (mean,))])
            _cantelli(lemmas, others, law, threshold, [inside, outside])


def _scaled(factor: Expr, terms: list[Term]) -> list[Term]:
    return [Term(factor * coefficient, means) for coefficient, means in terms]


def _cantelli(
    lemmas: Lemmas, pool: Sequence[Expr], law: RandomVariable, threshold: Expr, events: list[list[Term]]
) -> None:
    """At a distance d from the mean m, (d*(x - m) + v)^2 is at least (d^2 + v)^2 on the far side."""
    mean = averaged(law, [law])
    centred, raw = averaged((law - mean) ** 2, [law]), averaged(law**2, [law])
    if mean not in pool or not (centred in pool or raw in pool):
        return
    squares = [Term(sp.S.One, (centred,))]
    if centred not in pool:
        squares = [Term(sp.S.One, (raw,)), Term(-2 * mean, (mean,)), Term(mean**2)]
    variance, d = total(squares), threshold - mean
    bound = [
        *_scaled(d**2, squares),
        Term(2 * d * variance, (mean,)),
        Term(variance**2 - 2 * d * variance * mean),
    ]
    lemmas.compare(sp.S.Zero, variance)
    for event, guard in product(events, (Less(0, d), Less(d, 0))):
        lemmas.by_terms(
            AtMost,
            _scaled((d**2 + variance) ** 2, event),
            bound,
            Manner(),
            guard & AtMost(0, variance),
        )
