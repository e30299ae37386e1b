"""Shortcuts inside SymPy, for processes of our own. None changes a result."""

from functools import cache, lru_cache
from typing import Any

import sympy as sp
from sympy.core import sorting

_power_of_sum = sp.Add._eval_power


@cache
def install() -> None:
    sp.Add._eval_power = power_of_sum
    for head in (sp.And, sp.Or):
        head.__new__ = sp.cacheit(head.__new__)
    sorting._node_count = lru_cache(maxsize=1 << 16)(sorting._node_count)  # each `and` sorts its parts by it


def power_of_sum(base: sp.Add, exponent: sp.Expr) -> Any:
    """SymPy simplifies only that of a complex sum, but first asks at length whether a term is infinite."""
    return _power_of_sum(base, exponent) if base.has(sp.I) else None
