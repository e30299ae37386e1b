"""What steers the search: z3's models, and the plain points that goals share."""

from time import monotonic

import pytest
import sympy as sp
import z3

from certeq.core.nodes import free_in, nodes_in
from certeq.proofs.prover import new_search
from certeq.proofs.sampling import plain_points
from certeq.proofs.sampling.z3_models import Models
from certeq.proofs.sampling.z3_watch import check
from certeq.symbolic.terms.binders import Binder, RandomVariable
from tests.proofs.typed import problem

LOTTERIES = "function u: increasing | random X, Y | assume dominates(X, Y), Y >= 0, a > 2 | "


def test_a_proof_cites_only_the_lemmas_that_z3_needed():
    models = Models(problem("assume x > 0, y > 0 | exp(x) + exp(y)*exp(z)^2 > 1").goal, new_search(60), False)
    assert models.run_out()
    assert set(models.needed()) < set(models.told)


@pytest.mark.parametrize(("work", "seconds"), [(1, 600), (10**9, 0)])
def test_a_stuck_solver_is_interrupted(work, seconds):
    """Fifteen pigeons in fourteen holes would take it hours."""
    inside = [[z3.Bool(f"in {pigeon} {hole}") for hole in range(14)] for pigeon in range(15)]
    solver = z3.SimpleSolver()
    solver.add(*map(z3.Or, inside))
    for hole in zip(*inside, strict=True):
        solver.add(*(z3.Not(z3.And(a, b)) for i, a in enumerate(hole) for b in hole[:i]))
    assert check(solver, work, monotonic() + seconds) == z3.unknown


def test_points_that_are_taken_over_meet_the_later_facts():
    for claim, true in [("E[u(X)] >= E[u(Y)]", True), ("a*E[X] >= 2*E[Y]", True), ("E[X] >= a*E[Y]", False)]:
        asked = problem(LOTTERIES + claim)
        assert plain_points.seems_true(asked.goal, asked.claim.expr) == true
        assert plain_points.seems_false(asked.goal, asked.claim.expr) != true


def test_a_goals_points_do_not_depend_on_earlier_questions():
    def truths(*claims):
        plain_points._points.cache_clear()
        asked = [problem(LOTTERIES + claim) for claim in claims]
        return [plain_points._truths(each.goal, each.claim.expr).tolist() for each in asked]

    assert truths("u(b) > E[X] + c", "E[u(Y)] > b")[1] == truths("E[u(Y)] > b")[0]


def test_the_cached_walks_of_a_term_agree_with_sympys():
    for part in problem(LOTTERIES + "forall(t, t > b => E[u(X + t)] > ce(rps, Y) + log(a))").parts:
        assert free_in(part) == part.free_symbols
        for kinds in [(sp.Symbol,), (RandomVariable, Binder), (sp.Expr,)]:
            assert nodes_in(part, *kinds) == part.atoms(*kinds)
