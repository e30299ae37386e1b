"""Anchored derivatives: a claim that is tight at a point follows from a derivative's sign on each side.

The derivative is to be simpler than the term, so the term is first divided by the coefficient of a log or by
one of its own summands, or its logarithm is taken.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Less
from certeq.core.sign import Point
from certeq.proofs.kernel import Goal, InapplicableError, Proof
from certeq.proofs.rules.algebra import Bound, by_division, by_logarithms, by_squares, factored
from certeq.proofs.rules.logic import cases
from certeq.proofs.rules.mean_value import from_anchor, from_limit, regular, slope
from certeq.proofs.rules.ring import Ring
from certeq.proofs.rules.signs import NEGATIVE, POSITIVE, ZERO, SignSet, comparison, product_of, signs_from
from certeq.proofs.search import Search
from certeq.proofs.tactics.ranges import bounds, by_name, zeros
from certeq.proofs.tactics.samples import samples, signs_at
from certeq.proofs.witnesses.points import Glance

_MOST_SIZE = 600  # operations in a term that is differentiated


def monotone(goal: Goal, search: Search) -> Proof | None:
    """In any one variable, from an end of its range or from a point inside."""
    term, allowed = comparison(goal.claim) or (sp.S.Zero, ZERO)
    if sp.count_ops(term) > _MOST_SIZE or not samples(goal):
        return None
    search.trying("the signs of derivatives")
    variables = [x for x in by_name(term.free_symbols) if regular(term, x, True) is not sp.false]
    variables.sort(key=lambda x: _intricacy(slope(term, x), x))
    for x in variables:
        if proof := from_an_end(goal, search, x) or _from_inside(goal, search, x, term, allowed):
            return proof
    return None


def from_an_end(goal: Goal, search: Search, x: Expr, among: Any = None) -> Proof | None:
    term, allowed = comparison(goal.claim) or (sp.S.Zero, ZERO)
    where, (lows, highs) = samples(goal), bounds(goal.facts, x)
    seen = signs_at(slope(term, x), where) - ZERO
    for side, near, far in ((1, lows, highs), (-1, highs, lows)):
        way = frozenset({side})
        if len(seen) > 1 or not product_of(seen, way) <= allowed or {1, -1} <= allowed:
            continue
        for anchor in near or [Bound(-side * sp.oo, True)]:
            reached = anchor.at.is_finite is not False and all(
                _moved(point, x, anchor.at).holds(regular(term, x, False)) for point in where
            )
            at = _signs_near(term, x, anchor.at, 0 if reached else side, where)
            if (among and anchor.at not in among) or not at or not at <= allowed | ZERO:
                continue
            start = allowed | ZERO if 0 in at else allowed
            rise = product_of(allowed if not start <= allowed else allowed | ZERO, way)
            rule, end = (from_anchor, anchor) if reached else (from_limit, anchor.at)
            if proof := search.apply(rule, goal, x, side, end, far, start, rise, by=search.shallower.prove):
                return proof
    return None


def _from_inside(goal: Goal, search: Search, x: Expr, term: Expr, allowed: SignSet) -> Proof | None:
    """At a point where the derivative turns from falling to rising."""
    where, signs, rise = samples(goal), signs_from(goal.facts), slope(term, x)
    for anchor in turning_points(goal, term, x):
        sides = [(point.sign(x - anchor), point.sign(rise)) for point in where]
        if {1, -1} <= signs.of(x - anchor) and {a for a, _ in sides} >= {1, -1}:
            rising = {a * b for a, b in sides if a and b} <= allowed
            if rising and _signs_near(term, x, anchor, 0, where) <= allowed | ZERO:

                def half(case: Goal, anchor: Expr = anchor) -> Proof | None:
                    return search.quick.prove(case) or from_an_end(case, search, x, {anchor})

                if proof := search.apply(cases, goal, AtMost(anchor, x), by=half):
                    return proof
    return None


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


def _moved(point: Point, x: Expr, to: Expr) -> Point:
    return Glance(point.values | {x: to.xreplace(point.values) if to.is_Atom else _held(to, point)})


def _held(term: Expr, point: Point) -> Expr:
    with sp.evaluate(False):
        return term.xreplace(point.values)


def _signs_near(term: Expr, x: Expr, at: Expr, side: int, where: list[Point]) -> SignSet:
    """At the anchor or, from one side, in the limit, where a value that shrinks is taken for 0."""
    if not side:
        return signs_at(term, (_moved(point, x, at) for point in where))
    found = set()
    for point in where[:8]:
        steps = (sp.Rational(side, 10**k) for k in (20, 40))
        near = (-1 / step if at.is_finite is False else at + step for step in steps)
        first, second = (_moved(point, x, value).ball(term, 1024) for value in near)
        if second.is_finite():
            found.add(0 if not abs(second) > abs(first) * 0.9 else 1 if second > 0 else -1)
    return frozenset(found)


def _intricacy(term: Expr, x: Expr) -> tuple[int, int]:
    hard = [n for n in term.atoms(sp.Function, sp.Pow) if n.has(x) and not (n.is_Pow and n.exp.is_Integer)]
    return len(hard), sp.count_ops(term)


def reshaped(goal: Goal, search: Search) -> Proof | None:
    """Divide or take logarithms, so that a derivative loses something; then `monotone`."""
    term, _ = comparison(goal.claim) or (sp.S.Zero, ZERO)

    def then(premise: Goal) -> Proof | None:
        return search.quick.prove(premise) or monotone(premise, search)

    shallow = search.shallower.prove
    for divisor in _divisors(goal, term):
        if (seen := signs_at(divisor, samples(goal))) in (POSITIVE, NEGATIVE):
            if proof := search.apply(by_division, goal, divisor, seen, by=[shallow, then]):
                return proof
        elif len(seen) > 1 and sp.count_ops(divisor) < 8:
            test = Less(0, divisor) if 1 in seen else Less(divisor, 0)
            if proof := search.apply(cases, goal, test, by=lambda case: _after_cases(case, search)):
                return proof
    return None


def _after_cases(case: Goal, search: Search) -> Proof | None:
    return search.shallower.prove(case)


def _divisors(goal: Goal, term: Expr) -> Iterator[Expr]:
    """The coefficient of each log; and of the highest and the lowest power of an exponential."""
    with suppress(InapplicableError):
        ring = Ring(signs_from(goal.facts), [term], laws=True)
        top, bottom, _ = ring.of(term)
        found = []
        for i, generator in enumerate(ring.generators):
            degrees = sorted({ks[i] for ks in top.monoms()}) if generator.free_symbols else []
            if generator.is_Symbol or len(degrees) < 2:
                continue
            is_log = isinstance(generator, sp.log | sp.erf)
            for degree in degrees[-1:] if is_log else (degrees[-1], degrees[0]):
                part = ring.context.from_dict({ks: c for ks, c in top.terms() if ks[i] == degree})
                if is_log:
                    part /= ring.context.gen(i) ** int(degree)
                found.append((not is_log, len(part), ring.term(part) / ring.term(bottom)))
        yield from dict.fromkeys(
            d for *_, d in sorted(found, key=lambda each: each[:2])[:4] if d.free_symbols
        )


def logarithms(goal: Goal, search: Search) -> Proof | None:
    """Where a power or an exponential is a factor of one side."""
    term, _ = comparison(goal.claim) or (sp.S.Zero, ZERO)
    parts = sp.Add.make_args(term)
    for part in parts:
        hard = [
            f for f in sp.Mul.make_args(part) if isinstance(f, sp.exp) or (f.is_Pow and not f.exp.is_Integer)
        ]
        if len(parts) > 1 and any(factor.free_symbols for factor in hard):
            seen = signs_at(part, samples(goal))
            left, right = (part, part - term) if seen == POSITIVE else (term - part, -part)
            if signs_at(left, samples(goal)) == signs_at(right, samples(goal)) == POSITIVE:
                if proof := search.apply(by_logarithms, goal, left, right, by=search.shallower.prove):
                    return proof
    return None


def squares(goal: Goal, search: Search) -> Proof | None:
    """Where squaring leaves fewer square roots."""
    term, _ = comparison(goal.claim) or (sp.S.Zero, ZERO)
    parts = sp.Add.make_args(term)
    rooted = [
        part
        for part in parts
        if any(f.is_Pow and f.exp.is_Rational and f.exp.q == 2 for f in sp.Mul.make_args(part))
    ]
    if not 0 < len(rooted) <= 3 or term.has(sp.exp, sp.log, sp.erf, sp.tanh):
        return None
    above = sp.Add(*(part for part in rooted if signs_from(goal.facts).of(part) <= POSITIVE | ZERO))
    left = above or term - sp.Add(*rooted)
    return search.apply(by_squares, goal, left, by=search.shallower.prove)
