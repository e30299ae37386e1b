"""Lotteries and theories from whatever the user has, a Python file among them."""

import re
import runpy
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from math import floor
from numbers import Real
from pathlib import Path
from typing import Any

import sympy as sp

from certeq.core import limits
from certeq.core.aliases import LotteryLike, TheoryLike
from certeq.core.errors import CerteqError, InputError
from certeq.core.nodes import Less
from certeq.core.sign import holds
from certeq.jobs.saved_fits import as_fitted
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.notation.calls import NAMES
from certeq.symbolic.notation.inputs import as_lottery, as_number, as_theory
from certeq.symbolic.notation.inputs import concrete as concrete
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.theory import Theory

_INFINITE = {"oo": sp.oo, "inf": sp.oo, "-oo": -sp.oo, "-inf": -sp.oo}
_IN_FILE = re.compile(r"(?P<path>.+\.py):(?P<call>(?P<name>\w+).*)", re.DOTALL)
_NAMED = re.compile(r" *(?P<name>\w+) *= *(?P<theory>.+)", re.DOTALL)


def lottery(value: LotteryLike) -> Lottery:
    """From text such as "(200, 1/2; 0)", a sure amount, pairs of payoff and probability, or a dict."""
    return as_lottery(value)


def theory(value: TheoryLike, timeout: float = limits.SECONDS) -> Theory:
    """From text such as "rps(u=sqrt(x))" or "mine.py:Mine(a=2)", a theory, its class, or a fit."""
    if fitted := as_fitted(value):
        value = fitted.theory
    names = Scope(seconds=timeout)
    if isinstance(value, str) and (match := _IN_FILE.fullmatch(value)) and _is_class(value := _loaded(match)):
        return as_theory(match["call"], names.bind(match["name"], value))
    return as_theory(value, names)


def scope(theories: Mapping[str, Any] | Iterable[str] | None, timeout: float) -> Scope:
    """Names for theories in a claim: a dict, or texts such as "mine.py:Mine" and "T=mine.py:Mine(a=2)".

    A name for a class takes arguments, as a library theory's does.
    """
    given = [theories] if isinstance(theories, str) else theories or ()
    names = Scope()
    for name, value in given.items() if isinstance(given, Mapping) else map(_named, given):
        if not (isinstance(name, str) and name.isidentifier()) or name in NAMES:
            raise InputError(f"{name!r} cannot name a theory: choose a word that the notation does not use")
        match = _IN_FILE.fullmatch(value) if isinstance(value, str) else None
        found = _loaded(match) if match and match["call"] == match["name"] else value
        names = names.bind(name, found if _is_class(found) else Formula(theory(found, timeout)))
    return names


def _named(text: Any) -> tuple[str, str]:
    if isinstance(text, str) and (match := _NAMED.fullmatch(text)):
        return match["name"], match["theory"]
    if isinstance(text, str) and (match := _IN_FILE.fullmatch(text)):
        return match["name"], text
    raise InputError('name a theory as in mine.py:Mine or T=mine.py:Mine(a=2), or by a dict {"T": theory}')


def _is_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Theory)


def _loaded(match: re.Match[str]) -> Any:
    """The class or the theory that a Python file defines. The file is run."""
    path, name = match["path"], match["name"]
    if not Path(path).is_file():
        raise InputError(f"there is no file {path}")
    try:
        with redirect_stdout(sys.stderr):  # what the file prints must not spoil the JSON
            found = runpy.run_path(path).get(name)
    except CerteqError:
        raise
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__}: {error}") from error
    if not (_is_class(found) or (isinstance(found, Theory) and match["call"] == name)):
        raise InputError(f"{path} defines no theory {name}")
    return found


def whole(number: Any, least: int, what: str) -> int:
    """A count, which may be written as a float such as 1e8."""
    if not isinstance(number, Real) or number % 1 != 0 or number < least:
        raise InputError(f"{what} must be a whole number, {least} or more")
    count: Any = floor(number)
    return count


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
