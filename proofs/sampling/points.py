"""Points that satisfy some facts, simple ones first. Seeded, so that every run finds the same."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from random import Random

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import ends
from certeq.core.errors import InputError
from certeq.core.nodes import If, Kink, Relation, branches_of
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.numeric.analysis.roots import simplest
from certeq.proofs.sampling.ranges import by_name, zeros
from certeq.proofs.trusted.rules.domain import domain, unreal
from certeq.proofs.trusted.rules.signs import comparison, essential
from certeq.symbolic.terms.algebra import substitute

Values = dict[Expr, Expr]
Pointer = Callable[[Mapping[Expr, Expr]], Point]
OpenInterval = tuple[Fraction | None, Fraction | None]
_MOST_LANDMARKS = 12


class Glance(Point):
    """A quick look, whose `sign` takes a tiny value for 0. It guides a search, and decides nothing."""

    def _atom(self, atom: Boolean) -> bool | None:
        if not (compared := comparison(atom)):
            return super()._atom(atom)
        sign = self.sign(compared[0])
        unsure = sign is None or (sign == 0 and not is_zero(compared[0], self.values, self.holds))
        return None if unsure else sign in compared[1]

    def _sign(self, expr: Expr) -> int | None:
        longest = max((x.p.bit_length() for x in self.values.values() if x.is_Rational), default=0)
        for precision in (128, 1024 + 4 * longest):
            if not (ball := self.ball(expr, precision)).is_finite() or ball.is_zero():
                break
            if not ball.contains(0):
                return 1 if ball > 0 else -1
        return 0 if ball.is_finite() and abs(ball) < 1e-200 else None


def approximate(term: Expr, point: Point | None = None) -> Fraction | None:
    if term.is_Rational:
        return Fraction(term.p, term.q)
    ball = (point or Point()).ball(term, 128)
    return (
        ends(ball.mid())[0]
        if ball.is_finite() and (ball.is_zero() or 1e-300 < abs(ball.mid()) < 1e300)
        else None
    )


def landmarks(conditions: Iterable[Boolean], x: Expr) -> list[Expr]:
    """Values of x, perhaps in other symbols, at which a comparison or a branch may turn."""
    atoms: dict[Boolean, None] = {}
    for condition in conditions:
        inner = [branches_of(k)[0] for k in condition.atoms(If, Kink)]
        for part in (condition, *inner):
            atoms.update(dict.fromkeys(sp.ordered(part.atoms(Relation))))
    terms = (compared[0] for atom in atoms if (compared := comparison(atom)))
    return list(dict.fromkeys(z for term in terms for z in zeros(term, x)))


def points(
    facts: tuple[Boolean, ...],
    symbols: Iterable[Expr],
    tries: int,
    seed: int = 0,
    hints: Iterable[Boolean] = (),
) -> Iterator[Values]:
    """Each variable in turn gets a value that breaks no comparison among the facts: at a landmark of the
    facts or the hints, or between two. The caller checks the facts in full. The greater the seed, the more
    extreme the values; a negative one keeps them moderate."""
    variables, random = by_name(symbols), Random(seed)
    checks = [(fact, fact.free_symbols) for fact in essential(facts) if comparison(fact)]
    conditions = [*(fact for fact, _ in checks), *hints]
    marks = {x: [(z, z.free_symbols) for z in landmarks(conditions, x)] for x in variables}
    seen = set()
    for attempt in range(tries):
        values: Values = {}
        for x in random.sample(variables, len(variables)) if attempt else variables:
            ready = [z for z, needs in marks[x] if needs <= values.keys()][:_MOST_LANDMARKS]
            due = [fact for fact, needs in checks if x in needs and needs <= {x, *values}]
            for value in _choices(
                ready, values, random, attempt + 8 * seed if seed >= 0 else min(attempt, 6)
            ):
                point = Glance(values | {x: value})
                if not any(point.holds(fact) is False for fact in due):
                    values[x] = value
                    break
            else:
                break
        if len(values) == len(variables) and (key := frozenset(values.items())) not in seen:
            seen.add(key)
            yield values


def _choices(marks: list[Expr], values: Values, random: Random, roughness: int) -> Iterator[Expr]:
    point = Glance(values)
    places = {at: z for z in (*marks, sp.S.Zero) if (at := _place(z, point)) is not None}
    cells: list[OpenInterval] = list(pairwise([None, *sorted(places), None]))
    options = [
        *((random.random(), cell) for cell in cells),
        *((3 * random.random(), (at, at)) for at in places),
    ]
    for _, (low, high) in sorted(options, key=lambda option: option[0]):
        if low is None or low != high:
            yield sp.Rational(_within(low, high, random, roughness))
        elif point.holds(domain(places[low])):
            try:
                value = substitute(places[low], values)
            except InputError:
                continue
            if not unreal(value):
                yield value


def _place(mark: Expr, point: Point) -> Fraction | None:
    """Beyond the range of floats, a rational landmark is taken exactly."""
    if (near := approximate(mark, point)) is None and mark.is_rational_function():
        with suppress(InputError):
            if (exact := substitute(mark, point.values)).is_Rational:
                return approximate(exact)
    return near


def _within(low: Fraction | None, high: Fraction | None, random: Random, roughness: int) -> Fraction:
    """Anywhere at first; later also very near an end, or very far away."""
    if low is None:
        assert high is not None
        return -_within(-high, None, random, roughness)
    if roughness < 2:
        return simplest(low, high)
    spread = random.choice((1, 1, 2, 3, min(roughness // 3, 40)))
    odds = Fraction(2 ** random.gauss(0, 1.5 * spread))
    a, b = (low + o if high is None else low + (high - low) * o / (1 + o) for o in (odds, odds * 5 / 4))
    return simplest(a, b)
