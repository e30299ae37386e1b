"""Proposals about expectations: how to read a comparison as one of draws, and what may relate several."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, reduce
from itertools import combinations, product
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.polys.matrices import DomainMatrix

from certeq.core.errors import InputError
from certeq.proofs.sampling.ranges import linear, zeros
from certeq.proofs.tactics.numbers import outermost
from certeq.proofs.trusted.kernel import Goal, InapplicableError
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.draws import Draws, integrand
from certeq.proofs.trusted.rules.expectation import Term
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Expectation, RandomVariable, expectations

_MOST_DEGREE = 4  # of a power of expectations that is multiplied out
_MOST_RELATED = 14  # expectations and products among which relations are sought


@cache
def depth(term: Any) -> int:
    """1 for E[X], 2 for E[(X - E[X])^2]."""
    inner = expectations(term)
    return max((depth(node) for node in inner if node != term), default=0) + (term in inner)


def laws(expectation: Expr) -> list[RandomVariable]:
    return sorted((variable.law for variable in integrand(expectation)[0]), key=str)


def as_terms(side: Expr, lifted: Collection[Expr]) -> list[Term]:
    """As a polynomial in these expectations. Elsewhere they count as numbers."""
    if side in lifted:
        return [Term(sp.S.One, (side,))]
    factors = side.args if side.is_Mul else ()
    if side.is_Pow and side.exp.is_Integer and 1 < side.exp <= _MOST_DEGREE:
        factors = (side.base,) * int(side.exp)
    if not any(node in lifted for node in outermost(side, Expectation)) or not (factors or side.is_Add):
        return [Term(side)]
    if side.is_Add:
        return [term for part in side.args for term in as_terms(part, lifted)]
    choices = product(*(as_terms(factor, lifted) for factor in factors))
    return [
        Term(sp.Mul(*(t.coefficient for t in c)), tuple(e for t in c for e in t.factors)) for c in choices
    ]


def sides(difference: Expr) -> tuple[Expr, Expr]:
    """Two sums without minus signs, of which the second less the first is the difference."""
    parts = sp.Add.make_args(difference)
    negative = [part for part in parts if part.as_coeff_Mul()[0] < 0]
    return -sp.Add(*negative), sp.Add(*(part for part in parts if part not in negative))


def parted(relation: sp.Basic) -> tuple[Expr, Expr]:
    """Its two sides; those of the difference, if one is 0."""
    return sides(relation.rhs - relation.lhs) if 0 in relation.args else (relation.lhs, relation.rhs)


def numerator(goal: Goal, term: Expr) -> Expr | None:
    """Of a term that divides by expectations: the factors of its numerator that hold one."""
    with suppress(InapplicableError):
        ring = Ring(signs_from(goal.facts), [term])
        factors = [(ring.term(factor), k) for factor, k in ring.factors(term)[1]]
        if any(k < 0 and factor.has(Expectation) for factor, k in factors):
            above = [factor for factor, k in factors if k > 0 and factor.has(Expectation)]
            return max(above, key=sp.count_ops, default=None)
    return None


def relations(
    goal: Goal, pool: Sequence[Expr], swapped: Sequence[RandomVariable] = ()
) -> Iterator[list[Term]]:
    """Sums of the expectations, their products over different laws, and 1, whose integrands cancel.

    With swapped laws, they cancel once the same with the first two draws exchanged is added.
    """
    pairs = [(a, b) for a, b in combinations(pool, 2) if not set(laws(a)) & set(laws(b))]
    pairs += [(e, e) for e in pool if laws(e) == list(swapped) and depth(e) == 1]
    joint = [laws(e) for e in pool]
    products = [pair for pair in pairs if any({*laws(pair[0]), *laws(pair[1])} <= set(own) for own in joint)]
    products.sort(key=lambda pair: sum(map(depth, pair)))
    columns = [(), *((e,) for e in pool), *products][:_MOST_RELATED]
    columns.sort(key=lambda column: sum(map(depth, column)) > len(column))
    draws = Draws(goal, taken=pool)
    turns = dict.fromkeys([(), tuple(swapped)])
    bodies = [sp.Add(*(sp.Mul(*draws.bodies(column, turn)) for turn in turns)) for column in columns]
    with suppress(InapplicableError):
        for row in _null_space(goal, bodies, set(draws.made.values())):
            yield [Term(c, column) for c, column in zip(row, columns, strict=True) if c != 0]


def _null_space(goal: Goal, bodies: list[Expr], draws: set[sp.Symbol]) -> list[list[Expr]]:
    ring = Ring(signs_from(goal.facts), bodies, laws=True)
    quotients = [ring.of(body) for body in bodies]
    common = reduce(lambda a, b: a * (b / a.gcd(b)), (quotient.bottom for quotient in quotients))
    names = {sp.Dummy(): g for g in ring.generators}
    random = [bool(g.free_symbols & draws) for g in ring.generators]
    rows: dict[Any, list[Expr]] = {}
    for column, quotient in enumerate(quotients):
        for powers, c in (quotient.top * (common / quotient.bottom)).terms():
            pairs = list(zip(names, map(int, powers), random, strict=False))
            row = rows.setdefault(tuple(k for _, k, drawn in pairs if drawn), [sp.S.Zero] * len(bodies))
            row[column] += sp.Rational(int(c.p), int(c.q)) * sp.Mul(
                *(x**k for x, k, drawn in pairs if not drawn)
            )
    if len(rows) > 60 or sum(sp.count_ops(cell) for row in rows.values() for cell in row) > 1500:
        return []
    matrix = DomainMatrix.from_list_sympy(len(rows), len(bodies), list(rows.values()))
    basis = matrix.nullspace().to_Matrix().tolist()
    divisors = [reduce(sp.gcd, row) for row in basis]
    return [
        [substitute(sp.cancel(c / d), names) for c in row] for row, d in zip(basis, divisors, strict=True)
    ]


def in_terms_of(body: Expr, g: Expr, t: sp.Symbol, variables: set[RandomVariable]) -> Iterator[Expr]:
    """Formulas f, without these variables, for which the body may be f(g)."""

    def guesses() -> Iterator[dict[Expr, Expr]]:
        yield {g: t}
        for core in sp.ordered(set(_cores(g, lambda node: bool(node.free_symbols & variables)))):
            if (pair := linear(g, core)) and pair[0] != 0:
                yield {core: (t - pair[1]) / pair[0]}
        for variable in variables if len(variables) == 1 else ():
            yield from ({variable: root} for root in zeros(g - t, variable)[:1])

    for guess in guesses():
        with suppress(InputError):
            f = substitute(body, guess)
            if f.free_symbols & variables and sp.count_ops(f) < 60:
                f = substitute(f, {a: sp.expand_mul(a) for a in f.atoms(sp.Add) if not a.has(Expectation)})
            if f.has(t) and f.free_symbols.isdisjoint(variables) and not unreal(f):
                yield f
                return


def _cores(term: Expr, varies: Callable[[Expr], bool]) -> Iterator[Expr]:
    if term.is_Add or term.is_Mul:
        yield from (core for arg in term.args for core in _cores(arg, varies))
    elif varies(term):
        yield term


def averaged(body: Expr, variables: Sequence[RandomVariable]) -> Expr:
    """E[body], as the notation builds it."""
    for variable in sorted(variables, key=str, reverse=True):
        body = Expectation(variable, body)
    return body
