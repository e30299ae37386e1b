"""Shortened conditions mean what they meant."""

from certeq.symbolic.notation.inputs import as_formula
from certeq.symbolic.terms.conditions import essential


def read(text):
    return as_formula(text, "claim").expr


def test_only_what_plainly_holds_is_dropped():
    given = list(map(read, ["x > 0", "x > 0 or y > 0", "exp(y) + 1 != 0", "exp(y) - 1 != 0"]))
    assert essential(given) == [given[0], given[3]]
