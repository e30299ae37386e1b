import pytest
from bs4 import BeautifulSoup

import certeq as cq
from certeq.symbolic.notation.typesetting import typeset, typeset_in_parts

SHEET = """
section <script>alert(1)</script> & co
assume x > 0
claim "<b>": x/x = 1
claim "a slip": 2*x < x^2 + 1
claim "unreadable": x <i> <img src=a>
"""


@pytest.fixture
def page(run, tmp_path):
    (tmp_path / "draft.ceq").write_text(SHEET)
    assert run("check", tmp_path / "draft.ceq", "--report", tmp_path / "draft.html").status == 2
    return BeautifulSoup((tmp_path / "draft.html").read_text("utf-8"), "html.parser")


def test_report_typesets_each_claim_and_folds_its_proof(page):
    true, false, unreadable = page.find_all("article")
    assert [each.get_text() for each in page.select("article .verdict")] == [
        "proved",
        "refuted",
        "not checked",
    ]
    assert true.math.mfrac.get_text() == "xx" and not true.details.has_attr("open")
    assert false.dd.get_text().startswith("x=") and not false.details
    assert "column" in unreadable.get_text()
    assert "sympy 1." in page.footer.get_text()


@pytest.mark.repairs
def test_report_leads_with_what_fails_and_its_repair(page):
    assert [each.get_text() for each in page.select(".part")][:2] == ["What fails", "What is not settled"]
    slip, unreadable = page.select(".failure")
    assert slip.h3.get_text().startswith("refuted <script>alert(1)</script> & co: a slip")
    assert slip.select_one(".terms math").get_text().startswith("x=")
    assert slip.select_one(".repair math").get_text() == "2·x≤x2+1"
    assert "column" in unreadable.get_text()


def test_a_failure_comes_with_just_the_definitions_that_it_needs():
    sheet = "let a = x^2\nlet b = 7\nlet c = a + 1\nclaim: c <= 1"
    failure = BeautifulSoup(cq.check(sheet, repair=False)._repr_html_(), "html.parser").select_one(".failure")
    assert [each.get_text() for each in failure.select("math")][:3] == ["a=x2", "c=a+1", "c≤1"]
    assert "≤ 1." in failure.get_text()


def test_a_long_claim_can_break_at_its_connectives():
    parts = typeset_in_parts("a > 0 and (b > 0 or c > 0) => weakly_prefers(T, a, b)")
    assert [part.split()[0] for part in parts[:2]] == ["a", r"\left(b"]
    assert len(parts) == 3 and parts[2].startswith(r"\mathrm{weakly}\_\mathrm{prefers}")


def test_report_draws_a_witness_function_in_its_declared_shape():
    checked = cq.check("function u on x > 0: increasing, strictly concave\nclaim: u(4) >= 2*u(2) - u(1) + 1")
    (line,) = BeautifulSoup(checked._repr_html_(), "html.parser").select(".failure polyline")
    heights = [-float(point.split(",")[1]) for point in line["points"].split()]
    assert heights == sorted(heights) and heights[len(heights) // 2] > (heights[0] + heights[-1]) / 2


def test_report_keeps_text_as_text_and_needs_nothing_else(page, tmp_path):
    assert page.select_one("h2:not(.part)").get_text() == "<script>alert(1)</script> & co"
    assert "<b>" in page.article.h3.get_text()
    assert not page.select("script, link, img, [src], h3 b") and "http" not in str(page)
    assert str(tmp_path) not in str(page)


def test_report_never_replaces_its_worksheet(run, tmp_path):
    (sheet := tmp_path / "draft.ceq").write_text(SHEET)
    assert run("check", sheet, "--report", sheet).status == 2
    assert sheet.read_text() == SHEET


@pytest.mark.parametrize(
    ("typed", "latex"),
    [
        ("a/b*c", r"\frac{a}{b} \cdot c"),
        ("a*b/c/d", r"a \cdot \frac{\frac{b}{c}}{d}"),
        ("a - (b + c)", r"a - \left(b + c\right)"),
        ("(-x)^2 >= -x^(y+1)", r"{\left({-x}\right)}^{2} \ge {-{x}^{y + 1}}"),
        ("(a/b)^2", r"{\left(\frac{a}{b}\right)}^{2}"),
        (r"$1 + \frac{\gamma}{U_a}$", r"1 + \frac{γ}{U_{\mathrm{a}}}"),
        ("(x, 80%; 0)", r"\left(x,\, 80\%;\; 0\right)"),
    ],
)
def test_typesetting_keeps_the_terms_and_their_grouping(typed, latex):
    assert typeset(typed) == latex
