"""Python that branches on a symbol is refused at the moment that it does so.

A user's code runs on symbols. There `<` raises, but `==`, `in`, `if x`, `str(x)` and `x.is_positive` quietly
give one answer for every number, and the formula is then not the one that was meant.
"""

import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Real
from types import FrameType
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError, InputError
from certeq.symbolic.terms.binders import Binder

_OURS = {"certeq", "sympy", "mpmath"}
_EQUATIONS = {"__eq__", "__ne__", "equals"}
_OTHER_TESTS = {
    "__hash__": "looks up a symbol in a set or a dict",
    "__bool__": "takes a symbol for true or false",
    "__str__": "turns a symbol into text",  # `repr` is the same function
    "__format__": "turns a symbol into text",
    "ask": "asks SymPy about a symbol",
    "getit": "asks a question such as `.is_positive` of a symbol",  # SymPy's name for all those properties
}


class BranchingError(InputError):
    """A user's code tested a symbol as if it were a number."""


@contextmanager
def blaming(who: str) -> Iterator[None]:
    """Whatever the code within raises becomes one line that names it."""
    try:
        yield
    except (CerteqError, RecursionError, MemoryError):
        raise
    except Exception as error:
        symbolic = isinstance(error, TypeError)
        hint = "; payoffs are symbols, so use SymPy's functions, and Piecewise for `if`" if symbolic else ""
        raise InputError(
            f"{who} raised {type(error).__name__}: {' '.join(str(error).split())}{hint}"
        ) from error


@contextmanager
def refusing_tests(
    who: str, unknown: Collection[sp.Symbol], chances: Collection[Expr] = ()
) -> Iterator[None]:
    """`chances` lie strictly between 0 and 1, so Python is right that they are neither."""
    refusals: list[BranchingError] = []

    def varies(term: sp.Basic) -> bool:
        return isinstance(term, Expr | Boolean) and bool(term.has(sp.Dummy, Binder, *unknown))

    def fault(test: str, left: Any, right: Any = 0) -> str | None:
        if varies(right) and not varies(left):
            left, right = right, left
        if (
            isinstance(left, Expr)
            and left in chances
            and test in (*_EQUATIONS, "__bool__")
            and right in (0, 1)
        ):
            return None
        if test in _OTHER_TESTS:
            return _OTHER_TESTS[test] if varies(left) else None
        if isinstance(left, sp.Rational) and isinstance(right, float) and float(left) == right:
            return f"tests `== {right}`, which is never true of the exact {left}: use Rational"
        if varies(left) and isinstance(right, Real | sp.Basic) and left != right:
            return f"tests `== {'…' if varies(right) else right}`, which is never true of a symbol"
        return None

    def watch(frame: FrameType, *_: Any) -> None:
        test = frame.f_code.co_name
        if (test in _EQUATIONS or test in _OTHER_TESTS) and _called_by_user(frame):
            names = frame.f_code.co_varnames[: min(frame.f_code.co_argcount, 2)]
            if found := names and fault(test, *(frame.f_locals[name] for name in names)):
                mend = "" if "Rational" in found else ": branch with sympy.Piecewise and sympy.Eq(a, b)"
                refusals.append(BranchingError(f"{who} {found}{mend}"))
                raise refusals[0]

    with ExitStack() as stack:
        for kind in (Expr, Boolean):
            if "__bool__" not in vars(kind):  # or else `if x` makes no call that could be seen
                kind.__bool__ = __bool__
                stack.callback(delattr, kind, "__bool__")
        stack.callback(sys.settrace, sys.gettrace())
        sys.settrace(watch)
        try:
            yield
        finally:
            if refusals:  # even if the user's code has caught it
                raise refusals[0]


def __bool__(term: Any) -> bool:
    """As for any object."""
    return not hasattr(term, "__len__") or len(term) > 0


def _called_by_user(frame: FrameType) -> bool:
    """The standard library, and the methods that `dataclass` writes, act for whoever calls them."""
    while caller := frame.f_back:
        package = str(caller.f_globals.get("__name__")).partition(".")[0]
        if package not in sys.stdlib_module_names and caller.f_code.co_name not in ("__eq__", "__hash__"):
            return package not in _OURS
        if package in _OURS and caller.f_code.co_filename != "<string>":
            return False
        frame = caller
    return False
