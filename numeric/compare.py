"""Which of two lotteries a theory of any kind prefers, and what a lottery is worth to it, decided exactly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from flint import arb

from certeq.core.errors import CerteqError, UndefinedError
from certeq.numeric import closed
from certeq.numeric.equivalents.plain import number, plain
from certeq.numeric.number import DIGITS, Number
from certeq.numeric.solvers import solver
from certeq.symbolic.lotteries.acts import require_same_states
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.theories.theory import Theory

if TYPE_CHECKING:
    from certeq.numeric.equivalents.zeros import SolvedEquivalent


def preference(theory: Theory, a: Lottery, b: Lottery) -> int | None:
    """1 if `a` is preferred, -1 if `b` is, 0 for a tie, None if undecided. Raises `UndefinedError`."""
    require_same_states(a, b)
    return solver(theory).preference(a, b)


def margin_ball(theory: Theory, a: Lottery, b: Lottery) -> arb:
    return solver(theory).margin_ball(a, b)


def share(theory: Theory, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number | None:
    """How often `a` is chosen, if the theory says."""
    return solver(theory).share(a, b, digits)


def margin(theory: Theory, a: Lottery, b: Lottery, digits: int = DIGITS) -> Number | None:
    """None for a theory that has no closed margin."""
    return closed.margin(theory, a, b, digits) if theory.closed else None


def equivalent(
    theory: Theory, lottery: Lottery, digits: int = DIGITS, *, exact: bool = True
) -> SolvedEquivalent:
    return solver(theory).equivalent(lottery, digits, exact)


def equivalents(
    theory: Theory, lotteries: Sequence[Lottery], digits: int = DIGITS
) -> list[Number | CerteqError]:
    """Many at once, without exact forms. A lottery that fails gives its error."""
    from certeq.numeric.equivalents import newton  # it loads NumPy

    blocks = newton.solve(theory, [plain(lottery) for lottery in lotteries], digits)
    found = {
        index: UndefinedError(each) if isinstance(each, str) else number(each)
        for block in blocks
        for index, each in block.items()
    }

    def alone(lottery: Lottery) -> Number | CerteqError:
        try:
            return equivalent(theory, lottery, digits, exact=False).ce
        except CerteqError as error:
            return error

    return [found.get(index) or alone(lottery) for index, lottery in enumerate(lotteries)]
