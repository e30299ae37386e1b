"""The formulas from which a witness's function is summed, with nonnegative coefficients.

A declared property is the sign of a derivative, so a sum has it if each term does. Hinges and ramps, at the
points that matter, give any values there that the shape allows; smooth functions get rounded hinges instead.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, If, Kink, Less, Max, Min
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.witness import ARGUMENT as X
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.unknowns import Declared, Domain, base, domain_of, name_of, order

KNOT, RATE = sp.symbols("_knot _rate")
Term = tuple[int, Expr, Expr, Expr]  # a basis function by its place, its coefficient, its knot and its rate
_ORDERS = 7
# Of a value or a derivative: strictly positive, nonnegative, zero, nonpositive, strictly negative, or any.
_SIGNS = {"P": 2, "+": 1, "0": 0, "-": -1, "N": -2, "?": None}
MEANINGS = {  # each property as a sign of the derivative of some order
    "positive": (0, 2),
    "nonnegative": (0, 1),
    "negative": (0, -2),
    "nonpositive": (0, -1),
    "increasing": (1, 2),
    "nondecreasing": (1, 1),
    "decreasing": (1, -2),
    "nonincreasing": (1, -1),
    "strictly convex": (2, 2),
    "convex": (2, 1),
    "strictly concave": (2, -2),
    "concave": (2, -1),
}


@dataclass(frozen=True)
class Basis:
    formula: Expr
    signs: tuple[int | None, ...]  # of its value and its derivatives, as in `_SIGNS`

    def __neg__(self) -> "Basis":
        return Basis(-self.formula, tuple(sign and -sign for sign in self.signs))

    @property
    def mirrored(self) -> "Basis":
        signs = tuple(sign and sign * (-1) ** k for k, sign in enumerate(self.signs))
        return Basis(self.formula.xreplace({X: -X, KNOT: -KNOT}), signs)

    def agrees(self, k: int, wanted: int) -> bool:
        """Weakly."""
        sign = self.signs[min(k, _ORDERS - 1)]
        return sign is not None and sign * wanted >= 0

    @cached_property
    def complexity(self) -> float:
        return float(sp.count_ops(self.formula)) / 2 + 3 * self.formula.has(*KNOWN) + 4 * self.formula.has(If)

    @cache  # noqa: B019, there are few, and they last
    def derivative(self, k: int) -> Expr:
        return self.derivative(k - 1).diff(X) if k else self.formula


def _basis(formula: Expr, signs: str) -> Basis:
    """The last sign holds for all higher orders."""
    return Basis(sp.S(formula), tuple(_SIGNS[each] for each in signs.ljust(_ORDERS, signs[-1])))


def _on_the_line(smooth: bool) -> list[Basis]:
    z, t = X - KNOT, RATE * (X - KNOT)
    hinge = t + sp.sqrt(1 + t**2)  # its n-th power has n + 1 positive derivatives
    always = [(1, "P0"), (X, "?P0"), (z**2, "+?P0"), (z**3, "?+?P0"), (sp.exp(RATE * X), "P")]
    kinked = [(Max(0, z), "+++?"), (Min(1 / RATE, Max(0, z)), "++?"), (If(Less(KNOT, X), 1, 0), "++?")]
    rounded = [(sp.log(1 + sp.exp(t)), "PPP?"), (hinge**2, "PPPP?"), (hinge**3, "PPPPP?"), (z**4, "+?+?P0")]
    return [_basis(*row) for row in (*always, (1 + sp.tanh(t), "PP?"), *(rounded if smooth else kinked))]


def _above(low: Expr, closed: bool) -> list[Basis]:
    y = X - low
    rows = [
        (y, "+P0"),
        (y**2, "+PP0"),
        (y**3, "+PPP0"),
        (sp.sqrt(y), "+PNPNPN"),
        (Min(y, KNOT - low), "++-?"),
    ]
    rows += [(1 / (1 + RATE * y), "PNPNPNP"), (1 - sp.exp(-RATE * y), "+PNPNPN")]
    rows += [(y ** (1 / (1 + RATE)), "+PNPNPN"), (y ** (1 + RATE), "+PP?")]
    if not closed:
        rows += [(sp.log(y), "?PNPNPN"), (1 / y, "PNPNPNP"), (y**-RATE, "PNPNPNP")]
    return [
        _basis(formula, signs if closed else signs[0].replace("+", "P") + signs[1:])
        for formula, signs in rows
    ]


def _odd(basis: Basis) -> Basis:
    formula = basis.formula.xreplace({KNOT: sp.S.Zero}) if basis.formula.is_Pow else basis.formula
    if formula.xreplace({X: -X}) == -formula:
        return Basis(formula, basis.signs)
    return Basis(formula - formula.xreplace({X: -X}), (None, basis.signs[1], *[None] * (_ORDERS - 2)))


@dataclass(frozen=True)
class Family:
    """The sums of basis functions that meet a declaration."""

    bases: tuple[Basis, ...]
    strict: tuple[frozenset[int], ...]  # a sum needs a term from each of these sets of places
    domain: Domain
    weighting: bool  # a sum is then rescaled to run from 0 to 1

    def formula(self, terms: list[Term]) -> Expr:
        parts = [
            c * substitute(self.bases[i].formula, {KNOT: knot, RATE: rate}) for i, c, knot, rate in terms
        ]
        if not self.weighting:
            return sp.Add(*parts)
        low, high = (substitute(sp.Add(*parts), {X: end}) for end in (0, 1))
        return sp.Add(*(part / (high - low) for part in parts)) - low / (high - low)

    @cached_property
    def plain(self) -> list[Expr]:
        """Single terms with plain numbers, each with whatever more it takes to be strict."""
        found = []
        for i in range(len(self.bases)):
            places = [i]
            for needed in self.strict:
                places += [] if needed & {*places} else [min(needed)]
            found.append(self.formula([(place, sp.S.One, self.middle, sp.S.One) for place in places]))
        return [*dict.fromkeys(found)]

    @property
    def middle(self) -> Expr:
        low, high = self.domain.low, self.domain.high
        if low < 0 < high:
            return sp.S.Zero
        return low + 1 if high == sp.oo else high - 1 if low == -sp.oo else (low + high) / 2


@cache
def family(declared: Declared, name: str) -> Family | None:
    """None if no sum is known to meet the declaration."""
    own = {(order(owner), each) for owner, each in declared if base(owner) == name}
    where, smooth = domain_of(declared, name), (0, "smooth") in own
    wanted = [(k + MEANINGS[each][0], MEANINGS[each][1]) for k, each in sorted(own) if each in MEANINGS]
    found = _on_the_line(smooth)
    found += [
        each.mirrored for each in found if each.formula not in (1, X) and not each.formula.is_polynomial(X)
    ]
    if (0, "odd") in own:
        found = [*map(_odd, found)]
    else:
        found += _above(where.low, where.has_low) if where.low.is_finite else []
        found += (
            [each.mirrored for each in _above(-where.high, where.has_high)] if where.high.is_finite else []
        )
    barred = (If, Kink) if smooth else (If,) if (0, "continuous") in own else ()
    allowed = {
        each.formula: each
        for basis in found
        for each in (basis, -basis)
        if each.formula != 0 and not each.formula.has(*barred) and all(each.agrees(*sign) for sign in wanted)
    }
    bases = tuple(sorted(allowed.values(), key=lambda each: each.complexity))
    strict = tuple(
        frozenset(i for i, each in enumerate(bases) if k < _ORDERS and each.signs[k] == sign)
        for k, sign in wanted
        if abs(sign) == 2
    )
    if not bases or not all(strict) or any(k and each == "odd" for k, each in own):
        return None
    return Family(bases, strict, where, (0, "weighting") in own)


def family_in(goal: Goal, name: str) -> Family | None:
    """With a fact such as `forall(x, u'(x) > 0)` taken for a declaration, if some sum then meets them all."""
    stated = set()
    for fact in (fact for fact in goal.facts if isinstance(fact, ForAll)):
        body = fact.body.args[1] if isinstance(fact.body, sp.Implies) else fact.body
        for part in sp.And.make_args(body):
            if isinstance(part, Less | AtMost) and 0 in part.args:
                call, below = part.lhs + part.rhs, part.rhs == 0
                if isinstance(call, AppliedUndef) and call.args == (fact.variable,):
                    words = (
                        ("positive", "negative") if isinstance(part, Less) else ("nonnegative", "nonpositive")
                    )
                    stated.add((name_of(call), words[below]))
    return family(goal.functions | stated, name) or family(goal.functions, name)
