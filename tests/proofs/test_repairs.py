"""A claim that fails says how, and gets nearby claims that are proved."""

import json
from fractions import Fraction
from itertools import pairwise

import pytest
from typer.testing import CliRunner

import certeq as cq
from certeq.cli.main import app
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
        ("function u: increasing | u(a) > u(b)", ["assume a > b"]),
    ],
)
def test_the_least_change_comes_first(text, best):
    assert repaired(text) == best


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
    ],
)
def test_a_counterexample_shows_both_sides(text, reason):
    assert verdict(text).reason.endswith(reason)


def test_unknown_names_the_part_that_was_left_open():
    found = verdict("x > 0 => x + 1 > 1 and Gamma(x) + Gamma(1/x) >= 2", effort=0)
    assert found.verdict == "unknown"
    assert "Gamma" in found.reason.partition("left open: ")[2] and "x + 1" not in found.reason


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
