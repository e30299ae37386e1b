"""Each rule for E[…], equivalents and unknown functions proves a true goal and refuses a false neighbour.

The premises go to the whole prover, so a false goal fails only if the rule is sound.
"""

import pytest
import sympy as sp

from certeq.core.nodes import AtMost, Less
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules import draws, equivalents, expectation, functions, simplification
from certeq.proofs.trusted.rules.algebra import Bound, Range
from certeq.proofs.trusted.rules.expectation import Convexity, Manner, Term
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.binders import Constant, Equivalent, Exists, Integrable, RandomVariable, finiteness
from tests.proofs.twins import applied, round_trip, twins

X = RandomVariable("X")
c, t = sp.symbols("c t")
CONTEXT = Context().after(statements("random X, Y: independent")[0]).after(statements("function u")[0])


def term(text):
    return read(text, "number", CONTEXT.scope).expr


def goal(text, *properties):
    *facts, claim = (CONTEXT.claim(statements(f"claim: {part}")[0]) for part in text.split("|"))
    declared = frozenset(("u", each) for each in properties)
    return Problem(claim, tuple(facts), declared).absurdity.asking(claim.expr)


def holds(rule, given, *args):
    proof = applied(rule, goal(given) if isinstance(given, str) else given, *args)
    return bool(proof and round_trip(proof))


def terms(*factors):
    return [Term(sp.S.One, tuple(map(term, factors)))]


def root(margin):
    return Equivalent(c, term(margin), sp.true)


def placed(margin, claim):
    """The claim about the one root of this margin, and that root."""
    node = root(margin)
    return Goal((Exists(node), *finiteness(node)), claim(node)), node


def cube(low):
    return Convexity(term("E[X^3]"), term("E[X]"), t**3, Range(t, Bound(sp.S(low), False), None), 1)


RISE = [("u", "increasing", (sp.S.Zero, sp.S.One))]
BOUND = [Term(sp.S.One), *terms("E[X^2]")]
MEAN = term("E[X]")

test_twins = twins(
    (draws.pointwise, [goal("X > 1 | X > 0")], [goal("E[X] > 1 | X > 0")]),
    (draws.either_side, [goal("X >= 2 | E[X] >= 2"), MEAN], [goal("X >= 2 | E[X] > 2"), MEAN]),
    (draws.as_numbers, [goal("E[X]^2 >= 0"), {MEAN: t}, []], [goal("E[X]^3 >= 0"), {MEAN: t}, []]),
    (
        expectation.take_expectations,
        [goal("0 <= E[X^2]"), [], terms("E[X^2]"), Manner()],
        [goal("0 <= E[X^3]"), [], terms("E[X^3]"), Manner()],
    ),
    (
        expectation.dominated,
        [goal("0 <= E[X^2]").asking(Integrable(X, X)), BOUND, False],
        [goal("0 <= E[X^2]").asking(Integrable(X, X**3)), BOUND, False],
    ),
    (
        expectation.vanishing,
        [goal("E[X] = 0 | E[X*Y] = 0"), term("E[X*Y]"), X],
        [goal("E[X] = 1 | E[X*Y] = 0"), term("E[X*Y]"), X],
    ),
    (
        expectation.jensen,
        [goal("X >= 0 | E[X]^3 <= E[X^3]"), cube(0), False, False],
        [goal("X >= -1 | E[X]^3 <= E[X^3]"), cube(-1), False, False],
    ),
    (
        functions.declared,
        [goal("u(0) < u(1)", "increasing"), RISE],
        [goal("u(0) < u(1)", "nondecreasing"), RISE],
    ),
    (
        equivalents.one_root,
        [Goal((), Exists(root("c^3 - 1"))), sp.S(-2), sp.S(2), True],
        [Goal((), Exists(root("c^3 - c"))), sp.S(-2), sp.S(2), True],
    ),
    (  # the sign of a margin places the root only if the margin rises
        equivalents.across,
        [*placed("c - 1", lambda node: Less(node, 2)), sp.S(2)],
        [*placed("1 - c", lambda node: Less(2, node)), sp.S(2)],
    ),
    (  # a root can be named only if it exists
        equivalents.name_root,
        placed("c - E[X]", lambda node: AtMost(node, MEAN)),
        [Goal((), Less(root("c^2 + 1"), root("c^2 + 1") - 1)), root("c^2 + 1")],
    ),
    (  # a fact says nothing of a bound variable of the same name
        simplification.possible_cases,
        [Goal((Less(0, t),), Exists(root("if(t > 0, c - 1, 1)")))],
        [Goal((Less(0, c),), Exists(root("if(c > 0, c - 1, c + 1)")))],
    ),
    (
        simplification.name_logarithm,
        [goal("x > 1 | x^p*x^q = x^(p + q)"), term("x"), sp.S.One, None],
        [goal("x > 1 | x^p*x^q = x^(p*q)"), term("x"), sp.S.One, None],
    ),
    (
        simplification.name_roots,
        [goal("x > 2 | x^(1/3) > 2^(1/3)"), term("2^(1/3)")],
        [goal("x > 1 | x^(1/3) > 2^(1/3)"), term("2^(1/3)")],
    ),
)


def test_only_what_holds_almost_surely_holds_of_a_draw():
    assert holds(draws.pointwise, "X >= 1 | X > 0")
    assert not holds(draws.pointwise, "E[X] >= 1 | X > 0")
    assert holds(draws.pointwise, "dominates(X, Y) | Y >= 0 | X >= 0")
    assert not holds(draws.pointwise, "dominates(Y, X) | Y >= 0 | X >= 0")
    assert not holds(draws.pointwise, "0 <= X <= 1 | constant(X)")


def test_draws_are_coupled_only_across_expectations():
    coupled = Manner(coupled=True)
    assert holds(
        expectation.take_expectations, "dominates(X, Y) | E[Y] <= E[X]", terms("E[Y]"), terms("E[X]"), coupled
    )
    joint = "dominates(X, Y) | 0 <= E[min(X - Y, 0)]"
    assert not holds(expectation.take_expectations, joint, [], terms("E[min(X - Y, 0)]"), coupled)


def test_a_product_of_expectations_takes_independent_draws():
    square, product = terms("E[X^2]"), terms("E[X]", "E[X]")
    for manner in (Manner(), Manner(swapped=(X,))):
        assert not holds(expectation.take_expectations, "E[X^2] <= E[X]^2", square, product, manner)
    assert holds(expectation.take_expectations, "E[X]^2 <= E[X^2]", product, square, Manner(swapped=(X,)))


def test_strictness_needs_an_event_of_positive_probability():
    manner = Manner(evidence=~Constant(X), point=sp.S.Zero)
    assert holds(expectation.take_expectations, "not constant(X) | 0 < E[X^2]", [], terms("E[X^2]"), manner)
    assert not holds(expectation.take_expectations, "0 < E[X^2]", [], terms("E[X^2]"), manner)
    flat = "not constant(X) | 0 < E[(X^2 - 1)^2]"
    assert not holds(expectation.take_expectations, flat, [], terms("E[(X^2 - 1)^2]"), manner)


def test_an_expectation_must_be_known_to_be_finite():
    unsure = goal("0 <= E[X^2]").keeping(lambda fact: False)
    assert not holds(expectation.take_expectations, unsure, [], terms("E[X^2]"), Manner())


@pytest.mark.parametrize(
    ("text", "low", "strict", "sound"),
    [
        ("X >= 0 | E[X]^3 <= E[X^3]", 0, False, True),
        ("E[X]^3 <= E[X^3]", None, False, False),
        ("E[X]^3 <= E[X^3]", 0, False, False),
        ("X >= 0 | E[X]^3 < E[X^3]", 0, True, False),
        ("X >= 0 | not constant(X) | E[X]^3 < E[X^3]", 0, True, True),
    ],
)
def test_jensen_needs_convexity_on_the_range_of_the_payoffs(text, low, strict, sound):
    span = Range(t, None if low is None else Bound(sp.S(low), False), None)
    curve = Convexity(term("E[X^3]"), term("E[X]"), t**3, span, 1)
    assert holds(expectation.jensen, text, curve, strict, False) == sound


def test_two_terms_cannot_share_a_name():
    names = {term("E[X]"): t, term("E[Y]"): t}
    assert not holds(draws.as_numbers, "E[X] = E[Y]", names, [])
    assert not holds(draws.as_numbers, "E[X] = t", {term("E[X]"): t}, [])
    assert holds(draws.as_numbers, "E[X]^2 >= 0", {term("E[X]"): t}, [])


@pytest.mark.parametrize(
    ("margin", "properties", "sound"),
    [
        ("c^3 - 1/2", (), True),
        ("c - 3", (), False),
        ("(c + 1)*c*(c - 1)", (), False),
        ("c + if(c < 0, -1, 1)", (), False),
        ("u(c)", ("increasing", "continuous"), True),
        ("u(c)", ("increasing",), False),
    ],
)
def test_a_root_needs_continuity_a_change_of_sign_and_uniqueness(margin, properties, sound):
    exists = goal("u(-2) < 0 < u(2) | 0 = 0", *properties).asking(
        Exists(Equivalent(c, term(margin), sp.true))
    )
    assert any(holds(equivalents.one_root, exists, sp.S(-2), sp.S(2), way) for way in (True, False)) == sound


def test_a_logarithm_is_given_only_its_own_value():
    text, base, unit = "x > 0 | log(x) = p*log(3) | x^(1/log(3)) = exp({})", term("x"), term("log(3)")
    assert holds(simplification.name_logarithm, text.format("p"), base, unit, term("p"))
    assert not holds(simplification.name_logarithm, text.format("2p"), base, unit, term("2p"))
    assert not holds(simplification.name_logarithm, text.format("2p"), base, unit, None)


def test_the_unit_of_named_roots_must_exceed_1():
    assert not holds(
        simplification.name_roots, "x > 1/2 | x^(1/3) > 1", sp.Pow(sp.S.Half, sp.S(1) / 3, evaluate=False)
    )


def test_only_a_law_that_varies_has_payoffs_strictly_either_side_of_its_mean():
    assert holds(draws.either_side, "not constant(X) | X <= 1 | E[X] < 1", term("E[X]"))
    assert not holds(draws.either_side, "X <= 1 | E[X] < 1", term("E[X]"))
    assert not holds(draws.either_side, "not constant(X) | X^2 <= 1 | E[X^2] < 1", term("E[X^2]"))


def test_only_an_independent_factor_with_mean_0_makes_a_product_vanish():
    assert not holds(expectation.vanishing, "E[X] = 0 | E[X*(X + Y)] = 0", term("E[X*(X + Y)]"), X)
