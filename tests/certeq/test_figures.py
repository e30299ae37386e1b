import csv
from fractions import Fraction as F

import mpmath
import pytest
from matplotlib.figure import Figure

import certeq as cq

G = "(200, 1/2; 0)"
QUARTERS = F(1, 4), F(1, 2), F(3, 4)


def points(plot, name, panel=""):
    """The rows of one series, with fractions for decimals."""
    rows = [row for row in plot.rows if row["name"] == name and row.get("panel", "").startswith(panel)]
    assert rows
    return [
        {c: F(v) if isinstance(v, str) and v[-1].isdigit() and " " not in v else v for c, v in r.items()}
        for r in rows
    ]


def column(plot, name, key, panel=""):
    return [row[key] for row in points(plot, name, panel)]


def near(*values):
    return pytest.approx([float(F(value)) for value in values], rel=6e-6)


def test_rps_figure_1_has_the_known_curves():
    plot = cq.plotted("rps-1", points=5, digits=20)
    for name, known in {
        "c ~ (1, x; 0)": "0.16416425169417167660 0.38728932678400298835 0.66541863486328493983",
        "(c, 0.2; 0) ~ (1, 0.2x; 0)": "0.17896208113115513390 0.40035735610773581997 0.67135033881363409324",
    }.items():
        curve = {row["x"]: row["c"] for row in points(plot, name)}
        assert [curve[x] for x in QUARTERS] == [*map(F, known.split())]


def test_rps_figure_2_has_the_known_curves_in_the_papers_order():
    plot = cq.plotted("rps-2", points=5, digits=20)
    rps, eu = (
        {(r["payoff"], r["x"]): r["ce"] for r in points(plot, n)} for n in ("RPS(1)", "expected utility")
    )
    for payoff, known in {
        1: "0.17147345418265674979 0.35633995336646015303 0.57111566741549961741",
        -1: "-0.22606958954949704087 -0.43192879816590608394 -0.62998986147250735379",
    }.items():
        assert [rps[payoff, x] for x in QUARTERS] == [*map(F, known.split())]
    assert all(abs(rps[bet]) < abs(eu[bet]) for bet in rps if 0 < bet[1] < 1)


def test_magnitude_figures_2_and_3_have_the_known_cases():
    assert column(cq.plotted("magnitude-2", points=2), "p(r|x)", "value") == near("52/75", "71/175")
    prices = cq.plotted("magnitude-3")
    assert column(prices, "usual at 2 or 3", "value") == near("4/25", "12/25", "8/25", "1/25")
    assert column(prices, "exclusive", "value") == near("4/139", "15/139", "40/139", "80/139")
    assert column(prices, "good B", "value") == near("77/277", "231/281")
    dear = "1/4", "5/8", "25/28", "125/128", "25/28", "5/8", "1/4", "1/16"
    assert column(prices, "4, 4, 4, then 1s", "value") == near(*dear)


def test_magnitude_figure_4_has_the_known_panel_and_prints_it():
    plot = cq.plotted("magnitude-4", digits=4)
    for panel, known in (("a", ".6799 .7373 .1250 .1308"), ("b", ".6775 .7627 .6007 .1250")):
        shares = {row["p"]: row["share"] for row in points(plot, "x = 400", panel)}
        assert [shares[F(p)] for p in (".01", ".2", ".4", ".5")] == [*map(F, known.split())]
    ranked, _ = plot.draw(Figure().subplots(1, 2))
    assert [ranked.texts[2 * 7 + i].get_text() for i in (0, 2, 5)] == [".680", ".737", ".131"]


def test_equivalent_curves_are_drawn_from_their_numbers():
    ax = cq.plot("ce", "eu(u=sqrt(x))", "dual(w=p^3)", points=5, ax=Figure().subplots())
    chances = [i / 4 for i in range(5)]
    for line, power in zip(ax.lines, (2, 3, 1), strict=True):
        assert list(line.get_xdata()) == chances
        assert list(line.get_ydata()) == pytest.approx([100 * p**power for p in chances])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Probability p", "Certainty equivalent")
    assert [label.get_text() for label in ax.get_legend().texts] == [
        "eu(u=sqrt(x))",
        "dual(w=p^3)",
        "expected value",
    ]


def test_a_curve_has_a_gap_where_the_theory_is_undefined():
    plot = cq.plotted("ce", "eu(u=log(x))", "(x, 1/2; 4)", over="x=-1..1", points=3)
    assert column(plot, "eu(u=log(x))", "ce") == [None, None, 2]
    assert "at 2 of the points" in plot.notes[0]


@pytest.mark.parametrize(
    ("theory", "regions"),
    [
        ("eu(u=sqrt(x))", []),
        ("dual(w=prelec(0.6))", ["Allais region"]),
        ("dual(w=prelec(1.5))", ["reverse Allais"]),
    ],
)
def test_an_allais_region_is_shaded_only_where_the_curves_part(theory, regions):
    ax = cq.plot("allais", theory, points=3, ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_legend().texts][2:] == regions


def test_a_triangles_curves_keep_the_value_of_their_reference():
    def value(row):
        return mpmath.sqrt(float(row["p_high"])) * 70 + mpmath.sqrt(1 - float(row["p_low"])) * 30

    plot = cq.plotted("triangle", "dual(w=sqrt(p))", payoffs="0,30,100", curves=2, points=4, digits=12)
    for i, reference in enumerate(points(plot, "reference lotteries"), 1):
        curve = points(plot, f"indifferent to reference {i}")
        assert len(curve) > 4
        assert all(abs(value(row) - value(reference)) < 1e-8 for row in curve)
        means = [70 * row["p_high"] - 30 * row["p_low"] for row in points(plot, f"the mean of reference {i}")]
        assert means == near(*[70 * reference["p_high"] - 30 * reference["p_low"]] * 2)


def test_a_diagram_gives_each_links_share_and_calls_only_a_cycle_one():
    ring = "(3, 1/2; 0)", "(18, 1/10; 0)", "(3, 1/5; 1)"
    plot = cq.plotted("cycle", "rps", *ring)
    assert column(plot, "links", "share") == near("2275/4547", "147552/294895", "728/1453")
    assert plot.notes == ["a strict cycle"]
    plot = cq.plotted("cycle", "eu", *ring)
    assert column(plot, "links", "prefers") == ["B", "A", "B"]
    assert plot.notes == ["no strict cycle"]


def test_shares_against_memory_are_certified_and_then_simulated():
    plot = cq.plotted("memory", "rps(prior=10)", 91, G, k="1,3000")
    assert column(plot, "certified", "share") == near("333/443")  # leaving: 10/111 against 3/11
    assert column(plot, "limit as k grows", "share") == near("101/211", "101/211")
    assert column(plot, "simulated, with interval", "share") == pytest.approx([101 / 211], abs=0.001)
    assert [series["estimate"] for series in plot.to_json()["series"]] == [False, True, False, False]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plot_writes_the_picture_and_its_numbers(run, tmp_path, suffix, start):
    picture, table = tmp_path / f"ce.{suffix}", tmp_path / "ce.csv"
    assert (
        run("plot", "ce", "rps", "(200, p; 0)", "--points", 3, "--out", picture, "--table", table).status == 0
    )
    assert picture.read_bytes().startswith(start)
    with table.open(encoding="utf-8-sig") as file:
        assert [float(row["ce"]) for row in csv.DictReader(file)][:3] == [0, 91.0045, 200]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pie", "rps"], "no kind of plot"),
        (["ce", "rps", G], "just one symbol"),
        (["ce", "rps", "(x, 1/2; 0)"], "give the range of x"),
        (["ce", "rps", "--out", "ce.jpg"], "cannot tell the format"),
        (["ce", "rps", "--points", "1000000"], "at most"),
        (["allais", "rps", "--mix", "1"], "strictly between"),
        (["allais", "rps", "--k", "3"], "no option"),
        (["allais", "eu(u=1)", "--points", "2"], "nothing to draw"),
        (["triangle", "rps", "--payoffs", "0,1,1"], "three different payoffs"),
        (["cycle", "rps", "1", "2"], "three lotteries"),
        (["memory", "cpt", "1", "2"], "with a memory"),
        (["memory", "rps", "1", "2", "--k", "5..2"], "write the memories"),
    ],
)
def test_plot_refuses_bad_input_in_one_line(run, arguments, words):
    result = run("plot", *arguments)
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert words in result.err
