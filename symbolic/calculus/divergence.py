"""That a limit, an integral or a sum is oo or -oo, said with terms that are finite or do not exist."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, If, Less, Min
from certeq.symbolic.terms.binders import Exists, Integral, Limit
from certeq.symbolic.terms.formula import Formula, require
from certeq.symbolic.terms.sums import Sum


def diverges(term: Formula, side: int) -> Boolean | None:
    """None unless the term is such a node, or a multiple of one, plus a finite rest."""
    nodes = [node for node in term.expr.atoms(Limit, Integral, Sum) if _slope(term.expr, node) is not None]
    needed = [node for node in nodes if term.domain.has(Exists(node))]
    if len(needed) != 1:
        return None
    (node,) = needed
    for need in term.requirements:
        require(need.condition.xreplace({Exists(node): sp.true}), need.reason)
    side *= 1 if _slope(term.expr, node) > 0 else -1  # type: ignore[operator]
    if isinstance(node, Limit):
        inverse = Limit(node.variable, _inverse(node.body, side), *node.outer)
        return Exists(inverse) & Equal(inverse, 0)
    low, high = node.outer
    if high is sp.oo or low is -sp.oo or isinstance(node, Sum):
        return ~Exists(node) & _bounded(node, side)
    return (
        ~Exists(node) & (~Less(low, high) | _bounded(node, side)) & (Less(low, high) | _bounded(node, -side))
    )


def _slope(term: Expr, node: Expr) -> sp.Rational | None:
    for part in sp.Add.make_args(term):
        slope, rest = part.as_coeff_Mul(rational=True)
        if rest == node and not (term - part).has(node):
            return slope
    return None


def _inverse(body: Expr, side: int) -> Expr:
    """It has the body's domain, and tends to 0 just when the body tends to the infinity on that side."""
    if isinstance(body, If) and body.args[2] is sp.nan:
        return If(body.args[0], _inverse(body.args[1], side), sp.nan)
    return If(Less(0, side * body), 1 / body, 1) if body != 0 else sp.S.One


def _bounded(node: Integral | Sum, side: int) -> Boolean:
    """The part on the other side of 0 converges."""
    return Exists(node.func(node.variable, Min(side * node.body, 0), *node.outer))
