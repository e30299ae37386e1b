"""The replay of a witness: the only code that can make a `Counterexample`.

It works against the claim as typed, in exact and ball arithmetic. How the witness was found does not matter.
"""

from contextlib import suppress
from dataclasses import InitVar, dataclass
from itertools import chain
from typing import Literal

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal
from certeq.core.sign import Point
from certeq.proofs.trusted.evaluation import Evaluation, solutions
from certeq.proofs.trusted.kernel import Proof, Prover, negation
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.properties import has_properties
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.witness import IsolatedRoot, Witness, derivative, functions_of, laws_of, on_numbers
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.unknowns import base, domain_of, is_smooth, name_of, order

Failure = Literal["refuted", "undefined"]
_SEAL = object()


@dataclass(frozen=True, eq=False)
class Counterexample:
    """At the witness every assumption is defined and true, and the claim is false or has no value."""

    problem: Problem
    failure: Failure
    witness: Witness
    proofs: tuple[Proof, ...]  # of the quantified conditions that balls left open
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only `replay` makes a counterexample")


def replay(
    problem: Problem, failure: Failure, witness: Witness, by: Prover | None = None
) -> Counterexample | None:
    """None unless the witness is seen to do what it is said to do."""
    with suppress(CerteqError):
        if not _is_complete(problem, witness):
            return None
        special, values = on_numbers(problem, witness)
        point = Evaluation(values, by)
        root = witness.root
        failed = _fails_at_root(special, failure, values, root) if root else fails(special, failure, point)
        if failed and _as_declared(problem, witness, point):
            return Counterexample(problem, failure, witness, tuple(point.proofs), _SEAL)
    return None


def fails(problem: Problem, failure: Failure, point: Point) -> bool:
    """For a problem about real numbers alone."""
    *needs, claim = conditions(problem.claim)
    if failure == "undefined":
        failed = any(point.holds(need) is False for need in needs)
    else:
        failed = all(map(point.holds, needs)) and point.holds(claim) is False
    return failed and all(point.holds(part) for each in problem.assumptions for part in conditions(each))


def _is_complete(problem: Problem, witness: Witness) -> bool:
    """It has a value for each unknown and for nothing else, and each of its numbers is a real constant."""
    symbols = [*witness.numbers, *([witness.root.symbol] if witness.root else [])]
    numbers = [*witness.numbers.values(), *chain(*chain(*witness.laws.values()))]
    return (
        len(symbols) == len(problem.free_symbols)
        and set(symbols) == problem.free_symbols
        and set(witness.laws) == set(laws_of(*problem.parts))
        and set(witness.functions) == set(functions_of(problem))
        and all(witness.laws.values())
        and all(map(_is_real, numbers))
    )


def _is_real(number: Expr) -> bool:
    if not isinstance(number, Expr) or number.free_symbols or number.has(Binder):
        return False
    return bool(number.is_Rational or (Point().holds(domain(number)) and Point().sign(number) is not None))


def _as_declared(problem: Problem, witness: Witness, point: Evaluation) -> bool:
    """Each function is defined on its domain and has its properties there, and so has each derivative."""
    declared = problem.functions
    called = {name_of(call) for part in problem.parts for call in part.atoms(AppliedUndef)}
    for name in sorted({*called, *witness.functions, *dict(declared)}):
        if order(name) and not is_smooth(declared, name):
            return False
        properties = {each for owner, each in declared if owner == name and not each.startswith("on ")}
        if properties or not order(name):
            formula = derivative(witness.functions[base(name)], order(name))
            if not has_properties(formula, properties, domain_of(declared, name), point.proves):
                return False
    return True


def _fails_at_root(problem: Problem, failure: Failure, values: dict[Expr, Expr], root: IsolatedRoot) -> bool:
    x, term, low, high = root
    if not (low.is_Rational and high.is_Rational and low < high and term.free_symbols == {x}):
        return False
    *needs, claim = conditions(problem.claim)
    wrong = [negation(sp.And(*needs))] if failure == "undefined" else [*needs, negation(claim)]
    given = [substitute(each, values) for each in (*problem.absurdity.facts, *wrong)]
    zeros = [p for p in solutions(Equal(term, 0), [domain(term)], x, low, high) if p.outcome != "false"]
    if len(zeros) != 1 or zeros[0].outcome != "true" or zeros[0].low is not zeros[0].high:
        return False
    return any(piece.outcome == "true" for piece in solutions(Equal(term, 0), given, x, low, high))
