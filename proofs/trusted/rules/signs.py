"""The signs that a term can have, read off its form and the facts' bounds.

A sum of positive terms is positive, and so on; a fact such as x >= 2 gives the sign of every a*x + b
that it can. Nothing here assumes that a term is defined.
"""

from collections.abc import Iterable
from functools import cmp_to_key, lru_cache, reduce

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, conjunction, disjunction, logic
from certeq.core.functions import KNOWN
from certeq.core.nodes import INFINITIES, Abs, AtMost, Equal, Held, If, Less, Max, Min, Relation, Whole
from certeq.core.sign import Point
from certeq.core.sign_sets import ANY, NEGATIVE, POSITIVE, ZERO, SignSet, product_of, sum_of
from certeq.proofs.trusted.kernel import Goal, Step, conjuncts, need, rule
from certeq.proofs.trusted.rules.domain import domain, unreal
from certeq.symbolic.terms.binders import Binder

_MOST_ORDERED = 200  # comparisons that are chained


def power_of(a: SignSet, n: int) -> SignSet:
    """For a whole n other than 0, where the power is defined."""
    return frozenset(s ** abs(n) for s in a if s or n > 0)


@lru_cache(maxsize=1 << 14)
def comparison(claim: Boolean) -> tuple[Expr, SignSet] | None:
    """The claim as a term, and the signs of it that make the claim true."""
    denied = isinstance(claim, sp.Not)
    relation = claim.args[0] if denied else claim
    if not isinstance(relation, Relation) or unreal(relation):
        return None
    signs = product_of(relation.signs, NEGATIVE)
    return relation.rhs - relation.lhs, ANY - signs if denied else signs


def stating(term: Expr, signs: SignSet) -> Boolean:
    """The inverse of `comparison`."""
    for relation in Relation.__subclasses__():
        if signs == relation.signs:
            return relation(term, 0)
        if product_of(signs, NEGATIVE) == relation.signs:
            return relation(0, term)
    return sp.Not(Equal(term, 0)) if len(signs) == 2 else sp.S(bool(signs))


class Signs:
    def __init__(self, facts: Iterable[Boolean]) -> None:
        self.facts: dict[Boolean, None] = {}
        self._bounds: dict[Expr, list[tuple[Expr, SignSet]]] = {}  # core: [(c, signs of core - c)]
        self._known: dict[Expr, SignSet] = {}
        self._order: list[Relation] = []
        for fact in facts:
            self._learn(fact)
        self._spread()
        self._shorten()

    def _learn(self, fact: Boolean) -> None:
        if fact in self.facts:
            return
        self.facts[fact] = None
        if isinstance(fact, sp.Or):
            left = [part for part in fact.args if self.holds(part) is not False]
            for part in conjuncts(left[0]) if len(left) == 1 else ():
                self._learn(part)
        elif compared := comparison(fact):
            core, offset, side = _affine(compared[0])
            self._bounds.setdefault(core, []).append((offset, product_of(compared[1], side)))
            self._known.clear()
            if isinstance(fact, Less | AtMost) and len(self._order) < _MOST_ORDERED:
                self._chain(fact)

    def _chain(self, fact: Relation) -> None:
        """From a < b and b < c, learn a < c."""
        pairs = [pair for other in self._order for pair in ((fact, other), (other, fact))]
        self._order.append(fact)
        for a, b in pairs:
            if a.rhs == b.lhs and not a.rhs.is_Rational:
                self._learn((Less if Less in (a.func, b.func) else AtMost)(a.lhs, b.rhs))

    def _spread(self) -> None:
        """From 0 <= a and a < x, learn 0 < x; and likewise below 0."""
        for fact in self._order * 2:
            for x, bound, way in ((fact.rhs, fact.lhs, POSITIVE), (fact.lhs, fact.rhs, NEGATIVE)):
                gap = way if isinstance(fact, Less) else way | ZERO
                if x.is_Symbol and not self.of(x) <= (implied := sum_of(self.of(bound), gap)):
                    self._learn(stating(x, implied))

    def _shorten(self) -> None:
        """From p + q < 1 and 0 < p, learn q < 1: a part of some probabilities is less than their sum."""
        for fact in list(self._order):
            parts = fact.lhs.args if fact.lhs.is_Add and fact.rhs.is_Rational else ()
            for part in parts if all(each.is_Symbol for each in parts) else ():
                if (others := self.of(fact.lhs - part)) <= POSITIVE | ZERO:
                    self._learn((Less if others == POSITIVE else fact.func)(part, fact.rhs))

    def holds(self, condition: Boolean) -> Truth:
        if condition in self.facts:
            return True
        if isinstance(condition, sp.And | sp.Or):
            return (conjunction if isinstance(condition, sp.And) else disjunction)(
                map(self.holds, condition.args)
            )
        return logic(condition, self._atom)

    def defined(self, term: Expr) -> bool:
        return all(self.holds(part) for part in conjuncts(domain(term)))

    def positive(self, term: Expr) -> bool:
        return self.of(term) <= POSITIVE

    def of(self, term: Expr) -> SignSet:
        if term not in self._known:
            core, offset, side = _affine(term)
            signs = self._by_form(term)
            for bound, stated in self._bounds.get(core, ()):
                signs &= product_of(sum_of(stated, _sign(bound - offset)), side)
            self._known[term] = signs
        return self._known[term]

    def _atom(self, atom: Boolean) -> Truth:
        if atom in self.facts or _denial(atom) in self.facts:
            return atom in self.facts
        if isinstance(atom, Whole) and _is_constant(atom):
            return Point().holds(atom)
        if isinstance(atom, Whole) and any(
            self.positive(side * atom.args[0]) and self.positive(1 - side * atom.args[0]) for side in (1, -1)
        ):
            return False
        if isinstance(atom, Relation) and (ends := INFINITIES.intersection(atom.args)):
            return (
                None
                if len(ends) > 1
                else (1 if atom.lhs == sp.oo or atom.rhs == -sp.oo else -1) in atom.signs
            )
        if not (compared := comparison(atom)):
            return None
        signs = self.of(compared[0])
        return True if signs <= compared[1] else None if signs & compared[1] else False

    def _by_form(self, term: Expr) -> SignSet:
        if term.is_Rational:
            return _sign(term)
        if _is_constant(term) and (sign := Point().sign(term)) is not None:
            return frozenset({sign})
        if (known := KNOWN.get(term.func)) and (not known.half_line or self.positive(term.args[-1])):
            if known.zero is not None:
                return self.of(term.args[-1] - known.zero)
            return POSITIVE if known.is_positive else ANY
        match term:
            case sp.Add() | sp.Mul():
                return reduce(sum_of if term.is_Add else product_of, map(self.of, term.args))
            case sp.Pow():
                base, exponent = map(self.of, term.args)
                if term.exp.is_Integer and term.exp != 0 and (term.exp > 0 or 0 not in base):
                    return power_of(base, int(term.exp))
                return base if base <= POSITIVE or (-1 not in base and exponent <= POSITIVE) else ANY
            case Held():
                return self.of(term.args[0])
            case Abs():
                return power_of(self.of(term.args[0]), 2)
            case Min() | Max():
                pick = min if isinstance(term, Min) else max
                return frozenset(pick(s, t) for s in self.of(term.args[0]) for t in self.of(term.args[1]))
            case If():
                truth = self.holds(term.args[0])
                branches = term.args[1:] if truth is None else [term.args[1 if truth else 2]]
                return frozenset().union(*map(self.of, branches))
        return ANY


@lru_cache(maxsize=512)
def signs_from(facts: tuple[Boolean, ...]) -> Signs:
    return Signs(facts)


@lru_cache(maxsize=512)
def essential(facts: tuple[Boolean, ...]) -> tuple[Boolean, ...]:
    """Without the facts that plainly follow from those before them."""
    kept: tuple[Boolean, ...] = ()
    for fact in facts:
        kept += () if signs_from(kept).holds(fact) else (fact,)
    return kept


@rule("signs")
def by_signs(goal: Goal) -> Step:
    need(all(map(signs_from(goal.facts).holds, conjuncts(goal.claim))))
    exact = _is_constant(goal.claim)
    return Step([], "By exact or ball arithmetic." if exact else "By the signs of the terms.")


@lru_cache(maxsize=1 << 14)
def _denial(atom: Boolean) -> Boolean:
    return sp.Not(atom)


@lru_cache(maxsize=1024)
def _sign(number: sp.Rational) -> SignSet:
    return frozenset({(number.p > 0) - (number.p < 0)})


@lru_cache(maxsize=1 << 14)
def _is_constant(term: Expr) -> bool:
    """And defined, for only then does its ball enclose it."""
    return not term.has(sp.Symbol, AppliedUndef, Binder) and Point().holds(domain(term)) is True


@lru_cache(maxsize=1 << 14)
def _affine(term: Expr) -> tuple[Expr, Expr, SignSet]:
    """A core, an offset and the sign of k, such that term = k * (core - offset) for rational k and offset."""
    constant, rest = term.as_coeff_Add(rational=True)
    k = dict(part.as_coeff_Mul(rational=True)[::-1] for part in sp.Add.make_args(rest))
    lead = k[min(k, key=cmp_to_key(sp.Basic.compare))] or sp.S.One
    return sp.Add(*(part / lead for part in sp.Add.make_args(rest))), -constant / lead, _sign(lead)
