"""Acts: a payoff for each state. Two acts share their states, and any other two lotteries are independent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.core.nodes import Equal
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, Random, decided_sign, finite, merged
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.formula import require
from certeq.symbolic.terms.printing import amount, latex, text

_OTHER_STATES = "two acts share their states, so they must"


@dataclass(frozen=True, repr=False)
class Act(Finite):
    """Its `states` are in order, as typed. Its branches are those of its law, with equal payoffs merged."""

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return {symbol for state in self.states for part in state for symbol in part.free_symbols}

    def at(self, values: Mapping[sp.Symbol, Expr]) -> "Act":
        return act([(substitute(x, values), substitute(p, values)) for x, p in self.states])

    def __str__(self) -> str:
        return f"act({'; '.join(self._written(amount, text))})"

    def latex(self) -> str:
        return r"\operatorname{act}\left(" + r";\; ".join(self._written(latex, latex)) + r"\right)"

    def _written(self, payoff: Callable[[Expr], str], chance: Callable[[Expr], str]) -> list[str]:
        equally_likely = len({p for _, p in self.states}) == 1
        return [payoff(x) if equally_likely else f"{payoff(x)}, {chance(p)}" for x, p in self.states]


def act(states: Sequence[tuple[Expr, Expr | None]]) -> Act:
    """From each state's payoff and probability. States with no probability share the rest equally."""
    given = [p for _, p in states if p is not None]
    rest = 1 - sp.Add(*given)
    if len(given) < len(states) and rest.is_Rational and rest < 0:
        raise InputError(f"the probabilities sum to {amount(1 - rest)}, which is more than 1")
    filled = [Branch(x, rest / (len(states) - len(given)) if p is None else p) for x, p in states]
    checked = finite(filled)
    if checked.rescaled:
        filled = [Branch(x, p / (1 - rest)) for x, p in filled]
    law = merged(checked.items)
    return Act(law.items, law.merges, checked.requirements, checked.rescaled, states=tuple(filled))


class State(NamedTuple):
    first: Expr  # the first lottery's payoff
    second: Expr
    probability: Expr


@dataclass(frozen=True)
class Pair:
    """The joint law of two lotteries."""

    a: Lottery
    b: Lottery

    @property
    def shared(self) -> bool:
        """Whether one draw decides both."""
        return bool(self.a.states and self.b.states) or self._state is not None

    @property
    def _state(self) -> RandomVariable | None:
        """The state of a joint law on which both depend."""
        if len(common := self.a.joint_states & self.b.joint_states) > 1:
            raise InputError("two lotteries can be compared only within one joint law")
        return next(iter(common), None)

    def _given(self, state: RandomVariable, value: Expr) -> "Pair":
        return Pair(self.a.given(state, value), self.b.given(state, value))

    @property
    def states(self) -> list[State]:
        """Those that can occur. Both lotteries must be finite."""
        if not (self.a.states and self.b.states):
            return [State(x, y, p * q) for (x, p), (y, q) in product(self.a.branches, self.b.branches)]
        return [State(x, y, p) for (x, p), (y, _) in zip(self.a.states, self.b.states, strict=True)]

    def expect(self, f: Callable[[Expr, Expr], Any]) -> Expr:
        """E[f(the first payoff, the second)]."""
        if (state := self._state) is not None:
            return Random(state.law).expect(lambda value: self._given(state, value).expect(f))
        if self.shared:
            return sp.Add(*(p * f(x, y) for x, y, p in self.states))
        return self.a.expect(lambda x: self.b.expect(lambda y: f(x, y)))

    def surely(self, condition: Callable[[Expr, Expr], Any]) -> Boolean:
        if (state := self._state) is not None:
            return Random(state.law).surely(lambda value: self._given(state, value).surely(condition))
        if self.shared:
            return sp.And(*(condition(x, y) for x, y, _ in self.states))
        return self.a.surely(lambda x: self.b.surely(lambda y: condition(x, y)))


def require_same_states(a: Lottery, b: Lottery) -> None:
    """Of two acts. Nothing is asked of other lotteries."""
    if not (a.states and b.states):
        return
    if len(a.states) != len(b.states):
        raise InputError(
            f"{_OTHER_STATES} have as many, but {a} has {len(a.states)} and {b} has {len(b.states)}"
        )
    for n, ((_, p), (_, q)) in enumerate(zip(a.states, b.states, strict=True), 1):
        reason = (
            f"{_OTHER_STATES} give them the same probabilities, but state {n} has {text(p)} and {text(q)}"
        )
        if (p - q).free_symbols:
            require(Equal(p, q), reason)
        elif decided_sign(p - q):
            raise InputError(reason)


def possible_states(a: Act, b: Act) -> Iterator[tuple[Boolean, Act, Act]]:
    """Cases that exclude each other, in each of which the acts keep just the states that can occur."""
    options = []
    for _, p in a.states:
        if p.free_symbols:
            options.append([(~Equal(p, 0), True), (Equal(p, 0), False)])
        else:
            options.append([(sp.true, decided_sign(p) != 0)])
    limits.CASES.check(2 ** sum(len(each) - 1 for each in options))
    for case in product(*options):
        if kept := [i for i, (_, occurs) in enumerate(case) if occurs]:
            chances = [a.states[i].probability for i in kept] if kept[1:] else [sp.S.One]
            first, second = (_on(each, kept, chances) for each in (a, b))
            yield sp.And(*(condition for condition, _ in case)), first, second


def _on(whole: Act, kept: list[int], chances: list[Expr]) -> Act:
    states = tuple(Branch(whole.states[i].payoff, p) for i, p in zip(kept, chances, strict=True))
    return Act(states, merges=True, states=states)
