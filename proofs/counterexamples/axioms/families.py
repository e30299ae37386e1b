"""Violations of an axiom for a range of the theory's parameters, from one at a point."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, combinations, islice
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import If, Kink
from certeq.core.sign import Point
from certeq.proofs.counterexamples.axioms.grids import Hunt, far_grids, plain_grids
from certeq.proofs.sampling.ranges import linear
from certeq.proofs.trusted.axioms import AXIOMS
from certeq.proofs.trusted.kernel import InapplicableError
from certeq.proofs.trusted.rules.axioms.claims import Entries, case_of, compared, payoffs_of
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.violation import Violation
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.theories.satisfaction import Complies

Values = Mapping[Expr, Expr]
_FREE = sp.Symbol("_free")  # the one number of a case that depends on the parameters
_FIRST_GRIDS = 5


@lru_cache(maxsize=512)
def violation(claim: Complies, effort: int) -> Violation | None:
    """For a theory with no unknowns. At the lowest effort, only the plainest cases are tried."""
    if effort and (found := violation(claim, effort - 1)):
        return found
    with suppress(CerteqError):
        where = claim.theory, AXIOMS[claim.axiom], payoffs_of(claim)
        hunt, plain = Hunt(*where), plain_grids(*where)
        grids = (islice(plain, _FIRST_GRIDS), islice(plain, _FIRST_GRIDS, None), far_grids(*where))
        for _ in hunt.through(grids[effort] if effort < len(grids) else ()):
            if hunt.witness:
                return hunt.simplest()
    return None


class CaseFamily(NamedTuple):
    """A case with formulas in the parameters, the signs of its margins, and the samples where it has them."""

    entries: Entries
    signs: tuple[int, ...]
    reached: list[Values]


def widest(claim: Complies, found: Violation, at: Values, samples: Sequence[Values]) -> CaseFamily:
    """The violation, perhaps with one number as a formula, so that it stands at the most samples."""
    plain = tuple(tuple(map(tuple, each.branches)) for each in found.lotteries), found.case.parameter
    reached = [each for each in samples if all(each[x] == at[x] for x in claim.free_symbols)]
    best = CaseFamily(plain, tuple(each.sign for each in found.comparisons), reached)
    for entries, start in chain([(plain, sp.S.Zero)], _freed(plain)) if claim.free_symbols else ():
        with suppress(InapplicableError, CerteqError):
            allowed, margins = compared(claim, case_of(entries))
            for value in [start] if entries is plain else _choices(margins, entries, {**at, _FREE: start}):
                signs = _signs(allowed, margins, value, at)
                if signs and AXIOMS[claim.axiom].holds(*signs) is sp.false:
                    reached = [each for each in samples if _signs(allowed, margins, value, each) == signs]
                    if len(reached) > len(best.reached):
                        best = CaseFamily(_filled(entries, value), signs, reached)
        if len(best.reached) == len(samples):
            break
    return best


def _signs(allowed: Boolean, margins: list[Expr], value: Expr, at: Values) -> tuple[Any, ...]:
    """Empty where the axiom does not speak of the case."""
    number = substitute(value, at)
    if unreal(number) or not (point := Point({**at, _FREE: number})).holds(allowed):
        return ()
    signs = tuple(map(point.sign, margins))
    return () if None in signs else signs


def _freed(entries: Entries) -> Iterator[tuple[Entries, Expr]]:
    """With one number left free, and the value that it had: a chance, a payoff, or the payoffs' scale."""
    lotteries, parameter = entries

    def with_branches(i: int, changes: dict[int, tuple[Expr, Expr]]) -> Entries:
        branches = tuple(changes.get(j, branch) for j, branch in enumerate(lotteries[i]))
        return (*lotteries[:i], branches, *lotteries[i + 1 :]), parameter

    for i, branches in sorted(enumerate(lotteries), key=lambda pair: len(pair[1])):
        for (j, (x, p)), (k, (y, q)) in combinations(enumerate(branches), 2):
            yield with_branches(i, {j: (x, _FREE), k: (y, p + q - _FREE)}), p
        yield from ((with_branches(i, {j: (_FREE, p)}), x) for j, (x, p) in enumerate(branches))
    yield (tuple(tuple((_FREE * x, p) for x, p in branches) for branches in lotteries), parameter), sp.S.One


def _choices(margins: list[Expr], entries: Entries, at: Values) -> list[Expr]:
    """Where a margin is 0 on the branches taken at the point, and halfway from there to another landmark."""
    roots = [root for margin in margins for root in _roots(_smooth(margin, Point(at)))]
    numbers = [n for branches in entries[0] for branch in branches for n in branch]
    marks = [sp.S.Zero, *(z for n in numbers if n.has(_FREE) for z in _roots(n))]
    between = [(a + b) / 2 for a, b in combinations(dict.fromkeys([*roots, *marks]), 2)]
    found = (
        sp.cancel(each) if each.is_rational_function() else each
        for each in (*roots, *between, *(root + 1 for root in roots))
    )
    return [each for each in dict.fromkeys(found) if each.free_symbols]


def _smooth(term: Expr, point: Point) -> Expr:
    while term.has(If, Kink) and (fork := next(forks(term), None)):
        term = substitute(term, {fork.node: fork.then if point.holds(fork.test) else fork.otherwise})
    return term


def _roots(term: Expr) -> list[Expr]:
    if line := linear(term, _FREE):
        return [-line[1] / line[0]] if line[0] != 0 else []
    if not term.is_rational_function() or not (top := sp.cancel(term).as_numer_denom()[0]).has(_FREE):
        return []
    return [root for f, _ in sp.factor_list(top)[1] if sp.degree(f, _FREE) == 1 for root in _roots(f)]


def _filled(entries: Entries, value: Expr) -> Entries:
    def put(branch: tuple[Expr, Expr]) -> tuple[Expr, Expr]:
        return branch[0].xreplace({_FREE: value}), branch[1].xreplace({_FREE: value})

    return tuple(tuple(map(put, branches)) for branches in entries[0]), entries[1]
