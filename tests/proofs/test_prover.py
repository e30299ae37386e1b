"""Verdicts on real claims, in this process."""

import csv
from pathlib import Path

import pytest
import sympy as sp

from certeq.proofs.prover import decide
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import replay
from certeq.proofs.trusted.witness import Witness
from certeq.symbolic.notation.reader import read, read_all


def verdict(claim, assume="", **options):
    return decide(read(claim, "claim"), read_all(assume, "claim") if assume else [], **options)


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


TEXTBOOK = table(Path(__file__).parents[2] / "benchmarks" / "inequalities.csv")


@pytest.mark.parametrize("row", TEXTBOOK[::3], ids=lambda row: row["name"])  # the benchmark runs them all
def test_textbook_inequalities(row):
    assert verdict(row["claim"], row["assume"]).verdict == row["verdict"]


def test_the_problems_of_metitarski_and_polya(shared):
    rows = table(shared / "data" / "inequalities.csv")
    assert [verdict(row["claim"], row["assume"]).verdict for row in rows] == [row["verdict"] for row in rows]


LIBRARY_FAULTS = [
    # SymPy simplifies a relation by dropping a factor of unknown sign.
    ("p*a + (1-p)*b > c <=> b > c", "0 < p < 1", "refuted"),
    # SymPy's signs trust two digits, and so do its Abs, Max and relations.
    ("tanh(log(6) - log(2) - log(3)) < 0", "", "refuted"),
    ("tanh(log(6) - log(2) - log(3)) = 0", "", "proved"),
    ("max(0, -tanh(log(6) - log(2) - log(3))) + abs(tanh(log(6) - log(2) - log(3))) = 0", "", "proved"),
    # SymPy calls a function increasing though it jumps down.
    ("if(x < 1, x, x - 5) <= if(y < 1, y, y - 5)", "x < y", "refuted"),
    # SymPy forgets a domain as it builds.
    ("x/x = 1", "", "undefined"),
    ("sqrt(x)^2 = x", "", "undefined"),
    ("exp(log(x)) = x", "", "undefined"),
    ("0*log(x) = 0", "", "undefined"),
    # z3 divides by 0.
    ("Ua/(Ua+Ub) <= 1", "Ua >= 0, Ub >= 0", "undefined"),
    ("(1/x)^2 >= 0", "", "undefined"),
    # z3 has false counterexamples where exp is a free variable.
    ("exp(x) > 1 + x + x^2/2 + x^3/6 + x^4/24 + x^5/120", "x != 0", "proved"),
    # Floats in balls miss the truth, as does mpmath's interval exp.
    ("x + 1/5 = 3/10", "x = 1/10", "proved"),
    ("pi*x > 3.141592653589793*x", "x > 0", "proved"),
    ("exp(2^-22) > 1 + 2^-22 + 2^-45", "", "proved"),
    # LaTeX parsers misread these.
    (r"$(1+c)^{.2} - 1 = 1$", "c = 31", "proved"),
    (r"$2(1/2) = 1$", "", "proved"),
    (r"$\gamma < 1$", "", "refuted"),
    (r"$\log e = 1$", "", "proved"),
    ("lambda^2 + gamma^2 + beta^2 + N^2 >= 0", "", "proved"),
    # Bisection proves nothing that is tight or unbounded, and samples miss a narrow gap.
    ("log(1+x) <= x", "x > -1", "proved"),
    ("(x - 1/3)^2 > 1e-24", "0 <= x <= 1", "refuted"),
    # No ball gives the sign of an exact 0, and Arb has no square of a ball around 0.
    ("exp(27/40)/(exp(27/40) + 1) = 1/(1 + exp(-27/40))", "", "proved"),
    ("erf(x)^2 + sqrt(abs(x)) < 1.72", "-1 <= x <= 1", "proved"),
]


@pytest.mark.parametrize(("claim", "assume", "expected"), LIBRARY_FAULTS)
def test_where_the_libraries_go_wrong(claim, assume, expected):
    assert verdict(claim, assume).verdict == expected


def test_dominance_in_six_variables_needs_only_the_signs_of_coefficients():
    found = verdict("prefers(rps, (h2, q; l2), (h1, p; l1))", "0 < l1 < l2 < h1 < h2, 0 < p < q < 1")
    assert found.verdict == "proved"
    assert "[coefficient signs]" in found.explain()


@pytest.mark.parametrize(
    ("claim", "assume", "expected"),
    [
        ("log(x) > 9", "x < 0, x > 0", "vacuous"),  # before undefined
        ("log(x) > 9", "x < 1", "undefined"),  # before refuted
        ("1/(x^5 - x - 1) > 9", "", "undefined"),  # at one point, which no sample meets
        ("x > 0", "log(x) < 5", "proved"),  # points where an assumption is undefined are left out
        ("x > 0", "x < 0, sqrt(x) < 1", "vacuous"),
        ("x = 0 or x/x = 1", "", "proved"),
        ("x/x = 1 or x = 0", "", "undefined"),
        ("x > 0 => log(x) < x", "", "proved"),
        ("x > 0 and log(x) < x", "", "refuted"),
        ("if(x > 0, log(x), 0) < abs(x) + 1", "", "proved"),
        ("x < 1", "x^5 + x = 1", "proved"),
        ("(-8)^(1/3) = -2", "", "undefined"),
        ("x^0 = 1", "", "proved"),
        ("sqrt(a) + sqrt(b) + sqrt(c) <= sqrt(3*(a + b + c))", "a > 0, b > 0, c > 0", "proved"),
    ],
)
def test_precedence_and_guards(claim, assume, expected):
    assert verdict(claim, assume).verdict == expected


@pytest.mark.parametrize(
    ("claim", "assume", "witness"),
    [
        ("exp(x) >= 1 + x + x^2/2", "", {"x": "-1"}),
        ("x^2 != 2", "", {"x": "sqrt(2)"}),
        ("x + y < sqrt(2)", "x^2 + y^2 = 1", {"x": "sqrt(2)/2", "y": "sqrt(2)/2"}),
        ("x*log(x) > -1/e", "x > 0", {"x": "exp(-1)"}),
        ("1/(exp(x) - 2) != 0", "", {"x": "log(2)"}),
        (
            "x > 1",
            "x = exp(-x)",
            {"x": "the root of x - exp(-x) near 0.56714329040978387300"},
        ),  # Lambert's W(1)
    ],
)
def test_a_witness_is_small_or_the_only_one(claim, assume, witness):
    assert verdict(claim, assume).witness == witness


def test_a_replay_accepts_only_a_defined_failure_within_the_assumptions():
    problem = Problem(read("1/x > 1", "claim"), (read("sqrt(x + 1) < 2", "claim"),))

    def accepted(kind):
        at = {n: Witness({sp.Symbol("x"): sp.Rational(n)}) for n in ("-2", "0", "1/2", "2", "3")}
        return [n for n, point in at.items() if replay(problem, kind, point)]

    assert (accepted("refuted"), accepted("undefined")) == (["2"], ["0"])


def test_unknown_says_what_was_tried():
    found = verdict("Gamma(x) + Gamma(1/x) >= 2", "x > 0", effort=0)
    assert (found.verdict, found.status, bool(found)) == ("unknown", 3, False)
    assert "z3" in found.reason
    assert "time limit" in verdict("log(1+x) <= x", "x > -1", seconds=0).reason


def test_a_proof_cites_only_the_lemmas_that_it_needs():
    assert verdict("1 + x <= exp(x)").explain().count("has the sign of") == 1


@pytest.mark.parametrize(("relation", "expected"), [("<=", "proved"), ("<", "refuted")])
def test_logarithms_are_gathered(relation, expected):
    assert verdict(f"log(1 + x*y) {relation} log(1 + x) + log(1 + y)", "x >= 0, y >= 0").verdict == expected
