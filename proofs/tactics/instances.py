"""The points at which to use an unknown function's properties: those at which the goal calls it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, pairwise, permutations, product

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import Less
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.functions import WEAKER, Instance, arity, properties, stated
from certeq.proofs.trusted.rules.signs import Signs, signs_from
from certeq.symbolic.terms.unknowns import name_of

_MOST_TANGENTS = 4  # points, up to which each gets a tangent
_MOST_POINTS = 14  # of one function, unless their order is plain
_OF_NEIGHBOURS = {"increasing", "decreasing", "nondecreasing", "nonincreasing"}
_OF_NEIGHBOURS |= {"concave", "convex", "strictly concave", "strictly convex"}
_MOST_CHORDS = 210  # of one function: every three of seven points


def instances(
    goal: Goal, own: Sequence[AppliedUndef], every: Sequence[AppliedUndef]
) -> Iterator[tuple[Instance, ...]]:
    """What the properties say at the claim's calls, and then at the facts' too; chords, being many, last."""
    points: dict[str, list[Expr]] = {}
    for call in every:
        points.setdefault(name_of(call), []).extend(call.args)
    if goal.claim is sp.false:  # the properties may contradict each other
        for name in sorted({name for name, _ in goal.functions}):
            points.setdefault(name, []).extend(map(sp.Integer, range(3 - len(points.get(name, ())))))
    touched = [name for name in points if name + "'" in points and _has_tangents(goal, name)]
    for name in touched:  # a tangent needs the value where it touches
        points[name] += points[name + "'"]
    found = _at(goal, points)
    plain = tuple(instance for instance in found if len(instance[2]) < 3)
    wanted = {arg for call in own for arg in call.args}
    near = tuple(instance for instance in plain if wanted.issuperset(instance[2]))
    chords = tuple(instance for instance in found if wanted.issuperset(instance[2]))
    yield from dict.fromkeys([near or plain, chords or plain, plain, found])
    few = {name + "'": points[name] for name in touched if len({*points[name]}) <= _MOST_TANGENTS}
    if few and (more := tuple(each for each in _at(goal, points | few) if len(each[2]) < 3)) != plain:
        yield more


def _has_tangents(goal: Goal, name: str) -> bool:
    return any(each.endswith("tangents") for each in properties(goal.functions, name))


def _at(goal: Goal, points: dict[str, list[Expr]]) -> tuple[Instance, ...]:
    signs = signs_from(goal.facts)
    return tuple(
        instance
        for name in points
        for instance in _about(name, properties(goal.functions, name), points, signs)
        if not signs.holds(stated(goal.functions, instance))
    )


def _about(
    name: str, known: frozenset[str], called: dict[str, list[Expr]], signs: Signs
) -> Iterator[Instance]:
    points = list(dict.fromkeys(called[name]))
    if "odd" in known:
        yield from ((name, "odd", (point,)) for point in (*points, sp.S.Zero))
        points = list(dict.fromkeys([*points, sp.S.Zero, *(-point for point in points)]))
    if "weighting" in known:
        points = list(dict.fromkeys([*points, sp.S.Zero, sp.S.One]))
    redundant = {"odd", *(WEAKER[each] for each in known & WEAKER.keys())}
    if known & {"nondecreasing", "nonincreasing", "constant"} and not known & {"increasing", "decreasing"}:
        redundant.add("a function")
    ladder = _in_order(points)
    if ladder and len(points) > _MOST_POINTS:
        redundant.add("a function")
    points = points if ladder else points[:_MOST_POINTS]
    for each in sorted(known - redundant):
        chosen: Iterable[tuple[Expr, ...]]
        if each.endswith("tangents"):
            chosen = ((s, t) for s, t in product(dict.fromkeys(called.get(name + "'", ())), points) if s != t)
        elif ladder and each in _OF_NEIGHBOURS:
            chosen = zip(*(ladder[i:] for i in range(arity(each))), strict=False)
        elif arity(each) == 3:
            chosen = _neighbours(points, signs)
        elif each in ("a function", "constant"):
            chosen = combinations(points, 2)
        else:
            chosen = (pair for pair in permutations(points, arity(each)) if not _skips(pair, points, signs))
        yield from ((name, each, some) for some in chosen)


def _in_order(points: list[Expr]) -> list[Expr]:
    """The points from the least up, if they differ by constants; and otherwise none."""
    places = {point: point.as_coeff_Add(rational=True) for point in points}
    alike = len({rest for _, rest in places.values()}) == 1
    return sorted(points, key=lambda point: places[point][0]) if alike else []


def _neighbours(points: list[Expr], signs: Signs) -> list[tuple[Expr, ...]]:
    """The triples that may be in rising order, those of the first points first."""
    triples = (
        triple
        for last in range(2, len(points))
        for others in combinations(points[:last], 2)
        for triple in permutations((*others, points[last]))
        if all(signs.holds(Less(a, b)) is not False for a, b in pairwise(triple))
    )
    return list(islice((triple for triple in triples if not _skips(triple, points, signs)), _MOST_CHORDS))


def _skips(chosen: Sequence[Expr], points: list[Expr], signs: Signs) -> bool:
    """With another point known to lie between two of these, shorter steps say as much."""
    return any(
        signs.holds(Less(a, x)) and signs.holds(Less(x, b)) for a, b in pairwise(chosen) for x in points
    )
