"""`satisfies(T, axiom)` as a term. The theory's symbols and unknown functions are its operands."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.lottery import sure
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.binders import Binder, RandomVariable
from certeq.symbolic.terms.formula import Formula, Requirement, require
from certeq.symbolic.terms.function import Function
from certeq.symbolic.terms.labelled import Labelled
from certeq.symbolic.terms.unknowns import name_of
from certeq.symbolic.theories import margins, written
from certeq.symbolic.theories.theory import Theory

AXIOM_NAMES = (
    "transitivity",
    "dominance",
    "risk_aversion",
    "independence",
    "betweenness",
    "coalescing",
    "shift_invariance",
    "scale_invariance",
)


class Question(Labelled):
    """A theory as it was written, an axiom, and a range of payoffs."""

    theory: Theory
    axiom: str
    payoffs: tuple[Expr, ...]  # the two ends of their range

    def __new__(cls, theory: Theory, axiom: str, payoffs: tuple[Expr, ...]) -> Any:
        question = sp.Atom.__new__(cls)
        question.theory, question.axiom, question.payoffs = theory, axiom, payoffs
        question.label = f"{theory}, {axiom}"
        return question

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Question, (self.theory, self.axiom, self.payoffs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self.__reduce_ex__(0) == other.__reduce_ex__(0)

    def __hash__(self) -> int:
        return hash(self.label)

    @property
    def symbols(self) -> list[sp.Symbol]:
        return sorted(self.theory.free_symbols, key=str)

    @property
    def functions(self) -> list[str]:
        return sorted({name_of(call) for term in _terms(self.theory) for call in term.atoms(AppliedUndef)})


class Graph(Binder, Expr):
    """(x, f): what stands for one of the theory's unknown functions."""

    is_commutative = True
    sorts: ClassVar[tuple[Any, ...]] = (sp.Symbol, Expr)

    def at(self, argument: Expr) -> Expr:
        return substitute(self.body, {self.variable: argument})


class Complies(Boolean):
    """(question, a value for each of its symbols, a graph for each of its functions)."""

    sorts: ClassVar[tuple[Any, ...]] = (Question, Expr, ...)

    def __new__(cls, question: Question, *operands: Expr) -> Any:
        graphs = [False] * len(question.symbols) + [True] * len(question.functions)
        if graphs != [isinstance(each, Graph) for each in operands]:
            raise ValueError("it needs an operand for each symbol and each function of the theory")
        return sp.Basic.__new__(cls, question, *operands)

    @property
    def axiom(self) -> str:
        return str(self.args[0].axiom)

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(each for each in self.args[1:] if not isinstance(each, Graph))

    @property
    def theory(self) -> Theory:
        question, *operands = self.args
        values = {x: value for x, value in zip(question.symbols, self.values, strict=True) if value != x}
        kind = type(question.theory)
        if any(value.has(*map(kind.variable, kind.kinds())) for value in values.values()):
            raise InputError("a theory's parameter cannot hold the variable of one of its functions")
        theory: Theory = question.theory.at(values) if values else question.theory
        graphs = dict(zip(question.functions, operands[len(self.values) :], strict=True))
        return _with_functions(theory, graphs) if graphs else theory

    def _notation(self, _: object) -> str:
        try:
            return f"satisfies({self.theory}, {self.axiom})"
        except InputError:  # at values for which there is no such theory
            return f"satisfies({self.args[0].label})"

    def _latex(self, printer: object) -> str:
        return rf"\text{{{self._notation(printer)}}}".replace("_", " ").replace("^", r"\textasciicircum ")

    _sympystr = _notation


def satisfies(theory: Theory, axiom: str, payoffs: tuple[Expr, ...] = (sp.S.Zero, sp.oo)) -> Boolean:
    """It is defined where the theory's parameters are allowed."""
    own = {written.X, written.Y} if theory.name == "theory" else set()
    if any(v.law not in own for term in _terms(theory) for v in term.atoms(RandomVariable)):
        raise InputError("in satisfies(…), the theory cannot depend on a random variable")
    theory.require_parameters()
    if theory.closed and theory.free_symbols:
        amount = sp.Dummy()
        for need in margins.margin(theory, sure(amount), sure(amount)).requirements:
            if amount not in need.condition.free_symbols:
                require(need.condition, need.reason)
    question = Question(theory, axiom, payoffs)
    graphs = (Graph.bind(sp.Symbol("x"), sp.Function(name)) for name in question.functions)
    return Complies(question, *question.symbols, *graphs)


def _terms(theory: Theory) -> Iterator[Any]:
    for value in theory.parameters.values():
        value = value.formula if isinstance(value, Function) else value
        if isinstance(value, Formula):
            yield from (value.expr, value.domain)
        elif isinstance(value, Theory):
            yield from _terms(value)
        elif isinstance(value, Expr):
            yield value


def _with_functions(theory: Theory, graphs: Mapping[str, Graph]) -> Theory:
    def filled(term: sp.Basic) -> sp.Basic:
        if not term.has(AppliedUndef):
            return term
        if isinstance(term, Binder):
            return term.mapped(filled)
        if isinstance(term, AppliedUndef) and name_of(term) in graphs:
            return graphs[name_of(term)].at(filled(term.args[0]))
        return apply(term.func, *map(filled, term.args))

    def put(value: Any) -> Any:
        if isinstance(value, Function):
            return replace(value, formula=put(value.formula))
        if isinstance(value, Formula):
            needs = (Requirement(filled(need.condition), need.reason) for need in value.requirements)
            return Formula(filled(value.expr), tuple(needs))
        if isinstance(value, Theory):
            return _with_functions(value, graphs)
        return filled(value) if isinstance(value, Expr) else value

    return replace(theory, **{name: put(value) for name, value in theory.parameters.items()})
