"""Words about the laws of random variables: expectations, and what is made of them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import If
from certeq.symbolic.lotteries import draws
from certeq.symbolic.lotteries.conditioning import conditional_mean
from certeq.symbolic.lotteries.dominance import dominates, is_constant
from certeq.symbolic.lotteries.lottery import Lottery, Random
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.logic import condition_of
from certeq.symbolic.terms.binders import Constant, Expectation, Integrable, RandomVariable, random_variables
from certeq.symbolic.terms.formula import Formula, record, require
from certeq.symbolic.terms.laws import is_joint, is_state
from certeq.symbolic.terms.printing import text


def require_joint_law(reader: Reading, *formulas: Formula) -> None:
    """Written lotteries and copies are independent of all else. Declared variables are so only by a line."""
    variables = set().union(*map(_declared, formulas))
    names = {variable.name for variable in variables}
    if len(names) < 2 or reader.scope.in_theory or any(names <= group for group in reader.scope.independent):
        return
    members = (call for formula in formulas for call in formula.expr.atoms(AppliedUndef) if is_joint(call))
    listed = ", ".join(
        sorted({str(each) for each in variables if not is_state(each)} | {*map(text, members)})
    )
    raise InputError(
        f"this needs the joint law of {listed}; "
        f"declare `random {listed}: independent`, or `random {listed}: joint` for any joint law"
    )


def _declared(value: Any) -> set[RandomVariable]:
    return {variable for variable in random_variables(value) if not isinstance(variable, draws.Draw)}


def mean_of(reader: Reading, inside: Formula, given: Sequence[Formula] = ()) -> Expr:
    if given or not _separates(inside):
        require_joint_law(reader, inside, *given)
    if reader.scope.in_theory:
        _refuse_in_theory(inside, *given)
    else:
        draws.refuse_iterated(inside, reader.scope.functions)
    mean = conditional_mean(inside, given) if given else draws.mean(inside)
    if reader.scope.in_theory and isinstance(mean, Expectation):  # it may yet cancel
        require(Integrable(*mean.args), f"{text(mean)} diverges")
    return mean


def _refuse_in_theory(*formulas: Formula) -> None:
    """Between acts, X and Y in one E[…] share their state, and a third draw would hide which two do."""
    laws = [draws.law_of(variable) for variable in draws.drawn_in(*formulas)]
    if len({law for law in laws if isinstance(law, Random)}) > 1 and (
        formulas[1:] or any(draws.is_abstract(each.lottery) for each in draws.written_in(*formulas))
    ):
        raise InputError("in theory(…), an E[…] in both X and Y can have no copy and no condition")
    if any(isinstance(each.expr, Expr) for each in formulas[1:]):
        raise InputError("in theory(…), the condition of a mean must be an event, as in E[X | X < 0]")


def _separates(inside: Formula) -> bool:
    """Whether it is a sum of terms in one variable each, so that every joint law gives it the same mean."""

    def is_sum(term: Expr) -> bool:
        if len(_declared(term)) < 2:
            return True
        random = [part for part in term.args if _declared(part)]
        return bool(term.is_Add or (term.is_Mul and len(random) == 1)) and all(map(is_sum, random))

    return is_sum(inside.expr) and all(len(_declared(n.condition)) < 2 for n in inside.requirements)


def _need_random(reader: Reading, word: str, *insides: Formula) -> None:
    symbols = {symbol for inside in insides for symbol in inside.free_symbols}
    if symbols and not any(random_variables(each) or each.expr.has(RandomVariable) for each in insides):
        hint = "a parameter is a number" if symbols & reader.scope.hidden else "declare one with `random X`"
        raise InputError(f"{word}[…] needs a random variable inside; {hint}")


def _conditions(reader: Reading, usage: str, nodes: Sequence[Node]) -> tuple[list[Node], list[Formula]]:
    """The arguments before any bar, of which `usage` shows the number, and the conditions after it."""
    bar = next((i for i, node in enumerate(nodes) if node.data == "given"), len(nodes))
    halves: list[Any] = nodes[bar].children if bar < len(nodes) else []
    before, after = [*nodes[:bar], *halves[:1]], [*halves[1:], *nodes[bar + 1 :]]
    if len(before) != usage.count(",") + 1:
        raise InputError(f"write {usage}")

    def condition(node: Node) -> Any:
        is_event = not isinstance(record(lambda: reader.read_any(node)).expr, Expr | Lottery)
        return condition_of(reader, node, "a mean") if is_event else reader.read_number(node)

    return before, [record(partial(condition, node)) for node in after]


def _mean(reader: Reading, *nodes: Node) -> Expr:
    (node,), given = _conditions(reader, "E[X]", nodes)
    inside = record(lambda: reader.read_number(node))
    _need_random(reader, "E", inside, *given)
    return mean_of(reader, inside, given)


def _probability(reader: Reading, *nodes: Node) -> Expr:
    (node,), given = _conditions(reader, "P[X > 0]", nodes)
    inside = record(lambda: If(condition_of(reader, node, "P[…]"), 1, 0))
    _need_random(reader, "P", inside, *given)
    return mean_of(reader, inside, given)


def _covariance(usage: str, reader: Reading, *nodes: Node) -> Expr:
    """The mean of the product of the deviations. One argument serves as both, and is drawn once."""
    before, given = _conditions(reader, usage, nodes)
    insides = [record(partial(reader.read_number, node)) for node in before]
    _need_random(reader, usage[:3], *insides, *given)
    means = [mean_of(reader, inside, given) for inside in insides]
    product = record(lambda: (insides[0].use() - means[0]) * (insides[-1].use() - means[-1]))
    return mean_of(reader, product, given)


def _dominates(reader: Reading, X: Node, Y: Node, order: Node | None = None) -> Boolean:
    degree = 1 if order is None else reader.read_number(order)
    if degree not in (1, 2):
        raise InputError("the order of dominance is 1 or 2")
    return dominates(_random_lottery(reader, X), _random_lottery(reader, Y), int(degree))


def _random_lottery(reader: Reading, node: Node) -> Lottery:
    """A capital letter that was never declared would be a sure amount, which nobody means."""
    name = str(node.children[0])
    if node.data == "name" and name[0].isupper() and name.rstrip("'") not in reader.scope.names:
        raise InputError("this needs random variables; declare them with `random X, Y`")
    return reader.read_lottery(node)


def _constant(reader: Reading, X: Node) -> Boolean:
    lottery = _random_lottery(reader, X)
    if isinstance(lottery, Random) and lottery.payoff is None:
        return Constant(lottery.variable)
    return is_constant(lottery)


WORDS: dict[str, Word] = {
    "E": _mean,
    "P": _probability,
    "Pr": _probability,
    "Var": partial(_covariance, "Var[X]"),
    "Cov": partial(_covariance, "Cov[X, Y]"),
    "dominates": _dominates,
    "constant": _constant,
}
