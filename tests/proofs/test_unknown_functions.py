"""Known results about every utility function, each beside a false neighbour that must not be proved."""

from itertools import product

import pytest
import sympy as sp

import certeq as cq
from certeq.core.nodes import If
from certeq.core.sign import Point
from certeq.jobs.check import bundled
from certeq.proofs.prover import new_search
from certeq.proofs.tactics.calibration import by_calibration
from certeq.proofs.trusted.narrowing import narrowed
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules.functions import properties
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.notation.reader import read, read_all
from tests.proofs.twins import round_trip
from tests.proofs.typed import verdict

y = sp.Symbol("y")
CONCAVE = "function u: increasing, concave\nrandom X"
SMOOTH = "function u on x > 0: smooth, increasing, concave\nrandom X"
PRATT = "function u, v: smooth\nassume forall(x, u'(x) > 0 and v'(x) > 0 and -u''(x)/u'(x) >= -v''(x)/v'(x))"


def proof_of(lines, claim, effort):
    context = Context()
    for line in statements(lines):
        context = context.after(line)
    problem = Problem.of(
        context.claim(WorksheetLine("claim", 1, claim)), context.assumptions, context.functions
    )
    return new_search(600).at(effort).prove(problem.goal), problem.goal


@pytest.mark.parametrize(
    ("lines", "claim", "true", "false", "effort"),
    [
        (SMOOTH, "a > 0 and h > 0 => u(a + h) - u(a) <= h*u'({})", "a", "a + h", 0),
        (SMOOTH, "X > -1 and E[X] {} 0 => E[X*u'(1 + X)] <= 0", "=", ">", 0),
        (CONCAVE, "E[X] = 0 and k >= {} => E[u(k*X)] <= E[u(X)]", "1", "0", 0),
        (CONCAVE, "Cov[X, u(X)] {} 0", ">=", "<", 0),
        ("function u: smooth", "forall(x, u'(x) <= u(x)) => u'(x) <= u({})", "x", "0", 0),
        (CONCAVE, "forall(z, z > 0 => E[u(z + X)] <= u(z)) => E[u(X + {0})] <= u({0})", "1", "0", 0),
        (PRATT, "a {} b => u'(b)/u'(a) <= v'(b)/v'(a)", "<", ">", 1),
        ("function u on x >= 0: concave", "exists(c, {} <= c <= 2 and u(c) = (u({}) + u(2))/2)", "1", "0", 0),
        ("weighting w: convex", "0 < p < 1 => w(p) + w(1 - p) {} 1", "<=", "<", 0),
        ("random X", "P[X {} E[X]] > 0", ">=", ">", 0),
        ("random X", "k > 0 => P[X - E[X] >= k] <= Var[X]/(Var[X] + {}*k^2)", "1", "2", 0),
        ("random X", "X >= {} and E[X] = 1 => P[X >= 4] <= 1/4", "0", "-1", 0),
        ("random X", "E[X - ce({}, X)] = 0", "eu", "eu(u=cara(1))", 0),
        ("random X", "E[X] {} best(X)", "<=", "<", 0),
        ("random X", "E[(X - E[X])*diff(X - {}, X)] = 0", "E[X^2]", "X^2", 0),
        ("random X", "X > -1 and 0 < a < {} => diff(E[log(1 + a*X)], a) = E[X/(1 + a*X)]", "1", "2", 0),
        ("", "forall(x, a*x^2 + b*x + c >= 0) and a > 0 => b^2 {} 4*a*c", "<=", "<", 0),
        ("", "{}(x, exists(y, y^2 < x))", "exists", "forall", 0),
    ],
)
def test_a_theorem_is_proved_and_its_neighbour_is_not(lines, claim, true, false, effort):
    proof, goal = proof_of(lines, claim.format(true, true), effort)
    assert proof and round_trip(proof, goal)
    assert proof_of(lines, claim.format(false, false), 0)[0] is None


@pytest.mark.parametrize(
    ("declared", "name", "has", "lacks"),
    [
        ({"u": "smooth, increasing"}, "u'", "nonnegative", "positive"),  # x^3
        ({"u": "smooth, strictly concave"}, "u''", "nonpositive", "negative"),  # -x^4
        ({"u": "increasing, concave"}, "u'", "positive", "decreasing"),  # x
        ({"u": "smooth", "u''": "negative"}, "u", "strictly concave", "increasing"),
        ({"u": "on x > 0, concave, positive"}, "u", "nonnegative", "constant"),  # sqrt(x)
        ({"u": "increasing"}, "u'", "a function", "nonnegative"),  # it may have no derivative
    ],
)
def test_properties_follow_only_as_calculus_allows(declared, name, has, lacks):
    pairs = frozenset((owner, each) for owner in declared for each in declared[owner].split(", "))
    assert has in properties(pairs, name) and lacks not in properties(pairs, name)


@pytest.mark.parametrize(("loss", "gain"), [(400, 550), (600, 990)])
def test_rabins_table_is_proved_and_not_exceeded(loss, gain):
    """Rabin (2000), Table I, for one who turns down losing 100 or gaining 110 at every wealth."""
    lines = f"{CONCAVE}\nassume forall(z, u(z + 110) + u(z - 100) <= 2*u(z))"
    proof, goal = proof_of(lines, f"u(y + {gain}) + u(y - {loss}) <= 2*u(y)", 0)
    assert proof and round_trip(proof, goal)
    larger = goal.asking(goal.claim.xreplace({y + gain: y + 2 * gain}))
    assert by_calibration(larger, new_search(600)) is None


def test_a_narrowed_claim_agrees_with_the_claim_wherever_the_assumptions_hold():
    claim = read("x > y => prefers(rdu(u=log(x), w=p^2), (x, p; y, q; 1), 2)", "claim")
    short = narrowed(claim, read_all("p > 0, q > 0, p + q < 1", "claim"))
    assert short.expr.count(If) < claim.expr.count(If)
    for a, b in product((-1, 1, 3, 30), (-2, 1, 3, 30)):
        point = Point(dict(zip(sp.symbols("x y p q"), map(sp.S, (a, b, "1/2", "1/4")), strict=True)))
        defined = point.holds(claim.domain)
        assert point.holds(short.domain) == defined
        assert not defined or point.holds(short.expr) == point.holds(claim.expr)


def test_a_refutation_that_rests_on_one_wealth_says_so_first():
    found = cq.prove("u(y + 5) + u(y - 2) <= 2*u(y)", "u(z + 2) + u(z - 1) <= 2*u(z)", declare=CONCAVE)
    assert repr(found).startswith("refuted, but note that z occurs only in the assumptions")
    assert "forall(z, …)" in found.reason


def test_the_canon_is_bundled_as_it_stands(shared):
    assert (shared / "examples/canon/functions.ceq").read_text(encoding="utf-8") in bundled()["canon"]


@pytest.mark.parametrize(
    ("assumed", "claim"),
    [
        ("diff(P[X > a], a) < 0", "0 = 1"),  # it is minus the density
        ("diff(P[X > a], a) <= 0", "diff(P[X > a], a) = 0"),
        # For a uniform X the mean is a*exp(-a^2), whose slope at 0 is 1.
        ("0 < X < 1, a = 0, diff(E[a^3/X^2*exp(-a^2/X)], a) > 0", "0 = 1"),
    ],
)
def test_an_assumption_does_not_grant_that_diff_passes_through_an_expectation(assumed, claim):
    assert proof_of(f"random X\nassume {assumed}", claim, 0)[0] is None


def test_an_assumed_first_order_condition_is_used_where_a_theorem_allows():
    lines = "function u: smooth, concave\nrandom X\nassume diff(E[u(z + a*X)], a) = 0"
    proof, goal = proof_of(lines, "E[X*u'(z + a*X)] = 0", 0)
    assert proof and round_trip(proof, goal)
    proof, goal = proof_of(f"{lines}, diff(P[X > b], b) < 0", "E[X*u'(z + a*X)] = 0", 0)
    assert proof and round_trip(proof, goal)


def test_an_assumed_density_is_not_called_a_contradiction():
    assert verdict("random X | assume diff(P[X > a], a) < 0 | a > 0", 2).verdict == "unknown"
