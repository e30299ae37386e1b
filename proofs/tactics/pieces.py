"""A range in pieces: bisection where it is bounded and the claim has slack, derivatives near the rest."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Less
from certeq.numeric.analysis.roots import simplest
from certeq.proofs.sampling.points import Glance, approximate
from certeq.proofs.sampling.ranges import by_name, range_of
from certeq.proofs.sampling.samples import samples, signs_at
from certeq.proofs.search import Search
from certeq.proofs.tactics.derivatives import differentiating, turning_points
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.algebra import Bound, Range, compared
from certeq.proofs.trusted.rules.bisection import by_bisection, halves, hull, settling
from certeq.proofs.trusted.rules.logic import cases
from certeq.proofs.trusted.rules.mean_value import regular, slope

_MOST_DEPTH = 80  # halvings of one side


def bisect(goal: Goal, search: Search) -> Proof | None:
    term, _ = compared(goal)
    ranges = [range_of(goal.facts, x) for x in by_name(term.free_symbols)]
    if not all(each.low and each.high for each in ranges) or 0 in signs_at(term, samples(goal)):
        return None
    search.trying("bisection")
    cuts = subdivision(goal, ranges, 300 * 2**search.effort)
    return search.apply(by_bisection, goal, ranges, cuts, by=search.shallower.prove) if cuts else None


def subdivision(goal: Goal, ranges: Sequence[Range], most: int) -> str | None:
    """The cuts that settle the claim on the box, in fewer than `most` parts."""
    whole = hull(ranges)
    settled, cells, cuts = settling(goal, whole), deque([(whole, 0)]), ""
    while cells and cuts.count("1") + 1 < most and cells[0][1] < _MOST_DEPTH * len(whole):
        cell, depth = cells.popleft()
        cuts += "0" if settled(cell) else "1"
        cells.extend(halves(cell, depth) if cuts[-1] == "1" else ())
    return None if cells else cuts


def in_pieces(goal: Goal, search: Search) -> Proof | None:
    """For one variable: cut at a point where the claim is tight, or cut off a stretch next to such an end."""
    term, _ = compared(goal)
    if len(term.free_symbols) != 1 or regular(term, x := min(term.free_symbols), True) is sp.false:
        return None
    _, low, high = range_of(goal.facts, x)
    a, b = (bound and approximate(bound.at) for bound in (low, high))
    for point in turning_points(goal, term, x):
        at = approximate(point)
        if (
            at is not None
            and (a is None or a < at)
            and (b is None or at < b)
            and _is_delicate(term, x, point)
        ):
            return search.apply(cases, goal, AtMost(point, x))
    for side, end, other in ((1, low, b), (-1, high, a)):
        if end is None or _is_delicate(term, x, end.at):
            with suppress(StopIteration):
                cut = sp.Rational(next(_cuts(term, x, side, end, other)))
                test = Less(x, cut) if side > 0 else Less(cut, x)
                return search.apply(cases, goal, test, by=[differentiating(search), search.prove])
    return None


def _is_delicate(term: Expr, x: Expr, at: Expr) -> bool:
    return Glance({x: at}).sign(term) in (0, None)


def _cuts(term: Expr, x: Expr, side: int, end: Bound | None, other: Fraction | None) -> Iterator[Fraction]:
    """A point such that, between the end and it, the first derivatives seem to keep their signs."""
    start = end and approximate(end.at)
    if start is None:
        places = [(other or 0) - side * Fraction(2) ** k for k in (*range(40, 12, -4), *range(12, -2, -1))]
    else:
        width = Fraction(8) if other is None else abs(other - start)
        places = [start + side * width / 2**k for k in (*range(40, 12, -4), *range(12, 0, -1))]
    first = slope(term, x)
    watched = (first, slope(first, x))
    shapes = [[Glance({x: sp.Rational(place)}).sign(f) for f in watched] for place in places]
    known = [(place, shape) for place, shape in zip(places, shapes, strict=True) if all(shape)]
    steady = next((i for i, (_, shape) in enumerate(known) if shape != known[0][1]), len(known))
    if steady > 2:
        yield simplest(*sorted((known[steady - 3][0], known[steady - 2][0])))
