"""Two products of positive factors, compared factor by factor."""

from collections import Counter

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.proofs.outline.arithmetic.algebra import Algebra
from certeq.proofs.outline.arithmetic.reasons import with_idea
from certeq.proofs.outline.draft import Ground, citing, listed, words
from certeq.proofs.trusted.kernel import Phrase

_MOST_BASES = 6


def factor_by_factor(algebra: Algebra, claim: Boolean) -> Phrase | None:
    """Each factor of the lesser side is at most one of the greater, and those left over are beyond 1."""
    if not isinstance(claim, Less | AtMost) or any(side.is_Add for side in claim.args):
        return None
    (low, over), (high, under) = map(_powers, claim.args)
    lows, highs = low + under, high + over
    bases = [*lows, *highs]
    if not 2 <= len(bases) <= _MOST_BASES or not all(map(algebra.signs.positive, bases)):
        return None
    pairs = [(a, b) for a in lows for b in highs]
    pairs += [*((a, sp.S.One) for a in lows), *((sp.S.One, b) for b in highs)]
    grounds: list[Ground] = []
    compared: list[Boolean] = []
    for a, b in pairs:
        if times := min(side[base] for side, base in ((lows, a), (highs, b)) if base != 1):
            options = ((each, algebra.grounds(each)) for each in (Less(a, b), AtMost(a, b)))
            if found := next((pair for pair in options if pair[1] is not None), None):
                compared.append(found[0])
                grounds += found[1] or ()
                lows, highs = lows - Counter({a: times}), highs - Counter({b: times})
    if lows or highs or (isinstance(claim, Less) and not any(isinstance(each, Less) for each in compared)):
        return None
    shown = [algebra.writer.shown(each) for each in compared if each is not sp.true]
    grounds += [ground for base in bases for ground in algebra.grounds(Less(0, base)) or ()]
    opening = "multiplying across and " * bool(over or under)
    using = citing((each for each in grounds if each not in shown), ", using {}")
    said = words("by {}comparing the positive factors in turn: {}{}", opening, listed(shown), using)
    return with_idea("comparing factors", said)


def _powers(product: Expr) -> tuple[Counter[Expr], Counter[Expr]]:
    """The factors of its numerator and of its denominator, each as often as it occurs."""
    exponents: Counter[Expr] = Counter()
    for factor in sp.Mul.make_args(product):
        base, k = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
        exponents[base] += int(k) if base != 1 else 0
    return +exponents, -exponents
