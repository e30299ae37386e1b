"""Unknown functions. Each has its declared properties on its domain, and any values elsewhere.

In the domain's interior, u' is the right derivative of u. A concave or convex u always has one.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from inspect import signature
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.symbolic.terms.unknowns import Declared, Domain, base, domain_of, is_smooth, name_of, order

Law = Callable[..., Boolean]  # of the function and some points


def _monotone(relation: Any, side: int) -> Law:
    return lambda u, s, t: sp.Implies(relation(s, t), relation(*(u(s), u(t))[::side]))


def _curved(relation: Any, side: int) -> Law:
    """Side 1: at s, the function lies below its chord from r to t."""

    def law(u: Any, r: Expr, s: Expr, t: Expr) -> Boolean:
        sides = ((t - r) * u(s), (t - s) * u(r) + (s - r) * u(t))
        return sp.Implies(Less(r, s) & Less(s, t), relation(*sides[::side]))

    return law


def _supported(relation: Any, side: int) -> Law:
    """Side 1: at t, the function lies above its tangent at s."""

    def law(u: Any, s: Expr, t: Expr) -> Boolean:
        sides = (u(s) + u(s, "'") * (t - s), u(t))
        return (relation is Less and Equal(s, t)) | relation(*sides[::side])

    return law


LAWS: dict[str, Law] = {
    "increasing": _monotone(Less, 1),
    "nondecreasing": _monotone(AtMost, 1),
    "decreasing": _monotone(Less, -1),
    "nonincreasing": _monotone(AtMost, -1),
    "concave": _curved(AtMost, -1),
    "convex": _curved(AtMost, 1),
    "strictly concave": _curved(Less, -1),
    "strictly convex": _curved(Less, 1),
    "odd": lambda u, t: Equal(u(-t), -u(t)),
    "positive": lambda u, t: Less(0, u(t)),
    "nonnegative": lambda u, t: AtMost(0, u(t)),
    "negative": lambda u, t: Less(u(t), 0),
    "nonpositive": lambda u, t: AtMost(u(t), 0),
}
PROPERTIES = (*LAWS, "continuous", "smooth")  # those that can be declared
LAWS |= {
    "a function": lambda u, s, t: sp.Implies(Equal(s, t), Equal(u(s), u(t))),
    "constant": lambda u, s, t: Equal(u(s), u(t)),
    "weighting": lambda u: Equal(u(sp.S.Zero), 0) & Equal(u(sp.S.One), 1),
    "below its tangents": _supported(AtMost, -1),
    "above its tangents": _supported(AtMost, 1),
    "strictly below its tangents": _supported(Less, -1),
    "strictly above its tangents": _supported(Less, 1),
}
_WORDS = {
    "a function": "equal at equal points",
    "constant": "constant, being concave and bounded below or convex and bounded above",
    "weighting": "0 at 0 and 1 at 1",
}
WEAKER = {
    "increasing": "nondecreasing",
    "decreasing": "nonincreasing",
    "strictly concave": "concave",
    "strictly convex": "convex",
    "positive": "nonnegative",
    "negative": "nonpositive",
    "strictly below its tangents": "below its tangents",
    "strictly above its tangents": "above its tangents",
}
_TANGENTS = {
    "concave": "below its tangents",
    "convex": "above its tangents",
    "strictly concave": "strictly below its tangents",
    "strictly convex": "strictly above its tangents",
}
# A property of a function, and the same as one of its derivative. These hold in both directions.
_AS_SLOPE = {
    "nondecreasing": "nonnegative",
    "nonincreasing": "nonpositive",
    "concave": "nonincreasing",
    "convex": "nondecreasing",
    "strictly concave": "decreasing",
    "strictly convex": "increasing",
}
_AS_STRICT_SLOPE = {"increasing": "positive", "decreasing": "negative"}  # x^3 increases with slope 0


@lru_cache(maxsize=1024)
def properties(functions: Declared, name: str) -> frozenset[str]:
    """Those declared that have a law, and those that follow from them by calculus."""
    smooth = is_smooth(functions, name)
    highest = max(order(each) for each in (name, *(owner for owner, _ in functions)))
    names = [base(name) + "'" * k for k in range(highest + 3)]
    known = [
        {"a function", *(each for owner, each in functions if owner == n and each in LAWS)} for n in names
    ]
    size = 0
    while size < (size := sum(map(len, known))):
        for own in known:
            own |= {WEAKER[each] for each in own & WEAKER.keys()}
            bounded = {"concave", "nonnegative"} <= own or {"convex", "nonpositive"} <= own
            if bounded and domain_of(functions, name) == Domain():
                own.add("constant")
        for own, slope in pairwise(known if smooth else known[:2]):
            _relate(own, slope, smooth)
    return frozenset(known[order(name)])


def _relate(own: set[str], slope: set[str], smooth: bool) -> None:
    """Add to a function's properties and to its derivative's, by the mean value theorem and by convexity."""
    curved = bool(own & _TANGENTS.keys())
    own |= {_TANGENTS[each] for each in own & _TANGENTS.keys()}
    for each, of_slope in (_AS_SLOPE | _AS_STRICT_SLOPE).items():
        if each in own and (curved or (smooth and each in _AS_SLOPE)):
            slope.add(of_slope)
        if smooth and of_slope in slope:
            own.add(each)


def continuous_at(functions: Declared, call: AppliedUndef) -> Boolean:
    """A concave function may jump at an end of its domain."""
    name = name_of(call)
    where = domain_of(functions, name)
    if is_smooth(functions, name) or (name, "continuous") in functions:
        return where.contains(call.args[0])
    return (
        where.interior.contains(call.args[0]) if properties(functions, name) & _TANGENTS.keys() else sp.false
    )


def smooth_at(functions: Declared, call: AppliedUndef) -> Boolean:
    name = name_of(call)
    return domain_of(functions, name).interior.contains(call.args[0]) & sp.S(is_smooth(functions, name))


def arity(each: str) -> int:
    """The number of points that a property speaks of."""
    return len(signature(LAWS[each]).parameters) - 1


ANY_POINTS = sp.symbols("_r _s _t")  # no name of a user's starts with an underscore
Instance = tuple[str, str, tuple[Expr, ...]]  # a function's name, a property, and points


def stated(functions: Declared, instance: Instance) -> Boolean:
    """The property at these points, if they are in the domain."""
    name, each, points = instance
    needs = [domain(point) for point in points if each in _TANGENTS or each in _TANGENTS.values()]

    def value(point: Expr, primes: str = "") -> Expr:
        needs.append(domain_of(functions, name + primes).contains(point))
        return sp.Function(name + primes)(point)

    law = LAWS[each](value, *points)
    return sp.Implies(sp.And(*needs), law)


@rule("declared properties")
def declared(goal: Goal, instances: Sequence[Instance]) -> Step:
    for name, each, points in instances:
        need(each in properties(goal.functions, name) and len(points) == arity(each))
    used = dict.fromkeys(f"{name} is {_WORDS.get(each, each)}" for name, each, _ in instances)
    facts = (stated(goal.functions, instance) for instance in instances)
    return Step([goal.given(*facts)], "Use that {}.", ", ".join(used))


@rule("a property")
def established(goal: Goal, name: str, each: str) -> Step:
    """A property that holds at any points of the domain is as good as declared."""
    need(each in WEAKER.keys() | WEAKER.values() and each in PROPERTIES)
    need(not order(name) or is_smooth(goal.functions, name))
    points = ANY_POINTS[: arity(each)]
    need(goal.free_symbols.isdisjoint(points))
    more = replace(goal, functions=goal.functions | {(name, each)})
    premises = [goal.asking(stated(goal.functions, (name, each, points))), more]
    return Step(premises, "First show that {} is {}.", name, each)
