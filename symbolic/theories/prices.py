"""Buying and selling prices at a given wealth (La Vallee 1968).

At wealth z, the selling price s has z + s ~ z + L, and the buying price b has z + L - b ~ z. Each is the
certainty equivalent under a margin of its own, so whatever finds equivalents finds prices.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import Equal, If
from certeq.symbolic.lotteries.draws import Derived, draw
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, sure
from certeq.symbolic.lotteries.ranks import Ranking
from certeq.symbolic.lotteries.shapes import InOrder, Ranked
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Expectation, expectations
from certeq.symbolic.terms.formula import record
from certeq.symbolic.terms.printing import amount, latex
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
        kept, added = (0, self.wealth - offer) if self.buying else (offer, self.wealth)
        margin = margins.margin(self.theory, sure(self.wealth + kept), self._plus(b, added)).use()
        return substitute(margin, {mean: _separated(mean) for mean in expectations(margin)})

    def _plus(self, lottery: Lottery, shift: Expr) -> Lottery:
        if not isinstance(lottery, Finite):
            return Derived(
                record(lambda: draw(lottery.lottery if isinstance(lottery, Ranking) else lottery) + shift)
            )
        items = tuple(Branch(x + shift, p) for x, p in lottery.items)
        return InOrder(items) if margins.needs_branches(self.theory) else Ranked(items)

    def _repr_latex_(self) -> str:
        trade = "buying" if self.buying else "selling"
        return rf"{self.theory._repr_latex_()[:-1]} \text{{, {trade} at wealth }} {latex(self.wealth)}$"

    def __str__(self) -> str:
        return f"{self.theory}, {'buying' if self.buying else 'selling'} at wealth {amount(self.wealth)}"


def _separated(mean: Expectation) -> Expr:
    """Under a linear or an exponential utility, wealth and price come out of the mean."""
    x = mean.variable

    def under(body: Expr, guard: Boolean) -> Expr | None:
        if isinstance(body, If) and x not in (test := body.args[0]).free_symbols:
            parts = under(body.args[1], guard & test), under(body.args[2], guard & ~test)
            return None if None in parts else If(test, *parts)
        offset, rest = sp.expand(body, log=False).as_independent(x, as_Add=True)
        scale, own = rest.as_independent(x, as_Add=False)
        if not (own == x or isinstance(own, sp.exp)) or not all(map(_is_never_zero, sp.Mul.make_args(scale))):
            return None
        elsewhere = substitute(own, dict([(~guard).args])) if isinstance(~guard, Equal) else own
        kept = If(guard, own, 1) if x in elsewhere.free_symbols else own
        return offset + scale * Expectation(x, kept)  # which is finite just when the mean was

    found = None if mean.body.has(Binder, AppliedUndef) else under(mean.body, sp.true)
    return mean if found is None else found


def _is_never_zero(factor: Expr) -> bool:
    return isinstance(factor, sp.exp) or bool(factor.is_Rational or (factor.is_Pow and factor.exp == -1))
