"""Buying and selling prices at a given wealth (La Vallee 1968).

At wealth z, the selling price s has z + s ~ z + L, and the buying price b has z + L - b ~ z. Each is the
certainty equivalent under a margin of its own, so whatever finds equivalents finds prices.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import If
from certeq.core.zero import is_zero
from certeq.symbolic.lotteries.draws import Derived, draw, lottery_of
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, sure
from certeq.symbolic.lotteries.ranks import Ranking
from certeq.symbolic.lotteries.shapes import InOrder, Ranked
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Expectation, expectations
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory


@dataclass(frozen=True)
class Price(Theory):
    """Its margin, of a sure amount over a lottery, is positive where the amount is above the price."""

    theory: Theory
    wealth: Expr
    buying: bool = False

    def __post_init__(self) -> None:
        if not self.theory.closed:
            raise InputError(f"a price needs a margin in closed form, which {self.theory} does not have")

    @property
    def parameters(self) -> dict[str, Any]:
        return {"theory": self.theory, "wealth": self.wealth}

    @property
    def runs_users_code(self) -> bool:
        return self.theory.runs_users_code

    def at(self, values: Mapping[sp.Symbol, Expr]) -> Self:
        return replace(self, theory=self.theory.at(values), wealth=substitute(self.wealth, values))

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        if not isinstance(a, Finite):  # this only asks whether the theory needs branches
            return self.theory.margin(a, b)
        (offer,) = a.payoffs
        if not self.buying:
            return margins.margin(self.theory, sure(self.wealth + offer), self._plus(b, self.wealth)).use()
        margin = margins.margin(self.theory, sure(self.wealth), self._plus(b, self.wealth - offer)).use()
        return substitute(margin, {mean: _taken_out(mean, offer) for mean in expectations(margin)})

    def _plus(self, lottery: Lottery, shift: Expr) -> Lottery:
        if not isinstance(lottery, Finite):
            return Derived(
                record(lambda: draw(lottery.lottery if isinstance(lottery, Ranking) else lottery) + shift)
            )
        items = tuple(Branch(x + shift, p) for x, p in lottery.items)
        return InOrder(items) if margins.needs_branches(self.theory) else Ranked(items)

    def __str__(self) -> str:
        return f"{self.theory}, {'buying' if self.buying else 'selling'} at wealth {amount(self.wealth)}"


def shifted(lottery: Lottery, shift: Expr) -> Lottery:
    return lottery_of(record(lambda: draw(lottery) + shift))


def buying_price(theory: Theory, lottery: Lottery, wealth: Expr) -> Formula:
    return margins.equivalent(Price(theory, wealth, buying=True), lottery)


def selling_price(theory: Theory, lottery: Lottery, wealth: Expr) -> Formula:
    return record(lambda: margins.equivalent(theory, shifted(lottery, wealth)).use() - wealth)


def _taken_out(mean: Expectation, offer: Expr) -> Expr:
    """The mean as a + b times the same at an offer of 0, if a linear or exponential utility allows that."""
    if not offer.is_Symbol or offer not in mean.free_symbols or mean.body.has(Binder):
        return mean
    line = _in_terms_of(mean.body, offer, mean.variable)
    return mean if line is None else line[0] + line[1] * substitute(mean, {offer: 0})


def _in_terms_of(body: Expr, offer: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """a and b > 0, without x, such that the body is a + b times itself at an offer of 0."""
    if isinstance(body, If) and body.args[0].free_symbols.isdisjoint({x, offer}):
        then, otherwise = (_in_terms_of(part, offer, x) for part in body.args[1:])
        if then is None or otherwise is None:
            return None
        return If(body.args[0], then[0], otherwise[0]), If(body.args[0], then[1], otherwise[1])
    plain = substitute(body, {offer: 0})
    growths = (
        sp.exp(sp.expand(e.exp - substitute(e.exp, {offer: 0}))) for e in sp.ordered(body.atoms(sp.exp))
    )
    for scale in (sp.S.One, *growths):
        rest = sp.expand(body - scale * plain, log=False)
        if x not in rest.free_symbols | scale.free_symbols and is_zero(rest + scale * plain - body):
            return rest, scale
    return None
