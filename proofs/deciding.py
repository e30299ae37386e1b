"""From a typed claim to its verdict, for `prove` and `check`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import sympy as sp

from certeq.core.errors import CerteqError
from certeq.proofs.counterexamples.real import premised, unknowns_of
from certeq.proofs.prover import decide, new_search
from certeq.proofs.rereading import MisreadingError, Values, afresh
from certeq.proofs.sampling.points import Glance, points
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.replay import replay
from certeq.proofs.trusted.verdict import Verdict, evidence
from certeq.proofs.trusted.witness import Witness, laws_of
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.proofs.worksheet.sides import with_sides
from certeq.symbolic.terms.binders import INDEPENDENCE, JOINT_INTEGRABILITY
from certeq.symbolic.terms.formula import Formula

_SPARE = (sp.S(2), sp.S.Half, sp.S(-1))  # at each point, for a name that the formula has lost


def decide_typed(
    claim: Formula, context: Context, statement: WorksheetLine, seconds: float, effort: int = 8
) -> Verdict:
    """`claim` is the statement as read. Raises `MisreadingError` rather than give a doubtful verdict."""
    verdict = decide(claim, context.assumptions, context.functions, seconds, effort)
    names, read = context.free_names(statement), partial(context.claim_at, statement)
    if verdict and verdict.problem:
        _confirm_proof(verdict.problem, names, read, seconds)
    elif (found := verdict.counterexample) and not found.witness.root:
        outcome = afresh(read, found.witness)
        if outcome not in ("false" if found.failure == "refuted" else "undefined", "undecided"):
            raise MisreadingError(f"the claim was {verdict!r}, but with the numbers typed in it is {outcome}")
    return with_sides(_without_declared(verdict, context), context, statement)


def _without_declared(verdict: Verdict, context: Context) -> Verdict:
    """Independence needs no note where it is declared, nor does integrability at a finite witness."""
    if INDEPENDENCE not in verdict.notes or not verdict.problem:
        return verdict
    names = {law.name for law in laws_of(*verdict.problem.parts)}
    if not any(names <= group for group in context.scope.independent):
        return verdict
    notes = [JOINT_INTEGRABILITY if note == INDEPENDENCE else note for note in verdict.notes]
    return replace(verdict, notes=tuple(n for n in notes if verdict.proof or n != JOINT_INTEGRABILITY))


def _confirm_proof(
    problem: Problem, names: set[sp.Symbol], read: Callable[[Values], Formula], seconds: float
) -> None:
    """Raise if the claim fails when `read` reads it with numbers for these names."""
    if not (problem.claim.free_symbols or laws_of(*conditions(problem.claim))):
        with suppress(CerteqError):  # the names may all be bound, as the x of `u=x^2` is
            if not names or read(dict.fromkeys(names, _SPARE[0])) == problem.claim:
                return
    for witness, spare in zip(_examples(problem), _SPARE, strict=False):
        point = replace(witness, numbers=dict.fromkeys(names, spare) | dict(witness.numbers))
        outcome = afresh(read, point)
        wrong = outcome in ("false", "undefined")
        if wrong and replay(problem.denial, "refuted", witness, new_search(seconds).prove):
            shown = evidence(point.written(problem), "")
            raise MisreadingError(
                f"the claim was proved, but with the numbers typed in it is {outcome} {shown}"
            )


def _examples(problem: Problem) -> Iterator[Witness]:
    """Points that seem to meet the assumptions and the claim's premises."""
    goal = premised(problem).asking(sp.false)
    if unknowns_of(problem) == sorted(problem.free_symbols, key=str) and all(map(is_concrete, goal.facts)):
        tried = points(goal.facts, problem.free_symbols, 8, seed=-1)
        found = [values for values in tried if False not in map(Glance(values).holds, goal.facts)]
        yield from map(Witness, found[:1] + found[:0:-1])
    else:
        from certeq.proofs.sampling.sampler import failures  # NumPy is slow to load

        yield from islice(failures(goal, unknowns_of(problem), 80, 0, patience=0), 0, 8, 7)
