"""Single payoffs at which a formula is undefined. A continuous lottery pays them with probability 0.

Its range is cut there, and each part is open. Cutting at any points of the range is sound.
"""

from collections.abc import Iterable
from functools import cmp_to_key

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Abs, Equal, Less, Max, Min, Relation
from certeq.core.sign import holds, sign
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.inversion import preimages


def gaps(needs: Iterable[Boolean], t: sp.Symbol, low: Expr, high: Expr) -> list[Expr]:
    """Those that have a closed form, in rising order. Those with symbols are kept within the range."""
    fixed: set[Expr] = set()
    moving: set[Expr] = set()
    for need in needs:
        if t not in need.free_symbols or need.has(Binder):
            continue
        for point in _turns(need, t):
            inside = [Less(low, point), Less(point, high)]
            if any(not side.free_symbols and not holds(side) for side in inside):
                continue
            there = substitute(need, {t: point})
            if there.free_symbols or holds(there) is not False:
                continue
            if not any(part.free_symbols for part in (point, *inside)):
                fixed.add(point)
            elif _is_positive_size(need) and point.is_polynomial():
                above = point if low is -sp.oo else Max(low, point)
                moving.add(above if high is sp.oo else Min(high, above))
    cuts = sorted(sp.ordered(fixed), key=cmp_to_key(_compared))
    for point in sp.ordered(moving):
        cuts = _inserted(point, cuts)
    return cuts


def _inserted(point: Expr, cuts: list[Expr]) -> list[Expr]:
    """In rising order at every value of the symbols."""
    if not cuts:
        return [point]
    return [Min(point, cuts[0]), *_inserted(Max(point, cuts[0]), cuts[1:])]


def _compared(first: Expr, second: Expr) -> int:
    return sign(first - second) or 0


def _turns(need: Boolean, t: sp.Symbol) -> set[Expr]:
    """Zeros of the terms that it compares."""
    terms = {relation.lhs - relation.rhs for relation in need.atoms(Relation)}
    terms |= {size.args[0] for size in need.atoms(Abs)}
    factors = {factor for term in terms for factor in sp.Mul.make_args(term) if t in factor.free_symbols}
    return {zero for factor in factors for zero in _zeros(factor, t)}


def _zeros(term: Expr, t: sp.Symbol) -> list[Expr]:
    if (found := preimages(term, t)) is not None:
        return [zero.value for zero in found if not zero.conditions]
    polynomial = term.as_poly(t)
    if polynomial is None or polynomial.degree() > 4 or not all(c.is_Rational for c in polynomial.coeffs()):
        return []
    return [zero for zero in sp.roots(polynomial, cubics=False, quartics=False) if zero.is_real]


def excludes_zero(need: Boolean) -> bool:
    """Whether it asks only that some term not be 0."""
    return _is_divisor(need) or _is_positive_size(need)


def _is_divisor(need: Boolean) -> bool:
    return isinstance(need, sp.Not) and isinstance(need.args[0], Equal)


def _is_positive_size(need: Boolean) -> bool:
    """Whether it asks that a size or a square be positive, or that a size not be 0."""
    if _is_divisor(need):
        return 0 in (sides := need.args[0].args) and any(isinstance(side, Abs) for side in sides)
    if not (isinstance(need, Less) and need.lhs == 0):
        return False
    return isinstance(need.rhs, Abs) or bool(need.rhs.is_Pow and need.rhs.exp.is_even)
