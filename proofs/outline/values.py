"""The numbers that a claim compares, which its reading has worked out before the proof starts."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import sympy as sp

from certeq.core.errors import CerteqError
from certeq.core.sign import Point
from certeq.proofs.findings import decimals
from certeq.proofs.outline.draft import words
from certeq.proofs.outline.names import Named, calls
from certeq.proofs.trusted.kernel import Phrase
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.reader import read
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.printing import text

_LONGEST = 24  # characters of an exact value that is clearer than its decimal


def values(typed: str, scope: Scope) -> Iterator[Phrase]:
    """Of each outermost call that is a constant; for a choice, of its share or its two values."""
    done = ""
    for name, call in calls(typed):
        asked = _behind(call) if name in CHOICES and name not in scope.names else [[call]]
        for group in asked if call not in done else ():
            with suppress(CerteqError):
                if said := _evaluated(group, scope):
                    done = call
                    yield from said
                    break


def _behind(choice: str) -> list[list[str]]:
    inside = choice[choice.index("(") + 1 : -1]
    depths = [sum((c in "([") - (c in ")]") for c in inside[:i]) for i in range(len(inside))]
    cuts = [-1, *(i for i, c in enumerate(inside) if c == "," and not depths[i]), len(inside)]
    theory, *lotteries = (inside[a + 1 : b].strip() for a, b in pairwise(cuts))
    return [[f"value({theory}, {each})" for each in lotteries], [f"share({inside})"]]


def _evaluated(group: list[str], scope: Scope) -> list[Phrase]:
    terms = [read(call, "number", scope).expr for call in group]
    if any(term.free_symbols or term.has(Binder, sp.core.function.AppliedUndef) for term in terms):
        return []
    if all(len(text(term)) <= _LONGEST for term in terms):
        pairs = zip(group, terms, strict=True)
        return [words("{} = {}", Named.of(call), term) for call, term in pairs if text(term) != call]
    rounded = decimals(terms[0], terms[1] if terms[1:] else sp.S.Half, Point())
    return [words("{} ≈ {}", Named.of(call), each) for call, each in zip(group, rounded, strict=False)]
