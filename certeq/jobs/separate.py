"""The pair of lotteries that best tells two theories apart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject
from certeq.core.errors import UndecidedError
from certeq.jobs import inputs
from certeq.jobs.cycles import grid
from certeq.jobs.display import Lines, Summary
from certeq.jobs.saved_fits import as_fitted
from certeq.numeric.cycles.pool import Grid
from certeq.numeric.number import DIGITS, Number, check_digits, enclosed, rational_number
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories.margins import has_share, has_value
from certeq.symbolic.theories.theory import Theory


@dataclass(frozen=True, repr=False)
class Separation(Summary):
    """The first theory prefers A, and the second B. The shares and the sample size are estimates."""

    theories: tuple[Theory, ...]
    searched: str
    a: Finite | None = None
    b: Finite | None = None
    gaps: tuple[Number, ...] = ()  # ce(A) - ce(B), or the margin where the theory is pairwise
    shares: tuple[float, ...] = ()  # of A
    sample_size: int | None = None

    @property
    def disagree(self) -> bool:
        return self.a is not None

    def to_json(self) -> JsonObject:
        return {
            "disagree": self.disagree,
            "A": self.a and str(self.a),
            "B": self.b and str(self.b),
            "prefers": ["A", "B"] if self.disagree else None,
            "gaps": [gap.to_json() for gap in self.gaps] or None,
            "shares": list(self.shares) or None,
            "sample_size": self.sample_size,
            "theories": [*map(str, self.theories)],
            "searched": self.searched,
        }

    def lines(self) -> Lines:
        yield from ((f"theory {i}", str(theory)) for i, theory in enumerate(self.theories, 1))
        yield "lotteries", self.searched
        if not self.disagree:
            yield "result", "they never prefer opposite lotteries in this grid: that was decided exactly"
            return
        yield "A", str(self.a)
        yield "B", str(self.b)
        for i, (theory, side, gap) in enumerate(zip(self.theories, "AB", self.gaps, strict=True)):
            share = f"; A's share is about {self.shares[i]:.3f}" if self.shares else ""
            measure = "ce(A) - ce(B)" if has_value(theory) else "the margin"
            yield f"{i + 1} prefers", f"{side}: {measure} is {gap.decimal}{share}"
        if self.sample_size:
            yield (
                "sample size",
                f"{self.sample_size:,} choices, for 80% power against either theory at the 5% level",
            )


def separate(
    first: Any,
    second: Any,
    payoffs: Any = "0..100",
    steps: int = 20,
    branches: int = 2,
    *,
    digits: int = DIGITS,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Separation:
    """Search a grid for the pair on which two theories, or two fits, disagree most.

    The disagreement is certified, and so is its absence. `timeout` bounds each step, not the whole search.
    """
    worker.warm_up()
    check_digits(digits)
    choosers = []
    for given in (first, second):
        fitted = as_fitted(given)
        inputs.concrete(theory := fitted.theory if fitted else inputs.theory(given, timeout))
        has_rule = fitted and fitted.rule != "stated"
        choosers.append(fitted if has_rule else (theory, "share" if has_share(theory) else None))
    lotteries = payoffs if isinstance(payoffs, Grid) else grid(payoffs, steps, branches)
    for report in worker.stream(_search, choosers, lotteries, digits, seconds=timeout):
        if isinstance(report, float):
            progress(int(1000 * report), 1000)
    result: Separation = report
    return result


def _search(given: list[Any], lotteries: Grid, digits: int) -> Iterator[Any]:
    import numpy as np

    from certeq.numeric.cycles.preferences import verdict
    from certeq.numeric.fits.agreement import opposed_pair
    from certeq.numeric.fits.disagreement import Chooser, candidates
    from certeq.numeric.fits.power import to_tell_apart

    choosers = [Chooser(*each) for each in given]
    theories = tuple(each.theory for each in choosers)
    result = Separation(theories, repr(lotteries))

    def pairs() -> Iterator[Any]:
        for found in candidates(choosers, lotteries):
            yield 0.0
            yield from found or ()
        yield from opposed_pair(theories, lotteries.pool())

    with np.errstate(all="ignore"):
        for pair in pairs():
            if isinstance(pair, float):
                yield pair
            elif sorted(signs := [verdict(theory, *pair) for theory in theories]) == [-1, 1]:
                a, b = pair[:: signs[0]]
                result = replace(result, a=a, b=b, gaps=tuple(_gap(each, a, b, digits) for each in theories))
                break
        if result.a and result.b and all(each.rule for each in choosers):
            shares = tuple(each.shares_of([result.a, result.b])[0] for each in choosers)
            result = replace(result, shares=shares, sample_size=to_tell_apart(*shares))
    yield result


def _gap(theory: Theory, a: Finite, b: Finite, digits: int) -> Number:
    from certeq.numeric import compare

    if not has_value(theory) and (margin := compare.margin(theory, a, b, digits)):
        return margin
    for more in (digits + 10, digits + 40, digits + 200):
        if has_value(theory):
            first, second = (
                compare.equivalent(theory, lottery, more, exact=more > digits + 10).ce for lottery in (a, b)
            )
            lower, upper = first.lower - second.upper, first.upper - second.lower
        else:
            share = compare.share(theory, a, b, more)
            assert share
            lower, upper = 2 * share.lower - 1, 2 * share.upper - 1
        if gap := rational_number(lower, digits) if lower == upper else enclosed(lower, upper, digits):
            return gap
    raise UndecidedError(f"could not certify {digits} digits of the gap")
