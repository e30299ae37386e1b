"""The mean value theorem for smooth unknown functions.

A comparison that is a tie at some value of a variable follows from the sign of its derivative on each side.
There are many ways to go on, so the search is short and counts its steps.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, permutations

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.core.sign_sets import ZERO, product_of
from certeq.proofs.sampling.ranges import bounds, by_name, zeros
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.moments import sides
from certeq.proofs.tactics.numbers import as_real, calls
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.trusted.kernel import Goal, Proof, Prover
from certeq.proofs.trusted.rules.algebra import Bound, compared
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.functions import properties
from certeq.proofs.trusted.rules.logic import cases, cut, suppose
from certeq.proofs.trusted.rules.mean_value import from_anchor, regular
from certeq.proofs.trusted.rules.pruning import forks, prune
from certeq.proofs.trusted.rules.quantifiers import generalise, instantiate
from certeq.proofs.trusted.rules.reshaping import by_division, by_logarithms
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.unknowns import base, domain_of, is_smooth, name_of

_MOST_ORDER = 4  # of a run of derivatives
_STEPS = 12  # uses of the theorem, for each level of effort


def by_slopes(goal: Goal, search: Search) -> Proof | None:
    smooth = any(is_smooth(goal.functions, name_of(call)) for call in calls([goal.claim]))
    if not (search.effort and smooth and comparison(goal.claim)):
        return None
    search.trying("the mean value theorem")
    return _Slopes(search).follow(goal, min(2 + search.effort, _MOST_ORDER))


def by_curvature(goal: Goal, search: Search) -> Proof | None:
    """Pratt's comparison: scaled to touch at one point, the more risk averse utility lies below the other."""
    called = calls([goal.claim, *filter(comparison, goal.facts)])
    names = sorted({name_of(call) for call in called})
    rising = [name for name in names if "positive" in properties(goal.functions, name + "'")]
    x, y = fresh(goal, "x"), fresh(goal, "y")
    for u, v in permutations(rising, 2) if search.effort else ():
        gains = (sp.Function(f)(x) - sp.Function(f)(y) for f in (u, v))
        slopes = [sp.Function(f + "'")(y) for f in (v, u)]
        below = AtMost(*(gain * slope for gain, slope in zip(gains, slopes, strict=True)))
        placed = (domain_of(goal.functions, f).interior.contains(t) for f in (u, v) for t in (x, y))
        general = goal.keeping(lambda fact: isinstance(fact, ForAll)).given(inside := sp.And(*placed))
        bends = (sp.Function(f + "''") for f in (u, v))
        points = list(dict.fromkeys(call.args[0] for call in called if name_of(call) in (u, v)))
        if len(points) < 2 or not all(map(general.has, bends)) or seems_false(general, below):
            continue
        if shown := by_slopes(general.asking(below), search):
            lemma = ForAll(y, ForAll(x, sp.Implies(inside, below)))
            return first(_touching(goal, search, lemma, shown, at, points) for at in points)
    return None


def _touching(
    goal: Goal, search: Search, lemma: ForAll, shown: Proof, at: Expr, points: list[Expr]
) -> Proof | None:
    def general(premise: Goal) -> Proof | None:
        if isinstance(premise.claim, ForAll | sp.Implies):
            return search.apply(
                generalise if isinstance(premise.claim, ForAll) else suppose, premise, by=general
            )
        return shown

    def used(premise: Goal) -> Proof | None:
        chosen = [(lemma, (at, point)) for point in points if point != at]
        return search.apply(
            instantiate, premise, chosen, by=lambda g: as_real(g.keeping(comparable), search.quick)
        )

    def comparable(fact: Boolean) -> bool:
        return not fact.has(ForAll)

    return search.apply(cut, goal, lemma, by=[general, used])


def by_branches(goal: Goal, search: Search, prove: Prover) -> Proof | None:
    """Each branch of the claim's kinks in turn, where arithmetic on them all at once would be too hard."""
    if not (fork := next(forks(goal.claim), None)):
        return prove(goal)
    onwards = partial(by_branches, search=search, prove=prove)
    if signs_from(goal.facts).holds(fork.test) is None:
        return search.apply(cases, goal, fork.test, by=onwards)
    return search.apply(prune, goal, [], by=[partial(as_real, search=search.quick), onwards])


class _Slopes:
    def __init__(self, search: Search) -> None:
        self.search, self.steps = search, count()
        self.real: Prover = partial(as_real, search=search.quick)

    def settle(self, goal: Goal, order: int) -> Proof | None:
        if seems_false(goal, goal.claim):
            return None
        return self.real(goal) or (self.follow(goal, order) if order and comparison(goal.claim) else None)

    def follow(self, goal: Goal, order: int) -> Proof | None:
        search, (term, _) = self.search, compared(goal)
        onwards = partial(self.settle, order=order)
        if any(forks(term)):
            return by_branches(goal, search, onwards)
        for factor in sp.Mul.make_args(sp.factor_terms(term)):
            if factor.is_Symbol:
                return self._each_side(goal, factor, sp.S.Zero, partial(self._divided, factor, onwards))
        if len(sp.Add.make_args(term)) == 2 and goal.has(ForAll):
            return (
                self._in_logarithms(goal, order)
                or self._as_a_ratio(goal, order)
                or self._from_a_tie(goal, order)
            )
        return self._from_a_tie(goal, order)

    def _as_a_ratio(self, goal: Goal, order: int) -> Proof | None:
        """u''(x) + a*u'(x) has the sign of u''(x)/u'(x) + a."""
        positive = (c for c in calls([goal.claim]) if "positive" in properties(goal.functions, name_of(c)))
        onwards = partial(self._from_a_tie, order=order)
        return first(self._divided(call, onwards, 1, goal) for call in positive)

    def _divided(self, factor: Expr, onwards: Prover, side: int, goal: Goal) -> Proof | None:
        return self.search.apply(by_division, goal, factor, frozenset({side}), by=[self.real, onwards])

    def _in_logarithms(self, goal: Goal, order: int) -> Proof | None:
        """Two products compare as their rates of growth do, which is how u''/u' comes in."""
        term, _ = compared(goal)
        right, left = sides(term)
        if len(sp.Add.make_args(term)) != 2 or 0 in (left, right) or term.has(sp.log) or not goal.has(ForAll):
            return None
        by: list[Prover] = [self.real, partial(self._from_a_tie, order=order)]
        return first(
            self.search.apply(by_logarithms, goal, *pair, by=by) for pair in ((left, right), (-right, -left))
        )

    def _from_a_tie(self, goal: Goal, order: int) -> Proof | None:
        return first(
            self._each_side(goal, x, anchor, partial(self._from, x, anchor, order))
            for x, anchor in _ties(goal)
            if next(self.steps) < _STEPS * self.search.effort
        )

    def _each_side(
        self, goal: Goal, x: Expr, anchor: Expr, prove: Callable[[int, Goal], Proof | None]
    ) -> Proof | None:
        signs = signs_from(goal.facts).of(x - anchor)
        if len(signs) > 1:
            test = Less(anchor, x) if 1 in signs else Less(x, anchor)
            return self.search.apply(
                cases, goal, test, by=lambda case: self._each_side(case, x, anchor, prove)
            )
        return self.real(goal) if signs <= ZERO else prove(min(signs), goal)

    def _from(self, x: Expr, anchor: Expr, order: int, side: int, goal: Goal) -> Proof | None:
        _, allowed = compared(goal)
        far = bounds(goal.facts, x)[side > 0]
        rise = product_of(allowed, frozenset({side}))
        if {1, -1} <= rise:
            return None
        by: list[Prover] = [*[self.real] * 5, partial(self.settle, order=order - 1)]
        return self.search.apply(from_anchor, goal, x, side, Bound(anchor, True), far, ZERO, rise, by=by)


def _ties(goal: Goal) -> Iterator[tuple[Expr, Expr]]:
    """A variable, and a value at which two calls have one argument and the claim's sides are the same."""
    term, _ = compared(goal)
    called = calls([term])
    ties = []
    for x in by_name({x for call in called for x in call.free_symbols}):
        if regular(term, x, True, goal.functions) is not sp.false:
            pairs = ((a, b) for a in called for b in called if base(name_of(a)) == base(name_of(b)))
            anchors = [z for a, b in pairs for z in zeros(a.args[0] - b.args[0], x)]
            anchors += [sp.S.Zero, *(bound.at for side in bounds(goal.facts, x) for bound in side)]
            for anchor in dict.fromkeys(anchors):
                if not unreal(value := substitute(term, {x: anchor})) and sp.expand_mul(value) == 0:
                    ties.append((x, anchor))
    # The variable in the fewest calls leaves the simplest derivative.
    yield from sorted(ties, key=lambda tie: sum(tie[0] in call.free_symbols for call in called))
