"""First derivatives, as SymPy writes them. Its `diff` is slow, as it asks of each part whether that is 0."""

from functools import lru_cache

import sympy as sp
from sympy import Expr

from certeq.core.nodes import free_in


@lru_cache(maxsize=1 << 14)
def diff(term: Expr, x: sp.Symbol) -> Expr:
    if x not in free_in(term):
        return sp.S.Zero
    args = term.args
    match term:
        case sp.Add():
            return sp.Add(*(diff(arg, x) for arg in args))
        case sp.Mul():
            slopes = {i: diff(arg, x) for i, arg in enumerate(args) if x in free_in(arg)}
            return sp.Add(*(sp.Mul(*args[:i], slope, *args[i + 1 :]) for i, slope in slopes.items()))
        case sp.Pow():
            base, exponent = args
            growth = diff(exponent, x) * sp.log(base) if x in free_in(exponent) else 0
            return term * (growth + diff(base, x) * exponent / base)
        case sp.exp() | sp.log():
            return term.fdiff() * diff(args[0], x)
    return term.diff(x)
