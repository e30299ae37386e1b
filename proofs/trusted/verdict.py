"""The five verdicts, each with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sympy import Expr, Symbol

from certeq.core.aliases import JsonObject
from certeq.core.nodes import to_sympy
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample

Name = Literal["proved", "refuted", "undefined", "vacuous", "unknown"]
NAMES: tuple[Name, ...] = ("proved", "refuted", "undefined", "vacuous", "unknown")
STATUS = {"proved": 0, "refuted": 1, "undefined": 1, "vacuous": 1, "unknown": 3}  # of the command line
CAVEAT = "but note that"  # it opens a reason that must be read before the witness


class HasVerdict:
    """What has a verdict. It is true only if that is `proved`."""

    verdict: Name
    witness: Mapping[str, str] | None
    reason: str
    proof: Proof | Mapping[str, Any] | None

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    @property
    def status(self) -> int:
        return STATUS[self.verdict]

    def explain(self) -> str:
        """The proof as a numbered argument, if there is one."""
        return transcript.as_text(self.proof) if self.proof else ""

    def __repr__(self) -> str:
        return summary(self.verdict, self.witness, self.reason)


@dataclass(frozen=True, repr=False)
class Verdict(HasVerdict):
    verdict: Name
    problem: Problem | None = None
    proof: Proof | None = None  # of the claim or, for `vacuous`, of a contradiction
    counterexample: Counterexample | None = None
    reason: str = ""  # what fails at the witness, or what was tried
    notes: tuple[str, ...] = ()  # what the result relies on
    example: Counterexample | None = None  # to `problem.denial`: it shows that the assumptions can hold

    def __post_init__(self) -> None:
        if self.verdict in ("proved", "vacuous"):
            goal = self.problem and (
                self.problem.goal if self.verdict == "proved" else self.problem.absurdity
            )
            if not isinstance(self.proof, Proof) or not (goal and self.proof.goal.covers(goal)):
                raise TypeError(f"`{self.verdict}` needs the kernel's proof of this very problem")
        elif self.verdict != "unknown":
            found = self.counterexample
            replayed = isinstance(found, Counterexample) and (found.failure, found.problem)
            if replayed != (self.verdict, self.problem):
                raise TypeError(f"`{self.verdict}` needs the replay of a witness against this very problem")

    @property
    def witness(self) -> Mapping[str, str] | None:  # type: ignore[override]
        """In the notation."""
        found = self.counterexample
        return found.witness.written(found.problem) if found else None

    @property
    def point(self) -> dict[Symbol, Expr]:
        """The witness's numbers that have closed forms, in SymPy."""
        numbers = self.counterexample.witness.numbers if self.counterexample else {}
        return {x: to_sympy(value) for x, value in numbers.items()}

    def to_json(self) -> JsonObject:
        return {
            "verdict": self.verdict,
            "witness": None if self.witness is None else dict(self.witness),
            "proof": self.proof and transcript.as_json(self.proof),
            "reason": self.reason,
            "notes": list(self.notes),
        }


def summary(verdict: Name, witness: Mapping[str, str] | None, reason: str) -> str:
    shown = evidence(witness, reason)
    separator = ", " if reason.startswith(CAVEAT) else " " if witness else ": "
    return verdict + separator + shown if shown else verdict


def evidence(witness: Mapping[str, str] | None, reason: str) -> str:
    point = ", ".join(f"{name} = {value}" for name, value in (witness or {}).items())
    parts = [part for part in (point and f"at {point}", reason) if part]
    return ". It fails ".join(parts[::-1]) if reason.startswith(CAVEAT) else ": ".join(parts)
