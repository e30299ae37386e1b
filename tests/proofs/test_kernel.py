"""The kernel alone makes proofs, and each rule refuses what does not follow."""

from dataclasses import replace
from fractions import Fraction

import pytest
import sympy as sp

from certeq.core.sign_sets import NEGATIVE, POSITIVE, ZERO
from certeq.proofs.prover import decide
from certeq.proofs.tactics.pieces import subdivision
from certeq.proofs.trusted.kernel import InapplicableError, Proof, Step, infer, rule
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules import algebra, logic, mean_value, reshaping
from certeq.proofs.trusted.rules.algebra import Bound, Range
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.bisection import by_bisection
from certeq.proofs.trusted.rules.lemmas import Citation, Tangent
from certeq.proofs.trusted.rules.pruning import prune
from certeq.proofs.trusted.rules.signs import by_signs
from certeq.proofs.trusted.verdict import Verdict
from certeq.symbolic.notation.reader import read
from tests.proofs.twins import applied, claim, goal, term, twins

x, y = sp.symbols("x y")
NOTHING = frozenset()
QUARTERS = "1110000"


def shut(at):
    return Bound(sp.S(at), False)


def open_(at):
    return Bound(sp.S(at), True)


def z3(laws, *told):
    return laws, told, 50_000


def cited(text, rank, number):
    return Citation(term(text), None, rank, number)


def test_a_proof_cannot_be_made_by_hand_or_moved_to_another_goal():
    with pytest.raises(TypeError, match="only the kernel"):
        Proof(goal("x > 0"), "assumption", Step([], ""), (), "", (), object())
    with pytest.raises((TypeError, ValueError), match="seal"):
        replace(applied(logic.assumption, "x > 0 | x > 0"), goal=goal("x > 0"))


def test_only_the_rules_package_holds_rules():
    def anything(goal):
        return Step([], "Trust me.")

    with pytest.raises(TypeError, match="must be defined in"):
        rule("anything")(anything)
    with pytest.raises(KeyError):
        infer(anything, goal("x > 0"), by=[])


@pytest.mark.parametrize("offered", ["x^2 >= 0", "x > 0 | x > 0"], ids=["another claim", "more facts"])
def test_a_premise_needs_a_proof_of_that_premise(offered):
    proof = applied(by_signs, offered)
    assert proof
    assert infer(logic.cut, goal("x > 0"), by=lambda _: proof) is None
    assert infer(logic.cut, goal("x > 0"), by=lambda _: True) is None


def test_a_verdict_needs_its_evidence():
    true, false = (read(text, "claim") for text in ("x^2 >= 0", "x^2 > 0"))
    proof = decide(true).proof
    assert Verdict("proved", Problem(true), proof)
    for wrong in (("proved", false, proof), ("vacuous", true, proof), ("proved", true), ("refuted", false)):
        with pytest.raises(TypeError, match="needs"):
            Verdict(wrong[0], Problem(wrong[1]), *wrong[2:])


# A rule, a true goal that it proves, and a false goal much like it; each with the rule's arguments.
CASES = [
    (logic.assumption, ["x > 0; y > 0 | y > 0"], ["x > 0 or y > 0 | y > 0"]),
    (
        logic.in_turn,
        ["x > 1 | x > 0 and x >= 1", [claim("x > 0"), claim("x >= 1")]],
        ["x > 1 | x > 0 and x >= 2", [claim("x > 0")]],
    ),
    (logic.cut, ["x > 2 | x > 0", claim("x > 1")], ["x > 2 | x > 3", claim("x > 4")]),
    (logic.cases, ["x^2 >= 0", claim("x > 0")], ["x != 0", claim("x > 0")]),
    (
        logic.alternatives,
        ["x > 1 or x < -1 | x^2 > 1", claim("x > 1 or x < -1")],
        ["x^2 > 1", claim("x > 1 or x < -1")],
    ),
    (logic.suppose, ["x > 1 => x > 0"], ["x > 1 <=> x > 0"]),
    (logic.suppose, ["x > 0 or x <= 0", claim("x > 0")], ["x > 0 or x < 0", claim("x > 0")]),
    (logic.suppose, ["x > 0 or x < 1", claim("x < 1")], ["x > 0 or x > 1", claim("x < 1")]),
    (logic.contradiction, ["x > 1 | x > 0", claim("x > 1")], ["x > 0", claim("x > 1")]),
    (logic.rewrite, ["x = y | x - y <= 0", x, y], ["x >= y | x - y <= 0", x, y]),
    (logic.rewrite, ["x = y; y > 0 | x/y = 1", x, y], ["x = y | x/y = 1", x, y]),
    (logic.eliminate, ["x = y; y > 0 | x/y = 1", x, y, []], ["x = y | x/y = 1", x, y, []]),
    (
        logic.eliminate,
        ["x = y; x > 0 | y > 0", x, y, [claim("x > 0")]],
        ["x = y | y > 0", x, y, [claim("x > 0")]],
    ),
    (
        logic.branch,
        ["x < 0 | abs(x) = -x", term("abs(x)"), False],
        ["x < 0 | abs(x) = x", term("abs(x)"), True],
    ),
    (prune, ["x <= 0 | max(x, 0) = 0", []], ["x <= 1 | max(x, 0) = 0", []]),
    (by_signs, ["x > 0 | 1/x^2 > 0"], ["x >= 0 | 1/x^2 > 0"]),
    (by_signs, ["x > 0 | x^y > 0"], ["x >= 0 | x^y > 0"]),
    (by_signs, ["x <= y; y < z | x < z"], ["x <= y; y <= z | x < z"]),
    (algebra.identity, ["x > 0 | log(x^2) = 2*log(x)"], ["x != 0 | log(x^2) = 2*log(x)"]),
    (algebra.identity, ["x > 0 | sqrt(x^2) = x"], ["sqrt(x^2) = x"]),
    (algebra.identity, ["x > 1 | (x^2 - 1)/(x - 1) = x + 1"], ["(x^2 - 1)/(x - 1) = x + 1"]),
    (algebra.identity, ["(x + 1)^2 <= x^2 + 2*x + 1"], ["(x + 1)^2 < x^2 + 2*x + 1"]),
    (algebra.by_factors, ["x > 1 | x^2 > x", [POSITIVE] * 3], ["x > 0 | x^2 > x", [POSITIVE] * 3]),
    (algebra.by_factors, ["x > 1 | x^2 > x", [POSITIVE] * 3], ["x > 0 | x^2 > x", [NOTHING] * 3]),
    (
        algebra.by_coefficients,
        ["0 < x < 1 | x^2 < x", [Range(x, open_(0), open_(1))]],
        ["0 < x <= 1 | x^2 < x", [Range(x, open_(0), shut(1))]],
    ),
    (
        algebra.by_coefficients,
        ["x > 1 | x^2 > x", [Range(x, open_(1), None)]],
        ["x >= 1 | x^2 > x", [Range(x, open_(1), None)]],
    ),
    (algebra.by_discriminant, ["x^2 + x*y + y^2 >= 0", x], ["x^2 + 3*x*y + y^2 >= 0", x]),
    (algebra.by_discriminant, ["x^2 - x + 1 >= 0", x], ["-x^2 + x - 1 >= 0", x]),
    (by_arithmetic, ["x != 0 | (1/x)^2 > 0", *z3(False, 0)], ["(1/x)^2 >= 0", *z3(False)]),
    (by_arithmetic, ["x^3 > 1 | x > 1", *z3(False, 0)], ["x^3 > 1 | x > 1", *z3(False)]),  # told too little
    (
        by_arithmetic,
        ["x > 0 | log(x) < x", *z3(True, 0, cited("log(x)", 1, 0))],
        ["x >= 0 | log(x) < x", *z3(True, 0, cited("log(x)", 1, 0))],
    ),
    (
        by_arithmetic,
        ["x >= 1 | exp(x) > 2.7", *z3(False, 0, Tangent(sp.exp(x), Fraction(1), 16, 0))],
        ["x >= 1 | exp(x) > 2.72", *z3(False, 0, Tangent(sp.exp(x), Fraction(1), 16, 0))],
    ),
    (
        by_arithmetic,
        ["x > 0; y > 0 | log(x*y) = log(x) + log(y)", *z3(True, 0, 1)],
        ["x*y > 0 | log(x*y) = log(x) + log(y)", *z3(True, 0)],
    ),
    *(
        (by_bisection, ["0 <= x <= 1 | exp(x) - x < 2", [Range(x, shut(0), shut(1))], QUARTERS], wrong)
        for wrong in (
            ["0 <= x <= 2 | exp(x) - x < 2", [Range(x, shut(0), shut(1))], QUARTERS],
            ["0 <= x <= 1 | exp(x) - x < 1.7", [Range(x, shut(0), shut(1))], QUARTERS],
            [
                "0 <= x <= 1 | exp(x) - x < 1.7",
                [Range(x, shut(0), shut(1))],
                QUARTERS[:-1],
            ],  # a part left out
            ["0 <= x <= 1 | exp(x) - x < 1.7", [Range(x, shut(0), shut(1))], ""],
            ["-1 <= x <= 2 | sqrt(x) < 2", [Range(x, shut(-1), shut(2))], QUARTERS],
        )
    ),
    *(
        (mean_value.between_ends, ["0 < x < 1 | x^2 < x", x, open_(0), open_(1), ZERO, ZERO, NEGATIVE], wrong)
        for wrong in (
            ["0 <= x < 1 | x^2 < x", x, shut(0), open_(1), ZERO, ZERO, NEGATIVE],
            ["0 < x <= 1 | x^2 < x", x, open_(0), shut(1), ZERO, ZERO, NEGATIVE],
            ["0 < x < 2 | x^2 < x", x, open_(0), open_(1), ZERO, ZERO, NEGATIVE],
            ["0 < x < 1 | x < x^2", x, open_(0), open_(1), ZERO, ZERO, POSITIVE],
            [
                "-1 < x < 1; x != 0 | 1/x^2 < 2",
                x,
                open_(-1),
                open_(1),
                POSITIVE,
                POSITIVE,
                NEGATIVE,
            ],  # a pole
            ["-1 < x < 1 | abs(x) > 1/2", x, open_(-1), open_(1), POSITIVE, POSITIVE, ZERO],  # a kink
        )
    ),
    *(
        (mean_value.from_anchor, ["x > 0 | exp(x) > 1 + x", x, 1, open_(0), [], ZERO, POSITIVE], wrong)
        for wrong in (
            ["x >= 0 | exp(x) > 1 + x", x, 1, shut(0), [], ZERO, POSITIVE],
            ["x >= 0 | exp(x) > 1 + x", x, 1, open_(0), [], ZERO, POSITIVE],
            ["x > 0 | exp(x) > 2", x, 1, open_(0), [], ZERO, POSITIVE],
            ["x < 0 | exp(x) > 1", x, -1, open_(0), [], ZERO, POSITIVE],
            ["x > -1; x != 0 | -1/x > 1", x, 1, open_(-1), [], ZERO, POSITIVE],  # across a pole
            ["x > 0 | if(x < 1, x, x - 5) > 0", x, 1, open_(0), [], ZERO, POSITIVE],  # across a jump
            ["x > 0; y < x | x - 2*y > 0", x, 1, open_(0), [], ZERO, POSITIVE],
            ["x = 0 | x > 1", x, 1, shut(0), [shut(0)], NEGATIVE, NOTHING],  # with no room for a slope
        )
    ),
    (
        mean_value.from_limit,
        ["exp(x) > 0", x, 1, -sp.oo, [], ZERO, POSITIVE],
        ["exp(x) > 1", x, 1, -sp.oo, [], ZERO, POSITIVE],
    ),
    (
        reshaping.by_logarithms,
        ["x > y > 0 | x^3 > y^3", x**3, y**3],
        ["x > y > 0 | x^3 > 2*y^3", x**3, y**3],
    ),
    (
        reshaping.by_exponentials,
        ["x > 1 | log(x^2 + 1) > 2*log(x)"],
        ["x < -1 | log(x^2 + 1) > 2*log(x)"],
    ),
    (reshaping.by_division, ["x > 1 | x^2 > x", x, POSITIVE], ["x < 1 | x^2 > x", x, NEGATIVE]),
    (reshaping.by_division, ["x < 0 | x^2 > x", x, NEGATIVE], ["x <= 0 | x^2 > x", x, NEGATIVE | ZERO]),
    (reshaping.by_squares, ["x > 1 | x > 1", x], ["x < -1 | x > 1", x]),
    (reshaping.by_roots, ["x > 1 | x > sqrt(x)", {x: (y, 2)}], ["x >= sqrt(x^2)", {x: (y, 2)}]),
    (reshaping.by_roots, ["x > 1 | x > sqrt(x)", {x: (y, 2)}], ["x > 0; y > 0 | x = y^2", {x: (y, 2)}]),
]


test_twins = twins(*CASES)


def test_bisection_finds_a_narrow_gap_and_no_false_one():
    box = [Range(x, shut(0), shut(1))]
    true, false = (goal(f"0 <= x <= 1 | (x - 1/3)^2 > {gap}") for gap in ("-1e-24", "1e-24"))
    assert applied(by_bisection, true, box, cuts := subdivision(true, box, 999))
    assert not subdivision(false, box, 999)
    assert not applied(by_bisection, false, box, cuts)


def test_a_rule_on_comparisons_refuses_other_claims():
    with pytest.raises(InapplicableError):
        algebra.identity(goal("x > 0 or x <= 0"))
