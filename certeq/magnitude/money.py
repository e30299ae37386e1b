"""Equations (4) to (8): more money is preferred, so an amount's desirability psi is the labels' CDF."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise
from math import comb
from numbers import Integral
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from sympy import Expr

from certeq.core.aliases import NumberLike
from certeq.core.balls import ends
from certeq.core.errors import InputError, UndecidedError
from certeq.core.limits import SizeLimit
from certeq.core.nodes import AtMost, If, to_sympy
from certeq.core.sign import Point
from certeq.magnitude import densities
from certeq.magnitude.tables import VARIABLES, Space, number
from certeq.numeric.number import DIGITS, Number, bits, check_digits, enclosed, rational_number
from certeq.symbolic.lotteries.lottery import Finite, decided_sign
from certeq.symbolic.notation.inputs import as_lottery, as_number, concrete
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.function import Function, x
from certeq.symbolic.terms.printing import latex
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.library.magnitude import Magnitude, capped
from certeq.symbolic.theories.theory import Theory

SAMPLES = SizeLimit(200_000, "the number of ways in which the draws can fall between the payoffs")
DRAWS = SizeLimit(2_000, "the number of draws")


class Psi(Function):
    """Call it on an amount, or give it to `theory`."""

    def __call__(self, argument: Any) -> Expr:
        formula = self.formula.at({x: as_number(argument)})
        if not formula.free_symbols:
            formula.check(Point())
        return to_sympy(formula.expr)

    def __repr__(self) -> str:
        return str(self)

    def _repr_latex_(self) -> str:
        return rf"$\psi(x) = {latex(self.expr)}$"


def theory(**parameters: Any) -> Theory:
    """`magnitude(psi, gamma, epsilon, weights, wealth)`, from Python objects."""
    if unknown := parameters.keys() - Magnitude.kinds():
        raise InputError(f"magnitude has no parameter {min(unknown)}, only {', '.join(Magnitude.kinds())}")
    return Magnitude.create(**parameters)


def psi(labels: Any, wealth: NumberLike = sp.oo) -> Psi:
    """Equation (7), from p(m). No label above the agent's wealth is ever seen."""
    if isinstance(labels, Iterable) and not (isinstance(labels, str) or hasattr(labels, "items")):
        raise InputError("labels must be {label: chance} or a density; for a sample, use sampled_psi")
    space = Space()
    label = space.law("labels", labels, "m")
    if space.axes["m"] is None:
        cdf = densities.distribution_function(label(m=VARIABLES["m"]), VARIABLES["m"], x)
    else:
        cdf = sp.Add(*(If(AtMost(number(m, "labels"), x), label(m=m), 0) for m in space.keys("m")))
    function = capped(Function(x, Formula(cdf)), Magnitude(wealth=wealth).wealth)
    formula = function.formula.at({function.variable: x})
    for need in formula.requirements:
        if not need.condition.free_symbols:
            Formula(sp.S.Zero, (need,)).check(Point())
    return Psi(x, formula)


def sampled_psi(sample: Iterable[Any], wealth: NumberLike = sp.oo) -> Psi:
    """Equation (6): psi for an agent who has seen just these labels."""
    if isinstance(sample, str | Mapping) or not isinstance(sample, Iterable):
        raise InputError("a sample is a list of labels")
    counts = Counter(number(label, "labels") for label in sample)
    return psi({label: sp.Rational(n, counts.total()) for label, n in counts.items()}, wealth)


def sampled_choice(
    psi: Any, a: Any, b: Any, draws: int, gamma: NumberLike = 1, weights: str = "ranked", digits: int = DIGITS
) -> dict[str, Number]:
    """The chances that an agent who draws its labels from the CDF `psi` prefers "A", "neither" or "B".

    The margin is linear in the sample's psi, so each label adds a pull that its place among the payoffs sets.
    """
    check_digits(digits)
    if not isinstance(draws, Integral) or draws < 1:
        raise InputError("the number of draws must be a whole number, 1 or more")
    DRAWS.check(draws := int(draws))
    agent, first, second = theory(psi=psi, gamma=gamma, weights=weights), *map(as_lottery, (a, b))
    if not (isinstance(agent, Magnitude) and isinstance(first, Finite) and isinstance(second, Finite)):
        raise InputError("sampled_choice needs finite lotteries, and one number for gamma")
    concrete(agent, first, second)
    places = _places(agent, first, second)
    SAMPLES.check(comb(draws + len(places) - 1, draws))
    with ctx.workprec(bits(digits) + 64):
        exact = all(chance.is_Rational for chance in places.values())
        chances = [fmpq(p.p, p.q) if exact else Point().ball(p, ctx.prec) for p in places.values()]
        pulls = [Point().ball(pull, ctx.prec) for pull in places]
        totals: dict[int, Any] = {}
        for counts, chance in _samples(chances, draws):
            lead = sum(n * pull for n, pull in zip(counts, pulls, strict=True))
            side = int(lead > 0) - int(lead < 0) or decided_sign(sp.Add(*map(sp.Mul, counts, places)))
            totals[side] = totals.get(side, 0) + chance
    sides = {"A": 1, "neither": 0, "B": -1}
    return {name: _certified(totals.get(side, 0), len(totals), digits) for name, side in sides.items()}


def _places(agent: Magnitude, a: Finite, b: Finite) -> dict[Expr, Expr]:
    """For each pull that one label can have, its chance."""
    payoffs = sorted({*a.payoffs, *b.payoffs}, key=cmp_to_key(lambda s, t: decided_sign(sp.S(s) - t)))
    cdf = Psi(x, agent.psi.formula)
    heights = [sp.S.Zero, *(as_number(cdf(payoff)) for payoff in payoffs), sp.S.One]
    places: dict[Expr, Expr] = {}
    for top, (low, high) in zip([*payoffs, payoffs[-1] + 1], pairwise(heights), strict=True):
        if (side := decided_sign(high - low)) < 0:
            raise InputError("psi must be a distribution function, which rises from 0 to 1")
        step = Function(x, Formula(If(AtMost(top, x), 1, 0)))
        pull = margins.margin(replace(agent, psi=step), a, b).expr
        if side:
            places[pull] = places.get(pull, 0) + high - low
    return places


def _samples(chances: Sequence[Any], draws: int) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The multinomial law."""
    first, *others = chances
    if not others:
        yield (draws,), first**draws
        return
    for n in range(draws + 1):
        ways = comb(draws, n) * first**n
        for counts, chance in _samples(others, draws - n):
            yield (n, *counts), ways * chance


def _certified(chance: Any, outcomes: int, digits: int) -> Number:
    if not isinstance(chance, arb):
        return rational_number(chance, digits)
    if number := rational_number(1, digits) if outcomes == 1 else enclosed(*ends(chance), digits):
        return number
    raise UndecidedError(f"could not certify {digits} digits")
