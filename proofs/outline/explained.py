"""A result that shows its proof when it is asked to: short or in full, as text or as LaTeX."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from textwrap import indent
from typing import Any, NamedTuple

from certeq.core import limits, worker
from certeq.core.errors import UndecidedError, crash
from certeq.proofs.outline.document import Line, Outline, formula
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.worksheet.context import Context


class Subject(NamedTuple):
    """A proof, with the claim as it was read and typed, and the names in force."""

    proof: Proof
    problem: Problem | None = None
    context: Context | None = None
    typed: str = ""


class Explained:
    def subject(self) -> Subject | None:
        raise NotImplementedError

    @cached_property
    def short_proof(self) -> Outline | None:
        if (subject := self.subject()) is None:
            return None
        try:
            return worker.call(_composed, subject, seconds=limits.SECONDS)
        except Exception as error:  # the verdict stands, and its proof can still be read
            why = str(error) if isinstance(error, UndecidedError) else crash(error)
            return Outline((Line(0, (f"No short proof was made: {why}",)), *_in_full(subject.proof).lines))

    @property
    def outline(self) -> str | None:
        """The short proof as text, if there is a proof."""
        return str(self.short_proof) if self.short_proof else None

    def explain(self, full: bool = False, latex: bool = False) -> str:
        """The short proof, or with `full` every step. With `latex` it is a `proof` environment."""
        if (subject := self.subject()) is None:
            return ""
        if full:
            return _in_full(subject.proof).latex() if latex else transcript.as_text(subject.proof)
        assert self.short_proof
        return self.short_proof.latex() if latex else str(self.short_proof)

    def explanation(self, explain: bool, latex: bool) -> dict[str, str | None]:
        """What these options add to the JSON."""
        typeset = {"outline_latex": self.short_proof.latex() if self.short_proof else None} if latex else {}
        return {"outline": self.outline} | typeset if explain or latex else {}


def commented(text: str) -> str:
    """So that it can stand beside proofs in a LaTeX file."""
    return indent(text, "% ")


def _composed(subject: Subject) -> Outline:
    from certeq.proofs.outline.composition import outline

    return outline(*subject)


def _in_full(proof: Proof) -> Outline:
    def lines(step: Mapping[str, Any], depth: int) -> Iterator[Line]:
        given = ("Given ", formula(", ".join(step["given"]), ""), ": ") if step["given"] else ()
        claim = formula(step["claim"], step["latex"])
        yield Line(depth, (f"{step['step']}. ", *given, claim, f" [{step['rule']}] {step['says']}"))
        for premise in step["premises"]:
            yield from lines(premise, depth + 1)

    return Outline(tuple(lines(transcript.as_json(proof), 0)))
