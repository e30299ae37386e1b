"""The sign of a term from the sign of its derivative: f(x) = f(a) + f'(t) (x - a) for some t in between."""

from collections.abc import Sequence
from functools import lru_cache

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.functions import MONOTONE
from certeq.core.nodes import Equal, Kink, Less
from certeq.core.sign_sets import NEGATIVE, POSITIVE, ZERO, SignSet, product_of, sum_of
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.algebra import Bound, compared
from certeq.proofs.trusted.rules.domain import domain, instance, unreal
from certeq.proofs.trusted.rules.functions import continuous_at, smooth_at
from certeq.proofs.trusted.rules.signs import stating
from certeq.symbolic.terms.binders import Exists, Limit
from certeq.symbolic.terms.unknowns import Declared, differentiated

_ELEMENTARY = (sp.Symbol, sp.Add, sp.Mul, sp.Pow, *MONOTONE)


@lru_cache(maxsize=1 << 14)
def regular(term: Expr, x: Expr, smooth: bool, functions: Declared = frozenset()) -> Boolean:
    """A condition under which the term is continuous in x; if `smooth`, `slope` is its derivative."""
    if x not in term.free_symbols:
        return domain(term)
    if isinstance(term, AppliedUndef):
        own = (smooth_at if smooth else continuous_at)(functions, term)
    elif isinstance(term, _ELEMENTARY) or (isinstance(term, Kink) and not smooth):
        own = domain(term)
    else:
        return sp.false
    if term.is_Pow and not term.exp.is_Integer:
        base, exponent = term.args
        if exponent.has(x) or smooth:
            at_zero = sp.false if smooth else Equal(base, 0) & Less(0, exponent)
            own = Less(0, base) | at_zero
    return sp.And(own, *(regular(arg, x, smooth, functions) for arg in term.args))


@lru_cache(maxsize=4096)
def slope(term: Expr, x: Expr, functions: Declared = frozenset()) -> Expr:
    need(regular(term, x, True, functions) is not sp.false)
    need(not unreal(result := differentiated(term, x)) and not result.has(sp.Derivative))
    return result


def between(x: Expr, side: int, near: Bound, far: Sequence[Bound]) -> list[Boolean]:
    """x lies on this side of `near`, and short of each of `far`."""
    towards, away = (Bound.below, Bound.above)[::side]
    return [sp.true if near.at == -side * sp.oo else towards(near, x), *(away(bound, x) for bound in far)]


def _stretch(goal: Goal, x: Expr, side: int, anchor: Bound, far: Sequence[Bound]) -> tuple[Goal, Goal, Goal]:
    """That x is in the range; what is known without x; and that, with x anywhere inside the range."""
    need(type(x) in (sp.Symbol, sp.Dummy) and side in (1, -1))
    need(not any(bound.at.has(x) for bound in (anchor, *far)))
    finite = [bound for bound in (anchor, *far) if bound.at not in (sp.oo, -sp.oo)]
    gaps = [between(end.at, side, Bound(anchor.at, anchor.strict or end.strict), ())[0] for end in far]
    others = goal.keeping(lambda fact: x not in fact.free_symbols).given(*gaps)
    placed = goal.asking(sp.And(*between(x, side, anchor, far), *(domain(bound.at) for bound in finite)))
    return placed, others, others.given(*between(x, side, *_opened(anchor, far)))


def _opened(anchor: Bound, far: Sequence[Bound]) -> tuple[Bound, list[Bound]]:
    return Bound(anchor.at, True), [Bound(bound.at, True) for bound in far]


@rule("mean value theorem")
def from_anchor(
    goal: Goal, x: Expr, side: int, anchor: Bound, far: Sequence[Bound], start: SignSet, rise: SignSet
) -> Step:
    """The term has the signs `start` at the anchor, and its derivative the signs `rise` on this side."""
    term, allowed = compared(goal)
    step = (POSITIVE if side > 0 else NEGATIVE) | (frozenset() if anchor.strict else ZERO)
    need(rise and sum_of(start, product_of(rise, step)) <= allowed and not unreal(anchor.at))
    placed, others, inside = _stretch(goal, x, side, anchor, far)
    closed = others.given(*between(x, side, Bound(anchor.at, False), far))
    value, defined = instance(term, {x: anchor.at})
    smooth = regular(term, x, True, goal.functions)
    premises = [
        placed,
        closed.asking(regular(term, x, False, goal.functions)),
        inside.asking(smooth),
        others.asking(defined),
        others.given(defined).asking(stating(value, start)),
        inside.given(smooth).asking(stating(slope(term, x, goal.functions), rise)),
    ]
    says = (
        "Follow {} as {} moves {} from {}: take its sign at the start, and that of its derivative on the way."
    )
    return Step(premises, says, term, x, "up" if side > 0 else "down", anchor.at)


@rule("monotone limit")
def from_limit(
    goal: Goal, x: Expr, side: int, end: Expr, far: Sequence[Bound], start: SignSet, rise: SignSet
) -> Step:
    """As `from_anchor`, from an end that x does not reach, which may be infinite."""
    term, allowed = compared(goal)
    need(not {1, -1} <= rise and sum_of(start, product_of(rise, frozenset({side}))) <= allowed)
    need(end == -side * sp.oo or not unreal(end))
    placed, others, inside = _stretch(goal, x, side, Bound(end, True), far)
    limit, smooth = Limit.bind(x, lambda t: term.xreplace({x: t}), end), regular(term, x, True)
    premises = [
        placed,
        others.given(*between(x, side, Bound(end, True), far)).asking(smooth),
        others.asking(Exists(limit)),
        others.given(Exists(limit)).asking(stating(limit, start)),
        inside.given(smooth).asking(stating(slope(term, x), rise)),
    ]
    says = (
        "Follow {} as {} moves {} from {}: take the sign of its limit, and that of its derivative on the way."
    )
    return Step(premises, says, term, x, "up" if side > 0 else "down", end)


@rule("concavity")
def between_ends(
    goal: Goal, x: Expr, low: Bound, high: Bound, first: SignSet, last: SignSet, bend: SignSet
) -> Step:
    """Between a and b, f(x) is a weighted mean of f(a) and f(b), less f''(t) (x - a) (b - x)/2 for some t."""
    term, allowed = compared(goal)
    need(first and last and bend and not unreal(low.at) and not unreal(high.at))
    need(sum_of(sum_of(first, last), product_of(bend, NEGATIVE)) <= allowed)
    need((low.strict or first <= allowed) and (high.strict or last <= allowed))
    placed, others, inside = _stretch(goal, x, 1, low, [high])
    closed = others.given(*between(x, 1, Bound(low.at, False), [Bound(high.at, False)]))
    (a, at_low), (b, at_high) = (instance(term, {x: end.at}) for end in (low, high))
    rise = slope(term, x, goal.functions)
    smooth = regular(term, x, True, goal.functions) & regular(rise, x, True, goal.functions)
    premises = [
        placed,
        closed.asking(regular(term, x, False, goal.functions)),
        inside.asking(smooth),
        others.asking(at_low & at_high),
        others.given(at_low).asking(stating(a, first)),
        others.given(at_high).asking(stating(b, last)),
        inside.given(smooth).asking(stating(slope(rise, x, goal.functions), bend)),
    ]
    says = "Take the signs of {} where {} is {} and {}, and that of its second derivative in between."
    return Step(premises, says, term, x, low.at, high.at)
