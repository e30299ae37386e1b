"""Shares and preferences under a chain theory: exact for a small chain, and bounded for a large one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

import numpy as np
import sympy as sp
from flint import arb, ctx
from numpy.typing import NDArray

from certeq.core.errors import UndecidedError
from certeq.core.sign import Point
from certeq.numeric.chains.bounds import Chains, Sides, margin_bounds, margin_signs
from certeq.numeric.number import DIGITS, Number, certify, enclosed, rounded
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import record
from certeq.symbolic.theories.chain import (
    EXACT_STATES,
    FORMULA_STATES,
    Chain,
    Learner,
    chain,
    defined,
    outcomes,
    side,
)

UNDECIDED = 2  # in a table of preferences
_PRECISIONS = (256, 2048)  # bits, tried before an exact test for a tie
_QUICK_STATES = 100  # up to here, balls cost less than floats
_EXACT_BITS = 60_000  # a longer fraction would take minutes, where its digits take a second
_BLOCK = 1 << 17  # windows, over all the pairs that are iterated together


def share(theory: Learner, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number:
    """How often `a` is played. A large chain gives only as many of the digits as its bounds agree on."""
    return _share(chain(theory, a, b), digits)


def shares(
    theory: Learner, a: Lottery, b: Lottery, ks: Iterable[int], digits: int = DIGITS
) -> Iterator[Number]:
    """For each of these memories, in place of the theory's own."""
    return (_share(chain(theory, a, b, k), digits) for k in ks)


def limit(theory: Learner, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number:
    """The share as k grows without end, when each mean becomes an expectation. That is argued, not proved."""
    if (evident := chain(theory, a, b, 1).evident) is not None:
        return certify(evident, digits)

    def choice() -> sp.Expr:
        return theory.choice(*(theory.stimulus(theory.prior_of(L), L.expect(theory.utility)) for L in (a, b)))

    return certify(defined(record(choice)), digits)


def surest(low: Fraction, high: Fraction, digits: int) -> Number | None:
    """With as many of the digits as the two ends agree on."""
    return next(filter(None, (enclosed(low, high, n) for n in range(min(digits, DIGITS), 0, -1))), None)


def _share(solved: Chain, digits: int) -> Number:
    if _exact(solved):
        exact = solved.share(solve=solved.rational and solved.bits <= _EXACT_BITS)
        with suppress(UndecidedError):
            return certify(exact, digits, Point(), exact if exact.is_Rational else None)
    low, high = (max(Fraction(0), min(Fraction(1), (1 + Fraction(end)) / 2)) for end in _bounds(solved))
    if number := surest(low, high, digits):
        return number
    between = f"{rounded(low, 2, 'down')} and {rounded(high, 2, 'up')}"
    raise UndecidedError(f"the share lies between {between}; for a chain this large, floats cannot say more")


def preference(theory: Learner, a: Lottery, b: Lottery) -> int | None:
    """1 if `a` is preferred, -1 if `b` is, 0 for a tie, None if undecided. Raises `UndefinedError`."""
    solved = chain(theory, a, b)
    if solved.evident is None and solved.states > _QUICK_STATES:
        with suppress(UndecidedError):
            low, high = _bounds(solved)
            if low > 0 or high < 0:
                return 1 if low > 0 else -1
    if not _exact(solved):
        return None
    for precision in _PRECISIONS:
        ball = Point().ball(2 * solved.share(solve=False) - 1, precision)
        if ball.is_finite() and (ball.is_zero() or not ball.contains(0)):
            return int(ball > 0) - int(ball < 0)
    if solved.rational or solved.states <= FORMULA_STATES.most:
        return Point().sign(solved.share() - sp.S.Half)
    return None


def margin_ball(theory: Learner, a: Lottery, b: Lottery) -> arb:
    """2 share - 1, for a root finder: at FLINT's current precision, or to about 1e-13 for a large chain."""
    solved = chain(theory, a, b)
    if _exact(solved):
        return Point().ball(
            2 * solved.share(solve=False) - 1, ctx.prec + solved.states // 2 * (solved.evident is None)
        )
    low, high = _bounds(solved)
    return arb(low).union(arb(high))


class ChainTournament:
    """Preferences among many lotteries: in floats where their bounds decide, and otherwise exactly."""

    def __init__(self, theory: Learner, lotteries: Sequence[Lottery]) -> None:
        self.theory, self.lotteries = theory, lotteries
        self.counts = np.array([len(outcomes(theory, lottery)) for lottery in lotteries])
        for i, j in np.argsort(self.counts)[-2:].reshape(-1, 2) if len(lotteries) > 1 else ():
            chain(theory, lotteries[i], lotteries[j])  # the largest is refused before any work
        sides = [side(theory, lottery, theory.memory) for lottery in lotteries]
        self.lasting = np.array([0 not in each.pulls for each in sides])
        self.places = np.zeros(len(lotteries), np.intp)  # among those with as many outcomes
        self.groups: dict[int, Sides] = {}
        for count in set(self.counts.tolist()):
            members = np.flatnonzero(self.counts == count)
            self.places[members] = range(len(members))
            self.groups[count] = Sides.of([sides[i] for i in members])

    def preferences(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.int8]:
        """For each pair of indices: 1, -1, 0 for a tie, or `UNDECIDED`."""
        signs, k = np.zeros(len(first), np.int8), self.theory.memory
        plain = (self.lasting[first] | self.lasting[second]) & (first != second)
        for m, n in product(self.groups, repeat=2):
            pairs = np.flatnonzero(plain & (self.counts[first] == m) & (self.counts[second] == n))
            size = max(1, _BLOCK // (m + n) ** k)
            for block in (pairs[start : start + size] for start in range(0, len(pairs), size)):
                a, b = self.groups[m][self.places[first[block]]], self.groups[n][self.places[second[block]]]
                signs[block] = margin_signs(Chains.of(k, a, b))
        for pair in np.flatnonzero((signs == 0) & (first != second)):
            sign = preference(self.theory, self.lotteries[first[pair]], self.lotteries[second[pair]])
            signs[pair] = UNDECIDED if sign is None else sign
        return signs


def _exact(solved: Chain) -> bool:
    return solved.evident is not None or solved.states <= EXACT_STATES.most


def _bounds(solved: Chain) -> tuple[float, float]:
    return margin_bounds(solved.k, solved.first, solved.second)
