"""Where a margin changes sign, when all we can do is evaluate it at one sure amount after another.

Secant steps propose, and exact signs keep the bracket. The crossing is a zero only if the margin is
continuous there, which is for the caller to show.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import sympy as sp
from flint import arb, ctx
from sympy.logic.boolalg import Boolean

from certeq.core.balls import ends, join, rational
from certeq.core.errors import NoEquivalentError, UndecidedError, UndefinedError
from certeq.core.nodes import Computed, If, Relation
from certeq.core.sign import Point
from certeq.numeric.analysis.roots import between, simplest
from certeq.numeric.number import Number, bits, boundary, enclosed, rational_number, rounded
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula

_REACH = (1, 4, 32, 1024, 1 << 20)  # how far to look beyond the first bracket, in its widths


@dataclass(frozen=True)
class Gauge:
    """Both raise `UndefinedError` outside the domain."""

    ball: Callable[[Fraction], arb]  # at FLINT's current precision
    sign: Callable[[Fraction], int | None]  # exact; asked only where the ball does not tell

    def read(self, at: Fraction, precision: int) -> tuple[int | None, Fraction | None]:
        """The sign, and an estimate of the value if there is one."""
        with ctx.workprec(precision):
            ball = self.ball(at)
        if not ball.is_finite() or ball.contains(0):
            return self.sign(at), None
        size = sum(ball.mid().man_exp()[1:])
        return (1 if ball > 0 else -1), ends(ball)[0] if abs(size) < 100_000 else None


def crossing(gauge: Gauge, low: Fraction, high: Fraction, digits: int) -> Number:
    """One crossing, sought first between `low` and `high` and then ever further out."""
    (low, before, at_low), (high, after, at_high) = _bracket(gauge, low, high)
    if not before or not after:
        return _isolated(gauge, high if before else low, digits)
    trail = [(low, at_low), (high, at_high)]
    accuracy = bits(digits) - 20
    for _ in range(200 + 4 * accuracy):
        grain = max(abs(low), abs(high)) / 2**accuracy
        if low < 0 < high:
            at = Fraction(0)
        elif high - low > 4 * grain:
            at = _proposal(trail, low, high, grain)
        elif number := enclosed(low, high, digits):
            return number
        elif not low < (at := boundary(low, high, digits)) < high:
            accuracy += 30
            continue
        # A sign may be undecided because we hit the zero itself: then its neighbours close the bracket.
        for probe in (at, at - grain, at + grain):
            if low < probe < high:
                sign, value = gauge.read(probe, accuracy + 40)
                if sign == 0:
                    return _isolated(gauge, probe, digits)
                if sign:
                    low, high = (probe, high) if sign == before else (low, probe)
                    trail.append((probe, value))
                    if probe == at:
                        break
        else:
            if low < at < high and high - low <= 2 * grain and (number := enclosed(low, high, digits)):
                return number
            if low < at < high:
                break
    span = f"{rounded(low, digits + 2, 'down')} and {rounded(high, digits + 2, 'up')}"
    raise UndecidedError(f"could not certify {digits} digits: the preference turns between {span}")


class Hull(Computed):
    """(low, high): any number between two fractions."""

    def enclose(self) -> arb:
        return join(*map(rational, self.data))


def require_continuous(formula: Formula, c: sp.Symbol, crossed: Number) -> None:
    """Raise unless no `if` of the formula can switch, nor its domain end, as c moves within the enclosure.

    Under an integral a switch may move with c, provided that it stays a single point.
    """
    if crossed.lower == crossed.upper:
        return
    point = Point({c: Hull(crossed.lower, crossed.upper)})

    def steady(condition: Boolean) -> bool:
        if not (bound := condition.free_symbols - {c}):
            return point.holds(condition) is not None
        slopes = ((r.lhs - r.rhs).diff(t) for r in condition.atoms(Relation) if r.has(c) for t in bound)
        return all(slope.is_Rational and slope != 0 for slope in slopes)

    needs = [need.condition for need in formula.requirements if need.condition.free_symbols == {c}]
    switches = (node.args[0] for node in formula.expr.atoms(If) if c in node.args[0].free_symbols)
    if not (all(point.holds(need) for need in needs if not need.has(Binder)) and all(map(steady, switches))):
        raise UndecidedError(
            f"the preference turns at {crossed.decimal}, but perhaps by a jump past indifference"
        )


def _proposal(
    trail: list[tuple[Fraction, Fraction | None]], low: Fraction, high: Fraction, grain: Fraction
) -> Fraction:
    """A secant step while the steps keep halving, as in Brent's method, and otherwise a bisection."""
    (a, u), (b, v) = trail[-2:]
    if u is not None and v is not None and u != v:
        step = v * (a - b) / (v - u)
        if abs(step) < grain:  # over the zero, to close the bracket
            step = grain if b == low else -grain
        slack = max(min(abs(step), step**2 / max(abs(b), high - low)) / 1024, grain / 4)
        at = simplest(b + step - slack, b + step + slack)
        if low < at < high and (len(trail) < 4 or 2 * abs(step) <= abs(a - trail[-3][0])):
            return at
    return between(low, high)


def _bracket(gauge: Gauge, low: Fraction, high: Fraction) -> list[tuple[Fraction, int, Fraction | None]]:
    width = high - low or abs(high) + 1
    further = [end for reach in _REACH for end in (low - reach * width, high + reach * width)]
    seen: dict[Fraction, tuple[Fraction, int, Fraction | None]] = {}
    for at in (low, high, (low + high) / 2, *further[:2], Fraction(0), *further[2:]):
        with suppress(UndefinedError):
            sign, value = gauge.read(at, 64)
            if sign == 0:
                return [(at, 0, value)] * 2
            if sign:
                seen[at] = at, sign, value
        for left, right in pairwise(sorted(seen)):
            if seen[left][1] != seen[right][1]:
                return [seen[left], seen[right]]
    if not seen:
        gauge.sign(high)  # for the reason
    raise UndecidedError("found no sure amount at which the preference turns, and cannot rule one out")


def _isolated(gauge: Gauge, zero: Fraction, digits: int) -> Number:
    for other in (zero + side * (abs(zero) or Fraction(1)) / 10**9 for side in (-1, 1)):
        try:
            sign, _ = gauge.read(other, 128)
        except UndefinedError:
            continue
        if sign == 0:
            both = " and ".join(rounded(amount, 12, trim=True) for amount in (zero, other))
            raise NoEquivalentError(f"there is no single certainty equivalent: {both} are both as good")
    return rational_number(zero, digits)
