"""What has probability 0 does not count, and what a verdict takes for granted must be able to hold."""

import pytest
import sympy as sp

import certeq as cq
from certeq.core.errors import InputError
from certeq.numeric.calculus import truth
from tests.proofs.typed import problem, verdict

UNIFORM = "let U = uniform(0, 1) | "
PETERSBURG = "value(dual(w=p^2), X + lottery(2^n, 2^-n, n, 1, oo))"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0^abs(normal(0, 1)) <= 0", "proved"),
        ("0^max(normal(0, 1), 0) <= 0", "refuted"),
        (UNIFORM + "E[log(abs(U - 1/2))] = -1 - log(2)", "proved"),
        (UNIFORM + "E[1/sqrt(abs(U - 1/2))] = 2*sqrt(2)", "proved"),
        (UNIFORM + "E[(U^2 - U + 1/5)/(U^2 - U + 1/5)] = 1", "proved"),
        (UNIFORM + "log(abs(U - 1/2)) <= 0", "proved"),
        (UNIFORM + "E[1/(U - 1/2)] = 0", "undefined"),
        (UNIFORM + "E[1/(U - 1/2)^2] = -4", "undefined"),
        (UNIFORM + "E[log(U - 1/2)] < 0", "undefined"),
        (UNIFORM + "E[log(abs(mix(U, 1/2, 1/2) - 1/2))] < 0", "undefined"),
    ],
)
def test_single_payoffs_of_a_continuous_lottery_do_not_count(text, expected):
    assert verdict(text, 2).verdict == expected


@pytest.mark.parametrize("body", ["log(abs(U - a)) + log(abs(U - b))", "(U - a)/abs(U - a) + b"])
def test_single_payoffs_that_move_with_symbols_do_not_count_either(body):
    """At a = 1/2 and b = 1/4 each integrand is bounded, or has a logarithm's integrable pole."""
    formula = problem(f"{UNIFORM}E[{body}] < 9").claim
    values = {sp.Symbol("a"): sp.S.Half, sp.Symbol("b"): sp.S.One / 4}
    assert truth(formula.at(values).domain) is True


def test_a_gap_in_a_ranked_utility_is_refused_and_not_called_undefined():
    with pytest.raises(InputError, match="no gap"):
        verdict("value(rdu(u=x^3/abs(x), w=p^2), uniform(-1, 2)) > 0")
    assert verdict("value(rdu(u=log(x), w=p^2), uniform(-1, 2)) > 0", 2).verdict == "undefined"


def test_an_undefined_assumption_is_named():
    assert "division by zero" in verdict("assume exists(x, 1/x > 0) | 1 = 2").reason
    assert "contradict" in verdict("assume x > 0, x < 0, 1/x > 1 | 1 = 2").reason


@pytest.mark.parametrize("value", ["worst(X + normal(0, 1))", PETERSBURG])
@pytest.mark.parametrize("claim", ["{0} = {0}", "{0} < {0} + 1"])
def test_a_value_that_is_never_finite_proves_nothing(value, claim):
    assert verdict(f"random X | {claim.format(value)}", 1).verdict == "unknown"


def test_a_mean_of_a_mean_is_joint_only_if_it_keeps_one_sign():
    """For uniform X and Y the first pair is pi/4 and -pi/4."""
    mirrored = (
        "random X, Y: independent | assume X > 0, Y > 0 | "
        "let g(x) = E[(x^2 - Y^2)^{0}/(x^2 + Y^2)^2] | let h(y) = E[(X^2 - y^2)^{0}/(X^2 + y^2)^2] | "
        "E[g(X)] = E[h(Y)]"
    )
    with pytest.raises(InputError, match="order of averaging"):
        verdict(mirrored.format(1))
    for pair in ("E[2*g(X)] = E[2*h(Y)]", "value(eu(u=g(x)), X) = value(eu(u=h(x)), Y)"):
        with pytest.raises(InputError, match="order of averaging"):
            verdict(mirrored.format(1).replace("E[g(X)] = E[h(Y)]", pair))
    assert verdict(mirrored.format(2), 2).verdict == "proved"


def test_a_derived_utility_may_be_averaged_if_it_is_concave():
    lines = "random X, Y: independent | function u: {} | let v(x) = E[u(x + {})] | E[v(X)] = E[u(X + {})]"
    assert verdict(lines.format("concave", "Y", "Y")).verdict == "proved"
    for shape, risk in (("increasing", "Y"), ("concave", "x*Y")):
        with pytest.raises(InputError, match="order of averaging"):
            verdict(lines.format(shape, risk, "Y"))


@pytest.mark.parametrize("claim", ["Var[X + Y] = Var[X] + Var[Y]", "E[E[X + Y | X]] = E[X + Y]"])
def test_means_of_polynomials_may_be_nested(claim):
    assert cq.prove(claim, declare="random X, Y: independent").verdict == "proved"


def test_declared_independence_is_not_noted():
    notes = verdict("random X, Y: independent | E[X*Y] = E[X]*E[Y]").notes
    assert [note for note in notes if "independent" in note] == []
    assert any("jointly integrable" in note for note in notes)


def test_the_derivative_of_gamma_is_refused_in_the_users_words():
    with pytest.raises(InputError, match="cannot pass through Gamma"):
        verdict("diff(Gamma(x), x) > 0")
