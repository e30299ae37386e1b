"""The eight axioms, each written once for the search, the replay and the proofs.

A ≽ B means margin(A, B) >= 0. An axiom ranges over finite lotteries with payoffs in a given range, and
over 0 < t < 1, c > 0 and k > 0. It speaks only of comparisons that the theory defines.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, Min
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories.theory import Theory


class Payoffs(NamedTuple):
    """A closed range. Each end is rational or infinite."""

    low: Expr = sp.S.Zero
    high: Expr = sp.oo

    def contain(self, x: Expr) -> Boolean:
        above = sp.true if self.low is -sp.oo else AtMost(self.low, x)
        return sp.And(above, sp.true if self.high is sp.oo else AtMost(x, self.high))

    def __str__(self) -> str:
        if self.high is sp.oo:
            return "any payoffs" if self.low is -sp.oo else f"payoffs of {amount(self.low)} or more"
        if self.low is -sp.oo:
            return f"payoffs of {amount(self.high)} or less"
        return f"payoffs from {amount(self.low)} to {amount(self.high)}"


class Operations(NamedTuple):
    """On lotteries of some kind: exact, in floats, arbitrary, or mere names."""

    mix: Callable[[Any, Any, Any], Any]
    shift: Callable[[Any, Any], Any]
    scale: Callable[[Any, Any], Any]


NAMES = Operations("mix({}, {}, {})".format, "{} + {}".format, "{1}{0}".format)


@dataclass(frozen=True, eq=False)
class Axiom:
    name: str
    definition: str
    letters: str  # the lotteries, in the definition's order
    parameter: str
    pairs: Callable[..., list[tuple[Any, Any]]]  # what is compared, given `Operations`, lotteries, parameter
    holds: Callable[..., Boolean]  # given the margins of those pairs

    def allows(self, parameter: Expr) -> Boolean:
        return Less(0, parameter) & (Less(parameter, 1) if self.parameter == "t" else sp.true)

    def __reduce__(self) -> Any:
        return _named, (self.name,)


def _weak(margin: Expr) -> Boolean:
    return AtMost(0, margin)


def _alike(first: Expr, second: Expr) -> Boolean:
    return sp.Equivalent(_weak(first), _weak(second))


TRANSITIVITY = Axiom(
    "transitivity",
    "A ≽ B and B ≽ C imply A ≽ C",
    "ABC",
    "",
    lambda _, a, b, c: [(a, b), (b, c), (a, c)],
    lambda ab, bc, ac: sp.Implies(_weak(ab) & _weak(bc), _weak(ac)),
)
DOMINANCE = Axiom(
    "dominance", "P(A > z) >= P(B > z) for every z implies A ≽ B", "AB", "", lambda _, a, b: [(a, b)], _weak
)
RISK_AVERSION = Axiom(
    "risk_aversion",
    "E min(A, z) >= E min(B, z) for every z implies A ≽ B",
    "AB",
    "",
    lambda _, a, b: [(a, b)],
    _weak,
)
INDEPENDENCE = Axiom(
    "independence",
    "A ≽ B iff mix(A, t, C) ≽ mix(B, t, C)",
    "ABC",
    "t",
    lambda on, a, b, c, t: [(a, b), (on.mix(a, t, c), on.mix(b, t, c))],
    _alike,
)
BETWEENNESS = Axiom(
    "betweenness",
    "A ≽ B implies A ≽ mix(A, t, B) ≽ B",
    "AB",
    "t",
    lambda on, a, b, t: [(a, b), (a, on.mix(a, t, b)), (on.mix(a, t, b), b)],
    lambda ab, above, below: sp.Implies(_weak(ab), _weak(above) & _weak(below)),
)
COALESCING = Axiom(
    "coalescing",
    "splitting a branch of A, which gives C, changes no comparison with any B",
    "ABC",
    "",
    lambda _, a, b, c: [(a, b), (c, b)],
    lambda whole, split: _alike(whole, split) & sp.Equivalent(Equal(whole, 0), Equal(split, 0)),
)
SHIFT_INVARIANCE = Axiom(
    "shift_invariance",
    "A ≽ B iff A + c ≽ B + c, all within the range",
    "AB",
    "c",
    lambda on, a, b, c: [(a, b), (on.shift(a, c), on.shift(b, c))],
    _alike,
)
SCALE_INVARIANCE = Axiom(
    "scale_invariance",
    "A ≽ B iff kA ≽ kB, all within the range",
    "AB",
    "k",
    lambda on, a, b, k: [(a, b), (on.scale(a, k), on.scale(b, k))],
    _alike,
)
ORDERS = (DOMINANCE, RISK_AVERSION)
MIXTURES = (INDEPENDENCE, BETWEENNESS)
INVARIANCES = (SHIFT_INVARIANCE, SCALE_INVARIANCE)
AXIOMS = {axiom.name: axiom for axiom in (TRANSITIVITY, *ORDERS, *MIXTURES, COALESCING, *INVARIANCES)}


def _named(name: str) -> Axiom:
    return AXIOMS[name]


def ordering(order: Axiom, a: Lottery, b: Lottery) -> list[Boolean]:
    """That A lies above B in one of the two orders, for ranked lotteries. Only payoffs matter as z."""

    if order is RISK_AVERSION:
        levels = dict.fromkeys(a.payoffs + b.payoffs)
        return [AtMost(*(each.expect(partial(Min, z)) for each in (b, a))) for z in levels]
    # Where B's j best branches all pay more than A's next after its i best, those i are at least as likely.
    places = product(
        zip(a.payoffs, a.cumulative, strict=False), zip(b.payoffs, b.cumulative[1:], strict=True)
    )
    return [AtMost(y, x) | AtMost(of_b, of_a) for (x, of_a), (y, of_b) in places]


class Statement(NamedTuple):
    """The theory satisfies the axiom or, with no axiom, defines every comparison."""

    theory: Theory
    axiom: Axiom | None
    payoffs: Payoffs
    branches: int | None = None  # the most that a compared lottery has, be it a mixture or a split one

    @property
    def scope(self) -> str:
        if self.branches is None:
            return f"all lotteries with {self.payoffs}"
        derived = {INDEPENDENCE: "mixtures", BETWEENNESS: "mixtures", COALESCING: "split ones"}
        included = f", {derived[self.axiom]} included," if self.axiom in derived else ""
        return f"lotteries of up to {self.branches} branches{included} with {self.payoffs}"

    def __str__(self) -> str:
        verb = f"satisfies {self.axiom.name.replace('_', ' ')}" if self.axiom else "is defined"
        return f"{self.theory} {verb} on {self.scope}"


class Satisfies(Boolean):
    """A `Statement`, as a claim for the kernel. Its operands are the theory's symbols, which are not new."""

    statement: Statement

    def __new__(cls, statement: Statement) -> Any:
        claim = sp.Basic.__new__(cls, *sp.ordered(statement.theory.free_symbols))
        claim.statement = statement
        return claim

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Satisfies, (self.statement,)

    def _hashable_content(self) -> tuple[Statement]:
        return (self.statement,)

    def _notation(self, _: object) -> str:
        return str(self.statement)

    def _latex(self, _: object) -> str:
        return rf"\text{{the theory {str(self.statement).removeprefix(str(self.statement.theory)).strip()}}}"

    _sympystr = _notation
