"""Words that take a condition."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import If
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import variable_named
from certeq.symbolic.terms.binders import ForAll, LawPredicate
from certeq.symbolic.terms.formula import Formula, guarded, quantified, record


def condition_of(reader: Reading, condition: Node, word: str) -> Boolean:
    """A condition that a value may depend on."""
    test = reader.read_claim(condition)
    if test.has(LawPredicate):
        raise InputError(f"the condition of {word} cannot use constant or dominates")
    if test.has(ForAll):
        raise InputError(f"the condition of {word} cannot use forall or exists")
    return test


def _if(reader: Reading, condition: Node, then: Node, otherwise: Node) -> Expr:
    test = condition_of(reader, condition, "an `if`")
    with guarded(test):
        first = reader.read_number(then)
    with guarded(~test):
        second = reader.read_number(otherwise)
    return If(test, first, second)


def _quantified(reader: Reading, x: Node, claim: Node, denied: bool) -> Boolean:
    """It is defined where its claim is defined for every x."""
    variable = variable_named(reader, x)
    inside = reader.in_scope(reader.scope.varying(variable))
    formula = record(lambda: inside.read_claim(claim))
    formula = Formula(formula.expr, tuple(n for n in formula.requirements if not _is_guarded(n.condition)))

    def body(v: sp.Symbol) -> Boolean:
        condition = formula.use({variable: v})
        return ~condition if denied else condition

    return quantified(ForAll, ForAll, variable, body)


def _is_guarded(need: Boolean) -> bool:
    """Whether it asks only for what its own guard says, as u(x) does in `x > 0 => u(x) > 0`."""
    parts = sp.Or.make_args(need)
    guards = {each for part in parts if isinstance(part, sp.Not) for each in sp.And.make_args(part.args[0])}
    return any(guards.issuperset(sp.And.make_args(part)) for part in parts)


WORDS: dict[str, Word] = {
    "if": _if,
    "forall": lambda reader, x, claim: _quantified(reader, x, claim, denied=False),
    "exists": lambda reader, x, claim: ~_quantified(reader, x, claim, denied=True),
}
