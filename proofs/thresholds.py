"""Where in a range of one parameter a theory satisfies an axiom. Each stretch is proved, or left open."""

from collections import deque
from contextlib import suppress
from fractions import Fraction

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import TimeLimitError
from certeq.core.nodes import Equal, Less
from certeq.core.text import only_if
from certeq.numeric.analysis.roots import simplest
from certeq.proofs.prover import new_search
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.trusted.kernel import Goal
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.satisfaction import Complies

_MOST_CUTS = 14
End = Fraction | None  # None is infinite


def characterised(formula: Formula, x: sp.Symbol, low: Expr, high: Expr, seconds: float) -> Formula:
    """The same claim within the range, with comparisons of x where a `satisfies(…)` is settled."""
    atoms = list(sp.ordered(formula.expr.atoms(Complies)))
    needs = [need.condition for need in formula.requirements if is_concrete(need.condition)]
    defined = Goal((), sp.true).given(*(need for need in needs if not need.has(Complies)))
    ends = _outer(low, -1), _outer(high, 1)
    found = {atom: _settled(defined.asking(atom), x, *ends, seconds / len(atoms)) for atom in atoms}
    return Formula(substitute(formula.expr, found), formula.requirements)


def _outer(end: Expr, side: int) -> End:
    if end.is_infinite:
        return None
    near = end if end.is_Rational else sp.Rational(round(float(end) * 1000) + 2 * side, 1000)
    return Fraction(near.p, near.q)


def _settled(goal: Goal, x: sp.Symbol, low: End, high: End, seconds: float) -> Boolean:
    """A stretch that is not all one way is cut at its simplest fraction, where thresholds mostly lie."""
    search, claim = new_search(seconds), goal.claim
    pieces = deque(
        only_if(low is None or low != high, [(low, high)]) + [(e, e) for e in {low, high} if e is not None]
    )
    holds, fails, cuts = [], [], 0
    with suppress(TimeLimitError):
        while pieces:
            a, b = pieces.popleft()
            where = _between(x, a, b)
            here = goal.given(where)
            if point := a is not None and a == b:
                here = goal.asking(substitute(claim, {x: sp.Rational(a)})).given(where)
            if search.prove(here.asking(sp.false)) or search.prove(here.asking(~here.claim)):
                fails.append(where)
            elif search.prove(here):
                holds.append(where)
            elif not point and (cuts := cuts + 1) <= _MOST_CUTS:
                middle = simplest(a, b)
                pieces += [(middle, middle), (a, middle), (middle, b)]
    return sp.Or(*holds, sp.And(claim, *(~each for each in fails)))


def _between(x: sp.Symbol, a: End, b: End) -> Boolean:
    if a is not None and a == b:
        return Equal(x, sp.Rational(a))
    above = sp.true if a is None else Less(sp.Rational(a), x)
    return sp.And(above, sp.true if b is None else Less(x, sp.Rational(b)))
