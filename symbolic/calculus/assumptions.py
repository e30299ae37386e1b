"""What a calculation may take as true of its parameters.

It asks an oracle, and records each condition that it relied on. So the oracle need not be trusted: the
prover makes every recorded condition a premise.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN
from certeq.core.nodes import Equal, Less
from certeq.core.sign import holds
from certeq.core.zero import is_zero
from certeq.symbolic.calculus.antiderivatives import antiderivatives
from certeq.symbolic.terms.binders import Binder, Throughout
from certeq.symbolic.terms.formula import record, require_defined, require_operands
from certeq.symbolic.terms.unknowns import Declared, domain_of, is_smooth, name_of

Proposer = Callable[[Expr, sp.Symbol, frozenset[sp.Symbol]], Iterable[Expr]]  # as `antiderivatives`
_SMOOTH = (sp.Add, sp.Mul, sp.Pow, *KNOWN, sp.atan)


class StuckError(Exception):
    """No rule applies. If there is an argument, it is a condition whose truth would let the work go on."""


class Assumptions:
    def __init__(
        self,
        oracle: Callable[[Boolean], Any],
        guess: Expr | None = None,
        propose: Proposer = antiderivatives,
        functions: Declared = frozenset(),
    ) -> None:
        """`guess` is what the result may be. Like any proposal, it is checked."""
        self.oracle, self.guess, self.propose = oracle, guess, propose
        self.functions = functions
        self.answers: dict[Boolean, bool] = {}

    @property
    def used(self) -> list[Boolean]:
        return [condition for condition, answer in self.answers.items() if answer]

    def holds(self, condition: Boolean) -> bool:
        """False only means that it is not shown. The condition's terms must be defined."""
        if not condition.has(sp.Symbol, Binder, AppliedUndef) or {sp.oo, -sp.oo} & set(condition.args[:2]):
            return bool(holds(condition))
        if condition not in self.answers:
            self.answers[condition] = bool(self.oracle(condition))
        return self.answers[condition]

    def need(self, condition: Boolean) -> None:
        for part in sp.And.make_args(condition):
            if not self.holds(part):
                raise StuckError(part)

    def decide(self, condition: Boolean) -> bool:
        if not (truth := self.holds(condition)) and not self.holds(sp.Not(condition)):
            raise StuckError(condition)
        return truth

    def is_zero(self, term: Expr) -> bool:
        return is_zero(term) or not self.decide(sp.Not(Equal(term, 0)))

    def sign(self, term: Expr) -> int:
        if is_zero(term):
            return 0
        for side, condition in ((1, Less(0, term)), (-1, Less(term, 0)), (0, Equal(term, 0))):
            if self.holds(condition):
                return side
        raise StuckError(Less(term, 0) if self.holds(~Less(0, term)) else Less(0, term))

    def defined(self, term: Expr) -> Expr:
        self.need(domain(term))
        return term

    def within(self, x: sp.Symbol, low: Expr, high: Expr) -> "Assumptions":
        """For every x strictly between the two."""
        named = sp.Symbol(x.name)  # not a dummy, so that the same question is the same term each time

        def throughout(condition: Boolean) -> bool:
            return self.holds(Throughout.bind(named, lambda t: condition.xreplace({x: t}), low, high))

        return Assumptions(throughout, propose=self.propose, functions=self.functions)


@lru_cache(maxsize=4096)
def domain(term: Expr) -> Boolean:
    return record(lambda: require_defined(term)).domain


def regular(term: Expr, x: sp.Symbol, functions: Declared = frozenset(), *, smooth: bool) -> Boolean:
    """A condition for the term to be continuous in x, or even smooth."""
    if term == x or (x not in term.free_symbols and not term.has(sp.atan)):
        return domain(term)
    if isinstance(term, AppliedUndef):
        check(is_smooth(functions, name_of(term)))
        where = domain_of(functions, name_of(term))
        own = (where.interior if smooth else where).contains(term.args[0])
    else:
        check(isinstance(term, _SMOOTH))
        check(term.is_Add or term.is_Mul or not any(arg.has(sp.atan) for arg in term.args))
        own = record(lambda: require_operands(term.func, *term.args)).domain
    if term.is_Pow and not term.exp.is_Integer and (smooth or x in term.exp.free_symbols):
        own = Less(0, term.base)
    return sp.And(own, *(regular(arg, x, functions, smooth=smooth) for arg in term.args))


def check(condition: Any) -> None:
    if not condition:
        raise StuckError
