"""Counterexamples to an axiom: replayed exactly against its definition, and made simpler."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations
from typing import Any, NamedTuple

import sympy as sp
from sympy import Rational

from certeq.core.errors import CerteqError
from certeq.numeric.compare import preference
from certeq.proofs.trusted.axioms import COALESCING, NAMES, ORDERS, Axiom, Operations, Payoffs, ordering
from certeq.symbolic.lotteries.lottery import Branch, Finite, finite, mix
from certeq.symbolic.lotteries.shapes import ranked
from certeq.symbolic.terms.printing import amount, latex, text
from certeq.symbolic.theories.antisymmetry import not_antisymmetric
from certeq.symbolic.theories.theory import Theory

RELATIONS = {1: "≻", 0: "~", -1: "≺"}
_TYPESET = {1: r" \succ ", 0: r" \sim ", -1: r" \prec "}
_EXACT = Operations(
    mix,
    lambda lottery, c: finite((x + c, p) for x, p in lottery.branches),
    lambda lottery, k: finite((k * x, p) for x, p in lottery.branches),
)
_CHANCES = [Rational(*pair) for pair in ((1, 2), (1, 3), (2, 3), (1, 4), (3, 4), (1, 5), (4, 5), (1, 10))]


class Case(NamedTuple):
    """Rational values for the letters of an axiom's definition."""

    lotteries: tuple[Finite, ...]
    parameter: tuple[Rational, ...] = ()  # one, if the axiom has one

    @classmethod
    def of(cls, lotteries: Iterable[Iterable[tuple[Any, Any]]], parameter: Iterable[Any]) -> "Case":
        ranked = (sorted(branches, reverse=True) for branches in lotteries)
        return cls(tuple(Finite(tuple(Branch(*b) for b in each)) for each in ranked), tuple(parameter))

    @property
    def complexity(self) -> tuple[Any, ...]:
        """Fewer branches are simpler, then shorter numbers, then smaller ones."""
        branches = [branch for lottery in self.lotteries for branch in lottery.branches]
        numbers = [*(number for branch in branches for number in branch), *self.parameter]
        repeats = len(branches) - sum(len(set(lottery.payoffs)) for lottery in self.lotteries)
        length = sum(len(str(n.p)) + (n.q > 1) * len(str(n.q)) for n in numbers)
        length += sum(2 * (x.q > 1) + 3 * (10**20 % x.q > 0) for x, _ in branches)
        return repeats, len(branches), length, sum(abs(n.p) + n.q for n in numbers)


class Comparison(NamedTuple):
    names: tuple[str, str]  # as in the definition
    first: Finite
    second: Finite
    sign: int

    def __str__(self) -> str:
        return f"{self.first} {RELATIONS[self.sign]} {self.second}"

    def to_json(self) -> dict[str, str]:
        prefers = {1: "first", 0: "neither", -1: "second"}[self.sign]
        return {"first": str(self.first), "second": str(self.second), "prefers": prefers}


@dataclass(frozen=True)
class Witness:
    """A case at which an axiom fails. Only `replay` should make one."""

    axiom: Axiom
    case: Case
    comparisons: tuple[Comparison, ...]

    @property
    def lotteries(self) -> tuple[Finite, ...]:
        return self.case.lotteries

    @property
    def parameters(self) -> dict[str, Rational]:
        return dict(zip(self.axiom.parameter, self.case.parameter, strict=True))

    @property
    def rank(self) -> tuple[Any, ...]:
        """A witness that rests on no tie convinces more, and one that starts from A ≻ B reads best."""
        signs = [comparison.sign for comparison in self.comparisons]
        return 0 in signs, self.case.complexity, -signs[0]

    def __str__(self) -> str:
        given = [f"{n} = {each}" for n, each in zip(self.axiom.letters, self.lotteries, strict=True)]
        given += [f"{n} = {(text if n == 't' else amount)(v)}" for n, v in self.parameters.items()]
        found = (f" {RELATIONS[each.sign]} ".join(each.names) for each in self.comparisons)
        return f"{', '.join(given)}: {', '.join(found)}"

    def latex(self) -> str:
        given = [f"{n} = {each.latex()}" for n, each in zip(self.axiom.letters, self.lotteries, strict=True)]
        given += [f"{name} = {latex(value)}" for name, value in self.parameters.items()]
        found = (_TYPESET[each.sign].join(each.names) for each in self.comparisons)
        return r",\; ".join(given) + r":\quad " + r",\; ".join(found).replace("mix", r"\operatorname{mix}")


@lru_cache(maxsize=1 << 14)
def exact_sign(theory: Theory, a: Finite, b: Finite) -> int | None:
    """None where the comparison is undefined, undecided or too large."""
    try:
        return preference(theory, a, b)
    except CerteqError:
        return None


def replay(theory: Theory, axiom: Axiom, payoffs: Payoffs, case: Case) -> Witness | None:
    """The witness, if the case meets the axiom's conditions and breaks its conclusion."""
    if not all(map(axiom.allows, case.parameter)) or not _supposed(axiom, *case.lotteries):
        return None
    pairs = axiom.pairs(_EXACT, *case.lotteries, *case.parameter)
    for each in (*case.lotteries, *(lottery for pair in pairs for lottery in pair)):
        proper = sum(each.probabilities) == 1 and min(each.probabilities) > 0
        if not (proper and all(map(payoffs.contain, each.payoffs))):
            return None
    signs: list[Any] = [exact_sign(theory, a, b) for a, b in pairs]
    if None in signs or axiom.holds(*signs) is not sp.false:
        return None
    names = axiom.pairs(NAMES, *axiom.letters, *axiom.parameter)
    rows = zip(names, pairs, signs, strict=True)
    return Witness(axiom, case, tuple(Comparison(name, *pair, sign) for name, pair, sign in rows))


def simplest(theory: Theory, payoffs: Payoffs, witness: Witness, replays: int) -> Witness:
    """Step to a simpler witness nearby for as long as there is one. It must read the same both ways."""
    seen = {witness.case}
    while True:
        nearby = {case for case in _neighbours(witness.case) if case.complexity <= witness.case.complexity}
        for case in sorted(nearby - seen, key=lambda case: (case.complexity, _numbers(case))):
            seen.add(case)
            found = replay(theory, witness.axiom, payoffs, case) if len(seen) <= replays else None
            if found and found.rank < witness.rank:
                witness = found
                break
        else:
            break
    for _, a, b, sign in witness.comparisons:
        if exact_sign(theory, b, a) not in (-sign, None):
            raise not_antisymmetric(a, b)
    return witness


def _supposed(axiom: Axiom, a: Finite, b: Finite, c: Finite | None = None) -> bool:
    """What the axiom asks of the lotteries themselves."""
    if axiom in ORDERS:
        return all(condition is sp.true for condition in ordering(axiom, ranked(a), ranked(b)))
    if axiom is COALESCING and c:
        places = combinations(range(len(c.branches)), 2)
        joined = (_joined(c, i, j) for i, j in places if c.payoffs[i] == c.payoffs[j])
        return any(sorted(each) == sorted(a.branches) for each in joined)
    return True


def _joined(lottery: Finite, kept: int, dropped: int) -> list[tuple[Any, Any]]:
    extra = lottery.probabilities[dropped]
    return [(x, p + extra if i == kept else p) for i, (x, p) in enumerate(lottery.branches) if i != dropped]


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
        yield _joined(lottery, i, j)
        (x, p), (y, q) = branches[i], branches[j]
        others = [branch for k, branch in enumerate(branches) if k not in (i, j)]
        chances = {*_CHANCES, *_rounded(p)} if j == i + 1 else ()
        yield from ([*others, (x, r), (y, p + q - r)] for r in chances if 0 < r < p + q)


def _plainer(x: Rational) -> set[Rational]:
    return {*map(Rational, (0, 1, 2, int(x), int(x) + 1, int(x / 2))), x - sp.sign(x), *_rounded(x)} - {x}


def _rounded(x: Rational) -> set[Rational]:
    return {Rational(f"{float(x):.{digits}g}") for digits in (1, 2, 3, 4)}
