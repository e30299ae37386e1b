"""Arguments for lotteries of few branches, a shape at a time. They serve theories that read the branches."""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.trusted.axioms import (
    AXIOMS,
    COALESCING,
    INVARIANCES,
    ORDERS,
    SHIFT_INVARIANCE,
    TRANSITIVITY,
    Satisfies,
    Statement,
    ordering,
)
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.axioms.moments import stated
from certeq.proofs.trusted.rules.axioms.scaling import C, K, tidy
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.lotteries.lottery import Branch
from certeq.symbolic.lotteries.shapes import Ranked
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_LETTERS = ("xp", "yq", "zr")  # for the payoffs and the probabilities of each lottery


class Form(NamedTuple):
    """A ranked lottery in symbols, and what is known of them. Equal payoffs may stand in either order."""

    lottery: Ranked
    facts: tuple[Boolean, ...]

    def moved(self, statement: Statement) -> Iterator["Form"]:
        """After the axiom's shift or scaling. A shift may turn losses into gains."""
        shifts, losses = statement.axiom is SHIFT_INVARIANCE, self.lottery.loss_count
        branches = [Branch(x + C if shifts else K * x, p) for x, p in self.lottery.branches]
        counts = range(losses if statement.payoffs.high < 0 or not shifts else 0, losses + 1)
        return (_form(statement, branches, count, self.facts) for count in counts)


def _form(statement: Statement, branches: list[Branch], losses: int, known: tuple[Boolean, ...]) -> Form:
    payoffs = [branch.payoff for branch in branches]
    facts = [statement.payoffs.contain(x) for x in payoffs]
    facts += [AtMost(0, x) if i < len(payoffs) - losses else Less(x, 0) for i, x in enumerate(payoffs)]
    return Form(Ranked(tuple(branches), loss_count=losses), (*known, *facts))


def forms(statement: Statement, letters: str = _LETTERS[0]) -> Iterator[Form]:
    """Every lottery within the statement's scope has one of these forms."""
    need(statement.branches and statement.theory.closed)
    low, high = statement.payoffs
    for n in range(1, (statement.branches or 0) + 1):
        payoffs, chances = (sp.symbols(f"{letter}1:{n + 1}") for letter in letters)
        chances = [*chances[:-1], sp.S.One - sum(chances[:-1])]
        known = (*(Less(0, p) for p in chances), *(AtMost(b, a) for a, b in pairwise(payoffs)))
        counts = range(n if high < 0 else 0, n + 1) if low < 0 else [0]
        yield from (_form(statement, list(map(Branch, payoffs, chances)), count, known) for count in counts)


def _measure(statement: Statement) -> tuple[Callable[..., Formula], list[Iterator[Form]]]:
    """The value, which needs no second lottery; or else the margin, and the forms of the second."""
    if margins.has_value(statement.theory):
        return margins.value, []
    return margins.margin, [forms(statement, _LETTERS[1])]


def _equal(
    goal: Goal, left: Formula, right: Formula, factor: Expr = sp.S.One, offset: Expr = sp.S.Zero
) -> Goal:
    """Where both are defined, left = factor * right + offset."""
    signs = signs_from(goal.facts)
    claim = Equal(tidy(left.expr, signs), factor * tidy(right.expr, signs) + offset)
    return goal.given(tidy(left.domain, signs), tidy(right.domain, signs)).asking(claim)


@rule("representation")
def by_representation(goal: Goal, other: Theory) -> Step:
    statement = stated(goal, *AXIOMS.values())
    need(margins.has_value(statement.theory) and margins.has_value(other) and not other.free_symbols)
    premises = []
    for lottery, facts in forms(statement):
        own, rival = (margins.value(theory, lottery) for theory in (statement.theory, other))
        given = goal.given(*facts)
        premises += [_equal(given, own, rival), given.given(own.domain).asking(rival.domain)]
    premises.append(goal.asking(Satisfies(statement._replace(theory=other, branches=None))))
    return Step(premises, "For each number of branches, the value is that of {}.", other)


@rule("equivariance")
def by_equivariance(goal: Goal, factor: Expr, offset: Expr) -> Step:
    """Moving the payoffs multiplies every value, or every margin, by one positive factor."""
    statement = stated(goal, *INVARIANCES)
    theory, valued = statement.theory, margins.has_value(statement.theory)
    parameter = C if statement.axiom is SHIFT_INVARIANCE else K
    need(factor.free_symbols | offset.free_symbols <= {parameter} and (valued or offset == 0))
    goal, (formula, rivals) = goal.given(Less(0, parameter)), _measure(statement)
    premises = [goal.asking(domain(factor) & domain(offset) & Less(0, factor))]
    for before in product(forms(statement), *rivals):
        for after in product(*(form.moved(statement) for form in before)):
            given = goal.given(*(fact for form in after for fact in form.facts))
            new, old = (formula(theory, *(form.lottery for form in each)) for each in (after, before))
            premises.append(_equal(given, new, old, factor, offset))
    says = f"For each number of branches, the move turns the {'value' if valued else 'margin'} V into {{}}."
    return Step(premises, says, factor * sp.Symbol("V") + offset)


@rule("splitting")
def by_splitting(goal: Goal) -> Step:
    """Joining two neighbours of equal payoff changes nothing. So does joining all such, in A as in C."""
    statement = stated(goal, COALESCING)
    formula, rivals = _measure(statement)
    premises = []
    for form, *others in product(forms(statement), *rivals):
        for whole, same in _joins(form.lottery):
            given = goal.given(*(fact.xreplace(same) for each in (form, *others) for fact in each.facts))
            before, after = (
                formula(statement.theory, each, *(other.lottery for other in others)).at(same)
                for each in (form.lottery, whole)
            )
            premises += [_equal(given, before, after), given.given(before.domain).asking(after.domain)]
    return Step(premises, "For each number of branches, joining two equal payoffs changes nothing.")


def _joins(lottery: Ranked) -> Iterator[tuple[Ranked, dict[Expr, Expr]]]:
    """The lottery with two neighbours joined, and the equation of their payoffs. No gain equals a loss."""
    items, gains = lottery.items, len(lottery.gains)
    for i, ((x, p), (y, q)) in enumerate(pairwise(items)):
        if i + 1 != gains:
            joined = (*items[:i], Branch(x, p + q), *items[i + 2 :])
            yield Ranked(joined, loss_count=lottery.loss_count - (i >= gains)), {y: x}


@rule("definition")
def by_definition(goal: Goal) -> Step:
    """The axiom as it stands, for each shape of each lottery."""
    statement = stated(goal, TRANSITIVITY, *ORDERS)
    axiom, premises = statement.axiom, []
    assert axiom
    for chosen in product(*(forms(statement, letters) for letters in _LETTERS[: len(axiom.letters)])):
        lotteries = [form.lottery for form in chosen]
        compared = [margins.margin(statement.theory, *pair) for pair in axiom.pairs(None, *lotteries)]
        facts = [*(fact for form in chosen for fact in form.facts), *(each.domain for each in compared)]
        given = goal.given(*facts, *(ordering(axiom, *lotteries) if axiom in ORDERS else ()))
        premises.append(given.asking(axiom.holds(*(each.expr for each in compared))))
    return Step(premises, "For each number of branches.")


@rule("shapes")
def defined_by_shapes(goal: Goal) -> Step:
    statement = stated(goal, None)
    formula, rivals = _measure(statement)
    premises = (
        goal.given(*(fact for form in chosen for fact in form.facts)).asking(
            formula(statement.theory, *(form.lottery for form in chosen)).domain
        )
        for chosen in product(forms(statement), *rivals)
    )
    return Step(premises, "For each number of branches.")
