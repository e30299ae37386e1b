"""Double integrals of a(x) b(y) g(x, y), where g has no pole and grows no faster than a polynomial.

That bounds what lies outside a large rectangle by single integrals. The rectangle is cut along the lines on
which g switches branch, and each part is mapped onto the unit square.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import NAN, ends, logic
from certeq.core.errors import UndecidedError
from certeq.core.nodes import Abs, If, Kink, Max, Min, Relation, branches_of
from certeq.core.sign import Point
from certeq.numeric.analysis.intervals import Enclosures
from certeq.numeric.integration.cubature import U, V, over_square
from certeq.symbolic.terms.algebra import power, substitute
from certeq.symbolic.terms.binders import Integral

Ends = tuple[Expr, Expr]
Ranges = dict[sp.Symbol, Ends]  # the outer variable first; each range rises


class Single(NamedTuple):
    """What the methods for one variable must supply."""

    value: Callable[[Integral], arb]  # NaN unless it converges
    pieces: Callable[[Expr, sp.Symbol, Expr, Expr], Iterator[tuple[Expr, Expr, Expr]]]  # analytic, with ends


def unsupported() -> UndecidedError:
    return UndecidedError("this needs a double integral of a kind that certeq cannot certify")


def holds_within(condition: Boolean, ranges: Ranges) -> bool:
    """Whether it is shown to hold all over the open rectangle."""
    enclosures, gaps = _enclosures(ranges), {}
    for atom in condition.atoms(Relation):
        gap = atom.lhs - atom.rhs
        gaps[atom] = (-gap, -1) if gap.could_extract_minus_sign() else (gap, 1)
    options = {gap: _signs(enclosures, gap) for gap, _ in gaps.values()}

    def truth(signs: dict[Expr, int]) -> bool | None:
        return logic(condition, lambda a: signs[gaps[a][0]] * gaps[a][1] in a.signs if a in gaps else None)

    cases = (dict(zip(options, signs, strict=True)) for signs in product(*options.values()))
    return len(options) < 8 and all(map(truth, cases))


def _signs(enclosures: Enclosures, term: Expr) -> set[int]:
    low, high, side, _ = _enclosure(enclosures, term)
    return {side} if side else {0} | ({-1} if not low >= 0 else set()) | ({1} if not high <= 0 else set())


def _enclosures(ranges: Ranges, moving: sp.Symbol = U) -> Enclosures:
    def bound(end: Expr, side: int) -> Fraction | float:
        if end.is_Rational or end in (sp.oo, -sp.oo):
            return Fraction(end.p, end.q) if end.is_Rational else float(end)
        return ends(Point().ball(end, 64))[side]

    return Enclosures(moving, {x: (bound(low, 0), bound(high, 1)) for x, (low, high) in ranges.items()})


def _enclosure(enclosures: Enclosures, term: Expr) -> Any:
    """With each switch within it taken as the hull of its branches."""
    for node in sp.postorder_traversal(term):
        if isinstance(node, If | Kink) and node.free_symbols and node not in enclosures.found:
            a, b = map(enclosures.of, branches_of(node)[1:])
            pick = max if isinstance(node, Max) else min
            low = arb(0) if isinstance(node, Abs) else pick(a.low, b.low)
            enclosures.found[node] = type(a)(low, max(a.high, b.high), a.sign * (a.sign == b.sign))
    return enclosures.of(term)


class Double:
    def __init__(self, body: Expr, ranges: Ranges, single: Single) -> None:
        self.body, self.ranges, self.single = body, ranges, single
        x, y = ranges
        factors = sp.Mul.make_args(body)
        own = {v: sp.Mul(*(f for f in factors if f.free_symbols == {v})) for v in ranges}
        rest = sp.Mul(*(f for f in factors if len(f.free_symbols) != 1))
        with ctx.workprec(128):
            self.scale, degree = _growth(rest, _enclosures(ranges))
        # |body| <= scale * weights[x] * weights[y]
        self.weights = {v: Abs(own[v]) * (1 + v**2) ** ((degree + 1) // 2) for v in (x, y)}

    def mass(self, v: sp.Symbol, low: Expr | None = None, high: Expr | None = None) -> arb:
        """An upper bound on the integral of a variable's weight."""
        first, last = self.ranges[v]
        with ctx.workprec(48):
            node = Integral(v, self.weights[v], first if low is None else low, last if high is None else high)
            return self.single.value(node).abs_upper()

    def converges(self) -> bool:
        return all(self.mass(v).is_finite() for v in self.ranges)

    def enclose(self) -> arb:
        x, y = self.ranges
        masses = {v: self.mass(v) for v in self.ranges}
        if not (size := self.scale * masses[x] * masses[y]).is_finite():
            return NAN
        if not size > 0:
            return arb(0, size.abs_upper())
        tolerance = (size * arb(2) ** -ctx.prec).lower()
        kept, lost = {}, arb(0)
        for v, other in ((x, y), (y, x)):
            (low, left), (high, right) = (self._trimmed(v, side, masses[v]) for side in (0, 1))
            kept[v], lost = (low, high), lost + self.scale * (left + right) * masses[other]
        if not lost.is_finite():
            return NAN
        parts = list(self._squares(self.body, kept[x], kept[y]))
        with ctx.workprec(ctx.prec + 16):
            return sum((over_square(part, tolerance) for part in parts), arb(0, lost.upper()))

    def _trimmed(self, v: sp.Symbol, side: int, mass: arb) -> tuple[Expr, arb]:
        """An end at which the weight is finite, and the mass that lies beyond it."""
        end, other, way = self.ranges[v][side], self.ranges[v][1 - side], 2 * side - 1
        infinite = end in (sp.oo, -sp.oo)
        if not infinite and Point({v: end}).ball(self.weights[v], 64).is_finite():
            return end, arb(0)
        origin = sp.S.Zero if other in (sp.oo, -sp.oo) else other
        room = 1 if infinite or origin != other else way * (end - other)
        for k in range(1, 40):
            step = sp.S(2) ** (k if k < 8 else (k - 5) ** 2)
            place = origin + way * step if infinite else end - way * room / (2 * step)
            if (beyond := self.mass(v, *(place, end)[::way])) < mass * arb(2) ** (12 - ctx.prec):
                return place, beyond
        return end, NAN

    def _squares(self, body: Expr, across: Ends, along: Ends) -> Iterator[Expr]:
        """Functions of U and V that are analytic but for their own singularities, and sum to the integral."""
        x, y = self.ranges
        (start, stop), (low, high) = across, along
        if low == high or body == 0:
            return
        switch = next((s for part in (low, high, body) for s in _switches(part)), None)
        if switch is None:
            across_at, width = _onto(start, stop, U)
            along_at, height = (substitute(part, {x: across_at}) for part in _onto(low, high, V))
            yield _split_powers(width * height * substitute(body, {x: across_at, y: along_at}))
            return
        test, *branches = branches_of(switch)

        def taking(truth: Any) -> list[Expr]:
            return [substitute(part, {switch: branches[not truth]}) for part in (body, low, high)]

        if y not in test.free_symbols:
            for truth, first, last in self.single.pieces(If(test, 1, 0), x, start, stop):
                chosen, *ends_there = taking(truth)
                yield from self._squares(chosen, (first, last), (ends_there[0], ends_there[1]))
            return
        if not isinstance(test, Relation) or (len(test.signs) == 1 and 0 in test.signs):
            raise unsupported()
        gap = test.lhs - test.rhs
        slope = gap.diff(y)
        if slope.free_symbols or not (side := Point().sign(slope)):
            raise unsupported()
        cut = Min(Max(-substitute(gap, {y: 0}) / slope, low), high)
        yield from self._squares(taking(side > 0)[0], across, (low, cut))
        yield from self._squares(taking(side < 0)[0], across, (cut, high))


def _onto(low: Expr, high: Expr, t: sp.Symbol) -> tuple[Expr, Expr]:
    """A map from the unit interval, and its slope. A range of many magnitudes is taken in logs."""
    if low.is_Rational and high.is_Rational and 0 < low < high / 1000:
        place = low * sp.exp(t * sp.log(high / low), evaluate=False)
        return place, place * sp.log(high / low)
    return low + (high - low) * t, high - low


def _switches(term: Expr) -> Iterator[Expr]:
    """The innermost first."""
    return (node for node in sp.postorder_traversal(term) if isinstance(node, If | Kink))


def _split_powers(term: Expr) -> Expr:
    """A power of a product, as a product of powers, so that each factor has its own singular edge."""
    enclosures = [_enclosures(dict.fromkeys((U, V), (sp.S.Zero, sp.S.One)), moving) for moving in (U, V)]

    def split(node: Expr) -> Expr:
        base = sp.factor(node.base) if node.base.is_polynomial(U, V) else node.base
        signs = [
            (factor, enclosures[0].of(factor).sign or enclosures[1].of(factor).sign)
            for factor in sp.Mul.make_args(base)
        ]
        if not all(side for _, side in signs) or sum(side < 0 for _, side in signs) % 2:
            return node
        return sp.Mul(*(power(side * factor, node.exp) for factor, side in signs))

    return term.replace(
        lambda node: node.is_Pow and not node.exp.is_Integer and node.base.has(U) and node.base.has(V), split
    )


def _growth(term: Expr, enclosures: Enclosures) -> tuple[arb, int]:
    """C and k such that the term's size is at most C ((1 + x^2)(1 + y^2))^(k/2)."""
    low, high, *_ = _enclosure(enclosures, term)
    if low.is_finite() and high.is_finite():
        return max(abs(low), abs(high)), 0
    if term.is_Symbol:
        return arb(1), 1
    if isinstance(term, sp.Add | sp.Mul | If | Kink):
        scales, degrees = zip(
            *(_growth(arg, enclosures) for arg in term.args if isinstance(arg, Expr)), strict=True
        )
        if term.is_Mul:
            return prod(scales, start=arb(1)).upper(), sum(degrees)
        return sum(scales, arb(0)).upper(), max(degrees)
    if term.is_Pow and not term.exp.free_symbols and (exponent := Point().ball(term.exp, 64)) > 0:
        scale, degree = _growth(term.base, enclosures)
        return (scale.max(1) ** exponent).upper(), int((exponent * degree).upper().ceil().unique_fmpz())
    if isinstance(term, sp.log) and (least := _enclosure(enclosures, term.args[0]).low) > 0:
        scale, degree = _growth(term.args[0], enclosures)
        return (scale + abs(least.log())).upper(), degree
    raise unsupported()
