"""A search along lines: with all variables but one fixed, find exactly where the claim fails.

That finds narrow gaps, and lone points that have no closed form.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError, UndecidedError
from certeq.core.nodes import Equal
from certeq.numeric.analysis.roots import Root, simplest
from certeq.numeric.analysis.solution_sets import Piece, solution_set
from certeq.proofs.sampling.points import Values, points
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal, negation
from certeq.symbolic.terms.formula import Formula, Requirement

_MOST_SIZE = 1500  # operations in a claim


def crossings(goal: Goal, symbols: set[Expr], search: Search) -> Iterator[tuple[Values, Root | None]]:
    """Points at which the facts, in order, hold and the claim does not. A root is its variable's value."""
    if sp.count_ops(goal.claim) > _MOST_SIZE:
        return
    failure = Formula(negation(goal.claim), tuple(Requirement(fact, "") for fact in goal.facts))
    loose = tuple(fact for fact in goal.facts if not isinstance(fact, Equal))
    starts = points(loose, symbols, 30, search.effort) if len(symbols) > 1 else [{}]
    for start in islice(starts, search.effort):
        for x in by_name(symbols):
            search.seconds_left()
            others = {y: value for y, value in start.items() if y != x}
            with suppress(InputError, UndecidedError):
                pieces = solution_set(failure.at(others), x, -sp.oo, sp.oo, 40 * search.effort)
                found = [_inside(piece) for piece in pieces if piece.outcome == "true"]
                yield from ((others | {x: at}, None) for at in found if not isinstance(at, Root))
                yield from ((others, at) for at in found if isinstance(at, Root))


def _inside(piece: Piece) -> Expr | Root:
    low, high, _ = piece
    if low is high:
        return low if low.exact is None else low.exact
    for end in (low, high):
        if end.exact is None:
            end.narrow(100)
    a, b = low.high if low.finite else None, high.low if high.finite else None
    return sp.Rational(simplest(a, b) if a is None or b is None or a < b else a)
