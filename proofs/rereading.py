"""A guard against misreading: a formula with symbols must mean what it means with numbers typed in.

The kernel checks a proof of the formula that was read. So the text is read again, with numbers: at a few
points that meet the assumptions before `proved` is given, and at the witness before a failure is. That runs a
user's own Python on the very numbers. It can withhold a verdict, and never gives one.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth
from certeq.core.errors import CerteqError, NotationError
from certeq.core.text import only_if
from certeq.numeric.analysis.roots import simplest
from certeq.numeric.analysis.solution_sets import Run
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import fails
from certeq.proofs.trusted.witness import Witness, laws_of, on_numbers
from certeq.symbolic.terms.binders import Binder, Equivalent
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import is_state

Values = Mapping[sp.Symbol, Any]  # a number for a symbol, or a lottery for a random variable
_MOST_RUNS = 4


class MisreadingError(RuntimeError):
    """A fault in certeq: the text means one thing with a symbol, and another with its value."""


def confirm_runs(found: list[Run], x: sp.Symbol, read: Callable[[Values], Formula]) -> None:
    """Raise if a claim, read with a number for x, has another outcome near an end of one of the runs."""
    for run in [run for run in found if run.outcome != "undecided"][:_MOST_RUNS]:
        for at in _near_ends(run):
            if (outcome := afresh(read, Witness({x: at}))) not in (run.outcome, "undecided"):
                raise MisreadingError(
                    f"the claim is {run.outcome} at {x} = {at}, but {outcome} with that typed in"
                )


def _near_ends(run: Run) -> list[Expr]:
    if run.low is run.high:
        return [run.low.exact] if isinstance(run.low.exact, sp.Rational) else []
    for end in (run.low, run.high):
        end.narrow(30)
    low, high = run.low.high, run.high.low  # each is a fraction, or infinite
    step = Fraction(min(high - low, 1)) / 64
    starts = only_if(run.low.finite, [low + step]) + only_if(run.high.finite, [high - 2 * step])
    return [sp.Rational(simplest(at, at + step)) for at in starts or [Fraction(1, 2)] if step > 0]


def afresh(read: Callable[[Values], Formula], witness: Witness) -> str:
    """Whether the claim is true, false or undefined there; or undecided, where that takes any long work."""
    typed = {**witness.numbers, **{law: each for law, each in witness.lotteries.items() if not is_state(law)}}
    try:
        while (formula := _reading(read, typed)) is None:
            pass
        if not (
            formula.free_symbols <= witness.numbers.keys()
            and {*laws_of(formula.expr, formula.domain)} <= witness.laws.keys()
        ):
            return "undecided"
        special, values = on_numbers(Problem(formula), witness)
        point = _Brief(values)
        if fails(special, "undefined", point):
            return "undefined"
        defined = point.holds(special.claim.domain)
        return {True: "true", False: "false", None: "undecided"}[defined and point.holds(special.claim.expr)]
    except CerteqError:  # such as a negative probability, behind a premise that is false here
        return "undecided"


def _reading(read: Callable[[Values], Formula], typed: dict[sp.Symbol, Any]) -> Formula | None:
    """None if a name cannot be a number, as in `diff(f, x)`. It is then taken out, to stay a symbol."""
    try:
        return read(typed)
    except NotationError as error:
        named = [x for x in typed if x.name == error.problem.split()[0]]
        if not named:
            raise
        del typed[named[0]]
    return None


class _Brief(Evaluation):
    """It leaves a close tie open, and any integral, limit or quantifier."""

    def _atom(self, atom: Boolean) -> Truth:
        return super()._atom(atom) if all(isinstance(b, Equivalent) for b in atom.atoms(Binder)) else None

    def _sign(self, expr: Expr) -> int | None:
        ball = self.ball(expr, 256)
        return 0 if ball.is_zero() else 1 if ball > 0 else -1 if ball < 0 else None
