"""The values at which to use a `forall`: those that make one of its terms a term of the goal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Relation
from certeq.proofs.sampling.ranges import by_name, linear, zeros
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.trusted.rules.quantifiers import Choice, specialised
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Expectation,
    ForAll,
    Integrable,
    Surely,
    random_variables,
)

_MOST_INSTANCES = 40  # of one fact in one round


def asserted(condition: Boolean) -> list[ForAll]:
    """The outermost `forall`s that the condition asserts, perhaps under a premise."""
    if isinstance(condition, ForAll):
        return [condition]
    parts = condition.args[1:] if isinstance(condition, sp.Implies) else condition.args
    joined = isinstance(condition, sp.And | sp.Or | sp.Implies)
    return [each for part in parts for each in asserted(part)] if joined else []


def choices(facts: Sequence[Boolean], parts: Sequence[Boolean], rounds: int = 1) -> list[Choice]:
    """For these facts, from the terms of the parts; in a further round, from the terms that those brought."""
    found: dict[Choice, None] = {}
    for _ in range(rounds):
        known = [*parts, *(specialised(*choice) for choice in found)]
        for fact in facts:
            new = ((fact, values) for values in _values(fact, known) if (fact, values) not in found)
            found |= dict.fromkeys(islice(new, _MOST_INSTANCES))
    return list(found)


def _values(fact: Boolean, known: Sequence[Boolean]) -> Iterator[tuple[Expr, ...]]:
    if not (quantified := asserted(fact)):
        yield ()
        return
    for value in dict.fromkeys(value for each in quantified for value in candidates(each, known)):
        yield from ((value, *rest) for rest in _values(specialised(fact, [value]), known))


def candidates(quantified: ForAll, known: Sequence[Boolean]) -> list[Expr]:
    """By matching. Where nothing can be matched, the goal's symbols and the formula's own notable points."""
    x = sp.Dummy()  # the goal may have a symbol of the variable's name
    body, inner = _opened(quantified.body.xreplace({quantified.variable: x}))
    patterns = [term for term in _opaque(body) if x in term.free_symbols]
    terms = list(dict.fromkeys(term for part in known for term in _opaque(part)))
    values = [value for term in terms for pattern in patterns for value in matches(pattern, term, x)]
    values = [value for value in values if value.free_symbols.isdisjoint(inner)]
    if not values and (inner or not patterns or sp.false in known):
        symbols = by_name({s for part in known for s in part.free_symbols})
        values = [*symbols, *notable_points(body, x), sp.S.Zero, sp.S.One, sp.S.NegativeOne]
    return [value for value in dict.fromkeys(values) if value.free_symbols.isdisjoint(inner)]


def _opened(body: Any) -> tuple[Any, set[sp.Symbol]]:
    """Without its inner `forall`s, whose variables become new symbols."""
    inner: set[sp.Symbol] = set()

    def opened(node: sp.Basic) -> sp.Basic:
        if isinstance(node, ForAll):
            inner.add(new := sp.Dummy())
            return opened(node.body.xreplace({node.variable: new}))
        return (
            node.func(*map(opened, node.args)) if node.has(ForAll) and not isinstance(node, Binder) else node
        )

    return opened(body), inner


def _opaque(term: sp.Basic) -> Iterator[Any]:
    """The calls and the expectations that hold no variable which is bound around them."""
    if isinstance(term, Integrable):
        term = Expectation(*term.args)
    if isinstance(term, AppliedUndef | Expectation | Equivalent | Surely):
        yield term
    bound = {term.variable} if isinstance(term, Binder) else set()
    for arg in term.args:
        yield from (inner for inner in _opaque(arg) if inner.free_symbols.isdisjoint(bound))


def matches(pattern: Any, term: sp.Basic, x: Expr) -> list[Expr]:
    """Values of x that may make the pattern the term."""
    if x not in pattern.free_symbols:
        return []
    found: Iterable[Expr] = ()
    if pattern == x or pattern.is_Add or pattern.is_Mul or pattern.is_Pow:
        found = zeros(pattern - term, x) if isinstance(term, Expr) and x not in term.free_symbols else ()
    values = [value for value in map(_tidy, found) if not random_variables(value)]
    if values or pattern.func != term.func:
        return values
    if pattern.is_Add or pattern.is_Mul:
        return [
            value for a in pattern.args for b in term.args if a.func == b.func for value in matches(a, b, x)
        ]
    bound = {term.variable} if isinstance(term, Binder) else set()
    values = [value for a, b in zip(pattern.args, term.args, strict=False) for value in matches(a, b, x)]
    return [value for value in values if value.free_symbols.isdisjoint(bound)]


def _tidy(value: Expr) -> Expr:
    return sp.expand_mul(value) if random_variables(value) else value


def notable_points(condition: Boolean, x: Expr) -> list[Expr]:
    """Where a comparison is a tie, or its gap is stationary; and between and beside the ties."""
    gaps = [atom.lhs - atom.rhs for atom in sp.ordered(condition.atoms(Relation)) if x in atom.free_symbols]
    ties = list(dict.fromkeys(tie for gap in gaps for tie in zeros(gap, x)))
    smooth = [gap for gap in gaps if is_concrete(gap) and not linear(gap, x)]
    rises = [gap.diff(x) for gap in smooth]
    turns = [z for rise in rises for z in zeros(rise, x) or zeros(sp.numer(sp.together(rise)), x)]
    middles = [(a + b) / 2 for i, a in enumerate(ties[:4]) for b in ties[:i]]
    return [*ties, *turns, *middles, *(tie + step for tie in ties[:2] for step in (1, -1))]
