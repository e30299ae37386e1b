"""Simple functions on the whole real line, with their properties: the stock of witnesses."""

from collections.abc import Iterator
from functools import cache

import sympy as sp
from sympy import Expr

from certeq.symbolic.notation.reader import read

X = sp.Symbol("x")
_UP, _DOWN = "increasing, nondecreasing", "decreasing, nonincreasing"
_CAP, _CUP = "strictly concave, concave", "strictly convex, convex"
_ABOVE = "positive, nonnegative"

CATALOGUE = {
    "x": f"{_UP}, concave, convex, odd, continuous",
    "1": f"nondecreasing, nonincreasing, concave, convex, {_ABOVE}, continuous",
    "max(1, x)": f"nondecreasing, convex, {_ABOVE}, continuous",
    "min(1, x)": "nondecreasing, concave, continuous",
    "exp(x)": f"{_UP}, {_CUP}, {_ABOVE}, continuous",
    "min(x, 2*x)": f"{_UP}, concave, continuous",
    "max(x, 2*x)": f"{_UP}, convex, continuous",
    "-x": f"{_DOWN}, concave, convex, odd, continuous",
    "x^3": f"{_UP}, odd, continuous",
    "1 - exp(-x)": f"{_UP}, {_CAP}, continuous",
    "x^2": f"{_CUP}, nonnegative, continuous",
    "-x^2": f"{_CAP}, continuous",
    "x/(1 + abs(x))": f"{_UP}, odd, continuous",
    "2 + x/(1 + abs(x))": f"{_UP}, {_ABOVE}, continuous",
    "0": "nondecreasing, nonincreasing, concave, convex, odd, nonnegative, continuous",
    "if(x > 0, x + 1, x)": _UP,
    "if(x > 0, 2, 1)": f"nondecreasing, {_ABOVE}",
    "max(0, x)": "nondecreasing, convex, nonnegative, continuous",
    "1 + x^2": f"{_CUP}, {_ABOVE}, continuous",
    "exp(-x)": f"{_DOWN}, {_CUP}, {_ABOVE}, continuous",
    "1 - exp(x)": f"{_DOWN}, {_CAP}, continuous",
    "-x^3": f"{_DOWN}, odd, continuous",
    "1/(1 + x^2)": f"{_ABOVE}, continuous",
}


@cache
def fitting(declared: frozenset[tuple[str, str]], name: str) -> list[Expr]:
    """Those with the properties that are declared of this function."""
    wanted = {each for owner, each in declared if owner == name}
    return [read(body, "number").expr for body, has in CATALOGUE.items() if wanted <= set(has.split(", "))]


def examples(declared: frozenset[tuple[str, str]], name: str) -> Iterator[Expr]:
    """First as they are, and then with free constants. A constant whose name ends in + must be positive."""
    wanted, plain = {each for owner, each in declared if owner == name}, fitting(declared, name)
    level, shift, scale = (sp.Symbol(f"_{name}{suffix}") for suffix in ("a", "b", "c+"))
    if wanted & {"odd", "positive", "nonnegative"}:
        level = sp.S.Zero
    yield from plain[:3]
    for i, f in enumerate(plain):
        yield from (
            *plain[3 + i : 4 + i],
            level + scale * f.xreplace({X: X if "odd" in wanted else X - shift}),
        )
