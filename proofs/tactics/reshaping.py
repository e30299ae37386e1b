"""Reshape a comparison so that its derivative loses something: divide, take or undo logarithms, or square."""

from collections.abc import Iterator
from contextlib import suppress
from math import lcm

import sympy as sp
from sympy import Expr

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import Less
from certeq.core.sign_sets import NEGATIVE, POSITIVE, ZERO
from certeq.proofs.sampling.ranges import by_name
from certeq.proofs.sampling.samples import samples, signs_at
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.derivatives import differentiating
from certeq.proofs.tactics.variables import split
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof
from certeq.proofs.trusted.rules.algebra import compared
from certeq.proofs.trusted.rules.logic import cases, cut, rewrite
from certeq.proofs.trusted.rules.reshaping import (
    by_division,
    by_exponentials,
    by_logarithms,
    by_roots,
    by_squares,
)
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.terms.algebra import apply

_MOST_DIVISORS = 3
_LARGE_POWER = 30  # of a sum, which is better not multiplied out
_MOST_DEGREE = 6  # of a root that becomes a variable


def divide(goal: Goal, search: Search) -> Proof | None:
    def by(divisor: Expr) -> Proof | None:
        if (seen := signs_at(divisor, samples(goal))) in (POSITIVE, NEGATIVE):
            provers = [search.shallower.prove, differentiating(search)]
            return search.apply(by_division, goal, divisor, seen, by=provers)
        if len(seen) > 1 and sp.count_ops(divisor) < 8:
            test = Less(0, divisor) if 1 in seen else Less(divisor, 0)
            return search.apply(cases, goal, test, by=search.shallower.prove)
        return None

    return first(map(by, _divisors(goal)))


def _divisors(goal: Goal) -> Iterator[Expr]:
    """The coefficient of each log; and of the highest and the lowest power of an exponential."""
    term, _ = compared(goal)
    with suppress(InapplicableError):
        ring = Ring(signs_from(goal.facts), [term], laws=True)
        top, bottom, _ = ring.of(term)
        found = []
        for i, generator in enumerate(ring.generators):
            degrees = sorted({ks[i] for ks in top.monoms()}) if generator.free_symbols else []
            if generator.is_Symbol or len(degrees) < 2:
                continue
            is_log = isinstance(generator, MONOTONE) and not KNOWN[generator.func].is_positive
            for degree in degrees[-1:] if is_log else (degrees[-1], degrees[0]):
                part = ring.context.from_dict({ks: c for ks, c in top.terms() if ks[i] == degree})
                if is_log:
                    part /= ring.context.gen(i) ** int(degree)
                found.append((not is_log, len(part), ring.term(part) / ring.term(bottom)))
        divisors = dict.fromkeys(divisor for *_, divisor in sorted(found, key=lambda each: each[:2]))
        yield from [divisor for divisor in divisors if divisor.free_symbols][:_MOST_DIVISORS]


def logarithms(goal: Goal, search: Search) -> Proof | None:
    """Where one side has a power or an exponential as a factor."""
    term, _ = compared(goal)
    where = samples(goal)
    for part in filter(_has_power, term.args if term.is_Add else ()):
        left, right = (part, part - term) if signs_at(part, where) == POSITIVE else (term - part, -part)
        provers = [search.shallower.prove, differentiating(search)]
        positive = signs_at(left, where) == signs_at(right, where) == POSITIVE
        if positive and (proof := search.apply(by_logarithms, goal, left, right, by=provers)):
            return proof
    return None


def products(goal: Goal, search: Search) -> Proof | None:
    """Each side is one product of positive powers, so that its logarithm is a sum."""
    if not (sides := _product_sides(goal)):
        return _positive_sums(goal, search)

    def summed(premise: Goal) -> Proof | None:
        for side in sides:
            whole = apply(sp.log, side)
            if (parts := split(whole, signs_from(premise.facts))) != whole and premise.claim.has(whole):
                return search.apply(rewrite, premise, whole, parts, by=[search.quick.prove] * 2 + [summed])
        return onwards.prove(premise)

    onwards = search.at(max(search.effort, 1 if _large_powers(goal.claim) else 0))
    return search.apply(by_logarithms, goal, *sides, by=[search.quick.prove, summed])


def _product_sides(goal: Goal) -> tuple[Expr, Expr] | None:
    """The greater and the lesser, if there are nested exponentials, symbolic exponents or large ones."""
    stated = comparison(goal.claim)
    if not stated or not stated[0].is_Add or len(terms := stated[0].args) != 2:
        return None
    hard = [f for term in terms for f in sp.Mul.make_args(term) if _has_power(f) and not f.exp.is_Rational]
    if len(hard) < 2 and not _large_powers(stated[0]):
        return None
    signs = signs_from(goal.facts)
    pairs = ((a, -b) for a, b in (terms, terms[::-1]) if signs.positive(a) and signs.positive(-b))
    return next(pairs, None)


def _positive_sums(goal: Goal, search: Search) -> Proof | None:
    """First show that the sums under large powers are positive."""
    signs = signs_from(goal.facts)
    bases = sp.ordered({node.base for node in _large_powers(goal.claim) if not signs.positive(node.base)})
    lemmas = [Less(0, base) for base in bases if search.quick.prove(goal.asking(Less(0, base)))]
    return search.apply(cut, goal, *lemmas) if lemmas else None


def _large_powers(term: Expr) -> list[Expr]:
    powers = (node for node in term.atoms(sp.Pow) if node.base.is_Add and node.exp.is_Integer)
    return [node for node in powers if abs(node.exp) >= _LARGE_POWER]


def exponentials(goal: Goal, search: Search) -> Proof | None:
    return search.apply(by_exponentials, goal, by=search.shallower.prove)


def _has_power(product: Expr) -> bool:
    factors = (factor for factor in sp.Mul.make_args(product) if factor.free_symbols)
    return any(isinstance(f, sp.exp) or (f.is_Pow and not f.exp.is_Integer) for f in factors)


def squares(goal: Goal, search: Search) -> Proof | None:
    """Where squaring leaves fewer terms with a square root."""
    term, _ = compared(goal)
    rooted = list(filter(_has_power, sp.Add.make_args(term)))
    odd = any(not (2 * power.exp).is_Integer for power in term.atoms(sp.Pow))
    if not rooted or odd or term.has(*MONOTONE):
        return None
    above = [part for part in rooted if signs_from(goal.facts).of(part) <= POSITIVE | ZERO]
    left = sp.Add(*above) if above else term - sp.Add(*rooted)
    fewer = len(rooted) <= 3 and len(above) < 3 and (above or len(rooted) < 3)
    nested = any(_has_power(part) for root in term.atoms(sp.Pow) for part in sp.Add.make_args(root.base))
    then = search.shallower if nested or len(rooted) > 1 > len(above) - 1 else search
    return search.apply(by_squares, goal, left, by=[search.shallower.prove, then.prove]) if fewer else None


def roots(goal: Goal, search: Search) -> Proof | None:
    """Where several variables stand under roots, as factors, make each the power of a new variable."""
    degrees: dict[Expr, int] = {}
    for root in goal.claim.atoms(sp.Pow):
        for factor in sp.Mul.make_args(root.base) if root.exp.is_Rational and root.exp.q > 1 else ():
            if factor.is_Symbol:
                degrees[factor] = lcm(degrees.get(factor, 1), root.exp.q)
    if len(degrees) < 2 or max(degrees.values()) > _MOST_DEGREE or goal.has(sp.exp, sp.log):
        return None
    new = {x: (sp.Symbol(f"{x}'"), degrees[x]) for x in by_name(degrees)}
    return search.apply(by_roots, goal, new, by=[search.shallower.prove, search.prove])
