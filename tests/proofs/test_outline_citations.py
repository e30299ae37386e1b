"""A short proof cites each of its points, and shows or assumes each fact that it cites."""

import re

import pytest

from certeq.proofs.outline.composition import outline
from certeq.proofs.outline.reproving import by_main_factor
from certeq.proofs.prover import decide
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements
from tests.proofs.test_outline import told
from tests.proofs.twins import goal

CHAIN = """random X, Y
assume X >= 0, Y >= 0, E[X] + E[Y] > 0
let A = E[E[X]/(Y + E[X] + E[Y])]
let B = E[E[Y]/(X + E[X] + E[Y])]
let a = E[(X + E[X])/(X + E[X] + E[Y])]
let b = E[(Y + E[Y])/(Y + E[X] + E[Y])]
claim: r = a*r + (1 - b)*(1 - r) => r = A/(A + B)"""
SMALL_RISK = "limit((z - ce(eu(u=log(x)), (z + h, 1/2; z - h)))/h^2, h, 0) = 1/(2*z)"
PRUDENT = "function u: smooth, increasing, concave\nfunction u': convex\n"
TANGENT = "\nrandom X\nassume E[X] = 0\nclaim: E[u(2*X)] <= E[u(X)]"


def uncited(said):
    stripped = re.sub(r"^ *\(\d+\) |Then \(\d+\) follows", "", said, flags=re.MULTILINE)
    return {*re.findall(r"^ *(\(\d+\)) ", said, re.MULTILINE)} - {*re.findall(r"(?<![\w'])\(\d+\)", stripped)}


def test_a_step_that_divides_cites_the_point_that_lets_it():
    said = told(CHAIN)
    (number,) = re.findall(r"^(\(\d+\)) A \+ B > 0, by taking expectations", said, re.MULTILINE)
    assert number in next(line for line in said.splitlines() if line.startswith("Then r ="))
    assert "Jensen" not in said
    assert not uncited(said)


@pytest.mark.parametrize(
    ("worksheet", "wanted", "unwanted"),
    [
        ("assume b > 0, 2*b*x < 1\nclaim: diff(1/(1 - 2*b*x), x) > 0", "using b > 0 and 2*b*x < 1", "z3"),
        (
            f"function u: smooth\nassume forall(x, u'(x) > 0), z > 0\nclaim: {SMALL_RISK}",
            "assumption, z > 0.",
            "u'",
        ),
        ("function u: concave" + TANGENT, "u' is its right derivative", "z3"),
        ("function u: concave, smooth" + TANGENT, "u'(0)", "right derivative"),
        (
            PRUDENT + "random X\nassume E[X] = 0\nclaim: E[u'(c + X)] >= u'(c)",
            "u'(c) = u'(c + E[X]), since E[X] = 0.",
            "nonincreasing",
        ),
        (  # between 0 and x, the equation is x/2 - b*v/2 = v
            "assume b > 0, x > 0\nclaim: value(gul(beta=b), (x, 1/2; 0)) < x/2",
            "where M(v) = x/2 - b*v/2 - v, and it is x/(b + 2)",
            "has branches",
        ),
        ("claim: 0 < b < 1 => sum(b^n, n, 0, oo) = 1/(1 - b)", "as b > -1 (from b > 0) and b < 1", "if("),
        ("assume r > 0\nclaim: sum(1/(1 + r)^n, n, 1, oo) = 1/r", "1/(r + 1) < 1 (from r > 0)", "if("),
        ("claim: g >= 1 => satisfies(dual(w=p^g), risk_aversion)", "p^g is convex", "-p^g"),
        ("claim: satisfies(dual(w=p^2), risk_aversion)", "as its second derivative is 2", "-p^2"),
        ("claim: ce(eu(u=sqrt(x) + log(x)), (4, 1/2; 1)) < 3", "where c > 0.", "c >= 0"),
        ("assume x > y\nclaim: value(dual(w=p^2), (x, 1/2; y)) = (x + 3*y)/4", "assumption, y < x.", "if("),
        ("claim: min(3, log(30)) = 3", "log(30) is about 3.40120", "ball"),
        (
            "let L = (1, 1/2; 0)\nclaim: ce(eu, L) = ce(eu, (2, 1/4; 0)) and ce(rps, L) < 1/2",
            "is the zero of M(c)",
            "By definition, ce(eu",
        ),
        (
            "assume c > 0, c < 1\nclaim: ((c + 1)^(1/5) - 1)/(2^(1/5) - 1) < 1",
            "Write h = 2^(1/5) - 1 and t = ((c + 1)^(1/5) - 1)/h",
            "That is allowed",
        ),
    ],
)
def test_a_step_gives_the_reason_that_a_reader_needs(worksheet, wanted, unwanted):
    said = told(worksheet)
    assert wanted in said
    assert unwanted not in said
    assert not uncited(said)


def test_positive_factors_cancel_before_the_rest_is_studied():
    scale = "(1 + 2^g)^(1/g)*(1 + 5^g)^g*3^g"
    proof = by_main_factor(goal(f"g > 0; g < 1/2 | {scale}*g*2^g < {scale}*(1 - g/2)"))
    said = str(outline(proof, None, None, ""))
    assert "^g*(2*2^g*g + g - 2)/2, using (" in said
    assert "log(" not in said
    assert by_main_factor(goal(f"g > 0; g < 1 | {scale}*g*2^g < {scale}*(1 - g/2)")) is None  # it is false


def test_compared_values_have_the_same_digits():
    # The equivalent is (1 + sqrt(2))^2/4 = 1.457106781…, so the first comparison is much the closer.
    sheet = "let T = eu(u=sqrt(x) + log(x)/10^9)\nlet G = (2, 1/2; 1)\n"
    said = told(sheet + "claim: prefers(T, G, 1.4571067) and prefers(T, 2.1, G)")
    decimals = re.findall(r"≈ 1\.(\d+)", said)
    assert len(decimals) == 3
    assert len({*map(len, decimals)}) == 1
    assert "by comparing these numbers" in said


def test_a_witness_that_meets_equations_among_moments_has_whole_payoffs():
    joint, line = statements("random X, Y: joint\nclaim: Cov[X, Y] = 0 and E[Y] = 0 => E[Y | X] = 0")
    context = Context().after(joint)
    acts = decide(context.claim(line), context.assumptions, context.functions).witness.values()
    payoffs = [state.split(",")[0].strip() for act in acts for state in act[4:-1].split(";")]
    assert len(payoffs) == 6
    assert all(re.fullmatch(r"-?\d", payoff) for payoff in payoffs)
