"""Unknown functions. Each is defined on the whole real line, and has its declared properties everywhere."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.trusted.kernel import Goal, Step, need, rule

Law = Callable[..., Boolean]  # of the function and some points


def _monotone(order: Any, side: int) -> Law:
    return lambda u, s, t: sp.Implies(order(s, t), order(*(u(s), u(t))[::side]))


def _curved(order: Any, side: int) -> Law:
    """Side 1: at s, the function lies below its chord from r to t."""

    def law(u: Any, r: Expr, s: Expr, t: Expr) -> Boolean:
        sides = ((t - r) * u(s), (t - s) * u(r) + (s - r) * u(t))
        return sp.Implies(Less(r, s) & Less(s, t), order(*sides[::side]))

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
    "a function": lambda u, s, t: sp.Implies(Equal(s, t), Equal(u(s), u(t))),
    "constant": lambda u, s, t: Equal(u(s), u(t)),
}
PROPERTIES = (*list(LAWS)[:-2], "continuous")  # those that can be declared
_WORDS = {"a function": "equal at equal points", "constant": "constant, being concave and bounded below"}


def properties(functions: Iterable[tuple[str, str]], name: str) -> set[str]:
    """Those declared, and those that follow on the whole line but show at no finite set of points."""
    known = {"a function", *(each for owner, each in functions if owner == name)}
    concave = known & {"concave", "strictly concave"}
    if concave or known & {"convex", "strictly convex"}:
        known.add("continuous")
    if concave and known & {"positive", "nonnegative"}:
        known.add("constant")
    return known


Instance = tuple[str, str, tuple[Expr, ...]]  # a function's name, a property, and points


def stated(instances: Iterable[Instance]) -> Iterator[Boolean]:
    return (LAWS[each](sp.Function(name), *points) for name, each, points in instances)


@rule("declared properties")
def declared(goal: Goal, instances: Sequence[Instance]) -> Step:
    need(all(each in properties(goal.functions, name) for name, each, _ in instances))
    used = dict.fromkeys(f"{name} is {_WORDS.get(each, each)}" for name, each, _ in instances)
    return Step([goal.given(*stated(instances))], "Use that {}.", ", ".join(used))
