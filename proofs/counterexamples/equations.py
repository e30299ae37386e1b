"""A witness that meets some equations only in floats, moved just enough to meet them exactly."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import Equal
from certeq.proofs.sampling.points import approximate
from certeq.proofs.sampling.ranges import zeros
from certeq.proofs.trusted.kernel import Goal, conjuncts, negation
from certeq.proofs.trusted.witness import Witness, concrete
from certeq.symbolic.terms.algebra import substitute


def corrected(witness: Witness, goal: Goal) -> Iterator[Witness]:
    """By a change to its numbers, to its probabilities, or to its functions' coefficients."""
    equations = [each for each in (*goal.facts, *conjuncts(negation(goal.claim))) if isinstance(each, Equal)]
    # The longest number is the one that floats have solved for.
    parts = sorted(("numbers", "laws", "functions"), key=lambda part: -_longest(getattr(witness, part)))
    for part in parts if equations and not witness.root else ():
        starts: dict[Expr, Expr] = {}
        loose = _loosened(witness, part, starts)
        with suppress(InputError):
            terms = [concrete(each.lhs - each.rhs, loose.lotteries, loose.functions) for each in equations]
            if found := _eliminated([substitute(term, loose.numbers) for term in terms], starts):
                yield _at(loose, found)


def _longest(values: Any) -> int:
    return max((number.q for number in sp.Tuple(*values.values()).atoms(sp.Rational)), default=0)


def _loosened(witness: Witness, part: str, starts: dict[Expr, Expr]) -> Witness:
    """With a new symbol for each number of one part. `starts` is given their values."""

    def loose(value: Expr) -> Expr:
        starts[symbol := sp.Symbol(f"_loose{len(starts)}")] = value
        return symbol

    numbers, laws, functions = dict(witness.numbers), dict(witness.laws), dict(witness.functions)
    if part == "numbers":
        numbers = {x: loose(value) for x, value in numbers.items()}
    for law, (*others, (last, _)) in laws.items() if part == "laws" else ():
        moved = [(x, loose(p)) for x, p in others]
        laws[law] = (*moved, (last, 1 - sp.Add(*(p for _, p in moved))))
    for name, formula in functions.items() if part == "functions" else ():
        terms = (term.as_coeff_Mul() for term in formula.as_ordered_terms())
        functions[name] = sp.Add(*(loose(coefficient) * rest for coefficient, rest in terms))
    return Witness(numbers, laws, functions)


def _eliminated(terms: list[Expr], starts: dict[Expr, Expr]) -> dict[Expr, Expr] | None:
    """Values near the starts that make every term 0, one solved for from each. None if none differs."""
    values = {symbol: symbol for symbol in starts}
    longest_first = sorted(starts, key=lambda symbol: -len(str(starts[symbol])))
    for term in terms:
        term = substitute(term, values)
        options = ((each, zero) for each in longest_first for zero in zeros(term, each))
        for symbol, zero in options:
            change = approximate(substitute(zero - symbol, starts))
            if change is not None and abs(change) < 1e-4:
                values = {each: substitute(value, {symbol: zero}) for each, value in values.items()}
                break
    values = {symbol: substitute(value, starts) for symbol, value in values.items()}
    return None if values == starts else values


def _at(witness: Witness, values: dict[Expr, Expr]) -> Witness:
    return Witness(
        {x: substitute(value, values) for x, value in witness.numbers.items()},
        {law: tuple((x, substitute(p, values)) for x, p in pairs) for law, pairs in witness.laws.items()},
        {name: substitute(formula, values) for name, formula in witness.functions.items()},
    )
