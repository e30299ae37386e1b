"""A worker's part in a batch of equivalents. It stands apart, so the worker need not load the notation."""

from collections.abc import Iterator

from certeq.numeric.equivalents.plain import Found, Plain
from certeq.symbolic.theories.theory import Theory


def in_blocks(theory: Theory, digits: int, lotteries: list[Plain | None]) -> Iterator[dict[int, Found]]:
    from certeq.numeric.equivalents import newton  # NumPy loads in the worker alone

    for block in newton.solve(theory, lotteries, digits):  # a failure is tried again, to name its payoff
        yield {i: found for i, found in block.items() if not isinstance(found, str)}


def preload() -> None:
    import certeq.numeric.equivalents.newton  # noqa: F401 (a worker imports it while the caller reads)
