"""Steps that no tactic would take, but that an edited file of proofs may. Each would prove a falsehood."""

import pytest
import sympy as sp

from certeq.core.nodes import AtMost, Equal, Held, If, Less
from certeq.proofs.trusted.axioms import AXIOMS, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal, InapplicableError
from certeq.proofs.trusted.rules import draws, logic, quantifiers, variables
from certeq.proofs.trusted.rules.axioms import claims
from certeq.proofs.trusted.rules.curves import Rising
from certeq.proofs.trusted.terms import FormatError, TermReader
from certeq.symbolic.notation.inputs import as_theory
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Expectation, ForAll, Integral, RandomVariable, Throughout
from tests.proofs.twins import applied, claim, goal

s, t, x, y, z = sp.symbols("s t x y z")
X = RandomVariable("X")


def test_infinity_is_no_real_variable():
    """Up to any real s the integral is below 1, and yet the whole is 1."""
    with pytest.raises(InapplicableError):
        draws.as_numbers(goal("integral(exp(-x), x, 0, oo) < 1"), {sp.oo: s}, ())


def test_a_fact_on_a_number_says_nothing_of_the_variable_of_a_curve():
    """With its twin for x <= 0, this step would show that a function with a drop is nondecreasing."""
    drop = If(Less(0, x), x, x + 100)
    step = logic.branch(Goal((Less(0, x),), Rising(x, drop, sp.true)), drop, True)
    assert step.premises[-1].claim == Rising(x, drop, sp.true)


@pytest.mark.parametrize(
    "naming",
    [
        lambda stated, g: quantifiers.name_zero(stated, g - 1, g, sp.S.Zero, sp.S(2)),
        lambda stated, g: variables.change_variables(stated, {g: sp.S.One}, {}, [Equal(g, 1)]),
        lambda stated, g: draws.as_numbers(stated.given(Equal(y, 1)), {y: g}, [Equal(y, 1)]),
    ],
)
def test_a_parameter_of_a_theory_is_no_new_name(naming):
    """`rdu(w=p^g)` meets independence at g = 1 alone."""
    theory = as_theory("rdu(w=p^g)").at({sp.Symbol("g"): (g := sp.Symbol("_g"))})
    stated = Goal((), Satisfies(Statement(theory, AXIOMS["independence"], Payoffs())))
    with pytest.raises(InapplicableError):
        naming(stated, g)


def test_what_holds_throughout_an_empty_range_holds_at_any_values():
    assert substitute(Throughout(t, Less(0, y * t), x, z), {y: 0, x: 1, z: 1}) is sp.true
    assert substitute(Throughout(t, Less(0, y * t), x, z), {y: 0, x: 1, z: 2}) is sp.false
    assert substitute(Throughout(t, Less(0, y * t), x, sp.oo), {y: 0}) is sp.false


@pytest.mark.parametrize(
    "mean",
    [
        lambda c: Integral(t, t + c, sp.S.Zero, sp.S.One),
        lambda c: Expectation(X, X + c),
        lambda c: Integral(t, t, sp.S.Zero, c),
    ],
)
@pytest.mark.parametrize("n", [1, 2])
def test_nothing_cancels_under_a_binder_unless_it_is_defined(mean, n):
    """At y = z = 0, the quotient would be 1 or 1/z by this step, and 0 by another."""
    same = Equal(mean(y / z**n), mean(z / z**n))
    assert applied(logic.rewrite, Goal((Equal(y, z), claim("z > 0")), same), y, z)
    assert applied(logic.rewrite, Goal((Equal(y, z), AtMost(0, z)), same), y, z) is None


def test_a_fact_on_a_users_function_says_nothing_of_a_moment_with_its_name():
    stated = goal("satisfies(regret(q=d^3), transitivity)")
    assert claims.by_audit(stated)
    with pytest.raises(InapplicableError):
        claims.by_audit(stated.given(ForAll(x, Equal(sp.Function("a1")(x), 0))))


def test_only_a_constant_is_held():
    assert TermReader([["number", "2"], ["Held", 0]]).term(1) == Held(sp.S(2))
    with pytest.raises(FormatError):
        TermReader([["Symbol", "x"], ["Held", 0]])
