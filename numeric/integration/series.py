"""Rigorous infinite sums of a function that is analytic from some point on.

The first terms are added up. A tail that falls quickly is bounded by its growth. Any other is taken by the
Euler-Maclaurin formula (DLMF 2.10.1), whose remainder is bounded by the growth of a derivative.
"""

from functools import cache
from math import ceil, exp, factorial, log

import sympy as sp
from flint import arb, ctx, fmpq
from sympy import Expr

from certeq.core.balls import NAN, Box
from certeq.core.sign import Point
from certeq.numeric.integration.quadrature import Half
from certeq.numeric.integration.tails import Tail

_CUTS = (3, 4, 5, 6, 7, 8, 9, 10)  # logarithms of the number of terms
_ORDERS = (4, 8, 12)  # of the derivative in the remainder
_LONGEST = 3000  # operations in that derivative


class InfiniteSum:
    """The sum of `body` over the whole n from `first` on."""

    def __init__(self, body: Expr, n: sp.Symbol, first: int) -> None:
        self.body, self.n, self.first = body, n, first
        self.cuts = [cut for cut in _CUTS if exp(cut) > first] or [ceil(log(first)) + 1]
        self.derivative = cache(self._derivative)

    def converges(self) -> bool | None:
        """The growth of a function shows its integral and its sum to converge or diverge together."""
        return Half(self.body, self.n, sp.S.One, sp.oo, rightwards=True).converges()

    def enclose(self) -> arb:
        total, reached, best = arb(0), self.first, NAN
        for cut in self.cuts:
            stop = ceil(exp(cut)) + 1
            total += sum((self._at(self.body, k) for k in range(reached, stop)), arb(0))
            reached, tolerance = stop, total.abs_upper() * arb(2) ** (8 - ctx.prec)
            if (bound := self._bound(self.body, cut)) <= tolerance:
                return total + arb(0, bound)
            if cut < 7 and cut != self.cuts[-1]:
                continue
            errors = ((self._remainder(order, cut), order) for order in _ORDERS)
            usable = [each for each in errors if each[0].is_finite()]
            error, order = min(usable, key=lambda each: each[0], default=(NAN, 0))
            if order and (error <= tolerance or cut == self.cuts[-1]):
                return total + self._smoothed(stop, order) + arb(0, error)
            best = total + arb(0, bound) if bound.is_finite() else best
        return best

    def _at(self, term: Expr, k: int) -> arb:
        return Box({self.n: arb(k)}).enclose(term)

    def _bound(self, term: Expr, cut: int) -> arb:
        """On the integral of its size from e^cut on. Being by a falling function, it bounds the sum too."""
        return arb(0) if term == 0 else Tail(term, self.n, cut, Point()).bound()

    def _derivative(self, order: int) -> Expr:
        if not order:
            return self.body
        lower = self.derivative(order - 1)
        return sp.nan if lower is sp.nan or sp.count_ops(lower) > _LONGEST else lower.diff(self.n)

    def _remainder(self, order: int, cut: int) -> arb:
        if (derivative := self.derivative(order)) is sp.nan or derivative.has(sp.polygamma):
            return NAN
        return (abs(arb(fmpq.bernoulli(order))) / factorial(order) * self._bound(derivative, cut)).upper()

    def _smoothed(self, start: int, order: int) -> arb:
        total = Half(self.body, self.n, sp.S(start), sp.oo, rightwards=True).enclose()
        total += self._at(self.body, start) / 2
        for k in range(2, order + 1, 2):
            total -= arb(fmpq.bernoulli(k)) / factorial(k) * self._at(self.derivative(k - 1), start)
        return total
