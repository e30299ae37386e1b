"""How fast a function grows, with bounds that hold for every s beyond a cut, and so the tail of its integral.

A *scale* is a sum of multiples of monomials s^a (log s)^b (log log s)^c that tend to infinity. A function's
*growth* says that it equals f e^y, with f in a ball and y between two scales. So 3s^2 + s has
f in 3 ± 1/cut and y = 2 log s.
"""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core import balls
from certeq.core.balls import NAN, ends, join, rational
from certeq.core.functions import KNOWN, SHORTFALLS
from certeq.core.sign import Point

Monomial = tuple[Fraction | int, Fraction | int, Fraction | int]  # in this order they compare by growth
Scale = dict[Monomial, Fraction]
_LOG, _LOGLOG = (0, 1, 0), (0, 0, 1)


class Growth(NamedTuple):
    factor: arb
    low: Scale
    high: Scale


class _UnboundedError(Exception):
    """No bound was found from this cut on."""


class Tail:
    """A function of s, defined and continuous from s = e^start on, where start is 3 or more."""

    def __init__(self, expr: Expr, s: sp.Symbol, start: int, constants: Point) -> None:
        self.start, self.constants = arb(start), constants
        self.known = {s: Growth(arb(1), {_LOG: Fraction(1)}, {_LOG: Fraction(1)})}
        try:
            self.growth: Growth | None = self.of(expr)
        except _UnboundedError:
            self.growth = None

    def diverges(self) -> bool:
        """Whether it is shown to keep one sign, and to fall no faster than 1/(s log s)."""
        if not self.growth or self.growth.factor.contains(0):
            return False
        return _lead(_sum(self.growth.low, {_LOG: Fraction(1), _LOGLOG: Fraction(1)}))[1] >= 0

    def bound(self) -> arb:
        """On the integral of its absolute value, by comparison with s^(-1-ε). NaN if none is found."""
        if not self.growth:
            return NAN
        monomial, coefficient = _lead(scale := _sum(self.growth.high, {_LOG: Fraction(1)}))
        if coefficient >= 0 or monomial < _LOG:
            return NAN
        epsilon = -coefficient * Fraction(7, 8) if monomial == _LOG else Fraction(1)
        height = self.growth.factor.abs_upper() * self._most(_sum(scale, {_LOG: epsilon}))
        return (height * (-rational(epsilon) * self.start).exp() / rational(epsilon)).upper()

    def of(self, node: Expr) -> Growth:
        if node not in self.known:
            if not (growth := self._grow(node)).factor.is_finite():
                raise _UnboundedError
            self.known[node] = growth
        return self.known[node]

    def _grow(self, node: Expr) -> Growth:
        if not node.free_symbols:
            return Growth(self.constants.ball(node, ctx.prec), {}, {})
        if (line := sigmoid_line(node)) and (growth := self._near_limit(*line)):
            return growth
        if node.is_Add:
            return self._add([self.of(arg) for arg in node.args])
        if node.is_Mul:
            return reduce(_multiply, map(self.of, node.args))
        if isinstance(node, sp.exp):
            return reduce(_multiply, (self._exp(self.of(term)) for term in sp.Add.make_args(node.exp)))
        if isinstance(node, sp.log):
            if (
                node.args[0].has(*SHORTFALLS)
                and (size := abs(self._range(excess := self.of(node.args[0] - 1)))) < 0.5
            ):
                return excess._replace(factor=excess.factor * arb(1, size.upper()))  # log(1 + y)/y is 1 ± |y|
            return self._log(self.of(node.args[0]))
        if node.is_Pow and node.exp.free_symbols:
            return self._exp(_multiply(self.of(node.exp), self._log(self.of(node.base))))
        if node.is_Pow:
            return self._power(self.of(node.base), node.exp)
        if isinstance(node, sp.gamma) and self.of(z := node.args[0]).factor > 0 and self._least(z) >= 1:
            stirling = _multiply(self._exp(self.of(z * sp.log(z))), self.of(sp.exp(-z) / sp.sqrt(z)))
            return stirling._replace(factor=stirling.factor * arb(2.625, 0.125))  # DLMF 5.6.1
        if node.func not in balls.FUNCTIONS:
            raise _UnboundedError
        args = [self._range(self.of(arg)) for arg in node.args]
        if node.func in KNOWN and KNOWN[node.func].is_sigmoid and not args[0].is_finite():
            factor, low, _ = self.of(node.args[0])
            least = factor.abs_lower() / self._most(_scaled(low, -1))
            if not least > 0:
                return Growth(arb(0, 1), {}, {})
            return Growth(join(balls.FUNCTIONS[node.func](least), arb(1)) * factor.sgn(), {}, {})
        return Growth(balls.FUNCTIONS[node.func](*args) if all(a.is_finite() for a in args) else NAN, {}, {})

    def _near_limit(self, offset: Expr, slope: Expr, call: Expr) -> Growth | None:
        """offset + slope f(y), for a sigmoid f, where that tends to 0."""
        side = 1 if self.of(y := call.args[0]).factor > 0 else -1
        if offset + side * slope != 0 or not self._least(y) >= 1:
            return None
        growth = self.of(-slope * side * SHORTFALLS[call.func].leading(side * y))
        return growth._replace(factor=growth.factor * arb(0.75, 0.25))

    def _least(self, node: Expr) -> arb:
        """A lower bound on its size beyond the cut, or NaN."""
        factor, low, _ = self.of(node)
        return factor.abs_lower() / self._most(_scaled(low, -1))

    def _add(self, terms: list[Growth]) -> Growth:
        top = reduce(lambda a, b: b if _lead(_sum(b.high, _scaled(a.high, -1)))[1] > 0 else a, terms)
        others = list(terms)
        others.pop(next(i for i, term in enumerate(terms) if term is top))
        if (factor := sum((self._against(term, top) for term in others), top.factor)).is_finite():
            return top._replace(factor=factor)
        ceiling = Growth(arb(1), top.high, top.high)  # the scales overlap, so only an upper bound is left
        return ceiling._replace(factor=sum(self._against(term, ceiling) for term in terms))

    def _against(self, term: Growth, other: Growth) -> arb:
        """The term, divided by the other's e^y."""
        return self._range(_multiply(term, Growth(arb(1), _scaled(other.high, -1), _scaled(other.low, -1))))

    def _power(self, base: Growth, exponent: Expr) -> Growth:
        ball = self.constants.ball(exponent, ctx.prec)
        if not (ball > 0 or ball < 0):
            raise _UnboundedError
        extremes = [Fraction(exponent.p, exponent.q)] if exponent.is_Rational else ends(ball)
        low, high = (base.low, base.high) if ball > 0 else (base.high, base.low)
        return Growth(
            balls.power(base.factor, ball),
            {monomial: min(c * e for e in extremes) for monomial, c in low.items()},
            {monomial: max(c * e for e in extremes) for monomial, c in high.items()},
        )

    def _exp(self, argument: Growth) -> Growth:
        if (bounded := self._range(argument)).is_finite():
            return Growth(balls.exp(bounded), {}, {})
        if not {*argument.low, *argument.high} <= {_LOG, _LOGLOG} or not argument.factor.rad() < 1e300:
            raise _UnboundedError
        small, large = ((scale.get(_LOG, 0), scale.get(_LOGLOG, 0), 0) for scale in argument[1:])
        if not (
            large > (0, 0, 0) and (argument.factor.is_zero() or 1e-300 < argument.factor.abs_upper() < 1e300)
        ):
            raise _UnboundedError
        least, most = ends(argument.factor)
        low: Scale = {large: least} if least < 0 else {small: least} if small > (0, 0, 0) else {}
        high: Scale = {large: most} if most > 0 else {small: most} if small > (0, 0, 0) else {}
        return Growth(arb(1), _sum(low), _sum(high))

    def _log(self, argument: Growth) -> Growth:
        terms = [Growth(balls.log(argument.factor), {}, {})]
        for monomial in argument.low | argument.high:
            factor = join(*(rational(scale.get(monomial, 0)) for scale in argument[1:]))
            scale = _sum({_LOG: Fraction(monomial[0]), _LOGLOG: Fraction(monomial[1])})
            # The one monomial with a c is log log s itself, which lies between 1 and log s.
            terms.append(
                Growth(factor, {}, {_LOGLOG: Fraction(1)}) if monomial[2] else Growth(factor, scale, scale)
            )
        return self._add(terms)

    def _range(self, growth: Growth) -> arb:
        if not (growth.low or growth.high):
            return growth.factor
        return growth.factor * join(arb(0), self._most(growth.high))

    def _most(self, scale: Scale) -> arb:
        """An upper bound on e^scale beyond the cut, or NaN. The leading term must outweigh the others."""
        if not scale:
            return arb(1)
        lead, coefficient = _lead(scale)
        if not self._rises(lead):
            return NAN
        total = rational(coefficient)
        for monomial, c in scale.items():
            if monomial != lead and c > 0:
                ratio = (lead[0] - monomial[0], lead[1] - monomial[1], lead[2] - monomial[2])
                total += rational(c) / self._at_cut(ratio) if self._rises(ratio) else NAN
        return (total * self._at_cut(lead)).upper().max(-(2**40)).exp().upper() if total < 0 else NAN

    def _at_cut(self, monomial: Monomial) -> arb:
        a, b, c = map(rational, monomial)
        return (a * self.start).exp() * self.start**b * self.start.log() ** c

    def _rises(self, monomial: Monomial) -> bool:
        """From the cut on: by its logarithmic derivative, where log log s > 1."""
        a, b, c = monomial
        if a:
            return bool(rational(a) * self.start > rational(Fraction(max(-b, 0) + max(-c, 0))))
        return bool(rational(b) * self.start.log() > max(-c, 0)) if b else c > 0


def sigmoid_line(node: Expr) -> tuple[Expr, Expr, Expr] | None:
    """Rational a and b, and a call of a sigmoid f, such that the node is a + b f(y), as a normal tail is."""
    offset, rest = node.as_coeff_Add(rational=True)
    slope, call = rest.as_coeff_Mul(rational=True)
    return (offset, slope, call) if offset and call.func in SHORTFALLS else None


def _multiply(a: Growth, b: Growth) -> Growth:
    return Growth(a.factor * b.factor, _sum(a.low, b.low), _sum(a.high, b.high))


def _sum(*scales: Scale) -> Scale:
    monomials = {monomial for scale in scales for monomial in scale}
    return {m: Fraction(c) for m in monomials if (c := sum(scale.get(m, 0) for scale in scales))}


def _scaled(scale: Scale, factor: int) -> Scale:
    return {monomial: c * factor for monomial, c in scale.items()}


def _lead(scale: Scale) -> tuple[Monomial, Fraction]:
    return max(scale.items(), default=((0, 0, 0), Fraction(0)))
