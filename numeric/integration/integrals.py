"""Formulas with integrals or sums in them, as continuous lotteries give: their domains and their values.

An integral is cut where its integrand switches branch or is singular. A piece is integrated exactly if it
has an elementary antiderivative, and otherwise by quadrature.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from math import floor
from typing import Any

import sympy as sp
from flint import arb, ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.balls import NAN, Truth, ends, join, logic, rational
from certeq.core.errors import CerteqError, UndecidedError, UndefinedError
from certeq.core.nodes import Computed, Equal, Less, Whole
from certeq.core.sign import Point, holds
from certeq.numeric.analysis.crossing import Gauge, crossing
from certeq.numeric.analysis.roots import Root, between
from certeq.numeric.analysis.solution_sets import (
    BUDGET,
    Cell,
    Helper,
    NeedsSignError,
    UnsettledError,
    only_solution,
    solution_set,
)
from certeq.numeric.integration.double import Double, Ranges, Single, holds_within, unsupported
from certeq.numeric.integration.quadrature import Half
from certeq.numeric.integration.series import InfiniteSum
from certeq.numeric.number import bits
from certeq.symbolic.lotteries.moments import closed_form, elementary
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Exists, Integral, Throughout
from certeq.symbolic.terms.formula import Formula, Requirement, record, require_defined
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.roots import is_piecewise_linear
from certeq.symbolic.terms.sums import Sum

_LEAST_CEILING = 512  # bits; beyond its ceiling an integral gives no ball, so that a tie ends as undecided


class Quadrature(Computed):
    """(method, its arguments, ceiling), where the method is "half", "double" or "series"."""

    @property
    def method(self) -> Half | Double | InfiniteSum:
        return _method(*self.data[:-1])

    def enclose(self) -> arb:
        if ctx.prec > self.data[-1]:
            return NAN
        found, precision = _enclosures(self.data[:-1]), ctx.prec
        if self.data[0] == "double":  # each bit is dear, and the first try is enough for 15 digits
            precision = 76 if precision <= 128 else 25 + 2 * precision // 5
        if not any(known >= precision for known in found):
            with ctx.workprec(precision):
                found[precision] = self.method.enclose()
        return found[min(known for known in found if known >= precision)]


class _Cut(Computed):
    """(the term, its variable, low, high): the term's one root between the two."""

    def enclose(self) -> arb:
        (root := Root(*self.data)).narrow(ctx.prec)
        return root.ball()


class _Crossing(Computed):
    """(the term, its variable, ceiling): the one root of a continuous term that holds integrals."""

    def enclose(self) -> arb:
        return _crossed(*self.data, ctx.prec) if ctx.prec <= self.data[-1] else NAN


class Inverter(Helper):
    """Proposes roots in closed form, if they are sharp enough to cut at."""

    def zeros(self, term: Expr, x: sp.Symbol) -> list[Expr]:
        values = (found.value for found in preimages(term, x) or ())
        return [value for value in values if Point().ball(value, 256).rel_accuracy_bits() > 80]


def integrated(formula: Formula, digits: int) -> Formula:
    """Check the requirements that have no symbols, and turn each such integral into a constant."""
    ceiling, left = max(_LEAST_CEILING, 4 * bits(digits)), []
    point = _Point(ceiling)
    doubts = []
    for need in formula.requirements:
        if need.condition.free_symbols:
            left.append(Requirement(need.condition.xreplace(point.verdicts(need.condition)), need.reason))
        elif (truth := point.holds(need.condition)) is False:
            raise UndefinedError(need.reason)
        elif truth is None:
            doubts.append(need.reason)
    if doubts:
        raise UndecidedError(f"could not rule out that {doubts[0]}")
    needs = (
        Requirement(_constants(need.condition, ceiling), need.reason)
        for need in left
        if need.condition is not sp.true
    )
    return Formula(_constants(formula.expr, ceiling), tuple(needs))


class _Point(Point):
    def __init__(self, ceiling: int) -> None:
        super().__init__()
        self.ceiling = ceiling

    def verdicts(self, condition: Boolean) -> dict[Boolean, Boolean]:
        """The truth of its statements about integrals, where they hold no symbol and can be decided."""
        found = {}
        for atom in condition.atoms(Exists, Throughout):
            with suppress(CerteqError):  # a guard may make it moot
                if not atom.free_symbols and (truth := self.holds(atom)) is not None:
                    found[atom] = sp.S(truth)
        return found

    def _atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, Throughout):
            side, low, high = _oriented(*atom.outer)
            if not side:
                return True
            if atom.body.has(Throughout) or any(e.free_symbols for e in atom.body.atoms(Exists)):
                # It cannot be solved, but one point refutes it, as where the inner integral diverges.
                if self.holds(substitute(atom.body, {atom.variable: _within(low, high)})) is False:
                    return False
                return self._throughout_rectangle(atom, low, high)
            claim = Formula(_constants(atom.body, self.ceiling))
            pieces = solution_set(claim, atom.variable, low, high, helper=Inverter())
            edges = pieces[0].low, pieces[-1].high
            outcomes = {
                piece.outcome for piece in pieces if piece.low is not piece.high or piece.low not in edges
            }
            return False if "false" in outcomes else True if outcomes == {"true"} else None
        if isinstance(atom, Exists) and isinstance(atom.args[0], Equivalent):
            found = _only_root(atom.args[0], self.ceiling)
            return None if found is None else found is not False
        if isinstance(atom, Exists) and isinstance(atom.args[0], Integral | Sum):
            parts = _constants(atom.args[0], self.ceiling).atoms(Quadrature)
            verdicts = {part.method.converges() for part in parts}
            return False if False in verdicts else None if None in verdicts else True
        return logic(_constants(atom, self.ceiling), super()._atom)  # between rationals it folds

    def _throughout_rectangle(self, atom: Throughout, low: Expr, high: Expr) -> bool:
        """Of a condition on an inner range, or of an inner integral."""
        inner = atom.body.args[0] if isinstance(atom.body, Exists) else atom.body
        if not isinstance(inner, Throughout | Integral) or inner.body.has(Binder):
            raise unsupported()
        body, ranges = _on_rectangle(inner, atom.variable, low, high)
        if isinstance(inner, Throughout):
            shown = holds_within(body, ranges)
        else:
            shown = _method("double", body, _flat(ranges)).mass(inner.variable).is_finite()
        if not shown:
            raise unsupported()
        return True


def _constants(node: sp.Basic, ceiling: int) -> sp.Basic:
    if not node.has(Integral, Equivalent, Sum):
        return node
    if isinstance(node, Equivalent) and not node.free_symbols:
        if isinstance(found := _only_root(node, ceiling), Expr):
            return found
        if node.body.has(Integral) and is_piecewise_linear(node.body, node.variable):
            return _Crossing(node.body, node.variable, ceiling)
    if isinstance(node, Integral) and not node.free_symbols:
        return _integral(node, ceiling)
    if isinstance(node, Sum) and not node.free_symbols:
        return _sum(node, ceiling)
    if isinstance(node, Binder):
        return node.mapped(partial(_constants, ceiling=ceiling))
    return apply(node.func, *(_constants(arg, ceiling) for arg in node.args))


@lru_cache(maxsize=256)
def _integral(integral: Integral, ceiling: int) -> Expr:
    t, body = integral.variable, _constants(integral.body, ceiling)
    if body.has(Sum):
        raise unsupported()
    if body.has(Integral):
        return _double(body, t, integral.outer[0], integral.outer[1], ceiling)
    total, (side, *span) = sp.S.Zero, _oriented(*integral.outer)
    for smooth, first, last in _pieces(body, t, *span) if side else ():
        if smooth == 0:  # it has no rate of decay to bound its tail by
            continue
        low, high = _constant(first), _constant(last)
        if (exact := closed_form(smooth, t, partial(elementary, low, high))) is not None:
            total += exact
            continue
        while not first.high < last.low:
            for end in (first, last):
                end.narrow(2 * max(end.accuracy, 32))
        middle = sp.Rational(between(first.high, last.low))
        total += Quadrature("half", smooth, t, middle, low, False, ceiling) + Quadrature(
            "half", smooth, t, middle, high, True, ceiling
        )
    return side * total


@lru_cache(maxsize=256)
def _only_root(node: Equivalent, ceiling: int) -> Expr | bool | None:
    """False if there is none, or more than one; None if that is undecided."""
    f, domain = (_constants(part, ceiling) for part in node.inner)
    if node.free_symbols or f.has(Binder) or domain.has(Binder):
        return None
    if domain is sp.false:
        return False
    needs = (Requirement(domain, ""), *record(lambda: require_defined(f)).requirements)
    found = only_solution(
        solution_set(Formula(Equal(f, 0), needs), node.variable, -sp.oo, sp.oo, helper=Inverter())
    )
    return _constant(found) if isinstance(found, Root) else found


def _constant(root: Root) -> Expr:
    return _Cut(root.expr, root.x, root.low, root.high) if root.exact is None else root.exact


@lru_cache(maxsize=256)
def _crossed(f: Expr, v: sp.Symbol, ceiling: int, precision: int) -> arb:
    def at(x: Fraction) -> Expr:
        return _constants(substitute(f, {v: sp.Rational(x)}), 2 * ceiling)

    gauge = Gauge(lambda x: Point().ball(at(x), ctx.prec), lambda x: Point().sign(at(x)))
    rough = _crossed(f, v, ceiling, precision // 3) if precision > 64 else arb(0, 1)
    if not rough.is_finite():
        return NAN
    try:
        found = crossing(gauge, *ends(rough), precision * 3 // 10)
    except CerteqError:
        return NAN
    return join(rational(found.lower), rational(found.upper))


def _double(body: Expr, x: sp.Symbol, start: Expr, stop: Expr, ceiling: int) -> Expr:
    """The integrand must be linear in its inner integrals."""
    if not body.has(Integral):
        return _constants(Integral(x, body, start, stop), ceiling)
    if body.is_Add:
        return sp.Add(*(_double(term, x, start, stop, ceiling) for term in body.args))
    inner, *others = (factor for factor in sp.Mul.make_args(body) if factor.has(Integral))
    weight = sp.Mul(*(factor for factor in sp.Mul.make_args(body) if factor != inner))
    if inner.is_Add and not others:
        return sp.Add(*(_double(weight * term, x, start, stop, ceiling) for term in inner.args))
    if others or not isinstance(inner, Integral) or inner.body.has(Binder):
        raise unsupported()
    side, low, high = _oriented(start, stop)
    integrand, ranges = _on_rectangle(inner, x, low, high)
    return side and side * Quadrature("double", weight * integrand, _flat(ranges), ceiling)


def _on_rectangle(inner: Binder, x: sp.Symbol, low: Expr, high: Expr) -> tuple[Any, Ranges]:
    """The inner body over a rising range that does not move with x."""
    y, body, (start, stop) = inner.variable, inner.body, inner.outer
    if start.free_symbols or stop.free_symbols:
        if {start, stop} & {sp.oo, -sp.oo} or y == x:
            raise unsupported()
        body, scale = substitute(body, {y: start + (stop - start) * y}), stop - start
        start, stop = sp.S.Zero, sp.S.One
    else:
        scale, start, stop = _oriented(start, stop)
    if y == x or start == stop:
        raise unsupported()
    return scale * body if isinstance(inner, Integral) else body, {x: (low, high), y: (start, stop)}


def _single_value(integral: Integral) -> arb:
    try:
        return Point().ball(_constants(integral, _LEAST_CEILING), ctx.prec)
    except CerteqError:
        return NAN


def _single_pieces(body: Expr, x: sp.Symbol, low: Expr, high: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    return ((part, _constant(first), _constant(last)) for part, first, last in _pieces(body, x, low, high))


def _flat(ranges: Ranges) -> sp.Tuple:
    return sp.Tuple(*(part for variable, ends in ranges.items() for part in (variable, *ends)))


@lru_cache(maxsize=256)
def _sum(node: Sum, ceiling: int) -> Expr:
    """Its terms one by one, until they keep to one analytic function."""
    n, body, (low, high) = node.variable, _constants(node.body, ceiling), node.outer
    if body.has(Binder, Whole) or not low.is_Integer or not (high.is_Integer or high is sp.oo):
        raise UndecidedError("this needs a sum of a kind that certeq cannot certify")
    tail, first = sp.S.Zero, high + 1
    if high is sp.oo:
        smooth, start, _ = next(piece for piece in _pieces(body, n, low, high) if not piece[2].finite)
        first = floor(start.high) + 1
        tail = sp.S.Zero if smooth == 0 else Quadrature("series", smooth, n, first, ceiling)
    limits.TERMS.check(first - low)
    return sp.Add(*(substitute(body, {n: k}) for k in range(low, first))) + tail


def _oriented(start: Expr, stop: Expr) -> tuple[int, Expr, Expr]:
    """The sign of stop - start, the lower end and the higher."""
    for side, low, high in ((1, start, stop), (-1, stop, start)):
        if holds(Less(low, high)):
            return side, low, high
    if start in (sp.oo, -sp.oo) or not holds(Equal(start, stop)):
        raise UndecidedError("could not put an integral's ends in order")
    return 0, start, stop


def _within(low: Expr, high: Expr) -> Expr:
    """A point between the two, off the middle, where an integrand may be singular by itself."""
    step = sp.Rational(3, 7)
    if low is -sp.oo:
        return step if high is sp.oo else high - step
    return low + step * (1 if high is sp.oo else high - low)


def _pieces(body: Expr, t: sp.Symbol, low: Expr, high: Expr) -> Iterator[tuple[Expr, Root, Root]]:
    """Open intervals, each with the analytic function that the body is there."""
    cells = [Cell(t, Root.at(low), Root.at(high), {}, Inverter())]
    while cells:
        cell = cells.pop()
        try:
            yield cell.resolved(body), cell.low, cell.high
        except NeedsSignError as need:
            cells += [part for part in cell.cut(need.args[0], BUDGET) if part.low is not part.high]
        except UnsettledError:
            raise UndecidedError("could not find where an integrand is smooth") from None


@lru_cache(maxsize=256)
def _method(kind: str, *arguments: Any) -> Any:
    if kind == "double":
        body, (x, a, b, y, c, d) = arguments
        return Double(body, {x: (a, b), y: (c, d)}, Single(_single_value, _single_pieces))
    return Half(*arguments) if kind == "half" else InfiniteSum(*arguments)


@lru_cache(maxsize=256)
def _enclosures(data: tuple[Any, ...]) -> dict[int, arb]:
    """By the precision with which each was found."""
    return {}
