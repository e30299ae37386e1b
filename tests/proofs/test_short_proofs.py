"""The short proof takes the steps that a mathematician would take, and each of them is true."""

import pytest

from certeq.proofs.outline.symmetry import exchange
from tests.proofs.test_outline import told
from tests.proofs.twins import claim, goal

CONCAVE = "function u: concave\nclaim: "


@pytest.mark.parametrize(
    ("worksheet", "wanted", "unwanted"),
    [
        ("claim: ce(rps, (10, 1/2; 0)) < 5", "M increases, since each of its terms in c does", "c1"),
        ("random X\nassume X >= 1\nclaim: ce(eu, X) >= 1", "By definition, ce(eu, X) = E[X]", "increases"),
        ("assume a > 0, b > 0, z > 0\nclaim: a/(a + b) > 1/2 <=> a > b", "= (a - b)/(2*(a + b))", "z > 0"),
        (CONCAVE + "u(z + h) + u(z - h) <= 2*u(z)", "z is the mean of", "case"),
        (CONCAVE + "h > 0 and a < b => u(b + h) - u(b) <= u(a + h) - u(a)", "lie between", "case"),
        (
            CONCAVE.replace("concave", "concave, smooth") + "0 <= y <= x => u(x) <= u(y) + u'(0)*(x - y)",
            "y lies between 0 and x",
            "case",
        ),
        ("random X\nclaim: Var[a*X + b] = a^2*Var[X]", "by linearity", "z3"),
        ("random X\nclaim: P[X >= E[X]] > 0", "one side of its own mean", "Jensen"),
        ("random X\nassume X > 0\nclaim: E[log(X)] <= log(E[X])", "derivative -1/t^2 <= 0", ">= 0"),
        ("claim: sum(2^n/2^n, n, 1, oo) = oo", "diverges, as every term is 1", "sum(0"),
        ("claim: a > 0 => -diff(-exp(-a*x), x, 2)/diff(-exp(-a*x), x) = a", "= a*exp(-a*x)", "!="),
        ("claim: satisfies(eu(u=sqrt(x)), independence)", "says: A ≽ B iff mix(A, t, C)", "If "),
        (
            "claim: prefers(salience, (100, .01; 0), 1)",
            "100 against 1 (chance 1/100, salience 330/337)",
            "z3",
        ),
    ],
)
def test_a_step_is_told_at_its_natural_length(worksheet, wanted, unwanted):
    said = told(worksheet)
    assert wanted in said
    assert unwanted not in said


def test_an_equivalence_whose_factor_changes_sign_keeps_its_two_directions():
    assert "one identity" not in told("assume x > 0\nclaim: x^3 - 3*x^2 + 3*x > 1 <=> x > 1")


def test_a_point_mirrors_another_only_if_its_facts_do_too():
    earlier = goal("a > 0 | a + b^2 > 0")
    assert exchange(earlier, claim("b + a^2 > 0"), [claim("b > 0")])
    assert not exchange(earlier, claim("b + a^2 > 0"), [claim("a > 0")])
