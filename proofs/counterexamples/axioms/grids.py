"""The search for a witness, from plain grids to far and fine ones. It is seeded, and counts its work."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np
import sympy as sp

from certeq.numeric.closed import has_plain_formula
from certeq.proofs.counterexamples.axioms import batches, estimates
from certeq.proofs.counterexamples.axioms.candidates import CandidateGrid, Sampler
from certeq.proofs.counterexamples.axioms.simplest import complexity, rank, simplest
from certeq.proofs.trusted.axioms import DOMINANCE, MIXTURES, NAMES, TRANSITIVITY, Axiom, Payoffs
from certeq.proofs.trusted.violation import Case, Violation, replay
from certeq.symbolic.lotteries.shapes import Shape
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_REPLAYS = 6  # for each grid, of the simplest cases that floats propose
_IN_VAIN = 60  # replays of cases that rest on a tie in floats, after which those are passed over
_MOST_LANDMARKS = 8
_PLAIN = (  # payoffs on either side of the origin, their unit, the steps of probability, and the fineness
    (4, 1, 4, 1),
    (10, 1, 10, 1),
    (20, 1, 10, 1),
    (10, 5, 10, 5),
    (10, 10, 10, 10),
    (20, 5, 20, 5),
    (10, 100, 10, 100),
)


class Hunt:
    """The search for one theory and one axiom, and its tally."""

    def __init__(self, theory: Theory, axiom: Axiom, payoffs: Payoffs) -> None:
        self.theory, self.axiom, self.payoffs = theory, axiom, payoffs
        self.fast = has_plain_formula(theory)
        self.witness: Violation | None = None
        self.cases = self.branches = self.in_vain = self.grids = 0
        self.span = (np.inf, -np.inf)

    def through(self, grids: Iterable[CandidateGrid]) -> Iterator[None]:
        """A pause after each grid, up to the first witness that rests on no tie."""
        for grid in grids:
            if self.witness and not rank(self.witness)[0]:
                break
            with np.errstate(all="ignore"):
                suspects = self._suspects(grid)[: _REPLAYS if self.fast else 2]
            found = [replay(self.theory, self.axiom, self.payoffs, case) for case in suspects]
            self.in_vain += found.count(None)
            self.witness = min(filter(None, [self.witness, *found]), key=rank, default=None)
            yield

    @classmethod
    def anywhere(cls, theory: Theory, payoffs: Payoffs) -> bool:
        """Whether some comparison seems to be defined."""
        hunt = cls(theory, DOMINANCE, payoffs)
        grids = (each(theory, DOMINANCE, payoffs) for each in (plain_grids, far_grids))
        return any(hunt.cases for _ in hunt.through(chain.from_iterable(grids)))

    def simplest(self) -> Violation | None:
        return self.witness and simplest(self.witness, 400 if self.fast else 100)

    def __str__(self) -> str:
        if not self.grids:
            return "nothing was searched"
        if not self.cases:
            return "no case was found in which the theory is defined"
        span = f"payoffs from {self.span[0]:.6g} to {self.span[1]:.6g}"
        return f"no counterexample in {self.cases:,} cases of up to {self.branches} branches, with {span}"

    def _suspects(self, grid: CandidateGrid) -> list[Case]:
        self.grids += 1
        drawn = Sampler(
            self.theory, grid, estimates.affordable(self.theory, grid.branches), self.grids
        ).cases(self.axiom)
        if not len(drawn[0].x):
            return []
        lotteries, parameter = drawn[: len(self.axiom.letters)], drawn[len(self.axiom.letters) :]
        pairs = self.axiom.pairs(batches.FLOATS, *drawn)
        signs = np.array([estimates.signs(self.theory, a, b) for a, b in pairs])
        x = np.hstack([batch.x for pair in pairs for batch in pair])
        valid = ((float(self.payoffs.low) <= x) & (x <= float(self.payoffs.high))).all(axis=1)
        valid &= ~np.isnan(signs).any(axis=0)
        if not valid.any():
            return []
        self.cases += int(valid.sum())
        self.branches = max(self.branches, *(int(batch.branches[valid].max()) for batch in lotteries))
        self.span = min(self.span[0], x[valid].min()), max(self.span[1], x[valid].max())
        strict = signs.all(axis=0)
        broken = valid & _breaks(self.axiom)[tuple(np.nan_to_num(signs).astype(int))]
        if (broken & strict).any() or self.witness or self.in_vain > (_IN_VAIN if self.fast else 2):
            broken &= strict
        rows = np.flatnonzero(broken)
        rows = rows[np.argsort(sum(batch.branches[rows] for batch in lotteries), kind="stable")[:100]]
        cases = (
            Case.of((batch.exact(i) for batch in lotteries), (batches.rational(v[i]) for v in parameter))
            for i in rows
        )
        return sorted(dict.fromkeys(cases), key=complexity)


def _breaks(axiom: Axiom) -> Any:
    """Whether the axiom fails, indexed by the signs of its margins."""
    count = len(axiom.pairs(NAMES, *axiom.letters, *axiom.parameter))
    table = [not axiom.holds(*signs) for signs in product((0, 1, -1), repeat=count)]
    return np.reshape(table, (3,) * count)


def plain_grids(theory: Theory, axiom: Axiom, payoffs: Payoffs) -> Iterator[CandidateGrid]:
    """Few branches and small whole payoffs first, for the sake of a simple witness."""
    origin = _origin(payoffs)
    if axiom is TRANSITIVITY and has_plain_formula(theory) and not margins.has_value(theory):
        side = 1 if origin < payoffs.high else -1
        for count, steps in ((4, 4), (20, 10)):
            for grid in _within(payoffs, origin + side * np.arange(count + 1), 2, steps):
                yield replace(grid, whole=True)
    for branches in (2, 3):
        for count, unit, steps, fineness in _PLAIN:
            yield from _within(
                payoffs, origin + unit * np.arange(-count, count + 1), branches, steps, fineness
            )
        if all(end.is_finite for end in payoffs):
            yield from _within(
                payoffs, np.linspace(float(payoffs.low), float(payoffs.high), 11), branches, 20, 100
            )
    yield from _within(payoffs, origin + _powers(-1, 6), 2, 100, 90)


def far_grids(theory: Theory, axiom: Axiom, payoffs: Payoffs) -> Iterator[CandidateGrid]:
    """Every scale of payoffs, rare branches, many branches, and payoffs near the formula's numbers."""
    origin, steps = _origin(payoffs), np.arange(-10, 11)
    pools = [origin + unit * steps for unit in (1, 10, 0.1, 100, 0.01, 1e3, 1e5, 1e-4, 1e8)]
    pools += [origin + _powers(-2, 6), origin + _powers(-9, 15), 100 + steps, -100 + steps]
    if not has_plain_formula(theory):
        yield from (grid for pool in pools[:4] for n in (2, 3) for grid in _within(payoffs, pool, n, 20, 100))
        return
    for mark in _landmarks(theory, payoffs):
        unit = 10 ** np.floor(np.log10(abs(mark)))
        pools += [mark + unit * steps / 10, np.append(mark + _powers(-3, int(np.log10(unit)) + 1), origin)]
    # A pairwise formula in ranks is built anew for each pair of shapes.
    costly = margins.needs_branches(theory) and not margins.has_value(theory)
    most = (2 if axiom in MIXTURES else 3) if costly else 4
    for rest in ((2, 100, 1000), (min(most, 3), 20, 1000), (most, 100, 100), (min(most, 3), 10**6, 10**5)):
        yield from (grid for pool in pools for grid in _within(payoffs, pool, *rest))
    if not costly and axiom not in MIXTURES:
        yield from (grid for pool in pools[:2] for grid in _within(payoffs, pool, 10, 100, 1000))


def sure_amounts(theory: Theory, payoffs: Payoffs) -> list[sp.Rational]:
    """A few that span the range, the plainest first."""
    marks = _landmarks(theory, payoffs) if has_plain_formula(theory) else []
    amounts = [*map(sp.Integer, (0, 1, -1, 2, 100, -100, 10**4)), *payoffs, *map(batches.rational, marks)]
    return [x for x in dict.fromkeys(amounts) if x.is_finite and payoffs.contain(x)]


def _origin(payoffs: Payoffs) -> float:
    return float(min(max(payoffs.low, 0), payoffs.high))


def _powers(low: int, high: int) -> Any:
    powers = 10.0 ** np.arange(low, high + 1)
    return np.concatenate([-powers, [0], powers])


def _within(
    payoffs: Payoffs, pool: Any, branches: int, steps: int, fineness: int = 1
) -> Iterator[CandidateGrid]:
    kept = np.unique(np.clip(pool, float(payoffs.low), float(payoffs.high)))
    if len(kept) > 2:
        yield CandidateGrid(tuple(kept.tolist()), branches, steps, fineness)


def _landmarks(theory: Theory, payoffs: Payoffs) -> list[float]:
    """The ends of the range, and the numbers in the formula, at which it may kink or change its course."""
    formula = margins.shape_margin(theory, Shape(2, 0), Shape(2, int(bool(payoffs.low < 0))))
    parts: list[Any] = [formula.expr, formula.domain]
    marks = {float(end) for end in payoffs if end.is_finite}
    for node in (
        node for part in parts for node in part.atoms(sp.Add, sp.Function, sp.logic.boolalg.Boolean)
    ):
        numbers = [abs(arg) for arg in node.args if arg.is_Rational]
        slopes = {
            abs(arg.as_coeff_Mul()[0])
            for arg in node.args
            if isinstance(arg, sp.Expr) and not arg.is_Rational
        }
        with suppress(OverflowError):
            marks |= {side * float(n / k) for n in numbers for k in slopes for side in (1, -1)}
    inside = (mark for mark in marks if 1e-12 < abs(mark) < 1e15 and payoffs.low <= mark <= payoffs.high)
    return sorted(inside, key=lambda mark: (-abs(np.log(abs(mark))), mark))[:_MOST_LANDMARKS]
