"""Where a claim in one unknown is true: its solution set, as points and the open intervals between them.

A claim is evaluated on a piece from the signs known there. When it asks for another sign, the piece is cut
at that term's roots. Branches, divisors and radicands are asked for first, so each term that is cut
at its roots is analytic on its piece.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import groupby
from math import ceil, floor
from typing import Any, Literal, NamedTuple

import sympy as sp
from flint import ctx
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, ends, logic
from certeq.core.errors import LimitError
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Relation, Whole, branches_of, node_count
from certeq.core.sign import Point
from certeq.core.sign_sets import ANY, SignSet
from certeq.core.zero import is_zero
from certeq.numeric.analysis.factors import as_quotient, sign_factors
from certeq.numeric.analysis.intervals import Enclosures
from certeq.numeric.analysis.isolation import (
    Isolation,
    Stretch,
    may_vanish_throughout,
    polynomial_signs,
    sign_there,
)
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.taylor import symbols
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula

Outcome = Literal["true", "false", "undefined", "undecided"]
BUDGET = 1500  # parts of an interval, for the sign of one term
_MOST_POLES = 30
_MOST_WHOLE = 200  # whole numbers that a term may pass on one piece


class Piece(NamedTuple):
    """An open interval, or a point if `low is high`."""

    low: Root
    high: Root
    outcome: Outcome


class Helper:
    """What a higher floor can add. Guesses are checked; `shows` is trusted."""

    def zeros(self, term: Expr, x: sp.Symbol) -> Iterable[Expr]:
        return ()

    def shows(self, condition: Boolean, x: sp.Symbol, low: Root, high: Root) -> bool:
        """Whether the condition is proved for every x strictly between the two."""
        return False


class NeedsSignError(Exception):
    """The piece must be cut at the roots of a term."""


class UnsettledError(Exception):
    """A term has no value on the piece, or none that is known."""


@dataclass(frozen=True)
class Cell:
    """A piece, with the signs known on it."""

    x: sp.Symbol
    low: Root
    high: Root
    known: Mapping[Expr, SignSet]
    helper: Helper

    @property
    def value(self) -> Expr | None:
        """Of x, at a point that is known exactly."""
        return self.low.exact if self.low is self.high else None

    def truth(self, condition: Boolean) -> Truth:
        wanted: dict[Expr, bool] = {}  # true for those that only `Whole` needs, which cuts at many points

        def atom(atom: Boolean) -> Truth:
            try:
                return self.atom(atom)
            except NeedsSignError as need:
                wanted.setdefault(need.args[0], isinstance(atom, Whole))
            except (UnsettledError, LimitError):
                pass
            return None

        if (truth := logic(condition, atom)) is None and wanted:
            raise NeedsSignError(min(wanted, key=lambda term: (wanted[term], node_count(term))))
        return truth

    def atom(self, atom: Boolean) -> Truth:
        if isinstance(atom, Relation) and {sp.oo, -sp.oo} & set(atom.args):
            return Point().holds(atom)
        if self.value is not None and symbols(atom) <= {self.x} and not atom.has(Binder):
            return Point({self.x: self.value}).holds(atom)
        if isinstance(atom, Relation):
            signs = self.signs(self.resolved(atom.lhs) - self.resolved(atom.rhs))
            return True if signs <= atom.signs else None if signs & atom.signs else False
        if isinstance(atom, Whole):
            return self._whole(self.resolved(atom.args[0]))
        if self.helper.shows(atom, self.x, self.low, self.high):
            return True
        return False if self.helper.shows(sp.Not(atom), self.x, self.low, self.high) else None

    def resolved(self, expr: Expr) -> Expr:
        """An equal term that has no branches, and is analytic on the piece."""
        if expr == self.x and self.value is not None:
            return self.value
        if isinstance(expr, Binder):
            raise UnsettledError
        if not symbols(expr) and not expr.has(If, Kink, Binder):
            return expr
        if isinstance(expr, If | Kink):
            test, then, otherwise = branches_of(expr)
            if (truth := self.truth(test)) is None:
                raise UnsettledError
            return self.resolved(then if truth else otherwise)
        args = [self.resolved(arg) for arg in expr.args]
        if expr.func is sp.log or (expr.is_Pow and not (args[1].is_Integer and args[1] >= 0)):
            side = self.sign(args[0])
            if expr.is_Pow and side == 0 and (rise := self.sign(args[1])) >= 0:
                return sp.S(1 - rise)
            if side == 0 or (side < 0 and not (expr.is_Pow and args[1].is_Integer)):
                raise UnsettledError
        if expr.func is sp.gamma and symbols(args[0]) and self.sign(args[0] - 1) < 0:
            return self._past_poles(args[0])
        return expr if tuple(args) == expr.args else apply(expr.func, *args)

    def _past_poles(self, z: Expr) -> Expr:
        """Gamma(z), with the poles nearest to the piece written as divisors."""
        for n in range(1, _MOST_POLES):
            if self.sign(z + n - 1) > 0:
                return apply(sp.gamma, z + n) / sp.Mul(*(z + j for j in range(n)))
        raise UnsettledError

    def sign(self, expr: Expr) -> int:
        if len(signs := self.signs(expr)) > 1:
            raise UnsettledError
        return min(signs)

    def signs(self, expr: Expr) -> SignSet:
        """Of a resolved term."""
        each = [frozenset(s**k for s in self._signs(core)) for core, k in sign_factors(expr, self.x)]
        return reduce(lambda a, b: frozenset(s * t for s in a for t in b), each, frozenset({1}))

    def strict_sign(self, expr: Expr) -> int:
        """As far as it is known already, or 0."""
        try:
            return self.sign(expr) if symbols(expr) else 0
        except (NeedsSignError, UnsettledError):
            return 0

    def _signs(self, core: Expr) -> SignSet:
        if not symbols(core):
            return _constant_signs(core)
        if core not in self.known:
            raise NeedsSignError(core)
        return self.known[core]

    def _whole(self, term: Expr) -> Truth:
        if not symbols(term):
            return Point().holds(Whole(term))
        with ctx.workprec(128):
            enclosure = Enclosures(self.x, {self.x: (self.low.low, self.high.high)}, self.strict_sign).of(
                term
            )
        if not enclosure.high - enclosure.low < _MOST_WHOLE:
            return None
        wholes = range(ceil(ends(enclosure.low)[0]), floor(ends(enclosure.high)[0]) + 1)
        return self.truth(sp.Or(*(Equal(term, n) for n in wholes)))

    def cut(self, core: Expr, budget: int) -> Iterator["Cell"]:
        for low, high, signs in self._stretches(core, budget):
            yield type(self)(self.x, low, high, {**self.known, core: signs}, self.helper)

    def _stretches(self, core: Expr, budget: int) -> list[Stretch]:
        x, low, high = self.x, self.low, self.high
        if may_vanish_throughout(core, x, low, high) and is_zero(
            core, holds=lambda c: (isinstance(c, Less) and self.strict_sign(c.rhs - c.lhs) > 0) or None
        ):
            return [Stretch(low, high, frozenset({0}))]
        if low is high:
            return [
                Stretch(low, high, ANY if (side := sign_there(core, x, low)) is None else frozenset({side}))
            ]
        if (quotient := as_quotient(core, x)) and (
            found := polynomial_signs(quotient[0], core, x, low, high)
        ):
            return found
        found = Isolation(core, x, self.strict_sign).signs(low, high, self.helper.zeros(core, x), budget)
        return [
            part._replace(signs=self._shown(core, part, found[max(i - 1, 0) : i + 2]))
            for i, part in enumerate(found)
        ]

    def _shown(self, core: Expr, part: Stretch, nearby: list[Stretch]) -> SignSet:
        """On an undecided stretch, try for a proof that the term keeps the sign that it has next to it."""
        sides = {side for other in nearby if other.signs != ANY for side in other.signs} - {0}
        if part.signs == ANY and part.low is not part.high and len(sides) < 2:
            for side in sides or (1, -1):
                for relation, signs in ((Less, {side}), (AtMost, {0, side})):
                    if self.helper.shows(relation(0, side * core), self.x, part.low, part.high):
                        return frozenset(signs)
        return part.signs


def solution_set(
    claim: Formula,
    x: sp.Symbol,
    low: Any,
    high: Any,
    budget: int = BUDGET,
    helper: Helper | None = None,
    cell: type[Cell] = Cell,
) -> list[Piece]:
    """From `low` to `high`, which are constants or infinite. Open intervals and points take turns."""
    first, last = (Root.at(low),) * 2 if low == high else (Root.at(low), Root.at(high))
    parts = dict.fromkeys([(first, first), (first, last), (last, last)])
    stack = [(cell(x, a, b, {}, helper or Helper()), 0) for a, b in reversed(parts) if a.finite or a is not b]
    needs = [need.condition for need in claim.requirements]
    pieces = []
    while stack:
        here, met = stack.pop()
        try:
            while met < len(needs) and (truth := here.truth(needs[met])):
                met += 1
            if met == len(needs):
                outcome: Outcome = _OUTCOMES[here.truth(claim.expr)]
            else:  # a later requirement may fail where this one is undecided
                failed = truth is False or any(here.truth(need) is False for need in needs[met + 1 :])
                outcome = "undefined" if failed else "undecided"
            pieces.append(Piece(here.low, here.high, outcome))
        except NeedsSignError as need:
            stack += [(part, met) for part in here.cut(need.args[0], budget)][::-1]
    return pieces


class Run(NamedTuple):
    """The longest interval with one outcome, and whether it holds each of its ends."""

    low: Root
    high: Root
    outcome: Outcome
    closed: tuple[bool, bool]


def runs(pieces: Iterable[Piece]) -> Iterator[Run]:
    for outcome, group in groupby(pieces, lambda piece: piece.outcome):
        first, last = (parts := list(group))[0], parts[-1]
        yield Run(first.low, last.high, outcome, (first.low is first.high, last.low is last.high))


def only_solution(pieces: list[Piece]) -> Root | bool | None:
    """The one point at which the claim is true; False if there is none, or more; None if undecided."""
    true = [piece for piece in pieces if piece.outcome == "true"]
    if len(true) > 1 or any(piece.low is not piece.high for piece in true):
        return False
    if any(piece.outcome == "undecided" for piece in pieces):
        return None
    if not true:
        return False
    true[0].low.recognise()
    return true[0].low


_OUTCOMES: dict[Truth, Outcome] = {True: "true", False: "false", None: "undecided"}


@lru_cache(maxsize=1 << 12)
def _constant_signs(term: Expr) -> SignSet:
    return ANY if (side := Point().sign(term)) is None else frozenset({side})
