"""Simpler variables: the laws of powers within other functions, t = -log p, and elimination."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, If, Less
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.ranges import by_name
from certeq.proofs.tactics.samples import is_concrete
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.logic import rewrite
from certeq.proofs.trusted.rules.signs import NEGATIVE, Signs, comparison, essential, signs_from
from certeq.proofs.trusted.rules.variables import by_elimination, change_variables
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder, ForAll

_MOST_SIZE = 300  # operations in a claim whose variables are eliminated


def inner_laws(goal: Goal, search: Search) -> Proof | None:
    """The normal form splits powers and logarithms only where no other function holds them."""
    signs = signs_from(goal.facts)
    for node in _nested(goal.claim):
        if (simpler := _split(node, signs)) != node:
            by = [search.quick.prove, search.quick.prove, partial(_onwards, search=search)]
            return search.apply(rewrite, goal, node, simpler, by=by)
    return None


def _onwards(goal: Goal, search: Search) -> Proof | None:
    """Finish simplifying before any other method is tried."""
    return inner_laws(goal, search) or in_logarithms(goal, search) or search.prove(goal)


def _is_transcendental(node: Any) -> bool:
    return isinstance(node, sp.exp | sp.log) or (node.is_Pow and not node.exp.is_Integer)


def _nested(term: Any, within: bool = False) -> Iterator[Expr]:
    """The powers and logarithms that stand within others, innermost first."""
    if not isinstance(term, Binder | If):
        for arg in term.args:
            yield from _nested(arg, within or _is_transcendental(term))
        if within and _is_transcendental(term) and term.free_symbols:
            yield term


def _split(node: Expr, signs: Signs) -> Expr:
    """log(x*y^a) as log(x) + a*log(y), and (x*y^a)^b as x^b*y^(a*b)."""
    if isinstance(node, sp.exp) or not signs.positive(base := node.args[0]):
        return node
    apart = [f for f in sp.Mul.make_args(base) if signs.positive(f) and not f.is_Rational]
    pairs = [f.as_base_exp() if signs.positive(f.as_base_exp()[0]) else (f, sp.S.One) for f in apart]
    pairs.append((base / sp.Mul(*apart), sp.S.One))
    if isinstance(node, sp.log):
        return sp.Add(*(k * apply(sp.log, b) for b, k in pairs))
    return sp.Mul(*(apply(sp.exp, k * node.exp) if b is sp.E else power(b, k * node.exp) for b, k in pairs))


def in_logarithms(goal: Goal, search: Search) -> Proof | None:
    """Where log p is raised to a power, make it the variable."""
    signs = signs_from(goal.facts)
    logs = {node.args[0] for node in _nested(goal.claim) if isinstance(node, sp.log)}
    raised = [p.base for p in goal.claim.atoms(sp.Pow) if not p.exp.is_Integer]
    old = [x for x in by_name(logs) if x.is_Symbol and any(base.has(sp.log(x)) for base in raised)]
    if not old or not all(map(signs.positive, old)):
        return None
    way = -1 if all(signs.of(x - 1) <= NEGATIVE | {0} for x in old) else 1
    new: dict[sp.Symbol, Expr] = {}
    replaced: dict[Expr, Expr] = {}
    for x in old:
        t = fresh(goal, "t", new)
        new[t] = way * sp.log(x)
        replaced |= {sp.log(x): way * t, x: sp.exp(way * t)}
    simple = essential(tuple(fact for fact in goal.facts if _is_simple(fact)))
    facts = (fact for fact in simple if fact.has(*old))
    known = [each for fact in facts if (each := _carried(fact, replaced, signs)) is not sp.true]
    replaced = {part: value for part, value in replaced.items() if _needs(goal.claim, part, replaced)}
    search.trying("a change of variables")

    def from_simple(premise: Goal) -> Proof | None:
        return search.shallower.prove(premise.keeping(simple.__contains__))

    by = [from_simple, search.shallower.prove, partial(_onwards, search=search)]
    return search.apply(change_variables, goal, new, replaced, known, by=by)


def _is_simple(fact: Boolean) -> bool:
    return bool(comparison(fact)) and is_concrete(fact) and not any(_nested(fact)) and not fact.has(If)


def _needs(claim: Boolean, part: Expr, replaced: dict[Expr, Expr]) -> bool:
    return bool(
        claim.xreplace({old: new for old, new in replaced.items() if old != part}).has(*part.free_symbols)
    )


def _carried(fact: Boolean, replaced: dict[Expr, Expr], signs: Signs) -> Boolean:
    """The fact in the new variables. One that only compares two of them is taken in logarithms."""
    if isinstance(fact, Less | AtMost) and all(side in replaced or side.is_number for side in fact.args):
        if not all(map(signs.positive, fact.args)):
            return sp.true
        fact = fact.func(*(apply(sp.log, side) for side in fact.args))
        low, high = (substitute(side, replaced) for side in fact.args)
        return fact.func(-high, -low) if (low + high).could_extract_minus_sign() else fact.func(low, high)
    return substitute(fact, replaced)


def eliminated(goal: Goal, search: Search) -> Proof | None:
    """A claim in at most two variables. One in an exponent is the parameter."""
    claim = goal.claim
    exists = isinstance(claim, sp.Not) and isinstance(claim.args[0], ForAll)
    variables = by_name(claim.free_symbols)
    if not variables or len(variables) + exists > 2 or sp.count_ops(claim) > _MOST_SIZE:
        return None
    facts = [f for f in essential(goal.facts) if is_concrete(f) and f.free_symbols <= claim.free_symbols]
    exponents = set().union(*(node.exp.free_symbols for node in claim.atoms(sp.Pow)))
    search.trying("a table of signs")
    parameters = [x for x in variables if x in exponents] or variables
    return first(search.apply(by_elimination, goal, x, facts, by=search.shallower.prove) for x in parameters)


def existence(goal: Goal, search: Search) -> Proof | None:
    denied = isinstance(goal.claim, sp.Not) and isinstance(goal.claim.args[0], ForAll)
    return eliminated(goal, search) if denied and not search.effort else None
