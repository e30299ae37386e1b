"""The truth of a condition at given numbers, where it holds integrals, limits, equivalents or quantifiers."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Box, Truth
from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal, Kink, branches_of
from certeq.core.sign import Point
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import Piece, only_solution, solution_set
from certeq.numeric.calculus import truth
from certeq.proofs.trusted.kernel import Goal, Proof, Prover, conjuncts, negation
from certeq.proofs.trusted.rules.domain import domain
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Exists,
    ForAll,
    Integral,
    Limit,
    Quantifier,
    Throughout,
)
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.sums import Sum
from certeq.symbolic.theories.satisfaction import Complies

_BUDGET = 200  # parts of the line, in the isolation of one term's roots
_BITS = 160  # of an equivalent that is not known exactly


class Evaluation(Point):
    """`by` may supply proofs of quantified conditions, and is asked before the signs of their terms are."""

    def __init__(self, values: Mapping[Expr, Expr] | None = None, by: Prover | None = None) -> None:
        super().__init__(values)
        self.by = by
        self.proofs: list[Proof] = []

    def _atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, Complies):
            return self._proved(substitute(atom, self.values))
        if not atom.has(Equivalent, Integral, Limit, Quantifier, Sum):
            return super()._atom(atom)
        with suppress(CerteqError):
            closed = substitute(atom, self.values)
            found = self._proved(closed) if closed.has(ForAll) else None
            return _closed_truth(closed) if found is None else found
        return None

    def _proved(self, condition: Boolean) -> Truth:
        general = condition
        while isinstance(general, ForAll):  # a goal speaks of all values of its symbols
            general = general.body
        if self.proves(Goal((), general)):
            return True
        return False if self.proves(Goal((), negation(condition))) else None

    def proves(self, goal: Goal) -> bool:
        proof = self.by and self.by(goal)
        if not (isinstance(proof, Proof) and proof.goal.covers(goal)):
            return False
        self.proofs += [] if proof in self.proofs else [proof]
        return True


def solutions(claim: Boolean, given: list[Boolean], x: sp.Symbol, low: Expr, high: Expr) -> list[Piece]:
    """The range in pieces, on each of which the claim is true, false or, outside `given`, undefined."""
    return solution_set(Formula(claim, tuple(Requirement(each, "") for each in given)), x, low, high, _BUDGET)


@lru_cache(maxsize=4096)
def _closed_truth(atom: Boolean) -> Truth:
    if isinstance(atom, ForAll):
        return False if _fails_at_a_kink(atom) else truth(Throughout(*atom.args, -sp.oo, sp.oo))
    if atom.has(Integral, Limit, Quantifier, Sum):
        return truth(atom)
    found = {node: solved(node) for node in atom.atoms(Equivalent)}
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


def _fails_at_a_kink(claim: ForAll) -> bool:
    """There it is most likely to, and a few points cost far less than the whole line."""
    x, body = claim.args
    tests = (branches_of(node)[0] for node in body.atoms(Kink) if not body.has(Binder))
    gaps = (test.lhs - test.rhs for test in tests if test.free_symbols == {x})
    points = {zero.value for gap in gaps for zero in preimages(gap, x) or ()}
    return any(Point({x: point}).holds(domain(body) >> body) is False for point in points)


@lru_cache(maxsize=256)
def solved(equivalent: Equivalent) -> Root | bool | None:
    """The root; False if there is none, or more than one; None if that is undecided."""
    c, (margin, allowed) = equivalent.variable, equivalent.inner
    if equivalent.free_symbols:
        return None
    inner = {node: solved(node) for node in margin.atoms(Equivalent)}
    exact = {
        node: root.exact for node, root in inner.items() if isinstance(root, Root) and root.exact is not None
    }
    if (margin := substitute(margin, exact)).has(Equivalent):
        return None
    pieces = solutions(Equal(margin, 0), [*conjuncts(allowed), *conjuncts(domain(margin))], c, -sp.oo, sp.oo)
    if isinstance(root := only_solution(pieces), Root):
        root.narrow(_BITS)
    return root
