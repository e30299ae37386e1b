"""Certainty equivalents as functions of an unknown x, for solution sets.

The line of sure amounts c is cut wherever the margin switches branch. On each band the margin must be
strictly monotone in c, or free of it, so the signs at the band's ends count its roots. The one root is then
an implicit function of x.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb, arb_series, ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import NAN, Box, Truth, ends, join, rational
from certeq.core.errors import UndecidedError
from certeq.core.nodes import Held, Kink, Less, Relation, branches_of
from certeq.core.sign_sets import ANY, SignSet
from certeq.numeric.analysis.intervals import Enclosure, Enclosures
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import Cell, UnsettledError, solution_set
from certeq.numeric.analysis.taylor import Expansion, NotAnalyticError, sign_of, symbols
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Exists
from certeq.symbolic.terms.formula import Formula, record, require_defined

_FAR = sp.Integer(10) ** 15  # where a root is sought towards an infinite end; its inverse, at a singular one


class Implicit(Binder, Expr):
    """(c, margin, low, high, trend): the root in c of a strictly monotone margin, between two constants."""

    is_commutative = True

    def enclose_in(self, box: Box) -> arb:
        c, margin, _, _, trend = self.args
        balls = {x: box.enclose(x) for x in symbols(self)}
        if not all(ball.is_finite() for ball in balls.values()):
            return NAN
        middle = _root(self, tuple((x, ends(ball.mid())[0]) for x, ball in balls.items()), ctx.prec)
        value = Box(balls | {c: middle}).enclose(margin)
        radius = (
            abs(value / Box(balls | {c: middle}).enclose(_slope(self))).upper()
            + abs(middle) * arb(2) ** -ctx.prec
        )
        for _ in range(4) if radius.is_finite() else ():
            radius *= 2
            low, high = (middle - radius).lower(), (middle + radius).upper()
            sides = [sign_of(Box(balls | {c: end}).enclose(margin)) for end in (low, high)]
            if (
                sides == [-trend, trend]
                and box.enclose(self.args[2]) < low
                and high < box.enclose(self.args[3])
            ):
                return join(low, high)
        return NAN

    def expanded(self, expansion: Expansion) -> Any:
        """Each coefficient cancels what the ones before it leave in the margin."""
        c, length = self.variable, expansion.length
        terms = [self.enclose_in(Box({x: series[0] for x, series in expansion.given.items()}))]

        def around(expr: Expr) -> Any:
            return Expansion({**expansion.given, c: arb_series(terms, prec=length)}, length - 1).of(expr)

        if not (terms[0].is_finite() and sign_of(slope := around(_slope(self))[0])):
            raise NotAnalyticError
        for k in range(1, length):
            terms.append(-around(self.body)[k] / slope)
        return arb_series(terms, prec=length)

    def _eval_derivative(self, x: sp.Symbol) -> Expr:
        return (-self.body.diff(x) / _slope(self)).xreplace({self.variable: self})


@lru_cache(maxsize=256)
def _slope(node: Implicit) -> Expr:
    return node.body.diff(node.variable)


@lru_cache(maxsize=1024)
def _root(node: Implicit, values: tuple[tuple[Expr, Any], ...], precision: int) -> arb:
    """Only a guess, which `enclose_in` checks."""
    margin = substitute(node.body, {x: Held(sp.Rational(value)) for x, value in values})
    root = Root(margin, node.variable, Root.at(node.args[2]).high, Root.at(node.args[3]).low)
    try:
        root.narrow(min(precision, 4096))
    except UndecidedError:
        return NAN
    return rational(root.low).mid()


class CellWithEquivalents(Cell):
    def atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, Exists) and isinstance(atom.args[0], Equivalent):
            return len(self._equivalents(atom.args[0])) == 1
        return super().atom(atom)

    def resolved(self, expr: Expr) -> Expr:
        if isinstance(expr, Equivalent) and len(roots := self._equivalents(expr)) == 1:
            return roots[0]
        return expr if isinstance(expr, Implicit) else super().resolved(expr)

    def signs(self, expr: Expr) -> SignSet:
        """An equivalent is above an amount just when the lottery is preferred to that amount."""
        nodes, stand_in = list(expr.atoms(Implicit)), sp.Dummy()
        line = expr.xreplace({nodes[0]: stand_in}) if len(nodes) == 1 else sp.S.Zero
        if (slope := line.diff(stand_in)) == 0 or not line.is_polynomial(stand_in) or slope.has(stand_in):
            return super().signs(expr)
        c, margin, low, high, trend = nodes[0].args
        offset = line.xreplace({stand_in: 0})
        if not (side := self.sign(slope)):
            return self.signs(offset)
        amount = self.resolved(-offset / slope)
        if (below := self.sign(amount - low) <= 0) or self.sign(amount - high) >= 0:
            return frozenset({side if below else -side})
        there = self.signs(self.resolved(substitute(margin, {c: amount})))
        return frozenset(-int(trend) * side * sign for sign in there)

    def _equivalents(self, node: Equivalent) -> list[Expr]:
        """All the roots of the margin; two stand for a flat stretch."""
        c = sp.Dummy("c")
        margin, domain = (part.xreplace({node.variable: c}) for part in node.inner)
        places = [Root.at(at) for at in (-sp.oo, *_switches(node), sp.oo)]
        bands = [*pairwise(places), *((place, place) for place in places[1:-1])]
        found: list[Expr] = []
        for band in (Band(c, low, high, {}, self.helper, self) for low, high in bands):
            if (inside := band.truth(domain)) is None:
                raise UnsettledError
            found += band.roots(band.resolved(margin)) if inside else []
        return found


@lru_cache(maxsize=256)
def _switches(node: Equivalent) -> list[Expr]:
    """Sure amounts at which a comparison may turn, in order. A band checks that none turns within it."""
    c, places = node.variable, {0.0: sp.S.Zero}
    tests = {test for part in node.inner for test in part.atoms(Relation)}
    tests |= {branches_of(kink)[0] for kink in node.body.atoms(Kink)}
    for test in (test for test in tests if symbols(test) == {c}):
        points = (
            piece.low for piece in solution_set(Formula(test), c, -sp.oo, sp.oo) if piece.low is piece.high
        )
        places |= {float(point.low): point.exact for point in points if point.exact is not None}
    return [places[at] for at in sorted(places)]


@dataclass(frozen=True)
class Band(Cell):
    """Sure amounts in a fixed interval, or one of them, for every x in the outer cell."""

    outer: Cell

    def atom(self, atom: Boolean) -> Truth:
        if self.x not in symbols(atom):
            return self.outer.atom(atom)
        return super().atom(atom) if isinstance(atom, Relation) or symbols(atom) == {self.x} else None

    def resolved(self, expr: Expr) -> Expr:
        return super().resolved(expr) if self.x in symbols(expr) else self.outer.resolved(expr)

    def signs(self, expr: Expr) -> SignSet:
        if self.x not in symbols(expr):
            return self.outer.signs(expr)
        if side := self._enclosure(expr).sign:
            return frozenset({side})
        for side in (1, -1) if symbols(expr) == {self.x} else ():
            pieces = solution_set(Formula(Less(0, side * expr)), self.x, self.low.exact, self.high.exact)
            if [piece.outcome for piece in pieces[self.low.finite : len(pieces) - self.high.finite]] == [
                "true"
            ]:
                return frozenset({side})
        return ANY

    def roots(self, margin: Expr) -> Iterator[Expr]:
        if self.x not in symbols(margin):
            zero = self.outer.sign(margin) == 0
            yield from [self.low.exact, self.high.exact][: zero * (1 if self.low is self.high else 2)]
            return
        if (enclosure := self._enclosure(margin)).sign:
            return
        if not enclosure.trend:
            raise UnsettledError
        bracket = []
        for end, outwards in ((self.low, -1), (self.high, 1)):
            exact = end.finite and self._is_regular(margin, end.exact)
            at = end.exact if exact else end.exact - outwards / _FAR**2 if end.finite else outwards * _FAR
            side = self.outer.sign(self.outer.resolved(substitute(margin, {self.x: at})))
            if side == outwards * enclosure.trend:
                bracket.append(at)
            elif exact:
                return
        if len(bracket) < 2 or not Root.at(bracket[0]).high < Root.at(bracket[1]).low:
            raise UnsettledError
        yield Implicit.bind(
            sp.Symbol("c"), lambda c: margin.xreplace({self.x: c}), *bracket, sp.S(enclosure.trend)
        )

    def _is_regular(self, margin: Expr, at: Expr) -> bool:
        """Whether the margin is defined at an end of the band, and so continuous up to it."""
        return bool(self.outer.truth(record(lambda: require_defined(margin)).at({self.x: at}).domain))

    def _enclosure(self, expr: Expr) -> Enclosure:
        def known(term: Expr) -> int:
            signs = ANY if self.x in symbols(term) else self.outer.signs(term)
            return min(signs) if len(signs) == 1 else 0

        ranges = {cell.x: (cell.low.low, cell.high.high) for cell in (self, self.outer) if cell.value is None}
        with ctx.workprec(160):
            return Enclosures(self.x, ranges, known).of(expr)
