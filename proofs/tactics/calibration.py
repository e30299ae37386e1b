"""Long chains of instances of one `forall`, as in Rabin's calibration, chosen by a linear programme.

The claim and the fact must be linear in one function's values at constant distances from a point.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search, first
from certeq.proofs.trusted.kernel import Goal, Proof, Prover, Rule
from certeq.proofs.trusted.rules.combination import add_up
from certeq.proofs.trusted.rules.functions import declared, properties, stated
from certeq.proofs.trusted.rules.logic import assumption
from certeq.proofs.trusted.rules.quantifiers import detach, instantiate, specialised
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.unknowns import name_of

_MOST_POINTS = 600  # of the grid
_SHAPES = {"nondecreasing": (-1, 1), "nonincreasing": (1, -1), "convex": (1, -2, 1), "concave": (-1, 2, -1)}


class Inequality(NamedTuple):
    """An inequality, as a sum that is not negative: the coefficient of the value at each distance."""

    name: str
    point: Expr
    coefficients: dict[Expr, Expr]


def by_calibration(goal: Goal, search: Search) -> Proof | None:
    if search.effort or not (wanted := _row(goal.claim)):  # more effort would change nothing
        return None
    facts = {fact: _row(_conclusion(fact.body)) for fact in goal.facts if isinstance(fact, ForAll)}
    return first(
        _added(goal, search, fact, wanted, known)
        for fact, known in facts.items()
        if known and known[:2] == (wanted.name, fact.variable)
    )


def _conclusion(condition: Boolean) -> Boolean:
    return _conclusion(condition.args[1]) if isinstance(condition, sp.Implies) else condition


def _row(claim: Boolean) -> Inequality | None:
    if not isinstance(claim, Less | AtMost):
        return None
    terms = [term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(claim.rhs - claim.lhs)]
    if not all(isinstance(call, AppliedUndef) for _, call in terms):
        return None
    places = [call.args[0].as_coeff_Add(rational=True) for _, call in terms]
    names, points = {name_of(call) for _, call in terms}, {point for _, point in places}
    if len(names) > 1 or len(points) > 1 or len(terms) < 2:
        return None
    coefficients = {distance: k for (k, _), (distance, _) in zip(terms, places, strict=True)}
    return Inequality(names.pop(), points.pop(), coefficients)


def _added(goal: Goal, search: Search, fact: ForAll, wanted: Inequality, known: Inequality) -> Proof | None:
    search.trying("a linear programme over the instances of `forall`")
    shapes = sorted(properties(goal.functions, wanted.name) & _SHAPES.keys())
    step = reduce(sp.gcd, [*wanted.coefficients, *known.coefficients])
    conditions: list[Boolean] = []
    provers: list[Prover] = []
    for shape, distance in _chosen(wanted, known, shapes, step, beyond=fact.body == _conclusion(fact.body)):
        at = wanted.point + distance
        if shape:
            instance = (wanted.name, shape, tuple(at + i * step for i in range(len(_SHAPES[shape]))))
            conditions.append(stated(goal.functions, instance))
            use = partial(_after, search, declared, [instance])
        else:
            conditions.append(specialised(fact, [at]))
            use = partial(_after, search, instantiate, [(fact, (at,))])
        finish = partial(_detached, search, conditions[-1])
        provers.append(partial(use, finish))
    inequalities = [_conclusion(condition) for condition in conditions]
    rows = [_row(inequality) for inequality in inequalities]
    if not rows or not (weights := _weights(wanted, [row for row in rows if row])) or None in rows:
        return None
    return search.apply(add_up, goal, list(zip(inequalities, weights, strict=True)), by=provers)


def _after(search: Search, rule: Rule, argument: object, then: Prover, goal: Goal) -> Proof | None:
    return search.apply(rule, goal, argument, by=then)


def _detached(search: Search, condition: Boolean, goal: Goal) -> Proof | None:
    if not isinstance(condition, sp.Implies):
        return search.apply(assumption, goal)

    def premise(case: Goal) -> Proof | None:
        return search.prove(case.keeping(is_concrete))

    return search.apply(detach, goal, condition, by=[premise, partial(_detached, search, condition.args[1])])


def _chosen(
    wanted: Inequality, known: Inequality, shapes: list[str], step: Expr, beyond: bool
) -> Iterator[tuple[str, Expr]]:
    """By Farkas's lemma: where each shape is used, and, with no shape's name, where the fact is."""
    from scipy.optimize import linprog  # slow to load
    from scipy.sparse import dok_array

    start = min(known.coefficients)
    reach = (max(known.coefficients) - start) * beyond
    low = min(wanted.coefficients) - reach
    if (size := int((max(wanted.coefficients) + reach - low) / step) + 1) > _MOST_POINTS:
        return
    patterns = {"": {int((distance - start) / step): float(k) for distance, k in known.coefficients.items()}}
    patterns |= {shape: dict(enumerate(map(float, _SHAPES[shape]))) for shape in shapes}
    if not (columns := [(shape, i) for shape in patterns for i in range(size - max(patterns[shape]))]):
        return
    matrix = dok_array((size, len(columns)))
    for column, (shape, i) in enumerate(columns):
        for offset, k in patterns[shape].items():
            matrix[i + offset, column] = k
    target = [float(wanted.coefficients.get(low + i * step, 0)) for i in range(size)]
    costs = [0.0 if shape else 1.0 for shape, _ in columns]
    result = linprog(costs, A_eq=matrix.tocsc(), b_eq=target, method="highs-ds")
    for weight, (shape, i) in zip(result.x, columns, strict=True) if result.success else ():
        if weight > 1e-9:
            yield shape, low + i * step - (0 if shape else start)


def _weights(wanted: Inequality, rows: Sequence[Inequality]) -> list[Fraction] | None:
    """Exactly. The rows of a vertex are independent, so there is at most one solution."""
    distances = sorted({distance for row in (wanted, *rows) for distance in row.coefficients})
    place = {distance: i for i, distance in enumerate(distances)}
    matrix = fmpq_mat(len(distances), len(rows) + 1)
    for column, row in enumerate((*rows, wanted)):
        for distance, k in row.coefficients.items():
            matrix[place[distance], column] = fmpq(k.p, k.q)
    reduced, rank = matrix.rref()
    if rank != len(rows):
        return None
    return [Fraction(int(reduced[i, rank].p), int(reduced[i, rank].q)) for i in range(rank)]
