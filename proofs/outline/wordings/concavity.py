"""A term that is concave between two ends lies above its chord."""

from collections.abc import Iterator

import sympy as sp

from certeq.core.nodes import Equal, Less
from certeq.core.sign_sets import POSITIVE, ZERO
from certeq.proofs.outline.draft import Conclusion, Ground, Naming, Part, citing, words
from certeq.proofs.outline.writer import THEOREM, Wording, Writer
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.rules.signs import stating
from certeq.symbolic.terms.algebra import substitute


def _between_ends(writer: Writer, proof: Proof) -> Iterator[Part]:
    (x, low, high, *_, bend), term = proof.arguments, proof.step.terms[0]
    *conditions, first, last, second = proof.premises
    shape, side = ("convex", "below") if bend - ZERO == POSITIVE else ("concave", "above")
    writer.idea(THEOREM, f"a {shape} function lies {side} its chord")
    writer.fold(conditions)
    body, argument = writer.unfolded(term), writer.meant(x)
    curve = writer.notes.names.curve("FGH", argument, writer.meant(term))
    yield Naming("Let {}.", (Equal(curve(argument), body),))
    grounds: list[Ground] = []
    for end, premise, signs in zip((low, high), (first, last), proof.arguments[3:5], strict=True):
        name, value = curve(writer.shown(end.at)), substitute(term, {x: end.at})
        if premise.goal.claim is sp.true or signs == ZERO:
            grounds.append(Equal(name, value) if value.is_Rational else stating(name, signs))
        else:
            grounds.append(point := writer.point(premise))
            point.head = words("{} = {}", name, point.claim)
            yield point
    inside = [Less(low.at, x), Less(x, high.at)]
    bent = writer.point(second, "{}{}", inside)
    derivative = curve._replace(name=curve.name + "''")(argument)
    shown = stating(derivative, bend) if bent.claim is sp.true else words("{} = {}", derivative, bent.claim)
    bent.head = words("{}{}", writer.say("For {}, ", inside), shown)
    yield bent
    says = f"as {{}} is {'strictly ' * (0 not in bend)}{shape}, by {{}}, and so lies {side} its chord{{}}"
    reason = words(says, sp.Symbol(curve.name), bent, citing(grounds, ", using {}"))
    yield Conclusion(writer.fact(proof.goal.claim), reason)


WORDINGS: dict[str, Wording] = {"mean_value.between_ends": _between_ends}
