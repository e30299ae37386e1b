"""A term's trend follows from those of its parts."""

import random
import re

import sympy as sp

from certeq.core.nodes import AtMost, Less
from certeq.core.sign_sets import POSITIVE
from certeq.proofs.trusted.rules.trends import by_parts
from tests.proofs.twins import applied, goal, term, twins

x, z = sp.symbols("x z")


def step(facts, formula, order="<", signs=None):
    at_z = re.sub(r"\bx\b", "z", formula)
    return [f"{facts} | {formula} {order} {at_z}", x, z, signs or {}]


def pair(true, false):
    return by_parts, step(*true), step(*false)


test_twins = twins(
    pair(("0 <= x; x < z", "x/(x + 100) - 1/(x + 1)"), ("0 <= x; x < z", "(x + 200)/(x + 100)")),
    pair(("0 < x; x < z", "-1/x"), ("x < 0; 0 < z; x < z", "-1/x")),
    pair(("x < z; z < 0", "-x^2"), ("x < z; x < 0", "-x^2")),
    pair(("x < z; a > 1", "a^x"), ("x < z; a > 0", "a^x")),
    pair(("x < z", "max(x, 1)", "<="), ("x < z", "max(x, 1)")),
    pair(("x < z; 0 < x", "x*exp(x)"), ("x < z", "x*exp(x)")),
    pair(("x < z; 0 < x", "if(x < 0, -x, x)"), ("x < z; 0 < z", "if(x < 0, -x, x)")),
    pair(("x < z", "if(x < 0, 2*x, x)"), ("x < z", "if(x < 0, 2*x + 1, x)")),
    pair(("x < z; 0 < x", "if(r = 0, log(x), x^r/r)"), ("x < z; 0 < x", "if(r = 0, log(x), x^r)")),
    pair(
        ("x < z; a > 1", "(a^2 - a)*x", "<", {term("a^2 - a"): POSITIVE}),
        ("x < z; a > 0", "(a^2 - a)*x", "<", {term("a^2 - a"): POSITIVE}),
    ),
)


def test_a_trend_that_is_proved_holds_at_numbers():
    rng, proved = random.Random(5), 0

    def formula(depth):
        if not depth:
            return rng.choice([x, x, sp.S(rng.randint(-3, 3))])
        a, b = formula(depth - 1), formula(rng.randrange(depth))
        return rng.choice([a + b, a - b, a * b, a / (b + 4), (a + 4) ** rng.choice([-2, -1, 2, 3]), 2**b])

    for _ in range(60):
        f = formula(2)
        if f.has(sp.zoo, sp.nan) or not f.has(x):
            continue
        for order in (Less, AtMost):
            if applied(by_parts, goal("0 < x; x < z | x = x").asking(order(f, f.subs(x, z))), x, z, {}):
                proved += 1
                values = [f.subs(x, at) for at in (sp.Rational(1, 3), 1, sp.Rational(5, 2), 7)]
                assert values == sorted(values)
                assert order is AtMost or len({*values}) == 4
    assert proved > 10
