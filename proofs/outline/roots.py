"""An equivalent that has no name is shown by its margin, and by the range in which that has one zero."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from certeq.core.nodes import Relation
from certeq.proofs.outline.entailment import follows
from certeq.proofs.trusted.kernel import conjuncts
from certeq.proofs.trusted.rules.signs import Signs, signs_from
from certeq.symbolic.terms.binders import Equivalent


class RootWithin(Equivalent):
    """`root(f, c)` would say that f has no other zero on the whole line."""

    def _notation(self, printer: Printer) -> str:
        return "(the {} where {} = 0 and {})".format(*self._parts(printer))

    def _latex(self, printer: Printer) -> str:
        written = r"\left(\text{{the }} {} \text{{ where }} {} = 0 \text{{ and }} {}\right)"
        return written.format(*self._parts(printer))

    def _parts(self, printer: Printer) -> tuple[str, str, str]:
        variable, margin, bounds = map(printer._print, self.args)
        return variable, margin, f"({bounds})" if isinstance(self.args[2], sp.Or) else bounds


def rebound(root: Expr, variable: sp.Symbol) -> Expr:
    return root.func(
        variable, *(part.xreplace({root.variable: variable}) for part in root.inner), *root.outer
    )


def bounds_of(root: Expr, signs: Signs) -> list[Boolean]:
    """The parts of its domain that bound the variable, without the cases that the signs exclude."""
    bounds = []
    for part in conjuncts(root.inner[1]):
        options = [
            each
            for each in (part.args if isinstance(part, sp.Or) else [part])
            if root.variable in each.free_symbols or signs.holds(each) is not False
        ]
        own = [each for each in options if root.variable in each.free_symbols]
        is_bound = own and all(isinstance(each, Relation) for each in own)
        if is_bound and not any(signs.holds(each) for each in options if each not in own):
            bounds.append(sp.Or(*options))
    bounds = [each for each in dict.fromkeys(bounds) if not (isinstance(each, sp.Or) and follows(each, ()))]
    for bound in bounds[::-1]:
        if signs_from(tuple(each for each in bounds if each != bound and isinstance(each, Relation))).holds(
            bound
        ):
            bounds.remove(bound)
    return bounds
