"""Tidy a theory's formulas before anything is proved about them."""

from functools import partial

import sympy as sp

from certeq.core.nodes import Equal, If
from certeq.proofs.kernel import Goal, Proof, Prover
from certeq.proofs.rules.signs import essential
from certeq.proofs.rules.simplification import fractional_powers, name_logarithm, name_roots, possible_cases
from certeq.proofs.search import Search
from certeq.proofs.tactics.numbers import linked
from certeq.proofs.tactics.ranges import linear
from certeq.proofs.tactics.real import evident
from certeq.symbolic.binders import Binder, Equivalent

_ON_A_CURVE = 4  # the effort at which z3 settles a comparison along an indifference curve


def simplified(goal: Goal, search: Search) -> Proof | None:
    """A lottery with symbolic probabilities brings a case for each that may be 0."""
    forked = any(root.has(If) for root in goal.claim.atoms(Equivalent))
    return search.apply(possible_cases, goal) if forked else None


def in_logarithms(goal: Goal, search: Search) -> Proof | None:
    """SymPy writes exp(k*log(b)/log(a)) as a power of b. Undo that, if b is a number or a fact fixes it."""
    powers = [] if goal.claim.has(Binder) else fractional_powers(Goal((), goal.claim))
    for power in sorted(powers, key=lambda power: not power.free_symbols):
        unit, logarithm = 1 / power.exp.as_coeff_Mul()[1], sp.log(power.base)
        if not isinstance(unit, sp.log) or unit.free_symbols:
            continue
        equations = (fact.lhs - fact.rhs for fact in goal.facts if isinstance(fact, Equal))
        lines = (line for term in equations if (line := linear(term, logarithm)) and line[0] != 0)
        value = next((-b / a / unit for a, b in lines), None) if power.free_symbols else None
        if value is not None or not any(other.free_symbols for other in powers):
            by = [search.prove, search.prove, _plainly(search)]
            return search.apply(name_logarithm, goal, power.base, unit, value, by=by)
    return None


def in_roots(goal: Goal, search: Search) -> Proof | None:
    """Under a utility such as (1 + x)^r - 1, a margin may be rational in the utilities of the payoffs."""
    powers = [] if search.effort or goal.claim.has(Binder) else fractional_powers(goal)
    unit = next((power for power in powers if not power.free_symbols and goal.has(power - 1)), None)
    if unit is None or len(powers) < 2 or any(power.exp != unit.exp for power in powers):
        return None
    by = [partial(evident, search=search), search.prove, _plainly(search.at(_ON_A_CURVE))]
    return search.apply(name_roots, goal, unit, by=by) if goal.claim.has(*powers) else None


def _plainly(search: Search) -> Prover:
    """Without the conditions of a margin's domain that hold by their form, or are about other symbols."""
    return lambda goal: search.prove(goal.keeping(linked(goal.claim, essential(goal.facts)).__contains__))
