"""The rules for unknown functions, quantifiers and derivatives of expectations, each with a false twin."""

from fractions import Fraction

import sympy as sp

from certeq.core.sign_sets import POSITIVE, ZERO
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules import combination, extremes, functions, interchange, mean_value, quantifiers
from certeq.proofs.trusted.rules.algebra import Bound
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.terms.binders import Interchangeable
from certeq.symbolic.terms.laws import RankMean
from tests.proofs.twins import claim, term, twins

a, x = sp.symbols("a x")
NOUGHT, ONE = sp.S.Zero, sp.S.One


def problem(text):
    """From declarations and then a claim, parted by semicolons."""
    *lines, last = text.split("; ")
    context = Context()
    for line in statements("\n".join(lines)):
        context = context.after(line)
    return Problem.of(context.claim(WorksheetLine("claim", 1, last)), context.assumptions, context.functions)


def stated(text):
    """The claim alone, without the conditions under which it is defined."""
    made = problem(text)
    return made.goal.asking(made.claim.expr)


def exchange(text):
    made = problem(f"{text} = 0")
    (node,) = made.goal.claim.atoms(Interchangeable)
    return made.goal.asking(node)


def with_fact(text, *args):
    goal = stated(text)
    return [goal, goal.facts[0], *args]


def instances(text, value):
    goal, fact = with_fact(text)
    return [goal, [(fact, (term(value),))]]


def extreme(text, bound):
    goal = stated(text)
    return [goal, *goal.claim.atoms(RankMean), [term(bound)]]


def rising(declaration):
    goal = stated(f"function u{declaration}; assume x > 0; u(x) > u(0)")
    return [goal, x, 1, Bound(NOUGHT, True), [], ZERO, POSITIVE]


GROWTH = sp.Function("u'")(x) - sp.Function("u")(x)
CHORD = [("u", "concave", (-ONE, NOUGHT, ONE))]
TANGENT = [("u", "below its tangents", (ONE, NOUGHT))]
IMPLIED = "assume x > 1 => y > 1, x > {}; y > 0"

test_twins = twins(
    (quantifiers.generalise, ["forall(x, x^2 >= 0)"], ["x > 0 | forall(x, x > 0)"]),
    (
        quantifiers.name_example,
        with_fact("assume exists(x, x^2 < y); y > 0"),
        with_fact("assume exists(x, x > 0); x > 0"),
    ),
    (quantifiers.by_example, ["exists(x, x > y)", term("y + 1")], ["exists(x, x*y = 1)", term("1/y")]),
    (
        quantifiers.instantiate,
        instances("assume forall(x, x^2 >= y); y <= 0", "0"),
        [
            Goal((claim("forall(x, y = 0 or x*y != 2)"),), claim("y != 0")),
            [(claim("forall(x, x < y)"), (ONE,))],
        ],
    ),
    (quantifiers.detach, with_fact(IMPLIED.format(2)), with_fact(IMPLIED.format(0))),
    (
        quantifiers.name_zero,
        ["exists(y, y^3 + y = 1)", term("x^3 + x - 1"), x, NOUGHT, ONE],
        ["exists(y, y != 0 and 1/y = 0)", term("1/x"), x, -ONE, ONE],
    ),
    (
        quantifiers.differentiate,
        [stated("function u: smooth; assume forall(x, u'(x) = u(x)); u''(1) = u(1)"), GROWTH, x, "u"],
        [
            stated("function u: smooth; assume forall(x, x = 1 => u'(x) = u(x)); u''(1) = u(1)"),
            GROWTH,
            x,
            "u",
        ],
    ),
    (
        combination.add_up,
        ["x <= y; y < z | x < z", [(claim("x <= y"), Fraction(1)), (claim("y < z"), Fraction(1))]],
        ["x <= y; y <= z | x < z", [(claim("x <= y"), Fraction(1)), (claim("y <= z"), Fraction(1))]],
    ),
    (
        functions.established,
        [stated("function u: smooth; assume forall(x, u'(x) > 0); u(1) > u(0)"), "u'", "positive"],
        [stated("function u: smooth; assume forall(x, x > 1 => u'(x) > 0); u(1) > u(0)"), "u'", "positive"],
    ),
    (
        functions.declared,
        [stated("function u on x > -2: concave; u(-1) + u(1) <= 2*u(0)"), CHORD],
        [stated("function u on x > -1: concave; u(-1) + u(1) <= 2*u(0)"), CHORD],
    ),
    (
        functions.declared,
        [stated("function u on x >= 0: smooth, concave; u(0) <= u(1) - u'(1)"), TANGENT],
        [stated("function u on x > 0: smooth, concave; u(0) <= u(1) - u'(1)"), TANGENT],
    ),
    (
        mean_value.from_anchor,
        rising(" on x >= 0: smooth, increasing, concave"),
        rising(" on x > 0: smooth, increasing, concave"),
    ),
    (
        interchange.bounded_variables,
        [exchange("random X; assume 0 <= X <= 1, a > 0; diff(E[sqrt(a + X)], a)"), [(NOUGHT, ONE)]],
        [exchange("random X; assume 0 < X <= 1, a >= 0; diff(E[sqrt(a + X)], a)"), [(NOUGHT, ONE)]],
    ),
    (
        interchange.curved_integrand,
        [exchange("random X; diff(E[exp(a*X)], a)"), a - 1, a + 1],
        [exchange("random X; diff(E[tanh(a*X)], a)"), a - 1, a + 1],
    ),
    (
        extremes.name_extreme,
        extreme("random X; assume X > 1; worst(X) >= 1", "1"),
        extreme("random X; assume X > 1; worst(X) > 1", "2"),
    ),
)
