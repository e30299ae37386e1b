"""What a fact about functions says of their moments. Each lemma gives its premises, and then its facts."""

from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.proofs.trusted.axioms import DOMINANCE, ORDERS, Axiom
from certeq.proofs.trusted.kernel import Goal, need
from certeq.proofs.trusted.rules.axioms.moments import Moments
from certeq.proofs.trusted.rules.curves import respects, weighs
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
        need(moments.is_number(j) and direction in (1, -1))
        (f, weights), order = moments.kinds[j], order_of(moments.axiom)
        premises = respects(goal, order, x, direction * f, moments.support)
        if not weights.linear:
            premises += weighs(goal, order, p, weights.inside, weights.at_zero, weights.at_one)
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


def order_of(axiom: Axiom | None) -> int:
    """Of the dominance that the axiom speaks of."""
    need(axiom in ORDERS)
    return 1 if axiom is DOMINANCE else 2
