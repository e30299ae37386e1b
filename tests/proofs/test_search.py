"""An attempt that is cut short costs no proof."""

from certeq.proofs.prover import new_search
from tests.proofs.typed import problem


def test_a_goal_that_ran_out_of_steps_is_tried_again():
    goal = problem("random X | function u: concave | E[u(X)] <= u(E[X])").goal
    search = new_search(600)
    assert search.within(1, lambda limited: limited.prove(goal)) is None
    assert search.prove(goal)


def test_a_goal_that_failed_within_its_steps_is_not_tried_again():
    goal = problem("x > 0").goal
    search = new_search(600)
    assert search.within(10_000, lambda limited: limited.prove(goal)) is None
    assert goal in search.failures
