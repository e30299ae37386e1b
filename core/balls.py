"""Ball arithmetic on expressions, at FLINT's current precision.

A ball encloses the value *wherever the expression is defined*; definedness is a separate question.
A ball that is not finite says nothing.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr
from sympy.logic.boolalg import Boolean, BooleanAtom

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import Abs, AtMost, Computed, Equal, Held, If, Less, Max, Min, Whole

NAN = arb("nan")
Truth = bool | None  # None: undecided


def rational(number: Any) -> arb:
    """The ball of an int, a Fraction or a SymPy rational."""
    return arb(fmpq(number.numerator, number.denominator))


def ends(ball: arb) -> tuple[Fraction, Fraction]:
    """The exact ends of a finite ball."""
    middle, radius = (
        int(mantissa) * Fraction(2) ** int(exponent)
        for mantissa, exponent in (ball.mid().man_exp(), ball.rad().man_exp())
    )
    return middle - radius, middle + radius


def join(a: arb, b: arb) -> arb:
    return a.union(b) if a.is_finite() and b.is_finite() else NAN


def monotone(function: Callable[[arb], arb]) -> Callable[[arb], arb]:
    """Evaluate a wide ball at its ends, which is far tighter than Arb's bound from the midpoint."""

    def enclosure(x: arb) -> arb:
        if not x.is_finite():
            return NAN
        if x.rel_accuracy_bits() > 30:
            return function(x)
        return join(function(x.lower()), function(x.upper()))

    return enclosure


exp, log = monotone(arb.exp), monotone(arb.log)


def whole_power(base: arb, n: int) -> arb:
    if n < 0 and base.contains(0):
        return NAN
    if n % 2 == 0 and base.contains(0):
        return join(arb(0), base.abs_upper() ** n) if n else arb(1)
    return monotone(lambda x: x**n)(base)


def power(base: arb, exponent: arb) -> arb:
    if not (base.is_finite() and exponent.is_finite()):
        return NAN
    if exponent.is_exact() and exponent.is_integer() and abs(exponent) < 1 << 30:
        return whole_power(base, int(exponent.unique_fmpz()))
    if base > 0:
        return exp(exponent * log(base))
    if base < 0 or not exponent > 0 or (not base >= 0 and exponent.contains_integer()):
        return NAN
    return join(arb(0), power(base.upper(), exponent)) if base.upper() > 0 else arb(0)


def absolute(x: arb) -> arb:
    return join(x.abs_lower(), x.abs_upper())


def less(a: arb, b: arb) -> Truth:
    if not (a.is_finite() and b.is_finite()):
        return None
    return True if a < b else False if a >= b else None


def at_most(a: arb, b: arb) -> Truth:
    return negation(less(b, a))


def equal(a: arb, b: arb) -> Truth:
    return conjunction((at_most(a, b), at_most(b, a)))


def whole(x: arb) -> Truth:
    if not x.is_finite():
        return None
    return (True if x.is_exact() else None) if x.contains_integer() else False


def negation(truth: Truth) -> Truth:
    return None if truth is None else not truth


def conjunction(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def disjunction(truths: Iterable[Truth]) -> Truth:
    return negation(conjunction(map(negation, truths)))


def logic(condition: Boolean, atom: Callable[[Boolean], Truth]) -> Truth:
    """Kleene's three-valued logic over the truth of a condition's atoms."""
    parts = (logic(arg, atom) for arg in condition.args)
    match condition:
        case BooleanAtom():
            return bool(condition)
        case sp.Not():
            return negation(next(parts))
        case sp.And():
            return conjunction(parts)
        case sp.Or():
            return disjunction(parts)
        case sp.Implies():
            return True if (premise := next(parts)) is False else disjunction((negation(premise), *parts))
        case sp.Equivalent():
            truths = set(parts)
            return False if {True, False} <= truths else None if None in truths else True
    return atom(condition)


FUNCTIONS: dict[type, Callable[..., arb]] = {
    **{head: monotone(f.ball) if head in MONOTONE else f.ball for head, f in KNOWN.items()},
    Abs: absolute,
    Min: arb.min,
    Max: arb.max,
    Held: lambda x: x,
}
PREDICATES: dict[type, Callable[..., Truth]] = {Less: less, AtMost: at_most, Equal: equal, Whole: whole}


class Box:
    """Encloses expressions, given balls for their symbols (or for any subexpressions)."""

    def __init__(self, balls: Mapping[Expr, arb]) -> None:
        self.known = dict(balls)

    def enclose(self, expr: Expr) -> arb:
        if expr not in self.known:
            self.known[expr] = self._evaluate(expr)
        return self.known[expr]

    def holds(self, condition: Boolean) -> Truth:
        """True or False if the condition is so throughout the box."""
        return logic(condition, self._atom)

    def _atom(self, atom: Boolean) -> Truth:
        predicate = PREDICATES.get(atom.func)
        return predicate(*map(self.enclose, atom.args)) if predicate else None

    def _evaluate(self, expr: Expr) -> arb:
        if expr.is_Rational:
            return rational(expr)
        if expr is sp.pi or expr is sp.E:
            return arb.pi() if expr is sp.pi else arb.const_e()
        if isinstance(expr, Computed):
            return expr.enclose()
        if hasattr(expr, "enclose_in"):  # a function that is defined implicitly
            return expr.enclose_in(self)
        if isinstance(expr, If):
            condition, then, otherwise = expr.args
            if (truth := self.holds(condition)) is None:
                return join(self.enclose(then), self.enclose(otherwise))
            return self.enclose(then if truth else otherwise)
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func in FUNCTIONS):
            return NAN
        args = [self.enclose(arg) for arg in expr.args]
        if not all(arg.is_finite() for arg in args):
            return NAN
        if expr.is_Add or expr.is_Mul:
            return reduce(add if expr.is_Add else mul, args)
        return power(*args) if expr.is_Pow else FUNCTIONS[expr.func](*args)
