"""`satisfies(T, axiom)` within a claim: the audit's arguments show it, and any case of the axiom follows."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Literal

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.trusted.axioms import AXIOMS, COALESCING, ORDERS, Payoffs, Satisfies, Statement, ordering
from certeq.proofs.trusted.kernel import Goal, Phrase, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import stating
from certeq.proofs.trusted.violation import EXACT, Case, replay, supposed
from certeq.symbolic.lotteries.lottery import Branch, Finite
from certeq.symbolic.lotteries.shapes import Ranked
from certeq.symbolic.terms.binders import Binder, RandomVariable
from certeq.symbolic.terms.unknowns import base, name_of
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.satisfaction import Complies

Entries = tuple[
    tuple[tuple[tuple[Expr, Expr], ...], ...], tuple[Expr, ...]
]  # a case's branches, and parameter


def payoffs_of(claim: Complies) -> Payoffs:
    return Payoffs(*claim.args[0].payoffs)


@rule("axiom")
def by_audit(goal: Goal) -> Step:
    """The symbols get names that the audit's rules leave alone."""
    claim = goal.claim
    need(isinstance(claim, Complies) and not claim.has(RandomVariable))
    need(not any(value.has(Binder) for value in claim.values))
    called = (name_of(call) for fact in goal.facts for call in fact.atoms(AppliedUndef))
    functions = {*claim.args[0].functions, *called, *dict(goal.functions)}
    need(not any(re.fullmatch("[abc][0-9]+", base(name)) for name in functions))  # the moments' names
    plain = goal.keeping(lambda fact: not fact.has(RandomVariable, Complies))
    names = {x: sp.Symbol(f"_θ{i}") for i, x in enumerate(sorted(plain.free_symbols, key=str), 1)}
    statement = Statement(claim.xreplace(names).theory, AXIOMS[claim.axiom], payoffs_of(claim))
    premise = Goal((), Satisfies(statement), goal.functions).given(*(f.xreplace(names) for f in plain.facts))
    shown = [Equal(new, old) for old, new in names.items()]
    return Step([goal.asking(domain(claim)), premise], "Write {}." if shown else "As in the audit.", shown)


def case_of(entries: Entries) -> Case:
    lotteries, parameter = entries
    return Case(tuple(Finite(tuple(Branch(*each) for each in branches)) for branches in lotteries), parameter)


def compared(claim: Complies, case: Case) -> tuple[Boolean, list[Expr]]:
    """The condition that the axiom speaks of this case, and the margins that it compares."""
    axiom, theory = AXIOMS[claim.axiom], claim.theory
    need(
        theory.closed
        and (len(case.lotteries), len(case.parameter)) == (len(axiom.letters), len(axiom.parameter))
    )
    needs = [domain(claim), *map(domain, case.numbers), *map(axiom.allows, case.parameter)]
    for each in case.lotteries:
        needs += [Equal(sp.Add(*each.probabilities), 1), *(Less(0, p) for p in each.probabilities)]
        needs += [
            *map(payoffs_of(claim).contain, each.payoffs),
            *(AtMost(b, a) for a, b in pairwise(each.payoffs)),
        ]
    if axiom in ORDERS:
        needs += ordering(axiom, *(Ranked(each.branches) for each in case.lotteries))
    if axiom is COALESCING:
        need(all(number.is_Rational for number in case.numbers) and supposed(axiom, *case.lotteries))
    need(sp.And(*needs) is not sp.false)
    pairs = axiom.pairs(EXACT, *case.lotteries, *case.parameter)
    if not margins.needs_branches(theory):  # no chance is 0, so there are no cases to tell apart
        pairs = [(Ranked(a.items), Ranked(b.items)) for a, b in pairs]
    needs += [payoffs_of(claim).contain(x) for pair in pairs for each in pair for x in each.payoffs]
    found = [margins.margin(theory, a, b) for a, b in pairs]
    return sp.And(*needs, *(each.domain for each in found)), [each.expr for each in found]


@rule("a case of the axiom")
def at_case(goal: Goal, fact: Boolean, entries: Entries, signs: Sequence[Literal[-1, 0, 1]]) -> Step:
    """Its comparisons have these signs, which the axiom forbids. So the facts contradict each other."""
    need(isinstance(fact, Complies) and fact in goal.facts)
    axiom, case = AXIOMS[fact.axiom], case_of(entries)
    named = zip(axiom.letters + axiom.parameter, chain(*case), strict=True)
    shown = [Phrase(f"{letter} = {{}}", (value,)) for letter, value in named]
    says = "The axiom fails at {}."
    if all(n.is_Rational for n in (*fact.values, *case.numbers)) and not fact.has(AppliedUndef):
        need(replay(fact.theory, axiom, payoffs_of(fact), case))
        return Step([], says, shown)
    allowed, found = compared(fact, case)
    need(len(signs) == len(found) and axiom.holds(*signs) is sp.false)
    signed = (stating(margin, frozenset({sign})) for margin, sign in zip(found, signs, strict=True))
    rest = goal.keeping(lambda other: not other.has(Complies))
    return Step([rest.asking(allowed), rest.given(allowed).asking(sp.And(*signed))], says, shown)
