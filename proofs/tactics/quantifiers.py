"""Goals with `forall` and `exists`."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.core.sign import Point
from certeq.proofs.sampling.points import Glance
from certeq.proofs.sampling.ranges import bounds, by_name
from certeq.proofs.sampling.samples import is_concrete, samples
from certeq.proofs.search import Search, final, first
from certeq.proofs.tactics.calibration import by_calibration
from certeq.proofs.tactics.derivatives import moved
from certeq.proofs.tactics.matching import asserted, candidates, choices, notable_points
from certeq.proofs.tactics.numbers import as_real, calls, outermost
from certeq.proofs.tactics.slopes import by_curvature
from certeq.proofs.trusted.kernel import Goal, Proof, Prover, conjuncts, negation
from certeq.proofs.trusted.rules.draws import ABOUT_LAWS, fresh
from certeq.proofs.trusted.rules.functions import ANY_POINTS, established, properties
from certeq.proofs.trusted.rules.logic import contradiction, suppose
from certeq.proofs.trusted.rules.quantifiers import (
    by_example,
    detach,
    differentiate,
    generalise,
    instantiate,
    is_existence,
    name_example,
    name_zero,
)
from certeq.symbolic.terms.binders import Equivalent, Expectation, ForAll
from certeq.symbolic.terms.unknowns import name_of, order

_SIGNS = (("positive", "negative"), ("nonnegative", "nonpositive"))
_TRENDS = (("increasing", "decreasing"), ("nondecreasing", "nonincreasing"))
_NUMBERS = sorted(
    {
        side * sp.Rational(n, d)
        for side in (1, -1)
        for n, d in [*((k, 20) for k in range(21)), *((k, 2) for k in range(3, 11)), (10, 1), (100, 1)]
        + [pair for d in (100, 1000, 10**6) for pair in ((1, d), (d - 1, d), (d, 1))]
    },
    key=lambda number: (abs(number.p) + number.q, -number),
)


def quantifiers(goal: Goal, search: Search) -> Proof | None:
    if not goal.has(ForAll):
        return None
    claim = goal.claim
    if isinstance(claim, ForAll):
        return final(search.apply(generalise, goal))
    if isinstance(claim, sp.And | sp.Implies | sp.Equivalent):  # its parts come here one by one
        return None
    if is_concrete(claim) and (proof := search.prove(goal.keeping(is_concrete))):
        return proof
    for fact in filter(is_existence, goal.facts):
        return final(search.apply(name_example, goal, fact))
    if found := next(_new_properties(goal, search), None):
        name, each, shown = found
        return final(search.apply(established, goal, name, each, by=[lambda _: shown, search.prove]))
    if is_existence(claim):
        return _exists(goal, search)
    if isinstance(claim, sp.Or) and claim.has(ForAll):
        parts = sorted(claim.args, key=is_existence)  # a premise that was a `forall` is best supposed
        return first(search.apply(suppose, goal, part) for part in parts[:2])
    if proof := _by_derivatives(goal, search) or by_curvature(goal, search):
        return proof
    if goal.has(*ABOUT_LAWS) or any(map(_is_involved, goal.facts)):
        return _by_instances(goal, search) or by_calibration(goal, search)
    return by_calibration(goal, search) or as_real(goal, search)


def _new_properties(goal: Goal, search: Search) -> Iterator[tuple[str, str, Proof]]:
    """Those that a `forall` gives a function, such as a derivative's sign. Calculus then gives others."""
    for fact in goal.facts if goal.free_symbols.isdisjoint(ANY_POINTS) else ():
        if not isinstance(fact, ForAll) or fact.has(*ABOUT_LAWS, Equivalent):
            continue
        inner = asserted(fact.body)
        alone = goal.keeping(
            lambda f, fact=fact: (
                f == fact  # type: ignore[misc]
                or (isinstance(f, ForAll) and not f.free_symbols and not f.has(*ABOUT_LAWS))
                or (is_concrete(f) and bool(f.free_symbols) and f.free_symbols <= fact.free_symbols)
            )
        ).asking(sp.true)
        called = calls([inner[0].body if inner else fact.body])
        for name in dict.fromkeys(name_of(call) for call in called if call.args[0].is_Symbol):
            for pair in _TRENDS if inner else _SIGNS:
                if properties(goal.functions, name) & {*pair}:
                    break
                for each in pair:
                    (premise, _) = established(alone, name, each).premises
                    if premise not in search.failures:
                        search.failures[premise] = -1  # below any effort
                        if proof := as_real(premise, search.quick):
                            search.proofs[premise] = proof
                    if premise in search.proofs:
                        yield name, each, search.proofs[premise]


def _by_derivatives(goal: Goal, search: Search) -> Proof | None:
    """An identity, such as constant risk aversion, also binds the derivatives of higher order."""

    def highest(*terms: Boolean) -> int:
        return max((order(name_of(call)) for term in terms for call in term.atoms(AppliedUndef)), default=0)

    for fact in (fact for fact in goal.facts if isinstance(fact, ForAll) and not fact.has(*ABOUT_LAWS)):
        body = fact.body.args[1] if isinstance(fact.body, sp.Implies) else fact.body
        for equation in (part for part in conjuncts(body) if isinstance(part, Equal) and calls([part])):
            others = [each for each in goal.facts if isinstance(each, ForAll) and each.has(Equal)]
            if highest(equation) == highest(*others) < highest(goal.claim):
                x = fresh(goal, "x")
                term = (equation.lhs - equation.rhs).xreplace({fact.variable: x})
                by: list[Prover] = [partial(as_real, search=search.quick), search.prove]
                return search.apply(differentiate, goal, term, x, name_of(calls([equation])[0]), by=by)
    return None


def _by_instances(goal: Goal, search: Search) -> Proof | None:
    """Facts about laws must be there before the search for lemmas. `as_real` makes the other instances."""
    facts = [fact for fact in goal.facts if asserted(fact) and _is_involved(fact)]
    if not facts:
        return None
    parts = [goal.claim, *(fact for fact in goal.facts if fact not in facts)]

    def onwards(premise: Goal) -> Proof | None:
        rest = premise.keeping(lambda fact: fact not in facts)
        return _detached(rest, [fact for fact in rest.facts if fact not in goal.facts], search)

    for rounds in (1, 2)[: 1 + bool(search.effort)]:
        if (chosen := choices(facts, parts, rounds)) and (
            proof := search.apply(instantiate, goal, chosen, by=onwards)
        ):
            return proof
    return None


def _detached(goal: Goal, instances: list[Boolean], search: Search) -> Proof | None:
    """With the conclusion of each instance whose premise plainly holds, as a fact of its own."""
    for i, fact in enumerate(instances):
        if isinstance(fact, sp.Implies) and (shown := search.quick.prove(goal.asking(fact.args[0]))):
            inner = [part for part in conjuncts(fact.args[1]) if isinstance(part, sp.Implies)]
            onwards = partial(_detached, instances=[*inner, *instances[i + 1 :]], search=search)
            return search.apply(detach, goal, fact, by=[lambda _, shown=shown: shown, onwards])  # type: ignore[misc]
    return search.prove(goal)


def _is_involved(fact: Boolean) -> bool:
    return fact.has(*ABOUT_LAWS, Equivalent) or any(map(is_existence, fact.atoms(sp.Not)))


def _exists(goal: Goal, search: Search) -> Proof | None:
    search.trying("examples for `exists`")
    quantified = goal.claim.args[0]
    x = fresh(goal, quantified.variable.name)
    wanted = negation(quantified.body.xreplace({quantified.variable: x}))
    terms = [*candidates(quantified, goal.facts), *notable_points(wanted, x), *by_name(goal.free_symbols)]
    terms += [mean for part in (wanted, *goal.facts) for mean in outermost(part, Expectation, Equivalent)]
    terms = [term for term in dict.fromkeys([*terms, *_NUMBERS[:5]]) if x not in term.free_symbols]
    if concrete := is_concrete(wanted):
        where = _with_edges(goal, wanted.free_symbols - {x})
        terms = list(
            islice((t for t in (*terms, *_NUMBERS[5:]) if _fits(wanted, x, t, where)), 1 + search.effort // 3)
        )
    return (
        first(search.apply(by_example, goal, term) for term in terms[: 6 + 4 * search.effort])
        or _by_a_zero(goal, wanted, x, search)
        or (None if concrete else search.apply(contradiction, goal))
    )


def _with_edges(goal: Goal, symbols: set[Expr]) -> list[Point]:
    """Samples, and some moved close to the symbols' bounds, where an example is likeliest to fail."""
    where = samples(goal.asking(sp.And(*(Equal(symbol, 0) for symbol in symbols))))[:12]
    facts = [fact for fact in goal.facts if is_concrete(fact)]
    edges = [
        Glance(point.values | {symbol: end + (point.values[symbol] - end) / 1000})
        for point in where[:2]
        for symbol in by_name(symbols)
        for end in (bound.at for side in bounds(goal.facts, symbol) for bound in side)
        if end.is_Rational
    ]
    return [point for point in edges if all(map(point.holds, facts))] + where


def _fits(wanted: Boolean, x: Expr, value: Expr, where: list[Point]) -> bool:
    if not is_concrete(value):
        return False
    truths = (moved(point, x, value).holds(wanted) for point in where)
    return all(truth or (truth is None and wanted.has(Equal)) for truth in truths)


def _by_a_zero(goal: Goal, wanted: Boolean, x: sp.Symbol, search: Search) -> Proof | None:
    """An equation with no solution in closed form may change sign between two points."""
    parts = list(conjuncts(wanted))
    equations = [part for part in parts if isinstance(part, Equal) and x in part.free_symbols]
    if len(equations) != 1:
        return None
    gap, others = equations[0].lhs - equations[0].rhs, [part for part in parts if part != equations[0]]
    lows, highs = bounds(tuple(others), x)
    brackets = [(low.at, high.at) for low in lows for high in highs]
    if is_concrete(wanted):
        where = _with_edges(goal, wanted.free_symbols - {x})
        brackets += _sign_changes(gap, x, [n for n in _NUMBERS if _fits(sp.And(*others), x, n, where)], where)
    else:
        points = [call.args[0] for call in calls([gap]) if x not in call.free_symbols]
        brackets += [(a, b) for a in points[:3] for b in points[:3] if a != b]

    def example(premise: Goal) -> Proof | None:
        return search.apply(by_example, premise, x)

    by = [search.prove, search.prove, search.prove, example]
    return first(search.apply(name_zero, goal, gap, x, low, high, by=by) for low, high in brackets)


def _sign_changes(gap: Expr, x: Expr, numbers: list[Expr], where: list[Point]) -> list[tuple[Expr, Expr]]:
    """Neighbours at which the gap has one sign at every sample, and then the other."""
    signs = {n: {moved(point, x, n).sign(gap) for point in where} for n in sorted(numbers)}
    steady = [n for n in signs if signs[n] in ({1}, {-1})]
    return [(a, b) for a, b in pairwise(steady) if signs[a] != signs[b]][:2]
