"""What a fact about functions says of their moments. Each lemma gives its premises, and then its facts."""

from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.core.sign import holds
from certeq.proofs.trusted.axioms import DOMINANCE, ORDERS, RISK_AVERSION, Axiom
from certeq.proofs.trusted.kernel import Goal, need
from certeq.proofs.trusted.rules.axioms.curves import Concave, Rising
from certeq.proofs.trusted.rules.axioms.moments import Moments, Weights
from certeq.proofs.trusted.rules.domain import instance
from certeq.symbolic.terms.function import p, x


class Bounded(NamedTuple):
    """One plain mean is at most another, plus an offset. `None` stands for the mean of 0."""

    lower: int | None
    upper: int | None
    offset: Expr = sp.S.Zero
    strict: bool = False

    def step(self, goal: Goal, moments: Moments) -> tuple[list[Goal], list[Boolean]]:
        sides = (self.lower, self.upper)
        need(all(j is None or (moments.is_number(j) and moments.kinds[j].weights.linear) for j in sides))
        need(not self.offset.has(x))

        def relation(letter: str) -> Boolean:
            lower, upper = (
                0 if j is None else moments.symbol(letter, j) if letter else moments.kinds[j].f for j in sides
            )
            return (Less if self.strict else AtMost)(lower, upper + self.offset)

        assert moments.axiom
        return [goal.given(moments.support).asking(relation(""))], list(map(relation, moments.axiom.letters))


class Ordered(NamedTuple):
    """A lies above B in the axiom's order, so its moment is the greater, or for the direction -1 the less."""

    moment: int
    direction: int

    def step(self, goal: Goal, moments: Moments) -> tuple[list[Goal], list[Boolean]]:
        j, direction = self
        need(moments.axiom in ORDERS and moments.is_number(j) and direction in (1, -1))
        assert moments.axiom
        f, weights = moments.kinds[j]
        premises = respects(goal, moments.axiom, direction * f, moments.support) + _weighs(
            goal, moments.axiom, weights
        )
        return premises, [AtMost(*(moments.symbol(letter, j) for letter in "ba"[::direction]))]


Lemma = Bounded | Ordered


def lemma_step(
    goal: Goal, moments: Moments, lemma: Lemma, known: list[Boolean], case: Boolean
) -> tuple[list[Goal], list[Boolean]]:
    """A function that holds other moments is studied in one case of those, and with what is known of them."""
    numbers = [lemma.moment] if isinstance(lemma, Ordered) else [lemma.lower, lemma.upper]
    if (
        all(j is None or moments.is_plain(j) for j in numbers)
        and not getattr(lemma, "offset", sp.S.Zero).free_symbols
    ):
        return lemma.step(goal, moments)
    need(not case.has(x, p))
    premises, facts = lemma.step(goal.given(*moments.facts, *known, case), moments)
    return premises, [sp.Implies(case, fact) for fact in facts]


def respects(goal: Goal, order: Axiom, f: Expr, support: Boolean) -> list[Goal]:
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
