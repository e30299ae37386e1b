"""Another checked proof of a comparison, where the first one takes a way that a reader would not."""

from collections.abc import Iterator
from contextlib import suppress
from time import monotonic

import sympy as sp

from certeq.core import limits
from certeq.core.errors import TimeLimitError
from certeq.core.nodes import Equal, If, Less, Relation
from certeq.proofs.outline.names import pruned
from certeq.proofs.outline.trimming import steps, trimmed
from certeq.proofs.prover import new_search
from certeq.proofs.search import Search, final, first
from certeq.proofs.tactics.homogeneity import without_scale
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, infer
from certeq.proofs.trusted.recheck import all_rules
from certeq.proofs.trusted.rules.logic import cases
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import Binder, Equivalent

_MOST_STEPS = 600  # that are tried
_OPENING = ("logic.in_turn", "logic.suppose", "simplification.possible_cases")


def direct(proof: Proof) -> Proof:
    """It orders the payoffs before it ranks them, and does not rescale a value that has a formula."""
    if isinstance(proof.goal.claim, Relation) and (_ranks_first(proof) or _rescales_a_formula(proof)):
        return _again(proof.goal) or proof
    if proof.key not in _OPENING:
        return proof
    premises = [direct(each) for each in proof.premises]
    if all(new is old for new, old in zip(premises, proof.premises, strict=True)):
        return proof
    provers = [lambda _, each=each: each for each in premises]
    return infer(all_rules()[proof.key], proof.goal, *proof.arguments, by=provers) or proof


def _again(goal: Goal) -> Proof | None:
    others = (tactic for tactic in new_search(0).tactics if tactic is not without_scale)
    search = Search((_by_order, *others), monotonic() + limits.SECONDS / 3)
    with suppress(TimeLimitError, InapplicableError):
        return search.within(_MOST_STEPS, lambda own: first(own.at(effort).prove(goal) for effort in (1, 2)))
    return None


def _ranks_first(proof: Proof) -> bool:
    """It leaves an order open for a step of arithmetic. Homogeneity alone needs no order."""
    if not [*_open_orders(proof.goal)]:
        return False
    return any(step.key == "arithmetic.by_arithmetic" and step.goal.has(If) for step in steps(trimmed(proof)))


def _rescales_a_formula(proof: Proof) -> bool:
    if proof.key != "logic.rewrite" or proof.premises[0].key != "homogeneity.rescale":
        return False
    if len(proof.goal.claim.atoms(Equivalent)) > 1:  # homogeneity may be just what relates the two
        return False
    root, signs = proof.arguments[0], signs_from(proof.goal.facts)
    value = sp.expand_mul(root.variable - pruned(root.body, signs, frozenset([root.variable])))
    return root.variable not in value.free_symbols and not value.has(Binder)


def _open_orders(goal: Goal) -> Iterator[Less]:
    """Those of two payoffs, where the claim ranks them and allows for a tie."""
    signs, bound = signs_from(goal.facts), {binder.variable for binder in goal.claim.atoms(Binder)}
    for test in (fork.args[0] for fork in sp.ordered(goal.claim.atoms(If))):
        ranked = [{*order.args} for order in test.atoms(Less)]
        for tie in sp.ordered(test.atoms(Equal)):
            if {*tie.args} in ranked and bound.isdisjoint(tie.free_symbols):
                orders = Less(*tie.args), Less(*tie.args[::-1])
                yield from (order for order in orders if signs.holds(order) is None)


def _by_order(goal: Goal, search: Search) -> Proof | None:
    if not isinstance(goal.claim, Relation) or (order := next(_open_orders(goal), None)) is None:
        return None
    return final(search.apply(cases, goal, order))
