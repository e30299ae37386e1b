"""Each rule for axioms proves a true statement, and refuses one that the literature shows to be false."""

import sympy as sp

from certeq.core.nodes import AtMost
from certeq.proofs.trusted.axioms import AXIOMS, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules import curves
from certeq.proofs.trusted.rules.axioms import general, kinds, shapes
from certeq.proofs.trusted.rules.axioms.means import Ordered
from certeq.proofs.trusted.rules.axioms.scaling import K
from certeq.proofs.trusted.rules.curves import Concave, Rising
from certeq.symbolic.notation.inputs import as_theory
from tests.proofs.twins import twins

x, ZERO = sp.Symbol("x"), sp.S.Zero
TAX = "tax(w=p^2, delta=-1)"


def case(theory, axiom, *args, branches=None):
    def built():
        statement = Statement(as_theory(theory), AXIOMS.get(axiom), Payoffs(), branches)
        return Goal((), Satisfies(statement)), *(as_theory(a) if isinstance(a, str) else a for a in args)

    return built


def pair(rule, axiom, true, false, *args, branches=None):
    return rule, *(case(theory, axiom, *args, branches=branches) for theory in (true, false))


def curve(kind, f, region=sp.true):
    return Goal((), kind(x, f, region))


test_twins = twins(
    pair(general.by_value, "transitivity", "eu", "regret(q=d^3)"),
    pair(general.by_law, "coalescing", "rdu(w=p^2)", TAX),
    pair(general.by_moments, "dominance", "eu(u=sqrt(x))", "eu(u=exp(-x))", [Ordered(0, 1)], sp.true),
    pair(general.by_moments, "risk_aversion", "rdu(w=p^2)", "rdu(w=sqrt(p))", [Ordered(0, 1)], sp.true),
    pair(general.by_moments, "independence", "eu", "theory(value=E[X^2] - E[X]^2)", [], sp.true),
    pair(
        general.by_local_utility,
        "dominance",
        "theory(value=E[X]^3 + E[X^3])",
        "theory(value=E[X]^3 - E[X^3])",
        [],
    ),
    pair(general.by_bilinearity, "betweenness", "regret(q=d^3)", "theory(value=E[X^2] - E[X]^2)"),
    pair(general.by_bilinearity, "dominance", "regret(q=d^3)", "theory(margin=E[(Y - X)^3])"),
    pair(general.by_random_variables, "dominance", "eu", "eu(u=-x)"),
    pair(general.by_random_variables, "defined", "eu(u=sqrt(x))", "eu(u=log(x))"),
    (
        kinds.by_members,
        case("magnitude(psi=x/(1 + x), gamma=lognormal(0, 1))", "coalescing"),
        case("magnitude(psi=x/(1 + x), gamma=lognormal(0, 1))", "scale_invariance"),
    ),
    pair(kinds.by_chain, "scale_invariance", "rps(k=2)", "rps(k=2, u=log(1 + x))"),
    pair(shapes.by_representation, "dominance", "tax(w=p, delta=0)", TAX, "rdu(w=p)", branches=3),
    pair(shapes.by_equivariance, "scale_invariance", TAX, "eu(u=log(1 + x))", K, ZERO, branches=2),
    pair(shapes.by_splitting, "coalescing", "rdu(w=p^2)", TAX, branches=3),
    pair(shapes.by_definition, "dominance", "eu", "eu(u=-x)", branches=2),
    pair(shapes.defined_by_shapes, "defined", "eu(u=sqrt(x))", "eu(u=log(x))", branches=2),
    (curves.by_points, [curve(Rising, x**3)], [curve(Rising, x**2)]),
    (curves.by_points, [curve(Concave, -(x**2))], [curve(Concave, -(x**3))]),
    (
        curves.by_derivative,
        [curve(Rising, x**2, AtMost(0, x)), ZERO, sp.oo],
        [curve(Rising, x**2, AtMost(-1, x)), ZERO, sp.oo],
    ),
    (
        curves.by_derivative,
        [curve(Concave, sp.sqrt(x), AtMost(0, x)), ZERO, sp.oo],
        [curve(Concave, x * sp.sqrt(x), AtMost(0, x)), ZERO, sp.oo],
    ),
)
