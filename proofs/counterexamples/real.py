"""Real witnesses. Samples, floats, z3's models and searches along lines propose points."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Expr

from certeq.core.sign import Point
from certeq.numeric.analysis.roots import Root, simplest
from certeq.proofs.counterexamples.crossings import crossings
from certeq.proofs.counterexamples.descents import descents
from certeq.proofs.counterexamples.models import models
from certeq.proofs.sampling.points import Glance, Pointer, Values, approximate, points
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.replay import Failure, fails
from certeq.proofs.trusted.witness import IsolatedRoot, Witness, functions_of, laws_of, shortest
from certeq.symbolic.terms.binders import Interchangeable
from certeq.symbolic.terms.formula import Formula

_SMALL = [sp.Rational(n) for n in "0 1 -1 2 1/2 -2 -1/2 3 1/3 2/3 4 1/4 3/4 5 10".split()]  # noqa: SIM905


def find_numbers(problem: Problem, kind: Failure, search: Search, point: Pointer = Point) -> Witness | None:
    """For a problem about real numbers alone."""
    search.trying("a search for a counterexample")
    for values, root in _proposals(problem, kind, search):
        search.seconds_left()
        if root:
            return Witness(values, root=_isolated(root))
        plain = point is Point and values and all(value.is_Rational for value in values.values())
        if plain and not fails(problem, kind, Glance(values)):  # an exact look can be slow
            continue
        if fails(problem, kind, point(values)):
            if problem.claim.expr is not sp.false or problem.claim.requirements:
                values = _simplified(problem, kind, values, point)
            return Witness(values)
    return None


def target(problem: Problem, failure: Failure) -> Goal:
    """The goal that a witness must break."""
    *needs, claim = conditions(problem.claim)
    assumed = (part for each in problem.assumptions for part in conditions(each))
    # For a witness's finite lotteries, `diff` passes through every expectation.
    goal = problem.absurdity.keeping(lambda fact: not fact.has(Interchangeable)).given(*assumed)
    goal = goal.asking(sp.And(*needs)) if failure == "undefined" else goal.given(*needs).asking(claim)
    while isinstance(goal.claim, sp.Implies):
        goal = goal.given(goal.claim.args[0]).asking(goal.claim.args[1])
    return goal


def premised(problem: Problem) -> Goal:
    """The conclusion from the assumptions and the premises, whether or not it is defined."""
    return target(replace(problem, claim=Formula(problem.claim.expr)), "refuted")


def unknowns_of(problem: Problem) -> list[sp.Symbol | str]:
    return [*by_name(problem.free_symbols), *laws_of(*problem.parts), *functions_of(problem)]


def sampled(problem: Problem, failure: Failure, search: Search) -> Iterator[Witness]:
    """Points at which, in floats, the claim fails."""
    if (goal := target(problem, failure)).claim is not sp.true and unknowns_of(problem):
        from certeq.proofs.sampling.sampler import failures  # NumPy is slow to load

        size = 6000 if all(map(is_concrete, problem.parts)) else 1500 * (1 + search.effort)
        size, patience = (size // 10, 1) if goal.claim is sp.false else (size, 4)
        yield from islice(failures(goal, unknowns_of(problem), size, search.effort, patience), 4)


def _proposals(problem: Problem, kind: Failure, search: Search) -> Iterator[tuple[Values, Root | None]]:
    symbols, goal = problem.free_symbols, target(problem, kind)
    if goal.claim is sp.true:
        return
    if not symbols:
        yield {}, None
        return
    for values in points(goal.facts, symbols, 24 + 40 * search.effort, search.effort, [goal.claim]):
        yield values, None
    if kind == "refuted" and goal.claim is not sp.false:
        yield from ((dict(each.numbers), None) for each in sampled(problem, kind, search))
    for model in models(goal, search):
        yield dict.fromkeys(symbols, sp.S.One) | model, None
    if search.effort and all(map(is_concrete, (goal.claim, *goal.facts))):
        yield from ((values, None) for values in descents(goal, symbols, search))
        yield from crossings(goal, symbols, search)


def _isolated(root: Root) -> IsolatedRoot:
    root.narrow(70)
    width = root.high - root.low
    ends = simplest(root.low - width, root.low), simplest(root.high, root.high + width)
    return IsolatedRoot(root.x, root.expr, *map(sp.Rational, ends))


def _simplified(problem: Problem, kind: Failure, values: Values, point: Pointer) -> Values:
    """One variable at a time, take the simplest number that still does."""
    looks = (Glance, point) if point is Point else (point,)
    for x in by_name(values) * min(len(values), 2):
        for value in _simpler(values[x]):
            if all(fails(problem, kind, look(values | {x: value})) for look in looks):
                values = values | {x: value}
                break
    return values


def _simpler(value: Expr) -> Iterator[Expr]:
    yield from _SMALL[: _SMALL.index(value)] if value in _SMALL else _SMALL
    if value not in _SMALL and (at := approximate(value)):
        widths = (abs(at) / 2**k for k in (*range(1, 12), *range(12, 100, 4)))
        units = (sp.Integer(10) ** (len(str(int(abs(at)))) - k) for k in (1, 2, 3))
        rounded = (side(sp.Rational(at) / unit) * unit for unit in units for side in (sp.floor, sp.ceiling))
        nearby = {*rounded, *(sp.Rational(simplest(at - width, at + width)) for width in widths)}
        shorter = (n for n in nearby if not value.is_Rational or _length(n) < _length(value))
        yield from sorted(shorter, key=lambda n: (_length(n), abs(n)))
        if at < 0:
            yield -value


def _length(number: Expr) -> int:
    """As it is written, without the zeros that end a whole number."""
    return len(shortest(number).rstrip("0") if number.is_Integer else shortest(number))
