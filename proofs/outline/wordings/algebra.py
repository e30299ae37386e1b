"""The rules of exact algebra: identities, factors, sums of facts and changes of variable."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from certeq.core.nodes import Equal
from certeq.proofs.outline.arithmetic.certificates import in_factors
from certeq.proofs.outline.draft import Assertion, Conclusion, Part, citing, listed, words
from certeq.proofs.outline.names import size
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.wordings.general import any_rule, deciding_points
from certeq.proofs.outline.writer import CALCULATION, METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Proof
from certeq.proofs.trusted.rules import signs

_LONGEST = 90  # nodes of a term that is worth writing out


def _discriminant(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(METHOD, "a discriminant")
    (x,), (defined, *others) = proof.arguments, proof.premises
    writer.fold([defined])
    _, points, grounds = writer.grounds(proof, others, folding=False)
    says = "as it is a quadratic in {} with no negative outer coefficient and no positive discriminant{}"
    yield from (*points, writer.conclude(proof, says, writer.shown(x), citing(grounds, ", using {}")))


def _identity(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "direct calculation")
    writer.fold(proof.premises)
    claim, common = proof.goal.claim, None
    with suppress(InapplicableError):
        common = in_factors(min(claim.args, key=size), proof.goal.facts) if isinstance(claim, Equal) else None
    using = citing(deciding_points(writer, proof.goal.facts), ", using {}")
    if common is None or size(common) > _LONGEST or size(common) >= min(map(size, claim.args)):
        yield writer.conclude(proof, "by algebra{}", using)
    else:
        yield writer.conclude(proof, "as both sides simplify to {}{}", writer.unfolded(common), using)


def _add_up(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "a linear combination")
    added = []
    for (_, weight), premise in zip(proof.arguments[0], proof.premises, strict=True):
        writer, points, grounds = writer.grounds(proof, [premise], folding=False)
        yield from points
        numbered = len(grounds) == 1 and isinstance(grounds[0], Assertion)
        name = grounds[0] if numbered else writer.say("({})", premise.goal.claim)
        added.append(name if weight == 1 else words("{} times {}", sp.Rational(weight), name))
    yield writer.conclude(proof, "by adding {}", listed(added))


def _factors(writer: Writer, proof: Proof) -> Iterator[Part]:
    product, claim = proof.step.terms[0], proof.goal.claim
    if product.doit(deep=False) == 0:
        writer.idea(CALCULATION, "direct calculation")
        yield writer.conclude(
            proof, "by algebra{}", citing(deciding_points(writer, proof.goal.facts), ", using {}")
        )
        return
    writer.idea(CALCULATION, "the signs of the factors")
    _, points, grounds = writer.grounds(
        proof, [each for each in proof.premises if not _is_plainly_signed(each)]
    )
    says = "it equals" if 0 in claim.args else "the sides differ by"
    sign = -1 if claim.args[1:] == (0,) else 1
    written = writer.unfolded(in_factors(sign * product.doit(deep=False), proof.goal.facts))
    yield from (*points, writer.conclude(proof, "as {} {}{}", says, written, citing(grounds, ", using {}")))


def _is_plainly_signed(premise: Proof) -> bool:
    """It gives the sign of a number, or of powers and their sums."""
    if premise.key != "signs.by_signs":
        return False
    stated = signs.comparison(premise.goal.claim)
    powers = stated and all(f.is_Pow and not f.exp.is_Integer for f in sp.Add.make_args(stated[0]))
    return bool(powers or not premise.goal.facts)


def _change_variables(writer: Writer, proof: Proof) -> Iterator[Part]:
    (new, replaced, known), (*conditions, last) = proof.arguments, proof.premises
    if any(step.key.startswith(("mean_value.", "functions.")) for each in conditions for step in steps(each)):
        yield from any_rule(writer, proof)
        return
    writer.idea(METHOD, "a change of variables")
    writer.fold(conditions)
    equations = [[Equal(*pair) for pair in each.items()] for each in (new, replaced)]
    yield writer.say(
        "Write {}, so that {}.", equations[0], [*equations[1], *(f for f in known if f in last.goal.facts)]
    )
    if last.key == "algebra.by_factors":  # its factors say more than the term with the new variables put in
        *points, end = writer.entering(last.goal).argue(last)
        yield from (
            *points,
            end._replace(claim=writer.stated(proof.goal.claim)) if isinstance(end, Conclusion) else end,
        )
    else:
        yield from writer.then(proof, last)


WORDINGS: dict[str, Wording] = {
    "combination.add_up": _add_up,
    "variables.change_variables": _change_variables,
    "algebra.by_discriminant": _discriminant,
    "algebra.identity": _identity,
    "algebra.by_factors": _factors,
}
