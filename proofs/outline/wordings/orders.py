"""Stochastic dominance, ranks and axioms: the theorem that each step applies."""

from collections.abc import Iterator

from certeq.proofs.outline.draft import Part, because, words
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.wordings.general import any_rule
from certeq.proofs.outline.writer import THEOREM, Wording, Writer
from certeq.proofs.trusted.axioms import Satisfies
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.rules.laws import compared_laws


def _dominance(writer: Writer, proof: Proof) -> Iterator[Part]:
    fact, u, weights = proof.arguments
    second = compared_laws(fact)[-1] == 2
    writer.idea(THEOREM, "{}", proof.rule)
    says = "Dominance of the {} order never lowers the {}mean of any {} utility{}."
    weighted = ", under nondecreasing convex weights" if second else ", under nondecreasing weights"
    theorem = words(
        says,
        "second" if second else "first",
        "rank-dependent " if weights else "",
        "nondecreasing concave" if second else "nondecreasing",
        weighted if weights else "",
    )
    _, points, grounds = writer.grounds(proof, proof.premises)
    yield from (theorem, writer.say("Take the utility {}.", u.formula), *points)
    yield writer.conclude(proof, "{}", because(dict.fromkeys([*grounds, *writer.cited([fact])])))


def _spread(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(THEOREM, "{}", proof.rule)
    says = "With equal means, second-order dominance never lowers the mean of a concave utility, here {}."
    _, *rest = any_rule(writer, proof)
    yield from (writer.say(says, proof.arguments[1].formula), *rest)


def _copies(writer: Writer, proof: Proof) -> Iterator[Part]:
    core, f, shares = proof.step.terms
    if len(shares) == 1:
        writer.fold(proof.premises)
        yield writer.conclude(proof, "as a mean is a rank-dependent mean with linear weights")
        return
    says = (
        "Sort {} independent draws of {} from the best down. On average over their order, the integrand is "
        "the sum of {} at each, times {} in turn. The k-th best exceeds an amount just when k or more do, "
        "which gives the weights."
    )
    _, *rest = any_rule(writer, proof)
    yield from (
        writer.say(says, len(shares), core, f, words(", ".join(["{}"] * len(shares)), *shares)),
        *rest,
    )


def _audit(writer: Writer, proof: Proof) -> Iterator[Part]:
    """The rule renames the claim's symbols, which the reader need not know."""
    (equations,), (defined, premise) = proof.step.terms, proof.premises
    writer.fold([defined])
    claims = (step.goal.claim for step in steps(premise))
    whole = {claim: claim for claim in claims if isinstance(claim, Satisfies)}  # it cannot be taken apart
    meanings = {each.lhs: each.rhs for each in equations} | whole | {premise.goal.claim: proof.goal.claim}
    yield from writer.renaming(meanings).argue(premise)


WORDINGS: dict[str, Wording] = {
    "dominance.by_dominance": _dominance,
    "dominance.by_spread": _spread,
    "ranks.by_copies": _copies,
    "claims.by_audit": _audit,
}
