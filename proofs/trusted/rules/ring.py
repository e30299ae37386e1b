"""Terms as quotients of FLINT polynomials, whose generators stand for whatever is not arithmetic.

With `laws`, exponentials, logarithms and powers of positive bases are first split into common parts:
exp(2x - y) = exp(x)^2 / exp(y), log(x*y) = log(x) + log(y), p^(a - 1) = p^a / p.
"""

import copyreg
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial, reduce
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Expr

from certeq.core.functions import KNOWN
from certeq.core.nodes import Held, If, nodes_in
from certeq.core.sign_sets import NEGATIVE
from certeq.core.zero import is_zero
from certeq.proofs.trusted.kernel import need
from certeq.proofs.trusted.rules.signs import Signs
from certeq.symbolic.terms.algebra import apply, power
from certeq.symbolic.terms.binders import Binder

_MOST_TERMS = 200_000  # of a polynomial
_MOST_DEGREE = 200  # of a whole power that is multiplied out
_MOST_STEPS = 12  # how many times a generator may go into a power that it stands for
Part = tuple[Expr, Expr, sp.Rational]  # (b, m, c) is b^(c*m)
# A proof may cite the generator exp(1), so it must come back from a worker as it is, and not as e.
copyreg.pickle(sp.exp, lambda call: (partial(sp.exp, evaluate=False), call.args))


class Quotient(NamedTuple):
    """Equal to the term wherever none of the divisors is 0. The bottom is not 0 there."""

    top: Any
    bottom: Any
    divisors: frozenset[Expr] = frozenset()


class Ring:
    def __init__(
        self,
        signs: Signs,
        terms: Iterable[Any],
        laws: bool = False,
        substitution: Mapping[Expr, Expr] | None = None,
    ) -> None:
        """`terms` are those to come. `substitution` gives equal terms to put for some generators."""
        self.signs, self.laws, self.substitution = signs, laws, substitution or {}
        self.generators: list[Expr] = []
        self.met: dict[Expr, None] = {}  # all that is not arithmetic, whether it was split or not
        self._known: dict[Expr, Quotient] = {}
        self._units: dict[tuple[Expr, Expr], list[sp.Rational]] = {}
        nodes = {n for term in terms for n in nodes_in(term, Expr) if not _is_arithmetic(n)}
        self.context = fmpq_mpoly_ctx.get(
            ("v", (4 if laws else 2) * (len(nodes) + len(self.substitution)) + 4)
        )
        self._one = self.context.constant(1)
        wanted: dict[tuple[Expr, Expr], set[sp.Rational]] = {}
        for base, monomial, c in (part for node in nodes for part in self._parts(node) or ()):
            wanted.setdefault((base, monomial), set()).add(abs(c) if monomial != 1 or base is sp.E else c % 1)
        for key, multiples in wanted.items():
            unit = reduce(sp.gcd, multiples, sp.S.Zero)
            if unit and max(multiples) <= _MOST_STEPS * unit:
                self._units[key] = [unit]

    def of(self, term: Expr) -> Quotient:
        if term not in self._known:
            self._known[term] = self._convert(term)
        return self._known[term]

    def factors(self, term: Expr) -> tuple[sp.Rational, list[tuple[Any, int]]]:
        """A constant, and irreducible polynomials with their whole exponents."""
        top, bottom, _ = self.of(term)
        (a, above), (b, below) = (_factors(str(each), self.context.nvars()) for each in (top, bottom))
        return _rational(a / b), [*above, *((factor, -k) for factor, k in below)]

    def term(self, polynomial: Any) -> Expr:
        """Back in SymPy, which keeps the value wherever the generators are defined."""
        return sp.Add(
            *(
                sp.Mul(
                    _rational(c),
                    *(power(g, sp.Integer(int(k))) for g, k in zip(self.generators, ks, strict=False) if k),
                )
                for ks, c in polynomial.terms()
            )
        )

    def collected(self, term: Expr) -> Expr:
        """The term, where it is defined, as a sum over the products of its generators other than symbols."""
        top, bottom, _ = self.of(term)
        hard = [i for i, g in enumerate(self.generators) if g.free_symbols and not g.is_Symbol]
        groups: dict[tuple[int, ...], dict[Any, Any]] = {}
        for exponents, c in top.terms():
            groups.setdefault(tuple(exponents[i] for i in hard), {})[exponents] = c
        parts = (_reduced(self.context.from_dict(group), bottom, frozenset()) for group in groups.values())
        return sp.Add(*(self._factored(above, 1) * self._factored(below, -1) for above, below, _ in parts))

    def _factored(self, polynomial: Any, exponent: int) -> Expr:
        constant, factors = polynomial.factor()
        return sp.Mul(_rational(constant) ** exponent, *(self.term(f) ** (k * exponent) for f, k in factors))

    def _convert(self, term: Expr) -> Quotient:
        if term.is_Rational:
            return Quotient(self._one * fmpq(term.p, term.q), self._one)
        if isinstance(term, Held):
            return self.of(term.args[0])
        if term.is_Add or term.is_Mul:
            return reduce(_plus if term.is_Add else _times, map(self.of, term.args))
        if _is_arithmetic(term):
            return self._power(self.of(term.base), int(term.exp), term.base)
        self.met[term] = None
        if (parts := self._parts(term)) is not None:
            return reduce(_times, (self._part(*part) for part in parts), self.of(sp.S.One))
        if self.laws and isinstance(term, sp.log) and self._is_plainly_positive(term.args[0]):
            logs = (_times(self.of(k), self._logarithm(b)) for b, k in _pieces(term.args[0], self.signs))
            return reduce(_plus, logs, self.of(sp.S.Zero))
        known = KNOWN.get(term.func)
        if self.laws and known and known.in_exponentials and self.signs.defined(term):
            return self.of(known.in_exponentials(apply, *term.args))
        return self._generator(term)

    def _generator(self, term: Expr) -> Quotient:
        if term in self.substitution:
            return self.of(self.substitution[term])
        if term not in self.generators:
            need(len(self.generators) < self.context.nvars())
            self.generators.append(term)
            self.met[term] = None
        return Quotient(self.context.gen(self.generators.index(term)), self._one)

    def _logarithm(self, base: Expr) -> Quotient:
        return self.of(sp.S.One) if base is sp.E else self._generator(sp.log(base, evaluate=False))

    def _power(self, base: Quotient, n: int, divisor: Expr | None = None) -> Quotient:
        top, bottom, divisors = base
        if n < 0:
            divisors |= {divisor} if divisor is not None and 0 in self.signs.of(divisor) else set()
            top, bottom = bottom, self._one if top.is_zero() else top
        result = Quotient(self._one, self._one, divisors)
        for _ in range(abs(n)):
            result = Quotient(_product(result.top, top), _product(result.bottom, bottom), divisors)
        return result

    def _is_plainly_positive(self, term: Expr) -> bool:
        return self.signs.positive(term) and self.signs.defined(term)

    def _parts(self, term: Expr) -> list[Part] | None:
        if not self.laws or not (term.is_Pow or isinstance(term, sp.exp)):
            return None
        base, exponent = term.args if term.is_Pow else (sp.E, term.args[0])
        if not (self._is_plainly_positive(base) and self.signs.defined(exponent)):
            return None
        return [part for b, k in _pieces(base, self.signs) for part in self._split(b, k * exponent)]

    def _split(self, base: Expr, exponent: Expr) -> Iterator[Part]:
        for c, monomial in _monomials(exponent):
            logs = [f for f in sp.Mul.make_args(monomial) if isinstance(f, sp.log)]
            if base is sp.E and len(logs) == 1 and self._is_plainly_positive(inner := logs[0].args[0]):
                for b, k in _pieces(inner, self.signs):
                    yield from self._split(b, k * c * monomial / logs[0])
            else:
                yield base, monomial, c

    def _part(self, base: Expr, monomial: Expr, c: sp.Rational) -> Quotient:
        """b^(c*m) as a whole power of a generator, times one of b itself where m is 1."""
        radical = monomial == 1 and base is not sp.E
        if radical and c.is_Integer and abs(c) <= _MOST_DEGREE:
            return self._power(self.of(base), int(c))
        units = self._units.setdefault((base, monomial), [])
        for unit in (*units, c % 1 if radical and c % 1 > 0 and abs(c) < _MOST_DEGREE else abs(c)):
            for k in sorted(range(-_MOST_STEPS, _MOST_STEPS + 1), key=lambda k: (k < 0, abs(k))):
                rest = c - k * unit
                if rest == 0 or (radical and rest.is_Integer and abs(rest) <= _MOST_DEGREE):
                    units.extend({unit} - set(units))
                    exponent = unit * monomial
                    root = (
                        sp.exp(exponent, evaluate=False)
                        if base is sp.E
                        else sp.Pow(base, exponent, evaluate=False)
                    )
                    whole = self._power(self.of(base), int(rest)) if rest else self.of(sp.S.One)
                    return _times(self._power(self._generator(root), k), whole)
        raise AssertionError("the last unit always fits")


def _is_arithmetic(term: Expr) -> bool:
    whole_power = term.is_Pow and term.exp.is_Integer and abs(term.exp) <= _MOST_DEGREE
    return bool(term.is_Rational or term.is_Add or term.is_Mul or whole_power)


@lru_cache(maxsize=1024)
def _factors(polynomial: str, variables: int) -> Any:
    """By its text, since FLINT's polynomials have no hash."""
    return fmpq_mpoly(polynomial, fmpq_mpoly_ctx.get(("v", variables))).factor()


def _rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def _product(a: Any, b: Any) -> Any:
    need(len(a) * len(b) <= 200 * _MOST_TERMS)
    need(len(result := a * b) <= _MOST_TERMS)
    return result


def _reduced(top: Any, bottom: Any, divisors: frozenset[Expr]) -> Quotient:
    common = top.gcd(bottom)
    return Quotient(top / common, bottom / common, divisors)


def _plus(a: Quotient, b: Quotient) -> Quotient:
    common = a.bottom.gcd(b.bottom)
    left, right = a.bottom / common, b.bottom / common
    top = _product(a.top, right) + _product(b.top, left)
    return _reduced(top, _product(left, b.bottom), a.divisors | b.divisors)


def _times(a: Quotient, b: Quotient) -> Quotient:
    return _reduced(_product(a.top, b.top), _product(a.bottom, b.bottom), a.divisors | b.divisors)


@lru_cache(maxsize=4096)
def _pieces(term: Expr, signs: Signs) -> list[tuple[Expr, Expr]]:
    """A term that is defined and positive, as the product of b^k over pairs (b, k), each b positive."""
    if isinstance(term, Held):
        return _pieces(term.args[0], signs)
    if isinstance(term, sp.exp):
        return [(sp.E, term.args[0])]
    if term.is_Rational:
        return [(sp.Integer(p), sp.Integer(k)) for p, k in sp.factorrat(term, limit=1000).items() if p != 1]
    parts = [term.args] if term.is_Pow else []
    if term.is_Add or term.is_Mul:
        ring = Ring(signs, [term])
        constant, factors = ring.factors(term)
        parts = [(abs(constant), sp.S.One), *((ring.term(f), sp.Integer(k)) for f, k in factors)]
    parts = [(-b if signs.of(b) <= NEGATIVE and k.is_Integer else b, k) for b, k in parts]
    if not parts or not all(signs.positive(b) for b, _ in parts):
        return [(term, sp.S.One)]
    return [
        (c, j * k) for b, k in parts for c, j in ([(b, 1)] if b.is_Add or b.is_Mul else _pieces(b, signs))
    ]


@lru_cache(maxsize=4096)
def _monomials(exponent: Expr) -> list[tuple[sp.Rational, Expr]]:
    """A sum of c*m that is equal to the exponent where that is defined. SymPy proposes it."""
    proposed = exponent
    if sp.count_ops(exponent) < 40 and all(
        abs(p.exp) < 8 for p in exponent.atoms(sp.Pow) if p.exp.is_Integer
    ):
        if (
            len(exponent.free_symbols) == 1
            and not exponent.atoms(sp.Function, Held, If, Binder)
            and exponent.is_rational_function()
        ):
            proposed = (
                sp.apart(exponent)
                if all(a.is_Rational or a.is_Symbol for a in exponent.atoms())
                else exponent
            )
        proposed = _distributed(proposed)
    checked = proposed if is_zero(proposed - exponent) else exponent
    return [part.as_coeff_Mul(rational=True) for part in sp.Add.make_args(checked) if part != 0]


def _distributed(term: Expr) -> Expr:
    if term.is_Add:
        return sp.Add(*map(_distributed, term.args))
    factors = term.args if term.is_Mul else ()
    if term.is_Pow and term.exp.is_Integer and term.exp > 0:
        factors = (term.base,) * int(term.exp)
    sums = (sp.Add.make_args(_distributed(factor)) for factor in factors)
    return sp.Add(*(sp.Mul(*each) for each in product(*sums))) if factors else term
