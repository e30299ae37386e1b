"""Simpler variables: the laws of powers within other functions, t = -log p, and elimination."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, If, Less
from certeq.core.sign_sets import NEGATIVE
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search, first
from certeq.proofs.trusted.kernel import Goal, Proof, conjuncts
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.logic import in_turn, rewrite
from certeq.proofs.trusted.rules.signs import Signs, by_signs, comparison, essential, signs_from
from certeq.proofs.trusted.rules.variables import by_elimination, change_variables
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder, ForAll

_LATE = 3  # an effort
_MOST_SIZE = 300  # operations in a claim whose variables are eliminated


def can_simplify(goal: Goal) -> bool:
    return bool(_inner_law(goal) or _under_logarithms(goal))


def simplified(goal: Goal, search: Search) -> Proof | None:
    """As far as it goes, before any other method is tried."""

    def onwards(premise: Goal) -> Proof | None:
        return simplified(premise, search) if can_simplify(premise) else search.prove(premise)

    def routine(premise: Goal) -> Proof | None:
        if isinstance(premise.claim, sp.And):
            return search.apply(in_turn, premise, list(conjuncts(premise.claim)), by=routine)
        own = premise.claim.free_symbols
        few = premise.keeping(lambda fact: _is_simple(fact) and fact.free_symbols <= own)
        return search.apply(by_signs, premise) or search.quick.prove(few) or search.shallower.prove(premise)

    if change := _inner_law(goal):
        return search.apply(rewrite, goal, *change, by=[routine, routine, onwards])
    if old := _under_logarithms(goal):
        search.trying("a change of variables")
        return search.apply(
            change_variables, goal, *_in_logarithms(goal, old), by=[routine, routine, onwards]
        )
    return None


def _inner_law(goal: Goal) -> tuple[Expr, Expr] | None:
    """The normal form splits powers and logarithms only where no other function holds them."""
    changes = ((node, split(node, signs_from(goal.facts))) for node in _nested(goal.claim))
    return next(((old, new) for old, new in changes if old != new), None)


def _is_transcendental(node: sp.Basic) -> bool:
    return isinstance(node, sp.exp | sp.log) or (node.is_Pow and not node.exp.is_Integer)


def _nested(term: sp.Basic, within: bool = False) -> Iterator[Expr]:
    """The powers and logarithms that stand within others, innermost first."""
    if not isinstance(term, Binder | If):
        for arg in term.args:
            yield from _nested(arg, within or _is_transcendental(term))
        if within and _is_transcendental(term) and term.free_symbols:
            yield term


def split(node: Expr, signs: Signs) -> Expr:
    """log(x*y^a) as log(x) + a*log(y), and (x*y^a)^b as x^b*y^(a*b)."""
    if not (node.is_Pow or isinstance(node, sp.log)) or not signs.positive(base := node.args[0]):
        return node
    apart = [f for f in sp.Mul.make_args(base) if signs.positive(f) and not f.is_Rational]
    pairs = [f.as_base_exp() if signs.positive(f.as_base_exp()[0]) else (f, sp.S.One) for f in apart]
    pairs.append((base / sp.Mul(*apart), sp.S.One))
    if isinstance(node, sp.log):
        return sp.Add(*(k * apply(sp.log, b) for b, k in pairs))
    return sp.Mul(*(apply(sp.exp, k * node.exp) if b is sp.E else power(b, k * node.exp) for b, k in pairs))


def _under_logarithms(goal: Goal) -> list[Expr]:
    """The variables whose logarithms are raised to a power."""
    raised = [node.base for node in goal.claim.atoms(sp.Pow) if not node.exp.is_Integer]
    positive = (x for x in by_name(goal.claim.free_symbols) if signs_from(goal.facts).positive(x))
    return [x for x in positive if any(base.has(sp.log(x)) for base in raised)]


def _in_logarithms(
    goal: Goal, old: list[Expr]
) -> tuple[dict[sp.Symbol, Expr], dict[Expr, Expr], list[Boolean]]:
    """The arguments of `change_variables`, for t = -log p or t = log x."""
    signs = signs_from(goal.facts)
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
    return new, replaced, known


def _is_simple(fact: Boolean) -> bool:
    return bool(comparison(fact)) and is_concrete(fact) and not any(_nested(fact)) and not fact.has(If)


def _carried(fact: Boolean, replaced: dict[Expr, Expr], signs: Signs) -> Boolean:
    """The fact in the new variables. One that only compares two of them is taken in logarithms."""
    if isinstance(fact, Less | AtMost) and all(side in replaced or side.is_number for side in fact.args):
        if not all(map(signs.positive, fact.args)):
            return sp.true
        fact = fact.func(*(apply(sp.log, side) for side in fact.args))
        low, high = (substitute(side, replaced) for side in fact.args)
        return fact.func(-high, -low) if (low + high).could_extract_minus_sign() else fact.func(low, high)
    return sp.true if fact.has(sp.log) else substitute(fact, replaced)


def over_exponent(goal: Goal, search: Search) -> Proof | None:
    """Elimination is quick where one variable stands in the exponents of the other."""
    powers = (node for node in goal.claim.atoms(sp.Pow) if node.base.free_symbols - node.exp.free_symbols)
    return _eliminated(goal, search) if any(node.exp.free_symbols for node in powers) else None


def at_length(goal: Goal, search: Search) -> Proof | None:
    """Elsewhere it can be slow to fail, so it waits for the other methods."""
    return _eliminated(goal, search) if search.effort >= _LATE else None


def _eliminated(goal: Goal, search: Search) -> Proof | None:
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
    return _eliminated(goal, search) if denied and not search.effort else None
