"""The evidence for a verdict as plain data, and the verdict again from that data.

Nothing here is trusted: only the kernel and the replays can make what a verdict needs.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from sympy import Rational

from certeq.core.errors import TimeLimitError
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.findings import failed, shown
from certeq.proofs.trusted import violation
from certeq.proofs.trusted.arguments import read, written
from certeq.proofs.trusted.axioms import Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.recheck import RejectedError, proof_data, rechecked
from certeq.proofs.trusted.replay import Counterexample, Failure, replay
from certeq.proofs.trusted.terms import FormatError, TermReader, TermWriter, expect
from certeq.proofs.trusted.verdict import Verdict
from certeq.proofs.trusted.witness import Witness

Data = dict[str, Any]
_Case = tuple[list[list[tuple[Rational, Rational]]], list[Rational]]  # the lotteries, and the parameter
_UNSETTLED = "no proof or witness was saved"


def verdict_data(verdict: Verdict) -> Data:
    data: Data = {"verdict": verdict.verdict}
    if verdict.proof and verdict.problem:
        goal = verdict.problem.goal if verdict.verdict == "proved" else verdict.problem.absurdity
        data["proof"] = proof_data(verdict.proof, goal)
    for key, found in (("witness", verdict.counterexample), ("example", verdict.example)):
        if found:
            proofs = [proof_data(proof, proof.goal) for proof in found.proofs]
            data[key] = _value_data(found.witness) | {"proofs": proofs}
    return data


def verdict_from(data: Mapping[str, Any], problem: Problem) -> Verdict:
    """Raises `RejectedError` unless the data shows its verdict of this problem."""
    match data.get("verdict"):
        case "proved":
            with _rejecting("the proof"):
                proof = rechecked(data.get("proof"), problem.goal)
            if not (problem.assumptions or problem.functions):
                return shown("proved", problem, proof)
            with _rejecting("the example of the assumptions"):
                return shown("proved", problem, proof, _example(json.dumps(data["example"]), problem.denial))
        case "vacuous":
            with _rejecting("the proof"):
                return shown("vacuous", problem, rechecked(data.get("proof"), problem.absurdity))
        case "refuted" | "undefined" as failure:
            with _rejecting("the witness"):
                return failed(_replayed(data["witness"], problem, failure))
        case "unknown":
            return Verdict("unknown", problem, reason=_UNSETTLED)
    raise RejectedError("the file has no verdict on it")


@lru_cache(maxsize=64)  # the claims of a section mostly share it
def _example(saved: str, denial: Problem) -> Counterexample:
    return _replayed(json.loads(saved), denial, "refuted")


def _replayed(data: Mapping[str, Any], problem: Problem, failure: Failure) -> Counterexample:
    def saved_proof(goal: Goal) -> Proof | None:
        for each in data["proofs"]:
            with suppress(RejectedError):
                return rechecked(each, goal)
        return None

    found = replay(problem, failure, _value(data, Witness), saved_proof)
    if found is None:
        raise FormatError("the values do not do what they are said to do")
    return found


def axiom_data(cell: AxiomVerdict) -> Data:
    data: Data = {"verdict": cell.verdict}
    for key, proof in (("proof", cell.proof), ("defined", cell.defined)):
        if proof:
            data[key] = {"branches": proof.goal.claim.statement.branches} | proof_data(proof, proof.goal)
    if cell.witness:
        lotteries, parameter = cell.witness.case
        data["witness"] = _value_data(([list(map(tuple, each.branches)) for each in lotteries], parameter))
    return data


def axiom_from(data: Mapping[str, Any], statement: Statement) -> AxiomVerdict:
    """Raises `RejectedError` unless the data shows its verdict of this theory and axiom."""
    match data.get("verdict"):
        case "proved":
            with _rejecting("the proof"):
                proof = _satisfied(data["proof"], statement)
            with _rejecting("the proof that the theory is defined"):
                defined = data.get("defined") and _satisfied(data["defined"], statement._replace(axiom=None))
                return AxiomVerdict(proof.goal.claim.statement, proof, None, _UNSETTLED, defined or None)
        case "refuted":
            with _rejecting("the witness"):
                assert statement.axiom
                case = violation.Case.of(*_value(data["witness"], _Case))
                found = violation.replay(statement.theory, statement.axiom, statement.payoffs, case)
                expect(found, "the lotteries do not break the axiom")
                return AxiomVerdict(statement, witness=found)
        case "unknown":
            return AxiomVerdict(statement, searched=_UNSETTLED)
    raise RejectedError("the file has no verdict on it")


def _satisfied(data: Mapping[str, Any], statement: Statement) -> Proof:
    most = data["branches"]
    expect(most is None or (type(most) is int and most > 0), "the number of branches is not a count")
    return rechecked(data, Goal((), Satisfies(statement._replace(branches=most))))


def _value_data(value: Any) -> Data:
    terms = TermWriter()
    return {"value": written(value, terms), "terms": terms.rows}


def _value(data: Mapping[str, Any], hint: Any) -> Any:
    return read(data["value"], hint, TermReader(data["terms"]))


@contextmanager
def _rejecting(part: str) -> Iterator[None]:
    """A file may hold anything, so any failure is its own."""
    try:
        yield
    except TimeLimitError:
        raise
    except (RejectedError, FormatError) as error:
        raise RejectedError(f"in {part}, {error}") from error
    except Exception as error:
        raise RejectedError(f"{part} cannot be read: {error!r}") from error
