import pytest
import sympy as sp

import certeq as cq
from certeq.core import worker
from certeq.core.errors import InputError
from certeq.jobs import prove as job


@pytest.mark.parametrize(
    ("claim", "assume", "verdict", "witness", "status"),
    [
        ("log(1+x) <= x", "x > -1", "proved", None, 0),
        ("sqrt(x^2) = x", "x > -5", "refuted", {"x": "-1"}, 1),
        ("x/x = 1", "x < 1", "undefined", {"x": "0"}, 1),
        ("x > 5", "x > 0, x < 0", "vacuous", None, 1),
        ("x*y < 1", "x^5 + x = 1, y^5 + y = 1", "unknown", None, 3),
    ],
)
def test_each_verdict_has_its_json_and_status(run, claim, assume, verdict, witness, status):
    result = run("prove", claim, "--assume", assume, "--json")
    assert (result.json["verdict"], result.json["witness"], result.status) == (verdict, witness, status)
    assert bool(result.json["proof"]) == (verdict in ("proved", "vacuous"))


def test_a_claim_may_open_with_a_minus(run):
    assert run("prove", "-x^2 <= 0").out.startswith("proved")
    assert run("prove", "-3*x/2 <= log(1-x)", "--assume", "-0 <= x <= 1/2").status == 0


@pytest.mark.parametrize(
    "args",
    [["x + 1"], ["__import__('os') > 0"], ["x > 0", "--assume", "x >"], ["x > 0", "--timeout", "0"], [""]],
)
def test_bad_input_gets_one_line(run, args):
    result = run("prove", *args)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


def test_sympy_symbols_bring_their_assumptions():
    x = sp.Symbol("x", positive=True)
    assert cq.prove(sp.log(x) <= x - 1).assumptions == ("x > 0",)
    assert cq.prove(sp.log(x) <= x - 1)
    assert cq.prove(sp.log(x) < x - 1).point == {sp.Symbol("x"): 1}
    with pytest.raises(InputError, match="already turned"):
        cq.prove(x > 0)


def test_a_library_that_hangs_is_stopped_and_the_reading_kept(monkeypatch):
    def hang(*_):
        while True:
            pass

    cq.prove("x >= x")  # so that the worker has loaded the prover
    monkeypatch.setattr(job, "_evidence", hang)
    stopped = cq.prove("x*x >= 0", timeout=1)
    assert (stopped.verdict, stopped.claim) == ("unknown", "x^2 >= 0")
    assert "time limit of 1 s" in stopped.reason
    assert worker.call(abs, -1) == 1


def test_a_decision_is_typeset_with_its_text_escaped():
    page = cq.prove("x < x + 1", assume="x > 0")._repr_html_()
    assert "$$x &lt; x + 1" in page
    assert "<details><summary>Proof" in page


def test_an_argument_states_each_supposition_once():
    lines = cq.prove("log(1+x) <= x", assume="x > -1").explain(full=True).splitlines()
    assert [line for line in lines if "Given" in line] == ["1. Given x > -1: x + 1 > 0 and log(x + 1) <= x"]
    both_ways = cq.prove("x > 1 <=> x^3 > 1").explain(full=True)
    assert "Given x > 1: x^3 > 1" in both_ways
    assert "Given x^3 > 1: x > 1" in both_ways


def test_a_claim_may_name_a_theory_of_ones_own(run):
    claim = "prefers(T, 50, (100, 1/2; 0))"  # sqrt(50) > 5, and 2500 < 5000
    assert run("prove", claim, "--theory", "T=eu(u=sqrt(x))").status == 0
    assert cq.prove(claim, theories={"T": "eu(u=x^2)"}).verdict == "refuted"
