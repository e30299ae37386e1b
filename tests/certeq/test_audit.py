import csv

import pytest

import certeq as cq


def test_json_lists_a_witness_in_the_definitions_order(run):
    result = run("axioms", "eu(u=x^2)", "dual(w=p^2)", "--axiom", "dominance", "--payoffs", "-9..9", "--json")
    square, dual = (row["axioms"]["dominance"] for row in result.json)
    first, second = map(int, square["witness"])
    assert (result.status, square["verdict"]) == (0, "refuted")
    assert first > second >= -9 and first**2 < second**2
    assert (dual["verdict"], dual["witness"]) == ("proved", None)
    assert dual["scope"] == "all lotteries with payoffs from -9 to 9"


def test_a_table_has_a_row_for_each_cell(run, tmp_path):
    run(
        "axioms",
        "dual(w=sqrt(p))",
        "--axiom",
        "independence",
        "--axiom",
        "risk_aversion",
        "--out",
        tmp_path / "a.csv",
    )
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        cells = [(row["axiom"], row["verdict"]) for row in csv.DictReader(file)]
    assert cells == [("risk_aversion", "refuted"), ("independence", "refuted")]


def test_a_gap_in_the_domain_is_named_and_narrows_the_scope():
    row = cq.audit("eu(u=log)", axioms="dominance")[0]
    assert "undefined at a sure 0" in row.gap
    assert row["dominance"].scope.endswith("where the theory is defined")


def test_an_open_cell_says_how_much_was_searched():
    cell = cq.audit("rps(k=2)", axioms="dominance")["dominance"]
    assert cell.verdict == "unknown"
    assert cell.scope.startswith("no counterexample in") and "branches" in cell.scope


def test_a_time_limit_leaves_a_cell_unknown():
    cell = cq.audit("eu", axioms="independence", timeout=1e-3)["independence"]
    assert cell.verdict == "unknown" and "time limit" in cell.scope


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["eu", "--payoffs", "5..1"], "lower number"),
        (["eu", "--payoffs", "0..pi"], "fraction"),
        (["eu", "--axiom", "continuity"], "unknown axiom"),
        (["eu(u=a*x)", "--assume", "a >"], "column"),
        (["eu(u=log)", "--payoffs", "-0.2..-0.1"], "defined for no lottery"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, complaint):
    result = run("axioms", *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert complaint in result.err
