"""From a checked proof to its outline: the idea, the argument, and a clause for what is routine."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.proofs.outline.abbreviations import abbreviations
from certeq.proofs.outline.citations import cited_points, in_order, unused_ideas
from certeq.proofs.outline.detours import direct
from certeq.proofs.outline.document import Outline
from certeq.proofs.outline.draft import Part, listed, within, words
from certeq.proofs.outline.hypotheses import assumed
from certeq.proofs.outline.layout import Layout, arranged, terms_of
from certeq.proofs.outline.names import Named, Names, abbreviated
from certeq.proofs.outline.openings import argued, ends_of_weights
from certeq.proofs.outline.trimming import steps, trimmed
from certeq.proofs.outline.wordings import wording
from certeq.proofs.outline.writer import ASIDE, CALCULATION, Notes, Writer
from certeq.proofs.trusted.kernel import Phrase, Proof, conjuncts
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.worksheet.context import Context
from certeq.symbolic.terms.binders import Equivalent, Exists, Interchangeable

_MOST_IDEAS = 3


def outline(proof: Proof, problem: Problem | None, context: Context | None, typed: str) -> Outline:
    """`typed` is the claim's text, and `context` has the names that it uses."""
    context, short = context or Context(), trimmed(direct(proof))
    claim = problem.claim.expr if problem and proof.goal.claim is not sp.false else proof.goal.claim
    needs = [need.condition for need in problem.claim.requirements] if problem else []
    names = Names(context, typed, {x.name for step in steps(short) for x in step.goal.claim.atoms(sp.Symbol)})
    requirements, ends = {*needs, *chain(*map(conjuncts, needs))}, ends_of_weights(short)
    notes = Notes(wording, names, requirements, {*_wanted(claim)}, proof.goal.functions, ends)
    writer = Writer(notes, steady=frozenset(proof.goal.free_symbols)).knowing(proof.goal.facts)
    aim, parts = writer.shown(claim), argued(writer, short, claim, typed, context)
    cited = cited_points(parts)
    unused = {*unused_ideas(parts, cited)}
    ideas = [idea for i, idea in enumerate(notes.ideas) if i not in unused]
    parts = list(in_order(parts, cited, set()))
    argument = arranged([*assumed(writer, short, problem, {*terms_of(parts)}), *parts])
    variables = proof.goal.free_symbols - {curve.variable for curve in names.own.values()}
    letters = abbreviations(list(terms_of(argument)), variables, names)
    plain = Layout({})
    return Outline(
        (
            *plain.lines([_idea(ideas)], aim),
            *plain.lines(_definitions(letters), aim),
            *Layout(dict(reversed(letters.items()))).lines(argument, aim),
            *plain.lines(list(_routine(notes, bool(needs))), aim),
        )
    )


def _definitions(letters: dict[sp.Expr, Named]) -> list[Part]:
    pairs = list(letters.items())
    equations = [Equal(name, abbreviated(term, dict(pairs[:i]))) for i, (term, name) in enumerate(pairs)]
    return [words("Write {}.", listed(equations))] if equations else []


def _wanted(claim: Boolean) -> Iterator[Boolean]:
    yield claim
    if isinstance(claim, sp.Implies | sp.And):
        for part in claim.args[isinstance(claim, sp.Implies) :]:
            yield from _wanted(part)


def _idea(ideas: list[tuple[Phrase, int]]) -> Phrase:
    ranks = {idea: min(rank for same, rank in ideas if same == idea) for idea, _ in ideas}
    ranked = sorted(ranks, key=ranks.__getitem__)
    kinds = {idea.says if idea.says != "{}" else _subject(idea): idea for idea in reversed(ranked)}
    ranked = [idea for idea in ranked if idea in kinds.values()]
    chosen = (
        [idea for idea in ranked if ranks[idea] < CALCULATION]
        or [idea for idea in ranked if ranks[idea] < ASIDE][:2]
        or ranked[:1]
        or [words("direct calculation")]
    )
    return words("Idea: {}.", listed(chosen[:_MOST_IDEAS], "; ", "; "))


def _subject(idea: Phrase) -> Any:
    """The function, if the idea is one of its properties."""
    return next(within(idea))


def _routine(notes: Notes, has_needs: bool) -> Iterator[Part]:
    """That the terms are defined, and the theorems by which some of them exist."""
    theorems: dict[str, dict[Boolean, None]] = {}
    for step in (step for _, proof in notes.routine for step in steps(proof)):
        claim = step.goal.claim
        root = isinstance(claim, Exists) and isinstance(claim.args[0], Equivalent)
        if (root and "theorem" in step.rule) or (
            isinstance(claim, Interchangeable) and "interchange" in step.key
        ):
            theorems.setdefault(step.rule, {})[claim] = None
    clauses = ["every term is defined"] if has_needs else []
    for theorem, claims in theorems.items():
        if any(isinstance(claim, Interchangeable) for claim in claims):
            clauses.append(f"the derivative passes through the expectation, by {theorem}")
        else:
            clauses.append(
                f"{'each' if len(claims) > 1 else 'the'} equivalent exists and is unique, by the {theorem}"
            )
    if clauses:
        yield words("{}.", "; ".join(clauses))
