"""The certainty equivalent of a population whose trait has a continuous law: that of its median member.

A member's margin is analytic in the trait. So where it is continuous in c, the lead can jump only if every
member is indifferent, and then the lead is 0.
"""

import sympy as sp

from certeq.core.errors import InputError
from certeq.numeric.analysis.crossing import Gauge, crossing, require_continuous
from certeq.numeric.equivalents.continuous import extent
from certeq.numeric.number import Number
from certeq.numeric.populations import population
from certeq.symbolic.lotteries.lottery import Finite, Lottery, sure
from certeq.symbolic.theories.indifference import SURE, indifference
from certeq.symbolic.theories.population import TRAIT, Population


def equivalent(theory: Population, lottery: Lottery, digits: int) -> Number:
    if not isinstance(lottery, Finite):
        raise InputError(f"{theory.title} weights branches, so it needs a finite lottery")
    gauge = Gauge(
        lambda c: population.margin_ball(theory, sure(sp.Rational(c)), lottery),
        lambda c: population.preference(theory, sure(sp.Rational(c)), lottery),
    )
    ce = crossing(gauge, *extent(lottery), digits)
    require_continuous(indifference(theory.member(TRAIT), lottery).at({TRAIT: sp.S.One}), SURE, ce)
    return ce
