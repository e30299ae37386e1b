"""A formula's asymptotic series, as a variable approaches a point from one side."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, logic
from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Held, If, Kink, Less, Relation, Whole, branches_of
from certeq.core.zero import is_zero
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError, check, regular
from certeq.symbolic.calculus.series import (
    ONE,
    Series,
    SeriesAlgebra,
    bounded_by,
    constant,
    monomial,
    raised,
)
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder, Expectation, Integrable, Surely
from certeq.symbolic.terms.unknowns import differentiated

T = TypeVar("T")
_Z = sp.Dummy()
_BOUND = sp.Integer(10) ** 30  # any bound on a draw would do
_MOST_FACTORS = 8  # of a whole power that is multiplied out


class NoValueError(StuckError):
    """The formula is defined on no interval that reaches the point from this side."""


class Approach(SeriesAlgebra):
    """x tends to a point from the left (-1) or the right (1), as t tends to infinity."""

    def __init__(self, assumptions: Assumptions, length: int, x: sp.Symbol, at: Expr, side: int) -> None:
        super().__init__(assumptions, length)
        self.x, self.at, self.side, self.finite = x, at, side, at not in (sp.oo, -sp.oo)
        step = Series({monomial((0, -1 if self.finite else 1)): sp.S(side if self.finite else -side)})
        self.doubts: list[Boolean] = []  # that a negative base's exponent is whole; if not, there is no value
        self.known = {x: self.add(constant(assumptions.defined(at)), step) if self.finite else step}

    def of(self, expr: Expr) -> Series:
        if expr not in self.known:
            series = self._expand(expr)
            self.known[expr] = constant(0) if series.errors and not series.terms and is_zero(expr) else series
        return self.known[expr]

    def holds(self, condition: Boolean) -> bool:
        """Near enough to the point."""
        doubts = []

        def atom(atom: Boolean) -> Truth:
            try:
                return self._atom(atom)
            except StuckError as error:
                doubts.append(error)
                return None

        if (truth := logic(condition, atom)) is None:
            raise min(doubts, key=lambda doubt: isinstance(doubt, NoValueError))
        return truth

    def _atom(self, atom: Boolean) -> bool:
        if self.x not in atom.free_symbols:
            return self.assumptions.decide(atom)
        if isinstance(atom, Surely):
            return self._uniformly(atom, lambda near: near.holds(atom.body))
        if isinstance(atom, Integrable):
            self.of(Expectation(*atom.args))
            return True
        if isinstance(atom, Whole):
            large, _, small = self.parts(self.of(atom.args[0]))
            check(not large.terms and self.lead(small))
            return False
        check(isinstance(atom, Relation) and not atom.has(sp.oo, -sp.oo))
        return self.sign(self.add(self.of(atom.lhs), self.of(-atom.rhs))) in atom.signs

    def _expand(self, expr: Expr) -> Series:
        if expr is sp.nan:
            raise NoValueError
        if isinstance(expr, If) or (isinstance(expr, Kink) and self.x in expr.free_symbols):
            test, then, otherwise = branches_of(expr)
            for arg in () if isinstance(expr, If) else expr.args:
                self.of(arg)  # both must be defined
            return self.of(then if self.holds(test) else otherwise)
        if self.x not in expr.free_symbols:
            return constant(self.assumptions.defined(expr))
        match expr:
            case sp.Add() | sp.Mul():
                return reduce(self.add if expr.is_Add else self.times, map(self.of, expr.args))
            case sp.Pow():
                return self._power(*expr.args)
            case sp.exp():
                return self.exp(self.of(expr.args[0]))
            case sp.log():
                return self.log(self._positive(expr.args[0]))
            case Expectation():
                return self._mean(expr)
            case AppliedUndef():
                return self._unknown(expr)
            case Held():
                return self.of(expr.args[0])
        if (known := KNOWN.get(expr.func)) and known.in_exponentials:
            return self.of(known.in_exponentials(apply, *expr.args))
        check(known or isinstance(expr, sp.atan))
        return self._special(expr)

    def _positive(self, expr: Expr) -> Any:
        if not (lead := self.lead(self.of(expr))) or self.assumptions.sign(lead[0]) < 0:
            raise NoValueError
        return lead

    def _power(self, base: Expr, exponent: Expr) -> Series:
        series, varies = self.of(base), self.x in exponent.free_symbols
        if exponent.is_Integer and 0 < exponent <= _MOST_FACTORS:
            return reduce(self.times, [series] * int(exponent))
        if not (lead := self.lead(series)):
            if (side := self.sign(self.of(exponent))) < 0:
                raise NoValueError
            return constant(1 - side)
        if not exponent.is_Integer and self.assumptions.sign(lead[0]) < 0:
            if varies:  # it is whole on no interval, unless it stays constant
                large, _, small = self.parts(self.of(exponent))
                check(self.lead(self.add(large, small)))
            if varies or self.assumptions.holds(~Whole(self.assumptions.defined(exponent))):
                raise NoValueError
            self.doubts.append(Whole(exponent))
            return self.times(constant(sp.Dummy("sign")), self.power((-lead[0], *lead[1:]), exponent))
        if varies:
            return self.exp(self.times(self.of(exponent), self.log(lead)))
        return self.power(lead, self.assumptions.defined(exponent))

    def _uniformly(self, node: Binder, ask: Callable[["Approach"], T]) -> T:
        """An answer that holds uniformly in a bounded draw, since nothing is asked about the draw."""
        draw = node.variable
        check(not node.body.has(Binder) and _polynomial_where_fixed(node.body, draw, self.x))
        check(self.assumptions.holds(Surely(draw, AtMost(-_BOUND, draw) & AtMost(draw, _BOUND))))
        blind = Assumptions(
            lambda c: not c.has(draw) and self.assumptions.holds(c), functions=self.assumptions.functions
        )
        near = Approach(blind, self.length, self.x, self.at, self.side)
        try:
            answer = ask(near)
        except NoValueError:
            raise StuckError from None
        check(not near.doubts)
        return answer

    def _mean(self, mean: Expectation) -> Series:
        """Term by term, in the draw's moments."""
        draw, series = mean.variable, self._uniformly(mean, lambda near: near.of(mean.body))
        check(
            not any(
                sp.S(k).has(draw) or not isinstance(scale, int) for m in series.monomials for scale, k in m
            )
        )
        check(all(c.is_polynomial(draw) for c in series.terms.values()))

        return Series({m: in_moments(c, draw) for m, c in series.terms.items()}, series.errors)

    def _unknown(self, call: AppliedUndef) -> Series:
        """Taylor's theorem, for a smooth function inside its domain."""
        large, at, small = self.parts(self.of(call.args[0]))
        check(not large.terms)
        self.assumptions.need(
            regular(call.func(_Z), _Z, self.assumptions.functions, smooth=True).xreplace({_Z: at})
        )
        return self.taylor(_derivatives(call, at), small)

    def _special(self, expr: Expr) -> Series:
        """Taylor series at a regular point; elsewhere the expansions of DLMF 5.11, 7.12, 10.30 and 10.40."""
        *orders, z = expr.args
        check(not any(self.x in self.assumptions.defined(order).free_symbols for order in orders))
        if expr.func in KNOWN and KNOWN[expr.func].domain(_Z) == Less(0, _Z):
            self._positive(z)
        if (at := self.limit(self.of(z))) in (sp.oo, -sp.oo):
            return self._far_out(expr, z, 1 if at is sp.oo else -1)
        if isinstance(expr, sp.besselk) and self.assumptions.is_zero(at):
            slowly = raised(self.lead(self.of(apply(sp.log, z)))[1], -1)  # type: ignore[index]
            nu = self.assumptions.sign(orders[0]) * orders[0]
            first = apply(sp.gamma, nu) / 2 * power(2 / z, nu) if nu != 0 else -apply(sp.log, z)
            return self.times(self.of(first), Series({ONE: sp.S.One}, frozenset({slowly})))
        if isinstance(expr, sp.gamma) and not self.assumptions.decide(Less(0, at)):
            check(at.is_Rational and at > -20)
            return self.times(self.of(sp.gamma(z + 1, evaluate=False)), self.of(1 / z))
        check(expr.func not in KNOWN or self.assumptions.decide(KNOWN[expr.func].domain(at)))
        return self.taylor(_derivatives(expr, at), self.parts(self.of(z))[2])

    def _far_out(self, expr: Expr, z: Expr, side: int) -> Series:
        def plus_error(first: Expr, order: int) -> Series:
            return self.add(self.of(first), bounded_by(raised(self.lead(self.of(z))[1], -order)))  # type: ignore[index]

        if isinstance(expr, sp.atan):
            return self.of(side * sp.pi / 2 - sp.atan(1 / z, evaluate=False))
        if isinstance(expr, sp.erf):
            tail = self.times(
                self.of(-apply(sp.exp, -(z**2)) / sp.sqrt(sp.pi)), plus_error(1 / z - 1 / z**3 / 2, 5)
            )
            return self.add(constant(side), tail)
        check(side > 0 and isinstance(expr, sp.gamma | sp.besselk))
        if isinstance(expr, sp.gamma):
            return self.exp(
                plus_error((z - sp.S.Half) * apply(sp.log, z) - z + sp.log(2 * sp.pi) / 2 + 1 / z / 12, 3)
            )
        first = self.of(sp.sqrt(sp.pi / 2) * power(z, -sp.S.Half) * apply(sp.exp, -z))
        return self.times(first, plus_error(1 + (4 * expr.args[0] ** 2 - 1) / z / 8, 2))


def in_moments(polynomial: Expr, draw: sp.Symbol) -> Expr:
    """The expectation of a polynomial in the draw, as a sum of multiples of its moments."""
    expanded = sp.expand(polynomial, power_base=False, power_exp=False, log=False)
    parts = (part.as_independent(draw, as_Add=False) for part in sp.Add.make_args(expanded))
    return sp.Add(*(factor * Expectation(draw, moment) for factor, moment in parts))


def _polynomial_where_fixed(term: sp.Basic, draw: sp.Symbol, x: sp.Symbol) -> bool:
    """Each part that does not move with x is a polynomial in the draw, and so is bounded."""
    if x not in term.free_symbols and isinstance(term, Expr):
        return bool(term.is_polynomial(draw))
    return all(_polynomial_where_fixed(arg, draw, x) for arg in term.args)


def _derivatives(call: Expr, at: Expr) -> Iterator[Expr]:
    """Taylor coefficients in the last argument. Gamma has only its value, as the notation has no digamma."""
    f = call.func(*call.args[:-1], _Z)
    for k in range(1, 2 if isinstance(call, sp.gamma) else 8):
        yield substitute(f, {_Z: at})
        f = differentiated(f, _Z) / k
