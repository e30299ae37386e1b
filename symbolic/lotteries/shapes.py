"""Ranking: how a lottery becomes what a theory receives.

A formula is built once for each *shape*. A numeric lottery gives values to its shape's symbols; a
symbolic one falls into cases.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cmp_to_key
from itertools import islice
from typing import NamedTuple

import sympy as sp
from flint import fmpq
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.nodes import AtMost, Equal, Less, Relation
from certeq.core.sign import decided
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery, decided_sign
from certeq.symbolic.lotteries.ranks import Ranking
from certeq.symbolic.terms.binders import Binder

_UNKNOWN = (Binder, AppliedUndef)  # numbers without symbols, whose signs are not known


class Shape(NamedTuple):
    branches: int
    losses: int


@dataclass(frozen=True, repr=False)
class Ranked(Finite):
    """Best first, the likelier first among equals, with no branch of probability 0."""

    loss_count: int = 0

    @property
    def losses(self) -> tuple[Branch, ...]:
        return self.items[len(self.items) - self.loss_count :]

    @property
    def shape(self) -> Shape:
        return Shape(len(self.items), self.loss_count)


@dataclass(frozen=True, repr=False)
class InOrder(Finite):
    """Like `Ranked`, except that it is not known which payoffs are losses."""


def ranked(lottery: Finite) -> Ranked:
    """Rank a lottery that has no symbols."""
    if isinstance(lottery, Ranked):
        return lottery
    if lottery.merges:
        return next(cases(lottery))[1]  # type: ignore[return-value]

    def order(a: Branch, b: Branch) -> int:
        return decided_sign(b.payoff - a.payoff) or decided_sign(b.probability - a.probability)

    def fractions(branch: Branch) -> list[fmpq]:
        return [-fmpq(part.p, part.q) for part in branch]

    rational = all(part.is_Rational for branch in lottery.items for part in branch)
    items = tuple(sorted(lottery.items, key=fractions if rational else cmp_to_key(order)))
    return Ranked(items, rescaled=lottery.rescaled, loss_count=len(lottery.losses))


@cache
def template(shape: Shape, side: str) -> Ranked:
    """The lottery of this shape with a symbol for each payoff and probability. No user's name clashes."""
    places = range(1, shape.branches + 1)
    chances = [sp.Symbol(f"_p{side}{i}") for i in places] if shape.branches > 1 else [sp.S.One]
    items = tuple(Branch(sp.Symbol(f"_x{side}{i}"), p) for i, p in zip(places, chances, strict=True))
    return Ranked(items, loss_count=shape.losses)


def values(lottery: Ranked, side: str) -> dict[sp.Symbol, Expr]:
    """What the symbols of the lottery's template stand for."""
    pairs = zip(template(lottery.shape, side).items, lottery.items, strict=True)
    return {s: v for symbols, branch in pairs for s, v in zip(symbols, branch, strict=True) if s.is_Symbol}


def cases(lottery: Lottery, *, rank: bool = True, signs: bool = True) -> Iterator[tuple[Boolean, Lottery]]:
    """Conditions that exclude each other and cover the lottery's domain, each with the lottery it gives.

    A theory that only takes expectations needs no ranks, only the branches of probability 0 dropped. Without
    `signs`, symbolic payoffs all pass for gains, which suits a theory that treats losses alike.
    """
    if not isinstance(lottery, Finite):
        ranks_itself = type(lottery).rank_expect is not Lottery.rank_expect
        yield sp.true, Ranking(lottery) if rank and not ranks_itself else lottery
    elif isinstance(lottery, Ranked):
        yield sp.true, lottery
    elif isinstance(lottery, InOrder):
        yield from ((test, Ranked(lottery.items, loss_count=n)) for test, n in _losses(lottery.items))
    elif not (lottery.merges or lottery.free_symbols or any(x.has(*_UNKNOWN) for x in lottery.payoffs)):
        yield sp.true, ranked(lottery)
    else:
        found = list(islice(_cases(lottery, rank, signs), limits.CASES.most + 1))
        limits.CASES.check(len(found))
        yield from found


def _cases(lottery: Finite, rank: bool, signs: bool) -> Iterator[tuple[Boolean, Lottery]]:
    for support, items in _supports(lottery.items):
        if items and not rank:
            yield support, Finite(_whole(items))
        elif items:
            for order, best_first in _orders(items, lottery.merges):
                for sides, losses in _losses(best_first) if signs else [(sp.true, 0)]:
                    yield support & order & sides, Ranked(_whole(best_first), loss_count=losses)


def _whole(items: tuple[Branch, ...]) -> tuple[Branch, ...]:
    """A lone branch has probability exactly 1, where a weighting function has its convention."""
    return items if len(items) > 1 else (Branch(items[0].payoff, sp.S.One),)


def _decided(condition: Boolean) -> Boolean:
    gaps = {atom: atom.lhs - atom.rhs for atom in condition.atoms(Relation)}  # as of z + 1 and z - 1
    condition = condition.xreplace({atom: atom.func(gap, 0) for atom, gap in gaps.items() if gap.is_Rational})
    return decided(condition)


def _supports(items: tuple[Branch, ...]) -> Iterator[tuple[Boolean, tuple[Branch, ...]]]:
    """The full support comes first."""
    place = next((i for i, branch in enumerate(items) if branch.probability.free_symbols), None)
    if place is None:
        yield sp.true, items
        return
    absent = Equal(items[place].probability, 0)
    for condition, rest in _supports(items[place + 1 :]):
        yield condition & ~absent, items[: place + 1] + rest
        yield condition & absent, items[:place] + rest


def _orders(items: tuple[Branch, ...], merges: bool) -> Iterator[tuple[Boolean, tuple[Branch, ...]]]:
    """Insert the last branch into each order of the others."""
    if len(items) == 1:
        yield sp.true, items
        return
    new = items[-1]

    def before(old: Branch) -> Boolean:
        likelier = Equal(old.payoff, new.payoff) & AtMost(new.probability, old.probability)
        return _decided(Less(new.payoff, old.payoff) | (sp.false if merges else likelier))

    def after(old: Branch) -> Boolean:
        return _decided(Less(old.payoff, new.payoff)) if merges else ~before(old)

    for condition, others in _orders(items[:-1], merges):
        for i in range(len(others) + 1):
            place = sp.And(*map(before, others[max(i - 1, 0) : i]), *map(after, others[i : i + 1]))
            if place is not sp.false:
                yield condition & place, (*others[:i], new, *others[i:])
        for i, (payoff, probability) in enumerate(others if merges else ()):
            if (same := _decided(Equal(payoff, new.payoff))) is not sp.false:
                both = Branch(payoff, probability + new.probability)
                yield condition & same, (*others[:i], both, *others[i + 1 :])


def _losses(best_first: tuple[Branch, ...]) -> Iterator[tuple[Boolean, int]]:
    for gains in range(len(best_first), -1, -1):
        last_gain = (AtMost(0, x) for x, _ in best_first[max(gains - 1, 0) : gains])
        first_loss = (Less(x, 0) for x, _ in best_first[gains : gains + 1])
        if (condition := sp.And(*map(_decided, (*last_gain, *first_loss)))) is not sp.false:
            yield condition, len(best_first) - gains
