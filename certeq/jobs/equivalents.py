"""Certainty equivalents: of one lottery, of a table of them, or in symbols."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr

from certeq.core import limits, worker
from certeq.core.errors import CerteqError, InputError, UndecidedError
from certeq.jobs import inputs
from certeq.jobs.display import Summary, Typeset, as_read, number_line
from certeq.jobs.symbolic_equivalents import SymbolicEquivalent, symbolic_equivalent
from certeq.numeric.number import DIGITS, Number, check_digits
from certeq.numeric.plain import Found, Plain, number, plain
from certeq.symbolic.lottery import Lottery
from certeq.symbolic.printing import latex, text
from certeq.symbolic.theory import Theory

_UNIQUE = {True: "yes, proved", None: "not settled", False: "no"}
_WIDE = 2000  # characters of a polynomial, past which only the JSON has it


@dataclass(frozen=True, repr=False)
class Equivalent(Summary):
    """The sure amount that is just as good as the lottery."""

    theory: Theory
    lottery: Lottery
    ce: Number
    polynomial: list[int] | None = None  # minimal, highest power first; `ce` encloses no other root of it
    unique: bool | None = None  # None: not settled
    others: tuple[str, ...] = ()  # what else is just as good
    name: str | None = None  # in a table
    error = None

    @property
    def decimal(self) -> str:
        return self.ce.decimal

    @property
    def exact(self) -> Expr | None:
        """In closed form, or else as a root of its minimal polynomial."""
        if self.ce.form is not None or not self.polynomial:
            return self.ce.exact
        polynomial = sp.Poly(self.polynomial, sp.Symbol("c"))
        return sp.CRootOf(polynomial, polynomial.count_roots(sup=sp.Rational(self.ce.lower)))

    @property
    def mpf(self) -> mpmath.mpf:
        return self.ce.mpf

    def __float__(self) -> float:
        return float(self.ce)

    def to_json(self) -> dict[str, Any]:
        return {
            "lottery": self.name or str(self.lottery),
            "ce": self.ce.to_json(),
            "polynomial": self.polynomial,
            "unique": self.unique,
            "others": list(self.others),
            "theory": str(self.theory) if self.name is None else None,
            "rescaled": getattr(self.lottery, "rescaled", False),
        }

    def lines(self) -> Iterator[tuple[str, Any]]:
        yield from as_read(theory=self.theory, lottery=self.lottery)
        yield "equivalent", number_line(self.ce)
        if self.polynomial and len(self.polynomial) > 2:
            polynomial = sp.Poly(self.polynomial, sp.Symbol("c")).as_expr()
            if len(written := text(polynomial)) > _WIDE:
                yield "a root of", f"a polynomial of degree {len(self.polynomial) - 1}, which --json gives"
            else:
                yield "a root of", Typeset(written, f"${latex(polynomial)}$")
        yield "unique", _UNIQUE[self.unique] + f"; just as good: {', '.join(self.others)}" * bool(self.others)


@dataclass(frozen=True)
class Failure:
    """A lottery of a table that has no result."""

    name: str
    error: str
    ce = None

    def to_json(self) -> dict[str, Any]:
        return {"lottery": self.name, "error": self.error}


def certainty_equivalent(
    theory: Any, lottery: Any, digits: int = DIGITS, *, timeout: float = limits.SECONDS
) -> Equivalent | SymbolicEquivalent:
    """With its exact form, and whether it is unique. Raises `NoEquivalentError` if there is none."""
    worker.warm_up()
    check_digits(digits)
    given = inputs.theory(theory), inputs.lottery(lottery)
    if any(each.free_symbols for each in given):
        return worker.call(symbolic_equivalent, *given, seconds=timeout)
    return Equivalent(*given, **worker.call(_solve, *given, digits, True, seconds=timeout))


def certainty_equivalents(
    theory: Any,
    lotteries: Any,
    digits: int = DIGITS,
    *,
    exact: bool = False,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Equivalent | Failure]:
    """For a list of lotteries, a dict of named ones, a table's file or a DataFrame. A failure spares the rest.

    `exact` also seeks each exact form and settles uniqueness, which is far slower. `timeout` is for each lottery.
    """
    worker.warm_up()
    check_digits(digits)
    inputs.concrete(theory := inputs.theory(theory))
    names, given = _entries(lotteries)
    results: dict[int, Equivalent | Failure] = {}
    quick = [] if exact else [None if isinstance(each, str) else plain(each) for each in given]
    with suppress(UndecidedError):  # what is left over gets a time limit of its own
        for block in worker.stream(_in_blocks, theory, quick, digits, seconds=timeout):
            for i, found in block.items():
                unique = False if found[-1] else None
                results[i] = Equivalent(theory, given[i], number(found), None, unique, (), names[i])
            progress(len(results), len(given))
    waiting: dict[Lottery | str, list[int]] = {}
    for i in sorted(set(range(len(given))) - results.keys()):
        waiting.setdefault(given[i], []).append(i)
    for lottery, outcome in _one_by_one(theory, list(waiting), digits, exact, timeout):
        for i in waiting[lottery]:
            if isinstance(outcome, str):
                results[i] = Failure(names[i] or str(lottery), outcome)
            else:
                results[i] = Equivalent(theory, given[i], **outcome, name=names[i])
        progress(len(results), len(given))
    return [results[i] for i in range(len(given))]


def _entries(source: Any) -> tuple[list[str | None], list[Any]]:
    """The names, and each lottery or else why it could not be read."""
    from certeq.tables.cells import is_table
    from certeq.tables.lotteries import read_lotteries

    if is_table(source) or isinstance(source, str):
        entries = read_lotteries(source)
        return [entry.name for entry in entries], [entry.lottery or entry.error for entry in entries]
    if not isinstance(source, Iterable):
        raise InputError("expected a list of lotteries or a table; for one lottery use certainty_equivalent")
    values = list(source.values() if isinstance(source, Mapping) else source)
    names: list[str | None] = list(map(str, source)) if isinstance(source, Mapping) else [None] * len(values)
    for i, value in enumerate(values):
        try:
            values[i] = inputs.lottery(value)
        except CerteqError as error:
            names[i], values[i] = names[i] or str(value), str(error)
    return names, values


def _one_by_one(
    theory: Theory, lotteries: list[Any], digits: int, exact: bool, timeout: float
) -> Iterator[tuple[Any, dict[str, Any] | str]]:
    """A lottery that runs out of time costs its worker, and another takes up the rest."""
    done = 0
    while done < len(lotteries):
        try:
            for outcome in worker.stream(
                _each, theory, lotteries[done : done + 500], digits, exact, seconds=timeout
            ):
                yield lotteries[done], outcome
                done += 1
        except CerteqError as error:
            yield lotteries[done], str(error)
            done += 1


# The worker alone runs these, and so it alone loads the solvers.


def _solve(theory: Theory, lottery: Lottery, digits: int, exact: bool) -> dict[str, Any]:
    from certeq.numeric.equivalents import equivalent

    return vars(equivalent(theory, lottery, digits, exact=exact))


def _in_blocks(theory: Theory, lotteries: list[Plain | None], digits: int) -> Iterator[dict[int, Found]]:
    from certeq.numeric import newton

    return newton.solve(theory, lotteries, digits)


def _each(theory: Theory, lotteries: list[Any], digits: int, exact: bool) -> Iterator[dict[str, Any] | str]:
    for lottery in lotteries:
        try:
            if not isinstance(lottery, str):
                inputs.concrete(lottery)
            yield lottery if isinstance(lottery, str) else _solve(theory, lottery, digits, exact)
        except CerteqError as error:
            yield str(error)
