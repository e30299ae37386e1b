"""Rules for `forall`, and for `exists`, which is its denial."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal
from certeq.proofs.trusted.kernel import Goal, Step, need, negation, rule
from certeq.proofs.trusted.rules.domain import domain, instance, unreal
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.mean_value import regular, slope
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.unknowns import domain_of

Choice = tuple[Boolean, tuple[Expr, ...]]  # a fact, and values for its quantified variables, outermost first


def is_existence(condition: Boolean) -> bool:
    return isinstance(condition, sp.Not) and isinstance(condition.args[0], ForAll)


def _at_a_new_symbol(goal: Goal, quantified: ForAll) -> tuple[sp.Symbol, Boolean]:
    x = quantified.variable
    alone = x not in goal.free_symbols and type(x) is sp.Symbol
    new = x if alone else fresh(goal, x.name)
    return new, quantified.body.xreplace({x: new})


def _at(term: Any, x: sp.Symbol, value: Expr) -> tuple[Any, Boolean]:
    """As `instance`. Where the term plainly has no value it is left alone, since SymPy cannot sort nan."""
    undefined = unreal(value) or substitute(domain(term), {x: value}) is sp.false
    return (term, sp.false) if undefined else instance(term, {x: value})


@rule("any value")
def generalise(goal: Goal) -> Step:
    need(isinstance(goal.claim, ForAll))
    x, claim = _at_a_new_symbol(goal, goal.claim)
    return Step([goal.asking(claim)], "Take any {}.", x)


@rule("a value that exists")
def name_example(goal: Goal, fact: Boolean) -> Step:
    need(fact in goal.facts and is_existence(fact))
    x, denied = _at_a_new_symbol(goal, fact.args[0])
    rest = goal.keeping(lambda other: other != fact).given(negation(denied))
    return Step([rest], "Take such a value, and call it {}.", x)


@rule("example")
def by_example(goal: Goal, value: Expr) -> Step:
    need(is_existence(goal.claim))
    x, denied = goal.claim.args[0].args
    claim, defined = _at(negation(denied), x, value)
    return Step([goal.asking(defined), goal.given(defined).asking(claim)], "Take {} = {}.", x, value)


def _put_in(condition: Boolean, x: sp.Symbol, value: Expr) -> Boolean:
    """Each conjunct at the value, where that conjunct is defined."""
    if isinstance(condition, sp.And):
        return sp.And(*(_put_in(part, x, value) for part in condition.args))
    if isinstance(condition, sp.Implies):
        premise, defined = _at(condition.args[0], x, value)
        return sp.Implies(defined & premise, _put_in(condition.args[1], x, value))
    there, defined = _at(condition, x, value)
    return sp.Implies(defined, there)


def specialised(fact: Boolean, values: Sequence[Expr]) -> Boolean:
    """A consequence of the fact: each `forall` that it asserts, at the next value."""
    if not values or not fact.has(ForAll):
        return fact
    if isinstance(fact, ForAll):
        return specialised(_put_in(fact.body, fact.variable, values[0]), values[1:])
    if isinstance(fact, sp.And | sp.Or):
        return fact.func(*(specialised(part, values) for part in fact.args))
    if isinstance(fact, sp.Implies):
        return sp.Implies(fact.args[0], specialised(fact.args[1], values))
    return fact


@rule("instances")
def instantiate(goal: Goal, choices: Sequence[Choice]) -> Step:
    need(all(fact in goal.facts for fact, _ in choices))
    facts = (specialised(fact, values) for fact, values in choices)
    shown = list(dict.fromkeys(value for _, values in choices for value in values))
    return Step([goal.given(*facts)], "Use what holds for all values at {}.", shown)


@rule("modus ponens")
def detach(goal: Goal, fact: Boolean) -> Step:
    need(isinstance(fact, sp.Implies) and fact in goal.facts)
    premise, conclusion = fact.args
    rest = goal.keeping(lambda other: other != fact).given(conclusion)
    return Step([goal.asking(premise), rest], "Its premise holds, so {}.", conclusion)


@rule("intermediate value theorem")
def name_zero(goal: Goal, term: Expr, x: sp.Symbol, low: Expr, high: Expr) -> Step:
    """A term that is continuous in a new variable, and rises through 0 or falls through it, has a zero."""
    need(type(x) is sp.Symbol and x not in goal.free_symbols | low.free_symbols | high.free_symbols)
    (start, here), (end, there) = (_at(term, x, at) for at in (low, high))
    ends = sp.And(domain(low), domain(high), here, there)
    between = AtMost(low, x) & AtMost(x, high)
    crossing = (AtMost(start, 0) & AtMost(0, end)) | (AtMost(end, 0) & AtMost(0, start))
    premises = [
        goal.asking(ends & AtMost(low, high)),
        goal.given(between).asking(regular(term, x, False, goal.functions)),
        goal.given(ends).asking(crossing),
        goal.given(between, Equal(term, 0)),
    ]
    return Step(premises, "{} is continuous, and is 0 at some {} from {} to {}.", term, x, low, high)


@rule("derivative of an identity")
def differentiate(goal: Goal, term: Expr, x: sp.Symbol, name: str) -> Step:
    """A smooth term that is 0 throughout the interior of a function's domain has the slope 0 there."""
    need(type(x) is sp.Symbol and x not in goal.free_symbols)
    inside = domain_of(goal.functions, name).interior.contains(x)
    constant = regular(term, x, True, goal.functions) & Equal(term, 0)
    flat = ForAll(x, sp.Implies(inside, Equal(slope(term, x, goal.functions), 0)))
    return Step([goal.given(inside).asking(constant), goal.given(flat)], "Differentiate {} = 0.", term)
