"""Claims about every lottery and about unknown functions. Witnesses are checked here, in fractions."""

import math
from fractions import Fraction
from itertools import combinations, product
from random import Random

import pytest

from certeq.proofs.prover import decide
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements

VARIANCE = "theory(value=E[X] - E[(X - E[X])^2]/100)"


def verdict(text, effort=8):
    """Of `declaration | … | claim`, where X, Y and Z are random."""
    *declarations, claim = statements("random X, Y, Z: independent\n" + "\nclaim: ".join(_parts(text)))
    context = Context()
    for line in declarations:
        context = context.after(line)
    return decide(context.claim(claim), context.assumptions, context.functions, 600, effort)


def _parts(text):
    *declarations, claim = (part.strip() for part in text.split("|"))
    return "\n".join(declarations), claim


def branches(text):
    pairs = [pair.split(",") for pair in text.strip("()").split(";")]
    return [(Fraction(pair[0]), Fraction(pair[1]) if pair[1:] else Fraction(1)) for pair in pairs]


def mean(lottery, f=lambda x: x):
    return sum(p * f(x) for x, p in lottery)


def dominates(a, b):
    return all(mean(a, lambda x, z=z: x >= z) >= mean(b, lambda x, z=z: x >= z) for z, _ in a + b)


def function(text):
    names = {"exp": math.exp, "tanh": math.tanh, "choose": lambda test, a, b: a if test else b}
    return lambda x: eval(text.replace("^", "**").replace("if(", "choose("), names | {"x": x})


def weighted(lottery):
    return mean(lottery, lambda x: x / (1 + x**2)) / mean(lottery, lambda x: 1 / (1 + x**2))


def leaving(a, b, phi=lambda s: s):
    return mean(a, lambda x: phi(mean(b)) / (phi(mean(b)) + phi(mean(a) + x)))


@pytest.mark.parametrize(
    "text",
    [
        "E[a*X + b] = a*E[X] + b",
        "E[(X - E[X])^2] = E[X^2] - E[X]^2",
        "E[(X - E[X])*Y] = 0",
        "X >= E[X] => constant(X)",
        "assume E[X^2] < oo | (X > 0 or X <= 0) or a > 0",
        "let U = x^2 | let f(x) = diff(U, x) | f(3) = 6",
        "assume X > 0, Y > 0 | share(rps, 2*X, 2*Y) = share(rps, X, Y)",
        "E[X*Y]^2 <= E[X^2]*E[Y^2]",
        "E[max(X, Y)] >= max(E[X], E[Y])",
        "assume 0 <= X <= 1 | E[X^2] - E[X]^2 <= 1/4",
        "E[X] = 0 and X >= 0 => constant(X)",
        "X >= 0 and not constant(X) => E[sqrt(X)] < sqrt(E[X])",
        "function f: nondecreasing | E[X*f(X)] >= E[X]*E[f(X)]",
        "function v: increasing | dominates(X, Y) and not dominates(Y, X) => E[v(X)] > E[v(Y)]",
        "function v: increasing, concave | ce(eu(u=v(x)), Z) <= E[Z]",
        "dominates(Z, X) => not prefers(theory(margin=E[(X - Y)^3]), X, Z)",
        "dominates(X, Y) => not prefers(rps(phi=exp(s/7)), Y, X)",
        "Z <= 0 and not constant(Z) => prefers(rps(phi=exp(s/5)), Z, E[Z])",
        "Z >= 0 => ce(rps, Z) <= E[Z]",
        f"not constant(Z) => ce({VARIANCE}, Z) < E[Z]",
        "assume 0 < p < 1, c > 0 | let T = rps(u=sqrt(1 + x) - 1) |"
        "indifferent(T, c, (1, p; 0)) => prefers(T, (1, p/4; 0), (c, 1/4; 0))",
    ],
)
def test_theorems_are_proved(text):
    assert verdict(text).verdict == "proved"


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        ("E[X^3] >= E[X]^3", lambda X: mean(X, lambda x: x**3) < mean(X) ** 3),
        ("X >= 0 => E[X] > 0", lambda X: X == [(0, 1)]),
        ("E[X] >= E[Y] => dominates(X, Y)", lambda X, Y: mean(X) >= mean(Y) and not dominates(X, Y)),
        ("dominates(X, Y) or dominates(Y, X)", lambda X, Y: not dominates(X, Y) and not dominates(Y, X)),
        ("function f: nondecreasing | E[f(X)] <= f(E[X])", lambda X, f: mean(X, f) > f(mean(X)) + 1e-9),
        ("function v: increasing, concave | v(2) <= 2*v(1)", lambda v: v(2) > 2 * v(1)),
        (
            "function g: convex | dominates(X, Y) => E[g(X)] >= E[g(Y)]",
            lambda X, Y, g: dominates(X, Y) and mean(X, g) < mean(Y, g),
        ),
        (
            f"dominates(X, Y) => not prefers({VARIANCE}, Y, X)",
            lambda X, Y: (
                dominates(X, Y)
                and mean(X, lambda x: x - (x - mean(X)) ** 2 / 100)
                < mean(Y, lambda y: y - (y - mean(Y)) ** 2 / 100)
            ),
        ),
        (
            "Y >= 0 and dominates(X, Y) => not prefers(weighted(weight=1/(1 + x^2)), Y, X)",
            lambda X, Y: dominates(X, Y) and weighted(X) < weighted(Y),
        ),
        (
            "assume X >= 0, Y >= 0, E[X] > E[Y] | prefers(rps, X, Y)",
            lambda X, Y: mean(X) > mean(Y) >= 0 and leaving(X, Y) >= leaving(Y, X),
        ),
        (
            "assume X >= 0, not constant(X) | ce(rps(phi=exp(s/3)), X) > E[X]",
            lambda X: (
                leaving([(mean(X), 1)], X, lambda s: math.exp(s / 3))
                < leaving(X, [(mean(X), 1)], lambda s: math.exp(s / 3))
            ),
        ),
    ],
)
def test_a_false_claim_gets_lotteries_and_functions_at_which_it_fails(text, fails):
    result = verdict(text)
    assert result.verdict == "refuted"
    shown = {name[0]: (function if "(x)" in name else branches)(v) for name, v in result.witness.items()}
    assert fails(**shown)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E[1/X] > 0", "undefined"),
        ("prefers(rps, X, Y)", "undefined"),
        ("function f: nondecreasing | ce(eu(u=f(x)), X) <= E[X]", "undefined"),
        ("assume X >= 1, E[X] < 1 | E[X] = 7", "vacuous"),
        ("assume X > E[X] | 1 = 2", "vacuous"),
        ("assume X = 1, not constant(X) | 1 = 2", "vacuous"),
        ("function v: increasing, concave, positive | v(1) > 0", "vacuous"),
    ],
)
def test_undefined_and_vacuous_claims_are_not_called_true(text, expected):
    assert verdict(text).verdict == expected


def test_a_result_says_when_it_relies_on_finiteness_or_independence():
    def relies(text):
        return {word for word in ("finite", "independent") if word in " ".join(verdict(text).notes)}

    assert relies("E[X*Y] = E[X]*E[Y]") == {"finite", "independent"}
    assert relies("E[X^2] >= E[X]^2") == {"finite"}
    assert relies("E[(X - Y)^2] = 0") == {"independent"}
    assert relies("x^2 >= 0") == set()


def test_a_proof_names_its_rules():
    assert "[Jensen's inequality]" in verdict("function u: concave | E[u(X)] <= u(E[X])").explain()
    assert "coupled" in verdict("dominates(X, Y) => E[X] >= E[Y]").explain()


TERMS = {
    "E[X]": lambda X, Y: mean(X),
    "E[Y]": lambda X, Y: mean(Y),
    "E[X^2]": lambda X, Y: mean(X, lambda x: x**2),
    "E[Y^2]": lambda X, Y: mean(Y, lambda y: y**2),
    "E[X]^2": lambda X, Y: mean(X) ** 2,
    "E[X*Y]": lambda X, Y: mean(X) * mean(Y),
    "E[abs(X)]": lambda X, Y: mean(X, abs),
    "E[(X - Y)^2]": lambda X, Y: mean(X, lambda x: mean(Y, lambda y: (x - y) ** 2)),
    "E[min(X, Y)]": lambda X, Y: mean(X, lambda x: mean(Y, lambda y: min(x, y))),
    "0": lambda X, Y: 0,
}
FACTS = {
    "X >= 0": lambda X, Y: min(X)[0] >= 0,
    "0 <= Y <= 1": lambda X, Y: min(Y)[0] >= 0 and max(Y)[0] <= 1,
    "dominates(X, Y)": dominates,
    "not constant(X)": lambda X, Y: len(X) > 1,
}
PAYOFFS = [Fraction(n, 2) for n in (-4, 0, 1, 2, 6)]
LOTTERIES = [[(x, Fraction(1))] for x in PAYOFFS] + [
    [(a, p), (b, 1 - p)] for a, b in combinations(PAYOFFS, 2) for p in (Fraction(1, 2), Fraction(9, 10))
]


@pytest.mark.parametrize("blind", [False, True])
def test_random_claims_agree_with_evaluation_in_fractions(blind, monkeypatch):
    """Blind, no sample steers the search away from a false claim, so the rules alone must refuse it."""
    if blind:
        monkeypatch.setattr("certeq.proofs.sampling.plain_points.seems_false", lambda goal, claim: False)
    random, seen = Random(blind), set()
    for _ in range(8 if blind else 30):
        facts, (a, b), sign = (
            random.sample([*FACTS], 2),
            random.sample([*TERMS], 2),
            random.choice(["<", "<="]),
        )

        def fails(X, Y, facts=facts, a=a, b=b, sign=sign):
            if not all(FACTS[fact](X, Y) for fact in facts):
                return False
            gap = TERMS[b](X, Y) - TERMS[a](X, Y)
            return gap < 0 or (gap == 0 and sign == "<")

        result = verdict(text := f"assume {', '.join(facts)} | {a} {sign} {b}", effort=0)
        seen.add(result.verdict)
        if result.verdict == "proved":
            assert not any(fails(*pair) for pair in product(LOTTERIES, repeat=2)), text
        elif result.verdict == "refuted":
            assert fails(*(branches(result.witness.get(name, "0")) for name in "XY")), text
    assert "refuted" in seen and (blind or "proved" in seen) and seen <= {"proved", "refuted", "unknown"}


def test_the_more_concave_utility_has_the_lower_equivalent():
    harmonic, geometric = (f"ce(eu(u=crra({r})), X)" for r in (2, 1))
    assert verdict(f"assume X > 0, not constant(X) | {harmonic} < {geometric}").verdict == "proved"
    assert verdict(f"assume X > 0 | {harmonic} < {geometric}").verdict == "refuted"
    assert verdict(f"assume X > 0 | {harmonic} >= {geometric}").verdict == "refuted"


def test_two_equivalents_in_closed_form():
    low, high = (f"ce(eu(u=log(x)), ({w} + 1, 1/2; {w} - 1))" for w in "wv")
    assert verdict(f"assume 1 < w < v | v - {high} < w - {low}").verdict == "proved"


def test_a_witness_near_indifference():
    found = verdict("assume X > 0, Y > 0 | prefers(rps, X, Y) <=> prefers(rps(u=x + 1), X, Y)", effort=0)

    def margin(k):
        x, y = ([(payoff + k, p) for payoff, p in branches(found.witness[law])] for law in "XY")
        total = mean(x) + mean(y)
        return mean(y, lambda t: mean(x) / (total + t)) - mean(x, lambda t: mean(y) / (total + t))

    assert (margin(0) > 0) != (margin(1) > 0)


def test_a_claim_that_fails_only_beside_the_diagonal():
    """Pinsker's inequality, with a constant that is too large."""
    gap = "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2.01*(p - q)^2"
    found = verdict(f"assume 0 < p < 1, 0 < q < 1 | {gap}", effort=0)
    p, q = (Fraction(found.witness[name]) for name in "pq")
    assert p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q)) < 2.01 * (p - q) ** 2


@pytest.mark.parametrize(("powers", "expected"), [("0 < r < 1", "proved"), ("0 < r <= 1", "refuted")])
def test_an_exponent_within_the_unit_interval_is_not_whole(powers, expected):
    assert verdict(f"assume {powers}, x^r < 5 | x >= 0").verdict == expected


def test_a_witness_with_equal_means():
    found = verdict("assume X > 0, Y > 0, E[X] = E[Y], E[X^2] < E[Y^2] | E[log(X)] >= E[log(Y)]", effort=0)
    x, y = (branches(found.witness[law]) for law in "XY")
    assert mean(x) == mean(y)
    assert mean(x, lambda t: t * t) < mean(y, lambda t: t * t)
    assert mean(x, math.log) < mean(y, math.log)


def test_a_witness_in_a_sliver_of_a_range():
    found = verdict("assume 0 < a < 1.01, s > 0, t > 0 | (s + t)^a <= s^a + t^a", effort=0)
    assert 1 < Fraction(found.witness["a"]) < Fraction("1.01")
