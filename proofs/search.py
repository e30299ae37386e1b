"""The state of a search: its tactics, its effort, its deadline, and what it has settled so far.

Effort is a budget of work, not of time, so that a verdict does not depend on how busy the machine is.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from time import monotonic
from typing import Any

import z3

from certeq.core.errors import InputError, TimeLimitError
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, Prover, Rule, infer

Tactic = Callable[[Goal, "Search"], Proof | None]


def first(attempts: Iterable[Proof | None]) -> Proof | None:
    return next(filter(None, attempts), None)


class DeadEndError(Exception):
    """A goal was restated with no loss and not proved, so no other tactic need try it as it stood."""


class _OutOfStepsError(Exception):
    pass


def final(proof: Proof | None) -> Proof:
    if proof is None:
        raise DeadEndError
    return proof


@dataclass(frozen=True)
class Search:
    tactics: Sequence[Tactic]
    deadline: float
    effort: int = 0  # how deep the costly tactics may nest; at 0 only direct methods run
    tried: dict[str, None] = field(default_factory=dict)
    proofs: dict[Goal, Proof] = field(default_factory=dict)
    failures: dict[Goal, int] = field(default_factory=dict)  # the greatest effort spent in vain
    z3_context: Any = field(default_factory=z3.Context)  # its own, lest earlier claims change z3's models
    steps: Iterator[int] = field(default_factory=count)  # one for each rule that may still be tried

    def prove(self, goal: Goal) -> Proof | None:
        if self.effort:
            self.quick.prove(goal)
        if goal in self.proofs or self.failures.get(goal, -1) >= self.effort:
            return self.proofs.get(goal)
        self.failures[goal] = self.effort  # at once, so that no tactic can run in a circle
        for tactic in self.tactics:
            self.seconds_left()
            try:
                proof = tactic(goal, self)
            except (InputError, InapplicableError, RecursionError):  # it built a term past a limit
                continue
            except DeadEndError:
                break
            if proof:
                self.proofs[goal] = proof
                return proof
        return None

    def apply(
        self, rule: Rule, goal: Goal, *args: Any, by: Prover | Sequence[Prover] | None = None
    ) -> Proof | None:
        """A proof by this rule. Its premises are searched for at the same effort, unless `by` is given."""
        if next(self.steps, None) is None:
            raise _OutOfStepsError
        return infer(rule, goal, *args, by=self.prove if by is None else by)

    def within(self, steps: int, attempt: Callable[["Search"], Proof | None]) -> Proof | None:
        """What the attempt finds by trying so many rules. If it is cut short, no goal counts as failed."""
        limited = replace(self, steps=iter(range(steps)), failures=dict(self.failures))
        try:
            proof = attempt(limited)
        except _OutOfStepsError:
            return None
        self.failures.update(limited.failures)
        return proof

    def at(self, effort: int) -> "Search":
        """The same search at another effort."""
        return replace(self, effort=max(effort, 0))

    @property
    def quick(self) -> "Search":
        return self.at(0)

    @property
    def shallower(self) -> "Search":
        return self.at(self.effort - 1)

    def trying(self, method: str) -> None:
        """Name a method, for the report of an `unknown`."""
        self.tried[method] = None

    def seconds_left(self) -> float:
        """Raises once the time is up. Call it in any long loop."""
        if (left := self.deadline - monotonic()) <= 0:
            raise TimeLimitError("the time limit was reached")
        return left
