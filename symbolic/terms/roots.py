"""`root(f, v)`: the one real v at which f is 0, written out where that can be done exactly.

Let f be continuous, piecewise linear and falling. The root lies beyond a kink t just when f(t) > 0. That says
which branch each kink takes at the root, and what is left is a linear equation. A root that has been written
out is an ordinary formula, so every back end runs it at full speed.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Max, Min, Relation, branches_of, fold
from certeq.core.sign import decided
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Exists, Expectation, Integrable, Integral
from certeq.symbolic.terms.formula import Formula, require
from certeq.symbolic.terms.inversion import preimages

NO_ROOT = "root(…) needs exactly one value at which its formula is 0"
_MOST_SLOPES = 8


class Trend(NamedTuple):
    """Where the condition holds, f is continuous and piecewise linear, and each slope has this sign."""

    sign: int
    condition: Boolean


def root(formula: Formula, v: sp.Symbol, trend: Trend | None = None, hints: tuple[Expr, ...] = ()) -> Expr:
    """With its domain stated. `trend` may come from the formula as it was before its means were taken."""
    f, trend = formula.expr, trend or trend_of(formula.expr, v)
    shown = {Integrable(*mean.args) for mean in f.atoms(Expectation)}  # a lottery checks these
    for need in formula.requirements:
        if v not in need.condition.free_symbols:
            require(need.condition, need.reason)
    conditions = (need.condition for need in formula.requirements if v in need.condition.free_symbols)
    domain = sp.And(*(condition for condition in conditions if not condition.atoms(Integrable) & shown))

    def implicit(within: Boolean) -> Equivalent:
        return Equivalent.bind(
            sp.Symbol(v.name), lambda w: (f.xreplace({v: w}), within.xreplace({v: w})), *hints
        )

    binders = [node for node in f.atoms(Binder) if v in node.free_symbols]
    converges = all(isinstance(part, Exists) for part in sp.And.make_args(domain))
    if trend and trend.condition is sp.true and binders and not f.has(Expectation) and converges:
        # Its slopes are bounded, so its integrals converge for every v or for none.
        require(substitute(domain, {v: 0}), "an expectation within root(…) diverges")
        return implicit(sp.true)
    solved, value = (sp.false, sp.S.Zero) if binders else _solved(f, v, trend)
    otherwise = implicit(domain & ~solved)
    require(solved & substitute(domain, {v: value}) | ~solved & Exists(otherwise), NO_ROOT)
    return If(solved, value, otherwise)


def trend_of(f: Expr, v: sp.Symbol) -> Trend | None:
    if not is_piecewise_linear(f, v) or any(v in node.free_symbols for node in f.atoms(Integral)):
        return None
    slopes = slopes_of(f, v)
    for sign in (-1, 1):
        if (condition := sp.And(*(decided(Less(0, sign * slope)) for slope in slopes))) is not sp.false:
            return Trend(sign, condition)
    return None


def is_piecewise_linear(f: Expr, v: sp.Symbol) -> bool:
    """And continuous, in v. It may be a mean of such functions."""
    if f == v or v not in f.free_symbols:
        return True
    if isinstance(f, Expectation | Integral):
        return not any(end.has(v) for end in f.outer) and is_piecewise_linear(f.body, v)
    if isinstance(f, If | Kink):
        test, then, otherwise = _branches(f)
        if not (is_piecewise_linear(then, v) and is_piecewise_linear(otherwise, v)):
            return False
        if v not in test.free_symbols:
            return True
        kink = _kink(test, v)
        return kink is not None and sp.expand(substitute(then - otherwise, {v: kink.at})) == 0
    moving = [arg for arg in f.args if v in arg.free_symbols]
    return bool(f.is_Add or (f.is_Mul and len(moving) == 1)) and all(
        is_piecewise_linear(a, v) for a in moving
    )


def _solved(f: Expr, v: sp.Symbol, trend: Trend | None) -> tuple[Boolean, Expr]:
    """A condition, and what is then the only zero of f."""
    if trend:

        def at_root(test: Relation) -> Boolean:
            kink = _kink(test, v)
            assert kink
            side = -trend.sign * sp.sign(kink.slope) * substitute(f, {v: kink.at})  # that of lhs - rhs
            return decided(test.func(side, 0))

        if is_piecewise_linear(f, v):
            level, slope = _line(f, v, at_root)
            return trend.condition, (level / -slope if trend.sign < 0 else -level / slope)
    # With these in it, an inversion in symbols may miss a zero.
    doubtful = [*f.atoms(If, Kink), *(power.base for power in f.atoms(sp.Pow) if power.exp.free_symbols)]
    found = None if any(v in part.free_symbols for part in doubtful) else preimages(f, v)
    if found and len(found) == 1:
        value = found[0].value.replace(_is_log_of_exp, lambda node: node.args[0].exp)
        return sp.And(*(each for each in found[0].conditions if not _is_evident(each))), value
    return sp.false, sp.S.Zero


def _is_log_of_exp(node: Expr) -> bool:
    return isinstance(node, sp.log) and isinstance(node.args[0], sp.exp)


def _is_evident(condition: Boolean) -> bool:
    """That an exponential is positive, or a root not negative, as undoing one for a sure amount asks."""
    if not isinstance(condition, Less | AtMost) or condition.lhs != 0:
        return False
    term = condition.rhs
    is_root = term.is_Pow and term.exp.is_Rational and not term.exp.is_Integer
    return isinstance(term, sp.exp) or (is_root and isinstance(condition, AtMost))


class _Kink(NamedTuple):
    at: Expr
    slope: sp.Rational  # of the test's left side less its right side


def _kink(test: Boolean, v: sp.Symbol) -> _Kink | None:
    """Where a comparison of two linear functions of v turns."""
    if not isinstance(test, Relation) or isinstance(test, Equal):
        return None
    level, moving = sp.expand_mul(test.lhs - test.rhs, deep=False).as_independent(v, as_Add=True)
    slope = moving / v
    return _Kink(-level / slope, slope) if slope.is_Rational and slope != 0 else None


def _line(f: Expr, v: sp.Symbol, decide: Callable[[Relation], Boolean]) -> tuple[Expr, Expr]:
    """The level and the slope of f, with each test on v replaced as `decide` says."""
    if v not in f.free_symbols:
        return f, sp.S.Zero
    if f == v:
        return sp.S.Zero, sp.S.One
    if isinstance(f, If | Kink):
        test, *branches = _branches(f)
        test = decide(test) if v in test.free_symbols else test
        then, otherwise = (_line(branch, v, decide) for branch in branches)
        return If(test, then[0], otherwise[0]), If(test, then[1], otherwise[1])
    if f.is_Add:
        levels, slopes = zip(*(_line(term, v, decide) for term in f.args), strict=True)
        return sp.Add(*levels), sp.Add(*slopes)
    factor, moving = _factors(f, v)
    level, slope = _line(moving, v, decide)
    return factor * level, factor * slope


def slopes_of(f: Expr, v: sp.Symbol) -> list[Expr]:
    """Every slope of f lies between the least and the greatest of these."""
    if v not in f.free_symbols or f == v:
        return [sp.S.One if f == v else sp.S.Zero]
    if isinstance(f, Expectation):
        slopes = slopes_of(f.body, v)
        if any(f.variable in slope.free_symbols for slope in slopes):
            return [Expectation(f.variable, slope) for slope in _extremes(slopes)]
        return slopes
    if isinstance(f, If | Kink):
        return _fewer([slope for branch in _branches(f)[1:] for slope in slopes_of(branch, v)])
    if f.is_Add:
        sums = [sp.S.Zero]
        for term in f.args:
            sums = _fewer([a + b for a, b in product(sums, slopes_of(term, v))])
        return sums
    factor, moving = _factors(f, v)
    return [factor * slope for slope in slopes_of(moving, v)]


def _fewer(slopes: list[Expr]) -> list[Expr]:
    slopes = list(dict.fromkeys(slopes))
    return _extremes(slopes) if len(slopes) > _MOST_SLOPES or all(s.is_Rational for s in slopes) else slopes


def _extremes(slopes: list[Expr]) -> list[Expr]:
    return list(dict.fromkeys([fold(Min, slopes), fold(Max, slopes)]))


def _factors(product: Expr, v: sp.Symbol) -> tuple[Expr, Expr]:
    (moving,) = (arg for arg in product.args if v in arg.free_symbols)
    return sp.Mul(*(arg for arg in product.args if arg is not moving)), moving


def _branches(switch: Expr) -> tuple[Any, Expr, Expr]:
    test, then, otherwise = branches_of(switch)
    return (test.args[0], otherwise, then) if isinstance(test, sp.Not) else (test, then, otherwise)
