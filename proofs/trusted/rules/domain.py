"""Where a term is defined. Expectations, integrals, limits and equivalents count as plain numbers."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import If, Relation
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, ForAll, Integral, RandomVariable, Surely, Throughout
from certeq.symbolic.terms.formula import record, require_operands

UNREAL = (sp.nan, sp.zoo, sp.I, sp.oo, -sp.oo)


@lru_cache(maxsize=1 << 14)
def domain(term: sp.Basic) -> Boolean:
    """The condition for every operation in a term or a claim to be defined. Only `if` guards."""
    if term in UNREAL:
        return sp.false
    if isinstance(term, Binder):
        return sp.true
    if isinstance(term, If):
        test, then, otherwise = term.args
        return sp.And(domain(test), sp.Or(~test, domain(then)), sp.Or(test, domain(otherwise)))
    operands = [a for a in term.args if not (isinstance(term, Relation) and a in (sp.oo, -sp.oo))]
    return sp.And(*map(domain, operands), record(lambda: require_operands(term.func, *term.args)).domain)


@lru_cache(maxsize=1 << 14)
def unreal(term: sp.Basic) -> bool:
    """Whether SymPy has put an infinity or a non-number in the term's own arithmetic."""
    return term in UNREAL or (not isinstance(term, If | Binder) and any(map(unreal, term.args)))


def instance(term: Any, values: Mapping[Any, Any]) -> tuple[Any, Boolean]:
    """The term with values put in, and the condition under which SymPy's rebuilding keeps its meaning."""
    defined = (*map(domain, values.values()), substitute(domain(term), values))
    return substitute(term, values), sp.And(*defined, _cancelled(term, values, bound=False))


def _cancelled(term: sp.Basic, values: Mapping[Any, Any], bound: bool) -> Boolean:
    """The domain of what SymPy cancels within the term's binders, as it does y/z when y becomes z."""
    if term in values or not term.has(*values) or not (bound or term.has(Binder)):
        return sp.true
    if isinstance(term, Binder):
        return _cancelled_under(term, values)
    parts = [_cancelled(arg, values, bound) for arg in term.args]
    if isinstance(term, If | sp.Implies) and not all(part is sp.true for part in parts):
        test = substitute(term.args[0], values)
        return sp.And(parts[0], ~test | parts[1], *(test | part for part in parts[2:]))
    if bound and isinstance(term, sp.Mul | sp.Pow | sp.exp):
        operands = [substitute(arg, values) for arg in term.args]
        written = term.func(*operands, evaluate=False)
        if 0 not in operands and _partial(written) - _partial(substitute(term, values)):
            parts.append(domain(written))
    return sp.And(*parts)


def _cancelled_under(binder: Binder, values: Mapping[Any, Any]) -> Boolean:
    def inside(v: sp.Symbol) -> Boolean:
        return sp.And(
            *(_cancelled(part.xreplace({binder.variable: v}), values, True) for part in binder.inner)
        )

    if isinstance(binder, Integral | Throughout):
        everywhere = Throughout.bind(binder.variable, inside, *(substitute(e, values) for e in binder.outer))
    else:
        everywhere = (Surely if isinstance(binder.variable, RandomVariable) else ForAll).bind(
            binder.variable, inside
        )
    return sp.And(everywhere, *(_cancelled(part, values, True) for part in binder.outer))


@lru_cache(maxsize=1 << 14)
def _partial(term: sp.Basic) -> Counter[Any]:
    """Its operations that have a domain."""
    own = record(lambda: require_operands(term.func, *term.args)).domain
    return sum(map(_partial, term.args), Counter([] if own is sp.true else [term]))
