"""What is shown only so that terms are defined is folded away. Once a step cites it, it becomes a point."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sympy.logic.boolalg import Boolean

from certeq.proofs.outline.draft import Assertion
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.rules.signs import comparison, signs_from


class Condition(NamedTuple):
    claim: Boolean
    facts: frozenset[Boolean]
    told: Callable[[], Assertion]


@dataclass
class Conditions:
    untold: set[Boolean] = field(default_factory=set)  # whatever is folded, in any form
    folded: dict[Boolean, list[Condition]] = field(default_factory=dict)
    points: dict[Condition, Assertion] = field(default_factory=dict)

    def add(self, condition: Condition) -> None:
        self.untold.add(condition.claim)
        self.folded.setdefault(condition.claim, []).append(condition)

    def point(self, fact: Boolean, known: Collection[Boolean]) -> Assertion | None:
        """The earliest that gives the fact and holds here. Its proof is told only if it stays cited."""
        for claim, conditions in self.folded.items():
            if claim == fact or signs_from((claim,)).holds(fact):
                for each in (each for each in conditions if self._holds(each, known, {fact})):
                    return self.points.setdefault(each, Assertion(claim, [], told=each.told))
        return None

    def _holds(self, condition: Condition, known: Collection[Boolean], sought: set[Boolean]) -> bool:
        sought = sought | {condition.claim}
        return condition.facts.isdisjoint(sought) and all(
            fact in known or any(self._holds(each, known, sought) for each in self.folded.get(fact, ()))
            for fact in condition.facts
        )


def comparisons(proof: Proof) -> Iterator[Proof]:
    """The steps that show one: a folded premise itself, its parts, and its lemmas."""
    if proof.key in ("logic.in_turn", "logic.cut", "logic.suppose", "logic.eliminate"):
        for premise in proof.premises[: -1 if proof.key == "logic.cut" else None]:
            yield from comparisons(premise)
    if proof.key != "logic.assumption" and comparison(proof.goal.claim):
        yield proof
