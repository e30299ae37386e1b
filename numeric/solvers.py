"""What each kind of theory must provide, and where each finds it.

A theory has a closed margin, or describes a chain, or a population. Every job asks `solver(theory)`, so none
knows the kinds. Whatever needs NumPy or SciPy is imported on use, since they are slow to load.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING, Protocol

from flint import arb

from certeq.core.limits import SizeLimit
from certeq.numeric import closed
from certeq.numeric.number import Number
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.population import Population
from certeq.symbolic.theories.theory import Theory

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from certeq.numeric.equivalents.zeros import SolvedEquivalent
    from certeq.numeric.floats.batches import Batch
    from certeq.numeric.floats.programs import Symbols
    from certeq.symbolic.theories.lambdified import Evaluator

CHAIN_STATES = SizeLimit(
    2_000_000_000, "in a search for cycles, the number of pairs times the states of a chain"
)
POPULATION_LOTTERIES = SizeLimit(2_000, "in a search for cycles, the number of lotteries put to a population")
_LONGEST_MEMORY = 5  # of a chain that is iterated in batches


class Tournament(Protocol):
    def preferences(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.int8]:
        """For each pair of indices of its lotteries: 1, -1, 0 for a tie, or 2 if undecided."""


@dataclass(frozen=True)
class Solver:
    """For a theory with a closed margin. Another kind overrides each method for which it has no formula."""

    theory: Theory

    def preference(self, a: Lottery, b: Lottery) -> int | None:
        """1 if `a` is preferred, -1 if `b` is, 0 for a tie, None if undecided. Raises `UndefinedError`."""
        return closed.preference(self.theory, a, b)

    def margin_ball(self, a: Lottery, b: Lottery) -> arb:
        """A ball with the sign of the preference, at FLINT's current precision, for a root finder."""
        return closed.margin_ball(self.theory, a, b)

    def share(self, a: Lottery, b: Lottery, digits: int) -> Number | None:
        """How often `a` is chosen, if the theory says."""
        return closed.share(self.theory, a, b, digits)

    def equivalent(self, lottery: Lottery, digits: int, exact: bool) -> SolvedEquivalent:
        """Raises `NoEquivalentError` at a jump or a flat stretch. `exact` also seeks a minimal polynomial."""
        from certeq.numeric.equivalents import zeros

        return zeros.equivalent(self.theory, lottery, digits, exact=exact)

    def tournament(self, lotteries: Sequence[Finite]) -> Tournament:
        """For the search for cycles, which compiles a closed margin instead."""
        raise NotImplementedError

    def float_margins(self, a: Batch, b: Batch, symbols: Symbols = (), *, rough: bool = False) -> Evaluator:
        """`rough`: little more than the sign is wanted."""
        from certeq.numeric.floats import margins

        return margins.margins(self.theory, a, b, symbols)

    def float_shares(self, a: Batch, b: Batch, symbols: Symbols = ()) -> Evaluator:
        from certeq.numeric.floats import margins

        return margins.shares(self.theory, a, b, symbols)

    def batch_size(self, branches: int) -> int:
        """How many rough margins take about as long as a dozen exact ones. 0 if floats gain nothing."""
        return 4000 if closed.has_plain_formula(self.theory) else 0


class _ChainSolver(Solver):
    theory: ChainTheory

    def preference(self, a: Lottery, b: Lottery) -> int | None:
        from certeq.numeric.chains import shares

        return shares.preference(self.theory, a, b)

    def margin_ball(self, a: Lottery, b: Lottery) -> arb:
        from certeq.numeric.chains import shares

        return shares.margin_ball(self.theory, a, b)

    def share(self, a: Lottery, b: Lottery, digits: int) -> Number:
        from certeq.numeric.chains import shares

        return shares.share(self.theory, a, b, digits)

    def equivalent(self, lottery: Lottery, digits: int, exact: bool) -> SolvedEquivalent:
        from certeq.numeric.chains.equivalent import equivalent
        from certeq.numeric.equivalents.zeros import SolvedEquivalent

        return SolvedEquivalent(*equivalent(self.theory, lottery, digits))

    def tournament(self, lotteries: Sequence[Finite]) -> Tournament:
        from certeq.numeric.chains import shares

        outcomes = 2 * max((len(lottery.items) for lottery in lotteries), default=1)
        CHAIN_STATES.check(comb(len(lotteries), 2) * outcomes ** min(self.theory.memory, 64))
        return shares.ChainTournament(self.theory, lotteries)

    def float_margins(self, a: Batch, b: Batch, symbols: Symbols = (), *, rough: bool = False) -> Evaluator:
        from certeq.numeric.floats import chains

        share = chains.shares(self.theory, a, b, symbols, rough)
        return lambda *parameters: 2 * share(*parameters) - 1

    def float_shares(self, a: Batch, b: Batch, symbols: Symbols = ()) -> Evaluator:
        from certeq.numeric.floats import chains

        return chains.shares(self.theory, a, b, symbols, False)

    def batch_size(self, branches: int) -> int:
        memory = self.theory.memory
        return min(max(30_000 // (2 * branches) ** memory, 12), 1000) if memory <= _LONGEST_MEMORY else 0


class _PopulationSolver(Solver):
    theory: Population

    def preference(self, a: Lottery, b: Lottery) -> int | None:
        from certeq.numeric.populations import population

        return population.preference(self.theory, a, b)

    def margin_ball(self, a: Lottery, b: Lottery) -> arb:
        from certeq.numeric.populations import population

        return population.margin_ball(self.theory, a, b)

    def share(self, a: Lottery, b: Lottery, digits: int) -> Number:
        from certeq.numeric.populations import population

        return population.share(self.theory, a, b, digits)

    def equivalent(self, lottery: Lottery, digits: int, exact: bool) -> SolvedEquivalent:
        from certeq.numeric.equivalents.zeros import SolvedEquivalent
        from certeq.numeric.populations.equivalent import equivalent

        if isinstance(self.theory.law, Finite):  # then the lead has a formula
            return super().equivalent(lottery, digits, exact)
        return SolvedEquivalent(equivalent(self.theory, lottery, digits))

    def tournament(self, lotteries: Sequence[Finite]) -> Tournament:
        from certeq.numeric.populations import majorities

        POPULATION_LOTTERIES.check(len(lotteries))
        return majorities.PopulationTournament(self.theory, lotteries)

    def float_margins(self, a: Batch, b: Batch, symbols: Symbols = (), *, rough: bool = False) -> Evaluator:
        from certeq.numeric.floats import populations

        return populations.leads(self.theory, a, b, symbols)

    def float_shares(self, a: Batch, b: Batch, symbols: Symbols = ()) -> Evaluator:
        from certeq.numeric.floats import populations

        return populations.shares(self.theory, a, b, symbols)

    def batch_size(self, branches: int) -> int:
        return 150


_SOLVERS = {ChainTheory: _ChainSolver, Population: _PopulationSolver, Theory: Solver}


def solver(theory: Theory) -> Solver:
    return next(kind(theory) for base, kind in _SOLVERS.items() if isinstance(theory, base))
