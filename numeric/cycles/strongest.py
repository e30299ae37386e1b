"""The cycle whose weakest link is strongest. Floats search for it, and exact arithmetic certifies it.

An optimiser that starts anywhere stalls at three equal lotteries, where every link is 0. So the starts are
cycles among lotteries that are all worth one sure amount, where only the intransitive part of a margin is
left. Each is polished by sequential quadratic programming, first in all its numbers, then with its
probabilities rounded. Last, its payoffs are rounded one by one. No stronger cycle is ruled out.
"""

from collections.abc import Generator, Sequence
from contextlib import suppress

import numpy as np
import sympy as sp

from certeq.core.errors import UndecidedError, UndefinedError
from certeq.numeric.chains.bounds import Floats, as_float
from certeq.numeric.cycles.census import Cycle, Lotteries, Progress
from certeq.numeric.cycles.climbing import LEVELS, ActClimber, Climber
from certeq.numeric.cycles.exhaustive import search
from certeq.numeric.cycles.pool import ActGrid, Grid, PayoffRange, Pool
from certeq.numeric.cycles.strengths import Strengths
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories.theory import Theory

_FINALISTS = 4
_DENSE = 2_000  # lotteries of a table, among which all cycles are compared


def strongest_within(
    theory: Theory, bounds: PayoffRange, length: int
) -> Generator[Progress, None, Cycle | None]:
    states = (sp.Rational(1, bounds.branches),) * bounds.branches if bounds.acts else ()
    climber, starts = (ActClimber if states else Climber)(Strengths(theory, states), bounds), []
    coarse = _coarse(bounds, quick=climber.quick).pool()
    known = [tuple(cycle) for cycle in search(theory, coarse, 3).examples if len(cycle) <= length]
    total = 2 * LEVELS + 2 * _FINALISTS
    for done, family in enumerate(climber.families()):
        matrix = climber.strengths.matrix(family)
        rings = [family[ring] for ring in (_widest(matrix), _roundest(matrix)) if ring]
        rings += [_floats(cycle, bounds.branches, acts=bounds.acts) for cycle in known if not done]
        starts += [climber.polished(_lengthened(climber.strengths, ring, family, length)) for ring in rings]
        yield Progress(done, total)
    finalists = []
    for start in sorted(starts, key=climber.strength, reverse=True)[:_FINALISTS]:
        finalists.append(climber.stepped(start))
        yield Progress(total - 2 * _FINALISTS + len(finalists), total)
    for finalist in sorted(finalists, key=climber.strength, reverse=True):
        yield Progress(total - 1, total)
        if climber.strength(finalist) > 0 and (
            found := _best(theory, [climber.simplified(finalist)], length)
        ):
            return _best(theory, [found.lotteries, *known], length)
    return _best(theory, known, length)


def _coarse(bounds: PayoffRange, *, quick: bool) -> Grid:
    """A grid within the range, small enough to search in full."""
    width = bounds.high - bounds.low
    if bounds.acts:
        steps = min(max(int((1000 if quick else 100) ** (1 / bounds.branches)) - 1, 1), 20)
        return ActGrid.on({bounds.low + width * k / steps for k in range(steps + 1)}, bounds.branches)
    payoffs = {bounds.low + width * sp.Rational(k, 20) ** 2 for k in range(0, 21, 1 if quick else 4)}
    return Grid.of(payoffs, max(d for d in range(1, 11) if bounds.steps % d == 0), min(bounds.branches, 2))


def strongest_among(
    theory: Theory, pool: Pool, known: Sequence[Sequence[Finite]], length: int
) -> Generator[Progress, None, Cycle | None]:
    """In a large pool, from known cycles and the best of a sample, by exchanging one lottery at a time."""
    strengths, numbers = (
        Strengths(theory, pool.states),
        np.array([as_float(number) for number in pool.numbers]),
    )
    lotteries = np.stack((numbers[pool.payoffs], numbers[pool.chances]), axis=1)
    sample, rows = lotteries[:: -(-len(pool) // (_DENSE if strengths.closed else _DENSE // 8))], []
    for lottery in sample:
        rows.append(strengths(lottery, sample))
        yield Progress(len(rows), len(sample))
    starts = [sample[ring] for ring in [_widest(np.array(rows))] if ring]
    rings = [tuple(cycle) for cycle in known]
    for start in starts + [
        _floats(cycle, lotteries.shape[-1], acts=bool(pool.states)) for cycle in known[:10]
    ]:
        ring = _lengthened(strengths, start, lotteries, length)
        for _ in range(4 * length):
            strength, best = _between(strengths, ring[1:], lotteries)
            ring = np.r_[ring[1:], [best if strength > strengths.links(ring)[[0, -1]].min() else ring[0]]]
            yield Progress(len(rows), len(sample))
        rings.append(tuple(pool.shown((lotteries == each).all((1, 2)).argmax()) for each in ring))
    return _best(theory, rings, length)


def _floats(cycle: Sequence[Finite], width: int, *, acts: bool) -> Floats:
    rows = (each.states if acts else each.items for each in cycle)
    padded = ([*row, *[(row[-1].payoff, sp.S.Zero)] * (width - len(row))] for row in rows)
    return np.array([[[*map(as_float, branch)] for branch in each] for each in padded]).transpose(0, 2, 1)


def _widest(matrix: Floats) -> list[int]:
    """The triangle whose weakest link is strongest, by bisection on that strength."""
    levels, best = np.unique(matrix[matrix > 0]), []
    while len(levels):
        links = (matrix >= levels[half := len(levels) // 2]).astype(np.float32)
        np.fill_diagonal(links, 0)
        if len(closed := np.argwhere((links @ links) * links.T)):
            a, c = closed[0]
            best = [a, (links[a] * links[:, c]).argmax(), c]
        levels = levels[half + 1 :] if len(closed) else levels[:half]
    return best


def _roundest(matrix: Floats) -> list[int]:
    """The triangle whose links have the largest sum."""
    sums = matrix[:, :, None] + matrix[None] + matrix.T[:, None]
    return [int(i) for i in np.unravel_index(sums.argmax(), sums.shape)] if sums.max() > 0 else []


def _between(strengths: Strengths, path: Floats, lotteries: Floats) -> tuple[float, Floats]:
    """The new lottery that best closes a path, and the weaker of its two links."""
    weaker = np.minimum(strengths(path[-1], lotteries), strengths(lotteries, path[0]))
    weaker[(lotteries[:, None] == path).all((2, 3)).any(1)] = -np.inf
    return weaker.max(), lotteries[weaker.argmax()]


def _lengthened(strengths: Strengths, ring: Floats, lotteries: Floats, length: int) -> Floats:
    while len(ring) < length:
        paths = [np.roll(ring, i, axis=0) for i in range(len(ring))]
        longer = (np.r_[path, [_between(strengths, path, lotteries)[1]]] for path in paths)
        ring = max(longer, key=lambda each: strengths.links(each).min())
    return ring


def _best(theory: Theory, rings: Sequence[Lotteries], length: int) -> Cycle | None:
    """The strongest of those that are shown to be cycles."""
    cycles = []
    for ring in dict.fromkeys(rings):
        with suppress(UndecidedError, UndefinedError):
            if len(set(ring)) == length and set((cycle := Cycle.of(theory, ring)).signs) == {1}:
                cycles.append(cycle)
    return max(cycles, key=lambda cycle: cycle.weakest.lower, default=None)
