"""What came of one theory against one axiom."""

from dataclasses import dataclass
from typing import Literal

from certeq.core.aliases import JsonObject
from certeq.core.text import only_if
from certeq.proofs.outline.explained import Explained, Subject, commented
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.axioms import Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.violation import Violation


@dataclass(frozen=True, repr=False)
class AxiomVerdict(Explained):
    statement: Statement
    proof: Proof | None = None
    witness: Violation | None = None
    searched: str = ""  # what was tried in vain
    defined: Proof | None = None  # that the theory is defined throughout the scope

    def __post_init__(self) -> None:
        for proof, axiom in ((self.proof, self.statement.axiom), (self.defined, None)):
            if proof and not (
                isinstance(proof, Proof) and proof.goal in _goals(self.statement._replace(axiom=axiom))
            ):
                raise TypeError("`proved` needs the kernel's proof of this very statement")
        found = self.witness
        if found and not (isinstance(found, Violation) and found.statement == self.statement):
            raise TypeError("`refuted` needs the replay of a witness against this very statement")

    @property
    def verdict(self) -> Literal["proved", "refuted", "unknown"]:
        return "refuted" if self.witness else "proved" if self.proof else "unknown"

    @property
    def scope(self) -> str:
        """What was proved, refuted or searched."""
        if self.verdict == "unknown":
            return self.searched
        return self.statement.scope + only_if(
            bool(self.proof) and not self.defined, ", where the theory is defined"
        )

    @property
    def finding(self) -> str:
        """The witness or the scope, in one line."""
        beyond = f"; beyond that, {self.searched}" if self.proof and self.statement.branches else ""
        return f"{self.witness or self.scope}{beyond}"

    def subject(self) -> Subject | None:
        return Subject(self.proof) if self.proof else None

    def explain(self, full: bool = False, latex: bool = False) -> str:
        """The proof, or the witness's comparisons."""
        if not self.witness:
            return super().explain(full, latex)
        comparisons = "\n".join(map(str, self.witness.comparisons))
        return commented(comparisons) if latex else comparisons

    def to_json(self) -> JsonObject:
        witness = self.witness
        return {
            "verdict": self.verdict,
            "scope": self.scope,
            "witness": witness and list(map(str, witness.lotteries)),
            "parameters": witness and {name: str(value) for name, value in witness.parameters.items()},
            "comparisons": witness and [each.to_json() for each in witness.comparisons],
            "branches": self.statement.branches,
            "searched": None if witness else self.searched,
            "proof": self.proof and transcript.as_json(self.proof),
        }

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.finding}"


def _goals(statement: Statement) -> list[Goal]:
    """Those that give the statement."""
    return [Goal((), Satisfies(each)) for each in (statement, statement._replace(branches=None))]
