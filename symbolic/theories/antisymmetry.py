"""Antisymmetry: margin(A, B) = -margin(B, A).

`check_antisymmetric` refuses a margin that fails on a few small lotteries; passing is no proof.
It is proved, for all lotteries of two shapes, when no part of the two margins' difference is `doubtful`.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import combinations_with_replacement, product

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.balls import Truth, logic
from certeq.core.errors import InputError
from certeq.core.nodes import Kink, Relation
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.symbolic.lotteries.lottery import Lottery, finite
from certeq.symbolic.lotteries.shapes import Shape, ranked, template, values
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.theories.margins import has_value, shape_margin
from certeq.symbolic.theories.theory import Theory

_TRIALS = (
    [(1, 4)],
    [(2, 4)],
    [(7, 1), (1, 3)],
    [(300, 3), (0, 1)],
    [(-3, 4)],
    [(5, 3), (-2, 1)],
)  # in quarters
_MOST_SWITCHES = 4  # in one term, whose signs are tried in every combination


def not_antisymmetric(a: Lottery, b: Lottery) -> InputError:
    return InputError(f"a margin must satisfy margin(A, B) = -margin(B, A), but fails at A = {a} and B = {b}")


@lru_cache(maxsize=256)
def check_antisymmetric(theory: Theory) -> None:
    if has_value(theory) or theory.symmetric_by_construction or theory.free_symbols:
        return
    lotteries = [ranked(finite((sp.S(x), sp.Rational(n, 4)) for x, n in trial)) for trial in _TRIALS]
    for a, b in combinations_with_replacement(lotteries, 2):
        point = Point(values(a, "a") | values(b, "b"))
        forth, back = shape_margin(theory, a.shape, b.shape), shape_margin(theory, b.shape, a.shape)
        other = Point(values(b, "a") | values(a, "b"))
        if point.holds(forth.domain) and other.holds(back.domain):
            total = point.ball(forth.expr, 256) + other.ball(back.expr, 256)
            if total.is_finite() and not total.contains(0):
                raise not_antisymmetric(a, b)


def reversed_margin(theory: Theory, a: Shape, b: Shape) -> Formula:
    """-margin(B, A), in the symbols of `shape_margin(theory, a, b)`."""
    back, swap = shape_margin(theory, b, a), renaming(b, "a", "b") | renaming(a, "b", "a")
    needs = (Requirement(need.condition.xreplace(swap), need.reason) for need in back.requirements)
    return Formula(-back.expr.xreplace(swap), tuple(needs))


def renaming(shape: Shape, old: str, new: str) -> dict[sp.Symbol, Expr]:
    return values(template(shape, new), old)


def doubtful(difference: Expr, a: Shape, b: Shape) -> list[Expr]:
    """The parts of a sum, in the symbols of two shapes, that are not shown to be 0 where it is defined."""
    chances = [template(shape, side).probabilities for shape, side in ((a, "a"), (b, "b"))]
    whole = {last: 1 - sum(others) for *others, last in chances if others}
    groups: dict[frozenset[sp.Symbol], list[Expr]] = {}
    for term in _terms(difference):
        symbols = frozenset().union(*(switch.free_symbols for switch in _switches(term)))
        groups.setdefault(symbols, []).append(term)
    parts = [part for terms in groups.values() if not _vanishes(part := sp.Add(*terms), {})]
    return [] if not parts or _vanishes(difference, whole) else parts


def _terms(expr: Expr) -> Iterator[Expr]:
    """With sums of switches multiplied out, so that each term has few."""
    for term in sp.Add.make_args(expr):
        inner = [factor for factor in sp.Mul.make_args(term) if _switches(factor)]
        if len(inner) == 1 and inner[0].is_Add:
            scale = sp.Mul(*(factor for factor in term.args if factor != inner[0]))
            yield from (scale * each for each in _terms(inner[0]))
        else:
            yield term


def _switches(expr: Expr) -> frozenset[Expr]:
    """The differences on whose signs the branches depend, each up to its own sign."""
    relations = expr.atoms(Relation).union(*(kink.as_if().atoms(Relation) for kink in expr.atoms(Kink)))
    differences = (relation.lhs - relation.rhs for relation in relations)
    return frozenset(-d if d.could_extract_minus_sign() else d for d in differences)


def _vanishes(expr: Expr, known: Mapping[Expr, Expr]) -> bool:
    switches = list(_switches(expr))
    if len(switches) > _MOST_SWITCHES:
        return False
    for signs in product((1, -1, 0), repeat=len(switches)):
        case = dict(zip(switches, signs, strict=True))
        solved = known or (_solved(switches[signs.index(0)]) if 0 in signs else {})
        if not is_zero(expr, solved, partial(logic, atom=partial(_truth, case))):
            return False
    return True


def _solved(zero: Expr) -> dict[Expr, Expr]:
    """One of its terms, as the others give it."""
    first, *others = sp.Add.make_args(zero)
    (coefficient, term), rest = first.as_coeff_Mul(), sp.Add(*others)
    return {term: -rest / coefficient} if term.free_symbols and not rest.has(term) else {}


def _truth(signs: Mapping[Expr, int], atom: Boolean) -> Truth:
    if isinstance(atom, Relation):
        for side in (1, -1):
            if (difference := side * (atom.lhs - atom.rhs)) in signs:
                return side * signs[difference] in atom.signs
    return None
