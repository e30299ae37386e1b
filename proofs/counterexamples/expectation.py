"""Lotteries and functions as witnesses.

Each random variable becomes a lottery with a few branches, sampled or else symbolic, and each unknown
function a formula from a catalogue. What is left is about real numbers, and is replayed as any other claim.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import Less
from certeq.proofs.counterexamples.catalogue import X, examples, fitting
from certeq.proofs.counterexamples.real import find_numbers, swarm
from certeq.proofs.search import Search
from certeq.proofs.tactics.ranges import by_name
from certeq.proofs.tactics.worlds import World, counterexamples, testable
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.replay import Counterexample, Failure, replay
from certeq.proofs.trusted.witness import Witness, functions_of, laws_of, specialised, template
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.algebra import exact, substitute
from certeq.symbolic.terms.binders import (
    Equivalent,
    Exists,
    RandomVariable,
)
from certeq.symbolic.terms.formula import Formula


def witness(problem: Problem, kind: Failure, search: Search) -> Counterexample | None:
    laws, names = laws_of(*problem.parts), functions_of(problem)
    implicit = any(part.has(Equivalent) for part in problem.parts)
    if not (laws or names or implicit):
        return None
    stock = [fitting(problem.functions, name) for name in names]
    search.trying("a search among simple lotteries and functions")
    for world in _sampled(problem, kind, search.effort) if all(stock) else ():
        search.seconds_left()
        sample = Witness(
            {x: exact(world.of(x)) for x in by_name(problem.free_symbols)},
            {law: tuple((exact(x), exact(p)) for x, p in world.of(law)) for law in laws},
            {name: world.of(sp.Function(name)) for name in names},
        )
        if found := replay(problem, kind, sample, search.prove):
            return found
    for sizes, functions in _plans(problem, len(laws), names, search.effort):
        lotteries = {law: template(law, size) for law, size in zip(laws, sizes, strict=True)}
        with suppress(InputError):
            solved = _solved(problem, kind, lotteries, functions, search.at(search.effort - 1 - implicit))
            if found := solved and replay(problem, kind, solved, search.prove):
                return found
    return None


def _sampled(problem: Problem, kind: Failure, effort: int) -> list[World]:
    """A few worlds in which, by floats, the claim fails."""
    *needs, claim = conditions(problem.claim)
    checks, facts = [need for need in needs if not need.has(Exists)], problem.absurdity
    goal = facts.given(*checks).asking(claim) if kind == "refuted" else facts.asking(sp.And(*checks))
    if goal.claim is sp.true:
        return []
    found = islice(counterexamples(goal, 60 * (1 + effort), wide=effort > 0), 4 if needs or claim.args else 1)
    worlds = sorted(found, key=lambda world: len(str(world.chosen)))[: 1 + effort]
    for point in swarm(problem, effort) if kind == "refuted" and not worlds else ():
        worlds.append(world := World(goal.functions, 0))
        world.chosen = point
        world.shrink([*testable(goal), ~claim])
    return worlds


def _plans(problem: Problem, laws: int, names: list[str], effort: int) -> Iterator[Any]:
    """The numbers of branches and the functions to try, the simplest first."""
    model = problem.claim.expr is sp.false and not problem.claim.requirements
    costly = not model and problem.claim.expr.has(Equivalent)
    most = 3 if effort > 1 + costly else 1 if costly and not effort else 2
    shapes = sorted(product(range(1, most + 1), repeat=min(laws, 3)), key=sum)
    shapes = [shape + shape[-1:] * (laws - 3) for shape in shapes]
    choices = [list(enumerate(examples(problem.functions, name))) for name in names]
    picks = sorted(islice(product(*choices), 2000), key=lambda pick: sum(rank for rank, _ in pick))
    plans = sorted(product(enumerate(shapes), enumerate(picks)), key=lambda plan: plan[0][0] + plan[1][0])
    for (_, shape), (_, pick) in plans[: (4 + 8 * model) * (1 + effort) ** 2]:
        yield shape, {name: body for name, (_, body) in zip(names, pick, strict=True)}


def _solved(
    problem: Problem,
    kind: Failure,
    lotteries: Mapping[RandomVariable, Finite],
    functions: Mapping[str, Expr],
    search: Search,
) -> Witness | None:
    """With numbers for the symbols in the lotteries and functions too."""
    special = specialised(problem, lotteries, functions)
    scales = [Less(0, s) for body in functions.values() for s in body.free_symbols if s.name.endswith("+")]
    special = replace(special, assumptions=(*map(Formula, scales), *special.assumptions))
    found = find_numbers(special, kind, search, Evaluation)
    if not found or (found.root and found.root.symbol not in problem.free_symbols):
        return None
    # A symbol that dropped out of the claim may have any value.
    parts = [*lotteries.values(), *functions.values(), problem]
    point = {s: sp.S.Zero for part in parts for s in part.free_symbols} | dict(found.numbers)
    own = problem.free_symbols - {found.root and found.root.symbol}
    return Witness(
        {s: point[s] for s in own},
        {law: tuple(map(tuple, lottery.at(point).branches)) for law, lottery in lotteries.items()},
        {name: substitute(body, point | {X: X}) for name, body in functions.items()},
        found.root,
    )
