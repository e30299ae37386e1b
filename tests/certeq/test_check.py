"""Worksheets, from the text as people save it to the verdicts and the exit status."""

from fractions import Fraction
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq as cq
from certeq.core.errors import InputError
from certeq.jobs.check import bundled
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements

CLEAN = """\
assume a > 0, b > 0
section Means  # of two numbers
let m = (a + b)/2
claim "it's #1": m >= sqrt(a*b)
claim "strictly": m > sqrt(a*b)  expect refuted
steps "square"
    (a - b)^2
    = a^2 - 2*a*b + b^2
    <= a^2 + b^2
section Lotteries
random X
claim "variance": E[X^2] >= E[X]^2
"""
VERDICTS = [
    ("it's #1", 4, "proved"),
    ("strictly", 5, "refuted"),
    ("square, step 1", 8, "proved"),
    ("square, step 2", 9, "proved"),
    ("variance", 12, "proved"),
]
PASTED = {">=": "≥", "<=": "≤", "^2": "²", " - ": " − ", "*": "·", "sqrt": "√", "E[": "𝔼[", ": ": ":\u00a0"}


def pasted(text):
    for plain, sign in PASTED.items():
        text = text.replace(plain, sign)
    return text


def outcomes(text):
    return [(claim.line, claim.verdict) for claim in cq.check(text).claims]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("    ", "\t").replace(": ", ":\t").encode("utf-16"),
        CLEAN.replace(' "', " “").replace('"', "”").encode("cp1252"),
        pasted(CLEAN).encode(),
    ],
    ids=["clean", "windows", "tabs", "curly quotes", "pasted"],
)
def test_a_worksheet_reads_the_same_however_it_was_saved(data, run, tmp_path):
    (path := tmp_path / "sheet.ceq").write_bytes(data)
    result = run("check", path, "--json")
    claims = result.json["claims"]
    assert result.status == 0
    assert [(claim["name"], claim["line"], claim["verdict"]) for claim in claims] == VERDICTS
    assert claims[1]["expected"] == "refuted" and claims[1]["witness"]["a"] == claims[1]["witness"]["b"]
    assert claims[0]["proof"] and claims[1]["proof"] is None


def test_a_section_keeps_its_assumptions_to_itself():
    text = "assume x > 0\nsection A\nassume x > 2\nclaim: x > 1\nsection B\nclaim: x > 1\nclaim: x > 0"
    assert outcomes(text) == [(4, "proved"), (6, "refuted"), (7, "proved")]


def test_an_indented_line_continues_a_formula_but_never_multiplies_it():
    text = "assume x > 1\n  y > 2\nclaim: x > 1 and\n  y > 2\n  and x*y\n  > 2\nclaim: 2\n  x = 2x"
    assert outcomes(text) == [(3, "proved"), (7, None)]


def test_a_condition_on_a_random_variable_holds_almost_surely_and_as_a_whole():
    claims = ["(X >= a => E[X] >= a)", "X >= 0 or X <= 0", "not X > 0 => E[X] <= 0", "(X > 0)"]
    text = "\nclaim: ".join(["random X", *claims])
    assert outcomes(text) == [(2, "proved"), (3, "proved"), (4, "proved"), (5, "refuted")]


def test_a_bad_line_hides_no_verdict_that_does_not_depend_on_it():
    text = "let a = (1 +\nclaim: a >= 0\nclaim: x^2 >= \nclam: x = x\nclaim: x^2 >= 0\nclaim: x > 0"
    assert outcomes(text) == [(1, None), (2, None), (3, None), (4, None), (5, "proved"), (6, "refuted")]
    assert cq.check(text).status == 2


@pytest.mark.parametrize("bad", ["assume x >", "asume x > 1", "x > 1", "suppose x > 0", "set x > 0"])
def test_no_claim_is_judged_without_an_assumption_that_could_not_be_read(bad):
    text = f"section A\n{bad}\nclaim: x > 0\nsection B\nclaim: x^2 >= 0"
    assert outcomes(text) == [(2, None), (3, None), (5, "proved")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("random X, Y\nassume X >= Y", "joint law"),
        ("function u: rising", "unknown property `rising`"),
        ("let x = x + 1", "in terms of itself"),
        ("assume x > 0\nrandom x", "already used"),
        ("function exp", "built-in"),
        ("claim: x = x expect true", "`expect` takes one of"),
        ("steps\n  x + 1", "a chain needs"),
        ("random X\nclaim: prefers(tax, X, 0)", "finite lotteries"),
        ("claim: __import__('os')", "column"),
    ],
)
def test_a_bad_line_says_what_is_wrong(text, message):
    errors = [claim.error for claim in cq.check(f"{text}\nsection Other\nclaim: 1 = 1").claims if claim.error]
    assert message in errors[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("assume E[abs(X)] < oo\nclaim: E[X^2] < oo", "compared with oo"),  # false of a heavy tail
        ("assume E[X^2] = oo", "compared with oo"),
        ("claim: X >= 0 => X + E[X] >= 0", "each draw"),
        ("claim: X > 0 or X <= 0 or a > 0", "brackets"),
        ("let P = X > 0 => E[X] > 0\nclaim: P", "write it out"),
        ("let m = E[X]\nclaim: prefers(theory(value=m*E[X]), 2, 1)", "outer X"),
        ("let m = p*x\nclaim: prefers(eu(u=-(x - m)^2), m, (x, p; 0))", "outer x"),
        ("let f(t) = t*y\nlet g(y) = f(2)", "outer y"),
        ("let C(t) = ce(eu, t)\nlet D(t) = 2*C(t)\nclaim: D(X) = 2*E[X]", "takes numbers"),
        ("let V(X) = E[X^2]", "a parameter is a number"),
        ("claim: E[if(dominates(X, Y), X, 0)] = 0", "cannot use constant or dominates"),
        ("claim: prefers(theory(value=E[X] + if(constant(X), 1, 0)), 1, Y)", "cannot use constant"),
    ],
)
def test_what_would_be_misread_is_refused(text, message):
    *before, last = statements(f"random X, Y\n{text}")
    context = reduce(Context.after, before, Context())
    with pytest.raises(InputError, match=message):
        (context.claim if last.keyword == "claim" else context.after)(last)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("x^2 >= 0", 0),
        ("x > 0", 1),
        ("x > 0 expect refuted", 0),
        ("x^2 >= 0 expect refuted", 1),
        ("x/x = 1", 1),
    ],
)
def test_the_status_compares_each_verdict_with_the_one_expected(text, status):
    assert cq.check(f"claim: {text}\n").status == status


def test_a_missing_or_empty_file_gets_one_line(run, tmp_path):
    (empty := tmp_path / "empty.ceq").write_text("# nothing yet\n")
    for path, message in ((empty, "has no claims"), (tmp_path / "absent.ceq", "cannot read")):
        result = run("check", path)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1) and message in result.err


def test_the_draft_fails_at_its_one_wrong_line(run, shared):
    result = run("check", shared / "examples" / "draft.ceq", "--json")
    (wrong,) = (claim for claim in result.json["claims"] if claim["verdict"] != "proved")
    a, b = (Fraction(wrong["witness"][name]) for name in ("Ua", "Ub"))
    assert (result.status, wrong["line"], wrong["verdict"]) == (1, 20, "refuted")
    assert a > 0 and b / (a + b) >= Fraction(1, 2)


def test_the_theorems_about_every_lottery_come_out_as_expected(shared):
    assert cq.check(shared / "examples" / "theorems.ceq").counts == {"proved": 10, "refuted as expected": 3}


def test_the_audit_of_rps_is_bundled():
    lines = statements(bundled()["rps"])
    assert not any(line.error for line in lines) and "unknown" not in {line.expected for line in lines}


WORDS = [
    *dict.fromkeys(pasted(CLEAN).split() + CLEAN.split()),
    "function",
    "u:",
    "concave",
    "u(X)",
    "=>",
    "(X > 0)",
]
NOISE = [*"\n\n\n\t\r#\"“':=,()[]$\\\ufeff\0", "\n  ", "\nlet ", "\nassume ", "\nclaim ", "9^9^9^9", "rps"]
EDITS = st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 6), st.sampled_from(WORDS + NOISE * 2))


@settings(max_examples=120)
@given(st.lists(EDITS, min_size=1, max_size=6))
def test_a_damaged_worksheet_is_read_or_refused_with_our_own_error(edits):
    text, context = CLEAN, Context()
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    for line in statements(text):
        assert line.line >= 1 and line.expected in ("proved", "refuted")
        try:
            if line.keyword == "claim":
                context.claim(line)
            elif line.keyword not in ("section", "steps", ""):
                context = context.after(line)
        except InputError:
            context = context if line.keyword == "claim" else context.without(line)
