"""Put a lemma's bound in place of the claim's expectation, which leaves a claim for calculus."""

from functools import partial
from itertools import product

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Less
from certeq.proofs.sampling.ranges import linear
from certeq.proofs.search import first
from certeq.proofs.tactics.arithmetic import by_z3
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.numbers import as_real, outermost
from certeq.proofs.trusted.kernel import Goal, Proof, Prover
from certeq.proofs.trusted.rules.draws import as_numbers, fresh
from certeq.proofs.trusted.rules.logic import cases, cut
from certeq.symbolic.terms.binders import Expectation


def through_a_bound(lemmas: Lemmas) -> Proof | None:
    claim = lemmas.goal.claim
    if not (lemmas.search.effort and isinstance(claim, Less | AtMost)):
        return None
    bounds = [lemma for lemma in lemmas.found if isinstance(lemma, AtMost)]
    return first(_replaced(lemmas, *pair) for pair in product(outermost(claim, Expectation), bounds))


def _replaced(lemmas: Lemmas, mean: Expr, lemma: Boolean) -> Proof | None:
    """The lemma bounds `scale` times the mean. Where the scale is 0, the law is degenerate."""
    goal, found, search = lemmas.goal, lemmas.found, lemmas.search
    wanted, known = (linear(each.rhs - each.lhs, mean) for each in (goal.claim, lemma))
    if not (wanted and known and wanted[0].is_Rational and wanted[0] != 0 and known[0] != 0):
        return None
    scale = known[0] / wanted[0]
    rest = goal.claim.func(known[1], scale * wanted[1])
    if scale.is_negative or (scale.is_Rational and not lemma.has(*KNOWN)):
        return None
    if not lemmas.is_likely(sp.Implies(Less(0, scale), rest)):
        return None

    def compared(case: Goal) -> Proof | None:
        return as_real(case.keeping(lambda fact: not fact.has(mean)), search)

    def chained(case: Goal) -> Proof | None:
        names: dict[Expr, sp.Symbol] = {}
        for term in (
            term for part in (lemma, rest, goal.claim) for term in outermost(part, Expectation, *KNOWN)
        ):
            names.setdefault(term, fresh(case, "m", names.values()))
        by = partial(by_z3, search=search, laws=False)
        return search.apply(as_numbers, case, names, [lemma, rest, Less(0, scale)], by=by)

    def split(premise: Goal) -> Proof | None:
        bounded = partial(search.apply, cut, by=[compared, chained])
        return search.apply(
            cases, premise, AtMost(scale, 0), by=[search.quick.prove, lambda case: bounded(case, rest)]
        )

    used = [each for each in found if each == lemma or not each.has(mean)]
    proofs: list[Prover] = [partial(_given, found[each]) for each in used]
    return search.apply(cut, goal, *used, by=[*proofs, split])


def _given(proof: Proof, _: Goal) -> Proof:
    return proof
