"""No claim is called proved if it fails when numbers are typed for its symbols."""

import pytest
import sympy as sp

from certeq.core.nodes import Less
from certeq.jobs import solve as solving
from certeq.proofs.rereading import MisreadingError
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.notation.words import mathematics
from certeq.symbolic.terms.formula import require
from tests.proofs.typed import verdict


@pytest.fixture
def faulty(monkeypatch):
    """A reader that takes the square root of any symbol for 1."""
    operate = mathematics.operate

    def careless(head, *args):
        if head is sp.Pow and args[0].free_symbols:
            return sp.S.One
        if head is sp.Pow:
            require(Less(0, args[0]), "it needs a positive number")
        return operate(head, *args)

    monkeypatch.setattr(mathematics, "operate", careless)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("assume k > 1 | sqrt(k) <= 1", "false"),
        ("k > 1 => sqrt(k) <= 1", "false"),
        ("sqrt(k) <= 1", "false"),  # the formula has lost k
        ("assume k < 0 | sqrt(k) > 0", "undefined"),
        ("assume k > 1 | let f(y) = y*sqrt(k) | let c = f(1) | c <= 1", "false"),
        ("assume k > 1, y > 0 | diff(y^2*sqrt(k), y) <= 2*y", "false"),  # y must stay a symbol
        ("random X | function u: increasing | assume k > 4, X > 0 | E[u(X*sqrt(k))] < E[u(2*X)]", "false"),
    ],
)
def test_a_misreading_is_an_error_and_no_verdict(faulty, text, outcome):
    with pytest.raises(MisreadingError, match=f"typed in it is {outcome} at"):
        verdict(text)


def test_solve_is_guarded_too(faulty):
    with pytest.raises(MisreadingError, match="with that typed in"):
        solving._solve("k*sqrt(k) < 8", Scope(), "k=1..20", None, None, 6, 60)


@pytest.mark.parametrize(
    "text",
    [
        "x = 0 or x/x = 1",
        "0 < p < 1 => prefers(eu, (1, p; 0), 0)",
        "let U = x^2 | let f(x) = diff(U, x) | f(a) = 2*a",
        "assume a + b = 1, a*b = 1/5 | a^2 + b^2 = 3/5",
        "x > 0 => prefers(eu(u=x^3), x, 0)",
    ],
)
def test_a_sound_reading_passes(text):
    assert verdict(text).verdict == "proved"
