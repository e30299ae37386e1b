"""A formula with symbols means, at each of their values, what it means with those numbers typed in."""

import re
from functools import cache
from random import Random

import pytest
import sympy as sp

import certeq as cq
from certeq.core.sign import Point
from certeq.numeric.integration.integrals import integrated
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.families import FAMILIES
from certeq.symbolic.terms.formula import record
from certeq.symbolic.terms.function import Function
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.library.catalogue import THEORIES

read_once = cache(read)
VALUES = [sp.Rational(n, 2) for n in (-2, 0, 1, 2, 4)]
WEIGHTINGS = ["tk(K)", "prelec(K)", "prelec(1/2, K)", "log_odds(K)", "log_odds(1/2, K)", "power(K)", "p^K"]
WEIGHTINGS += ["K*p", "p/K", "p/(1 + K*p)", "0.1 + 0.8*p^K", "p/(K*p)", "log(1 + K*p)", "1 - (1 - p)^K"]
UTILITIES = ["power(K)", "power(1/2, K)", "power(1/2, 2, K)", "crra(K)", "cara(K)", "pareto(K)"]
UTILITIES += ["pareto(1, K)", "pareto(1, 1, K)", "x^K", "K*x", "log(x + K)", "x/K"]
FUNCTIONS = {"p": WEIGHTINGS, "x": UTILITIES, "s": ["s^K", "s + K", "K*s", "exp(K*s)"], "d": ["K*d^3", "d/K"]}
ALWAYS = {"p": ["K*p", "power(K)"], "x": [], "s": [], "d": []}
PAIRS = [("2", "1"), ("2", "-1"), ("1", "(4, 1/4; 0)"), ("(-1, 1/2; -4)", "(4, 1/4; -1)")]


def theories():
    """Each argument of each theory. Every function is tried in the first theory that takes its kind."""
    random, tried = Random(0), set()
    for name, theory in sorted(THEORIES.items(), key=lambda item: item[0] not in ("eu", "rdu")):
        for argument, kind in theory.kinds().items():
            if kind is sp.Expr and argument != "k":  # a memory is a number
                yield f"{name}({argument}=K)"
            elif issubclass(kind, Function):
                forms = FUNCTIONS[variable := theory.variable(argument).name]
                chosen = [random.choice(forms), *ALWAYS[variable]] if variable in tried else forms
                tried.add(variable)
                yield from (f"{name}({argument}={form})" for form in dict.fromkeys(chosen))


def outcome(formula, values=None):
    """Its ball, or None where it is undefined."""
    try:
        found = integrated(formula().at(values or {}), 20)
    except cq.InputError:
        return None
    return Point().ball(found.expr, 100)


def assert_agreement(build, text):
    symbolic = build(text)
    for value in VALUES:
        general = outcome(lambda: symbolic, {sp.Symbol("K"): value})
        typed = outcome(lambda value=value: build(text.replace("K", f"({value})")))
        assert (general is None) == (typed is None), (text, value)
        assert general is None or abs(general - typed) < 1e-15, (text, value)


def margin(text):
    given = list(map(read_once, text.split(" | "), ("theory", "lottery", "lottery")))
    return record(lambda: margins.margin(*(each.use() for each in given)).use())


def test_every_family_is_tried():
    assert {re.match(r"\w*", form)[0] for form in WEIGHTINGS + UTILITIES} >= {*FAMILIES}


@pytest.mark.parametrize("theory", list(theories()))
def test_a_parameter(theory):
    for a, b in PAIRS:
        assert_agreement(margin, f"{theory} | {a} | {b}")


@pytest.mark.parametrize("name", THEORIES)
def test_a_payoff_or_a_probability(name):
    for lottery in ("(K, 1/4; 1, 1/4; 0)", "(K, 1/4; -1)", "(3, K; 1)", "mix(1, K, (1, 1/2; 0))"):
        assert_agreement(margin, f"{name} | 1/2 | {lottery}")


@pytest.mark.parametrize("lottery", ["mix(0, K, uniform(1, 2))", "mix((0, K; 1), 1/2, uniform(1, 2))"])
def test_a_part_that_is_never_drawn_needs_no_value(lottery):
    assert_agreement(margin, f"eu(u=log(x)) | 1 | {lottery}")


@pytest.mark.parametrize(
    ("claim", "assume", "verdict"),
    [
        ("prefers(swu(w=p/(1+k*p)), 30, (100, 1/2; 0))", "k >= 2", "refuted"),
        ("prefers(swu(w=p/(1+k*p)), (100, 1/2; 0), 30)", "k >= 2", "proved"),
        ("prefers(rps(phi=s^a), 2, -1)", "a = 2", "undefined"),
        ("prefers(swau(w=k*p), 2, 1)", "k >= 0", "undefined"),
        ("prefers(ram(w=k*p), 2, 1)", "k >= 0", "undefined"),
        ("prefers(tax(w=k*p), 2, 1)", "k >= 0", "undefined"),
        ("prefers(rdu(w=tk(g)), 2, 1)", "g < 0", "undefined"),
        ("prefers(rdu(w=tk(g)), 2, 1)", "g > 0", "proved"),
        ("prefers(eu(u=log(x)), mix(0, t, uniform(1, 2)), 1)", "t = 0", "proved"),
    ],
)
def test_a_claim_has_the_verdict_of_its_numbers(claim, assume, verdict):
    assert cq.prove(claim, assume=assume).verdict == verdict


def test_a_weighting_keeps_its_own_ends():
    found = cq.solve("prefers(rdu(w=0.1+0.8*p^g), 45, (100, 1/2; 0))", "g=0.5..2").to_json()
    assert found["holds"][0][0]["decimal"] == "1.15200309344505"  # log2(20/9)
    assert "k" not in str(cq.certainty_equivalent("rdu(w=p/k)", "(100, 1/2; 0)").to_json()["ce"])
