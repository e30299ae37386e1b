"""A table gives the equivalent that a lottery has alone, and says whether it is the only one."""

import random
from itertools import pairwise

import pytest
import sympy as sp

from certeq.core.sign import Point
from certeq.core.sign_sets import ANY
from certeq.numeric.analysis.monotonicity import Monotonicity, known_signs
from certeq.numeric.compare import equivalents
from certeq.numeric.equivalents import newton
from certeq.numeric.equivalents.plain import plain
from certeq.symbolic.notation.inputs import as_formula, as_lottery, as_theory

x = sp.Symbol("x")
GAINS = ["(200, 1/2; 0)", "(30, 1/4; 20, 1/4; 5)", "(7, 1/3; 90)"]


def trend(formula):
    def ask(term):
        return ANY if (side := Point().sign(term)) is None else frozenset({side})

    known = known_signs(need.condition for need in formula.requirements)
    return Monotonicity(x, known, ask).trend(formula.expr)


def in_bulk(theory, lotteries):
    blocks = newton.solve(as_theory(theory), [plain(as_lottery(each)) for each in lotteries], 15)
    return {index for block in blocks for index, found in block.items() if isinstance(found, tuple)}


@pytest.mark.parametrize(
    "theory",
    [
        *[
            "eu",
            "rdu",
            "dual",
            "cpt",
            "swu",
            "swau",
            "prt",
            "ram",
            "tax",
            "gdu",
            "weighted",
            "regret",
            "rps",
            "magnitude",
        ],
        "rps(u=cara(1/100))",
        "rps(u=log(1 + 0.4x)/log(1.4), phi=exp(s/2))",
        "rps(prior=10)",
        "regret(u=sqrt(x), q=d*abs(d))",
        "eu(u=if(x < 10, x, if(x < 20, x^2/10, 2x + 1)))",
    ],
)
def test_uniqueness_is_proved_for_a_whole_shape(theory):
    assert in_bulk(theory, GAINS) == {0, 1, 2}


@pytest.mark.parametrize(
    "u", ["if(x < 1000, x, 0.95*x)", "x^2", "x - x^2/10000", "x - 1/x", "if(x = 5, 1020, x)"]
)
def test_a_margin_that_turns_is_searched_in_full(u):
    assert not in_bulk(f"eu(u={u})", ["(3000, 0.34; 1)"])


def test_a_table_takes_the_equivalent_nearest_to_the_middle():
    """The mean utility is 969, which both 969 and 969/0.95 = 1020 have."""
    (found,) = equivalents(as_theory("eu(u=if(x < 1000, x, 0.95*x))"), [as_lottery("(3000, 0.34; 0)")])
    assert found.exact == 1020


def test_a_proof_serves_only_lotteries_with_its_signs():
    """The margin is c^3 + v*c - E[Y^3] - v*E[Y], where v is the lottery's variance less 4."""
    theory = "theory(margin=E[X^3] - E[Y^3] + (E[X] - E[Y])*(E[Y^2] - E[Y]^2 + E[X^2] - E[X]^2 - 4))"
    assert in_bulk(theory, ["(9, 1/2; 1)", "(-1, 1/2; 1)", "(0, 1/2; 7)", "(2, 1/2; 1)"]) == {0, 2}


def test_every_trend_that_is_found_holds_on_a_grid():
    generator = random.Random(3)
    forms = "({} + {}) ({} - {}) ({})*({}) ({})/({}) min({},{}) max({},{})".replace(" + ", "+").replace(
        " - ", "-"
    )
    forms += " if(x<1,{},{}) if(x>=0,{},{}) ({})^2 ({})^3 1/({}) sqrt({}) log({}) abs({}) 2^({}) (-({}))"

    def term(depth):
        if not depth:
            return generator.choice(["x", "x", "(x+1)", "(2-x)", "2", "(-1)"])
        return generator.choice(forms.split()).format(*(term(generator.randrange(depth)) for _ in range(2)))

    found = 0
    for _ in range(300):
        formula = as_formula(term(3))
        if formula.domain is sp.false or not (way := trend(formula)):
            continue
        found += 1
        points = [Point({x: sp.Rational(n, 2)}) for n in range(-7, 8)]
        values = [p.ball(formula.expr, 64) for p in points if p.holds(formula.domain)]
        assert not any(way * (b - a) < 0 for a, b in pairwise(values)), formula.expr
    assert found > 60
