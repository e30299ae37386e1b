"""Whether a search may walk staircases between chains instead of comparing all pairs, and if not, why."""

from collections.abc import Callable, Generator

from certeq.numeric.cycles.batch import exactly
from certeq.numeric.cycles.census import Method
from certeq.numeric.cycles.dominance import DominanceChains, DominanceOrder, MonotoneMargin
from certeq.numeric.cycles.preferences import FormulaPreferences, Preferences
from certeq.symbolic.terms.printing import amount

Prover = Callable[[MonotoneMargin], bool]
FEWEST = 6_000  # lotteries, below which all pairs take less time than a proof
_SHORTEST = 8  # the mean length of a chain, below which a block of all pairs is faster


class Shortcut:
    def __init__(self, preferences: Preferences, prove: Prover | None) -> None:
        self.preferences, self.prove = preferences, prove
        self.dominance: DominanceOrder | None = None
        self.proved = False
        self.obstacle = ""  # that holds for every later stage too
        self.method = Method("all pairs")

    def chains(self, size: int) -> Generator[None, None, DominanceChains | None]:
        """For the stage with so many lotteries. `method` then says which way it goes."""
        preferences = self.preferences
        if not isinstance(preferences, FormulaPreferences):
            return self._refused("the theory has no one formula for these margins")
        if size < FEWEST:
            return self._refused("there are too few lotteries to repay a proof that the margin is monotone")
        if self.obstacle or not self.prove:
            return self._refused(self.obstacle or "no proof was sought that the margin is monotone")
        self.dominance = self.dominance or DominanceOrder(preferences)
        chains = yield from self.dominance.chains(size)
        if size < _SHORTEST * len(chains.lengths):
            return self._refused("too few of the lotteries dominate each other for chains to help")
        payoffs = f"payoffs from {amount(self.dominance.amounts[0])} to {amount(self.dominance.amounts[-1])}"
        if not self.proved:
            self.obstacle = yield from self._obstacle(self.dominance, self.prove, payoffs)
            if self.obstacle:
                return self._refused(self.obstacle)
            self.proved = True
        reason = f"it is proved that raising a payoff never lowers the margin, for {payoffs}"
        self.method = Method("staircases", reason)
        return chains

    def _obstacle(self, dominance: DominanceOrder, prove: Prover, payoffs: str) -> Generator[None, None, str]:
        if any(dominance.preferences.is_long(g, g) for g in range(len(dominance.chained))):
            return "the lotteries have too many branches for a proof that the margin is monotone"
        for claim in dominance.claims():
            with exactly():
                if not prove(claim):
                    return f"the margin was not proved monotone, for {payoffs}"
            yield None
        return ""

    def _refused(self, reason: str) -> DominanceChains | None:
        self.method = Method("all pairs", reason)
        return None
