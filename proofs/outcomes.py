"""What came of each claim of a worksheet."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from certeq.core.aliases import JsonObject
from certeq.core.text import only_if
from certeq.proofs.outline.explained import Explained, Subject
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.verdict import Verdict, evidence
from certeq.proofs.worksheet.context import Context
from certeq.symbolic.terms.formula import Formula

INDENT = " " * 17  # the width of a row's line number and verdict


@dataclass(frozen=True)
class Repair:
    """A nearby claim that is proved, with what must be added to the assumptions and the declarations."""

    claim: str
    assume: tuple[str, ...] = ()
    declare: tuple[str, ...] = ()
    reworded: bool = False  # the claim's own text is changed

    def to_json(self) -> JsonObject:
        return {"claim": self.claim, "assume": list(self.assume), "declare": list(self.declare)}

    def __str__(self) -> str:
        added = only_if(self.reworded, [f"claim {self.claim}"]) + [f"declare {each}" for each in self.declare]
        added += [f"assume {', '.join(self.assume)}"] if self.assume else []
        return ", and ".join(added)


@dataclass(frozen=True, repr=False)
class Claim(Explained):
    """A claim and its verdict, or else a line that could not be read, with its `error`."""

    name: str
    line: int
    section: str
    text: str
    expected: str = "proved"
    formula: Formula | None = None
    assumptions: tuple[Formula, ...] = ()
    functions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    result: Verdict | None = None
    error: str | None = None
    repairs: tuple[Repair, ...] = ()  # the best first
    context: Context | None = field(default=None, compare=False)

    @property
    def verdict(self) -> str | None:
        return None if self.result is None else self.result.verdict

    @property
    def witness(self) -> Mapping[str, str] | None:
        return None if self.result is None else self.result.witness

    @property
    def counterexample(self) -> Counterexample | None:
        return None if self.result is None else self.result.counterexample

    @property
    def is_repairable(self) -> bool:
        """It fails, and was not expected to."""
        return bool(self.counterexample) and self.expected == "proved"

    @property
    def status(self) -> int:
        if self.verdict == self.expected:
            return 0
        return {None: 2, "unknown": 3}.get(self.verdict, 1)

    def subject(self) -> Subject | None:
        if self.result is None or not self.result.proof:
            return None
        return Subject(self.result.proof, self.result.problem, self.context, self.text)

    def to_json(self) -> JsonObject:
        unread = {"verdict": None, "witness": None, "proof": None}
        own = {key: getattr(self, key) for key in ("name", "line", "section", "text", "expected", "error")}
        repairs = {"repairs": [each.to_json() for each in self.repairs]} if self.counterexample else {}
        return own | (unread if self.result is None else self.result.to_json()) | repairs

    def details(self) -> list[str]:
        """What a reader needs beside the verdict."""
        if self.result is None:
            return [str(self.error)]
        shown = evidence(self.witness, self.result.reason)
        surprise = self.expected != "proved" and self.status and f"it was expected to be {self.expected}"
        repairs = (f"repair: {each}" for each in self.repairs)
        return [line for line in (shown, surprise, *repairs) if isinstance(line, str) and line]

    @property
    def outcome(self) -> str:
        expected = not self.status and self.verdict != "proved"
        return (self.verdict or "not checked") + only_if(expected, " as expected")

    @property
    def title(self) -> str:
        return self.name + only_if(self.expected != "proved" and not self.status, " (as expected)")

    def __repr__(self) -> str:
        rest = (INDENT + line for line in (self.text, *self.details()) if line)
        return "\n".join([f"{self.line:>4}  {self.verdict or 'error':<11}{self.title}", *rest])


def tally(claims: Iterable[Claim]) -> dict[str, int]:
    """How many claims have each outcome, the commonest first."""
    return dict(Counter(claim.outcome for claim in claims).most_common())
