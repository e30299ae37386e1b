"""Sums Σ c exp(Σ k b^t), as Prelec's weights give them in their parameter t, and their sign for large t.

A term with a base above 1 fades, once the sum is divided by its largest term. The others tend to c.
"""

from collections.abc import Iterable
from functools import cmp_to_key
from typing import Any

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from certeq.core.balls import NAN, exp, join
from certeq.core.sign import sign
from certeq.numeric.analysis.taylor import constant, sign_of
from certeq.symbolic.lotteries.lottery import decided_sign

Powers = dict[Expr, Expr]  # Σ k b^t, as k by b


class ExponentialSum:
    """One that has the sign of `expr`, or `ValueError`."""

    def __init__(self, expr: Expr, t: sp.Symbol) -> None:
        summands = _relative(_summands(expr, t))
        self.expr = sp.Add(*(c * sp.exp(sp.Add(*(k * b**t for b, k in u.items()))) for c, u in summands))
        self.lasting = [(c, u) for c, u in summands if all(decided_sign(b - 1) < 0 for b in u)]
        self.fading = [each for each in summands if each not in self.lasting]
        self.vanishes = decided_sign(sp.Add(*(c for c, _ in self.lasting))) == 0

    def sign_beyond(self, low: arb) -> int:
        """From `low` to infinity; 0 if that is not known."""
        total, bases = arb(0), [b for _, u in self.lasting for b in u]
        # If the limit is 0, take exp(u) - 1 = u exp(θu) for each lasting term, and divide all by scale^t.
        scale = max(bases, key=_size) if self.vanishes and bases else sp.S.One
        for c, u in self.lasting:
            growth = exp(join(arb(0), _scaled(u, sp.S.One, low)))
            total += _ball(c) * growth * (_scaled(u, scale, low) if self.vanishes else 1)
        for c, u in self.fading:
            top = _ball(base := max(u, key=_size))
            if not (top > 1 and low * top.log() > 1):  # from there on, t/top^t falls
                return 0
            if not (rate := _scaled(u, base, low) - _ball(scale).log() * low / top**low) < 0:
                return 0
            total += _ball(c) * join(arb(0), (rate.upper() * top**low).exp())
        return sign_of(total)


def _ball(number: Expr) -> arb:
    return constant(number, ctx.prec)


def _size(number: Expr) -> arb:
    return _ball(number).mid()


def _scaled(powers: Powers, base: Expr, low: arb) -> arb:
    """Σ k (b/base)^t, from `low` on."""
    total = arb(0)
    for b, k in powers.items():
        ratio = _ball(b) / _ball(base)
        total += _ball(k) * (1 if b == base else join(arb(0), ratio**low) if ratio < 1 else NAN)
    return total


def _summands(expr: Expr, t: sp.Symbol) -> list[tuple[Expr, Powers]]:
    """Those of the numerator over a positive denominator, none of them 0. `ValueError` for another form."""
    one = frozenset[tuple[Expr, Expr]]()

    def times(p: dict[Any, Expr], q: dict[Any, Expr]) -> dict[Any, Expr]:
        return _collected((frozenset(_collected([*u, *v]).items()), p[u] * q[v]) for u in p for v in q)

    def fraction(node: Expr) -> tuple[dict[Any, Expr], dict[Any, Expr]]:
        if not node.has(t):
            return {one: node}, {one: sp.S.One}
        if isinstance(node, sp.exp):
            powers = [term.as_independent(t, as_Add=False) for term in sp.Add.make_args(node.exp)]
            if all(b.is_Pow and b.exp == t and not b.base.has(t) and sign(b.base) == 1 for _, b in powers):
                return {frozenset(_collected((b.base, k) for k, b in powers).items()): sp.S.One}, {
                    one: sp.S.One
                }
        if node.is_Pow and node.exp == -1:
            top, bottom = fraction(node.base)
            if all(sign(c) == 1 for c in top.values()):
                return bottom, top
        if not (node.is_Add or node.is_Mul):
            raise ValueError
        (top, bottom), *others = map(fraction, node.args)
        for above, below in others:
            if node.is_Mul:
                top = times(top, above)
            elif below == bottom:
                top = _collected([*top.items(), *above.items()])
                continue
            else:
                top = _collected([*times(top, below).items(), *times(above, bottom).items()])
            bottom = times(bottom, below)
        return top, bottom

    return [(c, dict(powers)) for powers, c in fraction(expr)[0].items() if decided_sign(c)]


def _relative(summands: list[tuple[Expr, Powers]]) -> list[tuple[Expr, Powers]]:
    """Divided by the exponential that is the largest in the end."""

    def less(first: Powers, second: Powers) -> Powers:
        return _collected([*first.items(), *((b, -k) for b, k in second.items())])

    def order(first: Powers, second: Powers) -> int:
        gap = less(first, second)
        return decided_sign(gap[max(gap, key=_size)]) if gap else 0

    largest = max((powers for _, powers in summands), key=cmp_to_key(order), default={})
    return [(c, less(powers, largest)) for c, powers in summands]


def _collected(pairs: Iterable[tuple[Any, Expr]]) -> dict[Any, Expr]:
    """Like terms added up."""
    sums: dict[Any, Expr] = {}
    for key, coefficient in pairs:
        sums[key] = sums.get(key, 0) + coefficient
    return {key: total for key, total in sums.items() if total != 0}
