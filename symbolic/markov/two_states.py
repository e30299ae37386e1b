"""The long run of a Markov chain on two states."""

from dataclasses import dataclass
from functools import cache

import sympy as sp
from sympy import Expr

ALPHA, BETA = sp.symbols("alpha beta")  # the chances of leaving the first state, and the second


@dataclass(frozen=True)
class LongRun:
    transitions: sp.ImmutableMatrix  # column j: where the chain goes from state j
    law: tuple[Expr, Expr]  # stationary
    margin: Expr  # has the sign of law[0] - law[1]


@cache
def long_run() -> LongRun:
    """Solve T π = π. The margin keeps to the chances of leaving, which stay accurate when both are tiny."""
    transitions = sp.ImmutableMatrix([[1 - ALPHA, BETA], [ALPHA, 1 - BETA]])
    balance = (transitions - sp.eye(2))[0, :].col_join(sp.ones(1, 2))
    first, second = balance.adjugate() * sp.Matrix([0, 1])
    total = balance.det(method="laplace")
    if total.could_extract_minus_sign():
        first, second, total = -first, -second, -total
    return LongRun(transitions, (first / total, second / total), first - second)
