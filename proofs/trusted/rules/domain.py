"""Where a term is defined. Expectations, integrals, limits and equivalents count as plain numbers."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import If, Relation
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import record, require_operands

UNREAL = (sp.nan, sp.zoo, sp.I, sp.oo, -sp.oo)


@lru_cache(maxsize=1 << 14)
def domain(term: Any) -> Boolean:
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
def unreal(term: Any) -> bool:
    """Whether SymPy has put an infinity or a non-number in the term's own arithmetic."""
    return term in UNREAL or (not isinstance(term, If | Binder) and any(map(unreal, term.args)))


def instance(term: Any, values: Mapping[Any, Any]) -> tuple[Any, Boolean]:
    """The term with values put in, and the condition under which SymPy's rebuilding keeps its meaning."""
    return substitute(term, values), sp.And(*map(domain, values.values()), substitute(domain(term), values))
