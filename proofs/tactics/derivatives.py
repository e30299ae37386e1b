"""Anchored derivatives: a claim that is tight at a point follows from a derivative's sign on each side."""

from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost
from certeq.core.sign import Point
from certeq.core.sign_sets import NEGATIVE, ZERO, SignSet, product_of
from certeq.proofs.sampling.points import Glance
from certeq.proofs.sampling.ranges import bounds, by_name, range_of, zeros
from certeq.proofs.sampling.samples import samples, signs_at
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.polynomials import factors
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, Prover
from certeq.proofs.trusted.rules.algebra import Bound, compared, factored
from certeq.proofs.trusted.rules.logic import cases
from certeq.proofs.trusted.rules.mean_value import between_ends, from_anchor, from_limit, regular, slope
from certeq.proofs.trusted.rules.signs import comparison, signs_from

_MOST_SIZE = 400  # operations in a term that is differentiated
_MOST_ORDER = 8  # of a run of derivatives at one anchor


def differentiating(search: Search) -> Prover:
    """A prover for what a tactic has made ready for `monotone`."""
    return lambda goal: (
        search.shallower.prove(goal) or (comparison(goal.claim) and monotone(goal, search)) or None
    )


def monotone(goal: Goal, search: Search) -> Proof | None:
    """In any one variable, from an end of its range or from a point inside."""
    term, _ = compared(goal)
    if sp.count_ops(term) > _MOST_SIZE or not samples(goal):
        return None
    search.trying("the signs of derivatives")
    variables = [x for x in by_name(term.free_symbols) if regular(term, x, True) is not sp.false]
    variables.sort(key=lambda x: _intricacy(slope(term, x), x))
    return first(way(goal, search, x) for x in variables for way in (_from_an_end, from_inside))


def _from_an_end(
    goal: Goal, search: Search, x: Expr, only: Expr | None = None, order: int = 1
) -> Proof | None:
    term, allowed = compared(goal)
    search.seconds_left()
    where, (lows, highs) = samples(goal), bounds(goal.facts, x)
    seen = signs_at(slope(term, x), where) - ZERO
    for side, near, far in ((1, lows, highs), (-1, highs, lows)):
        way = frozenset({side})
        if not product_of(seen, way) <= allowed or {1, -1} <= allowed:
            continue
        for anchor in near or [Bound(-side * sp.oo, True)]:
            if only not in (None, anchor.at):
                continue
            continuous = (moved(point, x, anchor.at).holds(regular(term, x, False)) for point in where[:8])
            reached = bool(near) and all(continuous)
            at = _signs_near(term, x, anchor.at, 0 if reached else side, where)
            if not at or not at <= (allowed | ZERO if order == 1 else ZERO):
                continue
            start = allowed | ZERO if 0 in at else allowed
            rise = product_of(allowed | ZERO if start <= allowed else allowed, way)
            rule, end, count = (from_anchor, anchor, 5) if reached else (from_limit, anchor.at, 4)
            onwards = partial(_onwards, search, x, anchor.at, order + 1)
            provers: list[Prover] = [*[search.shallower.prove] * count, onwards]
            if proof := search.apply(rule, goal, x, side, end, far, start, rise, by=provers):
                return proof
    return None


def _onwards(search: Search, x: Expr, anchor: Expr, order: int, goal: Goal) -> Proof | None:
    """The sign of a derivative. If it is 0 at the anchor too, go on there at no more cost in effort."""

    def again(part: Goal) -> Proof | None:
        small = comparison(part.claim) and order <= _MOST_ORDER and sp.count_ops(part.claim) < _MOST_SIZE
        return search.quick.prove(part) or (_from_an_end(part, search, x, anchor, order) if small else None)

    if (proof := search.quick.prove(goal)) or not comparison(goal.claim):
        return proof
    return factors(goal, search.quick, again) or (order <= 3 and again(goal)) or search.shallower.prove(goal)


def from_inside(goal: Goal, search: Search, x: Expr, at: Expr | None = None) -> Proof | None:
    """At a point where the derivative turns from falling to rising, which may be given."""
    term, allowed = compared(goal)
    where, signs, rise = samples(goal), signs_from(goal.facts), slope(term, x)

    def half(anchor: Expr, case: Goal) -> Proof | None:
        return search.quick.prove(case) or _from_an_end(case, search, x, anchor)

    if len(signs_at(rise, where) - ZERO) < 2:
        return None
    for anchor in turning_points(goal, term, x) if at is None else [at]:
        sides = [(point.sign(x - anchor), point.sign(rise)) for point in where]
        rising = {a * b for a, b in sides if a and b} <= allowed
        if (
            rising
            and {1, -1} <= signs.of(x - anchor)
            and _signs_near(term, x, anchor, 0, where) <= allowed | ZERO
        ):
            return search.apply(cases, goal, AtMost(anchor, x), by=partial(half, anchor))
    return None


def concave(goal: Goal, search: Search) -> Proof | None:
    """A claim in one variable that holds at both ends of its range, and is concave in between."""
    term, allowed = compared(goal)
    if len(term.free_symbols) != 1 or {1, -1} <= allowed or sp.count_ops(term) > _MOST_SIZE // 4:
        return None
    x, low, high = range_of(goal.facts, min(term.free_symbols))
    if not (low and high and (where := samples(goal))) or regular(term, x, True) is sp.false:
        return None
    if not all(moved(where[0], x, end.at).holds(regular(term, x, False)) for end in (low, high)):
        return None
    first, last = (_signs_near(term, x, end.at, 0, where[:1]) for end in (low, high))
    against = product_of(allowed, NEGATIVE)
    if not (first and last and first | last <= allowed | ZERO):
        return None
    if not signs_at(slope(slope(term, x), x), where) <= against | ZERO:
        return None
    search.trying("concavity")
    bend = against if first == last == ZERO else against | ZERO
    return search.apply(between_ends, goal, x, low, high, first, last, bend, by=search.shallower.prove)


def turning_points(goal: Goal, term: Expr, x: Expr) -> list[Expr]:
    """Simple values of x at which the derivative, or the term itself, is 0 at every sample."""
    rise = slope(term, x)
    guesses = [sp.S.Zero, sp.S.One, *by_name(term.free_symbols - {x}), sp.S.Half, sp.S.NegativeOne, sp.S(2)]
    with suppress(InapplicableError):
        guesses += [
            z for factor, k in factored(rise, signs_from(goal.facts)) if k > 0 for z in zeros(factor, x)
        ]
    guesses += zeros(rise, x)
    for node in sp.ordered(term.atoms(sp.exp, sp.log, sp.Pow)):
        inner = node.args[0] if isinstance(node, sp.exp) else node.args[0] - 1
        guesses += zeros(inner, x)
    where = samples(goal)[:6]
    return [
        z for z in dict.fromkeys(guesses) if ZERO in (_signs_near(f, x, z, 0, where) for f in (rise, term))
    ]


def moved(point: Point, x: Expr, to: Expr) -> Point:
    with sp.evaluate(False):
        return Glance(point.values | {x: to.xreplace(point.values)})


def _signs_near(term: Expr, x: Expr, at: Expr, side: int, where: list[Point]) -> SignSet:
    """At the anchor or, from one side, in the limit, where a value that shrinks is taken for 0."""
    if not side:
        return signs_at(term, (moved(point, x, at) for point in where))
    found = set()
    for point in where[:8]:
        steps = (sp.Rational(side, 10**k) for k in (20, 40))
        near = (-1 / step if at.is_finite is False else at + step for step in steps)
        first, second = (moved(point, x, value).ball(term, 1024) for value in near)
        if second.is_finite():
            found.add(0 if not abs(second) > abs(first) * 0.9 else 1 if second > 0 else -1)
    return frozenset(found)


def _intricacy(term: Expr, x: Expr) -> tuple[int, int]:
    hard = [n for n in term.atoms(sp.Function, sp.Pow) if n.has(x) and not (n.is_Pow and n.exp.is_Integer)]
    return len(hard), sp.count_ops(term)
