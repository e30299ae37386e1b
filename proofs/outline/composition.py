"""From a checked proof to its outline: the idea, the argument, and a clause for what is routine."""

from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.proofs.outline.document import Outline, laid_out
from certeq.proofs.outline.draft import Part, listed, words
from certeq.proofs.outline.names import Names
from certeq.proofs.outline.trimming import trimmed
from certeq.proofs.outline.wordings import WORDINGS
from certeq.proofs.outline.writer import CALCULATION, Notes, Writer
from certeq.proofs.trusted.kernel import Proof, conjuncts
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.worksheet.context import Context
from certeq.symbolic.terms.binders import Interchangeable

_MOST_IDEAS = 3


def outline(
    proof: Proof, problem: Problem | None = None, context: Context | None = None, typed: str = ""
) -> Outline:
    """`typed` is the claim's text, and `context` has the names that it uses."""
    context, short = context or Context(), trimmed(proof)
    lines = {
        keyword: [line.text for line in context.history if line.keyword == keyword]
        for keyword in ("assume", "let")
    }
    symbols = {x.name for step in _steps(short) for x in step.goal.claim.atoms(sp.Symbol)}
    names = Names(context.reading_scope, [typed, *lines["assume"]], lines["let"], symbols)
    claim = problem.claim.expr if problem and proof.goal.claim is not sp.false else proof.goal.claim
    needs = {need.condition for need in problem.claim.requirements} if problem else set()
    needs |= {part for need in needs for part in conjuncts(need)}
    notes = Notes(WORDINGS, names, needs, set(_wanted(claim)))
    writer = Writer(notes).knowing(proof.goal.facts)
    argument = writer.argue(short)
    sections = [_idea(notes), argument, list(_routine(notes))]
    return Outline(tuple(line for parts in sections for line in laid_out(parts, writer.shown(claim)).lines))


def _steps(proof: Proof) -> list[Proof]:
    steps = {proof: None}
    for premise in proof.premises:
        steps |= dict.fromkeys(_steps(premise))
    return list(steps)


def _wanted(claim: Boolean) -> Iterator[Boolean]:
    yield claim
    if isinstance(claim, sp.Implies | sp.And):
        for part in claim.args[isinstance(claim, sp.Implies) :]:
            yield from _wanted(part)


def _idea(notes: Notes) -> list[Part]:
    ranked = sorted(notes.ideas, key=notes.ideas.__getitem__)
    chosen = (
        [idea for idea in ranked if notes.ideas[idea] < CALCULATION] or ranked or [words("the assumptions")]
    )
    return [words("Idea: {}.", listed(chosen[:_MOST_IDEAS], "; ", "; "))]


def _routine(notes: Notes) -> Iterator[Part]:
    """That the terms are defined, and the theorems by which some of them exist."""
    clauses: dict[Any, Any] = {}
    for writer, proof in notes.routine:
        for step in _steps(proof):
            claim = step.goal.claim
            if step.key == "equivalents.one_root":
                low, high = step.arguments[:2]
                says = "{} exists, by the intermediate value theorem between {} and {}"
                clauses.setdefault(claim, writer.knowing(step.goal.facts).say(says, claim.args[0], low, high))
            elif isinstance(claim, Interchangeable) and step.key.startswith("interchange."):
                clauses.setdefault(
                    step.rule, words("the derivative passes through the expectation, by {}", step.rule)
                )
    if any(proof.goal.claim is not sp.true for _, proof in notes.routine):
        yield words("{}.", listed(["Every term is defined", *clauses.values()], "; ", "; "))
