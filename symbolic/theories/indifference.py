"""The margin of a sure amount over a lottery. Its zeros are the lottery's certainty equivalents."""

from functools import lru_cache

from certeq.core.nodes import Less
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.terms.formula import Formula, record, switch
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_GAIN, _LOSS = (template(Shape(1, losses), "a") for losses in (0, 1))
(SURE,) = _GAIN.payoffs


def indifference(theory: Theory, lottery: Lottery) -> Formula:
    """In the symbol `SURE`, for gains and losses alike."""
    if margins.has_value(theory):
        return record(lambda: -margins.value(theory, lottery).use() + _sure_value(theory).use())
    gain = margins.margin(theory, _GAIN, lottery)
    return _either(gain, margins.margin(theory, _LOSS, lottery)) if margins.needs_branches(theory) else gain


@lru_cache(maxsize=1024)
def shape_indifference(theory: Theory, shape: Shape) -> Formula:
    """In `SURE` and the symbols of `template(shape, "b")`."""
    return indifference(theory, template(shape, "b"))


@lru_cache(maxsize=256)
def _sure_value(theory: Theory) -> Formula:
    return _either(margins.value(theory, _GAIN), margins.value(theory, _LOSS))


def _either(gain: Formula, loss: Formula) -> Formula:
    if gain == loss:
        return gain
    return record(lambda: switch([(Less(SURE, 0), loss.use), (~Less(SURE, 0), gain.use)]))
