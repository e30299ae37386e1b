"""Arguments for all lotteries, each checked from the theory's formula."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.core.sign import holds
from certeq.proofs.axioms.definitions import (
    AXIOMS,
    BETWEENNESS,
    COALESCING,
    DOMINANCE,
    ORDERS,
    RISK_AVERSION,
    TRANSITIVITY,
    Axiom,
)
from certeq.proofs.kernel import Goal, Step, need, rule
from certeq.proofs.rules.axioms.curves import Concave, Rising
from certeq.proofs.rules.axioms.moments import Moments, RankExpectation, Weights, stated
from certeq.proofs.rules.axioms.scaling import tidy
from certeq.proofs.rules.domain import domain, instance
from certeq.proofs.rules.mean_value import regular, slope
from certeq.proofs.rules.signs import signs_from
from certeq.symbolic import margins
from certeq.symbolic.algebra import apply
from certeq.symbolic.binders import Binder, Dominates, Expectation, RandomVariable, Surely, finiteness
from certeq.symbolic.function import p, x
from certeq.symbolic.printing import text

y, m = sp.symbols("y m")
Bounds = Sequence[tuple[int, Boolean]]  # a moment's number, and `Less` or `AtMost` between m and a constant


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
def by_moments(goal: Goal, bounds: Bounds, directions: Sequence[tuple[int, int]] = ()) -> Step:
    """The axiom as a claim about real moments. Under an order, those with a direction are ordered too."""
    moments = Moments(stated(goal, *{*AXIOMS.values()} - {COALESCING}))
    axiom, (terms, facts) = moments.axiom, moments.compared
    assert axiom
    premises, known = _bounded(goal, moments, bounds, axiom.letters)
    for j, direction in directions:
        need(axiom in ORDERS and moments.is_plain(j) and direction in (1, -1))
        f, weights = moments.kinds[j]
        premises += _respects(goal, axiom, direction * f, moments.support) + _weighs(goal, axiom, weights)
        known.append(AtMost(direction * moments.symbol("b", j), direction * moments.symbol("a", j)))
    premises.append(goal.given(*facts, *known).asking(axiom.holds(*terms)))
    shape = "nondecreasing" + (" and concave, with convex weights" if axiom is RISK_AVERSION else "")
    ordered = f" A has the greater moment of a function that is {shape}." * bool(directions)
    return Step(
        premises,
        "Write {}, and likewise for the other lotteries. Each is linear in its function." + ordered,
        _named(moments),
    )


@rule("local utility")
def by_local_utility(goal: Goal, bounds: Bounds) -> Step:
    """Machina (1982). On the way from B to A through their mixtures, V changes as the mean of U does."""
    moments = Moments(stated(goal, *ORDERS))
    need(margins.has_value(moments.theory))
    value = moments.reduced(margins.value(moments.theory, moments.lotteries[0]).expr)
    symbols = [moments.symbol("a", j) for j in range(len(moments.kinds))]
    need(all(moments.is_plain(j) and kind.weights.linear for j, kind in enumerate(moments.kinds)))
    premises, known = _bounded(goal, moments, bounds, "A")
    smooth = sp.And(*(regular(value, symbol, True) for symbol in symbols))
    local = sp.Add(
        *(slope(value, symbol) * kind.f for symbol, kind in zip(symbols, moments.kinds, strict=True))
    )
    assert moments.axiom
    premises.append(goal.given(*known).asking(smooth))
    premises += _respects(goal.given(*known, smooth), moments.axiom, local, moments.support)
    says = "Write {}. The value is {}. Along the mixtures from B to A its slope is E U(A) - E U(B), for U(x) = {}."
    return Step(premises, says, _named(moments), value, local)


@rule("bilinearity")
def by_bilinearity(goal: Goal) -> Step:
    """Fishburn (1982). The margin has the sign of E ψ(X, Y) for an antisymmetric ψ, so E ψ(Y, Y') = 0."""
    moments = Moments(stated(goal, BETWEENNESS, *ORDERS))
    others = goal.given(moments.support.xreplace({x: y}))
    both = others.given(moments.support)
    parts = _quotient(moments.general.expr)
    need(all(_affine(part, each.variable) for part in parts for each in moments.lotteries[:2]))
    psi, divisor = (tidy(_pointwise(part), signs_from(both.facts)) for part in parts)
    swapped = psi.xreplace({x: y, y: x})
    premises = [
        both.asking(domain(divisor) & Less(0, divisor)),
        both.asking(domain(psi) & Equal(psi, -swapped)),
    ]
    if moments.axiom is BETWEENNESS:
        ending = "So a mixture of A and B scales it by a positive number."
    else:
        assert moments.axiom
        premises += _respects(others, moments.axiom, psi, moments.support)
        ending = "So against B, it is at least as great for A as for B itself, where it is 0."
    says = "With x drawn from A and y from B, the margin has the sign of the mean of the antisymmetric {}. "
    return Step(premises, says + ending, psi)


@rule("random variables")
def by_random_variables(goal: Goal) -> Step:
    """Dominance, or definedness, as a claim about random variables. A finite lottery has finite expectations."""
    moments = Moments(stated(goal, DOMINANCE, None))
    formula, laws = moments.general, [each.variable for each in moments.lotteries[:2]]
    ranked = sp.Tuple(formula.expr, formula.domain).atoms(RankExpectation)
    within = goal.given(*(Surely(law, moments.payoffs.contain(law)) for law in laws))
    if moments.axiom:
        need(not ranked)
        within = within.given(Dominates(*laws), formula.domain, *finiteness(formula.expr, formula.domain))
        return Step([within.asking(AtMost(0, formula.expr))], "The margin, for any two laws.")
    need(not formula.domain.has(RankExpectation))
    premises = [within.given(*finiteness(formula.domain)).asking(formula.domain)]
    for node in sp.ordered(ranked):
        need(not (body := node.body.xreplace({node.variable: x})).has(RandomVariable))
        premises.append(goal.given(moments.payoffs.contain(x)).asking(domain(body)))
        premises.append(goal.given(Less(0, p), Less(p, 1)).asking(Weights(*node.outer).domain))
    return Step(dict.fromkeys(premises), "The margin's domain, for any two laws.")


def _named(moments: Moments) -> list[str]:
    def named(j: int, f: Expr, weights: Weights) -> str:
        mean = f"{moments.symbol('a', j)} for the mean over A of {text(f)}"
        return mean if weights.linear else f"{mean} under the rank-dependent weights {text(weights.inside)}"

    return [named(j, *kind) for j, kind in enumerate(moments.kinds)] or ["no moment"]


def _bounded(goal: Goal, moments: Moments, bounds: Bounds, letters: str) -> tuple[list[Goal], list[Boolean]]:
    """A bound on a function is one on its mean: the premises, and the facts that they give."""
    premises, facts = [], []
    for j, bound in bounds:
        need(moments.is_plain(j) and moments.kinds[j].weights.linear)
        need(isinstance(bound, Less | AtMost) and all(side == m or side.is_Rational for side in bound.args))
        premises.append(goal.given(moments.support).asking(bound.xreplace({m: moments.kinds[j].f})))
        facts += [bound.xreplace({m: moments.symbol(letter, j)}) for letter in letters]
    return premises, facts


def _respects(goal: Goal, order: Axiom, f: Expr, support: Boolean) -> list[Goal]:
    """The mean of f is at least as great for the lottery that is higher in the order."""
    return [goal.asking(shape(x, f, support)) for shape in (Rising, Concave)[: 1 + (order is RISK_AVERSION)]]


def _weighs(goal: Goal, order: Axiom, weights: Weights) -> list[Goal]:
    """The weights are nondecreasing on [0, 1]; for risk aversion, convex too (Yaari, 1987)."""
    if weights.linear:
        return []
    w, premises, region = weights.inside, [], []
    for end, value, side in ((0, weights.at_zero, 1), (1, weights.at_one, -1)):
        there, defined = instance(w, {p: sp.Integer(end)})
        closed = there == value and not defined.free_symbols and holds(defined)
        region.append((AtMost if closed else Less)(*(end, p)[::side]))
        if not closed:  # a jump up is convex only at 1
            need(order is DOMINANCE or end == 1)
            premises.append(goal.given(Less(0, p), Less(p, 1)).asking(AtMost(*(value, w)[::side])))
    shapes = [Rising(p, w, sp.And(*region)), *[Concave(p, -w, sp.And(*region))] * (order is RISK_AVERSION)]
    return premises + [goal.asking(shape) for shape in shapes]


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


def _affine(term: Any, law: RandomVariable) -> bool:
    """Whether the term is one expectation over the law, once sums and factors are taken inside."""

    def draws(part: Any) -> bool:
        return any(node.variable.law == law for node in part.atoms(Expectation))

    if not draws(term) or term.is_Add:
        return not draws(term) or all(_affine(arg, law) for arg in term.args)
    if isinstance(term, Expectation):
        return not draws(term.body) if term.variable.law == law else _affine(term.body, law)
    holders = list(filter(draws, term.args))
    return bool(term.is_Mul) and len(holders) == 1 and _affine(holders[0], law)


def _pointwise(term: Any) -> Any:
    """The term when A pays x and B pays y."""
    if isinstance(term, Expectation):
        return _pointwise(term.body)
    need(not isinstance(term, Binder))
    if isinstance(term, RandomVariable):
        return x if term.law.name == "A" else y
    return apply(term.func, *map(_pointwise, term.args)) if term.args else term
