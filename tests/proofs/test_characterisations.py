"""`satisfies(…)` in claims. The thresholds are Gul's (1991), and Masatlioglu and Raymond's (2016)."""

import pytest
import sympy as sp

from certeq.core.errors import InputError
from certeq.jobs.solve import _solve
from certeq.proofs.axioms.parameters import examine_with_symbols
from certeq.proofs.trusted.axioms import AXIOMS, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.recheck import RejectedError, proof_data, rechecked
from certeq.proofs.trusted.rules.axioms import claims, implicit_utility
from certeq.proofs.trusted.rules.axioms.scaling import C, K
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.theories.satisfaction import AXIOM_NAMES
from tests.proofs.twins import round_trip, twins
from tests.proofs.typed import problem, verdict

ONE, ZERO = sp.S.One, sp.S.Zero


def rare_prize(assumed):
    """A chance of 1 against a sure 0."""
    found = problem(f"assume {assumed} | satisfies(kr(loss_aversion=l), dominance)")
    chance = 1 / sp.Symbol("l")
    entries = ((((ONE, chance), (ZERO, 1 - chance)), ((ZERO, ONE),)), ())
    return found.absurdity.given(found.claim.expr), found.claim.expr, entries, [-1]


def implicitly(theory, axiom, factor=ONE, offset=ZERO):
    read = problem(f"satisfies({theory}, {axiom})").claim.expr.theory
    return Goal((), Satisfies(Statement(read, AXIOMS[axiom], Payoffs()))), 1, factor, offset


test_twins = twins(
    (
        claims.by_audit,
        lambda: [problem("assume k >= 0 | satisfies(eu(u=k*x), dominance)").goal],
        lambda: [problem("assume k >= -1 | satisfies(eu(u=k*x), dominance)").goal],
    ),
    (claims.at_case, lambda: rare_prize("l > 3"), lambda: rare_prize("l > 2")),
    (
        implicit_utility.by_implicit_utility,
        lambda: implicitly("gul(beta=1)", "risk_aversion"),
        lambda: implicitly("gul(beta=-1/2)", "risk_aversion"),
    ),
    (
        implicit_utility.by_implicit_utility,
        lambda: implicitly("gul(beta=1)", "shift_invariance", ONE, C),
        lambda: implicitly("gul(u=x^2, beta=1)", "scale_invariance", K),
    ),
)


def test_the_notation_names_the_audits_axioms():
    assert tuple(AXIOMS) == AXIOM_NAMES
    with pytest.raises(InputError, match="one of the axioms transitivity"):
        problem("satisfies(eu, monotonicity)")


def test_a_characterisation_is_proved_both_ways_and_rechecks():
    found = verdict("assume b > -1 | satisfies(gul(beta=b), independence) <=> b = 0")
    assert found.verdict == "proved"
    assert round_trip(found.proof, found.problem.goal)


def test_a_saved_proof_cannot_serve_another_theory():
    found = verdict("satisfies(eu, dominance) and satisfies(eu, independence)")
    other = problem("satisfies(eu(u=-x), dominance) and satisfies(eu, independence)")
    with pytest.raises(RejectedError):
        rechecked(proof_data(found.proof, found.problem.goal), other.goal)


def test_a_wrong_threshold_is_refuted_with_the_violation():
    found = verdict("assume l >= 1 | satisfies(kr(loss_aversion=l), dominance) <=> l <= 3")
    assert found.verdict == "refuted"
    assert 2 < found.point[sp.Symbol("l")] <= 3
    assert "A ≺ B" in found.reason


def test_it_is_undefined_where_the_theory_is():
    assert verdict("satisfies(gul(beta=b), betweenness)").verdict == "undefined"


def test_the_audit_takes_symbols_and_a_range_of_payoffs():
    theory = problem("satisfies(theory(value=E[X - k*X^2]), dominance)").claim.expr.theory
    statement = Statement(theory, AXIOMS["dominance"], Payoffs(ZERO, sp.S(10)))
    assert examine_with_symbols(statement, ["k <= 1/20"], 600).verdict == "proved"
    cell = examine_with_symbols(statement, ["k >= 1/10"], 600)
    assert cell.verdict == "refuted"
    assert all(0 <= x <= 10 for lottery in cell.witness.lotteries for x in lottery.payoffs)


def test_solve_finds_the_threshold():
    found = _solve("satisfies(kr(loss_aversion=l), dominance)", Scope(), "l=1..5", None, None, 6, 600)
    assert [each.describe("l") for each in found.holds] == ["1 <= l <= 2"]
    assert not found.undecided
