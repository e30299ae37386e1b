"""Which of two lotteries a theory prefers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject, LotteryLike, TheoryLike
from certeq.core.errors import InputError, LimitError, TimeLimitError, UndecidedError
from certeq.core.text import only_if
from certeq.jobs import inputs
from certeq.jobs.display import Lines, Summary, as_read, number_line
from certeq.numeric.number import DIGITS, Number, check_digits
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.theories.theory import Theory
from certeq.symbolic.theories.undefined import naming_the_payoff

Prefers = Literal["A", "B", "neither", "undecided"]
_PREFERS: dict[int | None, Prefers] = {1: "A", -1: "B", 0: "neither", None: "undecided"}
_TOO_CLOSE = "the margin is too close to 0 to tell its sign, and no exact tie could be shown"
_UNHEEDED = "the preference is the theory's valuation; its rule of choice does not favour the better lottery"
_HALF = Fraction(1, 2)


@dataclass(frozen=True, repr=False)
class Comparison(Summary):
    theory: Theory
    a: Lottery
    b: Lottery
    prefers: Prefers = "undecided"
    share: Number | None = None  # A's, if the theory gives one
    margin: Number | None = None  # positive when A is preferred
    note: str | None = None  # why something was not settled, or why the share does not follow the preference

    def to_json(self) -> JsonObject:
        numbers = {name: n and n.to_json() for name, n in (("share", self.share), ("margin", self.margin))}
        read = {"theory": str(self.theory), "A": str(self.a), "B": str(self.b)}
        rescaled = any(getattr(lottery, "rescaled", False) for lottery in (self.a, self.b))
        return {"prefers": self.prefers, **numbers, "note": self.note, **read, "rescaled": rescaled}

    def lines(self) -> Lines:
        yield from as_read(theory=self.theory, A=self.a, B=self.b)
        yield "prefers", self.prefers + only_if(self.prefers == "neither", " (an exact tie)")
        if self.share:
            yield "A's share", number_line(self.share)
        elif self.margin:
            yield "margin", number_line(self.margin)
        if self.note:
            yield "note", self.note


def compare(
    theory: TheoryLike,
    a: LotteryLike,
    b: LotteryLike,
    digits: int = DIGITS,
    *,
    timeout: float = limits.SECONDS,
) -> Comparison:
    """Exact where the margin is rational, and otherwise by balls. What is not settled is "undecided"."""
    worker.warm_up()
    check_digits(digits)
    given = inputs.theory(theory, timeout), inputs.lottery(a), inputs.lottery(b)
    try:
        inputs.concrete(*given)
    except InputError as error:
        raise InputError(f"{error}; with symbols, use prove or solve on prefers(THEORY, A, B)") from None
    found: dict[str, Any] = {}
    try:
        for field, value in worker.stream(_findings, *given, digits, seconds=timeout):
            found[field] = value
    except (TimeLimitError, UndecidedError) as error:
        found["note"] = str(error)
    return Comparison(*given, **found)


def _findings(theory: Theory, a: Lottery, b: Lottery, digits: int) -> Iterator[tuple[str, Any]]:
    """One by one, so that the preference stands even if the digits run out of time."""
    from certeq.numeric import compare

    with naming_the_payoff(theory, a, b):
        sign = compare.preference(theory, a, b)
    yield "prefers", _PREFERS[sign]
    if sign is None:
        yield "note", _TOO_CLOSE
    yield "share", (share := compare.share(theory, a, b, digits))
    if sign and share and (share.upper <= _HALF if sign > 0 else share.lower >= _HALF):
        yield "note", _UNHEEDED
    if sign is not None and share is None:
        with suppress(LimitError):
            yield "margin", compare.margin(theory, a, b, digits)
