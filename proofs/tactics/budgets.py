"""How much work a method may do at a given effort."""

from certeq.proofs.search import Search


def z3_budget(search: Search) -> tuple[int, int, float]:
    """z3's own measure of work, the rounds of lemmas, and the deadline."""
    return 40_000 * 2**search.effort, 12 + 8 * search.effort, search.deadline
