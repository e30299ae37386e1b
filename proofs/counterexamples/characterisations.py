"""Values of a theory's parameters at which a claim with `satisfies(…)` may fail."""

from collections.abc import Iterator
from itertools import islice, product

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.sign import Point
from certeq.proofs.counterexamples.real import target
from certeq.proofs.sampling.bases import family_in
from certeq.proofs.sampling.points import points
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Failure
from certeq.proofs.trusted.witness import Witness, concrete, functions_of, laws_of
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.theories.satisfaction import Complies

_PLAIN = tuple(map(sp.S, (1, 2, 0, 3, "1/2", "-1/2", 10)))


def parameters(problem: Problem, failure: Failure, search: Search) -> Iterator[Witness]:
    """Those at the claim's own thresholds come among the first. The replay settles each."""
    from certeq.proofs.counterexamples.axioms.families import violation  # NumPy is slow to load

    goal = target(problem, failure)
    if laws_of(*problem.parts):
        return
    search.trying("the audit at values of the parameters")
    families = {name: family_in(goal, name) for name in functions_of(problem)}
    choices = list(islice(product(*(each.plain if each else () for each in families.values())), 12))
    tried = 0
    for numbers, formulas in product(_points(goal, problem.free_symbols), choices):
        functions = dict(zip(families, formulas, strict=True))
        parts = [substitute(concrete(part, {}, functions), numbers) for part in (~goal.claim, *goal.facts)]
        atoms = list(sp.ordered({atom for part in parts for atom in part.atoms(Complies)}))
        if not any(
            _possible(parts, dict(zip(atoms, each, strict=True)))
            for each in product(*[(True, False)] * len(atoms))
        ):
            continue
        search.seconds_left()
        if _possible(parts, {atom: violation(atom, min(search.effort, 2)) is None for atom in atoms}):
            yield Witness(numbers, {}, functions)
        if (tried := tried + 1) >= 4 + 4 * search.effort:
            return


def _points(goal: Goal, symbols: set[sp.Symbol]) -> list[dict[sp.Symbol, sp.Expr]]:
    names = sorted(symbols, key=str)
    plain = (dict(zip(names, each, strict=True)) for each in islice(product(_PLAIN, repeat=len(names)), 50))
    facts = tuple(fact for fact in goal.facts if not fact.has(Complies))
    marked = [*points(facts, symbols, 12, hints=[goal.claim, *goal.facts])]
    found = (tuple(sorted(each.items(), key=str)) for each in (*marked[:4], *plain, *marked))
    return [dict(each) for each in dict.fromkeys(found)]


def _possible(parts: list[Boolean], truths: dict[Boolean, bool]) -> bool:
    return all(Point().holds(substitute(part, truths)) is not False for part in parts)
