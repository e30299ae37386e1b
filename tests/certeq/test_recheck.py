"""Saved proofs stand as they were written, and no changed claim, step or file passes."""

import json
import os
import random
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest
import sympy as sp

import certeq as cq
from certeq.proofs.prover import decide
from certeq.proofs.trusted.recheck import RejectedError, rechecked
from certeq.proofs.trusted.terms import TermReader
from certeq.symbolic.notation.reader import read
from tests.proofs.twins import goal, round_trip

ROOT = Path(__file__).parents[2]
STORED = Path(__file__).with_name("saved")  # written by the first release that had the format
SHEET, AUDIT = (STORED / name for name in ("format-1.json", "format-1-audit.json"))
VERDICTS = ["proved", "proved", "refuted", "undefined", "proved", "refuted", "vacuous"]
MINE = """
from dataclasses import dataclass
from certeq import ValueTheory

@dataclass(frozen=True)
class Mine(ValueTheory):
    def value(self, lottery):
        return lottery.expect(lambda x: {})
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def changed(source, change):
    data = json.loads(source.read_text("utf-8"))
    change(data)
    Path("changed.json").write_text(json.dumps(data))
    return "changed.json"


def replaced(source, old, new):
    """Everywhere in the file, as a careful forger would."""
    text = source.read_text("utf-8")
    assert old in text
    Path("changed.json").write_text(text.replace(old, new), encoding="utf-8")
    return "changed.json"


def test_the_stored_files_stand(run):
    result = run("recheck", SHEET, "--json")
    assert (result.status, result.json["stands"], result.json["rejected"]) == (0, True, [])
    assert [claim["verdict"] for claim in result.json["claims"]] == VERDICTS
    audit = cq.recheck(AUDIT)
    assert audit
    assert [row["transitivity"].verdict for row in audit.result.rows] == ["proved", "refuted"]


def test_recheck_needs_no_search(tmp_path):
    """In a copy of the install without it, and with other orders of Python's sets."""
    install, junk = tmp_path / "install" / "certeq", shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "certeq", install, ignore=junk)
    for folder in ("tactics", "counterexamples"):
        shutil.rmtree(install / "proofs" / folder)
    code = "import certeq, sys; print(certeq.__file__, all(map(certeq.recheck, sys.argv[1:])))"
    environment = os.environ | {"PYTHONPATH": str(install.parent), "PYTHONHASHSEED": "7"}
    done = subprocess.run(
        [sys.executable, "-c", code, SHEET, AUDIT], env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == [str(install / "__init__.py"), "True"], done.stderr


def test_check_saves_what_rechecks(run):
    typed = "assume 0 < p < 1  # Müller’s\r\nclaim: p^2 < p\nclaim: p < 1/2\nclaim: p <\n"
    cq.save(cq.check(typed), "proofs.json")
    data = json.loads(Path("proofs.json").read_text("utf-8"))
    assert (data["format"], data["worksheet"]) == (1, typed)
    result = run("recheck", "proofs.json", "--json")
    assert (result.status, [claim["verdict"] for claim in result.json["claims"]]) == (
        0,
        ["proved", "refuted", None],
    )


def test_prove_saves_text_and_sympy(run):
    assert run("prove", "x/x = 1", "--assume", "x > 0", "--save", "proofs.json").status == 0
    assert json.loads(Path("proofs.json").read_text())["worksheet"] == "assume x > 0\nclaim: x/x = 1\n"
    assert cq.recheck("proofs.json")
    assert not cq.recheck(replaced(Path("proofs.json"), "x > 0", "x >= 0"))
    y = sp.Symbol("y", positive=True)
    cq.save(cq.prove(sp.log(y) < y), "proofs.json")
    assert cq.recheck("proofs.json").result.claims[0].verdict == "proved"


def test_saving_never_overwrites_the_worksheet(run):
    Path("mine.ceq").write_text("claim: x^2 >= 0\n")
    assert run("check", "mine.ceq", "--save", "mine.ceq").status == 2
    assert Path("mine.ceq").read_text() == "claim: x^2 >= 0\n"


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("log(1 + x) < x", "log(2 + x) < x", "line 2: in the proof, step"),
        ("3*x + 2 >= 0", "3*x + 1 >= 0", "line 3: in the proof, step"),
        ("assume x > 0", "assume x >= 0", "line 2: in the proof, step"),
        ("x^2 >= x ", "x^2 >= 0 ", "line 4: the saved verdict is about 'x^2 >= x'"),
        ("x^2 >= x", "x^2 >= -x", "line 4: in the witness"),
        ('"assume x > 0\\n', '"assume x > 1\\n', "line 2: the saved verdict is given other declarations"),
        ('"verdict": "vacuous"', '"verdict": "proved"', "line 14:"),
        ('"verdict": "undefined"', '"verdict": "refuted"', "line 5: in the witness"),
        ('"verdict": "refuted"', '"verdict": "proved"', "line 4: in the proof"),
        ('"logic.assumption"', '"os.system"', "there is no rule 'os.system'"),
        ('"example"', '"sample"', "line 2: the example of the assumptions cannot be read"),
        ("expect vacuous\\n", "expect vacuous\\nclaim: x > 1\\n", "line 15: the file has no verdict on it"),
    ],
)
def test_a_change_is_rejected_with_its_place(run, old, new, place):
    result = run("recheck", replaced(SHEET, old, new))
    assert result.status == 1
    assert place in "".join(line for line in result.out.splitlines() if line.startswith("Rejected"))


def test_a_claim_cannot_be_dropped_or_lose_its_verdict():
    shorter = changed(SHEET, lambda data: data.update(worksheet=data["worksheet"].rpartition("claim")[0]))
    assert "lacks the saved claim 'x = 7'" in cq.recheck(shorter).text()
    assert not cq.recheck(changed(SHEET, lambda data: data["claims"][0].pop("verdict")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"theory": "eu"', '"theory": "eu(u=-x)"'),
        ("d^3", "d"),
        ('"branches": null', '"branches": -1'),
        ('"verdict": "refuted"', '"verdict": "proved"'),
    ],
)
def test_a_changed_audit_is_rejected(old, new):
    assert not cq.recheck(replaced(AUDIT, old, new))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SHEET.read_text("utf-8")[:900], "not JSON"),
        ("", "not JSON"),
        ("claim: x^2 >= 0", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('{"claims": []}', "not a file of saved proofs"),
        ("[1]", "not a file of saved proofs"),
        ('{"format": 2}', "is in format 2"),
        ('{"format": 1, "worksheet": 3}', "damaged"),
        ('{"format": 1, "payoffs": "0..1", "audit": [{"theory": "eu"}]}', "damaged"),
        (SHEET.read_text("utf-8").replace("assume x > 0\\n", "assume x > 0 # \\u001b[2K\\n"), "not text"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_gets_a_clear_error(run, content, cause):
    Path("proofs.json").write_text(content, encoding="utf-8")
    result = run("recheck", "proofs.json")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_a_theory_in_python_must_be_named_again(run):
    Path("mine.py").write_text(MINE.format("x"))
    Path("other.py").write_text(MINE.format("-x"))
    assert run("prove", "prefers(Mine, 2, 1)", "--theory", "mine.py:Mine", "--save", "claim.json").status == 0
    assert run("axioms", "mine.py:Mine", "--axiom", "dominance", "--save", "audit.json").status == 0
    for file in ("claim.json", "audit.json"):
        assert "name it again" in run("recheck", file).err
        assert [run("recheck", file, "--theory", f"{m}.py:Mine").status for m in ("mine", "other")] == [0, 1]


def test_a_file_cannot_make_recheck_run_a_theory(run):
    Path("mine.py").write_text("open('ran', 'w')" + MINE.format("x"))
    assert run("recheck", replaced(AUDIT, '"theory": "eu"', '"theory": "mine.py:Mine"')).status == 2
    assert not Path("ran").exists()


def one_step(rule, arguments, terms):
    steps = [{"rule": "signs.by_signs", "arguments": [], "premises": []}]
    steps.append({"rule": rule, "arguments": arguments, "premises": [{"step": 0}] * 2})
    return {"step": 1, "steps": steps, "terms": terms}


X, ZERO, LAW = ["Symbol", "x"], ["number", "0"], ["RandomVariable", "X"]


@pytest.mark.parametrize(
    ("terms", "complaint"),
    [
        ([X], "wrong sort"),
        ([X, ZERO, ["Add", 0, 1]], "wrong sort"),
        ([X, ["Not", 0]], "sorts"),
        ([X, ZERO, ["Less", 0, 1], ["Less", 2, 1]], "sorts"),
        ([X, ["Less", 0]], "number and sorts"),
        ([X, ["Less", 0, 1]], "no such earlier term"),
        ([X, ["Less", 0, -1]], "no such earlier term"),
        ([LAW, ZERO, ["Less", 0, 1]], "outside E"),
        ([X, ["Constant", 0]], "sorts"),
        ([["number", "1/0"]], "no known kind"),
        ([["number", "open('ran', 'w')"]], "no known kind"),
        ([X, ["sympify", 0]], "no known kind"),
    ],
)
def test_a_term_that_is_ill_formed_reaches_no_rule(terms, complaint):
    square = goal("x^2 >= 0")
    assert rechecked(one_step("logic.cases", [{"term": 2}], [X, ZERO, ["Less", 0, 1]]), square)
    with pytest.raises(RejectedError, match=complaint):
        rechecked(one_step("logic.cases", [{"term": len(terms) - 1}], terms), square)


@pytest.mark.parametrize(
    "text",
    [
        "integral(x/(1 + x^2), x, 0, 1) = log(2)/2",  # an antiderivative
        "0 <= x <= 1 => erf(x) - tanh(x) < 0.085",  # a subdivision
    ],
)
def test_what_the_search_found_is_saved(text):
    verdict = decide(read(text, "claim"))
    assert round_trip(verdict.proof, verdict.problem.goal)


def test_a_lemma_on_the_number_e_is_saved():
    cq.save(cq.prove("p > 1/e => exp(-(-log(p))^a) < p", assume="0 < a < 1, 0 < p < 1"), "proofs.json")
    assert cq.recheck("proofs.json").result.claims[0].verdict == "proved"


def test_a_term_is_read_as_sympy_builds_it():
    assert TermReader([X, ["log", 0], ["exp", 1]]).term(2) == sp.Symbol("x")


def test_a_step_cannot_rest_on_itself():
    circle = {
        "step": 0,
        "steps": [{"rule": "logic.cut", "arguments": [], "premises": [{"step": 0}]}],
        "terms": [],
    }
    with pytest.raises(RejectedError, match="no earlier step"):
        rechecked(circle, goal("x > 0"))


def leaves(node):
    """Each container in the data, with each of its keys."""
    keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from leaves(node[key])


def test_no_damage_makes_a_proof_fit_a_false_claim():
    saved, choose = json.loads(SHEET.read_text("utf-8"))["claims"], random.Random(11).choice
    false = [goal("x >= 0 | log(1 + x) < x"), goal("x > 0 | x^3 - 3*x + 2 > 0")]
    for _ in range(300):
        which = choose((0, 1))
        proof = deepcopy(saved[which]["proof"])
        node, key = choose(list(leaves(proof)))
        node[key] = choose([None, True, False, -1, 0, 1, 2, 0.5, "1", [], {}, {"term": 0}, [[]]])
        with pytest.raises(RejectedError):
            rechecked(proof, false[which])
