"""Theories that describe a learner, and prefer the lottery that it plays more often in the long run.

Each round the learner plays one of two lotteries, in proportion to the pull of its stimulus. The stimulus
is the lottery's prior, changed by the mean utility that it paid in the last k rounds.
"""

from dataclasses import dataclass
from functools import cache, cmp_to_key, lru_cache
from math import log

import sympy as sp
from flint import arb, fmpq
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import balls
from certeq.core.errors import LimitError, UndefinedError
from certeq.core.limits import SizeLimit
from certeq.core.nodes import Equal, Held, If, Less
from certeq.core.sign import Point, holds
from certeq.symbolic.lotteries.lottery import Finite, Lottery, NeedsBranchesError, decided_sign
from certeq.symbolic.markov.windows import Side, memories, rational_share, reduced_share, transitions
from certeq.symbolic.terms.formula import Formula, guarded, record, require, require_defined
from certeq.symbolic.theories.theory import Theory

# A state is a window: there are (outcomes of both lotteries)^k.
STATES = SizeLimit(1_100_000, "the number of a chain's states")
EXACT_STATES = SizeLimit(1_300, "in a claim (`compare` goes further), the number of a chain's states")
FORMULA_STATES = SizeLimit(16, "with symbols in it, the number of a chain's states")
_FEW_SYMBOLS = 2
NO_PULL = "both lotteries can lose all their pull, so the choice is 0/0: use a larger prior, or phi=exp(s/20)"


@dataclass(frozen=True)
class Learner(Theory):
    """A theory whose process can be simulated."""

    symmetric_by_construction = True
    laws_only = True

    @property
    def memory(self) -> int:
        """k, in rounds."""
        raise NotImplementedError

    def utility(self, payoff: Expr) -> Expr:
        raise NotImplementedError

    def prior_of(self, lottery: Lottery) -> Expr:
        raise NotImplementedError

    def stimulus(self, prior: Expr, utility: Expr) -> Expr:
        """`utility` is the mean of those remembered, or 0 if there are none."""
        raise NotImplementedError

    def pull(self, stimulus: Expr) -> Expr:
        """Never negative, within the domain."""
        raise NotImplementedError

    def choice(self, own: Expr, other: Expr) -> Expr:
        """The chance of the lottery with the stimulus `own`."""
        return self.pull(own) / (self.pull(own) + self.pull(other))

    def require_domain(self, *lotteries: Lottery) -> None:
        """What the theory asks of lotteries, besides that its formulas be defined."""


@dataclass(frozen=True)
class ChainTheory(Learner):
    """A learner with no formula for all lotteries: each pair has a chain of its own to solve."""

    closed = False
    any_order = True

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        return 2 * self.share(a, b) - 1

    def share(self, a: Lottery, b: Lottery) -> Expr:
        if self.free_symbols or a.free_symbols or b.free_symbols:
            return _by_formula(self, a, b)
        try:
            return chain(self, a, b).share()
        except UndefinedError as error:
            require(sp.false, str(error))
            return sp.S.Half


class LongRunShare(Expr):
    """(k, the numbers of outcomes, the two sides): a constant known by its balls, too long to write out."""

    is_commutative = True
    is_number = False

    @staticmethod
    def enclose(*args: arb) -> arb:
        k, *counts = (int(n.unique_fmpz()) for n in args[:3])
        rest = iter(args[3:])
        sides = [Side([next(rest) for _ in range(n)], [next(rest) for _ in memories(n, k)]) for n in counts]
        return reduced_share(transitions(k, *sides))

    def _notation(self, _: object) -> str:
        return f"(the share for k = {self.args[0]})"

    def _latex(self, _: object) -> str:
        return rf"\text{{the share for }} k = {self.args[0]}"


balls.FUNCTIONS[LongRunShare] = LongRunShare.enclose


@dataclass(frozen=True)
class Chain:
    """For two lotteries with no symbols, within the theory's domain. A pull of 0 is written as 0."""

    k: int
    first: Side
    second: Side

    @property
    def states(self) -> int:
        return int((len(self.first.probabilities) + len(self.second.probabilities)) ** self.k)

    @property
    def rational(self) -> bool:
        return all(number.is_Rational for part in (*self.first, *self.second) for number in part)

    @property
    def bits(self) -> int:
        """For a rational chain, roughly the length of its share."""
        numbers = (n for part in (*self.first, *self.second) for n in part)
        return self.states * max(int(max(n.p, n.q)).bit_length() for n in numbers)

    @property
    def inert(self) -> bool:
        """Neither lottery ever has any pull, as for sure 0 against itself. That counts as a tie."""
        return {*self.first.pulls, *self.second.pulls} == {0}

    @property
    def may_stall(self) -> bool:
        return 0 in self.first.pulls and 0 in self.second.pulls and not self.inert

    @property
    def evident(self) -> Expr | None:
        """The share where the sides are alike, or where one that is forgotten never comes back."""
        first, second = self.first.pulls, self.second.pulls
        if self.first == self.second or len({*first, *second}) == 1:
            return sp.S.Half
        return sp.S.Zero if first[0] == 0 else sp.S.One if second[0] == 0 else None

    def share(self, *, solve: bool = True) -> Expr:
        """Exactly. Without `solve` it is left as a constant to enclose, which is quicker."""
        if self.evident is not None:
            return self.evident
        EXACT_STATES.check(self.states)
        if 0 in self.second.pulls and 0 not in self.first.pulls:
            return 1 - Chain(self.k, self.second, self.first).share(solve=solve)
        if solve and self.rational:
            sides = (side.map(lambda r: fmpq(r.p, r.q)) for side in (self.first, self.second))
            share = rational_share(transitions(self.k, *sides))
            return sp.Rational(int(share.p), int(share.q))
        if solve and self.states <= FORMULA_STATES.most:
            return reduced_share(transitions(self.k, self.first, self.second))
        counts = (self.k, len(self.first.probabilities), len(self.second.probabilities))
        return LongRunShare(*map(sp.S, counts), *(n for part in (*self.first, *self.second) for n in part))


def chain(theory: Learner, a: Lottery, b: Lottery, k: int | None = None) -> Chain:
    """With the theory's own memory, unless `k` is given. Raises `UndefinedError` outside its domain."""
    k = k or theory.memory
    checked_states(_size(theory, a, b), k)
    built = Chain(k, side(theory, a, k), side(theory, b, k))
    apart = (
        k == 1 and built.first.pulls[0] != 0 != built.second.pulls[0]
    )  # one of the two is always forgotten
    if built.may_stall and not apart:
        raise UndefinedError(NO_PULL)
    return built


def checked_states(size: int, k: int) -> int:
    """For so many outcomes of the two lotteries together."""
    if k > log(STATES.most, size):
        raise LimitError(
            f"the chain has {size}^{k} states, and at most {STATES.most:,} can be solved: "
            "`certeq simulate` estimates the share for any k"
        )
    return int(size**k)


def longest_memory(theory: Learner, a: Lottery, b: Lottery) -> int:
    """The largest k whose chain can be solved."""
    return int(log(STATES.most, _size(theory, a, b)))


def _size(theory: Learner, a: Lottery, b: Lottery) -> int:
    return len(outcomes(theory, a)) + len(outcomes(theory, b))


@lru_cache(maxsize=1 << 15)
def outcomes(theory: Learner, lottery: Lottery) -> tuple[tuple[Expr, Expr], ...]:
    """Each distinct utility, lowest first, with its probability."""
    _require_finite(lottery)

    def build() -> list[tuple[Expr, Expr]]:
        theory.require_domain(lottery)
        return [(theory.utility(x), p) for x, p in lottery.branches]

    def by_utility(first: tuple[Expr, Expr], second: tuple[Expr, Expr]) -> int:
        return decided_sign(first[0] - second[0])

    merged: list[tuple[Expr, Expr]] = []
    for u, p in sorted(defined(record(build)), key=cmp_to_key(by_utility)):
        same = merged and decided_sign(u - merged[-1][0]) == 0
        merged.append((u, p + merged.pop()[1] if same else p))
    return tuple(merged)


@lru_cache(maxsize=1 << 15)
def side(theory: Learner, lottery: Lottery, k: int) -> Side:
    utilities, probabilities = zip(*outcomes(theory, lottery), strict=True)
    found = defined(record(lambda: pulls(theory, theory.prior_of(lottery), utilities, k)))
    return Side(probabilities, tuple(pull if decided_sign(pull) else sp.S.Zero for pull in found))


def pulls(theory: Learner, prior: Expr, utilities: tuple[Expr, ...], k: int) -> list[Expr]:
    """A lottery's pull under each of its memories."""
    pull = cache(lambda mean: theory.pull(theory.stimulus(prior, mean)))
    return [
        pull(sp.Add(*(utilities[i] for i in memory)) / max(len(memory), 1))
        for memory in memories(len(utilities), k)
    ]


def defined(formula: Formula) -> Expr:
    formula.check(Point())
    return formula.expr


def _by_formula(theory: Learner, a: Lottery, b: Lottery) -> Expr:
    k = theory.memory
    _require_finite(a, b)
    FORMULA_STATES.check((len(a.branches) + len(b.branches)) ** min(k, FORMULA_STATES.most))
    theory.require_domain(a, b)
    first, second = (
        Side(
            each.probabilities,
            pulls(theory, theory.prior_of(each), tuple(map(theory.utility, each.payoffs)), k),
        )
        for each in (a, b)
    )
    lasting = [sp.And(*map(_positive, each.pulls)) for each in (first, second)]
    inert = sp.false if sp.true in lasting else Equal(sp.Add(*first.pulls, *second.pulls), 0)
    require(inert | lasting[0] | lasting[1], NO_PULL)
    share = _in_lowest_terms(k, first, second)
    if share is None:
        forth, back = (
            reduced_share(transitions(k, first, second)),
            1 - reduced_share(transitions(k, second, first)),
        )
        share = back if lasting[0] is sp.true else If(lasting[1], forth, back)
    with guarded(~inert):
        return If(inert, sp.S.Half, require_defined(share))


def _in_lowest_terms(k: int, first: Side, second: Side) -> Expr | None:
    """The share as one quotient of polynomials, where it is a rational function of a few symbols."""
    parts = sp.Tuple(*(number for part in (*first, *second) for number in part))
    if not 0 < len(parts.free_symbols) <= _FEW_SYMBOLS or parts.has(sp.Function, If, Held):
        return None
    field = sp.QQ.frac_field(*sorted(parts.free_symbols, key=str))
    try:
        sides = first.map(field.from_sympy), second.map(field.from_sympy)
        return field.to_sympy(reduced_share(transitions(k, *sides)))
    except (ValueError, ZeroDivisionError, sp.CoercionFailed):
        return None


def _require_finite(*lotteries: Lottery) -> None:
    if not all(isinstance(lottery, Finite) for lottery in lotteries):
        raise NeedsBranchesError("a memory of k > 1 rounds needs lotteries with finitely many branches")


def _positive(pull: Expr) -> Boolean:
    if isinstance(pull, sp.exp) or (not pull.free_symbols and holds(Less(0, pull))):
        return sp.true
    return Less(0, pull)
