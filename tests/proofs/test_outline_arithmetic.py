"""A step of arithmetic is told so that a reader can check it, and a false one is never told."""

import random
import re

import pytest
import sympy as sp

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.outline.arithmetic.algebra import Algebra
from certeq.proofs.outline.arithmetic.cases import Cases
from certeq.proofs.outline.arithmetic.products import factor_by_factor
from certeq.proofs.outline.arithmetic.reductions import Effort, Reductions
from certeq.proofs.outline.draft import words
from certeq.proofs.outline.wordings import arithmetic
from tests.proofs.test_outline import told
from tests.proofs.twins import goal

x, y = sp.symbols("x y")
POINT = dict(zip(sp.symbols("a b c g p r s t x y"), sp.primerange(10, 50), strict=False))
STATEMENT = r"(?:\) |Then |We have )([^,.]+?) [<>]=? ([^,]+)"
IDENTITY = re.compile(STATEMENT + r", as (?:the sides differ by|it equals) (.+?)(?:, using|\.$)")


def sheet(text):
    facts, _, claim = text.rpartition("|")
    return f"assume {facts}\nclaim: {claim}" if facts else f"claim: {claim}"


def value(text):
    """By SymPy's own parser."""
    return sp.sympify(text).subs({name: sp.Rational(1, n) for name, n in POINT.items()})


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a >= 0, b >= 0 | sqrt(a*b) <= (a + b)/2", "differ by (a - b)^2/4"),
        ("a > 0, b > 0, c > 0 | a/(b + c) + b/(a + c) + c/(a + b) >= 3/2", "(a - b)^2*(a + b)"),  # Nesbitt
        ("a*x^2 + b*x + c = 0 | b^2 >= 4*a*c", "(2*a*x + b)^2"),
        ("x >= 0 | x^3 - 3*x + 3 > 0", "(x - 1)^2*(x + 2) + 1"),
        ("x^2 + y^2 <= 2 | x*y <= 1", "(x - y)^2/2"),
        ("-1 <= r <= 1 | a^2*s^2 + 2*r*a*b*s*t + b^2*t^2 >= 0", "(a*s + b*t)^2"),
        ("0 < x < y, r != 1 | x^(1 - r)/(1 - r) < y^(1 - r)/(1 - r)", "if 1 - r < 0"),
        ("0 < x < y | (x + 1)^7*(x + 3) < (y + 1)^7*(y + 4)^2", "comparing the positive factors"),
        ("abs(x + y) <= abs(x) + abs(y)", "x <= abs(x)"),
        ("x > -1 | log(1 + x) <= x", "log(t) + 1 <= t with t = x + 1"),
        ("0 < c <= 0.94 | 1 - exp(-3*c) > c", "about 0.000394"),  # 0.06 - 0.0596059
        ("b > 2 | exists(x, x^2 + b*x + 1 < 0)", "Take x = -b/2"),
    ],
)
def test_a_textbook_step_is_told_by_hand(text, wanted):
    said = told(sheet(text))
    assert wanted in said
    assert not re.search("z3|certified|expansion|= 0 <", said)
    for line in said.splitlines() if "Write A" not in said else ():
        if (found := IDENTITY.search(line)) and not re.search("[F-H]|If |For ", found[1]):
            left, right, gap = map(value, found.groups())
            assert abs(abs(right - left) - abs(gap)).evalf(30) < 1e-25


def test_the_weights_of_tversky_and_kahneman_rise_by_their_turning_value():
    said = told(sheet("0.28 <= g < 1, 0 < p < 1 | (1 - g)*p^g*(1 - p) < (1 - p)^g*(g + p - g*p)"))
    assert "t = p/(1 - p)" in said
    assert "g^2/(1 - g)" in said  # the zero of (1 - g)*t - g^2
    assert said.count("G(g^2/(1 - g)) > 0 (by (") == 2  # the least value is shown once, and serves both sides
    assert not re.search("z3|certified", said)


def test_a_step_that_is_left_to_z3_states_what_z3_was_given(monkeypatch):
    monkeypatch.setattr(arithmetic, "_by_hand", lambda *_: None)
    said = told(sheet("a != 0, x < y | exp(a*x)/a < exp(a*y)/a"))
    assert "has the sign of" in said
    assert re.search(r"by real arithmetic \(z3\), from \(1\).*x < y", said)


class Verbatim:
    """A writer that shows each term as it is."""

    shown = unfolded = staticmethod(lambda term: term)
    say = staticmethod(words)


def knowing(facts):
    return Algebra(Verbatim(), {fact: [fact] for fact in facts})


@pytest.mark.parametrize(
    "text",
    [
        "x >= 0; y >= 0 | sqrt(x*y) < (x + y)/2",
        "x <= 0; y <= 0 | sqrt(x*y) <= (x + y)/2",
        "-1 <= r; r <= 1 | x^2 + 2*r*x*y + y^2 > 0",
        "x*y = 0 | x = 0",
        "x/y < 1 | x < y",
        "x^2 = 4 | x = 2",
        "x > 0; x < y | x^2*y < y^2*x^2",
        "x > 0; x <= y | x^3 < y^3",
        "abs(x + y) >= abs(x) + abs(y)",
        "max(x, y) <= x",
    ],
)
def test_a_false_step_has_no_reason(text):
    stated = goal(text)
    algebra = knowing(stated.facts)
    assert Cases(algebra).reason(stated.claim, 1) is None
    assert factor_by_factor(algebra, stated.claim) is None


def test_no_reduction_shows_what_fails_at_a_point():
    rng = random.Random(7)

    def through(point):
        """A random polynomial that is 0 there."""
        term = sum(rng.randint(-3, 3) * m for m in rng.sample([x, y, x * y, x**2, y**2], 3))
        return sp.S(term - sp.S(term).subs(point))

    for _ in range(4):
        point = {x: rng.randint(-2, 2), y: rng.randint(-2, 2)}
        facts = [rng.choice([AtMost, Equal])(0, through(point)), AtMost(point[x], x), AtMost(y, point[y] + 1)]
        claim = Less(0, through(point) ** 2 + (x - point[x]))
        assert (
            Reductions(knowing(f for f in facts if f is not sp.true), Effort()).reason(claim, sure=True)
            is None
        )
