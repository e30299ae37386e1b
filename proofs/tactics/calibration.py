"""Long chains of instances of one `forall`, as in Rabin's calibration, chosen by a linear programme.

The claim and the fact must be linear in one function's values at constant distances from a point.
"""

from collections.abc import Iterator, Sequence
from functools import reduce

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.functions import properties
from certeq.proofs.trusted.rules.quantifiers import Choice
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.unknowns import name_of

_MOST_POINTS = 2000  # of the grid
_SHAPES = {"nondecreasing": (-1, 1), "nonincreasing": (1, -1), "convex": (1, -2, 1), "concave": (-1, 2, -1)}
Row = dict[Expr, Expr]  # a sum that is not negative: the coefficient of the value at each distance


def chain(goal: Goal, facts: Sequence[Boolean]) -> list[Choice]:
    """The instances that, with the function's shape, add up to the claim. None are given if that fails."""
    for fact in (fact for fact in facts if isinstance(fact, ForAll)):
        body = fact.body.args[1] if isinstance(fact.body, sp.Implies) else fact.body
        wanted, known = _linear(goal.claim), _linear(body)
        if wanted and known and known[0] == wanted[0] and known[1] == fact.variable:
            shapes = [_SHAPES[each] for each in sorted(properties(goal.functions, known[0]) & _SHAPES.keys())]
            if distances := list(_used(wanted[2], known[2], shapes)):
                return [(fact, (wanted[1] + distance,)) for distance in distances]
    return []


def _linear(claim: Boolean) -> tuple[str, Expr, Row] | None:
    """The function's name, the point, and the claim as a row."""
    if not isinstance(claim, Less | AtMost):
        return None
    terms = [term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(claim.rhs - claim.lhs)]
    if not all(isinstance(call, AppliedUndef) for _, call in terms):
        return None
    places = [call.args[0].as_coeff_Add(rational=True) for _, call in terms]
    names, points = {name_of(call) for _, call in terms}, {point for _, point in places}
    if len(names) > 1 or len(points) > 1 or len(terms) < 2:
        return None
    row = {distance: k for (k, _), (distance, _) in zip(terms, places, strict=True)}
    return names.pop(), points.pop(), row


def _used(wanted: Row, known: Row, shapes: list[tuple[int, ...]]) -> Iterator[Expr]:
    """By Farkas's lemma, with as little weight on the instances as will do."""
    from scipy.optimize import linprog  # slow to load
    from scipy.sparse import dok_array

    step = reduce(sp.gcd, [*wanted, *known])
    reach = max(known) - min(known)
    low = min(wanted) - reach
    if (size := int((max(wanted) + reach - low) / step) + 1) > _MOST_POINTS:
        return
    instance = {int((distance - min(known)) / step): float(k) for distance, k in known.items()}
    patterns = [instance, *(dict(enumerate(map(float, shape))) for shape in shapes)]
    columns = [(pattern, start) for pattern in patterns for start in range(size - max(pattern))]
    matrix = dok_array((size, len(columns)))
    for column, (pattern, start) in enumerate(columns):
        for offset, k in pattern.items():
            matrix[start + offset, column] = k
    target = [float(wanted.get(low + i * step, 0)) for i in range(size)]
    costs = [float(pattern is instance) for pattern, _ in columns]
    result = linprog(costs, A_eq=matrix.tocsc(), b_eq=target)
    for weight, (pattern, start) in zip(result.x, columns, strict=True) if result.success else ():
        if pattern is instance and weight > 1e-9:
            yield low + start * step - min(known)
