"""The search for a simpler violation of an axiom, near one that is known."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import sympy as sp
from sympy import Rational

from certeq.proofs.trusted.violation import Case, Violation, exact_sign, joined, replay
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories.antisymmetry import not_antisymmetric

_CHANCES = [Rational(*pair) for pair in ((1, 2), (1, 3), (2, 3), (1, 4), (3, 4), (1, 5), (4, 5), (1, 10))]


def complexity(case: Case) -> tuple[int, ...]:
    """Fewer branches are simpler, then shorter numbers, then smaller ones."""
    branches = [branch for lottery in case.lotteries for branch in lottery.branches]
    repeats = len(branches) - sum(len(set(lottery.payoffs)) for lottery in case.lotteries)
    length = sum(len(str(n.p)) + (n.q > 1) * len(str(n.q)) for n in case.numbers)
    length += sum(2 * (x.q > 1) + 3 * (10**20 % x.q > 0) for x, _ in branches)
    return repeats, len(branches), length, sum(abs(n.p) + n.q for n in case.numbers)


def rank(witness: Violation) -> tuple[bool, tuple[int, ...], int]:
    """A witness that rests on no tie convinces more, and one that starts from A ≻ B reads best."""
    signs = [comparison.sign for comparison in witness.comparisons]
    return 0 in signs, complexity(witness.case), -signs[0]


def simplest(witness: Violation, replays: int) -> Violation:
    """Step to a simpler witness nearby for as long as there is one. It must read the same both ways."""
    theory, payoffs, seen = witness.theory, witness.payoffs, {witness.case}
    while True:
        nearby = {case for case in _neighbours(witness.case) if complexity(case) <= complexity(witness.case)}
        for case in sorted(nearby - seen, key=lambda case: (complexity(case), _numbers(case))):
            seen.add(case)
            found = replay(theory, witness.axiom, payoffs, case) if len(seen) <= replays else None
            if found and rank(found) < rank(witness):
                witness = found
                break
        else:
            break
    for _, a, b, sign in witness.comparisons:
        if exact_sign(theory, b, a) not in (-sign, None):
            raise not_antisymmetric(a, b)
    return witness


def _numbers(case: Case) -> tuple[Any, ...]:
    return [lottery.branches for lottery in case.lotteries], case.parameter


def _neighbours(case: Case) -> Iterator[Case]:
    lotteries, parameter = _numbers(case)
    amounts = {x for branches in lotteries for x, _ in branches}
    yield Case.of([*lotteries[1::-1], *lotteries[2:]], parameter)
    moves = [{x: (x - low) / k for x in amounts} for low in (0, min(amounts)) for k in (1, 2, 3, 5, 10)]
    moves += [{x: 10 * x for x in amounts}, *({x: y} for x in amounts for y in _plainer(x))]
    for move in moves:
        yield Case.of(([(move.get(x, x), p) for x, p in branches] for branches in lotteries), parameter)
    for value in parameter:
        yield from (Case.of(lotteries, [other]) for other in {*_plainer(value), *_CHANCES})
    for place, lottery in enumerate(case.lotteries):
        for branches in _variants(lottery):
            yield Case.of([*lotteries[:place], branches, *lotteries[place + 1 :]], parameter)


def _variants(lottery: Finite) -> Iterator[list[tuple[Any, Any]]]:
    branches = list(lottery.branches)
    for i, (x, p) in enumerate(branches):
        yield from ([*branches[:i], (y, p), *branches[i + 1 :]] for y in _plainer(x))
    for i, j in permutations(range(len(branches)), 2):
        yield joined(lottery, i, j)
        (x, p), (y, q) = branches[i], branches[j]
        others = [branch for k, branch in enumerate(branches) if k not in (i, j)]
        chances = {*_CHANCES, *_rounded(p)} if j == i + 1 else ()
        yield from ([*others, (x, r), (y, p + q - r)] for r in chances if 0 < r < p + q)


def _plainer(x: Rational) -> set[Rational]:
    return {*map(Rational, (0, 1, 2, int(x), int(x) + 1, int(x / 2))), x - sp.sign(x), *_rounded(x)} - {x}


def _rounded(x: Rational) -> set[Rational]:
    return {Rational(f"{float(x):.{digits}g}") for digits in (1, 2, 3, 4)}
