"""What the reader is told before the argument: the assumptions, and the claim written out."""

import re
from contextlib import suppress
from itertools import takewhile

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Relation
from certeq.proofs.outline.draft import Aim, Assertion, Conclusion, Part, listed, words
from certeq.proofs.outline.formulas import written_out
from certeq.proofs.outline.implicit_values import defining_equations
from certeq.proofs.outline.names import calls
from certeq.proofs.outline.routine import is_plain, is_trivial
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.values import values
from certeq.proofs.outline.writer import Writer
from certeq.proofs.trusted.kernel import Phrase, Proof, conjuncts
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.binders import Integral
from certeq.symbolic.terms.sums import Sum


def argued(writer: Writer, proof: Proof, claim: Boolean, typed: str, context: Context) -> list[Part]:
    """The argument, with what the reading of the claim has worked out before it starts."""
    margins, wanted = _as_margins(writer, claim, proof), writer.notes.wanted
    premises = list(conjuncts(_premise(claim, typed, context)))
    equations = list(defining_equations(writer.knowing(premises)))
    argument = _worked_out(writer, proof) if claim is sp.true else writer.argue(proof)
    if numbers := values(typed, context.reading_scope):
        if _compares_only(claim, proof) and _rounds_each_side(numbers, claim):
            argument = [Conclusion(sp.true, words("by comparing these numbers"))]
        elif claim is sp.true:
            argument = []
        return [words("Calculation gives {}.", listed(numbers)), *argument]
    supposed = list(takewhile(_is_supposition, argument))
    rest = argument[len(supposed) :]
    if premises and claim is sp.true:
        supposed = [writer.say("Suppose that {}.", premises)]
    supposed += equations
    if any(name in CHOICES for name, _ in calls(typed)) and not claim.is_Atom:
        return [*supposed, margins, *rest]
    if "oo" in typed and any(isinstance(part, sp.Not) and part.has(Sum, Integral) for part in wanted):
        return [*supposed, _infinite(wanted), *rest]
    calculation = all(idea == words("direct calculation") for idea, _ in writer.notes.ideas)
    formulas = written_out(writer.knowing(premises), calculation)
    if formulas and len(rest) == 1 and isinstance(rest[0], Conclusion):
        rest = [rest[0]._replace(claim=sp.true)]  # in the calls' own names it would say nothing
    return [*supposed, *formulas, *rest]


def _as_margins(writer: Writer, claim: Boolean, proof: Proof) -> Aim:
    """A preference is read as the sign of a margin, which the reader has not seen."""
    if isinstance(claim, sp.Implies):
        writer, claim = writer.knowing(conjuncts(claim.args[0])), claim.args[1]
    return Aim(
        words("writing out the preference, "), writer.foreseeing(proof).shown(sp.And(*conjuncts(claim)))
    )


def _compares_only(claim: Boolean, proof: Proof) -> bool:
    """It is about constants, and needs only their signs."""
    return claim is not sp.true and not claim.free_symbols and is_plain(proof)


def _rounds_each_side(numbers: list[Phrase], claim: Boolean) -> bool:
    """Whether they are decimals, and enough to stand on both sides of each comparison."""
    return all("≈" in each.says for each in numbers) and len(numbers) > len(claim.atoms(Relation))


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


def _infinite(wanted: set[Boolean]) -> Phrase:
    """What it takes for a sum or an integral to be infinite."""
    if any(map(is_trivial, wanted)):
        return words("What is added up has one sign, so it is infinite if it diverges.")
    return words("It is infinite if it diverges, while its part of the other sign converges.")


def ends_of_weights(proof: Proof) -> dict[sp.Expr, sp.Expr]:
    """w(0) and w(1), for each weighting function, if the proof has them."""
    names = sorted(name for name, each in proof.goal.functions if each == "weighting")
    ends = {sp.Function(name)(end): end for name in names for end in (sp.S.Zero, sp.S.One)}
    return ends if any(step.goal.has(*ends) for step in steps(proof)) else {}
