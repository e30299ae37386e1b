"""Each sentence of a short proof is true as it stands, whatever letters the user has taken."""

import re

import pytest
import sympy as sp

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.outline.symmetry import exchange
from certeq.proofs.trusted.kernel import Goal
from tests.proofs.test_outline import told


def test_an_unnamed_equivalent_has_one_letter_and_the_range_in_which_it_is_unique():
    # The margin's numerator is a cubic, which has two negative roots as well at p = 1/2.
    c, p = sp.Symbol("c"), sp.S.Half
    assert (
        len(sp.real_roots(sp.numer(sp.together(c * p / (c + p + 1) + c * p / (c + p) - p / (2 * c + p)))))
        == 3
    )
    said = told("assume 0 < p < 1, 0 < y < z\nclaim: ce(rps, (z, p; 0)) > ce(rps, (y, p; 0))")
    assert "root(" not in said
    assert len(re.findall(r"\(the c where .*? = 0 and c >= 0\)", said)) == 1


def test_an_equivalent_is_not_solved_for_a_symbol_of_the_users():
    said = told("assume c > 0, y > 0\nclaim: ce(eu(u=log(x)), (c, 1/2; y)) = sqrt(c*y)")
    assert "by solving" in said
    assert "for c." not in said and "for c," not in said and ", c)" not in said


@pytest.mark.parametrize("claim", ["sum(n/(n + 1), n, 1, oo) = oo", "d > 1 => sum(d^t, t, 0, oo) = oo"])
def test_the_integral_test_is_not_cited_for_rising_terms(claim):
    said = told(f"claim: {claim}")
    assert "diverges, by the size of its terms" in said
    assert "integral test" not in said


def test_an_integral_of_zeros_is_not_looked_up_in_a_table():
    assert "converges, as it adds up only zeros" in told("claim: integral(1/x, x, 0, 1) = oo")


def test_a_parameter_is_told_apart_from_the_letters_of_an_axiom():
    said = told("assume a1 > 0, t > 1\nclaim: satisfies(eu(u=a1*x^t), independence)")
    assert "m for the claim's a1 and n for the claim's t" in said
    assert "a1 for the mean over A of m*x^n" in said
    said = told("assume t > 0\nclaim: not satisfies(gul(beta=t), independence)")
    assert "mix(A, s, C)" in said
    assert "t = 1/2" not in said


def test_an_exchange_keeps_a_condition_that_the_earlier_point_used():
    x, y = sp.symbols("x y")
    earlier = Goal((~Equal(x, 0),), AtMost(x, sp.exp(x)))
    assert exchange(earlier, AtMost(y, sp.exp(y)), {~Equal(x, 0)}) is None
    assert exchange(earlier, AtMost(y, sp.exp(y)), {Less(0, y)}) == (x, y)


def test_a_power_of_zero_is_zero_where_its_exponent_is_positive():
    said = told("assume y > 0, l > 1, 0 < a < 1\nclaim: prefers(cpt(u=power(a, l), w=p), 0, (y, 1/2; -y))")
    assert "y^a*(l - 1)/2" in said
    assert "0^a" not in said


def test_an_assumption_on_x_picks_no_branch_in_a_limit_over_x():
    said = told("assume x < 0\nclaim: limit(exp(if(x > 0, 1/x, 1)), x, oo) > x")
    assert "exp(if(x > 0, 1/x, 1)) = 1 + O(1/x)" in said


def test_an_infinite_limit_says_why_it_takes_a_reciprocal():
    assert "its reciprocal tends to 0" in told("claim: limit(log(x), x, 0, right) = -oo")


def test_an_assumption_on_c_picks_no_branch_in_a_margin():
    said = told("assume c > 0, y < 0, 0 < p < 1\nclaim: ce(cpt(u=power(1/2, 2), w=p), (y, p; 0)) > p*y - c")
    assert "M(s) = 2*p*sqrt(-y) + if(s >= 0, sqrt(s), -2*sqrt(-s))" in said
    assert "since if(s >= 0, sqrt(s), -2*sqrt(-s)) does" in said


def test_a_lemma_stays_when_its_equivalent_gets_a_letter():
    said = told("assume 0 < p < 1, x > 0\nclaim: ce(rps, (x, p; 0)) < x")
    number = re.search(r"^(\(\d\)) A < 1\. .*M\(1\) > 0", said, re.MULTILINE)[1]
    assert f"x*(1 - c_0), using {number}" in said


def test_a_trend_that_holds_on_part_of_the_line_says_where():
    assert "nonincreasing in t between y and x" in told("assume x < y < 0\nclaim: max(y^2, 1) <= max(x^2, 1)")
    assert "nondecreasing in t." in told("assume x < y\nclaim: min(x, k) <= min(y, k)")


@pytest.mark.parametrize("name", ["v", "w"])
def test_a_parameter_is_told_apart_from_the_values_in_an_axioms_proof(name):
    said = told(f"assume {name} > 0\nclaim: satisfies(gul(beta={name}), betweenness)")
    assert f"write m for the claim's {name}" in said
    assert "m*max(v - x, 0)" in said and "m*max(w - x, 0)" in said


def test_weights_with_a_constant_second_derivative_get_a_short_proof():
    assert "as its second derivative is 2" in told("claim: satisfies(rdu(u=x, w=p^2), risk_aversion)")


def test_no_equation_is_said_to_hold_because_of_a_decimal():
    said = told("claim: ce(cpt, (100, .5; 0)) < ce(cpt, (100, .5001; 0))")
    assert "= 0. That holds by exact arithmetic" in said
    assert "= 0. That holds as" not in said
