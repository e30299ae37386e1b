import csv
import datetime
import json
from fractions import Fraction

import openpyxl
import pandas as pd
import pytest
from sympy import Rational as R

import certeq as cq
from certeq.files import replacing
from certeq.tables.choices import read_choices
from certeq.tables.lotteries import read_lotteries
from certeq.tables.writing import write_table

CLEAN = {"a": ((1000, R(1, 4)), (R(-5, 2), R(3, 4))), "b": ((7, 1),)}
ROWS = [["lottery", "outcome", "probability"], ["a", 1000, 0.25], ["a", -2.5, 0.75], ["b", 7, 1]]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        if isinstance(content, str):
            (path := tmp_path / "t.csv").write_bytes(content.encode())
            return path
        book = openpyxl.Workbook()
        for row in content:
            book.active.append(row)
        book.save(path := tmp_path / "t.xlsx")
        return path

    return save


def branches(source):
    return {entry.name: entry.error or entry.lottery.branches for entry in read_lotteries(source)}


@pytest.mark.parametrize(
    "content",
    [
        "lottery,outcome,probability\na,1000,0.25\na,-2.5,0.75\nb,7,1\n",
        "\ufeffLottery;Payoff;Prob\r\na;1.000;0,25\r\na;-2,5;0,75\r\n;;\r\nb;7;1,000\r\n",
        'Study 1\n\nProb,note,Lottery,Payoff\n25%,x,a,"$1,000"\n3/4,,a,−2.5\n\n100 %,,b,$7.00\n',
        "lottery\toutcome\tprobability\n1\ta\t1e3\t.25\n2\ta\t(2.50)\t.75\n3\tb\t7\t1\n",
        '"","lottery","outcome","probability"\n"1","a",1 000,0.25\n"2","b",7,1\n"3","a",-$2.5,0.75\n',
        "lottery, outcome, probability\ra, 1000, 0.25\r, -2.5, 0.75\rb, 7, 1",
        'name,lottery\na,"(1000, 25%; -2.5)"\nb,7\n',
        [["Lottery"], [], *ROWS],
    ],
)
def test_files_as_users_save_them(saved, content):
    assert branches(saved(content)) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "t.txt").write_text("lottery\toutcome\tprobability\nsûr\t7 €\t1", encoding=encoding)
    assert branches(tmp_path / "t.txt") == {"sûr": CLEAN["b"]}


def test_a_data_frame():
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    assert branches(frame) == branches(frame.set_index("lottery")) == CLEAN


def test_a_stored_number_is_never_a_thousand(saved):
    assert branches(saved([ROWS[0], ["a", 1.125, "1,0"]])) == {"a": ((R(9, 8), 1),)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a;1,000;1", "row 2, outcome: '1,000' could be 1000 or 1"),
        ("a;5;0,9", "row 2: the probabilities sum to 0.9"),
        ("a;5;40\na;6;60", "% sign"),
        ("a;;1", "row 2, outcome: the cell is empty"),
        ("a;five;1", "'five' is not a number"),
        ("a;5-10;1", "range"),
        ("a;1.2.3;1", "not a number"),
        ("a;5;1;9", "more cells than the header"),
    ],
)
def test_a_bad_row_is_named_and_spares_the_others(saved, rows, message):
    found = branches(saved(f"lottery;outcome;probability\n{rows}\nb;7;1"))
    assert message in found["a"]
    assert found["b"] == CLEAN["b"]


def test_a_fraction_that_a_spreadsheet_made_a_date(saved):
    assert "the date" in branches(saved([ROWS[0], ["a", 5, datetime.date(2020, 1, 2)]]))["a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("lottery,outcome,probability\n", "no rows"),
        ("lottery,payoff,prize,p\na,1,2,1", "could each be the outcome"),
        ("lottery,outcome,weight\n1,5,1\n2,6,1", "lacks a column"),
        ("lottery,money,weight\n1,5,1\n2,6,1", "lacks a column"),
    ],
)
def test_tables_that_cannot_be_read(saved, content, message):
    with pytest.raises(cq.InputError, match=message):
        read_lotteries(saved(content))


def test_choices_as_shares_and_one_by_one(saved):
    (shares,) = read_choices(saved('A,B,Share A,n\n"(4000, .8)",3000,25%,4'))
    (pooled,) = read_choices(saved("A,B,choice\n" + "".join(f'"(4000, .8)",3000,{c}\n' for c in "BaBB")))
    assert (shares.share, shares.n) == (pooled.share, pooled.n) == (Fraction(1, 4), 4)
    with pytest.raises(cq.InputError, match="row 2, choice"):
        read_choices(saved("A,B,choice\n1,2,1"))


def test_results_keep_their_digits_and_text_stays_text(tmp_path):
    long = "-91.0044687187393839145481993977"
    rows = [{"lottery": "=1+1", "ce": long}, {"lottery": "50% & $x_1$", "ce": "2.5"}]
    for suffix in ("csv", "xlsx", "json", "tex"):
        write_table(tmp_path / f"out.{suffix}", rows)
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1] == ["'=1+1", long]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["B2"].value, sheet["B3"].value) == (
        "=1+1",
        "s",
        long,
        2.5,
    )
    assert json.loads((tmp_path / "out.json").read_text()) == rows
    assert r"50\% \& \$x\_1\$ & $2.5$" in (tmp_path / "out.tex").read_text()


def test_no_input_is_overwritten_and_no_half_file_is_left(saved, tmp_path):
    path = saved("mine")
    with pytest.raises(cq.InputError, match="is an input"):
        write_table(tmp_path / ".." / tmp_path.name / "t.csv", [], inputs=[path])
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("t.csv", "mine")]
