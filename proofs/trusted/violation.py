"""The exact replay of a case against an axiom's definition: the only code that can make a `Violation`."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import sympy as sp
from sympy import Rational

from certeq.core.errors import CerteqError
from certeq.numeric.compare import preference
from certeq.proofs.trusted.axioms import (
    COALESCING,
    NAMES,
    ORDERS,
    Axiom,
    Operations,
    Payoffs,
    Statement,
    ordering,
)
from certeq.symbolic.lotteries.lottery import Branch, Finite, finite, mix
from certeq.symbolic.lotteries.shapes import ranked
from certeq.symbolic.terms.printing import amount, latex, text
from certeq.symbolic.theories.theory import Theory

RELATIONS = {1: "≻", 0: "~", -1: "≺"}
_TYPESET = {1: r" \succ ", 0: r" \sim ", -1: r" \prec "}
EXACT = Operations(
    mix,
    lambda lottery, c: finite((x + c, p) for x, p in lottery.branches),
    lambda lottery, k: finite((k * x, p) for x, p in lottery.branches),
)
_SEAL = object()


class Case(NamedTuple):
    """Rational values for the letters of an axiom's definition."""

    lotteries: tuple[Finite, ...]
    parameter: tuple[Rational, ...] = ()  # one, if the axiom has one

    @classmethod
    def of(cls, lotteries: Iterable[Iterable[tuple[Any, Any]]], parameter: Iterable[Any]) -> "Case":
        ranked = (sorted(branches, reverse=True) for branches in lotteries)
        return cls(tuple(Finite(tuple(Branch(*b) for b in each)) for each in ranked), tuple(parameter))

    @property
    def numbers(self) -> list[Rational]:
        return [
            *(n for lottery in self.lotteries for branch in lottery.branches for n in branch),
            *self.parameter,
        ]


class MarginSign(NamedTuple):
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
class Violation:
    """A case at which a theory breaks an axiom."""

    theory: Theory
    axiom: Axiom
    payoffs: Payoffs
    case: Case
    comparisons: tuple[MarginSign, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only `replay` makes a violation")

    @property
    def statement(self) -> Statement:
        return Statement(self.theory, self.axiom, self.payoffs)

    @property
    def lotteries(self) -> tuple[Finite, ...]:
        return self.case.lotteries

    @property
    def parameters(self) -> dict[str, Rational]:
        return dict(zip(self.axiom.parameter, self.case.parameter, strict=True))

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


def replay(theory: Theory, axiom: Axiom, payoffs: Payoffs, case: Case) -> Violation | None:
    """None unless the case meets the axiom's conditions and breaks its conclusion."""
    if (len(case.lotteries), len(case.parameter)) != (len(axiom.letters), len(axiom.parameter)):
        return None
    if not all(isinstance(number, Rational) for number in case.numbers):
        return None
    if not all(map(axiom.allows, case.parameter)) or not supposed(axiom, *case.lotteries):
        return None
    pairs = axiom.pairs(EXACT, *case.lotteries, *case.parameter)
    for each in (*case.lotteries, *(lottery for pair in pairs for lottery in pair)):
        proper = sum(each.probabilities) == 1 and min(each.probabilities) > 0
        if not (proper and all(map(payoffs.contain, each.payoffs))):
            return None
    signs: list[Any] = [exact_sign(theory, a, b) for a, b in pairs]
    if None in signs or axiom.holds(*signs) is not sp.false:
        return None
    names = axiom.pairs(NAMES, *axiom.letters, *axiom.parameter)
    rows = zip(names, pairs, signs, strict=True)
    comparisons = tuple(MarginSign(name, *pair, sign) for name, pair, sign in rows)
    return Violation(theory, axiom, payoffs, case, comparisons, _SEAL)


def supposed(axiom: Axiom, a: Finite, b: Finite, c: Finite | None = None) -> bool:
    """What the axiom asks of the lotteries themselves."""
    if axiom in ORDERS:
        return all(condition is sp.true for condition in ordering(axiom, ranked(a), ranked(b)))
    if axiom is COALESCING and c:
        places = combinations(range(len(c.branches)), 2)
        wholes = (joined(c, i, j) for i, j in places if c.payoffs[i] == c.payoffs[j])
        return any(sorted(each) == sorted(a.branches) for each in wholes)
    return True


def joined(lottery: Finite, kept: int, dropped: int) -> list[tuple[Any, Any]]:
    extra = lottery.probabilities[dropped]
    return [(x, p + extra if i == kept else p) for i, (x, p) in enumerate(lottery.branches) if i != dropped]
