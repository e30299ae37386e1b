"""That a function of one variable is nondecreasing, or concave, on the set where a condition holds."""

from typing import ClassVar

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from certeq.core.nodes import AtMost, Equal, Less
from certeq.core.sign import holds
from certeq.core.text import only_if
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import instance
from certeq.proofs.trusted.rules.mean_value import regular, slope
from certeq.symbolic.terms.binders import Binder


class CurveClaim(Binder, Boolean):
    """(x, f, condition). The set need not be an interval."""

    scoped = 2
    word: ClassVar[str]

    def _notation(self, printer: Printer) -> str:
        x, f, region = map(printer._print, self.args)
        return f"{f} is {self.word} in {x}" + only_if(self.args[2] is not sp.true, f" where {region}")

    def _latex(self, printer: Printer) -> str:
        x, f, region = map(printer._print, self.args)
        return rf"{f} \text{{ is {self.word} in }} {x}" + only_if(
            self.args[2] is not sp.true, rf" \text{{ where }} {region}"
        )


class Rising(CurveClaim):
    word = "nondecreasing"


class Concave(CurveClaim):
    word = "concave"


def respects(goal: Goal, order: int, x: sp.Symbol, f: Expr, region: Boolean) -> list[Goal]:
    """The mean of f is at least as great for a lottery that dominates in this order."""
    return [goal.asking(shape(x, f, region)) for shape in (Rising, Concave)[:order]]


def weighs(goal: Goal, order: int, p: sp.Symbol, w: Expr, first: Expr, last: Expr) -> list[Goal]:
    """So is a rank-dependent one: w, with these ends, is nondecreasing; for order 2, convex (Yaari, 1987)."""
    premises, region = [], []
    for end, value, side in ((0, first, 1), (1, last, -1)):
        there, defined = instance(w, {p: sp.Integer(end)})
        closed = there == value and not defined.free_symbols and holds(defined)
        if not closed and (order, end) == (2, 0):  # a jump up is convex only at 1
            premises.append(goal.asking(defined & Equal(there, value)))
            closed = True
        region.append((AtMost if closed else Less)(*(end, p)[::side]))
        if not closed:
            premises.append(goal.given(Less(0, p), Less(p, 1)).asking(AtMost(*(value, w)[::side])))
    shapes = [Rising(p, w, sp.And(*region)), Concave(p, -w, sp.And(*region))]
    return premises + [goal.asking(shape) for shape in shapes[:order]]


def _parts(goal: Goal) -> tuple[sp.Symbol, Expr, Boolean]:
    need(isinstance(goal.claim, CurveClaim) and not any(fact.has(goal.claim.args[0]) for fact in goal.facts))
    x, f, region = goal.claim.args
    return x, f, region


@rule("definition")
def by_points(goal: Goal) -> Step:
    x, f, region = _parts(goal)
    a, b, c = points = [sp.Symbol(x.name + "'" * n) for n in range(3)]
    need(type(x) is sp.Symbol and not goal.has(b, c))
    (fa, fb, fc), inside = ([part.xreplace({x: point}) for point in points] for part in (f, region))
    if isinstance(goal.claim, Rising):
        return Step([goal.given(*inside[:2], Less(a, b)).asking(AtMost(fa, fb))], "Compare any two points.")
    chords = AtMost((fc - fb) * (b - a), (fb - fa) * (c - b))
    return Step(
        [goal.given(*inside, Less(a, b), Less(b, c)).asking(chords)], "Compare the slopes of two chords."
    )


@rule("mean value theorem")
def by_derivative(goal: Goal, low: Expr, high: Expr) -> Step:
    """The set lies between these ends, at which the function need only be continuous."""
    x, f, region = _parts(goal)
    need(all(end.is_Rational or end is infinity for end, infinity in ((low, -sp.oo), (high, sp.oo))))
    ends = [pair for pair, end in (((low, x), low), ((x, high), high)) if end.is_Rational]
    inside = goal.given(*(Less(*pair) for pair in ends))
    rise, rising = slope(f, x), isinstance(goal.claim, Rising)
    smooth = regular(f, x, True) & (sp.true if rising else regular(rise, x, True))
    premises = [
        goal.given(region).asking(sp.And(*(AtMost(*pair) for pair in ends), regular(f, x, False))),
        inside.asking(smooth),
        inside.given(smooth).asking(AtMost(0, rise) if rising else AtMost(slope(rise, x), 0)),
    ]
    return Step(
        premises, f"It is continuous, and its {'first' if rising else 'second'} derivative has that sign."
    )
