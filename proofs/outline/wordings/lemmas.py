"""Lemmas, of which an identity between means is stated in its simplest form."""

from collections.abc import Iterator

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.proofs.outline.draft import Part
from certeq.proofs.outline.names import outside_binders, size
from certeq.proofs.outline.routine import is_linearity
from certeq.proofs.outline.wordings.general import reduction
from certeq.proofs.outline.writer import Wording, Writer
from certeq.proofs.trusted.kernel import Proof
from certeq.symbolic.terms.binders import Binder, Expectation, Integrable


def _cut(writer: Writer, proof: Proof) -> Iterator[Part]:
    """An identity between means is stated without the terms that cancel."""
    lemmas = [each.goal.claim for each in proof.premises[:-1] if is_linearity(each)]
    identities = [claim for claim in lemmas if isinstance(claim, Equal)]
    others = [
        each
        for each in (*proof.goal.facts, *(p.goal.claim for p in proof.premises))
        if each not in identities
    ]
    used = {mean for each in others if not each.has(Integrable) for mean in _means(each)}
    known = {mean for each in identities for mean in _means(each)}
    sums = {mean: total for mean in known - used if (total := _by_linearity(mean, known)) is not None}
    plain = {claim: _without_cancelling(claim, sums) for claim in identities}
    if (
        identities
        and not writer.renamings
        and (sums or size(sp.Tuple(*plain.values())) < size(sp.Tuple(*plain)))
    ):
        writer = writer.renaming(plain)
    yield from reduction(writer, proof, None)


def _by_linearity(mean: sp.Expr, known: set[sp.Expr]) -> sp.Expr | None:
    """The mean of a sum, in the means of its terms, if those are among the known."""
    if not mean.body.is_Add:
        return None
    terms = [term.as_independent(mean.variable, as_Add=False) for term in mean.body.args]
    parts = [(k, Expectation(mean.variable, rest)) for k, rest in terms]
    return sp.Add(*(k * part for k, part in parts)) if all(part in {1, *known} for _, part in parts) else None


def _without_cancelling(identity: Equal, sums: dict[sp.Expr, sp.Expr]) -> Boolean:
    gap = outside_binders(identity.lhs - identity.rhs, sums)
    means = {part: sp.Dummy() for part in gap.atoms(Binder, sp.Function)}  # which are not multiplied out
    terms = sp.Add.make_args(sp.expand(gap.xreplace(means)).xreplace({x: mean for mean, x in means.items()}))
    below = sp.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    return Equal(sp.Add(*terms) + below, below)


def _means(term: sp.Basic) -> list[sp.Expr]:
    """The outermost."""
    return [term] if isinstance(term, Expectation) else [mean for arg in term.args for mean in _means(arg)]


WORDINGS: dict[str, Wording] = {"logic.cut": _cut}
