"""Textbook results on dominance, conditional means, ranks and implicit values, and near misses of them."""

import pytest

from certeq.jobs.check import bundled
from tests.proofs.twins import round_trip
from tests.proofs.typed import verdict

THEOREMS = (
    "random X, Y, Z | dominates(X, Y, 2) and dominates(Y, Z, 2) => dominates(X, Z, 2)",
    "random X, Y | dominates(X, Y, 2) and E[X] = E[Y] => Var[X] <= Var[Y]",
    "random X, Y | assume Y > 0 | dominates(X, Y, 2) => E[log(X)] >= E[log(Y)]",
    "random X, Y, Z: independent | dominates(X, Y, 2) => dominates(X + Z, Y + Z, 2)",
    "function u: concave | random X, Z: joint | E[Z|X] = 0 => E[u(X + Z)] <= E[u(X)]",
    "random X, Z: joint | E[X*Z|Z] = Z*E[X|Z]",
    "random X | E[(X - X')^2] = 2*Var[X]",
    "weighting w: convex | random X | value(dual(w=w(p)), X) <= E[X]",
    "random X | value(dual(w=p^2), -X) = -value(dual(w=2*p - p^2), X)",
    "random X, Y | b > -1 and dominates(X, Y) => weakly_prefers(gul(beta=b), X, Y)",
)
NEAR_MISSES = (
    "random X, Y | dominates(X, Y, 2) => Var[X] <= Var[Y]",
    "random X, Y, Z: joint | dominates(X, Y, 2) => dominates(X + Z, Y + Z, 2)",
    "random X, Z: joint | Var[X|Z] <= Var[X]",
    "weighting w | random X | value(dual(w=w(p)), X) <= E[X]",
    "random X | b > -1 => ce(gul(beta=b), X) <= E[X]",
)


@pytest.mark.parametrize("text", THEOREMS)
def test_a_theorem_is_proved_and_rechecks(text):
    found = verdict(text, 1)
    assert found.verdict == "proved"
    assert round_trip(found.proof, found.problem.goal)


@pytest.mark.parametrize("text", NEAR_MISSES)
def test_a_near_miss_is_refuted(text):
    assert verdict(text, 1).verdict == "refuted"


def test_what_fails_only_with_a_heavy_tail_is_not_proved():
    """It holds of finite lotteries. But if E min(Z, 0) = -oo, the premise holds of any X and Y."""
    text = "random X, Y, Z | dominates(mix(X, 1/2, Z), mix(Y, 1/2, Z), 2) => dominates(X, Y, 2)"
    assert verdict(text, 0).verdict == "unknown"


def test_the_canon_on_lotteries_is_bundled_as_it_stands(shared):
    assert (shared / "examples/canon/lotteries.ceq").read_text(encoding="utf-8") in bundled()["canon"]
