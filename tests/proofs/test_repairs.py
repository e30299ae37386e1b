"""A claim that fails says how, and gets nearby claims that are proved."""

import json
from fractions import Fraction
from itertools import pairwise

import pytest
from typer.testing import CliRunner

import certeq as cq
from certeq.cli.main import app
from certeq.proofs.repairs import rewordings
from certeq.proofs.repairs.selection import repairs
from tests.proofs.typed import typed, verdict

pytestmark = pytest.mark.repairs


def repaired(text):
    found = [(), *repairs(verdict(text).counterexample, *typed(text), 600)][-1]
    return [str(each) for each in found]


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("assume x > -1, r > 0 | (1+x)^r >= 1 + r*x", ["assume r >= 1"]),
        ("x^2 > 0", ["claim x^2 >= 0", "assume x != 0"]),
        (r"$x^2 + 1 \gt 2x$", [r"claim $x^2 + 1 \ge 2x$", "assume x != 1"]),
        ("exp(x) <= 1 + x", ["claim exp(x) >= 1 + x"]),
        ("x^2 < 4", ["assume -2 < x < 2"]),
        ("a/b*b = a", ["assume b != 0"]),
        ("a + b >= 2*sqrt(a*b)", ["assume a >= 0, b >= 0"]),
        ("a > 0 and b > 0 => 1/a < 1/b", ["assume a > b"]),
        ("a + b != 0 => (a/(a + b) > 1/2 <=> a > b)", ["assume a + b > 0"]),
        ("prefers(rps, (200, 1/2; 0), 100)", ["claim prefers(rps, 100, (200, 1/2; 0))"]),
        ("random X | Var[X] > 0", ["claim Var[X] >= 0", "assume not constant(X)"]),
        ("random X | function u: increasing | E[u(X)] <= u(E[X])", ["declare function u: concave"]),
        ("x^2 + b*x + 1 > 0", ["assume -2 < b < 2", "assume x >= 0, b > -2"]),
        ("log(a*b) = log(a) + log(b)", ["assume a > 0, b > 0"]),
        ("x > 1", []),  # any assumption would only restate it
        ("x > 0 => x < -1", ["claim x > 0 => x > -1"]),  # and x <= 0 would make it vacuous
        ("forall(x, a < x < b => x > 0)", ["assume a >= 0"]),  # as would a >= b
        ("(x > 0 => y^2 < 0) and (y > 0 => y^3 > 0)", ["claim (x > 0 => y^2 >= 0) and (y > 0 => y^3 > 0)"]),
        ("not (x > 0 and y > 0)", []),
        ("not (x > 1 and x < 2)", []),  # its exact range is the claim itself
        ("random X | X > 0 => X > 1", []),  # X <= 0 leaves no draw that meets the premise
        ("random X | 0 < X < 1", []),
        ("2*x > 2 and x > 0", []),
        ("(x > 1 => y > 1) or y > 7", ["assume x <= y"]),  # and not x <= 1
        ("random X | assume X >= 0 | X^2 >= X", ["assume X >= 1"]),  # E[X] = 0 leaves only X = 0
        ("x^2 > 4 => x > 2", ["assume x > 0", "claim x > 2 => x^2 > 4"]),
        ("function u: increasing | u(a) > u(b)", ["assume a > b"]),
        ("let G = (3, 1/2; -1) | dominates((G + G')/2, G)", ["claim dominates((G + G')/2, G, 2)"]),
        ("assume 0 < p < 1 | prefers(eu(u=sqrt(x)), (100, p; 0), 36)", ["assume p > 3/5"]),  # 10p > 6
        ("assume x > 0, b > 0 | diff(x - b*x^2, x) > 0", ["assume x < 1/(2*b)"]),
        ("assume x > 0, b > 0 | 1 - 2*b*x > 0", []),  # here the same bound would restate it
        ("random X, Y | dominates(X, Y, 2) => Var[X] <= Var[Y]", ["assume E[X] = E[Y]"]),
        (
            "random X, Y | dominates(X, Y, 2) => dominates(X, Y)",
            ["claim dominates(X, Y) => dominates(X, Y, 2)"],
        ),
        ("random X | function u: concave | E[u(k*X)] <= E[u(X)]", ["assume E[X] = 0, k >= 1"]),
        ("random X, Y: joint | E[X*Y] >= E[X]*E[Y]", ["declare random X, Y: independent"]),
        (
            "assume x > -1, r > 0 | (1+x)^r > 1 + r*x",
            ["claim (1+x)^r >= 1 + r*x, and assume r >= 1", "assume x != 0, r > 1"],
        ),
        (
            "function u: increasing, concave | assume u(z + 2) + u(z - 1) <= 2*u(z)"
            " | u(y + 5) + u(y - 2) <= 2*u(y)",
            ["assume forall(z, u(z + 2) + u(z - 1) <= 2*u(z))"],
        ),
    ],
)
def test_the_least_change_comes_first(text, best):
    assert repaired(text) == best


@pytest.mark.parametrize(
    ("claim", "converse", "halves"),
    [
        ("a > 0 and f(a) > 1 => g(a, b) > 0", ["a > 0 and g(a, b) > 0 => f(a) > 1"], []),
        ("a > 0 => (a*b > 1 => b > 0)", ["a > 0 => (b > 0 => a*b > 1)"], []),
        ("a > 0 => b > 0", [], []),
        ("a*b > 0 or b > 1 => a > b", [], []),
        ("c > 0 => (a > b <=> a*c > b)", [], ["c > 0 => (a > b => a*c > b)", "c > 0 => (a*c > b => a > b)"]),
    ],
)
def test_an_arrow_can_be_turned(claim, converse, halves):
    assert [*rewordings.converse(claim)] == converse
    assert [*rewordings.directions(claim)] == halves


def test_a_choice_at_one_wealth_can_be_supposed_at_every_one():
    context, claim = typed("function u | let T = eu(u=u(x)) | prefers(T, 0, (2, 1/2; -1)) => u(z) < u(1)")
    general = [*rewordings.general_premises(claim.text, context)]
    assert general == ["forall(y, prefers(T, y, y + (2, 1/2; -1)))"]


@pytest.mark.parametrize("sign", ["<", ">"])
def test_two_prices_are_ordered(sign):
    """By the definitions, the selling price is 50*sqrt(2) - 25 = 45.7, and the buying price 43.75."""
    terms = "(eu(u=sqrt(x)), (100, 1/2; 0), 100)"
    assert verdict(f"wta{terms} {sign} wtp{terms}").verdict == ("proved" if sign == ">" else "refuted")


@pytest.mark.parametrize(("sign", "expected"), [(">", "proved"), ("<", "refuted")])
def test_cara_is_averse_just_for_a_positive_coefficient(sign, expected):
    assert verdict(f"random X | assume a {sign} 0 | ce(eu(u=cara(a)), X) <= E[X]").verdict == expected


def test_one_alternative_of_a_claim_is_no_repair():
    assert not {"assume x > 0", "assume y > 0"} & {*repaired("x > 0 or y > 0")}


def test_variables_can_be_made_independent():
    assert "declare random X, Z: independent" in repaired("random X, Z: joint | E[X*Z] = E[X]*E[Z]")
    earlier = "random X, Z: joint | let m = E[X*Z] | assume E[X] = 0 | random Z, X: independent"
    assert verdict(f"{earlier} | m = 0").verdict == "proved"


def test_a_function_can_gain_a_property_but_no_other_domain():
    assert verdict("function u on x > 0 | function u: increasing | u(2) > u(1)").verdict == "proved"
    assert verdict("function u on x > 0 | function u: increasing | u(2) > u(0)").verdict == "undefined"
    for second in ("function u on x > 1", "weighting u", "function u: odd"):
        with pytest.raises(cq.InputError, match="already declared"):
            typed(f"function u on x > 0 | {second} | 1 = 1")


def test_a_repair_in_json_is_proved_as_it_stands():
    claim, declare = "E[u(X)] <= u(E[X])", ["random X", "function u: increasing"]
    (repair,) = cq.prove(claim, declare=declare, timeout=600).to_json()["repairs"]
    assert cq.prove(repair["claim"], repair["assume"], declare=declare + repair["declare"])


def test_a_worksheet_shows_repairs_after_its_verdicts_and_skips_expected_failures():
    sheet = 'claim "a": x^2 > 0\nclaim "b": x^2 > 0 expect refuted\nclaim "c": x^2 >= 0\n'

    def run(*options):
        result = CliRunner().invoke(app, ["check", sheet, "--timeout", "600", *options])
        assert result.exit_code == 1
        return result.stdout

    weak, nonzero = {"claim": "x^2 >= 0", "assume": []}, {"claim": "x^2 > 0", "assume": ["x != 0"]}
    expected = [[each | {"declare": []} for each in (weak, nonzero)], [], None]
    assert [each.get("repairs") for each in json.loads(run("--json"))["claims"]] == expected
    assert "assume x != 0" in run().partition("See line 1.")[2]
    assert "x != 0" not in run("--no-repair")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("assume x = 3 | x^2 >= 10", "there it says 9 >= 10"),
        ("assume x = 3 | 0 < x < 2", "there it says 3 < 2"),
        ("assume x = 3 | x > 2 <=> x > 4", "there 3 > 2 holds, and it says 3 > 4"),
        (
            "prefers(eu(u=sqrt(x)), (100, 1/2; 0), 36)",
            "there the first lottery has the value 5, and the second 6",
        ),
        ("not prefers(rps, 100, (200, 1/2; 0))", "the share 0.529412, and the second 0.470588"),  # 9/17
        ("random X | assume X = 2 or X = -1, E[X] = 0 | P[X >= 2] < 1/4", "there it says 0.333333 < 0.25"),
        ("let T = eu | 3 ≺ (4, 1/2; 0)", "the value 3, and the second 2"),
        ("forall(x, x^2 > 4*x - 4)", "there it fails at x = 2"),
        ("prefers(regret(q=d^3), 1, (3, 1/2; 0))", "over the second is -3.5"),
        ("ce(eu(u=log(x)), (2, 1/2; 1)) > 1.5", "there it says 1.41421 > 1.5"),
        ("dominates((3, 1/2; 0), (2, 3/4; 0))", "at most 0 with chance 1/2, and the second with chance 1/4"),
        ("dominates((4, 1/2; 0), 1, 2)", "falls short of 1 by 0.5 on average, and the second by 0"),
        # The standard normal law at -3/2 and at -2.
        (
            "dominates(normal(1, 2), normal(0, 1))",
            "-2 with chance 0.0668072, and the second with chance 0.0227501",
        ),
        ("random X | assume X = 2 or X = -1, E[X] = 0 | X >= 0", "-1 >= 0, in a draw that has chance 2/3"),
        ("limit(x/(1 + x), x, oo) > 2", "there it says 1 > 2"),
        ("exp(1/10^9) < 1", "there it says 1.00000000100000 < 1"),
    ],
)
def test_a_counterexample_shows_both_sides(text, reason):
    assert verdict(text).reason.endswith(reason)


def test_a_failure_of_independent_draws_is_shown_as_typed():
    found = verdict("random X, Y: independent | assume E[X] > E[Y] | X >= Y")
    laws = {str(law): branches for law, branches in found.counterexample.witness.laws.items()}
    failures = [(x, y, p * q) for x, p in laws["X"] for y, q in laws["Y"] if x < y]
    assert found.reason in [
        f"there it says {x} >= {y}, in a draw that has chance {p}" for x, y, p in failures
    ]


def test_unknown_names_the_part_that_was_left_open():
    found = verdict("x > 0 => x + 1 > 1 and Gamma(x) + Gamma(1/x) >= 2", effort=0)
    assert found.verdict == "unknown"
    assert "Gamma" in found.reason.partition("left open: ")[2] and "x + 1" not in found.reason


@pytest.mark.parametrize(
    ("text", "smaller"),
    [
        ("random X | assume X > 0 | weakly_prefers(eu(u=f(x)), X, 1)", "f(x) >= 2 wherever x > 0,"),
        ("x > 0 and y > 0 => y*f(x) >= 2*y", "f(x) - 2 >= 0,"),
    ],
)
def test_unknown_names_a_smaller_goal_that_is_not_necessary(text, smaller):
    found = verdict(f"let f(t) = Gamma(t) + Gamma(1/t) | {text}", effort=1)
    needed = found.reason.partition("one way to it needs ")[2]
    assert needed.replace("Gamma(1/x) + Gamma(x)", "f(x)").startswith(f"{smaller} though the claim may hold")


SIDES = {
    "E[X]": lambda law: sum(p * x for x, p in law),
    "P[X > 1]": lambda law: sum(p for x, p in law if x > 1),
    "E[if(X <= 0, 3, X)]": lambda law: sum(p * (3 if x <= 0 else x) for x, p in law),
    "E[abs(X - X')]": lambda law: sum(p * q * abs(x - y) for x, p in law for y, q in law),
    "ce(dual(w=p^2), X)": lambda law: sum(p * q * min(x, y) for x, p in law for y, q in law),
    "best(X)": lambda law: max(law)[0],
}


@pytest.mark.parametrize(("left", "right"), [*pairwise(SIDES)])
def test_the_sides_are_those_of_the_witness(left, right):
    found = verdict(f"random X | assume not constant(X), best(X) > 1, worst(X) < 0 | {left} = {right}")
    law = [tuple(map(Fraction, row.split(","))) for row in found.witness["X"].strip("()").split(";")]
    shown = [float(each) for each in found.reason.removeprefix("there it says").split("=")]
    assert shown == pytest.approx([float(SIDES[each](law)) for each in (left, right)], rel=1e-5)
