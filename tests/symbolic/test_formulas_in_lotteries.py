"""Formulas in lotteries, copies, joint laws, dominance, sums and prices, as claims."""

import random
from fractions import Fraction
from itertools import product

import pytest
import sympy as sp

from certeq.core.errors import InputError
from certeq.core.sign import Point
from certeq.proofs.prover import decide
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements
from certeq.symbolic.notation.inputs import as_formula, as_lottery

WRITTEN = """
let G = (200, 1/2; -100)
let H = G + G'
let U = uniform(0, 1)
let N = normal(0, 1)
let S = lottery(2^n, 1/2^n, n, 1, oo)
"""


def read(head, claim):
    *declarations, last = statements(f"{head}\nclaim: {claim}")
    context = Context()
    for line in declarations:
        context = context.after(line)
    return context.claim(last), context


def verdict(head, claim):
    formula, context = read(head, claim)
    return decide(formula, context.assumptions, context.functions, effort=2).verdict


@pytest.mark.parametrize(
    ("expected", "claim"),
    [
        ("proved", "E[G] = 50 and Var[G + G'] = 45000 and Var[G + G] = 90000"),
        ("proved", "H - G = G' and Cov[H, G] = 22500 and Cov[H, H'] = 0"),
        ("proved", "E[G | H] = H/2 and E[G | G > 0] = 200 and Var[H | G] = 22500"),
        ("undefined", "E[G | G > 200] = 0"),
        ("proved", "dominates(H/2, G, 2) and not dominates(H/2, G)"),
        ("proved", "prefers(eu(u=power(1, 2.5)), 0, G) and prefers(eu(u=power(1, 2.5)), H, 0)"),
        ("proved", "Var[U - U'] = 1/6 and Var[(1, 1/2; 0) + (1, 1/2; 0)] = 1/2"),
        ("proved", "N^2 > 0 and U != 1/2"),
        ("proved", "dominates(if(U = 1/2, -1, 1), 0)"),
        ("refuted", "dominates(if(U < 1/2, -1, 1), 0)"),
        ("undefined", "E[N/U] = 0"),
        ("proved", "0 <= p <= 1 and p != 1 => E[1/(0, 0; 1, p; 2)] = (1 + p)/2"),
        ("proved", "dominates(N, 2*N, 2) and not dominates(N, 2*N) and dominates(exponential(1), U)"),
        ("proved", "ce(dual(w=p^2), U) = 1/3 and ce(dual(w=p^2), N) = -1/sqrt(pi)"),
        ("proved", "dominates(2*U, exponential(1), 2)"),
        ("refuted", "dominates(1.99*U, exponential(1), 2)"),
        ("proved", "worst(S - 5) = -3 and best(U - 2*U') = 1 and worst(U - 2*U') = -2"),
        ("undefined", "best(U + exponential(1)) > 0"),
        ("proved", "E[S] = oo and E[log(S)] = log(4) and P[S > 100] = 1/64"),
        ("undefined", "E[S] > 0"),
        ("proved", "E[min(S, 1000)] = 9 + 1000/512"),
        ("proved", "ce(rdu(u=log(x), w=p^2), S) = 2^(4/3)"),
        ("proved", "0 < p <= 1 => E[lottery(n, p*(1 - p)^(n - 1), n, 1, oo)] = 1/p"),
        ("proved", "l > 0 => Var[lottery(n, exp(-l)*l^n/Gamma(n + 1), n, 0, oo)] = l"),
        ("proved", "sum(1/n, n, 1, oo) = oo and sum(1/n^2, n, 1, oo) = pi^2/6"),
        ("proved", "1.202 < sum(1/n^3, n, 1, oo) < 1.2021"),
        ("refuted", "sum(1/n^2, n, 1, oo) = oo"),
        ("refuted", "sum(1/n, n, 1, oo) = -oo"),
        ("undefined", "sum(1/n^2, n, 0, oo) > 0"),
        ("undefined", "sum(d^t, t, 0, oo) = 1/(1 - d)"),
        ("proved", "whole(m) and m >= 0 => sum(k, k, 1, m) = m*(m + 1)/2"),
        ("proved", "limit(1/x, x, 0, right) = oo and integral(-1/x, x, 1, oo) = -oo"),
        ("refuted", "limit(1/x, x, 0) = oo"),
        ("refuted", "integral(1/x, x, 1, 0) = oo"),
        ("proved", "wtp(eu(u=log(x)), (100, 1/2; 0), 100) = 150 - 50*sqrt(5)"),
        ("proved", "wta(eu(u=log(x)), (100, 1/2; 0), 100) = 100*sqrt(2) - 100"),
        ("proved", "z > 0 => wtp(eu(u=log(x)), (2, 1/2; 0), z) = z + 1 - sqrt(z^2 + 1)"),
        ("proved", "sum((-1)^(n + 1)/n, n, 1, oo) = log(2)"),
        ("proved", "wtp(eu(u=power(1, 2)), (100, 1/2; 0), 0) = 100/3"),
    ],
)
def test_claims_about_written_lotteries(expected, claim):
    assert verdict(WRITTEN, claim) == expected


@pytest.mark.parametrize(
    ("relation", "expected", "claim"),
    [
        ("joint", "refuted", "E[X*Y] = E[X]*E[Y]"),
        ("independent", "proved", "E[X*Y] = E[X]*E[Y]"),
        ("joint", "proved", "X >= Y => weakly_prefers(regret(q=d^3), X, Y)"),
        ("joint", "proved", "X >= Y => weakly_prefers(regret(q=d^3), X', Y')"),
        ("joint", "proved", "indifferent(regret(q=d^3), X, Y) <=> indifferent(regret(q=d^3), X', Y')"),
        ("joint", "proved", "E[X*Y'] = E[X]*E[Y]"),
        ("joint", "refuted", "E[X'*Y'] = E[X]*E[Y]"),
        ("independent", "proved", "a > 0 => wtp(eu(u=cara(a)), X, z) = wta(eu(u=cara(a)), X, z)"),
    ],
)
def test_joint_variables_are_not_independent(relation, expected, claim):
    assert verdict(f"random X, Y: {relation}", claim) == expected


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("prefers(eu, X + Y, 0)", "needs the joint law of X, Y"),
        ("E[X | Y] = 0", "needs the joint law of X, Y"),
        ("dominates(X, Y, 3)", "is 1 or 2"),
        ("E[lottery(n, 1/2^n, n, 0, oo)] = 1", "sum to 2, not to 1"),
        ("E[lottery(n, (n - 2)/2^n, n, 1, oo)] = 1", "cannot be negative"),
        ("sum(n, n, 1/2, 3) = 1", "from a whole number"),
        ("sum(uniform(0, 1), n, 1, 3) = 1", "drawn anew"),
        ("E[normal(X, 1)] = 0", "must be a number"),
        ("wtp(eu, 1, X) = 1", "wealth must be a number"),
    ],
)
def test_errors_name_their_cause(claim, cause):
    with pytest.raises(InputError, match=cause):
        read("random X, Y", claim)


def drawn(generator):
    chances = generator.choice([(1, 1), (1, 3), (1, 1, 2), (4,)])
    return [(generator.randint(-3, 3), Fraction(n, sum(chances))) for n in chances]


def typed(branches):
    return f"({'; '.join(f'{x}, {p}' for x, p in branches)})"


def test_a_mean_must_converge_absolutely():
    assert verdict("", "E[lottery((-2)^n/n, 1/2^n, n, 1, oo)] = -log(2)") != "proved"


def test_sums_and_dominance_agree_with_their_definitions():
    generator = random.Random(1)
    for _ in range(60):
        a, b = drawn(generator), drawn(generator)
        law = as_lottery(f"max({typed(a)}, 2*{typed(b)})")
        for z in range(-6, 7):
            chance = sum(p * q for (x, p), (y, q) in product(a, b) if max(x, 2 * y) == z)
            assert sum(p for x, p in law.items if x == z) == chance
        for order, f in ((1, lambda x, z: x > z), (2, min)):
            gaps = (sum(p * f(x, z) for x, p in a) - sum(p * f(x, z) for x, p in b) for z in range(-4, 5))
            claim = as_formula(f"dominates({typed(a)}, {typed(b)}, {order})", "claim")
            assert bool(claim.expr) == all(gap >= 0 for gap in gaps)


@pytest.mark.parametrize("term", ["r^n", "n^2*r^n + 2^(-n)", "(n + 1)*r^(2*n - 1)", "r^n/Gamma(n + 1)"])
def test_a_sum_in_symbols_is_the_sum_at_each_value(term):
    r, m = sp.symbols("r m")
    for value in (sp.Rational(-1, 2), sp.S.Zero, sp.Rational(1, 3)):
        typed_in = term.replace("r", f"({value})")
        first = as_formula(f"sum({typed_in}, n, 1, 80)").expr
        gap = Point({r: value}).ball(as_formula(f"sum({term}, n, 1, oo)").expr - first, 128)
        assert abs(gap) < 1e-18
    for value, size in product((-2, 0, 1, 3), (0, 1, 5)) if "Gamma" not in term else ():
        numbers = as_formula(f"sum({term.replace('r', f'({value})')}, n, 1, {size})").expr
        assert as_formula(f"sum({term}, n, 1, m)").at({r: value, m: size}).expr == numbers


def test_a_continuous_part_of_a_mixture_may_break_a_condition_at_single_points():
    head = "random X\nlet M = mix(X, 1/2, uniform(0, 1))"
    assert verdict(head, "X > 5 => M != 1/2") == "proved"
    assert verdict(head, "X > 5 => M > 1/2") == "refuted"


def test_a_jump_at_one_point_does_not_refute_that_a_lottery_is_constant():
    assert verdict(WRITTEN, "constant(if(U = 1/2, -1, 1))") in ("proved", "unknown")
