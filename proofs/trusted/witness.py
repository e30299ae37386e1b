"""A witness, which is plain data, and what a problem says once its laws and functions are put in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import combinations, starmap
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import AtMost, Equal, If, Less, nodes_in
from certeq.proofs.trusted.evaluation import solutions
from certeq.proofs.trusted.problem import Problem
from certeq.symbolic.lotteries.acts import act
from certeq.symbolic.lotteries.lottery import Branch, Finite
from certeq.symbolic.lotteries.ranks import written_out
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.binders import (
    Binder,
    Constant,
    Dominates,
    Exists,
    Expectation,
    Integrable,
    Interchangeable,
    RandomVariable,
    Surely,
)
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.laws import Conditional, Dominance, RankMean, is_joint, is_state
from certeq.symbolic.terms.printing import amount, text
from certeq.symbolic.terms.unknowns import base, name_of, order

ARGUMENT = sp.Symbol("x")  # in which a witness's functions are written
Law = tuple[tuple[Expr, Expr], ...]  # pairs of payoff and probability, the best first


class IsolatedRoot(NamedTuple):
    """The one value of the symbol, between two rational numbers, at which the term is 0."""

    symbol: sp.Symbol
    term: Expr
    low: Expr
    high: Expr


@dataclass(frozen=True)
class Witness:
    """A value for each unknown of a problem. It shows nothing until it is replayed."""

    numbers: Mapping[sp.Symbol, Expr] = field(default_factory=dict)
    laws: Mapping[RandomVariable, Law] = field(default_factory=dict)
    functions: Mapping[str, Expr] = field(default_factory=dict)
    root: IsolatedRoot | None = None  # a number that has no closed form

    @property
    def lotteries(self) -> dict[RandomVariable, Finite]:
        return {law: Finite(tuple(starmap(Branch, branches))) for law, branches in self.laws.items()}

    def written(self, problem: Problem) -> dict[str, str]:
        """In the notation: the lotteries, the functions, and then the numbers."""
        # One style serves for all: decimals, only where they are shorter and no fraction stands beside them.
        fractions, decimals = ("".join(map(style, self.numbers.values())) for style in (text, amount))
        style = amount if len(decimals) < len(fractions) and "/" not in decimals and not self.laws else text
        numbers = {text(x): style(value) for x, value in self.numbers.items()}
        if self.root:
            x, term, low, high = self.root
            (zero,) = (p.low for p in solutions(Equal(term, 0), [], x, low, high) if p.outcome == "true")
            numbers[text(x)] = f"the root of {text(term)} near {zero.number(20).decimal}"
        laws = {str(law): str(self.lotteries[law]) for law in laws_of(*self.laws) if not is_state(law)}
        for name, state in (joint := states_of(*problem.parts)).items():
            payoffs = [(substitute(self.functions[name], {ARGUMENT: at}), p) for at, p in self.laws[state]]
            laws[name] = str(act(payoffs))
        functions = {
            f"{name}(x)": text(self.functions[name]) for name in sorted(self.functions.keys() - joint)
        }
        return laws | functions | dict(sorted(numbers.items()))


def shortest(number: Expr) -> str:
    """A fraction, unless a decimal is shorter."""
    return min(text(number), amount(number), key=len)


def laws_of(*terms: Any) -> list[RandomVariable]:
    return sorted({variable.law for term in terms for variable in nodes_in(term, RandomVariable)}, key=str)


def states_of(*terms: Any) -> dict[str, RandomVariable]:
    """For each variable with a joint law, the state of which it is a function."""
    calls = sp.ordered({call for term in terms for call in nodes_in(term, AppliedUndef) if is_joint(call)})
    return {name_of(call): call.args[0].law for call in calls}


def functions_of(problem: Problem) -> list[str]:
    called = {name_of(call) for part in problem.parts for call in nodes_in(part, AppliedUndef)}
    return sorted({base(name) for name in called | dict(problem.functions).keys()})


def template(law: RandomVariable, size: int) -> Finite:
    """A lottery with a symbol for each of its numbers. No name of a user's starts with an underscore."""
    payoffs = [sp.Symbol(f"_{law}x{i}") for i in range(size)]
    chances = [sp.Symbol(f"_{law}p{i}") for i in range(size - 1)]
    return Finite(tuple(map(Branch, payoffs, [*chances, 1 - sp.Add(*chances)])))


def on_numbers(problem: Problem, witness: Witness) -> tuple[Problem, dict[sp.Symbol, Expr]]:
    """The problem as one about real numbers alone, and their values. SymPy never computes with those."""
    lotteries = {law: template(law, len(branches)) for law, branches in witness.laws.items()}
    values, totals = dict(witness.numbers), []
    for law, branches in witness.laws.items():
        payoffs, chances = zip(*branches, strict=True)
        values |= zip(lotteries[law].payoffs, payoffs, strict=True)
        values |= zip(lotteries[law].probabilities[:-1], chances[:-1], strict=True)
        totals.append(Formula(Equal(lotteries[law].probabilities[-1], chances[-1])))
    special = specialised(problem, lotteries, witness.functions)
    return Problem(special.claim, (*totals, *special.assumptions)), values


def specialised(
    problem: Problem, laws: Mapping[RandomVariable, Finite], functions: Mapping[str, Expr]
) -> Problem:
    """For these lotteries and functions. It assumes too that the branches are in order, and can occur."""

    visit = _writing_out(laws, functions)

    def special(formula: Formula) -> Formula:
        needs = (Requirement(visit(need.condition), need.reason) for need in formula.requirements)
        return Formula(visit(formula.expr), tuple(needs))

    chances = [Less(0, p) for lottery in laws.values() for p in lottery.probabilities]
    ranks = [Less(b, a) for lottery in laws.values() for a, b in combinations(lottery.payoffs, 2)]
    assumptions = (*map(Formula, (*chances, *ranks)), *map(special, problem.assumptions))
    return Problem(special(problem.claim), assumptions)


def concrete(term: Any, laws: Mapping[RandomVariable, Finite], functions: Mapping[str, Expr]) -> Any:
    """The term with each expectation written out. A function that is not given stays as it is."""
    return _writing_out(laws, functions)(term)


def _writing_out(
    laws: Mapping[RandomVariable, Finite], functions: Mapping[str, Expr]
) -> Callable[[Any], Any]:
    @cache
    def visit(node: sp.Basic) -> sp.Basic:
        if not node.has(RandomVariable, AppliedUndef):
            return node
        if isinstance(node, Expectation | Surely):
            lottery = laws[node.variable.law]
            over = lottery.expect if isinstance(node, Expectation) else lottery.surely
            return over(lambda payoff: visit(node.body.xreplace({node.variable: payoff})))
        if isinstance(node, Conditional):
            return _conditional(node, laws[node.variable.law], visit)
        if isinstance(node, Integrable | Interchangeable) or (
            isinstance(node, Exists) and isinstance(node.args[0], RankMean)
        ):
            return sp.true
        if isinstance(node, Dominance | RankMean):
            plain = written_out(inside := node.mapped(visit))
            return inside if plain is None else plain
        if isinstance(node, Constant):
            return sp.S(len(laws[node.args[0]].items) == 1)
        if isinstance(node, Dominates):
            better, worse = (laws[law] for law in node.args)
            return sp.And(*(AtMost(_tail(worse, z), _tail(better, z)) for z in worse.payoffs))
        if isinstance(node, Binder):
            return node.mapped(visit)
        if isinstance(node, AppliedUndef) and base(name := name_of(node)) in functions:
            return substitute(derivative(functions[base(name)], order(name)), {ARGUMENT: visit(node.args[0])})
        return apply(node.func, *map(visit, node.args))

    return visit


@lru_cache(maxsize=1024)
def derivative(formula: Expr, times: int) -> Expr:
    """Right wherever the formula is analytic."""
    return derivative(formula, times - 1).diff(ARGUMENT) if times else formula


def _conditional(node: Conditional, lottery: Finite, visit: Callable[[Any], Any]) -> Expr:
    def where_given(term: Expr) -> Expr:
        body = If(Equal(node.inner[1], at := sp.Dummy()), term, 0)
        mean = lottery.expect(lambda payoff: body.xreplace({node.variable: payoff}))
        return visit(mean.xreplace({at: node.outer[0]}))

    return where_given(node.body) / where_given(sp.S.One)


def _tail(lottery: Finite, level: Expr) -> Expr:
    """The chance of the level or more."""
    return lottery.expect(lambda payoff: If(AtMost(level, payoff), 1, 0))
