"""Lotteries: finite ones with numeric or symbolic branches, arbitrary ones, and mixtures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError, UndecidedError
from certeq.core.nodes import AtMost, Equal, If
from certeq.core.sign import sign
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Expectation, RandomVariable, Surely
from certeq.symbolic.terms.formula import Requirement, guarded, quantified, record, require, require_defined
from certeq.symbolic.terms.printing import amount, latex, text

Curve = Callable[[Expr], Any]
_ROUNDING = sp.Rational(1, 10**6)  # how far from 1 probabilities may sum, to be rescaled


class Branch(NamedTuple):
    payoff: Expr
    probability: Expr


class NeedsBranchesError(InputError):
    """A theory asked for the branches of a lottery that has only expectations."""


class Lottery(ABC):
    """What a theory is given. Any lottery has expectations; a finite one also has branches, best first."""

    states: tuple[Branch, ...] = ()  # an act's payoff and probability in each state

    @abstractmethod
    def expect(self, f: Curve = lambda x: x) -> Expr:
        """E[f(payoff)]."""

    @abstractmethod
    def surely(self, condition: Curve) -> Boolean:
        """The condition holds for every payoff."""

    @property
    @abstractmethod
    def free_symbols(self) -> set[sp.Symbol]: ...

    @property
    def joint_states(self) -> set[RandomVariable]:
        """The states of the joint laws on which it depends."""
        return set()

    def given(self, state: RandomVariable, value: Expr) -> "Lottery":
        """What is left of it once one of those has a value."""
        return self

    @property
    def branches(self) -> tuple[Branch, ...]:
        raise NeedsBranchesError("this theory ranks or counts branches, so it needs finite lotteries")

    @property
    def gains(self) -> tuple[Branch, ...]:
        """The branches that pay 0 or more, best first."""
        return self.branches[: len(self.branches) - len(self.losses)]

    @property
    def losses(self) -> tuple[Branch, ...]:
        """The branches that pay less than 0, best first."""
        return tuple(branch for branch in self.branches if decided_sign(branch.payoff) < 0)

    @property
    def payoffs(self) -> tuple[Expr, ...]:
        return tuple(branch.payoff for branch in self.branches)

    @property
    def probabilities(self) -> tuple[Expr, ...]:
        return tuple(branch.probability for branch in self.branches)

    @property
    def cumulative(self) -> tuple[Expr, ...]:
        """0, p_1, p_1 + p_2, …, and exactly 1."""
        return (sp.S.Zero, *accumulate(self.probabilities[:-1]), sp.S.One)

    def rank_expect(self, u: Curve, w: Curve, w_loss: Curve | None = None) -> Expr:
        """Σ (w(P_i) - w(P_(i-1))) u(x_i). With `w_loss`, losses are weighted by it, from the worst."""
        total = sp.S.Zero
        parts = [(self.branches, w)] if w_loss is None else [(self.gains, w), (self.losses[::-1], w_loss)]
        for part, weight in parts:
            reached = [sp.S.Zero, *accumulate(branch.probability for branch in part)]
            if len(part) == len(self.branches):
                reached[-1] = sp.S.One
            steps = zip(part, pairwise(map(weight, reached)), strict=True)
            total += sp.Add(*((high - low) * u(branch.payoff) for branch, (low, high) in steps))
        return total

    def latex(self) -> str:
        return rf"\text{{{self}}}"

    def __repr__(self) -> str:
        return str(self)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


@dataclass(frozen=True, repr=False)
class Finite(Lottery):
    """Branches as typed. `finite` builds one and checks it."""

    items: tuple[Branch, ...]
    merges: bool = False  # symbolic payoffs that turn out equal are one branch, as after `mix`
    requirements: tuple[Requirement, ...] = ()  # on its symbols
    rescaled: bool = field(default=False, compare=False)
    states: tuple[Branch, ...] = field(default=(), kw_only=True)

    @property
    def branches(self) -> tuple[Branch, ...]:
        return self.items

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return {
            s for branch in self.items for part in branch if not part.is_Rational for s in part.free_symbols
        }

    def expect(self, f: Curve = lambda x: x) -> Expr:
        return sp.Add(*(p * f(x) for x, p in self.items))

    def surely(self, condition: Curve) -> Boolean:
        return sp.And(*map(condition, self.payoffs))

    def at(self, values: Mapping[sp.Symbol, Expr]) -> "Finite":
        lottery = finite((substitute(x, values), substitute(p, values)) for x, p in self.items)
        return merged(lottery.items) if self.merges else lottery

    def __str__(self) -> str:
        if len(self.items) == 1:
            return amount(self.items[0].payoff)
        # Only fractions can write every probability, so they are the one style that a whole result can keep.
        return f"({'; '.join(f'{amount(x)}, {text(p)}' for x, p in self.items)})"

    def latex(self) -> str:
        if len(self.items) == 1:
            return latex(self.items[0].payoff)
        return r"\left(" + r";\; ".join(f"{latex(x)}, {latex(p)}" for x, p in self.items) + r"\right)"


@dataclass(frozen=True, repr=False)
class Random(Lottery):
    """Any lottery at all: the law of a random variable, or of a payoff written in it, such as X + 1."""

    variable: RandomVariable
    payoff: Expr | None = None

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self._paid(self.variable).free_symbols)

    def expect(self, f: Curve = lambda x: x) -> Expr:
        return quantified(Expectation, Surely, self.variable, lambda draw: f(self._paid(draw)))

    def surely(self, condition: Curve) -> Boolean:
        return quantified(Surely, Surely, self.variable, lambda draw: condition(self._paid(draw)))

    def _paid(self, draw: Expr) -> Expr:
        return draw if self.payoff is None else substitute(self.payoff, {self.variable: draw})

    def __str__(self) -> str:
        return text(self._paid(self.variable))


@dataclass(frozen=True, repr=False)
class Mixture(Lottery):
    """`mix` of lotteries that are not both finite."""

    first: Lottery
    chance: Expr
    second: Lottery

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.first.free_symbols | set(self.chance.free_symbols) | self.second.free_symbols

    def expect(self, f: Curve = lambda x: x) -> Expr:
        total = sp.S.Zero
        for part, chance in self._possible_parts():
            mean = record(lambda part=part: require_defined(part.expect(f)))  # type: ignore[misc]
            with guarded(~Equal(chance, 0)):
                term = chance * mean.use()
            # A part that is never drawn need not have a mean.
            total += If(Equal(chance, 0), 0, term) if mean.requirements else term
        return total

    def surely(self, condition: Curve) -> Boolean:
        conditions = []
        for part, chance in self._possible_parts():
            with guarded(~Equal(chance, 0)):
                conditions.append(Equal(chance, 0) | part.surely(condition))
        return sp.And(*conditions)

    def _possible_parts(self) -> Iterator[tuple[Lottery, Expr]]:
        """A branch whose probability may be 0 is a part of its own."""
        for part, chance in self._parts():
            if isinstance(part, Finite) and any(p.free_symbols for p in part.probabilities):
                yield from ((sure(x), chance * p) for x, p in part.items)
            else:
                yield part, chance

    @property
    def joint_states(self) -> set[RandomVariable]:
        return self.first.joint_states | self.second.joint_states

    def given(self, state: RandomVariable, value: Expr) -> Lottery:
        return Mixture(self.first.given(state, value), self.chance, self.second.given(state, value))

    def _parts(self) -> tuple[tuple[Lottery, Expr], ...]:
        return (self.first, self.chance), (self.second, 1 - self.chance)

    def __str__(self) -> str:
        return f"mix({self.first}, {text(self.chance)}, {self.second})"


def decided_sign(constant: Expr) -> int:
    if constant.is_Rational:
        return int((constant.p > 0) - (constant.p < 0))
    if (result := sign(constant)) is None:
        raise UndecidedError(f"could not decide the sign of {text(constant)}")
    return result


def sure(payoff: Expr) -> Finite:
    return finite([(payoff, sp.S.One)])


def finite(branches: Iterable[tuple[Expr, Expr]]) -> Finite:
    """A checked lottery, from pairs of exact payoff and probability."""
    kept, needs = [], []
    for payoff, probability in branches:
        for part in (payoff, probability):
            if not part.is_Rational and part.has(sp.oo, -sp.oo, sp.nan, sp.zoo, sp.I):
                wanted = "in closed form" if part.has(Binder) else "finite real numbers"
                raise InputError(f"payoffs and probabilities must be {wanted}")
        if not probability.is_Rational and probability.free_symbols:
            needs.append(Requirement(AtMost(0, probability), "a probability cannot be negative"))
        elif (side := decided_sign(probability)) < 0:
            raise InputError(f"a probability cannot be negative, but one is {amount(probability)}")
        elif side == 0:
            continue
        kept.append(Branch(payoff, probability))
    limits.BRANCHES.check(len(kept))
    total = sp.Add(*(branch.probability for branch in kept))
    total = total if total.is_Rational else sp.expand_mul(total)
    if total.free_symbols:
        needs.append(Requirement(Equal(total, 1), "the probabilities must sum to 1"))
    elif total != 1 and decided_sign(total - 1) != 0:
        if decided_sign((total - 1) ** 2 - _ROUNDING**2) > 0:
            raise InputError(f"the probabilities sum to {amount(total)}, not to 1")
        return replace(finite((x, p / total) for x, p in kept), rescaled=True)
    return Finite(tuple(kept), requirements=tuple(needs))


def mix(first: Lottery, chance: Expr, second: Lottery) -> Lottery:
    """The first lottery with the given chance and otherwise the second, with equal payoffs merged."""
    need = Requirement(AtMost(0, chance) & AtMost(chance, 1), "mix needs a chance between 0 and 1")
    if not chance.free_symbols and decided_sign(chance * (1 - chance)) < 0:
        raise InputError(need.reason)
    if not (isinstance(first, Finite) and isinstance(second, Finite)):
        first, second = _law(first), _law(second)
        for part in (first, second):
            for requirement in part.requirements if isinstance(part, Finite) else ():
                require(requirement.condition, requirement.reason)
        require(need.condition, need.reason)
        return first if chance == 1 else second if chance == 0 else Mixture(first, chance, second)
    branches = [
        Branch(x, t * p) for part, t in ((first, chance), (second, 1 - chance)) for x, p in part.items
    ]
    needs = (*first.requirements, *second.requirements, *([need] if chance.free_symbols else []))
    return replace(merged(branches), requirements=needs, rescaled=first.rescaled or second.rescaled)


def _law(lottery: Lottery) -> Lottery:
    """A mixture is a lottery, even where its chance leaves only an act."""
    if isinstance(lottery, Finite) and lottery.states:
        return Finite(lottery.items, lottery.merges, lottery.requirements, lottery.rescaled)
    return lottery


def merged(branches: Iterable[Branch]) -> Finite:
    """With equal payoffs as one branch."""
    chances: dict[Expr, Expr] = {}
    for payoff, probability in branches:
        chances[payoff] = chances.get(payoff, 0) + probability
    lottery = finite(chances.items())
    return replace(lottery, merges=not all(payoff.is_Rational for payoff in chances))
