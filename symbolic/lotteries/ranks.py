"""Rank-dependent values of lotteries that have no branches to rank.

The value is the integral of u against -w(S), where S is the survival function. For a continuous lottery it is
written by parts, as in Choquet's integral, so that w may jump and the lottery may have atoms.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cmp_to_key, partial
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Relation
from certeq.core.sign import holds
from certeq.core.zero import is_zero
from certeq.symbolic.lotteries.dominance import dominates
from certeq.symbolic.lotteries.draws import is_abstract
from certeq.symbolic.lotteries.lottery import Branch, Curve, Finite, Lottery, NeedsBranchesError, decided_sign
from certeq.symbolic.lotteries.moments import closed_form, elementary
from certeq.symbolic.lotteries.survival import Part, above, parts
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Exists, Integral, RandomVariable, Throughout
from certeq.symbolic.terms.formula import Formula, quantified, record, require, require_defined, switch
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.laws import Dominance, RankMean, components

PLACE = sp.Symbol("_r")  # a payoff or a probability


class Weights(NamedTuple):
    """A weighting function: its formula in `PLACE`, strictly between 0 and 1, and its values at the two."""

    inside: Expr
    first: Expr
    last: Expr

    @classmethod
    def of(cls, w: Curve) -> "Weights":
        inside = quantified(Integral, Throughout, sp.Symbol("p"), w, sp.S.Zero, sp.S.One)  # for its domain
        return cls(substitute(inside.body, {inside.variable: PLACE}), sp.S(w(sp.S.Zero)), sp.S(w(sp.S.One)))

    @classmethod
    def combined(cls, multiples: Sequence[tuple[Expr, "Weights"]]) -> "Weights":
        return cls(*(sp.Add(*(k * w[part] for k, w in multiples)) for part in range(3)))

    @property
    def total(self) -> Expr:
        return self.last - self.first

    @property
    def dual(self) -> "Weights":
        """The same weights, counted from the other end."""
        return Weights(1 - self.within(1 - PLACE), 1 - self.last, 1 - self.first)

    def within(self, chance: Expr) -> Expr:
        return substitute(self.inside, {PLACE: chance})

    def at(self, chance: Expr) -> Expr:
        if chance in (0, 1):
            return self.last if chance else self.first
        return If(Equal(chance, 0), self.first, If(Equal(chance, 1), self.last, self.within(chance)))


@dataclass(frozen=True, repr=False)
class Ranking(Lottery):
    """What a theory that ranks payoffs is given in place of a lottery without branches."""

    lottery: Lottery

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.lottery.free_symbols

    def expect(self, f: Callable[[Expr], Any] = lambda x: x) -> Expr:
        return self.lottery.expect(f)

    def surely(self, condition: Callable[[Expr], Any]) -> Boolean:
        return self.lottery.surely(condition)

    @property
    def joint_states(self) -> set[RandomVariable]:
        return self.lottery.joint_states

    def given(self, state: RandomVariable, value: Expr) -> Lottery:
        return self.lottery.given(state, value)

    def rank_expect(self, u: Curve, w: Curve, w_loss: Curve | None = None) -> Expr:
        utility = record(lambda: sp.S(u(PLACE)))
        for need in utility.requirements:
            require(self.surely(lambda x, c=need.condition: substitute(c, {PLACE: x})), need.reason)  # type: ignore[misc]
        gains, losses = Weights.of(w), w_loss and Weights.of(w_loss)
        if is_abstract(self.lottery):
            if losses is None:
                return self._node(utility.expr, gains)
            gained, lost = If(AtMost(0, PLACE), utility.expr, 0), If(AtMost(0, PLACE), 0, utility.expr)
            return self._node(gained, gains) + self._node(lost, losses.dual)
        if not (found := parts(self.lottery)):
            raise NeedsBranchesError(
                f"{self} has no distribution function in closed form, so it cannot be ranked"
            )
        if any(term.has(AppliedUndef) for term in (utility.expr, *gains, *(losses or ()))):
            raise InputError("to rank a continuous lottery, the theory's functions must be given by formulas")
        return _ByParts(self.lottery, _pieces(found), utility).value(gains, losses)

    def _node(self, utility: Expr, weights: Weights) -> Expr:
        def scoped(t: sp.Symbol) -> tuple[Expr, ...]:
            return above(self.lottery, t), substitute(utility, {PLACE: t}), weights.within(t)

        return RankMean.bind(sp.Symbol("t"), scoped, weights.first, weights.last)

    def __str__(self) -> str:
        return str(self.lottery)


class _Piece(NamedTuple):
    low: Expr
    high: Expr
    survival: Expr  # in `PLACE`: smooth between the two, and strictly between 0 and 1


def _pieces(found: list[Part]) -> list[_Piece]:
    if len(found) == 1:
        return [_Piece(*found[0].ends, found[0].within(PLACE))]
    if any(part.chance.free_symbols for part in found):
        raise InputError("to rank a mixture with a continuous lottery, its chances must be numbers")
    edges = sorted({end for part in found for end in part.ends}, key=cmp_to_key(_order))

    def own(part: Part, low: Expr, high: Expr) -> Expr:
        if _order(high, part.ends[0]) <= 0:
            return sp.S.One
        return sp.S.Zero if _order(part.ends[1], low) <= 0 else part.within(PLACE)

    return [
        _Piece(low, high, sp.Add(*(part.chance * own(part, low, high) for part in found)))
        for low, high in pairwise(edges)
        if _order(low, high)
    ]


def _order(a: Expr, b: Expr) -> int:
    if a == b:
        return 0
    if {a, b} & {sp.oo, -sp.oo}:
        return 1 if a is sp.oo or b is -sp.oo else -1
    if (a - b).free_symbols:
        raise InputError("to rank a mixture with a continuous lottery, its payoffs must have a known order")
    return decided_sign(a - b)


@dataclass(frozen=True)
class _ByParts:
    lottery: Lottery
    pieces: list[_Piece]
    u: Formula

    def value(self, gains: Weights, losses: Weights | None) -> Expr:
        _require_no_jump(self.u)
        if losses is None:
            return self._whole(gains)
        low, high = self.pieces[0].low, self.pieces[-1].high
        no_loss = sp.false if low is -sp.oo else _decided(AtMost(0, low))
        no_gain = sp.false if high is sp.oo else _decided(Less(high, 0))
        cases = (
            (no_loss, lambda: self._whole(gains)),
            (no_gain, lambda: self._whole(losses.dual)),
            (~no_loss & ~no_gain, lambda: self._split(sp.S.Zero, gains, losses)),
        )
        return switch(case for case in cases if case[0] is not sp.false)

    def _whole(self, weights: Weights) -> Expr:
        """From the least payoff if it has a utility, and else from a point within."""
        low, high, _ = self.pieces[0]
        if low is not -sp.oo and _decided(self.u.at({PLACE: low}).domain) is sp.true:
            above_it = (self._by_parts(piece, weights, piece.survival) for piece in self.pieces)
            return self.u.use({PLACE: low}) * (weights.last - weights.first) + sp.Add(*above_it)
        (part, *others) = parts(self.lottery) or ()
        if part.law and not others:
            return self._split(part.offset + part.slope * part.law.middle, weights, None)
        middle = high - 1 if low is -sp.oo else low + 1 if high is sp.oo else (low + high) / 2
        return self._split(sp.S.Zero if (low, high) == (-sp.oo, sp.oo) else middle, weights, None)

    def _split(self, anchor: Expr, upper: Weights, lower: Weights | None) -> Expr:
        """Payoffs from the anchor up are weighted from the best, and the others from the worst."""
        reached, below = above(self.lottery, anchor, inclusive=True), lower or upper.dual
        mass = upper.at(reached) - upper.first + below.at(1 - reached) - below.first
        total = self.u.use({PLACE: anchor}) * (mass if lower else upper.last - upper.first)
        single = len(self.pieces) == 1  # its ends may be symbols, but the anchor lies between them
        for piece in self.pieces:
            if single or _order(anchor, piece.high) < 0:
                start = anchor if single or _order(piece.low, anchor) < 0 else piece.low
                total += self._by_parts(piece._replace(low=start), upper, piece.survival)
            if single or _order(piece.low, anchor) < 0:
                stop = anchor if single or _order(anchor, piece.high) < 0 else piece.high
                if lower is None and single and self._has_density(upper):
                    total += self._by_density(piece._replace(high=stop), upper)
                else:
                    total -= self._by_parts(piece._replace(high=stop), below, 1 - piece.survival)
        return total

    def _by_parts(self, piece: _Piece, weights: Weights, chance: Expr) -> Expr:
        return self._integral((weights.within(chance) - weights.first) * self.u.expr.diff(PLACE), piece)

    def _has_density(self, weights: Weights) -> bool:
        """Whether the weighted law has no atom, not even at its lower end."""
        smooth = not weights.inside.has(If, Kink) and all(part.law for part in parts(self.lottery) or ())
        at_one = record(lambda: require_defined(weights.inside)).at({PLACE: sp.S.One})
        return smooth and _decided(at_one.domain) is sp.true and is_zero(at_one.expr - weights.last)

    def _by_density(self, piece: _Piece, weights: Weights) -> Expr:
        """The same as by parts. In the lower tail it has no difference of two numbers that are nearly 1."""
        density = -substitute(weights.inside.diff(PLACE), {PLACE: piece.survival}) * piece.survival.diff(
            PLACE
        )
        return self._integral((self.u.expr - self.u.use({PLACE: piece.high})) * density, piece)

    def _integral(self, body: Expr, piece: _Piece) -> Expr:
        if (exact := closed_form(body, PLACE, partial(elementary, piece.low, piece.high))) is not None:
            return exact
        node = Integral.bind(sp.Symbol("t"), lambda t: substitute(body, {PLACE: t}), piece.low, piece.high)
        require(Exists(node), f"the rank-dependent value of {self.lottery} diverges")
        return node


def _decided(condition: Boolean) -> Boolean:
    truth = None if condition.free_symbols else holds(condition)
    return condition if truth is None else sp.S(truth)


def _require_no_jump(u: Formula) -> None:
    """The two branches of each switch agree where it turns."""
    positive = {part.rhs for part in sp.And.make_args(u.domain) if isinstance(part, Less) and part.lhs == 0}
    for node in u.expr.atoms(If):
        test, then, otherwise = node.args
        if PLACE not in test.free_symbols:
            continue
        edges = preimages(test.lhs - test.rhs, PLACE) if isinstance(test, Relation) else None
        steps = [substitute(then - otherwise, {PLACE: edge.value}) for edge in edges or ()]
        steps = [step.xreplace({sp.Pow(0, power): 0 for power in positive}) for step in steps]
        if edges is None or not all(map(is_zero, steps)):
            raise InputError("to rank a continuous lottery, the utility must have no jump")


def written_out(node: Dominance | RankMean) -> Any:
    """The same without the node, once its lotteries are finite. None if they are not."""
    lotteries = []
    for survival in node.inner[: 2 if isinstance(node, Dominance) else 1]:
        found = components(survival, node.variable)
        if found is None or any(part.variables for part in found):
            return None
        lotteries.append(Finite(tuple(Branch(part.payoff, part.chance) for part in found)))
    if isinstance(node, Dominance):
        return dominates(lotteries[0], lotteries[1], node.order)
    t, _, u, w, *ends = node.args
    weights, branches, terms = Weights(substitute(w, {t: PLACE}), *ends), lotteries[0].items, []
    for i, (payoff, probability) in enumerate(branches):
        ahead = ((AtMost if j < i else Less)(payoff, x) for j, (x, _) in enumerate(branches))
        before = sp.Add(*(If(test, p, 0) for test, (_, p) in zip(ahead, branches, strict=True)))
        weight = weights.at(before + probability) - weights.at(before)
        terms.append(If(Equal(probability, 0), 0, weight * substitute(u, {t: payoff})))
    return sp.Add(*terms)
