"""A short proof has no dead branch, no tautology, and no reason that holds only in an absurd case."""

import pytest

from certeq.core.errors import NotationError
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.names import plain_test
from certeq.proofs.trusted.rules.signs import signs_from
from tests.proofs.test_outline import proved, told
from tests.proofs.twins import claim

CHANCE = "assume 0 < p < 1\nclaim: "
GAIN = "assume x > 0, 0 < p < 1\nclaim: "


@pytest.mark.parametrize(
    ("worksheet", "wanted", "unwanted"),
    [
        (GAIN + "ce(swu(w=p^2), (x, p; 0)) < p*x", "(x, p; 0)) = p^2*x", "root("),
        (GAIN + "b > 0 => ce(gul(beta=b), (x, p; 0)) = p*x/(1 + b*(1-p))", "p*x/(b*(1 - p) + 1)", "if("),
        (GAIN + "ce(regret(q=d^3), (x, 1/2; 0)) = x/2", "divides its defining equation", "Divide"),
        (CHANCE + "x != 0 => value(cpt(u=power(1, 2), w=p), (x, p; 0)) <= p*x", "p*if(x >= 0,", " or "),
        (CHANCE + "ce(dual(w=p^2), (x, p; y)) <= p*x + (1-p)*y", "If y < x", " or "),
        (GAIN + "ce(weighted(weight=exp(x)), (x, 1/2; 0)) > x/2", "absurd", "0 = 0"),
        (GAIN + "ce(weighted(weight=1/(1+x)), (x, p; 0)) < p*x", "p/(x + 1) - p + 1 != 0", "z3"),
        ("claim: limit(x^2/log(x), x, oo) = oo", "limit(x^2/log(x), x, oo) = oo", "if("),
        ("claim: limit(log(x), x, 0, right) = -oo", "limit(log(x), x, 0, right) = -oo", "exists"),
        ("claim: max(x, y) = x^2 + 1 and y < 0 => x*y < 0", "remaining case", "If x > 0, then x > 0"),
        (CHANCE + "value(rdu(u=x, w=p^2), (x, p; y)) <= p*x + (1-p)*y", "y < x", "p != 0"),
        ("claim: x^3 < y^3 => x < y", "t^3 is increasing", "z3"),
        ("claim: x > 0 and y > 0 and x^2 < y^2 => x < y", "x < y", "t^2 is increasing"),
        ("claim: exp(x) + exp(-x) >= 2 + x^2", "mean value theorem", "z3"),
    ],
)
def test_a_proof_takes_the_direct_way(worksheet, wanted, unwanted):
    said = told(worksheet)
    assert wanted in said
    assert unwanted not in said


def test_a_case_is_seen_to_be_absurd_through_a_branch():
    equation = claim("if(c >= 0, c, 2*c) = p^2")
    assert follows(claim("c >= 0"), [equation])
    assert not follows(claim("c > 0"), [equation])


@pytest.mark.parametrize(
    ("test", "plain"),
    [
        ("x > 0 or x <= 0", "0 = 0"),
        ("x > 0 and (y > 0 or y <= 0)", "x > 0"),
        ("x > 0 or y > 0", "x > 0 or y > 0"),
    ],
)
def test_a_compound_test_keeps_its_meaning(test, plain):
    assert plain_test(claim(test), signs_from(())) == claim(plain)


@pytest.mark.parametrize("typed", ["limit(tk(0.61)(p)/p, p, 0, right) = oo", "ce(eu(u=cara(1)(x)), 1) = 1"])
def test_a_family_before_a_bracket_is_not_read_as_a_product(typed):
    with pytest.raises(NotationError, match="no second bracket"):
        proved("claim: " + typed)
