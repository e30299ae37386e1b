"""Whether a formula is weakly monotone in one variable, read from its form alone.

Each answer is about the values of the variable at which the term is defined and the known signs hold. These
need not form an interval, so a pole or a gap cannot mislead.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import Abs, Equal, If, Kink, Max, Min, Relation, branches_of
from certeq.core.sign import holds
from certeq.core.sign_sets import ANY, NONNEGATIVE, POSITIVE, SignSet, product_of, sum_of
from certeq.numeric.analysis.taylor import symbols
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import record, require_defined

Trend = int | None  # 1 never falls, -1 never rises, 0 is constant, None is not known

_RISING = tuple(head for head in MONOTONE if KNOWN[head].trend > 0)


def known_signs(conditions: Iterable[Any]) -> dict[Expr, SignSet]:
    """What the comparisons among these conditions say."""
    known = {}
    for part in (part for condition in conditions for part in sp.And.make_args(condition)):
        if isinstance(part, Relation):
            known[part.rhs - part.lhs] = frozenset(-side for side in part.signs)
    return known


class Monotonicity:
    """`ask` gives the signs of a term without the variable. It is called only if the form does not tell."""

    def __init__(self, x: sp.Symbol, known: Mapping[Expr, SignSet], ask: Callable[[Expr], SignSet]) -> None:
        self.x, self.known, self.ask = x, known, ask

    def trend(self, term: Expr) -> Trend:
        if not self._moves(term):
            return 0
        found = self._by_form(term)
        return self._by_cases(term) if found is None else found

    def signs(self, term: Expr, *, strict: bool = False) -> SignSet:
        """With `strict`, it takes more trouble to rule out 0."""
        found = self.known.get(term, ANY) & self._signs_by_form(term, strict)
        if _one_sided(found, strict):
            return found
        if not self._moves(term):
            return found & self.ask(term)
        for other, its_signs in self.known.items():
            if self._moves(other) and (line := self._affine(term, other)):
                slope, offset = (self.signs(part, strict=strict) for part in line)
                found &= sum_of(product_of(slope, its_signs), offset)
        return found

    def _moves(self, term: Any) -> bool:
        return self.x in symbols(term)

    def _side(self, term: Expr) -> int | None:
        """1 if the term is never negative, -1 if it is never positive."""
        signs = self.signs(term)
        return 1 if -1 not in signs else -1 if 1 not in signs else None

    def _affine(self, term: Expr, other: Expr) -> tuple[Expr, Expr] | None:
        """a and b, without the variable, such that the term is a*other + b."""
        (b, moving), (d, base) = (each.as_independent(self.x, as_Add=True) for each in (term, other))
        (a, shape), (c, its_shape) = (each.as_independent(self.x, as_Add=False) for each in (moving, base))
        divides = c.is_Rational or (a / c).is_Rational or (not symbols(c) and holds(~Equal(c, 0)))
        if shape != its_shape or not divides:
            return None
        return a / c, b - a / c * d

    def _signs_by_form(self, term: Expr, strict: bool) -> SignSet:
        if term.is_Rational:
            return frozenset({int(term.p > 0) - int(term.p < 0)})
        if isinstance(term, sp.exp):
            return POSITIVE
        if isinstance(term, Abs):
            return NONNEGATIVE
        if isinstance(term, If | Kink) and self._moves(term) and isinstance(test := _test(term), Relation):
            return frozenset().union(*(case.signs(part) for case, part in self._cases(term, test)))
        part = self.signs if self._moves(term) else self._unasked
        if term.is_Add or term.is_Mul:
            return reduce(
                sum_of if term.is_Add else product_of, (part(arg, strict=strict) for arg in term.args)
            )
        if term.is_Pow and term.exp.is_Rational:
            base = part(term.base, strict=strict) - ({0} if term.exp < 0 else set())
            return base if term.exp.is_odd else frozenset(map(abs, base))
        if term.is_Pow and -1 not in (base := part(term.base, strict=strict)):
            return base | POSITIVE
        return ANY

    def _unasked(self, term: Expr, *, strict: bool) -> SignSet:
        return self.known.get(term, ANY) & self._signs_by_form(term, strict)

    def _by_form(self, term: Expr) -> Trend:
        if term == self.x:
            return 1
        if term.is_Add or isinstance(term, Min | Max):
            return _together(map(self.trend, term.args))
        if term.is_Mul:
            return self._of_product(term)
        if term.is_Pow:
            return self._of_power(*term.args)
        return self.trend(term.args[0]) if isinstance(term, _RISING) else None

    def _of_product(self, term: Expr) -> Trend:
        scale, moving = term.as_independent(self.x, as_Add=False)
        if scale != 1:
            return _scaled(self.trend(moving), self._side(scale))
        for factor in term.args:
            if factor.is_Pow and factor.exp == -1 and (line := self._affine(term / factor, factor.base)):
                return _scaled(self.trend(factor), self._side(line[1]))  # (a*D + b)/D is a + b/D
        return _together(_scaled(self.trend(factor), self._side(term / factor)) for factor in term.args)

    def _of_power(self, base: Expr, exponent: Expr) -> Trend:
        if self._moves(exponent):
            if self._moves(base) or self.signs(base, strict=True) != POSITIVE:
                return None
            return _scaled(self.trend(exponent), self._side(base - 1))
        if exponent.is_Integer and exponent.is_odd and exponent > 0:
            return self.trend(base)
        side = 1 if exponent.is_Rational and not exponent.is_Integer else self._side(base)
        if side == -1 and not exponent.is_Integer:
            return None
        if exponent.is_odd and side:  # a negative power, which falls on either side of its pole
            return _scaled(self.trend(base), -1)
        return _scaled(_scaled(self.trend(base), side), self._side(exponent))

    def _by_cases(self, term: Expr) -> Trend:
        """Each side of a switch has one trend, and the step between the two does not go against it."""
        switches = [term] if isinstance(term, If) else term.atoms(If, Kink)
        tests = {_test(switch) for switch in switches if self._moves(switch)}
        if len(tests) != 1 or not isinstance(test := tests.pop(), Relation):
            return None
        cases = list(self._cases(term, test))
        if len(cases) < 2:
            return _together(case.trend(part) for case, part in cases)
        gap = test.lhs - test.rhs
        if isinstance(test, Equal) or not (way := self.trend(gap)):
            return None
        (left, before), (right, after) = cases[::way]
        trend = _together([left.trend(before), right.trend(after)])
        if trend and (left._side(before), right._side(after)) == (-trend, trend):
            return trend
        return self._through_edge(gap, cases[0][1], cases[1][1], way)

    def _through_edge(self, gap: Expr, below: Expr, above: Expr, way: int) -> Trend:
        """The same by the two values at the edge, if the gap is linear. Both sides must reach it."""
        if not (line := self._affine(gap, self.x)) or not line[0].is_Rational:
            return None
        at_edge = {self.x: -line[1] / line[0]}
        ends = [record(lambda part=part: require_defined(part)).at(at_edge) for part in (below, above)]  # type: ignore[misc]
        if any(symbols(end.domain) or not holds(end.domain) for end in ends):
            return None
        known = {
            term: signs
            for term, signs in self.known.items()
            if not self._moves(term)
            or (term.is_polynomial(self.x) and self.signs(substitute(term, at_edge)) <= signs)
        }
        sides = (Monotonicity(self.x, known | {side * gap: NONNEGATIVE}, self.ask) for side in (-1, 1))
        step = ends[1].expr - ends[0].expr
        trends = [each.trend(part) for each, part in zip(sides, (below, above), strict=True)]
        return _together([*trends, 0 if step == 0 else _scaled(way, self._side(step))])

    def _cases(self, term: Expr, test: Relation) -> Iterator[tuple["Monotonicity", Expr]]:
        """The term where the test holds, and then where it fails, as far as each may happen."""
        gap = test.lhs - test.rhs
        possible = self.signs(gap, strict=True)
        for truth, signs in ((True, possible & test.signs), (False, possible - test.signs)):
            if signs:
                yield Monotonicity(self.x, {**self.known, gap: signs}, self.ask), _taken(term, test, truth)


def _test(switch: Expr) -> Any:
    test = branches_of(switch)[0]
    return test.args[0] if isinstance(test, sp.Not) else test


def _taken(term: Expr, test: Relation, truth: bool) -> Expr:
    """With every switch on this test set."""

    def chosen(switch: Expr) -> Expr:
        own, then, otherwise = branches_of(switch)
        return then if truth == (own == test) else otherwise

    return term.replace(lambda node: isinstance(node, If | Kink) and _test(node) == test, chosen)


def _one_sided(signs: SignSet, strict: bool) -> bool:
    return len(signs) == 1 if strict else not {-1, 1} <= signs


def _scaled(trend: Trend, side: int | None) -> Trend:
    return None if trend is None or side is None else trend * side


def _together(trends: Iterable[Trend]) -> Trend:
    found = set(trends) - {0}
    return None if len(found) > 1 else next(iter(found), 0)
