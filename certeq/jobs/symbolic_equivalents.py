"""The certainty equivalent of a lottery, or under a theory, that has symbols in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.aliases import JsonObject
from certeq.core.nodes import If, to_sympy
from certeq.jobs.display import Lines, Summary, Typeset, as_read
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.printing import latex, text
from certeq.symbolic.theories.prices import Price
from certeq.symbolic.theories.theory import Theory


def sought(theory: Theory) -> str:
    return "price" if isinstance(theory, Price) else "equivalent"


class SolvedCase(NamedTuple):
    left: Expr  # the unknown, or an expression in it
    right: Expr
    condition: Boolean


@dataclass(frozen=True, repr=False)
class SymbolicEquivalent(Summary):
    theory: Theory
    lottery: Lottery
    unknown: sp.Symbol
    cases: tuple[SolvedCase, ...]  # under each condition, what solves the equation is an equivalent
    provided: Boolean  # in every case
    decimal = polynomial = unique = error = None

    @property
    def form(self) -> Expr | None:
        """The closed form, which holds where the condition of some case does."""
        if any(case.left != self.unknown for case in self.cases):
            return None
        form = self.cases[-1].right
        for _, value, condition in reversed(self.cases[:-1]):
            form = If(condition, value, form)
        return form

    @property
    def exact(self) -> Expr | None:
        return None if self.form is None else to_sympy(self.form)

    @property
    def ce(self) -> Expr | None:
        return self.exact

    def to_json(self) -> JsonObject:
        def written(condition: Boolean) -> str | None:
            return None if condition is sp.true else text(condition)

        exact = None if self.form is None else _shown(self.form)
        return {
            "lottery": str(self.lottery),
            "ce": {"decimal": None, "lower": None, "upper": None, "exact": exact},
            "polynomial": None,
            "unique": None,
            "cases": [
                {"equation": f"{text(a)} = {_shown(b)}", "where": written(c)} for a, b, c in self.cases
            ],
            "provided": written(self.provided),
            "theory": str(self.theory),
        }

    def lines(self) -> Lines:
        yield from as_read(theory=self.theory, lottery=self.lottery)
        for left, right, condition in self.cases:
            yield (
                sought(self.theory),
                Typeset(f"{text(left)} = {_shown(right)}", f"${latex(left)} = {_shown(right, latex)}$"),
            )
            if condition is not sp.true:
                yield "  where", Typeset(text(condition), f"${latex(condition)}$")
        if self.provided is not sp.true:
            yield "provided", Typeset(text(self.provided), f"${latex(self.provided)}$")


def _shown(term: Expr, printed: Callable[[Expr], str] = text) -> str:
    """A sum starts with a positive term, if it has one."""
    positive = [each for each in term.as_ordered_terms() if not each.could_extract_minus_sign()]
    whole, rest = printed(term), printed(term - positive[0]) if term.is_Add and positive else ""
    return f"{printed(positive[0])} - {rest[1:].lstrip()}" if whole[0] == rest[:1] == "-" else whole
