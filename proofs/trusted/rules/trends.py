"""That a term rises or falls from one value of a symbol to another, as its parts do.

Only the two values are compared, so nothing need hold between them.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import product

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import AtMost, Equal, If, Less, Max, Min, Relation
from certeq.core.sign_sets import ANY, NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, SignSet, product_of, sum_of
from certeq.proofs.trusted.kernel import Goal, Step, need, negation, rule
from certeq.proofs.trusted.rules.domain import domain, unreal
from certeq.proofs.trusted.rules.draws import Draws, finite
from certeq.proofs.trusted.rules.signs import signs_from, stating
from certeq.symbolic.terms.binders import Expectation


class Change:
    """The signs of a term at `new` less the term at `old`, where both are defined and the premises hold.

    `ask` gives the signs of a term whose form does not tell them. Each answer becomes a premise.
    """

    def __init__(self, old: sp.Symbol, new: sp.Symbol, ask: Callable[[Goal, Expr], SignSet]) -> None:
        self.old, self.new, self.ask = old, new, ask
        self.premises: dict[Goal, None] = {}

    def of(self, term: Expr, goal: Goal) -> SignSet:
        if self.old not in term.free_symbols:
            return ZERO
        if term == self.old:
            return signs_from(goal.facts).of(self.new - self.old)
        if term.is_Add:
            return reduce(sum_of, (self.of(part, goal) for part in term.args))
        if term.is_Mul or term.is_Pow:
            return self._of_product(term, goal)
        if isinstance(term, Min | Max):
            return _between(frozenset().union(*(self.of(part, goal) for part in term.args)))
        if isinstance(term, If):
            return self._of_branches(term, goal)
        if isinstance(term, Expectation):
            return self._of_mean(term, goal)
        if term.func in MONOTONE and len(term.args) == 1:
            known, (inner,) = KNOWN[term.func], term.args
            if not known.half_line or self._at_both(inner, goal, strict=True) <= POSITIVE:
                return product_of(frozenset({known.trend}), self.of(inner, goal))
        return ANY

    def _of_product(self, term: Expr, goal: Goal) -> SignSet:
        scale, moving = self._split(term, sp.Mul)
        if moving.is_Pow:
            return self._of_power(scale, moving.base, moving.exp, goal)
        if not moving.is_Mul:
            return product_of(self._sign(scale, goal), self.of(moving, goal))
        return product_of(self._sign(scale, goal), self._of_factors(moving, goal))

    def _of_factors(self, term: Expr, goal: Goal) -> SignSet:
        for top, bottom in (term.args, term.args[::-1]) if len(term.args) == 2 else ():
            if bottom.is_Pow and bottom.exp == -1:
                (a, s, b), (c, t, d) = self._line(top), self._line(bottom.base)
                if s == t:  # (a*s + b)/(c*s + d) moves with s if a*d > b*c, on one side of its pole
                    slope = product_of(self._sign(a * d - b * c, goal), self.of(s, goal))
                    return product_of(slope, self._across_pole(bottom.base, goal))
        first, rest = term.args[0], sp.Mul(*term.args[1:])
        return sum_of(
            product_of(self.of(first, goal), self._at_both(rest, goal)),
            product_of(self.of(rest, goal), self._at_both(first, goal)),
        )

    def _of_power(self, scale: Expr, base: Expr, exponent: Expr, goal: Goal) -> SignSet:
        if self.old in exponent.free_symbols:
            if self.old in base.free_symbols or not self._sign(base, goal) <= POSITIVE:
                return ANY
            return product_of(self._sign(scale * (base - 1), goal), self.of(exponent, goal))
        if exponent.is_Integer and exponent.is_odd:
            side = POSITIVE if exponent > 0 else self._across_pole(base, goal)
        elif (exponent.is_Rational and not exponent.is_Integer) or self._at_both(base, goal) <= NONNEGATIVE:
            side = POSITIVE
        else:
            side = NEGATIVE if exponent.is_Integer and 1 not in self._at_both(base, goal) else ANY
        return product_of(product_of(self._sign(scale * exponent, goal), side), self.of(base, goal))

    def _of_branches(self, term: Expr, goal: Goal) -> SignSet:
        test, then, otherwise = term.args
        if isinstance(test, Relation) and not unreal(test):
            gap = self._at_both(test.lhs - test.rhs, goal, strict=isinstance(test, Equal))
            if gap <= test.signs or not gap & test.signs:
                return self.of(then if gap <= test.signs else otherwise, goal)
        found: SignSet = frozenset()
        for (before, first), (after, second) in product(
            [(test, then), (negation(test), otherwise)], repeat=2
        ):
            start, end = goal.given(before), self.moved(after)
            if before == after:
                found |= self.of(first, start.given(end))
            elif self.old in test.free_symbols and signs_from(start.facts).holds(end) is not False:
                found |= self._sign(self.moved(second) - first, start.given(end), strict=True)
        return found

    def _of_mean(self, term: Expr, goal: Goal) -> SignSet:
        draws = Draws(goal, taken=[term, self.new])
        (body,) = draws.bodies([term])
        self.require(goal, finite(term) & finite(self.moved(term)))
        self.require(at_draws := draws.asking(goal.claim), domain(body) & domain(self.moved(body)))
        return _between(self.of(body, at_draws))

    def moved(self, term: Expr) -> Expr:
        return term.xreplace({self.old: self.new})

    def require(self, goal: Goal, condition: Boolean) -> None:
        self.premises[goal.asking(condition)] = None

    def _split(self, term: Expr, kind: type[sp.Add | sp.Mul]) -> tuple[Expr, Expr]:
        """Its summands or factors that stay, and those that move."""
        moving = [part for part in kind.make_args(term) if self.old in part.free_symbols]
        return kind(*(part for part in kind.make_args(term) if part not in moving)), kind(*moving)

    def _line(self, term: Expr) -> tuple[Expr, Expr, Expr]:
        """a, s and b such that the term is a*s + b, and only s moves."""
        offset, moving = self._split(term, sp.Add)
        return *self._split(moving, sp.Mul), offset

    def _across_pole(self, divisor: Expr, goal: Goal) -> SignSet:
        """The signs of the product of its two values, which are not 0."""
        return POSITIVE if len(self._at_both(divisor, goal) - ZERO) == 1 else ANY

    def _at_both(self, term: Expr, goal: Goal, strict: bool = False) -> SignSet:
        return self._sign(term, goal, strict) | self._sign(self.moved(term), goal, strict)

    def _sign(self, term: Expr, goal: Goal, strict: bool = False) -> SignSet:
        signs = signs_from(goal.facts).of(term)
        if len(signs) < 2 or not (strict or {-1, 1} <= signs):
            return signs
        if term.is_Mul:
            return signs & reduce(product_of, (self._sign(factor, goal, strict) for factor in term.args))
        if term.is_Pow and term.exp == -1:
            return signs & self._sign(term.base, goal) - ZERO
        if (stated := self.ask(goal, term)) != ANY:
            self.require(goal, stating(term, stated))
        return signs & stated


def _between(signs: SignSet) -> SignSet:
    """Those of a value that lies between numbers with these signs."""
    return ANY if {-1, 1} <= signs else signs


@rule("monotone parts")
def by_parts(goal: Goal, old: sp.Symbol, new: sp.Symbol, signs: Mapping[Expr, SignSet]) -> Step:
    """f(old) < f(new), or <=. `signs` has those of the parts of f that their form does not tell."""
    claim, change = goal.claim, Change(old, new, lambda _, term: signs.get(term, ANY))
    need(isinstance(claim, Less | AtMost) and type(old) is type(new) is sp.Symbol and not unreal(claim))
    need(not claim.lhs.has(new) and claim.rhs == change.moved(claim.lhs))
    change.require(goal, domain(claim))
    need(change.of(claim.lhs, goal) <= (POSITIVE if isinstance(claim, Less) else NONNEGATIVE))
    return Step(change.premises, "Follow each part as {} goes to {}.", old, new)
