"""A table of signs in small steps, which a reader can follow: factors, the odds, and a turning value."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Less
from certeq.core.sign_sets import NONNEGATIVE, POSITIVE
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.derivatives import from_inside, turning_points
from certeq.proofs.tactics.polynomials import factors
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.rules.algebra import compared, factored
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.logic import cases, cut
from certeq.proofs.trusted.rules.reshaping import by_division
from certeq.proofs.trusted.rules.signs import comparison, signs_from, stating
from certeq.proofs.trusted.rules.variables import change_variables
from certeq.symbolic.terms.algebra import substitute


def by_turning_value(goal: Goal, search: Search, x: sp.Symbol) -> Proof | None:
    """The term is least where its derivative in x is 0, and there it holds only the other symbols."""

    def onwards(part: Goal) -> Proof | None:
        return search.quick.prove(part) or (by_turning_value(part, search, x) if part.claim.has(x) else None)

    if not comparison(goal.claim):
        return None
    term, signs = compared(goal)[0], signs_from(goal.facts)
    if sum(factor.has(x) for factor, _ in factored(term, signs)) > 1:
        return factors(goal, search, onwards)
    if {x, 1 - x} <= {power.base for power in term.atoms(sp.Pow) if not power.exp.is_Integer}:
        return _in_odds(goal, search, x)
    parts = _by_monomial(term, x)
    for gap in (side * c for c in parts.values() for side in (1, -1)):
        if signs.of(gap) == NONNEGATIVE:  # at the end of a parameter's range, a part may drop out
            return search.apply(cases, goal, Less(0, gap), by=[onwards, search.shallower.prove])

    def inside(part: Goal) -> Proof | None:
        return first(_from_least(part, search, x, at) for at in _turns(part, compared(part)[0], x))

    for divisor in _divisors(goal, x, parts):
        provers = [search.quick.prove, inside]
        if (
            proof := inside(goal)
            if divisor == 1
            else search.apply(by_division, goal, divisor, POSITIVE, by=provers)
        ):
            return proof
    return None


def _from_least(goal: Goal, search: Search, x: sp.Symbol, at: Expr) -> Proof | None:
    """The value at the turning point is a lemma, as both sides of the point need it."""
    term, allowed = compared(goal)

    def without_x(lemma: Goal) -> Proof | None:
        return search.shallower.prove(lemma.keeping(lambda fact: not fact.has(x)))

    if (least := stating(substitute(term, {x: at}), allowed)) in (sp.true, sp.false):
        return from_inside(goal, search, x, at)
    return search.apply(cut, goal, least, by=[without_x, lambda rest: from_inside(rest, search, x, at)])


def _turns(goal: Goal, term: Expr, x: Expr) -> list[Expr]:
    """With positive factors where that can be, as in g/(1 - g)."""
    signs, points = signs_from(goal.facts), []
    for point in (each for each in turning_points(goal, term, x) if {1, -1} <= signs.of(x - each)):
        powers = (
            f.as_base_exp() if f.is_Pow and f.exp.is_Integer else (f, 1) for f in sp.Mul.make_args(point)
        )
        points.append(
            sp.Mul(*((-1) ** k * (-b) ** k if b.is_Add and signs.positive(-b) else b**k for b, k in powers))
        )
    return points


def _in_odds(goal: Goal, search: Search, x: sp.Symbol) -> Proof | None:
    t = fresh(goal, "t")
    provers = [search.quick.prove, search.quick.prove, lambda part: by_turning_value(part, search, t)]
    replaced = {x: t / (1 + t), 1 - x: 1 / (1 + t)}
    return search.apply(change_variables, goal, {t: x / (1 - x)}, replaced, [Less(0, t)], by=provers)


def _by_monomial(term: Expr, x: Expr) -> dict[Expr, Expr]:
    parts: dict[Expr, Expr] = {}
    for part in sp.Add.make_args(term):
        c, monomial = part.as_independent(x, as_Add=False)
        parts[monomial] = parts.get(monomial, sp.S.Zero) + c
    return parts


def _divisors(goal: Goal, x: Expr, parts: dict[Expr, Expr]) -> Iterator[Expr]:
    """The positive monomials that leave a turning point in closed form, the simplest point first."""
    signs, sizes = signs_from(goal.facts), {}
    for divisor in (each for each in dict.fromkeys([sp.S.One, *parts]) if signs.positive(each)):
        quotient = sp.Add(*(c * monomial / divisor for monomial, c in parts.items()))
        if points := _turns(goal, quotient, x):
            sizes[divisor] = min(sum(not p.exp.is_Integer for p in z.atoms(sp.Pow)) for z in points)
    return iter(sorted(sizes, key=sizes.__getitem__))
