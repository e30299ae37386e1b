"""Stochastic dominance and ranks: the theorem that each step applies."""

from collections.abc import Iterator

import sympy as sp

from certeq.proofs.outline.draft import NOTHING, Part, because, listed, words
from certeq.proofs.outline.names import Named
from certeq.proofs.outline.routine import is_identity
from certeq.proofs.outline.wordings.general import any_rule, hypotheses
from certeq.proofs.outline.writer import METHOD, THEOREM, Wording, Writer
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.rules.curves import Rising
from certeq.proofs.trusted.rules.laws import compared_laws
from certeq.symbolic.terms.binders import random_variables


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
    points, grounds = hypotheses(writer, proof, proof.premises)
    shapes = [each.goal.claim for each in proof.premises if isinstance(each.goal.claim, Rising)]
    weighting = (
        writer.say(", and give a chance {} the weight {}", *shapes[-1].args[:2])
        if weights and shapes[1:]
        else NOTHING
    )
    utility = writer.say("{}", u.formula)
    if shapes and random_variables(u.formula):
        utility = writer.say("{}, at any values of the other draws", shapes[0].body)
    yield from (theorem, words("Take the utility {}{}.", utility, weighting), *points)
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
    writer.idea(METHOD, "order statistics")
    x, numbered = proof.arguments[0].x, [Named.of(f"y_{k + 1}") for k in range(len(shares))]
    ranked = sp.Add(
        *(share * writer.shown(f).xreplace({x: y}) for share, y in zip(shares, numbered, strict=True))
    )
    says = (
        "Sort {} independent draws of {} as {}. Averaged over their orders, the integrand is {}. "
        "And the k-th best exceeds an amount just when k or more draws do, which gives the weights."
    )
    writer.fold(proof.premises[:-1])
    points, grounds = hypotheses(writer, proof, proof.premises[-1:])
    yield words(says, str(len(shares)), writer.shown(core), listed(numbered, " ≥ ", " ≥ "), ranked)
    yield from (*points, writer.conclude(proof, "{}", because(grounds)))


def _by_utilities(writer: Writer, proof: Proof) -> Iterator[Part]:
    if is_identity(proof.premises[-1]):
        writer.fold(proof.premises)
        yield writer.conclude(proof, "as a rank-dependent mean is linear in the utility")
    else:
        yield from any_rule(writer, proof)


WORDINGS: dict[str, Wording] = {
    "dominance.by_dominance": _dominance,
    "dominance.by_spread": _spread,
    "ranks.by_utilities": _by_utilities,
    "ranks.by_copies": _copies,
}
