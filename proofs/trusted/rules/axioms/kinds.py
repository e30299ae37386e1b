"""Arguments for the theories that have no closed margin: populations and chains."""

import sympy as sp

from certeq.core.nodes import Equal, Less
from certeq.proofs.trusted.axioms import (
    COALESCING,
    INDEPENDENCE,
    INVARIANCES,
    ORDERS,
    SCALE_INVARIANCE,
    Satisfies,
)
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.axioms.moments import Moments, stated
from certeq.proofs.trusted.rules.axioms.scaling import K, degree, tidy
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.terms.function import x
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.population import TRAIT, Population
from certeq.symbolic.theories.written import WrittenMargin


@rule("unanimity")
def by_members(goal: Goal) -> Step:
    """Under these axioms no member votes against A, or none changes its vote."""
    statement = stated(goal, *ORDERS, INDEPENDENCE, COALESCING, *INVARIANCES)
    theory = statement.theory
    need(isinstance(theory, Population) and type(theory).margin is Population.margin and not goal.has(TRAIT))
    assert isinstance(theory, Population)
    need(margins.has_value(member := theory.member(TRAIT)))
    premise = goal.given(Less(0, TRAIT)).asking(Satisfies(statement._replace(theory=member)))
    return Step([premise], "It holds for each member of the population, and so for their majority.")


@rule("the same chain")
def by_chain(goal: Goal) -> Step:
    """The chain is fixed by the two laws of utility, the priors, and the chances of each choice."""
    statement = stated(goal, COALESCING, SCALE_INVARIANCE)
    theory = statement.theory
    need(isinstance(theory, ChainTheory))
    assert isinstance(theory, ChainTheory)
    need(type(theory).margin is ChainTheory.margin and type(theory).share is ChainTheory.share)
    prior = record(lambda: theory.prior_of(margins.X))
    moments = Moments(statement._replace(theory=WrittenMargin(Formula(prior.expr))))  # A's prior alone
    if statement.axiom is COALESCING:
        return Step(
            [], "The chain depends only on the laws of the two lotteries, which no splitting changes."
        )
    goal, (before, after) = goal.given(Less(0, K)), moments.compared[0]
    signs = signs_from(goal.given(statement.payoffs.contain(x)).facts)
    d = degree(tidy(record(lambda: theory.utility(K * x)).expr, signs))
    need(d is not None)
    a, b, u, v = (K**d * symbol for symbol in sp.symbols("a b u v"))
    need(degree(record(lambda: theory.choice(theory.stimulus(a, u), theory.stimulus(b, v))).expr) == 0)
    says = "Scaling multiplies the utilities and the priors by {}, which changes no chance of the chain."
    return Step([goal.asking(Equal(after, K**d * before))], says, K**d)
