"""How each rule is told. One that has no wording is told from its own sentence."""

from certeq.proofs.outline.wordings import (
    algebra,
    analysis,
    arithmetic,
    axioms,
    branches,
    calculations,
    concavity,
    equivalents,
    expectations,
    functions,
    homogeneity,
    lemmas,
    logic,
    orders,
    substitutions,
)
from certeq.proofs.outline.wordings.general import any_rule
from certeq.proofs.outline.writer import Wording
from certeq.proofs.trusted.kernel import Proof

WORDINGS = logic.WORDINGS | arithmetic.WORDINGS | expectations.WORDINGS | analysis.WORDINGS
WORDINGS |= calculations.WORDINGS | orders.WORDINGS | equivalents.WORDINGS | functions.WORDINGS
WORDINGS |= axioms.WORDINGS | concavity.WORDINGS | algebra.WORDINGS | branches.WORDINGS | lemmas.WORDINGS
WORDINGS |= substitutions.WORDINGS | homogeneity.WORDINGS
WORDINGS |= {key: arithmetic.at_once(WORDINGS.get(key, any_rule)) for key in arithmetic.SPLITTING_RULES}


def wording(proof: Proof) -> Wording:
    return WORDINGS.get(proof.key, any_rule)
