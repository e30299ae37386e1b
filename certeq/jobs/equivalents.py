"""The certainty equivalent of one lottery, in numbers or in symbols."""

from dataclasses import dataclass
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject, LotteryLike, NumberLike, TheoryLike
from certeq.core.errors import InputError
from certeq.core.text import only_if
from certeq.jobs import inputs
from certeq.jobs.display import Lines, Summary, Typeset, as_read, number_line
from certeq.jobs.symbolic_equivalents import SymbolicEquivalent, sought
from certeq.numeric.number import DIGITS, Number, check_digits
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.notation.inputs import as_number
from certeq.symbolic.terms.printing import latex, text
from certeq.symbolic.theories.population import Population
from certeq.symbolic.theories.prices import Price
from certeq.symbolic.theories.theory import Theory
from certeq.symbolic.theories.undefined import naming_the_payoff

_UNIQUE = {True: "yes, proved", None: "not settled", False: "no"}
_IN_A_ROW = {True: "", None: " (not shown to be unique)", False: " (one of several)"}
_WIDE = 160  # characters of a polynomial, past which only the JSON has all of it
_SHOWN = 6  # digits at each end of a long coefficient


@dataclass(frozen=True, repr=False)
class CertaintyEquivalent(Summary):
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

    def to_json(self) -> JsonObject:
        return {
            "lottery": self.name or str(self.lottery),
            "ce": self.ce.to_json(),
            "polynomial": self.polynomial,
            "unique": self.unique,
            "others": list(self.others),
            "theory": str(self.theory) if self.name is None else None,
            "rescaled": getattr(self.lottery, "rescaled", False),
        }

    def lines(self) -> Lines:
        yield from as_read(theory=self.theory, lottery=self.lottery)
        yield sought(self.theory), number_line(self.ce)
        if polynomial := self._written_polynomial():
            yield "a root of", polynomial
        yield (
            "unique",
            _UNIQUE[self.unique] + only_if(self.others, f"; just as good: {', '.join(self.others)}"),
        )

    def row(self) -> str:
        """All that is known, in one line of a table."""
        polynomial = self._written_polynomial()
        root = f", a root of {polynomial.text}" if polynomial else ""
        return number_line(self.ce).text + root + _IN_A_ROW[self.unique]

    def _written_polynomial(self) -> Typeset | None:
        if not self.polynomial or len(self.polynomial) == 2:
            return None
        polynomial = sp.Poly(self.polynomial, sp.Symbol("c")).as_expr()
        if len(written := text(polynomial)) <= _WIDE:
            return Typeset(written, f"${latex(polynomial)}$")
        return Typeset(*[_abridged(self.polynomial)] * 2)


def _abridged(polynomial: list[int]) -> str:
    """Its first and last terms."""

    def digits(number: int) -> str:
        written = text(abs(number))
        return written if len(written) <= 3 * _SHOWN else f"{written[:_SHOWN]}…{written[-_SHOWN:]}"

    first, last, degree = polynomial[0], polynomial[-1], len(polynomial) - 1
    leading = only_if(first < 0, "-") + only_if(abs(first) != 1, f"{digits(first)}*") + f"c^{degree}"
    return f"{leading} + … {'-' if last < 0 else '+'} {digits(last)} (abridged; --json has all of it)"


def certainty_equivalent(
    theory: TheoryLike,
    lottery: LotteryLike,
    digits: int = DIGITS,
    *,
    wealth: NumberLike = None,
    buy: bool = False,
    timeout: float = limits.SECONDS,
) -> CertaintyEquivalent | SymbolicEquivalent:
    """With its exact form, and whether it is unique. Raises `NoEquivalentError` if there is none.

    With `wealth` it is the selling price at that wealth, or with `buy` the buying price.
    """
    worker.warm_up()
    check_digits(digits)
    given = at_wealth(inputs.theory(theory, timeout), wealth, buy), inputs.lottery(lottery)
    if any(each.free_symbols for each in given):
        if isinstance(given[0], Population):  # its median member has no formula
            inputs.concrete(*given)
        return worker.call(_in_symbols, *given, seconds=timeout)
    return CertaintyEquivalent(*given, **worker.call(solve, *given, digits, True, seconds=timeout))


def at_wealth(theory: Theory, wealth: NumberLike, buy: bool) -> Theory:
    if wealth is None and buy:
        raise InputError("a buying price needs the buyer's wealth, as in --wealth 100")
    return theory if wealth is None else Price(theory, as_number(wealth), bool(buy))


def solve(theory: Theory, lottery: Lottery, digits: int, exact: bool) -> dict[str, Any]:
    """The fields of the result. The worker alone runs this, and so it alone loads the solvers."""
    from certeq.numeric.compare import equivalent

    with naming_the_payoff(theory, lottery):
        return vars(equivalent(theory, lottery, digits, exact=exact))


def _in_symbols(theory: Theory, lottery: Lottery) -> SymbolicEquivalent:
    from certeq.jobs.symbolic_cases import symbolic_equivalent

    return symbolic_equivalent(theory, lottery)
