"""The check of a library theory's numbers, as it is made."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.sign import holds
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.formula import record
from certeq.symbolic.theories.theory import Theory


@dataclass(frozen=True)
class Checked(Theory):
    """Its numbers are finite, and meet `require_parameters`. A symbol is checked once it has a value."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in self.parameters.items():
            if self.kinds()[name] is Expr and (isinstance(value, Lottery) or value in (sp.oo, -sp.oo)):
                raise InputError(f"{name} must be a finite number, not {value}")
        for need in record(self.require_parameters).requirements:
            if not need.condition.free_symbols and holds(need.condition) is False:
                raise InputError(need.reason)
