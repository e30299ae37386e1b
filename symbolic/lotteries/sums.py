"""Sums: term by term if they are short, in closed form if the table has them, and otherwise as a `Sum`.

The table has R(m) r^m and P(m) r^m/m!, for a rational function R and a polynomial P, with m = 0, 1, …
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial, reduce
from itertools import pairwise
from math import factorial
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError, LimitError
from certeq.core.nodes import Equal, If, Kink, Less, Relation, Whole, branches_of
from certeq.core.sign import Point, holds
from certeq.core.zero import is_zero
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder, Exists, Throughout
from certeq.symbolic.terms.formula import Formula, record, require, require_defined
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.sums import Sum

_M = sp.Dummy("m")
_MOST = 64  # terms of a product that is multiplied out
_NO_VALUE = "the sum has no finite value"  # a mean has a reason of its own, and must converge absolutely
_as_typed: ContextVar[bool] = ContextVar("as_typed", default=False)


class _NoClosedFormError(Exception):
    pass


@contextmanager
def sums_as_typed(wanted: bool = True) -> Iterator[None]:
    """Within, an infinite sum stays a `Sum`, so that a claim can say how it diverges."""
    token = _as_typed.set(wanted)
    try:
        yield
    finally:
        _as_typed.reset(token)


def count(low: Expr, high: Expr) -> int | None:
    """The number of terms, if both ends are numbers. It states that they are whole."""
    for end in (low, high) if high is not sp.oo else (low,):
        if end in (sp.oo, -sp.oo) or (not end.free_symbols and holds(Whole(end)) is False):
            raise InputError("a sum runs from a whole number to a whole number, or to oo")
        require(Whole(end), "the ends of a sum must be whole numbers")
    return max(int(high - low) + 1, 0) if (high - low).is_Integer else None


def for_each(n: sp.Symbol, condition: Boolean, low: Expr, high: Expr) -> Boolean:
    """The condition holds for every whole n of the range."""
    known = {atom: sp.true for atom in condition.atoms(Whole) if _is_whole(atom.args[0], n)}
    for atom in condition.atoms(Relation) if low.is_Integer else ():
        gap = substitute(atom.rhs - atom.lhs, {n: _M + low})
        for side in (1, -1) if gap.free_symbols == {_M} else ():
            if signs := _signs(side * gap):
                verdicts = {-side * each in atom.signs for each in signs}
                known |= {atom: sp.S(verdicts.pop())} if len(verdicts) == 1 else {}
    condition = condition.xreplace(known)
    if n not in condition.free_symbols:
        return condition if high is sp.oo else Less(high, low) | condition
    outside = Less(n, low) | ~Whole(n) | (sp.false if high is sp.oo else Less(high, n))
    return Throughout.bind(
        sp.Symbol(n.name), lambda v: (outside | condition).xreplace({n: v}), low - 1, high + 1
    )


def _is_whole(term: Expr, n: sp.Symbol) -> bool:
    return bool(term.is_polynomial(n) and n in term.free_symbols) and all(
        c.is_Integer for c in sp.Poly(term, n).coeffs()
    )


def _signs(term: Expr) -> set[int]:
    """{1} or {0, 1}, if its form shows that it is positive, or never negative, for m >= 0."""
    if _M not in term.free_symbols:
        return {1} if holds(Less(0, term)) else set()
    if term.is_polynomial(_M):
        polynomial = sp.Poly(term, _M)
        return {1, int(polynomial.TC() != 0)} if all(map(_signs, polynomial.coeffs())) else set()
    parts = [_signs(arg) for arg in term.args[: 1 if term.is_Pow else None] if isinstance(arg, Expr)]
    if (term.is_Add or term.is_Mul) and all(parts):
        return {1} if (any if term.is_Add else all)(part == {1} for part in parts) else {0, 1}
    positive = isinstance(term, sp.exp) or (isinstance(term, sp.Pow | sp.gamma) and parts == [{1}])
    return {1} if positive else set()


def geometric_ratio(term: Expr, n: sp.Symbol, low: Expr) -> Expr | None:
    """The number r > 0 such that the term is a positive multiple of r^n."""
    try:
        return _exponential(substitute(term, {n: _M + low}))[1]
    except _NoClosedFormError:
        return None


def rises(term: Expr, n: sp.Symbol, low: Expr) -> bool:
    """Whether its form shows that it never falls from one whole n to the next."""
    try:
        terms = _by_ratio(_terms(substitute(term, {n: _M + low})), 0)
    except _NoClosedFormError:
        return False
    steps = [(r, sp.expand(r * substitute(f, {_M: _M + 1}) - f)) for r, f in terms.items()]
    return not term.has(sp.gamma) and all(step == 0 or (_signs(r) and _signs(step)) for r, step in steps)


def summed(n: sp.Symbol, term: Formula, low: Expr, high: Expr, diverges: str = _NO_VALUE) -> Expr:
    if (size := count(low, high)) is not None and size <= limits.TERMS.most:
        return sp.Add(*(term.use({n: low + k}) for k in range(size)))
    for need in term.requirements:
        require(for_each(n, need.condition, low, high), need.reason)
    if not (high is sp.oo and _as_typed.get()):
        with suppress(_NoClosedFormError, LimitError):
            closed = record(partial(_closed, n, term.expr, low, high, diverges))
            if closed.domain is not sp.false:
                return closed.use()
    if size is not None:
        limits.TERMS.check(size)
    node = Sum.bind(sp.Symbol(n.name), lambda v: substitute(term.expr, {n: v}), low, high)
    require(Exists(node) if high is sp.oo else sp.true, diverges)
    return node


def _closed(n: sp.Symbol, body: Expr, low: Expr, high: Expr, diverges: str) -> Expr:
    switch = next((s for s in sp.preorder_traversal(body) if isinstance(s, If | Kink) and s.has(n)), None)
    _need(not any(n in binder.free_symbols for binder in body.atoms(Binder)))
    if switch is None:
        if high is sp.oo and any(_starts_late(call.args[0], n, low) for call in body.atoms(sp.gamma)):
            earlier = record(lambda: require_defined(body)).at({n: low - 1})
            _need(earlier.domain is sp.true)
            return _closed(n, body, low - 1, high, diverges) - earlier.expr
        terms = _terms(substitute(body, {n: _M + low}))
        return _infinite(terms, diverges) if high is sp.oo else _finite(terms, high - low + 1)
    test, *branches = branches_of(switch)
    if n not in test.free_symbols:
        sums = [
            record(partial(_closed, n, substitute(body, {switch: b}), low, high, diverges)) for b in branches
        ]
        for guard, each in zip((test, ~test), sums, strict=True):
            require(~guard | each.domain, diverges)
        return If(test, *(each.expr for each in sums))
    _need(high is sp.oo and low.is_Integer)
    start = max(low, _last_turn(test, n) + 1)
    limits.TERMS.check(start - low)
    _need((truth := Point({n: start}).holds(test)) is not None)
    first = (substitute(body, {n: k}) for k in range(low, start))
    return sp.Add(*first) + _closed(n, substitute(body, {switch: branches[not truth]}), start, high, diverges)


def _starts_late(argument: Expr, n: sp.Symbol, low: Expr) -> bool:
    """Whether the first factorial of the sum is past 0!."""
    return bool((argument - n + low).is_Integer and 1 < argument - n + low <= _MOST)


def _last_turn(test: Boolean, n: sp.Symbol) -> Expr:
    """A whole number beyond which the test keeps its truth."""
    last = -sp.oo
    _need(test.free_symbols == {n} and not test.has(Whole, If, Kink))
    for relation in test.atoms(Relation):
        gap = relation.lhs - relation.rhs
        _need(
            all(t.kind == 0 and t.factor.is_polynomial(_M) for t in _terms(gap.xreplace({n: _M})))
        )  # continuous
        _need(all(holds(Less(0, p.base)) for p in gap.atoms(sp.Pow) if p.exp.has(n)))
        _need((zeros := preimages(gap, n)) is not None)
        for zero in zeros or ():
            _need((ball := Point().ball(zero.value, 64)).is_finite() and abs(ball) < 10**9)
            last = max(last, sp.S(int(ball.upper().ceil().unique_fmpz())))
    return last


class _Term(NamedTuple):
    """factor * ratio^m, and over m! if `kind` is 1."""

    factor: Expr  # in m
    ratio: Expr = sp.S.One
    kind: int = 0


def _terms(node: Expr) -> list[_Term]:
    if _M not in node.free_symbols or node.is_rational_function(_M):
        return [_Term(node)]
    if node.is_Add:
        return [term for arg in node.args for term in _terms(arg)]
    if node.is_Mul:
        return reduce(_times, map(_terms, node.args))
    if isinstance(node, sp.log):
        scale, ratio = _exponential(node.args[0])
        return [_Term(apply(sp.log, scale) + _M * apply(sp.log, ratio))]
    base, exponent = node.as_base_exp()
    if _M not in base.free_symbols:
        offset, slope = _line(exponent)
        positive = not base.free_symbols and holds(Less(0, base))
        _need(positive or (slope.is_Integer and offset.is_Integer))
        return [_Term(_power(base, offset), _power(base, slope))]
    if isinstance(base, sp.gamma) and exponent == -1:
        offset, slope = _line(base.args[0])
        _need(slope == offset == 1)
        return [_Term(sp.S.One, kind=1)]
    if exponent.is_Integer and 1 < exponent <= 8:
        return reduce(_times, [_terms(base)] * int(exponent))
    _need(node.is_Pow and _M not in exponent.free_symbols)
    if not base.is_rational_function(_M):
        return [_Term(*(power(part, exponent) for part in _exponential(base)))]
    return [_Term(node)]


def _power(base: Expr, exponent: Expr) -> Expr:
    return apply(sp.exp, exponent) if base is sp.E else power(base, exponent)


def _line(term: Expr) -> tuple[Expr, Expr]:
    _need(term.is_polynomial(_M) and _M not in (slope := term.diff(_M)).free_symbols)
    return substitute(term, {_M: 0}), slope


def _exponential(node: Expr) -> tuple[Expr, Expr]:
    """Positive numbers c and r, such that it is c r^m."""
    term, *others = _terms(node)
    _need(not (others or term.kind or term.factor.free_symbols or term.ratio.free_symbols))
    _need(holds(Less(0, term.factor)) and holds(Less(0, term.ratio)))
    return term.factor, term.ratio


def _times(first: list[_Term], second: list[_Term]) -> list[_Term]:
    _need(len(first) * len(second) <= _MOST and all(a.kind + b.kind < 2 for a in first for b in second))
    return [_Term(a.factor * b.factor, a.ratio * b.ratio, a.kind + b.kind) for a in first for b in second]


def _by_ratio(terms: list[_Term], kind: int) -> dict[Expr, Expr]:
    factors: dict[Expr, Expr] = defaultdict(int)
    for term in terms:
        if term.kind == kind:
            factors[term.ratio] += term.factor
    return {ratio: sp.S(factor) for ratio, factor in factors.items() if factor != 0}


def _coefficients(polynomial: Expr) -> list[Expr]:
    """Of the binomial coefficients C(m, k), which are its differences at 0."""
    _need(polynomial.is_polynomial(_M) and (degree := max(sp.degree(polynomial, _M), 0)) <= 24)
    values = [substitute(polynomial, {_M: k}) for k in range(degree + 1)]
    found: list[Expr] = []
    while values:
        found.append(sp.expand_mul(values[0]) if found else values[0])
        values = [b - a for a, b in pairwise(values)]
    return found


def _geometric(polynomial: Expr, r: Expr) -> Expr:
    return sp.Add(*(c * r**k / (1 - r) ** (k + 1) for k, c in enumerate(_coefficients(polynomial))))


def _infinite(terms: list[_Term], diverges: str) -> Expr:
    total, factors = sp.S.Zero, _by_ratio(terms, 0)
    for r, polynomial in _by_ratio(terms, 1).items():
        total += apply(sp.exp, r) * sp.Add(
            *(c * r**k / factorial(k) for k, c in enumerate(_coefficients(polynomial)))
        )
    for r in [r for r, factor in factors.items() if not factor.is_polynomial(_M)]:
        total += _fractions(factors.pop(r), r, alternating=diverges == _NO_VALUE)
    for r, polynomial in factors.items():
        if (small := _decided(Less(-1, r) & Less(r, 1))) is sp.true:
            total += _geometric(polynomial, r)
            continue
        # Terms that do not shrink must cancel, which those with other ratios may do where the ratios meet.
        alike = [(_decided(Equal(r, s)), _coefficients(other)) for s, other in factors.items()]
        degree = max(len(own) for _, own in alike)
        sums = (sp.Add(*(If(same, own[k], 0) for same, own in alike if own[k:])) for k in range(degree))
        cancels = sp.And(*(_decided(Equal(each, 0)) for each in sums))
        require(small | cancels, diverges)
        if small is not sp.false:
            total += If(small | (cancels is sp.false), _geometric(polynomial, r), 0)
    return total


def _fractions(factor: Expr, r: Expr, alternating: bool) -> Expr:
    """Of a rational function times r^m, by partial fractions whose poles are negative whole numbers."""
    scale, factor = sp.factor_terms(factor).as_independent(_M, as_Add=False)
    _need(factor.free_symbols == {_M} and not r.free_symbols and factor.is_rational_function(_M))
    _need(all(a.is_Rational or a == _M for a in factor.atoms()) and not factor.atoms(sp.Function))
    _need(r == 1 or (r == -1 and alternating) or holds(Less(-1, r) & Less(r, 1) & ~Equal(r, 0)))
    total, residues = sp.S.Zero, sp.S.Zero
    parts = sp.Add.make_args(sp.apart(factor, _M))
    _need(is_zero(sp.Add(*parts) - factor))
    for part in parts:
        if part.is_polynomial(_M):
            _need(r not in (1, -1))
            total += _geometric(part, r)
            continue
        c, pole = part.as_independent(_M, as_Add=False)
        _need(pole.is_Pow and (a := pole.base - _M).is_Integer and 1 <= a <= _MOST)
        order = -pole.exp
        before = sp.Add(*(r**k / sp.S(k) ** order for k in range(1, a)))
        if r == 1:
            _need(order == 1 or order.is_even)
            residues += c * int(order == 1)
            total += c * ((0 if order == 1 else sp.zeta(order)) - before)
        else:
            _need(order == 1)
            total += c * (-apply(sp.log, 1 - r) - before) / r**a
    _need(residues == 0)
    return scale * total


def _finite(terms: list[_Term], size: Expr) -> Expr:
    _need(not any(term.kind for term in terms))
    total = sp.S.Zero
    for r, polynomial in _by_ratio(terms, 0).items():
        _need(all(holds(~Equal(p.base, 0)) for p in r.atoms(sp.Pow) if p.exp.is_negative))
        counts = enumerate(_coefficients(polynomial), 1)
        level = sp.Add(*(c * sp.Mul(*(size - j for j in range(k))) / factorial(k) for k, c in counts))
        if (flat := _decided(Equal(r, 1))) is sp.true:
            total += level
        else:
            rest = _geometric(substitute(polynomial, {_M: _M + size}), r)
            total += If(flat, level, _geometric(polynomial, r) - power(r, size) * rest)
    return If(Less(size, 0), 0, total)


def _decided(condition: Boolean) -> Boolean:
    if condition.free_symbols:
        return condition
    _need((truth := holds(condition)) is not None)
    return sp.S(truth)


def _need(condition: Any) -> None:
    if not condition:
        raise _NoClosedFormError
