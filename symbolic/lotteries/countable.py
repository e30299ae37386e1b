"""Lotteries with a branch for each whole number of a range, such as that of St Petersburg."""

from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal
from certeq.core.sign import Point, holds
from certeq.symbolic.lotteries.lottery import Curve, Lottery, finite
from certeq.symbolic.lotteries.sums import count, for_each, summed, sums_as_typed
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula, Requirement, guarded, record, require
from certeq.symbolic.terms.printing import amount, text

_NEGATIVE = "a probability cannot be negative"
_FIRST = 20  # branches whose probabilities are checked at once, for a plain message


@dataclass(frozen=True, repr=False)
class Countable(Lottery):
    index: sp.Symbol
    payoff: Expr
    probability: Expr
    low: Expr
    high: Expr
    needs: tuple[Requirement, ...]  # that make it a lottery

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        inside = (self.payoff.free_symbols | self.probability.free_symbols) - {self.index}
        return {*inside, *self.low.free_symbols, *self.high.free_symbols}

    @property
    def typical(self) -> tuple[Expr, ...]:
        """Its first payoffs, for a search to start from."""
        return tuple(substitute(self.payoff, {self.index: self.low + k}) for k in range(3))

    def expect(self, f: Curve = lambda x: x) -> Expr:
        n, term = self._branch(f)
        weighted = Formula(term.expr * substitute(self.probability, {self.index: n}), term.requirements)
        return self.total(n, weighted)

    def total(self, n: sp.Symbol, term: Formula) -> Expr:
        Formula(0, self.needs).use()
        return summed(n, term, self.low, self.high, f"an expectation over {self} diverges")

    def surely(self, condition: Curve) -> Boolean:
        n, claim = self._branch(condition)
        for need in (*self.needs, *claim.requirements):
            require(for_each(n, need.condition, self.low, self.high), need.reason)
        return for_each(n, self._absent(n) | claim.expr, self.low, self.high)

    def _branch(self, f: Curve) -> tuple[sp.Symbol, Formula]:
        """f of the payoff, at an index that nothing in f can capture."""
        n = sp.Dummy(self.index.name)

        def build() -> Any:
            with guarded(~self._absent(n)):
                return sp.S(f(substitute(self.payoff, {self.index: n})))

        return n, record(build)

    def _absent(self, n: sp.Symbol) -> Boolean:
        factors = sp.Mul.make_args(substitute(self.probability, {self.index: n}))
        return sp.Or(*(Equal(factor, 0) for factor in factors if _may_vanish(factor)))

    def __str__(self) -> str:
        parts = (self.payoff, self.probability, self.index, self.low, self.high)
        return f"lottery({', '.join(map(text, parts))})"


def _may_vanish(factor: Expr) -> bool:
    base, exponent = factor.as_base_exp()
    if exponent.is_Rational and exponent < 0:
        return False
    return bool(base.free_symbols) or not holds(~Equal(base, 0))


def countable(payoff: Formula, probability: Formula, n: sp.Symbol, low: Expr, high: Expr) -> Lottery:
    """A checked lottery, which is finite if its ends are numbers."""
    if (size := count(low, high)) is not None:
        limits.BRANCHES.check(size)
        return finite((payoff.use({n: low + k}), probability.use({n: low + k})) for k in range(size))
    if high is sp.oo and low.is_Integer and probability.free_symbols <= {n}:
        for k in range(low, low + _FIRST):
            if Point({n: sp.S(k)}).holds(AtMost(0, probability.expr)) is False:
                raise InputError(f"{_NEGATIVE}, but it is where {n} = {k}")

    def needs() -> None:
        count(low, high)
        for need in payoff.requirements:
            require(for_each(n, need.condition, low, high), need.reason)
        total = summed(n, probability, low, high, "the probabilities have no finite sum")
        require(for_each(n, AtMost(0, probability.expr), low, high), _NEGATIVE)
        if not (total.free_symbols or total.has(Binder)) and holds(Equal(total, 1)) is False:
            raise InputError(f"the probabilities sum to {amount(total)}, not to 1")
        require(Equal(total, 1), "the probabilities must sum to 1")

    with sums_as_typed(False):
        checks = record(needs)
    checks.use()
    return Countable(n, payoff.expr, probability.expr, low, high, checks.requirements)
