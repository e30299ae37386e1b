"""Words about the laws of random variables: expectations, and what is made of them."""

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import If
from certeq.symbolic.lotteries.lottery import Random
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.logic import condition_of
from certeq.symbolic.terms.binders import Constant, Dominates, Expectation, Integrable, RandomVariable
from certeq.symbolic.terms.formula import Formula, record, require
from certeq.symbolic.terms.printing import text


def random_variables(value: Any) -> set[RandomVariable]:
    return {symbol for symbol in value.free_symbols if isinstance(symbol, RandomVariable)}


def mean_of(reader: Reading, inside: Formula) -> Expr:
    variables = sorted(random_variables(inside), key=str)
    names = {variable.name for variable in variables}
    independent = reader.scope.in_theory or any(names <= group for group in reader.scope.independent)
    if not independent and not _separates(inside):
        listed = ", ".join(sorted(names))
        raise InputError(
            f"this needs the joint law of {listed}; "
            f"declare `random {listed}: independent`, or `random {listed}: joint` for any joint law"
        )
    mean = _expect_over(inside, variables, {})
    if reader.scope.in_theory and isinstance(mean, Expectation):  # it may yet cancel
        require(Integrable(*mean.args), f"{text(mean)} diverges")
    return mean


def _separates(inside: Formula) -> bool:
    """Whether it is a sum of terms in one variable each, so that every joint law gives it the same mean."""

    def is_sum(term: Expr) -> bool:
        if len(random_variables(term)) < 2:
            return True
        random = [part for part in term.args if random_variables(part)]
        return bool(term.is_Add or (term.is_Mul and len(random) == 1)) and all(map(is_sum, random))

    return is_sum(inside.expr) and all(len(random_variables(n.condition)) < 2 for n in inside.requirements)


def _expect_over(inside: Formula, variables: list[RandomVariable], draws: Mapping[Any, Any]) -> Expr:
    if not variables:
        return inside.use(draws)
    first, *rest = variables
    return Random(first).expect(lambda draw: _expect_over(inside, rest, {**draws, first: draw}))


def _need_random(reader: Reading, word: str, *insides: Formula) -> None:
    symbols = {symbol for inside in insides for symbol in inside.free_symbols}
    if symbols and not any(random_variables(each) or each.expr.has(RandomVariable) for each in insides):
        hint = "a parameter is a number" if symbols & reader.scope.hidden else "declare one with `random X`"
        raise InputError(f"{word}[…] needs a random variable inside; {hint}")


def _mean(reader: Reading, X: Node) -> Expr:
    inside = record(lambda: reader.read_number(X))
    _need_random(reader, "E", inside)
    return mean_of(reader, inside)


def _probability(reader: Reading, condition: Node) -> Expr:
    inside = record(lambda: If(condition_of(reader, condition, "P[…]"), 1, 0))
    _need_random(reader, "P", inside)
    return mean_of(reader, inside)


def _central_moment(reader: Reading, word: str, *nodes: Node) -> Expr:
    """The mean of the product of their deviations."""
    insides = [record(lambda node=node: reader.read_number(node)) for node in nodes]  # type: ignore[misc]
    _need_random(reader, word, *insides)
    means = [mean_of(reader, inside) for inside in insides]
    product = record(lambda: sp.Mul(*(each.use() - mean for each, mean in zip(insides, means, strict=True))))
    return mean_of(reader, product)


def _laws(reader: Reading, *nodes: Node) -> list[Expr]:
    laws = [reader.read_number(node) for node in nodes]
    if not all(isinstance(law, RandomVariable) for law in laws):
        raise InputError("this needs random variables; declare them with `random X, Y`")
    return laws


WORDS: dict[str, Word] = {
    "E": _mean,
    "P": _probability,
    "Pr": _probability,
    "Var": lambda reader, X: _central_moment(reader, "Var", X, X),
    "Cov": lambda reader, X, Y: _central_moment(reader, "Cov", X, Y),
    "dominates": lambda reader, x, y: Dominates(*_laws(reader, x, y)),
    "constant": lambda reader, x: Constant(*_laws(reader, x)),
}
