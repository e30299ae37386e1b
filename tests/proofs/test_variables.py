"""Changes of variable, elimination of a variable, and the calculus of certainty equivalents."""

import random

import mpmath as mp
import pytest
import sympy as sp

import certeq
from certeq.numeric.analysis.solution_sets import runs, solution_set
from certeq.numeric.calculus import truth
from certeq.proofs.prover import decide
from certeq.proofs.trusted.rules.elimination import CellWithQuantifiers
from certeq.proofs.trusted.rules.homogeneity import rescale
from certeq.proofs.trusted.rules.variables import by_elimination, change_variables
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.binders import Expectation, Limit, RandomVariable, Surely
from tests.proofs.twins import claim, goal, round_trip, term, twins

g, p, t = sp.symbols("g p t")
TK = "p^g/(p^g + (1 - p)^g)^(1/g)"
IN_LOGS = ({t: term("-log(p)")}, {term("log(p)"): -t, p: sp.exp(-t)})


def eliminating(text):
    return lambda: [goal(text), g, goal(text).facts]


def rescaling(u):
    def case():
        root = term(f"ce(eu(u={u}), (4*k, 1/2; 0))")
        return [
            goal(f"k > 0 | ce(eu(u={u}), (4*k, 1/2; 0)) = k*ce(eu(u={u}), (4, 1/2; 0))"),
            root,
            sp.Symbol("k"),
        ]

    return case


test_twins = twins(
    (rescale, rescaling("sqrt(x)"), rescaling("sqrt(1 + x)")),
    (
        change_variables,
        ["0 < p; p < 1 | (-log(p))^a > 0", *IN_LOGS, [claim("t > 0")]],
        ["0 < p; p < 1 | (-log(p))^2 > 1", *IN_LOGS, [claim("t > 1")]],
    ),
    (
        by_elimination,
        eliminating("x > 0; g >= 0.368 | log(x) < g*x"),
        eliminating("x > 0; g >= 0.367 | log(x) < g*x"),
    ),
    (
        by_elimination,
        eliminating("g < 2 | exists(x, x > 0 and x^3 - 3*x + g = 0)"),
        eliminating("g < 2.01 | exists(x, x > 0 and x^3 - 3*x + g = 0)"),
    ),
)


def place(end):
    return float(end.number().decimal) if end.finite else end.low


def holding(text, low=-sp.oo, high=sp.oo):
    """The ranges of g on which the claim is true, with whether each end belongs to them."""
    found = list(runs(solution_set(read(text, "claim"), g, sp.S(low), sp.S(high), cell=CellWithQuantifiers)))
    assert "undecided" not in {run.outcome for run in found}
    return [(place(run.low), place(run.high), run.closed) for run in found if run.outcome == "true"]


def test_the_threshold_of_tversky_and_kahneman():
    def slope(p, g):
        return (g - 1) * p**g + g * (1 - p) ** g + p * (1 - p) ** (g - 1)

    with mp.workdps(30):
        _, threshold = mp.findroot([slope, lambda p, g: mp.diff(slope, (p, g), (1, 0))], (0.1, 0.28))
    found = holding(f"forall(p, 0 < p < 1 => diff({TK}, p) > 0)", sp.Rational(1, 5), 1)
    assert found == [(float(mp.nstr(threshold, 15)), 1, (False, True))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("forall(x, x^2 + g*x + 1 > 0)", [(-2, 2, (False, False))]),
        ("forall(x, x^2 + g*x + 1 >= 0)", [(-2, 2, (True, True))]),
        ("forall(x, exp(x) >= 1 + g*x)", [(1, 1, (True, True))]),
        ("forall(x, x > 0 => x^g <= 1 + g*(x - 1))", [(0, 1, (True, True))]),
        ("forall(p, 0 < p < 1 => diff(p + g*p*(1 - p)*(1 - 2*p), p) > 0)", [(-1, 2, (True, False))]),
        ("g > 0 and forall(p, 0 < p < 1/e => diff(exp(-(-log(p))^g), p, 2) < 0)", [(0, 1, (False, False))]),
        ("g > 0 and exists(x, exp(x) + x^2 <= g)", [(0.827184026127524, mp.inf, (True, False))]),
    ],
)
def test_thresholds(text, expected):
    assert holding(text) == expected


def test_elimination_agrees_with_the_least_value_on_a_grid():
    rng = random.Random(5)
    for _ in range(12):
        a, b, k = rng.randint(-4, 4), rng.randint(-4, 4), rng.choice(["1/2", "2", "3", "3/2"])
        body = f"{a}*x^({k}) + {b}*x + g"
        ((low, high, _),) = holding(f"forall(x, 0 <= x <= 2 => {body} >= 0)")
        least = min(a * (i / 2000) ** float(sp.Rational(k)) + b * i / 2000 for i in range(4001))
        assert (low, high) == (pytest.approx(-least, abs=1e-3), mp.inf)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k > 0 => ce(rps, (3*k, 1/2; k)) = k*ce(rps, (3, 1/2; 1))", "proved"),
        ("0 < p < 1 and 0 < q < 1 => (1 - p*q)^100 > (1 - p)^100*(1 - q)^100", "proved"),
        ("integral(sqrt(x^2), x, -1, 1) = 1", "proved"),
        ("integral(sqrt(x^2 - 2*x + 1), x, 0, 3) = 3/2", "refuted"),
        ("z > 0 => limit((z - ce(eu(u=log(x)), (z + h, 1/2; z - h)))/h^2, h, 0) = 1/(2*z)", "proved"),
        ("z > 0 => limit((z - ce(eu(u=log(x)), (z + h, 1/2; z - h)))/h^2, h, 0) = 1/z", "refuted"),
        ("limit(-ce(dual(w=p^2), (h, 1/2; -h))/h, h, 0, right) = 1/2", "proved"),
        ("limit(-ce(dual(w=p^2), (h, 1/2; -h))/h, h, 0) = 1/2", "undefined"),
        ("limit(ce(eu(u=cara(a)), (10, 1/2; 0)), a, oo) = 0", "proved"),
        ("0 < p < 1 => diff(ce(eu(u=sqrt(x)), (100, p; 0)), p) = 200*p", "proved"),
        ("z > 1 => diff(z - ce(eu(u=log(x)), (z + 1, 1/2; z - 1)), z) < 0", "proved"),
        ("z > 1 => diff(z - ce(eu(u=log(x)), (z + 1, 1/2; z - 1)), z) > 0", "refuted"),
    ],
)
def test_claims(text, expected):
    found = decide(read(text, "claim"), effort=2)
    assert found.verdict == expected
    assert not found.proof or round_trip(found.proof)


@pytest.mark.parametrize("u", ["x - exp(-x)", "x + x^3 + exp(x)", "2*x + exp(3*x)"])
def test_the_series_of_an_equivalent_without_a_closed_form(u):
    node = term(f"limit((1 - ce(eu(u={u}), (1 + 2*h, 1/3; 1 - h)))/h^2, h, 0)")
    value = calculate(node, Assumptions(truth)).value
    utility = sp.lambdify("x", u.replace("^", "**"), "mpmath")
    with mp.workdps(60):
        h = mp.mpf(10) ** -12
        c = mp.findroot(lambda c: utility(c) - utility(1 + 2 * h) / 3 - 2 * utility(1 - h) / 3, 1)
        assert float(value) == pytest.approx(float((1 - c) / h**2))


def test_a_margin_with_two_roots_gives_no_series():
    with pytest.raises(StuckError):
        calculate(term("limit(ce(eu(u=x - x^2/10), (h, 1/2; -h))/h^2, h, 0)"), Assumptions(truth))


SMALL_RISKS = """
random X
function u: smooth
assume -1 <= X <= 1, E[X] = 0
claim limit((E[u(z + h*X)] - u(z))/h^2, h, 0) = u''(z)*E[X^2]/2
assume forall(x, u'(x) > 0)
claim limit((z - ce(eu(u=u(x)), (z + h, 1/2; z - h)))/h^2, h, 0) = -u''(z)/(2*u'(z))
"""


def test_small_risks_under_any_smooth_utility():
    assert certeq.check(SMALL_RISKS).counts == {"proved": 2}


@pytest.mark.parametrize("body", ["exp(X/h)", "log(h*X + h)", "abs(h*X)", "h^X", "exp(h*X)/X"])
def test_no_series_is_taken_through_a_mean_unless_it_is_uniform(body):
    draw, h = RandomVariable("X"), sp.Symbol("h")
    mean = Expectation(draw, term(body).xreplace({sp.Symbol("X"): draw}))
    with pytest.raises(StuckError):
        calculate(Limit(h, mean, sp.S.Zero), Assumptions(lambda c: isinstance(c, Surely) or truth(c)))
