"""Proofs by z3, from the facts and lemmas that the search for a model needed."""

from certeq.proofs.sampling.z3_models import Models
from certeq.proofs.search import Search, first
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic

_ANY_EFFORT = 100


def by_z3(goal: Goal, search: Search, laws: bool) -> Proof | None:
    """With `laws`, exponentials, logarithms and powers are first split into common parts."""
    try:
        models = Models(goal, search, laws)
        if not models.run_out():
            if models.is_counterexample():
                search.failures[goal] = _ANY_EFFORT
            return None
        choices = dict.fromkeys((models.needed(), tuple(models.told)))
    except InapplicableError:
        return None
    # The rule starts afresh, and z3 may then take a longer way.
    return first(search.apply(by_arithmetic, goal, laws, told, 4 * models.work) for told in choices)
