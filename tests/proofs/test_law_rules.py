"""The rules for dominance, ranks, conditional means and implicit values, each with a false twin."""

import sympy as sp

from certeq.core.nodes import Equal, Max, Min
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules import (
    composition,
    conditioning,
    curves,
    dominance,
    equivalents,
    expectation,
    implicit,
    ranks,
)
from certeq.proofs.trusted.rules.conditioning import Noise
from certeq.proofs.trusted.rules.dominance import Utility
from certeq.proofs.trusted.rules.expectation import Manner, Term
from certeq.proofs.trusted.rules.ranks import Restatement
from certeq.symbolic.terms.binders import Equivalent, Exists, Expectation, Integrable, RandomVariable
from certeq.symbolic.terms.laws import Conditional, Dominance, RankMean
from tests.proofs.twins import twins
from tests.proofs.typed import problem

x, b = sp.symbols("x b")
X, Y = RandomVariable("X"), RandomVariable("Y")
ONE = sp.S.One


def stated(text, declared="random X, Y"):
    """The goal of `premise => claim`, with the premise among its facts."""
    found = problem(f"{declared} | {text}")
    claim, goal = found.claim.expr, found.absurdity
    return (
        goal.given(claim.args[0]).asking(claim.args[1])
        if isinstance(claim, sp.Implies)
        else goal.asking(claim)
    )


def utility(f):
    return Utility(x, ((ONE, f),))


def only(term, kind):
    (node,) = term.atoms(kind)
    return node


def means(text, f, *more):
    goal = stated(text)
    return goal, goal.facts[-1], utility(f), *more


def weighted(w):
    goal = stated(f"dominates(X, Y, 2) => value(dual(w={w}), Y) <= value(dual(w={w}), X)")
    return goal, goal.facts[-1], utility(x), [(ONE, ranks.weights_of(goal.claim.lhs))]


def spread(premise):
    goal = stated(f"{premise} and dominates(X, Y, 2) => E[-Y^2] <= E[-X^2]")
    return goal, only(sp.Tuple(*goal.facts), Dominance), utility(-(x**2))


def finite(f, ceiling):
    goal = stated("dominates(X, Y, 2)")
    finite = goal.given(goal.claim, Integrable(Y, f(Y))).asking(Integrable(X, f(X)))
    return finite, goal.claim, utility(f(x)), ceiling


def floor(premise):
    goal = stated(f"{premise} and dominates(X, Y, 2) => X > 0")
    return goal, only(sp.Tuple(*goal.facts), Dominance), sp.S.Zero, True


def moved(payoff, f, side):
    goal = stated(f"value(dual(w=p^2), {payoff}) > 0")
    new = Restatement(goal.claim.rhs, X, x, f)
    return goal.asking(Equal(new.mean, ranks.moved(new, side)[0])), new, side


def copies(mean, *shares):
    goal = stated(f"{mean} > 0")
    new, shares = Restatement(goal.claim.rhs, X, x, x), list(map(sp.S, shares))
    return goal.asking(Equal(new.mean, ranks.ordered(new, shares))), new, shares


def compared(low, high, *more):
    goal = stated(f"value({low}, X) <= value({high}, X)")
    assert isinstance(goal.claim.lhs, RankMean)
    return goal, [(-ONE, goal.claim.lhs), (ONE, goal.claim.rhs)], *more, x, sp.true


def strictly(premise):
    goal = stated(f"{premise} => value(dual(w=p^2), X) < value(dual, X)")
    return goal, [(-ONE, goal.claim.lhs), (ONE, goal.claim.rhs)], x, sp.true


def summed(w):
    value = f"value(dual(w={w}), {{}})".format
    goal = stated(f"{value('X')} + {value('Y')} <= {value('X + Y')}", "random X, Y: joint")
    return goal, goal.claim.rhs, [(ONE, mean) for mean in goal.claim.lhs.args], 1


def given_y(text, factor, *assumed):
    """With the noise in E[X | Y], times a factor in X and Y."""
    goal = stated(text, " | ".join(["random X, Y: joint", *assumed]))
    mean = next(
        each for each in sp.Tuple(goal.claim, *goal.facts).atoms(Conditional) if each.body.is_Function
    )
    return goal, (Noise(sp.S(factor(mean.body, mean.outer[0], mean)), mean),)


def finite_given(known):
    goal, (noise,) = given_y("E[X|Y] >= Y", lambda *_: 1)
    return [goal.keeping(lambda _: known).asking(Integrable(noise.mean.variable, noise.mean))]


def averaged_out(text, factor):
    goal, noise = given_y(text, factor)
    return goal, [Term(ONE, (goal.claim.lhs,))], [], Manner(noise=noise)


def composed(outer):
    """Of the concave function -x^2."""
    inner = 1 - x**2
    return Goal((), curves.Concave(x, outer.xreplace({x: inner}), sp.true)), outer, inner


def gul(premise):
    goal = stated(f"{premise} => root(E[X] - b*E[max(v - X, 0)] - v, v) <= E[X]")
    return goal, only(goal.claim, Equivalent)


def steep(premise):
    goal, root = gul(premise)
    return goal.asking(Exists(root)), Min(-1, -1 - b), Max(-1, -1 - b)


def crossed(premise, side):
    goal, root = gul(premise)
    return goal.given(Exists(root)), root, Expectation(X, X), side


test_twins = twins(
    (
        dominance.by_dominance,
        lambda: means("dominates(X, Y, 2) => E[min(Y, 1)] <= E[min(X, 1)]", Min(x, 1), ()),
        lambda: means("dominates(X, Y, 2) => E[max(Y, 1)] <= E[max(X, 1)]", Max(x, 1), ()),
    ),
    (dominance.by_dominance, lambda: weighted("p^2"), lambda: weighted("2*p - p^2")),
    (dominance.by_dominance, lambda: weighted("p/2"), lambda: weighted("if(p > 0, (1 + p)/2, 0)")),
    (dominance.by_spread, lambda: spread("E[X] = E[Y]"), lambda: spread("E[X] >= E[Y]")),
    (
        dominance.finite_by_dominance,
        lambda: finite(lambda x: Min(x, 1), ONE),
        lambda: finite(lambda x: x, ONE),
    ),
    (dominance.above_by_dominance, lambda: floor("Y > 0"), lambda: floor("Y >= 0")),
    (
        dominance.by_levels,
        lambda: [stated("dominates(X, Y) => dominates(X, Y, 2)")],
        lambda: [stated("dominates(X, Y, 2) => dominates(X, Y)")],
    ),
    (ranks.by_ranking, lambda: moved("1 - X", 1 - x, -1), lambda: moved("1 - X", 1 - x, 1)),
    (ranks.by_copies, lambda: copies("E[min(X, X')]", 0, 1), lambda: copies("E[min(X, X')]", 1, 0)),
    (
        ranks.by_utilities,
        lambda: compared("rdu(u=min(x, 1), w=p^2)", "dual(w=p^2)", sp.S.Zero),
        lambda: compared("rdu(u=min(x, 1), w=2*p^2 - p)", "dual(w=2*p^2 - p)", sp.S.Zero),
    ),
    (
        ranks.by_weights,
        lambda: compared("dual(w=p^3)", "dual(w=p^2)"),
        lambda: compared("rdu(u=x^2, w=p^3)", "rdu(u=x^2, w=p^2)"),
    ),
    (ranks.by_weights, lambda: compared("dual(w=p^2)", "dual"), lambda: compared("dual(w=p/2)", "dual")),
    (
        conditioning.take_conditional_means,
        lambda: given_y("E[X|Y] >= Y", lambda *_: -1, "assume X >= Y"),
        lambda: given_y("E[X|Y] <= X", lambda *_: 1),
    ),
    (
        expectation.take_expectations,
        lambda: averaged_out("E[X|Y] = 0 => E[X*Y] = 0", lambda x, y, mean: -y),
        lambda: averaged_out("E[X|Y] = 0 => E[X*X] = 0", lambda x, y, mean: -x),
    ),
    (composition.by_composition, lambda: composed(Min(x, 0)), lambda: composed(-Max(x, 0))),
    (ranks.by_weights, lambda: strictly("not constant(X)"), lambda: strictly("E[X] > 0")),
    (ranks.by_superadditivity, lambda: summed("p^2"), lambda: summed("2*p - p^2")),
    (conditioning.finite_given, lambda: finite_given(known=True), lambda: finite_given(known=False)),
    (implicit.steep_root, lambda: steep("b > -1"), lambda: steep("b >= -1")),
    (equivalents.across, lambda: crossed("b >= 0", -1), lambda: crossed("-1 < b <= 0", 1)),
)
