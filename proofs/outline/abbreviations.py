"""Letters for the long terms that a proof keeps repeating."""

from collections import Counter
from collections.abc import Iterator, Sequence

import sympy as sp
from sympy import Expr

from certeq.proofs.outline.names import Named, Names, abbreviated
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.printing import text

_MOST = 5
_WORTH = 45  # characters that a letter must save


def abbreviations(terms: Sequence[sp.Basic], variables: set[sp.Symbol], names: Names) -> dict[Expr, Named]:
    """Each is in the claim's own variables alone, and may use the letters before it."""
    chosen: list[Expr] = []
    for _ in range(_MOST):
        counts = Counter(part for term in terms for part in _parts(term, variables))
        hidden = dict.fromkeys(chosen, Named.of("A"))
        inside = Counter(part for each in chosen for part in _parts(each, variables))
        savings = {}
        for part, count in counts.items():
            count -= sum(
                (counts[each] - 1) * Counter(_parts(each, variables))[part] for each in chosen if inside[part]
            )
            if count > 2 and part not in chosen and (length := len(text(abbreviated(part, hidden)))) > 6:
                savings[part] = (length - 1) * (count - 1) - (0 if isinstance(part, Binder) else 10)
        best = max(savings, key=savings.__getitem__, default=None)
        if best is None or savings[best] < _WORTH:
            break
        chosen.append(best)
    inner_first = sorted(chosen, key=lambda part: sum(part.has(other) for other in chosen))
    return {part: Named.of(names.letter("ABCDK")) for part in inner_first}


def _parts(term: sp.Basic, variables: set[sp.Symbol]) -> Iterator[Expr]:
    """Sums and products are left alone, since the algebra takes them apart."""
    whole_power = term.is_Pow and term.exp.is_Integer
    whole = isinstance(term, Expr) and not (
        term.is_Add or term.is_Mul or whole_power or isinstance(term, Named)
    )
    if whole and term.args and term.free_symbols <= variables:
        yield term
    for arg in () if isinstance(term, Named) else term.args:
        yield from _parts(arg, variables - {term.variable} if isinstance(term, Binder) else variables)
