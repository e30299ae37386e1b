"""A theory's formula for arbitrary lotteries, and that formula as a function of finitely many moments.

A moment is an expectation E f(X), or a rank-dependent one, Σ (w(P_i) - w(P_(i-1))) f(x_i). Both are
linear in f and depend only on the lottery's law. The j-th moment of the lottery A is the real number aj.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from certeq.core.nodes import AtMost, If
from certeq.proofs.trusted.axioms import INVARIANCES, Axiom, Operations, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal, InapplicableError, conjuncts, need
from certeq.proofs.trusted.rules.axioms.scaling import separated, tidy
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.lotteries.lottery import Curve, Lottery, Mixture, NeedsBranchesError, Random
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.binders import Binder, Expectation, RandomVariable, Surely
from certeq.symbolic.terms.formula import Formula, quantified, record, require_defined
from certeq.symbolic.terms.function import p, x
from certeq.symbolic.theories import margins

_P = sp.Symbol("_p")


class WeightingFormula(NamedTuple):
    """A weighting function: its formula for 0 < p < 1, where that is defined, and its two ends."""

    inside: Expr = p
    domain: Boolean = sp.true
    at_zero: Expr = sp.S.Zero
    at_one: Expr = sp.S.One

    @classmethod
    def of(cls, w: Curve, *, dual: bool = False) -> "WeightingFormula":
        """The dual, 1 - w(1 - p), weights from the best as w does from the worst."""
        places = (1 - _P, sp.S.One, sp.S.Zero) if dual else (_P, sp.S.Zero, sp.S.One)
        parts = [record(lambda: require_defined(w(place))) for place in places]  # noqa: B023
        if any(part.expr.has(RandomVariable, sp.Dummy) for part in parts):
            raise NeedsBranchesError("the weights depend on the lottery")
        inside, *ends = (1 - part.expr if dual else part.expr for part in parts)
        return cls(
            inside.xreplace({_P: p}), sp.And(*(part.domain for part in parts)).xreplace({_P: p}), *ends
        )

    @property
    def linear(self) -> bool:
        return (self.inside, self.at_zero, self.at_one) == (p, 0, 1)


class RankExpectation(Binder, Expr):
    """(X, body, *weights)."""

    is_commutative = True

    def _notation(self, printer: Printer) -> str:
        return f"E[{printer._print(self.body)}, weighted by {printer._print(self.outer[0])}]"

    def _latex(self, printer: Printer) -> str:
        return rf"\mathbb{{E}}_{{{printer._print(self.outer[0])}}}\left[{printer._print(self.body)}\right]"


@dataclass(frozen=True, repr=False)
class Arbitrary(Random):
    """Any finite lottery with payoffs in a range. Its payoff is X, or an increasing function of X."""

    within: Payoffs = Payoffs()

    def rank_expect(self, u: Curve, w: Curve, w_loss: Curve | None = None) -> Expr:
        gains = WeightingFormula.of(w)
        losses = gains if w_loss is None or self.within.low >= 0 else WeightingFormula.of(w_loss, dual=True)
        if gains == losses or self.within.high < 0:
            return self._weighted(u, losses)
        above = self._weighted(lambda x: If(AtMost(0, x), u(x), 0), gains)
        return above + self._weighted(lambda x: If(AtMost(0, x), 0, u(x)), losses)

    def _weighted(self, u: Curve, weights: WeightingFormula) -> Expr:
        if weights.linear and weights.domain is sp.true:
            return self.expect(u)
        return quantified(RankExpectation, Surely, self.variable, lambda draw: u(self._paid(draw)), *weights)


class _Mixed(Mixture):
    def rank_expect(self, u: Curve, w: Curve, w_loss: Curve | None = None) -> Expr:
        """Only where the weights are the probabilities is it linear in them."""
        parts = [(part.rank_expect(u, w, w_loss), chance) for part, chance in self._parts()]
        for node in (node for part, _ in parts for node in part.atoms(RankExpectation)):
            if not WeightingFormula(*node.outer).linear:
                raise NeedsBranchesError("the weights are not linear")
        return sp.Add(*(chance * part for part, chance in parts))


_ARBITRARY = Operations(
    _Mixed,
    lambda lottery, c: Arbitrary(lottery.variable, lottery.variable + c, lottery.within),
    lambda lottery, k: Arbitrary(lottery.variable, k * lottery.variable, lottery.within),
)


def stated(goal: Goal, *axioms: Axiom | None) -> Statement:
    """The goal's statement, which must be of one of these axioms. Its facts concern the theory's symbols."""
    need(isinstance(goal.claim, Satisfies) and goal.claim.statement.axiom in axioms)
    statement: Statement = goal.claim.statement
    symbols = statement.theory.free_symbols.union(*(fact.free_symbols for fact in goal.facts))
    need(all(symbol.name.startswith("_") for symbol in symbols))  # so none is taken for one of ours
    return statement


class Moment(NamedTuple):
    f: Expr  # in x
    weights: WeightingFormula


class Moments:
    """The comparisons that a statement makes, for arbitrary lotteries."""

    def __init__(self, statement: Statement) -> None:
        self.theory, self.axiom, self.payoffs, _ = statement
        need(self.theory.closed)
        self.lotteries = [Arbitrary(RandomVariable(name), None, self.payoffs) for name in "ABC"]
        self.kinds: list[Moment] = []
        self._draws: set[sp.Symbol] = set()
        self._heads: set[Any] = set()  # of the moments that are functions of outer draws
        self.general = self.formula(*self.lotteries[:2])
        self.parameter = [sp.Symbol(name) for name in self.axiom.parameter] if self.axiom else []
        self.facts = tuple(self.axiom.allows(symbol) for symbol in self.parameter if self.axiom)
        self.plain = frozenset({x, *self.theory.free_symbols})

    def formula(self, a: Lottery, b: Lottery) -> Formula:
        try:
            return margins.margin(self.theory, a, b)
        except NeedsBranchesError:
            raise InapplicableError from None

    @cached_property
    def support(self) -> Boolean:
        """What holds of each payoff x of a lottery that is compared."""
        sure = [part for part in conjuncts(self.general.domain) if isinstance(part, Surely)]
        alone = [part for part in sure if not part.body.has(Binder)]
        of_a, of_b = (
            {
                c
                for s in alone
                if s.variable.law == each.variable
                for c in conjuncts(s.body.xreplace({s.variable: x}))
            }
            for each in self.lotteries[:2]
        )
        return sp.And(self.payoffs.contain(x), *(of_a & of_b))

    @cached_property
    def compared(self) -> tuple[list[Expr], list[Boolean]]:
        """The margins in moments, and what their being defined says of the moments."""
        assert self.axiom
        pairs = self.axiom.pairs(_ARBITRARY, *self.lotteries[: len(self.axiom.letters)], *self.parameter)
        formulas = [self.formula(a, b) for a, b in pairs]
        terms = [self.reduced(formula.expr) for formula in formulas]
        needs = (part for formula in formulas for part in conjuncts(formula.domain) if not part.has(Surely))
        return terms, [*self.facts, *map(self.reduced, needs), *map(domain, terms)]

    def symbol(self, letter: str, j: int) -> sp.Symbol:
        return sp.Symbol(f"{letter.lower()}{j + 1}")

    def is_number(self, j: int) -> bool:
        """Whether it is no function of an outer draw."""
        return not self.kinds[j].f.has(*self._draws)

    def is_plain(self, j: int) -> bool:
        """Whether its function is the same for all lotteries."""
        f = self.kinds[j].f
        return f.free_symbols <= self.plain and not f.has(*self._heads)

    def reduced(self, term: Any) -> Any:
        return tidy(self._reduced(term, ()), signs_from(Goal((), sp.true).given(*self.facts).facts))

    def _reduced(self, term: sp.Basic, draws: tuple[sp.Symbol, ...]) -> sp.Basic:
        """Inside an expectation, a moment may be a function of the outer draws."""
        if not term.has(RandomVariable, Binder):
            return term
        if not isinstance(term, Expectation | RankExpectation):
            need(not isinstance(term, Binder | RandomVariable))
            return apply(term.func, *(self._reduced(arg, draws) for arg in term.args))
        draw, weights = sp.Symbol(f"x{len(draws) + 1}"), WeightingFormula(*term.outer)
        self._draws.add(draw)
        body = self._reduced(term.body.xreplace({term.variable: draw}), (*draws, draw)).xreplace({draw: x})
        known = (self.support.xreplace({x: each}) for each in (x, *draws))
        body = tidy(body, signs_from(Goal((), sp.true).given(*self.facts, *known).facts))
        total = sp.S.Zero
        for f, coefficient in separated(
            body, x, frozenset() if self.axiom in INVARIANCES else self.plain
        ).items():
            total += coefficient * self._moment(term.variable.law.name, f, weights, draws)
        return total

    def _moment(self, letter: str, f: Expr, weights: WeightingFormula, draws: tuple[sp.Symbol, ...]) -> Expr:
        if x not in f.free_symbols:
            return f * (weights.at_one - weights.at_zero)
        kind = Moment(f, WeightingFormula() if weights.linear else weights)
        if kind not in self.kinds:
            self.kinds.append(kind)
        symbol, outer = self.symbol(letter, self.kinds.index(kind)), [d for d in draws if f.has(d)]
        self._heads.add(head := sp.Function(symbol.name))
        return head(*outer) if outer else symbol
