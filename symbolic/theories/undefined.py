"""Where a theory has no value: at which payoff, of which lottery."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from certeq.core.errors import CerteqError, UndefinedError
from certeq.core.sign import Point
from certeq.symbolic.lotteries.lottery import Finite, Lottery, sure
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory


@contextmanager
def naming_the_payoff(theory: Theory, *lotteries: Lottery) -> Iterator[None]:
    """A payoff is to blame if the theory fails in the same way when that payoff is sure."""
    try:
        yield
    except UndefinedError as error:
        for lottery in lotteries:
            for payoff in lottery.payoffs if isinstance(lottery, Finite) and not lottery.free_symbols else ():
                if _failure(theory, sure(payoff)) == str(error):
                    of = f" of {lottery}" if len(lottery.payoffs) > 1 else ""
                    raise UndefinedError(f"{error}, at the payoff {amount(payoff)}{of}") from None
        raise


def _failure(theory: Theory, lottery: Finite) -> str | None:
    with suppress(CerteqError):
        try:
            margins.margin(theory, lottery, lottery).check(Point())
        except UndefinedError as error:
            return str(error)
    return None
