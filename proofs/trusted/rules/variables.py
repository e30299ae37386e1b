"""Changing a claim's variables, and eliminating them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal
from certeq.numeric.analysis.solution_sets import solution_set
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain, instance, unreal
from certeq.proofs.trusted.rules.elimination import CellWithQuantifiers
from certeq.symbolic.terms.binders import Binder, ForAll, LawPredicate
from certeq.symbolic.terms.formula import Formula, Requirement

_BUDGET = 300  # parts of the line, in the isolation of one term's roots


@rule("change of variables")
def change_variables(
    goal: Goal, new: Mapping[sp.Symbol, Expr], replaced: Mapping[Expr, Expr], known: Sequence[Boolean]
) -> Step:
    """`new` defines fresh symbols. In their terms, `replaced` has parts of the claim, and `known` facts."""
    need(all(type(symbol) is sp.Symbol for symbol in new) and not goal.has(*new))
    need(not any(part.has(*new) for part in (*new.values(), *replaced)) and not goal.claim.has(Binder))
    checks = []
    for statement in (*(Equal(*pair) for pair in replaced.items()), *known):
        stated, defined = instance(statement, new)
        checks += [defined, stated]
    claim, defined = instance(goal.claim, replaced)
    old = set().union(*(value.free_symbols for value in new.values())) - claim.free_symbols
    rest = goal.keeping(lambda fact: fact.free_symbols.isdisjoint(old)).given(*known)
    premises = [goal.asking(sp.And(*checks)), rest.asking(defined), rest.given(defined).asking(claim)]
    return Step(premises, "Write {}.", [Equal(*pair) for pair in new.items()])


@rule("table of signs")
def by_elimination(goal: Goal, parameter: sp.Symbol, facts: Sequence[Boolean]) -> Step:
    """A claim in the parameter and at most one more variable, which may be that of an `exists`."""
    need(set(facts) <= set(goal.facts))
    claim, parts = goal.claim, [goal.claim, *facts]
    if isinstance(claim, sp.Not) and isinstance(denied := claim.args[0], ForAll):
        parts[0] = denied.body
        claim = ~ForAll(denied.variable, denied.body | ~domain(denied.body))
    need(not any(part.has(Binder, AppliedUndef, LawPredicate) or unreal(part) for part in parts))
    statement = claim | ~sp.And(*(fact for fact in facts if fact.free_symbols - {parameter}))
    others = statement.free_symbols - {parameter}
    need(len(others) + claim.has(ForAll) <= 1)
    statement = ForAll(others.pop(), statement) if others else statement
    own = tuple(Requirement(fact, "") for fact in facts if fact.free_symbols <= {parameter})
    need(_always(Formula(statement, own), parameter))
    says = "Cut the line of {} where a term, or a turning value of one, changes sign. It holds on each part."
    return Step([goal.asking(sp.And(*map(domain, (goal.claim, *facts))))], says, parameter)


@lru_cache(maxsize=256)
def _always(statement: Formula, parameter: sp.Symbol) -> bool:
    """It is true wherever its requirements hold."""
    try:
        pieces = solution_set(statement, parameter, -sp.oo, sp.oo, _BUDGET, cell=CellWithQuantifiers)
    except CerteqError:
        return False
    return all(piece.outcome in ("true", "undefined") for piece in pieces)
