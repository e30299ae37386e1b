"""Taking a scale k > 0 and a shift c out of a term, by laws that hold wherever the term is defined."""

from collections import defaultdict
from functools import reduce
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Abs, If, Kink, Max, Min, Relation, branches_of
from certeq.proofs.trusted.kernel import need
from certeq.proofs.trusted.rules.signs import Signs
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder

K, C = sp.symbols("k c")
_MOST_TERMS = 400
Terms = dict[Expr, Expr]  # the sum of each key times its value


def degree(term: sp.Basic) -> sp.Rational | None:
    """The d for which the term is k^d times its value at k = 1. A condition that k cannot change has 0."""
    if term == K or not term.has(K):
        return sp.Integer(term == K)
    parts = [degree(arg) for arg in term.args if arg is not sp.S.Zero]
    if None in parts or isinstance(term, Binder):
        return None
    if term.is_Mul:
        return sp.Add(*parts)
    if term.is_Pow and term.exp.is_Rational:
        return parts[0] * term.exp
    if isinstance(term, If):
        parts = parts[1:]  # a condition has the degree 0 or none
    elif not isinstance(term, sp.Add | Kink | Relation):
        return None if any(parts) else sp.S.Zero
    return None if len(set(parts)) != 1 else sp.S.Zero if isinstance(term, Relation) else parts[0]


def tidy(term: sp.Basic, signs: Signs) -> sp.Basic:
    """With the branches taken that the signs decide, and k and c as far outside as they go."""
    if not term.args or isinstance(term, Binder):
        return term
    if isinstance(term, If | Kink):
        test, then, otherwise = branches_of(term)
        if (truth := signs.holds(test)) is not None:
            return tidy(then if truth else otherwise, signs)
    term = apply(term.func, *(tidy(arg, signs) for arg in term.args))
    if term.is_Add and term.has(C) and term.is_polynomial(C):
        powers = separated(term, C, frozenset())
        if all(a.is_Rational for f, a in powers.items() if f != 1):  # as where probabilities sum to 1
            return sp.Add(*(f * a for f, a in powers.items()))
    if isinstance(term, Min | Max | Relation) and not any((arg - C).has(C) for arg in term.args):
        moved = term.func(*(arg - C for arg in term.args))
        return moved if isinstance(term, Relation) else moved + C
    if isinstance(term, sp.log) and (d := degree(term.args[0])):
        return d * sp.log(K) + apply(sp.log, substitute(term.args[0], {K: 1}))
    if term.has(K) and (d := degree(term)) is not None:
        return power(K, d) * substitute(term, {K: 1}) if d else substitute(term, {K: 1})
    return term


def separated(term: Expr, x: sp.Symbol, whole: frozenset[sp.Symbol]) -> Terms:
    """The term as functions of x, with coefficients free of x. A part in the symbols `whole` stays so."""
    if x not in term.free_symbols:
        return {sp.S.One: term}
    if term.free_symbols <= whole:
        return dict([term.as_coeff_Mul(rational=True)[::-1]])
    if term.is_Add:
        return _collected(pair for arg in term.args for pair in separated(arg, x, whole).items())
    if term.is_Mul or (term.is_Pow and term.exp.is_Integer and term.exp > 0):
        factors = term.args if term.is_Mul else (term.base,) * int(term.exp)
        return reduce(_product, (separated(factor, x, whole) for factor in factors))
    if isinstance(term, sp.exp) or (term.is_Pow and term.base.is_Rational and term.base > 0):
        base, exponent = (term.func, term.args[:-1]), separated(term.args[-1], x, frozenset())
        constant = exponent.pop(sp.S.One, sp.S.Zero)
        rest = sp.Add(*(f * a for f, a in exponent.items()))
        return {apply(base[0], *base[1], rest): apply(base[0], *base[1], constant)}
    if isinstance(term, Abs):  # |z| = z + 2 max(-z, 0), and that part is monotone
        z = -term.args[0] if -x in sp.Add.make_args(term.args[0]) else term.args[0]
        return separated(z + 2 * Max(-z, 0), x, whole)
    return {term: sp.S.One}


def _product(first: Terms, second: Terms) -> Terms:
    need(len(first) * len(second) <= _MOST_TERMS)
    return _collected((f * g, a * b) for f, a in first.items() for g, b in second.items())


def _collected(pairs: Any) -> Terms:
    terms: Terms = defaultdict(lambda: sp.S.Zero)
    for f, a in pairs:
        terms[f] += a
    return dict(terms)
