"""An exact test for zero, by a normal form.

An expression becomes a sum of terms c * Π atom^e, with rational c and e. Atoms are primes (so that
radicals combine), exponentials, logarithms, whole sums, and whatever else we cannot open. Each step
is an identity wherever the expression is defined, so an empty sum proves it zero there. The converse
can fail: `False` only means "not shown".
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from math import floor, lcm
from typing import Any

import sympy as sp
from flint import fmpz
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth
from certeq.core.functions import KNOWN
from certeq.core.nodes import Held, If, Kink, Less, branches_of

Atom = tuple[Any, ...]
Monomial = frozenset[tuple[Atom, Fraction]]
Sum = dict[Monomial, Fraction]

_ONE: Monomial = frozenset()
_POSITIVE = ("prime", "exp", "pi")
_BUDGET = 400_000  # products of terms
_LARGEST_POWER = 100_000
_MOST_FACTORS = 24  # of the product into which a sum of logarithms is turned


def is_zero(
    expr: Expr, values: Mapping[Expr, Expr] | None = None, holds: Callable[[Boolean], Truth] = lambda _: None
) -> bool:
    """Whether `expr` is shown to be 0 wherever it is defined. `holds` decides the conditions of branches."""
    form = _NormalForm(values or {}, holds)
    try:
        return not (terms := form.cleared(form.of(expr))) or form.is_log_of_one(terms)
    except (OverflowError, ZeroDivisionError):
        return False


class _NormalForm:
    def __init__(self, values: Mapping[Expr, Expr], holds: Callable[[Boolean], Truth]) -> None:
        self.values, self.holds, self.work = values, holds, 0
        self.known: dict[Expr, Sum] = {}
        self.sums: dict[Atom, Sum] = {}  # inner ones first

    def of(self, expr: Expr) -> Sum:
        if expr not in self.known:
            self.known[expr] = self._convert(self.values.get(expr, expr))
        return self.known[expr]

    def _convert(self, expr: Expr) -> Sum:
        if expr.is_Rational:
            return _constant(Fraction(expr.p, expr.q))
        if expr in (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise ZeroDivisionError
        if expr is sp.E or expr is sp.pi:
            return _atom(("exp", _ONE) if expr is sp.E else ("pi",))
        if isinstance(expr, If | Kink):
            condition, then, otherwise = branches_of(expr)
            if (truth := self.holds(condition)) is not None:
                return self.of(then if truth else otherwise)
        if not isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Function | Held):
            return _atom(("other", expr))
        args = [self.of(arg) for arg in expr.args]
        known = KNOWN.get(expr.func)
        if known and known.in_exponentials:
            return self.of(known.in_exponentials(lambda head, x: head(x, evaluate=False), *expr.args))
        match expr:
            case Held():
                return args[0]
            case sp.Add():
                return _add(*args)
            case sp.Mul():
                return reduce(self.times, args)
            case sp.exp():
                return self.exp(args[0])
            case sp.log():
                return self.log(args[0])
            case sp.Pow() if args[1].keys() <= {_ONE}:
                return self.power(args[0], args[1].get(_ONE, Fraction(0)))
            case sp.Pow() if _positive(args[0]) or self.holds(Less(0, expr.base)):
                return self.exp(self.times(args[1], self.log(args[0])))
            case sp.Pow() if not args[0] and self.holds(Less(0, expr.exp)):
                return {}
            case _ if known and known.arity == 1 and _is_small_rational(args[0]):
                if (special := expr.func(sp.Rational(args[0].get(_ONE, 0)))) != expr:
                    return self.of(special)
        return _atom((expr.func, *(frozenset(arg.items()) for arg in args)))

    def times(self, a: Sum, b: Sum) -> Sum:
        self.work += len(a) * len(b)
        if self.work > _BUDGET:
            raise OverflowError
        terms = []
        for m, c in a.items():
            for n, d in b.items():
                exponents = dict(m)
                for atom, e in n:
                    exponents[atom] = exponents.get(atom, 0) + e
                terms.append(_term(c * d, exponents))
        return _add(*terms)

    def power(self, base: Sum, e: Fraction) -> Sum:
        if not base:
            return _constant(Fraction(0) ** e.numerator)
        if len(base) == 1:
            ((monomial, c),) = base.items()
            if e.denominator == 1 and abs(e) < _LARGEST_POWER:
                return _term(c**e.numerator, {atom: k * e for atom, k in monomial})
            # An atom with a fractional exponent is not negative, or we would be outside the domain.
            if c > 0 and all(atom[0] in _POSITIVE or k.denominator > 1 for atom, k in monomial):
                return self.times(_radical(c, e), _term(Fraction(1), {atom: k * e for atom, k in monomial}))
        if e.denominator == 1 and 0 <= e < _LARGEST_POWER:
            return reduce(self.times, [base] * e.numerator, _constant(Fraction(1)))
        content, atom = self._sum_atom(base)
        return self.times(_radical(content, e), _term(Fraction(1), {atom: e}))

    def exp(self, argument: Sum) -> Sum:
        result = _constant(Fraction(1))
        for monomial, c in argument.items():
            atom, k = next(iter(monomial), (("",), 0))
            if len(monomial) == 1 and atom[0] == "log" and k == 1:
                result = self.times(result, _term(Fraction(1), {atom[1]: c}))
            else:
                result = self.times(result, _term(Fraction(1), {("exp", monomial): c}))
        return result

    def log(self, argument: Sum) -> Sum:
        if not argument:
            raise ZeroDivisionError
        if len(argument) == 1 and _positive(argument):
            ((monomial, c),) = argument.items()
            factors = [*monomial, *_primes(c).items()]
        else:
            content, atom = self._sum_atom(argument)
            factors = [(atom, Fraction(1)), *_primes(content).items()]
        return _add(*({a[1]: k} if a[0] == "exp" else _scale(_atom(("log", a)), k) for a, k in factors))

    def _sum_atom(self, terms: Sum) -> tuple[Fraction, Atom]:
        content = max(map(abs, terms.values()))
        primitive = _scale(terms, 1 / content)
        atom = ("sum", frozenset(primitive.items()))
        self.sums.setdefault(atom, primitive)
        return content, atom

    def is_log_of_one(self, terms: Sum) -> bool:
        """For a sum of multiples of logarithms, such as log(√2 + 1) + log(√2 - 1)."""
        if not all(len(m) == 1 and all(a[0] == "log" and k == 1 for a, k in m) for m in terms):
            return False
        whole = _scale(terms, Fraction(lcm(*(c.denominator for c in terms.values()))))
        factors = sum(abs(c) for m, c in whole.items() for atom, _ in m if atom[1][0] == "sum")
        return 0 < factors <= _MOST_FACTORS and not self.cleared(
            _add(self.exp(whole), _constant(Fraction(-1)))
        )

    def cleared(self, terms: Sum) -> Sum:
        """Multiply by each denominator, and expand the whole powers of sums, outermost first."""
        for atom, inner in reversed(list(self.sums.items())):
            groups: dict[int, Sum] = {}
            for monomial, c in terms.items():
                exponents = dict(monomial)
                whole, exponents[atom] = divmod(exponents.get(atom, Fraction(0)), 1)
                groups.setdefault(whole, {}).update(_term(c, exponents))
            lowest = min([0, *groups])
            terms = _add(*(self.times(g, self.power(inner, Fraction(k - lowest))) for k, g in groups.items()))
        return terms


def _constant(c: Fraction) -> Sum:
    return {_ONE: c} if c else {}


def _atom(atom: Atom) -> Sum:
    return {frozenset({(atom, Fraction(1))}): Fraction(1)}


def _term(c: Fraction, exponents: dict[Atom, Fraction]) -> Sum:
    """c * Π atom^e, with the exponents of primes reduced to [0, 1)."""
    for atom, e in exponents.items():
        if atom[0] == "prime" and (whole := floor(e)):
            if abs(whole) > _LARGEST_POWER:
                raise OverflowError
            c *= Fraction(atom[1]) ** whole
            exponents[atom] = e - whole
    return {frozenset((atom, e) for atom, e in exponents.items() if e): c}


def _scale(terms: Sum, factor: Fraction) -> Sum:
    return {monomial: c * factor for monomial, c in terms.items()}


def _add(*sums: Sum) -> Sum:
    total: Sum = {}
    for terms in sums:
        for monomial, c in terms.items():
            total[monomial] = total[monomial] + c if monomial in total else c
    return {monomial: c for monomial, c in total.items() if c}


def _is_small_rational(terms: Sum) -> bool:
    return terms.keys() <= {_ONE} and abs(terms.get(_ONE, Fraction(0))) < 1000


def _positive(terms: Sum) -> bool:
    return bool(terms) and all(c > 0 and all(a[0] in _POSITIVE for a, _ in m) for m, c in terms.items())


def _radical(c: Fraction, e: Fraction) -> Sum:
    if e.denominator == 1 and abs(e) < _LARGEST_POWER:
        return _constant(c**e.numerator)
    return _term(Fraction(1), {prime: k * e for prime, k in _primes(c).items()})


def _primes(c: Fraction) -> dict[Atom, Fraction]:
    """A large cofactor stands as if it were prime, which can only hide a zero."""
    return {
        ("prime", int(p)): Fraction(k * side)
        for n, side in ((fmpz(c.numerator), 1), (fmpz(c.denominator), -1))
        for p, k in (n.factor() if n.bit_length() <= 128 else n.factor_smooth(12))
    }
