"""What a word of the notation may ask of the reader that met it."""

from collections.abc import Callable
from typing import Any, Protocol

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.theories.theory import Theory


class Reading(Protocol):
    @property
    def scope(self) -> Scope: ...

    def functions(self) -> set[str]: ...

    def in_scope(self, scope: Scope) -> "Reading": ...

    def within(self, *variables: sp.Symbol) -> "Reading": ...

    def varying(self, variable: sp.Symbol) -> "Reading": ...

    def read_any(self, node: Node) -> Any: ...

    def read_number(self, node: Node) -> Expr: ...

    def read_end(self, node: Node) -> Expr: ...

    def read_claim(self, node: Node) -> Boolean: ...

    def read_lottery(self, node: Node) -> Lottery: ...

    def read_theory(self, node: Node) -> Theory: ...


# It takes the reader, and then a node for each argument. Its parameters' names make its usage message.
Word = Callable[..., Any]
