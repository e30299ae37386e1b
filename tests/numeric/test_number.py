"""Rounding, against the standard library's decimals."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

from certeq.core.errors import LimitError, UndecidedError
from certeq.numeric.forms import exactly
from certeq.numeric.number import certify, rational_number, rounded, settled
from certeq.symbolic.notation.inputs import as_number

MODES = {"nearest": ROUND_HALF_EVEN, "down": ROUND_FLOOR, "up": ROUND_CEILING}
# Short decimals fall on rounding boundaries, and a nudge puts them just beside one.
values = st.builds(
    lambda m, e, nudge: (m + nudge) * Fraction(10) ** e,
    st.integers(-(10**4), 10**4) | st.sampled_from([95, 995, -9995, 1000]),
    st.integers(-30, 30),
    st.sampled_from([0, Fraction(1, 3), Fraction(1, 10**40), -Fraction(1, 10**40)]),
)


def correctly(value, digits, direction="nearest"):
    return Context(digits, MODES[direction]).divide(value.numerator, value.denominator)


@given(values, st.integers(1, 6), st.sampled_from(list(MODES)), st.booleans())
def test_rounding_is_correct_in_each_direction(value, digits, direction, trim):
    written = Decimal(rounded(value, digits, direction, trim=trim))
    assert written == correctly(value, digits, direction)
    if Fraction(written) != value:
        assert len(written.as_tuple().digits) == digits


@given(values, st.integers(1, 6), st.integers(8, 200))
def test_a_ball_is_settled_only_if_all_of_it_rounds_alike(value, digits, precision):
    with ctx.workprec(precision):
        found = settled(arb(fmpq(value.numerator, value.denominator)), digits)
    if found:
        lower, upper = Fraction(found[1], found[3]), Fraction(found[2], found[3])
        assert lower <= value <= upper
        assert Decimal(found[0]) == correctly(lower, digits) == correctly(upper, digits)
    else:
        assert precision < 180 or correctly(value, digits + 1) == value


@pytest.mark.parametrize(
    ("formula", "digits", "decimal"),
    [
        ("exp(log(3) - log(24))", 2, "0.12"),  # 1/8: half goes to the even digit
        ("sqrt(2)*sqrt(8) - 5/2", 1, "2"),
        ("1/8 + exp(-500)", 2, "0.13"),
        ("3/8 - exp(-500)", 2, "0.37"),
        ("log(6) - log(2) - log(3)", 30, "0"),
        ("1 - exp(-500)", 3, "1.00"),
        ("exp(pi*sqrt(163)) - 262537412640768744", 5, "-7.4993e-13"),
    ],
)
def test_a_value_on_or_beside_a_rounding_boundary(formula, digits, decimal):
    assert exactly(as_number(formula), digits).decimal == decimal


def test_json_ends_enclose_the_value_and_mpf_keeps_its_digits():
    number = certify(as_number("log(2)"), 60)
    with mpmath.workdps(100):
        json = number.to_json()
        assert mpmath.mpf(json["lower"]) < mpmath.log(2) < mpmath.mpf(json["upper"])
    kept = number.mpf
    with mpmath.workdps(100):
        assert abs(kept - mpmath.log(2)) < 1e-60
    assert json["exact"] == "log(2)"


def test_a_rational_number_equals_its_value():
    number = rational_number(Fraction(9, 17))
    assert number == Fraction(9, 17) and number != Fraction(9, 16) and repr(number) == "9/17"


def test_a_number_too_large_to_write_is_refused():
    with pytest.raises(LimitError):
        certify(as_number("exp(exp(30))"))


def test_numbers_are_ordered_by_their_enclosures():
    tenth, root = rational_number(Fraction(1, 10)), exactly(as_number("sqrt(2)"), 5)
    assert tenth == 0.1 and 0.1 <= tenth <= Fraction(1, 10) and not tenth < 0.1
    assert max(tenth, root) is root and 1.414 < root < as_number("3/2") and root < float("inf")
    assert abs(mpmath.mpf(root) ** 2 - 2) < 1e-4
    with pytest.raises(UndecidedError):
        assert root < (root.lower + root.upper) / 2
