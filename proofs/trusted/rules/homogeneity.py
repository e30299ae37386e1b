"""Taking a positive factor out of a certainty equivalent, where the margin is homogeneous in it."""

from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal, If, Kink, Less, Relation
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.binders import Equivalent, Exists, Expectation, Surely, finiteness


class Scaled(NamedTuple):
    """k^degree times the rest. A condition has the degree 0."""

    degree: Expr
    rest: Any


def _scaled(term: sp.Basic, k: sp.Symbol) -> Scaled:
    """For k > 0. The term and the rest are defined at the same points."""
    if k not in term.free_symbols or term == k:
        return Scaled(sp.S.One, sp.S.One) if term == k else Scaled(sp.S.Zero, term)
    if isinstance(term, Expectation | Surely):
        degree, body = _scaled(term.body, k)
        return Scaled(degree, term.func(term.variable, body))
    need(isinstance(term, sp.Add | sp.Mul | sp.Pow | If | Kink | Relation | sp.And | sp.Or | sp.Not))
    parts = [_scaled(arg, k) for arg in term.args]
    rest = apply(term.func, *(part.rest for part in parts))
    if term.is_Mul or term.is_Pow:
        unevaluated = term.func(*(part.rest for part in parts), evaluate=False)
        need(domain(rest) == domain(unevaluated))  # nothing has cancelled
    if term.is_Mul:
        return Scaled(sp.Add(*(part.degree for part in parts)), rest)
    if term.is_Pow:
        need(k not in term.exp.free_symbols and not term.exp.has(Expectation))
        need(all(type(symbol) is sp.Symbol for symbol in term.exp.free_symbols))
        return Scaled(sp.expand(parts[0].degree * term.exp), rest)
    degrees = {part.degree for part in parts[isinstance(term, If) :] if part.rest != 0}
    need(len(degrees) <= 1)
    return Scaled(degrees.pop() if degrees and isinstance(term, Expr) else sp.S.Zero, rest)


def unscaled(root: Equivalent, k: sp.Symbol) -> Equivalent:
    """The equivalent, over k."""

    def inner(c: sp.Symbol) -> tuple[Any, ...]:
        return tuple(_scaled(substitute(part, {root.variable: k * c}), k).rest for part in root.inner)

    hints = [hint / k for hint in root.outer]
    need(k in root.free_symbols and not any(hint.has(k) for hint in hints))
    return Equivalent.bind(root.variable, inner, *hints)


@rule("homogeneity")
def rescale(goal: Goal, root: Equivalent, k: sp.Symbol) -> Step:
    """If M(k c) = k^d N(c), then the roots of M are k times those of N."""
    need(type(k) is sp.Symbol and set(finiteness(root)) <= set(goal.facts))
    other = unscaled(root, k)
    need(goal.claim in (Exists(root), Equal(root, k * other)))
    return Step(map(goal.asking, (Less(0, k), Exists(other))), "Divide every amount by {}.", k)
