"""Conditional means: given an event, or given a random variable."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import Equal, If, Less
from certeq.symbolic.lotteries.draws import Draw, drawn_in, law_of, mean, surely
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.formula import Formula, guarded, record, require
from certeq.symbolic.terms.laws import Conditional


def conditional_mean(body: Formula, given: Sequence[Formula]) -> Expr:
    """Each condition is an event, or each is a term."""
    if not any(isinstance(each.expr, Expr) for each in given):
        return _given_event(body, record(lambda: sp.And(*(each.use() for each in given))))
    terms = [each.use() for each in given]
    if all(isinstance(term, RandomVariable) for term in terms):
        return mean(body, [variable for variable in drawn_in(body) if variable not in terms])
    if len(terms) > 1:
        raise InputError("several conditions must all be events, or all be independent variables")
    return _given_term(body, terms[0])


def _given_event(body: Formula, event: Formula) -> Expr:
    """E[body | event]. The body needs to be defined only where the event happens."""
    chance = mean(record(lambda: If(event.use(), 1, 0)))
    require(Less(0, chance), "the condition of a conditional mean has probability 0")

    def where_it_happens() -> Expr:
        with guarded(condition := event.use()):
            return If(condition, body.use(), 0)

    return mean(record(where_it_happens)) / chance


def _given_term(body: Formula, given: Expr) -> Expr:
    """E[body | given], which is itself a formula in the draws that `given` holds."""
    known = drawn_in(given)
    inner = record(lambda: mean(body, [variable for variable in drawn_in(body) if variable not in known]))
    if inner.free_symbols.isdisjoint(known):
        return inner.use()
    if all(isinstance(law_of(variable), Finite) for variable in known):
        value = sp.Dummy()
        same = Equal(given, value)
        inner.use()
        total, chance = (mean(Formula(If(same, part, 0)), known) for part in (inner.expr, sp.S.One))
        return substitute(total / chance, {value: given})
    if len(known) > 1 or isinstance(known[0], Draw):
        raise InputError(
            "a mean may be conditioned on an event, on one lottery, on a formula in finite lotteries, "
            "or on a formula in variables that are declared `joint`"
        )
    (variable,) = known

    for need in inner.requirements:
        require(surely(Formula(need.condition)), need.reason)
    return Conditional(variable, inner.expr, given, given)
