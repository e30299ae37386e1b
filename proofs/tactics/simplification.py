"""Tidy a theory's formulas before anything is proved about them."""

from contextlib import suppress
from functools import partial
from itertools import permutations

import sympy as sp
from sympy.core.function import AppliedUndef

from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.proofs.sampling.ranges import linear
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search, final, first
from certeq.proofs.tactics.branches import open_tests
from certeq.proofs.tactics.derivatives import monotone
from certeq.proofs.tactics.numbers import linked
from certeq.proofs.tactics.real import arithmetic, evident
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, Prover, negation
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.logic import cases, contradiction, cut, eliminate
from certeq.proofs.trusted.rules.pruning import forks, prune
from certeq.proofs.trusted.rules.signs import comparison, essential
from certeq.proofs.trusted.rules.simplification import (
    fractional_powers,
    name_logarithm,
    name_roots,
    possible_cases,
)
from certeq.symbolic.terms.binders import Binder, Equivalent

_MOST_TESTS = 4  # that are split into cases, for each level of effort
_ON_A_CURVE = 4  # the effort at which z3 settles a comparison along an indifference curve


def with_values(goal: Goal, search: Search) -> Proof | None:
    """Put in a symbol's known value where arithmetic cannot reach it: within an expectation."""
    hidden = {symbol for node in goal.claim.atoms(Binder) for symbol in node.free_symbols}
    for fact in goal.facts if hidden else ():
        for x, value in permutations(fact.args) if isinstance(fact, Equal) else ():
            if x in hidden & goal.claim.free_symbols and value.is_Rational:
                facts = [each for each in goal.facts if each.has(x) and domain(each) is sp.true]
                return search.apply(
                    eliminate, goal, x, value, facts, by=[search.quick.prove] * 2 + [search.prove]
                )
    return None


def ranked(goal: Goal, search: Search) -> Proof | None:
    """Settle rankings and `if`s first, since each call in another branch would cost its instances."""
    compared = (part for part in (goal.claim, *goal.facts) if comparison(part))
    forked = [part for part in compared if any(fork.node.has(AppliedUndef) for fork in forks(part))]
    if not forked or not comparison(goal.claim):
        return None
    goal = goal.keeping({*essential(goal.facts), *forked}.__contains__)
    with suppress(InapplicableError):
        prune(goal, forked)  # it raises if the signs decide nothing
        return final(search.apply(prune, goal, forked))
    plain = goal.keeping(lambda fact: is_concrete(fact) and not fact.has(If))
    tests = list(open_tests(goal, forked))
    known = [side for t in tests for side in (t, negation(t)) if search.quick.prove(plain.asking(side))]
    if known:
        return final(search.apply(cut, goal, *known))
    return (
        search.apply(cases, goal, tests[0]) if 0 < len(tests) <= _MOST_TESTS * (1 + search.effort) else None
    )


def simplified(goal: Goal, search: Search) -> Proof | None:
    """A lottery with symbolic probabilities brings a case for each that may be 0."""
    forked = any(root.has(If) for root in goal.claim.atoms(Equivalent))
    return search.apply(possible_cases, goal) if forked else None


def in_logarithms(goal: Goal, search: Search) -> Proof | None:
    """SymPy writes exp(k*log(b)/log(a)) as a power of b. Undo that, unless several b vary."""
    if not goal.claim.has(sp.log) or goal.claim.has(Binder):
        return None
    units = {power.base: 1 / power.exp.as_coeff_Mul()[1] for power in fractional_powers(goal)}
    bases = [base for base, unit in units.items() if isinstance(unit, sp.log) and not unit.free_symbols]
    varying = [base for base in bases if base.free_symbols]
    if not bases or varying[1:] or not goal.claim.has(*bases):
        return None
    base = (varying or bases)[0]
    equations = (fact.lhs - fact.rhs for fact in goal.facts if isinstance(fact, Equal) and varying)
    lines = (line for term in equations if (line := linear(term, sp.log(base))) and line[0] != 0)
    value = next((-b / a / units[base] for a, b in lines if not b.has(base)), None)
    by = [search.prove, search.prove, _plainly(search.prove)]
    return search.apply(name_logarithm, goal, base, units[base], value, by=by)


def in_roots(goal: Goal, search: Search) -> Proof | None:
    """Under a utility such as (1 + x)^r - 1, a margin may be rational in the utilities of the payoffs."""
    powers = (
        []
        if search.effort or goal.claim.has(Binder) or not goal.claim.has(sp.Pow)
        else fractional_powers(goal)
    )
    unit = next((power for power in powers if not power.free_symbols and goal.has(power - 1)), None)
    if unit is None or len(powers) < 2 or not goal.claim.has(*powers):
        return None
    if any(power.exp != unit.exp for power in powers):
        return None

    def rational(rest: Goal) -> Proof | None:
        pruned = search.apply(prune, rest, rest.facts, by=[search.prove, rational])
        return pruned or search.prove(rest) or arithmetic(rest, search.at(_ON_A_CURVE))

    by: list[Prover] = [partial(evident, search=search), search.prove, _plainly(rational)]
    proof = search.apply(name_roots, goal, unit, by=by)
    if not proof and any(isinstance(fact, Equal) for fact in goal.facts):
        search.failures[goal] = 1  # likely false, though no sample on a curve shows it: seek a witness first
    return proof


def on_a_curve(goal: Goal, search: Search) -> Proof | None:
    """A bound on an amount whose margin is 0: past the bound, the margin keeps one sign."""
    bounded = [x for x in goal.claim.args if x.is_Symbol] if isinstance(goal.claim, Less | AtMost) else []
    margins = [
        fact for fact in goal.facts if isinstance(fact, Equal) and fact.has(sp.exp) and fact.has(*bounded)
    ]
    if search.effort or not margins or goal.has(If, Binder):
        return None
    by: list[Prover] = [partial(monotone, search=search.at(2)), search.prove]

    def signed(denied: Goal) -> Proof | None:
        return first(
            search.apply(cut, denied, Less(*sides), by=by) for sides in permutations(margins[0].args)
        )

    return search.apply(contradiction, goal, margins[0], by=_plainly(signed))


def _plainly(prove: Prover) -> Prover:
    """Without the conditions of a margin's domain that hold by their form, or are about other symbols."""
    return lambda goal: prove(goal.keeping(linked(goal.claim, essential(goal.facts)).__contains__))
