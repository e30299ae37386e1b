"""Certainty equivalents: the zeros of f(c), the margin of the sure amount c over a lottery.

Where c occurs once, f is inverted in closed form. Otherwise its sign is found over all the reals. Both
find every zero, so both can show that there is just one. Of several, *the* equivalent is the one nearest
to the lottery's payoffs and then, among those within their range, to their middle.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import sympy as sp
from sympy import Expr

from certeq.core.errors import CerteqError, NoEquivalentError, UndecidedError, UndefinedError
from certeq.core.nodes import Computed, Equal, Less
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import BUDGET, Run, runs, solution_set
from certeq.numeric.closed import is_short
from certeq.numeric.equivalents import long_lotteries
from certeq.numeric.equivalents.continuous import by_bracketing, extent, under_integrals
from certeq.numeric.forms import algebraic, exactly
from certeq.numeric.integration.integrals import Inverter, integrated
from certeq.numeric.number import DIGITS, Number
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.lotteries.shapes import ranked, values
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.theories.classes import replay_equivalent
from certeq.symbolic.theories.indifference import SURE, indifference, shape_indifference
from certeq.symbolic.theories.prices import Price
from certeq.symbolic.theories.theory import Theory

_ISOLATING = 40  # digits with which a minimal polynomial is sought
_BRIEF = 60  # parts of an interval, for the sign of one term
_Zeros = tuple[list[Root | Expr], list[Run], bool]


@dataclass(frozen=True)
class SolvedEquivalent:
    ce: Number
    polynomial: list[int] | None = None  # minimal, highest power first; `ce` encloses no other root of it
    unique: bool | None = None  # None: not settled
    others: tuple[str, ...] = ()  # amounts, or stretches of them, that are also as good as the lottery


def equivalent(
    theory: Theory, lottery: Lottery, digits: int = DIGITS, *, exact: bool = True
) -> SolvedEquivalent:
    """Raises `NoEquivalentError` at a jump or a flat stretch. Without `exact`, no polynomial is sought."""
    if (only := long_lotteries.only_equivalent(theory, lottery, digits)) is not None:
        ratio = [only.lower.denominator, -only.lower.numerator]
        return SolvedEquivalent(only, ratio if exact and only.lower == only.upper else None, unique=True)
    formula = integrated(_margin(theory, lottery), digits)
    if any(part.has(Binder) for part in (formula.expr, formula.domain)):
        ce, unique = under_integrals(theory, lottery, formula, digits)
        return SolvedEquivalent(ce, unique=unique)
    if (zeros := _inverted(formula)) is None and isinstance(lottery, Finite) and not is_short(lottery):
        with suppress(UndecidedError, UndefinedError):  # a solution set is slow on so many terms
            ce, unique = by_bracketing(lottery, formula, digits)
            return SolvedEquivalent(ce, unique=unique)
    roots, flat, complete = _searched(theory, formula) if zeros is None else (zeros, [], True)
    if not roots:
        raise _failure(theory, formula, lottery, flat, complete)
    low, high = extent(lottery)
    root, *others = sorted(roots, key=lambda root: _remoteness(root, low, high)) if roots[1:] else roots
    ce, polynomial = _number(root, digits), None
    if exact and not formula.expr.has(Computed):
        sharp = ce if digits >= _ISOLATING or ce.lower == ce.upper else _number(root, _ISOLATING)
        sharp, polynomial = algebraic(
            formula.expr if ce.form is None else SURE - ce.form, SURE, sharp, digits
        )
        ce = sharp if sharp.lower == sharp.upper else Number(ce.decimal, sharp.lower, sharp.upper, sharp.form)
    if is_short(lottery):
        replay_equivalent(theory, lottery, ce.decimal)
    rivals = (*(_number(other, digits).decimal for other in others), *map(_stretch, flat))
    return SolvedEquivalent(ce, polynomial, False if rivals else complete or None, rivals)


def _margin(theory: Theory, lottery: Lottery) -> Formula:
    """By its shape where that is quick: given symbols, a user's `Piecewise` cannot misjudge a constant."""
    if not is_short(lottery):
        return indifference(theory, lottery)
    lottery = ranked(lottery)
    return shape_indifference(theory, lottery.shape).at(values(lottery, "b"))


def _inverted(formula: Formula) -> list[Root | Expr] | None:
    found = preimages(formula.expr, SURE, *(need.condition for need in formula.requirements))
    return None if found is None else [each.value for each in found]


def _searched(theory: Theory, formula: Formula) -> _Zeros:
    """A buyer's price moves every payoff. Far out their utilities nearly cancel, which no effort settles."""
    if isinstance(theory, Price) and theory.buying and (found := _zeros(formula, _BRIEF))[0]:
        return found
    return _zeros(formula, BUDGET)


def _zeros(formula: Formula, budget: int) -> _Zeros:
    """The isolated zeros, the stretches of zeros, and whether there are surely no more."""
    parts = _runs_of(formula, Equal(formula.expr, 0), budget)
    zeros = [run for run in parts if run.outcome == "true"]
    complete = all(run.outcome != "undecided" for run in parts)
    return (
        [run.low for run in zeros if run.low is run.high],
        [r for r in zeros if r.low is not r.high],
        complete,
    )


def _runs_of(formula: Formula, claim: Expr, budget: int = BUDGET) -> list[Run]:
    return list(
        runs(solution_set(Formula(claim, formula.requirements), SURE, -sp.oo, sp.oo, budget, Inverter()))
    )


def _number(root: Root | Expr, digits: int) -> Number:
    if isinstance(root, Root) and root.exact is None:
        return root.number(digits)
    return exactly(root.exact if isinstance(root, Root) else root, digits)


def _remoteness(root: Root | Expr, low: Fraction, high: Fraction) -> tuple[Fraction, ...]:
    at = Fraction(_number(root, DIGITS).decimal)
    return max(low - at, at - high, Fraction(0)), abs(2 * at - low - high), -at


def _failure(
    theory: Theory, formula: Formula, lottery: Lottery, flat: Iterable[Run], complete: bool
) -> CerteqError:
    sought, above, below = "certainty equivalent", "better than the lottery", "worse than the lottery"
    if isinstance(theory, Price):
        sought, above, below = "buying price" if theory.buying else "selling price", "too high", "too low"
    if stretches := " and ".join(map(_stretch, flat)):
        return NoEquivalentError(f"there is no single {sought}: {stretches} is as good as the lottery")
    if not complete:
        return UndecidedError(f"found no {sought}, and could not rule one out")
    parts = _runs_of(formula, Less(0, formula.expr))
    outcomes = {run.outcome for run in parts} - {"undefined"}
    if not outcomes:
        integrated(formula.at({SURE: sp.Rational(extent(lottery)[1])}), DIGITS)  # for the reason
    reason = {
        frozenset({"true"}): f"every sure amount on which the theory is defined is {above}",
        frozenset({"false"}): f"every sure amount on which the theory is defined is {below}",
    }.get(frozenset(outcomes), "no sure amount is just as good as the lottery")
    for left, right in pairwise(parts):
        if {left.outcome, right.outcome} == {"true", "false"}:
            reason = (
                f"the preference jumps at the sure amount {_amount(left.high)}, and is never indifference"
            )
    return NoEquivalentError(f"there is no {sought}: {reason}")


def _stretch(run: Run) -> str:
    if run.low.finite and run.high.finite:
        return f"every sure amount between {_amount(run.low)} and {_amount(run.high)}"
    if run.low.finite or run.high.finite:
        side, end = ("above", run.low) if run.low.finite else ("below", run.high)
        return f"every sure amount {side} {_amount(end)}"
    return "every sure amount"


def _amount(root: Root) -> str:
    return _number(root, DIGITS).decimal
