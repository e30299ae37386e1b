"""From a checked proof to its outline: the idea, the argument, and a clause for what is routine."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, takewhile
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal
from certeq.core.text import only_if
from certeq.proofs.outline.abbreviations import abbreviations
from certeq.proofs.outline.document import Outline
from certeq.proofs.outline.draft import Aim, Assertion, Conclusion, Part, listed, within, words
from certeq.proofs.outline.formulas import written_out
from certeq.proofs.outline.layout import Layout, arranged, terms_of
from certeq.proofs.outline.names import Named, Names, abbreviated, calls
from certeq.proofs.outline.routine import is_trivial
from certeq.proofs.outline.trimming import steps, trimmed
from certeq.proofs.outline.values import values
from certeq.proofs.outline.wordings import wording
from certeq.proofs.outline.wordings.axioms import introduction
from certeq.proofs.outline.writer import ASIDE, CALCULATION, Notes, Writer
from certeq.proofs.trusted.axioms import Satisfies
from certeq.proofs.trusted.kernel import Phrase, Proof, conjuncts
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.binders import Equivalent, Exists, Integral, Interchangeable
from certeq.symbolic.terms.sums import Sum

_MOST_IDEAS = 3


def outline(proof: Proof, problem: Problem | None, context: Context | None, typed: str) -> Outline:
    """`typed` is the claim's text, and `context` has the names that it uses."""
    context, short = context or Context(), trimmed(proof)
    claim = problem.claim.expr if problem and proof.goal.claim is not sp.false else proof.goal.claim
    needs = [need.condition for need in problem.claim.requirements] if problem else []
    names = Names(context, typed, {x.name for step in steps(short) for x in step.goal.claim.atoms(sp.Symbol)})
    wanted = list(_wanted(claim))
    requirements, ends = {*needs, *chain(*map(conjuncts, needs))}, _ends_of_weights(short)
    notes = Notes(wording, names, requirements, {*wanted}, proof.goal.functions, ends)
    writer = Writer(notes, steady=frozenset(proof.goal.free_symbols)).knowing(proof.goal.facts)
    hypotheses = _hypotheses(writer, short, problem)
    aim, margin = writer.shown(claim), _as_margins(writer, claim, short)
    argument = _worked_out(writer, short) if claim is sp.true else writer.argue(short)
    supposing = len(list(takewhile(_is_supposition, argument)))
    if numbers := _each_once(values(typed, context.reading_scope)):
        worked_out = words("Calculation gives {}.", listed(numbers))
        argument = [worked_out, *only_if(claim is not sp.true, argument)]
    elif any(name in CHOICES for name, _ in calls(typed)) and not claim.is_Atom:
        argument.insert(supposing, margin)
    else:
        calculation = all(idea.terms == () and idea.says == "direct calculation" for idea in notes.ideas)
        inner = writer.knowing(conjuncts(_premise(claim, typed, context)))
        argument[supposing:supposing] = formulas = written_out(inner, calculation)
        if formulas and isinstance(last := argument[-1], Conclusion) and len(argument) == supposing + 2:
            argument[-1] = last._replace(claim=sp.true)  # in the calls' own names it would say nothing
    if "oo" in typed and any(isinstance(part, sp.Not) and part.has(Sum, Integral) for part in wanted):
        argument.insert(supposing, _infinite(wanted))
    if isinstance(claim, Satisfies):
        hypotheses += introduction(claim.statement)
    if ends:
        hypotheses.append(
            words("Any weighting function has {}.", listed(words("{} = {}", *end) for end in ends.items()))
        )
    argument = arranged([*hypotheses, *argument])
    variables = proof.goal.free_symbols - {curve.variable for curve in names.own.values()}
    letters = abbreviations(list(terms_of(argument)), variables, names)
    plain = Layout({})
    return Outline(
        (
            *plain.lines([_idea(notes)], aim),
            *plain.lines(_definitions(letters), aim),
            *Layout(dict(reversed(letters.items()))).lines(argument, aim),
            *plain.lines(list(_routine(notes, bool(needs))), aim),
        )
    )


def _each_once(numbers: Iterable[Phrase]) -> list[Phrase]:
    """A value that two comparisons round differently is given with the more digits."""
    best: dict[Any, Phrase] = {}
    for each in numbers:
        key = each.terms[0] if "≈" in each.says else each
        best[key] = max(best.get(key, each), each, key=lambda said: len(str(said.terms[-1])))
    return list(best.values())


def _premise(claim: Boolean, typed: str, context: Context) -> Boolean:
    """From the text, if reading has found the conclusion true and so dropped its premise."""
    if isinstance(claim, sp.Implies):
        return claim.args[0]
    if claim is sp.true and len(parts := re.split("(?<!<)=>", typed)) == 2:
        with suppress(CerteqError):  # the arrow may be within brackets
            return read(parts[0], "claim", context.reading_scope).expr
    return sp.true


def _is_supposition(part: Part) -> bool:
    said = part.head if isinstance(part, Assertion) else part
    return isinstance(said, Phrase) and said.says.startswith("Suppose that")


def _worked_out(writer: Writer, proof: Proof) -> list[Part]:
    """Reading the claim has already made its two sides the same."""
    writer.fold([proof])
    return [Conclusion(sp.true, words("by direct calculation of both sides"))]


def _ends_of_weights(proof: Proof) -> dict[sp.Expr, sp.Expr]:
    """w(0) and w(1), for each weighting function, if the proof has them."""
    names = sorted(name for name, each in proof.goal.functions if each == "weighting")
    ends = {sp.Function(name)(end): end for name in names for end in (sp.S.Zero, sp.S.One)}
    return ends if any(step.goal.has(*ends) for step in steps(proof)) else {}


def _infinite(wanted: list[Boolean]) -> Phrase:
    """What it takes for a sum or an integral to be infinite."""
    if any(map(is_trivial, wanted)):
        return words("What is added up has one sign, so it is infinite if it diverges.")
    return words("It is infinite if it diverges, while its part of the other sign converges.")


def _hypotheses(writer: Writer, short: Proof, problem: Problem | None) -> list[Part]:
    """The assumptions that the proof uses."""
    assumed = {part for each in problem.assumptions for part in conjuncts(each.expr)} if problem else ()
    used = [fact for fact in short.goal.facts if fact in assumed]
    return [writer.say("By assumption, {}.", used)] if used else []


def _as_margins(writer: Writer, claim: Boolean, proof: Proof) -> Aim:
    """A preference is read as the sign of a margin, which the reader has not seen."""
    if isinstance(claim, sp.Implies):
        writer, claim = writer.knowing(conjuncts(claim.args[0])), claim.args[1]
    return Aim(
        words("writing out the preference, "), writer.foreseeing(proof).shown(sp.And(*conjuncts(claim)))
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


def _idea(notes: Notes) -> Phrase:
    ranked = sorted(notes.ideas, key=notes.ideas.__getitem__)
    kinds = {idea.says if idea.says != "{}" else _subject(idea): idea for idea in reversed(ranked)}
    ranked = [idea for idea in ranked if idea in kinds.values()]
    chosen = (
        [idea for idea in ranked if notes.ideas[idea] < CALCULATION]
        or [idea for idea in ranked if notes.ideas[idea] < ASIDE][:2]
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
