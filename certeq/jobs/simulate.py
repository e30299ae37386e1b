"""Simulate a learner that chooses between two lotteries, round after round."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from math import floor, log10
from typing import Any

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject, LotteryLike, TheoryLike
from certeq.core.errors import InputError
from certeq.core.text import only_if
from certeq.jobs import inputs
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories.chain import Learner


@dataclass(frozen=True, repr=False)
class Simulation:
    """An estimate of the share of rounds in which A is played, in the long run."""

    theory: Learner
    a: Finite
    b: Finite
    rounds: int
    seed: int
    share: float
    interval: tuple[float, float]  # allows for the correlation between rounds
    confidence: float
    warm_up: int  # rounds played first, and not counted
    warning: str | None

    def to_json(self) -> JsonObject:
        read = {"theory": str(self.theory), "A": str(self.a), "B": str(self.b)}
        estimate = {"estimate": True, "interval": list(self.interval)}
        return (
            read
            | {k: v for k, v in vars(self).items() if k not in ("theory", "a", "b")}
            | estimate
            | {"rescaled": self.a.rescaled or self.b.rescaled}
        )

    def __repr__(self) -> str:
        low, high = self.interval
        places = 1 - floor(log10(high - low)) if 0 < high - low < 0.1 else 2
        a, b = (f"{each}{only_if(each.rescaled, ' (probabilities rescaled)')}" for each in (self.a, self.b))
        lines = [
            f"theory    {self.theory}",
            f"A         {a}",
            f"B         {b}",
            f"rounds    {self.rounds:,} after a warm-up of {self.warm_up:,}, with seed {self.seed}",
            f"estimate  A's share is about {self.share:.{places}f}; "
            f"{self.confidence:.0%} interval {low:.{places}f} to {high:.{places}f}",
        ]
        return "\n".join(lines + only_if(self.warning, [f"warning   {self.warning}"]))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def simulate(
    theory: TheoryLike,
    a: LotteryLike,
    b: LotteryLike,
    rounds: float = 10_000_000,
    seed: int = 0,
    *,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Simulation:
    """Play the process of a theory such as "rps(k=100)". `timeout` bounds each stretch, not the whole run."""
    worker.warm_up()
    learner, first, second = inputs.theory(theory, timeout), inputs.lottery(a), inputs.lottery(b)
    if not isinstance(learner, Learner):
        raise InputError(f"{learner.title} describes no learning process to simulate; rps does")
    if not (isinstance(first, Finite) and isinstance(second, Finite)):
        raise InputError("a simulation needs lotteries with finitely many branches")
    inputs.concrete(learner, first, second)
    rounds, seed = inputs.whole(rounds, 1, "the number of rounds"), inputs.whole(seed, 0, "the seed")
    for report in worker.stream(_play, learner, first, second, rounds, seed, seconds=timeout):
        if isinstance(report, int):
            progress(report, rounds)
    return Simulation(learner, first, second, rounds, seed, **report)


def _play(*arguments: Any) -> Iterator[Any]:
    from certeq.numeric.chains import simulation  # Numba loads in the worker alone

    for report in simulation.simulate(*arguments):
        yield report if isinstance(report, int) else vars(report) | {"confidence": simulation.CONFIDENCE}
