"""What follows from each lottery's numbers of wins and losses, and the list of gaps.

A gap is a pair with no preference: a tie, or undecided. Of the triples, let T be the transitive ones and C
the cycles. Let O have one gap, both of whose ends lose to the third lottery; P have one gap, with the third
lottery between its ends; and D have two gaps. With w, l and g a lottery's wins, losses and gaps,

    Σ C(w, 2) = T + O          Σ w l = T + 3 C + P          Σ l g = 2 O + P + D.

Without gaps this is the formula of Kendall and Babington Smith (1940).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from certeq.numeric.cycles.pool import Indices


@dataclass(frozen=True, eq=False)
class Scores:
    net: Indices  # wins less losses
    gaps: Indices  # rows of the later lottery, the earlier one, and 0 for a tie or else OPEN; in order

    def __len__(self) -> int:
        return len(self.net)

    @cached_property
    def gap_counts(self) -> Indices:
        return np.bincount(self.gaps[:, :2].ravel(), minlength=len(self))

    @cached_property
    def losses(self) -> Indices:
        return (len(self) - 1 - self.gap_counts - self.net) // 2

    @property
    def undecided(self) -> int:
        return int(np.count_nonzero(self.gaps[:, 2]))

    @cached_property
    def is_weak_order(self) -> bool:
        """Those with fewest losses have none, so their gaps are with each other, and so on downwards."""
        levels, places, sizes = np.unique(self.losses, return_inverse=True, return_counts=True)
        return np.array_equal(levels, sizes.cumsum() - sizes) and np.array_equal(
            self.gap_counts, sizes[places] - 1
        )

    def triples(self, beaten: int, bridged: int) -> tuple[int, int]:
        """C and D, from O and P."""
        losses, wins = self.losses, self.losses + self.net
        transitive = _total(wins * (wins - 1) // 2) - beaten
        cycles, rest = divmod(_total(wins * losses) - transitive - bridged, 3)
        assert rest == 0 <= cycles
        return cycles, _total(losses * self.gap_counts) - 2 * beaten - bridged

    def blocks(self) -> list[Indices]:
        """Sets of three or more lotteries, each in order, such that every cycle lies within one set.

        The first m by score form a cut if all their losses are to each other.
        """
        order = np.argsort(-self.net, kind="stable")
        closed = np.bincount(np.argsort(order)[self.gaps[:, :2]].max(1, initial=0), minlength=len(self))
        cuts = np.r_[
            0, 1 + np.flatnonzero(np.cumsum(self.losses[order] + closed - np.arange(len(self))) == 0)
        ]
        return [np.sort(order[cuts[i] : cuts[i + 1]]) for i in np.flatnonzero(np.diff(cuts) > 2)]

    @cached_property
    def _partners(self) -> tuple[Indices, Indices]:
        ends, others = self.gaps[:, :2].ravel(), self.gaps[:, 1::-1].ravel()
        return np.r_[0, self.gap_counts.cumsum()], others[np.argsort(ends, kind="stable")]

    def partners(self, lottery: Any) -> Indices:
        """Those with which it has a gap."""
        starts, others = self._partners
        return others[starts[lottery] : starts[lottery + 1]]

    def core(self) -> Indices:
        """What is left when unbeaten lotteries are removed in turn: nothing, just if there is no cycle.

        An unbeaten lottery beats all that remain but its partners, so no pair need be compared again.
        """
        order = np.argsort(self.losses, kind="stable")
        levels, due = self.losses[order], self.losses.copy()  # a lottery is unbeaten once `due` are removed
        waiting, seen, removed = order[:0], 0, 0
        while True:
            reached = int(np.searchsorted(levels, removed, "right"))
            waiting, seen = np.concatenate((waiting, order[seen:reached])), reached
            unbeaten = due[waiting] == removed
            if not unbeaten.any():
                return np.sort(np.concatenate((waiting, order[seen:])))
            for lottery in waiting[unbeaten]:
                due[self.partners(lottery)] += 1
            waiting, removed = waiting[~unbeaten], removed + int(unbeaten.sum())


def _total(counts: Indices) -> int:
    """Without overflow."""
    return (int((counts >> 31).sum()) << 31) + int((counts & (1 << 31) - 1).sum())
