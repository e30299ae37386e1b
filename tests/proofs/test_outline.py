"""The short proof says what the checked proof shows, and no more."""

import json
import random
import re
import shutil
import subprocess

import pytest
import sympy as sp

import certeq as cq
from certeq.core.nodes import AtMost, Held
from certeq.proofs.outline import wordings
from certeq.proofs.outline.arithmetic.certificates import certificate
from certeq.proofs.outline.composition import outline
from certeq.proofs.outline.trimming import steps, trimmed
from certeq.proofs.prover import decide
from certeq.proofs.trusted.recheck import all_rules
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements
from tests.proofs.twins import round_trip

PRATT = """function u: increasing, continuous
function g: increasing, concave
random X
claim: ce(eu(u=g(u(x))), X) <= ce(eu(u=u(x)), X)"""
LEMMA_1 = """random X
assume X >= 0
claim: not constant(X) and d > 0 => ce(rps(phi=exp(s/d)), X) < E[X]"""


def proved(worksheet):
    *declarations, line = statements(worksheet)
    context = Context()
    for each in declarations:
        context = context.after(each)
    verdict = decide(context.claim(line), context.assumptions, context.functions)
    assert verdict
    return verdict.proof, verdict.problem, context, line.text


def told(worksheet):
    said = str(outline(*proved(worksheet)))
    stated = re.findall(r"^ *\((\d+)\) ", said, re.MULTILINE)
    assert stated == [str(n) for n in range(1, len(stated) + 1)]
    return said


def test_pratts_comparison_is_jensens_inequality_in_under_150_words():
    said = told(PRATT)
    assert said.startswith("Idea: Jensen's inequality for g")
    assert "E[g(u(X))] <= g(E[u(X)])" in said
    assert "root(" not in said
    assert len(said.split()) < 150


def test_lemma_1_takes_under_350_words():
    said = told(LEMMA_1)
    assert said.startswith("Idea: Jensen's inequality for 1/(exp(t/d) + 1)")
    assert "X is not constant" in said
    assert "ce(rps(phi=exp(s/d)), X)" in said
    assert "z3" not in said
    assert len(said.split()) < 350


def test_a_linear_step_has_its_multipliers_and_no_idle_fact():
    said = told("assume x + y <= 3, z > 0, x - y <= 1\nclaim: 4*x - 2*y <= 6")
    assert "adding (x + y <= 3) and 3 times (x - y <= 1)" in said
    assert "z" not in said


@pytest.mark.parametrize(
    ("worksheet", "wanted"),
    [
        ("claim: x^2 + 4*y^2 >= 4*x*y", "(x - 2*y)^2"),
        ("assume 0 < x < y\nclaim: x/(1 + x) < y/(1 + y)", "(y - x)/((x + 1)*(y + 1))"),
        (
            "function u: nondecreasing\nrandom X, Y\nclaim: dominates(X, Y) => E[u(X)] >= E[u(Y)]",
            "Idea: a coupling",
        ),
        ("random X\nassume X >= 0\nlet m = E[X^2 + X]\nclaim: m + 1 > 0", "m + 1 > 0"),
        ("claim: prefers(eu(u=sqrt(x)), 49, (100, 1/2; 0))", "value(eu(u=sqrt(x)), 49) = 7"),
        ("assume 0 < p < 1, g > 0\nclaim: value(rdu(u=x, w=tk(g)), (1, p; 0))*p + 1 > 0", "tk(g)"),
    ],
)
def test_it_speaks_in_the_users_terms(worksheet, wanted):
    assert wanted in told(worksheet)


@pytest.mark.parametrize(
    ("worksheet", "wanted"),
    [
        ("claim: limit((exp(x) - 1)/x, x, 0) = 1", "As x tends to 0, exp(x) = x + 1 + O(x^2)"),
        ("claim: limit(log(1 + 1/t)*t, t, oo) = 1", "log(1 + 1/t) = 1/t + O("),
        (  # the equivalent is sqrt(z^2 - h^2)
            "assume z > 0\nclaim: limit((z - ce(eu(u=log(x)), (z + h, 1/2; z - h)))/h^2, h, 0) = 1/(2*z)",
            "= z - h^2/(2*z) + O(h^4)",
        ),
        ("claim: dominates((3, 1/2; 1), (2, 1/4; 0))", "1/2 against 1/4 at t = 2; 1 against 1 at t = 0"),
        ("claim: prefers(regret(q=d^3), act(3; 2; 1), act(1; 3; 2))", "a margin of 2 for"),  # (8 - 1 - 1)/3
        ("function u: increasing\nrandom X\nclaim: Cov[X, u(X)] >= 0", "(X - X')*(u(X) - u(X')) >= 0, since"),
        ("random X, Y: joint\nclaim: Cov[X, Y]^2 <= Var[X]*Var[Y]", "Let primes mark"),
        ("assume b >= 0\nclaim: satisfies(gul(beta=b), betweenness)", "b*max(v - x, 0)"),
    ],
)
def test_it_shows_what_a_reader_must_check(worksheet, wanted):
    said = told(worksheet)
    assert wanted in said
    assert not re.search("z3|_θ|ω_|0/0", said)


def test_a_branch_that_the_facts_exclude_is_not_shown():
    said = told("assume a > 0, x > 0\nclaim: prefers(eu(u=cara(a)), x, (2*x, 1/2; 0))")
    assert "exp(" in said or "cara(a)" in said
    assert "if(" not in said


def test_the_trimmed_proof_is_the_kernels_and_rechecks():
    proof, problem, *_ = proved("assume z > 0, x > 1, w < z\nclaim: x^3 > x and log(x) < x")
    short = trimmed(proof)
    assert short.goal.covers(problem.goal)
    assert {x.name for step in steps(short) for x in step.goal.free_symbols} == {"x"}
    round_trip(short)


def test_a_certificate_is_an_identity_and_a_false_claim_has_none():
    rng, (x, y) = random.Random(14), sp.symbols("x y")
    for _ in range(4):
        gaps = [rng.randint(1, 4) * x + rng.randint(-4, 4) * y + rng.randint(0, 3), y - rng.randint(0, 3)]
        facts, true = [AtMost(0, gap) for gap in gaps], sum(rng.randint(1, 5) * gap for gap in gaps)
        for term in (true, sp.expand(gaps[0] * gaps[1] + true)):
            written = certificate(AtMost(0, term), facts).written
            assert sp.expand(written.replace(Held, lambda inner: inner) - term) == 0
            assert certificate(AtMost(0, term - 1), facts) is None  # both gaps can be 0


def test_every_wording_is_of_a_rule():
    assert wordings.WORDINGS.keys() <= all_rules().keys()


def test_a_rule_without_a_wording_is_told_from_its_own_sentence(monkeypatch):
    monkeypatch.delitem(wordings.WORDINGS, "expectation.jensen")
    said = told("function u: concave\nrandom X\nclaim: E[u(X)] <= u(E[X])")
    assert said.startswith("Idea: Jensen's inequality")
    assert "u(t) is concave in t = X." in said


def test_the_options_choose_the_form(run):
    command = ("prove", "x^2+y^2 >= 2x*y")
    assert run(*command).out.splitlines()[1:] == [
        "  typed    x^2+y^2 >= 2x*y",
        "  claim    2*x*y <= x^2 + y^2",
    ]
    assert "outline" not in json.loads(run(*command, "--json").out)
    short = json.loads(run(*command, "--explain", "--json").out)["outline"]
    assert "(x - y)^2" in short
    assert run(*command, "--explain").out.endswith(short + "\n")
    assert "\n1. 2*x*y <= x^2 + y^2\n" in run(*command, "--full").out
    assert cq.prove("x > 0", repair=False).outline is None


def test_an_audit_has_short_proofs():
    (row,) = cq.audit("eu(u=sqrt(x))", axioms="dominance").to_json(explain=True)
    assert "sqrt(x) is nondecreasing" in row["axioms"]["dominance"]["outline"]


def test_latex_needs_only_amsmath_and_amsthm(tmp_path):
    sheet = 'section 50% & more_\nrandom X\nclaim "#1 \\bad{": E[X]^2 <= E[X^2]\nclaim: α^2 + U_a_b^2 >= 0\n'
    checked = cq.check(sheet)
    body = checked.text(latex=True) + "\n" + checked.text(full=True, latex=True)
    assert body.count(r"\begin{proof}") == body.count(r"\end{proof}") == 4
    assert all(line.isascii() for line in body.splitlines() if not line.startswith("%"))
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    preamble = r"\documentclass{article}\usepackage{amsmath,amsthm}\begin{document}"
    (tmp_path / "proofs.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "proofs.tex"], cwd=tmp_path, check=True, capture_output=True
    )


def test_the_report_has_the_short_proof_open_and_the_full_one_folded(tmp_path):
    cq.check("claim: x^2 + y^2 >= 2*x*y\n").report(tmp_path / "report.html")
    short, full = (tmp_path / "report.html").read_text("utf-8").split('class="proof"')[1].split("<details>")
    assert "Idea: " in short
    assert "<math" in short
    assert "1. 2*x*y &lt;= x^2 + y^2" in full
