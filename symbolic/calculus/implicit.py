"""The series of a certainty equivalent, which is the one root c of a margin M(c, x), as x nears a point.

The sure amounts are cut into stretches, on each of which the margin has one smooth branch and is monotone.
Its signs at their ends leave one stretch that can hold a root. That root has a closed form, or else the
implicit function theorem gives it: if a guess leaves the residual R, the root is the guess plus O(R).
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, logic
from certeq.core.nodes import Equal, If, Kink, Less, Relation, branches_of
from certeq.core.zero import is_zero
from certeq.symbolic.calculus.approach import Approach, NoValueError
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError, check, regular
from certeq.symbolic.calculus.series import ImpreciseError, Monomial, Series, bounded_by
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Equivalent, Exists, Expectation, RandomVariable
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.unknowns import differentiated

_C = sp.Dummy("c")
_MOST_CORRECTIONS = 6


class Amounts(NamedTuple):
    """Those strictly between two ends, which may move with x; or a single one, if the ends are equal."""

    low: Expr
    high: Expr

    @property
    def finite_ends(self) -> list[tuple[Expr, int]]:
        """Each with the side on which it lies."""
        return [(end, side) for end, side in zip(self, (-1, 1), strict=True) if end != side * sp.oo]


class _CutError(Exception):
    """A comparison turns at this amount."""


class ApproachWithEquivalents(Approach):
    def _atom(self, atom: Boolean) -> bool:
        if isinstance(atom, Exists) and self._moves(atom.args[0]):
            self.solution(atom.args[0], valued=False)
            return True
        return super()._atom(atom)

    def _expand(self, expr: Expr) -> Series:
        if not self._moves(expr):
            return super()._expand(expr)
        root = self.solution(expr)
        return root if isinstance(root, Series) else self.of(root)

    def solution(self, node: Equivalent, *, valued: bool = True) -> Expr | Series:
        """In closed form, or else as a series. If only its existence matters, it may be the node itself."""
        try:
            branch, amounts = self._located(node)
            root = self._closed_form(branch, amounts)
            if root is None:
                known = not valued and self._changes_sign(branch, amounts, node.outer)
                root = node if known else self._implicit(node, branch, amounts)
        except NoValueError:  # of a term that was only tried
            raise StuckError from None
        check(not self.doubts)
        return root

    def _moves(self, node: sp.Basic) -> bool:
        return isinstance(node, Equivalent) and self.x in node.free_symbols

    def _located(self, node: Equivalent) -> tuple[Expr, Amounts]:
        """The only amounts among which a root can lie, and the margin there."""
        margin, allowed = (part.xreplace({node.variable: _C}) for part in node.inner)
        waiting, left = [Amounts(-sp.oo, sp.oo)], []
        while waiting:
            amounts = waiting.pop()
            try:
                if self._holds_on(allowed, amounts):
                    branch = self._branch(margin, amounts)
                    left += [(branch, amounts)] if self._may_vanish(branch, amounts) else []
            except _CutError as cut:
                (at,) = cut.args
                waiting += [Amounts(amounts.low, at), Amounts(at, at), Amounts(at, amounts.high)]
        check(len(left) == 1)
        return left[0]

    def _closed_form(self, margin: Expr, amounts: Amounts) -> Expr | None:
        if amounts.low == amounts.high:
            return amounts.low
        for value, conditions in preimages(margin, _C) or ():
            with suppress(NoValueError):
                if all(map(self.holds, conditions)) and self._lies_in(self.of(value), amounts):
                    return value
        return None

    def _changes_sign(self, margin: Expr, amounts: Amounts, payoffs: tuple[Expr, ...]) -> bool:
        """The intermediate value theorem, at the payoffs and at the ends where the margin is continuous."""
        continuous = regular(margin, _C, self.assumptions.functions, smooth=False)
        ends, signs = [end for end, _ in amounts.finite_ends], set()
        for at in dict.fromkeys([*payoffs, *ends]):
            with suppress(StuckError):
                there = Amounts(at, at)
                if (at in ends or self._lies_in(self.of(at), amounts)) and self._holds_on(continuous, there):
                    signs.add(self._sign_on(margin, there))
        return {1, -1} <= signs

    def _may_vanish(self, margin: Expr, amounts: Amounts) -> bool:
        """If so, it does at most once."""
        if _C not in margin.free_symbols:
            is_root = self.sign(self.of(margin)) == 0
            check(not is_root or amounts.low == amounts.high)
            return is_root
        trend = self._trend(margin, amounts)
        continuous = regular(margin, _C, self.assumptions.functions, smooth=False)
        for end, side in amounts.finite_ends:
            there = Amounts(end, end)
            if self._holds_on(continuous, there) and self._sign_on(margin, there) != trend * side:
                return False
        return True

    def _trend(self, margin: Expr, amounts: Amounts) -> int:
        own = _in_amount(margin)
        check(self._holds_on(regular(own, _C, self.assumptions.functions, smooth=True), amounts))
        try:
            check(trend := self._sign_on(differentiated(own, _C), amounts))
        except StuckError:
            check(not any(self.x in part.free_symbols for part in (own, *amounts)))
            other = sp.Dummy("d")  # it may rise, though its slope is 0 somewhere
            pairs = self.assumptions.within(_C, *amounts).within(other, _C, amounts.high)
            pairs.need(Less(own, own.xreplace({_C: other})))
            return 1
        return trend

    def _holds_on(self, condition: Boolean, amounts: Amounts) -> bool:
        doubts = []

        def atom(atom: Boolean) -> Truth:
            try:
                if _C not in atom.free_symbols:
                    return self.holds(atom)
                check(isinstance(atom, Relation))
                return self._sign_on(self._branch(atom.lhs - atom.rhs, amounts), amounts) in atom.signs
            except StuckError as error:
                doubts.append(error)
                return None

        if (truth := logic(condition, atom)) is None:
            raise doubts[0]
        return truth

    def _branch(self, term: Expr, amounts: Amounts) -> Expr:
        """An equal term without branches."""
        if term == _C and amounts.low == amounts.high:
            return amounts.low
        if isinstance(term, If) and _C not in term.free_symbols:
            with suppress(StuckError):
                return self._branch(term.args[1 if self.holds(term.args[0]) else 2], amounts)
        if term == _C or (
            _C not in term.free_symbols and not (term.has(If) and (term.is_Add or term.is_Mul))
        ):
            return term
        if isinstance(term, If | Kink):
            test, then, otherwise = branches_of(term)
            return self._branch(then if self._holds_on(test, amounts) else otherwise, amounts)
        check(isinstance(term, sp.Add | sp.Mul | sp.Pow | sp.Function))
        return apply(term.func, *(self._branch(arg, amounts) for arg in term.args))

    def _sign_on(self, term: Expr, amounts: Amounts) -> int:
        """Of a term without branches, which is defined."""
        sign = partial(self._sign_on, amounts=amounts)
        if _C not in term.free_symbols or amounts.low == amounts.high:
            return self.sign(self.of(substitute(term, {_C: amounts.low})))
        if term.is_Mul:
            return int(sp.prod(map(sign, term.args)))
        if isinstance(term, sp.exp):
            return 1
        if term.is_Pow:
            base = sign(term.base)
            check(base > 0 or (base and term.exp.is_Integer))
            return 1 if base > 0 or term.exp.is_even else -1
        if term.is_polynomial(_C) and _C not in (slope := term.diff(_C)).free_symbols:
            rest = substitute(term, {_C: 0})
            return sign(slope) * self._side_of(-rest / slope, amounts) if sign(slope) else sign(rest)
        with suppress(StuckError):
            if term.is_Add and len(signs := set(map(sign, term.args))) == 1:
                return signs.pop()
        if term.is_rational_function(_C) and (product := sp.factor(term)).is_Mul and is_zero(product - term):
            return sign(product)
        check(self.x not in term.free_symbols)
        wider = [side * sp.oo if end.has(self.x) else end for end, side in zip(amounts, (-1, 1), strict=True)]
        everywhere = self.assumptions.within(_C, *wider)
        if everywhere.holds(Less(0, term)):
            return 1
        check(everywhere.holds(Less(term, 0)))
        return -1

    def _side_of(self, point: Expr, amounts: Amounts) -> int:
        """1 if the amounts lie above the point, and -1 if below."""
        for end, side in amounts.finite_ends:
            if self.sign(self.of(point - end)) != -side:
                return -side
        raise _CutError(point)

    def _lies_in(self, root: Series, amounts: Amounts) -> bool:
        return all(self.sign(self.add(root, self.of(-end))) == -side for end, side in amounts.finite_ends)

    def _implicit(self, node: Equivalent, margin: Expr, amounts: Amounts) -> Series:
        check(self.x in node.free_symbols)
        doubt = StuckError()
        for start in self._starts(node):
            try:
                root = self._corrected(margin, start)
                check(self._lies_in(root, amounts))
            except ImpreciseError:
                raise
            except StuckError as error:
                doubt = error
                continue
            return root
        raise doubt

    def _starts(self, node: Equivalent) -> Iterator[Expr]:
        """Where the root may tend: to the limit of a payoff, or to the equivalent at the point itself."""
        payoffs = node.outer or (_sure_parts(node, self.x, self.at) if self.finite else ())
        limits = dict.fromkeys(self.limit(self.of(payoff)) for payoff in payoffs)
        there = substitute(node, {self.x: self.at}) if self.finite else None
        if node.outer and len(limits) != 1 and there is not None and self.assumptions.holds(Exists(there)):
            yield there
        yield from (limit for limit in limits if limit not in (sp.oo, -sp.oo))

    def _corrected(self, margin: Expr, guess: Expr) -> Series:
        """Newton's method with a fixed slope. Each step removes the residual's largest term."""
        own, point = _in_amount(margin), {_C: guess, self.x: self.at}
        check(self.finite or self.x not in own.free_symbols)
        for variable in (_C, self.x):
            self.assumptions.need(
                substitute(regular(own, variable, self.assumptions.functions, smooth=True), point)
            )
        slope = substitute(differentiated(own, _C), point)
        self.assumptions.need(~Equal(slope, 0))
        for steps_left in reversed(range(min(self.length, _MOST_CORRECTIONS))):
            large, level, residual = self.parts(self.of(substitute(margin, {_C: guess})))
            check(not large.terms and (is_zero(level) or self.assumptions.holds(Equal(level, 0))))
            if not (steps_left and residual.terms):
                break
            largest = self._greatest({m: m for m in residual.terms})[0]
            guess -= residual.terms[largest] / slope * self._written(largest)
        return self.add(self.of(guess), bounded_by(*residual.monomials))

    def _written(self, monomial: Monomial) -> Expr:
        """A power of t, as a formula in x."""
        exponents = dict(monomial)
        check(exponents.keys() == {0})
        if self.finite:
            return power(self.side * (self.x - self.at), -exponents[0])
        return power(-self.side * self.x, exponents[0])


def solution(node: Equivalent, assumptions: Assumptions, *, valued: bool) -> Expr:
    """Of an equivalent that does not move: its closed form, or the node itself if it only has to exist."""
    root = ApproachWithEquivalents(assumptions, 1, sp.Dummy(), sp.S.Zero, 1).solution(node, valued=valued)
    assert not isinstance(root, Series)
    return root


def _sure_parts(node: Equivalent, x: sp.Symbol, at: Expr) -> list[Expr]:
    """What a random payoff may shrink to, such as z for z + x*X."""
    sums = (part for mean in node.body.atoms(Expectation) for part in mean.body.atoms(sp.Add, sp.Mul))
    shrunk = (substitute(part, {x: at}) for part in sp.ordered(sums) if part.is_polynomial(x) and part.has(x))
    return [part for part in shrunk if not part.has(RandomVariable)][::-1]


def _in_amount(margin: Expr) -> Expr:
    """Without the terms that are free of the sure amount."""
    return sp.Add(*(term for term in sp.Add.make_args(margin) if _C in term.free_symbols))
