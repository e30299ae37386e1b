"""Antiderivatives proposed by SymPy. None is trusted, and each search has a budget of work."""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.functions import KNOWN
from certeq.core.nodes import adopt, to_sympy

_CALLS = 1_500_000  # of Python functions, for one method
_KNOWN = (*KNOWN, sp.atan)
_IN_OUR_TERMS: dict[Any, Callable[..., Expr]] = {
    sp.asin: lambda z: sp.atan(z / sp.sqrt(1 - z**2)),
    sp.acos: lambda z: -sp.atan(z / sp.sqrt(1 - z**2)) + sp.pi / 2,
    sp.asinh: lambda z: sp.log(z + sp.sqrt(z**2 + 1)),
    sp.acosh: lambda z: sp.log(z + sp.sqrt(z**2 - 1)),
    sp.atanh: lambda z: (sp.log(1 + z) - sp.log(1 - z)) / 2,
    sp.acoth: lambda z: (sp.log(1 + z) - sp.log(1 - z)) / 2,
    sp.erfc: lambda z: 1 - sp.erf(z),
    sp.sinh: lambda z: (sp.exp(z) - sp.exp(-z)) / 2,
    sp.cosh: lambda z: (sp.exp(z) + sp.exp(-z)) / 2,
}


class _OverBudget(BaseException):
    """Not an `Exception`, which SymPy would catch."""


def antiderivatives(body: Expr, x: sp.Symbol, positive: frozenset[sp.Symbol]) -> Iterator[Expr]:
    """They may hold atan, which the notation lacks, and logarithms of negative terms."""
    from sympy.integrals.manualintegrate import manualintegrate  # slow to load

    for method in (manualintegrate, _integrate):
        yield from _proposed(method, body, x, positive)


def _integrate(body: Expr, x: sp.Symbol) -> Expr:
    return sp.integrate(body, x, meijerg=False)


@lru_cache(maxsize=1024)
def _proposed(method: Any, body: Expr, x: sp.Symbol, positive: frozenset[sp.Symbol]) -> list[Expr]:
    told = {s: sp.Dummy(s.name, real=True, positive=s in positive or None) for s in body.free_symbols | {x}}
    if (
        found := _within_budget(lambda: sp.piecewise_fold(method(to_sympy(body).xreplace(told), told[x])))
    ) is None:
        return []
    branches = [value for value, _ in found.args] if isinstance(found, sp.Piecewise) else [found]
    proposals = []
    for branch in branches:
        for function, rewritten in _IN_OUR_TERMS.items():
            branch = branch.replace(function, rewritten)
        foreign = any(not isinstance(call, _KNOWN) for call in branch.atoms(sp.Function))
        if not foreign and not branch.has(sp.Integral, sp.RootSum, sp.I, sp.nan, sp.zoo, sp.oo):
            proposals.append(adopt(branch.xreplace({new: old for old, new in told.items()})))
    return proposals


def _within_budget(work: Callable[[], Expr]) -> Expr | None:
    left, tracer = _CALLS, sys.gettrace()

    def count(frame: FrameType, *_: Any) -> None:
        nonlocal left
        # A generator that is being closed would swallow the error, and the count would stop for good.
        if (left := left - 1) < 0 and not frame.f_code.co_flags & CO_GENERATOR:
            raise _OverBudget

    sys.settrace(count)
    try:
        return work()
    except (_OverBudget, Exception):  # SymPy fails in many ways, and each only means that it has no proposal
        return None
    finally:
        sys.settrace(tracer)
