"""Rigorous bounds on a chain's margin, in floats and with no matrix.

Let f be 1 where the first lottery is played and -1 elsewhere, so that the margin is π f. Since π P = π,
it equals π (f + P h - h) for any h at all, and so lies between the least and the greatest entry of
f + P h - h (Odoni, 1969). Iteration only proposes an h that brings those close together.

Rounding, in units of 2^-53: a pull or a probability is off by 1.01, a chance by 4.1, an entry of P h by
(m + 8) max|h| for m outcomes, and the sums that follow by 8 (1 + max|h|). We allow (m + 20) (1 + max|h|).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ldexp

import numpy as np
from numpy.typing import NDArray
from sympy import Expr

from certeq.core.errors import UndecidedError
from certeq.core.sign import Point, precisions
from certeq.symbolic.markov.windows import Side, memories

Floats = NDArray[np.float64]
_FAR = 1 << 50  # beyond any binary exponent that is accepted, and still exact as a float
_PLAYED = np.array([1.0, -1.0]).reshape(2, 1, 1)
_RESTARTS, _KRYLOV_STEPS, _SWEEPS = 8, 150, 200


@dataclass(frozen=True)
class Sides:
    """Lotteries with equally many outcomes, along the last axis. Pulls are split, so that none overflows."""

    probabilities: Floats
    mantissas: Floats
    exponents: Floats

    @classmethod
    def of(cls, sides: Sequence[Side]) -> "Sides":
        chances = [[ldexp(*_split(p)) for p in side.probabilities] for side in sides]
        pulls = np.array([[_split(pull) for pull in side.pulls] for side in sides])
        return cls(np.array(chances).T, *pulls.T)

    def __getitem__(self, chosen: NDArray[np.intp]) -> "Sides":
        return Sides(self.probabilities[:, chosen], self.mantissas[:, chosen], self.exponents[:, chosen])


@dataclass(frozen=True)
class Chains:
    """The operators P of many pairs. A function h has the axes: next lottery, last k - 1 outcomes, pair."""

    first: Floats  # the probabilities of its outcomes
    second: Floats
    choices: Floats  # the chance of either lottery; then the oldest outcome, the other k - 1, the pair

    @classmethod
    def of(cls, k: int, a: Sides, b: Sides) -> "Chains":
        own, other = _memory_places(k, len(a.probabilities), len(b.probabilities))
        exponents = np.stack([a.exponents[own], b.exponents[other]])
        shifts = np.maximum(exponents - exponents.max(axis=0), -2000).astype(np.intc)
        pulls = np.ldexp(np.stack([a.mantissas[own], b.mantissas[other]]), shifts)
        return cls(a.probabilities, b.probabilities, pulls / pulls.sum(axis=0))

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Chains":
        return Chains(*(part.compress(chosen, axis=-1) for part in (self.first, self.second, self.choices)))

    def step(self, h: Floats) -> Floats:
        """P h."""
        ahead = (self.choices[0] * h[0] + self.choices[1] * h[1]).reshape(h.shape[1], -1, h.shape[2])
        paid = zip(np.split(ahead, [len(self.first)], axis=1), (self.first, self.second), strict=True)
        return np.stack([sum(part[:, i] * p for i, p in enumerate(chances)) for part, chances in paid])

    def bounds(self, h: Floats) -> tuple[Floats, Floats, Floats]:
        """The two bounds for each pair, and f + P h - h."""
        gain = _PLAYED + self.step(h) - h
        slack = (self.choices.shape[1] + 20) * 2.0**-53 * (1 + abs(h).max(axis=(0, 1)))
        return gain.min(axis=(0, 1)) - slack, gain.max(axis=(0, 1)) + slack, gain


@lru_cache(maxsize=256)
def margin_bounds(k: int, first: Side, second: Side) -> tuple[float, float]:
    """As narrow as floats allow."""
    return _solved(Chains.of(k, Sides.of([first]), Sides.of([second])))[:2]


def self_reinforcing(k: int, firsts: tuple[Side, Side], second: Side) -> bool:
    """Whether playing the first lottery, a sure thing, adds to its plays from then on, in every state.

    That is, the exact h is greater where it is played next; for any pulls between those of `firsts`, which
    must be close. Our h is off by at most the spread of f + P h - h times the mean wait for a given state.
    """
    chains, other = (Chains.of(k, Sides.of([first]), Sides.of([second])) for first in firsts)
    drift = 2 * abs(chains.choices - other.choices).max() + 2.0**-40  # of one step, rounding included
    h = _solved(chains)[2]
    low, high, _ = chains.bounds(h)
    spread, lead = (high - low).item() + 2 * drift * abs(h).max(), (h[0] - h[1]).min()
    reached = np.zeros_like(h)
    reached[0, 0] = 1  # the first lottery, again and again
    for rounds in range(1, _SWEEPS if lead > 0 else 0):
        reached = chains.step(reached)
        reached[0, 0] = 1
        if lead * (reached.min() - rounds * drift) > 3 * spread * rounds:
            return True
    return False


def _solved(chains: Chains) -> tuple[float, float, Floats]:
    """The bounds for one pair, and h. A Krylov method proposes it, since the chain may mix slowly."""
    from scipy.sparse.linalg import LinearOperator, bicgstab

    h = np.zeros_like(chains.choices[:, 0])
    poisson = LinearOperator((h.size,) * 2, lambda v: v - chains.step(v.reshape(h.shape)).ravel() + v.mean())
    low, high = -1.0, 1.0
    with np.errstate(all="ignore"):  # a bound that is not a number is passed over
        for _ in range(_RESTARTS):
            below, above, gain = chains.bounds(h)
            low, high = max(low, below.item()), min(high, above.item())
            if not np.ptp(gain) > (above - below).item() / 3:  # what is left is mostly rounding
                break
            change, _ = bicgstab(
                poisson, (gain - gain.mean()).ravel() / np.ptp(gain), rtol=1e-8, maxiter=_KRYLOV_STEPS
            )
            h = h + (change - change.mean()).reshape(h.shape) * np.ptp(gain)
    return low, high, h


def margin_signs(chains: Chains) -> NDArray[np.int8]:
    """1 or -1 for each pair that value iteration settles soon, and 0 for the rest."""
    h = np.zeros_like(chains.choices[:, 0])
    signs, open_pairs = np.zeros(h.shape[-1], np.int8), np.arange(h.shape[-1])
    for _ in range(_SWEEPS):
        low, high, gain = chains.bounds(h)
        signs[open_pairs] = np.sign(low) * (np.sign(low) == np.sign(high))
        if not (still := signs[open_pairs] == 0).any():
            break
        h, chains, open_pairs = (h + gain).compress(still, axis=-1), chains[still], open_pairs[still]
    return signs


@lru_cache(maxsize=1 << 16)
def as_float(number: Expr) -> float:
    return float(Point().ball(number, 1024))


@lru_cache(maxsize=8)
def _memory_places(k: int, first: int, second: int) -> list[NDArray[np.intp]]:
    """For each lottery, its memory in each window."""
    found = []
    for count, before, after in ((first, 0, second), (second, first, 0)):
        places = memories(count, k)
        onward = np.array(
            [
                [place] * before
                + [places[tuple(sorted((*memory, i)))] for i in range(count)]
                + [place] * after
                for memory, place in memories(count, k - 1).items()
            ]
        )
        reached = np.zeros(1, np.intp)
        for _ in range(k):
            reached = onward[reached].ravel()
        found.append(reached.reshape(first + second, -1))
    return found


@lru_cache(maxsize=1 << 16)
def _split(number: Expr) -> tuple[float, int]:
    """m in [1/2, 1] and e, such that m 2^e is the number, which is not negative, but for one rounding."""
    if number == 0:
        return 0.0, -_FAR
    for precision in precisions():
        if (ball := Point().ball(number, precision)).is_finite() and ball.rel_accuracy_bits() > 64:
            mantissa, exponent = map(int, ball.mid().man_exp())
            if abs(exponent) < _FAR // 2:
                return mantissa / (1 << mantissa.bit_length()), exponent + mantissa.bit_length()
            break
    raise UndecidedError("the choice rule's values are too large or too small for floats")
