"""Expectations in closed form, of sums of terms t^a e^(bt). Being exact, they let ties be recognised."""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from math import comb, factorial, perm, prod

import sympy as sp
from sympy import Expr

from certeq.core.errors import LimitError
from certeq.core.nodes import If, Less
from certeq.core.sign import holds, sign
from certeq.symbolic.terms.algebra import apply, power

Terms = dict[tuple[Expr, Expr], Expr]  # the coefficient for each a and b
Moment = Callable[[Expr, Expr], Expr]

_ZERO, _ONE = sp.S.Zero, sp.S.One
_MOST = 64  # terms, and the highest power


class _NoClosedFormError(Exception):
    """Or the moment does not converge."""


def closed_form(body: Expr, t: sp.Symbol, moment: Moment, *, logarithmic: bool = False) -> Expr | None:
    """The body with each term replaced by its moment. If `logarithmic`, a term is log(t)^a t^b."""
    if isinstance(body, If) and t not in body.args[0].free_symbols:
        parts = [closed_form(part, t, moment, logarithmic=logarithmic) for part in body.args[1:]]
        return None if None in parts else If(body.args[0], *parts)
    atoms = {sp.log(t): (_ONE, _ZERO), t: (_ZERO, _ONE)} if logarithmic else {t: (_ONE, _ZERO)}
    try:
        return sp.Add(*(c * moment(a, b) for (a, b), c in _terms(sp.S(body), t, atoms).items()))
    except (_NoClosedFormError, LimitError):
        return None


def elementary(low: Expr, high: Expr, a: Expr, b: Expr) -> Expr:
    """The integral of t^a e^(bt), by its antiderivative."""
    if b == 0:
        _need(a.is_Rational and not {low, high} & {sp.oo, -sp.oo} and (a >= 0 or _positive(low)))
        if a == -1:
            return apply(sp.log, high) - apply(sp.log, low)
        return (power(high, a + 1) - power(low, a + 1)) / (a + 1)
    _need(_natural(a) and not b.free_symbols and bool(rising := sign(b)))

    def antiderivative(end: Expr) -> Expr:
        if end in (sp.oo, -sp.oo):
            _need(end * rising is -sp.oo)
            return _ZERO
        terms = ((-1) ** k * perm(a, k) * end ** (a - k) / b ** (k + 1) for k in range(a + 1))
        return apply(sp.exp, b * end) * sp.Add(*terms)

    return antiderivative(high) - antiderivative(low)


def uniform(low: Expr, high: Expr, a: Expr, b: Expr) -> Expr:
    return _ONE if a == b == 0 else elementary(low, high, a, b) / (high - low)


def exponential(rate: Expr, a: Expr, b: Expr) -> Expr:
    _need(_positive(a + 1) and (b == 0 or _positive(rate - b)))
    return rate * apply(sp.gamma, a + 1) / power(rate - b, a + 1)


def normal(mean: Expr, sd: Expr, a: Expr, b: Expr) -> Expr:
    """The factor e^(bt) shifts the mean by b sd^2."""
    _need(_natural(a))
    even = range(0, a + 1, 2)
    terms = (comb(a, k) * prod(range(1, k, 2)) * sd**k * (mean + b * sd**2) ** (a - k) for k in even)
    return apply(sp.exp, b * mean + b**2 * sd**2 / 2) * sp.Add(*terms)


def lomax(shape: Expr, scale: Expr, a: Expr, b: Expr) -> Expr:
    _need(b == 0 and (a == 0 or (_positive(a + 1) and _positive(shape - a))))
    if _natural(a):
        return factorial(a) * scale**a / prod(shape - k for k in range(1, a + 1))
    return power(scale, a) * apply(sp.gamma, a + 1) * apply(sp.gamma, shape - a) / apply(sp.gamma, shape)


def _terms(node: Expr, t: sp.Symbol, atoms: dict[Expr, tuple[Expr, Expr]]) -> Terms:
    if node in atoms:
        return {atoms[node]: _ONE}
    if t not in node.free_symbols:
        return {(_ZERO, _ZERO): node}
    if node.is_Add or node.is_Mul:
        return reduce(_plus if node.is_Add else _times, (_terms(arg, t, atoms) for arg in node.args))
    if node.is_Pow and _natural(node.exp):
        return reduce(_times, [_terms(node.base, t, atoms)] * int(node.exp))
    if node.is_Pow and node.base == t and t not in node.exp.free_symbols:
        return {(atoms[t][0] * node.exp, atoms[t][1] * node.exp): _ONE}
    _need(isinstance(node, sp.exp) or (node.is_Pow and _positive(node.base)))
    linear = _terms(node.exp * (apply(sp.log, node.base) if node.is_Pow else 1), t, atoms)
    _need(linear.keys() <= {(_ZERO, _ZERO), (_ONE, _ZERO)})
    return {(_ZERO, linear.get((_ONE, _ZERO), _ZERO)): apply(sp.exp, linear.get((_ZERO, _ZERO), _ZERO))}


def _plus(first: Terms, second: Terms) -> Terms:
    return {key: first.get(key, 0) + second.get(key, 0) for key in first | second}


def _times(first: Terms, second: Terms) -> Terms:
    product: Terms = defaultdict(int)
    for (a, b), c in first.items():
        for (p, q), d in second.items():
            product[a + p, b + q] += c * d
    _need(len(product) <= _MOST and all(c.count(sp.Add) < 4 * _MOST for c in product.values()))
    return product


def _natural(a: Expr) -> bool:
    return bool(a.is_Integer and 0 <= a <= _MOST)


def _positive(value: Expr) -> bool:
    return not value.free_symbols and bool(holds(Less(0, value)))


def _need(condition: bool) -> None:
    if not condition:
        raise _NoClosedFormError
