"""Witnesses that are built to order. Each is checked here from its text, by mpmath and fractions."""

from fractions import Fraction
from itertools import pairwise

import mpmath as mp
import pytest

from certeq.proofs.counterexamples.finders import counterexample
from certeq.proofs.prover import new_search
from certeq.proofs.sampling.bases import KNOT, RATE, family
from certeq.proofs.sampling.plain_points import seems_false
from certeq.proofs.trusted.replay import replay
from certeq.proofs.trusted.witness import Witness
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.printing import text
from tests.proofs.typed import problem

GRID = [mp.mpf(n) / 4 for n in range(-40, 41)]
NAMES = {
    "exp": mp.exp,
    "log": mp.log,
    "sqrt": mp.sqrt,
    "tanh": mp.tanh,
    "choose": lambda c, a, b: a if c else b,
}


def function(written):
    code = written.replace("^", "**").replace("if(", "choose(")
    return lambda x: eval(code, NAMES | {"x": mp.mpf(x)})


def branches(written):
    rows = [row.split(",") for row in written.removeprefix("act").strip("()").split(";")]
    return [(Fraction(row[0]), Fraction(row[1]) if row[1:] else Fraction(1, len(rows))) for row in rows]


def mean(lottery, f=lambda x: x):
    return sum(p * f(x) for x, p in lottery)


def expected(u, lottery):
    return mp.fsum(float(p) * u(float(x)) for x, p in lottery)


def differences(f, order, points=GRID):
    values = [f(x) for x in points]
    for _ in range(order):
        values = [b - a for a, b in pairwise(values)]
    return values


def witness(claim):
    asked, search = problem(claim), new_search(600)
    found = next(filter(None, (counterexample(asked, "refuted", search.at(effort)) for effort in (0, 1))))
    shown = found.witness.written(asked)
    return {
        name[0]: function(v) if "(x)" in name else branches(v) if name.isupper() else Fraction(v)
        for name, v in shown.items()
    }


def test_a_function_takes_the_values_that_are_assumed():
    u = witness("function u: increasing, concave | u(0) = 0 and u(100) = 1 and u(50) = 0.7 => u(25) > 0.351")[
        "u"
    ]
    assert [u(0), u(50), u(100)] == pytest.approx([0, 0.7, 1]) and u(25) <= 0.351 + 1e-12
    wide = [20 * x for x in GRID]
    assert min(differences(u, 1, wide)) > 0 and max(differences(u, 2, wide)) < 1e-12


def test_a_weighting_function_can_be_inverse_s_shaped():
    w = witness("weighting w | w(0.1) = 0.2 and w(0.9) = 0.7 => w(0.5) > 0.25")["w"]
    assert [w(0), w(0.1), w(0.9), w(1)] == pytest.approx([0, 0.2, 0.7, 1]) and w(0.5) <= 0.25 + 1e-12
    assert min(differences(w, 1, mp.linspace(0, 1, 101))) > 0


def test_prudence_does_not_give_decreasing_risk_aversion():
    shape = "function u: smooth | assume forall(x, u'(x) > 0 and u''(x) < 0) | function u': convex"
    found = witness(f"{shape} | diff(-u''(x)/u'(x), x) <= 0")
    u = found["u"]
    assert min(differences(u, 1)) > 0 > max(differences(u, 2)) and min(differences(u, 3)) > 0
    _, first, second, third = mp.diffs(u, float(found["x"]), 3)
    assert second**2 > first * third


def test_relative_risk_aversion_can_be_any_constant():
    u = witness(
        "function u on x > 0: smooth | assume forall(x, x > 0 => -x*u''(x) = 4*u'(x)) | u(2) <= u(1)"
    )["u"]
    assert u(2) > u(1) and [-x * mp.diff(u, x, 2) / mp.diff(u, x) for x in (1, 5)] == pytest.approx([4, 4])


def test_an_assumption_on_every_wealth_is_met():
    rabin = "function u: increasing, concave | assume forall(z, u(z + 110) + u(z - 100) <= 2*u(z))"
    found = witness(f"{rabin} | u(y + 10000) + u(y - 150) <= 2*u(y)")
    u, y = found["u"], float(found["y"])
    assert all(u(z + 110) + u(z - 100) <= 2 * u(z) for z in (500 * x for x in GRID))
    assert u(y + 10000) + u(y - 150) > 2 * u(y)


def test_variance_is_not_risk():
    found = witness(
        "function u: increasing, concave | random X, Y | "
        "E[X] = E[Y] and Var[X] <= Var[Y] => E[u(X)] >= E[u(Y)]"
    )
    x, y = found["X"], found["Y"]
    assert mean(x) == mean(y) and mean(x, lambda t: t * t) <= mean(y, lambda t: t * t)
    assert expected(found["u"], x) < expected(found["u"], y)
    assert all(abs(payoff) <= 20 and (10 * payoff).denominator == 1 for payoff, _ in x + y)


def test_uncorrelated_is_not_independent():
    found = witness("random X, Z: joint | Cov[X, Z] = 0 => E[X^2*Z] = E[X^2]*E[Z]")
    states = [((x, z), p) for (x, p), (z, _) in zip(found["X"], found["Z"], strict=True)]
    for power, equal in ((1, True), (2, False)):
        joint = mean(states, lambda s, n=power: s[0] ** n * s[1])
        assert (joint == mean(found["X"], lambda x, n=power: x**n) * mean(found["Z"])) == equal


def test_less_variance_is_not_second_order_dominance():
    found = witness("random X, Y | E[X] = E[Y] and Var[X] < Var[Y] => dominates(X, Y, 2)")
    gaps = [
        mean(found["X"], lambda t, z=z: min(t, z)) - mean(found["Y"], lambda t, z=z: min(t, z))
        for z, _ in found["X"] + found["Y"]
    ]
    assert mean(found["X"]) == mean(found["Y"]) and min(gaps) < 0


def test_any_weighting_function_need_not_be_averse():
    found = witness("weighting w | random X | ce(dual(w=w(p)), X) <= E[X]")
    (high, p), (low, _) = found["X"]
    assert float(low) + found["w"](float(p)) * float(high - low) > float(mean(found["X"]))


@pytest.mark.parametrize(
    ("claim", "formula", "stands"),
    [
        ("function u: smooth | u(1) < 0", "exp(x)", True),
        ("function u: smooth | u(1) < 0", "abs(x)", False),
        ("function u on x > 0: smooth, concave | u'(1) < 0", "log(x)", True),
        ("function u on x >= 0: smooth, concave | u'(1) < 0", "log(x)", False),
        ("function u: smooth | function u': convex | u(1) < 0", "x^3", True),
        ("function u: smooth | function u': convex | u(1) < 0", "x^4", False),
        ("function u: smooth | function u': positive | u(1) < 0", "x^3", False),
        ("weighting u | u(1/2) < 0", "x^2", True),
        ("weighting u | u(1/2) < 0", "x/2", False),
        ("function u | assume forall(x, u(x) >= x) | u(1) < 0", "exp(x)", True),
        ("function u | assume forall(x, u(x) >= x) | u(1) < 0", "x^2", False),
        ("function u | assume exists(x, u(x) < 0) | u(1) < 0", "x", True),
        ("function u | assume exists(x, u(x) < 0) | u(1) < 0", "x^2", False),
    ],
)
def test_the_replay_checks_domains_derivatives_and_quantifiers(claim, formula, stands):
    given = Witness(functions={"u": read(formula, "number").expr})
    assert bool(replay(problem(claim), "refuted", given, new_search(600).prove)) == stands


@pytest.mark.parametrize("declared", [(), ("smooth",), ("smooth", "on -1 < x <= 2"), ("odd",)])
def test_each_basis_function_has_the_signs_that_it_lists(declared):
    found = family(frozenset(("u", each) for each in declared), "u")
    points = [x for x in GRID[::2] if found.domain.interior.contains(read(str(float(x)), "number").expr)]
    points = mp.linspace(-0.9, 1.9, 15) if len(points) < 15 else points
    for basis in found.bases:
        f = function(text(substitute(basis.formula, {KNOT: 1, RATE: read("1/2", "number").expr})))
        with mp.workdps(40):
            for order, sign in enumerate(basis.signs[:6]):
                steps = differences(f, order, mp.linspace(points[0], points[-1], 12))
                if sign is not None:
                    assert all(abs(step) < 1e-11 if not sign else step * sign > -1e-11 for step in steps), (
                        basis,
                        order,
                    )


@pytest.mark.parametrize(
    ("claim", "false"),
    [
        ("function u: concave | random X | E[u(X)] <= u(E[X])", False),
        ("function u: increasing | random X | E[u(X)] <= u(E[X])", True),
        ("function u: positive | u(a) + u(40*b) != 0", False),
        ("function u: increasing | u(200) < u(300)", False),
        ("random X, Y | assume dominates(X, Y, 2) | E[X] >= E[Y]", False),
        ("random X | assume E[X] = 1, X >= 0 | E[X^2] <= 1", True),
    ],
)
def test_a_sample_doubts_only_false_lemmas(claim, false):
    asked = problem(claim)
    assert seems_false(asked.goal, asked.claim.expr) == false
