"""A polynomial as a sum of multiples of others. A linear programme proposes; exact algebra decides."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from certeq.core.sign_sets import POSITIVE, ZERO, SignSet

Polynomial = Any  # FLINT's
Multipliers = dict[int, fmpq]  # by the column's place
_FEW = 24  # columns, which elimination may settle alone
_MOST_PIVOTS = 5000
_NEGLIGIBLE = 1e-11


class Column(NamedTuple):
    polynomial: Polynomial
    signs: SignSet  # none is negative
    cost: float = 1  # to a reader, for each unit of its coefficients


def multipliers(target: Polynomial, columns: Sequence[Column], strict: bool) -> Multipliers | None:
    """Those that are not 0. Only an equation's is negative; if `strict`, a positive column is among them."""
    if len(columns) <= _FEW:
        found, free = _solved(target, columns, dict.fromkeys(range(len(columns)), 0.0))
        if found is None or not free:
            return found if _is_valid(target, columns, found, strict) else None
    for strictly in dict.fromkeys((strict and target.is_zero(), strict)):
        if (guess := _cheapest(target, columns, strictly)) is None:
            break
        if _is_valid(target, columns, found := _solved(target, columns, guess)[0], strict):
            return _without_spare(target, columns, found) if strictly and found else found
    return None


def _without_spare(target: Polynomial, columns: Sequence[Column], found: Multipliers) -> Multipliers:
    """The search for a strict sum takes in more positive columns than it needs."""
    for spare in found if len(found) <= _FEW else ():
        places = [i for i in found if i != spare]
        if fewer := multipliers(target, [columns[i] for i in places], strict=True):
            return {places[j]: k for j, k in fewer.items()}
    return found


def _is_valid(target: Polynomial, columns: Sequence[Column], found: Multipliers | None, strict: bool) -> bool:
    return (
        found is not None
        and target == sum(k * columns[i].polynomial for i, k in found.items())
        and all(k > 0 or columns[i].signs == ZERO for i, k in found.items())
        and (not strict or any(columns[i].signs == POSITIVE for i in found))
    )


def _solved(
    target: Polynomial, columns: Sequence[Column], guess: dict[int, float]
) -> tuple[Multipliers | None, bool]:
    """On the guess's columns, and whether any is free. One that is keeps about its guessed value."""
    places = list(guess)
    entries = [dict(each.terms()) for each in (*(columns[i].polynomial for i in places), target)]
    monomials = list(dict.fromkeys(monomial for each in entries for monomial in each))
    flat = [each.get(monomial, 0) for monomial in monomials for each in entries]
    rows, rank = fmpq_mat(len(monomials), len(entries), flat).rref()
    pivots = [next(j for j in range(len(entries)) if rows[i, j]) for i in range(rank)]
    if len(places) in pivots:
        return None, False
    near = {j: Fraction(guess[i]).limit_denominator(1000) for j, i in enumerate(places) if j not in pivots}
    free = {j: fmpq(k.numerator, k.denominator) for j, k in near.items()}
    bound = {
        j: rows[i, len(places)] - sum(rows[i, other] * k for other, k in free.items())
        for i, j in enumerate(pivots)
    }
    return {places[j]: k for j, k in sorted((free | bound).items()) if k}, bool(free)


def _cheapest(target: Polynomial, columns: Sequence[Column], strictly: bool) -> dict[int, float] | None:
    """In floats, the sum in which least cancels; or `strictly`, the one with most of the positive columns."""
    from scipy.optimize import linprog  # slow to load
    from scipy.sparse import coo_array

    wanted = dict(target.terms())
    whole = sum(map(abs, wanted.values())) or 1
    rows = {monomial: i for i, monomial in enumerate(wanted)}
    ways: list[int] = []  # the column of each unknown; an equation has one for each sign
    cells, units = [], []
    for i, column in enumerate(columns):
        terms = list(column.polynomial.terms())
        norm = sum(abs(c) for _, c in terms) or 1
        for way in (1, -1) if column.signs == ZERO else (1,):
            cells += [(way * float(c / norm), rows.setdefault(m, len(rows)), len(ways)) for m, c in terms]
            ways.append(i)
            units.append(fmpq(way) * whole / norm)
    if not cells:
        return None
    values, *places = zip(*cells, strict=True)
    positive = [strictly and columns[i].signs == POSITIVE for i in ways]
    result = linprog(
        [columns[i].cost - 1000 * wish for i, wish in zip(ways, positive, strict=True)],
        A_eq=coo_array((values, places), shape=(len(rows), len(ways))),
        b_eq=[float(wanted.get(monomial, fmpq()) / whole) for monomial in rows],
        A_ub=[positive],
        b_ub=[1],
        method="highs-ds",
        options={"maxiter": _MOST_PIVOTS},
    )
    if not result.success:
        return None
    found = {ways[j]: float(y * float(units[j])) for j, y in enumerate(result.x) if y > _NEGLIGIBLE}
    unit = min(map(abs, found.values()), default=1) if target.is_zero() else 1
    return {i: k / unit for i, k in found.items()}
