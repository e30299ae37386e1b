"""Shortened conditions mean what they meant."""

from itertools import product

import pytest
import sympy as sp

from certeq.symbolic.conditions import essential, shortest
from certeq.symbolic.inputs import as_formula


def read(text):
    return as_formula(text, "claim").expr


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("x = 1 or x > 1 or (y < 0 and x > 1)", "x >= 1"),
        ("(x >= 0 and x < y) or (x < 0 and not x >= y)", "x < y"),
        ("x <= 0 and not x < 0 and (y != 1 or x = 0)", "x = 0"),
        ("x < 0 and (x > 0 or x = 0 and y <= 1)", "1 < 0"),
    ],
)
def test_the_shortest_form_is_equivalent(long, short):
    found = shortest(read(long))
    assert found == read(short)
    for values in product(map(sp.Integer, range(-1, 3)), repeat=2):
        point = dict(zip(sp.symbols("x y"), values, strict=True))
        assert found.xreplace(point) == read(long).xreplace(point)


def test_only_what_plainly_holds_is_dropped():
    given = list(map(read, ["x > 0", "x > 0 or y > 0", "exp(y) + 1 != 0", "exp(y) - 1 != 0"]))
    assert essential(given) == [given[0], given[3]]
