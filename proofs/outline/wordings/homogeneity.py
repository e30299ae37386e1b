"""A common factor of the payoffs, taken out of an equivalent."""

from collections.abc import Iterator

from certeq.core.nodes import Equal
from certeq.proofs.outline.draft import Part, citing
from certeq.proofs.outline.wordings.general import any_rule
from certeq.proofs.outline.writer import METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import Proof


def _rescale(writer: Writer, proof: Proof) -> Iterator[Part]:
    if not isinstance(proof.goal.claim, Equal):
        yield from any_rule(writer, proof)
        return
    writer.idea(METHOD, "homogeneity")
    _, points, grounds = writer.grounds(proof, proof.premises)
    says = "as dividing every amount by {0} divides its defining equation by a power of {0}{1}"
    yield from (
        *points,
        writer.conclude(proof, says, writer.shown(proof.arguments[1]), citing(grounds, ", using {}")),
    )


WORDINGS: dict[str, Wording] = {"homogeneity.rescale": _rescale}
