"""Integrals and limits in solution sets, and in claims that have no unknown.

The cell is the calculation's oracle, so it is cut wherever a side condition turns. A constant integral that
has no closed form is enclosed by quadrature.
"""

from contextlib import suppress

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth
from certeq.core.errors import UndecidedError, UndefinedError
from certeq.core.functions import SHORTFALLS
from certeq.core.sign import sign
from certeq.numeric.analysis.implicit import Band, CellWithEquivalents
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import Helper, UnsettledError, solution_set
from certeq.numeric.analysis.taylor import symbols
from certeq.numeric.integration.integrals import integrated
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.lotteries.sums import for_each
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Exists, ForAll, Integral, Limit, Throughout
from certeq.symbolic.terms.formula import Formula, record, require, require_defined
from certeq.symbolic.terms.sums import Sum


class CellWithCalculus(CellWithEquivalents):
    def atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, Exists) and isinstance(node := self._fixed(atom.args[0]), Integral | Limit | Sum):
            with suppress(UnsettledError):
                if is_for_quadrature(node):
                    return self._enclosed(node) is not None
            with suppress(StuckError):
                return calculate(node, Assumptions(self.truth), value=False).exists
            return bool(self._enclosed(node) is not None)
        if isinstance(atom, ForAll) and not symbols(fixed := self._fixed(atom)):
            whole = Throughout(*fixed.args, -sp.oo, sp.oo) if isinstance(fixed, ForAll) else fixed
            if (truth := self.truth(whole)) is not None:
                return truth
        if isinstance(atom, Throughout) and (truth := self._throughout(atom)) is not None:
            return truth
        return super().atom(atom)

    def resolved(self, expr: Expr) -> Expr:
        if not isinstance(expr, Integral | Limit | Sum):
            return super().resolved(expr)
        if is_for_quadrature(fixed := self._fixed(expr)):
            return self._enclosed(fixed)
        try:
            value = calculate(self._fixed(expr), Assumptions(self.truth)).value
        except StuckError:
            return self._enclosed(self._fixed(expr))
        if value is None:
            raise UnsettledError
        return self.resolved(value)

    def _fixed(self, term: Expr) -> Expr:
        return term if self.value is None else substitute(term, {self.x: self.value})

    def _enclosed(self, node: Expr) -> Expr:
        if not symbols(node) and isinstance(node, Integral | Sum):
            with suppress(UndecidedError, UndefinedError):
                return quadrature(node)
        raise UnsettledError

    def _throughout(self, atom: Throughout) -> Truth:
        if not isinstance(fixed := self._fixed(atom), Throughout):
            return self.truth(fixed)
        t, (low, high) = sp.Dummy(), (self.resolved(end) for end in fixed.outer)
        if symbols(low) or symbols(high):
            return None
        if not (
            side := 0
            if low == high
            else 1
            if low is -sp.oo or high is sp.oo
            else -1
            if {low, high} & {sp.oo, -sp.oo}
            else sign(high - low)
        ):
            return None if side is None else True
        condition, (low, high) = fixed.body.xreplace({fixed.variable: t}), (low, high)[::side]
        if symbols(fixed):
            return Band(t, Root.at(low), Root.at(high), {}, Helper(), self).truth(condition)
        pieces = solution_set(Formula(condition), t, low, high, helper=self.helper, cell=type(self))
        outcomes = {
            piece.outcome for piece in pieces[pieces[0].low.finite : len(pieces) - pieces[-1].high.finite]
        }
        return False if "false" in outcomes else True if outcomes == {"true"} else None


def is_for_quadrature(node: Expr) -> bool:
    """A constant integral with a root of roots, of a sigmoid or of two variables, at which SymPy toils."""

    def is_root(term: Expr) -> bool:
        return bool(term.is_Pow and not term.exp.is_Integer and symbols(term.base))

    if not isinstance(node, Integral) or symbols(node):
        return False
    bases = [power.base for power in node.atoms(sp.Pow) if is_root(power)]
    return any(len(symbols(b)) > 1 or b.has(*SHORTFALLS) or any(map(is_root, b.atoms(sp.Pow))) for b in bases)


def quadrature(node: Integral | Sum) -> Expr:
    """A constant that balls enclose. Raises `UndefinedError` or `UndecidedError` unless it converges."""

    def build() -> Expr:
        if isinstance(node, Sum):
            for need in record(lambda: require_defined(node.body)).requirements:
                require(for_each(node.variable, need.condition, *node.outer), need.reason)
        require_defined(node)
        require(Exists(node), "the integral has no finite value")
        return node

    return integrated(record(build), 15).expr


def truth(condition: Boolean) -> Truth:
    """Of a condition without symbols."""
    (piece,) = solution_set(Formula(condition), sp.Dummy(), sp.S.Zero, sp.S.Zero, cell=CellWithCalculus)
    return {"true": True, "false": False}.get(piece.outcome)
