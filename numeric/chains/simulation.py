"""A learner's process itself, played round by round. What comes out is an estimate.

The sum over the last k rounds is that of a tail of the previous block of k rounds and the head of the
current one. So a round costs the same whatever k is, and since nothing is subtracted, nothing drifts.

Rounds are correlated, so the interval comes from the means of long batches, with Student's t. Where
the run cannot have seen enough of the process for that, the interval is the whole of [0, 1].
"""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numba
import numpy as np
import sympy as sp
from scipy.special import stdtrit
from sympy.printing.pycode import PythonCodePrinter

from certeq.core.errors import InputError, UndefinedError
from certeq.core.functions import KNOWN
from certeq.core.limits import SizeLimit
from certeq.core.nodes import to_sympy
from certeq.core.sign import Point
from certeq.numeric.chains.bounds import Floats, as_float
from certeq.numeric.compilation import compiled
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import record
from certeq.symbolic.theories.chain import NO_PULL, Learner, chain, outcomes

ROUNDS = SizeLimit(10**12, "the number of rounds")
CONFIDENCE = 0.99
_BATCHES, _SLICES = 32, 8  # slices of a batch show whether the batches are long enough
_MEMORIES_IN_A_BATCH = 4
_FEWEST_SWITCHES, _FEWEST_DRAWS = 200, 10
_ROUNDING = 1e-7  # of a chance, well within any interval that a run can give
_FREE = -1.0  # no chance at all: the learner chooses
_STRIDE = 1 << 22  # rounds between reports of progress


@dataclass(frozen=True)
class SimulatedShare:
    share: float
    interval: tuple[float, float]
    warm_up: int  # rounds played first, and not counted
    warning: str | None = None


def simulate(
    theory: Learner, a: Lottery, b: Lottery, rounds: int, seed: int
) -> Iterator[int | SimulatedShare]:
    """Now and then the number of rounds counted so far, and last of all the estimate."""
    ROUNDS.check(rounds)
    short = chain(theory, a, b, k=1)  # which checks the domain, exactly
    if theory.memory > 1 and short.may_stall:
        raise UndefinedError(NO_PULL)
    process, k = _Process(theory, a, b, seed), theory.memory
    fixed = 0.5 if short.inert else _FREE
    if not short.inert:
        _require_faithful(theory, a, b)
    warm_up = min(rounds, 2 * k + rounds // 100)
    for _ in process.play(warm_up, fixed):
        yield 0
    batches = max(1, min(_BATCHES, rounds // (_MEMORIES_IN_A_BATCH * max(k, _SLICES))))
    edges = [rounds * i // (batches * _SLICES) for i in range(batches * _SLICES + 1)]
    tallies = np.zeros((len(edges) - 1, 2), np.int64)  # plays of the first lottery, and switches
    for tally, (start, end) in zip(tallies, pairwise(edges), strict=True):
        for played, counts in process.play(end - start, fixed):
            tally += counts
            yield start + played
    plays, switches = tallies.sum(axis=0).tolist()
    share = plays / rounds
    if short.evident in (0, 1):  # a lottery with no pull is never played
        yield SimulatedShare(share, (share, share), warm_up)
        return
    if batches < 2:
        doubt = "the run is short for this memory"
    elif switches < _FEWEST_SWITCHES:
        doubt = "the learner seldom switched"
    elif min(process.rarest * (plays, rounds - plays)) < _FEWEST_DRAWS:
        doubt = "an outcome was seldom if ever drawn"
    elif not (short.inert or (yield from process.escapes(rounds // _BATCHES, rounds))):
        doubt = "a habit of playing one lottery can last longer than this run can show"
    else:
        yield SimulatedShare(share, _interval(tallies[:, 0] / np.diff(edges), share), warm_up)
        return
    yield SimulatedShare(
        share, (0.0, 1.0), warm_up, f"{doubt}, so the estimate says little about the long run"
    )


def _require_faithful(theory: Learner, a: Lottery, b: Lottery) -> None:
    """Floats may lose a payoff beside a large prior, or fall on the wrong side of a jump in the rule."""
    for pair in ((a, b), (b, a)):
        own, other = map(theory.prior_of, pair)
        for mean in (sp.S.Zero, *(utility for utility, _ in outcomes(theory, pair[0]))):
            exact = theory.choice(theory.stimulus(own, mean), theory.stimulus(other, sp.S.Zero))
            rounded = _choice_rule(theory).ctypes(*map(as_float, (own, mean, other)), 0.0)
            if abs(rounded - float(Point().ball(exact, 2048))) > _ROUNDING:
                raise InputError("rounding changes this choice rule, so it cannot be simulated in floats")


def _interval(slices: Floats, share: float) -> tuple[float, float]:
    means = slices.reshape(-1, _SLICES).mean(axis=1)
    centred = slices - slices.mean()
    while len(means) >= 8 and len(means) % 2 == 0 and centred[1:] @ centred[:-1] > centred @ centred / 2:
        means, centred = (each.reshape(-1, 2).mean(axis=1) for each in (means, centred))
    half = stdtrit(len(means) - 1, (1 + CONFIDENCE) / 2) * means.std(ddof=1) / np.sqrt(len(means))
    return max(0.0, float(share - half)), min(1.0, float(share + half))


class _Process:
    """It starts with nothing remembered."""

    def __init__(self, theory: Learner, a: Lottery, b: Lottery, seed: int) -> None:
        laws = [outcomes(theory, lottery) for lottery in (a, b)]
        size = max(map(len, laws))
        padded = [[*law, *[(law[-1][0], sp.S.Zero)] * (size - len(law))] for law in laws]
        utilities, probabilities = np.array([[list(map(as_float, o)) for o in law] for law in padded]).T
        priors = np.array([as_float(theory.prior_of(lottery)) for lottery in (a, b)])
        if not np.isfinite([*priors, *utilities.ravel() * theory.memory]).all():
            raise InputError("the utilities are too large to simulate in floating point")
        tables = (utilities.T.copy(), probabilities.cumsum(axis=0)[:-1].T.copy(), priors)
        memory = (np.zeros((theory.memory + 1, 3)), np.zeros(8))
        self.memory, self.rarest = theory.memory, np.where(probabilities > 0, probabilities, 1).min(axis=0)
        self.arguments = (_choice_rule(theory), np.random.default_rng(seed), *tables, *memory)
        self.player = _player(*map(numba.typeof, (*self.arguments, 0, _FREE)))

    def play(self, rounds: int, fixed: float = _FREE) -> Iterator[tuple[int, tuple[int, int]]]:
        """`fixed` is a chance of the first lottery that takes the place of the learner's own."""
        for start, end in pairwise([*range(0, rounds, _STRIDE), rounds]):
            if (counts := self.player(*self.arguments, end - start, fixed))[0] < 0:
                raise UndefinedError(
                    "the learner reached stimuli at which the choice rule is undefined, or overflows floats"
                )
            yield end, counts

    def escapes(self, rounds: int, report: int) -> Generator[int, None, bool]:
        """Whether a learner who remembers only one lottery, either one, tries the other in so many rounds."""
        for habit in (0.0, 1.0):
            yield from (report for _ in self.play(self.memory, habit))
            for stretch in np.diff(np.geomspace(1, rounds + 1, 24).round()).astype(int).tolist():
                if any(switches for _, (_, switches) in self.play(stretch)):
                    break
                yield report
            else:
                return False
        return True


@cache
def _player(*types: Any) -> Callable[..., tuple[int, int]]:
    return compiled(_play, types)


def _play(
    rule: Callable[..., float],
    random: np.random.Generator,
    utilities: Floats,
    thresholds: Floats,
    priors: Floats,
    block: Floats,
    state: Floats,
    rounds: int,
    fixed: float,
) -> tuple[int, int]:
    """Rows of `block` are (the first's utility, the second's, plays of the first): before `place` for one
    round of this block, and from `place` on summed to the end of the last. A row of zeros ends it."""
    k, place, older, last = len(block) - 1, int(state[0]), state[1], state[2]
    head_a, head_b, head_plays, mean_a, mean_b = state[3], state[4], state[5], state[6], state[7]
    low_a, high_a, low_b, high_b = utilities[0, 0], utilities[0, -1], utilities[1, 0], utilities[1, -1]
    prior_a, prior_b = priors[0], priors[1]
    plays = switches = 0.0
    for _ in range(rounds):
        luck, choice = random.random(), random.random()  # drawn here, while the last round still divides
        chance = rule(prior_a, mean_a, prior_b, mean_b) if fixed == _FREE else fixed
        if not 0 <= chance <= 1:
            return -1, -1
        a = b = 0
        for outcome in range(thresholds.shape[1]):
            a, b = a + (thresholds[0, outcome] <= luck), b + (thresholds[1, outcome] <= luck)
        paid_a, paid_b = utilities[0, numba.uint64(a)], utilities[1, numba.uint64(b)]
        # The next means are found for either choice, so that the processor need not wait for this one.
        here, after = numba.uint64(place), numba.uint64(place + 1)
        tail_a, tail_b = block[after, 0], block[after, 1]
        n = head_plays + block[after, 2]
        others = (k - 1 if older else place) - n
        played_a = _mean(head_a + paid_a + tail_a, n + 1, low_a, high_a)
        played_b = _mean(head_b + paid_b + tail_b, others + 1, low_b, high_b)
        left_a = _mean(head_a + tail_a, max(n, 1.0), low_a, high_a) * min(n, 1.0)
        left_b = _mean(head_b + tail_b, max(others, 1.0), low_b, high_b) * min(others, 1.0)
        first = 0.5 - math.copysign(0.5, choice - chance)  # 1 or 0, with no jump to mispredict
        second = 1 - first
        mean_a, mean_b = first * played_a + second * left_a, first * left_b + second * played_b
        paid_a, paid_b = first * paid_a, second * paid_b
        block[here, 0], block[here, 1], block[here, 2] = paid_a, paid_b, first
        head_a, head_b, head_plays = head_a + paid_a, head_b + paid_b, head_plays + first
        plays, switches, last, place = plays + first, switches + abs(first - last), first, place + 1
        if place == k:
            _sum_tails(block)
            place, older, head_a, head_b, head_plays = 0, 1.0, 0.0, 0.0, 0.0
    state[0], state[1], state[2] = place, older, last
    state[3], state[4], state[5], state[6], state[7] = head_a, head_b, head_plays, mean_a, mean_b
    return int(plays), int(switches)


@numba.njit(inline="always")
def _sum_tails(block: Floats) -> None:
    a = b = plays = 0.0
    for back in range(2, len(block)):
        row = numba.uint64(len(block) - back)
        a, b, plays = a + block[row, 0], b + block[row, 1], plays + block[row, 2]
        block[row, 0], block[row, 1], block[row, 2] = a, b, plays


@numba.njit(inline="always")
def _mean(total: float, count: float, lowest: float, highest: float) -> float:
    """Rounding must not carry it past the utilities, and so out of the choice rule's domain."""
    mean = total / count
    mean = mean if mean > lowest else lowest  # one instruction, which `max` is not
    return mean if mean < highest else highest


class _FloatPrinter(PythonCodePrinter):
    def _print_Rational(self, number: sp.Rational) -> str:
        return f"({as_float(number)!r})".replace("inf", "math.inf")

    _print_Half = _print_Rational

    def _print_Integer(self, number: sp.Integer) -> str:
        return str(number) if abs(number) < 2**31 else self._print_Rational(number)


@lru_cache(maxsize=16)
def _choice_rule(theory: Learner) -> Any:
    """The chance of the first lottery, from the prior and the remembered mean of each; NaN if undefined."""
    own, own_mean, other, other_mean = symbols = sp.symbols("_:4")
    rule = record(lambda: theory.choice(theory.stimulus(own, own_mean), theory.stimulus(other, other_mean)))
    for head, known in KNOWN.items():
        if not hasattr(math, head.__name__) and (rule.expr.has(head) or rule.domain.has(head)):
            raise InputError(f"a choice rule with {known.name} cannot be simulated")
    chance = sp.Piecewise((to_sympy(rule.expr), to_sympy(rule.domain)), (sp.nan, True), evaluate=False)
    rule = sp.lambdify(symbols, chance, [{"math": math}], _FloatPrinter)
    return numba.cfunc("f8(f8, f8, f8, f8)", error_model="numpy")(rule)
