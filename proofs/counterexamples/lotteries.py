"""Lotteries and functions as witnesses: sampled, interpolated, or written with symbols to be solved for."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.errors import InputError
from certeq.proofs.counterexamples.real import find_numbers, target, unknowns_of
from certeq.proofs.sampling.bases import family_in
from certeq.proofs.search import Search
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.kernel import conjuncts, negation
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Failure
from certeq.proofs.trusted.witness import (
    ARGUMENT,
    Witness,
    concrete,
    functions_of,
    laws_of,
    specialised,
    states_of,
    template,
)
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Equivalent, RandomVariable
from certeq.symbolic.terms.unknowns import base, name_of


def made_to_order(problem: Problem, failure: Failure, search: Search, attempts: int) -> Iterator[Witness]:
    """Each function in turn is solved for, where the other unknowns meet all that does not mention it."""
    if not attempts or not functions_of(problem):
        return
    from certeq.proofs.counterexamples.interpolation import interpolated
    from certeq.proofs.sampling.sampler import failures

    goal = target(problem, failure)
    wanted = [*goal.facts, *conjuncts(negation(goal.claim))]
    for name in functions_of(problem):
        own = [each for each in wanted if name in {base(name_of(call)) for call in each.atoms(AppliedUndef)}]
        if not (family := family_in(goal, name)) or any(each.has(Equivalent) for each in own) or not own:
            continue
        search.trying("interpolation")
        rest = replace(goal, facts=tuple(each for each in wanted if each not in own), claim=sp.false)
        tried: list[Witness] = []
        for start in failures(
            rest, unknowns_of(problem), 40 * (1 + search.effort), search.effort, patience=0
        ):
            others = {other: formula for other, formula in start.functions.items() if other != name}
            if (start := replace(start, functions=others)) in tried:
                continue
            tried.append(start)
            search.seconds_left()
            with suppress(InputError):
                conditions = [
                    substitute(concrete(each, start.lotteries, others), start.numbers) for each in own
                ]
                for formula in interpolated(conditions, name, family):
                    found = replace(start, functions=others | {name: formula})
                    if (whole := _in_whole_numbers(found, problem)) != found:
                        yield whole
                    yield found
            if len(tried) >= attempts:
                break


def _in_whole_numbers(witness: Witness, problem: Problem) -> Witness:
    """With each variable of a joint law rescaled to the least whole payoffs, which often does as well."""
    functions = dict(witness.functions)
    for name, state in states_of(*problem.parts).items():
        states = [x for x, _ in witness.laws.get(state.law, ())] if name in functions else []
        payoffs = [substitute(functions[name], {ARGUMENT: x}) for x in states]
        if all(payoff.is_Rational for payoff in payoffs) and any(payoffs):
            functions[name] /= abs(sp.gcd_list(payoffs))
    return replace(witness, functions=functions)


def with_symbols(problem: Problem, failure: Failure, search: Search, attempts: int) -> Iterator[Witness]:
    """For plain functions, and lotteries of a few branches whose numbers are found as for any real claim."""
    laws, implicit = laws_of(*problem.parts), any(part.has(Equivalent) for part in problem.parts)
    search.trying("a search among simple lotteries and functions")
    for sizes, functions in islice(_plans(problem, failure, len(laws), search.effort), attempts):
        lotteries = {law: template(law, size) for law, size in zip(laws, sizes, strict=True)}
        with suppress(InputError):
            if found := _solved(
                problem, failure, lotteries, functions, search.at(search.effort - 1 - implicit)
            ):
                yield found


def _plans(
    problem: Problem, failure: Failure, laws: int, effort: int
) -> Iterator[tuple[tuple[int, ...], dict[str, Expr]]]:
    """The numbers of branches and the functions to try, the simplest first."""
    model = problem.claim.expr is sp.false and not problem.claim.requirements
    costly = not model and problem.claim.expr.has(Equivalent)
    most = 3 if effort > 1 + costly else 1 if costly and not effort else 2
    shapes = sorted(product(range(1, most + 1), repeat=min(laws, 3)), key=sum)
    shapes = [shape + shape[-1:] * (laws - 3) for shape in shapes]
    families = {name: family_in(target(problem, failure), name) for name in functions_of(problem)}
    choices = [list(enumerate(each.plain if each else ())) for each in families.values()]
    picks = sorted(islice(product(*choices), 2000), key=lambda pick: sum(rank for rank, _ in pick))
    plans = sorted(product(enumerate(shapes), enumerate(picks)), key=lambda plan: plan[0][0] + plan[1][0])
    for (_, shape), (_, pick) in plans:
        yield shape, {name: formula for name, (_, formula) in zip(families, pick, strict=True)}


def _solved(
    problem: Problem,
    failure: Failure,
    lotteries: Mapping[RandomVariable, Finite],
    functions: Mapping[str, Expr],
    search: Search,
) -> Witness | None:
    special = specialised(problem, lotteries, functions)
    found = find_numbers(special, failure, search, lambda values: Evaluation(values, search.quick.prove))
    if not found or (found.root and found.root.symbol not in problem.free_symbols):
        return None
    # A symbol that dropped out of the claim may have any value.
    symbols = problem.free_symbols.union(*(lottery.free_symbols for lottery in lotteries.values()))
    point = {**dict.fromkeys(symbols, sp.S.Zero), **found.numbers}
    own = problem.free_symbols - {found.root and found.root.symbol}
    laws = {law: tuple((x, p) for x, p in lottery.at(point).branches) for law, lottery in lotteries.items()}
    return Witness({s: point[s] for s in own}, laws, functions, found.root)
