"""The long run of a learner who remembers the last k rounds, over any kind of number.

A *window* is the last k outcomes, each of one lottery or the other. A lottery's *memory* is the multiset
of its own outcomes there, and it is chosen in proportion to its *pull*, which depends on that memory.
The oldest outcome affects only the next choice, so the chain is solved on fewer states than there are
windows: the last k - 1 outcomes and the lottery about to be played. For k = 1 that leaves two states.

If the second lottery always has some pull, every state leads to a run of its last outcome. The stationary
law is then unique, even where the first lottery dies out. The functions here rely on that.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

Rows = list[dict[int, Any]]  # from each state, the chance of each next one; the first lottery has even states


class Side(NamedTuple):
    """One lottery as the learner meets it."""

    probabilities: Sequence[Any]
    pulls: Sequence[Any]  # in the order of `memories`

    def map(self, change: Callable[[Any], Any]) -> "Side":
        return Side(tuple(map(change, self.probabilities)), tuple(map(change, self.pulls)))


@lru_cache(maxsize=64)
def memories(outcomes: int, k: int) -> dict[tuple[int, ...], int]:
    """Each multiset of at most k outcomes, with its place. The empty one is first."""
    sets = (each for n in range(k + 1) for each in combinations_with_replacement(range(outcomes), n))
    return {memory: place for place, memory in enumerate(sets)}


def transitions(k: int, first: Side, second: Side) -> Rows:
    split, probabilities = len(first.probabilities), [*first.probabilities, *second.probabilities]
    size = len(probabilities)
    rows: Rows = [{} for _ in range(2 * size ** (k - 1))]
    for place, window in enumerate(product(range(size), repeat=k)):
        own = first.pulls[memories(split, k)[tuple(sorted(o for o in window if o < split))]]
        other = second.pulls[
            memories(size - split, k)[tuple(sorted(o - split for o in window if o >= split))]
        ]
        row, onward = rows[place // size * 2 + (window[-1] >= split)], 2 * place % len(rows)
        for state, pull in enumerate((own, other), onward):
            row[state] = row.get(state, 0) + probabilities[window[-1]] * (pull / (own + other))
    return rows


def rational_share(rows: Rows) -> fmpq:
    """Solve π P = π, with Σ π = 1 in place of the last equation."""
    n = len(rows)
    balance, total = fmpq_mat(n, n), fmpq_mat(n, 1)
    for state, row in enumerate(rows):
        balance[state, state] = -1
        for onward, chance in row.items():
            balance[onward, state] += chance
        balance[n - 1, state] = 1
    total[n - 1, 0] = 1
    return sum(balance.solve(total).entries()[::2])


def reduced_share(rows: Rows) -> Any:
    """By state reduction (Grassmann, Taksar and Heyman, 1985), which never subtracts.

    So it stays accurate, in balls or floats, however rarely the learner switches. Each row also carries
    the rounds spent on either lottery, as the columns -1 and -2. The last state is left, with the rounds
    from one visit to the next.
    """
    left = {state: {**row, -1 - state % 2: 1} for state, row in enumerate(rows)}
    sources: dict[int, set[int]] = {state: set() for state in (-1, -2, *left)}
    for state, row in left.items():
        for onward in row:
            sources[onward].add(state)
    last = len(rows) - 1
    while len(left) > 1:
        state = min((s for s in left if s != last), key=lambda s: len(left[s]) * len(sources[s]))
        row = {onward: chance for onward, chance in left.pop(state).items() if onward != state}
        leaving = sum(chance for onward, chance in row.items() if onward >= 0)
        for source in sources[state] & left.keys():
            through = left[source].pop(state) / leaving
            for onward, chance in row.items():
                left[source][onward] = left[source].get(onward, 0) + through * chance
        for onward in row:
            sources[onward] = (sources[onward] | sources[state]) & left.keys()
    return left[last][-1] / (left[last][-1] + left[last][-2])
