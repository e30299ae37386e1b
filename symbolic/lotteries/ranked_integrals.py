"""Rank-dependent values of continuous lotteries.

The value is written by parts, as in Choquet's integral, so that w may jump and the lottery may have atoms.
"""

from dataclasses import dataclass
from functools import cmp_to_key, partial
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, If, Less, Relation
from certeq.core.sign import decided
from certeq.core.zero import is_zero
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.draws import affine
from certeq.symbolic.lotteries.gaps import excludes_zero, gaps
from certeq.symbolic.lotteries.lottery import Lottery, NeedsBranchesError, decided_sign
from certeq.symbolic.lotteries.moments import closed_form, elementary
from certeq.symbolic.lotteries.survival import Part, above, parts
from certeq.symbolic.lotteries.weights import PLACE, Weights, is_continuous_at
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Exists, Integral
from certeq.symbolic.terms.formula import Formula, require, switch
from certeq.symbolic.terms.inversion import preimages


def of_continuous(lottery: Lottery, u: Formula, gains: Weights, losses: Weights | None) -> Expr:
    if not (found := parts(lottery)):
        raise NeedsBranchesError(
            f"{lottery} has no distribution function in closed form, so it cannot be ranked"
        )
    if any(term.has(AppliedUndef) for term in (u.expr, *gains, *(losses or ()))):
        raise InputError("to rank a continuous lottery, the theory's functions must be given by formulas")
    needs = [need.condition for need in u.requirements if excludes_zero(need.condition)]
    if any(gap.is_number for part in found if part.law for gap in gaps(needs, PLACE, *part.ends)):
        raise InputError("to rank a continuous lottery, the utility must have no gap in the lottery's range")
    if losses is None and (exact := _of_normal(lottery, u.expr, gains)) is not None:
        return exact
    return _ByParts(lottery, _pieces(found), u).value(gains, losses)


def _of_normal(lottery: Lottery, u: Expr, weights: Weights) -> Expr | None:
    """With a linear u, the weights p^k give the mean of the least of k draws, which is known for k <= 3."""
    if not (isinstance(lottery, Continuous) and lottery.family == "normal" and (line := affine(u, [PLACE]))):
        return None
    w = weights.inside
    if not w.is_polynomial(PLACE) or sp.degree(w, PLACE) > 3:
        return None
    if not all(is_zero(weights.within(sp.S(end)) - value) for end, value in enumerate(weights[1:])):
        return None
    (mean, sd), (offset, (slope,)), terms = lottery.parameters, line, sp.Poly(w, PLACE)
    shortfall = (terms.nth(2) + 3 * terms.nth(3) / 2) / sp.sqrt(sp.pi)
    return (offset + slope * mean) * (weights.last - weights.first) - slope * sd * shortfall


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
        no_loss = sp.false if low is -sp.oo else decided(AtMost(0, low))
        no_gain = sp.false if high is sp.oo else decided(Less(high, 0))
        cases = (
            (no_loss, lambda: self._whole(gains)),
            (no_gain, lambda: self._whole(losses.dual)),
            (~no_loss & ~no_gain, lambda: self._split(sp.S.Zero, gains, losses)),
        )
        return switch(case for case in cases if case[0] is not sp.false)

    def _whole(self, weights: Weights) -> Expr:
        """From the least payoff if it has a utility, and else from a point within."""
        low, high, _ = self.pieces[0]
        if low is not -sp.oo and decided(self.u.at({PLACE: low}).domain) is sp.true:
            above_it = (self._by_parts(piece, weights, piece.survival) for piece in self.pieces)
            return self.u.use({PLACE: low}) * (weights.last - weights.first) + sp.Add(*above_it)
        part, *others = parts(self.lottery) or []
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
        atomless = all(part.law for part in parts(self.lottery) or ())
        return atomless and is_continuous_at(weights, sp.S.One, weights.last)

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
