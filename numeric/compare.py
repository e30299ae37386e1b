"""Which of two lotteries a theory prefers, decided exactly."""

from certeq.core.sign import Point
from certeq.symbolic.lottery import Finite
from certeq.symbolic.margins import shape_margin
from certeq.symbolic.shapes import ranked, values
from certeq.symbolic.theory import Theory


def preference(theory: Theory, a: Finite, b: Finite) -> int | None:
    """1 if `a` is preferred, -1 if `b` is, 0 for a tie, None if undecided. Raises `UndefinedError`."""
    first, second = ranked(a), ranked(b)
    formula = shape_margin(theory, first.shape, second.shape)
    point = Point(values(first, "a") | values(second, "b"))
    formula.check(point)
    return point.sign(formula.expr)
