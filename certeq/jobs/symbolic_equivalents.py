"""The certainty equivalent of a lottery, or under a theory, that has symbols in it.

Every branch is taken to have a positive probability. There is a case for each way to rank the branches, and
in it a closed form where the margin can be inverted, and otherwise the equation that defines the equivalent.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import NoEquivalentError
from certeq.core.nodes import AtMost, Equal, If, Less, to_sympy
from certeq.core.sign import Point
from certeq.jobs.display import Summary, Typeset, as_read
from certeq.symbolic import margins
from certeq.symbolic.algebra import substitute
from certeq.symbolic.binders import Binder
from certeq.symbolic.formula import Formula
from certeq.symbolic.indifference import SURE, indifference
from certeq.symbolic.inversion import preimages
from certeq.symbolic.lottery import Finite, Lottery
from certeq.symbolic.printing import latex, text
from certeq.symbolic.shapes import Ranked, cases
from certeq.symbolic.theory import Theory


class Case(NamedTuple):
    left: Expr  # the unknown, or an expression in it
    right: Expr
    condition: Boolean


@dataclass(frozen=True, repr=False)
class SymbolicEquivalent(Summary):
    theory: Theory
    lottery: Lottery
    unknown: sp.Symbol
    cases: tuple[Case, ...]  # under each condition, what solves the equation is an equivalent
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

    def to_json(self) -> dict[str, Any]:
        exact = None if self.form is None else text(self.form)
        return {
            "lottery": str(self.lottery),
            "ce": {"decimal": None, "lower": None, "upper": None, "exact": exact},
            "polynomial": None,
            "unique": None,
            "cases": [{"equation": f"{text(a)} = {text(b)}", "where": text(c)} for a, b, c in self.cases],
            "provided": text(self.provided),
            "theory": str(self.theory),
        }

    def lines(self) -> Iterator[tuple[str, Any]]:
        yield from as_read(theory=self.theory, lottery=self.lottery)
        for left, right, condition in self.cases:
            yield "equivalent", Typeset(f"{text(left)} = {text(right)}", f"${latex(left)} = {latex(right)}$")
            if condition is not sp.true:
                yield "  where", Typeset(text(condition), f"${latex(condition)}$")
        if self.provided is not sp.true:
            yield "provided", Typeset(text(self.provided), f"${latex(self.provided)}$")


def symbolic_equivalent(theory: Theory, lottery: Lottery) -> SymbolicEquivalent:
    unknown = sp.Symbol("c")
    while unknown in theory.free_symbols | lottery.free_symbols:
        unknown = sp.Symbol(f"{unknown}_e")
    found = [
        Case(*(substitute(part, {SURE: unknown}) for part in (left, right, condition & more)))
        for condition, ranking in _rankings(theory, lottery)
        for left, right, more in _solved(indifference(theory, ranking))
    ]
    if not (found := [case for case in found if case.condition is not sp.false]):
        raise NoEquivalentError("there is no certainty equivalent, whatever the symbols stand for")
    common = set.intersection(*(set(sp.And.make_args(case.condition)) for case in found))
    own = (case._replace(condition=sp.And(*set(sp.And.make_args(case.condition)) - common)) for case in found)
    return SymbolicEquivalent(theory, lottery, unknown, tuple(own), sp.And(*common))


def _rankings(theory: Theory, lottery: Lottery) -> Iterator[tuple[Boolean, Lottery]]:
    if not isinstance(lottery, Finite):
        yield sp.true, lottery
        return
    present = [p for p in lottery.probabilities if p.free_symbols]
    known = {Equal(p, 0): sp.false for p in present}
    implied = {AtMost(0, p) for p in present}
    needs = sp.And(
        *(Less(0, p) for p in present), *{need.condition for need in lottery.requirements} - implied
    )
    if not margins.needs_branches(theory):
        yield needs, Ranked(lottery.items)  # such a theory never looks at the order
        return
    for condition, ranking in cases(lottery):
        if (condition := condition.xreplace(known)) is not sp.false:
            yield needs & condition, ranking


def _solved(formula: Formula) -> Iterator[Case]:
    Formula(0, tuple(need for need in formula.requirements if _plain(need.condition))).check(Point())
    domain = [need.condition for need in formula.requirements if not _plain(need.condition)]
    if found := preimages(formula.expr, SURE, *domain):
        yield from (Case(SURE, value, sp.And(*conditions)) for value, conditions in found)
    elif found is None:
        margin = formula.expr
        while isinstance(margin, If) and isinstance(margin.args[0], Equal):  # a degenerate point
            domain.append(~margin.args[0])
            domain = [c.xreplace({margin.args[0]: sp.false}) if c != domain[-1] else c for c in domain]
            margin = margin.args[2]
        yield Case(_cleared(margin), sp.S.Zero, sp.And(*domain))


def _plain(condition: Boolean) -> bool:
    return not condition.free_symbols and not condition.has(Binder)


def _cleared(margin: Expr) -> Expr:
    """A short rational function as its numerator, by powers of the unknown."""
    if len(sp.Add.make_args(margin)) > 4 or margin.has(If, Binder) or not margin.is_rational_function():
        return margin
    terms = sp.Poly(sp.numer(sp.cancel(margin)), SURE).terms()
    return sp.Add(*(sp.factor(coefficient) * SURE**n for (n,), coefficient in terms))
