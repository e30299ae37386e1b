"""Every lemma that z3 can be told, against mpmath."""

from fractions import Fraction
from itertools import product

import mpmath
import pytest
import sympy as sp

from certeq.core.nodes import to_sympy
from certeq.proofs.trusted.rules import lemmas

VALUES = [mpmath.mpf(n) / 8 for n in (-400, -24, -8, -3, 0, 1, 4, 7, 8, 9, 12, 16, 21, 22, 24, 64)]
FEW = [VALUES[i] for i in (1, 3, 4, 6, 8, 10, 11, 14)]
TRUE = {sp.Pow: mpmath.power} | {
    getattr(sp, name): getattr(mpmath, name) for name in ("exp", "log", "tanh", "erf", "gamma", "besselk")
}


@pytest.fixture(autouse=True)
def precise():
    with mpmath.workdps(60):
        yield


def sign(value):
    return 0 if abs(value) < mpmath.mpf(10) ** -45 else mpmath.sign(value)


def values(head, arguments):
    """The function's value, with its arguments. Outside its domain that may be any number."""
    for at in product(arguments, repeat=2 if head in (sp.Pow, sp.besselk) else 1):
        if head is sp.erf and abs(at[0]) > 8:  # too near 1 for this precision
            continue
        try:
            value = TRUE[head](*at)
        except (ValueError, ZeroDivisionError):
            value = mpmath.nan
        real = isinstance(value, mpmath.mpf) and mpmath.isfinite(value)
        if not real or value == 0 or 1e-22 < abs(value) < 1e10:
            yield (value if real else mpmath.mpf(-77), *at, 0)[:3]


def check(lemma, names, points):
    """Returns how many points met the guard."""
    guard, left, right = (sp.lambdify(names, to_sympy(part), "mpmath") for part in lemma)
    guarded = [point for point in points if guard(*point)]
    assert [point for point in guarded if sign(left(*point)) != sign(right(*point))] == [], lemma
    return len(guarded)


@pytest.mark.parametrize("head", lemmas.ONE_TERM, ids=str)
def test_lemmas_on_one_term(head):
    points = [
        p for p in values(head, FEW if head is sp.besselk else VALUES) if head is not sp.tanh or abs(p[1]) < 9
    ]
    for row in lemmas.ONE_TERM[head]:
        assert check(lemmas.schema(row), sp.symbols("y t r"), points)


@pytest.mark.parametrize("heads", lemmas.TWO_TERMS, ids=str)
def test_lemmas_on_two_terms(heads):
    points = [(*a, *b) for a, b in product(*(list(values(head, FEW)) for head in heads))]
    for row in lemmas.TWO_TERMS[heads]:
        assert check(lemmas.schema(row), sp.symbols("y t r z s q"), points)


t = sp.Symbol("t")
POWERS = [t ** sp.Rational(r) for r in ("1/2", "-1/2", "7/3", "-202", "201")]


@pytest.mark.parametrize("term", [sp.exp(t), sp.log(t), sp.tanh(t), sp.erf(t), *POWERS], ids=str)
def test_tangents_at_a_model_hold_everywhere(term):
    near = map(Fraction, ("-9/8", "0", "1/3", "1", "9/8"))
    found = [lemma for c in near for lemma in lemmas.tangents(term, c, 16)]
    assert sum(check(lemma, [t], [(value,) for value in VALUES[1:]]) for lemma in found)
