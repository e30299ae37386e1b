"""The order in which witnesses are sought."""

from collections.abc import Iterator
from itertools import chain

from sympy.core.function import AppliedUndef

from certeq.core.nodes import Equal
from certeq.proofs.counterexamples.calculus import with_calculus
from certeq.proofs.counterexamples.equations import corrected
from certeq.proofs.counterexamples.lotteries import made_to_order, with_symbols
from certeq.proofs.counterexamples.real import find_numbers, sampled, target
from certeq.proofs.search import Search
from certeq.proofs.tactics.samples import is_concrete
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample, Failure, replay
from certeq.proofs.trusted.witness import Witness, functions_of, laws_of
from certeq.symbolic.terms.binders import Integral, Limit


def counterexample(
    problem: Problem, failure: Failure, search: Search, hasty: bool = False
) -> Counterexample | None:
    """At which the assumptions hold, and the claim is undefined or false. A hasty search tries less."""
    witnesses = (_quick if hasty else _witnesses)(problem, failure, search)
    for witness in filter(None, witnesses):
        for each in chain([witness], corrected(witness, target(problem, failure))):
            search.seconds_left()
            if found := replay(problem, failure, each, search.at(min(search.effort, 2)).prove):
                return found
    return None


def _witnesses(problem: Problem, failure: Failure, search: Search) -> Iterator[Witness | None]:
    if not problem.functions and all(map(is_concrete, problem.parts)):
        yield find_numbers(problem, failure, search)
    elif (
        laws_of(*problem.parts)
        or functions_of(problem)
        or not any(p.has(Integral, Limit) for p in problem.parts)
    ):
        yield from _quick(problem, failure, search)
        yield from with_symbols(problem, failure, search)
    else:
        yield with_calculus(problem, failure, search)


def _quick(problem: Problem, failure: Failure, search: Search) -> Iterator[Witness]:
    """A sample gives the plainer function, unless the function must meet equations."""
    tied = any(isinstance(fact, Equal) and fact.has(AppliedUndef) for fact in target(problem, failure).facts)
    for find in (made_to_order, sampled) if tied else (sampled, made_to_order):
        yield from find(problem, failure, search)
