"""`solve`, against published figures, mpmath and exact fractions."""

from fractions import Fraction
from math import prod

import mpmath as mp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq as cq


def lines(claim, unknown=None, digits=6):
    solution = cq.solve(claim, unknown, digits=digits, timeout=300)
    return [" ".join(line.split()) for line in repr(solution).splitlines()[2:]]


@pytest.mark.parametrize(
    ("x", "expected"),
    [("1/4", "0.17896208113115513390"), ("1/2", "0.40035735610773581997"), ("3/4", "0.67135033881363409324")],
)
def test_the_solid_curve_of_the_rps_papers_figure_1(run, x, expected):
    claim = f"indifferent(rps(u=(1+x)^0.2-1), (c, 1/5; 0), (1, ({x})/5; 0))"
    result = run("solve", claim, "--for", "c=0..1", "--digits", 20, "--json")
    ((low, high),) = result.json["holds"]
    assert (result.status, result.json["undecided"], low["decimal"], high) == (0, [], expected, low)


def test_the_thresholds_of_the_allais_effect_under_cpt():
    assert lines("prefers(cpt(w=tk(g)), 3000, (4000, .8))", "g=0.3..1.5", 12) == [
        "holds 0.3 <= g < 0.911923358987"
    ]
    assert lines("prefers(cpt(w=tk(g)), (4000, .2), (3000, .25))", "g=0.3..1.5", 11) == [
        "holds 0.3 <= g < 1.1061378332"
    ]
    assert len(lines("prefers(cpt(w=tk(g)), 3000, (4000, .8))", "g=0.3..2")) == 2


@pytest.mark.parametrize(
    ("claim", "unknown", "expected"),
    [
        ("1/x > 1", "x", "holds 0 < x < 1; undefined x = 0"),  # poles
        ("1/(exp(x) - 2) = 0", "x", "holds nowhere; undefined x = 0.693147 (log(2))"),
        ("Gamma(x) < 0", "x=-2..1", "holds -1 < x < 0; undefined x = -2; undefined x = -1; undefined x = 0"),
        ("(x^2 - 2)^2 <= 0", "x=0..9", "holds x = 1.41421 (sqrt(2))"),  # tangencies
        ("exp(x) <= 1 + x", "x", "holds x = 0"),
        ("log(x) = x/e", "x=1..oo", "holds x = 2.71828 (e)"),
        ("tanh(x) >= x", "x", "holds -oo < x <= 0"),
        ("log(x) < 0", "x=-1..5", "holds 0 < x < 1; undefined -1 <= x <= 0"),  # domains
        ("x/x = 1", "x=-1..1", "holds -1 <= x < 0; holds 0 < x <= 1; undefined x = 0"),
        ("x > 0 => log(x) < 0", "x", "holds -oo < x < 1"),
        ("x^x < 1", "x=-1..3", "holds x = -1; holds 0 < x < 1; undefined -1 < x < 0"),
        ("sqrt(-x^2) = 0", "x=0..1", "holds x = 0; undefined 0 < x <= 1"),
        ("if(x < 1, x - 2, x) = 0", "x", "holds nowhere"),  # a jump is no root
        ("abs(x - 1) + abs(x + 1) = 2", "x", "holds -1 <= x <= 1"),
        ("x > 1", "x=2..2", "holds x = 2"),
        ("integral(t^a, t, 0, 1) > 2", "a=-3..3", "holds -1 < a < -0.5; undefined -3 <= a <= -1"),
        ("limit(t^a, t, oo) = 1", "a", "holds a = 0; undefined 0 < a < oo"),
        ("ce(eu(u=sqrt(x)), (z, 1/2; 0)) >= 9", "z=0..100", "holds 36 <= z <= 100"),
    ],
)
def test_awkward_claims(claim, unknown, expected):
    assert "; ".join(lines(claim, unknown)) == expected


@pytest.mark.parametrize(
    ("claim", "function", "brackets"),
    [
        ("x^3 = 2^x", lambda x: x**3 - 2**x, [(1, 2), (9, 10)]),
        ("exp(-x) = x^10", lambda x: mp.exp(-x / 10) - abs(x), [(-36, -35), (-2, -1), (0, 1)]),
        ("x > 0 and x*besselk(2, sqrt(x)) = 1", lambda x: x * mp.besselk(2, mp.sqrt(x)) - 1, [(1, 9)]),
        ("x > 0 and Gamma(x) = 3", lambda x: mp.gamma(x) - 3, [(0.1, 1), (3, 4)]),
        (
            "exp(x) = 1 + x + 1e-20",
            lambda x: (mp.expm1(x) - x) * 10**20 - 1,
            [(-2e-10, -1e-10), (1e-10, 2e-10)],
        ),
    ],
)
def test_every_root_is_found_to_every_digit(claim, function, brackets):
    solution = cq.solve(claim, digits=40, timeout=300)
    assert not solution.undecided
    assert all(each.is_point for each in solution.holds)
    with mp.workdps(80):
        roots = [mp.nstr(mp.findroot(function, ends, solver="anderson"), 40) for ends in brackets]
    assert [Fraction(each.low.decimal) for each in solution.holds] == list(map(Fraction, roots))


def test_a_tangency_that_cannot_be_decided_is_listed(run):
    result = run("solve", "exp(2x) - 2*(x + 2)*exp(x) + (x + 2)^2 <= 0", "--for", "x=1..2", "--json")
    ((low, high),) = result.json["undecided"]
    with mp.workdps(60):
        root = Fraction(str(mp.findroot(lambda x: mp.exp(x) - x - 2, 1)))
    assert (result.status, result.json["holds"]) == (3, [])
    assert root - Fraction(1, 10**12) < Fraction(low["lower"]) < root < Fraction(high["upper"])


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.integers(-4, 4), st.sampled_from([-2, -1, 1, 2, 3])), min_size=1, max_size=4),
    st.sampled_from(["<", "<=", "="]),
    st.integers(-1, 1),
)
def test_a_rational_claim_holds_just_where_fractions_say(factors, sign, level):
    solution = cq.solve("*".join(f"(x - {a}/2)^({n})" for a, n in factors) + f" {sign} {level}", "x=-3..3")

    def within(x, intervals):
        ends = ((Fraction(each.low.decimal), Fraction(each.high.decimal), each.closed) for each in intervals)
        return any(a < x < b or (x == a and shut[0]) or (x == b and shut[1]) for a, b, shut in ends)

    for x in (Fraction(i, 8) for i in range(-24, 25)):
        defined = all(n > 0 or 2 * x != a for a, n in factors)
        gap = defined and prod((x - Fraction(a, 2)) ** n for a, n in factors) - level
        assert within(x, solution.undefined) != defined
        assert within(x, solution.holds) == (defined and {"<": gap < 0, "<=": gap <= 0, "=": gap == 0}[sign])


def test_a_claim_can_name_a_theory(run):
    result = run(
        "solve", "indifferent(T, c, (16, 1/2; 0))", "--for", "c=0..16", "--theory", "T=eu(u=sqrt(x))"
    )
    assert "c = 4\n" in result.out


@pytest.mark.parametrize(
    ("claim", "unknown", "message"),
    [
        ("x < y", "x=0..1", "needs a value for y"),
        ("1 < 2", "x=0..1", "no unknown"),
        ("x < 1", "x=2..1", "from the lower end"),
        ("x < 1", "x=0...1", "g=0.3..2"),
        ("x < 1", "x=0..y", "must be numbers"),
        ("x < 1", "pi=0..1", "not a name"),
    ],
)
def test_bad_input_gets_one_line(run, claim, unknown, message):
    result = run("solve", claim, "--for", unknown)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_an_end_that_is_a_fraction_in_disguise():
    (interval,) = cq.solve("tanh(x) <= tanh(1)", "x=0..2").holds
    assert (Fraction(interval.high.decimal), interval.closed) == (1, (True, True))
