"""The five verdicts, each with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from certeq.proofs import argument
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.problem import Problem

Name = Literal["proved", "refuted", "undefined", "vacuous", "unknown"]
NAMES: tuple[Name, ...] = ("proved", "refuted", "undefined", "vacuous", "unknown")
STATUS = {"proved": 0, "refuted": 1, "undefined": 1, "vacuous": 1, "unknown": 3}  # of the command line


class Judged:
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
        return argument.as_text(self.proof) if self.proof else ""

    def __repr__(self) -> str:
        return summary(self.verdict, self.witness, self.reason)


@dataclass(frozen=True, repr=False)
class Verdict(Judged):
    verdict: Name
    problem: Problem | None = None
    proof: Proof | None = None  # of the claim or, for `vacuous`, of a contradiction
    witness: Mapping[str, str] | None = None  # in the notation
    reason: str = ""  # what fails at the witness, or what was tried
    notes: tuple[str, ...] = ()  # what the result relies on
    point: Mapping[Any, Any] = field(default_factory=dict)  # the witness's closed forms, in SymPy

    def __post_init__(self) -> None:
        if self.verdict in ("proved", "vacuous"):
            goal = self.problem and (
                self.problem.goal if self.verdict == "proved" else self.problem.absurdity
            )
            if not isinstance(self.proof, Proof) or not (goal and self.proof.goal.covers(goal)):
                raise TypeError(f"`{self.verdict}` needs the kernel's proof of this very problem")
        elif self.verdict != "unknown" and self.witness is None:
            raise TypeError(f"`{self.verdict}` needs a witness")

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "witness": None if self.witness is None else dict(self.witness),
            "proof": self.proof and argument.as_json(self.proof),
            "reason": self.reason,
            "notes": list(self.notes),
        }


def summary(verdict: Name, witness: Mapping[str, str] | None, reason: str) -> str:
    point = ", ".join(f"{name} = {value}" for name, value in (witness or {}).items())
    return verdict + f" at {point}" * bool(point) + f": {reason}" * bool(reason)
