"""Definite integrals from a table. With s = e + 1 and v = s/r, and wherever the conditions in the code hold:

    ∫_0^∞  y^e exp(-a y^r)            = Γ(v) / (|r| a^v)                         DLMF 5.9.1
    ∫_0^∞  y^e exp(-a y^r - b y^-r)   = 2 (b/a)^(v/2) K_v(2 √(ab)) / |r|          DLMF 10.32.10
    ∫_0^∞  y^e (1 + b y^r)^n          = B(v, -n - v) / (|r| b^v)                DLMF 5.12.3
    ∫_0^1  y^e (1 - y^r)^n            = B(v, n + 1) / r                           DLMF 5.12.1
    ∫_-∞^∞ y^e exp(-a y^2 + b y)      = √(π/a) exp(b^2/4a) E[Z^e], for Z normal with mean b/2a, variance 1/2a

Any other range is first moved onto one of these three.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Less
from certeq.core.zero import is_zero
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError, check
from certeq.symbolic.terms.algebra import apply, power, substitute

_MOST_TERMS = 200
_MOST_FACTORS = 12  # of a whole power that is multiplied out


def terms(expr: Expr, x: sp.Symbol) -> list[Expr]:
    """Products and small whole powers of sums in x, multiplied out."""

    def spread(node: Expr) -> Iterator[Expr]:
        if x not in node.free_symbols:
            yield node
        elif node.is_Add:
            yield from (term for arg in node.args for term in spread(arg))
        elif node.is_Mul:
            yield from (sp.Mul(*each) for each in product(*(terms(arg, x) for arg in node.args)))
        elif node.is_Pow and node.base.is_Add and node.exp.is_Integer and 1 < node.exp <= _MOST_FACTORS:
            lower = terms(node.base ** (node.exp - 1), x)
            yield from (a * b for a, b in product(lower, terms(node.base, x)))
        else:
            yield node

    check(len(found := list(islice(spread(expr), _MOST_TERMS))) < _MOST_TERMS)
    like: dict[Expr, Expr] = {}
    for scale, rest in (term.as_independent(x, as_Add=False) for term in found):
        like[rest] = like.get(rest, sp.S.Zero) + scale
    return [scale * rest for rest, scale in like.items() if not is_zero(scale)]


def tabled(body: Expr, x: sp.Symbol, low: Expr, high: Expr, assumptions: Assumptions) -> Expr:
    """For low < high, and a body that is defined between them. The integral converges absolutely."""
    y = sp.Dummy("y")
    if body.has(sp.log(x)) and (low == 0 or (low is not -sp.oo and assumptions.holds(Less(0, low)))):
        ends = (-sp.oo if low == 0 else apply(sp.log, low), high if high is sp.oo else apply(sp.log, high))
        return tabled(substitute(body * x, {sp.log(x): y, x: sp.exp(y)}), y, *ends, assumptions)
    if (low, high) == (-sp.oo, sp.oo):
        with suppress(StuckError):
            return sp.Add(
                *(_Form(term, x, assumptions, positive=False).whole_line() for term in terms(body, x))
            )
        return tabled(body, x, low, sp.S.Zero, assumptions) + tabled(body, x, sp.S.Zero, high, assumptions)
    if low is -sp.oo or high is sp.oo:
        moved = substitute(body, {x: low + y if high is sp.oo else high - y})
        return sp.Add(*(_Form(term, y, assumptions).half_line() for term in terms(moved, y)))
    moved = (high - low) * substitute(body, {x: low + (high - low) * y})
    return sp.Add(*(_Form(term, y, assumptions).unit_interval() for term in terms(moved, y)))


class _Form:
    """A product written as scale y^e exp(Σ c y^r) Π (1 + b y^r)^n."""

    def __init__(self, term: Expr, y: sp.Symbol, assumptions: Assumptions, positive: bool = True) -> None:
        self.y, self.assumptions, self.positive = y, assumptions, positive
        self.scale, self.e = sp.S.One, sp.S.Zero
        self.exponent: dict[Expr, Expr] = {}  # r: c
        self.binomials: dict[tuple[Expr, Expr], Expr] = {}  # (b, r): n
        self._take(term, sp.S.One, True)

    def _take(self, factor: Expr, n: Expr, whole: bool) -> None:
        """Multiply by factor^n. Unless every exponent on the way here was whole, it must be positive."""
        if self.y not in factor.free_symbols:
            self.assumptions.need(sp.true if whole else Less(0, factor))
            self.scale *= power(factor, n)
        elif factor == self.y:
            check(whole or self.positive)
            self.e += n
        elif factor.is_Mul:
            for part in factor.as_independent(self.y, as_Add=False)[:1] + tuple(
                f for f in factor.args if self.y in f.free_symbols
            ):
                self._take(part, n, whole)
        elif factor.is_Pow and self.y not in factor.exp.free_symbols:
            self._take(factor.base, n * factor.exp, whole and bool(factor.exp.is_Integer))
        elif isinstance(factor, sp.exp) or (factor.is_Pow and self.y not in factor.base.free_symbols):
            self.assumptions.need(Less(0, factor.base))
            for r, c in self._powers(factor.exp * apply(sp.log, factor.base)).items():
                self.exponent[r] = self.exponent.get(r, 0) + n * c
        else:
            check(factor.is_Add and len(powers := self._powers(factor)) in (1, 2))
            (r, a), *others = sorted(powers.items(), key=lambda item: item[0] != 0)
            side = self.assumptions.sign(a) if whole and others else 1
            check(side and (whole or self.positive))
            self._take(side * a, n, whole and not others)
            self.scale, self.e = self.scale * side**n, self.e + n * r
            for s, b in others:
                key = (b / a, sp.expand_mul(s - r))
                self.binomials[key] = self.binomials.get(key, 0) + n

    def _powers(self, expr: Expr) -> dict[Expr, Expr]:
        """r: c, for a sum of terms c y^r."""
        found: dict[Expr, Expr] = {}
        for term in terms(expr, self.y):
            check(not (term.is_Add and self.y in term.free_symbols))
            form = _Form(term, self.y, self.assumptions, self.positive)
            check(not form.exponent and not form.binomials)
            r = sp.expand_mul(form.e)
            found[r] = found.get(r, 0) + form.scale
        return {r: c for r, c in found.items() if not is_zero(c)}

    def _rates(self) -> tuple[Expr, dict[Expr, Expr]]:
        """The scale with the exponent's constant in it, and r: a for each term -a y^r."""
        rates = {r: -c for r, c in self.exponent.items() if r != 0 and not is_zero(c)}
        return self.scale * apply(sp.exp, self.exponent.get(sp.S.Zero, sp.S.Zero)), rates

    def _need_positive(self, *constants: Expr) -> None:
        for each in constants:
            self.assumptions.need(Less(0, each))

    def half_line(self) -> Expr:
        scale, rates = self._rates()
        check((len(rates), len(self.binomials)) in ((1, 0), (2, 0), (0, 1)))
        r = min(rates, key=Expr.could_extract_minus_sign) if rates else next(iter(self.binomials))[1]
        check(side := self.assumptions.sign(r))
        v, scale = sp.expand_mul((self.e + 1) / r), scale * side / r
        if len(rates) == 1:
            self._need_positive(rates[r], v)
            return scale * _gamma(v) * power(rates[r], -v)
        if rates:
            check(-r in rates)
            self._need_positive(a := rates[r], b := rates[-r])
            order = -v if v.could_extract_minus_sign() else v
            return 2 * scale * power(b / a, v / 2) * apply(sp.besselk, order, 2 * power(a * b, sp.S.Half))
        (((b, _), n),) = self.binomials.items()
        self._need_positive(b, v, -n - v)
        return scale * power(b, -v) * _beta(v, -n - v)

    def unit_interval(self) -> Expr:
        scale, rates = self._rates()
        check(not rates and len(self.binomials) <= 1)
        self._need_positive(s := sp.expand_mul(self.e + 1))
        for (b, r), n in self.binomials.items():
            check(is_zero(b + 1))
            self._need_positive(r, n + 1)
            return scale * _beta(s / r, n + 1) / r
        return scale / s

    def whole_line(self) -> Expr:
        scale, rates = self._rates()
        check(
            not self.binomials and {2} <= rates.keys() <= {1, 2} and self.e.is_Integer and 0 <= self.e <= 50
        )
        self._need_positive(a := rates[2])
        mean, variance = -rates.get(1, sp.S.Zero) / (2 * a), 1 / (2 * a)
        moments = (
            sp.binomial(self.e, k) * sp.factorial2(k - 1) * variance ** (k // 2) * mean ** (self.e - k)
            for k in range(0, self.e + 1, 2)
        )
        return scale * sp.sqrt(sp.pi) * power(a, -sp.S.Half) * apply(sp.exp, a * mean**2) * sp.Add(*moments)


def _gamma(z: Expr) -> Expr:
    return apply(sp.gamma, sp.expand_mul(z))


def _beta(a: Expr, b: Expr) -> Expr:
    return _gamma(a) * _gamma(b) / _gamma(a + b)
