"""Lotteries and equivalents in plain integers, which pass between processes far faster than SymPy's."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property

import sympy as sp

from certeq.numeric.number import Number
from certeq.symbolic.lotteries.lottery import Finite, Lottery

Plain = tuple[tuple[int, int], ...]  # payoff, probability, payoff, …, each as numerator and denominator
Found = tuple[str, int, int, int]  # the decimal, and the enclosure's ends over their denominator

_BRANCHES = 100  # past which compiling a shape's formula does not pay


def plain(lottery: Lottery) -> Plain | None:
    """None unless all its numbers are rational."""
    if not isinstance(lottery, Finite) or len(lottery.items) > _BRANCHES:
        return None
    ratios = tuple([(n.p, n.q) for branch in lottery.items for n in branch if n.is_Rational])
    return ratios if len(ratios) == 2 * len(lottery.items) and not lottery.requirements else None


def number(found: Found) -> Number:
    decimal, lower, upper, bottom = found
    if lower < upper:
        return _Unreduced(found)
    return Number(decimal, Fraction(lower, bottom), Fraction(lower, bottom), sp.Rational(lower, bottom))


class _Unreduced(Number):
    """Its ends are put in lowest terms only when they are asked for, which is seldom."""

    _found: Found

    def __init__(self, found: Found) -> None:
        self.__dict__.update(decimal=found[0], _found=found)

    @cached_property
    def lower(self) -> Fraction:
        return Fraction(self._found[1], self._found[3])

    @cached_property
    def upper(self) -> Fraction:
        return Fraction(self._found[2], self._found[3])


@contextmanager
def uncollected() -> Iterator[None]:
    """A batch makes many objects and no cycles, so the collector would only take time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
