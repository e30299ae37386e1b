"""A claim on a bounded box, by ball arithmetic on the parts into which it is cut."""

from collections import deque
from collections.abc import Callable, Sequence
from fractions import Fraction

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core.balls import Box, ends, rational
from certeq.core.sign import Point
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.algebra import Range, compared
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.mean_value import regular, slope

Sides = dict[Expr, tuple[Fraction, Fraction]]  # of a box, for each symbol
_PRECISION = 128


def hull(ranges: Sequence[Range]) -> Sides:
    """A box that holds these ranges, whose ends must be constants."""
    cell = {}
    for x, low, high in ranges:
        need(x.is_Symbol and low and high)
        assert low and high
        balls = [Point().ball(bound.at, _PRECISION) for bound in (low, high)]
        need(all(ball.is_finite() and abs(ball) < 1e300 for ball in balls))
        cell[x] = ends(balls[0])[0], ends(balls[1])[1]
    return cell


def halves(cell: Sides, depth: int) -> list[tuple[Sides, int]]:
    """With their depth. The sides take turns to be cut."""
    x = list(cell)[depth % len(cell)]
    low, high = cell[x]
    middle = (low + high) / 2
    return [(cell | {x: half}, depth + 1) for half in ((low, middle), (middle, high))]


def settling(goal: Goal, whole: Sides) -> Callable[[Sides], bool]:
    """The test of a part: the claim holds there wherever it is defined, or a fact is defined and false."""
    term, allowed = compared(goal)
    smooth = sp.And(*(regular(term, x, True) for x in whole))
    gradient = {} if smooth is sp.false else {x: slope(term, x) for x in whole}
    facts = [(fact, domain(fact)) for fact in goal.facts if len(fact.free_symbols) > 1]

    @ctx.workprec(_PRECISION)
    def settled(cell: Sides) -> bool:
        balls = {x: rational(low).union(rational(high)) for x, (low, high) in cell.items()}
        box = Box(balls)
        if _signs(box.enclose(term)) <= allowed:
            return True
        if any(box.holds(fact) is False and box.holds(defined) for fact, defined in facts):
            return True
        if not box.holds(smooth):
            return False
        middle = Box({x: ball.mid() for x, ball in balls.items()})  # the mean value form
        change = sum(box.enclose(rise) * (balls[x] - balls[x].mid()) for x, rise in gradient.items())
        return _signs(middle.enclose(term) + change) <= allowed

    return settled


@rule("bisection")
def by_bisection(goal: Goal, ranges: Sequence[Range], cuts: str) -> Step:
    """The parts stand in a queue. For each in turn, "1" sends its halves to the back, and "0" tests it."""
    need(ranges)
    whole = hull(ranges)
    settled, cells = settling(goal, whole), deque([(whole, 0)])
    for cut in cuts:
        need(cells)
        cell, depth = cells.popleft()
        need(cut == "1" or settled(cell))
        cells.extend(halves(cell, depth) if cut == "1" else ())
    need(not cells)
    count = cuts.count("1") + 1
    conditions = [domain(goal.claim), *(each.condition & domain(each.condition) for each in ranges)]
    says = (
        "Cut {} into {} part(s). On each, ball arithmetic encloses the difference of the sides away from 0."
    )
    return Step([goal.asking(sp.And(*conditions))], says, sp.And(*(each.condition for each in ranges)), count)


def _signs(ball: arb) -> set[int]:
    excluded = {1: ball <= 0, -1: ball >= 0, 0: ball > 0 or ball < 0}
    return {sign for sign in excluded if not (ball.is_finite() and excluded[sign])}
