"""Lotteries and theories from whatever the user has, a Python file among them."""

import re
import runpy
from collections.abc import Iterable
from math import floor
from numbers import Real
from pathlib import Path
from typing import Any

import sympy as sp

from certeq.core.errors import CerteqError, InputError
from certeq.core.nodes import Less
from certeq.core.sign import holds
from certeq.symbolic.inputs import as_lottery, as_number, as_theory
from certeq.symbolic.lottery import Lottery
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.theory import Theory

_INFINITE = {"oo": sp.oo, "inf": sp.oo, "-oo": -sp.oo, "-inf": -sp.oo}
_IN_FILE = re.compile(r"(?P<path>.+\.py):(?P<call>(?P<name>\w+).*)", re.DOTALL)


def lottery(value: Any) -> Lottery:
    """From text such as "(200, 1/2; 0)", a sure amount, pairs of payoff and probability, or a dict."""
    return as_lottery(value)


def theory(value: Any) -> Theory:
    """From text such as "rps(u=sqrt(x))" or "mine.py:Mine(a=2)", a theory, or its class."""
    if not (isinstance(value, str) and (match := _IN_FILE.fullmatch(value))):
        return as_theory(value)
    path, name = match["path"], match["name"]
    if not Path(path).is_file():
        raise InputError(f"there is no file {path}")
    try:
        found = runpy.run_path(path).get(name)
    except CerteqError:
        raise
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__}: {error}") from error
    if isinstance(found, type) and issubclass(found, Theory):
        return as_theory(match["call"], Scope({name: found}))
    if not isinstance(found, Theory) or match["call"] != name:
        raise InputError(f"{path} defines no theory {name}")
    return as_theory(found)


def concrete(*given: Theory | Lottery) -> None:
    """Refuse symbols, for a job that needs numbers."""
    for each in given:
        if symbols := each.free_symbols:
            raise InputError(f"{each} needs a value for {', '.join(sorted(map(str, symbols)))}")


def whole(number: Any, least: int, what: str) -> int:
    """A count, which may be written as a float such as 1e8."""
    if not isinstance(number, Real) or number % 1 != 0 or number < least:
        raise InputError(f"{what} must be a whole number, {least} or more")
    return floor(number)


def interval(given: Any, example: str) -> tuple[sp.Expr, sp.Expr]:
    """The exact ends of a range, from text such as "0..100" or "-oo..0", a pair, or a Python range."""
    if isinstance(given, range) and given:
        given = given[0], given[-1]
    ends = given.split("..") if isinstance(given, str) else [*given] if isinstance(given, Iterable) else []
    if len(ends) != 2 or "" in ends or (isinstance(given, str) and "..." in given):
        raise InputError(f"a range has two ends, as in {example}")
    low, high = (_INFINITE.get(str(end).strip().replace("−", "-")) or as_number(end) for end in ends)
    if low.free_symbols or high.free_symbols or not holds(Less(low, high)):
        raise InputError(f"a range runs from a lower number to a higher one, as in {example}")
    return low, high
