"""Terms about a whole law, and variables with a joint law.

A law enters a term as its *survival function*: P[payoff > t], written as the mean of `if(t < payoff, 1, 0)`
in a bound variable t. Whatever gives the random variables their lotteries thereby gives these terms theirs.
"""

from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from certeq.core.nodes import If, Less
from certeq.core.text import only_if
from certeq.symbolic.terms.binders import Binder, Exists, Expectation, Integrable, RandomVariable

_STATE = "ω_"  # which the notation reads as omega_, so that no user's name starts with it


class Dominance(Binder, Boolean):
    """(t, first, second, order), for two survival functions.

    Order 1: the first is nowhere below the second. Order 2: E min(payoff, z) is nowhere lower for it.
    """

    scoped = 2
    sorts: ClassVar[tuple[Any, ...]] = (sp.Symbol, Expr, Expr, sp.Integer)

    def __new__(cls, t: sp.Symbol, first: Expr, second: Expr, order: sp.Integer) -> Any:
        if order not in (1, 2):
            raise ValueError("the order of dominance is 1 or 2")
        return sp.Basic.__new__(cls, t, first, second, sp.S(order))

    @property
    def order(self) -> int:
        return int(self.args[3])

    def _notation(self, printer: Printer, name: str = "dominates") -> str:
        laws = ", ".join(_law_shown(survival, self.variable, printer) for survival in self.inner)
        return f"{name}({laws}{only_if(self.order == 2, ', 2')})"

    def _latex(self, printer: Printer) -> str:
        return self._notation(printer, r"\operatorname{dominates}")


class RankMean(Binder, Expr):
    """(t, survival, u, w, w0, w1): the integral of u(t) against -w(survival(t)).

    `w` is written in t too, and holds strictly between 0 and 1. At the ends the weights are w0 and w1.
    """

    is_commutative = True
    scoped = 3
    sorts: ClassVar[tuple[Any, ...]] = (sp.Symbol, Expr, Expr, Expr, Expr, Expr)

    def taken_finite(self) -> list[Boolean]:
        return [Exists(self)]

    @property
    def extreme(self) -> str:
        """The word "worst" or "best", if it is the payoff at that end."""
        plain = self.inner[1] == self.variable and self.outer == (0, 1)
        return {sp.S.Zero: "worst", sp.S.One: "best"}.get(self.inner[2], "") if plain else ""

    def _notation(self, printer: Printer, name: str = "value") -> str:
        survival, u, w = self.inner
        if self.extreme:
            return f"{name.replace('value', self.extreme)}({_law_shown(survival, self.variable, printer)})"
        u, w = (part.xreplace({self.variable: sp.Dummy(each)}) for part, each in ((u, "x"), (w, "p")))
        law = _law_shown(survival, self.variable, printer)
        return f"{name}(rdu(u={printer._print(u)}, w={printer._print(w)}), {law})"

    def _latex(self, printer: Printer) -> str:
        return self._notation(printer, r"\operatorname{value}")


class Conditional(Binder, Expr):
    """(X, body, given, at): the mean of the body over X, on condition that `given` has the value `at`.

    In E[Z | Y], `at` is Y at the outer draw. Like any conditional mean, it is fixed only almost surely.
    """

    is_commutative = True
    scoped = 2
    sorts: ClassVar[tuple[Any, ...]] = (RandomVariable, Expr, Expr, Expr)

    def taken_finite(self) -> list[Boolean]:
        return [Integrable(self.variable, self.body)]

    def _notation(self, printer: Printer, form: str = "E[{} | {}]") -> str:
        _, body, given, at = self.args
        return form.format(
            printer._print(body), printer._print(given) + only_if(at != given, f" = {printer._print(at)}")
        )

    def _latex(self, printer: Printer) -> str:
        return self._notation(printer, r"\mathbb{{E}}\left[{} \mid {}\right]")


class Component(NamedTuple):
    """One part of a mixture: with this chance, a payoff in independent draws of these variables."""

    chance: Expr
    variables: tuple[RandomVariable, ...]
    payoff: Expr


def exceeds(payoff: Expr, t: Expr) -> Expr:
    return If(Less(t, payoff), 1, 0)


def components(survival: Expr, t: sp.Symbol) -> list[Component] | None:
    """The mixture whose survival function this is, if it is written as one. The chances are not checked."""
    if isinstance(survival, If) and isinstance(test := survival.args[0], Less):
        plain = survival == exceeds(test.rhs, t) and t not in test.rhs.free_symbols
        return [Component(sp.S.One, (), test.rhs)] if plain else None
    if isinstance(survival, Expectation):
        inner, variable = components(survival.body, t), survival.variable
        if inner is None or any(variable in part.chance.free_symbols for part in inner):
            return None
        return [part._replace(variables=(variable, *part.variables)) for part in inner]
    if survival.is_Add:
        terms = [components(term, t) for term in survival.args]
        return None if None in terms else [part for term in terms for part in term or ()]
    chance, rest = survival.as_independent(t, as_Add=False)
    if not survival.is_Mul or rest.is_Mul or (inner := components(rest, t)) is None:
        return None
    return [part._replace(chance=chance * part.chance) for part in inner]


def _law_shown(survival: Expr, t: sp.Symbol, printer: Printer) -> str:
    parts = components(survival, t)
    if parts is None:
        return f"(the law with P[payoff > {printer._print(t)}] = {printer._print(survival)})"
    if len(parts) == 1:
        return str(printer._print(parts[0].payoff))
    return f"({'; '.join(f'{printer._print(x)}, {printer._print(p)}' for p, _, x in parts)})"


def jointly(names: Iterable[str]) -> dict[str, Expr]:
    """Variables with any joint law: unknown functions of one random variable, the state."""
    names = list(names)
    state = RandomVariable(_STATE + "_".join(names))
    return {name: sp.Function(name)(state) for name in names}


def is_state(term: Any) -> bool:
    return isinstance(term, RandomVariable) and term.name.startswith(_STATE)


def is_joint(term: sp.Basic) -> bool:
    """Whether it is one of the variables that `jointly` gives, or a copy of one."""
    return isinstance(term, AppliedUndef) and is_state(term.args[0])
