import pandas as pd
import pytest

import certeq as cq
from certeq.tables.choices import read_responses

TABLE = pd.DataFrame(
    {
        "subject": [1, 2, 3],
        "A": "(10, 0.5; 0)",
        "B": 4,
        "share_A": [0.25, 0.5, 0.75],
        "n": [4, 20, 40],
        "note": ["", "excluded", "late"],
        "rt": [None, -99, 700],
    }
)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("subject != 2", [("1", 4), ("3", 40)]),
        ("n > 10 and share_A < 1", [("2", 20), ("3", 40)]),
        ("note != excluded", [("1", 4), ("3", 40)]),
        ("note = late", [("3", 40)]),
        ("rt != -99", [("1", 4), ("3", 40)]),
        ("rt > 0", [("3", 40)]),
        ("rt > 0 or subject = 1", [("1", 4), ("3", 40)]),
    ],
)
def test_a_filter_drops_its_rows_and_changes_nothing_else(where, kept):
    assert [(each.subject, each.n) for each in read_responses(cq.table(TABLE, where=where))] == kept


def test_a_price_list_needs_no_range():
    rows = [
        {"A": f"(2, {k}/10; 1.6)", "B": f"(3.85, {k}/10; 0.1)", "choice": "AB"[k > 6]} for k in range(1, 11)
    ]
    (found,) = cq.solve_choices("eu(u=crra(r))", pd.DataFrame(rows), "r", digits=6).groups.values()
    assert [each.describe("r") for each in found.holds] == ["0.411456 < r < 0.676180"]  # Holt and Laury's
    assert not found.undecided


def test_a_price_list_says_where_the_theory_is_undefined():
    table = pd.DataFrame([{"A": "1", "B": "(4, 1/2; 0)", "choice": "A"}])
    assert "0.5 < r < 1; undefined for 1 <= r <= 2" in str(cq.solve_choices("eu(u=crra(r))", table, "r=0..2"))


def test_a_missing_price_is_called_a_price():
    with pytest.raises(cq.NoEquivalentError, match=r"no buying price: .* too low"):
        cq.certainty_equivalent("eu(u=sqrt(x))", "(10000, 0.99; 0)", wealth=100, buy=True)


def test_theories_are_compared_on_the_people_whom_all_of_them_fit():
    rows = [
        {"subject": who, "A": f"(10, 0.5; {low})", "B": sure, "share_A": share, "n": 10}
        for who, low in (("gains", 1), ("losses", -1))
        for sure, share in ((3, 0.8), (7, 0.3))
    ]
    linear, root = cq.fit(["eu", "eu(u=sqrt(x))"], pd.DataFrame(rows), by="subject").to_json()
    assert root["groups"][1]["error"] and not linear["groups"][1]["error"]
    assert linear["log_likelihood"] == linear["groups"][0]["log_likelihood"]


def test_a_claim_with_no_value_is_shown_in_the_notation():
    claim = "prefers(eu(u=crra(3)), x, (100, 0.5; 0))"
    assert "(1/0) - 1/(2*x^2) > 0" in str(cq.solve(claim))


@pytest.mark.parametrize("choice", ["pick = A", "pick != b"])
def test_an_answer_may_be_spelled_as_a_column_of_lotteries(choice):
    table = pd.DataFrame({"A": "(10, 0.5; 0)", "B": [3, 6], "pick": ["A", "B"]})
    assert [each.observed for each in read_responses(cq.table(table, choice=choice))] == [1, 0]
