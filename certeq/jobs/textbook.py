"""A closed form as a textbook would print it. SymPy proposes, and the exact test for zero decides."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Held, Relation
from certeq.core.zero import is_zero
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import Signs
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.printing import text

_LONGEST = 80  # operations of a term that is worth the trouble


def tidied(term: Expr, signs: Signs) -> Expr:
    """The shortest form that is equal to the term, and defined wherever it is."""
    if term.has(Binder, Held) or not term.free_symbols or sp.count_ops(term) > _LONGEST:
        return term
    known = Signs([*signs.facts, *sp.And.make_args(domain(term))])
    for form in sorted(dict.fromkeys(_forms(term)), key=_length):
        if _length(form) >= _length(term):
            break
        if known.holds(domain(form)) and is_zero(form - term, holds=known.holds):
            term = form
            break
    return term.replace(sp.exp, lambda exponent: sp.exp(tidied(exponent, known)))


def tidied_condition(condition: Boolean, signs: Signs) -> Boolean:
    def tidy(relation: sp.Basic) -> Boolean:
        return relation.func(*(tidied(side, signs) for side in relation.args))

    return (
        condition
        if condition.has(Binder)
        else condition.xreplace({r: tidy(r) for r in condition.atoms(Relation)})
    )


def _length(term: Expr) -> tuple[int, int]:
    """First by how often its symbols occur."""
    return term.count(sp.Symbol), len(text(term))


def _forms(term: Expr) -> Iterator[Expr]:
    inside_out = term.replace(lambda node: isinstance(node, sp.log) or _is_root(node), _opened)
    for form in (inside_out, sp.powsimp(sp.expand(inside_out, log=False, multinomial=False))):
        yield form
        yield sp.powsimp(form)
        yield sp.factor_terms(form)
        yield form.replace(sp.exp, _as_powers)
        yield _shortest(form)
    yield sp.powsimp(term.replace(sp.exp, _as_powers), combine="exp")
    yield _collected(term)


def _collected(term: Expr) -> Expr:
    """By its exponentials, which is how an expected utility reads."""
    plain = sp.expand_mul(term)
    return sp.collect(plain, list(sp.ordered(plain.atoms(sp.exp))), _shortest) if plain.has(sp.exp) else term


def _as_powers(exponent: Expr) -> Expr:
    """exp(p log(x) + q log(y)) as x^p y^q."""
    parts = sp.collect(sp.expand_mul(exponent), list(sp.ordered(exponent.atoms(sp.log))), evaluate=False)
    return sp.Mul(*(k.args[0] ** c if isinstance(k, sp.log) else sp.exp(k * c) for k, c in parts.items()))


def _is_root(node: Expr) -> bool:
    return bool(node.is_Pow and not node.exp.is_Integer)


def _opened(node: Expr) -> Expr:
    """With its operand multiplied out, and the log or the power of an exponential taken."""
    operand = min(
        node.args[0],
        sp.powsimp(sp.expand(node.args[0], log=False)),
        _collected(node.args[0]),
        _shortest(node.args[0]),
        key=_length,
    )
    if isinstance(node, sp.log):
        return operand.exp if isinstance(operand, sp.exp) else sp.log(operand)
    return sp.exp(operand.exp * node.exp) if isinstance(operand, sp.exp) else operand**node.exp


def _shortest(term: Expr) -> Expr:
    if not term.is_rational_function():
        return term
    lowest = sp.cancel(term)
    collected = (sp.collect(sp.expand(lowest), symbol, sp.factor) for symbol in sp.ordered(term.free_symbols))
    return min(term, sp.expand(lowest), sp.factor(lowest), *collected, key=_length)
