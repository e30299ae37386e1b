"""The order in which witnesses are sought."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import sympy as sp
from sympy.core.function import AppliedUndef

from certeq.core.nodes import Equal, node_count
from certeq.proofs.counterexamples.calculus import with_calculus
from certeq.proofs.counterexamples.characterisations import parameters
from certeq.proofs.counterexamples.equations import corrected
from certeq.proofs.counterexamples.lotteries import made_to_order, with_symbols
from certeq.proofs.counterexamples.real import find_numbers, sampled, target
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample, Failure, replay
from certeq.proofs.trusted.witness import Witness, functions_of, laws_of
from certeq.symbolic.terms.binders import ForAll, Integral, Limit
from certeq.symbolic.theories.satisfaction import Complies

_SMALL = 80  # nodes of a problem on which each costly attempt takes little time
_KEPT_EXAMPLES = 64
_examples: dict[Problem, Counterexample | None] = {}
Finder = Callable[[Problem, Failure, Search], Iterable[Witness | None]]


def counterexample(
    problem: Problem, failure: Failure, search: Search, *finders: Finder
) -> Counterexample | None:
    """At which the assumptions hold, and the claim is undefined or false. By default, both searches run."""
    if failure == "refuted" and problem.claim.expr.has(Complies):
        if finders == (quick,):
            return None
        finders = (parameters,)
    proposed = (
        witness for find in finders or (quick, thorough) for witness in find(problem, failure, search)
    )
    for witness in filter(None, proposed):
        for each in chain([witness], corrected(witness, target(problem, failure))):
            search.seconds_left()
            if found := replay(problem, failure, each, search.at(min(search.effort, 2)).prove):
                return found
    return None


def example(problem: Problem, search: Search) -> Counterexample | None:
    """At which the assumptions hold. Claims share the first attempt, so that has a search of its own."""
    denial = problem.denial
    if search.effort:
        return counterexample(denial, "refuted", search)
    if denial not in _examples:
        if len(_examples) >= _KEPT_EXAMPLES:
            _examples.clear()
        _examples[denial] = counterexample(denial, "refuted", Search(search.tactics, search.deadline))
    return _examples[denial]


def is_plausible(problem: Problem) -> bool:
    """Whether a claim about lotteries, functions or equivalents holds at a few plain points."""
    if _is_about_numbers(problem) or problem.claim.expr.has(Complies):
        return False
    from certeq.proofs.sampling.plain_points import seems_true  # NumPy is slow to load

    return seems_true(goal := target(problem, "refuted"), goal.claim)


def quick(problem: Problem, failure: Failure, search: Search) -> Iterator[Witness]:
    """For lotteries, functions and equivalents, where even a first search for a proof is slow to fail."""
    if _is_about_numbers(problem):
        return
    goal = target(problem, failure)
    if goal.claim is sp.false and not search.effort and not goal.has(ForAll, Equal, sp.Not):
        yield from with_symbols(problem, failure, search, 1)
    # A sample gives the plainer function, unless the function must meet equations.
    tied = any(isinstance(fact, Equal) and fact.has(AppliedUndef) for fact in goal.facts)
    interpolated = made_to_order(problem, failure, search, 0 if search.effort else _attempts(problem, 2))
    drawn = sampled(problem, failure, search)
    yield from chain(interpolated, drawn) if tied else chain(drawn, interpolated)


def thorough(problem: Problem, failure: Failure, search: Search) -> Iterator[Witness | None]:
    if _is_about_numbers(problem):
        find = find_numbers if all(map(is_concrete, problem.parts)) else with_calculus
        yield find(problem, failure, search)
        return
    plans = (12 if problem.claim.expr is sp.false else 4) * (1 + search.effort) ** 2
    yield from made_to_order(problem, failure, search, _attempts(problem, 6 * search.effort))
    yield from with_symbols(problem, failure, search, _attempts(problem, plans))


def _is_about_numbers(problem: Problem) -> bool:
    plain = all(map(is_concrete, problem.parts)) or any(part.has(Integral, Limit) for part in problem.parts)
    return plain and not (laws_of(*problem.parts) or functions_of(problem))


def _attempts(problem: Problem, most: int) -> int:
    """Fewer for a large problem about functions, so that the search for its proof does not wait long."""
    sizes = (node_count(part) * (3 if part.has(ForAll) else 1) for part in problem.parts)
    return most * _SMALL // max(sum(sizes), _SMALL) if functions_of(problem) else most
