"""Rules for certainty equivalents. The equivalent is the one root c of a margin M(c) within a domain."""

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Equal, Held, If, Kink, Less, Relation
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain, instance
from certeq.proofs.trusted.rules.draws import Draws, finite, fresh
from certeq.proofs.trusted.rules.functions import continuous_at
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Exists,
    Expectation,
    Throughout,
    expectations,
    finiteness,
)

_CONTINUOUS = (sp.Add, sp.Mul, sp.Pow, *KNOWN, Kink, Held)


class Sure(NamedTuple):
    """A sure amount: the margin there, the condition that it is in the domain, and what is finite if so."""

    margin: Expr
    allowed: Boolean
    finite: Boolean


def sure(goal: Goal, root: Expr, amount: Expr) -> Sure:
    need(isinstance(root, Equivalent))
    need(all(fact in goal.facts for fact in finiteness(root) if isinstance(fact, Throughout)))
    values = {root.variable: amount}
    margin, defined = instance(root.body, values)
    varying = (finite(e) for e in expectations(root.body) if root.variable in e.free_symbols)
    allowed = substitute(root.inner[1], values) & (amount.is_Symbol or defined)
    return Sure(margin, allowed, sp.And(*(substitute(fact, values) for fact in varying)))


def _given(goal: Goal, *amounts: Sure) -> Goal:
    return goal.given(*(amount.allowed & amount.finite for amount in amounts))


def _two(goal: Goal, root: Expr, rising: bool, side: int = 1) -> Goal:
    """Of two amounts in the domain, the larger has the larger margin; or else, not both are roots."""
    a, b = (fresh(goal, name, [root]) for name in ("c1", "c2"))
    low, high = sure(goal, root, a), sure(goal, root, b)
    both = _given(goal, low, high).given(Less(a, b))
    if rising:
        return both.asking(Less(*(low.margin, high.margin)[::side]))
    return both.given(Equal(low.margin, 0), Equal(high.margin, 0)).asking(sp.false)


@rule("intermediate value theorem")
def one_root(goal: Goal, low: Expr, high: Expr, rising: bool) -> Step:
    need(isinstance(goal.claim, Exists))
    (root,) = goal.claim.args
    start, end = sure(goal, root, low), sure(goal, root, high)
    unique = "It rises with the amount." if rising else "No two amounts are both roots."
    ends = _given(goal, start, end)
    premises = [goal.asking(sp.And(start.allowed, end.allowed, AtMost(low, high)))]
    if low == high:
        premises += [ends.asking(Equal(start.margin, 0)), _two(goal, root, rising)]
        return Step(premises, f"The margin of a sure amount is 0 at {{}}. {unique}", low)
    c = fresh(goal, "c", [root, low, high])
    between, middle = AtMost(low, c) & AtMost(c, high), sure(goal, root, c)
    draws = Draws(goal, taken=[root, low, high, c])
    continuous = _continuous(middle.margin, c, lambda e: _dominated(draws, e, c, low, high), goal)
    premises += [
        ends.asking(AtMost(start.margin, 0)),
        ends.asking(AtMost(0, end.margin)),
        goal.given(between).asking(middle.allowed),
        draws.asking(continuous).given(between),  # no fact on c, so one set of draws serves every c
        _two(goal, root, rising),
    ]
    return Step(
        premises,
        f"The margin of a sure amount is continuous, and changes sign from {{}} to {{}}. {unique}",
        low,
        high,
    )


def _dominated(draws: Draws, expectation: Expr, c: Expr, low: Expr, high: Expr) -> Boolean:
    """Dominated convergence: the integrand is continuous, and bounded or between its values at the ends."""
    (body,) = draws.bodies([expectation])
    first, last = (substitute(body, {c: end}) for end in (low, high))
    bounds = ((-1, 1), (first, last), (last, first))
    bounded = sp.Or(*(AtMost(a, body) & AtMost(body, b) for a, b in bounds))
    return bounded & _continuous(body, c, lambda _: sp.false, draws.goal)


def _continuous(term: sp.Basic, c: Expr, averaged: Callable[[Expr], Boolean], goal: Goal) -> Boolean:
    """A condition such that the term is continuous in c on any set throughout which it holds."""

    def of(part: Any) -> Boolean:
        return _continuous(part, c, averaged, goal)

    if c not in term.free_symbols or term == c:
        return sp.true
    if isinstance(term, Expectation):
        return averaged(term)
    if isinstance(term, If):  # two closed sets, on whose border the branches agree
        test, then, otherwise = term.args
        border = sp.Or(*(Equal(*atom.args) for atom in test.atoms(Relation) if c in atom.free_symbols))
        sides = (~(test | border) | of(then), ~(~test | border) | of(otherwise))
        return sp.And(of(test), *sides, ~border | Equal(then, otherwise))
    if isinstance(term, AppliedUndef):
        own = continuous_at(goal.functions, term)
    elif term.is_Pow and c in term.exp.free_symbols:
        own = Less(0, term.base)
    elif isinstance(term, _CONTINUOUS):
        own = domain(term)
    else:
        own = sp.S(isinstance(term, Relation | sp.And | sp.Or | sp.Not) and not isinstance(term, Binder))
    return sp.And(own, *map(of, term.args))


@rule("equivalent")
def across(goal: Goal, root: Expr, amount: Expr, side: int = 1) -> Step:
    """Where the margin rises, an amount is above the equivalent just when its margin is positive.

    With side -1 the margin falls, and the sign is the other.
    """
    need(side in (1, -1) and Exists(root) in goal.facts and not amount.has(root))
    at = sure(goal, root, amount)
    swaps = {}
    for relation in (Less, AtMost, Equal):
        swaps[relation(root, amount)] = relation(*(0, at.margin)[::side])
        swaps[relation(amount, root)] = relation(*(at.margin, 0)[::side])

    def swapped(part: Boolean) -> Boolean:
        connective = isinstance(part, sp.logic.boolalg.BooleanFunction)
        return part.func(*map(swapped, part.args)) if connective else swaps.get(part, part)

    rest = Goal((), swapped(goal.claim), goal.functions).given(*map(swapped, goal.facts))
    need((rest.claim, rest.facts) != (goal.claim, goal.facts))
    premises = [goal.asking(at.allowed), _given(rest, at), _two(goal, root, rising=True, side=side)]
    trend = "rises" if side > 0 else "falls"
    return Step(premises, f"The margin {trend} with the sure amount, so look at its sign at {{}}.", amount)


@rule("equivalent")
def name_root(goal: Goal, root: Expr) -> Step:
    need(Exists(root) in goal.facts)
    c = fresh(goal, "ce")
    at = sure(goal, root, c)
    facts = (substitute(fact, {root: c}) for fact in goal.facts if not fact.has(Exists(root)))
    rest = Goal((), substitute(goal.claim, {root: c}), goal.functions).given(*facts)
    return Step([_given(rest, at).given(Equal(at.margin, 0))], "Write {} for the equivalent.", c)
