"""A population's share and preference, certified.

The choice is a step function of the trait, so no quadrature will do. The traits are cut into cells on
which the margin has one sign, and the law's distribution function weighs them. The cell of unknown sign
that weighs most is divided next, and all such cells, the tail among them, count towards the error.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core.balls import Box, ends, join
from certeq.core.errors import InputError, UndecidedError, UndefinedError
from certeq.core.nodes import Less
from certeq.core.sign import Point, precisions
from certeq.core.zero import is_zero
from certeq.numeric.analysis.intervals import INFINITY
from certeq.numeric.number import DIGITS, Number, bits, certify, enclosed, rounded
from certeq.numeric.populations.thresholds import MemberMargin, TraitInterval
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.lottery import Finite, Lottery, decided_sign
from certeq.symbolic.lotteries.shapes import ranked, values
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import record
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.population import NOBODY, TRAIT, Population, chosen

STEPS = 2_000  # divisions of cells, at each precision
NEGLIGIBLE = -100_000  # bits, below which a cell's weight is no longer chased


class Votes(NamedTuple):
    """The parts of the population known to prefer each lottery, and the rest."""

    first: arb
    second: arb
    unknown: arb


def preference(theory: Population, a: Lottery, b: Lottery) -> int | None:
    """1 if most members prefer `a`, -1 if most prefer `b`, 0 for a tie, None if undecided."""
    try:
        if (lead := _exact_lead(theory, a, b)) is not None:
            return Point().sign(lead)
    except UndecidedError:
        return None
    for precision in islice(precisions(), 3):
        with ctx.workprec(precision):
            for first, second, unknown in _tallies(theory, a, b):
                if abs(first - second) > unknown:
                    return 1 if first > second else -1
    return None


def share(theory: Population, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number:
    """How often `a` is chosen."""
    if (lead := _exact_lead(theory, a, b)) is not None:
        return certify(chosen(lead, theory.lapse), digits)
    for precision in islice(precisions(bits(digits) + 32), 3):
        with ctx.workprec(precision):
            epsilon = Box({}).enclose(theory.lapse)
            for first, second, unknown in _tallies(theory, a, b):
                if unknown.is_zero() and (first.is_zero() or second.is_zero()):
                    return certify(chosen(sp.S(1 if second.is_zero() else -1), theory.lapse), digits)
                least, most = (epsilon / 2 + (1 - epsilon) * part for part in (first, first + unknown))
                lower, upper = max(ends(least)[0], Fraction(0)), min(ends(most)[1], Fraction(1))
                if number := enclosed(lower, upper, digits):
                    return number
    between = f"{rounded(lower, digits + 2, 'down')} and {rounded(upper, digits + 2, 'up')}"
    raise UndecidedError(f"could not certify {digits} digits of the share, which lies between {between}")


def margin_ball(theory: Population, a: Lottery, b: Lottery) -> arb:
    """The lead, to about FLINT's current precision."""
    if (lead := _exact_lead(theory, a, b)) is not None:
        return Point().ball(lead, ctx.prec)
    for first, second, unknown in _tallies(theory, a, b):
        if unknown < abs(first - second) * arb(2) ** (16 - ctx.prec):
            break
    return first - second + join(-unknown, unknown)


def check_law(law: Lottery) -> None:
    if not isinstance(law, Finite | Continuous):
        raise InputError("a population's law must be a finite lottery, or a family such as normal(0.65, 0.2)")
    if isinstance(law, Continuous):
        record(lambda: law.at({})).check(Point())
    tops = [law.high] if isinstance(law, Continuous) else law.payoffs
    if not any(Point().holds(Less(0, top)) for top in tops):
        raise UndefinedError(NOBODY)


@lru_cache(maxsize=16)
def _margin(theory: Population, a: Lottery, b: Lottery) -> Expr:
    """A member's margin, in the trait. Raises `UndefinedError`."""
    if not (isinstance(a, Finite) and isinstance(b, Finite)):
        raise InputError(f"{theory.title} weights branches, so it needs finite lotteries")
    first, second = ranked(a), ranked(b)
    formula = margins.shape_margin(theory.member(TRAIT), first.shape, second.shape)
    known = values(first, "a") | values(second, "b")
    formula.check(Point(known | {TRAIT: sp.S.One}))
    return substitute(formula.expr, known)


def _exact_lead(theory: Population, a: Lottery, b: Lottery) -> Expr | None:
    """Where the members are of finitely many kinds, or are plainly of one mind."""
    margin = _margin(theory, a, b)
    assert isinstance(a, Finite) and isinstance(b, Finite)
    check_law(theory.law)
    if isinstance(theory.law, Finite):
        kinds = [(trait, chance) for trait, chance in theory.law.branches if decided_sign(trait) > 0]
        votes = (chance * decided_sign(substitute(margin, {TRAIT: trait})) for trait, chance in kinds)
        return sum(votes) / sum(chance for _, chance in kinds)
    if (sign := theory.unanimous(a, b)) is not None:
        return sp.S(sign)
    return sp.S.Zero if is_zero(margin, {}, Point().holds) else None


def _tallies(theory: Population, a: Lottery, b: Lottery) -> Iterator[Votes]:
    """Ever sharper, as far as FLINT's current precision goes."""
    assert isinstance(theory.law, Continuous)
    curve, weight = MemberMargin(_margin(theory, a, b), TRAIT), weights(theory.law)
    settled = {1: arb(0), -1: arb(0)}
    cells = [(arb(1), TraitInterval(arb(0), INFINITY))]
    for _ in range(STEPS):
        yield Votes(settled[1], settled[-1], sum((mass for mass, _ in cells), arb(0)))
        cells.sort(key=lambda pair: pair[0].upper())
        if not cells or cells[-1][0] < arb(2) ** NEGLIGIBLE or not (parts := curve.divide(cells.pop()[1])):
            return
        for part in parts:
            if part.sign:
                settled[part.sign] += weight(part)
            elif not (mass := weight(part)).is_zero():
                cells.append((mass, part))


def weights(law: Continuous) -> Callable[[TraitInterval], arb]:
    """The part of the population in a cell."""
    parameters = [Box({}).enclose(parameter) for parameter in law.parameters]

    def mass(cell: TraitInterval) -> arb:
        (below_low, above_low), (below_high, above_high) = (
            (arb(1), arb(0)) if end == INFINITY else _TAILS[law.family](end, *parameters) for end in cell[:2]
        )
        # Far out on either side, only the difference of the small tails keeps its digits.
        ball = min(below_high - below_low, above_low - above_high, key=arb.rad)
        return ball if ball.is_zero() or ball > arb(2) ** NEGLIGIBLE else join(arb(0), ball.upper())

    everybody = mass(TraitInterval(arb(0), INFINITY))
    if not everybody > 0:
        raise UndefinedError(NOBODY)
    return lambda cell: mass(cell) / everybody


def _normal(t: arb, mean: arb, sd: arb) -> tuple[arb, arb]:
    z = (t - mean) / (sd * arb(2).sqrt())
    return (-z).erfc() / 2, z.erfc() / 2


def _uniform(t: arb, a: arb, b: arb) -> tuple[arb, arb]:
    below = arb(0) if t <= a else arb(1) if t >= b else (t - a) / (b - a)
    return below, 1 - below


def _surviving(hazard: arb) -> tuple[arb, arb]:
    return -(-hazard).expm1(), (-hazard).exp()


# For each family, the chances below and above t >= 0.
_TAILS: dict[str, Callable[..., tuple[arb, arb]]] = {
    "normal": _normal,
    "uniform": _uniform,
    "lognormal": lambda t, mu, sigma: _normal(t.log(), mu, sigma) if t > 0 else (arb(0), arb(1)),
    "exponential": lambda t, rate: _surviving(rate * t),
    "lomax": lambda t, shape, scale: _surviving(shape * (t / scale).log1p()),
}
