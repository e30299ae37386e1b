"""Only the replay makes a counterexample, and it takes nothing on trust."""

import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
import sympy as sp

from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.prover import new_search
from certeq.proofs.trusted import violation
from certeq.proofs.trusted.axioms import DOMINANCE, Payoffs, Statement
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.properties import has_properties
from certeq.proofs.trusted.replay import Counterexample, replay
from certeq.proofs.trusted.rules.functions import PROPERTIES
from certeq.proofs.trusted.verdict import Verdict
from certeq.proofs.trusted.witness import IsolatedRoot, Witness
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.binders import RandomVariable
from certeq.symbolic.terms.unknowns import Domain
from tests.proofs.typed import problem

x, X, HALF = sp.Symbol("x"), RandomVariable("X"), sp.S.Half


def proves(goal):
    return bool(new_search(60).at(1).prove(goal))


def term(text):
    return read(text, "number").expr


def test_a_failure_needs_the_replay_of_its_own_problem():
    false, other = (Problem(read(text, "claim")) for text in ("x^2 > 0", "x^2 >= 0"))
    found = replay(false, "refuted", Witness({x: sp.S.Zero}))
    assert pickle.loads(pickle.dumps(Verdict("refuted", false, None, found))).witness == {"x": "0"}
    for wrong in (
        ("refuted", other, None, found),
        ("undefined", false, None, found),
        ("refuted", false, None, {"x": "0"}),
    ):
        with pytest.raises(TypeError, match="needs the replay"):
            Verdict(*wrong)
    with pytest.raises(TypeError, match="only `replay`"):
        Counterexample(other, "refuted", found.witness, (), object())
    with pytest.raises(ValueError, match="seal"):
        replace(found, problem=other)


def test_a_refuted_axiom_needs_the_replay_of_its_own_statement():
    falling, rising = (read(text, "theory").expr for text in ("eu(u=-x)", "eu"))
    case = violation.Case.of([[(sp.S(2), sp.S.One)], [(sp.S.One, sp.S.One)]], ())
    found = violation.replay(falling, DOMINANCE, Payoffs(), case)
    assert AxiomVerdict(Statement(falling, DOMINANCE, Payoffs()), witness=found).verdict == "refuted"
    with pytest.raises(TypeError, match="needs the replay"):
        AxiomVerdict(Statement(rising, DOMINANCE, Payoffs()), witness=found)
    with pytest.raises(TypeError, match="only `replay`"):
        violation.Violation(rising, DOMINANCE, Payoffs(), case, found.comparisons, object())


def test_the_replay_imports_no_search():
    code = "import sys, certeq.proofs.findings, certeq.proofs.trusted.violation; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "certeq.proofs.trusted.replay" in modules
    assert ".tactics" not in modules and ".counterexamples" not in modules


@pytest.mark.parametrize("value", [sp.I, sp.oo, sp.nan, sp.Symbol("y"), sp.log(-2), sp.Pow(-8, sp.S(1) / 3)])
def test_a_number_must_be_a_real_constant(value):
    assert replay(problem("x = 5 and 1 = 2"), "refuted", Witness()) is not None
    assert replay(problem("assume x^2 != 7 | 1 = 2"), "refuted", Witness({x: value})) is None


@pytest.mark.parametrize(
    ("law", "stands"),
    [
        (((1, HALF), (-3, HALF)), True),
        (((1, HALF), (-3, 1)), False),
        (((1, -1), (-3, 2)), False),
        (((-3, HALF), (-3, HALF)), False),  # a sure thing
        (((1, 0), (-3, 1)), False),
        ((), False),
    ],
)
def test_a_law_must_be_one(law, stands):
    witness = Witness(laws={X: tuple(tuple(map(sp.S, branch)) for branch in law)})
    assert bool(replay(problem("random X | constant(X) or E[X] > 0"), "refuted", witness)) == stands


@pytest.mark.parametrize(
    ("formula", "stands"), [("min(x, 1)", True), ("-x^2", False), ("max(x, 2*x) - 9", False)]
)
def test_a_function_must_be_as_declared(formula, stands):
    claim = problem("function u: nondecreasing, concave | u(2) > 2*abs(u(1))")
    assert bool(replay(claim, "refuted", Witness(functions={"u": term(formula)}))) == stands


@pytest.mark.parametrize(
    ("claim", "low", "high", "stands"),
    [("x > 1", 0, 1, True), ("x > 1/2", 0, 1, False), ("x > 1", 1, 2, False)],
)
def test_a_root_must_lie_in_its_bracket_and_break_the_claim(claim, low, high, stands):
    root = IsolatedRoot(x, term("x - exp(-x)"), sp.S(low), sp.S(high))  # near 0.567
    assert bool(replay(problem(f"assume x = exp(-x) | {claim}"), "refuted", Witness(root=root))) == stands


SHAPES = set(PROPERTIES) - {"smooth", "negative", "nonpositive"}
UP, DOWN = "increasing, nondecreasing", "decreasing, nonincreasing"


@pytest.mark.parametrize(
    ("formula", "within", "properties"),
    [
        ("x", "", f"{UP}, concave, convex, odd, continuous"),
        ("0", "", "nondecreasing, nonincreasing, concave, convex, odd, nonnegative, continuous"),
        ("x^3", "", f"{UP}, odd, continuous"),
        ("-x^4", "", "concave, strictly concave, continuous"),
        ("exp(-x)", "", f"{DOWN}, convex, strictly convex, positive, nonnegative, continuous"),
        ("min(x, 2*x, 5)", "", "nondecreasing, concave, continuous"),
        ("max(x^2, x)", "", "convex, nonnegative, continuous"),
        ("x/(1 + abs(x))", "", f"{UP}, odd, continuous"),
        ("if(x > 0, x + 1, x)", "", UP),
        ("if(x > 0, x - 1/1000, x)", "", ""),
        ("if(x = 0, 1, x)", "", ""),
        ("if(x = 0, 0, 1)", "", "nonnegative"),
        ("if(x > 0, sqrt(x), -sqrt(-x))", "", f"{UP}, odd, continuous"),
        ("x - 1/(10^6 + 10^20*(x - 7)^2)", "", "continuous"),  # it falls, on a very short stretch
        ("sqrt(x)", "x >= 0", f"{UP}, concave, strictly concave, nonnegative, continuous"),
        ("log(x)", "x > 0", f"{UP}, concave, strictly concave, continuous"),
        ("x^3", "0 < x <= 1", f"{UP}, convex, strictly convex, positive, nonnegative, continuous"),
        ("log(x)", "x >= 0", None),
        ("sqrt(x)", "", None),
        ("-1/x", "x < 1", None),
    ],
)
def test_a_formula_has_just_its_properties(formula, within, properties):
    def has(*names):
        return has_properties(term(formula), set(names), Domain.parse(within) if within else Domain(), proves)

    assert has() == (properties is not None)
    assert {name for name in SHAPES if has(name)} == set(filter(None, (properties or "").split(", ")))
