"""A sum over the whole numbers of a range."""

from typing import Any, ClassVar

import sympy as sp
from sympy import Expr
from sympy.printing.printer import Printer

from certeq.symbolic.terms.binders import Binder


class Sum(Binder, Expr):
    """(n, body, low, high), for whole ends. If `high` is oo, it is the limit of the partial sums."""

    is_commutative = True
    sorts: ClassVar[tuple[Any, ...]] = (sp.Symbol, Expr, Expr, Expr)

    def _notation(self, printer: Printer) -> str:
        return "sum({1}, {0}, {2}, {3})".format(*map(printer._print, self.args))

    def _latex(self, printer: Printer) -> str:
        return r"\sum_{{{0} = {2}}}^{{{3}}} \left({1}\right)".format(*map(printer._print, self.args))
