"""Arguments for all lotteries, each checked from the theory's formula."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.trusted.axioms import (
    AXIOMS,
    BETWEENNESS,
    COALESCING,
    ORDERS,
    RISK_AVERSION,
    TRANSITIVITY,
)
from certeq.proofs.trusted.kernel import Goal, Phrase, Step, need, rule
from certeq.proofs.trusted.rules.axioms.means import Bounded, Lemma, lemma_step, order_of
from certeq.proofs.trusted.rules.axioms.moments import Moments, RankExpectation, WeightingFormula, stated
from certeq.proofs.trusted.rules.axioms.scaling import tidy
from certeq.proofs.trusted.rules.curves import respects
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.mean_value import regular, slope
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.lotteries.dominance import dominates
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.binders import Binder, Expectation, RandomVariable, Surely, finiteness
from certeq.symbolic.terms.function import p, x
from certeq.symbolic.theories import margins

y = sp.Symbol("y")


@rule("a value")
def by_value(goal: Goal) -> Step:
    need(margins.has_value(stated(goal, TRANSITIVITY).theory))
    return Step([], "The margin is V(A) - V(B), so lotteries are ordered as the real numbers V are.")


@rule("laws")
def by_law(goal: Goal) -> Step:
    Moments(stated(goal, COALESCING))
    return Step(
        [], "The margin is built from expectations, plain or rank-dependent, which no splitting changes."
    )


@rule("moments")
def by_moments(goal: Goal, lemmas: Sequence[Lemma], case: Boolean) -> Step:
    """The axiom as a claim about real moments. Each lemma may use those before it."""
    moments = Moments(stated(goal, *{*AXIOMS.values()} - {COALESCING}))
    axiom, (terms, facts) = moments.axiom, moments.compared
    assert axiom
    premises, known = _assembled(goal, moments, lemmas, case)
    premises.append(goal.given(*facts, *known).asking(axiom.holds(*terms)))
    says = "Write {}, and likewise for the other lotteries. The comparisons have the margins {}."
    if axiom in ORDERS:
        concave = " and concave, under convex weights" if axiom is RISK_AVERSION else ""
        says += f" A has the greater mean of a function that is nondecreasing{concave}."
    return Step(premises, says, _named(moments), terms)


@rule("local utility")
def by_local_utility(goal: Goal, bounds: Sequence[Bounded]) -> Step:
    """Machina (1982). On the way from B to A through their mixtures, V changes as the mean of U does."""
    moments = Moments(stated(goal, *ORDERS))
    need(margins.has_value(moments.theory) and moments.compared)  # which numbers the moments
    value = moments.reduced(margins.value(moments.theory, moments.lotteries[0]).expr)
    symbols = [moments.symbol("a", j) for j in range(len(moments.kinds))]
    need(all(moments.is_plain(j) and kind.weights.linear for j, kind in enumerate(moments.kinds)))
    need(all(isinstance(bound, Bounded) and not bound.offset.free_symbols for bound in bounds))
    premises, known = _assembled(goal, moments, bounds, sp.true)  # they hold of the mixtures too
    smooth = sp.And(*(regular(value, symbol, True) for symbol in symbols))
    local = sp.Add(
        *(slope(value, symbol) * kind.f for symbol, kind in zip(symbols, moments.kinds, strict=True))
    )
    premises.append(goal.given(*known).asking(smooth))
    premises += respects(goal.given(*known, smooth), order_of(moments.axiom), x, local, moments.support)
    says = "Write {}. The value is {}. From B to A by mixtures its slope is E U(A) - E U(B), for U = {}."
    return Step(premises, says, _named(moments), value, local)


@rule("bilinearity")
def by_bilinearity(goal: Goal) -> Step:
    """Fishburn (1982). The margin has the sign of E ψ(X, Y) for an antisymmetric ψ, so E ψ(Y, Y') = 0."""
    moments = Moments(stated(goal, BETWEENNESS, *ORDERS))
    others = goal.given(moments.support.xreplace({x: y}))
    both = others.given(moments.support)
    parts = _quotient(moments.general.expr)
    need(all(is_affine(part, each.variable) for part in parts for each in moments.lotteries[:2]))
    psi, divisor = (tidy(pointwise(part), signs_from(both.facts)) for part in parts)
    swapped = psi.xreplace({x: y, y: x})
    # Betweenness compares A and B with their mixture, and so each payoff with those of its own lottery.
    own = both.given(domain(psi), domain(swapped)) if moments.axiom is BETWEENNESS else both
    premises = [
        both.asking(domain(divisor) & Less(0, divisor)),
        own.asking(domain(psi) & Equal(psi, -swapped)),
    ]
    if moments.axiom is BETWEENNESS:
        ending = "So a mixture of A and B scales it by a positive number."
    else:
        premises += respects(others, order_of(moments.axiom), x, psi, moments.support)
        ending = "So against B, it is at least as great for A as for B itself, where it is 0."
    says = "For x from A and y from B, the margin has the sign of the mean of the antisymmetric {}. "
    return Step(premises, says + ending, psi)


@rule("random variables")
def by_random_variables(goal: Goal) -> Step:
    """Either order, or definedness, for random variables. A finite lottery has finite expectations."""
    moments = Moments(stated(goal, *ORDERS, None))
    formula, laws = moments.general, [each.variable for each in moments.lotteries[:2]]
    ranked = sp.Tuple(formula.expr, formula.domain).atoms(RankExpectation)
    within = goal.given(*(Surely(law, moments.payoffs.contain(law)) for law in laws))
    if moments.axiom:
        need(not ranked)
        order = dominates(moments.lotteries[0], moments.lotteries[1], order_of(moments.axiom))
        within = within.given(order, formula.domain, *finiteness(formula.expr, formula.domain))
        return Step([within.asking(AtMost(0, formula.expr))], "The margin, for any two laws.")
    need(not formula.domain.has(RankExpectation))
    premises = [within.given(*finiteness(formula.domain)).asking(formula.domain)]
    for node in sp.ordered(ranked):
        need(not (body := node.body.xreplace({node.variable: x})).has(RandomVariable))
        premises.append(goal.given(moments.payoffs.contain(x)).asking(domain(body)))
        premises.append(goal.given(Less(0, p), Less(p, 1)).asking(WeightingFormula(*node.outer).domain))
    return Step(dict.fromkeys(premises), "The margin's domain, for any two laws.")


def _assembled(
    goal: Goal, moments: Moments, lemmas: Sequence[Lemma], case: Boolean
) -> tuple[list[Goal], list[Boolean]]:
    premises: list[Goal] = []
    known: list[Boolean] = []
    for lemma in lemmas:
        more, facts = lemma_step(goal, moments, lemma, known, case)
        premises, known = premises + more, known + facts
    return premises, known


def _named(moments: Moments) -> list[Phrase]:
    def named(j: int, f: Expr, weights: WeightingFormula) -> Phrase:
        ranked = "" if weights.linear else " under the rank-dependent weights {}"
        return Phrase("{} for the mean over A of {}" + ranked, (moments.symbol("a", j), f, weights.inside))

    return [named(j, *kind) for j, kind in enumerate(moments.kinds)] or [Phrase("no moment", ())]


def _quotient(term: Expr) -> tuple[Expr, Expr]:
    """A numerator and a denominator. Only expectations are moved into the denominator."""
    top, bottom = sp.S.Zero if term.is_Add else sp.S.One, sp.S.One
    if not term.has(Expectation) or not (term.is_Add or term.is_Mul):
        return (
            (top, term.base) if term.is_Pow and term.exp == -1 and term.has(Expectation) else (term, bottom)
        )
    for above, below in map(_quotient, term.args):
        top, bottom = top * below + above * bottom if term.is_Add else top * above, bottom * below
    return top, bottom


def is_affine(term: sp.Basic, law: RandomVariable) -> bool:
    """Whether the term is one expectation over the law, once sums and factors are taken inside."""

    def draws(part: sp.Basic) -> bool:
        return any(node.variable.law == law for node in part.atoms(Expectation))

    if not draws(term) or term.is_Add:
        return not draws(term) or all(is_affine(arg, law) for arg in term.args)
    if isinstance(term, Expectation):
        return not draws(term.body) if term.variable.law == law else is_affine(term.body, law)
    holders = list(filter(draws, term.args))
    return bool(term.is_Mul) and len(holders) == 1 and is_affine(holders[0], law)


def pointwise(term: sp.Basic) -> sp.Basic:
    """The term when A pays x and B pays y."""
    if isinstance(term, Expectation):
        return pointwise(term.body)
    need(not isinstance(term, Binder))
    if isinstance(term, RandomVariable):
        return x if term.law.name == "A" else y
    return apply(term.func, *map(pointwise, term.args)) if term.args else term
