from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import certeq as cq
from certeq.core.sign import Point
from certeq.symbolic.lotteries.shapes import cases

R = sp.Rational


@pytest.mark.parametrize(
    "given_as",
    [
        "(200, 1/10; 0, 9/10)",
        "(200, .1; 0)",
        "(200, 10%)",
        "(200, .1; 7, 0; 0)",
        "mix(200, .1, (0, .5; 0))",
        [(200, 0.1), (0, Fraction(9, 10))],
        {200: "1/10", 0: R(9, 10)},
        np.array([[200, 0.1], [0, 0.9]]),
    ],
)
def test_every_way_to_give_a_lottery(given_as):
    assert cq.lottery(given_as).branches == ((200, R(1, 10)), (0, R(9, 10)))


def test_split_branches_are_kept():
    assert len(cq.lottery("(5, 1/4; 5, 1/4; 0)").branches) == 3


def test_decimals_sum_exactly_and_noise_is_rescaled():
    assert not cq.lottery("(30, .33; 20, .56; 10, .11)").rescaled
    noisy = cq.lottery([(26, 0.95), (-1, 0.050000000000000044)])
    assert noisy.rescaled
    assert sum(noisy.probabilities) == 1


@pytest.mark.parametrize(
    ("given_as", "message"),
    [
        ("(1, .5; 2, .4)", "sum to 0.9"),
        ("(1, 1.5; 0)", "sum to 1.5"),
        ("(1, -.5; 0)", "negative"),
        ("(log(-1), .5)", "finite real"),
        ("mix(1, 2, 3)", "between 0 and 1"),
        ("uniform(2, 1)", "a < b"),
        ([1, 2], "pairs"),
        ([(float("nan"), 1)], "finite"),
        (None, "expected a number"),
    ],
)
def test_bad_lotteries(given_as, message):
    with pytest.raises(cq.InputError, match=message):
        cq.lottery(given_as)


@given(
    st.lists(st.integers(-1, 1), min_size=3, max_size=3), st.integers(0, 2), st.integers(0, 2), st.booleans()
)
def test_just_one_case_holds_and_it_is_the_sorted_lottery(payoffs, i, j, mixed):
    chances = [R(i, 4), R(j, 4), R(4 - i - j, 4)]
    values = dict(zip(sp.symbols("x y z p q"), [*map(sp.S, payoffs), *chances], strict=False))
    lottery = "(x, p; y, q; z)"
    found = cases(cq.lottery(f"mix({lottery}, 1, 0)" if mixed else lottery))
    (case,) = [case for condition, case in found if Point(values).holds(condition)]
    pairs = [(x, p) for x, p in zip(payoffs, chances, strict=True) if p]
    if mixed:
        pairs = {(x, sum(p for y, p in pairs if y == x)) for x, _ in pairs}
    assert [(x.subs(values), p.subs(values)) for x, p in case.branches] == sorted(pairs, reverse=True)
    assert len(case.losses) == sum(x < 0 for x, _ in pairs)
