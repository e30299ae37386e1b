"""Integrals and limits. Where one does not exist it has, like any undefined term, some unknown value."""

from collections.abc import Sequence
from fractions import Fraction

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.balls import ends
from certeq.core.errors import InputError, UndecidedError
from certeq.core.nodes import AtMost, Equal, Less
from certeq.core.sign import Point
from certeq.numeric.calculus import quadrature
from certeq.numeric.number import bits, rounded
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Step, need, rule
from certeq.proofs.trusted.rules.algebra import compared
from certeq.proofs.trusted.rules.domain import domain, instance
from certeq.proofs.trusted.rules.signs import stating
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.calculus.recurrences import reductions
from certeq.symbolic.terms.binders import Equivalent, Exists, Integral, Limit, Throughout
from certeq.symbolic.terms.sums import Sum


@rule("calculus")
def by_calculation(
    goal: Goal,
    node: Integral | Limit | Sum | Equivalent,
    assumed: Sequence[Boolean],
    guess: sp.Expr | None,
    antiderivatives: Sequence[sp.Expr] = (),
) -> Step:
    """The claim gives the value of the node, or says whether it exists, on these conditions."""
    need(isinstance(node, Integral | Limit | Sum | Equivalent))
    assumptions = Assumptions(assumed.__contains__, guess, lambda *_: antiderivatives, goal.functions)
    try:
        exists, value, how = calculate(node, assumptions, value=isinstance(goal.claim, Equal))
    except StuckError:
        raise InapplicableError from None
    need(
        goal.claim == (Equal(node, value) if value is not None else Exists(node) if exists else ~Exists(node))
    )
    return Step(map(goal.asking, assumed), "{}.", (sentence := "; ".join(how))[0].upper() + sentence[1:])


@rule("quadrature")
def by_quadrature(goal: Goal, node: Integral | Sum, digits: int) -> Step:
    """An integral or a sum without symbols lies between the ends of its ball."""
    need(isinstance(node, Integral | Sum) and not node.free_symbols)
    try:
        ball = Point().ball(quadrature(node), bits(digits))
    except (InputError, UndecidedError):
        raise InapplicableError from None
    need(ball.is_finite() and abs(ball) < 1e300 and (ball.is_exact() or ball.rad() > 1e-300))
    decimals = [rounded(end, digits, way) for end, way in zip(ends(ball), ("down", "up"), strict=True)]
    low, high = (sp.Rational(Fraction(decimal)) for decimal in decimals)
    facts = (Exists(node), AtMost(low, node), AtMost(node, high))
    need(not set(facts) <= set(goal.facts))
    return Step([goal.given(*facts)], "In ball arithmetic, {} lies between {} and {}.", node, *decimals)


@rule("any point of the range")
def throughout(goal: Goal) -> Step:
    need(isinstance(claim := goal.claim, Throughout))
    x = claim.variable
    while (
        goal.asking(sp.true).has(x)
        or any(end.has(x) for end in claim.outer)
        or (x != claim.variable and claim.has(x))
    ):
        x = sp.Symbol(f"{x.name}'")
    alike = [fact for fact in goal.facts if isinstance(fact, Throughout) and fact.outer == claim.outer]
    known = goal.given(*(fact.body.xreplace({fact.variable: x}) for fact in alike))
    premises = []
    for low, high in (claim.outer, claim.outer[::-1]):
        if low is not sp.oo and high is not -sp.oo and Less(low, high) is not sp.false:
            bounds = (
                bound for bound in (Less(low, x), Less(x, high)) if not {sp.oo, -sp.oo} & set(bound.args)
            )
            premises.append(known.given(*bounds).asking(claim.body.xreplace({claim.variable: x})))
    return Step(premises, "Let {} lie strictly between {} and {}.", x, *claim.outer)


@rule("monotonicity of the integral")
def pointwise(goal: Goal, integrals: Sequence[Integral]) -> Step:
    """The claim is linear in integrals over one range, and holds of their integrands."""
    term, allowed = compared(goal)
    need(allowed != {-1, 1} and len({node.outer for node in integrals}) == 1)
    (low, high), names = integrals[0].outer, {node: sp.Dummy() for node in integrals}
    line = term.xreplace(names)
    need(line.is_polynomial(*names.values()))
    weights, rest = (
        [line.diff(name) for name in names.values()],
        line.xreplace(dict.fromkeys(names.values(), 0)),
    )
    need(not any(weight.has(*names.values()) for weight in weights))
    finite = not {low, high} & {sp.oo, -sp.oo}
    need(finite or rest == 0)

    def at(x: sp.Symbol) -> Boolean:
        bodies = [node.body.xreplace({node.variable: x}) for node in integrals]
        total = sp.Add(
            *(w * body for w, body in zip(weights, bodies, strict=True)), rest / (high - low) if finite else 0
        )
        return sp.And(*map(domain, bodies), stating(total, allowed))

    ready = sp.And(domain(term), Less(low, high), *map(Exists, integrals))
    premises = [
        goal.asking(ready),
        goal.given(ready).asking(Throughout.bind(integrals[0].variable, at, low, high)),
    ]
    return Step(premises, "Compare the integrands.")


@rule("recurrences")
def by_recurrences(goal: Goal, assumed: Sequence[Boolean]) -> Step:
    assumptions = Assumptions(assumed.__contains__)
    need(changes := reductions(goal.claim, lambda a, b: assumptions.holds(Equal(a, b))))
    claim, defined = instance(goal.claim, changes)
    calls = sp.And(*map(domain, goal.claim.atoms(sp.gamma, sp.besselk)))
    premises = map(goal.asking, (calls, *assumed, defined, claim))
    return Step(premises, "Use {}.", [Equal(*change) for change in changes.items()])
