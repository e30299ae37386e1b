"""Two terms compare as their odd powers do."""

from itertools import permutations

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Relation
from certeq.proofs.outline.arithmetic.algebra import Algebra
from certeq.proofs.outline.arithmetic.reasons import with_idea
from certeq.proofs.outline.draft import because, words
from certeq.proofs.trusted.kernel import Phrase


def by_odd_power(algebra: Algebra, claim: Boolean) -> Phrase | None:
    """Where one fact gives the order of the powers and the claim is that of the terms, or the reverse."""
    if not isinstance(claim, Relation):
        return None
    powers = sp.ordered(sp.Tuple(claim, *algebra.facts).atoms(sp.Pow))
    odd = [each for each in powers if each.exp.is_Integer and each.exp > 1 and each.exp % 2]
    for low, high in (pair for pair in permutations(odd, 2) if pair[0].exp == pair[1].exp):
        for given, wanted in permutations((claim.func(low, high), claim.func(low.base, high.base))):
            if wanted == claim and (grounds := algebra.grounds(given)):
                t = algebra.writer.notes.names.variable("tsr")
                rising = words("{} is increasing in {}", t**low.exp, t)
                return with_idea("an odd power is increasing", because([*grounds, rising]))
    return None
