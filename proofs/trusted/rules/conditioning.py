"""Conditional means. What is known, times the deviation from a conditional mean, averages to 0."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Relation
from certeq.proofs.trusted.kernel import Goal, Integrand, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain, unreal
from certeq.proofs.trusted.rules.draws import Draws
from certeq.proofs.trusted.rules.laws import drawn_in
from certeq.symbolic.terms.binders import Binder, Integrable, RandomVariable, Surely
from certeq.symbolic.terms.laws import Conditional


class Noise(NamedTuple):
    """The factor times Z - E[Z | Y]. The factor is a function of Y, and need have no mean."""

    factor: Integrand
    mean: Integrand


def is_known(term: sp.Basic, given: Expr) -> bool:
    """Whether the term depends on the draw through `given` alone."""
    if term == given or not drawn_in(term):
        return True
    if isinstance(term, Conditional):
        return set(drawn_in(*term.inner)) <= {term.variable} and is_known(term.outer[0], given)
    return bool(term.args) and not isinstance(term, Binder) and all(is_known(a, given) for a in term.args)


def summed(noise: Sequence[Noise], draws: Draws) -> tuple[Expr, Boolean, Boolean]:
    """Its sum at the first draw, the domain of that, and what must be integrable."""
    total, defined, finite = sp.S.Zero, sp.true, sp.true
    for factor, mean in noise:
        need(isinstance(mean, Conditional))
        variable, body, given, at = mean.args
        need(at == given == noise[0].mean.outer[0] and is_known(factor, given))
        need(drawn_in(given) == drawn_in(factor, body, given) == [variable])
        values = {variable: draws.of(variable.law)}
        parts = [part.xreplace(values) for part in (factor, body, mean, given)]
        total += parts[0] * (parts[1] - parts[2])
        defined, finite = sp.And(defined, *map(domain, parts)), finite & Integrable(variable, body)
    return total, defined, finite


@rule("conditional expectation")
def take_conditional_means(goal: Goal, noise: Sequence[Noise]) -> Step:
    """A comparison of two functions of Y holds surely, if it does once noise is added to one."""
    claim = goal.claim
    need(noise and isinstance(claim, Surely) and isinstance(claim.body, Relation) and not unreal(claim.body))
    draws = Draws(goal, taken=[part for each in noise for part in each])
    total, defined, finite = summed(noise, draws)
    variable: RandomVariable = noise[0].mean.variable
    need(claim.variable.law == variable.law)
    given, relation = noise[0].mean.outer[0], claim.body.xreplace({claim.variable: variable})
    need(isinstance(relation, Relation) and all(is_known(side, given) for side in relation.args))
    low, high = (side.xreplace({variable: draws.of(variable.law)}) for side in relation.args)
    defined &= domain(low) & domain(high)
    premises = [
        goal.asking(finite),
        draws.asking(defined),
        draws.asking(relation.func(low + total, high)).given(defined),
    ]
    return Step(premises, "{} Take the means of both sides, given {}.", draws, given)


@rule("conditional expectation")
def finite_given(goal: Goal) -> Step:
    """A conditional mean has a finite mean if its integrand has."""
    claim = goal.claim
    need(isinstance(claim, Integrable) and isinstance(claim.body, Conditional))
    variable = claim.body.variable
    need(claim.variable.law == variable.law)
    finite = summed([Noise(sp.S.One, claim.body.xreplace({claim.variable: variable}))], Draws(goal))[2]
    return Step([goal.asking(finite)], "It is an average of a variable whose mean is finite.")
