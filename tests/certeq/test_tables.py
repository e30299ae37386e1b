import csv
import datetime
import json
import sys
from fractions import Fraction

import openpyxl
import pandas as pd
import pytest
from sympy import Rational as R

import certeq as cq
from certeq.files import replacing
from certeq.tables.choices import counted, pooled, read_responses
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
        'name,lottery\na,"($1,000, 0.25; -$2.50, 0.75)"\nb,$7\n',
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
    (shares,) = read_responses(saved('A,B,Share A,n\n"(4000, .8)",3000,25%,4'))
    rows = [f'"(4000, .8)",3000,{c}' for c in ("B", "a", "B", "", "NA")] + ['3000,"(0, 1/5; 4000)",A']
    given, notes = counted(read_responses(saved("\n".join(["A,B,choice", *rows]))))
    (single,) = pooled(given)
    assert (shares.observed, shares.n) == (single.observed, single.n) == (Fraction(1, 4), 4)
    assert notes == ["rows with no response are left out: 2"]
    with pytest.raises(cq.InputError, match="row 2, choice"):
        read_responses(saved("A,B,choice\n1,2,1"))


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


@pytest.mark.parametrize("cell", ["10–20", "10 - 20", "1.5-2.5", "10 (5)", "5e", "1/2%", "€1.000"])
def test_a_doubtful_cell_is_not_read_as_arithmetic(saved, cell):
    assert branches(saved(f"lottery,outcome,probability\na,{cell},1"))["a"].startswith("row 2, outcome")


def test_brackets_around_an_amount(saved):
    assert branches(saved("lottery,Payoff ($),probability\na,(-5),1")) == {"a": ((-5, 1),)}
    assert branches(saved('lottery,payoff,probability\na,"($1,200)",1')) == {"a": ((-1200, 1),)}
    found = branches(saved('name,lottery\na,(5)\nb,($5)\nc,"($1,200)"\nd,"($1,200, 1)"'))
    assert all("a gain or a loss" in found[name] for name in "abc") and found["d"] == ((1200, 1),)


def test_names_with_brackets_do_not_pass_for_lotteries(saved):
    with pytest.raises(cq.InputError, match="lacks a column"):
        read_lotteries(saved("lottery,gain,likelihood\n1,5,1\nsafe (control),3,1"))


def test_a_stray_quotation_mark_does_not_hide_rows(saved):
    header = "lottery,outcome,probability,note\n"
    assert "quotation mark" in branches(saved(header + 'a,5,1,"big\nb,6,1,\n'))["a"]
    assert branches(saved(header + 'a,5,1,"big\nsee page 2, top"\n')) == {"a": ((5, 1),)}


def test_a_second_header_may_have_another_order(saved):
    found = branches(saved("lottery,outcome,probability\na,7,1\nLottery,Prob,Payoff\nb,1,0.5"))
    assert found == {"a": ((7, 1),), "b": ((R(1, 2), 1),)}


def test_a_dataframe_with_gaps():
    outcomes = pd.array([2**62 + 1, 0, None], dtype="Int64")
    frame = pd.DataFrame({"lottery": ["a", None, None], "outcome": outcomes, "probability": [0.5, 0.5, None]})
    expected = {"a": ((2**62 + 1, R(1, 2)), (0, R(1, 2)))}
    assert branches(frame) == branches(frame.set_index("lottery", drop=False)) == expected


def test_a_name_that_looks_like_a_workbooks_escape_survives(tmp_path):
    write_table(path := tmp_path / "t.xlsx", [{"name": "_x0041_", "lottery": "5"}])
    assert list(branches(path)) == ["_x0041_"]


def test_out_keeps_long_integers_and_equations(run, tmp_path):
    path, limit = tmp_path / "out.csv", sys.get_int_max_str_digits()
    try:
        assert run("ce", "eu", "(1e5000, 1/2; 0)", "--out", str(path), "--json").status == 0
    finally:
        sys.set_int_max_str_digits(limit)
    assert f"[1, -5{'0' * 4999}]" in path.read_text()
    run("ce", "rps", "(x, 1/2; 0)", "--out", str(path))
    assert "16*c^3 + 16*c^2*x - 4*c*x^2 - 3*x^3 = 0" in path.read_text()


def test_dollars_with_a_comma_are_thousands_unless_the_table_has_decimal_commas(saved):
    header = "lottery\toutcome\tprobability\n"
    assert branches(saved(header + "a\t-$1,250\t100%")) == {"a": ((-1250, 1),)}
    assert "could be" in branches(saved(header + "a\t$1,250\t1,0"))["a"]
    assert "could be" in branches(saved(header + "a\t1,250 $\t1"))["a"]


def test_a_workbooks_number_has_the_digits_that_a_spreadsheet_shows(saved):
    found = read_lotteries(saved([ROWS[0], ["a", 5, 1 - 0.7], ["a", 0, 0.7]]))[0].lottery
    assert found.branches == ((5, R(3, 10)), (0, R(7, 10))) and not found.rescaled


@pytest.mark.parametrize("cells", [("25", "75", "100"), ("25%", "75", "100"), ("0.25", "0.75", "1")])
def test_a_heading_in_percent(saved, cells):
    text = "lottery,outcome,probability (%)\na,1000,{}\na,-2.5,{}\nb,7,{}".format(*cells)
    assert branches(saved(text)) == CLEAN


@pytest.mark.parametrize("text", ['A,B,share_A,n\n1,2,0.5,"1,200"', "A;B;share_A;n\n1;2;0,5;1,200"])
def test_a_count_has_no_decimals(saved, text):
    assert read_responses(saved(text))[0].n == 1200


def test_a_no_break_space_and_a_very_long_note(saved):
    text = f"lottery,outcome,probability,note\nbet\xa01,5,0.5,{'x' * 200_000}\nbet 1,0,0.5,"
    assert branches(saved(text)) == {"bet 1": ((5, R(1, 2)), (0, R(1, 2)))}


@pytest.mark.parametrize(
    ("cell", "cause"), [("#DIV/0!", "holds #DIV/0!"), ("NaN", "holds NaN"), ("=1+1", "no stored value")]
)
def test_a_cell_with_no_number_says_why(saved, cell, cause):
    assert cause in branches(saved([ROWS[0], ["a", cell, 1]]))["a"]


def test_a_stray_cell_far_from_the_table(saved):
    book = openpyxl.load_workbook(path := saved(ROWS))
    book.active["Z100000"] = "x"
    book.save(path)
    assert branches(path) == CLEAN


def test_an_exact_number_can_be_read_again(tmp_path):
    write_table(path := tmp_path / "out.csv", [{"lottery": "-1/3", "exact": "-1/3"}])
    assert path.read_text().splitlines()[1] == "'-1/3,-1/3"


STORED = """\
Session 1
subject,frame,high,p,low,q,sure,key
s1,gain,100,0.25,0,0.75,20,1
s1,gain,50,1,,,20,2
s2,loss,-10,0.5,-30,0.5,-20,
s2,gain,100,0.25,0,0.75,20,2
"""
BUILT = {"A": "(high, p; low, q)", "B": "sure", "choice": "key = 1"}


def test_lotteries_and_choices_are_built_from_columns(saved):
    first, second, missed, last = read_responses(cq.table(saved(STORED), **BUILT))
    assert [each.branches for each in first.lotteries] == [((100, R(1, 4)), (0, R(3, 4))), ((20, 1),)]
    assert second.lotteries[0].branches == ((50, 1),) and not missed.lotteries
    assert (first.observed, last.observed, last.subject, last.others["frame"]) == (1, 0, "s2", "gain")


@pytest.mark.parametrize("where", ["frame = loss", "Frame != 'gain'", "sure < 0 and subject = s2"])
def test_rows_are_kept_by_text_or_by_number(saved, where):
    (entry,) = read_lotteries(cq.table(saved(STORED), lottery="(2high + 1, p; low)", where=where))
    assert entry.lottery.branches == ((-19, R(1, 2)), (-30, R(1, 2)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "columns are subject, frame, high, .* --A "),
        (BUILT | {"B": "safe"}, "safe names no column; the columns are subject, frame"),
        (BUILT | {"choice": "kee = 1"}, "names no column"),
        (BUILT | {"where": "frame = gian"}, "never holds it"),
        (BUILT | {"where": "sure > 99"}, "no row"),
        (BUILT | {"choice": "high = 100"}, "more than two answers"),
        (BUILT | {"A": "(high, p; low)"}, "row 4, A: in low, the cell is empty"),
    ],
)
def test_columns_that_cannot_be_placed(saved, options, message):
    with pytest.raises(cq.InputError, match=message):
        read_responses(cq.table(saved(STORED), **options))


def test_a_footnote_is_no_response_and_a_subject_may_be_written_as_a_float(saved):
    found = read_responses(saved("subject,lottery,ce\n1.0,5,4\n1,6,n/a\nSource: pilot\n"))
    assert [(each.subject, len(each.lotteries)) for each in found] == [("1", 1), ("1", 0)]
