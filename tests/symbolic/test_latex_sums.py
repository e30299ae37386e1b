import pytest

import certeq as cq
from certeq.symbolic.notation.inputs import as_formula


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\sum_{n=1}^{3} n x^n + 1", "x + 2*x^2 + 3*x^3 + 1"),
        (r"2 \sum\limits^{\infty}_{n=0} \frac{1}{3^n} - 1", "2"),
        (r"\left(\sum_{i=1}^2 \sum_{j=i}^{i+1} i \cdot j / 2\right)^2", "169/4"),
        (r"\sum_{n=1}^3 (n |n - 2|)", "4"),
        (r"\mathbb{E}[(1, 0.25; 2, 0.25; 4) \mid 1 < 2]", "11/4"),
    ],
)
def test_sums_and_conditions_read_as_printed(latex, plain):
    assert as_formula(f"${latex}$").expr == as_formula(plain).expr


@pytest.mark.parametrize(
    "latex", [r"\sum_n n", r"\sum_{n>0}^3 n", r"\sum_{n=1}^3 n |n - 2|", r"\sum_{n=1}^3"]
)
def test_a_sum_with_no_clear_range_or_reach_is_refused(latex):
    with pytest.raises(cq.InputError, match="sum"):
        as_formula(f"${latex}$")
