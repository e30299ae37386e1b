"""Lotteries and functions as witnesses.

Each random variable becomes a lottery with a few branches, sampled or else symbolic, and each unknown
function a formula from a catalogue. What is left is about real numbers, and is replayed as any other claim.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, combinations, islice, product
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, If, Less, adopt
from certeq.proofs.counterexamples.catalogue import X, examples, fitting
from certeq.proofs.counterexamples.real import Kind, Witness, find_witness, replay, swarm
from certeq.proofs.counterexamples.roots import WithRoots
from certeq.proofs.search import Search
from certeq.proofs.tactics.ranges import by_name
from certeq.proofs.tactics.worlds import World, counterexamples, testable
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.symbolic.lotteries.lottery import Branch, Finite
from certeq.symbolic.terms.algebra import apply, exact, substitute
from certeq.symbolic.terms.binders import (
    Binder,
    Constant,
    Dominates,
    Equivalent,
    Exists,
    Expectation,
    RandomVariable,
    Surely,
    conventions,
)
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.printing import text

Laws = Mapping[RandomVariable, Finite]


def witness(problem: Problem, kind: Kind, search: Search) -> Witness | None:
    parts = [part for formula in (problem.claim, *problem.assumptions) for part in conditions(formula)]
    laws = sorted({variable.law for part in parts for variable in part.atoms(RandomVariable)}, key=str)
    names = sorted(
        {call.func.__name__ for part in parts for call in part.atoms(AppliedUndef)}
        | {n for n, _ in problem.functions}
    )
    implicit = any(part.has(Equivalent) for part in parts)
    if not (laws or names or implicit):
        return None
    stock = [fitting(problem.functions, name) for name in names]
    search.trying("a search among simple lotteries and functions")
    for world in _sampled(problem, kind, search.effort) if all(stock) else ():
        search.seconds_left()
        if found := _replayed(problem, kind, world, laws, names):
            return found
    for sizes, functions in _plans(problem, len(laws), names, search.effort):
        lotteries = {law: _template(law, size) for law, size in zip(laws, sizes, strict=True)}
        with suppress(InputError):
            special = _specialised(problem, lotteries, functions)
            found = find_witness(special, kind, search.at(search.effort - 1 - implicit), WithRoots)
            # A lottery or a function is shown only if each of its numbers has a closed form.
            if found and all(s in found.point for s in special.free_symbols - problem.free_symbols):
                return _described(found, problem, lotteries, functions)
    return None


def _sampled(problem: Problem, kind: Kind, effort: int) -> list[World]:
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


def _replayed(
    problem: Problem, kind: Kind, world: World, laws: list[Any], names: list[str]
) -> Witness | None:
    lotteries = {law: _template(law, len(world.of(law))) for law in laws}
    functions = {name: world.of(sp.Function(name)) for name in names}
    values = {x: exact(world.of(x)) for x in by_name(problem.free_symbols)}
    for law, lottery in lotteries.items():
        pairs = zip(chain(*lottery.items), chain(*world.of(law)), strict=True)
        values |= {symbol: exact(number) for symbol, number in pairs if symbol.is_Symbol}
    with suppress(InputError):
        if found := replay(_specialised(problem, lotteries, functions), kind, WithRoots(values)):
            return _described(found, problem, lotteries, functions)
    return None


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


def _template(law: RandomVariable, size: int) -> Finite:
    """No name of a user's starts with an underscore."""
    payoffs = [sp.Symbol(f"_{law}x{i}") for i in range(size)]
    chances = [sp.Symbol(f"_{law}p{i}") for i in range(1, size)]
    return Finite(tuple(map(Branch, payoffs, [*chances, 1 - sp.Add(*chances)])))


def _specialised(problem: Problem, laws: Laws, functions: Mapping[str, Expr]) -> Problem:
    def special(formula: Formula) -> Formula:
        needs = (Requirement(_concrete(r.condition, laws, functions), r.reason) for r in formula.requirements)
        return Formula(_concrete(formula.expr, laws, functions), tuple(needs))

    chances = [Less(0, p) for lottery in laws.values() for p in lottery.probabilities]
    order = [Less(b, a) for lottery in laws.values() for a, b in combinations(lottery.payoffs, 2)]
    scales = [Less(0, s) for body in functions.values() for s in body.free_symbols if s.name.endswith("+")]
    shape = map(Formula, (*chances, *order, *scales))
    return Problem(special(problem.claim), (*shape, *map(special, problem.assumptions)))


def _concrete(term: Any, laws: Laws, functions: Mapping[str, Expr]) -> Any:
    def visit(node: Any) -> Any:
        if not node.has(RandomVariable, AppliedUndef):
            return node
        if isinstance(node, Expectation | Surely):
            lottery = laws[node.variable.law]
            over = lottery.expect if isinstance(node, Expectation) else lottery.surely
            return over(lambda payoff: visit(node.body.xreplace({node.variable: payoff})))
        if isinstance(node, Constant):
            return sp.S(len(laws[node.args[0]].items) == 1)
        if isinstance(node, Dominates):
            better, worse = (laws[law] for law in node.args)
            return sp.And(*(AtMost(_tail(worse, z), _tail(better, z)) for z in worse.payoffs))
        if isinstance(node, Binder):
            return node.mapped(visit)
        if isinstance(node, AppliedUndef):
            return substitute(functions[node.func.__name__], {X: visit(node.args[0])})
        return apply(node.func, *map(visit, node.args))

    return visit(term)


def _tail(lottery: Finite, level: Expr) -> Expr:
    """The chance of the level or more."""
    return lottery.expect(lambda payoff: If(AtMost(level, payoff), 1, 0))


def _described(found: Witness, problem: Problem, laws: Laws, functions: Mapping[str, Expr]) -> Witness:
    """A symbol that dropped out of the claim may have any value."""
    shown = [*laws.values(), *functions.values(), problem]
    point = {s: sp.S(s.name.endswith("+") * 1) for part in shown for s in part.free_symbols}
    point |= {symbol: adopt(value) for symbol, value in found.point.items()}
    values = {str(law): str(lottery.at(point)) for law, lottery in laws.items()}
    values |= {f"{name}(x)": text(substitute(body, point | {X: X})) for name, body in functions.items()}
    own = by_name(problem.free_symbols)
    values |= {text(s): found.values.get(text(s), "0") for s in own}
    # Once `dominates` is written out for the lotteries, the comparison that fails need not be the user's.
    mute = problem.claim.expr.has(Dominates) and found.reason.startswith("there it says")
    notes = conventions(*problem.parts)[1:]  # a finite lottery needs no assumption of finiteness
    return Witness(
        values, "" if mute else found.reason, notes, {s: found.point.get(s, sp.S.Zero) for s in own}
    )
