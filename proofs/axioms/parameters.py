"""One cell of the audit for a theory with symbols: the claim `satisfies(T, axiom)`, for all their values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from certeq.core.aliases import JsonObject
from certeq.core.errors import InputError
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.findings import violations
from certeq.proofs.outline.explained import Subject
from certeq.proofs.prover import decide
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.axioms import Statement
from certeq.proofs.trusted.verdict import Verdict
from certeq.symbolic.notation.inputs import as_formula
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories.satisfaction import satisfies

_EFFORT = 2


@dataclass(frozen=True, repr=False)
class ParametricVerdict(AxiomVerdict):
    """`refuted` means that it fails at the values shown, and `witness` is the violation there."""

    found: Verdict = Verdict("unknown")
    assumed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """`found` has checked its own evidence."""

    @property
    def verdict(self) -> Literal["proved", "refuted", "unknown"]:
        return "refuted" if self.witness else "proved" if self.found else "unknown"

    @property
    def scope(self) -> str:
        if self.verdict == "unknown":
            return self.searched
        return ", ".join(
            [self.statement.scope, "where the theory is defined", *(f"if {c}" for c in self.assumed)]
        )

    @property
    def finding(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in (self.found.witness or {}).items())
        return f"at {values}: {self.witness}" if self.witness else self.scope

    def subject(self) -> Subject | None:
        return Subject(self.found.proof, self.found.problem) if self.found.proof else None

    def to_json(self) -> JsonObject:
        proof = self.found.proof and transcript.as_json(self.found.proof)
        return super().to_json() | {"proof": proof, "at": self.found.witness}


def examine_with_symbols(statement: Statement, assume: Sequence[Any], seconds: float) -> ParametricVerdict:
    """For the values that meet the assumptions, and that the theory allows."""
    theory, axiom, payoffs, _ = statement
    assert axiom
    assumptions = [as_formula(each, "claim") for each in assume]
    claim = record(lambda: satisfies(theory, axiom.name, tuple(payoffs)))
    found = decide(Formula(claim.expr), [*assumptions, Formula(claim.domain)], {}, seconds, _EFFORT)
    if found.verdict == "vacuous":
        raise InputError(f"no values that {theory.title} allows meet the assumptions")
    proofs = found.counterexample.proofs if found.counterexample else ()
    witness = next((each for proof in proofs for each in violations(proof)), None)
    assumed = tuple(text(each.expr) for each in assumptions)
    cell = ParametricVerdict(statement, searched=found.reason, found=found, assumed=assumed)
    return replace(cell, witness=witness)
