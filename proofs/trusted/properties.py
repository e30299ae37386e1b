"""Whether a formula has the properties that are declared of an unknown function.

The formula is cut at its kinks and jumps. Between them it is analytic, so the sign of a derivative decides,
and it is strictly monotone there unless it is constant. At the cuts, its values and slopes are compared.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Equal, Held, If, Kink, Less, Relation, branches_of
from certeq.core.sign import Point
from certeq.proofs.trusted.evaluation import solutions
from certeq.proofs.trusted.kernel import Goal, InapplicableError, need
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.witness import ARGUMENT as X
from certeq.proofs.trusted.witness import derivative
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.unknowns import Domain

# Analytic on the whole line.
_ENTIRE = (sp.Add, sp.Mul, Held, *(head for head, known in KNOWN.items() if not known.half_line))


class Segment(NamedTuple):
    """An open interval, and the analytic formula that holds on it."""

    low: Expr
    high: Expr
    formula: Expr
    proves: Callable[[Goal], bool]

    @property
    def inside(self) -> tuple[Expr, Expr]:
        """Two of its points."""
        low = self.low if self.low.is_finite else min(self.high, sp.S.Zero) - 3
        high = self.high if self.high.is_finite else low + 3
        return (2 * low + high) / 3, (low + 2 * high) / 3

    def satisfies(self, condition: Boolean) -> bool:
        """By the roots of polynomials, or else by a proof."""
        if _is_rational(condition):
            return _throughout(condition, self.low, self.high)
        return self.proves(Goal((), condition).given(Domain(self.low, self.high).contains(X)))

    def rises(self, times: int, strictly: bool) -> bool:
        """Whether its derivative of that order does."""
        slope = derivative(self.formula, times)
        if strictly and _sign(slope, self.inside[0], slope, self.inside[1]) == 0:
            return False
        return self.is_signed(times + 1, AtMost)

    def is_signed(self, times: int, relation: type[Relation]) -> bool:
        """Whether that derivative lies above 0. It is easier to see that of each term, where it is so."""
        terms = [derivative(term, times) for term in sp.Add.make_args(self.formula)]
        each = [AtMost(0, term) for term in terms] if relation is AtMost and len(terms) > 1 else [sp.false]
        if all(_holds(one, at) for one in each for at in self.inside) and all(map(self.satisfies, each)):
            return True
        return self.satisfies(relation(0, sp.Add(*terms)))


@dataclass(frozen=True)
class FunctionOnInterval:
    """A function on an interval."""

    formula: Expr
    segments: tuple[Segment, ...]
    cuts: tuple[Expr, ...]  # the segments' ends that lie in the interval

    @classmethod
    def of(cls, formula: Expr, where: Domain, proves: Callable[[Goal], bool]) -> "FunctionOnInterval":
        need(formula.free_symbols <= {X})
        ends = {where.low, where.high}
        for node in formula.atoms(If, Kink):
            pieces = solutions(branches_of(node)[0], [], X, where.low, where.high)
            need(all(piece.outcome in ("true", "false") and piece.low.exact is not None for piece in pieces))
            ends |= {piece.low.exact for piece in pieces}
        need(all(end.is_Rational or end in (sp.oo, -sp.oo) for end in ends))
        parts = [Segment(low, high, formula, proves) for low, high in pairwise(sorted(ends))]
        segments = tuple(s._replace(formula=_resolved(formula, Point({X: s.inside[0]}))) for s in parts)
        cuts = tuple(end for end in sorted(ends) if end.is_finite and where.contains(end))
        need(segments and all(_holds(domain(formula), cut) for cut in cuts))
        need(all(part.satisfies(each) for part in segments for each in _analytic(part.formula)))
        return cls(formula, segments, cuts)

    def __neg__(self) -> "FunctionOnInterval":
        segments = tuple(part._replace(formula=-part.formula) for part in self.segments)
        return replace(self, formula=-self.formula, segments=segments)

    def jumps(self) -> set[int]:
        """The signs of the steps into each cut, and out of it."""
        into = {_sign(self.formula, s.high, s.formula, s.high) for s in self.segments if s.high in self.cuts}
        out = {_sign(s.formula, s.low, self.formula, s.low) for s in self.segments if s.low in self.cuts}
        return into | out

    def is_continuous(self) -> bool:
        return self.jumps() <= {0}

    def rises(self, strictly: bool) -> bool:
        return self.jumps() <= {0, 1} and all(part.rises(0, strictly) for part in self.segments)

    def is_convex(self, strictly: bool) -> bool:
        bends = {
            _sign(b.formula.diff(X), b.low, a.formula.diff(X), a.high) for a, b in pairwise(self.segments)
        }
        curved = all(part.rises(1, strictly) for part in self.segments)
        return self.is_continuous() and bends <= {0, 1} and curved

    def is_signed(self, relation: type[Relation]) -> bool:
        inside = all(part.is_signed(0, relation) for part in self.segments)
        return inside and all(_holds(relation(0, self.formula), cut) for cut in self.cuts)

    def is_odd(self) -> bool:
        odd = Equal(substitute(self.formula, {X: -X}), -self.formula)
        symmetric = self.segments[0].low == -self.segments[-1].high
        return (
            symmetric
            and all(s.satisfies(odd) for s in self.segments)
            and all(_holds(odd, c) for c in self.cuts)
        )


_CHECKS: dict[str, Callable[[FunctionOnInterval], bool]] = {
    "increasing": lambda f: f.rises(strictly=True),
    "nondecreasing": lambda f: f.rises(strictly=False),
    "decreasing": lambda f: (-f).rises(strictly=True),
    "nonincreasing": lambda f: (-f).rises(strictly=False),
    "convex": lambda f: f.is_convex(strictly=False),
    "strictly convex": lambda f: f.is_convex(strictly=True),
    "concave": lambda f: (-f).is_convex(strictly=False),
    "strictly concave": lambda f: (-f).is_convex(strictly=True),
    "positive": lambda f: f.is_signed(Less),
    "nonnegative": lambda f: f.is_signed(AtMost),
    "negative": lambda f: (-f).is_signed(Less),
    "nonpositive": lambda f: (-f).is_signed(AtMost),
    "smooth": lambda f: len(f.segments) == 1 and f.is_continuous(),
    "weighting": lambda f: all(_holds(Equal(f.formula, X), end) for end in (sp.S.Zero, sp.S.One)),
    "odd": FunctionOnInterval.is_odd,
    "continuous": FunctionOnInterval.is_continuous,
}


def has_properties(
    formula: Expr, properties: set[str], where: Domain, proves: Callable[[Goal], bool]
) -> bool:
    """Whether it is seen to be defined on the domain, and to have all of these there."""
    try:
        graph = FunctionOnInterval.of(formula, where, proves)
        return all(each in _CHECKS and _CHECKS[each](graph) for each in sorted(properties))
    except (InapplicableError, CerteqError):
        return False


def _is_rational(condition: Boolean) -> bool:
    """Between its kinks."""
    varying = [node for node in condition.atoms(sp.Function, sp.Pow) if node.has(X)]
    return all(isinstance(node, Kink) or (node.is_Pow and node.exp.is_Integer) for node in varying)


def _resolved(term: Expr, point: Point) -> Expr:
    """With the branches that the point takes."""
    if isinstance(term, If | Kink):
        test, then, otherwise = branches_of(term)
        need((truth := point.holds(test)) is not None)
        return _resolved(then if truth else otherwise, point)
    return apply(term.func, *(_resolved(arg, point) for arg in term.args)) if term.has(If, Kink) else term


def _analytic(term: Expr) -> list[Relation]:
    """Conditions that make it analytic. With no x^x, it is also continuous wherever else it is defined."""
    if X not in term.free_symbols or term == X:
        return [domain(term)]
    inner = [each for arg in term.args for each in _analytic(arg)]
    if isinstance(term, _ENTIRE) or (term.is_Pow and term.exp.is_Integer and term.exp > 0):
        return inner
    need(isinstance(term, sp.log) or (term.is_Pow and not (term.base.has(X) and term.exp.has(X))))
    base = term.args[0]
    return [*inner, ~Equal(base, 0) if term.is_Pow and term.exp.is_Integer else Less(0, base)]


@lru_cache(maxsize=4096)
def _throughout(condition: Boolean, low: Expr, high: Expr) -> bool:
    if condition in (sp.true, sp.false):
        return bool(condition)
    pieces = solutions(condition, [], X, low, high)
    inner = pieces[low.is_finite : len(pieces) - high.is_finite]
    return all(piece.outcome == "true" for piece in inner)


def _holds(condition: Boolean, at: Expr) -> bool:
    need((truth := Point({X: at}).holds(condition)) is not None)
    return bool(truth)


def _sign(first: Expr, at_first: Expr, second: Expr, at_second: Expr) -> int:
    """Of the first term less the second, each at a point where it must be defined."""
    need(_holds(domain(first), at_first) and _holds(domain(second), at_second))
    other = sp.Dummy()
    found = Point({X: at_first, other: at_second}).sign(first - second.xreplace({X: other}))
    if found is None:
        raise InapplicableError
    return found
