"""The exact sign of a constant: balls at rising precision, and an exact test for zero.

No value is substituted through SymPy. `None` means undecided, or not defined at the point.
"""

from collections.abc import Iterator, Mapping
from math import inf, prod

import sympy as sp
from flint import arb, ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.balls import Box, Truth, logic
from certeq.core.nodes import Computed, Held, Relation, Whole
from certeq.core.zero import is_zero

_FIRST_PRECISION = 128
SUSPICIOUS = 512  # bits at which a ball around 0 is worth the exact test, which can be slow
_HOPELESS = 2048  # bits at which a ball that is still not finite is given up


def precisions(start: int = _FIRST_PRECISION) -> Iterator[int]:
    while start < limits.PRECISION:
        yield start
        start *= 4
    yield start if start < 2 * limits.PRECISION else limits.PRECISION


class Point:
    """Exact values for symbols. It remembers its work, so ask one point many questions."""

    def __init__(self, values: Mapping[Expr, Expr] | None = None) -> None:
        self.values = dict(values or {})
        self._boxes: dict[int, Box] = {}
        self._signs: dict[Expr, int | None] = {}

    def ball(self, expr: Expr, precision: int) -> arb:
        with ctx.workprec(precision):
            if precision not in self._boxes:
                self._boxes[precision] = _PointBox(self)
            return self._boxes[precision].enclose(expr)

    def sign(self, expr: Expr) -> int | None:
        if expr not in self._signs:
            self._signs[expr] = self._sign(expr)
        return self._signs[expr]

    def holds(self, condition: Boolean) -> Truth:
        return logic(condition, self._atom)

    def _sign(self, expr: Expr) -> int | None:
        if (value := self.values.get(expr, expr)).is_Rational:
            return int((value.p > 0) - (value.p < 0))
        for precision in precisions():
            ball = self.ball(expr, precision)
            if not ball.is_finite():
                if precision >= _HOPELESS:
                    return None
            elif ball.is_zero() or not ball.contains(0):
                return int((ball > 0) - (ball < 0))
            elif self._vanishes(expr, ball, precision):
                return 0
        return None

    def _vanishes(self, expr: Expr, ball: arb, precision: int) -> bool:
        due = precision >= SUSPICIOUS or expr.has(Computed)  # an integral's balls are slower still
        if due and precision <= _HOPELESS and is_zero(expr, self.values, self.holds):
            return True
        bits = self._separation(expr)
        return bits < precision and bool(abs(ball) < arb(2) ** -int(bits + 1))

    def _atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, Relation):
            lhs, rhs = (self.values.get(side, side) for side in atom.args)
            if lhs.is_Rational and rhs.is_Rational:
                return bool(atom.func(lhs, rhs))
            for end, side in ((sp.oo, 1), (-sp.oo, -1)):
                if end in atom.args:
                    return (side if lhs == end else -side) in atom.signs
            sign = self.sign(atom.lhs - atom.rhs)
            return None if sign is None else sign in atom.signs
        if isinstance(atom, Whole) and (ball := self.ball(atom.args[0], _HOPELESS)).is_finite():
            if not ball.contains_integer():
                return False
            if (n := ball.unique_fmpz()) is not None and (
                sign := self.sign(atom.args[0] - int(n))
            ) is not None:
                return sign == 0
        return None

    def _separation(self, expr: Expr) -> float:
        """Bits b such that a radical expression is 0 or at least 2^-b in size.

        Burnikel, Funke, Mehlhorn, Schirra and Schmitt (2001), "A separation bound for real algebraic
        expressions". `size` gives the logarithms of their u and l.
        """
        radicals: set[tuple[Expr, int]] = set()

        def size(node: Expr) -> tuple[float, float]:
            node = self.values.get(node, node)
            if node.is_Rational:
                return node.p.bit_length(), node.q.bit_length()
            if isinstance(node, Held):
                return size(node.args[0])
            if node.is_Add or node.is_Mul:
                parts = [size(arg) for arg in node.args]
                low = sum(low for _, low in parts)
                if node.is_Mul:
                    return sum(up for up, _ in parts), low
                return max(u + low - v for u, v in parts) + len(parts), low
            if node.is_Pow and (e := self.values.get(node.exp, node.exp)).is_Rational and e.q < 1000:
                up, low = size(node.base)
                radicals.add((node.base, e.q))
                up = (up + (e.q - 1) * low) / e.q
                return (up * e.p, low * e.p) if e.p >= 0 else (low * -e.p, up * -e.p)
            raise OverflowError

        try:
            up, low = size(expr)
            return low + (prod(degree for _, degree in radicals) - 1) * up + 1
        except OverflowError:
            return inf


class _PointBox(Box):
    """At a point a branch is chosen exactly, where balls alone would join both for ever."""

    def __init__(self, point: Point) -> None:
        constants = Box({})
        super().__init__({symbol: constants.enclose(value) for symbol, value in point.values.items()})
        self.point = point

    def holds(self, condition: Boolean) -> Truth:
        return self.point.holds(condition)

    def _evaluate(self, expr: Expr) -> arb:
        ball = super()._evaluate(expr)
        if expr.is_Pow and not ball.is_finite() and not expr.exp.is_Rational and self.holds(Whole(expr.exp)):
            # A whole exponent, such as 3 * (1/3), that its ball does not show to be whole.
            n = self.point.ball(expr.exp, _HOPELESS).unique_fmpz()
            return super()._evaluate(sp.Pow(expr.base, int(n), evaluate=False))
        return ball


def sign(expr: Expr, values: Mapping[Expr, Expr] | None = None) -> int | None:
    return Point(values).sign(expr)


def holds(condition: Boolean, values: Mapping[Expr, Expr] | None = None) -> Truth:
    return Point(values).holds(condition)


def decided(condition: Boolean) -> Boolean:
    """True or false, if the condition is on constants and can be settled. Otherwise it stays."""
    truth = None if condition.free_symbols else holds(condition)
    return condition if truth is None else sp.S(truth)
