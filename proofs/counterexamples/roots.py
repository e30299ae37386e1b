"""Points at which certainty equivalents have values: a certified chart of the margin finds all its roots."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Box, Truth
from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal
from certeq.core.sign import Point
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import chart
from certeq.proofs.tactics.numbers import outermost
from certeq.proofs.trusted.kernel import conjuncts
from certeq.proofs.trusted.rules.domain import domain
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Equivalent, Exists
from certeq.symbolic.terms.formula import Formula, Requirement

_BUDGET = 200  # parts of the line, in a chart
_BITS = 160  # of an equivalent that is not known exactly


class WithRoots(Point):
    def _atom(self, atom: Boolean) -> Truth:
        if not atom.has(Equivalent):
            return super()._atom(atom)
        with suppress(CerteqError):
            return self._with_roots(substitute(atom, self.values))
        return None

    def _with_roots(self, atom: Boolean) -> Truth:
        found = {node: _solved(node) for node in outermost(atom, Equivalent)}
        if isinstance(atom, Exists) and atom.args[0] in found:
            return None if (root := found[atom.args[0]]) is None else isinstance(root, Root)
        roots = {node: root for node, root in found.items() if isinstance(root, Root)}
        if len(roots) < len(found):
            return None
        atom = substitute(atom, {node: root.exact for node, root in roots.items() if root.exact is not None})
        if not atom.has(Equivalent):
            return Point().holds(atom)
        with ctx.workprec(2 * _BITS):
            return Box({node: root.ball() for node, root in roots.items()}).holds(atom)


@lru_cache(maxsize=256)
def _solved(equivalent: Expr) -> Root | bool | None:
    """The root; False if there is none, or more than one; None if that is undecided."""
    c, (margin, allowed) = equivalent.variable, equivalent.inner
    if margin.has(Equivalent) or equivalent.free_symbols:
        return None
    needs = (*conjuncts(allowed), *conjuncts(domain(margin)))
    pieces = chart(
        Formula(Equal(margin, 0), tuple(Requirement(n, "") for n in needs)), c, -sp.oo, sp.oo, _BUDGET
    )
    zeros = [piece for piece in pieces if piece.outcome == "true"]
    if len(zeros) > 1 or any(piece.low is not piece.high for piece in zeros):
        return False
    if any(piece.outcome == "undecided" for piece in pieces):
        return None
    if not zeros:
        return False
    (root := zeros[0].low).recognise()
    root.narrow(_BITS)
    return root
