"""What is known of a law's payoffs: their range, the integrands as functions of them, and finite means."""

from collections.abc import Iterator, Sequence
from functools import partial

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.proofs.sampling.ranges import bounds
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.moments import in_terms_of, laws
from certeq.proofs.tactics.numbers import calls, outermost
from certeq.proofs.trusted.kernel import Goal, Proof, Rule, conjuncts
from certeq.proofs.trusted.rules.conditioning import finite_given
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.draws import Draws, integrand
from certeq.proofs.trusted.rules.expectation import Term, dominated
from certeq.proofs.trusted.rules.laws import Law, drawn_in
from certeq.proofs.trusted.rules.logic import cut
from certeq.symbolic.terms.binders import Expectation, Integrable, RandomVariable
from certeq.symbolic.terms.laws import Conditional, is_joint
from certeq.symbolic.terms.unknowns import domain_of, name_of

_UNUSED = "'" * 9  # primes that no draw of a claim has


def by_rule(lemmas: Lemmas, claim: Boolean, rule: Rule, *args: object) -> bool:
    """Try a lemma by this rule. Its premises go to the whole prover, with all that was found."""
    return lemmas.attempt(claim, lambda goal: lemmas.search.apply(rule, goal.given(*lemmas.found), *args))


def functions_of(law: Law, mean: Expr, x: sp.Symbol) -> Iterator[Expr]:
    """Formulas f for which the mean may be that of f(payoff). They may hold further draws."""
    variables, body = integrand(mean)
    for _, own, payoff in law.parts:
        if len(own) == 1:
            choices = [({v}, payoff.xreplace({own[0]: v})) for v in variables if v.law == own[0].law]
        else:
            choices = [(set(own), payoff)] if own and set(own) <= set(variables) else []
        for used, g in choices[:1]:
            for f in in_terms_of(body, g, x, used):
                yield f.xreplace({v: RandomVariable(v.name + _UNUSED) for v in drawn_in(f)})


def ends_of(goal: Goal, law: Law, x: sp.Symbol) -> Iterator[Boolean]:
    """Bounds on x that the facts put on the law's payoffs."""
    for _, variables, payoff in law.parts:
        draws = Draws(goal, taken=[x])
        paid = payoff.xreplace({v: draws.of(v.law) for v in variables})
        low, high = bounds(draws.asking(sp.true).facts, paid) if variables else ([], [])
        found = [*(end.below(x) for end in low), *(end.above(x) for end in high)]
        yield from (end for end in found if end.free_symbols.isdisjoint(draws.made.values()))


def region_of(lemmas: Lemmas, among: Sequence[Law], x: sp.Symbol, *functions: Expr) -> Boolean:
    """What holds of every payoff x: the bounds that the facts give, and the functions' domains."""
    goal = lemmas.goal.given(*lemmas.found)
    wanted = [end for law in among for end in ends_of(goal, law, x)]
    wanted += [part for f in functions for part in conjuncts(domain(f))]
    for call in calls(functions):
        wanted += (
            () if is_joint(call) else conjuncts(domain_of(goal.functions, name_of(call)).contains(*call.args))
        )
    own = [part for part in dict.fromkeys(wanted) if x in part.free_symbols and not drawn_in(part)]
    prove = lemmas.search.quick.prove
    return sp.And(*(part for part in own if all(prove(goal.asking(law.within(x, part))) for law in among)))


def by_comparison(goal: Goal, search: Search) -> Proof | None:
    """That a mean is finite, from the others that are."""
    mean, lemmas = Expectation(*goal.claim.args), Lemmas(goal, search.quick)
    for inner in outermost(mean.body, Conditional):
        if (finite := Integrable(mean.variable, inner)) not in goal.facts:
            return search.apply(finite_given, goal) if inner == mean.body else search.apply(cut, goal, finite)
    pool = [Expectation(*fact.args) for fact in goal.facts if isinstance(fact, Integrable)]
    near = [each for each in pool if set(laws(each)) & set(laws(mean))]
    compare = partial(search.apply, dominated, goal, by=lemmas.leaf)
    same = (compare([Term(sp.S.One, (each,))], True) for each in near if laws(each) == laws(mean))

    def branchwise(premise: Goal) -> Proof | None:
        return lemmas.leaf(premise) or Lemmas(goal, search.at(min(search.effort, 1))).leaf(premise)

    every = [Term(sp.S.One), *map(Term, sp.ordered(mean.free_symbols))]
    every += [Term(sp.S.One, (each,)) for each in pool if each in near or len(pool) < 4]
    return (
        first(same)
        or lemmas.dominated(goal, near)
        or search.apply(dominated, goal, every, False, by=branchwise)
    )
