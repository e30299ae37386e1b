"""Local search for a stronger cycle, in floats. A cycle is an array of lotteries, as in `strengths`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import sympy as sp
from scipy.optimize import minimize

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.cycles.census import Lotteries
from certeq.numeric.cycles.pool import Indices, PayoffRange
from certeq.numeric.cycles.strengths import Strengths
from certeq.symbolic.lotteries.acts import act
from certeq.symbolic.lotteries.lottery import Finite, finite
from certeq.symbolic.lotteries.shapes import ranked
from certeq.symbolic.terms.algebra import exact

LEVELS = 16  # sure amounts
_FAMILY = 120  # lotteries worth each
_LOSS = 0.02  # of the strength, that may be given up for simple numbers


class Climber:
    def __init__(self, strengths: Strengths, bounds: PayoffRange) -> None:
        self.strengths, self.bounds, self.quick = strengths, bounds, strengths.closed
        self.low, self.high = float(bounds.low), float(bounds.high)
        self.origin = min(max(0.0, self.low), self.high)
        self.random = np.random.default_rng(0)

    def strength(self, cycle: Floats) -> float:
        return float(self.strengths.links(cycle).min())

    def families(self) -> Iterator[Floats]:
        """At each level: random lotteries, and then the same ones squeezed until they are worth the level."""
        size = _FAMILY if self.quick else _FAMILY // 3
        for level in self._amounts((LEVELS,)):
            payoffs = self._amounts((size, self.bounds.branches))
            ends = self.random.random(payoffs.shape)
            payoffs = np.where(ends < 0.2, self.low, np.where(ends > 0.85, self.high, payoffs))
            yield (family := self._stepped(np.stack((payoffs, self._chances(size)), axis=1), 0.5))
            sure = np.stack((np.full(self.bounds.branches, level), self._certainty()))
            above = self.strengths(family, sure)[:, None] > 0
            anchor, squeezed, part = (
                np.where(above, self.low, self.high),
                family.copy(),
                np.full((size, 1), 0.5),
            )
            for halving in range(2, 32):
                squeezed[:, 0] = anchor + part * (payoffs - anchor)
                part += np.where((self.strengths(squeezed, sure)[:, None] > 0) == above, -1, 1) / 2**halving
            yield np.r_[squeezed, [sure]]

    def _chances(self, size: int) -> Floats:
        return self.random.dirichlet([0.5] * self.bounds.branches, size)

    def _certainty(self) -> Floats:
        return np.eye(self.bounds.branches)[0]

    def _amounts(self, shape: tuple[int, ...]) -> Floats:
        """Some are spread evenly, and the others over the orders of magnitude of their distance from 0."""
        even, orders = (
            self.random.uniform(self.low, self.high, shape),
            max(3, np.log10(self.high - self.low) + 1),
        )
        return self.origin + (even - self.origin) / 10 ** (
            orders * self.random.uniform(-0.5, 1, shape).clip(0)
        )

    def polished(self, cycle: Floats, free: Indices | None = None) -> Floats:
        """Maximise t, with every link at least t, over the free numbers. Each is measured in its own size."""
        free = np.ones(cycle.shape, bool) if free is None else free.copy()
        links, rest = (
            self.strengths.links(cycle),
            np.eye(self.bounds.branches, dtype=bool)[cycle[:, 1].argmax(1)],
        )
        free[:, 1] &= ~rest  # the likeliest branch takes what the others leave
        if not free.any() or not np.isfinite(links).all() or not (unit := abs(links).mean()):
            return cycle
        low, high, units = (np.empty_like(cycle) for _ in range(3))
        low[:, 0], high[:, 0], high[:, 1] = self.low, self.high, 1
        low[:, 1] = (cycle[:, 1] > 0) / self.bounds.steps  # else the optimum may lie between 0 and one step
        distances = abs(cycle[:, 0] - self.origin)
        units[:, 0], units[:, 1] = (
            distances + np.median(distances) + 1e-9 * (self.high - self.low),
            cycle[:, 1] + 0.02,
        )
        low, high, units = low[free], high[free], units[free]

        def decoded(points: Floats) -> Floats:
            cycles = np.repeat([cycle], len(points), axis=0)
            cycles[:, free] = np.clip(cycle[free] + points[:, :-1] * units, low, high)
            cycles[:, :, 1][:, rest] = 1 - (cycles[:, :, 1] * ~rest).sum(-1)
            return cycles

        def slack(points: Floats) -> Floats:
            cycles = decoded(points)
            above = np.maximum(self.strengths.links(cycles) / unit, -1e6) - points[:, -1:]
            return np.c_[above, cycles[:, :, 1][:, rest]]

        def slopes(point: Floats) -> Floats:
            steps = np.where(point + 1e-7 > np.r_[(high - cycle[free]) / units, np.inf], -1e-7, 1e-7)
            values = slack(np.r_[[point], point + np.diag(steps)])
            return (values[1:] - values[0]).T / steps

        last = np.eye(len(units) + 1)[-1]
        result = minimize(
            lambda point: (-point[-1], -last),
            last * links.min() / unit,
            jac=True,
            method="SLSQP",
            bounds=[
                *zip((low - cycle[free]) / units, (high - cycle[free]) / units, strict=True),
                (None, None),
            ],
            constraints={"type": "ineq", "fun": lambda point: slack(point[None])[0], "jac": slopes},
            options={"maxiter": 100 if self.quick else 30, "ftol": 1e-7},
        )
        found = decoded(np.nan_to_num(result.x)[None])[0]
        found[:, 1] = np.maximum(found[:, 1], 0) / np.maximum(found[:, 1], 0).sum(1, keepdims=True)
        return max(cycle, found, key=self.strength)

    def stepped(self, cycle: Floats) -> Floats:
        """The best of several roundings of the probabilities, with the payoffs polished again."""
        offsets = [0.5, *self.random.random((11 if self.quick else 3, len(cycle), 1))]
        roundings = np.unique([self._stepped(cycle, offset) for offset in offsets], axis=0)
        return max((self.polished(each, _payoffs(cycle)) for each in roundings), key=self.strength)

    def _stepped(self, lotteries: Floats, offset: Floats | float) -> Floats:
        reached = np.floor(lotteries[:, 1].cumsum(1) * self.bounds.steps + offset).clip(0, self.bounds.steps)
        reached[:, -1] = self.bounds.steps
        return np.stack((lotteries[:, 0], np.diff(reached, prepend=0) / self.bounds.steps), axis=1)

    def simplified(self, cycle: Floats) -> Lotteries:
        """Each change is kept if polishing the payoffs that are still free makes up for its cost."""
        best, free = self.strength(cycle), _payoffs(cycle).copy()

        def first(trials: Iterable[Floats], loss: float) -> Floats:
            polished = (self.polished(trial, free) for trial in trials)
            return next((each for each in polished if self.strength(each) >= (1 - loss) * best), cycle)

        for i in range(len(cycle)):
            cycle = first(self._merged(cycle, i), _LOSS / 4)
        cycle = first(self._stretched(cycle), _LOSS / 4)
        free &= cycle[:, 1:] > 0
        distances = np.abs(cycle[free] - self.origin)
        # Payoffs next to the origin are mostly that; after them, the largest have the fewest digits to spare.
        order = np.lexsort((-distances, distances > distances.max() / 1000))
        for done, place in enumerate(map(tuple, np.argwhere(free)[order]), 1):
            free[place] = False
            trials = (_with(cycle, place, payoff) for payoff in self._roundings(cycle[place]))
            cycle = first(trials, _LOSS * (1 + done / len(order)) / 2)
        return tuple(map(self._exact, cycle))

    def _merged(self, cycle: Floats, i: int) -> Iterator[Floats]:
        """With lottery i made a sure amount, or rid of its least likely branch."""
        payoffs, chances = cycle[i]
        likeliest, least = chances.argmax(), np.where(chances > 0, chances, 2).argmin()
        places = np.eye(len(chances))
        yield _with(cycle, i, [np.full_like(payoffs, payoffs @ chances), places[likeliest]])
        yield _with(cycle, i, [payoffs, chances + chances[least] * (places[likeliest] - places[least])])

    def _stretched(self, cycle: Floats) -> Iterator[Floats]:
        """To the end of the range, in case the theory is blind to scale."""
        offsets = np.where(cycle[:, 1] > 0, cycle[:, 0] - self.origin, 0)
        room = np.where(offsets > 0, self.high, self.low) - self.origin
        if offsets.any():
            stretched = self.origin + offsets * (room[offsets != 0] / offsets[offsets != 0]).min()
            yield _with(cycle, (slice(None), 0), stretched.clip(self.low, self.high))

    def _roundings(self, payoff: float) -> list[float]:
        """Simplest first, all within the range."""
        near = [
            end
            for end in (self.origin, self.low, self.high)
            if abs(payoff - end) < (self.high - self.low) / 1000
        ]
        decimals = (float(f"{payoff:.{places}e}") for places in range(17))
        return list(dict.fromkeys(min(max(each, self.low), self.high) for each in (*near, *decimals)))

    def _exact(self, lottery: Floats) -> Finite:
        chances = Counter[sp.Rational]()
        for payoff, chance in lottery.T.tolist():
            chances[self._payoff(payoff)] += round(chance * self.bounds.steps)
        return ranked(finite((payoff, sp.Rational(n, self.bounds.steps)) for payoff, n in chances.items()))

    def _payoff(self, payoff: float) -> sp.Rational:
        return {self.low: self.bounds.low, self.high: self.bounds.high}.get(payoff, exact(payoff))


class ActClimber(Climber):
    """The states stay equally likely, and only the payoffs move."""

    def polished(self, cycle: Floats, free: Indices | None = None) -> Floats:
        return super().polished(cycle, _payoffs(cycle) if free is None else free)

    def stepped(self, cycle: Floats) -> Floats:
        return self.polished(cycle)

    def _chances(self, size: int) -> Floats:
        return np.tile(self._certainty(), (size, 1))

    def _certainty(self) -> Floats:
        return np.full(self.bounds.branches, 1 / self.bounds.branches)

    def _merged(self, cycle: Floats, i: int) -> Iterator[Floats]:
        yield _with(cycle, (i, 0), cycle[i, 0].mean())

    def _exact(self, lottery: Floats) -> Finite:
        return act([(self._payoff(payoff), None) for payoff in lottery[0].tolist()])


def _with(cycle: Floats, place: Any, value: Any) -> Floats:
    changed = cycle.copy()
    changed[place] = value
    return changed


def _payoffs(cycle: Floats) -> Indices:
    return np.broadcast_to([[True], [False]], cycle.shape)
