"""The sign of a function that is analytic on an open interval: its roots, and its sign between them.

A polynomial's roots come from FLINT. Otherwise the interval is cut until, on each part, the function keeps
one sign, or is strictly monotone, or leaves an exact multiple root at an end.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from flint import ctx, fmpq_poly
from sympy import Expr

from certeq.core.balls import Box, ends, join, rational
from certeq.core.derivatives import diff
from certeq.core.sign import Point
from certeq.core.sign_sets import ANY, SignSet
from certeq.numeric.analysis.intervals import Enclosures
from certeq.numeric.analysis.roots import Root, between, sign_at, simplest
from certeq.numeric.analysis.taylor import ORDER, coefficients, derivatives, sign_of

_Key = tuple[int, ...]  # it sorts parts from left to right
_FINEST = 90  # bits: a part that is narrower, for its place, is left undecided
_FARTHEST = Fraction(2) ** 400  # and so is a part beyond this, or within its inverse of 0
_MOST_DERIVATIVES = 24
_MOST_SCALED = 16  # terms, up to which each is tried as the dominant one


class Stretch(NamedTuple):
    """An open interval, or a point if the two ends are one."""

    low: Root
    high: Root
    signs: SignSet


def sign_there(expr: Expr, x: sp.Symbol, place: Root) -> int | None:
    """None if it is not decided, or if the expression is singular there."""
    if not place.finite:
        return None
    if place.exact is not None:
        return sign_at(expr, x, place.exact)
    for accuracy in (64, 256, 1024):
        place.narrow(accuracy)
        with ctx.workprec(accuracy + 128):
            if side := sign_of(Box({x: place.ball()}).enclose(expr)):
                return side
    return None


def may_vanish_throughout(expr: Expr, x: sp.Symbol, low: Root, high: Root) -> bool:
    """False if one ball rules that out, which spares an exact test that is slow on a long sum."""
    if not low.high < high.low:
        return True
    with ctx.workprec(128):
        return not sign_of(Box({x: rational(between(between(low.high, high.low), high.low))}).enclose(expr))


def polynomial_signs(
    polynomial: fmpq_poly, expr: Expr, x: sp.Symbol, low: Root, high: Root
) -> list[Stretch] | None:
    """For an irreducible polynomial, which `expr` writes out."""
    with ctx.workprec(128):
        roots = [Root(expr, x, *ends(z.real)) for z, _ in polynomial.complex_roots() if z.imag.is_zero()]
    roots.sort(key=lambda root: root.low)
    if polynomial.degree() == 1:
        roots = [Root.at(-expr.xreplace({x: 0}) / expr.diff(x))]
    if polynomial.degree() == 2 and roots and polynomial.numer().height_bits() < 20:
        c, b, a = (sp.Rational(int(k.p), int(k.q)) for k in polynomial.coeffs())
        roots = [Root.at(-b / a / 2 + way * sp.sqrt(b * b / a / a / 4 - c / a)) for way in (-1, 1)]
    side = (1 if polynomial.leading_coefficient() > 0 else -1) * (-1) ** polynomial.degree()
    inside = []
    for root in roots:
        after, before = _order(low, root), _order(root, high)
        if after is None or before is None:
            return None
        side *= 1 if after else -1
        if after and before:
            inside.append(root)
    found = []
    for a, b in pairwise([low, *inside, high]):
        found += [Stretch(a, a, frozenset({0})), Stretch(a, b, frozenset({side}))]
        side = -side
    return found[1:]


def _order(a: Root, b: Root) -> bool | None:
    """Whether a < b."""
    for accuracy in (0, 200, 800, 3200):
        a.narrow(accuracy)
        b.narrow(accuracy)
        if a.high < b.low or b.high <= a.low:
            return bool(a.high < b.low)
        for known, root in ((a, b), (b, a)):
            within = known.exact is not None and root.low < known.low and known.high < root.high
            if within and sign_at(root.expr, root.x, known.exact) == 0:
                return False
        (a if a.exact is not None else b).narrow(2 * accuracy + 400)
    return None


class Isolation:
    def __init__(self, expr: Expr, x: sp.Symbol, known: Callable[[Expr], int]) -> None:
        """`known` gives the strict sign that a term keeps on the interval, or 0."""
        self.expr, self.x, self.known = expr, x, known
        self.at = cache(lambda place: sign_there(expr, x, place))
        self.multiplicity = cache(self._multiplicity)
        self.precision = 160

    def signs(self, low: Root, high: Root, guesses: Iterable[Expr], budget: int) -> list[Stretch]:
        """`guesses` are constants that may be roots. At most `budget` parts are looked into."""
        places = [low, high]
        for root in (Root.at(guess) for guess in guesses if sign_at(self.expr, self.x, guess) == 0):
            for i, (a, b) in enumerate(pairwise(tuple(places))):
                places[i + 1 : i + 1] = [root] if _order(a, root) and _order(root, b) else []
        done: list[tuple[_Key, Stretch]]
        done = [((i, 0), self._point(place)) for i, place in enumerate(places[1:-1], 1)]
        queue: deque[tuple[_Key, Root, Root]] = deque(
            ((i, 1), a, b) for i, (a, b) in enumerate(pairwise(places))
        )
        while queue:
            key, a, b = queue.popleft()
            with ctx.workprec(self.precision):
                if (budget := budget - 1) > 0 and (parts := self._settle(a, b)):
                    done += [((*key, i), part) for i, part in enumerate(parts)]
                elif budget > 0 and (cut := self._cut(a, b)):
                    done.append(((*key, 1), self._point(cut)))
                    queue += [((*key, 0), a, cut), ((*key, 2), cut, b)]
                else:
                    done.append((key, Stretch(a, b, ANY)))
        return _merged([part for _, part in sorted(done, key=lambda pair: pair[0])])

    def _point(self, place: Root) -> Stretch:
        return Stretch(place, place, ANY if (side := self.at(place)) is None else frozenset({side}))

    def _settle(self, a: Root, b: Root) -> list[Stretch] | None:
        def throughout(side: int) -> list[Stretch]:
            return [Stretch(a, b, frozenset({side}))]

        enclosures = Enclosures(self.x, {self.x: (a.low, b.high)}, self.known)
        side, trend = enclosures.of(self.expr)[2:]
        smooth = False
        if not (side or trend) and a.finite and b.finite:
            balls = derivatives(self.expr, self.x, join(a.ball(), b.ball()))
            side, trend, smooth = sign_of(balls[0]), sign_of(balls[1]), balls[0].is_finite()
            for end, turn in ((a, 1), (b, -1)) if smooth and not (side or trend) else ():
                if self.at(end) == 0 and (k := self.multiplicity(end)):
                    side = side or sign_of(balls[k]) * turn**k
        if not (side or trend or smooth) and not (self.at(a) and self.at(b)):
            side = _by_dominance(self.expr, self.x, enclosures)
            trend = 0 if side else _by_dominance(_slope(self.expr, self.x), self.x, enclosures)
        if not side and a.finite != b.finite:
            side = self._outwards(*((a, 1) if a.finite else (b, -1)), enclosures)
        if side or not trend:
            return throughout(side) if side else None
        first, last = self.at(a), self.at(b)
        if first in (0, trend) or last in (0, -trend):
            return throughout(trend if first in (0, trend) else -trend)
        if not (
            first
            and last
            and a.high < b.low
            and (self.at(Root.at(a.high)), self.at(Root.at(b.low))) == (first, last)
        ):
            return None
        (root := Root(self.expr, self.x, a.high, b.low)).recognise()
        pieces = (a, root, first), (root, root, 0), (root, b, last)
        return [Stretch(low, high, frozenset({s})) for low, high, s in pieces]

    def _outwards(self, end: Root, way: int, enclosures: Enclosures) -> int:
        """The sign on a half-line, if every derivative starts with it, up to one that keeps it."""
        slope, side = self.expr, self.at(end)
        for k in range(1, _MOST_DERIVATIVES):
            if not side or sp.count_ops(slope) > 60:
                break
            if enclosures.of(slope := _slope(slope, self.x)).sign * way**k == side:
                return side
            if sign_there(slope, self.x, end) != side * way**k:
                break
        return 0

    def _multiplicity(self, root: Root) -> int | None:
        slope = self.expr
        for k in range(1, ORDER + 1) if root.exact is not None else ():
            if sign_of(coefficients(self.expr, self.x, root.ball(), k)[k]):
                return k
            if sign_at(slope := _slope(slope, self.x), self.x, root.exact) != 0:
                break
        return None

    def _cut(self, a: Root, b: Root) -> Root | None:
        for end in (a, b):
            end.narrow(_FINEST + 30)
        low, high = a.high, b.low
        near, far = max(low, -high), max(high, -low)
        if (
            near > _FARTHEST
            or far < 1 / _FARTHEST
            or (a.finite and b.finite and (high - low) * 2**_FINEST < far)
        ):
            return None
        cut = Root.at(between(low, high))
        if a.finite and b.finite and (simple := simplest(low, high)).denominator < 10**6:
            point = Point({self.x: sp.Rational(simple)})
            if point.ball(self.expr, 512).contains(0) and point.sign(self.expr) == 0:
                return Root.at(simple)
        while self.at(cut) and self.precision < 20_000:  # terms that nearly cancel need more bits
            if Point({self.x: cut.exact}).ball(self.expr, self.precision).rel_accuracy_bits() > 40:
                break
            self.precision *= 2
        return None if self.at(cut) is None else cut


@lru_cache(maxsize=256)
def _slope(expr: Expr, x: sp.Symbol) -> Expr:
    """With K' = -K_(n-1) - n K/z, in which the slope of z^n K_n(z) shows its sign."""
    bessels = (call.args for call in expr.atoms(sp.besselk) if x in call.args[1].free_symbols)
    lowered = {sp.besselk(n + 1, z): sp.besselk(n - 1, z) + 2 * n / z * sp.besselk(n, z) for n, z in bessels}
    return diff(expr, x).xreplace(lowered)


def _by_dominance(expr: Expr, x: sp.Symbol, enclosures: Enclosures) -> int:
    """The sign of a sum whose terms all vanish or explode together, once it is divided by one of them."""
    if side := enclosures.of(expr).sign:
        return side
    signed = ((enclosures.of(term).sign, ratio) for term, ratio in _ratios(expr, x))
    return next(filter(None, (side and side * enclosures.of(ratio).sign for side, ratio in signed)), 0)


@lru_cache(maxsize=256)
def _ratios(expr: Expr, x: sp.Symbol) -> list[tuple[Expr, Expr]]:
    def spread(node: Expr) -> Iterator[Expr]:
        sums = [f for f in node.args if f.is_Add and f.has(x)] if node.is_Mul else []
        if node.is_Add:
            for term in node.args:
                yield from spread(term)
        elif sums:
            rest = sp.Mul(*(f for f in node.args if f is not sums[0]))
            yield from (part for term in sums[0].args for part in spread(rest * term))
        else:
            yield node

    terms = [term for term, _ in zip(spread(expr), range(8 * _MOST_SCALED), strict=False)]
    if len(terms) == 8 * _MOST_SCALED:
        return []
    scales = dict.fromkeys(term.as_independent(x, as_Add=False)[1] for term in terms if term.has(x))
    return [
        (scale, sp.Add(*(_one_exponential(term / scale, x) for term in terms)))
        for scale in list(scales)[:_MOST_SCALED]
    ]


def _one_exponential(product: Expr, x: sp.Symbol) -> Expr:
    """With its powers of positive fractions joined, since 2^x and 3^-x apart say nothing of their product."""
    powers = [
        factor
        for factor in sp.Mul.make_args(product)
        if factor.is_Pow and factor.base.is_Rational and factor.base > 0 and factor.exp.has(x)
    ]
    if len(powers) < 2:
        return product
    slopes: dict[Expr, Expr] = {}
    for factor in powers:
        for part in sp.Add.make_args(factor.exp):
            slope, moving = part.as_independent(x, as_Add=False)
            slopes[moving] = slopes.get(moving, 0) + slope * sp.log(factor.base)
    exponent = sp.Add(*(moving * slope for moving, slope in slopes.items()))
    return sp.Mul(*(f for f in sp.Mul.make_args(product) if f not in powers)) * sp.exp(exponent)


def _merged(parts: list[Stretch]) -> list[Stretch]:
    """Cells and points take turns. A speck between two undecided cells goes with them."""
    for i, j in pairwise([i for i in range(0, len(parts), 2) if parts[i].signs == ANY]):
        low, high = parts[i].high.low, parts[j].low.high
        if j == i + 2 or (high - low) * 10**6 < abs(high):
            parts[i:j] = [part._replace(signs=ANY) for part in parts[i:j]]
    merged: list[Stretch] = [parts[0]]
    for point, cell in zip(parts[1::2], parts[2::2], strict=True):
        if merged[-1].signs == point.signs == cell.signs:
            merged[-1] = merged[-1]._replace(high=cell.high)
        else:
            merged += [point, cell]
    return merged
